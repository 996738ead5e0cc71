# HEDDLE_CHECK_CUDA: defines the conditional HAVE_CUDA.
AC_DEFUN([HEDDLE_CHECK_CUDA], [
  AC_ARG_WITH([cuda], [AS_HELP_STRING([--without-cuda], [leave out the GPU module])])
  AS_IF([test "x$with_cuda" != xno], [AC_PATH_PROG([NVCC], [nvcc])])
  AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])
])
