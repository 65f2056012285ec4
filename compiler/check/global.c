/* Checks the top-level `let`s and `var`s. They run from top to bottom, but one may mention a later one, in a
 * closure say, whose type is not written. So each is checked after those whose types it needs. */
#include "compiler/check/check.h"

typedef struct {
    Node *let;
    bool expanded;
} Pending;

typedef VECTOR(Pending) PendingStack;

/* A let's `number` holds how far it has come. */
enum { GLOBAL_UNSEEN, GLOBAL_WAITING, GLOBAL_CHECKED };

/* A local may shadow the name, but then only the order is needlessly strict. */
static void check_find_needs(Arena *arena, const Node *node, PendingStack *stack)
{
    for (; node; node = node->left) {
        const Entity *entity = node->kind == NODE_NAME ? node->name->entity : NULL;
        if (entity && entity->kind == ENTITY_GLOBAL && !entity->type &&
            entity->item->value->number == GLOBAL_UNSEEN)
            VECTOR_PUSH(arena, *stack, (Pending){entity->item->value, false});
        check_find_needs(arena, node->right, stack);
        for (const Node *item = node->items; item; item = item->next)
            check_find_needs(arena, item, stack);
    }
}

/* Its names are bound as locals, which then hand their values over. */
static void check_global(Checker *checker, Node *let)
{
    check_let(checker, let);
    for (uint32_t i = 0; i < checker->locals.count; i++) {
        Local *local = checker->locals.items[i];
        local->global = local->name->entity;
        if (!local->global->type && local->global->kind == ENTITY_GLOBAL)
            local->global->type = local->type;
    }
    check_leave(checker, 0);
}

void check_globals(Checker *checker)
{
    Compiler *compiler = checker->compiler;
    Routine *body = compiler->initialiser;
    checker->frame = (RoutineScope){.body = body};
    body->code = check_new_node(checker, NODE_BLOCK, body->offset);
    body->code->type = checker->unit;
    Node **link = &body->code->items;
    PendingStack stack = {0};
    for (const Item *item = compiler->ast.items; item; item = item->next) {
        if (item->kind != ITEM_GLOBAL)
            continue;
        *link = item->value;
        link = &item->value->next;
        VECTOR_PUSH(compiler->arena, stack, (Pending){item->value, false});
        while (stack.count) {
            Pending top = stack.items[--stack.count];
            if (top.expanded) {
                check_global(checker, top.let);
                top.let->number = GLOBAL_CHECKED;
            } else if (top.let->number == GLOBAL_UNSEEN) {
                top.let->number = GLOBAL_WAITING;
                VECTOR_PUSH(compiler->arena, stack, (Pending){top.let, true});
                check_find_needs(compiler->arena, top.let->right, &stack);
            }
        }
    }
}
