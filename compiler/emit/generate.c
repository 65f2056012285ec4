/* Generates each function, and the expressions that build values and make calls. */
#include "compiler/emit/generate.h"

#include "compiler/check/bound.h"

/* A longer list literal is built by pushing, which needs no register for each item. */
enum { LONGEST_LIST = 256 };

uint32_t generate_target(Generator *generator, const Ty *type, uint32_t target)
{
    return target < NO_REGISTER ? target : emit_register(generator->out, type);
}

uint32_t generate_move(Generator *generator, uint32_t target, uint32_t source)
{
    if (target >= NO_REGISTER || target == source)
        return source;
    EMIT(generator->out, OP_MOVE, target, source);
    return target;
}

uint32_t generate_unit(Generator *generator, uint32_t target)
{
    if (target == NO_REGISTER)
        return target;
    target = generate_target(generator, generator->compiler->simple[TYPE_TUPLE], target);
    EMIT(generator->out, OP_TUPLE, target, 0);
    return target;
}

uint32_t generate_int(Generator *generator, int64_t value)
{
    uint32_t target = emit_register(generator->out, generator->compiler->simple[TYPE_INT]);
    emit_constant(generator->out, OP_INT, target, (uint64_t)value);
    return target;
}

uint32_t generate_stable(Generator *generator, const Node *node)
{
    bool changes = node->kind == NODE_LOCAL && node->local->assigned;
    return generate(generator, node, changes ? emit_register(generator->out, node->type) : ANY_REGISTER);
}

/* Code that is never run must not make the unit depend on anything. */
static uint32_t generate_reference(Generator *generator, const Reference *reference,
                                   const Ty *const *arguments)
{
    return generator->out->dead ? 0 : tables_use(generator->compiler, reference, arguments);
}

uint32_t generate_use(Generator *generator, ImportKind kind, Entity *entity, const Ty *const *arguments)
{
    return generate_reference(generator, &(Reference){.kind = kind, .entity = entity}, arguments);
}

uint32_t generate_conversion(Generator *generator, const Ty *from, const Ty *interface)
{
    Reference reference = {.kind = IMPORT_CONVERT,
                           .entity = from->entity,
                           .type = ty_listed(generator->compiler, from, interface->entity)};
    return generate_reference(generator, &reference, from->arguments);
}

uint32_t generate_core_call(Generator *generator, Str name, const Ty *const *arguments, uint32_t target)
{
    Entity *callee = library_core(generator->compiler, name);
    if (generator->out->dead) {
        generator->out->operands.count -= callee->slot_count;
        return 0;
    }
    Reference reference = {.kind = IMPORT_CALL, .entity = callee, .slot_count = callee->slot_count};
    target = generate_target(generator, ty_substitute(generator->compiler, callee->type, arguments), target);
    EMIT(generator->out, OP_CALL, target, generate_reference(generator, &reference, arguments),
         callee->slot_count);
    return target;
}

uint32_t generate_concat(Generator *generator, uint32_t count, uint32_t target)
{
    const Ty *string = generator->compiler->simple[TYPE_STRING];
    for (; count > LIMIT_OPERANDS; count -= LIMIT_OPERANDS - 1) {
        uint32_t tail = emit_register(generator->out, string);
        EMIT(generator->out, OP_CONCAT, tail, LIMIT_OPERANDS);
        emit_push(generator->out, tail);
    }
    target = generate_target(generator, string, target);
    EMIT(generator->out, OP_CONCAT, target, count);
    return target;
}

static uint32_t generate_template(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    uint32_t count = 0;
    for (const Node *item = node->items; item; item = item->next, count++) {
        emit_push(out, generate_stable(generator, item));
        emit_at(out, item->offset);
        if (item->type->kind != TYPE_STRING)
            emit_push(out, generate_core_call(generator, STR("str"), &item->type, ANY_REGISTER));
    }
    return count == 1 ? generate_move(generator, target, out->operands.items[--out->operands.count])
                      : generate_concat(generator, count, target);
}

/* Pushes the value of each item. Returns how many there are. */
static uint32_t generate_items(Generator *generator, const Node *items)
{
    uint32_t count = 0;
    for (const Node *item = items; item; item = item->next, count++)
        emit_push(generator->out, generate(generator, item, ANY_REGISTER));
    return count;
}

/* A map, or a long list: starts empty, then takes its items one by one. */
static uint32_t generate_by_adding(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    const Ty *type = node->type;
    uint32_t parts[2], ignored = emit_register(out, generator->compiler->simple[TYPE_TUPLE]);
    target = generate_target(generator, type, target);
    if (node->kind == NODE_MAP)
        EMIT(out, OP_NEW, target, generate_use(generator, IMPORT_CONSTRUCT, type->entity, type->arguments),
             0);
    else
        EMIT(out, OP_LIST, target, 0);
    for (uint32_t i = 0; i < type->count; i++)
        parts[i] = emit_register(out, type->arguments[i]);
    for (const Node *item = node->items; item;) {
        emit_push(out, target);
        for (uint32_t i = 0; i < type->count; i++, item = item->next)
            emit_push(out, generate(generator, item, parts[i]));
        generate_core_call(generator, node->kind == NODE_MAP ? STR("Op.map_set") : STR("List.push"),
                           type->arguments, ignored);
    }
    return target;
}

/* Puts the arguments on top of the stack, which were evaluated as written, in the order of their slots. So
 * calls that differ only in that order share an import. */
static void generate_sort_arguments(Generator *generator, const Node *node, uint32_t count)
{
    uint32_t *slots = generator->slots, sorted = node->left != NULL;
    uint32_t *values = generator->out->operands.items + generator->out->operands.count - count;
    slots[0] = 0;
    for (const Node *item = node->items; item; item = item->next, sorted++) {
        uint32_t at = sorted, value = values[at];
        for (; at > 0 && slots[at - 1] > item->field; at--) {
            slots[at] = slots[at - 1];
            values[at] = values[at - 1];
        }
        slots[at] = item->field;
        values[at] = value;
    }
}

static uint32_t generate_call(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    Entity *callee = node->call->callee;
    bool builds = node->kind == NODE_CONSTRUCT;
    if (generate_is_explained(generator->compiler, node))
        return generate_assert(generator, node, target);
    bool copies = builds && node->right, diverges = node->type->kind == TY_NEVER;
    uint32_t original = copies ? generate(generator, node->right, ANY_REGISTER) : 0;
    if (node->left)
        emit_push(out, generate(generator, node->left, ANY_REGISTER));
    uint32_t count = (node->left != NULL) + generate_items(generator, node->items);
    if (count)
        generate_sort_arguments(generator, node, count);
    emit_at(out, node->offset);
    Reference reference = {copies   ? IMPORT_COPY
                           : builds ? IMPORT_CONSTRUCT
                                    : IMPORT_CALL,
                           callee, generator->slots, count, NULL};
    target = tables_relies_on_never(callee)
                 ? emit_never(out)
                 : generate_target(generator, node->type, diverges ? ANY_REGISTER : target);
    uint32_t use = generate_reference(generator, &reference, node->call->arguments);
    if (copies)
        EMIT(out, OP_COPY, target, use, original, count);
    else if (node->left && node->left->type->kind == TYPE_PARAMETER)
        EMIT(out, OP_CALL_BOUND, target, use, count);
    else
        EMIT(out, builds ? OP_NEW : OP_CALL, target, use, count);
    if (diverges)
        EMIT(out, OP_UNREACHABLE);
    return target;
}

/* The same order for a call of a function value, which has all its arguments. */
static void generate_place_arguments(Generator *generator, const Node *node, uint32_t count)
{
    uint32_t *values = generator->out->operands.items + generator->out->operands.count - count, at = 0;
    for (const Node *item = node->items; item; item = item->next)
        generator->slots[item->field] = values[at++];
    memcpy(values, generator->slots, count * sizeof *values);
}

/* An instruction whose operands are its target, then `first` unless that is NO_REGISTER, then a list. */
static uint32_t generate_with_list(Generator *generator, const Node *node, Opcode op, uint32_t first,
                                   uint32_t target)
{
    uint32_t count =
        op == OP_CLOSURE ? node->closure->captures.count : generate_items(generator, node->items);
    if (op == OP_CALL_VALUE && count)
        generate_place_arguments(generator, node, count);
    for (uint32_t i = 0; op == OP_CLOSURE && i < count; i++)
        emit_push(generator->out, node->closure->captures.items[i]->reg);
    emit_at(generator->out, node->offset);
    bool diverges = node->type->kind == TY_NEVER;
    target = diverges ? emit_never(generator->out) : generate_target(generator, node->type, target);
    EMIT(generator->out, op, target, first == NO_REGISTER ? count : first, count);
    if (diverges)
        EMIT(generator->out, OP_UNREACHABLE);
    return target;
}

/* An instruction with a target and up to two more operands. */
static uint32_t generate_simple(Generator *generator, const Node *node, Opcode op, uint32_t a, uint32_t b,
                                uint32_t target)
{
    emit_at(generator->out, node->offset);
    target = generate_target(generator, node->type, target);
    EMIT(generator->out, op, target, a, b);
    return target;
}

static uint32_t generate_number(Generator *generator, const Node *node, uint32_t target)
{
    /* A float's bits are read through the union. */
    target = generate_target(generator, node->type, target);
    emit_constant(generator->out, node->kind == NODE_INT ? OP_INT : OP_FLOAT, target, (uint64_t)node->number);
    return target;
}

static uint32_t generate_hold(Generator *generator, const Node *node, uint32_t target)
{
    Entity *function = node->call->callee;
    uint32_t count = node->type->count - 1U;
    Reference reference = {.kind = IMPORT_HOLD, .entity = function, .slot_count = count};
    if (function->type->kind == TY_NEVER && ty_is_unit(node->type->arguments[count]))
        reference.type = node->type->arguments[count];
    return generate_simple(generator, node, OP_HOLD,
                           generate_reference(generator, &reference, node->call->arguments), 0, target);
}

static uint32_t generate_convert(Generator *generator, const Node *node, uint32_t target)
{
    uint32_t value = generate(generator, node->right, ANY_REGISTER);
    const Ty *from = node->right->type;
    if (from->kind == TYPE_PARAMETER) {
        from = bound_leading_to(generator->compiler, from, node->type);
        if (from == node->type)
            return generate_simple(generator, node, OP_WIDEN, value, 0, target);
        uint32_t widened = emit_register(generator->out, from);
        EMIT(generator->out, OP_WIDEN, widened, value);
        value = widened;
    }
    return generate_simple(generator, node, OP_CONVERT, generate_conversion(generator, from, node->type),
                           value, target);
}

static uint32_t generate_unwrap(Generator *generator, const Node *node, uint32_t target)
{
    emit_push(generator->out, generate(generator, node->left, ANY_REGISTER));
    emit_at(generator->out, node->offset);
    return generate_core_call(generator, STR("Op.unwrap"), &node->type, target);
}

uint32_t generate(Generator *generator, const Node *node, uint32_t target)
{
    if (generator->out->dead)
        return 0;
    emit_at(generator->out, node->offset);
    switch (node->kind) {
    case NODE_BOOL:
        return generate_simple(generator, node, OP_BOOL, (uint32_t)node->number, 0, target);
    case NODE_INT:
    case NODE_FLOAT:
        return generate_number(generator, node, target);
    case NODE_STRING:
        return generate_simple(generator, node, OP_STRING, tables_string(generator->compiler, *node->text), 0,
                               target);
    case NODE_TEMPLATE:
        return generate_template(generator, node, target);
    case NODE_LIST:
    case NODE_MAP:
        if (node->kind == NODE_MAP || node_count(node->items) > LONGEST_LIST)
            return generate_by_adding(generator, node, target);
        return generate_with_list(generator, node, OP_LIST, NO_REGISTER, target);
    case NODE_TUPLE:
        return node->items ? generate_with_list(generator, node, OP_TUPLE, NO_REGISTER, target)
                           : generate_unit(generator, target);
    case NODE_NONE:
        return generate_simple(generator, node, OP_NONE, 0, 0, target);
    case NODE_SOME:
        return generate_simple(generator, node, OP_SOME, generate(generator, node->right, ANY_REGISTER), 0,
                               target);
    case NODE_ITEM:
        return generate_simple(generator, node, OP_ITEM, generate(generator, node->left, ANY_REGISTER),
                               (uint32_t)node->number, target);
    case NODE_LENGTH:
        return generate_simple(generator, node, OP_LENGTH, generate(generator, node->left, ANY_REGISTER), 0,
                               target);
    case NODE_UNARY:
        return generate_simple(generator, node, node->op == TOKEN_MINUS ? OP_NEG : OP_NOT,
                               generate(generator, node->right, ANY_REGISTER), 0, target);
    case NODE_BINARY:
        return generate_binary(generator, node, target);
    case NODE_LOGICAL:
        return generate_logical(generator, node, target);
    case NODE_SLICE:
        return generate_slice(generator, node, target);
    case NODE_OPTIONAL:
        return generate_optional(generator, node, target);
    case NODE_UNWRAP:
        return generate_unwrap(generator, node, target);
    case NODE_LOCAL:
    case NODE_GLOBAL:
    case NODE_FIELD:
    case NODE_INDEX:
        return generate_read(generator, node, target);
    case NODE_CALL:
        return generate_with_list(generator, node, OP_CALL_VALUE,
                                  generate(generator, node->left, ANY_REGISTER), target);
    case NODE_CALL_NAMED:
    case NODE_CONSTRUCT:
        return generate_call(generator, node, target);
    case NODE_CLOSURE:
        return generate_with_list(generator, node, OP_CLOSURE, node->closure->index, target);
    case NODE_HOLD:
        return generate_hold(generator, node, target);
    case NODE_CONVERT:
        return generate_convert(generator, node, target);
    default:
        return generate_control(generator, node, target);
    }
}

static void generate_function(Generator *generator, const Routine *body, UnitFunction *function)
{
    generator->body = body;
    generator->result = ANY_REGISTER;
    generator->compiler->generics = body->generics;
    generator->compiler->place = body->offset;
    emit_start(generator->out, function);
    generator->marks.count = generator->locals = 0;
    uint32_t parameter = 0;
    for (const Node *pattern = body->parameters; pattern; pattern = pattern->next)
        generate_bind(generator, pattern, parameter++);
    /* The function that made this closure is finished, so its locals can take new registers. */
    for (uint32_t i = 0; i < body->captures.count; i++) {
        body->captures.items[i]->reg = parameter++;
        generate_mark_local(generator, body->captures.items[i]);
    }
    generate_mark_statement(generator, body->code);
    generate_return(generator, body->code);
    emit_finish(generator->out, function);
}

void generate_module(Compiler *compiler)
{
    Allocator allocator = compiler->arena->allocator;
    Emitter out = {.compiler = compiler,
                   .code.allocator = allocator,
                   .lines.allocator = allocator,
                   .types.allocator = allocator};
    Generator *generator = ARENA_NEW(compiler->arena, Generator);
    generator->compiler = compiler;
    generator->out = &out;
    tables_add_definitions(compiler);
    Text marks = {.allocator = allocator};
    for (uint32_t i = 0; i < compiler->bodies.count; i++) {
        if (!compiler->bodies.items[i]->code)
            continue;
        generate_function(generator, compiler->bodies.items[i], &compiler->unit.functions.items[i]);
        if (generator->marks.count)
            marks_write(&marks, i, generator->marks.items, generator->marks.count);
    }
    compiler->unit.marks = str_copy(compiler->arena, text_str(&marks));
    text_free(&marks);
    emit_free(&out);
}
