/* Says what an entity, a slot or a local is, in terms that need none of the checker's types. */
#include "compiler/analysis/state.h"
#include "compiler/check/library.h"
#include "compiler/check/ty.h"

bool analysis_is_visible(const Compiler *compiler, const Entity *entity)
{
    return entity && entity->kind != ENTITY_BAD &&
           (entity->exported || entity->library == compiler->own || !entity->owner);
}

/* The method of one of its type's interfaces that a method implements or is taken from; or else itself. */
static Entity *meaning_origin(Compiler *compiler, Entity *entity)
{
    const Nominal *shape = entity->method && entity->owner ? entity->owner->shape : NULL;
    for (uint32_t i = 0; shape && i < shape->interfaces.count; i++) {
        Entity *listed = library_member(compiler, shape->interfaces.items[i]->entity, entity->name);
        if (listed && listed->method && !listed->inherited)
            return listed;
    }
    return entity;
}

static Referent meaning_referent(Compiler *compiler, Entity *entity)
{
    if (entity->inherited)
        entity = meaning_origin(compiler, entity);
    const Library *library = entity->library;
    if (entity->kind == ENTITY_MODULE)
        return (Referent){.module = library->name};
    if (entity->kind == ENTITY_BUILTIN || entity->kind == ENTITY_SOME || entity->kind == ENTITY_NONE)
        return (Referent){0};
    if (entity->owner)
        return (Referent){.module = library->name,
                          .path = str_format(compiler->arena, "%.*s.%.*s", STR_ARG(entity->owner->name),
                                             STR_ARG(entity->name))};
    /* The checker has followed these re-exports already, so they end. */
    for (Symbol symbol;
         library->unit && unit_find(library->unit, entity->name, &symbol) && symbol.kind == SYMBOL_ALIAS;)
        library = library_open(compiler, library_name_at(compiler, library->scope, library->unit,
                                                         library->unit->aliases.items[symbol.index].module));
    return (Referent){.module = library->name, .path = entity->name};
}

static const char *meaning_type_text(Compiler *compiler, const Entity *entity, const Ty *type)
{
    TyGenerics outer = compiler->generics;
    compiler->generics = entity->generics;
    const char *text = type ? ty_text(compiler, type) : "_";
    compiler->generics = outer;
    return text;
}

Str analysis_slot_text(Compiler *compiler, const Entity *entity, uint32_t slot)
{
    const Formal *formal = &entity->slots[slot];
    if (entity->method && slot == 0)
        return STR("self");
    return str_format(compiler->arena, "%.*s: %s%s", STR_ARG(formal->name),
                      meaning_type_text(compiler, entity, formal->type), formal->has_default ? " = ..." : "");
}

static void meaning_write_heading(Compiler *compiler, const Entity *entity, Text *out)
{
    uint32_t first = entity->owner ? entity->owner->generics.count : 0;
    text_add(out, entity->name);
    for (uint32_t i = first; i < entity->generics.count; i++)
        text_format(out, "%s%.*s%s", i == first ? "<" : ", ", STR_ARG(entity->generics.names[i]),
                    i + 1 == entity->generics.count ? ">" : "");
    if (entity->kind != ENTITY_FUNCTION && (entity->kind != ENTITY_CASE || !entity->slot_count))
        return;
    text_byte(out, '(');
    for (uint32_t i = 0; i < entity->slot_count; i++) {
        text_add(out, i ? STR(", ") : STR(""));
        text_add(out, analysis_slot_text(compiler, entity, i));
    }
    text_byte(out, ')');
    if (entity->kind == ENTITY_FUNCTION && entity->type && !ty_is_unit(entity->type))
        text_format(out, " -> %s", meaning_type_text(compiler, entity, entity->type));
}

Meaning analysis_of_entity(Compiler *compiler, Entity *entity)
{
    static const struct {
        MeaningKind kind;
        const char *keyword;
    } forms[] = {
        [ENTITY_MODULE] = {MEANING_MODULE, "module "},
        [ENTITY_BUILTIN] = {MEANING_RECORD, ""},
        [ENTITY_RECORD] = {MEANING_RECORD, "record "},
        [ENTITY_ENUM] = {MEANING_ENUM, "enum "},
        [ENTITY_INTERFACE] = {MEANING_INTERFACE, "interface "},
        [ENTITY_FUNCTION] = {MEANING_FUNCTION, "fn "},
        [ENTITY_GLOBAL] = {MEANING_CONSTANT, "let "},
        [ENTITY_FIELD] = {MEANING_FIELD, ""},
        [ENTITY_CASE] = {MEANING_CASE, ""},
        [ENTITY_SOME] = {MEANING_CASE, ""},
        [ENTITY_NONE] = {MEANING_CASE, ""},
    };
    Text text = {.allocator = compiler->arena->allocator};
    text_add(&text, str_from(entity->variable ? "var " : forms[entity->kind].keyword));
    if (entity->kind == ENTITY_MODULE)
        text_add(&text, entity->library->name);
    else
        meaning_write_heading(compiler, entity, &text);
    if (entity->kind == ENTITY_GLOBAL || entity->kind == ENTITY_FIELD)
        text_format(&text, ": %s", meaning_type_text(compiler, entity, entity->type));
    Meaning meaning = {.kind = forms[entity->kind].kind,
                       .name = entity->name,
                       .referent = meaning_referent(compiler, entity),
                       .origin = meaning_referent(compiler, meaning_origin(compiler, entity)),
                       .signature = str_copy(compiler->arena, text_str(&text))};
    if (entity->method)
        meaning.kind = MEANING_METHOD;
    if (entity->kind == ENTITY_GLOBAL && entity->variable)
        meaning.kind = MEANING_VARIABLE;
    text_free(&text);
    return meaning;
}

static Meaning meaning_of_own(const Compiler *compiler, MeaningKind kind, Str name, uint32_t offset,
                              Str signature)
{
    Referent referent = {.module = compiler->own->name, .offset = offset};
    return (Meaning){kind, name, referent, referent, signature};
}

Meaning analysis_of_slot(Compiler *compiler, Entity *entity, uint32_t slot)
{
    const Formal *formal = &entity->slots[slot];
    Meaning meaning =
        meaning_of_own(compiler, entity->kind == ENTITY_FUNCTION ? MEANING_PARAMETER : MEANING_FIELD,
                       formal->name, formal->offset, analysis_slot_text(compiler, entity, slot));
    if (formal->offset)
        return meaning;
    Referent *referents[] = {&meaning.referent, &meaning.origin};
    for (size_t i = 0; i < COUNT_OF(referents); i++) {
        *referents[i] = meaning_referent(compiler, i ? meaning_origin(compiler, entity) : entity);
        referents[i]->path =
            str_format(compiler->arena, "%.*s.%.*s", STR_ARG(referents[i]->path), STR_ARG(formal->name));
    }
    return meaning;
}

Meaning analysis_of_local(Compiler *compiler, const Local *local)
{
    Str name = local->name->text;
    if (local->global && local->global->kind == ENTITY_GLOBAL)
        return analysis_of_entity(compiler, local->global);
    Entity *function = local->parameter && local->body->kind == FUNCTION_PLAIN ? local->body->entity : NULL;
    for (uint32_t i = function && function->method; function && i < function->slot_count; i++)
        if (function->slots[i].item->offset == local->offset)
            return analysis_of_slot(compiler, function, i);
    const Ty *type =
        local->recursive && local->type->kind == TYPE_OPTION ? local->type->arguments[0] : local->type;
    const char *keyword = local->variable ? "var " : local->parameter || local->function ? "" : "let ";
    return meaning_of_own(
        compiler,
        local->function    ? MEANING_FUNCTION
        : local->parameter ? MEANING_PARAMETER
                           : MEANING_VARIABLE,
        name, local->offset,
        str_format(compiler->arena, "%s%.*s: %s", keyword, STR_ARG(name), ty_text(compiler, type)));
}

Meaning analysis_of_type_parameter(Compiler *compiler, Str name, uint32_t offset)
{
    Meaning meaning = {.kind = MEANING_TYPE_PARAMETER, .name = name, .signature = name};
    for (const Item *item = compiler->ast.items; item && item->start <= offset;) {
        if (item->next && item->next->start <= offset) {
            item = item->next;
            continue;
        }
        for (const Item *generic = item->generics; generic; generic = generic->next)
            if (str_equal(generic->name->text, name))
                return meaning_of_own(compiler, meaning.kind, name, generic->offset,
                                      str_slice(compiler->source.text, generic->start, generic->end));
        item = item->members;
    }
    return meaning;
}

Meaning analysis_of_length(void)
{
    return (Meaning){.kind = MEANING_METHOD, .name = STR("len"), .signature = STR("fn len(self) -> int")};
}
