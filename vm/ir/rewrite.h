/* Making one node simpler, from what is known of its inputs. */
#ifndef VM_IR_REWRITE_H
#define VM_IR_REWRITE_H

#include "vm/ir/facts.h"

/* These take a node that is not in the body yet, and whose inputs are resolved. */

/* Improves a pure node, and returns a value that can stand for its result, or 0. */
Value rewrite_pure(const Facts *facts, IrNode *node);
/* Improves a BRANCH or COMPARE, and returns its outcome as facts_decide does. */
int rewrite_test(const Facts *facts, IrNode *node);
/* Makes an indirect call direct, if its callee is known. */
bool rewrite_call(const Facts *facts, IrNode *node);
/* The same for any node, given its callee. */
void rewrite_call_to(IrNode *node, Function *callee);

#endif
