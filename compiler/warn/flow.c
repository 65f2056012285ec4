/* Summarises one function's code. Changing an object that the function made itself is no effect, so it has to
 * know where each value comes from.
 *
 * One pass, which ignores order, puts the registers into classes in two ways (after Steensgaard): those that
 * may hold the same object, and *regions*, whose objects may lead to each other. What is done to a register
 * is charged to the parameters in its class, and if its object was loaded from somewhere, to those in its
 * region.
 *
 * The code may not have been verified, so every operand is checked against its table. */
#include "compiler/warn/effect_state.h"
#include "loader/unit/code.h"

typedef enum { CLASS_OBJECT, CLASS_REGION, CLASS_KIND_COUNT } FlowClass;

enum {
    FLOW_WRITTEN = 1,
    FLOW_DEEP_WRITTEN = 2,
    FLOW_CALLED = 4,
    FLOW_DEEP_CALLED = 8,
    FLOW_LOADED = 16, /* its object may not be a new one, nor a parameter */
};

/* The masks and marks hold at the root of each class. */
typedef struct {
    uint32_t parent[CLASS_KIND_COUNT];
    uint64_t parameters[CLASS_KIND_COUNT];
    uint8_t marks; /* of its CLASS_OBJECT */
    bool inert, function;
} FlowRegister;

/* A closure or a held function. What it does counts only if something here calls a function value. */
typedef struct {
    const Summary *summary;
    const uint32_t *captures;
    uint32_t count;
} FlowClosure;

typedef struct {
    Effects *effects;
    Summary *summary;
    const EffectModule *module;
    Effect effect;
    FlowRegister *registers; /* and one more, for the result */
    uint32_t count;
    VECTOR(FlowClosure) closures;
    bool calls_values;
} Flow;

static FlowRegister *flow_root(const Flow *flow, FlowClass kind, uint32_t at)
{
    FlowRegister *registers = flow->registers;
    while (registers[at].parent[kind] != at)
        at = registers[at].parent[kind] = registers[registers[at].parent[kind]].parent[kind];
    return &registers[at];
}

static void flow_join(const Flow *flow, FlowClass kind, uint32_t a, uint32_t b)
{
    if (kind == CLASS_REGION && (flow->registers[a].inert || flow->registers[b].inert))
        return;
    FlowRegister *kept = flow_root(flow, kind, a), *other = flow_root(flow, kind, b);
    other->parent[kind] = kept->parent[kind];
    kept->parameters[kind] |= other->parameters[kind];
    kept->marks |= kind == CLASS_OBJECT ? other->marks : 0;
}

static void flow_move(const Flow *flow, uint32_t to, uint32_t from)
{
    flow_join(flow, CLASS_OBJECT, to, from);
    flow_join(flow, CLASS_REGION, to, from);
}

static void flow_mark(Flow *flow, uint32_t at, unsigned marks)
{
    flow_root(flow, CLASS_OBJECT, at)->marks |= marks;
    flow->calls_values |= (marks & (FLOW_CALLED | FLOW_DEEP_CALLED)) != 0;
}

static void flow_load(Flow *flow, uint32_t to, uint32_t holder)
{
    flow_mark(flow, to, FLOW_LOADED);
    flow_join(flow, CLASS_REGION, to, holder);
}

static void flow_share(const Flow *flow, uint32_t at)
{
    if (!flow->registers[at].inert)
        flow_root(flow, CLASS_REGION, at)->parameters[CLASS_REGION] |= EFFECT_GLOBALS;
}

/* Puts a register and a list into one region, passing over those that are inert. */
static void flow_gather(const Flow *flow, uint32_t first, const uint32_t *list, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        flow_join(flow, CLASS_REGION, first, list[i]);
        first = flow->registers[first].inert ? list[i] : first;
    }
}

static void flow_pass(Flow *flow, const Effect *callee, uint32_t parameter, uint32_t argument)
{
    uint64_t bit = effect_bit(parameter);
    flow_mark(
        flow, argument,
        (callee->writes & bit ? FLOW_WRITTEN : 0) | (callee->deep_writes & bit ? FLOW_DEEP_WRITTEN : 0) |
            (callee->calls & bit ? FLOW_CALLED : 0) | (callee->deep_calls & bit ? FLOW_DEEP_CALLED : 0));
}

/* Outside std.core these are checks, for which a caller may make the call. */
static bool flow_is_check(const Flow *flow, const Summary *callee)
{
    if (flow->module->core || !callee->module->core || !callee->function)
        return false;
    Str name = callee->function->name;
    return str_equal(name, STR("fail")) || str_equal(name, STR("assert")) ||
           str_equal(name, STR("Op.unwrap")) || str_starts_with(name, STR("Op.assert"));
}

static void flow_call(Flow *flow, uint32_t target, const UnitUse *use, uint32_t *arguments, uint32_t count)
{
    const UnitImport *import = unit_import(flow->module->unit, use->import);
    const Summary *callee = effect_of_import(flow->effects, flow->summary, use->import);
    if (!callee || count != import->member_count || flow_is_check(flow, callee)) {
        flow->effect.acts = true;
        return;
    }
    const Effect *effect = &callee->effect;
    flow->effect.acts |= effect->acts;
    flow->effect.throws |= effect->throws;
    flow->effect.latent |= effect->latent;
    /* The summary does not say where values of the callee's type parameters go. */
    bool links_all = false;
    for (uint32_t i = 0; i < import->generics.count; i++)
        links_all |= !flow->module->inert[use->arguments[i]];
    uint32_t linked = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = i;
        if (at >= callee->member_count || !str_equal(callee->members[at].name, import->members[i].name))
            for (at = 0;
                 at < callee->member_count && !str_equal(callee->members[at].name, import->members[i].name);)
                at++;
        flow->effect.acts |= at == callee->member_count;
        flow_pass(flow, effect, at, arguments[i]);
        /* The standard library can look inside a type parameter, and find a function there. */
        if (at < callee->member_count && flow->registers[arguments[i]].function && callee->function &&
            unit_type(callee->module->unit, callee->members[at].type)->kind == TYPE_PARAMETER)
            flow_mark(flow, arguments[i], FLOW_CALLED);
        if (links_all || (effect->links & effect_bit(at)))
            arguments[linked++] = arguments[i];
    }
    flow_gather(flow, target, arguments, linked);
    flow_mark(flow, target, effect->borrows ? FLOW_LOADED : 0);
    if (effect->links & EFFECT_GLOBALS)
        flow_share(flow, target);
}

static void flow_closure(Flow *flow, uint32_t target, const Summary *code, const uint32_t *captures,
                         uint32_t count)
{
    Arena *arena = &flow->effects->scratch;
    if (!code || count > code->member_count) {
        flow->effect.acts = true;
        return;
    }
    flow_gather(flow, target, captures, count);
    if (code->effect.links & EFFECT_GLOBALS)
        flow_share(flow, target);
    VECTOR_PUSH(
        arena, flow->closures,
        (FlowClosure){code, count ? arena_copy(arena, captures, count * sizeof *captures) : NULL, count});
}

static void flow_run_closures(Flow *flow)
{
    flow->effect.acts |= flow->calls_values && flow->effect.latent;
    for (uint32_t i = 0; i < flow->closures.count; i++) {
        const FlowClosure *closure = &flow->closures.items[i];
        const Effect *effect = &closure->summary->effect;
        uint64_t touched = effect->writes | effect->deep_writes | effect->calls | effect->deep_calls;
        uint32_t given = closure->summary->member_count - closure->count;
        if (!flow->calls_values) {
            flow->effect.latent |= effect->acts || effect->latent || touched;
            continue;
        }
        /* Nothing is known of the arguments that it will be given. */
        flow->effect.acts |=
            effect->acts || effect->latent || given >= EFFECT_LAST_BIT || (touched & (effect_bit(given) - 1));
        flow->effect.throws |= effect->throws;
        for (uint32_t k = 0; k < closure->count; k++)
            flow_pass(flow, effect, given + k, closure->captures[k]);
    }
}

/* A map's note of the row that it last found is a cache, which no caller can see. */
static bool flow_is_hint(const Flow *flow, const UnitUse *use)
{
    return flow->module->core && str_equal(unit_import(flow->module->unit, use->import)->name, STR("recent"));
}

static void flow_step(Flow *flow, const Instruction *instruction)
{
    const uint32_t *operand = instruction->operands;
    const Unit *unit = flow->module->unit;
    switch (instruction->op) {
    case OP_MOVE:
    case OP_WIDEN:
        flow_move(flow, operand[0], operand[1]);
        break;
    case OP_CONVERT:
        flow_move(flow, operand[0], operand[2]);
        break;
    case OP_CAST:
        flow_move(flow, operand[1], operand[3]);
        break;
    case OP_RETURN:
        flow_move(flow, flow->count, operand[0]);
        break;
    case OP_SOME:
        flow_join(flow, CLASS_REGION, operand[0], operand[1]);
        break;
    case OP_TUPLE:
    case OP_LIST:
        flow_gather(flow, operand[0], instruction->list, operand[1]);
        break;
    case OP_ITEM:
    case OP_INDEX:
        flow_load(flow, operand[0], operand[1]);
        break;
    case OP_UNWRAP:
        flow_load(flow, operand[1], operand[2]);
        break;
    case OP_FIELD:
        flow_load(flow, operand[0], operand[2]);
        break;
    case OP_CASE:
        for (uint32_t i = 0; i < operand[3]; i++)
            flow_load(flow, instruction->list[i], operand[2]);
        break;
    case OP_GLOBAL:
    case OP_CATCH:
        flow_mark(flow, operand[0], FLOW_LOADED);
        flow_share(flow, operand[0]);
        break;
    case OP_SET_INDEX:
        flow_mark(flow, operand[0], FLOW_WRITTEN);
        flow_join(flow, CLASS_REGION, operand[0], operand[2]);
        break;
    case OP_SET_FIELD:
        flow_mark(flow, operand[1], flow_is_hint(flow, unit_use(unit, operand[0])) ? 0 : FLOW_WRITTEN);
        flow_join(flow, CLASS_REGION, operand[1], operand[2]);
        break;
    case OP_COPY:
        flow_gather(flow, operand[0], instruction->list, operand[3]);
        flow_join(flow, CLASS_REGION, operand[0], operand[2]);
        break;
    case OP_NEW:
    case OP_CALL:
        flow_call(flow, operand[0], unit_use(unit, operand[1]), instruction->list, operand[2]);
        break;
    case OP_CALL_VALUE:
        flow_mark(flow, operand[1], FLOW_CALLED);
        flow_load(flow, operand[0], operand[1]);
        flow_gather(flow, operand[1], instruction->list, operand[2]);
        break;
    case OP_HOLD:
        flow_closure(flow, operand[0],
                     effect_of_import(flow->effects, flow->summary, unit_use(unit, operand[1])->import), NULL,
                     0);
        break;
    case OP_CLOSURE:
        flow_closure(flow, operand[0], effect_of_function(flow->effects, flow->summary, operand[1]),
                     instruction->list, operand[2]);
        break;
    case OP_THROW:
        /* std.core throws only when it is misused. */
        flow->effect.throws = true;
        flow->effect.acts |= !flow->module->core;
        break;
    default:
        /* Up to `unreachable`, the rest compute or steer. */
        flow->effect.acts |= instruction->op == OP_SET_GLOBAL || instruction->op == OP_INIT_GLOBAL ||
                             instruction->op > OP_UNREACHABLE;
    }
}

static bool flow_is_in_range(const Flow *flow, const Instruction *instruction)
{
    const Unit *unit = flow->module->unit;
    const char *letters = code_operands(instruction->op);
    for (uint32_t i = 0; letters[i]; i++) {
        uint32_t operand = instruction->operands[i];
        if (((letters[i] == 'd' || letters[i] == 'r') && operand >= flow->count) ||
            (letters[i] == 'u' && operand >= unit->uses.count) ||
            (letters[i] == 'f' && operand >= unit->functions.count))
            return false;
        for (uint32_t k = 0; (letters[i] == 'D' || letters[i] == 'R') && k < operand; k++)
            if (instruction->list[k] >= flow->count)
                return false;
    }
    return true;
}

/* Reads the types at the start of the code. False if they are malformed. */
static bool flow_start(Flow *flow, Reader *reader)
{
    const UnitFunction *function = flow->summary->function;
    const Unit *unit = flow->module->unit;
    uint32_t locals = code_read_u32(reader);
    if (locals > function->code.size)
        return false;
    flow->count = function->parameter_count + locals;
    flow->registers = ARENA_ARRAY(&flow->effects->scratch, FlowRegister, flow->count + 1);
    for (uint32_t i = 0; i <= flow->count; i++) {
        bool parameter = i < function->parameter_count;
        uint32_t type = parameter         ? function->parameters[i].type
                        : i < flow->count ? code_read_u32(reader)
                                          : function->result;
        if (type >= unit->types.count)
            return false;
        bool inert = flow->module->inert[type];
        uint64_t bit = parameter && !inert ? effect_bit(i) : 0;
        flow->registers[i] = (FlowRegister){.parent = {i, i},
                                            .parameters = {bit, bit},
                                            .inert = inert,
                                            .function = unit_type(unit, type)->kind == TYPE_FUNCTION};
    }
    return true;
}

/* Charges what was done to each class to the parameters. */
static void flow_finish(Flow *flow)
{
    Effect *effect = &flow->effect;
    for (uint32_t i = 0; i <= flow->count; i++) {
        const FlowRegister *object = flow_root(flow, CLASS_OBJECT, i);
        uint64_t own = object->parameters[CLASS_OBJECT];
        uint64_t region = flow_root(flow, CLASS_REGION, i)->parameters[CLASS_REGION];
        unsigned marks = object->marks;
        effect->writes |= marks & FLOW_WRITTEN ? own : 0;
        effect->calls |= marks & FLOW_CALLED ? own : 0;
        bool loaded = marks & FLOW_LOADED;
        effect->deep_writes |= (marks & FLOW_DEEP_WRITTEN) || (loaded && (marks & FLOW_WRITTEN)) ? region : 0;
        effect->deep_calls |= (marks & FLOW_DEEP_CALLED) || (loaded && (marks & FLOW_CALLED)) ? region : 0;
        if (i == flow->count || (region & (region - 1)))
            effect->links |= region;
        if (i == flow->count)
            effect->borrows = loaded || own || object->inert;
    }
    effect->acts |= ((effect->deep_writes | effect->deep_calls) & EFFECT_GLOBALS) != 0;
}

Effect flow_read(Effects *effects, Summary *summary)
{
    arena_reset(&effects->scratch);
    /* Any arithmetic or index may throw, but std.core has made sure of its own. */
    Flow flow = {.effects = effects,
                 .summary = summary,
                 .module = summary->module,
                 .effect.throws = !summary->module->core};
    Reader reader = code_reader(summary->function->code);
    uint32_t list[LIMIT_OPERANDS];
    if (!flow_start(&flow, &reader))
        return (Effect){.acts = true};
    while (reader.at < reader.end && !flow.effect.acts) {
        Instruction instruction;
        if (!code_read(&reader, &instruction, list) || !flow_is_in_range(&flow, &instruction))
            return (Effect){.acts = true};
        flow_step(&flow, &instruction);
    }
    flow_run_closures(&flow);
    flow_finish(&flow);
    return flow.effect;
}
