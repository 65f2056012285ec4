/* langobjinfo: shows, verifies and compares units, loose or in a folder, tarball or packed executable. */
#include <stdlib.h>

#include "loader/roots/tally.h"
#include "loader/unit/file.h"
#include "loader/unit/listing.h"
#include "loader/unit/signature.h"
#include "loader/unit/verify.h"
#include "platform/system.h"
#include "tools/cmd/contents.h"
#include "tools/command.h"
#include "tools/diff/diff.h"

static const char help[] =
    "usage: langobjinfo [--json] [--disasm] FILE\n"
    "       langobjinfo --verify FILE...\n"
    "       langobjinfo --diff [--json] [-L PATH]... OLD NEW\n"
    "\n"
    "Shows each unit's name, format version, platform, interface hash, exports and\n"
    "imports, whether it is unsafe, and the rights that it reaches. A FILE, OLD or NEW\n"
    "is a unit (.bc), a folder, a tarball or a packed executable.\n"
    "\n"
    "  --json    print JSON\n"
    "  --disasm  also show the code\n"
    "  --verify  check every table, hash and function\n"
    "  --diff    list the changes of interface, as compatible, conditional or breaking,\n"
    "            and what each would do to a client's source\n"
    "  -L PATH   with --diff, also seek dependencies in this folder or archive\n"
    "  --help, --version\n"
    "\n"
    "The exit status is 1 if a file is unreadable or malformed, and 2 for bad usage.\n"
    "With --diff it is 1 if a change could break a compiled client, and 2 if the\n"
    "versions cannot be compared.\n";

enum { STATUS_FAILED = 1, STATUS_TROUBLE = 2 };

typedef struct {
    bool json, disasm, verify, diff;
    VECTOR(const char *) files, libraries;
    Arena arena;
    Text out, error;
} Command;

static void *resize_or_exit(void *context, void *block, size_t size)
{
    (void)context;
    if (!size) {
        free(block);
        return NULL;
    }
    void *resized = realloc(block, size);
    if (!resized) {
        fputs("langobjinfo: out of memory\n", stderr);
        exit(STATUS_TROUBLE);
    }
    return resized;
}

/* Prints what has gathered, so that a large archive does not have all of its listing in memory. */
static void flush(Command *command)
{
    fwrite(text_str(&command->out).bytes, 1, command->out.size, stdout);
    text_clear(&command->out);
}

/* Prints Command.error. Always false. */
static bool report(Command *command, Str origin)
{
    Str error = text_str(&command->error);
    fprintf(stderr, "langobjinfo: %.*s%s%.*s%s", STR_ARG(origin), origin.size ? ": " : "", STR_ARG(error),
            str_ends_with(error, STR("\n")) ? "" : "\n");
    text_clear(&command->error);
    return false;
}

static bool open_file(Command *command, const char *path, DiffVersion *file)
{
    *file = (DiffVersion){.roots.arena.allocator = command->arena.allocator};
    if (!roots_open(&file->roots, path, &command->error))
        return report(command, STR(""));
    Root *root = file->roots.list.items[0];
    file->packages =
        (Packages){.arena = &file->roots.arena, .seek = roots_seek_package, .context = &file->roots};
    file->packages.program.root = root;
    if (!packages_add_needs(&file->packages, &root->manifest, root_name(root), &command->error))
        return report(command, STR(""));
    if (file->roots.kind == ROOTS_UNIT)
        return VECTOR_PUSH(&command->arena, file->units, file->roots.unit);
    if (!root_units(root, &file->units, &command->error))
        return report(command, STR(""));
    if (file->units.count)
        return true;
    text_add(&command->error, STR("it holds no unit; compile its sources with langc"));
    return report(command, str_from(path));
}

static bool read_unit(Command *command, Arena *arena, const RootUnit *file, Unit *unit)
{
    return unit_read(arena, file->bytes, false, unit, &command->error) || report(command, file->origin);
}

/* Showing */

/* `part` is its name if it is one of a container's. */
static void show_unit(Command *command, const Unit *unit, Tally *tally, Str part)
{
    if (command->json) {
        listing_json(unit, command->disasm, &command->out);
        command->out.size--; /* its closing brace */
        tally_json(tally, part, &command->out);
        text_byte(&command->out, '}');
        return;
    }
    listing_heading(unit, &command->out);
    tally_text(tally, part, &command->out);
    listing_tables(unit, &command->out);
    if (command->disasm)
        listing_code(unit, &command->out);
}

static void show_container(Command *command, DiffVersion *file, Tally *tally)
{
    static const char kinds[][12] = {
        [ROOTS_FOLDER] = "folder", [ROOTS_TARBALL] = "tarball", [ROOTS_EXECUTABLE] = "executable"};
    Root *root = file->roots.list.items[0];
    /* A library has no entry, which is no error here. */
    (void)root_choose_entry(root, &command->error);
    text_clear(&command->error);
    if (command->json) {
        text_format(&command->out, "{\"kind\": \"%s\", \"entry\": ", kinds[file->roots.kind]);
        listing_json_string(root->entry, &command->out);
        contents_json(root, &file->packages, &command->out);
        tally_json(tally, STR(""), &command->out);
        text_add(&command->out, STR(", \"units\": ["));
    } else {
        text_format(&command->out, "kind       %s\nentry      %.*s\nunits      %u\n", kinds[file->roots.kind],
                    STR_ARG(root->entry.size ? root->entry : STR("none")), (unsigned)file->units.count);
        contents_text(root, &file->packages, &command->out);
        tally_text(tally, STR(""), &command->out);
    }
}

static bool show(Command *command, DiffVersion *file)
{
    bool single = file->roots.kind == ROOTS_UNIT;
    uint32_t shown = 0;
    if (!packages_open_all(&file->packages, &command->error))
        return report(command, STR(""));
    Tally tally;
    tally_units(&tally, &file->roots.arena, &file->packages.program, &file->units);
    if (!single)
        show_container(command, file, &tally);
    for (uint32_t i = 0; i < file->units.count; i++) {
        Arena arena = {.allocator = command->arena.allocator};
        Unit unit;
        if (read_unit(command, &arena, &file->units.items[i], &unit)) {
            if (command->json)
                text_add(&command->out, shown ? STR(",\n") : STR(""));
            else if (!single)
                text_format(&command->out, "\nfile       %.*s\n", STR_ARG(file->units.items[i].origin));
            show_unit(command, &unit, &tally, single ? STR("") : unit.name);
            shown++;
        }
        flush(command);
        arena_free(&arena);
    }
    if (command->json && (shown || !single))
        text_add(&command->out, single ? STR("\n") : STR("]}\n"));
    return shown == file->units.count;
}

/* Verifying */

static bool verify_hashes(Arena *arena, const RootUnit *file, const Unit *unit, Text *error)
{
    Unit fresh;
    if (!unit_read(arena, file->bytes, true, &fresh, error) || !signature_hash_unit(arena, &fresh))
        return false;
    bool same = fresh.interface_hash == unit->interface_hash;
    for (uint32_t i = 0; i < unit->imports.count; i++)
        same &= fresh.imports.items[i].hash == unit->imports.items[i].hash;
    Symbol symbol;
    for (uint32_t cursor = 0; signature_next_export(unit, &cursor, &symbol);)
        same &= signature_info(&fresh, symbol).hash == signature_info(unit, symbol).hash;
    if (!same)
        text_add(error, STR("malformed unit: a hash is not that of its signature"));
    return same;
}

static bool add_units_of_packages(Command *command, DiffVersion *file)
{
    bool added = packages_open_all(&file->packages, &command->error);
    for (uint32_t i = 0; added && i < file->packages.scopes.count; i++) {
        Root *root = file->packages.scopes.items[i]->root;
        added = !root || root_units(root, &file->units, &command->error);
    }
    return added || report(command, STR(""));
}

static bool verify(Command *command, DiffVersion *file)
{
    bool all_sound = add_units_of_packages(command, file);
    for (uint32_t i = 0; i < file->units.count; i++) {
        const RootUnit *stored = &file->units.items[i];
        Arena arena = {.allocator = command->arena.allocator};
        Unit unit;
        bool sound = read_unit(command, &arena, stored, &unit) &&
                     ((verify_unit(&arena.allocator, &unit, &command->error) &&
                       verify_hashes(&arena, stored, &unit, &command->error)) ||
                      report(command, stored->origin));
        if (sound && !command->json && !command->disasm)
            text_format(&command->out, "%.*s: ok\n", STR_ARG(stored->origin));
        all_sound &= sound;
        arena_free(&arena);
    }
    return all_sound;
}

/* Comparing */

static bool open_version(Command *command, const char *path, DiffVersion *version)
{
    if (!open_file(command, path, version))
        return false;
    for (uint32_t i = 0; i < version->units.count; i++) {
        Unit unit;
        if (!read_unit(command, &command->arena, &version->units.items[i], &unit))
            return false;
    }
    for (uint32_t i = 0; i < command->libraries.count; i++)
        if (!roots_add(&version->roots, command->libraries.items[i], &command->error))
            return report(command, STR(""));
    return (roots_add_needs(&version->roots, 1, &version->packages, &command->error) ||
            report(command, STR(""))) &&
           roots_add_environment(&version->roots);
}

static const char verdicts[][12] = {
    [DIFF_COMPATIBLE] = "compatible", [DIFF_CONDITIONAL] = "conditional", [DIFF_BREAKING] = "breaking"};

static void print_change(const DiffChange *change, Text *out)
{
    text_format(out, "%s: %.*s%s", verdicts[change->verdict], STR_ARG(change->name),
                change->was.size && !change->now.size   ? " was removed"
                : change->now.size && !change->was.size ? " was added"
                                                        : "");
    for (uint32_t i = 0; i < change->systems.count; i++)
        text_format(out, "%s%.*s", i ? ", " : " on ", STR_ARG(change->systems.items[i]));
    text_byte(out, '\n');
    if (change->was.size && !str_equal(change->was, change->now))
        text_format(out, "  was %.*s\n", STR_ARG(change->was));
    if (change->now.size)
        text_format(out, "  %s %.*s\n", str_equal(change->was, change->now) ? "still" : "now",
                    STR_ARG(change->now));
    for (uint32_t i = 0; i < change->reasons.count; i++)
        text_format(out, "  %.*s\n", STR_ARG(change->reasons.items[i]));
    for (uint32_t i = 0; i < change->sources.count; i++)
        text_format(out, "  source: %.*s\n", STR_ARG(change->sources.items[i]));
}

static void print_json_lines(const char *key, const DiffLines *lines, Text *out)
{
    text_format(out, ", \"%s\": [", key);
    for (uint32_t i = 0; i < lines->count; i++) {
        text_add(out, i ? STR(", ") : STR(""));
        listing_json_string(lines->items[i], out);
    }
    text_byte(out, ']');
}

static void print_json_change(const DiffChange *change, Text *out)
{
    text_add(out, STR("{\"name\": "));
    listing_json_string(change->name, out);
    text_format(out, ", \"verdict\": \"%s\", \"breaking\": %s, \"was\": ", verdicts[change->verdict],
                change->verdict == DIFF_BREAKING ? "true" : "false");
    listing_json_string(change->was, out);
    text_add(out, STR(", \"now\": "));
    listing_json_string(change->now, out);
    print_json_lines("reasons", &change->reasons, out);
    print_json_lines("sources", &change->sources, out);
    print_json_lines("systems", &change->systems, out);
    text_byte(out, '}');
}

static int print_changes(Command *command, const DiffChanges *changes)
{
    Text *out = &command->out;
    unsigned total = changes->count, counts[DIFF_BREAKING + 1] = {0}, sources = 0;
    text_add(out, command->json ? STR("{\"changes\": [") : STR(""));
    for (uint32_t i = 0; i < changes->count; i++) {
        counts[changes->items[i]->verdict]++;
        sources += changes->items[i]->sources.count != 0;
        text_add(out, command->json && i ? STR(",\n") : STR(""));
        (command->json ? print_json_change : print_change)(changes->items[i], out);
    }
    if (sources && !command->json)
        text_format(out, "%u of %u changes could stop a client's source compiling, or change its meaning\n",
                    sources, total);
    if (command->json)
        text_format(out, "], \"breaking\": %s}\n", counts[DIFF_BREAKING] ? "true" : "false");
    else if (counts[DIFF_BREAKING])
        text_format(out, "%u of %u changes could break a compiled client\n", counts[DIFF_BREAKING], total);
    else if (counts[DIFF_CONDITIONAL])
        text_format(out, "%u of %u changes are compatible only on the conditions above\n",
                    counts[DIFF_CONDITIONAL], total);
    else if (total)
        text_format(out, "all changes are compatible%s\n", sources ? " with compiled clients" : "");
    else
        text_add(out, STR("the interface is unchanged, and compatible\n"));
    return counts[DIFF_BREAKING] ? STATUS_FAILED : 0;
}

static int compare(Command *command)
{
    DiffVersion old = {0}, new = {0};
    DiffChanges changes = {0};
    bool compared = open_version(command, command->files.items[0], &old) &&
                    open_version(command, command->files.items[1], &new) &&
                    (diff_versions(&command->arena, &old, &new, &changes, &command->error) ||
                     report(command, str_from(command->files.items[0])));
    int status = compared ? print_changes(command, &changes) : STATUS_TROUBLE;
    roots_close(&old.roots);
    roots_close(&new.roots);
    return status;
}

static int inspect(Command *command)
{
    bool sound = true, shows = !command->verify || command->json || command->disasm;
    for (uint32_t i = 0; i < command->files.count; i++) {
        DiffVersion file;
        text_add(&command->out, i && shows && !command->json ? STR("\n") : STR(""));
        sound &= open_file(command, command->files.items[i], &file) && (!shows || show(command, &file)) &&
                 (!command->verify || verify(command, &file));
        roots_close(&file.roots);
    }
    return sound ? 0 : STATUS_FAILED;
}

static void parse_option(Command *command, const char *word)
{
    command_answer("langobjinfo", word, help);
    if (strcmp(word, "--json") == 0)
        command->json = true;
    else if (strcmp(word, "--disasm") == 0)
        command->disasm = true;
    else if (strcmp(word, "--verify") == 0)
        command->verify = true;
    else if (strcmp(word, "--diff") == 0)
        command->diff = true;
    else
        command_usage_error("langobjinfo", "there is no option %s", word);
}

static void parse_arguments(Command *command, int argc, char **argv)
{
    bool options = true;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (!options || word[0] != '-')
            (void)VECTOR_PUSH(&command->arena, command->files, word);
        else if (strcmp(word, "--") == 0)
            options = false;
        else if (word[1] != 'L')
            parse_option(command, word);
        else if (word[2] || ++i < argc)
            (void)VECTOR_PUSH(&command->arena, command->libraries, word[2] ? word + 2 : argv[i]);
        else
            command_usage_error("langobjinfo", "-L needs a folder or archive");
    }
    if (command->diff && (command->files.count != 2 || command->disasm || command->verify))
        command_usage_error("langobjinfo", "--diff takes OLD and NEW, and no option but --json and -L");
    if (!command->diff && command->libraries.count)
        command_usage_error("langobjinfo", "-L needs --diff");
    if (!command->files.count)
        command_usage_error("langobjinfo", "no file was given");
}

int main(int argc, char **argv)
{
    Allocator allocator = {resize_or_exit, NULL};
    Command command = {
        .arena.allocator = allocator, .out.allocator = allocator, .error.allocator = allocator};
    if (!system_start(&argc, &argv))
        command_usage_error("langobjinfo", "out of memory");
    parse_arguments(&command, argc, argv);
    int status = command.diff ? compare(&command) : inspect(&command);
    flush(&command);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("langobjinfo: cannot write the output");
        status = command.diff ? STATUS_TROUBLE : STATUS_FAILED;
    }
    text_free(&command.out);
    text_free(&command.error);
    arena_free(&command.arena);
    return status;
}
