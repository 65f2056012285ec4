/* What is known at the end of a body that is being built, in one pass and without SSA form.
 *
 * Something that was true at an earlier node still is if that node dominates this point, and nothing that it
 * involves has been assigned at any node in between, on whatever path. Only loops lead backwards, so the head
 * of one counts as assigning all that the loop does. */
#ifndef VM_IR_FACTS_H
#define VM_IR_FACTS_H

#include "vm/ir/ir.h"

enum { FACTS_LOCATIONS = 64 };

/* The ways into a label, so far. */
typedef struct {
    uint32_t count;
    uint32_t dominator;
    uint32_t branch; /* the time of the BRANCH, if the first is from one */
} Edges;

typedef struct {
    uint32_t dominator;
    bool open; /* it dominates the end of the body */
} Block;

/* A time is a count of nodes: that of a node includes itself. */
typedef struct {
    Builder *builder;
    VECTOR(Block) blocks;
    uint32_t block;
    struct Definition *definitions; /* by value */
    uint32_t value_count;
    Edges *edges; /* by label */
    struct Known *known;
    uint32_t known_mask;
    uint32_t clobbered, written[FACTS_LOCATIONS];
} Facts;

/* For a body about as long as `size`, to which only constants and fresh labels will be added. */
bool facts_begin(Facts *facts, Builder *builder, uint32_t size);

/* Notes a way from here to `label`. A handler may be reached from anywhere in the block. */
void facts_edge(Facts *facts, IrLabel label, bool from_branch, bool to_handler);
void facts_enter(Facts *facts, uint32_t dominator);
/* Notes that a node may have run: what it assigns and writes becomes unknown. */
void facts_forget(Facts *facts, const IrNode *node);
/* Notes the node that has just been added. */
void facts_note(Facts *facts, const IrNode *node);
/* Notes the outcome of a BRANCH at `time`. */
void facts_learn(Facts *facts, uint32_t time, bool taken);

/* The node that gave `value` its value, or NULL. */
const IrNode *facts_definition(const Facts *facts, Value value);
/* Input `position` of that node if it is still the same, else 0. */
Value facts_operand(const Facts *facts, Value value, uint32_t position);
/* The constant or earlier value that `value` is a copy of, or itself. */
Value facts_resolve(const Facts *facts, Value value);
/* A value that holds the result of a pure node already, or 0. */
Value facts_result(const Facts *facts, const IrNode *node);
/* Whether the place that a STORE or SET writes holds that value already. */
bool facts_is_stored(const Facts *facts, const IrNode *store);
/* Whether a condition holds: 1, 0, or -1 if that is not known. */
int facts_decide(const Facts *facts, Condition condition, Value a, Value b);
/* Whether it is known to be less than some int, or else greater than one. */
bool facts_can_step(const Facts *facts, Value value, bool up);

#endif
