ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -DHD_MODULE_DIR='"$(pkglibdir)"' -I$(srcdir)/src -I$(srcdir) \
	$(OPENBLAS_CFLAGS) $(LAPACKE_CFLAGS) $(MPI_CFLAGS) $(HWLOC_CFLAGS) $(CJSON_CFLAGS) $(XXHASH_CFLAGS) \
	$(CHECK_CFLAGS)
# Without contraction, a formula gives the same bits wherever it is inlined.
# `omp simd` marks the loops to vectorise; it needs no OpenMP library, but a sqrt without errno.
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off -fopenmp-simd \
	-fno-math-errno $(WARNING_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed $(RUNPATH_LDFLAGS)

include_HEADERS = src/heddle.h
pkgconfig_DATA = heddle.pc

# All of the library, with its inner functions within reach of the command and the tests.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(OPENBLAS_LIBS) $(LAPACKE_LIBS) $(MPI_LIBS) $(HWLOC_LIBS) $(CJSON_LIBS) \
	$(CSV_LIBS) $(XXHASH_LIBS) $(SYSTEM_LIBS)

lib_LTLIBRARIES = libheddle.la
libheddle_la_SOURCES =
libheddle_la_LIBADD = libcore.la
# GCC exports a function with target_clones whatever its visibility.
libheddle_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined \
	-export-symbols-regex '^heddle_'

# Linked with the archive, so that it runs from the build tree without a libtool script.
bin_PROGRAMS = heddle
heddle_SOURCES =
heddle_LDADD = libcore.la

# The fragments add to these.
pkglib_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_HEADERS =
dist_doc_DATA =
TESTS =
CLEANFILES =
EXTRA_DIST =

include tools/local.mk
include src/base/local.mk
include src/graph/local.mk
include src/keeper/local.mk
include src/ops/local.mk
include src/plan/local.mk
include src/run/local.mk
include src/io/local.mk
include src/report/local.mk
include src/api/local.mk
include src/cli/local.mk
include mpi/local.mk
include topo/local.mk
include gpu/local.mk
include tests/support/local.mk
include tests/local.mk
include tests/cuda_double/local.mk
include examples/local.mk
include bench/local.mk
include bench/stencil.mk
include jobs/local.mk
include docs/local.mk
