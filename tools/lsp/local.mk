lang_SOURCES += \
	tools/lsp/assist.c \
	tools/lsp/compare.c \
	tools/lsp/document.c \
	tools/lsp/lsp.c tools/lsp/lsp.h \
	tools/lsp/navigate.c \
	tools/lsp/references.c \
	tools/lsp/reply.c \
	tools/lsp/resolve.c \
	tools/lsp/state.h \
	tools/lsp/update.c
lang_SOURCES += $(diff_sources)

builtin_modules += \
	tools/lsp/engine.src \
	tools/lsp/framing.src \
	tools/lsp/library.src \
	tools/lsp/requests.src \
	tools/lsp/server.src \
	tools/lsp/uris.src \
	tools/lsp/workspace.src

# Each source follows a form feed and a line with its path. They are gzipped if there is a gzip.
nodist_lang_SOURCES += standard-sources.c
CLEANFILES += standard-sources.c

standard-sources.c: $(stdlib_modules) $(platform_modules)
	$(AM_V_GEN)(cd $(srcdir) && for file in $(stdlib_modules) $(platform_modules); do \
		printf '\f%s\n' $$file && cat $$file || exit; done) >$@.all
	$(AM_V_at){ printf '%s\n' '#include <stddef.h>' '#include "base/bulk.h"' \
		'const char lsp_standard_sources[] BULK_DATA = ""' && \
		{ gzip -9n <$@.all 2>/dev/null || cat $@.all; } | od -An -v -to1 | sed 's/[^0-7]//g; s/.../\\&/g; s/.*/"&"/' && \
		printf '%s\n' ';' 'const size_t lsp_standard_size = sizeof lsp_standard_sources - 1;'; } >$@.tmp
	$(AM_V_at)rm $@.all && mv $@.tmp $@
