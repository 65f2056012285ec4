/* The validator: whether a body obeys the rules in vm/ir/ir.h. A build with checks runs it after each pass,
 * so that a fault is found in the pass that made it, not in the machine code that came of it. */
#include "vm/ir/passes.h"
#include "vm/state.h"

#ifdef LANG_CHECKS

typedef struct {
    const Builder *builder;
    const Body *body;
    const char *pass;
    uint32_t at;         /* the node at hand */
    uint32_t *positions; /* by label: 1 + the position of its node, or 0 */
    uint32_t *loop_ends; /* by node: the last that leads back to it, or 0 */
} Validator;

static void validate(const Validator *v, bool holds, const char *rule)
{
    if (holds)
        return;
    const Function *function = v->builder->function;
    dump_body(v->builder);
    (void)fprintf(stderr, "after %s, node %u of %.*s.%.*s breaks the rule that %s\n", v->pass,
                  (unsigned)v->at, STR_ARG(function->module->unit.name), STR_ARG(function->row->name), rule);
    abort();
}

/* Outputs, `=`, then inputs: `i` an int, `f` a float, `r` a reference, `p` that or a pointer, `?` anything,
 * and `*` any number more. */
static const char *validate_signature(const IrNode *node)
{
    bool floats = ir_compares_floats(node->condition), addresses = ir_compares_addresses(node->condition);
    /* clang-format off */
    switch (node->op) {
    case IR_LABEL: case IR_JUMP: case IR_TRAP: case IR_POLL: return "=";
    case IR_FNEG: case IR_FABS: case IR_FSQRT:               return "f=f";
    case IR_MOVE: case IR_BITCAST:                           return "?=?";
    case IR_BRANCH:      return floats ? "=ff" : addresses ? "=pp" : "=ii";
    case IR_COMPARE:     return floats ? "i=ff" : addresses ? "i=pp" : "i=ii";
    case IR_SELECT:      return floats ? "?=ff??" : addresses ? "?=pp??" : "?=ii??";
    case IR_SWITCH:      return "=i";
    case IR_RETURN:      return "=*";
    case IR_THROW:       return "=rr";
    case IR_CATCH:       return node->out_count == 1 ? "r=" : "rr=";
    case IR_TO_FLOAT:    return "f=i";
    case IR_TRUNCATE:    return "i=f";
    case IR_LOAD:        return "?=p";
    case IR_STORE:       return "=p?";
    case IR_GET:         return "?=ri";
    case IR_SET:         return "=ri?";
    case IR_PUSH:        return "=r?";
    case IR_CHECK_INDEX: return "=ii";
    case IR_TAG:         return "i=r";
    case IR_NEW:         return "r=?*";
    case IR_CALL_METHOD: return "*=r*";
    case IR_CALL_VALUE:  return "*=?*";
    default:             return ir_is_call(node) ? "*=*" : ir_is(node, FLOATS) ? "f=ff" : "i=ii";
    }
    /* clang-format on */
}

static SlotClass validate_class(const Validator *v, Value value)
{
    validate(v, value > 0 && value < v->body->values.count, "operands exist");
    return ir_info(v->body, value)->class;
}

/* Returns the letters that follow those of the values. */
static const char *validate_values(const Validator *v, const char *letters, const Value *values,
                                   uint32_t count)
{
    static const char class_letters[][4] = {
        [CLASS_INT] = "i?", [CLASS_FLOAT] = "f?", [CLASS_REFERENCE] = "rp?", [CLASS_POINTER] = "p?"};
    for (uint32_t i = 0; i < count; i++) {
        const char *fitting = class_letters[validate_class(v, values[i])];
        if (*letters == '*')
            continue;
        validate(v, *letters && strchr(fitting, *letters),
                 "operands are of the operation's number and class");
        letters++;
    }
    letters += *letters == '*';
    validate(v, !*letters || *letters == '=', "no operand is missing");
    return letters + (*letters == '=');
}

static void validate_operands(const Validator *v, const IrNode *node)
{
    validate(v, node->in == node->out + node->out_count, "the inputs follow the outputs");
    validate_values(v, validate_values(v, validate_signature(node), node->out, node->out_count), node->in,
                    node->in_count);
    for (uint32_t i = 0; i < node->out_count; i++)
        validate(v, !ir_info(v->body, node->out[i])->constant, "no constant is assigned");
    if (node->op == IR_MOVE)
        validate(v, validate_class(v, node->out[0]) == validate_class(v, node->in[0]),
                 "a move keeps its class");
    if (node->op == IR_RETURN)
        validate(v, node->in_count == v->builder->function->result->width, "a return gives the whole result");
    if (node->op == IR_CALL)
        validate(v, node->in_count == ((const Function *)node->target)->parameters->width,
                 "a call gives each parameter");
    if ((ir_is(node, WRITES) || node->op == IR_PUSH) && validate_class(v, node->in[0]) == CLASS_REFERENCE &&
        validate_class(v, node->in[node->in_count - 1]) == CLASS_REFERENCE)
        validate(v, node->flags & NODE_BARRIER, "storing a reference in an object has a barrier");
}

static uint32_t validate_position(const Validator *v, IrLabel label)
{
    validate(v, label < v->body->label_count && v->positions[label], "each label that is named exists");
    return v->positions[label] - 1;
}

/* `last_poll` is the position of the latest so far. */
static void validate_edges(Validator *v, const IrNode *node, uint32_t last_poll, bool arranged)
{
    const IrNode *nodes = v->body->nodes.items;
    const Switch *table = node->op == IR_SWITCH ? node->target : NULL;
    for (uint32_t i = 0; table && i < table->count; i++)
        validate(v, validate_position(v, table->labels[i]) > v->at, "a switch leads forwards");
    if (node->handler && ir_throws(node)) {
        uint32_t handler = validate_position(v, node->handler);
        validate(v, handler > v->at && nodes[handler + 1].op == IR_CATCH, "a handler is a later CATCH");
    }
    if (!node->label || node->op == IR_LABEL)
        return;
    uint32_t target = validate_position(v, node->label);
    if (target > v->at || node->op == IR_POLL)
        return;
    v->loop_ends[target] = v->at;
    if (arranged && v->builder->tier == TIER_METERED)
        validate(v, last_poll > target, "each round of a loop has a poll");
    else if (v->builder->tier != TIER_MACHINE)
        validate(v, nodes[target + 1].op == IR_POLL, "a poll follows the head of each loop");
}

/* Finds for each node the head of its innermost loop. Every jump to the node must come from after that. */
static void validate_loop_entries(Validator *v, uint32_t *heads, uint32_t *open)
{
    const IrNode *nodes = v->body->nodes.items;
    for (uint32_t at = 0, depth = 0; at < v->body->nodes.count; at++) {
        while (depth && v->loop_ends[open[depth - 1]] < at)
            depth--;
        heads[at] = depth ? open[depth - 1] : 0;
        if (v->loop_ends[at])
            open[depth++] = at;
    }
    for (v->at = 0; v->at < v->body->nodes.count; v->at++)
        if (nodes[v->at].op == IR_JUMP || nodes[v->at].op == IR_BRANCH)
            validate(v, heads[validate_position(v, nodes[v->at].label)] <= v->at,
                     "a loop is entered only through its head");
}

static void validate_nodes(Validator *v, bool arranged)
{
    const IrNode *nodes = v->body->nodes.items;
    uint32_t count = v->body->nodes.count, last_poll = 0;
    validate(v, count > 0 && ir_is(&nodes[count - 1], ENDS), "control does not run off the end");
    for (v->at = 0; v->at < count; v->at++) {
        IrLabel label = nodes[v->at].label;
        if (nodes[v->at].op != IR_LABEL)
            continue;
        validate(v, label > 0 && label < v->body->label_count && !v->positions[label], "a label is set once");
        v->positions[label] = v->at + 1;
    }
    for (v->at = 0; v->at < count; v->at++) {
        const IrNode *node = &nodes[v->at];
        validate(v, !(node->flags & NODE_DEAD), "dead nodes are swept");
        if (!arranged && v->at + 1 < count && (node->op == IR_BRANCH || ir_is(node, ENDS)))
            validate(v, node[1].op == IR_LABEL, "a label follows each node that branches or ends");
        last_poll = node->op == IR_POLL ? v->at : last_poll;
        validate_operands(v, node);
        validate_edges(v, node, last_poll, arranged);
    }
}

/* Its memory is the C library's, so that a host sees the same allocations with checks as without. */
void validate_body(const Builder *builder, const char *pass, bool arranged)
{
    const Body *body = &builder->body;
    Arena arena = {0};
    Validator v = {.builder = builder,
                   .body = body,
                   .pass = pass,
                   .positions = ARENA_ARRAY(&arena, uint32_t, body->label_count),
                   .loop_ends = ARENA_ARRAY(&arena, uint32_t, body->nodes.count)};
    uint32_t *heads = ARENA_ARRAY(&arena, uint32_t, body->nodes.count);
    uint32_t *open = ARENA_ARRAY(&arena, uint32_t, body->nodes.count);
    /* A pass that has failed leaves its body half made. */
    if (!arena.failed && !builder->arena.failed && !builder->vm->failed) {
        validate_nodes(&v, arranged);
        if (!arranged)
            validate_loop_entries(&v, heads, open);
    }
    arena_free(&arena);
}

#endif
