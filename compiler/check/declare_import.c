/* Binds the names that an `import` brings in. */
#include "compiler/check/declare.h"
#include "compiler/check/scope.h"
#include "compiler/emit/tables.h"
#include "loader/unit/file.h"

static void declare_check_import(Compiler *compiler, const Item *item, const Library *library)
{
    Str name = library->name;
    if (unit_is_internal(name) && !compiler->options->standard)
        REPORT(compiler, item->offset, "`%.*s` is internal to the standard library", STR_ARG(name));
    if ((item->flags & ITEM_PUB) && !item->members)
        REPORT(compiler, item->offset,
               "`pub import` exports names, not a module: write `pub import %.*s.{name}`", STR_ARG(name));
    for (uint32_t i = 1; library->unit && i < library->unit->modules.count; i++)
        if (str_equal(library_name_at(compiler, library->scope, library->unit, i), compiler->own->name))
            REPORT(compiler, item->offset,
                   "imports form a cycle: `%.*s` was compiled with an import of `%.*s`", STR_ARG(name),
                   STR_ARG(compiler->own->name));
}

static void declare_alias(Compiler *compiler, const Item *name, uint32_t module)
{
    bool added;
    table_add(&compiler->aliases, compiler->arena, name->name->text, &added);
    if (added)
        VECTOR_PUSH(compiler->arena, compiler->unit.aliases,
                    (UnitAlias){.name = name->name->text,
                                .module = module,
                                .line = source_line(&compiler->source, name->offset)});
}

void declare_import(Compiler *compiler, const Item *item)
{
    compiler->place = item->offset;
    const char *meant = compiler->options->aliases ? table_get(compiler->options->aliases, item->path) : NULL;
    Library *library = library_open(compiler, meant ? str_from(meant) : item->path);
    declare_check_import(compiler, item, library);
    uint32_t row = tables_module(compiler, library, true);
    if (item->name && !str_equal(item->name->text, STR("_")))
        scope_add(compiler, item->name,
                  library_new_entity(compiler, ENTITY_MODULE, library, item->name->text), item->offset);
    for (const Item *name = item->members; name; name = name->next) {
        scope_add(compiler, name->name, library_require(compiler, library, name->name->text, name->offset),
                  name->offset);
        if (item->flags & ITEM_PUB)
            declare_alias(compiler, name, row);
    }
}
