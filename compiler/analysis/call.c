/* Finds the call that a place is in. It goes by the tokens, since a call that is being typed has no end. */
#include "compiler/analysis/state.h"
#include "compiler/check/library.h"
#include "compiler/check/ty.h"

/* 1 for what opens something inside which a comma parts no arguments, -1 for what closes it, and else 0. */
static int call_nesting(Token token)
{
    switch (token.kind) {
    case TOKEN_LEFT_PAREN:
    case TOKEN_LEFT_BRACKET:
    case TOKEN_LEFT_BRACE:
    case TOKEN_STRING_START:
        return 1;
    case TOKEN_RIGHT_PAREN:
    case TOKEN_RIGHT_BRACKET:
    case TOKEN_RIGHT_BRACE:
    case TOKEN_STRING_END:
        return -1;
    case TOKEN_BAR:
        return token.flags & TOKEN_IS_PREFIX ? 1 : token.flags & TOKEN_IS_POSTFIX ? -1 : 0;
    default:
        return !(token.flags & TOKEN_IS_BRACKET) ? 0 : token.kind == TOKEN_LESS ? 1 : -1;
    }
}

/* The name before the `(` at `open`, and before any type arguments. */
static const Token *call_callee(const Token *first, const Token *open)
{
    for (int depth = 0; open > first;) {
        open--;
        if (!depth && !(open->kind == TOKEN_GREATER && call_nesting(*open)))
            return open->kind == TOKEN_NAME ? open : NULL;
        depth += call_nesting(*open);
    }
    return NULL;
}

static void call_add_parameters(Compiler *compiler, const Sight *sight, CallSite *call)
{
    Entity *entity = sight->kind == SIGHT_LOCAL ? sight->local->function : sight->entity;
    const Ty *type = sight->kind == SIGHT_LOCAL ? sight->local->type : entity ? entity->type : NULL;
    if (sight->kind == SIGHT_LOCAL && sight->local->recursive && type->kind == TYPE_OPTION)
        type = type->arguments[0];
    if (!type)
        return;
    if (sight->kind != SIGHT_LOCAL)
        compiler->generics = entity->generics;
    if (sight->kind != SIGHT_LOCAL && entity->kind != ENTITY_FIELD && entity->kind != ENTITY_GLOBAL) {
        if (entity->kind == ENTITY_RECORD)
            library_complete(compiler, entity);
        for (uint32_t i = entity->method; i < entity->slot_count; i++)
            VECTOR_PUSH(
                compiler->arena, call->parameters,
                (CallParameter){entity->slots[i].name, analysis_slot_text(compiler, entity, i), false});
        if (entity->kind == ENTITY_FUNCTION && !ty_is_unit(type))
            call->result = str_from(ty_text(compiler, type));
    } else if (type->kind == TYPE_FUNCTION) {
        for (uint32_t i = 0; i + 1 < type->count; i++) {
            Str name = entity && i < entity->slot_count ? entity->slots[i].name : STR("");
            Str text = str_format(compiler->arena, "%.*s%s%s", STR_ARG(name), name.size ? ": " : "",
                                  ty_text(compiler, type->arguments[i]));
            VECTOR_PUSH(compiler->arena, call->parameters, (CallParameter){name, text, false});
        }
        if (!ty_is_unit(type->arguments[type->count - 1]))
            call->result = str_from(ty_text(compiler, type->arguments[type->count - 1]));
    }
}

/* The parameter that the argument which starts at `token` is for, or else their count. */
static uint32_t call_parameter_of(const Compiler *compiler, const CallSite *call, const Token *token,
                                  uint32_t position)
{
    uint32_t count = call->parameters.count;
    while (token->kind == TOKEN_COMMENT || token->kind == TOKEN_DOC_COMMENT)
        token++;
    if (token->kind == TOKEN_RANGE)
        return count;
    if (token->kind != TOKEN_NAME || token[1].kind != TOKEN_COLON)
        return position < count ? position : count;
    Str label = analysis_word(&compiler->source, token->offset);
    for (uint32_t i = 0; i < count; i++)
        if (str_equal(call->parameters.items[i].name, label))
            return i;
    return count;
}

/* Goes through the arguments after `open`. The place is just before `here`. */
static void call_match_arguments(const Compiler *compiler, CallSite *call, const Token *open,
                                 const Token *here)
{
    const Token *argument = open + 1;
    uint32_t position = 0;
    int depth = 0;
    for (const Token *token = argument;; token++) {
        depth += call_nesting(*token);
        bool last = depth < 0 || token->kind == TOKEN_END;
        if (!last && (depth || token->kind != TOKEN_COMMA))
            continue;
        uint32_t parameter = call_parameter_of(compiler, call, argument, position++);
        if (here >= argument && here <= token)
            call->active = parameter;
        else if (parameter < call->parameters.count && token > argument)
            call->parameters.items[parameter].given = true;
        if (last)
            return;
        argument = token + 1;
    }
}

bool analysis_call(ModuleAnalysis *analysis, uint32_t offset, CallSite *call)
{
    Compiler *compiler = &analysis->compiler;
    const Token *first = compiler->ast.tokens.items,
                *here = first + parser_token_from(&compiler->ast, offset);
    int depth = 0;
    for (const Token *token = here; token > first;) {
        token--;
        depth += call_nesting(*token);
        if (depth >= 0 && (token->kind == TOKEN_LET || token->kind == TOKEN_VAR ||
                           (depth && token->kind == TOKEN_LEFT_BRACE)))
            return false;
        if (depth <= 0)
            continue;
        depth = 0;
        const Token *name = token->kind == TOKEN_LEFT_PAREN ? call_callee(first, token) : NULL;
        Occurrence callee;
        if (!name)
            continue;
        if (!analysis_at(analysis, name->offset, &callee) || callee.declares ||
            callee.span.start != name->offset)
            return false;
        *call = (CallSite){.callee = callee.meaning};
        call_add_parameters(compiler, analysis_sight(compiler, name->offset), call);
        call_match_arguments(compiler, call, token, here);
        return true;
    }
    return false;
}
