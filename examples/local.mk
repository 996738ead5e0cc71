# Each is linked as a user would link it, with the shared library. tests/examples.sh runs them.
example_ldflags = $(AM_LDFLAGS) -no-install
check_PROGRAMS += examples/hello examples/irls examples/tiled_cholesky

examples_hello_LDFLAGS = $(example_ldflags)
examples_hello_LDADD = libheddle.la
examples_irls_LDFLAGS = $(example_ldflags)
examples_irls_LDADD = libheddle.la -lm
examples_tiled_cholesky_LDFLAGS = $(example_ldflags)
examples_tiled_cholesky_LDADD = libheddle.la $(OPENBLAS_LIBS) $(LAPACKE_LIBS)

if HAVE_SCALAPACK
check_PROGRAMS += examples/scalapack
examples_scalapack_LDFLAGS = $(example_ldflags)
examples_scalapack_LDADD = libheddle.la $(SCALAPACK_LIBS) $(MPI_LIBS) -lm
endif

# An -rpath makes libtool build a shared object, although it is never installed.
plugin_ldflags = $(AM_LDFLAGS) -module -avoid-version -rpath /nowhere
check_LTLIBRARIES += examples/plugin.la
examples_plugin_la_LDFLAGS = $(plugin_ldflags)
examples_plugin_la_LIBADD = -lm
EXTRA_DIST += examples/plugin.json
