EXTRA_DIST += bootstrap tools/lint .ci/run .clang-format .clang-tidy .gitignore
EXTRA_DIST += tools/sanitize tools/leaks.txt tools/races.txt tools/man-page tools/heddle.bash

nodist_man_MANS = heddle.1
heddle.1: heddle$(EXEEXT) tools/man-page
	$(AM_V_GEN)bash $(srcdir)/tools/man-page ./heddle '$(docdir)' >$@.tmp && mv $@.tmp $@

# Bash finds a completion by the command's name.
completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = tools/heddle
tools/heddle: tools/heddle.bash
	$(AM_V_GEN)$(MKDIR_P) tools && cat $(srcdir)/tools/heddle.bash >$@
CLEANFILES += heddle.1 tools/heddle

# For tools/lint: flags that some sources need, and the starts of the paths that cannot be compiled.
LINT_CPPFLAGS = $(CUDA_CFLAGS) $(STARPU_CFLAGS)
LINT_SKIP =
if !HAVE_CUDA
LINT_SKIP += gpu/ tests/cuda_double/
endif
if !HAVE_STARPU
LINT_SKIP += bench/peer_starpu.c
endif

CLEANFILES += compile_flags.txt lint-skip.txt
.PHONY: lint-settings
lint-settings:
	printf '%s\n' $(DEFS) $(AM_CPPFLAGS) $(LINT_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) \
		>compile_flags.txt
	echo $(LINT_SKIP) >lint-skip.txt
