/* Looks modules up in cached folder listings. */
#include "compiler/build/catalog.h"

#include "loader/unit/variant.h"

/* The entries of a folder whose names, up to the first dot, are the same but for case. */
typedef struct Entry {
    Str name;
    struct Entry *next;
} Entry;

typedef struct {
    RootPaths names;
    Table entries;
} CatalogFolder;

bool catalog_parse_name(Str file_name, CatalogName *name)
{
    *name =
        (CatalogName){.stem = str_before(file_name, '.'), .source = str_ends_with(file_name, STR(".src"))};
    if (!name->stem.size || (!name->source && !str_ends_with(file_name, STR(".bc"))))
        return false;
    size_t end = file_name.size - (name->source ? 4 : 3);
    if (end == name->stem.size)
        return true;
    Str tags[VARIANT_MAX_TAGS];
    name->platform = str_slice(file_name, name->stem.size + 1, end);
    return name->platform.size && variant_tags(name->platform, tags);
}

static Str catalog_fold(Arena *arena, Str name)
{
    char *bytes = arena_copy(arena, name.bytes, name.size);
    for (size_t i = 0; i < name.size; i++)
        if (bytes[i] >= 'A' && bytes[i] <= 'Z')
            bytes[i] |= 0x20;
    return (Str){bytes, name.size};
}

/* A folder that cannot be listed is empty. */
static const CatalogFolder *catalog_list(Catalog *catalog, Str path)
{
    Arena *arena = catalog->arena;
    CatalogFolder *folder = table_get(&catalog->folders, path);
    if (folder)
        return folder;
    folder = ARENA_NEW(arena, CatalogFolder);
    path = str_copy(arena, path);
    table_set(&catalog->folders, arena, path, folder);
    catalog->workspace->list(catalog->workspace, path.size ? path.bytes : ".", arena, &folder->names);
    for (uint32_t i = folder->names.count; i > 0; i--) {
        Str name = folder->names.items[i - 1];
        TableValue *first =
            table_add(&folder->entries, arena, catalog_fold(arena, str_before(name, '.')), NULL);
        first->pointer = arena_copy(arena, &(Entry){name, first->pointer}, sizeof(Entry));
    }
    return folder;
}

static const Entry *catalog_entries(Catalog *catalog, Str path, Str stem)
{
    return table_get(&catalog_list(catalog, path)->entries, catalog_fold(catalog->arena, stem));
}

/* Follows all but the last part of `*module`, which it leaves there, down from `*path`. `*exact` is cleared
 * if it had to take a folder in another case. False if there is no such folder. */
static bool catalog_descend(Catalog *catalog, Str *path, Str *module, bool *exact)
{
    for (Str part = str_before(*module, '.'); part.size < module->size; part = str_before(*module, '.')) {
        const Entry *best = NULL;
        for (const Entry *entry = catalog_entries(catalog, *path, part); entry; entry = entry->next)
            if (entry->name.size == part.size && (!best || str_equal(entry->name, part)))
                best = entry;
        if (!best)
            return false;
        *exact &= str_equal(best->name, part);
        *path = str_format(catalog->arena, "%.*s%s/", STR_ARG(*path), best->name.bytes);
        *module = str_slice(*module, part.size + 1, module->size);
    }
    return true;
}

Str catalog_find(Catalog *catalog, Str root, Str module, CatalogFiles *files)
{
    Str twin = {0};
    bool exact = true;
    if (!catalog_descend(catalog, &root, &module, &exact))
        return twin;
    for (const Entry *entry = catalog_entries(catalog, root, module); entry; entry = entry->next) {
        CatalogFile file;
        if (!catalog_parse_name(entry->name, &file.name))
            continue;
        file.path = str_format(catalog->arena, "%.*s%s", STR_ARG(root), entry->name.bytes);
        if (exact && str_equal(file.name.stem, module))
            VECTOR_PUSH(catalog->arena, *files, file);
        else if (!twin.size || file.name.source)
            twin = file.path;
    }
    return twin;
}

Str catalog_find_source(Catalog *catalog, Str root, Str module)
{
    CatalogFiles files = {0};
    catalog_find(catalog, root, module, &files);
    for (uint32_t i = 0; i < files.count; i++)
        if (files.items[i].name.source)
            return files.items[i].path;
    return (Str){0};
}

void catalog_suggest(Catalog *catalog, Str root, Str module, Suggestion *suggestion)
{
    Str last = module;
    bool exact = true;
    if (!catalog_descend(catalog, &root, &last, &exact))
        return;
    const CatalogFolder *folder = catalog_list(catalog, root);
    for (uint32_t i = 0; i < folder->names.count; i++) {
        CatalogName name;
        if (catalog_parse_name(folder->names.items[i], &name))
            suggest_offer(suggestion, str_format(catalog->arena, "%.*s%.*s", (int)(module.size - last.size),
                                                 module.bytes, STR_ARG(name.stem)));
    }
}
