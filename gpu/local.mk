if HAVE_CUDA
gpu_cppflags = $(AM_CPPFLAGS) $(CUDA_CFLAGS)
gpu_module_ldflags = $(AM_LDFLAGS) -module -avoid-version -export-symbols-regex '^heddle_gpu_module$$'

# libheddle hides its own copy of these.
noinst_LTLIBRARIES += gpu/libbase.la
gpu_libbase_la_SOURCES = src/base/error.c src/base/pages.c src/base/text.c src/base/vector.c \
	src/base/dtype.c src/base/view.c src/ops/copy_pair.c src/ops/sweep.c
gpu_libbase_la_SOURCES += src/base/names.c src/base/occupancy.c

# The host code, which the tests link with their double of CUDA too.
noinst_LTLIBRARIES += gpu/libhost.la
gpu_libhost_la_CPPFLAGS = $(gpu_cppflags)
gpu_libhost_la_LIBADD = gpu/libbase.la $(SYSTEM_LIBS)
gpu_libhost_la_SOURCES = \
	gpu/activity.c \
	gpu/activity.h \
	gpu/compiler.c \
	gpu/compiler.h \
	gpu/ops/cuda.c \
	gpu/device.c \
	gpu/device.h \
	gpu/driver.c \
	gpu/driver.h \
	gpu/flight.c \
	gpu/flight.h \
	gpu/gpus.c \
	gpu/gpus.h \
	gpu/kernel.h \
	gpu/kernels.h \
	gpu/lane.c \
	gpu/lane.h \
	gpu/libraries.c \
	gpu/libraries.h \
	gpu/listing.c \
	gpu/listing.h \
	gpu/module.c \
	gpu/pool.c \
	gpu/pool.h \
	gpu/residency.c \
	gpu/residency.h \
	gpu/routines.c \
	gpu/routines.h \
	gpu/saver.c \
	gpu/saver.h \
	gpu/staging.c \
	gpu/staging.h \
	gpu/status.h \
	gpu/tally.c \
	gpu/tally.h \
	gpu/warming.c \
	gpu/warming.h \
	gpu/ops/cholesky.c \
	gpu/ops/cholesky_kernels.h \
	gpu/ops/copy.c \
	gpu/ops/copy_kernels.h \
	gpu/ops/elementwise.c \
	gpu/ops/elementwise_kernels.h \
	gpu/ops/generate.c \
	gpu/ops/generate_kernels.h \
	gpu/ops/attend.c \
	gpu/ops/attend_kernels.h \
	gpu/ops/convolution.c \
	gpu/ops/convolution_kernels.h \
	gpu/ops/distance.c \
	gpu/ops/distance_kernels.h \
	gpu/ops/measure.c \
	gpu/ops/measure_kernels.h \
	gpu/ops/pivoting.c \
	gpu/ops/pivoting_kernels.h \
	gpu/ops/householder.c \
	gpu/ops/householder_kernels.h \
	gpu/ops/narrow_product.c \
	gpu/ops/product.c \
	gpu/ops/product_kernels.h \
	gpu/ops/spectral.c \
	gpu/ops/spectral_kernels.h \
	gpu/ops/spin.c \
	gpu/ops/spin_kernels.h \
	gpu/ops/triangular.c \
	gpu/ops/triangular_kernels.h \
	gpu/ops/walk.c \
	gpu/ops/walk.h

# The CUDA runtime is linked in, so the module loads where no toolkit is installed.
pkglib_LTLIBRARIES += heddle-cuda.la
heddle_cuda_la_SOURCES = gpu/library_files.c
heddle_cuda_la_CPPFLAGS = $(gpu_cppflags)
heddle_cuda_la_LIBADD = gpu/libhost.la gpu/kernels.lo $(CUDA_LIBS)
heddle_cuda_la_LDFLAGS = $(gpu_module_ldflags) $(CUDA_RPATH)

# nvcc does not know libtool's -fPIC. Without contraction a formula gives the CPU's bits, and
# without those two parts of C++ the module needs no C++ library.
gpu/kernels.lo: gpu/kernels.cu
	$(AM_V_GEN)$(MKDIR_P) gpu && $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile \
		$(NVCC) -shared -prefer-non-pic $(CUDA_TARGETS) --fmad=false \
		--Werror=cross-execution-space-call \
		--compiler-options=-fPIC,-fno-exceptions,-fno-threadsafe-statics $(NVCCFLAGS) \
		-I$(srcdir)/src -I$(srcdir) -MMD -MP -MT $@ -MF gpu/kernels.d \
		-c -o $@ $(srcdir)/gpu/kernels.cu
-include gpu/kernels.d
CLEANFILES += gpu/kernels.d
endif

EXTRA_DIST += gpu/kernels.cu
dist_doc_DATA += docs/gpu.md
