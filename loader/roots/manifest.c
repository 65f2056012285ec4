/* Reading and writing manifests and plans. */
#include "base/compact.h"

#include "loader/roots/manifest.h"

#include "loader/unit/file.h"

/* What is wrong with a line; NULL if nothing is. */
typedef const char *ManifestFault;

typedef struct {
    Arena *arena;
    Plan *plan; /* NULL while reading a manifest */
    Manifest *manifest;
    Table needed; /* the names of its needs */
    Str line;     /* what is left of it */
} ManifestReader;

static bool manifest_is_space(char byte)
{
    return (uint8_t)byte <= ' ';
}

static Str manifest_take_word(ManifestReader *reader)
{
    Str line = reader->line;
    size_t start = 0;
    while (start < line.size && manifest_is_space(line.bytes[start]))
        start++;
    size_t end = start;
    while (end < line.size && !manifest_is_space(line.bytes[end]))
        end++;
    reader->line = str_slice(line, end, line.size);
    return str_slice(line, start, end);
}

/* A module's name, a path and a location may have spaces inside. */
static Str manifest_take_rest(ManifestReader *reader)
{
    Str rest = manifest_take_word(reader);
    for (Str word; (word = manifest_take_word(reader)).size;)
        rest.size = (size_t)(word.bytes - rest.bytes) + word.size;
    return str_copy(reader->arena, rest);
}

static bool manifest_take_name(ManifestReader *reader, Str *name)
{
    *name = str_copy(reader->arena, manifest_take_word(reader));
    return scope_is_package_name(*name);
}

static bool manifest_take_version(ManifestReader *reader, PackageVersion *version)
{
    Str word = manifest_take_word(reader);
    uint32_t *parts[] = {&version->major, &version->minor, &version->patch};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (i && !str_starts_with(word, STR(".")))
            return false;
        word = str_slice(word, i > 0, word.size);
        if (!scope_take_number(&word, parts[i]))
            return false;
    }
    return word.size == 0;
}

static ManifestFault manifest_read_main(ManifestReader *reader)
{
    reader->manifest->main = manifest_take_rest(reader);
    return unit_is_module_name(reader->manifest->main) ? NULL : "`main` must be followed by a module's name";
}

static ManifestFault manifest_read_package(ManifestReader *reader)
{
    Str name;
    PackageVersion version;
    if (!manifest_take_name(reader, &name) || !manifest_take_version(reader, &version))
        return "`package` must be followed by a lower-case name and a version, as in `package semver 1.4.0`";
    reader->manifest->package = name;
    reader->manifest->version = version;
    return NULL;
}

static ManifestFault manifest_read_need(ManifestReader *reader)
{
    ScopeNeed need = {0};
    Str unknown;
    if (!manifest_take_name(reader, &need.name) || !manifest_take_version(reader, &need.version))
        return "`need` must be followed by a lower-case name and a version, as in `need semver 1.4.0 -`";
    if (!rights_parse(manifest_take_word(reader), &need.may, &unknown))
        return "`need` gives a right that is none of " RIGHT_NAMES;
    if (reader->manifest->needs.count == LIMIT_UNITS)
        return "it needs more packages than a program can have units";
    bool added = false;
    if (table_add(&reader->needed, reader->arena, need.name, &added) && !added)
        return "that package is needed twice";
    (void)VECTOR_PUSH(reader->arena, reader->manifest->needs, need);
    return NULL;
}

static ManifestFault manifest_read_source(ManifestReader *reader)
{
    ManifestSource source;
    bool named = manifest_take_name(reader, &source.name);
    Str major = manifest_take_word(reader);
    source.key = str_copy(reader->arena, manifest_take_word(reader));
    source.location = manifest_take_rest(reader);
    if (!named || !scope_take_number(&major, &source.major) || major.size || !source.location.size)
        return "`from` must be followed by a name, a major version, a key or `-`, and a location";
    (void)VECTOR_PUSH(reader->arena, reader->manifest->sources, source);
    return NULL;
}

static ManifestFault manifest_begin_block(ManifestReader *reader)
{
    Manifest next = {.at = manifest_take_rest(reader)};
    if (!next.at.size || strlen(next.at.bytes) != next.at.size)
        return "`at` must be followed by a path";
    if (VECTOR_PUSH(reader->arena, *reader->plan, next))
        reader->manifest = &reader->plan->items[reader->plan->count - 1];
    reader->needed = (Table){0};
    return NULL;
}

/* Other keys are skipped, which leaves room for later ones, and so are words after those that a key takes. */
static ManifestFault manifest_read_line(ManifestReader *reader, Str key)
{
    if (reader->plan && str_equal(key, STR("at")))
        return manifest_begin_block(reader);
    if (!reader->manifest)
        return key.size ? "a plan starts with `at`" : NULL;
    return str_equal(key, STR("main"))      ? manifest_read_main(reader)
           : str_equal(key, STR("package")) ? manifest_read_package(reader)
           : str_equal(key, STR("need"))    ? manifest_read_need(reader)
           : str_equal(key, STR("from"))    ? manifest_read_source(reader)
                                            : NULL;
}

static bool manifest_read_lines(ManifestReader *reader, Str origin, Str text, Text *error)
{
    if (str_starts_with(text, STR("\xEF\xBB\xBF")))
        text = str_slice(text, 3, text.size);
    ManifestFault first = NULL;
    unsigned place = 0;
    /* The first release skipped every key but `main`. So a manifest that has no sound line of the later keys
     * may be using them for something else. */
    bool strict = reader->plan != NULL;
    for (unsigned number = 1; text.size && !(first && strict) && !reader->arena->failed; number++) {
        const char *end = memchr(text.bytes, '\n', text.size);
        reader->line = str_slice(text, 0, end ? (size_t)(end - text.bytes) + 1 : text.size);
        text = str_slice(text, reader->line.size, text.size);
        Str key = manifest_take_word(reader);
        ManifestFault fault = manifest_read_line(reader, key);
        bool fatal = fault && str_equal(key, STR("main"));
        if (fatal || (fault && !first)) {
            first = fault;
            place = number;
        }
        strict = strict || fatal || reader->manifest->package.size || reader->manifest->needs.count;
    }
    if (first && strict && !reader->arena->failed)
        text_format(error, "%.*s:%u: %s", STR_ARG(origin), place, first);
    return !(first && strict) && !reader->arena->failed;
}

bool manifest_read(Arena *arena, Str origin, Str text, Manifest *manifest, Text *error)
{
    *manifest = (Manifest){0};
    return manifest_read_lines(&(ManifestReader){.arena = arena, .manifest = manifest}, origin, text, error);
}

bool manifest_read_plan(Arena *arena, Str origin, Str text, Plan *plan, Text *error)
{
    *plan = (Plan){0};
    if (!manifest_read_lines(&(ManifestReader){.arena = arena, .plan = plan}, origin, text, error))
        return false;
    if (!plan->count)
        text_format(error, "%.*s: a plan starts with `at`", STR_ARG(origin));
    return plan->count > 0;
}

void manifest_write(const Manifest *manifest, Text *out)
{
    if (manifest->main.size)
        text_format(out, "main %.*s\n", STR_ARG(manifest->main));
    if (manifest->package.size)
        text_format(out, "package %.*s " VERSION_FORMAT "\n", STR_ARG(manifest->package),
                    VERSION_ARG(manifest->version));
    for (uint32_t i = 0; i < manifest->needs.count; i++) {
        const ScopeNeed *need = &manifest->needs.items[i];
        text_format(out, "need %.*s " VERSION_FORMAT " ", STR_ARG(need->name), VERSION_ARG(need->version));
        rights_write(need->may, out);
        text_byte(out, '\n');
    }
    for (uint32_t i = 0; i < manifest->sources.count; i++) {
        const ManifestSource *source = &manifest->sources.items[i];
        text_format(out, "from %.*s %u %.*s ", STR_ARG(source->name), (unsigned)source->major,
                    STR_ARG(source->key));
        text_add(out, source->location);
        text_byte(out, '\n');
    }
}
