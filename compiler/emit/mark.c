/* Notes where statements start and which locals they see, for loader/unit/marks.h. */
#include "compiler/emit/generate.h"

/* A node's own offset is that of its operator or name, which may be lines into a chain of calls. */
static uint32_t generate_start_of(const Node *node)
{
    uint32_t start = node->offset;
    while (node) {
        start = node->offset < start ? node->offset : start;
        node = node->kind == NODE_CONVERT || node->kind == NODE_DROP ? node->right
               : node->kind == NODE_LOGICAL                          ? node->items
               : node->kind == NODE_LOCAL                            ? NULL
                                                                     : node->left;
    }
    return start;
}

void generate_mark_statement(Generator *generator, const Node *node)
{
    Compiler *compiler = generator->compiler;
    while (node->kind == NODE_CONVERT || node->kind == NODE_DROP)
        node = node->right;
    if (compiler->options->unmarked || generator->out->dead || node->kind == NODE_BLOCK)
        return;
    VECTOR_PUSH(compiler->arena, generator->marks,
                (UnitMark){.kind = MARK_STATEMENT,
                           .depth = generator->locals,
                           .instruction = generator->out->instruction_count,
                           .line = source_line(&compiler->source, generate_start_of(node))});
}

void generate_mark_local(Generator *generator, const Local *local)
{
    if (generator->compiler->options->unmarked || generator->out->dead || !local->name)
        return;
    MarkKind kind = local->recursive ? MARK_RECURSIVE : tables_is_shared(local) ? MARK_SHARED : MARK_LOCAL;
    VECTOR_PUSH(
        generator->compiler->arena, generator->marks,
        (UnitMark){.kind = kind, .depth = generator->locals++, .reg = local->reg, .name = local->name->text});
}
