AC_PREREQ([2.69])
AC_INIT([Lang], [1.1.0], [], [lang])
AC_CONFIG_SRCDIR([loader/unit/unit.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign no-define subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([win32-dll])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_CHECK_PROGS([PYTHON], [python3 python], [python3])
AM_CONDITIONAL([SHARED], [test "$enable_shared" = yes])

dnl Options

LANG_OPTION([jit], [yes], [only interpret: leave out the compiler for hot code])
LANG_OPTION([switch-dispatch], [no], [dispatch instructions with a switch, as compilers without computed goto do])
LANG_OPTION([checks], [no], [test assertions, and validate the intermediate form after each pass; for testing])
LANG_OPTION([stress], [no], [collect garbage and move stacks at every chance; for testing])
LANG_OPTION([werror], [no], [treat warnings as errors])
LANG_OPTION([platform], [yes], [build only the core and the compiler, which need no operating system])
LANG_OPTION([archives], [yes], [link the commands with the shared libuv, zlib and libffi; they start more slowly])
LANG_OPTION([static-commands], [no], [link the commands statically, the C library included])

AS_IF([test "$enable_jit" = no], [AC_DEFINE([LANG_NO_JIT])])
AS_IF([test "$enable_switch_dispatch" = yes], [AC_DEFINE([LANG_SWITCH_DISPATCH])])
AS_IF([test "$enable_checks" = yes], [AC_DEFINE([LANG_CHECKS])])
AS_IF([test "$enable_stress" = yes], [AC_DEFINE([LANG_STRESS])])
AS_IF([test "$enable_static_commands" = yes], [AC_DEFINE([LANG_STATIC_COMMANDS])])

dnl The system

system=posix
AS_CASE([$host_os],
    [mingw*], [system=win32
               AC_DEFINE([_WIN32_WINNT], [0x0602])
               SYSTEM_LIBS="-lws2_32 -lpsapi -liphlpapi -luserenv -lshell32 -lole32 -luuid"],
    [wasi*], [system=wasm enable_platform=no],
    [linux*], [AC_DEFINE([_GNU_SOURCE]) AC_DEFINE([_FILE_OFFSET_BITS], [64])],
    [darwin*], [AC_DEFINE([_DARWIN_C_SOURCE])],
    [netbsd*], [AC_DEFINE([_NETBSD_SOURCE])])
AC_SUBST([SYSTEM_LIBS])
AM_CONDITIONAL([PLATFORM], [test "$enable_platform" = yes])
AM_CONDITIONAL([WIN32], [test "$system" = win32])
AM_CONDITIONAL([WASM], [test "$system" = wasm])

dnl The standard library is compiled by a program that must run on this machine.

AC_ARG_VAR([LANGBOOT], [absolute path of the langboot of another build of these sources; a cross build needs it])
AS_IF([test "$cross_compiling" = yes && test -z "$LANGBOOT"],
    [AC_MSG_ERROR([a cross build needs LANGBOOT: run "make langboot" in a native build, and give its path])])
AM_CONDITIONAL([OWN_LANGBOOT], [test -z "$LANGBOOT"])

dnl Libraries

PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8.0])
AS_IF([test "$enable_platform" = yes], [
    dnl The BSDs keep threads outside libc, as glibc did before 2.34, and libuv.pc does not always say so.
    AS_IF([test "$system" = posix], [AC_SEARCH_LIBS([pthread_create], [pthread]) AC_SEARCH_LIBS([dlopen], [dl])])
    LANG_LIBRARY([UV], [libuv], [1.44], [libuv_a.a libuv.a])
    LANG_LIBRARY([ZLIB], [zlib], [1.2], [libz.a])
    LANG_LIBRARY([FFI], [libffi], [3.2], [libffi_pic.a libffi.a])
])

dnl A runtime loads these when a program needs them, unless it is static or for Windows.
hold_optional=$enable_static_commands
AS_IF([test "$system" = win32], [hold_optional=yes])
AM_CONDITIONAL([HOLD_OPTIONAL], [test "$hold_optional" = yes])
LANG_OPTIONAL([CURL], [libcurl], [libcurl], [7.68], [curl_global_init], [std.http])
LANG_OPTIONAL([ARCHIVE], [libarchive], [libarchive], [3.4], [archive_read_support_filter_all], [std.archive])
LANG_OPTIONAL([SODIUM], [libsodium], [libsodium], [1.0.18], [sodium_init], [std.crypto and part of std.hash])
LANG_OPTIONAL([UTF8PROC], [utf8proc], [libutf8proc], [2.5], [utf8proc_version], [std.unicode and part of std.regex])

dnl MPFR judges the tests of floats.
PKG_CHECK_MODULES([MPFR], [mpfr], [have_mpfr=yes], [have_mpfr=no])
AM_CONDITIONAL([MPFR], [test "$have_mpfr" = yes])

dnl Flags

dnl Floats must have the same bits everywhere: no fused operations and no x87 registers.
dnl Without errno, sqrt is one instruction, and no program has to load libm.
LANG_CFLAGS="-std=c11 -Wall -Wextra -ffp-contract=off -fno-math-errno"
AS_CASE([$host_cpu], [i?86], [LANG_CFLAGS="$LANG_CFLAGS -msse2 -mfpmath=sse"])
LANG_TRY_CFLAGS([LANG_CFLAGS], [-fvisibility=hidden])
dnl OpenBSD ends a program at an indirect branch that has no landing pad. Our C keeps its pads there, so that any
dnl host can use liblang. Compiled Lang has none, so the commands ask for leave; see platform/posix/code_memory.c.
AS_CASE([$host_os],
    [openbsd*], [LANG_TRY_LDFLAGS([LANG_LDFLAGS], [-Wl,-z,nobtcfi])],
    [LANG_TRY_CFLAGS([LANG_CFLAGS], [-fcf-protection=none])])
AS_IF([test "$system" != win32], [LANG_TRY_CFLAGS([LANG_CFLAGS], [-ffunction-sections -fdata-sections])])
dnl Static commands are for packing, so their size counts. Nothing unwinds their stack, and the tables for that would
dnl be an eighth of them. Functions are not padded. gcc still inlines what is small or declared inline;
dnl clang would not, and refuses the last flag.
AS_IF([test "$enable_static_commands" = yes], [
    LANG_TRY_CFLAGS([LANG_CFLAGS], [-fno-asynchronous-unwind-tables -fno-unwind-tables])
    LANG_TRY_CFLAGS([LANG_CFLAGS], [-fno-align-functions])
    LANG_TRY_CFLAGS([LANG_CFLAGS], [-fno-inline-functions -finline-small-functions])])
AS_IF([test "$enable_werror" = yes], [LANG_CFLAGS="$LANG_CFLAGS -Werror"])

dnl These passes of gcc merge the jumps that end each instruction, which defeats branch prediction.
LANG_TRY_CFLAGS([INTERPRETER_CFLAGS], [-fno-gcse -fno-crossjumping -fno-tree-vectorize])

AS_CASE([$host_os],
    [darwin*], [LANG_TRY_LDFLAGS([LANG_LDFLAGS], [-Wl,-dead_strip])],
    [LANG_TRY_LDFLAGS([LANG_LDFLAGS], [-Wl,--gc-sections])
     LANG_TRY_LDFLAGS([LANG_LDFLAGS], [-Wl,--as-needed])])
dnl The script says why. Only Linux is known to gain.
AS_CASE([$host_os], [linux*], [LANG_TRY_LDFLAGS([ORDER_LDFLAGS], [-Wl,-T,$srcdir/tools/cmd/order.ld])])
AS_IF([test "$enable_static_commands" = yes], [COMMAND_LDFLAGS=-all-static])
AC_SUBST([COMMAND_LDFLAGS])
LANG_SEARCH_MATH

dnl `lang pack --static` is for ELF systems. Another one's objects are beyond a Linux machine's objcopy.
AC_CHECK_TOOL([OBJCOPY], [objcopy])
static_runtime=no
AS_CASE([$enable_platform,$cross_compiling,$host_os], [yes,*,linux* | yes,no,*bsd*], [static_runtime=yes])
AM_CONDITIONAL([STATIC_RUNTIME], [test "$static_runtime" = yes && test -n "$OBJCOPY"])

dnl A Mach-O runtime is packed as it is, for the sake of its signature.
AC_CHECK_PROG([have_gzip], [gzip], [yes], [no])
AS_CASE([$host_os], [darwin*], [small_runtime=no], [small_runtime=$have_gzip])
AM_CONDITIONAL([SMALL_RUNTIME], [test "$small_runtime" = yes])

AC_CONFIG_FILES([Makefile lang.pc:host/lang.pc.in])
AC_OUTPUT
