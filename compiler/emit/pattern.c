/* Generates the tests and bindings of patterns. */
#include "compiler/emit/generate.h"

static void generate_binder(Generator *generator, const Node *pattern, uint32_t value, bool fresh)
{
    Emitter *out = generator->out;
    Local *local = pattern->local;
    if (local->global) {
        EMIT(out, OP_INIT_GLOBAL, local->global->index, value);
    } else if (tables_is_shared(local)) {
        const Ty *cell = tables_local_type(generator->compiler, local);
        Reference reference = {.kind = IMPORT_CONSTRUCT, .entity = cell->entity, .slot_count = 1};
        local->reg = emit_register(out, cell);
        emit_push(out, value);
        EMIT(out, OP_NEW, local->reg,
             cell->entity ? tables_use(generator->compiler, &reference, &local->type) : 0, 1);
    } else if (local->rebound) {
        generate_move(generator, local->reg, value);
    } else {
        local->reg = local->assigned && !fresh
                         ? generate_move(generator, emit_register(out, local->type), value)
                         : value;
    }
    if (!local->global && !(pattern->flags & NODE_REBINDS))
        generate_mark_local(generator, local);
}

/* Gives a register to each name that several alternatives bind, before any of them is known to be reached. */
static void generate_shared_registers(Generator *generator, const Node *pattern)
{
    if (pattern->kind == NODE_TYPED)
        pattern = pattern->pattern;
    if (pattern->kind == NODE_BINDER && pattern->local->rebound && !(pattern->flags & NODE_REBINDS))
        pattern->local->reg = emit_register(generator->out, pattern->type);
    for (const Node *item = pattern->items; item; item = item->next)
        generate_shared_registers(generator, item);
}

static void generate_test(Generator *generator, const Node *pattern, uint32_t value, Label failed);

/* Reads only the fields that the pattern looks at, so a library may change the others. */
static void generate_case(Generator *generator, const Node *pattern, uint32_t value, Label failed)
{
    Emitter *out = generator->out;
    uint32_t count = 0, first = out->register_count;
    for (const Node *item = pattern->items; item; item = item->next) {
        if (item->kind != NODE_WILDCARD) {
            generator->slots[count++] = item->field;
            emit_push(out, emit_register(out, item->type));
        }
    }
    Reference reference = {IMPORT_MATCH, pattern->entity, generator->slots, count, NULL};
    EMIT(out, OP_CASE, failed, tables_use(generator->compiler, &reference, pattern->type->arguments), value,
         count);
    for (const Node *item = pattern->items; item; item = item->next)
        if (item->kind != NODE_WILDCARD)
            generate_test(generator, item, first++, failed);
}

/* Likewise for a record. */
static void generate_fields(Generator *generator, const Node *pattern, uint32_t value, Label failed)
{
    Entity *record = pattern->entity;
    for (const Node *item = pattern->items; item; item = item->next) {
        if (item->kind == NODE_WILDCARD)
            continue;
        Entity *field = library_member(generator->compiler, record, record->slots[item->field].name);
        uint32_t part = emit_register(generator->out, item->type);
        EMIT(generator->out, OP_FIELD, part,
             generate_use(generator, IMPORT_GET_FIELD, field, pattern->type->arguments), value);
        generate_test(generator, item, part, failed);
    }
}

/* The index that is `distance` before the end of a list. */
static uint32_t generate_from_end(Generator *generator, uint32_t length, uint32_t distance)
{
    return generate_operation(generator, TOKEN_MINUS_WRAP, generator->compiler->simple[TYPE_INT], length,
                              generate_int(generator, distance), ANY_REGISTER);
}

/* The rest is copied last, once the items are known to match. */
static void generate_list_test(Generator *generator, const Node *pattern, uint32_t list, Label failed)
{
    Emitter *out = generator->out;
    const Node *rest = NULL;
    uint32_t count = 0, before = UINT32_MAX;
    for (const Node *item = pattern->items; item; item = item->next) {
        if (item->kind == NODE_REST_PATTERN) {
            rest = item;
            before = count;
        } else {
            count++;
        }
    }
    uint32_t length = generate_length(generator, list), position = 0;
    if (count || !rest)
        EMIT(out, OP_BRANCH_NOT, failed,
             generate_operation(generator, rest ? TOKEN_GREATER_EQUAL : TOKEN_EQUAL,
                                generator->compiler->simple[TYPE_INT], length, generate_int(generator, count),
                                ANY_REGISTER));
    for (const Node *item = pattern->items; item; position += item != rest, item = item->next) {
        if (item == rest || item->kind == NODE_WILDCARD)
            continue;
        uint32_t index = position < before ? generate_int(generator, position)
                                           : generate_from_end(generator, length, count - position);
        uint32_t part = emit_register(out, item->type);
        EMIT(out, OP_INDEX, part, list, index);
        generate_test(generator, item, part, failed);
    }
    if (rest && rest->items) {
        uint32_t start = generate_int(generator, before),
                 end = generate_from_end(generator, length, count - before);
        generate_test(generator, rest->items,
                      generate_part(generator, pattern->type, list, start, end, ANY_REGISTER), failed);
    }
}

static void generate_alternatives(Generator *generator, const Node *pattern, uint32_t value, Label failed)
{
    Emitter *out = generator->out;
    Label matched = emit_open(out, OP_BLOCK);
    const Node *item = pattern->items;
    for (; item->next; item = item->next) {
        generate_test(generator, item, value, emit_open(out, OP_BLOCK));
        EMIT(out, OP_BRANCH, matched);
        emit_end(out);
    }
    generate_test(generator, item, value, failed);
    emit_end(out);
}

/* Branches unless `value op constant`. */
static void generate_compare(Generator *generator, uint32_t value, TokenKind op, const Node *constant,
                             Label failed)
{
    uint32_t other = generate(generator, constant, ANY_REGISTER);
    EMIT(generator->out, OP_BRANCH_NOT, failed,
         generate_operation(generator, op, constant->type, value, other, ANY_REGISTER));
}

static void generate_option_test(Generator *generator, const Node *pattern, uint32_t value, Label failed)
{
    Emitter *out = generator->out;
    uint32_t inside = emit_register(out, pattern->type->arguments[0]);
    if (pattern->kind == NODE_SOME) {
        EMIT(out, OP_UNWRAP, failed, inside, value);
        if (pattern->items)
            generate_test(generator, pattern->items, inside, failed);
    } else {
        Label empty = emit_open(out, OP_BLOCK);
        EMIT(out, OP_UNWRAP, empty, inside, value);
        EMIT(out, OP_BRANCH, failed);
        emit_end(out);
    }
}

static void generate_test(Generator *generator, const Node *pattern, uint32_t value, Label failed)
{
    Emitter *out = generator->out;
    if (out->dead)
        return;
    switch (pattern->kind) {
    case NODE_WILDCARD:
        break;
    case NODE_BINDER:
        generate_binder(generator, pattern, value, false);
        break;
    case NODE_TYPED:
        if (pattern->flags & NODE_TESTS) {
            const Ty *type = pattern->pattern->type;
            uint32_t held = emit_register(out, type);
            /* No instruction needs this import. Without it, a library could drop the interface and leave a
             * test that never matches. */
            if (type->entity->library != generator->compiler->own && !ty_is(type, ENTITY_INTERFACE))
                generate_conversion(generator, type, pattern->type);
            EMIT(out, OP_CAST, failed, held,
                 generate_use(generator, IMPORT_TEST, type->entity, type->arguments), value);
            value = held;
        } else if (pattern->pattern->type != pattern->type) {
            uint32_t converted = emit_register(out, pattern->pattern->type);
            EMIT(out, OP_CONVERT, converted,
                 generate_conversion(generator, pattern->type, pattern->pattern->type), value);
            value = converted;
        }
        generate_test(generator, pattern->pattern, value, failed);
        break;
    case NODE_TUPLE_PATTERN:
        for (const Node *item = pattern->items; item; item = item->next) {
            if (item->kind != NODE_WILDCARD) {
                uint32_t part = emit_register(out, item->type);
                EMIT(out, OP_ITEM, part, value, item->field);
                generate_test(generator, item, part, failed);
            }
        }
        break;
    case NODE_CASE_PATTERN:
        generate_case(generator, pattern, value, failed);
        break;
    case NODE_RECORD_PATTERN:
        generate_fields(generator, pattern, value, failed);
        break;
    case NODE_LIST_PATTERN:
        generate_list_test(generator, pattern, value, failed);
        break;
    case NODE_SOME:
    case NODE_NONE:
        generate_option_test(generator, pattern, value, failed);
        break;
    case NODE_OR_PATTERN:
        generate_alternatives(generator, pattern, value, failed);
        break;
    case NODE_RANGE:
        generate_compare(generator, value, TOKEN_GREATER_EQUAL, pattern->left, failed);
        generate_compare(generator, value, pattern->op == TOKEN_RANGE ? TOKEN_LESS : TOKEN_LESS_EQUAL,
                         pattern->right, failed);
        break;
    case NODE_BOOL:
        EMIT(out, pattern->number ? OP_BRANCH_NOT : OP_BRANCH_IF, failed, value);
        break;
    default:
        generate_compare(generator, value, TOKEN_EQUAL, pattern, failed);
    }
}

void generate_match(Generator *generator, const Node *pattern, uint32_t value, Label failed)
{
    emit_at(generator->out, pattern->offset);
    generate_shared_registers(generator, pattern);
    generate_test(generator, pattern, value, failed);
}

void generate_bind(Generator *generator, const Node *pattern, uint32_t value)
{
    generate_test(generator, pattern, value, 0);
}

void generate_let(Generator *generator, const Node *node)
{
    const Node *pattern = node->pattern->kind == NODE_TYPED ? node->pattern->pattern : node->pattern;
    if (pattern->kind != NODE_BINDER || !pattern->local->assigned) {
        generate_bind(generator, pattern, generate_stable(generator, node->right));
        return;
    }
    uint32_t value = generate(generator, node->right, emit_register(generator->out, pattern->type));
    if (!generator->out->dead)
        generate_binder(generator, pattern, value, true);
}

void generate_let_test(Generator *generator, const Node *node, Label failed)
{
    bool unwraps = node->right->type->kind == TYPE_OPTION;
    uint32_t value =
        unwraps ? generate(generator, node->right, ANY_REGISTER) : generate_stable(generator, node->right);
    if (unwraps) {
        uint32_t inside = emit_register(generator->out, node->pattern->type);
        EMIT(generator->out, OP_UNWRAP, failed, inside, value);
        value = inside;
    }
    generate_shared_registers(generator, node->pattern);
    generate_test(generator, node->pattern, value, failed);
}

bool generate_reads_mutable(const Node *pattern)
{
    bool found = pattern->kind == NODE_LIST_PATTERN || pattern->kind == NODE_RECORD_PATTERN;
    for (const Node *item = pattern->items; item && !found; item = item->next)
        found = generate_reads_mutable(item);
    return found;
}
