dnl LANG_OPTIONAL(ID, NAME, PACKAGE, VERSION, FUNCTION, USERS)
dnl Declares --without-NAME and seeks a library of loader/link/optional.def. If a call of FUNCTION links, it defines
dnl LANG_WITH_ID, sets the conditional WITH_ID and adds to OPTIONAL_CFLAGS. Then, if $hold_optional is yes, it adds to
dnl OPTIONAL_LIBS; otherwise it defines LANG_ID_FILE and LANG_ID_FOLDER, for loading the library at run time.
AC_DEFUN([LANG_OPTIONAL], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $6])], [], [with_$2=check])
lang_found=no
AC_MSG_CHECKING([for $3 >= $4])
AS_IF([test "$with_$2" != no && test "$enable_platform" = yes &&
       $PKG_CONFIG --exists '$3 >= $4' 2>&AS_MESSAGE_LOG_FD], [
    lang_saved_libs=$LIBS lang_saved_ldflags=$LDFLAGS lang_static=
    AS_IF([test "$enable_static_commands" = yes], [LDFLAGS="$LDFLAGS -static"])
    AS_IF([test "$enable_static_commands" = yes || test "$system,$enable_archives" = win32,yes], [lang_static=--static])
    lang_libs=`$PKG_CONFIG $lang_static --libs $3 2>&AS_MESSAGE_LOG_FD`
    LIBS="$lang_libs $LIBS"
    dnl The file's name is read from the program that was linked, as no one tool shows it on every system.
    AC_LINK_IFELSE([AC_LANG_CALL([], [$5])], [AS_IF([test "$hold_optional" = yes], [lang_found='linked in'], [
        lang_found=`tr -cs 'A-Za-z0-9._/@+-' '\012' <conftest$ac_exeext | sed 's|^@[[a-z_]]*/||' |
            grep -E '^(/.*/)?$3[[-a-z]]*[[.]](so[[.0-9]]*|[[.0-9]]*dylib)$' | sed 1q`])])
    LIBS=$lang_saved_libs LDFLAGS=$lang_saved_ldflags
])
AC_MSG_RESULT([${lang_found:=no}])
AS_IF([test "$lang_found" != no], [
    AC_DEFINE([LANG_WITH_$1])
    OPTIONAL_CFLAGS="$OPTIONAL_CFLAGS `$PKG_CONFIG --cflags $3`"
    AS_IF([test "$hold_optional" = yes], [OPTIONAL_LIBS="$OPTIONAL_LIBS $lang_libs"], [
        AC_DEFINE_UNQUOTED([LANG_$1_FILE], ["$lang_found"])
        AC_DEFINE_UNQUOTED([LANG_$1_FOLDER], ["`$PKG_CONFIG --variable=libdir $3`"])])
    dnl For `lang pack --static`.
    AC_SUBST([$1_STATIC_LIBS], [`$PKG_CONFIG --static --libs $3 2>&AS_MESSAGE_LOG_FD || $PKG_CONFIG --libs $3`])
], [test "$with_$2" = yes], [AC_MSG_ERROR([--with-$2 needs $3 $4 or later, and its pkg-config file])])
AC_SUBST([OPTIONAL_CFLAGS])
AC_SUBST([OPTIONAL_LIBS])
AM_CONDITIONAL([WITH_$1], [test "$lang_found" != no])
])
