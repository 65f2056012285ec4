dnl LANG_LIBRARY(PREFIX, PACKAGE, VERSION, ARCHIVES)
dnl Sets PREFIX_CFLAGS and PREFIX_LIBS from pkg-config, and PREFIX_COMMAND_LIBS for linking the commands.
dnl That names the first of ARCHIVES that is installed, because loading three shared libraries takes longer
dnl than all the rest of a short program.
AC_DEFUN([LANG_LIBRARY], [
PKG_CHECK_MODULES([$1], [$2 >= $3])
AC_MSG_CHECKING([how to link the commands with $2])
$1_COMMAND_LIBS=$$1_LIBS
AS_IF([test "$enable_archives" = yes], [
    lang_libdir=`$PKG_CONFIG --variable=libdir $2`
    dnl The package's own folder comes first: musl-gcc would name an archive that was built for glibc.
    lang_paths=`for lang_archive in $4; do echo "$lang_libdir/$lang_archive"; done
                for lang_archive in $4; do $CC -print-file-name=$lang_archive 2>/dev/null; done`
    for lang_path in $lang_paths; do
        test -f "$lang_path" || continue
        $1_COMMAND_LIBS=$lang_path
        dnl What the archive itself needs: all of its flags but the first library.
        lang_own=
        for lang_flag in `$PKG_CONFIG --static --libs $2`; do
            AS_CASE([$lang_own$lang_flag],
                [-l*], [lang_own=seen],
                [$1_COMMAND_LIBS="$$1_COMMAND_LIBS $lang_flag"])
        done
        break
    done
])
AC_MSG_RESULT([$$1_COMMAND_LIBS])
AC_SUBST([$1_COMMAND_LIBS])
])

dnl LANG_SEARCH_MATH
dnl Adds -lm to LIBS only where what we use of math.h is a call: sqrt on a CPU without the instruction or in an
dnl unoptimised build, and FreeBSD's isfinite and signbit.
AC_DEFUN([LANG_SEARCH_MATH], [
AC_MSG_CHECKING([whether math.h needs libm])
lang_saved=$CFLAGS
CFLAGS="$LANG_CFLAGS $CFLAGS"
AC_LINK_IFELSE([AC_LANG_SOURCE([[
#include <math.h>
volatile double value = 2;
int main(void) { return (int)sqrt(fabs(value)) + isfinite(value) + isinf(value) + isnan(value) + !signbit(value); }
]])], [AC_MSG_RESULT([no])], [AC_MSG_RESULT([yes]); LIBS="$LIBS -lm"])
CFLAGS=$lang_saved
])
