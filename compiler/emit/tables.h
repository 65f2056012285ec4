/* Fills the unit's tables. Each function gives a row's index, and adds the row if it is new, with the line of
 * Compiler.place. Rows come in the order of first use, so equal sources give equal bytes. */
#ifndef COMPILER_EMIT_TABLES_H
#define COMPILER_EMIT_TABLES_H

#include "compiler/check/model.h"

uint32_t tables_module(Compiler *compiler, Library *library, bool direct);
uint32_t tables_type(Compiler *compiler, const Ty *type);
uint32_t tables_string(Compiler *compiler, Str text);

/* An import, as the compiler asks for it. */
typedef struct {
    ImportKind kind;
    Entity *entity;
    const uint32_t *slots; /* those of the entity's that it lists; NULL for the first `slot_count` */
    uint32_t slot_count;
    const Ty *interface; /* IMPORT_CONVERT */
} Reference;

uint32_t tables_use(Compiler *compiler, const Reference *reference, const Ty *const *arguments);
/* Records that the unit relies on a foreign enum's having no further case. */
void tables_close_enum(Compiler *compiler, Entity *entity);

/* Adds the declarations, the globals, and the functions but for their code. */
void tables_add_definitions(Compiler *compiler);
/* The type of the register that holds a local: a `var` that closures share lives in a Column. */
const Ty *tables_local_type(Compiler *compiler, const Local *local);

static inline bool tables_is_shared(const Local *local)
{
    return local->captured && local->assigned;
}

#endif
