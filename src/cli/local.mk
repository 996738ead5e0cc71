heddle_SOURCES += \
	src/cli/arguments.c \
	src/cli/blas_pool.c \
	src/cli/calibrate.c \
	src/cli/check.c \
	src/cli/cli.h \
	src/cli/crash.c \
	src/cli/main.c \
	src/cli/ops.c \
	src/cli/progress.c \
	src/cli/run.c \
	src/cli/topo.c
heddle_SOURCES += src/cli/plan.c
