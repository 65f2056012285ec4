/* Generates operators, conditions, and reading and assigning what can be assigned. */
#include "compiler/emit/generate.h"

static uint32_t generate_comparison(Generator *generator, TokenKind op, const Ty *type, uint32_t left,
                                    uint32_t right, uint32_t target)
{
    Emitter *out = generator->out;
    const Ty *truth = generator->compiler->simple[TYPE_BOOL];
    bool swapped = op == TOKEN_GREATER || op == TOKEN_GREATER_EQUAL,
         strict = op == TOKEN_LESS || op == TOKEN_GREATER;
    uint32_t a = swapped ? right : left, b = swapped ? left : right;
    target = generate_target(generator, truth, target);
    if (type->kind <= TYPE_FLOAT) {
        EMIT(out,
             op == TOKEN_EQUAL       ? OP_EQ
             : op == TOKEN_NOT_EQUAL ? OP_NE
             : strict                ? OP_LT
                                     : OP_LE,
             target, a, b);
        return target;
    }
    bool negated = op == TOKEN_NOT_EQUAL || op == TOKEN_NOT_SAME;
    uint32_t answer = negated ? emit_register(out, truth) : target;
    if (op == TOKEN_SAME || op == TOKEN_NOT_SAME) {
        EMIT(out, OP_SAME, answer, a, b);
    } else {
        emit_push(out, a);
        emit_push(out, b);
        generate_core_call(generator,
                           op <= TOKEN_NOT_EQUAL ? STR("Op.equal")
                           : strict              ? STR("Op.less")
                                                 : STR("Op.less_equal"),
                           &type, answer);
    }
    if (negated)
        EMIT(out, OP_NOT, target, answer);
    return target;
}

uint32_t generate_operation(Generator *generator, TokenKind op, const Ty *type, uint32_t left, uint32_t right,
                            uint32_t target)
{
    static const uint8_t opcodes[] = {
        [TOKEN_STAR] = OP_MUL,
        [TOKEN_SLASH] = OP_DIV,
        [TOKEN_PERCENT] = OP_REM,
        [TOKEN_STAR_WRAP] = OP_MUL_WRAP,
        [TOKEN_PLUS] = OP_ADD,
        [TOKEN_MINUS] = OP_SUB,
        [TOKEN_PLUS_WRAP] = OP_ADD_WRAP,
        [TOKEN_MINUS_WRAP] = OP_SUB_WRAP,
        [TOKEN_SHIFT_LEFT] = OP_SHL,
        [TOKEN_SHIFT_RIGHT] = OP_SHR,
        [TOKEN_SHIFT_UNSIGNED] = OP_USHR,
        [TOKEN_AMPERSAND] = OP_AND,
        [TOKEN_CARET] = OP_XOR,
        [TOKEN_BAR] = OP_OR,
    };
    if (op > TOKEN_BAR)
        return generate_comparison(generator, op, type, left, right, target);
    if (type->kind == TYPE_LIST)
        return generate_list_sum(generator, type, left, right, target);
    if (type->kind == TYPE_STRING) {
        emit_push(generator->out, left);
        emit_push(generator->out, right);
        return generate_concat(generator, 2, target);
    }
    target = generate_target(generator, type, target);
    EMIT(generator->out, opcodes[op], target, left, right);
    return target;
}

uint32_t generate_binary(Generator *generator, const Node *node, uint32_t target)
{
    uint32_t base = generator->chain.count, pieces = 0;
    for (; node->kind == NODE_BINARY; node = node->left)
        VECTOR_PUSH(generator->compiler->arena, generator->chain, node);
    uint32_t value = generate(generator, node, ANY_REGISTER);
    while (generator->chain.count > base) {
        node = generator->chain.items[--generator->chain.count];
        bool last = generator->chain.count == base;
        uint32_t right = generate(generator, node->right, ANY_REGISTER);
        emit_at(generator->out, node->offset);
        if (node->type->kind != TYPE_STRING) {
            value = generate_operation(generator, node->op, node->left->type, value, right,
                                       last ? target : ANY_REGISTER);
            continue;
        }
        /* `a + b + c` makes one string, not two. */
        if (pieces++ == 0)
            emit_push(generator->out, value);
        emit_push(generator->out, right);
        if (last || generator->chain.items[generator->chain.count - 1]->type->kind != TYPE_STRING)
            value = generate_concat(generator, pieces + 1, last ? target : ANY_REGISTER);
    }
    return value;
}

void generate_branch(Generator *generator, const Node *node, bool when, Label label)
{
    Emitter *out = generator->out;
    if (node->kind == NODE_BOOL) {
        if (node->number == when)
            EMIT(out, OP_BRANCH, label);
    } else if (node->kind == NODE_UNARY) {
        generate_branch(generator, node->right, !when, label);
    } else if (node->kind == NODE_LET_TEST) {
        generate_let_test(generator, node, label); /* the parser leaves it only where `when` is false */
    } else if (node->kind != NODE_LOGICAL) {
        uint32_t value = generate(generator, node, ANY_REGISTER);
        EMIT(out, when ? OP_BRANCH_IF : OP_BRANCH_NOT, label, value);
    } else if (when == (node->op == TOKEN_OR)) {
        for (const Node *item = node->items; item; item = item->next)
            generate_branch(generator, item, when, label);
    } else {
        Label settled = emit_open(out, OP_BLOCK);
        for (const Node *item = node->items; item; item = item->next)
            generate_branch(generator, item, item->next ? !when : when, item->next ? settled : label);
        emit_end(out);
    }
}

uint32_t generate_logical(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    bool decisive = node->op == TOKEN_OR;
    target = generate_target(generator, node->type, target);
    Label done = emit_open(out, OP_BLOCK), settled = emit_open(out, OP_BLOCK);
    const Node *item = node->items;
    for (; item->next; item = item->next)
        generate_branch(generator, item, decisive, settled);
    generate(generator, item, target);
    EMIT(out, OP_BRANCH, done);
    emit_end(out);
    EMIT(out, OP_BOOL, target, decisive);
    emit_end(out);
    return target;
}

/* What can be assigned, with its operands evaluated, so that `op=` evaluates them once. */
typedef struct {
    const Node *node;
    uint32_t holder, index;
} Assignee;

static Assignee generate_place(Generator *generator, const Node *node)
{
    Assignee place = {node, 0, 0};
    if (node->kind == NODE_LOCAL)
        place.holder = node->local->reg;
    else if (node->kind != NODE_GLOBAL)
        place.holder = generate(generator, node->left, ANY_REGISTER);
    if (node->kind == NODE_INDEX)
        place.index = generate(generator, node->right, ANY_REGISTER);
    return place;
}

/* The use of a record's field, or of the value in a shared variable's Column. */
static uint32_t generate_field_use(Generator *generator, ImportKind kind, const Node *node)
{
    if (node->kind == NODE_FIELD)
        return generate_use(generator, kind, node->entity, node->left->type->arguments);
    Entity *cell = library_core(generator->compiler, STR("Cell"));
    return generate_use(generator, kind, library_member(generator->compiler, cell, STR("value")),
                        &node->type);
}

static uint32_t generate_load(Generator *generator, Assignee place, uint32_t target)
{
    Emitter *out = generator->out;
    const Node *node = place.node;
    if (node->kind == NODE_LOCAL && !tables_is_shared(node->local))
        return generate_move(generator,
                             node->local->unstable ? generate_target(generator, node->type, target) : target,
                             place.holder);
    emit_at(out, node->offset);
    target = generate_target(generator, node->type, target);
    if (node->kind == NODE_GLOBAL) {
        EMIT(out, OP_GLOBAL, target, generate_use(generator, IMPORT_GET_GLOBAL, node->entity, NULL));
    } else if (node->kind != NODE_INDEX) {
        EMIT(out, OP_FIELD, target, generate_field_use(generator, IMPORT_GET_FIELD, node), place.holder);
    } else if (node->left->type->kind != TYPE_NAMED) {
        EMIT(out, OP_INDEX, target, place.holder, place.index);
    } else {
        emit_push(out, place.holder);
        emit_push(out, place.index);
        generate_core_call(generator, STR("Op.map_get"), node->left->type->arguments, target);
    }
    return target;
}

static void generate_store(Generator *generator, Assignee place, uint32_t value)
{
    Emitter *out = generator->out;
    const Node *node = place.node;
    emit_at(out, node->offset);
    if (node->kind == NODE_LOCAL && !tables_is_shared(node->local)) {
        generate_move(generator, place.holder, value);
    } else if (node->kind == NODE_GLOBAL) {
        EMIT(out, OP_SET_GLOBAL, generate_use(generator, IMPORT_SET_GLOBAL, node->entity, NULL), value);
    } else if (node->kind != NODE_INDEX) {
        EMIT(out, OP_SET_FIELD, generate_field_use(generator, IMPORT_SET_FIELD, node), place.holder, value);
    } else if (node->left->type->kind != TYPE_NAMED) {
        EMIT(out, OP_SET_INDEX, place.holder, place.index, value);
    } else {
        emit_push(out, place.holder);
        emit_push(out, place.index);
        emit_push(out, value);
        generate_core_call(generator, STR("Op.map_set"), node->left->type->arguments, NO_REGISTER);
    }
}

uint32_t generate_read(Generator *generator, const Node *node, uint32_t target)
{
    return generate_load(generator, generate_place(generator, node), target);
}

void generate_assign(Generator *generator, const Node *node)
{
    Assignee place = generate_place(generator, node->left);
    /* What ends in one instruction may write a variable directly, since it reads its operands first. */
    uint32_t direct =
        node->left->kind == NODE_LOCAL && !tables_is_shared(node->left->local) ? place.holder : ANY_REGISTER;
    uint32_t value;
    if (node->op == TOKEN_ASSIGN) {
        bool single = node->right->kind == NODE_BINARY || node->right->kind <= NODE_STRING;
        value = generate(generator, node->right, single ? direct : ANY_REGISTER);
    } else {
        uint32_t old = generate_load(generator, place, ANY_REGISTER);
        value = generate(generator, node->right, ANY_REGISTER);
        emit_at(generator->out, node->offset);
        value = generate_operation(generator, node->op, node->left->type, old, value, direct);
    }
    generate_store(generator, place, value);
}
