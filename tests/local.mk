# A Check suite tests/test_x.c goes into check_PROGRAMS and TESTS, and a script into TESTS and
# EXTRA_DIST. tests/support/ has what they share.

check_PROGRAMS += tests/test_topology tests/test_allowance tests/show_claim
TESTS += tests/test_topology tests/test_allowance tests/binding.sh
EXTRA_DIST += tests/binding.sh

check_PROGRAMS += tests/test_ops
TESTS += tests/test_ops tests/ranks_ops.sh
EXTRA_DIST += tests/ranks_ops.sh
tests_test_ops_SOURCES = \
	tests/test_ops.c \
	tests/ops/elementwise.c \
	tests/ops/systems.c \
	tests/ops/factors.c \
	tests/ops/coverage.c \
	tests/ops/fusion.c \
	tests/ops/random_graphs.c \
	tests/ops/generators.c \
	tests/ops/harness.c \
	tests/ops/harness.h \
	tests/ops/spectral.c \
	tests/ops/attention.c \
	tests/ops/convolutions.c \
	tests/ops/distances.c \
	tests/ops/products.c \
	tests/ops/narrow.c \
	tests/ops/shapes.c \
	tests/ops/direct.c \
	tests/ops/solvers.c

check_PROGRAMS += tests/test_api tests/test_predictor tests/test_planner
tests_test_planner_SOURCES = tests/test_planner.c tests/model_cluster.c tests/model_cluster.h
TESTS += tests/test_api tests/test_predictor tests/test_planner \
	tests/command.sh tests/ranks.sh tests/real_data.sh
EXTRA_DIST += tests/command.sh tests/ranks.sh tests/real_data.sh

check_PROGRAMS += tests/test_layouts tests/test_host tests/test_gang
TESTS += tests/test_layouts tests/test_gang tests/ranks_mpi.sh
EXTRA_DIST += tests/ranks_mpi.sh
if HAVE_SCALAPACK
check_PROGRAMS += tests/test_cyclic
tests_test_cyclic_LDADD = $(LDADD) $(SCALAPACK_LIBS)
endif
TESTS += tests/sample_jobs.sh
EXTRA_DIST += tests/sample_jobs.sh

io_tests = tests/test_csv tests/test_decimal tests/test_job tests/test_mtx tests/test_npy \
	tests/test_sink
check_PROGRAMS += $(io_tests)
TESTS += tests/numpy_shapes.sh
EXTRA_DIST += tests/numpy_shapes.sh
TESTS += $(io_tests) tests/numpy_files.sh tests/fuzz.sh
EXTRA_DIST += tests/numpy_files.sh tests/fuzz.sh tests/fuzz/decimal.c tests/fuzz/files.c
tests_test_csv_SOURCES = tests/test_csv.c tests/arrays.c tests/arrays.h
tests_test_job_SOURCES = tests/test_job.c tests/arrays.c
tests_test_mtx_SOURCES = tests/test_mtx.c tests/arrays.c
tests_test_npy_SOURCES = tests/test_npy.c tests/arrays.c
tests_test_sink_SOURCES = tests/test_sink.c tests/arrays.c
check_PROGRAMS += tests/test_async tests/test_stress
TESTS += tests/test_async tests/test_stress tests/ranks_api.sh
EXTRA_DIST += tests/ranks_api.sh
TESTS += tests/fusion.sh
EXTRA_DIST += tests/fusion.sh

check_PROGRAMS += tests/test_user_ops
user_code_scripts = tests/exec.sh tests/examples.sh tests/gpu_plugin.sh
TESTS += tests/test_user_ops $(user_code_scripts)
EXTRA_DIST += $(user_code_scripts)
if HAVE_CUDA
check_LTLIBRARIES += tests/gpu/plugin.la
tests_gpu_plugin_la_CPPFLAGS = $(gpu_cppflags)
tests_gpu_plugin_la_LDFLAGS = $(plugin_ldflags)
tests_gpu_plugin_la_LIBADD = tests/cuda_double/libcuda-double.la
endif

check_PROGRAMS += tests/test_pool tests/test_suggestions
TESTS += tests/test_pool

check_PROGRAMS += tests/test_allocations tests/test_queries tests/shared_heddle
TESTS += tests/test_allocations tests/test_queries tests/interface.sh
EXTRA_DIST += tests/interface.sh tests/installed.sh
tests_test_allocations_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=realloc,--wrap=reallocarray \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=asprintf,--wrap=open_memstream,--wrap=free \
	-Wl,--wrap=mmap,--wrap=munmap
tests_shared_heddle_SOURCES = $(heddle_SOURCES)
tests_shared_heddle_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_shared_heddle_LDADD = libheddle.la -lm

installcheck-local:
	PKG_CONFIG_PATH='$(pkgconfigdir)' HEDDLE='$(bindir)/heddle' MPIEXEC='$(MPIEXEC)' \
		bash $(srcdir)/tests/installed.sh
TESTS += tests/test_suggestions tests/reports.sh tests/page.sh
EXTRA_DIST += tests/reports.sh tests/reports.py tests/page.sh tests/page.js
TESTS += tests/solvers.sh tests/real_systems.sh
EXTRA_DIST += tests/solvers.sh tests/real_systems.sh
TESTS += tests/checkpoint.sh
EXTRA_DIST += tests/checkpoint.sh

TESTS += tests/plan.sh
EXTRA_DIST += tests/plan.sh

cluster_scripts = tests/slurm.sh tests/hosts.sh tests/memory.sh tests/huge.sh tests/resume.sh \
	tests/faults.sh tests/full_disk.sh tests/short_runs.sh
TESTS += $(cluster_scripts)
EXTRA_DIST += $(cluster_scripts) tests/support/runs.sh
check_LTLIBRARIES += tests/crashing_plugin.la
tests_crashing_plugin_la_LDFLAGS = $(plugin_ldflags)
