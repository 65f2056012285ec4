/* A unit in memory: the tables that the compiler fills, the loader reads and the VM runs from.
 *
 * Code names nothing directly. It goes through an import, even to reach its own module, so one set of
 * rules (the linker's) binds names, orders arguments and supplies defaults everywhere. docs/format.md
 * gives the bytes. A field called `type` or `result` is an index into Unit.types, and so on. */
#ifndef LOADER_UNIT_UNIT_H
#define LOADER_UNIT_UNIT_H

#include "base/table.h"
#include "loader/unit/limits.h"

#define NO_INDEX UINT32_MAX

/* The module that every other one imports first, unasked: what is always in scope. */
#define CORE_MODULE "std.core"

typedef enum {
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_STRING,
    TYPE_BYTES,
    TYPE_LIST,      /* one argument */
    TYPE_OPTION,    /* one argument */
    TYPE_TUPLE,     /* its items; `()` has none */
    TYPE_FUNCTION,  /* its parameters, then its result */
    TYPE_NAMED,     /* a record, enum or interface, with its type arguments */
    TYPE_PARAMETER, /* of the declaration or import in which the type is used */
    TYPE_NEVER,     /* has no value; only the result of a function */
    TYPE_KIND_COUNT
} TypeKind;

/* Arguments come earlier in the table. Equal types are one row, so the verifier compares indexes. */
typedef struct {
    uint8_t kind;   /* TypeKind */
    uint8_t needs;  /* derived: 1 + the highest type parameter inside, or 0 */
    uint16_t count; /* of arguments */
    uint32_t index; /* TYPE_NAMED: an IMPORT_TYPE; TYPE_PARAMETER: its position */
    uint32_t *arguments;
} UnitType;

/* A type parameter's argument must be this interface, or list it. */
typedef struct {
    uint32_t position;
    uint32_t type;
} UnitBound;

typedef struct {
    UnitBound *items;
    uint32_t count;
} UnitBounds;

/* Whether `some` are among `all`, in the same order. Equal types are one row, so it compares indexes. */
static inline bool unit_bounds_within(UnitBounds some, UnitBounds all)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < all.count && found < some.count; i++)
        found += all.items[i].position == some.items[found].position &&
                 all.items[i].type == some.items[found].type;
    return found == some.count;
}

/* A method's type parameters are its type's, then its own. Closures and defaults have their parent's. */
typedef struct {
    uint32_t count;
    uint32_t ordered;  /* bit i: parameter i has the bound Ord */
    Str *names;        /* for messages only; NULL in imports */
    UnitBounds bounds; /* none in imports, so a library may drop a bound and its interface */
} Generics;

enum { MEMBER_VAR = 1, MEMBER_PRIVATE = 2 };

/* A parameter, a field, or what an import says of one. */
typedef struct {
    Str name;
    uint32_t type;
    uint32_t fallback; /* the FUNCTION_DEFAULT that computes its default, or NO_INDEX */
    uint32_t flags;    /* MEMBER_* */
} Member;

typedef enum {
    FUNCTION_PLAIN,    /* named `f`; or `Type.f` if it is in a type's body, with or without `self` */
    FUNCTION_ABSTRACT, /* an interface's method without a default; no code */
    FUNCTION_HOST,     /* `extern fn`; no code */
    FUNCTION_C,        /* `extern "library" fn`; no code */
    /* The rest cannot be imported, and their names serve only traces. */
    FUNCTION_CLOSURE,
    FUNCTION_DEFAULT, /* no parameters */
    FUNCTION_INIT,    /* initialises the globals; at most one, of type fn() */
    FUNCTION_TEST,    /* of type fn(); its name is the test's */
    FUNCTION_KIND_COUNT
} FunctionKind;

typedef struct {
    Str name;
    uint8_t kind;  /* FunctionKind */
    bool exported; /* `pub`, or a member of a `pub` type that is not `private` */
    bool optional; /* `extern?` */
    /* The UnitDeclaration whose body holds it, or NO_INDEX. std.core's functions on built-in types, such as
     * `List.push`, have none. A method's first parameter is named `self`. */
    uint32_t owner;
    Generics generics;
    Member *parameters;
    uint32_t parameter_count;
    uint32_t capture_count; /* a closure's last parameters are the values that it captured */
    uint32_t result;
    uint32_t line;
    uint64_t hash;   /* of its signature, if exported */
    Str c_library;   /* FUNCTION_C */
    Str c_signature; /* FUNCTION_C: the C types, such as `ulong(ulong,bytes,uint)` */
    Str code;        /* see loader/unit/code.h */
    Str lines;       /* see loader/unit/code.h */
} UnitFunction;

typedef struct {
    Str name; /* empty in a record */
    Member *fields;
    uint32_t field_count;
} UnitCase;

typedef struct {
    uint32_t import;   /* an IMPORT_IMPLEMENT: the interface's method */
    uint32_t function; /* the type's own method that stands for it */
} UnitOverride;

/* One interface that a type lists. A method that has no override takes the interface's default. An interface
 * that lists another overrides nothing. */
typedef struct {
    uint32_t type; /* the interface; its arguments may name the type's parameters */
    UnitOverride *overrides;
    uint32_t override_count;
} UnitImplementation;

typedef enum { DECLARATION_RECORD, DECLARATION_ENUM, DECLARATION_INTERFACE } DeclarationKind;

/* A record (exactly one case), an enum, or an interface (no case). */
typedef struct {
    Str name;
    uint8_t kind; /* DeclarationKind */
    bool exported;
    bool open;
    Generics generics;
    UnitCase *cases;
    uint32_t case_count;
    UnitImplementation *implementations;
    uint32_t implementation_count;
    uint32_t compare; /* if it lists Ord: its method `compare(self, other) -> int`; else NO_INDEX */
    uint32_t line;
    uint64_t hash;     /* of its public fields, cases and interfaces, if exported */
    uint32_t *methods; /* derived: the functions that it owns, in the order of Unit.functions */
    uint32_t method_count;
} UnitDeclaration;

typedef struct {
    Str name;
    bool exported;
    bool variable;
    uint32_t type;
    uint32_t line;
    uint64_t hash;
} UnitGlobal;

/* `pub import module.{name}`. */
typedef struct {
    Str name;
    uint32_t module;
    uint32_t line;
    uint64_t hash;
} UnitAlias;

/* Row 0 is the unit's own module. The others are initialised in this order. */
typedef struct {
    Str name;
    uint32_t line;
    bool direct; /* the source imports it; otherwise it only declares a type that the unit meets */
} UnitModule;

/* How something is used. "Owner" marks the kinds that name a member of Import.owner. */
typedef enum {
    IMPORT_TYPE,       /* names a type: `declaration_kind` and `generics` */
    IMPORT_CALL,       /* calls `name`, of the module or of an owner, with `members`, for a `type` */
    IMPORT_HOLD,       /* holds the same as a value of type fn(members) -> type; never a method */
    IMPORT_GET_GLOBAL, /* reads `name`, a `type` */
    IMPORT_SET_GLOBAL, /* assigns it */
    IMPORT_GET_FIELD,  /* owner, a record: reads `name`, a `type` */
    IMPORT_SET_FIELD,  /* owner: assigns it */
    IMPORT_CONSTRUCT,  /* owner: builds it, or its case `name`, from `members` */
    IMPORT_MATCH,      /* owner, an enum: tests for the case `name` and reads its `members` */
    IMPORT_CLOSED,     /* owner, an enum: relies on its having no case but `members` (names; type `()`) */
    IMPORT_TEST,       /* owner: tests whether an interface value is one, or implements it */
    IMPORT_CONVERT,    /* owner: converts it to the interface `type` */
    IMPORT_IMPLEMENT,  /* owner, an interface: implements its method `name`; signature as for a call */
    IMPORT_COPY,       /* owner, a record: builds it from `members` and the other fields of a second one */
    IMPORT_KIND_COUNT
} ImportKind;

/* Types in an import are as declared: their type parameters are those of the thing imported. */
typedef struct {
    uint8_t kind;             /* ImportKind */
    uint8_t declaration_kind; /* IMPORT_TYPE */
    uint32_t module;          /* where the name is sought, if there is no owner; else 0 */
    uint32_t owner;           /* an earlier IMPORT_TYPE, or NO_INDEX */
    Str name;                 /* without the owner's: `area`, not `Shape.area` */
    Generics generics;        /* with an owner, the owner's come first */
    Member *members;          /* in the order of the instruction's registers; `self` is one */
    uint32_t member_count;
    uint32_t type; /* NO_INDEX where the kind has none */
    uint32_t line; /* of the first use */
    uint64_t hash;
} UnitImport;

/* An import with its type arguments: what an instruction refers to. The linker checks each against the
 * bounds that the linked declaration has now. */
typedef struct {
    uint32_t import;
    uint32_t ordered;    /* Generics.ordered of the functions that use it, for arguments that name theirs */
    uint32_t *arguments; /* as many as the import has type parameters */
    uint32_t line;
    UnitBounds bounds; /* as `ordered`, for interfaces */
} UnitUse;

typedef enum { SYMBOL_FUNCTION, SYMBOL_DECLARATION, SYMBOL_GLOBAL, SYMBOL_ALIAS } SymbolKind;

typedef struct {
    SymbolKind kind;
    uint32_t index;
} Symbol;

typedef struct Unit Unit;

/* The tables that an embedded unit decodes a row at a time, when one is first asked for. */
typedef enum { LAZY_TYPES, LAZY_IMPORTS, LAZY_USES, LAZY_FUNCTIONS, LAZY_TABLE_COUNT } LazyTable;

typedef struct {
    const void *(*row)(const Unit *unit, LazyTable table, uint32_t index);
    bool (*find)(const Unit *unit, Str name, Symbol *symbol);
} LazyRows;

/* A unit that was read points into its bytes, which must outlive it. */
struct Unit {
    Str bytes;        /* all of them; empty in one that is being made */
    Str name;         /* `net.feed` */
    Str platform;     /* `posix`, or empty */
    Str source;       /* `net/feed.posix.src` */
    uint32_t version; /* of the format that it was stored in; only loader/unit/ may act on it */
    uint64_t interface_hash;
    Str c_fields; /* see loader/unit/c_text.h; may be empty */
    Str stamp;    /* see loader/unit/notes.h; may be empty */
    Str marks;    /* see loader/unit/marks.h; may be empty */

    VECTOR(UnitModule) modules;
    VECTOR(UnitType) types;
    VECTOR(UnitImport) imports;
    VECTOR(UnitUse) uses;
    VECTOR(UnitDeclaration) declarations;
    VECTOR(UnitFunction) functions;
    VECTOR(UnitGlobal) globals;
    VECTOR(UnitAlias) aliases;
    VECTOR(Str) strings; /* the code's constants */

    /* Derived by the reader. */
    Table symbols; /* every importable name, exported or not; `number` is index << 2 | SymbolKind */
    uint32_t init; /* the FUNCTION_INIT, or NO_INDEX */
    /* If set, the lazy tables have counts but no items, and only the functions below reach their rows. */
    LazyRows *lazy;
};

/* These never fail, and give the same address each time. */

static inline const UnitType *unit_type(const Unit *unit, uint32_t index)
{
    return unit->lazy ? unit->lazy->row(unit, LAZY_TYPES, index) : &unit->types.items[index];
}

static inline const UnitImport *unit_import(const Unit *unit, uint32_t index)
{
    return unit->lazy ? unit->lazy->row(unit, LAZY_IMPORTS, index) : &unit->imports.items[index];
}

static inline const UnitUse *unit_use(const Unit *unit, uint32_t index)
{
    return unit->lazy ? unit->lazy->row(unit, LAZY_USES, index) : &unit->uses.items[index];
}

static inline const UnitFunction *unit_function(const Unit *unit, uint32_t index)
{
    return unit->lazy ? unit->lazy->row(unit, LAZY_FUNCTIONS, index) : &unit->functions.items[index];
}

static inline bool unit_find(const Unit *unit, Str name, Symbol *symbol)
{
    if (unit->lazy)
        return unit->lazy->find(unit, name, symbol);
    const TableValue *value = table_find(&unit->symbols, name);
    if (value)
        *symbol = (Symbol){(SymbolKind)(value->number & 3), value->number >> 2};
    return value != NULL;
}

#endif
