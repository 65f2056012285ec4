# The runtime and the compiler as WebAssembly, each a module that exports functions and has no `main`.
if WASM
noinst_PROGRAMS += lang.wasm langc.wasm
noinst_DATA = playground.html
endif

wasm_ldflags = -XCClinker -mexec-model=reactor -Wl,--export-dynamic -Wl,--strip-debug \
	-Wl,-z,stack-size=1048576

lang_wasm_SOURCES = bindings/wasm/exports.h bindings/wasm/memory.c
lang_wasm_LDADD = $(core_libraries)
# Only JavaScript calls these, so nothing else would take their files from the library.
lang_wasm_LDFLAGS = $(wasm_ldflags) -Wl,--export=lang_new -Wl,--export=lang_add

langc_wasm_SOURCES = bindings/wasm/compiler.c bindings/wasm/memory.c
nodist_langc_wasm_SOURCES = standard-modules.c
langc_wasm_LDADD = libcompiler.la $(core_libraries)
langc_wasm_LDFLAGS = $(wasm_ldflags)

js_sources = \
	bindings/js/compiler.js bindings/js/errors.js bindings/js/index.js bindings/js/values.js \
	bindings/js/vm.js bindings/js/wasm.js
playground_sources = \
	bindings/playground/bundle.mjs \
	bindings/playground/editor.js \
	bindings/playground/index.html \
	bindings/playground/manual.js \
	bindings/playground/memory.js \
	bindings/playground/output.js \
	bindings/playground/page.js \
	bindings/playground/playground.js \
	bindings/playground/tools.js

CLEANFILES += playground.html standard-modules.c

standard-modules.c: docs/library/index.md
	$(AM_V_GEN)(echo 'const char *const wasm_standard_modules[] = {' && \
		ls $(srcdir)/docs/library | sed -n 's/^\(std\..*\)\.md$$/"\1",/p' && echo '0};') >$@.tmp
	$(AM_V_at)mv $@.tmp $@

playground.html: $(playground_sources) $(js_sources) lang.wasm$(EXEEXT) langc.wasm$(EXEEXT)
	$(AM_V_GEN)node $(srcdir)/bindings/playground/bundle.mjs lang.wasm$(EXEEXT) langc.wasm$(EXEEXT) >$@.tmp
	$(AM_V_at)mv $@.tmp $@
