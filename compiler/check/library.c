/* Turns what other modules' units export into entities, on demand. */
#include "compiler/check/library.h"

#include "compiler/check/ty.h"
#include "compiler/emit/stamp.h"
#include "loader/unit/file.h"
#include "loader/unit/lazy.h"
#include "loader/unit/notes.h"

Entity *library_new_entity(Compiler *compiler, EntityKind kind, Library *library, Str name)
{
    Entity *entity = ARENA_NEW(compiler->arena, Entity);
    entity->kind = (uint8_t)kind;
    entity->library = library;
    entity->name = name;
    if (kind == ENTITY_BUILTIN || entity_is_type(entity)) {
        entity->shape = ARENA_NEW(compiler->arena, Nominal);
        entity->shape->complete = !library->unit;
    }
    entity->standard = unit_is_standard(library->name);
    if (kind == ENTITY_BAD)
        entity->type = compiler->simple[TY_ERROR];
    return entity;
}

bool library_add_member(Compiler *compiler, Entity *type, Entity *member)
{
    member->owner = type;
    TableValue *place = table_add(&type->shape->by_name, compiler->arena, member->name, NULL);
    if (place->pointer)
        return false;
    place->pointer = member;
    VECTOR_PUSH(compiler->arena, type->shape->members, member);
    return true;
}

static const Unit *library_read(Compiler *compiler, Str name, Scope **scope)
{
    const CompileOptions *options = compiler->options;
    Text reason = {.allocator = options->allocator};
    FoundUnit found = {0};
    Unit *unit = ARENA_NEW(compiler->arena, Unit);
    const Unit *result = NULL;
    if (!options->find(options->context, name, &found, &reason))
        REPORT(compiler, compiler->place, "cannot import `%.*s`: %s", STR_ARG(name),
               reason.size ? reason.bytes : "cannot find the module");
    else if (!compile_read_unit(compiler->arena, &found, unit, &reason))
        REPORT(compiler, compiler->place, "cannot read the module `%.*s` from %.*s: %.*s", STR_ARG(name),
               STR_ARG(found.origin), STR_ARG(text_str(&reason)));
    else if (!str_equal(unit->name, scope_split_name(name).module))
        REPORT(compiler, compiler->place, "%.*s holds the module `%.*s`, not `%.*s`", STR_ARG(found.origin),
               STR_ARG(unit->name), STR_ARG(name));
    else
        result = unit;
    *scope = found.scope;
    text_free(&reason);
    return result;
}

Library *library_open(Compiler *compiler, Str name)
{
    Library *library = table_get(&compiler->libraries, name);
    if (library)
        return library;
    library = ARENA_NEW(compiler->arena, Library);
    library->name = name;
    table_set(&compiler->libraries, compiler->arena, name, library);
    Library *namesake = table_get(&compiler->short_names, compile_short_name(name));
    if (namesake)
        namesake->has_namesake = library->has_namesake = true;
    table_set(&compiler->short_names, compiler->arena, compile_short_name(name), library);
    if (str_equal(name, compiler->own->name))
        REPORT(compiler, compiler->place, "imports form a cycle: this leads back to `%.*s`", STR_ARG(name));
    else
        library->unit = library_read(compiler, name, &library->scope);
    stamp_note(compiler, library, STR(""));
    return library;
}

Str library_name_at(Compiler *compiler, Scope *scope, const Unit *unit, uint32_t row)
{
    Str name = unit->modules.items[row].name, own = name;
    bool foreign = scope && scope != compiler->options->scope && !unit_is_standard(name);
    const Scope *home = foreign ? scope_resolve(scope, &own, compiler->arena, NULL) : NULL;
    if (!home)
        return name;
    Text text = {.allocator = compiler->options->allocator};
    scope_write_name(compiler->options->scope, home, own, &text);
    name = str_copy(compiler->arena, text_str(&text));
    text_free(&text);
    return name;
}

static Library *library_open_at(Compiler *compiler, const Library *importer, uint32_t row)
{
    return library_open(compiler, library_name_at(compiler, importer->scope, importer->unit, row));
}

void library_start(Compiler *compiler, Str own_name)
{
    static const char *const prefixes[BUILTIN_COUNT] = {"bool", "int",    "float",     "string", "Bytes",
                                                        "List", "Option", "FloatList", "Op"};
    compiler->own = ARENA_NEW(compiler->arena, Library);
    compiler->own->name = own_name;
    compiler->core =
        str_equal(own_name, STR(CORE_MODULE)) ? compiler->own : library_open(compiler, STR(CORE_MODULE));
    stamp_note(compiler, compiler->core, STR(NOTE_ALSO_NAMED));
    for (uint32_t i = 0; i < BUILTIN_COUNT; i++) {
        compiler->builtins[i] =
            library_new_entity(compiler, ENTITY_BUILTIN, compiler->core, str_from(prefixes[i]));
        compiler->builtins[i]->index = i;
        compiler->builtins[i]->type = i <= BUILTIN_BYTES ? compiler->simple[i] : NULL;
    }
}

static const Ty *library_type(Compiler *compiler, Library *library, uint32_t row)
{
    const Unit *unit = library->unit;
    const UnitType *type = unit_type(unit, row);
    if (type->kind == TYPE_PARAMETER)
        return ty_parameter(compiler, type->index);
    /* See tables_unknown. */
    if (type->kind == TYPE_LIST && unit_type(unit, type->arguments[0])->kind == TYPE_NEVER) {
        compiler->blind = true;
        return compiler->simple[TY_ERROR];
    }
    Entity *entity = NULL;
    if (type->kind == TYPE_NAMED) {
        const UnitImport *import = unit_import(unit, type->index);
        Library *home = import->module ? library_open_at(compiler, library, import->module) : library;
        entity = library_find(compiler, home, import->name);
        if (!entity || !entity_is_type(entity) || entity->generics.count != type->count) {
            REPORT(compiler, compiler->place,
                   "`%.*s` was compiled against a type `%.*s.%.*s` that has changed: recompile it",
                   STR_ARG(library->name), STR_ARG(home->name), STR_ARG(import->name));
            return compiler->simple[TY_ERROR];
        }
    }
    for (uint32_t i = 0; i < type->count; i++)
        ty_push(compiler, library_type(compiler, library, type->arguments[i]));
    return ty_pop(compiler, type->kind, entity, type->count);
}

static TyGenerics library_generics(const Generics *generics)
{
    return (TyGenerics){.count = generics->count, .ordered = generics->ordered, .names = generics->names};
}

static void library_read_bounds(Compiler *compiler, Entity *entity, UnitBounds rows)
{
    TyGenerics *generics = &entity->generics;
    generics->bounds = ARENA_ARRAY(compiler->arena, Bound, rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        const Ty *interface = library_type(compiler, entity->library, rows.items[i].type);
        if (ty_is(interface, ENTITY_INTERFACE))
            generics->bounds[generics->bound_count++] =
                (Bound){.position = rows.items[i].position, .interface = interface};
    }
}

/* A private field takes no position outside its module, so it gets no slot. */
static void library_read_slots(Compiler *compiler, Entity *entity, const Member *members, uint32_t count)
{
    entity->slots = ARENA_ARRAY(compiler->arena, Formal, count);
    for (const Member *member = members; member < members + count; member++)
        if (!(member->flags & MEMBER_PRIVATE))
            entity->slots[entity->slot_count++] = (Formal){
                .name = member->name,
                .type = library_type(compiler, entity->library, member->type),
                .variable = member->flags & MEMBER_VAR,
                .has_default = member->fallback != NO_INDEX,
            };
}

static Entity *library_new_function(Compiler *compiler, Library *library, uint32_t index)
{
    const UnitFunction *function = unit_function(library->unit, index);
    Entity *entity =
        library_new_entity(compiler, ENTITY_FUNCTION, library, compile_short_name(function->name));
    entity->index = index;
    entity->exported = function->exported;
    entity->generics = library_generics(&function->generics);
    entity->abstract = function->kind == FUNCTION_ABSTRACT;
    entity->method = entity->name.size < function->name.size && function->parameter_count &&
                     str_equal(function->parameters[0].name, STR("self"));
    return entity;
}

/* A signature is read only when it is used, for its types may need further units. */
static void library_read_signature(Compiler *compiler, Entity *entity)
{
    const UnitFunction *function = unit_function(entity->library->unit, entity->index);
    library_read_bounds(compiler, entity, function->generics.bounds);
    library_read_slots(compiler, entity, function->parameters, function->parameter_count);
    entity->type = library_type(compiler, entity->library, function->result);
    if (str_equal(entity->library->name, STR("std.process")) && str_equal(function->name, STR("exec"))) {
        compiler->met_exec = true;
        if (compiler->exec_returns)
            entity->type = compiler->simple[TYPE_TUPLE];
    }
}

static Entity *library_read_declaration(Compiler *compiler, Library *library, uint32_t index)
{
    const UnitDeclaration *declaration = &library->unit->declarations.items[index];
    Entity *entity =
        library_new_entity(compiler, ENTITY_RECORD + declaration->kind, library, declaration->name);
    entity->index = index;
    entity->exported = true;
    entity->generics = library_generics(&declaration->generics);
    entity->type = ty_of_declaration(compiler, entity);
    entity->shape->open = declaration->open;
    entity->shape->ordered = declaration->compare != NO_INDEX;
    return entity;
}

static bool library_exports(const Unit *unit, Symbol symbol)
{
    switch (symbol.kind) {
    case SYMBOL_FUNCTION:
        return unit_function(unit, symbol.index)->exported;
    case SYMBOL_DECLARATION:
        return unit->declarations.items[symbol.index].exported;
    case SYMBOL_GLOBAL:
        return unit->globals.items[symbol.index].exported;
    default:
        return true;
    }
}

static Entity *library_read_symbol(Compiler *compiler, Library *library, Str name, Symbol symbol)
{
    Entity *entity = table_get(&library->entities, name);
    if (entity)
        return entity;
    if (symbol.kind == SYMBOL_DECLARATION) {
        entity = library_read_declaration(compiler, library, symbol.index);
    } else if (symbol.kind == SYMBOL_FUNCTION) {
        entity = library_new_function(compiler, library, symbol.index);
    } else {
        entity = library_new_entity(compiler, ENTITY_GLOBAL, library, name);
        entity->exported = true;
        entity->variable = library->unit->globals.items[symbol.index].variable;
    }
    /* Entered before its types are read, which in a stale unit may lead back to it. */
    table_set(&library->entities, compiler->arena, entity->name, entity);
    stamp_note(compiler, library, name);
    entity->index = symbol.index;
    return entity;
}

/* Finds the entity but reads none of its types, so that reading a type never starts on a signature. */
static Entity *library_follow(Compiler *compiler, Library *library, Str name)
{
    for (uint32_t steps = 0; steps < LIMIT_UNITS; steps++) {
        Symbol symbol;
        if (!library->unit)
            return table_get(&library->entities, name);
        if (!unit_find(library->unit, name, &symbol) || !library_exports(library->unit, symbol))
            return NULL;
        if (symbol.kind != SYMBOL_ALIAS)
            return library_read_symbol(compiler, library, name, symbol);
        stamp_note(compiler, library, name);
        library = library_open_at(compiler, library, library->unit->aliases.items[symbol.index].module);
    }
    return NULL;
}

Entity *library_find(Compiler *compiler, Library *library, Str name)
{
    Entity *entity = table_get(&library->entities, name);
    if (entity)
        return entity;
    entity = library_follow(compiler, library, name);
    if (!entity)
        return NULL;
    if (entity->kind == ENTITY_FUNCTION && !entity->type)
        library_read_signature(compiler, entity);
    if (entity->kind == ENTITY_GLOBAL && !entity->type)
        entity->type =
            library_type(compiler, entity->library, entity->library->unit->globals.items[entity->index].type);
    if (entity->library != library) {
        /* A re-exported function is imported from where the source found it, as that may change. */
        if (!entity_is_type(entity)) {
            entity = arena_copy(compiler->arena, entity, sizeof *entity);
            entity->library = library;
        }
        table_set(&library->entities, compiler->arena, entity->name, entity);
    }
    return entity;
}

void library_suggest(const Library *library, Suggestion *suggestion)
{
    const Unit *unit = library->unit;
    if (!unit)
        return;
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        Str name = unit_function(unit, i)->name;
        if (unit_function(unit, i)->exported && !memchr(name.bytes, '.', name.size))
            suggest_offer(suggestion, name);
    }
    for (uint32_t i = 0; i < unit->declarations.count; i++)
        if (unit->declarations.items[i].exported && !str_equal(unit->declarations.items[i].name, STR("Cell")))
            suggest_offer(suggestion, unit->declarations.items[i].name);
    for (uint32_t i = 0; i < unit->globals.count; i++)
        if (unit->globals.items[i].exported)
            suggest_offer(suggestion, unit->globals.items[i].name);
    for (uint32_t i = 0; i < unit->aliases.count; i++)
        suggest_offer(suggestion, unit->aliases.items[i].name);
}

/* The unit will import a type through the first module that the source names it through. The stamp has the
 * others, so that the linker can hold them to one type. What std.core declares may be named without a module.
 */
static void library_note_path(Compiler *compiler, Library *library, Entity *type)
{
    if (!type->shape->path)
        type->shape->path = library;
    Library *others[] = {library, type->library == compiler->core ? compiler->core : library};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i] != type->shape->path)
            stamp_note_once(compiler, others[i],
                            str_format(compiler->arena, NOTE_ALSO_NAMED "%.*s", STR_ARG(type->name)));
}

Entity *library_require(Compiler *compiler, Library *library, Str name, uint32_t offset)
{
    compiler->place = offset;
    Entity *entity = library_find(compiler, library, name);
    SEE(compiler, SIGHT_EXPORT, offset, entity, .library = library);
    if (entity) {
        if (entity_is_type(entity))
            library_note_path(compiler, library, entity);
        return entity;
    }
    Symbol symbol;
    if (library->unit && unit_find(library->unit, name, &symbol) && symbol.kind != SYMBOL_ALIAS &&
        (compiler->options->standard || !unit_is_standard(library->name))) {
        REPORT(compiler, offset, "`%.*s` is private to the module `%.*s`: it is not `pub`", STR_ARG(name),
               STR_ARG(library->name));
    } else if (library->unit) {
        Suggestion suggestion = {.written = name};
        library_suggest(library, &suggestion);
        REPORT(compiler, offset, "the module `%.*s` has no `%.*s`%s", STR_ARG(library->name), STR_ARG(name),
               suggest_text(&suggestion, compiler->arena));
    }
    return library_new_entity(compiler, ENTITY_BAD, library, name);
}

Entity *library_core(Compiler *compiler, Str name)
{
    Str last = compile_short_name(name);
    Entity *entity = last.size == name.size ? library_find(compiler, compiler->core, name) : NULL;
    for (uint32_t i = 0; i < BUILTIN_COUNT && !entity; i++)
        if (last.size < name.size &&
            str_equal(compiler->builtins[i]->name, str_slice(name, 0, name.size - last.size - 1)))
            entity = library_member(compiler, compiler->builtins[i], last);
    if (entity && entity->shape)
        library_complete(compiler, entity);
    if (entity)
        return entity;
    REPORT(compiler, compiler->place, "this needs `%.*s`, which std.core lacks", STR_ARG(name));
    return library_new_entity(compiler, ENTITY_BAD, compiler->core, name);
}

static void library_read_fields(Compiler *compiler, Entity *record, const UnitCase *fields)
{
    library_read_slots(compiler, record, fields->fields, fields->field_count);
    for (uint32_t i = 0, slot = 0; i < fields->field_count; i++) {
        const Member *member = &fields->fields[i];
        Entity *field = library_new_entity(compiler, ENTITY_FIELD, record->library, member->name);
        field->exported = !(member->flags & MEMBER_PRIVATE);
        field->variable = member->flags & MEMBER_VAR;
        field->generics = record->generics;
        field->type = field->exported ? record->slots[slot++].type : NULL;
        record->shape->home_built |= !field->exported && member->fallback == NO_INDEX;
        library_add_member(compiler, record, field);
    }
}

static void library_read_case(Compiler *compiler, Entity *owner, const UnitCase *row)
{
    Entity *entity = library_new_entity(compiler, ENTITY_CASE, owner->library, row->name);
    entity->exported = true;
    entity->index = owner->shape->case_count;
    entity->generics = owner->generics;
    entity->type = owner->type;
    library_read_slots(compiler, entity, row->fields, row->field_count);
    owner->shape->case_count += library_add_member(compiler, owner, entity);
}

static void library_read_interface(Compiler *compiler, Entity *type, uint32_t row)
{
    const Unit *unit = type->library->unit;
    const UnitImport *import = unit_import(unit, unit_type(unit, row)->index);
    if (import->module == 0 && !library_find(compiler, type->library, import->name))
        return; /* a private one */
    const Ty *interface = library_type(compiler, type->library, row);
    if (ty_is(interface, ENTITY_INTERFACE))
        VECTOR_PUSH(compiler->arena, type->shape->interfaces, interface);
}

Nominal *library_complete(Compiler *compiler, Entity *type)
{
    Nominal *shape = type->shape;
    if (shape->complete)
        return shape;
    shape->complete = true;
    const Unit *unit = type->library->unit;
    if (type->kind == ENTITY_BUILTIN) {
        for (uint32_t i = 0; i < unit->functions.count; i++) {
            Str name = unit_function_name(unit, i);
            if (name.size > type->name.size && name.bytes[type->name.size] == '.' &&
                str_starts_with(name, type->name) && unit_function(unit, i)->exported)
                library_add_member(compiler, type, library_new_function(compiler, type->library, i));
        }
        return shape;
    }
    const UnitDeclaration *declaration = &unit->declarations.items[type->index];
    library_read_bounds(compiler, type, declaration->generics.bounds);
    if (type->kind == ENTITY_RECORD)
        library_read_fields(compiler, type, &declaration->cases[0]);
    for (uint32_t i = 0; type->kind == ENTITY_ENUM && i < declaration->case_count; i++)
        library_read_case(compiler, type, &declaration->cases[i]);
    for (uint32_t i = 0; i < declaration->method_count; i++)
        library_add_member(compiler, type,
                           library_new_function(compiler, type->library, declaration->methods[i]));
    for (uint32_t i = 0; i < declaration->implementation_count; i++)
        library_read_interface(compiler, type, declaration->implementations[i].type);
    return shape;
}

Entity *library_member(Compiler *compiler, Entity *type, Str name)
{
    Entity *member = table_get(&library_complete(compiler, type)->by_name, name);
    if (!type->library->unit)
        return member;
    if (member && member->kind == ENTITY_FUNCTION && member->exported && !member->type) {
        stamp_note(compiler, type->library, unit_function(type->library->unit, member->index)->name);
        library_read_signature(compiler, member);
    } else if (!member) {
        /* What stands in for it, such as a default, does so only for as long as it stays absent. */
        stamp_note_once(compiler, type->library,
                        str_format(compiler->arena, "%.*s.%.*s", STR_ARG(type->name), STR_ARG(name)));
    }
    return member;
}
