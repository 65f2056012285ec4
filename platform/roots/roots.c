/* Opening a program's roots, and searching them in order. */
#include "base/compact.h"

#include "platform/roots/roots.h"

#include "base/hash.h"
#include "loader/roots/archive.h"
#include "loader/unit/file.h"
#include "loader/unit/variant.h"
#include "platform/roots/folder.h"
#include "platform/roots/packed.h"
#include "platform/roots/shelf.h"
#include "platform/roots/tarball.h"
#include "platform/system.h"

/* One root, with all that must be released when it is closed. */
typedef struct RootsHeld {
    Archive archive; /* first, so that its functions can find the rest */
    Folder folder;
    FileMap file;
    Text head, whole; /* a tarball's archive, inflated */
    Packed packed;
    struct RootsHeld *next;
} RootsHeld;

static RootsHeld *roots_hold(Roots *roots)
{
    RootsHeld *held = ARENA_NEW(&roots->arena, RootsHeld);
    if (held) {
        held->file.copy = held->head = held->whole = (Text){.allocator = roots->arena.allocator};
        held->next = roots->held;
        roots->held = held;
    }
    return held;
}

static bool roots_refuse(const char *path, const char *cause, Text *error)
{
    text_format(error, "%s: %s", path, cause);
    return false;
}

static bool roots_packed_rest(Archive *archive, Str *rest, Text *error)
{
    (void)error;
    *rest = ((RootsHeld *)archive)->packed.rest;
    return true;
}

static bool roots_packed_check(Archive *archive, uint32_t position, Str content)
{
    Str checksums = ((RootsHeld *)archive)->packed.checksums;
    return hash_bytes(content.bytes, content.size, 0) == packed_number(checksums, (uint64_t)position * 8, 8);
}

static bool roots_open_packed(Roots *roots, RootsHeld *held, const char *path, uint64_t tie, Text *error)
{
    const char *problem = packed_find(held->file.content, &held->packed);
    if (!problem && tie && tie != packed_tie(held->packed.checksum, held->packed.checksums))
        problem = "it holds another program than the one that was started; start that by its own path";
    if (problem)
        return roots_refuse(path, problem, error);
    if (held->packed.rest.size) {
        held->archive.read_rest = roots_packed_rest;
        held->archive.check = roots_packed_check;
    }
    return archive_open(&held->archive, &roots->arena, str_from(path), held->packed.head, error);
}

static bool roots_inflate(Arena *arena, RootsHeld *held, Text *error)
{
    text_free(&held->whole);
    /* A worker may be the first to need it, and the arena's allocator is then one that any thread can use. */
    held->whole.allocator = arena->allocator;
    bool inflated = tarball_inflate(held->file.content, &held->whole, error);
    arena->failed |= held->whole.failed;
    return inflated;
}

/* The head stays where it is, because the units point into it. */
static bool roots_tarball_rest(Archive *archive, Str *rest, Text *error)
{
    RootsHeld *held = (RootsHeld *)archive;
    if (!roots_inflate(archive->root.arena, held, error))
        return false;
    Str whole = text_str(&held->whole);
    *rest = str_slice(whole, held->head.size < whole.size ? held->head.size : whole.size, whole.size);
    return true;
}

static bool roots_open_gzipped(Roots *roots, RootsHeld *held, const char *path, Text *error)
{
    if (tarball_inflate_head(held->file.content, &held->head)) {
        held->archive.read_rest = roots_tarball_rest;
        return archive_open(&held->archive, &roots->arena, str_from(path), text_str(&held->head), error);
    }
    Text cause = {.allocator = roots->arena.allocator};
    bool inflated = roots_inflate(&roots->arena, held, &cause);
    if (!inflated && !roots->arena.failed)
        roots_refuse(path, text_str(&cause).bytes, error);
    text_free(&cause);
    return inflated &&
           archive_open(&held->archive, &roots->arena, str_from(path), text_str(&held->whole), error);
}

/* A copy with `/` for every separator. */
static Str roots_with_slashes(Arena *arena, Str path)
{
    char *bytes = arena_copy(arena, path.bytes, path.size);
    for (size_t end = path.size; bytes && (end = file_name_start(str_slice(path, 0, end))) > 0; end--)
        if (bytes[end - 1] == '\\')
            bytes[end - 1] = '/';
    return bytes ? (Str){bytes, path.size} : STR("");
}

/* What is wrong with a unit is left to the linker, which is given `roots->unit`. */
static void roots_open_unit(Roots *roots, RootsHeld *held, const char *path)
{
    Arena *arena = &roots->arena;
    Str bytes = held->file.content, module = unit_peek_name(bytes);
    roots->unit = (RootUnit){.module = module, .origin = str_copy(arena, str_from(path)), .bytes = bytes};

    Str place = roots_with_slashes(arena, str_from(path));
    size_t start = root_start_of_unit(place, module);
    /* From inside `net/`, the path of `net.feed` does not show its folder. */
    if (start == file_name_start(place) && module.size && memchr(module.bytes, '.', module.size)) {
        Text real = {.allocator = arena->allocator};
        if (file_real_path(path, &real) == 0) {
            place = roots_with_slashes(arena, text_str(&real));
            start = root_start_of_unit(place, module);
        }
        text_free(&real);
    }
    folder_open(&held->folder, arena, str_slice(place, 0, start));
    held->folder.root.entry = module;
}

/* Names what people reach for in place of gzip; NULL for anything else. */
static const char *roots_other_compression(Str file)
{
    static const struct {
        char magic[6], name[6];
    } formats[] = {{"\3757zXZ", "xz"}, {"BZh", "bzip2"}, {"\x28\xB5\x2F\xFD", "zstd"}, {"PK\3\4", "zip"}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (str_starts_with(file, str_from(formats[i].magic)))
            return formats[i].name;
    return NULL;
}

static bool roots_program_has_needs(const Roots *roots)
{
    return roots->list.count && roots->list.items[0]->manifest.needs.count;
}

/* Adds the root at `path`. Only the program's may be given as a unit. */
static RootStatus roots_open_path(Roots *roots, const char *path, bool program, Text *error)
{
    RootsHeld *held = roots_hold(roots);
    if (!held)
        return ROOT_FAILED;
    /* A program is most often a file, and a library a folder: the first guess then costs nothing extra. */
    bool folder = !program && file_kind(path) == FILE_FOLDER;
    int code = folder ? 0 : file_map(path, &held->file);
    if (code && file_kind(path) != FILE_FOLDER) {
        roots_refuse(path, file_error(code), error);
        return file_is_missing(code) ? ROOT_ABSENT : ROOT_FAILED;
    }

    Str file = held->file.content, name = str_from(path);
    RootsKind kind = ROOTS_TARBALL;
    bool opened = false;
    if (folder || code) {
        kind = ROOTS_FOLDER;
        Str prefix = str_format(&roots->arena, file_name_start(name) == name.size ? "%s" : "%s/", path);
        folder_open(&held->folder, &roots->arena, prefix);
        opened = !roots->arena.failed && (!(program || roots_program_has_needs(roots)) ||
                                          root_read_manifest(&held->folder.root, error));
    } else if (tarball_detect(file)) {
        opened = roots_open_gzipped(roots, held, path, error);
    } else if (packed_format(file) != PACKED_NONE) {
        kind = ROOTS_EXECUTABLE;
        opened = roots_open_packed(roots, held, path, 0, error);
    } else if (!unit_peek_name(file).size && tar_detect(file)) {
        opened = archive_open(&held->archive, &roots->arena, name, file, error);
    } else if (roots_other_compression(file)) {
        text_format(error, "%s: it is compressed with %s, but only tar and gzip can be read", path,
                    roots_other_compression(file));
    } else if (program) {
        kind = ROOTS_UNIT;
        roots_open_unit(roots, held, path);
        opened = true;
    } else {
        roots_refuse(path, "it is neither a folder nor a tar archive", error);
    }

    if (program)
        roots->kind = kind;
    Root *root = kind == ROOTS_UNIT || kind == ROOTS_FOLDER ? &held->folder.root : &held->archive.root;
    root->apart = roots_program_has_needs(roots) && root->manifest.package.size;
    return opened && !roots->arena.failed && VECTOR_PUSH(&roots->arena, roots->list, root) ? ROOT_FOUND
                                                                                           : ROOT_FAILED;
}

bool roots_open(Roots *roots, const char *path, Text *error)
{
    return roots_open_path(roots, path, true, error) == ROOT_FOUND;
}

bool roots_open_folder(Roots *roots, Str prefix, Str entry)
{
    RootsHeld *held = roots_hold(roots);
    if (!held)
        return false;
    folder_open(&held->folder, &roots->arena, str_copy(&roots->arena, prefix));
    held->folder.root.entry = str_copy(&roots->arena, entry);
    roots->kind = ROOTS_FOLDER;
    return VECTOR_PUSH(&roots->arena, roots->list, &held->folder.root) && !roots->arena.failed;
}

static bool roots_open_shelf(Roots *roots, const RootsHeld *held, const char *path, Text *error)
{
    Str shelf = shelf_find(str_slice(held->file.content, 0, held->packed.start));
    if (shelf.size ? shelf_is_ours(shelf) && shelf_open(&roots->arena, shelf, roots->shelf)
                   : stdlib_units[0].name != NULL)
        return true;
    return !roots->arena.failed && roots_refuse(path, "its standard library is damaged", error);
}

bool roots_open_self(Roots *roots, uint64_t tie, Text *error)
{
    Text path = {.allocator = roots->arena.allocator};
    RootsHeld *held = roots_hold(roots);
    int code = held ? system_executable(&path) : 0;
    if (held && code == 0)
        code = file_map(text_str(&path).bytes, &held->file);
    if (code)
        text_format(error, "cannot read this executable, which holds the program: %s", file_error(code));
    roots->kind = ROOTS_EXECUTABLE;
    bool opened = held && code == 0 && roots_open_packed(roots, held, text_str(&path).bytes, tie, error) &&
                  roots_open_shelf(roots, held, text_str(&path).bytes, error) &&
                  VECTOR_PUSH(&roots->arena, roots->list, &held->archive.root);
    text_free(&path);
    return opened;
}

bool roots_add(Roots *roots, const char *path, Text *error)
{
    return roots_open_path(roots, path, false, error) == ROOT_FOUND;
}

bool roots_add_environment(Roots *roots)
{
    Text value = {.allocator = roots->arena.allocator};
    if (system_env("LANGRUN_PATH", &value))
        roots->unopened = str_copy(&roots->arena, text_str(&value));
    roots->arena.failed |= value.failed;
    text_free(&value);
    return !roots->arena.failed;
}

/* Makes sure that there is a root at `position`, by opening entries of LANGRUN_PATH. One that fails stays
 * first among them, so that no later root serves a module in its place. */
static RootStatus roots_reach(Roots *roots, uint32_t position, Text *error)
{
    while (position >= roots->list.count) {
        Str rest = roots->unopened;
        if (rest.size == 0)
            return ROOT_ABSENT;
        Str entry = str_copy(&roots->arena, str_take(&rest, system_list_separator()));
        Text cause = {.allocator = roots->arena.allocator};
        RootStatus status =
            file_is_absolute(entry) ? roots_open_path(roots, entry.bytes, false, &cause) : ROOT_ABSENT;
        if (status == ROOT_FAILED)
            text_format(error, "in LANGRUN_PATH, %s", text_str(&cause).bytes);
        text_free(&cause);
        if (status == ROOT_FAILED || roots->arena.failed)
            return ROOT_FAILED;
        roots->unopened = rest;
    }
    return ROOT_FOUND;
}

bool roots_add_needs(Roots *roots, uint32_t first, Packages *packages, Text *error)
{
    for (uint32_t i = first; i < roots->list.count; i++)
        if (!roots->list.items[i]->apart && !packages_add_root(packages, roots->list.items[i], error))
            return false;
    return true;
}

bool roots_seek_package(void *roots, const Scope *wanted, Root **best, Text *error)
{
    RootStatus status;
    for (uint32_t i = 0; (status = roots_reach(roots, i, error)) == ROOT_FOUND; i++)
        if (!packages_consider(((Roots *)roots)->list.items[i], wanted, best, error))
            return false;
    return status == ROOT_ABSENT;
}

/* Searches from the root at `*position`, and leaves that after the root which answered. */
static RootStatus roots_search(Roots *roots, uint32_t *position, Str module, Str platform, RootUnit *unit,
                               Text *error)
{
    RootStatus status;
    while ((status = roots_reach(roots, *position, error)) == ROOT_FOUND) {
        Root *root = roots->list.items[(*position)++];
        status = root->apart ? ROOT_ABSENT : root_find(root, module, platform, unit, error);
        if (status != ROOT_ABSENT)
            break;
    }
    return status;
}

RootStatus roots_find(Roots *roots, Str module, Str platform, RootUnit *unit, Text *error)
{
    uint32_t position = 0;
    return roots_search(roots, &position, module, platform, unit, error);
}

void roots_hidden(Roots *roots, Str module, Str platform, RootPaths *origins)
{
    Text ignored = {.allocator = roots->arena.allocator};
    RootUnit served, unit;
    uint32_t position = 0;
    if (roots_search(roots, &position, module, platform, &served, &ignored) == ROOT_FOUND)
        while (roots_search(roots, &position, module, platform, &unit, &ignored) == ROOT_FOUND)
            if (!str_equal(unit.origin, served.origin))
                (void)VECTOR_PUSH(&roots->arena, *origins, unit.origin);
    text_free(&ignored);
}

static bool roots_equal_but_for_case(Str a, Str b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++) {
        int letter = a.bytes[i] | 0x20;
        if (a.bytes[i] != b.bytes[i] && (letter != (b.bytes[i] | 0x20) || letter < 'a' || letter > 'z'))
            return false;
    }
    return true;
}

/* Appends how `path` is spelled in the root, if it is there in any case. `files` are an archive's. */
static bool roots_find_spelling(Root *root, const RootPaths *files, Str path, Text *out)
{
    if (root->on_disk)
        return file_find_spelling(str_copy(root->arena, root_name(root)).bytes, path, out);
    for (uint32_t i = 0; i < files->count; i++) {
        if (roots_equal_but_for_case(files->items[i], path)) {
            text_add(out, files->items[i]);
            return true;
        }
    }
    return false;
}

static void roots_explain_near_misses(Root *root, Str module, Str platform, Text *out)
{
    Arena scratch = {.allocator = root->arena->allocator};
    Text path = {.allocator = scratch.allocator}, spelled = path;
    RootPaths files = {0};
    if (!root->on_disk)
        root->list(root, STR(""), &scratch, &files, &spelled);
    for (uint32_t i = 0; i <= VARIANT_TAG_COUNT; i++) {
        Str tag = variant_tag(i);
        text_clear(&path);
        text_clear(&spelled);
        root_unit_path(module, tag, &path);
        if (!roots_find_spelling(root, &files, text_str(&path), &spelled))
            continue;
        text_format(out, "; %.*s%s ", STR_ARG(root->prefix), text_str(&spelled).bytes);
        if (!str_equal(text_str(&path), text_str(&spelled)))
            text_format(out, "differs in case from %s", text_str(&path).bytes);
        else
            text_add(out,
                     variant_rank(platform, tag) < 0 ? STR("is for other systems") : STR("is not a file"));
    }
    text_free(&path);
    text_free(&spelled);
    arena_free(&scratch);
}

void roots_explain_absence(Roots *roots, Str module, Str platform, Text *out)
{
    text_add(out, STR("there is no "));
    root_unit_path(module, STR(""), out);
    for (uint32_t i = 0, shown = 0; i < roots->list.count; i++)
        if (!roots->list.items[i]->apart)
            text_format(out, "%s%.*s", shown++ ? " or " : " in ", STR_ARG(root_name(roots->list.items[i])));
    for (uint32_t i = 0; i < roots->list.count; i++)
        if (!roots->list.items[i]->apart)
            roots_explain_near_misses(roots->list.items[i], module, platform, out);
}

void roots_close(Roots *roots)
{
    for (RootsHeld *held = roots->held; held; held = held->next) {
        folder_close(&held->folder);
        file_unmap(&held->file);
        text_free(&held->head);
        text_free(&held->whole);
    }
    Allocator allocator = roots->arena.allocator;
    arena_free(&roots->arena);
    *roots = (Roots){.arena.allocator = allocator};
}
