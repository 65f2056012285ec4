/* A tar archive in memory as a root. */
#include "base/compact.h"

#include "loader/roots/archive.h"

#include "loader/unit/file.h"
#include "loader/unit/variant.h"

/* What links to folders may add to one listing, counted in entries passed and bytes of names. A few links can
 * stand for any number of files. */
enum { ARCHIVE_MAX_COST = 1 << 25, ARCHIVE_NAME_COST = 256 };

/* Puts the archive's name before the cause that `cause` holds, and frees that. Always false. */
static bool archive_refuse(Archive *archive, Text *cause, Text *error)
{
    if (!archive->root.arena->failed)
        text_format(error, "%.*s: %s", STR_ARG(archive->name), text_str(cause).bytes);
    text_free(cause);
    return false;
}

/* Whether the first part has a file whose name is `start`, then `middle` if that is not empty, and `end`. */
static bool archive_has_early(const Archive *archive, Str start, Str middle, const char *end)
{
    char name[TAR_MAX_NAME];
    size_t size = start.size + middle.size + 1 + strlen(end);
    if (size >= sizeof name)
        return false;
    memcpy(name, start.bytes, start.size);
    size = start.size;
    if (middle.size) {
        name[size++] = '.';
        memcpy(name + size, middle.bytes, middle.size);
        size += middle.size;
    }
    memcpy(name + size, end, strlen(end) + 1);
    return table_find(&archive->tar.names, (Str){name, size + strlen(end)}) != NULL;
}

/* Whether a file or folder could be among the entries that were put off. A package's manifest lies with its
 * C libraries, and a module's variants lie together. */
static bool archive_may_be_late(const Archive *archive, Str path)
{
    size_t start = root_start_in_package(path);
    Str inner = str_slice(path, start, path.size);
    if (str_starts_with(inner, STR(ROOT_ASSETS)) || str_ends_with(path, STR(".src")))
        return true;
    if (!start)
        return str_equal(path, STR(ROOT_PACKAGES));
    if (str_equal(inner, STR(ROOT_MANIFEST)) || str_starts_with(inner, STR(ROOT_NATIVE)))
        return !archive_has_early(archive, str_slice(path, 0, start), STR(""), ROOT_MANIFEST);
    const char *dot = memchr(inner.bytes, '.', inner.size);
    for (uint32_t i = VARIANT_TAG_COUNT + 1; dot && i-- > 0;)
        if (archive_has_early(archive, str_slice(path, 0, (size_t)(dot - path.bytes)), variant_tag(i), ".bc"))
            return false;
    return true;
}

/* Reads the entries that were put off, if `path` could be among them. */
static bool archive_complete(Archive *archive, Str path, Text *error)
{
    if (!archive->read_rest || !archive_may_be_late(archive, path))
        return true;
    Arena *arena = archive->root.arena;
    Text cause = {.allocator = arena->allocator};
    Str rest;
    /* A failure keeps none of the rest, so that every attempt fails alike. */
    Tar assets = {0};
    if (!archive->read_rest(archive, &rest, &cause) || !tar_read(arena, rest, false, &assets, &cause))
        return archive_refuse(archive, &cause, error);
    archive->rest = assets;
    archive->read_rest = NULL;
    return true;
}

static RootStatus archive_read(Root *root, Str path, bool keep, Str *content, Text *error)
{
    (void)keep;
    Archive *archive = (Archive *)root;
    if (!archive_complete(archive, path, error))
        return ROOT_FAILED;

    char name[TAR_MAX_NAME];
    if (path.size > sizeof name - archive->top.size)
        return ROOT_ABSENT;
    memcpy(name, archive->top.bytes, archive->top.size);
    memcpy(name + archive->top.size, path.bytes, path.size);
    const TarEntry *entry = tar_find(&archive->tar, (Str){name, archive->top.size + path.size});
    const TarEntry *late = entry ? NULL : tar_find(&archive->rest, path);
    entry = entry ? entry : late;
    if (!entry || entry->kind == TAR_OTHER)
        return ROOT_ABSENT;

    const char *problem = NULL;
    if (entry->kind == TAR_SPARSE)
        problem = "is a sparse file, which cannot be read: make the archive with `lang pack`, or without "
                  "that option";
    else if (late && archive->check &&
             !archive->check(archive, (uint32_t)(late - archive->rest.entries.items), late->content))
        problem = "is damaged: its checksum does not match";
    if (problem) {
        text_format(error, "%.*s%.*s %s", STR_ARG(root->prefix), STR_ARG(path), problem);
        return ROOT_FAILED;
    }
    *content = entry->content;
    return ROOT_FOUND;
}

/* A folder to list: where it is in the archive, and its path in the root. Each is empty or ends with a slash.
 */
typedef struct {
    Str real, shown;
} ArchiveFolder;

typedef struct {
    const Tar *tar;
    Arena *arena;
    VECTOR(ArchiveFolder) folders;
    uint64_t cost;
} ArchiveWalk;

/* Queues the folder that `name` leads to. Folders need no entries of their own, so it may turn out empty. */
static void archive_enter(ArchiveWalk *walk, Str name, Str shown)
{
    char path[TAR_MAX_NAME];
    Str real;
    if (!tar_resolve(walk->tar, name, path, &real))
        return;
    real = str_format(walk->arena, "%.*s%s", STR_ARG(real), real.size ? "/" : "");
    (void)VECTOR_PUSH(walk->arena, walk->folders, (ArchiveFolder){real, shown});
    walk->cost += real.size;
}

static void archive_list_folder(ArchiveWalk *walk, uint32_t position, RootPaths *paths)
{
    ArchiveFolder folder = walk->folders.items[position];
    bool units = folder.shown.size == 0, linked = position > 0;
    walk->cost += linked ? walk->tar->entries.count : 0;
    for (uint32_t i = 0; i < walk->tar->entries.count && walk->cost <= ARCHIVE_MAX_COST; i++) {
        const TarEntry *entry = &walk->tar->entries.items[i];
        if (!str_starts_with(entry->name, folder.real))
            continue;
        Str path = str_slice(entry->name, folder.real.size, entry->name.size);
        if (units && str_starts_with(path, STR(ROOT_ASSETS)))
            continue;
        const TarEntry *target = entry->kind == TAR_SYMLINK ? tar_find(walk->tar, entry->name) : entry;
        bool file = target && target->kind != TAR_OTHER;
        if (!file && (units || entry->kind != TAR_SYMLINK))
            continue;
        path = str_format(walk->arena, "%.*s%.*s%s", STR_ARG(folder.shown), STR_ARG(path), file ? "" : "/");
        walk->cost += linked || !file ? ARCHIVE_NAME_COST + path.size : 0;
        if (file)
            (void)VECTOR_PUSH(walk->arena, *paths, path);
        else
            archive_enter(walk, entry->name, path);
    }
}

/* Links to folders are followed as on disk, except in the search for units. False past the limit. */
static bool archive_list_part(const Tar *tar, Str top, Str folder, Arena *arena, RootPaths *paths)
{
    ArchiveWalk walk = {.tar = tar, .arena = arena};
    archive_enter(&walk, str_format(arena, "%.*s%.*s", STR_ARG(top), STR_ARG(folder)), folder);
    for (uint32_t i = 0; i < walk.folders.count && walk.cost <= ARCHIVE_MAX_COST && !arena->failed; i++)
        archive_list_folder(&walk, i, paths);
    return walk.cost <= ARCHIVE_MAX_COST;
}

static bool archive_list(Root *root, Str folder, Arena *arena, RootPaths *paths, Text *error)
{
    Archive *archive = (Archive *)root;
    if (!archive_complete(archive, folder, error))
        return false;
    if (archive_list_part(&archive->tar, archive->top, folder, arena, paths) &&
        archive_list_part(&archive->rest, STR(""), folder, arena, paths))
        return !arena->failed;
    text_format(error, "%.*s%.*s: links to folders form a cycle, or lead to too many files",
                STR_ARG(root->prefix), STR_ARG(folder));
    return false;
}

/* The root is the outermost folder that a manifest is in, or that a unit's name counts from. The names
 * matter: the one folder in an archive may be `app-1.0/`, or the `net/` of `net.feed`. */
static Str archive_find_top(const Tar *tar)
{
    Str top = STR("");
    bool found = false;
    for (uint32_t i = 0; i < tar->entries.count && !(found && top.size == 0); i++) {
        const TarEntry *entry = &tar->entries.items[i];
        Str name = entry->name;
        bool manifest = str_equal(name, STR(ROOT_MANIFEST)) || str_ends_with(name, STR("/" ROOT_MANIFEST));
        if (entry->kind != TAR_FILE || !(manifest || str_ends_with(name, STR(".bc"))))
            continue;
        size_t size = root_start_of_unit(name, manifest ? STR("") : unit_peek_name(entry->content));
        if (!found || size < top.size)
            top = str_slice(name, 0, size);
        found = true;
    }
    return top;
}

bool archive_open(Archive *archive, Arena *arena, Str name, Str bytes, Text *error)
{
    archive->root = (Root){.arena = arena, .read = archive_read, .list = archive_list};
    archive->name = str_copy(arena, name);
    Text cause = {.allocator = arena->allocator};
    if (!tar_read(arena, bytes, archive->read_rest != NULL, &archive->tar, &cause))
        return archive_refuse(archive, &cause, error);
    archive->top = archive_find_top(&archive->tar);
    archive->root.prefix = str_format(arena, "%.*s:%.*s", STR_ARG(name), STR_ARG(archive->top));
    return !arena->failed && root_read_manifest(&archive->root, error);
}
