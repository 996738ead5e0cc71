AC_PREREQ([2.69])
AC_INIT([heddle], [0.1.0])
AC_CONFIG_SRCDIR([src/heddle.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-override -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNING_CFLAGS="-Wall -Wextra -Wconversion"
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

HEDDLE_CHECK_MPI
HEDDLE_CHECK_OPENBLAS
HEDDLE_RUNPATH([$OPENBLAS_LIBS $MPI_LIBS])
HEDDLE_REQUIRE([HWLOC], [hwloc >= 2.1], [libhwloc-dev])
HEDDLE_REQUIRE([CJSON], [libcjson], [libcjson-dev])
HEDDLE_REQUIRE([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
HEDDLE_REQUIRE_LIBRARY([CSV], [csv.h], [csv], [csv_parse], [libcsv-dev])

heddle_saved_LIBS=$LIBS
AC_SEARCH_LIBS([dlopen], [dl])
AC_SUBST([SYSTEM_LIBS], ["$LIBS -lm -pthread"])
LIBS=$heddle_saved_LIBS

HEDDLE_CHECK_CUDA

dnl Gang launches load it when they need it.
HEDDLE_OPTIONAL([SCALAPACK], [scalapack-openmpi scalapack])
heddle_scalapack=`echo " $SCALAPACK_LIBS" | sed -n 's/.* -l\(scalapack[[^ ]]*\).*/lib\1.so/p'`
AC_DEFINE_UNQUOTED([HD_SCALAPACK_FILE], ["$heddle_scalapack"], [Empty without ScaLAPACK.])

dnl Only the tests and the benchmarks need these.
HEDDLE_OPTIONAL([CHECK], [check])
AM_COND_IF([HAVE_CHECK], [], [AC_MSG_WARN(["make check" needs the Check library: install check])])
HEDDLE_OPTIONAL([STARPU], [starpu-1.4 starpu-1.3])

dnl Outside /usr, a user's program must be told where the library is when it runs, too.
AS_IF([test "x$prefix" != x/usr], [PC_RUNPATH='-Wl,-rpath,${libdir}'])
AC_SUBST([PC_RUNPATH])

AC_CONFIG_FILES([Makefile heddle.pc])
AC_OUTPUT
