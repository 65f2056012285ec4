/* Marks what only a comparison of whole modules shows: an export in which a module's variants differ, and a
 * change to a library that would break the clients of its last published version. */
#include "base/hash.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"
#include "tools/diff/diff.h"
#include "tools/lsp/state.h"

static void compare_mark(Document *main, ModuleMarkKind kind, Str path, Str message)
{
    ModuleMarks *marks = &main->marks[kind];
    VECTOR_PUSH(&marks->arena, marks->list,
                (ModuleMark){str_copy(&marks->arena, path), str_copy(&marks->arena, message)});
    main->unpublished = true;
}

static void compare_unmark(Document *main, ModuleMarkKind kind)
{
    ModuleMarks *marks = &main->marks[kind];
    main->unpublished |= marks->list.count != 0;
    arena_free(&marks->arena);
    *marks = (ModuleMarks){.arena = marks->arena};
}

/* A mark goes on the declaration, or on the type that has lost it, or else on the first line. */
void compare_write_marks(Server *server, Document *main, Text *out)
{
    for (size_t kind = 0; kind < MARK_KIND_COUNT; kind++) {
        for (uint32_t i = 0; i < main->marks[kind].list.count; i++) {
            ModuleMark mark = main->marks[kind].list.items[i];
            const Outline *outline = document_outline(server, main);
            const OutlineEntry *entry = outline_find(outline, mark.path);
            if (!entry)
                entry = outline_find(outline, (Str){mark.path.bytes, strcspn(mark.path.bytes, ".")});
            reply_range(out, &main->source,
                        entry ? entry->name_span
                              : (SourceSpan){0, (uint32_t)strcspn(main->source.text.bytes, "\n")});
            reply_number(out, kind == MARK_VARIANT ? REPLY_ERROR : REPLY_WARNING);
            reply_text(out, mark.message);
        }
    }
}

/* ---- Variants ---- */

static void compare_two_variants(Document *own, const Document *other, Arena *arena)
{
    const Unit *unit = &own->last.unit, *twin_unit = &other->last.unit;
    Symbol symbol, twin;
    for (uint32_t cursor = 0; signature_next_export(unit, &cursor, &symbol);) {
        SymbolInfo info = signature_info(unit, symbol);
        bool shared = unit_find(twin_unit, info.name, &twin) && signature_info(twin_unit, twin).exported;
        if (!shared || signature_info(twin_unit, twin).hash != info.hash)
            compare_mark(own, MARK_VARIANT, info.name,
                         str_format(arena, "the variants of `%s` differ in interface: `%.*s` is %s %s",
                                    own->name.bytes, STR_ARG(info.name),
                                    shared ? "declared otherwise in" : "not exported by",
                                    other->path.bytes + file_name_start(other->path)));
    }
}

static bool compare_is_comparable(const Server *server, const Document *document)
{
    return document->present && !document->compiled && document->verified == server->epoch &&
           document->last.whole;
}

/* The first variant that differs is enough. */
static void compare_variants(Server *server, Arena *arena)
{
    Documents all = server->documents, tagged = {0};
    for (uint32_t i = 0; i < all.count; i++)
        if (all.items[i]->platform.size && compare_is_comparable(server, all.items[i]))
            VECTOR_PUSH(arena, tagged, all.items[i]);
    for (uint32_t i = 0; i < all.count; i++) {
        Document *own = all.items[i];
        Documents others = own->platform.size ? all : tagged;
        compare_unmark(own, MARK_VARIANT);
        for (uint32_t k = 0;
             k < others.count && compare_is_comparable(server, own) && !own->marks[MARK_VARIANT].list.count;
             k++) {
            const Document *other = others.items[k];
            if (compare_is_comparable(server, other) &&
                other->last.unit.interface_hash != own->last.unit.interface_hash &&
                str_equal(text_str(&other->name), text_str(&own->name)) && str_equal(other->home, own->home))
                compare_two_variants(own, other, arena);
        }
    }
}

/* ---- Breaking changes ---- */

/* A library as it is being edited. */
typedef struct {
    Root root;   /* first, so that its functions can find the rest */
    Table units; /* the documents, by the paths of their units */
    Documents modules;
    bool lacks_code; /* one has errors, so what is said of the library as a whole means nothing */
} EditedRoot;

static RootStatus compare_read(Root *root, Str path, bool keep, Str *content, Text *error)
{
    (void)keep, (void)error;
    const Document *module = table_get(&((EditedRoot *)root)->units, path);
    if (module)
        *content = module->last.bytes;
    return module ? ROOT_FOUND : ROOT_ABSENT;
}

static Str compare_unit_path(const Document *module, Arena *arena)
{
    Text path = {.allocator = arena->allocator};
    root_unit_path(text_str(&module->name), module->platform, &path);
    Str copy = str_copy(arena, text_str(&path));
    text_free(&path);
    return copy;
}

static bool compare_list(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error)
{
    (void)error;
    Documents modules = ((EditedRoot *)root)->modules;
    for (uint32_t i = 0; i < modules.count && !folder.size; i++)
        VECTOR_PUSH(arena, *paths, compare_unit_path(modules.items[i], arena));
    return true;
}

/* A change often breaks the library's own callers first, and the linker needs no code to judge it. But it
 * takes no unit in which a type is unknown. */
static bool compare_is_linkable(const Document *module, Arena *arena)
{
    Unit unit;
    Text ignored = {.allocator = arena->allocator};
    bool linkable = module->last.whole || (!module->last.half_typed &&
                                           unit_read(arena, module->last.bytes, false, &unit, &ignored));
    text_free(&ignored);
    return linkable;
}

static bool compare_is_in(const EditedPackage *package, const Document *document)
{
    return document->present && !document->compiled && str_equal(document->home, package->folder);
}

/* Gathers the modules that a package exports, and those that they import. It gives a number that stands for
 * their interfaces, or 0 while one cannot be linked. */
static uint64_t compare_gather(Server *server, const EditedPackage *package, EditedRoot *edited)
{
    Arena *arena = edited->root.arena;
    Table names = {0};
    uint64_t sum = hash_bytes(&server->saves, sizeof server->saves, 0);
    for (uint32_t known = UINT32_MAX; known != edited->modules.count;) {
        known = edited->modules.count;
        for (uint32_t i = 0; i < server->documents.count; i++) {
            Document *module = server->documents.items[i];
            Str name = text_str(&module->name);
            if (!compare_is_in(package, module) ||
                !(scope_exports(package->scope.name, name) || table_find(&names, name)) ||
                table_find(&edited->units, compare_unit_path(module, arena)))
                continue;
            update_module(server, module);
            if (!compare_is_linkable(module, arena))
                return 0;
            for (size_t at = 0; at < module->imports.size; at += strlen(module->imports.bytes + at) + 1)
                table_add(&names, arena, str_from(module->imports.bytes + at), NULL);
            VECTOR_PUSH(arena, edited->modules, module);
            table_set(&edited->units, arena, compare_unit_path(module, arena), module);
            edited->lacks_code |= !module->last.whole;
            sum = hash_bytes(&module->last.unit.interface_hash, sizeof(uint64_t), sum);
        }
    }
    return (sum | 1) + 2U * edited->lacks_code;
}

static Str compare_describe(const DiffChange *change, const Manifest *published, Arena *arena)
{
    Text text = {.allocator = arena->allocator};
    text_format(&text, "this breaks clients of %s " VERSION_FORMAT ": `%.*s` %s", published->package.bytes,
                VERSION_ARG(published->version), STR_ARG(change->name),
                change->was.size && !change->now.size ? "was removed" : "has changed");
    if (change->was.size && !str_equal(change->was, change->now))
        text_format(&text, "\nwas %.*s", STR_ARG(change->was));
    for (uint32_t i = 0; i < change->reasons.count; i++)
        text_format(&text, "\n%.*s", STR_ARG(change->reasons.items[i]));
    Str message = str_copy(arena, text_str(&text));
    text_free(&text);
    return message;
}

/* A change is named after its module. What belongs to none that is left goes to the package's own. */
static void compare_place(const EditedRoot *edited, const DiffChange *change, const Manifest *published)
{
    Str best = STR("");
    for (uint32_t i = 0; i < edited->modules.count; i++) {
        Str name = text_str(&edited->modules.items[i]->name);
        if (str_starts_with(change->name, name) && strchr(".", change->name.bytes[name.size]) &&
            name.size > best.size)
            best = name;
    }
    if (!best.size && edited->lacks_code && !change->was.size)
        return;
    Str path = best.size && best.size < change->name.size
                   ? str_slice(change->name, best.size + 1, change->name.size)
                   : STR("");
    for (uint32_t i = 0; i < edited->modules.count; i++) {
        Document *module = edited->modules.items[i];
        if (str_equal(text_str(&module->name), best.size ? best : published->package))
            compare_mark(module, MARK_BREAKING, path,
                         compare_describe(change, published, edited->root.arena));
    }
}

static bool compare_open(DiffVersion *version, const EditedPackage *package, Text *error)
{
    Str all = text_str(&package->tarballs);
    Root *root = version->roots.list.items[0];
    version->packages = (Packages){.arena = &version->roots.arena,
                                   .seek = roots_seek_package,
                                   .context = &version->roots,
                                   .program.root = root};
    bool good = packages_add_needs(&version->packages, &root->manifest, root_name(root), error) &&
                root_units(root, &version->units, error);
    for (size_t at = strlen(all.bytes) + 1; at < all.size && good; at += strlen(all.bytes + at) + 1)
        good = roots_add(&version->roots, all.bytes + at, error);
    return good;
}

/* A new major version makes no promise. */
static void compare_versions(const EditedPackage *package, EditedRoot *edited)
{
    Arena *arena = edited->root.arena;
    DiffVersion old = {.roots.arena.allocator = arena->allocator}, new = old;
    Text ignored = {.allocator = arena->allocator};
    DiffChanges changes = {0};
    new.roots.kind = ROOTS_FOLDER;
    VECTOR_PUSH(&new.roots.arena, new.roots.list, &edited->root);
    bool opened = roots_open(&old.roots, package->tarballs.bytes, &ignored);
    const Manifest *published = opened ? &old.roots.list.items[0]->manifest : NULL;
    if (opened && str_equal(published->package, package->scope.name) &&
        published->version.major == package->scope.version.major && compare_open(&old, package, &ignored) &&
        compare_open(&new, package, &ignored))
        diff_versions(arena, &old, &new, &changes, &ignored);
    for (uint32_t i = 0; i < changes.count; i++)
        if (changes.items[i]->verdict == DIFF_BREAKING)
            compare_place(edited, changes.items[i], published);
    text_free(&ignored);
    roots_close(&old.roots);
    roots_close(&new.roots);
}

static void compare_breaking(Server *server, EditedPackage *package, Arena *arena)
{
    EditedRoot edited = {.root = {.arena = arena,
                                  .prefix = package->folder,
                                  .manifest = package->manifest,
                                  .read = compare_read,
                                  .list = compare_list}};
    edited.root.manifest.main = STR("");
    uint64_t interfaces = package->tarballs.size ? compare_gather(server, package, &edited) : 1;
    if (!interfaces || interfaces == package->compared)
        return;
    package->compared = interfaces;
    for (uint32_t i = 0; i < server->documents.count; i++)
        if (str_equal(server->documents.items[i]->home, package->folder))
            compare_unmark(server->documents.items[i], MARK_BREAKING);
    if (edited.modules.count)
        compare_versions(package, &edited);
}

void compare_all(Server *server)
{
    Arena arena = {.allocator = server->arena.allocator};
    compare_variants(server, &arena);
    for (uint32_t i = 0; i < server->packages.count; i++)
        compare_breaking(server, server->packages.items[i], &arena);
    arena_free(&arena);
}

void query_published(const Query *query)
{
    for (uint32_t i = 0; i < query->server->packages.count; i++) {
        EditedPackage *package = query->server->packages.items[i];
        if (str_equal(package->folder, query->path)) {
            text_clear(&package->tarballs);
            text_add(&package->tarballs, query->text);
        }
    }
}
