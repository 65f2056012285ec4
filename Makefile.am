ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(top_srcdir) $(XXHASH_CFLAGS) $(UV_CFLAGS) $(ZLIB_CFLAGS) $(FFI_CFLAGS) $(OPTIONAL_CFLAGS)
AM_CFLAGS = $(LANG_CFLAGS)
AM_LDFLAGS = $(LANG_LDFLAGS) $(COMMAND_LDFLAGS)

# Each file is compiled once. With a shared library to make, the static one gets the same objects.
if SHARED
AM_LIBTOOLFLAGS = --tag=disable-static
endif

# Each folder's local.mk adds its files to these lists.

# C that works on units without running them: all that langboot, the compiler and the linker share.
base_sources =
format_sources =
compiler_sources =
# C of the portable runtime. The interpreter's loop has flags of its own.
vm_sources =
interpreter_sources =
loader_sources =
host_sources =
stdlib_sources =
# C that touches the operating system: on every system, or on one family.
platform_sources =
platform_posix_sources =
platform_win32_sources =
# C that the commands share.
tools_sources =
# Lang that is embedded in the runtime. Every build holds the variants for all systems.
stdlib_modules =
platform_modules =
# Lang that is embedded in the `lang` command alone: see tools/builtin.h.
builtin_modules =

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
dist_man_MANS =
include_HEADERS =
CLEANFILES =
EXTRA_DIST = $(stdlib_modules) $(platform_modules) $(builtin_modules)

# What a program links with. It takes only the objects that it uses.
core_libraries = libcore.la libformat.la
runtime_libraries = libplatform.la $(core_libraries)
required_libraries = $(UV_COMMAND_LIBS) $(ZLIB_COMMAND_LIBS) $(FFI_COMMAND_LIBS) $(SYSTEM_LIBS)
system_libraries = $(OPTIONAL_LIBS) $(required_libraries)

include base/local.mk
include bindings/local.mk
include compiler/analysis/local.mk
include compiler/local.mk
include docs/local.mk
include host/local.mk
include loader/local.mk
include platform/local.mk
include platform/optional/local.mk
include stdlib/local.mk
include tests/local.mk
include tools/local.mk
include tools/debug/local.mk
include tools/lsp/local.mk
include tools/project/local.mk
include tools/repl/local.mk
include vm/local.mk

noinst_LTLIBRARIES = libformat.la libcompiler.la libinterpreter.la libcore.la

libformat_la_SOURCES = $(base_sources) $(format_sources)
libformat_la_LDFLAGS =

libcompiler_la_SOURCES = $(compiler_sources)
libcompiler_la_LDFLAGS =

libinterpreter_la_SOURCES = $(interpreter_sources)
libinterpreter_la_CFLAGS = $(AM_CFLAGS) $(INTERPRETER_CFLAGS)
libinterpreter_la_LDFLAGS =

libcore_la_SOURCES = $(vm_sources) $(loader_sources) $(stdlib_sources) $(host_sources)
nodist_libcore_la_SOURCES = stdlib-units.c
libcore_la_LIBADD = libinterpreter.la
libcore_la_LDFLAGS =

lib_LTLIBRARIES = liblang.la
liblang_la_SOURCES =
liblang_la_LIBADD = $(core_libraries)
liblang_la_LIBTOOLFLAGS =
liblang_la_LDFLAGS = $(LANG_LDFLAGS) -no-undefined -export-symbols-regex '^lang_' -version-info 0:0:0

if PLATFORM
noinst_LTLIBRARIES += libplatform.la libtools.la
liblang_la_LIBADD += libplatform.la $(OPTIONAL_LIBS) $(UV_LIBS) $(ZLIB_LIBS) $(FFI_LIBS) $(SYSTEM_LIBS)
endif

libplatform_la_SOURCES = $(platform_sources)
if WIN32
libplatform_la_SOURCES += $(platform_win32_sources)
else
libplatform_la_SOURCES += $(platform_posix_sources)
endif
nodist_libplatform_la_SOURCES = platform-units.c shelf-edition.c
libplatform_la_LDFLAGS =

libtools_la_SOURCES = $(tools_sources)
libtools_la_LDFLAGS =

# The tables of loader/unit/embedded.h.

CLEANFILES += stdlib-units.c platform-units.c

stdlib-units.c: $(stdlib_modules) $(langboot) Makefile
	$(AM_V_GEN)(cd $(srcdir) && $(run_langboot) stdlib_units $(stdlib_modules)) >$@.tmp
	$(AM_V_at)mv $@.tmp $@

platform-units.c: $(platform_modules) $(stdlib_modules) $(langboot) Makefile
	$(AM_V_GEN)(cd $(srcdir) && $(run_langboot) platform_units $(platform_modules) --using $(stdlib_modules)) >$@.tmp
	$(AM_V_at)mv $@.tmp $@

# See platform/roots/shelf.h. Windows gives the lines of the tables another ending.
CLEANFILES += shelf-edition.c

shelf-edition.c: stdlib-units.c platform-units.c loader/link/optional.def
	$(AM_V_GEN)sum=`cat stdlib-units.c platform-units.c $(srcdir)/loader/link/optional.def | tr -d '\r' | cksum` && \
		printf '%s\n' '#include "platform/roots/shelf.h"' \
			"const char shelf_edition[SHELF_EDITION_SIZE] = SHELF_MAGIC \"`echo $$sum`\";" >$@

# A release holds every file of the repository, and their list, from which it can be released again.
dist-hook:
	if test -e $(srcdir)/.git; then git -C $(srcdir) ls-files; else cat $(srcdir)/MANIFEST; fi >$(distdir)/MANIFEST
	list=`pwd`/$(distdir)/MANIFEST && (cd $(srcdir) && tar -cf - -T "$$list") | (cd $(distdir) && tar -xf -)
