/* The types of a linked program. Each exists once, so types are equal when their pointers are. */
#ifndef LOADER_LINK_TYPE_H
#define LOADER_LINK_TYPE_H

#include "loader/link/program.h"

struct Type {
    uint32_t number;      /* how many types the program had before it */
    uint16_t depth, size; /* as LIMIT_TYPE_DEPTH and LIMIT_TYPE_SIZE count them */
    bool generic;         /* has a type parameter inside */
    /* The fields from here on are its key in Program.types, and have no padding between them. */
    Module *module; /* TYPE_NAMED: the one that declares it */
    uint32_t index; /* TYPE_NAMED: the declaration; TYPE_PARAMETER: its position */
    uint16_t kind;  /* TypeKind */
    uint16_t count;
    const Type *arguments[];
};

/* Each of these returns NULL when out of memory (which sets `program->arena.failed`), past a limit on
 * types, or when given NULL for a type. */
const Type *type_make(Program *program, TypeKind kind, const Type *const *arguments, uint32_t count);
const Type *type_named(Program *program, Module *module, uint32_t declaration, const Type *const *arguments);
const Type *type_parameter(Program *program, uint32_t position);
/* A row of the module's table. The IMPORT_TYPEs inside must be bound, unless the module is embedded. */
const Type *type_of_unit(Program *program, Module *module, uint32_t type);
/* The same for the result of a function as it runs, or as its host sees it: `never` is `()` there. */
const Type *type_of_result(Program *program, Module *module, uint32_t type);
/* Replaces each type parameter by the argument at its position. */
const Type *type_substitute(Program *program, const Type *type, const Type *const *arguments);

static inline const UnitDeclaration *type_declaration(const Type *type)
{
    return &type->module->unit.declarations.items[type->index];
}

/* Whether it meets the bound Ord, where the type parameters in the mask `ordered` do. */
bool type_is_ordered(const Type *type, uint32_t ordered);
/* Writes it as source would. If `qualified`, each declared type is in backquotes, after its module's name. */
void type_write(const Type *type, bool qualified, Text *out);

static inline void type_describe(const Type *type, Text *out)
{
    type_write(type, false, out);
}

#endif
