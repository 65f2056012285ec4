/* What the WebAssembly modules export besides lang.h. */
#ifndef BINDINGS_WASM_EXPORTS_H
#define BINDINGS_WASM_EXPORTS_H

#include "base/text.h"

#pragma GCC visibility push(default)

void *wasm_allocate(size_t size);
void wasm_free(void *block);

/* The rest is only in langc.wasm. */

/* `texts` are a file's path, its source, and then the units that it imports. The result is the unit, or
 * after false the diagnostics. */
bool wasm_compile(const Str *texts, size_t count);
/* The same, with its `test` blocks as public functions `test-0`, `test-1` and so on. */
bool wasm_compile_tests(const Str *texts, size_t count);
/* The result is JSON: the source's `problems`, and its `tests`. */
void wasm_check(const Str *texts, size_t count);
/* The result is a unit's listing as JSON, or after false why it is refused. */
bool wasm_describe(const char *bytes, size_t size);
/* It lasts until the next of those. */
const char *wasm_result(size_t *size);

#pragma GCC visibility pop

#endif
