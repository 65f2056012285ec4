/* Turns checked bodies into instructions. The code is plain, with a fresh register for each value, because
 * the VM optimises it once it knows the linked program. */
#ifndef COMPILER_EMIT_GENERATE_H
#define COMPILER_EMIT_GENERATE_H

#include "compiler/check/library.h"
#include "compiler/check/ty.h"
#include "compiler/emit/emit.h"
#include "compiler/emit/tables.h"
#include "loader/unit/marks.h"

/* Where a value should go: a register, or one of these. */
#define ANY_REGISTER UINT32_MAX
#define NO_REGISTER (UINT32_MAX - 1) /* it is not used */

typedef enum { JUMP_RETURN, JUMP_BREAK, JUMP_CONTINUE, JUMP_LABELLED, JUMP_COUNT } Jump;

/* A loop or a `defer` that encloses this place, and where each kind of jump goes. */
typedef struct {
    const Node *node;
    Label labels[JUMP_COUNT];
    Label after, guard; /* a `defer`: the block around all its copies, and its try */
    uint32_t error;     /* a `defer`: receives what is thrown */
    uint32_t route;     /* a `defer`: holds where a jump to a label goes on to */
    uint32_t locals;    /* a `defer`: Generator.locals there */
} Unwind;

typedef struct {
    Compiler *compiler;
    Emitter *out;
    const Routine *body;
    VECTOR(Unwind) exits;
    VECTOR(const Node *) chain; /* operators that wait for their left operands */
    uint32_t result;            /* holds what is returned while `defer`s run; ANY_REGISTER until needed */
    VECTOR(UnitMark) marks;
    uint32_t locals; /* how many of those in the marks are in scope */
    uint32_t slots[LIMIT_FIELDS];
} Generator;

void generate_module(Compiler *compiler);

/* generate.c */

/* Returns the register that holds the value. With ANY_REGISTER that may be a variable's own, which stays as
 * it is only until the operation that needs the value. */
uint32_t generate(Generator *generator, const Node *node, uint32_t target);
/* Into a register that nothing else will write. */
uint32_t generate_stable(Generator *generator, const Node *node);
/* `target`, or a new register if it is none. */
uint32_t generate_target(Generator *generator, const Ty *type, uint32_t target);
uint32_t generate_move(Generator *generator, uint32_t target, uint32_t source);
uint32_t generate_unit(Generator *generator, uint32_t target);
uint32_t generate_int(Generator *generator, int64_t value);
/* The use of a whole entity: a field, a global, or a type to test for. */
uint32_t generate_use(Generator *generator, ImportKind kind, Entity *entity, const Ty *const *arguments);
/* The use of a declared type as an interface that it lists. */
uint32_t generate_conversion(Generator *generator, const Ty *from, const Ty *interface);
/* Calls a function of std.core with the registers on top of the stack. */
uint32_t generate_core_call(Generator *generator, Str name, const Ty *const *arguments, uint32_t target);
/* Joins the top `count` strings of the stack. */
uint32_t generate_concat(Generator *generator, uint32_t count, uint32_t target);

/* arms.c: each arm that is taken puts its value in `target` and branches to `done`. The code goes on if none
 * is. */
void generate_arms(Generator *generator, const Node *node, uint32_t subject, uint32_t target, Label done);

/* assert.c: whether a checked call is an `assert` that should explain its failure, and the code for one. */
bool generate_is_explained(const Compiler *compiler, const Node *call);
uint32_t generate_assert(Generator *generator, const Node *call, uint32_t target);

/* operator.c */
uint32_t generate_binary(Generator *generator, const Node *node, uint32_t target);
uint32_t generate_operation(Generator *generator, TokenKind op, const Ty *type, uint32_t left, uint32_t right,
                            uint32_t target);
uint32_t generate_logical(Generator *generator, const Node *node, uint32_t target);
/* Branches if a condition has the value `when`. */
void generate_branch(Generator *generator, const Node *node, bool when, Label label);
/* A local, global, field or index. */
uint32_t generate_read(Generator *generator, const Node *node, uint32_t target);
void generate_assign(Generator *generator, const Node *node);

/* control.c */
uint32_t generate_control(Generator *generator, const Node *node, uint32_t target);
void generate_return(Generator *generator, const Node *value);

/* notation.c */
uint32_t generate_slice(Generator *generator, const Node *node, uint32_t target);
/* A new list, string or Bytes of the items from `start` up to `end`. */
uint32_t generate_part(Generator *generator, const Ty *type, uint32_t whole, uint32_t start, uint32_t end,
                       uint32_t target);
uint32_t generate_length(Generator *generator, uint32_t whole);
uint32_t generate_list_sum(Generator *generator, const Ty *type, uint32_t left, uint32_t right,
                           uint32_t target);
uint32_t generate_optional(Generator *generator, const Node *node, uint32_t target);

/* loop.c */
void generate_while(Generator *generator, const Node *node);
void generate_for(Generator *generator, const Node *node);

/* mark.c */

/* Says that a statement's code comes next. A block is none, as it marks its own. */
void generate_mark_statement(Generator *generator, const Node *node);
/* Brings a local into scope, once it has its register. */
void generate_mark_local(Generator *generator, const Local *local);

/* pattern.c */

/* Binds a pattern's names to the parts of a stable register, or branches to `failed`. */
void generate_match(Generator *generator, const Node *pattern, uint32_t value, Label failed);
/* The same for a pattern that cannot fail. */
void generate_bind(Generator *generator, const Node *pattern, uint32_t value);
void generate_let(Generator *generator, const Node *node);
void generate_let_test(Generator *generator, const Node *node, Label failed);
/* Whether it looks at something that can change: a list, or a record's fields. */
bool generate_reads_mutable(const Node *pattern);

#endif
