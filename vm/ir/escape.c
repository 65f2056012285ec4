/* Objects that never leave their function need not exist: each of their slots becomes a value. Once a closure
 * is inlined, this removes it and the cells of the variables that it shares.
 *
 * It works on a value that is never copied, so that nothing else can reach what it holds. The value may be
 * given several objects of one shape in turn, or NULL; one more value then says whether it holds any. */
#include "vm/ir/passes.h"

enum { LARGEST_OBJECT = 16, LONGEST_SINKING = 64 };

typedef struct {
    const IrNode *made; /* one of its NEWs */
    bool escapes;
    Value fields, present;
} Candidate;

static bool escape_is_null(const Body *body, Value value)
{
    const ValueInfo *info = ir_info(body, value);
    return info->constant && info->class == CLASS_REFERENCE && !info->bits.pointer;
}

static bool escape_is_field(const Body *body, const IrNode *node, const IrNode *made)
{
    if ((node->op != IR_LOAD && node->op != IR_STORE) || node->offset == 0 || node->offset > made->in_count)
        return false;
    Value value = node->op == IR_LOAD ? node->out[0] : node->in[1];
    return ir_info(body, value)->class == ir_info(body, made->in[node->offset - 1])->class;
}

static bool escape_tests_null(const Body *body, const IrNode *node)
{
    return (node->op == IR_BRANCH || node->op == IR_COMPARE) && escape_is_null(body, node->in[1]);
}

/* The storage of lists has one shape for all lengths. */
static bool escape_fits(const IrNode *node, const IrNode *made)
{
    return node->op == IR_NEW && node->in_count <= LARGEST_OBJECT &&
           (!made || (made->target == node->target && made->in_count == node->in_count));
}

static bool escape_find(const Body *body, Candidate *candidates)
{
    const IrNode *end = body->nodes.items + body->nodes.count;
    for (const IrNode *node = body->nodes.items; node < end; node++) {
        if (node->op == IR_MOVE && escape_is_null(body, node->in[0]))
            continue;
        for (uint32_t i = 0; i < node->out_count; i++) {
            Candidate *candidate = &candidates[node->out[i]];
            candidate->escapes |= !escape_fits(node, candidate->made);
            candidate->made = node;
        }
    }
    for (const IrNode *node = body->nodes.items; node < end; node++)
        for (uint32_t i = 0; i < node->in_count; i++) {
            Candidate *candidate = &candidates[node->in[i]];
            candidate->escapes =
                candidate->escapes || i > 0 || !candidate->made ||
                !(escape_is_field(body, node, candidate->made) || escape_tests_null(body, node));
        }
    bool found = false;
    for (Value value = 1; value < body->values.count; value++) {
        if (candidates[value].escapes || value <= body->parameter_count)
            candidates[value].made = NULL;
        found |= candidates[value].made != NULL;
    }
    return found;
}

/* The value whose object the node makes, drops or looks at; or 0. */
static Value escape_subject(const Body *body, const IrNode *node)
{
    if (node->op == IR_NEW || node->op == IR_MOVE)
        return node->out[0];
    return node->op == IR_LOAD || node->op == IR_STORE || escape_tests_null(body, node) ? node->in[0] : 0;
}

static void escape_rewrite(Builder *builder, const IrNode *node, const Candidate *object)
{
    if (node->op == IR_LOAD) {
        ir_op(builder, IR_MOVE, node->out[0], object->fields + node->offset - 1, 0);
    } else if (node->op == IR_STORE) {
        ir_op(builder, IR_MOVE, object->fields + node->offset - 1, node->in[1], 0);
    } else if (node->op == IR_NEW) {
        for (uint32_t i = 0; i < node->in_count; i++)
            ir_op(builder, IR_MOVE, object->fields + i, node->in[i], 0);
        ir_op(builder, IR_MOVE, object->present, ir_int(builder, 1), 0);
    } else if (node->op == IR_MOVE) {
        /* The slots may be live here, as far as a stack map can tell. */
        ir_zero(builder, (Span){object->fields, object->made->in_count + 1U});
    } else {
        Value zero = ir_int(builder, 0);
        IrNode *test = ir_copy(builder, node);
        test->condition = node->condition == IF_SAME ? IF_EQ : IF_NE;
        test->in[0] = object->present;
        test->in[1] = zero;
    }
}

bool escape_replace_scalars(Builder *builder)
{
    Candidate *candidates = ARENA_ARRAY(&builder->arena, Candidate, builder->body.values.count);
    if (!ir_ok(builder) || !escape_find(&builder->body, candidates))
        return false;
    Body old = ir_restart(builder);
    for (Candidate *candidate = candidates; candidate < candidates + old.values.count; candidate++) {
        if (!candidate->made)
            continue;
        candidate->fields = builder->body.values.count;
        for (uint32_t i = 0; i < candidate->made->in_count; i++)
            ir_value(builder, ir_info(&old, candidate->made->in[i])->class);
        candidate->present = ir_value(builder, CLASS_INT);
    }
    for (const IrNode *node = old.nodes.items; node < old.nodes.items + old.nodes.count; node++) {
        const Candidate *object = &candidates[escape_subject(&old, node)];
        if (object->made)
            escape_rewrite(builder, node, object);
        else
            ir_copy(builder, node);
    }
    validate_body(builder, "escape_replace_scalars", false);
    return true;
}

/* The NEW that gives the move its object, if that can as well be made where the move is; or NULL. Past the
 * head of a loop, one object would become many. */
static IrNode *escape_sinkable(const Body *body, IrNode *move)
{
    IrNode *made = move - 1;
    for (; made->op != IR_NEW || made->out[0] != move->in[0]; made--)
        if (made == body->nodes.items || move - made >= LONGEST_SINKING || (made->flags & NODE_LOOP))
            return NULL;
    for (const IrNode *node = made; node < move; node++)
        for (uint32_t i = 0; i < node->out_count; i++)
            for (uint32_t j = 0; j < made->in_count; j++)
                if (node->out[i] == made->in[j])
                    return NULL;
    return made;
}

bool escape_sink_allocations(Builder *builder)
{
    Body *body = &builder->body;
    uint8_t *mentions = arena_new(&builder->arena, body->values.count); /* 3 stands for more than 2 */
    if (!ir_find_loops(builder, body) || !ir_ok(builder))
        return false;
    IrNode *end = body->nodes.items + body->nodes.count;
    for (const IrNode *node = body->nodes.items; node < end; node++)
        for (uint32_t i = 0; i < (uint32_t)node->out_count + node->in_count; i++)
            mentions[node->out[i]] += mentions[node->out[i]] < 3;
    bool any = false;
    for (IrNode *node = body->nodes.items + 1; node < end; node++) {
        bool only_use = node->op == IR_MOVE && mentions[node->in[0]] == 2 &&
                        node->in[0] > body->parameter_count &&
                        ir_info(body, node->in[0])->class == CLASS_REFERENCE;
        IrNode *made = only_use ? escape_sinkable(body, node) : NULL;
        if (!made)
            continue;
        made->out[0] = node->out[0];
        *node = *made;
        *made = (IrNode){.op = IR_TRAP, .flags = NODE_DEAD};
        any = true;
    }
    ir_sweep(body);
    validate_body(builder, "escape_sink_allocations", false);
    return any;
}
