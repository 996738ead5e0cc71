libcore_la_SOURCES += \
	src/ops/join.c \
	src/ops/lowering.c \
	src/ops/lowering.h \
	src/ops/op.h \
	src/ops/program.c \
	src/ops/program.h \
	src/ops/retile.c \
	src/ops/routine.h \
	src/ops/stage.h \
	src/ops/tile.c \
	src/ops/tile.h \
	src/ops/tiler.c \
	src/ops/tiler.h \
	src/ops/transfer.c
