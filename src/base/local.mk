libcore_la_SOURCES += \
	src/base/arena.c \
	src/base/arena.h \
	src/base/bell.c \
	src/base/bell.h \
	src/base/clock.h \
	src/base/compile.h \
	src/base/dtype.h \
	src/base/error.c \
	src/base/error.h \
	src/base/heap.h \
	src/base/names.c \
	src/base/names.h \
	src/base/numbers.h \
	src/base/pages.c \
	src/base/pages.h \
	src/base/paths.c \
	src/base/paths.h \
	src/base/settings.c \
	src/base/settings.h \
	src/base/spin.h \
	src/base/text.c \
	src/base/text.h \
	src/base/vector.c \
	src/base/vector.h \
	src/base/view.c \
	src/base/view.h
