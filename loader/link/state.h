/* What the parts of the linker share: link.c runs an attempt, walk.c loads, border.c keeps scopes apart,
 * bind.c serves imports, conform.c checks what spans several imports, recall.c asks how things stood when a
 * unit was compiled, and refusal.c words the problems. */
#ifndef LOADER_LINK_STATE_H
#define LOADER_LINK_STATE_H

#include "loader/link/interfaces.h"
#include "loader/link/link.h"
#include "loader/link/type.h"

typedef enum {
    NODE_WANTED,   /* named, but not supplied yet */
    NODE_MISSING,  /* not found */
    NODE_REFUSED,  /* found, but not usable */
    NODE_READ,     /* its imports have not been visited */
    NODE_VISITING, /* it is on the path from an entry to the module in hand */
    NODE_VISITED,
} NodeState;

/* The modules of one scope. The program's has those of `std` too. */
typedef struct {
    Scope *scope;
    Table nodes;     /* by name */
    Table spellings; /* those outside `std`, by lower-case name */
} LinkScope;

/* A module, with what only the linker knows of it. */
typedef struct LinkModule {
    Module module; /* first, so that a Module is its LinkModule */
    Linker *linker;
    LinkScope *home;
    Str name;
    NodeState state;
    struct LinkModule *importer; /* the one that it was reached from; NULL for an entry */
    uint32_t line;               /* of that import */
    uint32_t next;               /* counts through its imports twice: the direct ones come first */
    Table *cases;                /* by declaration: the cases of long enums, by name */
} LinkModule;

/* All that link_finish resets. */
typedef struct {
    VECTOR(LinkModule *) nodes;   /* those that it added */
    VECTOR(LinkModule *) entries; /* std.core first */
    uint32_t next_entry;
    LinkModule *current;    /* the end of the path that is being visited */
    VECTOR(Module *) order; /* the visited ones, each after its imports */
    uint32_t bound;         /* how many of those link_bind has seen */
    VECTOR(LinkProblem) problems;
    VECTOR(Str) notes;
    bool incomplete; /* a check gave up on a type, whose fault should be among the problems */
    uint64_t steps;
} Attempt;

struct Linker {
    Program *program;
    LinkOptions options;
    LinkScope top; /* the program's */
    Table scopes;  /* the other LinkScopes, by the address of their Scope */
    Attempt attempt;
    /* A set of numbers that empties at no cost: see link_begin_marks. */
    uint32_t *marks, mark_capacity, mark;
};

static inline Arena *link_arena(const Linker *linker)
{
    return &linker->program->arena;
}

/* A small unit can ask for much work, so loops over another unit's tables are charged by the item, in steps
 * of a few nanoseconds. False once the limit is passed, which refuses the attempt. */
static inline bool link_charge(Linker *linker, uint64_t steps)
{
    return (linker->attempt.steps += steps) <= LIMIT_STEPS;
}

/* Starts an empty set of numbers below `count`: `marks[i] == mark` says that it has `i`. False when out of
 * memory. */
bool link_begin_marks(Linker *linker, uint32_t count);

/* Whether its imports are left until they are used, and taken on trust. */
static inline bool link_is_lazy(const Linker *linker, const Module *module)
{
    return module->embedded && !linker->options.check_library;
}

/* One import while it is checked. Its faults gather into one problem. */
typedef struct {
    Linker *linker;
    Module *module;
    uint32_t index;
    const UnitImport *import;
    uint32_t line;
    const char *verb;     /* what the module does with it, if not what the import's kind implies */
    const Type *argument; /* a type argument that misses its bound */

    Module *found; /* where the search ended */
    bool exists;
    Symbol symbol;        /* what it found there */
    const Type *receiver; /* the type of `self`, when a record or enum takes a method from an interface */

    bool failed;
    Text reasons;
    const char *advice;
} Check;

/* border.c */

/* NULL when out of memory. */
LinkScope *border_modules(Linker *linker, Scope *scope);
/* As scope_resolve, but `from` is NULL in `std`, and the name may be of `std`. */
Scope *border_resolve(const Linker *linker, Scope *from, Str *name, uint64_t *steps);
/* Adds the problem for a name that border_resolve has refused. */
void border_report_unreachable(Linker *linker, const Module *importer, uint32_t line, Str name);
/* Holds the packages that a module imports to their versions, and the module to what they export. */
void border_check(Linker *linker, const Module *module);
/* The module that counts as declaring one of `module`'s symbols: the copies of one share its types. */
Module *border_declarer(Module *module, Symbol symbol);

/* bind.c */

/* Fills in the module's Binding, or adds a problem. The types that it names come first, unless it is lazy. */
bool bind_import(Linker *linker, Module *module, uint32_t import);
/* The function that a declaration has under `name`, or NO_INDEX. */
uint32_t bind_find_method(Linker *linker, const Module *module, uint32_t declaration, Str name);
/* type_of_unit, then type_substitute with the arguments of `instance` unless that is NULL. If the result
 * is NULL, the check has failed. */
const Type *bind_type(Check *check, Module *module, uint32_t type, const Type *instance);
/* interfaces_of. If the result is NULL, the check has failed. */
const Interfaces *bind_interfaces(Check *check, Module *module, uint32_t declaration);
/* Requires a type of the check's module to be `found`, unless that is NULL. `what` names the member that has
 * it, or is empty for a result. */
void bind_same_type(Check *check, Str what, uint32_t expected, const Type *found);

/* conform.c; both need the module's imports to have been through bind_import */

void conform_distinct_types(Linker *linker, Module *module);
void conform_module(Linker *linker, Module *module);

/* recall.c */

/* Code that took two names for one type, as a `catch` may, would mean something else if they were now two. It
 * needs the module's types to have been through bind_import. */
void recall_same_types(Linker *linker, Module *module);
/* Whether the compiler of `module` saw a method of an interface, which `home` now declares. */
bool recall_knew_method(Linker *linker, const Module *module, const Module *home, const UnitFunction *method);

/* refusal.c */

Check refusal_begin(Linker *linker, Module *module, uint32_t import);
/* Fails the check, with a line that says why. `advice` is NULL, or what the library's author could do. */
void refusal_reason(Check *check, const char *advice, const char *format, ...) PRINTF_LIKE(3, 4);
/* The reason that a member's type differs; see bind_same_type. */
void refusal_types_differ(Check *check, Str what, const Type *expected, const Type *found);
/* Adds the problem, if there were reasons. Returns whether the check passed. */
bool refusal_end(Check *check);
/* Adds a problem from `text`, and frees that. */
void refusal_add(Linker *linker, const Module *module, uint32_t line, Text *text);
/* Appends all of the attempt's problems and notes. */
void refusal_write(const Linker *linker, Text *out);

#endif
