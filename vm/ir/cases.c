/* Testing for one case of an enum without loading its tag: by the object's shape, or for a case without
 * fields by its address. Where several tests share the tag, they keep it, and may become a switch. */
#include "base/compact.h"
#include "vm/ir/access.h"
#include "vm/ir/passes.h"

/* Of two cases, it takes the one that is cheaper to test for. */
static bool cases_test(Builder *builder, const IrNode *tag)
{
    const IrNode *test = tag + 1;
    const Layout *layout = tag->target;
    const ValueInfo *number = ir_info(&builder->body, test->in[1]);
    if (!ir_equates_ints(test->condition) || test->in[0] != tag->out[0] || !number->constant ||
        number->bits.u >= tag->width || !layout->shapes)
        return false;
    const Shape *shape = layout->shapes[number->bits.u];
    const Shape *other = tag->width == 2 ? layout->shapes[1 - number->bits.u] : NULL;
    bool same = test->condition == IF_EQ;
    if (other && other->bare) {
        shape = other;
        same = !same;
    }
    if (!shape)
        return false;
    Value subject = shape->bare ? tag->in[0] : access_fixed(builder, CLASS_POINTER, tag->in[0], 0);
    Value wanted = shape->bare ? ir_pointer(builder, CLASS_REFERENCE, shape->bare)
                               : ir_pointer(builder, CLASS_POINTER, shape);
    IrNode *branch = ir_op(builder, IR_BRANCH, 0, subject, wanted);
    branch->condition = same ? IF_SAME : IF_NOT_SAME;
    branch->label = test->label;
    return true;
}

void cases_test_directly(Builder *builder)
{
    Body old = ir_restart(builder);
    uint32_t *uses = ARENA_ARRAY(&builder->arena, uint32_t, old.values.count);
    if (!ir_ok(builder))
        return;
    const IrNode *end = old.nodes.items + old.nodes.count;
    for (const IrNode *node = old.nodes.items; node < end; node++)
        for (uint32_t i = 0; i < node->in_count; i++)
            uses[node->in[i]]++;
    for (const IrNode *node = old.nodes.items; node < end; node++) {
        if (node->op == IR_TAG && node[1].op == IR_BRANCH && uses[node->out[0]] == 1 &&
            cases_test(builder, node))
            node++;
        else
            ir_copy(builder, node);
    }
    validate_body(builder, "cases_test_directly", false);
}
