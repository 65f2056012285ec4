/* Finds the imports that nothing names, and the private declarations that no live code reaches. */
#include "compiler/check/library.h"
#include "compiler/warn/warn.h"

/* A declaration that would be reported if it were unused. What the rest of the text names is live. */
typedef struct Usage {
    Entity *entity;
    uint32_t offset;     /* of its name */
    uint32_t start, end; /* its text */
    struct Usage *owner; /* of a method, if its type is private too */
    VECTOR(struct Usage *) needs;
    bool wanted; /* another declaration names it */
    bool live, reported;
} Usage;

typedef struct {
    Compiler *compiler;
    VECTOR(Usage *) usages; /* in the order of the text */
    VECTOR(Usage *) stack;
    Table test_names, test_members; /* the words of tests that are not compiled; those after a dot */
} Census;

/* Tests are checked only under `lang test`. At other times any word in one counts as a use. */
static void unused_read_test(Census *census, const Item *test, uint32_t end)
{
    Compiler *compiler = census->compiler;
    Lexer lexer = {.text = compiler->source.text.bytes, .at = test->start};
    for (Token token = lexer_next(&lexer); token.offset < end && token.kind != TOKEN_END;
         token = lexer_next(&lexer)) {
        Str word = {lexer.text + token.offset, token.size};
        Name *name = token.kind == TOKEN_NAME ? table_get(&compiler->ast.names, word) : NULL;
        if (!name)
            continue;
        bool member = word.bytes[-1] == '.' && word.bytes[-2] != '.';
        table_add(member ? &census->test_members : &census->test_names, compiler->arena, word, NULL);
        name->mentioned |= !member;
    }
}

static Usage *unused_add(Census *census, Entity *entity, uint32_t offset, uint32_t start, uint32_t end)
{
    Compiler *compiler = census->compiler;
    /* In the standard library, a doc comment marks a private function that the runtime calls by name. */
    if (entity->exported || warn_is_excused(entity->name) ||
        (compiler->options->standard && entity->kind == ENTITY_FUNCTION && entity->item->doc.size))
        return NULL;
    entity->usage = ARENA_NEW(compiler->arena, Usage);
    *entity->usage = (Usage){.entity = entity, .offset = offset, .start = start, .end = end};
    VECTOR_PUSH(compiler->arena, census->usages, entity->usage);
    return entity->usage;
}

/* An initialiser runs whether or not its value is used, so a global has no text of its own. */
static void unused_add_globals(Census *census, const Node *pattern)
{
    if (pattern->kind == NODE_TYPED)
        pattern = pattern->pattern;
    if (pattern->kind == NODE_BINDER)
        unused_add(census, pattern->local->global, pattern->offset, pattern->offset, pattern->offset);
    for (const Node *part = pattern->items; part; part = part->next)
        unused_add_globals(census, part);
}

static bool unused_is_asked_for(Compiler *compiler, Entity *type, Str method)
{
    const Nominal *shape = library_complete(compiler, type);
    for (uint32_t i = 0; i < shape->interfaces.count; i++)
        if (table_get(&library_complete(compiler, shape->interfaces.items[i]->entity)->by_name, method))
            return true;
    return shape->ordered && str_equal(method, STR("compare"));
}

/* Fields and cases are left alone: `==`, `str` and JSON use them without naming them. */
static void unused_add_type(Census *census, const Item *item, uint32_t end)
{
    Entity *type = item->name->entity;
    Usage *owner = unused_add(census, type, item->offset, item->start, end);
    for (const Item *member = item->members; member && item->kind != ITEM_INTERFACE; member = member->next) {
        Str name = member->name->text;
        if (member->kind != ITEM_FUNCTION || unused_is_asked_for(census->compiler, type, name))
            continue;
        Usage *method = unused_add(census, table_get(&type->shape->by_name, name), member->offset,
                                   member->start, member->next ? member->next->start : end);
        if (method)
            method->owner = owner;
    }
}

static void unused_gather(Census *census)
{
    Compiler *compiler = census->compiler;
    for (const Item *item = compiler->ast.items; item; item = item->next) {
        uint32_t end = item->next ? item->next->start : (uint32_t)compiler->source.text.size;
        if (item->kind == ITEM_TEST && !compiler->options->tests)
            unused_read_test(census, item, end);
        else if (item->kind == ITEM_GLOBAL)
            unused_add_globals(census, item->value->pattern);
        else if (item->kind == ITEM_FUNCTION && !item->path.size && !str_equal(item->name->text, STR("main")))
            unused_add(census, item->name->entity, item->offset, item->start, end);
        else if (item->kind >= ITEM_RECORD && item->kind <= ITEM_INTERFACE)
            unused_add_type(census, item, end);
    }
}

/* The innermost declaration whose text holds a place; NULL for text that is live anyway. */
static Usage *unused_at(const Census *census, uint32_t offset)
{
    uint32_t low = 0, high = census->usages.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (census->usages.items[middle]->start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    Usage *usage = low ? census->usages.items[low - 1] : NULL;
    while (usage && offset >= usage->end)
        usage = usage->owner;
    return usage;
}

static void unused_revive(Census *census, Usage *usage)
{
    Arena *arena = census->compiler->arena;
    VECTOR_PUSH(arena, census->stack, usage);
    while (census->stack.count) {
        usage = census->stack.items[--census->stack.count];
        for (uint32_t i = 0; !usage->live && i < usage->needs.count; i++)
            VECTOR_PUSH(arena, census->stack, usage->needs.items[i]);
        usage->live = true;
    }
}

/* The VM expands an `extern fn NAME_by_…` into calls of the functions whose names start with `NAME_`. */
static void unused_excuse_expansions(Census *census)
{
    const Compiler *compiler = census->compiler;
    for (uint32_t i = 0; i < compiler->bodies.count; i++) {
        Str name = compiler->bodies.items[i]->name;
        for (size_t at = 0; compiler->bodies.items[i]->kind == FUNCTION_HOST && at < name.size; at++)
            for (uint32_t k = 0;
                 str_starts_with(str_slice(name, at, name.size), STR("_by_")) && k < census->usages.count;
                 k++)
                if (str_starts_with(census->usages.items[k]->entity->name, str_slice(name, 0, at + 1)))
                    unused_revive(census, census->usages.items[k]);
    }
}

static void unused_follow_mentions(Census *census)
{
    Compiler *compiler = census->compiler;
    VECTOR(Usage *) roots = {0};
    for (uint32_t i = 0; i < compiler->mentions.count; i++) {
        Usage *target = compiler->mentions.items[i].entity->usage;
        Usage *user = target ? unused_at(census, compiler->mentions.items[i].offset) : NULL;
        if (!target || user == target || (user && user->owner == target))
            continue;
        target->wanted = true;
        if (user)
            VECTOR_PUSH(compiler->arena, user->needs, target);
        else
            VECTOR_PUSH(compiler->arena, roots, target);
    }
    for (uint32_t i = 0; i < roots.count; i++)
        unused_revive(census, roots.items[i]);
    for (uint32_t i = 0; census->test_names.count && i < census->usages.count; i++) {
        const Entity *entity = census->usages.items[i]->entity;
        /* A `for` calls `next` without naming it. */
        if (entity->owner
                ? table_find(&census->test_members, entity->name) || str_equal(entity->name, STR("next"))
                : table_find(&census->test_names, entity->name) != NULL)
            unused_revive(census, entity->usage);
    }
    if (compiler->options->standard)
        unused_excuse_expansions(census);
}

static void unused_report(Census *census, Usage *usage)
{
    static const char words[][10] = {[ENTITY_RECORD] = "record",
                                     [ENTITY_ENUM] = "enum",
                                     [ENTITY_INTERFACE] = "interface",
                                     [ENTITY_FUNCTION] = "function",
                                     [ENTITY_GLOBAL] = "value"};
    const Entity *entity = usage->entity;
    usage->reported = true;
    if (usage->owner && usage->owner->reported)
        return;
    WARN(census->compiler, usage->offset, "the %s `%.*s` is unused%s: remove it, or %s",
         entity->method ? "method" : words[entity->kind], STR_ARG(entity->name),
         usage->wanted ? ", except by code that is unused too" : "",
         entity->owner ? "start its name with `_`" : "make it `pub`");
}

static void unused_report_imports(Compiler *compiler)
{
    for (const Item *item = compiler->ast.items; item; item = item->next) {
        if (item->kind != ITEM_IMPORT || (item->flags & ITEM_PUB))
            continue;
        if (item->name && !item->name->mentioned && !warn_is_excused(item->name->text))
            WARN(
                compiler, item->offset,
                "the import `%.*s` is unused: remove it, or write `import %.*s as _` to keep its initialiser",
                STR_ARG(item->path), STR_ARG(item->path));
        for (const Item *member = item->members; member; member = member->next)
            if (!member->name->mentioned && !warn_is_excused(member->name->text) &&
                !table_find(&compiler->aliases, member->name->text))
                WARN(compiler, member->offset, "the import `%.*s` is unused: remove it",
                     STR_ARG(member->name->text));
    }
}

void warn_unused(Compiler *compiler)
{
    Census census = {.compiler = compiler};
    unused_gather(&census);
    unused_follow_mentions(&census);
    /* One warning covers all that only the unused declaration needs. What is left then hangs on a cycle. */
    for (uint32_t i = 0; i < census.usages.count; i++) {
        if (!census.usages.items[i]->wanted && !census.usages.items[i]->live) {
            unused_report(&census, census.usages.items[i]);
            unused_revive(&census, census.usages.items[i]);
        }
    }
    for (uint32_t i = 0; i < census.usages.count; i++)
        if (!census.usages.items[i]->live)
            unused_report(&census, census.usages.items[i]);
    unused_report_imports(compiler);
}
