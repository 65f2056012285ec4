/* The passes that make a body and improve it. Each works on the builder's, and may fail it; see ir_ok. */
#ifndef VM_IR_PASSES_H
#define VM_IR_PASSES_H

#include "vm/ir/ir.h"

/* A function's first body, with nothing inlined but chains of `Iter`s, as most code runs too little to repay
 * that. NULL after vm_fail. */
const Body *body_of(Vm *vm, Function *function);
/* The same with its smallest callees inlined: what hot code is made from. */
const Body *body_for_inlining(Vm *vm, Function *function);
/* Inlines and simplifies until little is left to gain, as far as the builder's tier is worth. Returns whether
 * it has changed anything. */
bool body_improve(Builder *builder);

/* Then, for hot code: removes the checks that it can prove needless. */
void body_refine(Builder *builder);

/* These three start a body whose parameters are in place: of stored code, of an `extern fn`, and of one
 * whose name asks for reflection. The last returns false if it does not. */
void lower_function(Builder *builder, Function *function);
void intrinsic_build(Builder *builder, Function *function);
bool reflect_build(Builder *builder, Function *function);

/* Replaces calls by their callees' bodies. Returns whether it replaced any. `round` counts from 0. */
bool inline_calls(Builder *builder, uint32_t round);
/* Adds `body` in place of a call of its function. */
void inline_splice(Builder *builder, const IrNode *call, const Body *body);
/* If the body makes an `Iter`, inlines what it takes to turn each chain of them into a loop. */
void fuse_chains(Builder *builder);
/* Propagates copies and constants, reuses results, and takes the branches that it can foresee. Returns
 * whether it has found the callee of an indirect call. */
bool simplify_body(Builder *builder);
/* Removes the checks and tests that the ranges of their operands decide. It must come before hoisting, which
 * takes nodes away from the tests that they rest on. */
void bounds_remove_checks(Builder *builder);
/* The ranges that values have at the head of a loop, or NULL. They last as long as the builder. */
const struct Range *bounds_at_loop(Builder *builder, IrLabel head, const Value *values, uint32_t count);
/* Moves out of each loop what is the same in every round. */
void hoist_invariants(Builder *builder);
/* Copies out the first round of each small loop that repeats what hoisting cannot move. */
void peel_loops(Builder *builder);
/* Makes a lone test of an enum value's tag one of its shape or address. */
void cases_test_directly(Builder *builder);
/* For machine code: replaces branches that are hard to predict by SELECTs, and merges tests of a range. */
void branchless_body(Builder *builder);
/* Keeps the fields of objects in values, for as long as nothing else can see them. Returns whether it found
 * any. */
bool escape_replace_scalars(Builder *builder);
/* Has each object whose only use is to be copied made in place of the copy, which would count as an escape.
 * Returns whether it found any. */
bool escape_sink_allocations(Builder *builder);
/* Removes nodes whose results are unused, and jumps that lead nowhere new. It takes liveness to be
 * `thorough`, which is several times the work. */
void prune_body(Builder *builder, bool thorough);
/* Removes the polls, if the code will never be paused. */
void prune_polls(Builder *builder);
/* Removes the code that nothing reaches, and if `labels` the labels that nothing names. */
void prune_unreached(Builder *builder, bool labels);
/* The last pass: forms switches, moves the tests of loops to their ends, and drops unused labels. Values
 * and the labels that remain keep their numbers and meanings. */
void arrange_body(Builder *builder);
/* For on-stack replacement: starts a body that is the rest of `body` from `label`, with `values` as its
 * parameters. */
void osr_body(Builder *builder, const Body *body, IrLabel label, const Value *values, uint32_t count);

#if defined(LANG_DUMP) || defined(LANG_CHECKS)
void dump_body(const Builder *builder);
#endif

/* Each pass ends with this. It aborts if the body breaks a rule. */
#ifdef LANG_CHECKS
void validate_body(const Builder *builder, const char *pass, bool arranged);
#else
#define validate_body(builder, pass, arranged) ((void)0)
#endif

#endif
