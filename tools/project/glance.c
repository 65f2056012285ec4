/* Skims a lang.toml. It reports nothing: every complaint about one comes from settings.src. */
#include "tools/project/glance.h"

#include "loader/link/scope.h"

typedef enum { GLANCE_NAME, GLANCE_VERSION, GLANCE_MAIN, GLANCE_NEEDS, GLANCE_OTHER } GlanceKey;

#define GLANCE_WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static bool glance_take(Str *text, const char *start)
{
    bool found = str_starts_with(*text, str_from(start));
    *text = str_slice(*text, found ? strlen(start) : 0, text->size);
    return found;
}

static Str glance_take_run(Str *text, const char *alphabet)
{
    size_t size = 0;
    while (size < text->size && text->bytes[size] && strchr(alphabet, text->bytes[size]))
        size++;
    Str run = str_slice(*text, 0, size);
    *text = str_slice(*text, size, text->size);
    return run;
}

static void glance_skip_spaces(Str *text)
{
    glance_take_run(text, " \t");
}

/* Without its indent and its end. */
static Str glance_take_line(Str *text)
{
    size_t size = text->size;
    Str line = str_take(text, '\n');
    line.size -= line.size < size && str_ends_with(line, STR("\r"));
    glance_skip_spaces(&line);
    return line;
}

static GlanceKey glance_take_key(Str *line)
{
    static const char keys[GLANCE_OTHER][8] = {"name", "version", "main", "needs"};
    Str word = glance_take_run(line, GLANCE_WORD);
    glance_skip_spaces(line);
    GlanceKey key = GLANCE_NAME;
    while (key < GLANCE_OTHER && !str_equal(word, str_from(keys[key])))
        key++;
    return key;
}

bool glance_is_project(Str settings)
{
    unsigned known = 0;
    size_t others = 0;
    bool at_top = true, in_needs = false;
    /* A byte order mark, of any encoding. */
    glance_take_run(&settings, "\xEF\xBB\xBF\xFE\xFF");
    while (settings.size) {
        Str line = glance_take_line(&settings);
        if (!line.size || line.bytes[0] == '#')
            continue;
        bool header = line.bytes[0] == '[';
        glance_take_run(&line, "[ \t\"'");
        GlanceKey key = glance_take_key(&line);
        bool table = header || glance_take(&line, ".");
        if (header)
            in_needs = key == GLANCE_NEEDS;
        if (key == GLANCE_NEEDS ? at_top || header : key != GLANCE_OTHER && at_top && !table)
            known |= 1U << key;
        else
            others += !in_needs;
        at_top &= !header;
    }
    return known & (known - 1) || (known && others < 2);
}

bool glance_is_package_name(Str name)
{
    if (!scope_is_package_name(name))
        return false;
    char word[8];
    bool numbered = name.size == 4 && name.bytes[3] >= '0' && name.bytes[3] <= '9';
    snprintf(word, sizeof word, " %.*s ", name.size < 3 ? 0 : 3, name.bytes);
    return !strstr(numbered ? " com lpt " : name.size == 3 ? " aux con nul prn " : "", word);
}

static bool glance_is_version(Str text)
{
    uint32_t number;
    return scope_take_number(&text, &number) && glance_take(&text, ".") &&
           scope_take_number(&text, &number) && glance_take(&text, ".") &&
           scope_take_number(&text, &number) && !text.size;
}

/* Whether it is nothing, or a comment in printable ASCII. */
static bool glance_is_blank(Str rest)
{
    glance_skip_spaces(&rest);
    for (size_t i = 0; i < rest.size; i++)
        if ((uint8_t)rest.bytes[i] < ' ' || (uint8_t)rest.bytes[i] > '~')
            return false;
    return !rest.size || rest.bytes[0] == '#';
}

/* Takes `KEY = "WORD"`, for a key that has no value yet. */
static bool glance_take_pair(Str *line, Str values[GLANCE_NEEDS])
{
    GlanceKey key = glance_take_key(line);
    if (key >= GLANCE_NEEDS || values[key].size || !glance_take(line, "="))
        return false;
    glance_skip_spaces(line);
    if (!glance_take(line, "\""))
        return false;
    values[key] = glance_take_run(line, GLANCE_WORD ".");
    return values[key].size && glance_take(line, "\"");
}

bool glance_manifest(Str settings, Text *manifest)
{
    Str values[GLANCE_NEEDS] = {STR(""), STR(""), STR("")};
    for (bool in_needs = false; settings.size;) {
        Str line = glance_take_line(&settings);
        if (glance_is_blank(line))
            continue;
        if (in_needs)
            return false;
        in_needs = glance_take(&line, "[needs]");
        if (!(in_needs || glance_take_pair(&line, values)) || !glance_is_blank(line))
            return false;
    }
    /* What can name a package can name a module. */
    Str entry = values[GLANCE_MAIN];
    if (!glance_is_package_name(values[GLANCE_NAME]) || !glance_is_version(values[GLANCE_VERSION]) ||
        (entry.size && !scope_is_package_name(entry)))
        return false;
    if (entry.size)
        text_format(manifest, "main %.*s\n", STR_ARG(entry));
    text_format(manifest, "package %.*s %.*s\n", STR_ARG(values[GLANCE_NAME]),
                STR_ARG(values[GLANCE_VERSION]));
    return true;
}
