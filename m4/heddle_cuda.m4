# HEDDLE_CHECK_CUDA: handles --with-cuda=auto|yes|no|DIR. Defines the conditional HAVE_CUDA, and
# sets NVCC, CUDA_CFLAGS, CUDA_LIBS and CUDA_RPATH. It runs nothing on a GPU.
AC_DEFUN([HEDDLE_CHECK_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=auto|yes|no|DIR],
      [build the GPU module, with the toolkit in DIR @<:@auto@:>@])],
    [], [with_cuda=auto])
  AC_ARG_VAR([NVCC], [CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags, such as -ccbin=gcc-12])
  AC_ARG_VAR([CUDA_TARGETS], [nvcc's -gencode options @<:@sm_80, sm_90 and PTX for 7.5 up@:>@])
  : "${CUDA_TARGETS:=-gencode=arch=compute_75,code=sm_80 -gencode=arch=compute_75,code=sm_90 \
-gencode=arch=compute_75,code=compute_75}"

  heddle_cuda_lacks=
  AS_CASE([$with_cuda],
    [no], [heddle_cuda_lacks="--without-cuda was given"],
    [auto|yes], [AC_PATH_PROG([NVCC], [nvcc], [],
      [${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin])],
    [NVCC=$with_cuda/bin/nvcc])
  AS_IF([test -z "$heddle_cuda_lacks"], [_HEDDLE_TRY_NVCC])
  AS_IF([test -z "$heddle_cuda_lacks"], [_HEDDLE_TRY_CUDA_LIBRARIES])

  AC_MSG_CHECKING([whether to build the GPU module])
  AS_IF([test -z "$heddle_cuda_lacks"], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no: $heddle_cuda_lacks])
    CUDA_CFLAGS= CUDA_LIBS= CUDA_RPATH=
    AS_CASE([$with_cuda], [auto|no], [],
      [AC_MSG_ERROR([CUDA was asked for, but $heddle_cuda_lacks])])])
  AC_SUBST([CUDA_CFLAGS])
  AC_SUBST([CUDA_LIBS])
  AC_SUBST([CUDA_RPATH])
  AM_CONDITIONAL([HAVE_CUDA], [test -z "$heddle_cuda_lacks"])
])

AC_DEFUN([_HEDDLE_TRY_NVCC], [
  echo '__global__ void nothing() {}' >conftest.cu
  AS_IF([test -z "$NVCC" || ! command -v "$NVCC" >/dev/null],
    [heddle_cuda_lacks="${NVCC:-nvcc} was not found"],
    [! "$NVCC" $NVCCFLAGS $CUDA_TARGETS -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
    [heddle_cuda_lacks="$NVCC cannot compile a kernel (see config.log)"])
  rm -f conftest.cu conftest.o
])

# The nvcc on the PATH may be a link or a script, so it is asked where its toolkit is. Debian's
# has the headers and libraries in the system's folders.
AC_DEFUN([_HEDDLE_TRY_CUDA_LIBRARIES], [
  heddle_cuda_top=`"$NVCC" --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/^.. TOP=//p'`
  heddle_cuda_top=`cd "${heddle_cuda_top:-/}" && pwd`
  CUDA_CFLAGS= CUDA_LIBS= CUDA_RPATH=
  AS_IF([test "$heddle_cuda_top" != /usr && test -f "$heddle_cuda_top/include/cuda_runtime_api.h"],
    [CUDA_CFLAGS="-isystem $heddle_cuda_top/include"])
  for heddle_dir in "$heddle_cuda_top/lib" "$heddle_cuda_top/lib64"; do
    AS_IF([test -f "$heddle_dir/libcudart_static.a"],
      [CUDA_LIBS="-L$heddle_dir" CUDA_RPATH="-R $heddle_dir"])
  done
  CUDA_LIBS="$CUDA_LIBS -lcudart_static -ldl -lrt -lpthread"

  heddle_saved_CPPFLAGS=$CPPFLAGS heddle_saved_LIBS=$LIBS
  CPPFLAGS="$CPPFLAGS $CUDA_CFLAGS" LIBS="$CUDA_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#if CUDART_VERSION < 12000
#error "too old"
#endif
]], [[int count; return cudaGetDeviceCount(&count);]])], [],
    [heddle_cuda_lacks="there is no toolkit of version 12 or later with cuBLAS and cuSOLVER"])
  CPPFLAGS=$heddle_saved_CPPFLAGS LIBS=$heddle_saved_LIBS
])
