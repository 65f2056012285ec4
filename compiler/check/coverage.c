/* Finds a value that a `match` misses, by splitting its rows on the constructors of one column at a time
 * (Maranget, "Warnings for pattern matching").
 *
 * A foreign enum is taken to have one more case than it has today. If the match would miss that case, the
 * unit imports the enum as closed, so that a library which adds a case is refused. */
#include "compiler/check/check.h"
#include "compiler/check/row.h"
#include "compiler/emit/tables.h"

/* The problem is NP-hard, so there is a limit to the work on one match, and to the C stack. */
enum { MAX_WORK = 1 << 22, MAX_SPLITS = 150 };

/* The value that is missed, a piece of source for each column. Past the list's end it is `_`. */
typedef struct Missed {
    const char *text;
    const struct Missed *next;
} Missed;

typedef struct {
    Compiler *compiler;
    Arena arena;
    VECTOR(Entity *) closed;
    const Missed *missed;
    const Entity *open; /* the open enum whose future case is missed */
    uint32_t work, depth;
    bool abandoned; /* a pattern had an error */
} Coverage;

static bool coverage_holds(Coverage *coverage, PatternRows rows);

static const PatternRow *coverage_cell(Coverage *coverage, const Node *pattern, const PatternRow *next)
{
    pattern = row_head(pattern);
    if (!pattern && !next)
        return NULL;
    coverage->work++;
    coverage->abandoned |= pattern && pattern->type->kind == TY_ERROR;
    return arena_copy(&coverage->arena, &(PatternRow){pattern, next}, sizeof(PatternRow));
}

/* Adds a row, or one for each alternative of its first cell. */
static void coverage_add(Coverage *coverage, PatternRows *rows, const PatternRow *row)
{
    coverage->work++;
    if (!row || !row->head || row->head->kind != NODE_OR_PATTERN) {
        VECTOR_PUSH(&coverage->arena, *rows, row);
        return;
    }
    for (const Node *item = row->head->items; item; item = item->next)
        coverage_add(coverage, rows, coverage_cell(coverage, item, row->rest));
}

/* How many constructors a type has; 0 if patterns cannot list them all. */
static uint32_t coverage_constructors(const Ty *type)
{
    if (type->kind == TYPE_BOOL || type->kind == TYPE_OPTION)
        return 2;
    return ty_is(type, ENTITY_ENUM) ? type->entity->shape->case_count
                                    : type->kind == TYPE_TUPLE || ty_is(type, ENTITY_RECORD);
}

/* A record, or an enum's case. */
static const Entity *coverage_entity(const Ty *type, uint32_t constructor)
{
    return ty_is(type, ENTITY_RECORD) ? type->entity : type->entity->shape->members.items[constructor];
}

static uint32_t coverage_arity(const Ty *type, uint32_t constructor)
{
    if (type->kind == TYPE_NAMED)
        return coverage_entity(type, constructor)->slot_count;
    return type->kind == TYPE_OPTION ? constructor : type->count;
}

static void coverage_miss(Coverage *coverage, const char *text)
{
    coverage->missed = arena_copy(&coverage->arena, &(Missed){text, coverage->missed}, sizeof(Missed));
}

/* Folds the first columns of what is missed into the constructor whose fields they are. */
static void coverage_miss_constructor(Coverage *coverage, const Ty *type, uint32_t constructor,
                                      bool has_fields)
{
    Text text = {.allocator = coverage->arena.allocator};
    if (type->kind == TYPE_NAMED)
        text_add(&text, coverage_entity(type, constructor)->name);
    else if (type->kind != TYPE_TUPLE)
        text_format(&text, "%s",
                    type->kind == TYPE_BOOL ? (constructor ? "true" : "false")
                                            : (constructor ? "Some" : "None"));
    uint32_t arity = coverage_arity(type, constructor);
    for (uint32_t i = 0; i < arity; i++) {
        const Missed *field = has_fields ? coverage->missed : NULL;
        text_format(&text, "%s%s", i ? ", " : "(", field ? field->text : "_");
        if (field)
            coverage->missed = field->next;
    }
    text_add(&text, arity ? STR(")") : type->kind == TYPE_TUPLE ? STR("()") : STR(""));
    coverage_miss(coverage, str_copy(&coverage->arena, text_str(&text)).bytes);
    text_free(&text);
}

/* Replaces a row's first cell by the fields of its constructor. */
static const PatternRow *coverage_expand(Coverage *coverage, const PatternRow *row, uint32_t arity)
{
    const Node **fields = ARENA_ARRAY(&coverage->arena, const Node *, arity);
    for (const Node *item = row->head ? row->head->items : NULL; item; item = item->next)
        fields[item->field] = item;
    coverage->work += arity;
    for (row = row->rest; arity > 0; arity--)
        row = coverage_cell(coverage, fields[arity - 1], row);
    return row;
}

/* Whether the rows that start with a wildcard cover the remaining columns. */
static bool coverage_holds_by_default(Coverage *coverage, PatternRows wild)
{
    PatternRows rest = {0};
    for (uint32_t i = 0; i < wild.count; i++)
        coverage_add(coverage, &rest, wild.items[i]->rest);
    return coverage_holds(coverage, rest);
}

/* The extra case of a foreign enum. If it is missed, so much the worse for that enum, unless it is open. */
static bool coverage_holds_in_future(Coverage *coverage, Entity *entity, PatternRows wild)
{
    uint32_t closed = coverage->closed.count;
    if (coverage_holds_by_default(coverage, wild))
        return true;
    if (entity->shape->open) {
        coverage->open = entity;
        coverage_miss(coverage, "_");
        return false;
    }
    coverage->closed.count = closed;
    coverage->open = NULL;
    VECTOR_PUSH(&coverage->arena, coverage->closed, entity);
    return true;
}

static bool coverage_split(Coverage *coverage, PatternRows rows, const Ty *type)
{
    uint32_t count = type ? coverage_constructors(type) : 0, absent = 0;
    PatternRows *by_constructor = ARENA_ARRAY(&coverage->arena, PatternRows, count), wild = {0};
    coverage->work += count + rows.count;
    for (uint32_t i = 0; i < rows.count; i++) {
        const PatternRow *row = rows.items[i];
        PatternRows *group = !row->head ? &wild : count ? &by_constructor[row_constructor(row->head)] : NULL;
        if (group)
            VECTOR_PUSH(&coverage->arena, *group, row);
    }
    while (absent < count && by_constructor[absent].count)
        absent++;
    if (absent < count || count == 0) {
        if (coverage_holds_by_default(coverage, wild))
            return true;
        if (count)
            coverage_miss_constructor(coverage, type, absent, false);
        else
            coverage_miss(coverage, "_");
        return false;
    }
    for (uint32_t constructor = 0; constructor < count; constructor++) {
        PatternRows own = by_constructor[constructor], next = {0};
        for (uint32_t i = 0; i < own.count + wild.count && coverage->work < MAX_WORK; i++)
            coverage_add(coverage, &next,
                         coverage_expand(coverage, i < own.count ? own.items[i] : wild.items[i - own.count],
                                         coverage_arity(type, constructor)));
        if (!coverage_holds(coverage, next)) {
            coverage_miss_constructor(coverage, type, constructor, true);
            return false;
        }
    }
    return !ty_is(type, ENTITY_ENUM) || type->entity->library == coverage->compiler->own ||
           coverage_holds_in_future(coverage, type->entity, wild);
}

/* How many items a list pattern has on each side of its `..`. Without one, all are before. */
typedef struct {
    uint32_t before, after;
    bool rest;
} ListShape;

static ListShape coverage_list_shape(Coverage *coverage, const Node *pattern)
{
    ListShape shape = {.rest = !pattern};
    for (const Node *item = pattern ? pattern->items : NULL; item; item = item->next, coverage->work++) {
        if (item->kind == NODE_REST_PATTERN)
            shape.rest = true;
        else
            ++*(shape.rest ? &shape.after : &shape.before);
    }
    return shape;
}

/* Adds a row with its first cell replaced by the items of a list of this length, if it matches such lists. */
static void coverage_add_list(Coverage *coverage, PatternRows *rows, const PatternRow *row, uint32_t length)
{
    ListShape shape = coverage_list_shape(coverage, row->head);
    coverage->work++;
    if (shape.rest ? shape.before + shape.after > length : shape.before != length)
        return;
    const Node **items = ARENA_ARRAY(&coverage->arena, const Node *, length);
    uint32_t at = 0;
    for (const Node *item = row->head ? row->head->items : NULL; item; item = item->next) {
        if (item->kind == NODE_REST_PATTERN)
            at = length - shape.after;
        else
            items[at++] = item;
    }
    coverage->work += length;
    for (row = row->rest; length > 0; length--)
        row = coverage_cell(coverage, items[length - 1], row);
    coverage_add(coverage, rows, row);
}

/* Folds the first columns of what is missed into a list. */
static void coverage_miss_list(Coverage *coverage, ListShape shape)
{
    Text text = {.allocator = coverage->arena.allocator};
    for (uint32_t i = 0; i < shape.before + shape.rest + shape.after; i++) {
        bool rest = shape.rest && i == shape.before;
        const Missed *item = rest ? NULL : coverage->missed;
        text_format(&text, "%s%s", i ? ", " : "", rest ? ".." : item ? item->text : "_");
        if (item)
            coverage->missed = item->next;
    }
    coverage_miss(coverage, str_format(&coverage->arena, "[%s]", text.size ? text.bytes : "").bytes);
    text_free(&text);
}

/* A list's constructors are its lengths. From some length on, the patterns cannot tell them apart. */
static bool coverage_split_list(Coverage *coverage, PatternRows rows)
{
    ListShape longest = {.rest = true};
    uint32_t last = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        ListShape shape = coverage_list_shape(coverage, rows.items[i]->head);
        if (!shape.rest && shape.before >= last)
            last = shape.before + 1;
        if (shape.rest && shape.before > longest.before)
            longest.before = shape.before;
        if (shape.after > longest.after)
            longest.after = shape.after;
    }
    if (last < longest.before + longest.after)
        last = longest.before + longest.after;
    longest.before = last - longest.after;
    for (uint32_t length = 0; length <= last && coverage->work < MAX_WORK; length++) {
        PatternRows next = {0};
        for (uint32_t i = 0; i < rows.count && coverage->work < MAX_WORK; i++)
            coverage_add_list(coverage, &next, rows.items[i], length);
        if (!coverage_holds(coverage, next)) {
            coverage_miss_list(coverage, length == last ? longest : (ListShape){.before = length});
            return false;
        }
    }
    return true;
}

static bool coverage_holds(Coverage *coverage, PatternRows rows)
{
    const Ty *type = NULL;
    for (uint32_t i = 0; i < rows.count; i++) {
        if (!rows.items[i])
            return true;
        if (rows.items[i]->head)
            type = rows.items[i]->head->type;
    }
    if (coverage->depth == MAX_SPLITS)
        coverage->work = MAX_WORK;
    if (coverage->abandoned || coverage->work >= MAX_WORK)
        return true;
    if (rows.count == 0) {
        coverage->missed = NULL;
        return false;
    }
    coverage->depth++;
    bool holds = type && type->kind == TYPE_LIST ? coverage_split_list(coverage, rows)
                                                 : coverage_split(coverage, rows, type);
    coverage->depth--;
    return holds;
}

void check_coverage(Checker *checker, const Node *match)
{
    Compiler *compiler = checker->compiler;
    Coverage coverage = {.compiler = compiler, .arena.allocator = compiler->arena->allocator};
    PatternRows rows = {0};
    bool guarded = false;
    for (const Node *arm = match->items; arm; arm = arm->next) {
        const PatternRow *row = coverage_cell(&coverage, arm->pattern, NULL);
        if (!arm->right)
            coverage_add(&coverage, &rows, row);
        guarded |= arm->right != NULL;
    }
    bool holds = match->right->type == checker->error || coverage_holds(&coverage, rows);
    if (coverage.work >= MAX_WORK)
        REPORT(compiler, match->offset,
               "this `match` is past the limit of what can be checked: add a `_` arm");
    else if (!holds && coverage.open)
        REPORT(compiler, match->offset,
               "this `match` is not exhaustive: `%.*s` is an open enum, so outside its module it needs a `_` "
               "arm",
               STR_ARG(coverage.open->name));
    else if (!holds)
        REPORT(compiler, match->offset, "this `match` is not exhaustive: it is missing `%s`%s",
               coverage.missed ? coverage.missed->text : "_",
               guarded ? " (an arm with a guard does not count)" : "");
    compiler->place = match->offset;
    for (uint32_t i = 0; i < coverage.closed.count && !compiler->source.errors.count; i++)
        tables_close_enum(compiler, coverage.closed.items[i]);
    arena_free(&coverage.arena);
}
