# The defaults that make a Check suite out of one file: tests/test_x.c gives tests/test_x.
AM_DEFAULT_SOURCE_EXT = .c
LDADD = tests/libsupport.la libcore.la $(CHECK_LIBS)

check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support/main.c tests/support/suite.h \
	tests/support/graphs.c tests/support/graphs.h \
	tests/support/scratch.c tests/support/scratch.h
EXTRA_DIST += tests/support/lib.sh tests/support/summary.sh

TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = \
	export BUILD_DIR='$(abs_builddir)' SOURCE_DIR='$(abs_srcdir)' MPIEXEC='$(MPIEXEC)'; \
	export HEDDLE_EXEC_KEEPER='$(abs_builddir)/$(keeper_PROGRAMS)'; \
	export HEDDLE_DATA="$${HEDDLE_DATA:-$(abs_srcdir)/../shared/data}";

# Replaces Automake's rule, which offers no hook that runs after a failure too.
check-TESTS: $(check_PROGRAMS)
	@rm -f $(TEST_SUITE_LOG) $(TEST_LOGS) $(TEST_LOGS:.log=.trs)
	@$(MAKE) $(AM_MAKEFLAGS) $(TEST_SUITE_LOG); status=$$?; \
	bash $(srcdir)/tests/support/summary.sh $(TESTS); exit $$status
