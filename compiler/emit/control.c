/* Generates blocks, `defer`, branches and jumps. */
#include "compiler/emit/generate.h"

static const uint8_t jump_flags[JUMP_COUNT] = {NODE_EXIT_RETURN, NODE_EXIT_BREAK, NODE_EXIT_CONTINUE,
                                               NODE_EXIT_LABELLED};

/* The innermost loop or `defer` that a jump must go to; NULL for a `return` that passes no `defer`. */
static const Unwind *generate_find_exit(const Generator *generator, Jump jump)
{
    for (uint32_t i = generator->exits.count; i > 0; i--)
        if (generator->exits.items[i - 1].node->flags & jump_flags[jump])
            return &generator->exits.items[i - 1];
    return NULL;
}

static void generate_jump(Generator *generator, Jump jump)
{
    const Unwind *exit = generate_find_exit(generator, jump);
    if (exit)
        EMIT(generator->out, OP_BRANCH, exit->labels[jump]);
    else
        EMIT(generator->out, OP_RETURN, generator->result);
}

/* A jump to a label. A `defer` on the way has one copy for all such jumps, which are told apart by a route: a
 * number made from the loop's place in Generator.exits and the kind of jump. */
static void generate_labelled_jump(Generator *generator, const Node *loop, Jump jump)
{
    const Unwind *defer = NULL;
    uint32_t place = generator->exits.count - 1;
    for (; generator->exits.items[place].node != loop; place--)
        if (!defer && generator->exits.items[place].node->kind == NODE_DEFER)
            defer = &generator->exits.items[place];
    if (defer)
        emit_constant(generator->out, OP_INT, defer->route, place * JUMP_COUNT + jump);
    EMIT(generator->out, OP_BRANCH,
         defer ? defer->labels[JUMP_LABELLED] : generator->exits.items[place].labels[jump]);
}

/* Goes on from a `defer` that has run: to one of the loops around it, or else to the next `defer`. */
static void generate_follow_route(Generator *generator, uint32_t route)
{
    Emitter *out = generator->out;
    for (uint32_t place = generator->exits.count; place-- > 0;) {
        const Unwind *exit = &generator->exits.items[place];
        bool labelled = exit->node->flags & NODE_EXIT_LABELLED;
        if (exit->node->kind == NODE_DEFER) {
            if (labelled) {
                EMIT(out, OP_MOVE, exit->route, route);
                EMIT(out, OP_BRANCH, exit->labels[JUMP_LABELLED]);
            }
            break;
        }
        for (Jump jump = JUMP_BREAK; labelled && jump <= JUMP_CONTINUE; jump++)
            if (exit->node->flags & jump_flags[jump])
                EMIT(out, OP_BRANCH_IF, exit->labels[jump],
                     generate_operation(generator, TOKEN_EQUAL, generator->compiler->simple[TYPE_INT], route,
                                        generate_int(generator, place * JUMP_COUNT + jump), ANY_REGISTER));
    }
    EMIT(out, OP_UNREACHABLE);
}

void generate_return(Generator *generator, const Node *value)
{
    if (!generate_find_exit(generator, JUMP_RETURN)) {
        uint32_t result = generate(generator, value, ANY_REGISTER);
        EMIT(generator->out, OP_RETURN, result);
        return;
    }
    if (generator->result == ANY_REGISTER)
        generator->result = emit_register(generator->out, generator->body->result);
    generate_move(generator, generator->result, generate(generator, value, ANY_REGISTER));
    generate_jump(generator, JUMP_RETURN);
}

/* `defer D; rest` becomes the following, with a block for each kind of jump that leaves `rest`. Every copy of
 * D lies outside the try, so an error in it does not run it again.
 *
 *     block after {
 *         block returning {
 *             try { rest } catch { D; rethrow }
 *             D; branch after
 *         }
 *         D; return
 *     } */
static void generate_open_defer(Generator *generator, const Node *node)
{
    Emitter *out = generator->out;
    Unwind exit = {.node = node,
                   .locals = generator->locals,
                   .error = emit_register(out, library_core(generator->compiler, STR("Error"))->type)};
    if (node->flags & NODE_EXIT_LABELLED)
        exit.route = emit_register(out, generator->compiler->simple[TYPE_INT]);
    exit.after = emit_open(out, OP_BLOCK);
    for (int jump = JUMP_COUNT - 1; jump >= 0; jump--)
        if (node->flags & jump_flags[jump])
            exit.labels[jump] = emit_open(out, OP_BLOCK);
    exit.guard = emit_open(out, OP_TRY);
    VECTOR_PUSH(generator->compiler->arena, generator->exits, exit);
}

static void generate_close_defer(Generator *generator)
{
    Emitter *out = generator->out;
    Unwind exit = generator->exits.items[--generator->exits.count];
    generator->locals = exit.locals;
    emit_catch(out, exit.error);
    generate(generator, exit.node->body, NO_REGISTER);
    EMIT(out, OP_RETHROW, exit.guard);
    emit_end(out);
    generate(generator, exit.node->body, NO_REGISTER);
    for (Jump jump = 0; jump < JUMP_COUNT; jump++) {
        if (exit.node->flags & jump_flags[jump]) {
            EMIT(out, OP_BRANCH, exit.after);
            emit_end(out);
            generate(generator, exit.node->body, NO_REGISTER);
            if (jump == JUMP_LABELLED)
                generate_follow_route(generator, exit.route);
            else
                generate_jump(generator, jump);
        }
    }
    emit_end(out);
}

static void generate_block(Generator *generator, const Node *node, uint32_t target)
{
    uint32_t exits = generator->exits.count;
    for (const Node *item = node->items; item && !generator->out->dead; item = item->next) {
        generate_mark_statement(generator, item);
        if (item->kind == NODE_LET)
            generate_let(generator, item);
        else if (item->kind == NODE_DEFER)
            generate_open_defer(generator, item);
        else
            generate(generator, item, item->next ? NO_REGISTER : target);
    }
    while (generator->exits.count > exits)
        generate_close_defer(generator);
}

static void generate_if(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    Label done = emit_open(out, OP_BLOCK);
    uint32_t locals = generator->locals;
    for (const Node *arm = node->items; arm; arm = arm->next, generator->locals = locals) {
        Label failed = arm->next ? emit_open(out, OP_BLOCK) : done;
        if (arm->right && arm != node->items)
            generate_mark_statement(generator, arm->right);
        if (arm->right)
            generate_branch(generator, arm->right, false, failed);
        generate(generator, arm->body, target);
        if (arm->next) {
            EMIT(out, OP_BRANCH, done);
            emit_end(out);
        }
    }
    emit_end(out);
}

/* Control goes on past the arms if none of them matches. */
/* 1 + the label of the try whose error a node names, or 0. A closure may outlive the try. */
static uint32_t generate_catcher_of(const Generator *generator, const Node *node)
{
    while (node->kind == NODE_CONVERT)
        node = node->right;
    return node->kind == NODE_LOCAL && node->local->body == generator->body ? node->local->catcher : 0;
}

/* Notes that the arms which name their whole subject thereby name a caught error. */
static void generate_note_catcher(const Node *node, uint32_t catcher)
{
    for (const Node *arm = node->items; arm; arm = arm->next) {
        const Node *pattern = arm->pattern->kind == NODE_TYPED ? arm->pattern->pattern : arm->pattern;
        if (pattern->kind == NODE_BINDER)
            pattern->local->catcher = catcher;
    }
}

/* Throwing the error that was just caught keeps its first trace. */
static void generate_throw(Generator *generator, const Node *node)
{
    uint32_t catcher = generate_catcher_of(generator, node->right);
    uint32_t error = catcher ? 0 : generate(generator, node->right, ANY_REGISTER);
    emit_at(generator->out, node->offset);
    EMIT(generator->out, catcher ? OP_RETHROW : OP_THROW, catcher ? catcher - 1 : error);
}

/* A guard may change a list or a record, so that arms which cover every value all miss it. */
static void generate_changed_subject(Generator *generator, const Node *match)
{
    bool guarded = false, mutable = false;
    for (const Node *arm = match->items; arm; arm = arm->next) {
        guarded |= arm->right != NULL;
        mutable |= generate_reads_mutable(arm->pattern);
    }
    if (!guarded || !mutable)
        return;
    const Ty *const *simple = generator->compiler->simple;
    Str text = STR("a guard changed the value that `match` was testing");
    Node never = {.kind = NODE_BOOL, .offset = match->offset, .type = simple[TYPE_BOOL]},
         message = {.kind = NODE_STRING, .offset = match->offset, .type = simple[TYPE_STRING], .text = &text};
    emit_push(generator->out, generate(generator, &never, ANY_REGISTER));
    emit_push(generator->out, generate(generator, &message, ANY_REGISTER));
    generate_core_call(generator, STR("assert"), NULL, NO_REGISTER);
}

static void generate_choice(Generator *generator, const Node *node, uint32_t target)
{
    uint32_t subject = generate_stable(generator, node->right);
    generate_note_catcher(node, generate_catcher_of(generator, node->right));
    generate_arms(generator, node, subject, target, emit_open(generator->out, OP_BLOCK));
    generate_changed_subject(generator, node);
    EMIT(generator->out, OP_UNREACHABLE);
    emit_end(generator->out);
}

static void generate_try(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    uint32_t error = emit_register(out, node->items->pattern->type);
    Label guard = emit_open(out, OP_TRY);
    generate(generator, node->right, target);
    emit_catch(out, error);
    generate_note_catcher(node, guard + 1);
    generate_arms(generator, node, error, target, guard);
    EMIT(out, OP_RETHROW, guard);
    emit_end(out);
}

static void generate_coalesce(Generator *generator, const Node *node, uint32_t target)
{
    Emitter *out = generator->out;
    uint32_t option = generate(generator, node->left, ANY_REGISTER);
    if (out->dead)
        return;
    Label done = emit_open(out, OP_BLOCK), empty = emit_open(out, OP_BLOCK);
    EMIT(out, OP_UNWRAP, empty, generate_target(generator, node->left->type->arguments[0], target), option);
    EMIT(out, OP_BRANCH, done);
    emit_end(out);
    generate(generator, node->right, target);
    emit_end(out);
}

uint32_t generate_control(Generator *generator, const Node *node, uint32_t target)
{
    /* The branches of what gives `()` may give anything, which is dropped. */
    bool drops = ty_is_unit(node->type) || node->type->kind == TY_NEVER || target == NO_REGISTER;
    uint32_t inner = drops ? NO_REGISTER : generate_target(generator, node->type, target);
    uint32_t locals = generator->locals;
    switch (node->kind) {
    case NODE_BLOCK:
        generate_block(generator, node, inner);
        break;
    case NODE_IF:
        generate_if(generator, node, inner);
        break;
    case NODE_MATCH:
        generate_choice(generator, node, inner);
        break;
    case NODE_TRY:
        generate_try(generator, node, inner);
        break;
    case NODE_COALESCE:
        generate_coalesce(generator, node, inner);
        break;
    case NODE_WHILE:
        generate_while(generator, node);
        break;
    case NODE_FOR:
        generate_for(generator, node);
        break;
    case NODE_ASSIGN:
        generate_assign(generator, node);
        break;
    case NODE_RETURN:
        generate_return(generator, node->right);
        break;
    case NODE_THROW:
        generate_throw(generator, node);
        break;
    case NODE_BREAK:
    case NODE_CONTINUE:
        if (node->loop)
            generate_labelled_jump(generator, node->loop,
                                   node->kind == NODE_BREAK ? JUMP_BREAK : JUMP_CONTINUE);
        else
            generate_jump(generator, node->kind == NODE_BREAK ? JUMP_BREAK : JUMP_CONTINUE);
        break;
    default:
        generate(generator, node->right, NO_REGISTER);
    }
    generator->locals = locals;
    return drops ? generate_unit(generator, target) : inner;
}
