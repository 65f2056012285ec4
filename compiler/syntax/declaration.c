/* Parses a module's declarations. */
#include "compiler/syntax/parse.h"

typedef struct {
    Item *first, *last;
} ItemList;

/* Starts an item at the next token, as the last of `list`. */
static Item *parse_item(Parser *parser, ItemList *list, ItemKind kind)
{
    Item *item = ARENA_NEW(parser->source->arena, Item);
    item->kind = (uint8_t)kind;
    item->start = item->offset = parser->token.offset;
    item->doc = parser->doc;
    *(list->last ? &list->last->next : &list->first) = item;
    return list->last = item;
}

static void parse_item_name(Parser *parser, Item *item, const char *what)
{
    item->offset = parser->token.offset;
    item->name = parse_name(parser, what);
    item->end = parser->previous_end;
}

static void parse_capital_name(Parser *parser, Item *item, const char *what)
{
    parse_item_name(parser, item, what);
    char first = item->name->text.bytes[0];
    if (!parser->failed && (first < 'A' || first > 'Z'))
        source_error(parser->source, item->offset, "%s must start with an upper-case letter", what);
}

static bool parse_at_word(const Parser *parser, Str word)
{
    return parse_at(parser, TOKEN_NAME) && str_equal(parse_text(parser), word);
}

static bool parse_take_word(Parser *parser, Str word)
{
    if (!parse_at_word(parser, word))
        return false;
    parse_take_as(parser, TOKEN_IS_KEYWORD);
    return true;
}

/* path = name {"." name}. It stops before a `.{`. */
static Str parse_path(Parser *parser, Name **last)
{
    Text path = {.allocator = parser->source->arena->allocator};
    do {
        *last = parse_name(parser, "a module's name");
        text_format(&path, "%s%.*s", path.size ? "." : "", STR_ARG((*last)->text));
    } while (parse_at(parser, TOKEN_DOT) && parse_peek(parser) != TOKEN_LEFT_BRACE &&
             parse_take(parser, TOKEN_DOT));
    Str result = str_copy(parser->source->arena, text_str(&path));
    text_free(&path);
    return result;
}

/* import = "import" path ["as" name | "." "{" {name ","} "}"] */
static void parse_import(Parser *parser, Item *item)
{
    item->kind = ITEM_IMPORT;
    item->offset = parser->token.offset;
    item->path = parse_path(parser, &item->name);
    if (parse_take(parser, TOKEN_AS)) {
        item->name = parse_name(parser, "a name");
    } else if (parse_take(parser, TOKEN_DOT)) {
        ItemList names = {0};
        parse_expect(parser, TOKEN_LEFT_BRACE);
        do {
            parse_item_name(parser, parse_item(parser, &names, ITEM_IMPORTED_NAME), "a name to import");
        } while (
            parse_more(parser, TOKEN_RIGHT_BRACE, parse_at(parser, TOKEN_NAME) && parse_at_line_end(parser)));
        parse_expect(parser, TOKEN_RIGHT_BRACE);
        item->name = NULL;
        item->members = names.first;
    }
    item->end = parser->previous_end;
}

/* generics = ["<" {name [":" type {"+" type}] ","} ">"] */
static Item *parse_generics(Parser *parser)
{
    if (!parse_at(parser, TOKEN_LESS))
        return NULL;
    ItemList list = {0};
    bool outer = parse_open(parser, TOKEN_LESS);
    while (parse_more_angle(parser, !list.first)) {
        Item *item = parse_item(parser, &list, ITEM_TYPE_PARAMETER);
        parse_item_name(parser, item, "a type parameter");
        NodeList bounds = {0};
        while (parse_take(parser, bounds.first ? TOKEN_PLUS : TOKEN_COLON))
            parse_append(&bounds, parse_type(parser));
        item->type = bounds.first;
        item->end = parser->previous_end;
    }
    parse_close_angle(parser, outer);
    return list.first;
}

/* field = name ":" type ["=" expression] */
static void parse_field(Parser *parser, Item *item, const char *what)
{
    item->kind = ITEM_FIELD;
    parse_item_name(parser, item, what);
    if (!parse_take(parser, TOKEN_COLON))
        parse_fail(parser, item->offset, "`%.*s` needs a type: expected `:` after it",
                   STR_ARG(item->name->text));
    item->type = parse_type(parser);
    if (parse_take(parser, TOKEN_ASSIGN))
        item->value = parse_expression(parser);
    item->end = parser->previous_end;
}

/* fields = "(" {("self" [":" type] | field | "...") ","} ")". `function` is NULL for those of a case. */
static Item *parse_fields(Parser *parser, const Item *function)
{
    ItemList list = {0};
    bool parameters = function != NULL, variadic = false;
    bool outer = parse_open(parser, TOKEN_LEFT_PAREN);
    while (parse_more(parser, TOKEN_RIGHT_PAREN, !list.first)) {
        if (parameters && parse_at(parser, TOKEN_ELLIPSIS)) {
            if (!function->library || !list.last || variadic)
                parse_fail(parser, parser->token.offset,
                           "`...` stands only in a C function, once, after its fixed parameters");
            else
                list.last->flags |= ITEM_LAST_FIXED;
            variadic = true;
            parse_advance(parser);
            continue;
        }
        Item *item = parse_item(parser, &list, ITEM_FIELD);
        if (parameters && parse_take(parser, TOKEN_SELF)) {
            item->name = parser_name(parser->source, parser->ast, STR("self"));
            if (parse_take(parser, TOKEN_COLON))
                item->type = parse_type(parser);
            item->end = parser->previous_end;
        } else {
            parse_field(parser, item, parameters ? "a parameter's name" : "a field's name");
        }
    }
    parse_close(parser, TOKEN_RIGHT_PAREN, outer);
    return list.first;
}

/* function = "fn" [name "." | name "as"] name generics fields ["->" type] [block] */
static void parse_function(Parser *parser, Item *item, bool needs_body)
{
    item->kind = ITEM_FUNCTION;
    parse_expect(parser, TOKEN_FN);
    parse_item_name(parser, item, "a function's name");
    if (parse_take(parser, TOKEN_DOT)) {
        item->path = item->name->text;
        parse_item_name(parser, item, "a function's name");
    } else if (item->library && parse_take(parser, TOKEN_AS)) {
        item->symbol = item->name;
        parse_item_name(parser, item, "a function's name");
    }
    item->generics = parse_generics(parser);
    item->members = parse_fields(parser, item);
    if (parse_at(parser, TOKEN_COLON))
        parse_fail(parser, parser->token.offset, "a function's result type follows `->`");
    if (parse_take(parser, TOKEN_ARROW))
        item->type = parse_type(parser);
    item->end = parser->previous_end;
    if ((item->flags & ITEM_EXTERN) && parse_at(parser, TOKEN_LEFT_BRACE))
        parse_fail(parser, parser->token.offset, "an `extern fn` has no body");
    if (needs_body || parse_at(parser, TOKEN_LEFT_BRACE))
        item->value = parse_block(parser);
}

/* extern = "extern" [["?"] string ["blocking"]] function */
static void parse_extern(Parser *parser, Item *item)
{
    item->flags |= ITEM_EXTERN | (parse_take(parser, TOKEN_QUESTION) ? ITEM_OPTIONAL : 0);
    if (parse_at(parser, TOKEN_STRING))
        item->library = parse_literal(parser, false);
    else if (item->flags & ITEM_OPTIONAL)
        parse_fail_expected(parser, "the name of a C library after `extern?`");
    if (item->library && parse_take_word(parser, STR("blocking")))
        item->flags |= ITEM_BLOCKING;
    parse_function(parser, item, false);
}

/* member = ["private"] (function | ["var"] field) | Name [fields] */
static void parse_type_member(Parser *parser, Item *item, ItemKind owner)
{
    if (parse_at(parser, TOKEN_PUB))
        parse_fail(parser, item->offset, "a member takes no `pub`: it is public unless it is `private`");
    if (parse_take(parser, TOKEN_PRIVATE)) {
        item->flags |= ITEM_PRIVATE;
        if (owner == ITEM_INTERFACE || (owner == ITEM_ENUM && !parse_at(parser, TOKEN_FN)))
            parse_fail(parser, item->start, "%s cannot be private",
                       owner == ITEM_ENUM ? "a case" : "an interface's method");
    }
    if (owner == ITEM_INTERFACE || parse_at(parser, TOKEN_FN)) {
        parse_function(parser, item, owner != ITEM_INTERFACE);
    } else if (owner == ITEM_RECORD) {
        item->flags |= parse_take(parser, TOKEN_VAR) ? ITEM_VAR : 0;
        parse_field(parser, item, "a field or a method");
    } else {
        item->kind = ITEM_CASE;
        parse_capital_name(parser, item, "a case's name");
        if (parse_at(parser, TOKEN_LEFT_PAREN))
            item->members = parse_fields(parser, NULL);
        item->end = parser->previous_end;
    }
}

/* type = ("record" | "enum" | "interface") Name generics [":" type {"," type}] "{" {member} "}" */
static void parse_type_declaration(Parser *parser, Item *item, ItemKind kind)
{
    item->kind = (uint8_t)kind;
    parse_capital_name(parser, item, "a type's name");
    item->generics = parse_generics(parser);
    if (parse_take(parser, TOKEN_COLON)) {
        NodeList interfaces = {0};
        do {
            parse_append(&interfaces, parse_type(parser));
        } while (parse_take(parser, TOKEN_COMMA) && !parse_at(parser, TOKEN_LEFT_BRACE));
        item->type = interfaces.first;
    }
    item->end = parser->previous_end;

    ItemList members = {0};
    bool has_method = false;
    parse_enter(parser);
    Braces braces = parse_open_braces(parser);
    while (parse_more_lines(parser, &braces)) {
        Token first = parser->token;
        Item *member = parse_item(parser, &members, ITEM_FIELD);
        parse_type_member(parser, member, kind);
        if (member->kind == ITEM_CASE && has_method && !parser->failed)
            source_error(parser->source, member->offset, "an enum's cases come before its methods");
        has_method |= member->kind == ITEM_FUNCTION;
        member->body_end = parser->previous_end;
        parse_end_line(parser, first, true);
    }
    parse_close(parser, TOKEN_RIGHT_BRACE, braces.outer_newlines);
    parser->depth--;
    item->members = members.first;
}

/* test = "test" string block */
static void parse_test(Parser *parser, Item *item)
{
    item->kind = ITEM_TEST;
    item->offset = parser->token.offset;
    if (item->flags)
        parse_fail(parser, item->start, "a test cannot be `pub`");
    if (parse_at(parser, TOKEN_STRING) || parse_at(parser, TOKEN_RAW_STRING))
        item->path = *parse_literal(parser, false)->text;
    else if (parse_at(parser, TOKEN_STRING_START))
        parse_fail(parser, parser->token.offset, "a test's name is a plain string, without `${…}`");
    else
        parse_fail_expected(parser, "the test's name, a plain string");
    item->end = parser->previous_end;
    item->value = parse_block(parser);
}

/* declaration = ["pub"] (import | let | function | extern | ["open"] type) | test */
static void parse_declaration(Parser *parser, Item *item)
{
    item->flags = parse_take(parser, TOKEN_PUB) ? ITEM_PUB : 0;
    if (parse_take_word(parser, STR("open"))) {
        item->flags |= ITEM_OPEN;
        parse_expect(parser, TOKEN_ENUM);
        parse_type_declaration(parser, item, ITEM_ENUM);
    } else if (parse_at(parser, TOKEN_FN)) {
        parse_function(parser, item, true);
    } else if (parse_take(parser, TOKEN_IMPORT)) {
        parse_import(parser, item);
    } else if (parse_at(parser, TOKEN_LET) || parse_at(parser, TOKEN_VAR)) {
        item->flags |= parse_at(parser, TOKEN_VAR) ? ITEM_VAR : 0;
        item->value = parse_let(parser, &item->end);
        item->offset = item->value->pattern->offset;
    } else if (parse_take(parser, TOKEN_EXTERN)) {
        parse_extern(parser, item);
    } else if (parse_take(parser, TOKEN_RECORD)) {
        parse_type_declaration(parser, item, ITEM_RECORD);
    } else if (parse_take(parser, TOKEN_ENUM)) {
        parse_type_declaration(parser, item, ITEM_ENUM);
    } else if (parse_take(parser, TOKEN_INTERFACE)) {
        parse_type_declaration(parser, item, ITEM_INTERFACE);
    } else if (parse_take_word(parser, STR("test"))) {
        parse_test(parser, item);
    } else if (parse_at_word(parser, STR("module"))) {
        parse_fail(parser, parser->token.offset, "`module` must be the first line of the file");
    } else if (parse_at(parser, TOKEN_PRIVATE)) {
        parse_fail(parser, parser->token.offset,
                   "a declaration takes no `private`: it is so unless it is `pub`");
    } else {
        parse_fail_expected(parser,
                            "a declaration (`fn`, `let`, `var`, `record`, `enum`, `interface`, `import`)");
    }
}

/* `import` is reserved, so wherever it stands an import starts. */
static void parse_imports(Parser *parser, ItemList *items)
{
    while (!parse_at(parser, TOKEN_END)) {
        bool found = parse_at(parser, TOKEN_IMPORT);
        parse_advance(parser);
        if (found)
            parse_import(parser, parse_item(parser, items, ITEM_IMPORT));
        if (parser->failed)
            parser->token = parser->failed_token;
        parser->failed = false;
    }
}

/* module = ["module" path] {declaration} */
void parse_module(Parser *parser)
{
    ItemList items = {0};
    Token first = parser->token;
    if (parse_take_word(parser, STR("module"))) {
        Name *last;
        parser->ast->module_offset = parser->token.offset;
        parser->ast->module = parse_path(parser, &last);
        parse_end_line(parser, first, false);
    }
    if (parser->mode == PARSE_NAME_ONLY)
        return;
    if (parser->mode == PARSE_IMPORTS_ONLY)
        parse_imports(parser, &items);
    while (parse_more_lines(parser, NULL) || !parse_at(parser, TOKEN_END)) {
        first = parser->token;
        parse_declaration(parser, parse_item(parser, &items, ITEM_GLOBAL));
        items.last->body_end = parser->previous_end;
        parse_end_line(parser, first, false);
    }
    parser->ast->items = items.first;
}
