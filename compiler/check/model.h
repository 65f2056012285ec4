/* What the compiler knows of a module and of those that it uses. The stages, in order:
 *
 *   declare.c    gives each declaration an Entity, with its signature
 *   check.c      types each Routine, and rewrites its names into what they mean
 *   generate.c   turns each Routine into instructions, and tables.c fills the rest of the unit
 *
 * Everything lives in one arena, whose allocator never fails. */
#ifndef COMPILER_CHECK_MODEL_H
#define COMPILER_CHECK_MODEL_H

#include "compiler/syntax/ast.h"
#include "compiler/syntax/source.h"
#include "loader/unit/unit.h"

typedef struct Entity Entity;
typedef struct Routine Routine;
typedef struct Local Local;
typedef struct Ty Ty;

/* The kinds of type that no value has. Only the first reaches a unit, as the result of a function. */
enum {
    TY_NEVER = TYPE_NEVER,     /* of an expression that yields no value, so it fits any type */
    TY_HOLE = TYPE_KIND_COUNT, /* in an expected type: a part that is not known yet */
    TY_ERROR,                  /* of what was already reported; it fits any type, and any type fits it */
    TY_KIND_COUNT
};

/* Equal types are one Ty, so they compare as pointers. */
struct Ty {
    uint32_t row;  /* 1 + its place in Unit.types, once it has one */
    uint16_t size; /* for LIMIT_TYPE_SIZE */
    uint8_t depth;
    bool generic : 1; /* a type parameter is inside */
    bool partial : 1; /* a hole is inside */
    /* The rest is the key that it is interned by. */
    uint16_t kind;
    uint16_t count;
    uint32_t position; /* TYPE_PARAMETER */
    Entity *entity;    /* TYPE_NAMED */
    const Ty *arguments[];
};

typedef struct {
    uint32_t position; /* of the type parameter */
    uint32_t offset;   /* where this module writes it */
    const Ty *interface;
} Bound;

/* Type parameters: a unit's Generics, in the checker's types. */
typedef struct {
    uint32_t count;
    uint32_t ordered; /* bit i: parameter i has the bound Ord */
    Str *names;
    Bound *bounds; /* a foreign type's come with library_complete, and a function's with its signature */
    uint32_t bound_count;
} TyGenerics;

/* A module: the one being compiled, or one that was read from its unit. */
typedef struct {
    Str name;
    const Unit *unit;  /* NULL for the one being compiled, and for one that could not be read */
    Scope *scope;      /* as FoundUnit.scope */
    Table entities;    /* by name: all that it declares, or those of a unit that were sought so far */
    uint32_t row;      /* 1 + its place in Unit.modules, once it has one */
    bool has_namesake; /* another's name ends alike, so messages give the whole name */
} Library;

/* A parameter or a field. */
typedef struct {
    Str name;
    const Ty *type;
    bool variable, hidden, has_default;
    uint32_t offset;   /* of a local function's parameter */
    const Item *item;  /* in this module */
    Routine *fallback; /* likewise: computes the default */
} Formal;

typedef enum {
    ENTITY_BAD, /* its declaration or import was reported */
    ENTITY_MODULE,
    ENTITY_BUILTIN, /* a prefix of std.core's dotted functions, such as `List` or `int`; some name a type */
    ENTITY_RECORD,
    ENTITY_ENUM,
    ENTITY_INTERFACE,
    ENTITY_FUNCTION,
    ENTITY_GLOBAL,
    ENTITY_FIELD,
    ENTITY_CASE,
    ENTITY_SOME,
    ENTITY_NONE,
} EntityKind;

/* What records, enums, interfaces and built-in prefixes have besides. library_complete fills a foreign one.
 */
typedef struct {
    bool complete;
    bool open, ordered;
    bool home_built; /* a foreign record with a private field that lacks a default */
    Table by_name;
    VECTOR(Entity *) members; /* fields or cases, in order, then functions */
    uint32_t case_count;
    VECTOR(const Ty *) interfaces; /* those that it lists, then those that they list */
    Library *path;                 /* the module through which the source first named it */
    uint32_t import;               /* 1 + its IMPORT_TYPE, once it has one */
} Nominal;

/* Anything that a name can mean. Functions, records and cases are all called through the same three fields:
 * `generics`, `slots` and `type`. */
struct Entity {
    uint8_t kind; /* EntityKind */
    bool exported;
    bool variable;  /* a global or field that can be assigned */
    bool method;    /* its first parameter is `self` */
    bool abstract;  /* an interface's method without a default */
    bool standard;  /* the standard library declares it, wherever the source took it from */
    bool inherited; /* an interface's default, seen as a method of a type that lists it */
    uint32_t index; /* among its unit's functions, declarations or globals, or its owner's cases */
    Str name;
    Library *library; /* that declares it; for a function or global, that which the source took it from */
    Entity *owner;
    Item *item; /* in this module */
    TyGenerics generics;
    Formal *slots;
    uint32_t slot_count;
    const Ty *type; /* a function's result; the type that a record or case builds; a global's or field's */
    Nominal *shape;
    struct Usage *usage; /* of a private declaration, while warn/unused.c looks for its uses */
};

/* A function, record or case with its type arguments. */
typedef struct Instantiation {
    Entity *callee;
    const Ty *arguments[];
} Instantiation;

struct Local {
    Name *name;
    const Ty *type;
    Routine *body;    /* that declares it */
    Routine *captor;  /* the innermost open closure that has it among its captures, or else `body` */
    Local *shadowed;  /* what its name meant before */
    Local *previous;  /* the one before it among those in scope */
    Entity *global;   /* that it stands for, in the pattern of a top-level `let` */
    Entity *function; /* of a local function: its parameters, for calls that name them */
    bool variable, parameter, assigned, captured;
    bool by_let;     /* a `let` statement declares it */
    bool recursive;  /* a local function as its own body sees it: an option, filled once the closure exists */
    bool rebound;    /* several alternatives of a pattern bind it */
    bool unstable;   /* an operand assigns it, so a read must copy it before the next operand runs */
    uint32_t offset; /* of the binder that declares it */
    uint32_t position; /* among the locals in scope */
    uint32_t operand_depth;
    const Node *value;         /* of a plain `let`, once warn/ has passed it */
    uint32_t mentions, stores; /* how often the source names it; how often only to assign it */
    uint32_t reg;              /* while its code is generated */
    uint32_t catcher;          /* likewise: 1 + the label of the try whose error it holds */
};

/* What becomes one function of the unit. */
struct Routine {
    uint8_t kind; /* FunctionKind */
    uint32_t index;
    uint32_t offset;
    Str name;
    Entity *entity;     /* a declared function; for a default, what has the slot */
    const Formal *slot; /* of a default */
    Routine *parent;    /* of a closure */
    TyGenerics generics;
    Node *parameters; /* a pattern for each */
    const Ty *result;
    Node *code;
    VECTOR(Local *) captures;
    Str c_signature;
};

/* A place that names a private declaration of this module. */
typedef struct {
    Entity *entity;
    uint32_t offset;
} Mention;

/* Each kind lists its fields. An `entity` in brackets is NULL or bad if the name was not found. */
typedef enum {
    SIGHT_LOCAL,          /* local: it is declared or used */
    SIGHT_NAME,           /* [entity], [local: the last in scope]: any other name in an expression */
    SIGHT_TYPE,           /* [entity]: a name in a type */
    SIGHT_TYPE_PARAMETER, /* it is declared or used */
    SIGHT_MEMBER,         /* [entity], type: a name after a value of that type */
    SIGHT_PART,           /* [entity], owner: a name after that type's */
    SIGHT_EXPORT,         /* [entity], library: a name that is sought in that module */
    SIGHT_ENTITY,         /* entity: it is declared, imported, or named by a pattern */
    SIGHT_SLOT,           /* entity, slot: its parameter or field is declared, or given by name */
    SIGHT_EXPECTED,       /* type: no name, but what a pattern or a failed expression should be */
} SightKind;

/* What the checker saw at a name, for compiler/analysis/. */
typedef struct {
    SightKind kind;
    uint32_t offset;
    Entity *entity;
    union {
        Local *local;
        const Ty *type;
        Entity *owner;
        Library *library;
        uint32_t slot;
    };
    TyGenerics generics; /* in scope */
} Sight;

enum {
    BUILTIN_BOOL, /* these seven are in the order of TypeKind */
    BUILTIN_INT,
    BUILTIN_FLOAT,
    BUILTIN_STRING,
    BUILTIN_BYTES,
    BUILTIN_LIST,
    BUILTIN_OPTION,
    BUILTIN_FLOAT_LIST,
    BUILTIN_OP,
    BUILTIN_COUNT
};

typedef struct {
    const CompileOptions *options;
    Arena *arena;
    Source source;
    Ast ast;
    uint32_t place; /* the offset that is blamed for a failure deep inside: a huge type, a missing unit */
    TyGenerics generics; /* in scope */
    bool bounds_wait;    /* not all lists of interfaces are known yet, so bound_check does nothing */

    bool watched; /* an editor wants the sights */
    VECTOR(Sight) sights;

    /* ty.c */
    Table types;
    VECTOR(const Ty *) type_stack;
    Ty *type_key;
    const Ty *simple[TY_KIND_COUNT]; /* the types without arguments; `()` is under TYPE_TUPLE */

    /* library.c */
    Library *own, *core;
    Table libraries, short_names;
    Entity *builtins[BUILTIN_COUNT];
    Text stamp;
    bool blind; /* it has met a type that another module's errors leave unknown, so there can be no code */
    bool met_exec, exec_returns; /* it has met `process.exec`; that is to give `()`: see compile_module */

    /* declare.c */
    VECTOR(Entity *) scope; /* what the module declares and imports, under the names that it gives them */
    VECTOR(Entity *) declarations;
    VECTOR(Entity *) globals;
    VECTOR(Routine *) bodies;
    Routine *initialiser;
    Table aliases;

    /* scope.c */
    VECTOR(Mention) mentions;

    /* tables.c */
    Unit unit;
    Table imports, uses, strings;
    Text key;
} Compiler;

#define REPORT(compiler, offset, ...) source_error(&(compiler)->source, offset, __VA_ARGS__)
#define WARN(compiler, offset, ...) source_warn(&(compiler)->source, offset, __VA_ARGS__)

/* Takes a Sight's kind and offset, then its other fields by name. */
#define SEE(compiler, ...) ((compiler)->watched ? scope_see(compiler, (Sight){.kind = __VA_ARGS__}) : (void)0)
void scope_see(Compiler *compiler, Sight sight);

static inline bool entity_is_type(const Entity *entity)
{
    return entity->kind >= ENTITY_RECORD && entity->kind <= ENTITY_INTERFACE;
}

static inline uint32_t node_count(const Node *list)
{
    uint32_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

#endif
