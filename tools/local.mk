# Add a command to bin_PROGRAMS once it links.
EXTRA_PROGRAMS += langboot langobjinfo
if PLATFORM
bin_PROGRAMS += lang langc langrun langobjinfo
endif

tools_sources += tools/run/first_memory.c tools/run/first_memory.h
tools_sources += tools/run/options.c tools/run/options.h
tools_sources += tools/run/profile.c tools/run/profile.h tools/run/run.c tools/run/run.h
tools_sources += tools/command.c tools/command.h tools/disk.c tools/disk.h

command_libraries = libtools.la libcompiler.la $(runtime_libraries)

# For the commands whose start is felt.
ordered_ldflags = $(AM_LDFLAGS) $(ORDER_LDFLAGS)
EXTRA_DIST += tools/cmd/order.ld

lang_SOURCES = tools/cmd/lang.c tools/cmd/new.c tools/cmd/new.h
lang_SOURCES += tools/builtin.c tools/builtin.h tools/plans.c tools/plans.h tools/sources.c tools/sources.h
lang_SOURCES += \
	tools/run/coverage.c tools/run/coverage.h \
	tools/run/launch.c tools/run/launch.h \
	tools/run/trial.c tools/run/trial.h
lang_SOURCES += \
	tools/doc/doc.c tools/doc/doc.h \
	tools/doc/page.c tools/doc/page.h
lang_SOURCES += \
	tools/fmt/fmt.c tools/fmt/fmt.h \
	tools/fmt/layout.c tools/fmt/layout.h \
	tools/fmt/piece.h tools/fmt/print.c tools/fmt/width.c
lang_SOURCES += \
	tools/pack/archive.c tools/pack/executable.c tools/pack/find.c \
	tools/pack/files.c tools/pack/output.c tools/pack/pack.c tools/pack/pack.h \
	tools/pack/patterns.c tools/pack/small.c tools/pack/static.c tools/pack/steps.h \
	tools/pack/units.c tools/pack/upgrade.c
lang_LDFLAGS = $(ordered_ldflags)
lang_LDADD = $(command_libraries) $(system_libraries)
lang_DEPENDENCIES = $(command_libraries)

langc_SOURCES = tools/cmd/langc.c
langc_LDFLAGS = $(ordered_ldflags)
langc_LDADD = $(command_libraries) $(system_libraries)
langc_DEPENDENCIES = $(command_libraries)

diff_sources = \
	tools/diff/diff.c tools/diff/diff.h \
	tools/diff/exports.c tools/diff/link.c tools/diff/needs.c \
	tools/diff/probe.c tools/diff/probe.h \
	tools/diff/source.c tools/diff/state.h

langobjinfo_SOURCES = tools/cmd/contents.c tools/cmd/contents.h tools/cmd/langobjinfo.c $(diff_sources)
langobjinfo_LDADD = libtools.la $(runtime_libraries) $(system_libraries)
langobjinfo_DEPENDENCIES = libtools.la $(runtime_libraries)

langrun_SOURCES = tools/cmd/langrun.c
nodist_langrun_SOURCES = shelf-runtime.c
langrun_LDFLAGS = $(ordered_ldflags)
langrun_LDADD = libtools.la $(runtime_libraries) $(system_libraries)
langrun_DEPENDENCIES = libtools.la $(runtime_libraries)

# langrun holds a gzipped copy of this for `lang pack --exe`, so it is still the one file that packing needs. See
# platform/roots/shelf.h.
EXTRA_PROGRAMS += langrun-small
langrun_small_SOURCES = tools/cmd/langrun.c tools/run/small.c platform/optional/small.c
langrun_small_LDFLAGS = $(ordered_ldflags) -s
langrun_small_LDADD = libtools.la $(runtime_libraries) $(required_libraries)
langrun_small_DEPENDENCIES = libtools.la $(runtime_libraries)
CLEANFILES += langrun-small$(EXEEXT) shelf-runtime.c

if SMALL_RUNTIME
shelf-runtime.c: langrun-small$(EXEEXT)
	$(AM_V_GEN)gzip -9n <langrun-small$(EXEEXT) >$@.gz
	$(AM_V_at){ printf '%s\n' '#include "base/bulk.h"' '#include "platform/roots/shelf.h"' \
		'const char shelf_runtime[] BULK_DATA = SHELF_RUNTIME_MARK' && \
		od -An -v -to1 $@.gz | sed 's/[^0-7]//g; s/.../\\&/g; s/.*/"&"/' && echo ';'; } >$@.tmp
	$(AM_V_at)rm $@.gz && mv $@.tmp $@
else
shelf-runtime.c:
	$(AM_V_GEN)echo 'const char shelf_runtime[] = "";' >$@
endif

langboot_SOURCES = tools/cmd/langboot.c
langboot_LDADD = libcompiler.la libformat.la

if OWN_LANGBOOT
noinst_PROGRAMS += langboot
langboot = langboot$(EXEEXT)
run_langboot = '$(abs_builddir)/langboot$(EXEEXT)'
else
langboot = $(LANGBOOT)
run_langboot = '$(LANGBOOT)'
endif

nodist_lang_SOURCES = builtin-units.c standard-pages.c
CLEANFILES += builtin-units.c standard-pages.c

builtin-units.c: $(builtin_modules) $(platform_modules) $(stdlib_modules) $(langboot) Makefile
	$(AM_V_GEN)(cd $(srcdir) && \
		$(run_langboot) builtin_units $(builtin_modules) --using $(platform_modules) $(stdlib_modules)) >$@.tmp
	$(AM_V_at)mv $@.tmp $@

standard-pages.c: docs/library/index.md $(stdlib_modules) $(platform_modules)
	$(AM_V_GEN)(printf '%s\n' '#include "base/bulk.h"' 'const char doc_standard_pages[] BULK_DATA = "\n"' && \
		LC_ALL=C sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $(srcdir)/docs/library/*.md && echo ';') >$@.tmp
	$(AM_V_at)mv $@.tmp $@

# The pages are committed, so that they can be read without a build. A test checks that they are current.
.PHONY: reference
reference: lang$(EXEEXT)
	rm -f $(srcdir)/docs/library/*.md
	./lang$(EXEEXT) doc -o $(srcdir)/docs/library $(srcdir)/stdlib $(srcdir)/platform

# bash-completion loads the file that is named after the command, so each command gets a copy.
bash_completion_folder = $(datadir)/bash-completion/completions
completed_commands = lang langc langobjinfo langrun
EXTRA_DIST += tools/completion/lang.bash

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bash_completion_folder)'
	for command in $(completed_commands); do \
		$(INSTALL_DATA) $(srcdir)/tools/completion/lang.bash '$(DESTDIR)$(bash_completion_folder)'/$$command || exit; \
	done

uninstall-local:
	for command in $(completed_commands); do rm -f '$(DESTDIR)$(bash_completion_folder)'/$$command; done

zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = tools/completion/_lang
dist_pkgdata_DATA = tools/editors/lang.tmLanguage.json

# What `lang pack --static` links with: langrun as one object, and how to link it. prelinked.o comes before the
# archives, so platform/ffi/library.c stays out. The runtime's own names are hidden from the user's C libraries;
# those that start with two underscores are the compiler's. The packer may replace the tables of units.
if STATIC_RUNTIME
staticdir = $(bindir)/../lib/lang
static_DATA = langrun-static.o langrun-static.link
endif
EXTRA_LIBRARIES = libprelinked.a
libprelinked_a_SOURCES = platform/ffi/prelinked.c
CLEANFILES += langrun-static.o langrun-static.link

langrun-static.o: tools/cmd/langrun.$(OBJEXT) $(libprelinked_a_OBJECTS) $(langrun_DEPENDENCIES)
	$(AM_V_GEN)$(CC) -r -nostdlib -o $@.tmp tools/cmd/langrun.$(OBJEXT) $(libprelinked_a_OBJECTS) \
		.libs/libtools.a .libs/libplatform.a .libs/libcore.a .libs/libformat.a
	$(AM_V_at)$(OBJCOPY) --strip-debug --wildcard -G main -G '__*' \
		-G stdlib_units -G platform_units -W stdlib_units -W platform_units $@.tmp $@ && rm $@.tmp

langrun-static.link: Makefile $(optional_functions)
	$(AM_V_GEN)optional() { \
		name=$$1 file=$(srcdir)/platform/$$2; shift 2; test $$# != 0 || return 0; \
		sed -n "s/^FUNCTION(\([A-Za-z0-9_]*\)).*/$$name calls \1/p" "$$file" && printf "$$name links %s\n" "$$@"; \
	}; { \
		printf 'cc %s\n' $(CC); printf 'flag %s\n' $(CFLAGS) $(LANG_LDFLAGS) $(LDFLAGS); \
		printf 'library %s\n' $(required_libraries) $(LIBS) -lm; \
		optional libcurl http/libcurl.def $(CURL_STATIC_LIBS); \
		optional libarchive archive/libarchive.def $(ARCHIVE_STATIC_LIBS); \
		optional libsodium crypto/libsodium.def $(SODIUM_STATIC_LIBS); \
		optional utf8proc unicode/libutf8proc.def $(UTF8PROC_STATIC_LIBS); \
	} >$@
