/* Leads from each name in the text to what it means, by the sights that the checker has noted. Meanings are
 * worked out only for the few that are asked about. */
#include <stdlib.h>

#include "compiler/analysis/state.h"
#include "compiler/check/check.h"

static void index_see_entity(Compiler *compiler, Entity *entity)
{
    SEE(compiler, SIGHT_ENTITY, entity->item->offset, entity);
    for (const Item *generic = entity->item->generics; generic; generic = generic->next)
        SEE(compiler, SIGHT_TYPE_PARAMETER, generic->offset);
    for (uint32_t i = entity->method; entity->kind != ENTITY_RECORD && i < entity->slot_count; i++)
        SEE(compiler, SIGHT_SLOT, entity->slots[i].item->offset, entity, .slot = i);
}

static void index_see_import(Compiler *compiler, const Item *item)
{
    Library *library = library_open(compiler, item->path);
    SEE(compiler, SIGHT_ENTITY, item->offset,
        library_new_entity(compiler, ENTITY_MODULE, library, item->path));
    if (item->name && item->end > item->offset + item->path.size)
        SEE(compiler, SIGHT_ENTITY, item->end - (uint32_t)item->name->text.size,
            library_new_entity(compiler, ENTITY_MODULE, library, item->name->text));
}

/* Globals are seen as the locals of their patterns. */
void analysis_see_declarations(Compiler *compiler)
{
    for (const Item *item = compiler->ast.items; item; item = item->next)
        if (item->kind == ITEM_IMPORT)
            index_see_import(compiler, item);
    for (uint32_t i = 0; i < compiler->declarations.count; i++) {
        Entity *type = compiler->declarations.items[i];
        index_see_entity(compiler, type);
        for (uint32_t k = 0; k < type->shape->members.count; k++)
            if (type->shape->members.items[k]->kind != ENTITY_FUNCTION)
                index_see_entity(compiler, type->shape->members.items[k]);
    }
    for (uint32_t i = 0; i < compiler->bodies.count; i++)
        if (compiler->bodies.items[i]->kind < FUNCTION_CLOSURE)
            index_see_entity(compiler, compiler->bodies.items[i]->entity);
}

const Sight *analysis_sight(const Compiler *compiler, uint32_t offset)
{
    for (uint32_t i = 0; i < compiler->sights.count; i++)
        if (compiler->sights.items[i].offset == offset && compiler->sights.items[i].kind != SIGHT_EXPECTED)
            return &compiler->sights.items[i];
    return NULL;
}

/* False if the name means nothing, or is not in the text: the checker also seeks `next` for a `for`. */
static bool index_occurrence(Compiler *compiler, Sight sight, Occurrence *found)
{
    Str word = analysis_word(&compiler->source, sight.offset);
    uint32_t declared = 0;
    compiler->generics = sight.generics;
    if (sight.kind == SIGHT_LOCAL) {
        found->meaning = analysis_of_local(compiler, sight.local);
        declared = sight.local->offset;
    } else if (sight.kind == SIGHT_TYPE_PARAMETER) {
        found->meaning = analysis_of_type_parameter(compiler, word, sight.offset);
        declared = found->meaning.referent.offset;
    } else if (sight.kind == SIGHT_SLOT) {
        found->meaning = analysis_of_slot(compiler, sight.entity, sight.slot);
        declared = sight.entity->slots[sight.slot].item ? sight.entity->slots[sight.slot].item->offset : 0;
    } else if (analysis_is_visible(compiler, sight.entity)) {
        found->meaning = analysis_of_entity(compiler, sight.entity);
        declared = sight.entity->item ? sight.entity->item->offset : 0;
    } else if (sight.kind == SIGHT_MEMBER && check_has_length(sight.type)) {
        found->meaning = analysis_of_length();
    } else {
        return false;
    }
    Str name = found->meaning.name,
        rest = str_slice(compiler->source.text, sight.offset, compiler->source.text.size);
    found->span = (SourceSpan){sight.offset, sight.offset + (uint32_t)name.size};
    found->declares = declared == sight.offset;
    return name.size >= word.size && str_starts_with(rest, name);
}

bool analysis_at(ModuleAnalysis *analysis, uint32_t offset, Occurrence *found)
{
    Compiler *compiler = &analysis->compiler;
    uint32_t start = analysis_word_start(&compiler->source, offset);
    for (const Item *item = compiler->ast.items; item; item = item->next)
        if (item->kind == ITEM_IMPORT && offset >= item->offset && offset <= item->offset + item->path.size)
            start = item->offset;
    const Sight *sight = analysis_sight(compiler, start);
    return sight && index_occurrence(compiler, *sight, found);
}

static int index_compare(const void *a, const void *b)
{
    uint32_t left = ((const Occurrence *)a)->span.start, right = ((const Occurrence *)b)->span.start;
    return (left > right) - (left < right);
}

Occurrences analysis_occurrences(ModuleAnalysis *analysis, Str name)
{
    Compiler *compiler = &analysis->compiler;
    Str text = compiler->source.text;
    Occurrences all = {0};
    Table seen = {0}; /* the checker looks at some names twice */
    for (uint32_t i = 0; i < compiler->sights.count; i++) {
        Sight sight = compiler->sights.items[i];
        Occurrence found;
        bool added;
        if (sight.kind == SIGHT_EXPECTED || !str_starts_with(str_slice(text, sight.offset, text.size), name))
            continue;
        table_add(&seen, compiler->arena,
                  (Str){arena_copy(compiler->arena, &sight.offset, sizeof sight.offset), sizeof sight.offset},
                  &added);
        if (added && index_occurrence(compiler, sight, &found) && str_equal(found.meaning.name, name))
            VECTOR_PUSH(compiler->arena, all, found);
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, index_compare);
    return all;
}
