libcore_la_SOURCES += \
	src/ops/blas_library.c \
	src/ops/blas_library.h \
	src/ops/join.c \
	src/ops/lowering.c \
	src/ops/lowering.h \
	src/ops/op.h \
	src/ops/program.c \
	src/ops/program.h \
	src/ops/copy.h \
	src/ops/copy_pair.c \
	src/ops/retile.c \
	src/ops/routine.h \
	src/ops/stage.h \
	src/ops/tile.c \
	src/ops/tile.h \
	src/ops/tiler.c \
	src/ops/tiler.h \
	src/ops/transfer.c \
	src/ops/user_op.c \
	src/ops/user_op.h

# The op families, and the routines that they share.
libcore_la_SOURCES += \
	src/ops/attend.c \
	src/ops/attend.h \
	src/ops/attention.c \
	src/ops/blas.c \
	src/ops/cholesky.c \
	src/ops/cholesky.h \
	src/ops/contraction.c \
	src/ops/contraction.h \
	src/ops/conv2d.c \
	src/ops/convolution.c \
	src/ops/convolution.h \
	src/ops/distance.c \
	src/ops/distance.h \
	src/ops/elementwise.c \
	src/ops/elementwise.h \
	src/ops/exec.c \
	src/ops/family.c \
	src/ops/family.h \
	src/ops/formulas.h \
	src/ops/generate.c \
	src/ops/generate.h \
	src/ops/loops.h \
	src/ops/matmul.c \
	src/ops/matrix.c \
	src/ops/matrix.h \
	src/ops/online_softmax.h \
	src/ops/window.h \
	src/ops/product.c \
	src/ops/product.h \
	src/ops/concat.c \
	src/ops/diagonal.c \
	src/ops/rearrange.c \
	src/ops/reshape.c \
	src/ops/registry.c \
	src/ops/registry.h \
	src/ops/skinny.c \
	src/ops/skinny.h \
	src/ops/skinny_block.h \
	src/ops/single_tiles.c \
	src/ops/spin.c \
	src/ops/spin.h \
	src/ops/symmetry.c \
	src/ops/triangular.c \
	src/ops/triangular.h
