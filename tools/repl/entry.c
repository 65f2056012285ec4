/* Compiles a text against the modules that a VM has linked. */
#include "tools/repl/entry.h"

#include "host/extend.h"
#include "loader/unit/file.h"

typedef struct {
    Entries *entries;
    const EntryNames *names;
    Arena arena;
    Table taken; /* the names that it declares, or has imported */
} EntryDraft;

/* ---- Names ---- */

Str entry_alias(Entries *entries, Scope *scope, Str module)
{
    Arena *arena = &entries->arena;
    Scope *program = &host_packages(entries->host)->program;
    const Scope *home =
        unit_is_standard(module) ? NULL : scope_resolve(scope ? scope : program, &module, arena, NULL);
    Text name = {.allocator = arena->allocator};
    scope_write_name(program, home, module, &name);
    Str alias = str_format(arena, "_alias%u", (unsigned)entries->aliases.count);
    table_set(&entries->aliases, arena, alias, (char *)str_copy(arena, text_str(&name)).bytes);
    text_free(&name);
    return alias;
}

/* `member` says that the name is one of the module's, and not a name for it. */
static void entry_learn(Entries *entries, EntryNames *names, Str name, Str module, bool member)
{
    Arena *arena = &entries->arena;
    Str line = member ? str_format(arena, "import %.*s.{%.*s}\n", STR_ARG(module), STR_ARG(name))
                      : str_format(arena, "import %.*s as %.*s\n", STR_ARG(module), STR_ARG(name));
    if (!str_equal(name, STR("_")))
        table_set(&names->imports, arena, str_copy(arena, name), (char *)line.bytes);
}

void entry_learn_imports(Entries *entries, EntryNames *names, const Ast *ast)
{
    for (const Item *item = ast->items; item; item = item->next) {
        if (item->kind != ITEM_IMPORT)
            continue;
        Str module = entry_alias(entries, names->scope, item->path);
        if (item->name)
            entry_learn(entries, names, item->name->text, module, false);
        for (const Item *member = item->members; member; member = member->next)
            entry_learn(entries, names, member->name->text, module, true);
    }
}

void entry_learn_module(Entries *entries, EntryNames *names, const Module *home)
{
    const Unit *unit = &home->unit;
    Str module = entry_alias(entries, home->scope, unit->name);
    for (uint32_t i = 0; i < unit->functions.count; i++)
        if (unit->functions.items[i].kind < FUNCTION_CLOSURE && unit->functions.items[i].owner == NO_INDEX)
            entry_learn(entries, names, unit->functions.items[i].name, module, true);
    for (uint32_t i = 0; i < unit->declarations.count; i++)
        entry_learn(entries, names, unit->declarations.items[i].name, module, true);
    for (uint32_t i = 0; i < unit->globals.count; i++)
        entry_learn(entries, names, unit->globals.items[i].name, module, true);
}

void entry_visit_binders(const Node *pattern, void (*found)(void *context, Str name), void *context)
{
    if (pattern->kind == NODE_BINDER)
        found(context, pattern->name->text);
    if (pattern->kind == NODE_TYPED || pattern->kind == NODE_LABELLED)
        entry_visit_binders(pattern->kind == NODE_TYPED ? pattern->pattern : pattern->right, found, context);
    for (const Node *item = pattern->items; item; item = item->next)
        entry_visit_binders(item, found, context);
}

static void entry_take(void *context, Str name)
{
    EntryDraft *draft = context;
    table_add(&draft->taken, &draft->arena, name, NULL);
}

/* Appends the imports for the names that the files mention, and do not declare. */
static void entry_write_imports(EntryDraft *draft, const SourceFile *files, uint32_t count, Text *out)
{
    Source source;
    Ast ast = {0};
    if (!source_open(&source, &draft->arena, files, count) || !parser_run(&source, PARSE_KEEP_TOKENS, &ast))
        return;
    for (const Item *item = ast.items; item; item = item->next) {
        if (item->kind == ITEM_GLOBAL)
            entry_visit_binders(item->value->pattern, entry_take, draft);
        else if (item->name)
            entry_take(draft, item->name->text);
        for (const Item *member = item->kind == ITEM_IMPORT ? item->members : NULL; member;
             member = member->next)
            entry_take(draft, member->name->text);
    }
    for (const Token *token = ast.tokens.items; token->kind != TOKEN_END; token++) {
        Str name = str_slice(source.text, token->offset, token->offset + token->size);
        const char *line = token->kind == TOKEN_NAME ? table_get(&draft->names->imports, name) : NULL;
        if (line && !table_find(&draft->taken, name)) {
            entry_take(draft, name);
            text_add(out, str_from(line));
        }
    }
}

/* ---- Units ---- */

/* The unit as if all in it were public. Only the compiler sees this. */
static Str entry_open_unit(Arena *arena, Str bytes)
{
    Unit unit;
    Text out = {.allocator = arena->allocator};
    unit_read(arena, bytes, true, &unit, &out);
    for (uint32_t i = 0; i < unit.functions.count; i++)
        unit.functions.items[i].exported = unit.functions.items[i].kind < FUNCTION_CLOSURE;
    for (uint32_t i = 0; i < unit.globals.count; i++)
        unit.globals.items[i].exported = true;
    for (uint32_t i = 0; i < unit.declarations.count; i++) {
        UnitDeclaration *type = &unit.declarations.items[i];
        type->exported = true;
        for (uint32_t j = 0; type->kind == DECLARATION_RECORD && j < type->cases[0].field_count; j++)
            type->cases[0].fields[j].flags &= ~(uint32_t)MEMBER_PRIVATE;
    }
    unit_write(arena, &unit, &out);
    Str opened = str_copy(arena, text_str(&out));
    text_free(&out);
    return opened;
}

static bool entry_find(void *context, Str name, FoundUnit *found, Text *reason)
{
    EntryDraft *draft = context;
    LangVm *host = draft->entries->host;
    if (!host_module(host, name) &&
        host_link_only(host, str_copy(&draft->arena, name).bytes, NULL) != LANG_OK) {
        text_add(reason, str_from(lang_error(host)));
        return false;
    }
    const Module *module = host_module(host, name);
    bool open = (draft->entries->sees_all && !module->embedded) ||
                (name.size > 1 && name.bytes[0] == '_' && name.bytes[1] <= '9');
    *found =
        (FoundUnit){.bytes = open ? entry_open_unit(&draft->arena, module->unit.bytes) : module->unit.bytes,
                    .origin = module->origin,
                    .trusted = true,
                    .scope = module->scope};
    return true;
}

static bool entry_link(Entries *entries, Str unit, Text *errors)
{
    RootUnit offered = {
        .module = entries->newest, .origin = entries->newest, .bytes = str_copy(&entries->arena, unit)};
    LinkOptions *options = host_link_options(entries->host);
    options->sees_private = true;
    bool linked = host_add_unit(entries->host, &offered) == LANG_OK &&
                  host_link_only(entries->host, entries->newest.bytes, NULL) == LANG_OK;
    options->sees_private = false;
    if (!linked)
        text_format(errors, "%s\n", lang_error(entries->host));
    return linked;
}

bool entry_add(Entries *entries, const EntryNames *names, Str head, SourceFile text, Str tail, Text *errors)
{
    Allocator allocator = entries->arena.allocator;
    EntryDraft draft = {.entries = entries, .names = names, .arena.allocator = allocator};
    Text imports = {.allocator = allocator}, unit = {.allocator = allocator};
    SourceFile files[] = {{text.path, head}, text, {text.path, tail}, {text.path, {0}}};
    /* Without a head, lines in traces are those of the text. */
    uint32_t first = head.size == 0, count = COUNT_OF(files) - first;
    entry_write_imports(&draft, files + first, count, &imports);
    files[COUNT_OF(files) - 1].text = text_str(&imports);

    entries->newest = str_format(&entries->arena, "_%u", ++entries->count);
    CompileOptions options = {.allocator = allocator,
                              .find = entry_find,
                              .context = &draft,
                              .name = entries->newest,
                              .unmarked = true,
                              .aliases = &entries->aliases,
                              .scope = &host_packages(entries->host)->program};
    bool added = compile_module(&options, files + first, count, &unit, errors) &&
                 entry_link(entries, text_str(&unit), errors);
    text_free(&imports);
    text_free(&unit);
    arena_free(&draft.arena);
    return added;
}
