libcore_la_SOURCES += \
	mpi/blacs.c \
	mpi/channel.h \
	mpi/gang.c \
	mpi/messages.c \
	mpi/scalapack.h \
	mpi/session.c
