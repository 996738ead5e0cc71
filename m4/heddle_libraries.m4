# Each macro sets NAME_CFLAGS and NAME_LIBS, and the user can give both to configure instead.

# HEDDLE_SYSTEM_HEADERS(NAME): keeps our warnings out of other people's headers.
AC_DEFUN([HEDDLE_SYSTEM_HEADERS],
  [$1_CFLAGS=`echo " $$1_CFLAGS" | sed 's| -I/usr/include | |g; s| -I| -isystem |g'`])

# HEDDLE_REQUIRE(NAME, PKG-CONFIG-MODULE, DEBIAN-PACKAGE)
AC_DEFUN([HEDDLE_REQUIRE], [
  PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 is missing: install $3, or set PKG_CONFIG_PATH])])
  HEDDLE_SYSTEM_HEADERS([$1])
])

# HEDDLE_REQUIRE_LIBRARY(NAME, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE): one with no .pc file.
AC_DEFUN([HEDDLE_REQUIRE_LIBRARY], [
  AC_CHECK_HEADER([$2], [], [AC_MSG_ERROR([$2 is missing: install $5, or set CPPFLAGS])])
  AC_CHECK_LIB([$3], [$4], [AC_SUBST([$1_LIBS], [-l$3])],
    [AC_MSG_ERROR([lib$3 is missing: install $5, or set LDFLAGS])])
])

# HEDDLE_FIRST_MODULE(MODULES): sets heddle_module to the first that pkg-config knows, or the last.
AC_DEFUN([HEDDLE_FIRST_MODULE], [
  for heddle_module in $1; do
    PKG_CHECK_EXISTS([$heddle_module], [break])
  done
])

# HEDDLE_OPTIONAL(NAME, MODULES): also defines the conditional HAVE_NAME.
AC_DEFUN([HEDDLE_OPTIONAL], [
  HEDDLE_FIRST_MODULE([$2])
  PKG_CHECK_MODULES([$1], [$heddle_module], [heddle_found=yes], [heddle_found=no])
  HEDDLE_SYSTEM_HEADERS([$1])
  AM_CONDITIONAL([HAVE_$1], [test $heddle_found = yes])
])

# The wrapper on the PATH comes first: it is what `module load` and conda select, and it belongs
# to the mpiexec beside it.
AC_DEFUN([HEDDLE_CHECK_MPI], [
  AC_ARG_VAR([MPICC], [Open MPI's compiler wrapper, which is asked for its flags])
  AC_ARG_VAR([MPIEXEC], [the MPI launcher for tests and benchmarks])
  AC_PATH_PROGS([MPICC], [mpicc])
  AC_PATH_PROGS([MPIEXEC], [mpiexec mpirun], [mpiexec], [`dirname "$MPICC"`$PATH_SEPARATOR$PATH])
  AS_IF([test -z "$MPI_LIBS" && "$MPICC" --showme:link >/dev/null 2>&1], [
    MPI_CFLAGS="`"$MPICC" --showme:compile` "
    MPI_LIBS=`"$MPICC" --showme:link`
  ])
  HEDDLE_FIRST_MODULE([ompi-c mpi-c])
  PKG_CHECK_MODULES([MPI], [$heddle_module], [],
    [AC_MSG_ERROR([Open MPI is missing: install libopenmpi-dev, or set MPICC])])
  HEDDLE_SYSTEM_HEADERS([MPI])
])

# Debian's "openblas" may stand for the serial build, which gives wrong results under concurrent
# calls. So the pthread build is asked for by its folder.
AC_DEFUN([HEDDLE_CHECK_OPENBLAS], [
  heddle_blas=openblas
  heddle_pthread_blas=/usr/lib/`$CC -print-multiarch 2>/dev/null`/openblas-pthread
  AS_CASE([`$PKG_CONFIG --variable=libdir openblas 2>/dev/null`], [/usr/lib/*/openblas-*],
    [AS_IF([test -z "$OPENBLAS_LIBS" && test -f "$heddle_pthread_blas/pkgconfig/openblas.pc"],
       [heddle_blas=$heddle_pthread_blas/pkgconfig/openblas.pc])])
  PKG_CHECK_MODULES([OPENBLAS], [$heddle_blas], [],
    [AC_MSG_ERROR([OpenBLAS is missing: install libopenblas-pthread-dev, or set PKG_CONFIG_PATH])])
  HEDDLE_SYSTEM_HEADERS([OPENBLAS])

  dnl Most builds of OpenBLAS hold LAPACKE. Debian's does not.
  AC_CHECK_LIB([m], [LAPACKE_dpotrf_work], [:],
    [HEDDLE_REQUIRE([LAPACKE], [lapacke], [liblapacke-dev])], [$OPENBLAS_LIBS])
])

# HEDDLE_RUNPATH(LIBS): sets RUNPATH_LDFLAGS, so that the libraries we link are the ones that load.
# They cannot travel with the LIBS: libtool drops linker flags on the way through an archive.
AC_DEFUN([HEDDLE_RUNPATH], [
  for heddle_flag in $1; do
    AS_CASE([$heddle_flag], [-L*],
      [RUNPATH_LDFLAGS="$RUNPATH_LDFLAGS -Wl,-rpath,${heddle_flag@%:@-L}"])
  done
  AC_SUBST([RUNPATH_LDFLAGS])
])
