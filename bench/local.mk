# Drivers of other runtimes, which only `make bench` builds.
BENCH_PEERS =
EXTRA_PROGRAMS += bench/peer_pdpotrf bench/peer_starpu
CLEANFILES += bench/peer_pdpotrf bench/peer_starpu

# With OpenBLAS first, ScaLAPACK's calls reach the same BLAS as heddle's.
bench_peer_pdpotrf_SOURCES = bench/peer_pdpotrf.c bench/peer.h
bench_peer_pdpotrf_LDADD = $(OPENBLAS_LIBS) $(SCALAPACK_LIBS) $(MPI_LIBS) -lm
if HAVE_SCALAPACK
BENCH_PEERS += bench/peer_pdpotrf
endif

bench_peer_starpu_SOURCES = bench/peer_starpu.c bench/peer.h
bench_peer_starpu_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
bench_peer_starpu_LDADD = $(STARPU_LIBS) -lm
if HAVE_STARPU
BENCH_PEERS += bench/peer_starpu
endif

EXTRA_PROGRAMS += bench/launches
CLEANFILES += bench/launches
bench_launches_SOURCES = bench/launches.c bench/peer.h
bench_launches_LDADD = libcore.la

EXTRA_DIST += bench/compare.py

# ROWS picks rows by words of their names.
.PHONY: bench
bench: heddle$(EXEEXT) bench/launches$(EXEEXT) $(BENCH_PEERS)
	@MPIEXEC='$(MPIEXEC)' python3 $(srcdir)/bench/compare.py . $(ROWS)
