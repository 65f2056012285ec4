/* Turns the counts of statements into counts of lines, and reports those. */
#include "tools/run/coverage.h"

#include <stdlib.h>

#include "compiler/syntax/source.h"
#include "loader/unit/file.h"
#include "platform/file.h"

typedef struct {
    bool has_code;
    enum { LINE_OF_CLOSURE, LINE_OF_TEST, LINE_OF_OTHER } owner; /* the outermost with a statement there */
    uint64_t runs;
    uint64_t latest; /* the most that one statement there has had in the run that is being added */
} CoveredLine;

typedef struct CoveredFile {
    Str path, real_path;
    VECTOR(CoveredLine) lines; /* from 0 */
} CoveredFile;

/* ---- Adding ---- */

static CoveredFile *coverage_file(LineCoverage *coverage, Str path)
{
    Text real = {.allocator = coverage->arena->allocator};
    file_real_path(str_copy(coverage->arena, path).bytes, &real);
    Str key = str_copy(coverage->arena, text_str(&real));
    text_free(&real);
    TableValue *entry = table_add(&coverage->files, coverage->arena, key, NULL);
    if (!entry->pointer) {
        Str shown = str_slice(path, str_starts_with(path, STR("./")) ? 2 : 0, path.size);
        CoveredFile file = {.path = str_copy(coverage->arena, shown), .real_path = key};
        entry->pointer = arena_copy(coverage->arena, &file, sizeof file);
        VECTOR_PUSH(coverage->arena, coverage->order, entry->pointer);
    }
    return entry->pointer;
}

/* A unit does not say whose a closure is, but the statement that holds it starts on an earlier line. */
static void coverage_drop_tests(const Unit *unit, const UnitMarks *marks, CoveredLine *lines, uint32_t count)
{
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        FunctionKind kind = unit->functions.items[i].kind;
        for (uint32_t at = marks->starts[i]; kind != FUNCTION_CLOSURE && at < marks->starts[i + 1]; at++)
            if (marks->all.items[at].kind == MARK_STATEMENT)
                lines[marks->all.items[at].line].owner = kind == FUNCTION_TEST ? LINE_OF_TEST : LINE_OF_OTHER;
    }
    bool in_test = false;
    for (uint32_t i = 0; i < count; i++) {
        in_test = lines[i].owner == LINE_OF_CLOSURE ? in_test : lines[i].owner == LINE_OF_TEST;
        lines[i].has_code &= !in_test;
    }
}

/* `counts` are by mark, or NULL if nothing has run. */
static void coverage_add(LineCoverage *coverage, Str path, const Unit *unit, const UnitMarks *marks,
                         atomic_size_t *counts)
{
    if (!marks->all.count)
        return;
    CoveredFile *file = coverage_file(coverage, path);
    for (uint32_t i = 0; i < marks->all.count; i++) {
        UnitMark mark = marks->all.items[i];
        if (mark.kind != MARK_STATEMENT)
            continue;
        while (file->lines.count <= mark.line)
            VECTOR_PUSH(coverage->arena, file->lines, (CoveredLine){0});
        CoveredLine *line = &file->lines.items[mark.line];
        uint64_t runs = counts ? atomic_load(&counts[i]) : 0;
        line->has_code = true;
        line->latest = runs > line->latest ? runs : line->latest;
    }
    for (uint32_t i = 0; i < file->lines.count; i++) {
        file->lines.items[i].runs += file->lines.items[i].latest;
        file->lines.items[i].latest = 0;
    }
    coverage_drop_tests(unit, marks, file->lines.items, file->lines.count);
}

static bool coverage_on_linked(RunWatcher *watcher, LangVm *host)
{
    return (((LineCoverage *)watcher)->probe = host_probe(host, NULL)) != NULL;
}

/* Only the program's own sources count: not packages, nor libraries that came compiled. */
static void coverage_on_finished(RunWatcher *watcher)
{
    LineCoverage *coverage = (LineCoverage *)watcher;
    for (uint32_t i = 0; i < coverage->probe->module_count; i++) {
        const ProbedModule *probed = &coverage->probe->modules[i];
        const Module *module = probed->module;
        if (str_ends_with(module->origin, STR(".src")) && module->scope->kind == SCOPE_PROGRAM)
            coverage_add(coverage, module->origin, &module->unit, &probed->marks,
                         coverage->probe->probe.counts + probed->first_site);
    }
}

void coverage_start(LineCoverage *coverage, Arena *arena)
{
    *coverage = (LineCoverage){.watcher = {.linked = coverage_on_linked, .finished = coverage_on_finished},
                               .arena = arena};
}

bool coverage_has(const LineCoverage *coverage, const char *path)
{
    Text real = {.allocator = coverage->arena->allocator};
    bool has = file_real_path(path, &real) == 0 && table_find(&coverage->files, text_str(&real));
    text_free(&real);
    return has;
}

void coverage_add_unit(LineCoverage *coverage, Str path, Str bytes)
{
    Arena scratch = {.allocator = coverage->arena->allocator};
    Text ignored = {.allocator = scratch.allocator};
    Unit unit;
    UnitMarks marks;
    if (unit_read(&scratch, bytes, true, &unit, &ignored) && marks_read(&scratch, &unit, &marks))
        coverage_add(coverage, path, &unit, &marks, NULL);
    text_free(&ignored);
    arena_free(&scratch);
}

/* ---- Reporting ---- */

typedef struct {
    unsigned found, hit;
} LineTally;

static LineTally coverage_tally(const CoveredFile *file)
{
    LineTally tally = {0};
    for (uint32_t i = 0; i < file->lines.count; i++) {
        tally.found += file->lines.items[i].has_code;
        tally.hit += file->lines.items[i].has_code && file->lines.items[i].runs;
    }
    return tally;
}

/* Rounded down, so that only a whole is 100%. */
static void coverage_write_tally(LineTally tally, Text *out)
{
    unsigned tenths = (unsigned)(UINT64_C(1000) * tally.hit / tally.found);
    text_format(out, "%3u.%u%% %6u/%-6u ", tenths / 10, tenths % 10, tally.hit, tally.found);
}

/* A range goes on through lines that have no code. */
static void coverage_write_missed(const CoveredFile *file, Text *out)
{
    const CoveredLine *lines = file->lines.items;
    const char *separator = ", not run: ";
    for (uint32_t first = 0, last; first < file->lines.count; first = last + 1) {
        last = first;
        if (!lines[first].has_code || lines[first].runs)
            continue;
        for (uint32_t at = first; at < file->lines.count && !(lines[at].has_code && lines[at].runs); at++)
            last = lines[at].has_code ? at : last;
        text_format(out, "%s%u", separator, (unsigned)first);
        if (last > first)
            text_format(out, "-%u", (unsigned)last);
        separator = ", ";
    }
}

static int coverage_compare(const void *a, const void *b)
{
    return str_compare((*(CoveredFile *const *)a)->real_path, (*(CoveredFile *const *)b)->real_path);
}

static void coverage_sort(const LineCoverage *coverage)
{
    if (coverage->order.count)
        qsort(coverage->order.items, coverage->order.count, sizeof(CoveredFile *), coverage_compare);
}

void coverage_write_table(const LineCoverage *coverage, Text *out)
{
    LineTally all = {0};
    coverage_sort(coverage);
    for (uint32_t i = 0; i < coverage->order.count; i++) {
        const CoveredFile *file = coverage->order.items[i];
        LineTally tally = coverage_tally(file);
        if (!tally.found)
            continue;
        coverage_write_tally(tally, out);
        source_quote(file->path, out);
        coverage_write_missed(file, out);
        text_byte(out, '\n');
        all = (LineTally){all.found + tally.found, all.hit + tally.hit};
    }
    if (all.found)
        coverage_write_tally(all, out);
    text_add(out,
             all.found ? STR("of all lines have run\n") : STR("there are no lines outside tests to cover\n"));
}

void coverage_write_lcov(const LineCoverage *coverage, Text *out)
{
    coverage_sort(coverage);
    for (uint32_t i = 0; i < coverage->order.count; i++) {
        const CoveredFile *file = coverage->order.items[i];
        LineTally tally = coverage_tally(file);
        /* The format cannot quote a line break. */
        if (!tally.found || strpbrk(file->real_path.bytes, "\r\n"))
            continue;
        text_format(out, "TN:\nSF:%s\n", file->real_path.bytes);
        for (uint32_t line = 0; line < file->lines.count; line++)
            if (file->lines.items[line].has_code)
                text_format(out, "DA:%u,%llu\n", (unsigned)line,
                            (unsigned long long)file->lines.items[line].runs);
        text_format(out, "LF:%u\nLH:%u\nend_of_record\n", tally.found, tally.hit);
    }
}
