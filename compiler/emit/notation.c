/* Generates slices, sums of lists and `?.`. */
#include "compiler/emit/generate.h"

uint32_t generate_length(Generator *generator, uint32_t whole)
{
    uint32_t length = emit_register(generator->out, generator->compiler->simple[TYPE_INT]);
    EMIT(generator->out, OP_LENGTH, length, whole);
    return length;
}

uint32_t generate_part(Generator *generator, const Ty *type, uint32_t whole, uint32_t start, uint32_t end,
                       uint32_t target)
{
    emit_push(generator->out, whole);
    emit_push(generator->out, start);
    emit_push(generator->out, end);
    return generate_core_call(generator,
                              type->kind == TYPE_LIST     ? STR("List.slice")
                              : type->kind == TYPE_STRING ? STR("string.slice")
                                                          : STR("Bytes.slice"),
                              type->arguments, target);
}

uint32_t generate_slice(Generator *generator, const Node *node, uint32_t target)
{
    const Node *range = node->right;
    uint32_t whole = generate(generator, node->left, ANY_REGISTER);
    uint32_t start =
        range->left ? generate(generator, range->left, ANY_REGISTER) : generate_int(generator, 0);
    uint32_t end =
        range->right ? generate(generator, range->right, ANY_REGISTER) : generate_length(generator, whole);
    emit_at(generator->out, node->offset);
    /* Past the largest int the end wraps, and so is still out of range. */
    if (range->op == TOKEN_RANGE_INCLUSIVE)
        end = generate_operation(generator, TOKEN_PLUS_WRAP, generator->compiler->simple[TYPE_INT], end,
                                 generate_int(generator, 1), ANY_REGISTER);
    return generate_part(generator, node->type, whole, start, end, target);
}

uint32_t generate_list_sum(Generator *generator, const Ty *type, uint32_t left, uint32_t right,
                           uint32_t target)
{
    /* The target may be `right`, so it is written last. */
    emit_push(generator->out, left);
    uint32_t sum = generate_core_call(generator, STR("List.copy"), type->arguments, ANY_REGISTER);
    emit_push(generator->out, sum);
    emit_push(generator->out, right);
    generate_core_call(generator, STR("List.extend"), type->arguments, NO_REGISTER);
    return generate_move(generator, target, sum);
}

static uint32_t generate_inside(Generator *generator, uint32_t option, const Ty *inside, Label empty)
{
    uint32_t value = emit_register(generator->out, inside);
    EMIT(generator->out, OP_UNWRAP, empty, value, option);
    return value;
}

uint32_t generate_optional(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    uint32_t option = generate(generator, node->left, ANY_REGISTER);
    target = generate_target(generator, node->type, target);
    Label done = emit_open(out, OP_BLOCK), empty = emit_open(out, OP_BLOCK);
    node->local->reg = generate_inside(generator, option, node->local->type, empty);
    uint32_t value = generate(generator, node->right, ANY_REGISTER);
    const Ty *type = node->right->type;
    for (; type->kind == TYPE_OPTION && type != node->type; type = type->arguments[0])
        value = generate_inside(generator, value, type->arguments[0], empty);
    EMIT(out, type == node->type ? OP_MOVE : OP_SOME, target, value);
    EMIT(out, OP_BRANCH, done);
    emit_end(out);
    EMIT(out, OP_NONE, target);
    emit_end(out);
    return target;
}
