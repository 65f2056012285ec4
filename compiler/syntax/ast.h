/* The syntax tree. The parser builds it; the checker types it, and replaces names by what they mean. */
#ifndef COMPILER_SYNTAX_AST_H
#define COMPILER_SYNTAX_AST_H

#include "base/table.h"
#include "compiler/syntax/lexer.h"

/* How deeply source may nest. It bounds every recursion over the tree, to fit a C stack of 128 KiB. */
enum { AST_MAX_DEPTH = 200 };

/* An identifier. Each spelling exists once, and holds what it means where the checker is. */
typedef struct {
    Str text;
    struct Local *local;
    struct Entity *entity;
    struct Node *loop; /* that has it as its label */
    bool mentioned;    /* the source has used it for that entity */
} Name;

/* Each kind lists its fields. Those in brackets may be NULL. */
typedef enum {
    /* Types. */
    NODE_NAMED_TYPE,    /* [left: the module's NODE_NAME], name, [items] */
    NODE_LIST_TYPE,     /* items */
    NODE_OPTION_TYPE,   /* items */
    NODE_TUPLE_TYPE,    /* [items] */
    NODE_FUNCTION_TYPE, /* items: the parameters, then the result */

    /* Expressions. */
    NODE_MISSING,  /* stands for what a syntax error left out */
    NODE_BOOL,     /* number */
    NODE_INT,      /* number */
    NODE_FLOAT,    /* real */
    NODE_STRING,   /* text */
    NODE_TEMPLATE, /* items: the pieces of a string with `${}` */
    NODE_FORMAT,   /* items: the arguments of `Op.format`, for `${value:format}` */
    NODE_LIST,     /* [items] */
    NODE_MAP,      /* [items]: keys and values in turn */
    NODE_TUPLE,    /* [items] */
    NODE_NAME,     /* name, [items: type arguments] */
    NODE_MEMBER,   /* left, name, [items: type arguments] */
    NODE_ITEM,     /* left, number: `t.0` */
    NODE_INDEX,    /* left, right */
    NODE_SLICE,    /* left, right: a NODE_RANGE, which may lack either end */
    NODE_ITERATE,  /* op, items: the two ends of `(a..b).iter()` */
    NODE_OPTIONAL, /* left, right: what follows a `?.`, built on the NODE_LOCAL `inside` */
    NODE_CALL,     /* left, [right: the record that `..` copies], [items] */
    NODE_LABELLED, /* name, right: an argument, or a case's pattern, that is given by name */
    NODE_UNWRAP,   /* left */
    NODE_UNARY,    /* op, right */
    NODE_BINARY,   /* op, left, right */
    NODE_LOGICAL,  /* op, items: a run of `&&`, or of `||` */
    NODE_COALESCE, /* left, right */
    NODE_LET_TEST, /* op: TOKEN_IF or TOKEN_WHILE, pattern, right: a `let` in a condition */
    NODE_CLOSURE,  /* [pattern: a list of them], body */
    NODE_BLOCK,    /* [items] */
    NODE_IF,       /* items: arms; the last has no condition if it is an `else` */
    NODE_MATCH,    /* right, [items: arms] */
    NODE_TRY,      /* right, items: arms */
    NODE_ARM,      /* [pattern], [right: a condition or a guard], body */
    NODE_WHILE,    /* [name: its label], right, body */
    NODE_FOR,      /* [name: its label], pattern, right, body */
    NODE_RANGE,    /* op, left, right: what a `for` counts through; also a pattern */
    NODE_RETURN,   /* [right] */
    NODE_THROW,    /* right */
    NODE_BREAK,    /* [name: a label]; once checked, [loop] */
    NODE_CONTINUE, /* likewise */

    /* Statements. */
    NODE_LET,    /* op: TOKEN_LET, TOKEN_VAR or (for a local function) TOKEN_FN, pattern, right */
    NODE_ASSIGN, /* op: TOKEN_ASSIGN or the operator, left, right */
    NODE_DEFER,  /* body */

    /* Patterns, besides literals and ranges. */
    NODE_WILDCARD,
    NODE_BINDER,        /* name; once checked, local */
    NODE_CASE_PATTERN,  /* [left: a module], name, [items]; once checked, entity, and items have `field` */
    NODE_TUPLE_PATTERN, /* [items] */
    NODE_LIST_PATTERN,  /* [items] */
    NODE_REST_PATTERN,  /* [items: a binder]: the `..` in a list pattern */
    NODE_OR_PATTERN,    /* items */
    NODE_TYPED,         /* pattern, right: a type, declared or (NODE_TESTS) to be tested for */

    /* What the checker turns nodes into. */
    NODE_NAMESPACE,      /* entity: a module or a type, [items: type arguments] */
    NODE_LOCAL,          /* local */
    NODE_GLOBAL,         /* entity */
    NODE_FIELD,          /* left, entity */
    NODE_LENGTH,         /* left */
    NODE_NONE,           /* also a pattern */
    NODE_SOME,           /* right; as a pattern, [items] */
    NODE_HOLD,           /* call: a named function as a value */
    NODE_CALL_NAMED,     /* call, [left: the receiver], [items], each with its `field` */
    NODE_CONSTRUCT,      /* call, [right: as in a call], [items], each with its `field` */
    NODE_RECORD_PATTERN, /* [items], each with its `field` */
    NODE_CONVERT,        /* right: to the node's type, an interface */
    NODE_DROP,           /* right: its value is replaced by `()` */
} NodeKind;

enum {
    NODE_ODD_START = 1,      /* a statement that starts with `-`, `|` or `||`, so it must not be unused */
    NODE_REBINDS = 2,        /* a binder whose name an earlier alternative has bound */
    NODE_EXIT_RETURN = 4,    /* a `defer` that a `return` passes */
    NODE_EXIT_BREAK = 8,     /* a `defer` that a `break` passes; a loop that has one */
    NODE_EXIT_CONTINUE = 16, /* likewise */
    NODE_TESTS = 32,         /* a NODE_TYPED that tests for its type */
    NODE_EXIT_LABELLED = 32, /* a `defer` that a jump to a label passes; a loop that has one */
};

typedef struct Node Node;
struct Node {
    uint8_t kind; /* NodeKind */
    uint8_t op : 7;
    uint8_t grouped : 1; /* it is in parentheses */
    uint16_t flags : 6;
    uint16_t field : 10; /* the position of the parameter or field that it is for */
    uint32_t offset;     /* of its operator or name, or else of its start */
    Node *next;          /* in its parent's list */
    const struct Ty *type;
    union {
        Node *left, *pattern;
    };
    Node *right;
    union {
        Node *items, *body;
    };
    union {
        Name *name;
        int64_t number;
        double real;
        const Str *text;
        struct Local *local;
        struct Entity *entity;
        struct Instantiation *call;
        struct Routine *closure;
        Node *step; /* a NODE_FOR over an iterator: the call of `next` */
        Node *inside, *loop;
    };
};

typedef enum {
    ITEM_IMPORT,         /* path, and either name or members */
    ITEM_IMPORTED_NAME,  /* name */
    ITEM_GLOBAL,         /* value: a NODE_LET */
    ITEM_FUNCTION,       /* [path: what is before the dot], name, [generics], [members], [type], [value] */
    ITEM_RECORD,         /* name, [generics], [type: a list of interfaces], [members] */
    ITEM_ENUM,           /* likewise */
    ITEM_INTERFACE,      /* likewise */
    ITEM_TEST,           /* path: its name, value */
    ITEM_CASE,           /* name, [members] */
    ITEM_FIELD,          /* name, type, [value]; also a parameter, where `self` may have no type */
    ITEM_TYPE_PARAMETER, /* name, [type: a list of bounds] */
} ItemKind;

enum {
    ITEM_PUB = 1,
    ITEM_PRIVATE = 2,
    ITEM_VAR = 4,
    ITEM_OPEN = 8,
    ITEM_EXTERN = 16,
    ITEM_OPTIONAL = 32, /* `extern?` */
    ITEM_BLOCKING = 64,
    ITEM_LAST_FIXED = 128, /* the parameter before a `...` */
};

/* A declaration, or a part of one. */
typedef struct Item Item;
struct Item {
    uint8_t kind;    /* ItemKind */
    uint8_t flags;   /* ITEM_PUB and the rest */
    uint32_t offset; /* of its name */
    /* Its heading: from its first token up to its body, or up to a global's `=`, or else to its end. */
    uint32_t start, end;
    uint32_t body_end; /* of a declaration or a member: past its last token */
    Str doc;           /* the `///` lines before it, as they are written */
    Item *next;
    Name *name;
    Str path;
    Item *generics, *members;
    Node *type, *value;
    Node *library; /* the NODE_STRING of `extern "library"` */
    Name *symbol;  /* of a C function that `as` gives another name */
};

typedef struct {
    uint32_t start, end;
} SourceSpan;

/* The text of a node. Only editors need it, so it is kept apart and nodes stay small. */
typedef struct {
    uint32_t offset; /* Node.offset */
    SourceSpan span;
} NodeExtent;

typedef struct {
    Str module; /* from its `module` line, or empty */
    uint32_t module_offset;
    Item *items;
    VECTOR(Token) tokens; /* with PARSE_KEEP_TOKENS: all of them, comments included, then TOKEN_END */
    /* With PARSE_MENDING. */
    VECTOR(NodeExtent) extents; /* of expressions, types and patterns, each after those inside it */
    VECTOR(SourceSpan) broken;  /* the statements, members and declarations that have a syntax error */
    Table names;
} Ast;

#endif
