/* Builds probes. They are linked but never verified or run, so their functions have no code. */
#include "tools/diff/probe.h"

#include "loader/link/interfaces.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"

/* Appends a row to one of the probe's tables, and gives its index. */
#define ADD_ROW(probe, table, ...) \
    ((void)VECTOR_PUSH(probe_arena(probe), (probe)->unit.table, __VA_ARGS__), (probe)->unit.table.count - 1)

static Arena *probe_arena(const Probe *probe)
{
    return &probe->program->arena;
}

/* Rows are remembered by the address of what they stand for. NO_INDEX for a new one. */
static uint32_t probe_recall(const Table *table, const void *address)
{
    const TableValue *value = table_find(table, (Str){(const char *)&address, sizeof address});
    return value ? value->number : NO_INDEX;
}

static uint32_t probe_remember(Probe *probe, Table *table, const void *address, uint32_t row)
{
    Str key = {arena_copy(probe_arena(probe), &address, sizeof address), sizeof address};
    return table_add(table, probe_arena(probe), key, NULL)->number = row;
}

Str probe_name(Arena *arena, const Module *module)
{
    Text name = {.allocator = arena->allocator};
    scope_write_name(&(Scope){0}, module->embedded ? NULL : module->scope, module->unit.name, &name);
    Str copy = str_copy(arena, text_str(&name));
    text_free(&name);
    return copy;
}

/* The row of the module through which a client would reach `name`: the probed one, if that has it. */
static uint32_t probe_module(Probe *probe, Module *home, Str name)
{
    Symbol symbol;
    Module *module = link_find(probe->module, name, &symbol) == home ? probe->module : home;
    uint32_t row = probe_recall(&probe->modules, module);
    if (row != NO_INDEX)
        return row;
    row = ADD_ROW(probe, modules, (UnitModule){probe_name(probe_arena(probe), module), probe->line, true});
    return probe_remember(probe, &probe->modules, module, row);
}

static UnitImport probe_import(const Probe *probe, ImportKind kind, uint32_t owner, Str name,
                               Generics generics)
{
    generics.names = NULL;
    generics.bounds = (UnitBounds){0};
    return (UnitImport){.kind = (uint8_t)kind,
                        .owner = owner,
                        .name = name,
                        .generics = generics,
                        .type = NO_INDEX,
                        .line = probe->line};
}

static uint32_t probe_declaration(Probe *probe, Module *home, uint32_t index)
{
    const UnitDeclaration *declaration = &home->unit.declarations.items[index];
    uint32_t row = probe_recall(&probe->declarations, declaration);
    if (row != NO_INDEX)
        return row;
    UnitImport import = probe_import(probe, IMPORT_TYPE, NO_INDEX, declaration->name, declaration->generics);
    (void)VECTOR_PUSH(probe_arena(probe), probe->named, (ProbedType){home, declaration->name});
    import.declaration_kind = declaration->kind;
    import.module = probe_module(probe, home, declaration->name);
    return probe_remember(probe, &probe->declarations, declaration, ADD_ROW(probe, imports, import));
}

/* A type that the old version could not resolve itself is probed as `()`, which then shows as a change. */
static uint32_t probe_type(Probe *probe, const Type *type)
{
    if (!type)
        type = type_make(probe->program, TYPE_TUPLE, NULL, 0);
    uint32_t known = probe_recall(&probe->types, type);
    if (known != NO_INDEX)
        return known;
    UnitType row = {.kind = (uint8_t)type->kind,
                    .count = type->count,
                    .index = type->index,
                    .arguments = ARENA_ARRAY(probe_arena(probe), uint32_t, type->count)};
    if (type->kind == TYPE_NAMED)
        row.index = probe_declaration(probe, type->module, type->index);
    for (uint32_t i = 0; i < type->count; i++)
        row.arguments[i] = probe_type(probe, type->arguments[i]);
    return probe_remember(probe, &probe->types, type, ADD_ROW(probe, types, row));
}

/* A type as `home` wrote it, with the arguments of `instance` unless that is NULL. */
static uint32_t probe_written(Probe *probe, Module *home, uint32_t index, const Type *instance)
{
    const Type *type = type_of_unit(probe->program, home, index);
    return probe_type(probe, instance ? type_substitute(probe->program, type, instance->arguments) : type);
}

/* The interfaces among the bounds that `home` wrote, in the probe's rows. */
static UnitBounds probe_bounds(Probe *probe, Module *home, UnitBounds written)
{
    UnitBounds bounds = {ARENA_ARRAY(probe_arena(probe), UnitBound, written.count), written.count};
    for (uint32_t i = 0; i < written.count; i++)
        bounds.items[i] =
            (UnitBound){written.items[i].position, probe_written(probe, home, written.items[i].type, NULL)};
    return bounds;
}

/* A declared type with its own parameters as arguments, or else with the least that its bounds allow. No one
 * type is the least for an interface, so that parameter stays. */
static const Type *probe_instance(Probe *probe, Module *home, uint32_t index, bool generic)
{
    const Generics *generics = &home->unit.declarations.items[index].generics;
    const Type *arguments[LIMIT_TYPE_PARAMETERS];
    uint32_t kept = generic ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < generics->bounds.count; i++)
        kept |= 1U << generics->bounds.items[i].position;
    for (uint32_t i = 0; i < generics->count; i++)
        arguments[i] = kept >> i & 1 ? type_parameter(probe->program, i)
                                     : type_make(probe->program,
                                                 generics->ordered >> i & 1 ? TYPE_INT : TYPE_BYTES, NULL, 0);
    return type_named(probe->program, home, index, arguments);
}

/* Adds an import, and a use of it from code that has only the bounds that it asks for now: those of the
 * import, and Probe.bounds. */
static uint32_t probe_add(Probe *probe, UnitImport import)
{
    UnitUse use = {.import = ADD_ROW(probe, imports, import),
                   .ordered = import.generics.ordered,
                   .arguments = ARENA_ARRAY(probe_arena(probe), uint32_t, import.generics.count),
                   .line = probe->line,
                   .bounds = import.generics.count ? probe->bounds : (UnitBounds){0}};
    for (uint32_t i = 0; i < import.generics.count; i++)
        use.arguments[i] = probe_type(probe, type_parameter(probe->program, i));
    (void)ADD_ROW(probe, uses, use);
    return use.import;
}

/* All that a type lists; none if the old version could not resolve them. */
static Interfaces probe_interfaces(Probe *probe, const Type *type)
{
    const Interfaces *list = interfaces_of(probe->program, type->module, type->index, NULL);
    return list ? *list : (Interfaces){0};
}

typedef enum { ALL_MEMBERS, REQUIRED_MEMBERS } Choice;

static void probe_members(Probe *probe, UnitImport *import, Module *home, const Member *members,
                          uint32_t count, Choice choice, const Type *instance)
{
    import->members = ARENA_ARRAY(probe_arena(probe), Member, count);
    import->member_count = 0;
    for (const Member *member = members; count--; member++)
        if (!(member->flags & MEMBER_PRIVATE) && (choice == ALL_MEMBERS || member->fallback == NO_INDEX))
            import->members[import->member_count++] =
                (Member){member->name, probe_written(probe, home, member->type, instance), NO_INDEX, 0};
}

static UnitImport probe_signature(Probe *probe, ImportKind kind, Module *home, const UnitFunction *function,
                                  Choice choice, const Type *instance)
{
    UnitImport import = probe_import(probe, kind, NO_INDEX, function->name, function->generics);
    if (function->owner == NO_INDEX) {
        import.module = probe_module(probe, home, function->name);
    } else {
        size_t prefix = home->unit.declarations.items[function->owner].name.size + 1;
        import.name = str_slice(function->name, prefix, function->name.size);
        import.owner = probe_declaration(probe, home, function->owner);
    }
    probe_members(probe, &import, home, function->parameters, function->parameter_count, choice, instance);
    import.type = probe_written(probe, home, function->result, instance);
    return import;
}

static void probe_variable(Probe *probe, UnitImport import, ImportKind assignment, bool variable)
{
    probe_add(probe, import);
    import.kind = (uint8_t)assignment;
    if (variable)
        probe_add(probe, import);
}

/* Calls `method`, a default of `interface`, on the type that the import `owner` names. */
static void probe_default_call(Probe *probe, uint32_t owner, uint32_t self, const Type *interface,
                               const UnitFunction *method)
{
    UnitImport call = probe_signature(probe, IMPORT_CALL, interface->module, method, ALL_MEMBERS, interface);
    call.owner = owner;
    call.generics = probe->unit.imports.items[owner].generics;
    call.members[0].type = self;
    probe_add(probe, call);
}

/* The probe's own records */

static UnitImplementation probe_implementation(Probe *probe, const UnitDeclaration *record, uint32_t self,
                                               const Type *interface)
{
    const UnitDeclaration *declaration = type_declaration(interface);
    Module *home = interface->module;
    UnitImplementation implementation = {
        probe_type(probe, interface),
        ARENA_ARRAY(probe_arena(probe), UnitOverride, declaration->method_count), 0};
    for (uint32_t i = 0; i < declaration->method_count; i++) {
        const UnitFunction *method = unit_function(&home->unit, declaration->methods[i]);
        if (method->kind != FUNCTION_ABSTRACT)
            continue;
        UnitImport own = probe_signature(probe, IMPORT_IMPLEMENT, home, method, ALL_MEMBERS, interface);
        own.members[0].type = self;
        UnitFunction function = {.name = str_format(probe_arena(probe), "%.*s.%u", STR_ARG(record->name),
                                                    (unsigned)probe->unit.functions.count),
                                 .owner = probe->unit.declarations.count,
                                 .generics = record->generics,
                                 .parameters = own.members,
                                 .parameter_count = own.member_count,
                                 .result = own.type,
                                 .line = probe->line};
        UnitImport asked = probe_signature(probe, IMPORT_IMPLEMENT, home, method, ALL_MEMBERS, NULL);
        uint32_t import = ADD_ROW(probe, imports, asked);
        implementation.overrides[implementation.override_count++] =
            (UnitOverride){import, ADD_ROW(probe, functions, function)};
    }
    return implementation;
}

typedef VECTOR(const Type *) ProbeInterfaces;

static bool probe_can_implement(const Type *interface)
{
    const UnitDeclaration *declaration = type_declaration(interface);
    for (uint32_t i = 0; i < declaration->method_count; i++) {
        const UnitFunction *method = unit_function(&interface->module->unit, declaration->methods[i]);
        if (method->kind == FUNCTION_ABSTRACT && !method->exported)
            return false;
    }
    return true;
}

/* Appends an interface and those that it lists, as a compiler would store them. False if no client could
 * implement them all. */
static bool probe_list(Probe *probe, ProbeInterfaces *list, const Type *interface)
{
    Interfaces listed = probe_interfaces(probe, interface);
    for (uint32_t i = 0; i <= listed.count; i++) {
        const Type *type =
            i ? type_substitute(probe->program, listed.items[i - 1].type, interface->arguments) : interface;
        if (!type || !probe_can_implement(type))
            return false;
        bool skip = !type_declaration(type)->exported;
        for (uint32_t k = 0; k < list->count; k++)
            skip |= list->items[k] == type;
        if (!skip)
            (void)VECTOR_PUSH(probe_arena(probe), *list, type);
    }
    return true;
}

/* Declares a record that does the least that its interfaces ask, and gives its type. */
static uint32_t probe_record(Probe *probe, Generics generics, ProbeInterfaces interfaces)
{
    Arena *arena = probe_arena(probe);
    uint32_t count = interfaces.count;
    UnitDeclaration record = {.name = str_format(arena, "Client%u", (unsigned)probe->unit.declarations.count),
                              .generics = generics,
                              .cases = ARENA_NEW(arena, UnitCase),
                              .case_count = 1,
                              .implementations = ARENA_ARRAY(arena, UnitImplementation, count),
                              .implementation_count = count,
                              .compare = NO_INDEX,
                              .line = probe->line};
    UnitType type = {.kind = TYPE_NAMED,
                     .count = (uint16_t)generics.count,
                     .arguments = ARENA_ARRAY(arena, uint32_t, generics.count)};
    type.index = ADD_ROW(probe, imports, probe_import(probe, IMPORT_TYPE, NO_INDEX, record.name, generics));
    for (uint32_t i = 0; i < generics.count; i++)
        type.arguments[i] = probe_type(probe, type_parameter(probe->program, i));
    uint32_t self = ADD_ROW(probe, types, type);
    for (uint32_t i = 0; i < count; i++)
        record.implementations[i] = probe_implementation(probe, &record, self, interfaces.items[i]);
    (void)ADD_ROW(probe, declarations, record);
    return self;
}

bool probe_two_interfaces(Probe *probe, Module *home, uint32_t method, Module *other_home, uint32_t other)
{
    const UnitFunction *function = unit_function(&home->unit, method);
    const Type *first = probe_instance(probe, home, function->owner, false),
               *second = probe_instance(probe, other_home, other, false);
    if (first->generic || second->generic)
        return false;
    ProbeInterfaces list = {0};
    if (probe_list(probe, &list, first) && probe_list(probe, &list, second)) {
        uint32_t self = probe_record(probe, (Generics){0}, list);
        probe_default_call(probe, probe->unit.types.items[self].index, self, first, function);
    }
    return true;
}

/* The library's types */

static void probe_case(Probe *probe, const Type *type, uint32_t owner, const UnitCase *item)
{
    const UnitDeclaration *declaration = type_declaration(type);
    UnitImport import = probe_import(probe, IMPORT_CONSTRUCT, owner, item->name, declaration->generics);
    bool can_build = true;
    for (uint32_t i = 0; i < item->field_count; i++) {
        const Member *field = &item->fields[i];
        can_build &= !(field->flags & MEMBER_PRIVATE) || field->fallback != NO_INDEX;
        if (declaration->kind != DECLARATION_RECORD || field->flags & MEMBER_PRIVATE)
            continue;
        UnitImport get = probe_import(probe, IMPORT_GET_FIELD, owner, field->name, declaration->generics);
        get.type = probe_written(probe, type->module, field->type, NULL);
        probe_variable(probe, get, IMPORT_SET_FIELD, field->flags & MEMBER_VAR);
    }
    for (Choice choice = ALL_MEMBERS; can_build && choice <= REQUIRED_MEMBERS; choice++) {
        probe_members(probe, &import, type->module, item->fields, item->field_count, choice, NULL);
        probe_add(probe, import);
    }
    import.kind = declaration->kind == DECLARATION_ENUM ? IMPORT_MATCH : IMPORT_COPY;
    probe_members(probe, &import, type->module, item->fields, item->field_count, ALL_MEMBERS, NULL);
    if (declaration->kind == DECLARATION_ENUM || unit_allows_copy(&type->module->unit, declaration))
        probe_add(probe, import);
}

static void probe_closed(Probe *probe, const UnitDeclaration *declaration, uint32_t owner)
{
    UnitImport import = probe_import(probe, IMPORT_CLOSED, owner, STR(""), declaration->generics);
    import.members = ARENA_ARRAY(probe_arena(probe), Member, declaration->case_count);
    import.member_count = declaration->case_count;
    for (uint32_t i = 0; i < declaration->case_count; i++)
        import.members[i] = (Member){declaration->cases[i].name, probe_type(probe, NULL), NO_INDEX, 0};
    probe_add(probe, import);
}

/* Whether a type could take a method from its interface. Only an interface takes one that has no default. */
static bool probe_is_offered(const Type *type, const UnitFunction *method)
{
    return method->exported &&
           (method->kind == FUNCTION_PLAIN || type_declaration(type)->kind == DECLARATION_INTERFACE);
}

/* Counts the interfaces of a type from which it could take the method. */
static uint32_t probe_count_offers(Probe *probe, const Type *type, Str name)
{
    Interfaces listed = probe_interfaces(probe, type);
    uint32_t count = 0;
    for (uint32_t i = 0; i < listed.count; i++) {
        const Type *interface = listed.items[i].type;
        uint32_t method = link_find_method(interface->module, interface->index, name);
        count +=
            method != NO_INDEX && probe_is_offered(type, unit_function(&interface->module->unit, method));
    }
    return count;
}

static void probe_listed_interface(Probe *probe, const Type *type, uint32_t owner, const Type *interface)
{
    const UnitDeclaration *declaration = type_declaration(interface);
    UnitImport conversion =
        probe_import(probe, IMPORT_CONVERT, owner, STR(""), type_declaration(type)->generics);
    conversion.type = probe_type(probe, interface);
    probe_add(probe, conversion);
    for (uint32_t i = 0; i < declaration->method_count; i++) {
        const UnitFunction *method = unit_function(&interface->module->unit, declaration->methods[i]);
        Str name = str_slice(method->name, declaration->name.size + 1, method->name.size);
        if (probe_is_offered(type, method) && link_find_method(type->module, type->index, name) == NO_INDEX &&
            probe_count_offers(probe, type, name) == 1)
            probe_default_call(probe, owner, probe_type(probe, type), interface, method);
    }
}

/* Passes the type to a function that needs Ord. */
static void probe_ordering(Probe *probe, const Type *type)
{
    Str name = str_format(probe_arena(probe), "order%u", (unsigned)probe->unit.functions.count);
    UnitImport call = probe_import(probe, IMPORT_CALL, NO_INDEX, name, (Generics){.count = 1, .ordered = 1});
    call.type = probe_type(probe, NULL);
    (void)ADD_ROW(
        probe, functions,
        (UnitFunction){.name = name, .owner = NO_INDEX, .generics = call.generics, .result = call.type});
    probe->bounds = (UnitBounds){0};
    probe_add(probe, call);
    uint32_t argument = probe_type(probe, type);
    probe->unit.uses.items[probe->unit.uses.count - 1].arguments[0] = argument;
}

static void probe_declared_type(Probe *probe, Module *home, uint32_t index)
{
    const UnitDeclaration *declaration = &home->unit.declarations.items[index];
    const Type *type = probe_instance(probe, home, index, true);
    uint32_t owner = probe_declaration(probe, home, index);
    probe->bounds = probe_bounds(probe, home, declaration->generics.bounds);
    probe_type(probe, probe_instance(probe, home, index, false));
    for (uint32_t i = 0; i < declaration->case_count; i++)
        probe_case(probe, type, owner, &declaration->cases[i]);
    if (declaration->kind == DECLARATION_ENUM && !declaration->open)
        probe_closed(probe, declaration, owner);
    Generics generics = declaration->generics;
    generics.bounds = probe->bounds;
    ProbeInterfaces implemented = {0};
    if (declaration->kind == DECLARATION_INTERFACE && probe_list(probe, &implemented, type))
        probe_record(probe, generics, implemented);
    Interfaces listed = probe_interfaces(probe, type);
    for (uint32_t i = 0; i < listed.count; i++)
        if (type_declaration(listed.items[i].type)->exported)
            probe_listed_interface(probe, type, owner, listed.items[i].type);
    if (declaration->compare != NO_INDEX)
        probe_ordering(probe, type);
}

void probe_name_type(Probe *probe, Module *home, uint32_t declaration)
{
    probe_declaration(probe, home, declaration);
}

void probe_use(Probe *probe, Module *home, Symbol symbol)
{
    if (symbol.kind == SYMBOL_DECLARATION) {
        probe_declared_type(probe, home, symbol.index);
    } else if (symbol.kind == SYMBOL_GLOBAL) {
        const UnitGlobal *global = &home->unit.globals.items[symbol.index];
        UnitImport get = probe_import(probe, IMPORT_GET_GLOBAL, NO_INDEX, global->name, (Generics){0});
        get.module = probe_module(probe, home, global->name);
        get.type = probe_written(probe, home, global->type, NULL);
        probe_variable(probe, get, IMPORT_SET_GLOBAL, global->variable);
    } else {
        /* Holding a function asks no more than passing all of its arguments. */
        const UnitFunction *function = unit_function(&home->unit, symbol.index);
        probe->bounds = probe_bounds(probe, home, function->generics.bounds);
        probe_add(probe, probe_signature(probe, IMPORT_CALL, home, function, ALL_MEMBERS, NULL));
        probe_add(probe, probe_signature(probe, IMPORT_CALL, home, function, REQUIRED_MEMBERS, NULL));
        if (function->owner != NO_INDEX &&
            home->unit.declarations.items[function->owner].kind == DECLARATION_INTERFACE)
            probe_add(probe, probe_signature(probe, IMPORT_IMPLEMENT, home, function, ALL_MEMBERS, NULL));
    }
}

void probe_begin(Probe *probe, Module *module, Str name)
{
    probe->module = module;
    probe->unit.name = name;
    probe->unit.source = STR("a client");
    (void)ADD_ROW(probe, modules, (UnitModule){.name = name});
}

static Str probe_write(Arena *arena, Unit *unit)
{
    Text bytes = {.allocator = arena->allocator};
    unit_write(arena, unit, &bytes);
    Str copy = str_copy(arena, text_str(&bytes));
    text_free(&bytes);
    return copy;
}

Str probe_finish(Probe *probe)
{
    return probe_write(probe_arena(probe), &probe->unit);
}

Str probe_stand_in(Arena *arena, Str name, Module *const *importers, uint32_t count)
{
    Unit unit = {.name = name, .source = name};
    Table declared = {0};
    (void)VECTOR_PUSH(arena, unit.modules, (UnitModule){.name = name});
    for (uint32_t m = 0; m < count; m++) {
        const Unit *importer = &importers[m]->unit;
        for (uint32_t i = 0; i < importer->imports.count; i++) {
            const UnitImport *import = unit_import(importer, i);
            bool added = false;
            if (import->kind == IMPORT_TYPE && str_equal(signature_import_module(importer, i), name))
                table_add(&declared, arena, import->name, &added);
            if (added)
                (void)VECTOR_PUSH(
                    arena, unit.declarations,
                    (UnitDeclaration){.name = import->name,
                                      .kind = import->declaration_kind,
                                      .exported = true,
                                      .open = import->declaration_kind == DECLARATION_ENUM,
                                      .generics = {.count = import->generics.count},
                                      .cases = ARENA_NEW(arena, UnitCase),
                                      .case_count = import->declaration_kind == DECLARATION_RECORD,
                                      .compare = NO_INDEX});
        }
    }
    return probe_write(arena, &unit);
}
