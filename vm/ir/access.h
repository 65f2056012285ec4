/* The nodes that build and reach into the values of the language, for all that makes a body. */
#ifndef VM_IR_ACCESS_H
#define VM_IR_ACCESS_H

#include "vm/ir/ir.h"

/* Where one of these needs something that cannot be made, it calls vm_fail and adds nothing. */

/* Empty after vm_fail. */
Span access_span(Builder *builder, const Type *type);
/* The part of `whole` that holds one of several `types`, as in a tuple or a list of parameters. */
Span access_member(const Builder *builder, Span whole, const Type *const *types, uint32_t position);
Span access_string(Builder *builder, Str text);

void access_some(Builder *builder, const Type *option, Span out, Span value);
/* Branches if the option is empty, and returns the part that holds its value. */
Span access_unwrap(Builder *builder, const Type *option, Span in, IrLabel empty);

/* Loads a slot that never changes. */
Value access_fixed(Builder *builder, SlotClass class, Value object, uint32_t slot);
Value access_tag(Builder *builder, const Type *type, Value object);
/* The record or enum that an object is of, as a pointer to its Type. */
Value access_type_of(Builder *builder, Value object);
void access_field(Builder *builder, const Shape *shape, uint32_t field, Span out, Value object);
void access_set_field(Builder *builder, const Shape *shape, uint32_t field, Value object, Span value);
/* Builds an object from the queued inputs. */
void access_new(Builder *builder, const Shape *shape, Value out);
/* Builds a record or case. A field whose `first` is 0 takes its default. */
void access_construct(Builder *builder, const Type *type, uint32_t tag, Value out, Span *fields);

/* What tells the memory of one kind of list from that of others: its items' Layout, or NULL for Bytes. */
Layout *access_items(Builder *builder, const Type *list);
/* `list` is the type of a list, string or Bytes. */
Value access_length(Builder *builder, const Type *list, Value object);
void access_get(Builder *builder, const Type *list, bool checked, Span out, Value object, Value index);
void access_set(Builder *builder, const Type *list, bool checked, Value object, Value index, Span value);
/* Adds a GET or SET as its parts: the check, loading the storage, and the access. */
void access_expand_item(Builder *builder, const IrNode *node);
void access_push(Builder *builder, const Type *list, Value object, Span value);
/* The same without an IR_PUSH. `values` has one for each slot of an item. If the list is `fresh`, it is
 * likely to be empty, so its first storage is made in line. */
void access_push_slowly(Builder *builder, Layout *items, Value object, const Value *values, bool fresh);
void access_reserve(Builder *builder, Layout *items, Value object, Value capacity);
void access_new_list(Builder *builder, const Type *list, Value out, const Span *items, uint32_t count);

/* These take the queued inputs. */
void access_call(Builder *builder, Function *function, Span out);
/* Of a function value or a method. `type` is the function's or the interface. */
IrNode *access_call_indirectly(Builder *builder, Operation op, const Type *type, Span out);
void access_native(Builder *builder, NativeFunction *native, unsigned flags, Span out);
/* Calls one of std.core's functions that throw. */
void access_throw(Builder *builder, Str name);
/* Calls a function. An argument whose `first` is 0 takes its default. */
void access_call_with_defaults(Builder *builder, Function *function, Span out, Span *arguments);

#endif
