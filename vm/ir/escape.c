/* Objects that never leave their function need not exist: each of their slots becomes a value. Once a closure
 * is inlined, this removes it and the cells of the variables that it shares. */
#include "vm/ir/passes.h"

enum { LARGEST_OBJECT = 16 };

typedef struct {
    const IrNode *made; /* its NEW */
    bool escapes;
    Value fields;
} Candidate;

static bool escape_is_field(const Body *body, const IrNode *node, const IrNode *made)
{
    if ((node->op != IR_LOAD && node->op != IR_STORE) || node->offset == 0 || node->offset > made->in_count)
        return false;
    Value value = node->op == IR_LOAD ? node->out[0] : node->in[1];
    return ir_info(body, value)->class == ir_info(body, made->in[node->offset - 1])->class;
}

static bool escape_find(const Body *body, Candidate *candidates)
{
    const IrNode *end = body->nodes.items + body->nodes.count;
    for (const IrNode *node = body->nodes.items; node < end; node++)
        for (uint32_t i = 0; i < node->out_count; i++) {
            Candidate *candidate = &candidates[node->out[i]];
            candidate->escapes |= node->op != IR_NEW || node->in_count > LARGEST_OBJECT || candidate->made;
            candidate->made = node;
        }
    for (const IrNode *node = body->nodes.items; node < end; node++)
        for (uint32_t i = 0; i < node->in_count; i++) {
            Candidate *candidate = &candidates[node->in[i]];
            candidate->escapes |= i > 0 || !candidate->made || !escape_is_field(body, node, candidate->made);
        }
    bool found = false;
    for (Value value = 1; value < body->values.count; value++) {
        if (candidates[value].escapes || value <= body->parameter_count)
            candidates[value].made = NULL;
        found |= candidates[value].made != NULL;
    }
    return found;
}

bool escape_replace_scalars(Builder *builder)
{
    Candidate *candidates = ARENA_ARRAY(&builder->arena, Candidate, builder->body.values.count);
    if (!ir_ok(builder) || !escape_find(&builder->body, candidates))
        return false;
    Body old = ir_restart(builder);
    for (Candidate *candidate = candidates; candidate < candidates + old.values.count; candidate++) {
        candidate->fields = builder->body.values.count;
        for (uint32_t i = 0; candidate->made && i < candidate->made->in_count; i++)
            ir_value(builder, ir_info(&old, candidate->made->in[i])->class);
    }
    for (const IrNode *node = old.nodes.items; node < old.nodes.items + old.nodes.count; node++) {
        bool access = node->op == IR_LOAD || node->op == IR_STORE;
        const Candidate *object = &candidates[node->op == IR_NEW ? node->out[0] : access ? node->in[0] : 0];
        if (!object->made)
            ir_copy(builder, node);
        else if (node->op == IR_LOAD)
            ir_op(builder, IR_MOVE, node->out[0], object->fields + node->offset - 1, 0);
        else if (node->op == IR_STORE)
            ir_op(builder, IR_MOVE, object->fields + node->offset - 1, node->in[1], 0);
        else
            for (uint32_t i = 0; i < node->in_count; i++)
                ir_op(builder, IR_MOVE, object->fields + i, node->in[i], 0);
    }
    validate_body(builder, "escape_replace_scalars", false);
    return true;
}
