/* The signatures of a unit's exports and imports, as text. One spelling of that text is what gets hashed. */
#ifndef LOADER_UNIT_SIGNATURE_H
#define LOADER_UNIT_SIGNATURE_H

#include "loader/unit/unit.h"

typedef enum {
    SIGNATURE_SOURCE,    /* as source would write it: `parse(text: string) -> Feed` */
    SIGNATURE_QUALIFIED, /* the same, with each declared type's module */
    SIGNATURE_CANONICAL, /* for hashing: qualified, with type parameters by position, and never cut short */
} SignatureStyle;

/* Each of these appends to `out`. `generics` names the type parameters, and may be NULL. */
void signature_type(const Unit *unit, uint32_t type, const Generics *generics, SignatureStyle style,
                    Text *out);
/* Any function, type, global or re-export. It starts with the name; see signature_keyword. */
void signature_symbol(const Unit *unit, Symbol symbol, SignatureStyle style, Text *out);
/* What the import expects, starting with its owner's name or else its own. */
void signature_import(const Unit *unit, uint32_t index, SignatureStyle style, Text *out);

/* For a type parameter that is known only by position: `T`, `U`, `V`, `W`, then `T4` and so on. */
void signature_unnamed_parameter(uint32_t position, Text *out);

/* Replaces `out` by the text that is hashed for the re-export of `name` by `module`, from the module `from`.
 */
void signature_alias(Str module, Str name, Str from, Text *out);

/* `fn`, `record`, `open enum`, `var` and so on. */
const char *signature_keyword(const Unit *unit, Symbol symbol);
/* `record`, `enum` or `interface`. */
const char *signature_declaration_kind(DeclarationKind kind);
/* `call`, `get_field` and so on. */
const char *signature_import_kind(ImportKind kind);
/* The module in which an import, or its owner, is sought. */
Str signature_import_module(const Unit *unit, uint32_t import);

/* What all symbols have. */
typedef struct {
    Str name;
    bool exported;
    uint32_t line;
    uint64_t hash;
} SymbolInfo;

SymbolInfo signature_info(const Unit *unit, Symbol symbol);
/* Steps through the exports: types, functions, globals, then re-exports. `*cursor` starts as 0. */
bool signature_next_export(const Unit *unit, uint32_t *cursor, Symbol *symbol);

/* Works out the hash of every export and import, and the interface hash. It needs Unit.symbols. False when
 * out of memory. */
bool signature_hash_unit(Arena *scratch, Unit *unit);

#endif
