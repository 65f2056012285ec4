/* The checker, which types each body in one pass from left to right. What the context expects flows down as a
 * type, with holes where it does not say, and what an expression gives flows up. */
#ifndef COMPILER_CHECK_CHECK_H
#define COMPILER_CHECK_CHECK_H

#include "compiler/check/scope.h"
#include "compiler/check/ty.h"

/* The one type of several branches, items or `return`s: the expected one, or else that of the first. */
typedef struct {
    const Ty *type;
    bool yields;            /* some branch gives a value */
    VECTOR(Node *) waiting; /* branches that end in a `None`, whose type a later one must give */
} Join;

/* What the checker knows of the function or closure that it is in. */
typedef struct {
    Routine *body;
    Join result;
    uint32_t first_exit; /* in Checker.exits */
    uint32_t defer_depth;
} RoutineScope;

typedef struct {
    Compiler *compiler;
    const Ty *any, *unit, *never, *error; /* `any` is the hole: nothing is expected */
    RoutineScope frame;
    VECTOR(Local *) locals; /* in scope, oldest first */
    VECTOR(Node *) exits;   /* the loops and the `defer`s that enclose this place */
    VECTOR(Node *) chain;   /* operators that wait for their left operands */
    uint32_t operand_depth; /* how many unfinished operations enclose this place */
    const Node *may_wait;   /* the end of a branch, which may be a `None` whose type is not known yet */
    bool given[LIMIT_FIELDS];
} Checker;

void check_module(Compiler *compiler);

/* check.c. Those that take a node set its `type`. */

/* Types an expression. `expected` only guides inference; `()` says that the value is not used. */
const Ty *check_expression(Checker *checker, Node *node, const Ty *expected);
/* Makes a checked expression fit a type without holes, or reports that it does not. */
void check_fit(Checker *checker, Node *node, const Ty *type);
/* check_expression, then check_fit if `expected` has no hole. Returns the type of the value as it is used. */
const Ty *check_value(Checker *checker, Node *node, const Ty *expected);
void check_unused(Checker *checker, Node *node);
void check_join(Checker *checker, Join *join, Node *node);
void check_mismatch(Checker *checker, const Node *node, const Ty *expected);
/* Checks expressions only for the errors inside them. Returns the error type. */
const Ty *check_abandon(Checker *checker, Node *list);
Node *check_new_node(Checker *checker, NodeKind kind, uint32_t offset);
/* Overwrites a node with another, but keeps its place in its list. */
void check_replace(Node *node, const Node *with);

/* name.c */
Local *check_declare(Checker *checker, Name *name, uint32_t offset, const Ty *type);
/* Ends the scope of the locals that were declared since there were `count`. */
void check_leave(Checker *checker, uint32_t count);
/* Resolves a name or a member as far as it can without knowing its use. Returns the entity that it names, or
 * NULL if it is now a typed expression. A method's node keeps its receiver in `left`. */
Entity *check_path(Checker *checker, Node *node);
const Ty *check_name(Checker *checker, Node *node, const Ty *expected);
/* What holds the members of values of this type; NULL if they have none. */
Entity *check_owner(const Compiler *compiler, const Ty *type);
/* Whether it has the built-in method `len`. */
bool check_has_length(const Ty *type);
/* A field or method of a value of this type; NULL if there is none. */
Entity *check_find_member(Checker *checker, const Ty *type, Str name, uint32_t offset);

/* call.c */
const Ty *check_call(Checker *checker, Node *node, const Ty *expected);
/* A function, or a case without fields, that is used as a value. */
const Ty *check_hold(Checker *checker, Node *node, Entity *entity, const Ty *expected);
const Ty *check_none(Checker *checker, Node *node, const Ty *expected);
/* Gives each item the `field` that it is for, from `first` on, and strips the labels. False after an error.
 */
bool check_labels(Checker *checker, Node *items, const Entity *callee, uint32_t first);

/* operator.c */
const Ty *check_unary(Checker *checker, Node *node);
const Ty *check_binary(Checker *checker, Node *node, const Ty *expected);
const Ty *check_coalesce(Checker *checker, Node *node, const Ty *expected);
const Ty *check_unwrap(Checker *checker, Node *node, const Ty *expected);
const Ty *check_index(Checker *checker, Node *node);
const Ty *check_item(Checker *checker, Node *node);
void check_assign(Checker *checker, Node *node);
/* The type inside an option, or else an error that `what` needs one. */
const Ty *check_option(Checker *checker, Node *node, const Ty *expected, const char *what);

/* control.c */
const Ty *check_control(Checker *checker, Node *node, const Ty *expected);
const Ty *check_closure(Checker *checker, Node *node, const Ty *expected);
void check_let(Checker *checker, Node *node);

/* notation.c */
const Ty *check_format(Checker *checker, Node *node);
const Ty *check_slice(Checker *checker, Node *node);
const Ty *check_iterate(Checker *checker, Node *node);
const Ty *check_optional(Checker *checker, Node *node);
/* It declares what the pattern binds, and the `if` or `while` ends that scope. */
const Ty *check_let_test(Checker *checker, Node *node);
/* The local function that a checked expression names; NULL if it is anything else. */
const Local *check_named_function(const Node *node);
/* A NODE_LET that declares a function. */
void check_local_function(Checker *checker, Node *node);

/* pattern.c */
typedef enum {
    PATTERN_LET, /* it must match every value */
    PATTERN_VAR,
    PATTERN_CONDITION, /* it may fail, but a type after a name is only declared */
    PATTERN_TEST,
} PatternUse;
/* Declares what it binds. No name may repeat among the locals from `first` on. */
void check_pattern(Checker *checker, Node *pattern, const Ty *type, PatternUse use, uint32_t first);
/* The type that a binding's annotations give, with holes for the rest. */
const Ty *check_annotation(Checker *checker, const Node *pattern);

/* coverage.c: reports a value that a checked `match` misses. */
void check_coverage(Checker *checker, const Node *match);

/* global.c */
void check_globals(Checker *checker);

#endif
