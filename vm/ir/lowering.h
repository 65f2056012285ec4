/* What the files that lower stored code share. */
#ifndef VM_IR_LOWERING_H
#define VM_IR_LOWERING_H

#include "loader/unit/code.h"
#include "vm/ir/access.h"
#include "vm/state.h"

typedef struct {
    Span span; /* `first` is 0 until it is used */
    uint32_t row;
    const Type *type;
} IrLocal;

/* An open block, loop or try. */
typedef struct {
    Opcode op;
    IrLabel label;
    bool targeted, entered;
    IrLabel handler, outer_handler;
    Span caught; /* the error and its trace */
} LoweredBlock;

/* A use, with the instance's types in place of its type parameters. */
typedef struct {
    const UnitImport *import;
    const Binding *binding;
    const Type *arguments[LIMIT_TYPE_PARAMETERS];
} Use;

typedef struct {
    Builder *builder;
    Vm *vm;
    Function *function;
    Module *module;
    const ModuleState *state;
    IrLocal *registers;
    VECTOR(LoweredBlock) scopes;
    bool reachable;
    Instruction instruction;
    /* The instruction's operands, by position; only registers and labels have a meaning here. */
    Span spans[4];
    const Type *types[4];
    Use use;
    struct Probing *probing; /* NULL unless a probe watches the function */
} Lowering;

/* One of the registers in the instruction's list. */
Span lower_listed(Lowering *l, uint32_t position);
/* Where the instruction branches to. */
IrLabel lower_target(Lowering *l);
/* Makes the instruction's result an object that never moves. */
void lower_static(Lowering *l, const void *object);

/* Fills in Lowering.use. */
void lower_use(Lowering *l, uint32_t number);
/* Lowers an instruction that depends on what the linker found. */
void lower_linked(Lowering *l);
/* Starts the code that receives what is thrown, and gives the error and its trace. */
Span lower_handler(Builder *builder, IrLabel handler);

/* lower_probe.c. The first is for a VM that has a probe, and the others for a function that it watches. */
void lower_probe_start(Lowering *l, uint32_t register_count);
void lower_probe_before(Lowering *l);
void lower_probe_after(Lowering *l);
void lower_probe_end(Lowering *l);

#endif
