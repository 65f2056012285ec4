/* Generates `assert` for `lang test`, where one that fails also gives its source and what it compared. */
#include "compiler/emit/generate.h"

bool generate_is_explained(const Compiler *compiler, const Node *call)
{
    const Entity *callee = call->call->callee;
    return compiler->options->explains && callee->library == compiler->core && !callee->owner &&
           str_equal(callee->name, STR("assert"));
}

static uint32_t generate_text(Generator *generator, Str text)
{
    uint32_t target = emit_register(generator->out, generator->compiler->simple[TYPE_STRING]);
    EMIT(generator->out, OP_STRING, target, tables_string(generator->compiler, text));
    return target;
}

/* From the callee's name to the parenthesis that closes its arguments, made safe for a terminal. */
static Str generate_source_of(Compiler *compiler, const Node *call)
{
    Lexer lexer = {.text = compiler->source.text.bytes, .at = call->offset};
    TokenKind kind;
    int depth = 0;
    do {
        kind = (TokenKind)lexer_next(&lexer).kind;
        depth += (kind == TOKEN_LEFT_PAREN) - (kind == TOKEN_RIGHT_PAREN);
    } while (kind != TOKEN_END && (kind != TOKEN_RIGHT_PAREN || depth > 0));
    Text text = {.allocator = compiler->arena->allocator};
    source_quote(str_slice(compiler->source.text, call->offset, lexer.at), &text);
    Str copy = str_copy(compiler->arena, text_str(&text));
    text_free(&text);
    return copy;
}

uint32_t generate_assert(Generator *generator, const Node *call, uint32_t target)
{
    Emitter *out = generator->out;
    const Ty *compared = NULL;
    uint32_t holds = 0, left = 0, right = 0, text = NO_REGISTER;
    for (const Node *argument = call->items; argument; argument = argument->next) {
        if (argument->field) {
            text = generate_stable(generator, argument);
        } else if (argument->kind == NODE_BINARY && argument->op >= TOKEN_EQUAL) {
            compared = argument->left->type;
            left = generate_stable(generator, argument->left);
            right = generate_stable(generator, argument->right);
            emit_at(out, argument->offset);
            holds = generate_operation(generator, argument->op, compared, left, right, ANY_REGISTER);
        } else {
            holds = generate_stable(generator, argument);
        }
    }
    if (out->dead)
        return 0;
    emit_at(out, call->offset);
    Label passed = emit_open(out, OP_BLOCK);
    EMIT(out, OP_BRANCH_IF, passed, holds);
    emit_push(out, text == NO_REGISTER ? generate_text(generator, STR("")) : text);
    emit_push(out, generate_text(generator, generate_source_of(generator->compiler, call)));
    if (compared) {
        emit_push(out, left);
        emit_push(out, right);
    }
    generate_core_call(generator, compared ? STR("Op.assert_compared") : STR("Op.assert_failed"), &compared,
                       NO_REGISTER);
    emit_end(out);
    return generate_unit(generator, target);
}
