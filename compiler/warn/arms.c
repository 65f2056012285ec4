/* Finds arms that no value can reach: those whose pattern is not *useful* after the unguarded ones before it
 * (Maranget, "Warnings for pattern matching").
 *
 * Another module's enum may gain a case, so a `_` after all of today's is no mistake. */
#include "compiler/check/row.h"
#include "compiler/check/ty.h"
#include "compiler/warn/warn.h"

/* The problem is NP-hard. Past these limits an arm is taken to be reachable. */
enum { WORK_PER_MATCH = 1 << 14, WORK_PER_ARM = 256, MOST_SPLITS = 100 };

typedef struct {
    Compiler *compiler;
    int64_t work; /* that is left */
    uint32_t depth;
} ArmSearch;

static bool arms_is_useful(ArmSearch *search, PatternRows rows, const PatternRow *sought);

static const PatternRow *arms_row(ArmSearch *search, const Node *head, const PatternRow *rest)
{
    head = row_head(head);
    search->work--;
    return head || rest ? arena_copy(search->compiler->arena, &(PatternRow){head, rest}, sizeof(PatternRow))
                        : NULL;
}

/* Adds a row, or one for each alternative of its head. */
static void arms_add(ArmSearch *search, PatternRows *rows, const PatternRow *row)
{
    search->work--;
    if (!row || !row->head || row->head->kind != NODE_OR_PATTERN) {
        VECTOR_PUSH(search->compiler->arena, *rows, row);
        return;
    }
    for (const Node *item = row->head->items; item; item = item->next)
        arms_add(search, rows, arms_row(search, item, row->rest));
}

/* ---- Types whose values are built by a few constructors ---- */

/* 0 if patterns cannot list them all. */
static uint32_t arms_constructor_count(const Compiler *compiler, const Ty *type)
{
    if (ty_is(type, ENTITY_ENUM))
        return type->entity->library == compiler->own ? type->entity->shape->case_count : 0;
    return type->kind == TYPE_BOOL || type->kind == TYPE_OPTION
               ? 2
               : type->kind == TYPE_TUPLE || ty_is(type, ENTITY_RECORD);
}

/* Replaces a row's head by the fields of the constructor that `model` has. */
static const PatternRow *arms_open(ArmSearch *search, const PatternRow *row, const Node *model)
{
    uint32_t arity = model->kind == NODE_CASE_PATTERN     ? model->entity->slot_count
                     : model->kind == NODE_RECORD_PATTERN ? model->type->entity->slot_count
                     : model->kind == NODE_TUPLE_PATTERN  ? model->type->count
                                                          : model->kind == NODE_SOME;
    const Node **fields = ARENA_ARRAY(search->compiler->arena, const Node *, arity);
    for (const Node *item = row && row->head && arity ? row->head->items : NULL; item; item = item->next)
        fields[item->field] = item;
    for (row = row ? row->rest : NULL; arity > 0; arity--)
        row = arms_row(search, fields[arity - 1], row);
    return row;
}

/* Whether `head`, leaving its fields aside, takes all that `model` does. */
static bool arms_includes(Compiler *compiler, const Node *head, const Node *model)
{
    switch (head->kind) {
    case NODE_TYPED:
        return model->kind == NODE_TYPED &&
               (head->pattern->type == model->pattern->type ||
                ty_converts(compiler, model->pattern->type, head->pattern->type));
    case NODE_STRING:
        return str_equal(*head->text, *model->text);
    case NODE_FLOAT:
        return head->real == model->real;
    default:
        return row_constructor(head) == row_constructor(model);
    }
}

/* Among the values that have the constructor of `model`; with none, one that no row names. */
static bool arms_is_useful_as(ArmSearch *search, PatternRows rows, const PatternRow *sought,
                              const Node *model)
{
    PatternRows kept = {0};
    search->work -= rows.count;
    for (uint32_t i = 0; i < rows.count && search->work > 0; i++) {
        const PatternRow *row = rows.items[i];
        if (!row->head || (model && arms_includes(search->compiler, row->head, model)))
            arms_add(search, &kept, model ? arms_open(search, row, model) : row->rest);
    }
    return arms_is_useful(search, kept,
                          model    ? arms_open(search, sought, model)
                          : sought ? sought->rest
                                   : NULL);
}

static bool arms_is_wildcard_useful(ArmSearch *search, PatternRows rows, const PatternRow *sought,
                                    const Ty *type)
{
    uint32_t count = type ? arms_constructor_count(search->compiler, type) : 0, named = 0;
    count = count > rows.count ? 0 : count;
    const Node **models = ARENA_ARRAY(search->compiler->arena, const Node *, count);
    for (uint32_t i = 0; count && i < rows.count; i++) {
        const Node *head = rows.items[i]->head;
        if (head && !models[row_constructor(head)]) {
            models[row_constructor(head)] = head;
            named++;
        }
    }
    if (!count || named < count)
        return arms_is_useful_as(search, rows, sought, NULL);
    for (uint32_t i = 0; i < count; i++)
        if (arms_is_useful_as(search, rows, sought, models[i]))
            return true;
    return false;
}

/* ---- Ints ---- */

static int64_t arms_low(const Node *pattern)
{
    return !pattern ? INT64_MIN : pattern->kind == NODE_RANGE ? pattern->left->number : pattern->number;
}

static int64_t arms_high(const Node *pattern)
{
    return !pattern                      ? INT64_MAX
           : pattern->kind == NODE_RANGE ? pattern->right->number - (pattern->op == TOKEN_RANGE)
                                         : pattern->number;
}

/* Steps through the range, a stretch at a time in which the same rows apply. */
static bool arms_is_range_useful(ArmSearch *search, PatternRows rows, const PatternRow *sought)
{
    for (int64_t at = arms_low(sought->head);;) {
        int64_t last = arms_high(sought->head);
        PatternRows kept = {0};
        search->work -= rows.count;
        for (uint32_t i = 0; i < rows.count; i++) {
            int64_t low = arms_low(rows.items[i]->head), high = arms_high(rows.items[i]->head);
            if (low <= at && at <= high) {
                arms_add(search, &kept, rows.items[i]->rest);
                last = high < last ? high : last;
            }
        }
        if (arms_is_useful(search, kept, sought->rest))
            return true;
        if (last == arms_high(sought->head))
            return false;
        at = last + 1;
    }
}

/* ---- Lists ---- */

/* How many items a pattern names, and whether it also takes longer lists. */
static uint32_t arms_length_of(ArmSearch *search, const PatternRow *row, bool *longer)
{
    uint32_t length = 0;
    *longer = !row || !row->head;
    for (const Node *item = *longer ? NULL : row->head->items; item; item = item->next, search->work--) {
        *longer |= item->kind == NODE_REST_PATTERN;
        length += item->kind != NODE_REST_PATTERN;
    }
    return length;
}

/* Replaces a row's head by the items of a list of this length. False if it matches no such list. */
static bool arms_open_list(ArmSearch *search, const PatternRow **row, uint32_t length)
{
    bool longer;
    uint32_t named = arms_length_of(search, *row, &longer), at = 0;
    if (longer ? named > length : named != length)
        return false;
    const Node **items = ARENA_ARRAY(search->compiler->arena, const Node *, length);
    for (const Node *item = named ? (*row)->head->items : NULL; item; item = item->next) {
        if (item->kind == NODE_REST_PATTERN)
            at += length - named;
        else
            items[at++] = item;
    }
    for (*row = *row ? (*row)->rest : NULL; length > 0; length--)
        *row = arms_row(search, items[length - 1], *row);
    return true;
}

/* Past twice the longest pattern, no two overlap from opposite ends, and all lengths fare alike. */
static bool arms_is_list_useful(ArmSearch *search, PatternRows rows, const PatternRow *sought)
{
    bool longer;
    uint32_t longest = arms_length_of(search, sought, &longer);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t length = arms_length_of(search, rows.items[i], &longer);
        longest = length > longest ? length : longest;
    }
    for (uint32_t length = 0; length <= 2 * longest + 1; length++) {
        const PatternRow *opened = sought;
        if (!arms_open_list(search, &opened, length) && search->work > 0)
            continue;
        PatternRows kept = {0};
        for (uint32_t i = 0; i < rows.count && search->work-- > 0; i++) {
            const PatternRow *row = rows.items[i];
            if (arms_open_list(search, &row, length))
                arms_add(search, &kept, row);
        }
        if (arms_is_useful(search, kept, opened))
            return true;
    }
    return false;
}

/* ---- The search ---- */

/* Whether some value matches `sought` and none of the rows. */
static bool arms_is_useful(ArmSearch *search, PatternRows rows, const PatternRow *sought)
{
    if (!rows.count || search->work <= 0 || search->depth == MOST_SPLITS)
        return true;
    const Ty *type = NULL;
    for (uint32_t i = 0; i < rows.count; i++) {
        if (!rows.items[i])
            return false;
        type = rows.items[i]->head ? rows.items[i]->head->type : type;
    }
    const Node *head = sought ? sought->head : NULL;
    bool useful = false;
    search->depth++;
    if (!head && type && type->kind == TYPE_LIST)
        useful = arms_is_list_useful(search, rows, sought);
    else if (!head)
        useful = arms_is_wildcard_useful(search, rows, sought, type);
    else if (head->kind == NODE_LIST_PATTERN)
        useful = arms_is_list_useful(search, rows, sought);
    else if (head->kind == NODE_OR_PATTERN)
        for (const Node *item = head->items; item && !useful; item = item->next)
            useful = arms_is_useful(search, rows, arms_row(search, item, sought->rest));
    else if (head->type->kind == TYPE_INT)
        useful = arms_is_range_useful(search, rows, sought);
    else
        useful = arms_is_useful_as(search, rows, sought, head);
    search->depth--;
    return useful;
}

/* The arms so far. A long `match` is mostly constants or cases, and each of those need only be compared with
 * its like and with the `general` rows. */
typedef struct {
    PatternRows all, general;
    Table alike;
} ArmIndex;

static PatternRows *arms_group(ArmSearch *search, ArmIndex *index, const Node *head)
{
    Str key;
    if (head && head->kind == NODE_STRING)
        key = *head->text;
    else if (head && head->kind == NODE_INT)
        key = (Str){(const char *)&head->number, sizeof head->number};
    else if (head && head->kind == NODE_CASE_PATTERN)
        key = head->entity->name;
    else
        return &index->general;
    TableValue *value = table_add(&index->alike, search->compiler->arena, key, NULL);
    if (!value->pointer)
        value->pointer = ARENA_NEW(search->compiler->arena, PatternRows);
    return value->pointer;
}

/* Judges one alternative of an arm, and unless the arm is `guarded` adds it to the index. */
static bool arms_take(ArmSearch *search, ArmIndex *index, const PatternRow *row, bool guarded)
{
    Arena *arena = search->compiler->arena;
    PatternRows *group = arms_group(search, index, row ? row->head : NULL);
    search->work += WORK_PER_ARM;
    bool useful =
        arms_is_useful(search, group == &index->general || index->general.count ? index->all : *group, row);
    if (useful && !guarded) {
        VECTOR_PUSH(arena, *group, row);
        VECTOR_PUSH(arena, index->all, row);
    }
    return useful;
}

void warn_arms(Compiler *compiler, const Node *node)
{
    ArmSearch search = {.compiler = compiler, .work = WORK_PER_MATCH};
    ArmIndex index = {0};
    for (const Node *arm = node->items; arm && node->items->next && search.work > 0; arm = arm->next) {
        PatternRows alternatives = {0};
        arms_add(&search, &alternatives, arms_row(&search, arm->pattern, NULL));
        const Node *idle = NULL;
        bool reached = false;
        for (uint32_t i = 0; i < alternatives.count; i++) {
            if (search.work <= 0 || arms_take(&search, &index, alternatives.items[i], arm->right != NULL))
                reached = true;
            else if (!idle && alternatives.items[i])
                idle = alternatives.items[i]->head;
        }
        if (!reached)
            WARN(compiler, arm->offset,
                 "this %s is unreachable, as those before it take all that it would: %s",
                 node->kind == NODE_TRY ? "`catch`" : "arm", "remove it, or move it up");
        else if (idle)
            WARN(compiler, idle->offset,
                 "this alternative is unreachable, as it is matched already: remove it");
    }
}
