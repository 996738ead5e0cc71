libcore_la_SOURCES += \
	src/api/build.c \
	src/api/check.c \
	src/api/context.c \
	src/api/handles.h \
	src/api/kernel.c \
	src/api/layout.c \
	src/api/metrics.c \
	src/api/ops.c \
	src/api/run.c
libcore_la_SOURCES += src/api/plan.c
