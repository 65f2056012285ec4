/* What the files that turn nodes into machine code share. */
#ifndef VM_JIT_TRANSLATOR_H
#define VM_JIT_TRANSLATOR_H

#include "vm/jit/registers.h"
#include "vm/jit/space.h"
#include "vm/state.h"

/* A safepoint whose addresses are still marks. With no `key`, its own address is its key. */
typedef struct {
    Safepoint *safepoint;
    Mark key, resume, handler;
} CompiledSafepoint;

/* A way out of a trace, whose code is still to be made. */
typedef struct {
    Mark mark;
    uint32_t position;
    float runs;
    const RegisterState *registers;
} Way;

/* The way to a label from the last switch that led there. */
typedef struct {
    const IrNode *from;
    Mark mark;
} CaseWay;

typedef struct {
    Builder *builder;
    Assembler *a;
    Registers *r;
    Analysis analysis;
    const NodeSites *sites;  /* or NULL */
    Mark *labels, *handlers; /* by label, once they are known */
    CaseWay *cases;          /* likewise */
    VECTOR(Way) ways;
    Mark entry, body;
    VECTOR(CompiledSafepoint) safepoints;
    struct {
        const IrNode *node;
        Mark mark;
    } overflow; /* the last such exit, which its neighbours often share */
} Translator;

/* Makes the builder's arranged body its function's machine code. False if it could not. */
bool translate_function(Builder *builder);

Mark translate_stub(Translator *t, Stub stub);
/* Adds the node's safepoint. NULL if memory has run out. */
Safepoint *translate_safepoint(Translator *t, const IrNode *node, Mark key, Mark resume);
/* Leaves for the driver, which goes on at `resume` if there is one. */
void translate_exit(Translator *t, const IrNode *node, Exit exit, Mark resume);
/* Tests for vm_alarm, if the VM has one. */
void translate_alarm(Translator *t);
/* Goes to the section of stubs and binds `mark` there. Returns the section to come back to. */
Section translate_out_of_line(Translator *t, Mark mark);
/* Branches on the node's first two inputs. Its operands are chosen first, so that an edge can be prepared. */
Test translate_test(Translator *t, const IrNode *node, Condition condition);
void translate_jump_if(Translator *t, Test test, bool outcome, Mark to);
/* Stores a value from wherever it is. It uses SPARE. */
void translate_store(Translator *t, Operand to, Value value);

/* Translates each node that can be reached, and does itself those that direct control. */
void flow_translate(Translator *t);
/* Sees that a handler gets code. */
void flow_catch(Translator *t, IrLabel handler);
void translate_node(Translator *t, const IrNode *node);
/* One for each family of nodes. */
void compute_node(Translator *t, const IrNode *node);
void objects_node(Translator *t, const IrNode *node);
void invoke_node(Translator *t, const IrNode *node);
void invoke_prologue(Translator *t);

/* Adds a NATIVE to a body, or nodes that do its work more cheaply. `reads` counts each value's, up to 2. */
void shortcut_primitive(Builder *builder, const IrNode *call, const uint8_t *reads);

#endif
