/* Lists a module's declarations, with their headings and doc comments. */
#include "compiler/analysis/outline.h"

typedef struct {
    Str text;
    Arena *arena;
    Outline outline;
} Outliner;

/* The text of `///` lines. Other comments may lie among them. */
static Str outline_doc(Arena *arena, Str lines)
{
    char *out = arena_new(arena, lines.size + 1);
    size_t size = 0;
    for (size_t at = 0; at < lines.size;) {
        at += strspn(lines.bytes + at, " \t");
        Str line = {lines.bytes + at, strcspn(lines.bytes + at, "\n")};
        at += line.size + 1;
        if (!str_starts_with(line, STR("///")))
            continue;
        size_t mark = line.bytes[3] == ' ' ? 4 : 3;
        memcpy(out + size, line.bytes + mark, line.size - mark);
        size += line.size - mark;
        out[size++] = '\n';
    }
    return (Str){out, size ? size - 1 : 0};
}

static void outline_add(Outliner *outliner, const Item *item, OutlineEntry entry, Str owner)
{
    Arena *arena = outliner->arena;
    if (str_equal(entry.name, STR("_")))
        return;
    entry.name = str_copy(arena, entry.name);
    entry.path = owner.size ? str_format(arena, "%.*s.%s", STR_ARG(owner), entry.name.bytes) : entry.name;
    entry.hidden = entry.depth ? item->flags & ITEM_PRIVATE : !(item->flags & ITEM_PUB);
    entry.span = (SourceSpan){item->start, item->body_end > item->end ? item->body_end : item->end};
    if (entry.span.end < entry.name_span.end)
        entry.span.end = entry.name_span.end;
    uint32_t start = item->start + (item->flags & ITEM_PUB ? 4 : 0);
    entry.heading = str_copy(arena, str_slice(outliner->text, start, item->end > start ? item->end : start));
    entry.doc = outline_doc(arena, item->doc);
    bool added = false;
    TableValue *row =
        entry.kind == MEANING_TEST ? NULL : table_add(&outliner->outline.by_path, arena, entry.path, &added);
    if (added)
        row->number = outliner->outline.entries.count;
    VECTOR_PUSH(arena, outliner->outline.entries, entry);
}

static OutlineEntry outline_entry(MeaningKind kind, uint32_t depth, Str name, uint32_t offset)
{
    return (OutlineEntry){
        .kind = kind, .depth = depth, .name = name, .name_span = {offset, offset + (uint32_t)name.size}};
}

static void outline_add_globals(Outliner *outliner, const Item *item, const Node *pattern)
{
    if (pattern->kind == NODE_LABELLED)
        pattern = pattern->right;
    if (pattern->kind == NODE_TYPED)
        pattern = pattern->pattern;
    MeaningKind kind = item->flags & ITEM_VAR ? MEANING_VARIABLE : MEANING_CONSTANT;
    if (pattern->kind == NODE_BINDER)
        outline_add(outliner, item, outline_entry(kind, 0, pattern->name->text, pattern->offset), STR(""));
    for (const Node *part = pattern->items; part; part = part->next)
        outline_add_globals(outliner, item, part);
}

static MeaningKind outline_kind(const Item *item, const Item *owner)
{
    static const uint8_t kinds[] = {[ITEM_FUNCTION] = MEANING_FUNCTION,   [ITEM_RECORD] = MEANING_RECORD,
                                    [ITEM_ENUM] = MEANING_ENUM,           [ITEM_CASE] = MEANING_CASE,
                                    [ITEM_INTERFACE] = MEANING_INTERFACE, [ITEM_FIELD] = MEANING_FIELD};
    if (item->kind == ITEM_FUNCTION && item->members && str_equal(item->members->name->text, STR("self")))
        return MEANING_METHOD;
    return owner && owner->kind == ITEM_FUNCTION ? MEANING_PARAMETER : (MeaningKind)kinds[item->kind];
}

static void outline_add_named(Outliner *outliner, const Item *item, const Item *owner, Str path,
                              uint32_t depth)
{
    uint32_t position = outliner->outline.entries.count;
    outline_add(outliner, item,
                outline_entry(outline_kind(item, owner), depth, item->name->text, item->offset), path);
    for (const Item *member = item->members; member && position < outliner->outline.entries.count;
         member = member->next)
        outline_add_named(outliner, member, item, outliner->outline.entries.items[position].path, depth + 1);
}

/* The doc comment at the top, unless it is that of the first declaration. */
static Str outline_module_doc(const Outliner *outliner, const Ast *ast, uint32_t *end)
{
    const Token *first = ast->tokens.items;
    while (first->kind == TOKEN_COMMENT)
        first++;
    const Item *item = ast->items;
    *end = first > ast->tokens.items && outliner->text.bytes[0] == '#' ? ast->tokens.items[0].size : 0;
    if (first->kind != TOKEN_DOC_COMMENT ||
        (item && item->kind != ITEM_IMPORT && item->doc.bytes == outliner->text.bytes + first->offset))
        return STR("");
    const Token *last = first;
    while (last[1].kind == TOKEN_DOC_COMMENT && last[1].offset == last->offset + last->size + 1)
        last++;
    *end = last->offset + last->size;
    return outline_doc(outliner->arena, str_slice(outliner->text, first->offset, *end));
}

Outline outline_make(const ModuleAnalysis *analysis, Arena *arena)
{
    const Ast *ast = &analysis->compiler.ast;
    Outliner outliner = {.text = analysis->compiler.source.text, .arena = arena};
    uint32_t head_end;
    outliner.outline.doc = outline_module_doc(&outliner, ast, &head_end);
    if (ast->module.size)
        head_end = ast->module_offset;
    for (const Item *item = ast->items; item; item = item->next) {
        if (item->kind == ITEM_IMPORT) {
            head_end = item->end;
            outliner.outline.has_imports = true;
        } else if (item->kind == ITEM_GLOBAL) {
            outline_add_globals(&outliner, item, item->value->pattern);
        } else if (item->kind == ITEM_TEST && item->path.size) {
            OutlineEntry test = {
                .kind = MEANING_TEST, .name = item->path, .name_span = {item->offset, item->end}};
            outline_add(&outliner, item, test, STR(""));
        } else if (item->kind != ITEM_TEST) {
            outline_add_named(&outliner, item, NULL, item->path, 0);
        }
    }
    if (head_end && head_end < outliner.text.size)
        outliner.outline.imports_end = head_end + (uint32_t)strcspn(outliner.text.bytes + head_end, "\n") + 1;
    return outliner.outline;
}

const OutlineEntry *outline_find(const Outline *outline, Str path)
{
    const TableValue *row = table_find(&outline->by_path, path);
    return row ? &outline->entries.items[row->number] : NULL;
}
