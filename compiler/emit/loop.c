/* Generates loops. Each is `block { loop { test; body; step; branch } }`, and `break` leaves the block. */
#include "compiler/emit/generate.h"

static void generate_loop_body(Generator *generator, const Node *node, Label done)
{
    Unwind exit = {.node = node, .labels[JUMP_BREAK] = done};
    bool continues = node->flags & NODE_EXIT_CONTINUE;
    if (continues)
        exit.labels[JUMP_CONTINUE] = emit_open(generator->out, OP_BLOCK);
    VECTOR_PUSH(generator->compiler->arena, generator->exits, exit);
    generate(generator, node->body, NO_REGISTER);
    generator->exits.count--;
    if (continues)
        emit_end(generator->out);
    emit_at(generator->out, node->offset);
    generate_mark_statement(generator, node);
}

static void generate_repeat(Generator *generator, Label loop)
{
    EMIT(generator->out, OP_BRANCH, loop);
    emit_end(generator->out);
    emit_end(generator->out);
}

void generate_while(Generator *generator, const Node *node)
{
    Label done = emit_open(generator->out, OP_BLOCK), loop = emit_open(generator->out, OP_LOOP);
    generate_branch(generator, node->right, false, done);
    generate_loop_body(generator, node, done);
    generate_repeat(generator, loop);
}

static void generate_leave_unless(Generator *generator, uint32_t left, Opcode op, uint32_t right, Label done)
{
    uint32_t holds = emit_register(generator->out, generator->compiler->simple[TYPE_BOOL]);
    EMIT(generator->out, op, holds, left, right);
    EMIT(generator->out, OP_BRANCH_NOT, done, holds);
}

/* An inclusive range tests after its body, so that it can end at the largest int. */
static void generate_count(Generator *generator, const Node *node)
{
    Emitter *out = generator->out;
    const Node *range = node->right;
    const Ty *number = generator->compiler->simple[TYPE_INT];
    bool inclusive = range->op == TOKEN_RANGE_INCLUSIVE;
    uint32_t counter = generate(generator, range->left, emit_register(out, number)), end;
    if (inclusive && range->right->kind == NODE_INT && range->right->number < INT64_MAX) {
        end = generate_int(generator, range->right->number + 1);
        inclusive = false;
    } else {
        end = generate_stable(generator, range->right);
    }
    emit_at(out, node->offset);
    Label done = emit_open(out, OP_BLOCK);
    if (inclusive)
        generate_leave_unless(generator, counter, OP_LE, end, done);
    Label loop = emit_open(out, OP_LOOP);
    if (!inclusive)
        generate_leave_unless(generator, counter, OP_LT, end, done);
    /* The counter changes only between rounds, and a closure copies it, so it serves as the variable. */
    generate_bind(generator, node->pattern, counter);
    generate_loop_body(generator, node, done);
    if (inclusive)
        generate_leave_unless(generator, counter, OP_LT, end, done);
    EMIT(out, OP_ADD_WRAP, counter, counter, generate_int(generator, 1));
    generate_repeat(generator, loop);
}

static void generate_list_loop(Generator *generator, const Node *node, uint32_t list)
{
    Emitter *out = generator->out;
    uint32_t index = generate_int(generator, 0),
             length = emit_register(out, generator->compiler->simple[TYPE_INT]);
    uint32_t item = emit_register(out, node->pattern->type);
    Label done = emit_open(out, OP_BLOCK), loop = emit_open(out, OP_LOOP);
    EMIT(out, OP_LENGTH, length, list);
    generate_leave_unless(generator, index, OP_LT, length, done);
    EMIT(out, OP_INDEX, item, list, index);
    generate_bind(generator, node->pattern, item);
    generate_loop_body(generator, node, done);
    EMIT(out, OP_ADD_WRAP, index, index, generate_int(generator, 1));
    generate_repeat(generator, loop);
}

static void generate_table_loop(Generator *generator, const Node *node, uint32_t table)
{
    Emitter *out = generator->out;
    const Ty *const *arguments = node->right->type->arguments;
    static const char protocols[][3][20] = {{"Op.map_version", "Op.map_next", "Op.map_entry"},
                                            {"Op.set_version", "Op.set_next", "Op.set_item"},
                                            {"Op.deque_version", "Op.deque_next", "Op.deque_item"}};
    bool set = ty_is_core(generator->compiler, node->right->type, STR("Set"));
    const char(*steps)[20] = protocols[node->right->type->count == 2 ? 0 : set ? 1 : 2];
    emit_push(out, table);
    uint32_t version = generate_core_call(generator, str_from(steps[0]), arguments, ANY_REGISTER);
    uint32_t at = generate_int(generator, -1);
    Label done = emit_open(out, OP_BLOCK), loop = emit_open(out, OP_LOOP);
    emit_push(out, table);
    emit_push(out, at);
    emit_push(out, version);
    generate_core_call(generator, str_from(steps[1]), arguments, at);
    generate_leave_unless(generator, generate_int(generator, 0), OP_LE, at, done);
    emit_push(out, table);
    emit_push(out, at);
    generate_bind(generator, node->pattern,
                  generate_core_call(generator, str_from(steps[2]), arguments, ANY_REGISTER));
    generate_loop_body(generator, node, done);
    generate_repeat(generator, loop);
}

static void generate_iterator_loop(Generator *generator, const Node *node, uint32_t iterator)
{
    Emitter *out = generator->out;
    node->step->left->local->reg = iterator;
    Label done = emit_open(out, OP_BLOCK), loop = emit_open(out, OP_LOOP);
    uint32_t option = generate(generator, node->step, ANY_REGISTER),
             item = emit_register(out, node->pattern->type);
    EMIT(out, OP_UNWRAP, done, item, option);
    generate_bind(generator, node->pattern, item);
    generate_loop_body(generator, node, done);
    generate_repeat(generator, loop);
}

/* A string cannot change, so a loop over its characters or lines needs no list of them. For such a call, this
 * names the function that gives the item at an offset, and its size. */
static const char *generate_text_reader(const Node *call)
{
    if (call->kind != NODE_CALL_NAMED || !call->left || call->left->type->kind != TYPE_STRING)
        return NULL;
    Str name = call->call->callee->name;
    return str_equal(name, STR("chars"))   ? "string.decode_char"
           : str_equal(name, STR("lines")) ? "Op.line_at"
                                           : NULL;
}

static void generate_text_loop(Generator *generator, const Node *node, Str reader)
{
    Emitter *out = generator->out;
    uint32_t text = generate_stable(generator, node->right->left);
    emit_at(out, node->offset);
    uint32_t at = generate_int(generator, 0), length = generate_length(generator, text);
    uint32_t item = emit_register(out, node->pattern->type),
             size = emit_register(out, generator->compiler->simple[TYPE_INT]);
    Label done = emit_open(out, OP_BLOCK), loop = emit_open(out, OP_LOOP);
    generate_leave_unless(generator, at, OP_LT, length, done);
    emit_push(out, text);
    emit_push(out, at);
    uint32_t pair = generate_core_call(generator, reader, NULL, ANY_REGISTER);
    EMIT(out, OP_ITEM, item, pair, 0);
    EMIT(out, OP_ITEM, size, pair, 1);
    EMIT(out, OP_ADD_WRAP, at, at, size);
    generate_bind(generator, node->pattern, item);
    generate_loop_body(generator, node, done);
    generate_repeat(generator, loop);
}

void generate_for(Generator *generator, const Node *node)
{
    if (node->right->kind == NODE_RANGE) {
        generate_count(generator, node);
        return;
    }
    const char *reader = generate_text_reader(node->right);
    if (reader) {
        generate_text_loop(generator, node, str_from(reader));
        return;
    }
    uint32_t subject = generate_stable(generator, node->right);
    emit_at(generator->out, node->offset);
    if (node->step)
        generate_iterator_loop(generator, node, subject);
    else if (node->right->type->kind == TYPE_NAMED)
        generate_table_loop(generator, node, subject);
    else
        generate_list_loop(generator, node, subject);
}
