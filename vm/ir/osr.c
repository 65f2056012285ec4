/* On-stack replacement: a body that goes on from the middle of a running loop.
 *
 * A loop must be entered through its head. So the rest of the current round of each loop around the label is
 * peeled, from the innermost out, and each copy leads into the whole of its loop in the next one. */
#include "base/compact.h"
#include "vm/ir/passes.h"

typedef struct {
    uint32_t start, end; /* nodes, both included */
    IrLabel shift;
} Stage;

typedef struct {
    const uint32_t *positions;
    VECTOR(Stage) stages;
} Stages;

/* A jump stays in its own copy if its target is there. Otherwise it leaves the round, for the first later
 * copy that has the target. */
static IrLabel osr_label(const Stages *stages, const Stage *stage, IrLabel label)
{
    if (!label)
        return 0;
    while (stages->positions[label] < stage->start || stages->positions[label] > stage->end)
        stage++;
    return label + stage->shift;
}

void osr_body(Builder *builder, const Body *body, IrLabel label, const Value *values, uint32_t count)
{
    Body old = *body, empty = builder->body;
    builder->body = old;
    builder->parameters = bounds_at_loop(builder, label, values, count);
    builder->body = empty;
    Stages stages = {.positions = ir_find_loops(builder, &old)};
    if (!stages.positions)
        return;
    const IrNode *nodes = old.nodes.items;
    uint32_t entry = stages.positions[label], start = entry;
    for (uint32_t head = entry; head-- > 0;)
        if ((nodes[head].flags & NODE_LOOP) && nodes[head].offset >= entry) {
            (void)VECTOR_PUSH(&builder->arena, stages.stages, (Stage){start, nodes[head].offset, 0});
            start = head;
        }
    if (!VECTOR_PUSH(&builder->arena, stages.stages, (Stage){start, old.nodes.count - 1, 0}) ||
        builder->arena.failed)
        return;

    for (uint32_t i = 0; i < count; i++)
        ir_value(builder, ir_info(body, values[i])->class);
    builder->body.parameter_count = count;
    Value shift;
    ir_adopt(builder, body, &shift, &stages.stages.items[0].shift);
    for (uint32_t i = 1; i < stages.stages.count; i++) {
        stages.stages.items[i].shift = builder->body.label_count - 1;
        builder->body.label_count += old.label_count - 1;
    }
    for (uint32_t i = 0; i < count; i++)
        ir_op(builder, IR_MOVE, values[i] + shift, 1 + i, 0);

    for (const Stage *stage = stages.stages.items; stage < stages.stages.items + stages.stages.count;
         stage++) {
        for (uint32_t at = stage->start; at <= stage->end; at++) {
            IrNode *copy = ir_copy_shifted(builder, &nodes[at], shift, 0);
            copy->label = osr_label(&stages, stage, nodes[at].label);
            copy->handler = osr_label(&stages, stage, nodes[at].handler);
        }
        ir_mark(builder, ir_label(builder));
        if (nodes[stage->end].op == IR_BRANCH)
            ir_jump(builder, osr_label(&stages, stage, nodes[stage->end + 1].label));
    }
    ir_add(builder, IR_TRAP, (Span){0});
    validate_body(builder, "osr_body", false);
}
