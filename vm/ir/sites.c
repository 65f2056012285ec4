/* Choosing the sites of samples. */
#include "base/compact.h"

#include "vm/ir/sites.h"

#include "vm/primitive.h"
#include "vm/state.h"
#include "vm/string.h"

/* Whether they differ in more than their lines. */
static bool sites_differ(const Place *a, const Place *b)
{
    for (; a && b && a->function == b->function; a = a->caller)
        b = b->caller;
    return a != b;
}

/* A node that a pass has made has no place. After a label it goes with the next that has one, and otherwise
 * with the last. */
static void sites_find_places(const Builder *builder, const Place **places)
{
    const IrNode *nodes = builder->body.nodes.items;
    uint32_t count = builder->body.nodes.count, filled = 0;
    const Place *last = &builder->function->place;
    for (uint32_t at = 0; at < count; at++) {
        bool placed = nodes[at].place && nodes[at].op != IR_LABEL;
        if (placed)
            last = nodes[at].place;
        if (placed || at + 1 == count || (filled == at && nodes[at].op != IR_LABEL))
            while (filled <= at)
                places[filled++] = last;
    }
}

/* These two are called for operations of the language, so no function names them. */
static const char *sites_activity(const IrNode *node)
{
    return node->op != IR_NATIVE               ? NULL
           : node->native == string_concat     ? "concatenating"
           : node->native == primitive_reserve ? "growing"
                                               : NULL;
}

static const SampleSite *sites_new(Vm *vm, const Place *place, const char *activity)
{
    SampleSite *site = vm_allocate(vm, sizeof *site);
    if (site)
        *site = (SampleSite){place, activity};
    return site;
}

const NodeSites *sites_plan(Builder *builder)
{
    Vm *vm = builder->vm;
    if (!vm->sampler)
        return NULL;
    const IrNode *nodes = builder->body.nodes.items;
    uint32_t count = builder->body.nodes.count;
    NodeSites *sites = ARENA_ARRAY(&builder->arena, NodeSites, count);
    const Place **places = ARENA_ARRAY(&builder->arena, const Place *, count);
    const Place **labels = ARENA_ARRAY(&builder->arena, const Place *, builder->body.label_count);
    if (!ir_ok(builder))
        return NULL;
    sites_find_places(builder, places);
    for (uint32_t at = 0; at < count; at++)
        if (nodes[at].op == IR_LABEL)
            labels[nodes[at].label] = places[at];
    for (uint32_t at = 0; at < count; at++) {
        const IrNode *node = &nodes[at];
        const Place *place = places[at];
        bool changes = !ir_is(node, ENDS) && at + 1 < count && sites_differ(place, places[at + 1]);
        bool jumps = node->op == IR_JUMP || node->op == IR_BRANCH;
        if (jumps ? changes || sites_differ(place, labels[node->label])
                  : ir_is_call(node) || ir_is(node, ENDS))
            sites[at].before = sites_new(vm, place, NULL);
        if (!jumps &&
            (changes || node->op == IR_NATIVE || (node->op == IR_LABEL && (node->flags & NODE_LOOP))))
            sites[at].after = sites_new(vm, place, sites_activity(node));
    }
    return sites;
}
