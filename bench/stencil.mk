# The stencil's drivers. oneTBB's needs C++ and OpenMP's needs clang, so they have rules of their
# own, and are left out where those fail.
stencil_driver = bench/stencil.c bench/stencil.h bench/peer.h
EXTRA_PROGRAMS += bench/stencil_heddle bench/stencil_mpi bench/stencil_starpu
CLEANFILES += bench/stencil_heddle bench/stencil_mpi bench/stencil_starpu \
	bench/stencil_tbb bench/stencil_openmp
EXTRA_DIST += bench/stencil_tbb.cpp bench/stencil_openmp.c
BENCH_PEERS += bench/stencil_heddle bench/stencil_mpi bench/stencil_tbb bench/stencil_openmp

bench_stencil_heddle_SOURCES = bench/stencil_heddle.c $(stencil_driver)
bench_stencil_heddle_LDADD = libcore.la
bench_stencil_mpi_SOURCES = bench/stencil_mpi.c $(stencil_driver)
bench_stencil_mpi_LDADD = $(MPI_LIBS) -lm
bench_stencil_starpu_SOURCES = bench/stencil_starpu.c $(stencil_driver)
bench_stencil_starpu_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
bench_stencil_starpu_LDADD = $(STARPU_LIBS) -lm
if HAVE_STARPU
BENCH_PEERS += bench/stencil_starpu
endif

stencil_by_hand = -O2 -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/src bench/stencil.$(OBJEXT) -lm -o $@
bench/stencil_tbb: bench/stencil_tbb.cpp bench/stencil.$(OBJEXT)
	-$(AM_V_GEN)c++ $(srcdir)/bench/stencil_tbb.cpp $(stencil_by_hand) -ltbb
bench/stencil_openmp: bench/stencil_openmp.c bench/stencil.$(OBJEXT)
	-$(AM_V_GEN)clang -fopenmp $(srcdir)/bench/stencil_openmp.c $(stencil_by_hand)
