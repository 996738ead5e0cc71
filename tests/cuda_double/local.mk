if HAVE_CUDA
# An -rpath makes libtool build shared objects, although these are never installed.
check_LTLIBRARIES += tests/cuda_double/libcuda-double.la
tests_cuda_double_libcuda_double_la_CPPFLAGS = $(gpu_cppflags)
tests_cuda_double_libcuda_double_la_LDFLAGS = $(AM_LDFLAGS) -avoid-version -rpath /nowhere
tests_cuda_double_libcuda_double_la_LIBADD = gpu/libbase.la $(OPENBLAS_LIBS) $(LAPACKE_LIBS) \
	$(SYSTEM_LIBS)
tests_cuda_double_libcuda_double_la_SOURCES = \
	tests/cuda_double/blas.c \
	tests/cuda_double/blas_lt.c \
	tests/cuda_double/copies.c \
	tests/cuda_double/double.h \
	tests/cuda_double/cupti.c \
	tests/cuda_double/user_kernels.c \
	tests/cuda_double/launch.c \
	tests/cuda_double/launch.h \
	tests/cuda_double/machine.c \
	tests/cuda_double/machine.h \
	tests/cuda_double/memory.c \
	tests/cuda_double/memory.h \
	tests/cuda_double/operand.h \
	tests/cuda_double/solver.c \
	tests/cuda_double/spectral.c \
	tests/cuda_double/stream.c \
	tests/cuda_double/stream.h

check_LTLIBRARIES += tests/cuda_double/heddle-double.la
tests_cuda_double_heddle_double_la_SOURCES = tests/cuda_double/stand_ins.c
tests_cuda_double_heddle_double_la_CPPFLAGS = $(gpu_cppflags)
tests_cuda_double_heddle_double_la_LDFLAGS = $(gpu_module_ldflags) $(CUDA_RPATH) -rpath /nowhere
tests_cuda_double_heddle_double_la_LIBADD = gpu/libhost.la tests/cuda_double/libcuda-double.la

check_PROGRAMS += tests/test_cuda_double tests/test_gpu_module
TESTS += tests/test_cuda_double tests/test_gpu_module
with_cuda_double = tests/cuda_double/libcuda-double.la $(LDADD)

tests_test_cuda_double_SOURCES = tests/cuda_double/strictness.c
tests_test_cuda_double_CPPFLAGS = $(gpu_cppflags)
tests_test_cuda_double_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_test_cuda_double_LDADD = $(with_cuda_double)

tests_test_gpu_module_SOURCES = \
	tests/test_gpu_module.c \
	tests/gpu/failures.c \
	tests/gpu/launches.c \
	tests/gpu/residency.c \
	tests/gpu/rig.c \
	tests/gpu/rig.h
tests_test_gpu_module_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_test_gpu_module_LDADD = $(with_cuda_double)
EXTRA_tests_test_gpu_module_DEPENDENCIES = tests/cuda_double/heddle-double.la
endif

TESTS += tests/gpu_double.sh tests/gpu_absent.sh tests/gpu_hardware.sh
EXTRA_DIST += tests/cuda_double/lib.sh tests/gpu_double.sh tests/gpu_absent.sh tests/gpu_hardware.sh
TESTS += tests/gpu_narrow.sh
EXTRA_DIST += tests/gpu_narrow.sh

check_PROGRAMS += tests/test_occupancy
TESTS += tests/test_occupancy tests/gpu_occupancy.sh
EXTRA_DIST += tests/gpu_occupancy.sh

check_PROGRAMS += tests/test_calibration
TESTS += tests/test_calibration tests/calibrate.sh
EXTRA_DIST += tests/calibrate.sh

TESTS += tests/gpu_user_kernel.sh tests/gpu_check.sh
EXTRA_DIST += tests/gpu_user_kernel.sh tests/gpu_check.sh bench/gpu_check.sh

if HAVE_CUDA
check_PROGRAMS += tests/gpu_check_double
tests_gpu_check_double_SOURCES = bench/gpu_check.c
tests_gpu_check_double_CPPFLAGS = $(gpu_cppflags)
tests_gpu_check_double_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_gpu_check_double_LDADD = tests/cuda_double/libcuda-double.la libcore.la

EXTRA_PROGRAMS += bench/gpu_check
CLEANFILES += bench/gpu_check
bench_gpu_check_CPPFLAGS = $(gpu_cppflags)
bench_gpu_check_LDFLAGS = $(AM_LDFLAGS) $(CUDA_RPATH)
bench_gpu_check_LDADD = libcore.la $(CUDA_LIBS) -lcusolver -lcublas

check-gpu: all bench/gpu_check$(EXEEXT) tests/test_ops$(EXEEXT)
	BUILD_DIR=$(abs_builddir) HEDDLE_GPU_MODULE=$(abs_builddir)/.libs/heddle-cuda.so \
		bash $(srcdir)/bench/gpu_check.sh
endif

check_PROGRAMS += tests/test_policy
TESTS += tests/test_policy tests/gpu_placement.sh
EXTRA_DIST += tests/gpu_placement.sh
.PHONY: check-gpu
