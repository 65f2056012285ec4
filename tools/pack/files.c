/* Which files of a program's assets/ and native/ folders go into its archive. */
#include "tools/pack/steps.h"

/* Whether a file or folder is one that a desktop, an editor or version control makes for itself. */
static bool pack_is_leftover(Str name)
{
    static const char *const names[] = {".DS_Store",   ".AppleDouble", "__MACOSX",   "Thumbs.db",
                                        "desktop.ini", "Desktop.ini",  ".directory", ".git",
                                        ".hg",         ".svn",         ".bzr",       ".jj"};
    static const struct {
        const char *start, *end;
    } patterns[] = {{".", ".swp"}, {".", ".swo"}, {".", ".swn"}, {".", ".kate-swp"}, {".", ".tmp"},
                    {"", "~"},     {"#", "#"},    {".#", ""},    {".~lock.", "#"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_equal(name, str_from(names[i])))
            return true;
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        Str start = str_from(patterns[i].start), end = str_from(patterns[i].end);
        if (name.size > start.size + end.size && str_starts_with(name, start) && str_ends_with(name, end))
            return true;
    }
    return false;
}

static bool pack_is_hidden(Str name)
{
    return str_starts_with(name, STR("."));
}

/* The start of `path`, up to the first name in it that `matches`; empty if none does. */
static Str pack_first_match(Str path, bool (*matches)(Str name))
{
    for (size_t start = 0, end = 0; end < path.size; start = ++end) {
        while (end < path.size && path.bytes[end] != '/')
            end++;
        if (matches(str_slice(path, start, end)))
            return str_slice(path, 0, end);
    }
    return STR("");
}

/* `output` is a real path, since links may lead to it from anywhere. */
static bool pack_is_output(Pack *pack, const Root *root, Str path, Str output)
{
    Text real = {.allocator = pack->arena.allocator};
    Str file = str_format(&pack->arena, "%.*s%.*s", STR_ARG(root->prefix), STR_ARG(path));
    bool same = file_real_path(file.bytes, &real) == 0 && str_equal(text_str(&real), output);
    text_free(&real);
    return same;
}

/* Paths come sorted, so comparing with the `last` one names a folder once, and not each file in it. */
static void pack_remark(Pack *pack, const char *label, Str path, Str *last)
{
    if (str_equal(path, *last))
        return;
    *last = path;
    text_format(&pack->report, "%10s  ", label);
    for (size_t i = 0; i < path.size; i++)
        text_byte(&pack->report, (uint8_t)path.bytes[i] < ' ' ? '?' : (uint8_t)path.bytes[i]);
    text_byte(&pack->report, '\n');
}

bool pack_list_files(Pack *pack, Root *root, Str folder, RootPaths *paths)
{
    RootPaths all = {0};
    if (!root_list(root, folder, &pack->arena, &all, &pack->error))
        return false;
    Text output = {.allocator = pack->arena.allocator};
    bool replacing =
        root->on_disk && pack->options.output && file_real_path(pack->options.output, &output) == 0;
    Str last = STR("");
    for (uint32_t i = 0; i < all.count; i++) {
        /* What an archive holds has been shipped once already, so its program may count on it. */
        Str path = all.items[i],
            unwanted = root->on_disk ? pack_first_match(path, pack_is_leftover) : STR("");
        if (!unwanted.size && replacing && pack_is_output(pack, root, path, text_str(&output)))
            unwanted = path;
        if (unwanted.size) {
            pack_remark(pack, "left out", unwanted, &last);
            continue;
        }
        /* It may be wanted, as `.well-known` is, or a secret, as `.env` is. */
        Str hidden = pack_first_match(path, pack_is_hidden);
        if (hidden.size)
            pack_remark(pack, "dot file", hidden, &last);
        (void)VECTOR_PUSH(&pack->arena, *paths, path);
    }
    text_free(&output);
    return true;
}
