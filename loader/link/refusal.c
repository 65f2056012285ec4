/* Words the linker's problems: what a unit expected and where, what was found and in which file, and what
 * to do about it. */
#include "base/compact.h"
#include "loader/link/state.h"
#include "loader/unit/signature.h"

/* A byte of a refusal counts as this many steps, so that its size is limited too. */
enum { STEPS_PER_BYTE = 8 };

static Text refusal_text(const Linker *linker)
{
    return (Text){.allocator = linker->program->arena.allocator};
}

/* The problem's reasons are the bytes of `text` from `start` to `end`. */
static void refusal_store(Linker *linker, LinkProblem problem, Text *text, size_t start, size_t end)
{
    Arena *arena = &linker->program->arena;
    arena->failed |= text->failed;
    if (link_charge(linker, STEPS_PER_BYTE * (uint64_t)text->size))
        problem.text = str_copy(arena, text_str(text));
    if (problem.text.size && !arena->failed) {
        problem.reasons = str_slice(problem.text, start, end);
        (void)VECTOR_PUSH(arena, linker->attempt.problems, problem);
    }
    text_free(text);
}

void refusal_add(Linker *linker, const Module *module, uint32_t line, Text *text)
{
    refusal_store(linker, (LinkProblem){.module = module, .line = line}, text, 0, text->size);
}

static void refusal_place(const Module *module, uint32_t line, Text *out)
{
    text_add(out, module->unit.source);
    if (line)
        text_format(out, ":%u", (unsigned)line);
    text_byte(out, ' ');
}

void link_problem(Linker *linker, const Module *module, uint32_t line, const char *format, ...)
{
    Text text = refusal_text(linker);
    if (module)
        refusal_place(module, line, &text);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    refusal_add(linker, module, line, &text);
}

void link_hidden(Linker *linker, Str name, Str origin)
{
    Arena *arena = &linker->program->arena;
    const LinkModule *node = table_get(&linker->top.nodes, name);
    if (!node || !node->module.origin.size)
        return;
    Str note = str_format(arena, "%.*s hides another copy of %.*s, %.*s", STR_ARG(node->module.origin),
                          STR_ARG(name), STR_ARG(origin));
    (void)VECTOR_PUSH(arena, linker->attempt.notes, note);
}

Check refusal_begin(Linker *linker, Module *module, uint32_t import)
{
    const UnitImport *row = unit_import(&module->unit, import);
    return (Check){.linker = linker,
                   .module = module,
                   .index = import,
                   .import = row,
                   .line = row->line,
                   .reasons = refusal_text(linker)};
}

void refusal_reason(Check *check, const char *advice, const char *format, ...)
{
    size_t before = check->reasons.size;
    check->failed = check->linker->attempt.incomplete = true;
    if (!link_charge(check->linker, 1))
        return;
    /* One piece of advice would mislead where there are several things to undo. */
    check->advice = before ? "undo these changes" : advice;
    text_add(&check->reasons, before ? STR("\n") : STR(""));
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&check->reasons, format, arguments);
    va_end(arguments);
    link_charge(check->linker, STEPS_PER_BYTE * (uint64_t)(check->reasons.size - before));
}

/* Goes down to the first place where two types that read alike are declared in different modules. */
static void refusal_find_namesakes(const Type **a, const Type **b)
{
    for (uint32_t i = 0; (*a)->module == (*b)->module && i < (*a)->count && i < (*b)->count;) {
        if ((*a)->arguments[i] == (*b)->arguments[i]) {
            i++;
            continue;
        }
        *a = (*a)->arguments[i];
        *b = (*b)->arguments[i];
        i = 0;
    }
}

/* Whether the modules are of two major versions of one package. */
static bool refusal_are_majors(const Module *a, const Module *b)
{
    return a && b && a->scope && b->scope && a->scope != b->scope &&
           str_equal(a->scope->name, b->scope->name);
}

void refusal_types_differ(Check *check, Str what, const Type *expected, const Type *found)
{
    Text was = refusal_text(check->linker), now = was, subject = was;
    type_describe(expected, &was);
    type_describe(found, &now);
    text_format(&subject, what.size ? "`%.*s`" : "the result%.*s", STR_ARG(what));
    refusal_find_namesakes(&expected, &found);
    bool alike = str_equal(text_str(&was), text_str(&now));
    if (alike && refusal_are_majors(expected->module, found->module))
        refusal_reason(check, "use one major version for both",
                       "%s had the %.*s of %.*s " VERSION_FORMAT " and now has that of %.*s " VERSION_FORMAT
                       ", and the types of two major versions cannot meet",
                       text_str(&subject).bytes, STR_ARG(type_declaration(found)->name),
                       STR_ARG(expected->module->scope->name), VERSION_ARG(expected->module->scope->version),
                       STR_ARG(found->module->scope->name), VERSION_ARG(found->module->scope->version));
    else if (alike && expected->module && found->module)
        refusal_reason(check, "restore its type", "%s had the %.*s of %.*s and now has that of %.*s",
                       text_str(&subject).bytes, STR_ARG(type_declaration(found)->name),
                       STR_ARG(expected->module->unit.name), STR_ARG(found->module->unit.name));
    else
        refusal_reason(check, "restore its type", "%s was %s and is now %s", text_str(&subject).bytes,
                       text_str(&was).bytes, text_str(&now).bytes);
    text_free(&was);
    text_free(&now);
    text_free(&subject);
}

static void refusal_expected(const Check *check, Text *out)
{
    static const char verbs[IMPORT_KIND_COUNT][24] = {
        "uses",      "calls",     "holds",      "reads",   "assigns",
        "reads",     "assigns",   "builds",     "matches", "matches every case of",
        "tests for", "relies on", "implements", "copies",
    };
    const Unit *unit = &check->module->unit;
    refusal_place(check->module, check->line, out);
    text_format(out, "%s ", check->verb ? check->verb : verbs[check->import->kind]);
    if (check->import->kind == IMPORT_TYPE)
        text_format(out, "%s ", signature_declaration_kind((DeclarationKind)check->import->declaration_kind));
    text_format(out, "%.*s.", STR_ARG(signature_import_module(unit, check->index)));
    signature_import(unit, check->index, SIGNATURE_SOURCE, out);
    if (check->argument && check->argument->generic) {
        text_add(out, STR(", with a type parameter of its own"));
    } else if (check->argument) {
        text_add(out, STR(", with "));
        type_describe(check->argument, out);
    }
}

static void refusal_found(const Check *check, Text *out)
{
    const Unit *unit = &check->found->unit;
    text_format(out, "\nbut %.*s has ", STR_ARG(check->found->origin));
    if (!check->exists) {
        text_format(out, "no %.*s.%.*s", STR_ARG(unit->name), STR_ARG(check->import->name));
        return;
    }
    if (check->symbol.kind != SYMBOL_FUNCTION)
        text_format(out, "%s ", signature_keyword(unit, check->symbol));
    text_format(out, "%.*s.", STR_ARG(unit->name));
    signature_symbol(unit, check->symbol, SIGNATURE_SOURCE, out);
}

bool refusal_end(Check *check)
{
    if (!check->reasons.size && !check->reasons.failed)
        return !check->failed;
    Text text = refusal_text(check->linker);
    refusal_expected(check, &text);
    refusal_found(check, &text);
    text_byte(&text, '\n');
    size_t start = text.size;
    text_add(&text, text_str(&check->reasons));
    size_t end = text.size;
    /* Neither the runtime's library nor the unit itself is for its user to put back. */
    if (check->found->embedded)
        text_format(&text, ": use the runtime that %.*s was built for, or recompile it",
                    STR_ARG(check->module->unit.name));
    else if (check->advice && check->found != check->module)
        text_format(&text, ": %s, or recompile %.*s", check->advice, STR_ARG(check->module->unit.name));
    else
        text_format(&text, ": recompile %.*s", STR_ARG(check->module->unit.name));
    text.failed |= check->reasons.failed;
    text_free(&check->reasons);
    LinkProblem problem = {.module = check->module, .line = check->line, .found = check->found};
    refusal_store(check->linker, problem, &text, start, end);
    return false;
}

void link_indent(Str lines, Text *out)
{
    while (lines.size) {
        Str line = str_take(&lines, '\n');
        text_format(out, "  %.*s\n", STR_ARG(line));
    }
}

void refusal_write(const Linker *linker, Text *out)
{
    const Attempt *attempt = &linker->attempt;
    for (uint32_t i = 0; i < attempt->problems.count; i++) {
        text_add(out, i ? STR("\n") : STR(""));
        link_indent(attempt->problems.items[i].text, out);
    }
    if (attempt->steps > LIMIT_STEPS)
        text_format(out, "  linking stopped at the limit of %d steps\n", LIMIT_STEPS);
    for (uint32_t i = 0; i < attempt->notes.count; i++)
        link_indent(attempt->notes.items[i], out);
}
