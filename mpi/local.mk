libcore_la_SOURCES += \
	mpi/channel.h \
	mpi/messages.c \
	mpi/session.c
