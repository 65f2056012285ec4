/* Turns types, references and declarations into the rows of a unit. */
#include "compiler/emit/tables.h"

#include "compiler/check/scope.h"
#include "compiler/check/ty.h"
#include "compiler/emit/stamp.h"

static uint32_t tables_line(Compiler *compiler)
{
    return source_line(&compiler->source, compiler->place);
}

uint32_t tables_module(Compiler *compiler, Library *library, bool direct)
{
    if (!library->row) {
        VECTOR_PUSH(compiler->arena, compiler->unit.modules,
                    (UnitModule){library->name, tables_line(compiler), direct});
        library->row = compiler->unit.modules.count;
    }
    return library->row - 1;
}

/* A type that the source never named is sought where the source would have found it. So the unit depends on
 * a library's own dependencies only if it must. */
static Library *tables_type_path(Compiler *compiler, Entity *type)
{
    if (type->shape->path)
        return type->shape->path;
    if (type->library->row && compiler->unit.modules.items[type->library->row - 1].direct)
        return type->library;
    for (uint32_t i = 1; i < compiler->unit.modules.count && type->library != compiler->own; i++) {
        Library *library = library_open(compiler, compiler->unit.modules.items[i].name);
        if (!compiler->unit.modules.items[i].direct)
            continue;
        stamp_note_once(compiler, library, STR(STAMP_RE_EXPORTS));
        Symbol symbol;
        if (library->unit && unit_find(library->unit, type->name, &symbol) && symbol.kind == SYMBOL_ALIAS &&
            library_find(compiler, library, type->name) == type)
            return library;
    }
    return type->library;
}

static Generics tables_unnamed(TyGenerics generics)
{
    return (Generics){.count = generics.count, .ordered = generics.ordered};
}

static Generics tables_generics(Compiler *compiler, const TyGenerics *generics)
{
    UnitBounds bounds = {ARENA_ARRAY(compiler->arena, UnitBound, generics->bound_count),
                         generics->bound_count};
    for (uint32_t i = 0; i < bounds.count; i++)
        bounds.items[i] =
            (UnitBound){generics->bounds[i].position, tables_type(compiler, generics->bounds[i].interface)};
    return (Generics){generics->count, generics->ordered, generics->names, bounds};
}

static uint32_t tables_type_import(Compiler *compiler, Entity *type)
{
    if (!type->shape->import) {
        UnitImport import = {.kind = IMPORT_TYPE,
                             .declaration_kind = (uint8_t)(type->kind - ENTITY_RECORD),
                             .module = tables_module(compiler, tables_type_path(compiler, type), false),
                             .owner = NO_INDEX,
                             .name = type->name,
                             .generics = tables_unnamed(type->generics),
                             .type = NO_INDEX,
                             .line = tables_line(compiler)};
        VECTOR_PUSH(compiler->arena, compiler->unit.imports, import);
        type->shape->import = compiler->unit.imports.count;
    }
    return type->shape->import - 1;
}

static uint32_t *tables_types(Compiler *compiler, const Ty *const *types, uint32_t count)
{
    uint32_t *rows = ARENA_ARRAY(compiler->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = tables_type(compiler, types[i]);
    return rows;
}

uint32_t tables_type(Compiler *compiler, const Ty *type)
{
    return tables_result(compiler, type->kind == TY_NEVER ? compiler->simple[TYPE_TUPLE] : type);
}

/* Only the interface that compiler/analysis/ makes of a module with errors has a type that is not known. It
 * is written `[never]`, which no sound unit may hold. */
static uint32_t tables_unknown(Compiler *compiler)
{
    uint32_t never = tables_result(compiler, compiler->simple[TY_NEVER]);
    UnitType row = {
        .kind = TYPE_LIST, .count = 1, .arguments = arena_copy(compiler->arena, &never, sizeof never)};
    VECTOR_PUSH(compiler->arena, compiler->unit.types, row);
    return compiler->unit.types.count - 1;
}

uint32_t tables_result(Compiler *compiler, const Ty *type)
{
    if (type->kind == TY_ERROR)
        return tables_unknown(compiler);
    if (type->kind == TY_HOLE)
        type = compiler->simple[TYPE_TUPLE];
    if (!type->row) {
        UnitType row = {.kind = (uint8_t)type->kind, .count = type->count, .index = type->position};
        row.arguments = ARENA_ARRAY(compiler->arena, uint32_t, type->count);
        for (uint32_t i = 0; i < type->count; i++)
            row.arguments[i] =
                (type->kind == TYPE_FUNCTION ? tables_result : tables_type)(compiler, type->arguments[i]);
        if (type->kind == TYPE_NAMED)
            row.index = tables_type_import(compiler, type->entity);
        VECTOR_PUSH(compiler->arena, compiler->unit.types, row);
        ((Ty *)type)->row = compiler->unit.types.count;
    }
    return type->row - 1;
}

uint32_t tables_string(Compiler *compiler, Str text)
{
    bool added;
    TableValue *value = table_add(&compiler->strings, compiler->arena, text, &added);
    if (added) {
        value->number = compiler->unit.strings.count;
        VECTOR_PUSH(compiler->arena, compiler->unit.strings, text);
    }
    return value->number;
}

/* Seeks Compiler.key. If it is new, it is given `next`, the row that the caller must then add. */
static bool tables_find(Compiler *compiler, Table *table, uint32_t next, uint32_t *row)
{
    const TableValue *found = table_find(table, text_str(&compiler->key));
    *row = found ? found->number : next;
    if (!found)
        table_add(table, compiler->arena, str_copy(compiler->arena, text_str(&compiler->key)), NULL)->number =
            next;
    return found != NULL;
}

static Member *tables_listed_members(Compiler *compiler, const Reference *reference)
{
    const Entity *entity = reference->entity;
    Member *members = ARENA_ARRAY(compiler->arena, Member, reference->slot_count);
    for (uint32_t i = 0; i < reference->slot_count; i++) {
        Formal slot = reference->kind == IMPORT_CLOSED
                          ? (Formal){.name = entity->shape->members.items[i]->name,
                                     .type = compiler->simple[TYPE_TUPLE]}
                          : entity->slots[reference->slots ? reference->slots[i] : i];
        members[i] = (Member){slot.name, tables_type(compiler, slot.type), NO_INDEX, 0};
    }
    return members;
}

static UnitImport tables_new_import(Compiler *compiler, const Reference *reference)
{
    Entity *entity = reference->entity, *owner = entity->shape ? entity : entity->owner;
    UnitImport import = {.kind = (uint8_t)reference->kind,
                         .owner = NO_INDEX,
                         .name = entity->shape ? STR("") : entity->name,
                         .generics = tables_unnamed(entity->generics),
                         .member_count = reference->slot_count,
                         .type = NO_INDEX,
                         .line = tables_line(compiler)};
    if (owner && owner->kind != ENTITY_BUILTIN)
        import.owner = tables_type_import(compiler, owner);
    else
        import.module = tables_module(compiler, entity->library, false);
    if (owner && owner->kind == ENTITY_BUILTIN)
        import.name = str_format(compiler->arena, "%.*s.%.*s", STR_ARG(owner->name), STR_ARG(entity->name));
    import.members = tables_listed_members(compiler, reference);
    if (reference->type)
        import.type = tables_type(compiler, reference->type);
    else if (reference->kind == IMPORT_CALL && !tables_relies_on_never(entity))
        import.type = tables_type(compiler, entity->type);
    else if (!entity->shape && entity->kind != ENTITY_CASE)
        import.type = tables_result(compiler, entity->type);
    return import;
}

static uint32_t tables_import(Compiler *compiler, const Reference *reference)
{
    uintptr_t head[] = {(uintptr_t)reference->entity, (uintptr_t)reference->type,
                        reference->kind | reference->slot_count << 8};
    text_clear(&compiler->key);
    text_append(&compiler->key, head, sizeof head);
    /* The first few slots, in order, are the same whether or not they are spelt out. */
    uint32_t in_order = 0;
    while (reference->slots && in_order < reference->slot_count && reference->slots[in_order] == in_order)
        in_order++;
    if (reference->slots && in_order < reference->slot_count)
        text_append(&compiler->key, reference->slots, reference->slot_count * sizeof(uint32_t));
    const TableValue *found = table_find(&compiler->imports, text_str(&compiler->key));
    if (found)
        return found->number;
    /* Its types may add imports, which must come first. */
    UnitImport import = tables_new_import(compiler, reference);
    uint32_t row;
    tables_find(compiler, &compiler->imports, compiler->unit.imports.count, &row);
    VECTOR_PUSH(compiler->arena, compiler->unit.imports, import);
    return row;
}

uint32_t tables_use(Compiler *compiler, const Reference *reference, const Ty *const *arguments)
{
    uint32_t count = reference->entity->generics.count, row;
    TyGenerics relied = {0};
    for (uint32_t i = 0; i < count; i++)
        if (arguments[i]->generic)
            relied = compiler->generics;
    uint32_t head[] = {tables_import(compiler, reference), relied.ordered};
    text_clear(&compiler->key);
    text_append(&compiler->key, head, sizeof head);
    text_append(&compiler->key, arguments, count * sizeof(Ty *));
    for (uint32_t i = 0; i < relied.bound_count; i++) {
        uintptr_t bound[] = {relied.bounds[i].position, (uintptr_t)relied.bounds[i].interface};
        text_append(&compiler->key, bound, sizeof bound);
    }
    if (!tables_find(compiler, &compiler->uses, compiler->unit.uses.count, &row)) {
        UnitUse use = {
            head[0], head[1], tables_types(compiler, arguments, count), tables_line(compiler), {0}};
        use.bounds = tables_generics(compiler, &relied).bounds;
        VECTOR_PUSH(compiler->arena, compiler->unit.uses, use);
    }
    return row;
}

void tables_close_enum(Compiler *compiler, Entity *entity)
{
    tables_import(
        compiler,
        &(Reference){.kind = IMPORT_CLOSED, .entity = entity, .slot_count = entity->shape->case_count});
}

static Member *tables_members(Compiler *compiler, const Entity *entity)
{
    Member *members = ARENA_ARRAY(compiler->arena, Member, entity->slot_count);
    for (uint32_t i = 0; i < entity->slot_count; i++) {
        const Formal *slot = &entity->slots[i];
        members[i] = (Member){slot->name, tables_type(compiler, slot->type),
                              slot->fallback ? slot->fallback->index : NO_INDEX,
                              (slot->variable ? MEMBER_VAR : 0U) | (slot->hidden ? MEMBER_PRIVATE : 0U)};
    }
    return members;
}

static UnitImplementation tables_implementation(Compiler *compiler, Entity *type, const Ty *interface)
{
    const Nominal *shape = interface->entity->shape;
    UnitImplementation row = {tables_type(compiler, interface),
                              ARENA_ARRAY(compiler->arena, UnitOverride, shape->members.count), 0};
    for (uint32_t i = 0; i < shape->members.count && type->kind != ENTITY_INTERFACE; i++) {
        Entity *method = shape->members.items[i];
        const Entity *own = library_member(compiler, type, method->name);
        if (own && own->kind == ENTITY_FUNCTION && !own->inherited && !method->inherited) {
            Reference reference = {
                .kind = IMPORT_IMPLEMENT, .entity = method, .slot_count = method->slot_count};
            row.overrides[row.override_count++] =
                (UnitOverride){tables_import(compiler, &reference), own->index};
        }
    }
    return row;
}

/* A type has an interface that it does not list itself only while another module's interface goes on listing
 * it. No instruction needs these imports; they make the linker see to that. The standard library drops none.
 */
static void tables_rely_on_listings(Compiler *compiler, const Entity *type)
{
    const Nominal *shape = type->shape;
    uint32_t written = 0;
    for (const Node *node = type->item->type; node; node = node->next)
        written += !scope_is_ord(node);
    for (uint32_t i = written; i < shape->interfaces.count; i++) {
        const Ty *child = NULL, *listed = NULL;
        for (uint32_t k = 0; !listed; k++) {
            child = shape->interfaces.items[k];
            listed = ty_listed(compiler, child, shape->interfaces.items[i]->entity);
        }
        if (child->entity->library != compiler->own && !child->entity->standard)
            tables_import(compiler,
                          &(Reference){.kind = IMPORT_CONVERT, .entity = child->entity, .type = listed});
    }
}

static UnitDeclaration tables_declaration(Compiler *compiler, Entity *type)
{
    const Nominal *shape = type->shape;
    compiler->place = type->item->offset;
    UnitDeclaration row = {
        .name = type->name,
        .kind = (uint8_t)(type->kind - ENTITY_RECORD),
        .exported = type->exported,
        .open = shape->open,
        .generics = tables_generics(compiler, &type->generics),
        .case_count = type->kind == ENTITY_RECORD ? 1 : shape->case_count,
        .implementation_count = shape->interfaces.count,
        .compare = shape->ordered ? library_member(compiler, type, STR("compare"))->index : NO_INDEX,
        .line = tables_line(compiler),
    };
    row.cases = ARENA_ARRAY(compiler->arena, UnitCase, row.case_count);
    for (uint32_t i = 0; i < row.case_count; i++) {
        const Entity *entity = type->kind == ENTITY_RECORD ? type : shape->members.items[i];
        row.cases[i] = (UnitCase){entity == type ? STR("") : entity->name, tables_members(compiler, entity),
                                  entity->slot_count};
    }
    row.implementations = ARENA_ARRAY(compiler->arena, UnitImplementation, row.implementation_count);
    for (uint32_t i = 0; i < row.implementation_count; i++)
        row.implementations[i] = tables_implementation(compiler, type, shape->interfaces.items[i]);
    tables_rely_on_listings(compiler, type);
    return row;
}

const Ty *tables_local_type(Compiler *compiler, const Local *local)
{
    if (!tables_is_shared(local))
        return local->type;
    return ty_substitute(compiler, library_core(compiler, STR("Cell"))->type, &local->type);
}

static void tables_closure_parameters(Compiler *compiler, const Routine *body, UnitFunction *row)
{
    row->capture_count = body->captures.count;
    row->parameters = ARENA_ARRAY(compiler->arena, Member, node_count(body->parameters) + row->capture_count);
    for (const Node *pattern = body->parameters; pattern; pattern = pattern->next)
        row->parameters[row->parameter_count++] =
            (Member){.type = tables_type(compiler, pattern->type), .fallback = NO_INDEX};
    /* A capture's name serves only the message that says why it cannot be copied to a worker. */
    for (uint32_t i = 0; i < row->capture_count; i++) {
        const Local *local = body->captures.items[i];
        row->parameters[row->parameter_count++] =
            (Member){.name = local->name ? local->name->text : STR(""),
                     .type = tables_type(compiler, tables_local_type(compiler, local)),
                     .fallback = NO_INDEX};
    }
}

static UnitFunction tables_function(Compiler *compiler, const Routine *body)
{
    compiler->place = body->offset;
    UnitFunction row = {.name = body->name,
                        .kind = body->kind,
                        .owner = NO_INDEX,
                        .result = tables_result(compiler, body->result),
                        .line = tables_line(compiler),
                        .c_signature = body->c_signature};
    row.generics = tables_generics(compiler, &body->generics);
    if (body->kind == FUNCTION_CLOSURE)
        tables_closure_parameters(compiler, body, &row);
    if (body->kind >= FUNCTION_CLOSURE)
        return row;
    const Entity *function = body->entity;
    row.exported = function->exported;
    row.optional = function->item->flags & ITEM_OPTIONAL;
    row.parameters = tables_members(compiler, function);
    row.parameter_count = function->slot_count;
    if (function->owner && function->owner->kind != ENTITY_BUILTIN)
        row.owner = function->owner->index;
    if (function->item->library)
        row.c_library = *function->item->library->text;
    return row;
}

void tables_add_definitions(Compiler *compiler)
{
    Unit *unit = &compiler->unit;
    unit->declarations.count = compiler->declarations.count;
    unit->declarations.items = ARENA_ARRAY(compiler->arena, UnitDeclaration, unit->declarations.count);
    for (uint32_t i = 0; i < unit->declarations.count; i++)
        unit->declarations.items[i] = tables_declaration(compiler, compiler->declarations.items[i]);
    for (uint32_t i = 0; i < compiler->globals.count; i++) {
        const Entity *global = compiler->globals.items[i];
        compiler->place = global->item->offset;
        UnitGlobal row = {.name = global->name,
                          .exported = global->exported,
                          .variable = global->variable,
                          .type = tables_type(compiler, global->type),
                          .line = tables_line(compiler)};
        VECTOR_PUSH(compiler->arena, unit->globals, row);
    }
    unit->functions.count = compiler->bodies.count;
    unit->functions.items = ARENA_ARRAY(compiler->arena, UnitFunction, unit->functions.count);
    for (uint32_t i = 0; i < unit->functions.count; i++)
        unit->functions.items[i] = tables_function(compiler, compiler->bodies.items[i]);
}
