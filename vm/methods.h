/* Tables of methods. Each method of an interface has a number, its selector, at which Shape.methods holds
 * the implementation. A type has few of the program's selectors, so the tables of all types are interleaved:
 * the gaps in one hold the methods of others. Nothing may be read at a selector that the type lacks. */
#ifndef VM_METHODS_H
#define VM_METHODS_H

#include "vm/function.h"

/* The memory in which new tables are placed. */
typedef struct {
    Function **cells; /* NULL where free */
    uint32_t size;
    uint32_t next; /* no table starts before this, which keeps the search for gaps linear in all */
    uint32_t selector_count;
} MethodPool;

/* All return false or NULL after vm_fail. */
bool methods_selector(Vm *vm, const Type *interface, uint32_t method, uint32_t *selector);
/* Fills in the methods for the interface of a record or enum at `position` in interfaces_of, and for all
 * that it lists. That comes before any value of the interface is made, so a method call needs no check, and a
 * conversion from one interface to another does nothing. */
bool methods_implement(Vm *vm, const Type *type, uint32_t position);
/* Lets values of `type`, which may be an interface, be used as `interface`. It fails if they are none. */
bool methods_convert(Vm *vm, const Type *type, const Type *interface);
/* What a record or enum does for a method of one of its interfaces. */
Function *methods_find(Vm *vm, const Type *type, const Type *interface, uint32_t method);
/* (interface, object) -> the object, ready to be used as the interface; NULL if it does not implement it. */
NativeFunction methods_cast;

/* The method at a selector, or NULL, without failing, if the shape has none there yet. */
Function *methods_at(const Vm *vm, const Shape *shape, uint32_t selector);

#endif
