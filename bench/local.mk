# Drivers of other runtimes, which only `make bench` builds.
BENCH_PEERS =
EXTRA_PROGRAMS += bench/peer_pdpotrf bench/peer_starpu
CLEANFILES += bench/peer_pdpotrf bench/peer_starpu

# With OpenBLAS first, ScaLAPACK's calls reach the same BLAS as heddle's.
scalapack_driver = bench/scalapack.c bench/scalapack.h bench/peer.h
scalapack_driver_libs = $(OPENBLAS_LIBS) $(SCALAPACK_LIBS) $(MPI_LIBS) -lm
bench_peer_pdpotrf_SOURCES = bench/peer_pdpotrf.c $(scalapack_driver)
bench_peer_pdpotrf_LDADD = $(scalapack_driver_libs)
bench_peer_pdgemm_SOURCES = bench/peer_pdgemm.c $(scalapack_driver)
bench_peer_pdgemm_LDADD = $(scalapack_driver_libs)
bench_peer_dgemm_SOURCES = bench/peer_dgemm.c $(scalapack_driver)
bench_peer_dgemm_LDADD = $(scalapack_driver_libs)
EXTRA_PROGRAMS += bench/peer_pdgemm bench/peer_dgemm
CLEANFILES += bench/peer_pdgemm bench/peer_dgemm
bench_cyclic_cholesky_SOURCES = bench/cyclic_cholesky.c $(scalapack_driver)
bench_cyclic_cholesky_LDADD = libcore.la $(scalapack_driver_libs)
EXTRA_PROGRAMS += bench/cyclic_cholesky
CLEANFILES += bench/cyclic_cholesky
bench_peer_pdposv_SOURCES = bench/peer_pdposv.c $(scalapack_driver)
bench_peer_pdposv_LDADD = $(scalapack_driver_libs)
bench_peer_pdgetrf_SOURCES = bench/peer_pdgetrf.c $(scalapack_driver)
bench_peer_pdgetrf_LDADD = $(scalapack_driver_libs)
EXTRA_PROGRAMS += bench/peer_pdposv bench/peer_pdgetrf
CLEANFILES += bench/peer_pdposv bench/peer_pdgetrf
if HAVE_SCALAPACK
BENCH_PEERS += bench/peer_pdposv bench/peer_pdgetrf
BENCH_PEERS += bench/cyclic_cholesky
BENCH_PEERS += bench/peer_pdpotrf bench/peer_pdgemm bench/peer_dgemm
endif

bench_peer_starpu_SOURCES = bench/peer_starpu.c bench/peer.h
bench_peer_starpu_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
bench_peer_starpu_LDADD = $(STARPU_LIBS) -lm
if HAVE_STARPU
BENCH_PEERS += bench/peer_starpu
endif

EXTRA_PROGRAMS += bench/launches
CLEANFILES += bench/launches
bench_launches_SOURCES = bench/launches.c bench/peer.h bench/timed.h
bench_launches_LDADD = libcore.la

EXTRA_PROGRAMS += bench/job
CLEANFILES += bench/job
bench_job_SOURCES = bench/job.c bench/peer.h bench/timed.h
bench_job_LDADD = libcore.la

EXTRA_DIST += bench/array_rows.py bench/array_work.py bench/peer_arrays.py
EXTRA_DIST += bench/compare.py bench/peer_make.py

# ROWS picks rows by words of their names.
.PHONY: bench
bench: heddle$(EXEEXT) libheddle.la bench/launches$(EXEEXT) bench/job$(EXEEXT) $(BENCH_PEERS)
	@MPIEXEC='$(MPIEXEC)' $(bench_python) -B $(srcdir)/bench/compare.py . $(ROWS)

EXTRA_DIST += bench/libheddle.py bench/ops.py

# The first python3 on the PATH is often a private one without the system's NumPy and SciPy.
bench_python = $$(/usr/bin/python3 -c 'import scipy' 2>/dev/null && echo /usr/bin/)python3

.PHONY: bench-ops
bench-ops: libheddle.la
	@$(bench_python) -B $(srcdir)/bench/ops.py . $(ROWS)

EXTRA_DIST += bench/interfaces.py
.PHONY: bench-interfaces
bench-interfaces: heddle$(EXEEXT) examples/plugin.la
	@MPIEXEC='$(MPIEXEC)' $(bench_python) -B $(srcdir)/bench/interfaces.py . $(ROWS)

# It takes no timings, so it is a test too.
check_PROGRAMS += bench/heft
TESTS += bench/heft
bench_heft_SOURCES = bench/heft.c bench/dags.c bench/dags.h
bench_heft_LDADD = libcore.la
