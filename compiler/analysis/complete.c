/* Works out what could be written at a place. It puts a name that nothing declares there, which makes most
 * half lines parse, and then looks at where the checker sought that name. */
#include "compiler/analysis/state.h"
#include "compiler/check/check.h"
#include "loader/unit/signature.h"

#define PLACEHOLDER "x__cursor"

typedef struct {
    Compiler *compiler;
    Completions result;
    Table offered; /* the first of a name hides the later ones */
    bool types_only;
} Completer;

static void complete_offer(Completer *completer, Meaning meaning, Str text)
{
    bool added;
    table_add(&completer->offered, completer->compiler->arena, text, &added);
    if (added && !str_equal(text, STR("_")) && !str_equal(meaning.name, STR(PLACEHOLDER)))
        VECTOR_PUSH(completer->compiler->arena, completer->result.offers, (Completion){meaning, text});
}

/* `words` are parted by spaces. */
static void complete_words(Completer *completer, MeaningKind kind, const char *words)
{
    for (Str word; (word = (Str){words, strcspn(words, " ")}).size;
         words += word.size + (words[word.size] != 0))
        complete_offer(completer, (Meaning){.kind = kind, .name = word}, word);
}

static void complete_entity(Completer *completer, Entity *entity)
{
    if (analysis_is_visible(completer->compiler, entity) &&
        (!completer->types_only || entity->kind == ENTITY_MODULE || (entity->shape && entity->type)))
        complete_offer(completer, analysis_of_entity(completer->compiler, entity), entity->name);
}

static void complete_exports(Completer *completer, Library *library)
{
    Symbol symbol;
    for (uint32_t cursor = 0; library->unit && signature_next_export(library->unit, &cursor, &symbol);) {
        Str name = signature_info(library->unit, symbol).name;
        if (!memchr(name.bytes, '.', name.size) &&
            !(library == completer->compiler->core && str_equal(name, STR("Cell"))))
            complete_entity(completer, library_find(completer->compiler, library, name));
    }
}

static void complete_scope(Completer *completer, uint32_t offset)
{
    Compiler *compiler = completer->compiler;
    for (uint32_t i = 0; completer->types_only && i < compiler->generics.count; i++)
        complete_offer(completer, analysis_of_type_parameter(compiler, compiler->generics.names[i], offset),
                       compiler->generics.names[i]);
    for (uint32_t i = 0; i < compiler->scope.count; i++)
        complete_entity(completer, compiler->scope.items[i]);
    for (uint32_t i = 0; i <= BUILTIN_LIST; i++)
        complete_entity(completer, compiler->builtins[i]);
    complete_exports(completer, compiler->core);
}

/* Offers those names of `holder` and its interfaces that can follow the sight's value or type. The checker
 * says what each means there. */
static void complete_members(Completer *completer, Sight sight, Entity *holder)
{
    Compiler *compiler = completer->compiler;
    Checker *checker = ARENA_NEW(compiler->arena, Checker);
    checker->compiler = compiler;
    const Nominal *shape = library_complete(compiler, holder);
    for (uint32_t i = 0; i <= shape->interfaces.count; i++) {
        const Nominal *names = i ? library_complete(compiler, shape->interfaces.items[i - 1]->entity) : shape;
        for (uint32_t k = 0; k < names->members.count; k++) {
            Str name = names->members.items[k]->name;
            Entity *member = sight.kind == SIGHT_PART
                                 ? scope_member(compiler, holder, name, sight.offset)
                                 : check_find_member(checker, sight.type, name, sight.offset);
            if (member && (member->method || member->kind == ENTITY_FIELD) == (sight.kind == SIGHT_MEMBER))
                complete_entity(completer, member);
        }
    }
}

static void complete_value(Completer *completer, Sight sight)
{
    Compiler *compiler = completer->compiler;
    const Ty *type = sight.type;
    if (check_has_length(type))
        complete_offer(completer, analysis_of_length(), STR("len"));
    if (check_owner(compiler, type))
        complete_members(completer, sight, check_owner(compiler, type));
    if (type->kind == TYPE_LIST)
        complete_members(completer, sight, compiler->builtins[BUILTIN_FLOAT_LIST]);
    for (uint32_t i = 0; type->kind == TYPE_PARAMETER && i < sight.generics.bound_count; i++)
        complete_members(completer, sight, sight.generics.bounds[i].interface->entity);
    for (uint32_t i = 0; type->kind == TYPE_TUPLE && i < type->count; i++) {
        Str name = str_format(compiler->arena, "%u", (unsigned)i);
        Str signature =
            str_format(compiler->arena, "%s: %s", name.bytes, ty_text(compiler, type->arguments[i]));
        complete_offer(completer, (Meaning){.kind = MEANING_FIELD, .name = name, .signature = signature},
                       name);
    }
}

/* How an expression here would name a type, with a dot after it; empty if it cannot. */
static Str complete_qualifier(Compiler *compiler, const Entity *type)
{
    Str found = {0};
    for (uint32_t i = 0; i < compiler->scope.count; i++) {
        const Entity *entity = compiler->scope.items[i];
        if (entity == type)
            return str_format(compiler->arena, "%.*s.", STR_ARG(type->name));
        if (entity->kind == ENTITY_MODULE && entity->library == type->library)
            found = str_format(compiler->arena, "%.*s.%.*s.", STR_ARG(entity->name), STR_ARG(type->name));
    }
    return found;
}

static void complete_cases(Completer *completer, const Ty *type, bool in_pattern)
{
    Compiler *compiler = completer->compiler;
    if (type->kind == TYPE_OPTION)
        complete_words(completer, MEANING_CASE, "Some None");
    if (type->kind == TYPE_BOOL && in_pattern)
        complete_words(completer, MEANING_KEYWORD, "true false");
    if (ty_is(type, ENTITY_RECORD) && in_pattern)
        complete_entity(completer, type->entity);
    if (!ty_is(type, ENTITY_ENUM))
        return;
    const Nominal *shape = library_complete(compiler, type->entity);
    Str qualifier = in_pattern ? STR("") : complete_qualifier(compiler, type->entity);
    for (uint32_t i = 0; i < shape->case_count && (in_pattern || qualifier.size); i++)
        complete_offer(completer, analysis_of_entity(compiler, shape->members.items[i]),
                       str_format(compiler->arena, "%.*s%.*s", STR_ARG(qualifier),
                                  STR_ARG(shape->members.items[i]->name)));
}

static void complete_labels(Completer *completer, const CallSite *call, bool has_colon)
{
    Arena *arena = completer->compiler->arena;
    for (uint32_t i = 0; i < call->parameters.count; i++) {
        CallParameter parameter = call->parameters.items[i];
        Meaning meaning = {
            .kind = MEANING_PARAMETER, .name = parameter.name, .signature = parameter.declaration};
        if (parameter.name.size && !parameter.given)
            complete_offer(completer, meaning,
                           str_format(arena, "%.*s%s", STR_ARG(parameter.name), has_colon ? "" : ": "));
    }
}

static void complete_sight(Completer *completer, uint32_t position)
{
    Compiler *compiler = completer->compiler;
    Sight sight = compiler->sights.items[position];
    compiler->generics = sight.generics;
    switch (sight.kind) {
    case SIGHT_NAME:
        for (const Local *local = sight.local; local; local = local->previous)
            complete_offer(completer, analysis_of_local(compiler, local), local->name->text);
        complete_scope(completer, sight.offset);
        complete_words(completer, MEANING_CASE, "Some None");
        complete_words(completer, MEANING_KEYWORD,
                       "break continue defer else false fn for if let match return throw true try var while");
        break;
    case SIGHT_TYPE:
        completer->types_only = true;
        complete_scope(completer, sight.offset);
        break;
    case SIGHT_EXPORT:
        completer->types_only = position && compiler->sights.items[position - 1].kind == SIGHT_TYPE;
        complete_exports(completer, sight.library);
        break;
    case SIGHT_MEMBER:
        complete_value(completer, sight);
        break;
    case SIGHT_PART:
        complete_members(completer, sight, sight.owner);
        break;
    default:
        break;
    }
}

/* Whether the name at `token` is part of the path of an import. */
static bool complete_import(Completer *completer, const Token *token)
{
    const Compiler *compiler = completer->compiler;
    const Token *first = compiler->ast.tokens.items, *start = token;
    while (start > first + 1 && start[-1].kind == TOKEN_DOT && start[-2].kind == TOKEN_NAME)
        start -= 2;
    completer->result.importing = start > first && start[-1].kind == TOKEN_IMPORT;
    completer->result.package = str_slice(compiler->source.text, start->offset, token->offset);
    return completer->result.importing;
}

static void complete_token(Completer *completer, ModuleAnalysis *analysis, const Token *token)
{
    Compiler *compiler = completer->compiler;
    TokenKind before = token > compiler->ast.tokens.items ? token[-1].kind : TOKEN_END;
    const Sight *sight = analysis_sight(compiler, token->offset);
    uint32_t position = sight ? (uint32_t)(sight - compiler->sights.items) : 0;
    bool in_pattern = sight && sight->kind == SIGHT_LOCAL, declares = !sight || sight->kind == SIGHT_ENTITY;
    for (uint32_t i = 0; i < compiler->sights.count; i++)
        if (compiler->sights.items[i].offset == token->offset &&
            compiler->sights.items[i].kind == SIGHT_EXPECTED)
            complete_cases(completer, compiler->sights.items[i].type, in_pattern);
    CallSite call;
    if ((before == TOKEN_LEFT_PAREN || before == TOKEN_COMMA || before == TOKEN_COMMENT) &&
        analysis_call(analysis, token->offset, &call))
        complete_labels(completer, &call, token[1].kind == TOKEN_COLON);
    else if (declares && ((token->flags & TOKEN_STARTS_LINE) || before == TOKEN_PUB))
        complete_words(completer, MEANING_KEYWORD,
                       "enum extern fn import interface let open private pub record test var");
    if (!declares)
        complete_sight(completer, position);
}

Completions analysis_complete(ModuleAnalysis *analysis, uint32_t offset)
{
    Compiler *compiler = &analysis->compiler;
    CompileOptions options = analysis->options;
    Str text = compiler->source.text;
    uint32_t start = analysis_word_start(&compiler->source, offset);
    if (text.bytes[start] >= '0' && text.bytes[start] <= '9')
        return (Completions){0};

    Text changed = {.allocator = options.allocator};
    text_add(&changed, str_slice(text, 0, start));
    text_add(&changed, STR(PLACEHOLDER));
    text_add(&changed, str_slice(text, start + analysis_word(&compiler->source, start).size, text.size));
    analysis_close(analysis);
    analysis_open(analysis, &options, &(SourceFile){STR(""), text_str(&changed)}, 1);
    text_free(&changed);

    /* In a comment or a string it is no token. */
    Completer completer = {.compiler = compiler};
    const Token *token = &compiler->ast.tokens.items[parser_token_from(&compiler->ast, start)];
    if (token->offset == start && token->kind == TOKEN_NAME && !complete_import(&completer, token)) {
        analysis_check(analysis);
        complete_token(&completer, analysis, token);
    }
    return completer.result;
}
