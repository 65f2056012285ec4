/* Fills the unit's tables. Each function gives a row's index, and adds the row if it is new, with the line of
 * Compiler.place. Rows come in the order of first use, so equal sources give equal bytes. */
#ifndef COMPILER_EMIT_TABLES_H
#define COMPILER_EMIT_TABLES_H

#include "compiler/check/model.h"

uint32_t tables_module(Compiler *compiler, Library *library, bool direct);
uint32_t tables_type(Compiler *compiler, const Ty *type);
/* The same for the result of a function. Only here does `never` stay what it is, and not become `()`. */
uint32_t tables_result(Compiler *compiler, const Ty *type);
uint32_t tables_string(Compiler *compiler, Str text);

/* An import, as the compiler asks for it. */
typedef struct {
    ImportKind kind;
    Entity *entity;
    const uint32_t *slots; /* those of the entity's that it lists; NULL for the first `slot_count` */
    uint32_t slot_count;
    const Ty *type; /* IMPORT_CONVERT: the interface. IMPORT_HOLD: the result, if not the declared one. */
} Reference;

uint32_t tables_use(Compiler *compiler, const Reference *reference, const Ty *const *arguments);
/* Records that the unit relies on a foreign enum's having no further case. */
void tables_close_enum(Compiler *compiler, Entity *entity);

/* Adds the declarations, the globals, and the functions but for their code. */
void tables_add_definitions(Compiler *compiler);
/* The type of the register that holds a local: a `var` that closures share lives in a Column. */
const Ty *tables_local_type(Compiler *compiler, const Local *local);

/* Whether a call stores the result `never`, so that the linker refuses a library that returns again. The
 * standard library will not, so a call of `fail` needs no newer format. */
static inline bool tables_relies_on_never(const Entity *function)
{
    return function->type && function->type->kind == TY_NEVER && !function->standard;
}

static inline bool tables_is_shared(const Local *local)
{
    return local->captured && local->assigned;
}

#endif
