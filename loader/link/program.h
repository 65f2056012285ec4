/* A linked program: units, and what the linker found for each of their imports. The linker fills it in and
 * VMs run it; linking alone needs no VM.
 *
 * It holds no VM's state, so any number can run it. A VM finds what it keeps for a module or a type by their
 * `number`. The program does work out some things on first use, which are the same whoever asks: types, and
 * the rows and bindings of embedded modules. VMs on different threads take turns at those, through its
 * `lock`. What they are given never changes afterwards, so it is read without. */
#ifndef LOADER_LINK_PROGRAM_H
#define LOADER_LINK_PROGRAM_H

#include "base/lock.h"
#include "loader/link/scope.h"
#include "loader/unit/unit.h"

typedef struct Module Module;
typedef struct Type Type;

/* What serves an import, after re-exports are followed. */
typedef struct {
    Module *module; /* that declares it; NULL until it is bound */
    /* CALL, HOLD, IMPLEMENT: a function. GET_GLOBAL, SET_GLOBAL: a global. Otherwise the declaration. */
    uint32_t index;
    /* GET_FIELD, SET_FIELD: the field. CONSTRUCT, MATCH: the case. CONVERT: its place in interfaces_of. */
    uint32_t member;
    /* For each of the import's members, its position among the parameters or fields. */
    uint32_t *positions;
    /* CALL on a type that takes the method from an interface that it lists: that interface, in terms of the
     * type's parameters. Otherwise NULL. */
    const Type *through;
} Binding;

struct Module {
    Unit unit; /* in a package, `source` starts with the package: `semver-1.4.0/util.src` */
    /* NULL in `std`, but for the copy of std.assets that each scope other than the program's has. */
    Scope *scope;
    Str origin;                    /* the file that it came from, for messages */
    uint32_t number;               /* its position in Program.modules */
    bool embedded;                 /* part of the runtime: verified by the build, and bound on first use */
    bool portable;                 /* embedded, from the library that needs no platform layer */
    Module **modules;              /* by Unit.modules */
    Binding *bindings;             /* by Unit.imports; read it through program_binding */
    const Type **types;            /* by Unit.types; a cache, which type_of_unit makes and fills */
    struct Interfaces *interfaces; /* by Unit.declarations; likewise, for interfaces_of */
};

typedef struct Program {
    Arena arena; /* holds the modules, their units and all types */
    /* The modules that are linked, each after those that it imports. std.core is first. */
    VECTOR(Module *) modules;
    Module *core;
    Table types;
    /* Guards the arena, `modules`, `types`, the linker and the modules' caches. The functions that fill those
     * caches take it themselves; whoever drives the linker must. */
    Lock lock;
    /* Set by the loader, so that the VM need not depend on it. `bind` binds an import of an embedded module.
     * `verify` checks a function's code, and says why it fails. Both return false when out of memory. */
    bool (*bind)(struct Program *program, Module *module, uint32_t import);
    bool (*verify)(const Allocator *allocator, const Unit *unit, uint32_t function, Text *error);
} Program;

/* NULL only when out of memory. */
static inline const Binding *program_binding(Program *program, Module *module, uint32_t import)
{
    lock_take(&program->lock);
    bool bound =
        (module->bindings && module->bindings[import].module) || program->bind(program, module, import);
    lock_release(&program->lock);
    return bound ? &module->bindings[import] : NULL;
}

/* Whether the arena has run out of memory since program_recover. */
static inline bool program_failed(Program *program)
{
    lock_take(&program->lock);
    bool failed = program->arena.failed;
    lock_release(&program->lock);
    return failed;
}

static inline void program_recover(Program *program)
{
    lock_take(&program->lock);
    program->arena.failed = false;
    lock_release(&program->lock);
}

#endif
