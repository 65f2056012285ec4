/* Holds loader/link/stated.def to the standard library, on each system. Every public name must have a row,
 * every row must name something, and the primitives that a name can reach must need no more than its row
 * states. */
#include "loader/link/stated.h"
#include "loader/link/calls.h"
#include "loader/link/link.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"

typedef struct {
    const char *module;
    Rights rights;
    const char *names;
} NamedRights;

/* What each primitive of the platform layer can do. One that works on what is already open needs nothing. The
 * portable modules' are not here, as scripts/lint keeps system calls out of their C. */
static const NamedRights primitives[] = {
    {"std.archive", RIGHT_FILES, "open_reading open_packing add_step start_steps"},
    {"std.archive", 0, "open_expanding open_compressing start_wait feed take_batch batch_data outcome"},
    {"std.c", RIGHT_C,
     "invoke last_failure explain last_errno copy_string copy_from copy_to pointer_at start_job conclude_job "
     "begin "
     "awaited take_arguments give_result proceed conclude end release"},
    {"std.crypto", 0, "random_text same_text ed25519_public ed25519_sign ed25519_verify"},
    {"std.dirs", RIGHT_ENV, "user_dir"},
    {"std.fs", RIGHT_FILES,
     "start_open start_read start_replace start_stat start_list start_make_dir start_make_dirs start_remove "
     "start_rename start_copy start_hard_link start_symlink start_read_link start_real_path start_set_mode "
     "start_set_modified start_lock"},
    {"std.fs", 0, "random_name start_sync is_endless seek_stream"},
    {"std.gzip", 0, "inflate"},
    {"std.http", RIGHT_NETWORK, "new_client new_transfer add_header trust_only set_body expect_body launch"},
    {"std.http", 0, "start_wait state_of head_of result_of take feed close_transfer"},
    {"std.internal.events", 0,
     "set_output_waiter start_output_wait finish discard steady_clock must_wait forget withdraw poll "
     "next_waiter "
     "error_name error_text set_company"},
    {"std.internal.handle", RIGHT_ENV, "open_standard_input"},
    {"std.internal.handle", 0, "take take_line put_back start_fill start_write start_flush close_stream"},
    {"std.io", 0, "write_output flush_output output_error on_terminal"},
    {"std.net", RIGHT_NETWORK, "start_lookup new_socket start_connect listen_on"},
    {"std.net", 0, "start_shutdown start_arrival accept_arrival address_of"},
    {"std.os", RIGHT_ENV,
     "argument variable variables set_variable working_dir executable_path program_path process_id"},
    {"std.os", RIGHT_PROCESS, "end_program"},
    {"std.os", 0, "usable_cpus system_family system_name system_cpu"},
    {"std.plugin", RIGHT_PLUGINS, "link"},
    {"std.plugin", 0, "begin_initialiser end_initialiser fetch"},
    {"std.process", RIGHT_PROCESS, "start_child hand_over start_can_run new_pipe"},
    {"std.process", RIGHT_FILES, "start_open"},
    {"std.process", 0, "flush_all kill_child start_alarm collect"},
    {"std.signal", RIGHT_PROCESS, "open_ear"},
    {"std.signal", 0, "start_hearing"},
    {"std.task", 0, "open_guard start_hearing close_guard start_alarm"},
    {"std.term", RIGHT_ENV, "begin_question end_question"},
    {"std.term", 0, "set_footer start_alarm text_width grapheme_end size_of takes_sequences"},
    {"std.time", 0, "wall_clock steady_clock start_sleep"},
    {"std.unicode", 0, "lower upper fold width normal_form grapheme_end"},
    {"std.worker", 0,
     "open shut put refusal take retract peek claim has spin start_wait pass_on start_thread raise_alarm "
     "reap "
     "count_modules next_initialiser end_initialiser finish_order function_name pack_trace unpack_trace"},
};

/* Functions that may reach more than their callers state, because a caller cannot put it to a use of its own.
 */
static const NamedRights contained[] = {
    /* They read variables, the process ID or files whose names are fixed, and give none of it out. */
    {"std.http", RIGHT_ENV, "send blames_proxy claim_partial"},
    {"std.http", RIGHT_FILES, "find_bundle"},
    {"std.term", RIGHT_ENV, "shows_styles"},
    /* They learn where temporary files go, which whoever has `files` can find. */
    {"std.fs", RIGHT_ENV, "temp_dir temp_file"},
    /* A child can do all this itself. */
    {"std.process", RIGHT_ENV | RIGHT_FILES, "exec run shell spawn which"},
    /* It passes on an os.exit that the worker has called. */
    {"std.worker", RIGHT_PROCESS, "Worker.bury"},
};

typedef struct {
    Program program;
    Arena arena;
    Str system;
    Table used; /* the words of stated.def that name something, after their module */
    unsigned names, faults;
} Audit;

static void fault(Audit *audit, const Module *module, Str name, const char *format, ...) PRINTF_LIKE(4, 5);

static void fault(Audit *audit, const Module *module, Str name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%.*s: %.*s.%.*s ", STR_ARG(audit->system), STR_ARG(module->unit.name), STR_ARG(name));
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    audit->faults++;
}

static bool next_word(const char **words, Str *word)
{
    *words += **words == ' ';
    *word = (Str){*words, strcspn(*words, " ")};
    *words += word->size;
    return word->size != 0;
}

static bool find(const NamedRights *rows, size_t count, Str module, Str name, Rights *rights)
{
    for (const NamedRights *row = rows; row < rows + count; row++) {
        Str word;
        for (const char *words = row->names; next_word(&words, &word);) {
            if (str_equal(module, str_from(row->module)) && str_equal(word, name)) {
                *rights = row->rights;
                return true;
            }
        }
    }
    return false;
}

/* The VM supplies those named `raw_`. */
static bool is_system_primitive(const Module *module, const UnitFunction *function)
{
    return function->kind == FUNCTION_HOST && !module->portable &&
           !str_starts_with(function->name, STR("raw_"));
}

static void check_reach(Audit *audit, Module *module, Symbol symbol, Str name, Rights stated)
{
    for (unsigned bit = 0; bit < RIGHT_COUNT; bit++) {
        if (rights_allowed(stated) >> bit & 1)
            continue;
        Arena arena = {0};
        Calls calls = {.program = &audit->program, .arena = &arena, .library = true};
        calls_add_symbol(&calls, module, symbol);
        for (Callee callee; calls_next(&calls, &callee);) {
            const UnitFunction *function = unit_function(&callee.module->unit, callee.index);
            Str home = callee.module->unit.name;
            Rights rights = 0;
            if (is_system_primitive(callee.module, function)) {
                if (find(primitives, COUNT_OF(primitives), home, function->name, &rights) &&
                    rights >> bit & 1)
                    fault(audit, module, name, "reaches %.*s.%.*s, but its row does not state `%s`",
                          STR_ARG(home), STR_ARG(function->name), rights_name(bit));
            } else if (!find(contained, COUNT_OF(contained), home, function->name, &rights) ||
                       !(rights >> bit & 1)) {
                /* What is portable leads back here only through what it is given. */
                if (!callee.module->portable)
                    calls_enter(&calls, callee);
            }
        }
        if (arena.failed)
            fault(audit, module, name, "could not be searched");
        arena_free(&arena);
    }
}

static void mark_used(Audit *audit, const Module *module, Str name)
{
    table_add(&audit->used, &audit->arena,
              str_format(&audit->arena, "%.*s %.*s", STR_ARG(module->unit.name), STR_ARG(name)), NULL);
}

static void check_name(Audit *audit, Module *module, Symbol symbol)
{
    Str name = signature_info(&module->unit, symbol).name;
    Rights stated;
    audit->names++;
    mark_used(audit, module, name);
    if (!stated_find(module->unit.name, STR(""), name, &stated))
        fault(audit, module, name, "has no stated right: add it to loader/link/stated.def");
    else if (!module->portable)
        check_reach(audit, module, symbol, name, stated);
}

static void check_type(Audit *audit, Module *module, Symbol symbol)
{
    const UnitDeclaration *declaration = &module->unit.declarations.items[symbol.index];
    Rights stated;
    mark_used(audit, module, declaration->name);
    (void)stated_find(module->unit.name, STR(""), declaration->name, &stated);
    if (declaration->name.bytes[0] < 'A' || declaration->name.bytes[0] > 'Z')
        fault(audit, module, declaration->name, "is a type, so stated_for_alias expects a capital");
    /* What anyone can build or decode, with its defaults and its methods for interfaces. */
    check_reach(audit, module, symbol, declaration->name, stated);
    for (uint32_t i = 0; i < declaration->method_count; i++) {
        const UnitFunction *method = unit_function(&module->unit, declaration->methods[i]);
        if (method->exported)
            check_name(audit, module, (Symbol){SYMBOL_FUNCTION, declaration->methods[i]});
    }
    if (declaration->kind == DECLARATION_INTERFACE && stated_for_alias(module->unit.name, declaration->name))
        fault(audit, module, declaration->name,
              "is an interface, so its methods can be called under other names");
}

/* A unit names it through either module, and both must give one answer. */
static void check_alias(Audit *audit, Module *module, Str name)
{
    Symbol symbol;
    Rights stated;
    const Module *home = link_find(module, name, &symbol);
    mark_used(audit, module, name);
    if (symbol.kind != SYMBOL_DECLARATION && !stated_find(module->unit.name, STR(""), name, &stated))
        fault(audit, module, name, "has no stated right: add it to loader/link/stated.def");
    else if (stated_for_alias(module->unit.name, name) != stated_for_alias(home->unit.name, name))
        fault(audit, module, name, "is not stated as it is in %.*s", STR_ARG(home->unit.name));
}

static void check_module(Audit *audit, Module *module)
{
    const Unit *unit = &module->unit;
    Rights rights;
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        const UnitFunction *function = unit_function(unit, i);
        if (is_system_primitive(module, function) &&
            !find(primitives, COUNT_OF(primitives), unit->name, function->name, &rights))
            fault(audit, module, function->name, "is a new primitive: add it to tests/rights/stated.c");
    }
    /* Importing a module needs no right. */
    if (unit->init != NO_INDEX)
        check_reach(audit, module, (Symbol){SYMBOL_FUNCTION, unit->init}, STR("<init>"), 0);
    if (unit_is_internal(unit->name))
        return;
    if (!module->portable && stated_find(unit->name, STR(""), STR("?"), &rights))
        fault(audit, module, STR("*"), "is not portable, so each of its names needs a row");

    Symbol symbol;
    for (uint32_t cursor = 0; signature_next_export(unit, &cursor, &symbol);) {
        if (symbol.kind == SYMBOL_DECLARATION)
            check_type(audit, module, symbol);
        else if (symbol.kind == SYMBOL_ALIAS)
            check_alias(audit, module, unit->aliases.items[symbol.index].name);
        else if (symbol.kind == SYMBOL_GLOBAL || unit_function(unit, symbol.index)->owner == NO_INDEX)
            check_name(audit, module, symbol);
    }
}

static void check_row(Audit *audit, const char *module, const char *names)
{
    for (Str word; next_word(&names, &word);) {
        if (table_find(&audit->used, str_format(&audit->arena, "%s %.*s", module, STR_ARG(word))))
            continue;
        fprintf(stderr, "stated.def has %s.%.*s, which does not exist\n", module, STR_ARG(word));
        audit->faults++;
    }
}

static bool check_system(Str system)
{
    Audit audit = {.system = system};
    LinkOptions options = {system, {stdlib_units, platform_units}, .check_library = true};
    Linker *linker = link_new(&audit.program, &options);
    for (size_t i = 0; i < COUNT_OF(options.libraries); i++)
        for (const EmbeddedUnit *unit = options.libraries[i]; unit->name; unit++)
            if (variant_rank(system, str_from(unit->platform)) >= 0)
                link_require(linker, str_from(unit->name));
    Text problems = {0};
    bool linked = link_finish(linker, &problems) == LINK_DONE;
    fputs(text_str(&problems).bytes, stderr);
    for (uint32_t i = 0; i < audit.program.modules.count; i++)
        check_module(&audit, audit.program.modules.items[i]);
#define PORTABLE(module)
#define STATE(module, rights, names) check_row(&audit, module, names);
#include "loader/link/stated.def"
    printf("%.*s: %u names\n", STR_ARG(system), audit.names);
    text_free(&problems);
    arena_free(&audit.program.arena);
    arena_free(&audit.arena);
    return linked && !audit.faults;
}

int main(void)
{
    for (uint32_t i = 0; i < VARIANT_SYSTEM_COUNT; i++)
        if (!check_system(variant_system(i)))
            return 1;
    return 0;
}
