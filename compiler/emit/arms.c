/* Generates the arms of a `match` or a `try`. They are tested in turn, except that a long run of arms with
 * only constants is searched: one tree of comparisons finds the number of the arm, and another leads to its
 * body. */
#include <stdlib.h>

#include "compiler/emit/generate.h"

enum {
    FEWEST_SEARCHED = 32, /* constants */
    MOST_IN_LEAF = 6,     /* testing for equality is cheaper than for order */
    DENSE_SPREAD = 16,    /* ints that are no further apart on average get a jump table from the VM */
};

/* A string, an int, or a range of ints. */
typedef struct {
    const Node *pattern;
    uint32_t arm;
} ArmKey;

typedef struct {
    Generator *generator;
    uint32_t subject, target;
    Label done;
    VECTOR(const Node *) run;
    VECTOR(ArmKey) keys;
    uint32_t found; /* the register for a position in `run`, or its length if no arm there matches */
} Arms;

static const Node *arms_lowest(ArmKey key)
{
    return key.pattern->kind == NODE_RANGE ? key.pattern->left : key.pattern;
}

static const Node *arms_highest(ArmKey key)
{
    return key.pattern->kind == NODE_RANGE ? key.pattern->right : key.pattern;
}

static int arms_compare_constants(const Node *a, const Node *b)
{
    return a->kind == NODE_STRING ? str_compare(*a->text, *b->text)
                                  : (a->number > b->number) - (a->number < b->number);
}

static int arms_compare_keys(const void *first, const void *second)
{
    const ArmKey *a = first, *b = second;
    int order = arms_compare_constants(arms_lowest(*a), arms_lowest(*b));
    return order ? order : (a->arm > b->arm) - (a->arm < b->arm);
}

/* Adds an arm to the run, unless it has a guard or a pattern of any other kind. */
static bool arms_gather(Arms *arms, const Node *arm)
{
    if (arm->right)
        return false;
    Arena *arena = arms->generator->compiler->arena;
    uint32_t before = arms->keys.count;
    bool several = arm->pattern->kind == NODE_OR_PATTERN;
    for (const Node *item = several ? arm->pattern->items : arm->pattern; item;
         item = several ? item->next : NULL) {
        if (item->kind != NODE_STRING && item->kind != NODE_INT && item->kind != NODE_RANGE) {
            arms->keys.count = before;
            return false;
        }
        (void)VECTOR_PUSH(arena, arms->keys, (ArmKey){item, arms->run.count});
    }
    return VECTOR_PUSH(arena, arms->run, arm);
}

/* Sorts the keys, of which only the first of equal ones can match. False if the run is better not searched,
 * or cannot be because ranges overlap. */
static bool arms_sort(Arms *arms)
{
    ArmKey *keys = arms->keys.items;
    if (arms->keys.count < FEWEST_SEARCHED)
        return false;
    qsort(keys, arms->keys.count, sizeof *keys, arms_compare_keys);
    uint32_t kept = 1;
    bool only_ints = keys[0].pattern->kind == NODE_INT;
    for (uint32_t i = 1; i < arms->keys.count; i++) {
        ArmKey key = keys[i], last = keys[kept - 1];
        int order = arms_compare_constants(arms_highest(last), arms_lowest(key));
        if (order < 0 || (order == 0 && last.pattern->kind == NODE_RANGE && last.pattern->op == TOKEN_RANGE))
            keys[kept++] = key;
        else if (key.pattern->kind == NODE_RANGE || last.pattern->kind == NODE_RANGE)
            return false;
        only_ints &= key.pattern->kind == NODE_INT;
    }
    arms->keys.count = kept;
    return !only_ints || (uint64_t)keys[kept - 1].pattern->number - (uint64_t)keys[0].pattern->number >
                             (uint64_t)kept * DENSE_SPREAD;
}

/* Opens a block, which is left unless `value < bound`. */
static void arms_if_less(Generator *generator, const Ty *type, uint32_t value, uint32_t bound)
{
    Label other = emit_open(generator->out, OP_BLOCK);
    EMIT(generator->out, OP_BRANCH_NOT, other,
         generate_operation(generator, TOKEN_LESS, type, value, bound, ANY_REGISTER));
}

static void arms_search(const Arms *arms, const ArmKey *keys, uint32_t count, Label searched)
{
    Generator *generator = arms->generator;
    Emitter *out = generator->out;
    if (count > MOST_IN_LEAF) {
        const Node *middle = arms_lowest(keys[count / 2]);
        arms_if_less(generator, middle->type, arms->subject, generate(generator, middle, ANY_REGISTER));
        arms_search(arms, keys, count / 2, searched);
        emit_end(out);
        arms_search(arms, keys + count / 2, count - count / 2, searched);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        generate_match(generator, keys[i].pattern, arms->subject, emit_open(out, OP_BLOCK));
        generate_move(generator, arms->found, generate_int(generator, keys[i].arm));
        EMIT(out, OP_BRANCH, searched);
        emit_end(out);
    }
    EMIT(out, OP_BRANCH, searched);
}

static inline __attribute__((always_inline)) void arms_body(const Arms *arms, const Node *arm)
{
    generate_mark_statement(arms->generator, arm->body);
    generate(arms->generator, arm->body, arms->target);
    EMIT(arms->generator->out, OP_BRANCH, arms->done);
}

/* For positions from `first` to `last`. The one past the run has no body, and goes on to the next arm. */
static void arms_choose(const Arms *arms, uint32_t first, uint32_t last)
{
    Generator *generator = arms->generator;
    if (first < last) {
        uint32_t middle = (first + last + 1) / 2;
        arms_if_less(generator, generator->compiler->simple[TYPE_INT], arms->found,
                     generate_int(generator, middle));
        arms_choose(arms, first, middle - 1);
        emit_end(generator->out);
        arms_choose(arms, middle, last);
    } else if (first < arms->run.count) {
        arms_body(arms, arms->run.items[first]);
    }
}

static __attribute__((noinline)) void arms_searched(Arms *arms)
{
    Generator *generator = arms->generator;
    arms->found = emit_register(generator->out, generator->compiler->simple[TYPE_INT]);
    generate_move(generator, arms->found, generate_int(generator, arms->run.count));
    arms_search(arms, arms->keys.items, arms->keys.count, emit_open(generator->out, OP_BLOCK));
    emit_end(generator->out);
    arms_choose(arms, 0, arms->run.count);
}

/* Gathers the run that starts at `first`, and says whether to search it. */
static __attribute__((noinline)) bool arms_plan(Arms *arms, const Node *first)
{
    arms->run.count = arms->keys.count = 0;
    for (const Node *arm = first; arm && arms_gather(arms, arm);)
        arm = arm->next;
    return arms_sort(arms);
}

/* Its frame is on the stack once for each level of nesting, so all that a search needs is kept out of it. */
void generate_arms(Generator *generator, const Node *node, uint32_t subject, uint32_t target, Label done)
{
    Arms *arms = ARENA_NEW(generator->compiler->arena, Arms);
    *arms = (Arms){.generator = generator, .subject = subject, .target = target, .done = done};
    uint32_t locals = generator->locals, planned = 0; /* arms to come of a run that is not searched */
    for (const Node *arm = node->items; arm && !generator->out->dead; arm = arm->next) {
        if (planned > 1) {
            planned--;
        } else if (arms_plan(arms, arm)) {
            arms_searched(arms);
            arm = arms->run.items[arms->run.count - 1];
            continue;
        } else {
            planned = arms->run.count;
        }
        Label failed = emit_open(generator->out, OP_BLOCK);
        generate_match(generator, arm->pattern, arms->subject, failed);
        if (arm->right)
            generate_branch(generator, arm->right, false, failed);
        arms_body(arms, arm);
        emit_end(generator->out);
        generator->locals = locals;
    }
}
