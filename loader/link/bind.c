/* The rules of linking: what may serve each kind of import. Everything goes by name, and types are compared
 * as the linked program has them, never by hash. docs/linking.md lists what follows from these rules. */
#include "base/compact.h"
#include "loader/link/state.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"

/* Below this many cases, a search beats building a table. */
enum { FEW_CASES = 16 };

static Arena *bind_arena(const Check *check)
{
    return &check->linker->program->arena;
}

/* Fails without a word, for what follows from a problem that is reported elsewhere. */
static bool bind_give_up(Check *check)
{
    check->failed = check->linker->attempt.incomplete = true;
    return false;
}

/* Whether two names are equal, as one step of a search. */
static bool bind_same_name(Check *check, Str a, Str b)
{
    link_charge(check->linker, 1 + (a.size == b.size ? 2 + a.size / 32 : 0));
    return str_equal(a, b);
}

static bool bind_has_time(Check *check)
{
    return link_is_lazy(check->linker, check->module) || link_charge(check->linker, 1) || bind_give_up(check);
}

/* Types */

const Type *bind_type(Check *check, Module *module, uint32_t type, const Type *instance)
{
    Program *program = check->linker->program;
    const Type *written = bind_has_time(check) ? type_of_unit(program, module, type) : NULL;
    if (!written) {
        link_charge(check->linker, LIMIT_TYPE_SIZE);
        bind_give_up(check);
        return NULL;
    }
    if (!instance)
        return written;
    link_charge(check->linker, 16 * (uint64_t)written->size);
    const Type *result = type_substitute(program, written, instance->arguments);
    if (!result)
        refusal_reason(check, NULL, "a type in it passes the limits on types");
    return result;
}

void bind_same_type(Check *check, Str what, uint32_t expected, const Type *found)
{
    const Type *wanted = bind_type(check, check->module, expected, NULL);
    if (wanted && found && wanted != found)
        refusal_types_differ(check, what, wanted, found);
}

const Interfaces *bind_interfaces(Check *check, Module *module, uint32_t declaration)
{
    Linker *linker = check->linker;
    const Interfaces *list = bind_has_time(check)
                                 ? interfaces_of(linker->program, module, declaration, &linker->attempt.steps)
                                 : NULL;
    if (!list)
        bind_give_up(check);
    return list;
}

/* Compares a type of the import with one of the unit where the search ended. */
static void bind_compare(Check *check, Str what, uint32_t expected, uint32_t found, const Type *through)
{
    bind_same_type(check, what, expected, bind_type(check, check->found, found, through));
}

/* Searches */

static bool bind_gone(Check *check, const char *what, Str name)
{
    refusal_reason(check, "restore it", "%s`%.*s` is gone", what, STR_ARG(name));
    return false;
}

static bool bind_is_visible(Check *check, bool exported, Str name)
{
    /* A scope's copy of a module has its types from the first. */
    bool visible = exported || check->found == check->module || check->linker->options.sees_private ||
                   (check->module->embedded && check->module->scope);
    if (!visible)
        refusal_reason(check, "make it public again", "`%.*s` is now private", STR_ARG(name));
    return visible;
}

static bool bind_wrong_kind(Check *check)
{
    const char *keyword = signature_keyword(&check->found->unit, check->symbol);
    refusal_reason(check, "restore it", "`%.*s` is now declared with `%s`", STR_ARG(check->import->name),
                   keyword);
    return false;
}

/* Finds an import that has no owner. It follows re-exports as link_find does, but keeps the place where the
 * search ends, for the refusal. */
static bool bind_find_symbol(Check *check, SymbolKind kind)
{
    Str name = check->import->name;
    Module *next = check->module->modules[check->import->module];
    do {
        link_charge(check->linker, 16 + name.size / 8);
        if (!next || !bind_has_time(check))
            return bind_give_up(check);
        check->found = next;
        check->exists = unit_find(&next->unit, name, &check->symbol);
        if (!check->exists)
            return bind_gone(check, "", name);
        if (check->symbol.kind == SYMBOL_ALIAS)
            next = next->modules[next->unit.aliases.items[check->symbol.index].module];
    } while (check->symbol.kind == SYMBOL_ALIAS);
    check->found = border_declarer(check->found, check->symbol);
    if (!bind_is_visible(check, signature_info(&check->found->unit, check->symbol).exported, name))
        return false;
    return check->symbol.kind == kind || bind_wrong_kind(check);
}

static const UnitDeclaration *bind_find_owner(Check *check)
{
    const Binding *owner = program_binding(check->linker->program, check->module, check->import->owner);
    if (!owner) {
        bind_give_up(check);
        return NULL;
    }
    check->found = owner->module;
    check->exists = true;
    check->symbol = (Symbol){SYMBOL_DECLARATION, owner->index};
    return &owner->module->unit.declarations.items[owner->index];
}

uint32_t bind_find_method(Linker *linker, const Module *module, uint32_t declaration, Str name)
{
    const Unit *unit = &module->unit;
    Arena *arena = &linker->program->arena;
    Str owner = unit->declarations.items[declaration].name;
    size_t size = owner.size + 1 + name.size;
    char small[128], *full = size <= sizeof small ? small : memory_new(&arena->allocator, size);
    link_charge(linker, 16 + size / 4);
    if (!full) {
        arena->failed = true;
        return NO_INDEX;
    }
    memcpy(full, owner.bytes, owner.size);
    full[owner.size] = '.';
    memcpy(full + owner.size + 1, name.bytes, name.size);
    Symbol symbol;
    bool found = unit_find(unit, (Str){full, size}, &symbol) && symbol.kind == SYMBOL_FUNCTION &&
                 unit_function(unit, symbol.index)->owner == declaration;
    if (full != small)
        memory_free(&arena->allocator, full);
    return found ? symbol.index : NO_INDEX;
}

static const Table *bind_case_table(Check *check, const UnitDeclaration *declaration)
{
    Arena *arena = bind_arena(check);
    LinkModule *node = (LinkModule *)check->found;
    if (!node->cases)
        node->cases = ARENA_ARRAY(arena, Table, node->module.unit.declarations.count);
    Table *table = node->cases ? &node->cases[check->symbol.index] : NULL;
    if (!table || table->count)
        return table;
    if (!table_reserve(table, arena, declaration->case_count + 1))
        return NULL;
    for (uint32_t i = 0; i < declaration->case_count; i++)
        table_add(table, arena, declaration->cases[i].name, NULL)->number = i;
    return table;
}

static uint32_t bind_find_case(Check *check, const UnitDeclaration *declaration, Str name)
{
    if (declaration->case_count > FEW_CASES) {
        const Table *table = bind_case_table(check, declaration);
        const TableValue *value = table ? table_find(table, name) : NULL;
        return value ? value->number : NO_INDEX;
    }
    for (uint32_t i = 0; i < declaration->case_count; i++)
        if (str_equal(declaration->cases[i].name, name))
            return i;
    return NO_INDEX;
}

/* Finds an unmarked member, and marks it. The search starts at `guess`, where it is unless things have
 * moved; that also keeps apart the parameters that are all named `_`. */
static uint32_t bind_take_member(Check *check, const Member *members, uint32_t count, Str name,
                                 uint32_t guess)
{
    Linker *linker = check->linker;
    for (uint32_t step = 0, i = guess < count ? guess : 0; step < count;
         step++, i = i + 1 < count ? i + 1 : 0) {
        if (bind_same_name(check, members[i].name, name) && linker->marks[i] != linker->mark) {
            linker->marks[i] = linker->mark;
            return i;
        }
    }
    return NO_INDEX;
}

/* Rules */

static void bind_required(Check *check, const Binding *binding, Str name)
{
    const UnitImport *import = check->import;
    bool in_interface =
        import->owner != NO_INDEX &&
        unit_import(&check->module->unit, import->owner)->declaration_kind == DECLARATION_INTERFACE;
    if (in_interface || binding->through)
        refusal_reason(check, "remove it", "`%.*s` is new, and an interface cannot give it a default",
                       STR_ARG(name));
    else
        refusal_reason(check, "give it a default", "`%.*s` is new or has lost its default, and is not passed",
                       STR_ARG(name));
}

/* Matches the import's members with the parameters or fields that are declared now. */
static void bind_members(Check *check, Binding *binding, const Member *declared, uint32_t count)
{
    Linker *linker = check->linker;
    const UnitImport *import = check->import;
    bool fields =
        import->kind == IMPORT_CONSTRUCT || import->kind == IMPORT_MATCH || import->kind == IMPORT_COPY;
    binding->positions = ARENA_ARRAY(bind_arena(check), uint32_t, import->member_count);
    if (!binding->positions || !link_begin_marks(linker, count)) {
        bind_give_up(check);
        return;
    }
    for (uint32_t i = 0; i < import->member_count && bind_has_time(check); i++) {
        Member member = import->members[i];
        uint32_t position = binding->positions[i] = bind_take_member(check, declared, count, member.name, i);
        if (position == NO_INDEX)
            bind_gone(check, fields ? "the field " : "the parameter ", member.name);
        else if (binding->through && position == 0)
            bind_same_type(check, member.name, member.type, check->receiver);
        else if (bind_is_visible(check, !(declared[position].flags & MEMBER_PRIVATE), member.name))
            bind_compare(check, member.name, member.type, declared[position].type, binding->through);
    }
    if (import->kind == IMPORT_MATCH || import->kind == IMPORT_COPY)
        return;
    link_charge(linker, count);
    for (uint32_t i = 0; i < count; i++)
        if (linker->marks[i] != linker->mark && declared[i].fallback == NO_INDEX)
            bind_required(check, binding, declared[i].name);
}

static void bind_generics(Check *check, uint32_t found)
{
    uint32_t expected = check->import->generics.count;
    if (expected != found)
        refusal_reason(check, "restore them", "its type parameters were %u and are now %u",
                       (unsigned)expected, (unsigned)found);
}

static void bind_declaration(Check *check)
{
    if (!bind_find_symbol(check, SYMBOL_DECLARATION))
        return;
    const UnitDeclaration *declaration = &check->found->unit.declarations.items[check->symbol.index];
    if (declaration->kind != check->import->declaration_kind)
        bind_wrong_kind(check);
    bind_generics(check, declaration->generics.count);
}

/* A method that a type could take from one of its interfaces. */
typedef struct {
    const Type *interface;
    uint32_t method;
    bool stored; /* the type was compiled with that interface, which is not just listed by another since */
} Offer;

/* How well an offer fits what the unit's compiler saw; 0 if it cannot have been meant. */
static int bind_familiarity(Check *check, Offer offer)
{
    const Module *home = offer.interface->module;
    return recall_knew_method(check->linker, check->module, home, unit_function(&home->unit, offer.method))
               ? 1 + offer.stored
               : 0;
}

/* Two interfaces have come to offer one method, which their authors need not know of. The unit keeps the one
 * that it was compiled with, unless one module has given a record or enum both. False if that does not settle
 * it. */
static bool bind_choose_offer(Check *check, const UnitDeclaration *owner, Offer *best, Offer other)
{
    if (owner->kind != DECLARATION_INTERFACE && best->stored && other.stored &&
        best->interface->module == other.interface->module)
        return false;
    int lead = bind_familiarity(check, other) - bind_familiarity(check, *best);
    if (lead > 0)
        *best = other;
    return lead != 0;
}

/* A record or enum that lacks a method takes the default from the one interface that has it. An interface
 * takes the method whether or not it has a default. */
static bool bind_find_default(Check *check, const UnitDeclaration *declaration, Binding *binding)
{
    Module *home = check->found;
    uint32_t owner = check->symbol.index;
    Str name = check->import->name;
    const Interfaces *listed = bind_interfaces(check, home, owner);
    if (!listed)
        return false;
    Offer best = {0}, rival = {0};
    for (uint32_t i = 0; i < listed->count && bind_has_time(check); i++) {
        const Type *interface = listed->items[i].type;
        Offer offer = {interface, bind_find_method(check->linker, interface->module, interface->index, name),
                       i < declaration->implementation_count};
        const UnitFunction *method =
            offer.method == NO_INDEX ? NULL : unit_function(&interface->module->unit, offer.method);
        if (!method || (method->kind == FUNCTION_ABSTRACT && declaration->kind != DECLARATION_INTERFACE) ||
            (!method->exported && interface->module != check->module && !check->linker->options.sees_private))
            continue;
        if (!best.interface)
            best = offer;
        else if (!bind_choose_offer(check, declaration, &best, offer))
            rival = offer;
        else if (best.interface == interface)
            rival = (Offer){0}; /* it has beaten both sides of any tie */
    }
    if (!best.interface)
        return bind_gone(check, "the method ", name);
    Offer found = rival.interface ? rival : best;
    check->found = found.interface->module;
    check->symbol = (Symbol){SYMBOL_FUNCTION, found.method};
    if (rival.interface) {
        refusal_reason(
            check, "rename one", "%.*s and %.*s both have %s `%.*s`",
            STR_ARG(type_declaration(best.interface)->name), STR_ARG(type_declaration(rival.interface)->name),
            declaration->kind == DECLARATION_INTERFACE ? "a method" : "a default for", STR_ARG(name));
        return false;
    }
    binding->through = best.interface;

    const Type *parameters[LIMIT_TYPE_PARAMETERS];
    for (uint32_t i = 0; i < declaration->generics.count; i++)
        parameters[i] = type_parameter(check->linker->program, i);
    check->receiver = type_named(check->linker->program, home, owner, parameters);
    bind_generics(check, declaration->generics.count);
    return check->receiver || bind_give_up(check);
}

static bool bind_find_function(Check *check, Binding *binding)
{
    const UnitImport *import = check->import;
    if (import->owner == NO_INDEX) {
        /* Without its owner, a method of an interface would be called without dispatch. */
        return bind_find_symbol(check, SYMBOL_FUNCTION) &&
               (unit_function(&check->found->unit, check->symbol.index)->owner == NO_INDEX ||
                bind_gone(check, "", import->name));
    }
    const UnitDeclaration *declaration = bind_find_owner(check);
    if (!declaration)
        return false;
    uint32_t index = bind_find_method(check->linker, check->found, check->symbol.index, import->name);
    if (index == NO_INDEX)
        return import->kind == IMPORT_CALL ? bind_find_default(check, declaration, binding)
                                           : bind_gone(check, "the method ", import->name);
    check->symbol = (Symbol){SYMBOL_FUNCTION, index};
    return bind_is_visible(check, unit_function(&check->found->unit, index)->exported, import->name);
}

/* A function that never returns may serve one that returned nothing, so a library can say so later. */
static bool bind_result_narrows(const Check *check, const UnitFunction *function)
{
    const UnitType *expected = unit_type(&check->module->unit, check->import->type);
    return unit_type(&check->found->unit, function->result)->kind == TYPE_NEVER &&
           check->import->kind != IMPORT_IMPLEMENT && expected->kind == TYPE_TUPLE && !expected->count;
}

static void bind_function(Check *check, Binding *binding)
{
    if (!bind_find_function(check, binding))
        return;
    const UnitFunction *function = unit_function(&check->found->unit, check->symbol.index);
    if (!binding->through)
        bind_generics(check, function->generics.count);
    if (check->failed)
        return;
    bind_members(check, binding, function->parameters, function->parameter_count);
    if (!bind_result_narrows(check, function))
        bind_compare(check, STR(""), check->import->type, function->result, binding->through);
}

static void bind_variable(Check *check, bool variable, uint32_t type)
{
    const UnitImport *import = check->import;
    bind_compare(check, import->name, import->type, type, NULL);
    if (!variable && (import->kind == IMPORT_SET_GLOBAL || import->kind == IMPORT_SET_FIELD))
        refusal_reason(check, "make it one again", "`%.*s` is no longer a `var`", STR_ARG(import->name));
}

static void bind_global(Check *check)
{
    if (!bind_find_symbol(check, SYMBOL_GLOBAL))
        return;
    const UnitGlobal *global = &check->found->unit.globals.items[check->symbol.index];
    bind_variable(check, global->variable, global->type);
}

static void bind_field(Check *check, const UnitCase *record, Binding *binding)
{
    Str name = check->import->name;
    if (!link_begin_marks(check->linker, record->field_count)) {
        bind_give_up(check);
        return;
    }
    binding->member = bind_take_member(check, record->fields, record->field_count, name, 0);
    if (binding->member == NO_INDEX) {
        bind_gone(check, "the field ", name);
        return;
    }
    const Member *field = &record->fields[binding->member];
    if (bind_is_visible(check, !(field->flags & MEMBER_PRIVATE), name))
        bind_variable(check, field->flags & MEMBER_VAR, field->type);
}

static void bind_case(Check *check, const UnitDeclaration *declaration, Binding *binding)
{
    binding->member = bind_find_case(check, declaration, check->import->name);
    if (binding->member == NO_INDEX) {
        bind_gone(check, "the case ", check->import->name);
        return;
    }
    const UnitCase *item = &declaration->cases[binding->member];
    bind_members(check, binding, item->fields, item->field_count);
}

/* A case that has gone does no harm here: a match that names it has an import of its own. */
static void bind_closed(Check *check, const UnitDeclaration *declaration)
{
    Linker *linker = check->linker;
    if (!link_begin_marks(linker, declaration->case_count)) {
        bind_give_up(check);
        return;
    }
    for (uint32_t i = 0; i < check->import->member_count; i++) {
        uint32_t known = bind_find_case(check, declaration, check->import->members[i].name);
        if (known != NO_INDEX)
            linker->marks[known] = linker->mark;
    }
    link_charge(linker, declaration->case_count);
    for (uint32_t i = 0; i < declaration->case_count; i++)
        if (linker->marks[i] != linker->mark)
            refusal_reason(check, "remove it",
                           "the case `%.*s` is new, and a match without `_` would miss it",
                           STR_ARG(declaration->cases[i].name));
}

static void bind_conversion(Check *check, const UnitDeclaration *declaration, Binding *binding)
{
    const Type *wanted = bind_type(check, check->module, check->import->type, NULL);
    const Interfaces *listed = bind_interfaces(check, check->found, check->symbol.index);
    for (uint32_t i = 0; !check->failed && i < listed->count && bind_has_time(check); i++) {
        binding->member = i;
        if (listed->items[i].type == wanted)
            return;
    }
    if (!check->failed)
        refusal_reason(check, "list it again", "%.*s no longer %s this %.*s", STR_ARG(declaration->name),
                       declaration->kind == DECLARATION_INTERFACE ? "lists" : "implements",
                       STR_ARG(type_declaration(wanted)->name));
}

static void bind_copy(Check *check, const UnitDeclaration *record, Binding *binding)
{
    link_charge(check->linker, record->cases[0].field_count);
    if (check->found != check->module && !unit_allows_copy(&check->found->unit, record))
        refusal_reason(check, NULL, "only its own module may copy it");
    else
        bind_members(check, binding, record->cases[0].fields, record->cases[0].field_count);
}

static void bind_part_of_type(Check *check, Binding *binding)
{
    const UnitDeclaration *declaration = bind_find_owner(check);
    ImportKind kind = (ImportKind)check->import->kind;
    if (!declaration)
        return;
    if (kind == IMPORT_GET_FIELD || kind == IMPORT_SET_FIELD)
        bind_field(check, &declaration->cases[0], binding);
    else if (kind == IMPORT_CONSTRUCT || kind == IMPORT_MATCH)
        bind_case(check, declaration, binding);
    else if (kind == IMPORT_CLOSED)
        bind_closed(check, declaration);
    else if (kind == IMPORT_CONVERT)
        bind_conversion(check, declaration, binding);
    else if (kind == IMPORT_COPY)
        bind_copy(check, declaration, binding);
}

bool bind_import(Linker *linker, Module *module, uint32_t import)
{
    Check check = refusal_begin(linker, module, import);
    Binding binding = {0};
    switch ((ImportKind)check.import->kind) {
    case IMPORT_TYPE:
        bind_declaration(&check);
        break;
    case IMPORT_CALL:
    case IMPORT_HOLD:
    case IMPORT_IMPLEMENT:
        bind_function(&check, &binding);
        break;
    case IMPORT_GET_GLOBAL:
    case IMPORT_SET_GLOBAL:
        bind_global(&check);
        break;
    default:
        bind_part_of_type(&check, &binding);
    }
    if (!refusal_end(&check))
        return false;
    binding.module = check.found;
    binding.index = check.symbol.index;
    module->bindings[import] = binding;
    return true;
}
