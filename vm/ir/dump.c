/* For work on the VM: printing a body. A build with -DLANG_DUMP prints each hot one as it becomes code,
 * and the validator prints one that it refuses. */
#include "vm/function.h"
#include "vm/ir/passes.h"

#if defined(LANG_DUMP) || defined(LANG_CHECKS)

static void dump_values(const Body *body, const Value *values, uint32_t count, Text *out)
{
    for (uint32_t i = 0; i < count; i++) {
        const ValueInfo *info = ir_info(body, values[i]);
        if (info->constant)
            text_format(out, info->class == CLASS_INT ? " %lld" : " %#llx", (long long)info->bits.i);
        else
            text_format(out, " %c%u", "ifrp"[info->class], (unsigned)values[i]);
    }
}

static void dump_nodes(const Body *body, Text *out)
{
    static const char names[][12] = {
#define IR(NAME, traits) #NAME,
#include "vm/ir/ir.def"
#undef IR
    };
    static const char conditions[][6] = {"==",   "!=",  "<",   "<=", "u<",  "u<=", "is",
                                         "isnt", "f==", "f!=", "f<", "!f<", "f<=", "!f<="};
    for (const IrNode *node = body->nodes.items; node < body->nodes.items + body->nodes.count; node++) {
        text_add(out, node->op == IR_LABEL ? STR("") : STR("   "));
        dump_values(body, node->out, node->out_count, out);
        text_format(out, "%s %s", node->out_count ? " =" : "", names[node->op]);
        if (node->op == IR_BRANCH || node->op == IR_COMPARE || node->op == IR_SELECT)
            text_format(out, " %s", conditions[node->condition]);
        if (node->op == IR_CALL)
            text_format(out, " %.*s", STR_ARG(((const Function *)node->target)->row->name));
        dump_values(body, node->in, node->in_count, out);
        if (ir_is(node, READS | WRITES))
            text_format(out, " [%u]", (unsigned)node->offset);
        if (node->label)
            text_format(out, " L%u", (unsigned)node->label);
        if (node->handler && ir_throws(node))
            text_format(out, " catch L%u", (unsigned)node->handler);
        if (node->flags)
            text_format(out, " flags %#x", (unsigned)node->flags);
        text_byte(out, '\n');
    }
}

void dump_body(const Builder *builder)
{
    Text text = {0};
    dump_nodes(&builder->body, &text);
    (void)fprintf(stderr, "%.*s, tier %d:\n%s\n", STR_ARG(builder->function->row->name), builder->tier,
                  text_str(&text).bytes);
    text_free(&text);
}

#endif
