/* The intermediate form, from which both threaded code and machine code are made.
 *
 * It is a list of nodes over values of one slot each, with generics, tuples and options gone. A value may
 * be assigned many times. A node reads all its inputs before it writes, and writes nothing if it throws.
 *
 * Until arrange_body, a label follows every node that branches or ends. Only the head of a loop is ever
 * reached from a later node, and a loop is entered only through its head.
 *
 * A budget can pause code at a call or a POLL, and nowhere else. The host may then run other calls, which
 * can change any object, so both clobber memory: no pass needs a rule of its own about pauses. Lowering
 * puts a POLL after the head of each loop. Only TIER_MACHINE, which never pauses, drops them.
 *
 * vm/ir/validate.c checks these rules.
 *
 * Types hold of a value wherever it is assigned, unless it is `doubtful`. Lowering says that of each value
 * that a test narrows: an option's content, the subject of a cast or a match, and the like. What is copied
 * out after the test is sure again. A pass that lets one value stand for another passes the doubt on. */
#ifndef VM_IR_IR_H
#define VM_IR_IR_H

#include "vm/safepoint.h"

typedef enum {
#define IR(NAME, traits) IR_##NAME,
#include "vm/ir/ir.def"
#undef IR
} Operation;

/* The traits of an operation. */
enum {
    ENDS = 1 << 0, /* control does not go on to the next node */
    THROWS = 1 << 1,
    PURE = 1 << 2, /* it has one output and no effect, but for throwing if NODE_CHECKED */
    COMMUTES = 1 << 3,
    READS = 1 << 4,    /* the location that it names */
    WRITES = 1 << 5,   /* likewise */
    CLOBBERS = 1 << 6, /* it may write any location */
    CALLS = 1 << 7,
    SHIFTS = 1 << 8,
    FLOATS = 1 << 9, /* it is the floating-point unit's work */
};

/* They come in pairs of opposites; see ir_opposite. */
typedef enum {
    IF_EQ,
    IF_NE,
    IF_LT,
    IF_LE,
    IF_BELOW, /* unsigned */
    IF_BELOW_EQUAL,
    IF_SAME, /* references or pointers */
    IF_NOT_SAME,
    IF_FEQ,
    IF_FNE,
    IF_FLT,
    IF_NOT_FLT,
    IF_FLE,
    IF_NOT_FLE,
} Condition;

_Static_assert((IF_EQ ^ 1) == IF_NE && (IF_LT ^ 1) == IF_LE && (IF_BELOW ^ 1) == IF_BELOW_EQUAL &&
                   (IF_SAME ^ 1) == IF_NOT_SAME && (IF_FEQ ^ 1) == IF_FNE && (IF_FLT ^ 1) == IF_NOT_FLT &&
                   (IF_FLE ^ 1) == IF_NOT_FLE,
               "opposites differ in their lowest bit");

/* If ir_orders_ints, the operands must be swapped too: the opposite of a < b is b <= a. */
static inline Condition ir_opposite(Condition condition)
{
    return (Condition)(condition ^ 1);
}

static inline bool ir_equates_ints(Condition condition)
{
    return condition == IF_EQ || condition == IF_NE;
}

static inline bool ir_orders_ints(Condition condition)
{
    return condition == IF_LT || condition == IF_LE || condition == IF_BELOW || condition == IF_BELOW_EQUAL;
}

static inline bool ir_compares_addresses(Condition condition)
{
    return condition == IF_SAME || condition == IF_NOT_SAME;
}

static inline bool ir_compares_floats(Condition condition)
{
    return !ir_equates_ints(condition) && !ir_orders_ints(condition) && !ir_compares_addresses(condition);
}

enum {
    NODE_CHECKED = 1 << 0,   /* arithmetic, GET, SET: throws rather than wrap or overrun */
    NODE_IMMUTABLE = 1 << 1, /* LOAD, GET: nothing writes there */
    NODE_SETTLES = 1 << 2,   /* LOAD from a global: immutable once that is initialised */
    NODE_BARRIER = 1 << 3,   /* STORE, SET, PUSH: the collector must be told */
    NODE_BYTE = 1 << 4,      /* GET, SET, PUSH: the items are bytes; NATIVE: it changes only Bytes */
    NODE_DIRECT = 1 << 5,    /* GET, SET: the first input is a string or an array, not a list */
    NODE_QUIET = 1 << 6,     /* NATIVE: changes no object that exists */
    NODE_GROWS = 1 << 7,     /* NATIVE: changes only the storage of lists whose items are `target` */
    NODE_DEAD = 1 << 8,      /* about to be dropped */
    NODE_LOOP = 1 << 9,  /* LABEL: the head of a loop, which ends at the node `offset`; see ir_find_loops */
    NODE_COLD = 1 << 10, /* LABEL: seldom reached */
    NODE_NON_NEGATIVE = 1 << 11, /* DIV, REM, CHECK_INDEX: of the first input; LOAD: it is a length */
    NODE_EXACT = 1 << 12,        /* ADD: it cannot overflow */
    NODE_NO_INLINE = 1 << 13,    /* a call that has been considered for inlining for the last time */
    NODE_LEAF = 1 << 14,         /* NATIVE: it allocates nothing, and never wants the driver */
};

/* The `offset` of a DIV or REM that is NODE_NON_NEGATIVE is how many bits its dividend may have; or this, if
 * that is less than twice a constant divisor. */
enum { DIVIDEND_UNDER_TWICE = 64 };

typedef uint32_t Value;   /* 0 is none */
typedef uint32_t IrLabel; /* likewise */

typedef struct {
    Slot bits; /* of a constant; a reference is NULL or a static object */
    uint8_t class;
    bool constant;
    bool doubtful; /* away from a test, it may be NULL or another kind of object than its uses take it for */
} ValueInfo;

/* The consecutive values that hold one value of the language. */
typedef struct {
    Value first;
    uint32_t count;
} Span;

typedef struct {
    int64_t lowest;
    uint32_t count;
    float *odds; /* of each case, and last of none */
    IrLabel labels[];
} Switch;

enum { MOST_TARGETS = 4 };

/* The first Shapes or Functions that an indirect call has had, and how often. The last count is of all
 * others. */
typedef struct {
    const void *keys[MOST_TARGETS];
    uint32_t counts[MOST_TARGETS + 1];
} Targets;

typedef struct {
    uint8_t op;        /* Operation */
    uint8_t condition; /* Condition */
    uint16_t flags;
    uint16_t out_count, in_count;
    IrLabel label;
    IrLabel handler; /* where to go if it throws; 0 to leave the function */
    uint32_t offset, width;
    Value *out, *in; /* the inputs follow the outputs in one array */
    void *target;
    union {
        NativeFunction *native;
        Targets *seen; /* of an indirect call, unless it is NODE_NO_INLINE */
    };
    const Place *place;
} IrNode;

typedef struct Body {
    VECTOR(IrNode) nodes;
    VECTOR(ValueInfo) values;
    uint32_t parameter_count; /* the values from 1 */
    uint32_t label_count;     /* one more than the highest */
} Body;

/* What a body is being made for. They are in order of effort, and are compared as such. */
typedef enum {
    TIER_FIRST,   /* the interpreter, at a function's first call */
    TIER_INLINED, /* being part of hot code; or the interpreter, if it will never be hot */
    TIER_HOT,     /* the interpreter, where nothing can be compiled */
    TIER_METERED, /* machine code that counts steps */
    TIER_MACHINE,
} Tier;

enum { BUILDER_CONSTANTS = 64 };

/* Appends to a body. Running out of memory sets `arena.failed` and makes every step harmless, so a pass
 * checks once, with ir_ok. */
typedef struct Builder {
    Vm *vm;
    Function *function; /* whose body it is */
    Tier tier;
    Arena arena;    /* for one pass; see ir_tidy */
    Arena lasting;  /* for the values */
    Arena nodes[2]; /* for the body's, and for those that a pass is reading */
    struct Builder *next_idle;
    Body body;
    const struct Range *parameters; /* what is known of each, or NULL */
    const Place *place;             /* for the nodes that are added */
    IrLabel handler;                /* likewise */
    VECTOR(Value) inputs;
    Value constants[BUILDER_CONSTANTS];
    IrNode spare;
    Value spare_values[4];
} Builder;

extern const uint16_t ir_traits[];

static inline bool ir_is(const IrNode *node, unsigned traits)
{
    return ir_traits[node->op] & traits;
}

static inline bool ir_throws(const IrNode *node)
{
    return ir_is(node, THROWS) || (node->flags & NODE_CHECKED);
}

static inline bool ir_appends_bytes(const IrNode *node)
{
    return node->op == IR_NATIVE && (node->flags & NODE_BYTE);
}

/* Whether it has no effect but to give its one output. */
static inline bool ir_only_gives(const IrNode *node)
{
    return (ir_is(node, PURE) || node->op == IR_NEW) && !(node->flags & NODE_CHECKED);
}

static inline bool ir_is_call(const IrNode *node)
{
    return ir_is(node, CALLS);
}

enum { IR_CERTAIN = 1 << 12 };

/* The odds that a BRANCH is taken. Its `width` holds them in parts of IR_CERTAIN, or 0 if they are unknown.
 */
static inline float ir_odds(const IrNode *branch)
{
    return branch->width ? (float)branch->width / IR_CERTAIN : 0.5F;
}

/* The first node from this one on that is not a label, or is the head of a loop. */
static inline const IrNode *ir_past_labels(const IrNode *node)
{
    while (node->op == IR_LABEL && !(node->flags & NODE_LOOP))
        node++;
    return node;
}

static inline const ValueInfo *ir_info(const Body *body, Value value)
{
    return &body->values.items[value < body->values.count ? value : 0];
}

static inline Span ir_part(Span span, uint32_t start, uint32_t count)
{
    return (Span){span.first + start, count};
}

/* NULL after vm_fail. */
Builder *ir_begin(Vm *vm, Function *function, Tier tier);
void ir_end(Builder *builder);
/* The VM keeps small builders, so that their memory is touched only once. */
void ir_free_idle(Vm *vm);
/* Frees what the passes so far have taken from `arena`. */
void ir_tidy(Builder *builder);
/* False after vm_fail. */
bool ir_ok(Builder *builder);
/* Hands over the nodes so far, for a pass to read while it adds them anew. */
Body ir_restart(Builder *builder);
/* Removes the nodes that are NODE_DEAD. */
void ir_sweep(Body *body);
/* Copies the body to memory that lasts, without the values and labels that it no longer uses. */
Body *ir_save(Builder *builder);
/* Adds the values and labels of `body`, and returns by how much they are renumbered. */
void ir_adopt(Builder *builder, const Body *body, Value *value_shift, IrLabel *label_shift);
/* Starts a builder's body as a copy of `body`. */
void ir_load_body(Builder *builder, const Body *body);

Value ir_value(Builder *builder, SlotClass class);
Span ir_span(Builder *builder, const Layout *layout);
Value ir_constant(Builder *builder, SlotClass class, Slot bits);
Value ir_int(Builder *builder, int64_t number);
Value ir_pointer(Builder *builder, SlotClass class, const void *pointer);
IrLabel ir_label(Builder *builder);
void ir_doubt(Builder *builder, Span span);
/* For a pass that has `heir` take the place of `value`. */
void ir_pass_doubt(Builder *builder, Value value, Value heir);

/* A node takes the inputs that have been queued. Each of these results lasts until the next node. */
void ir_input(Builder *builder, Value value);
void ir_inputs(Builder *builder, Span span);
IrNode *ir_add(Builder *builder, Operation op, Span out);
/* `out` and `b` may be 0. */
IrNode *ir_op(Builder *builder, Operation op, Value out, Value a, Value b);
/* A copy that has operands of its own. */
IrNode *ir_copy(Builder *builder, const IrNode *node);
/* The same with values and labels renumbered as ir_adopt said. */
IrNode *ir_copy_shifted(Builder *builder, const IrNode *node, Value value_shift, IrLabel label_shift);

IrNode *ir_mark(Builder *builder, IrLabel label);
/* These two, and ir_finish, also add the label that must follow. */
void ir_jump(Builder *builder, IrLabel label);
void ir_branch(Builder *builder, Condition condition, Value a, Value b, IrLabel label);
/* Adds a RETURN, THROW or TRAP. */
void ir_finish(Builder *builder, Operation op);
void ir_move(Builder *builder, Span to, Span from);
void ir_zero(Builder *builder, Span to);
/* Makes a BRANCH or COMPARE test the opposite. */
void ir_negate(IrNode *node);
/* Makes a BRANCH go to `label` in the cases where it went on, and go on in the others. */
void ir_reverse(IrNode *branch, IrLabel label);
void ir_set_odds(IrNode *branch, float odds);

/* Sets NODE_LOOP on exactly the heads of loops, and their `offset`, so that loops nest. Returns the
 * position of each label. NULL if the builder has failed. */
uint32_t *ir_find_loops(Builder *builder, Body *body);
/* Whether the loop with this head assigns the value. */
bool ir_assigns(const Body *body, const IrNode *head, Value value);

#endif
