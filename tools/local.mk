EXTRA_DIST += bootstrap tools/lint .ci/run .clang-format .clang-tidy .gitignore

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
