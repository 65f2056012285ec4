/* How values and objects are laid out. None of it is stored in units, so all of it may change. */
#ifndef VM_HEAP_LAYOUT_H
#define VM_HEAP_LAYOUT_H

#include "vm/vm.h"

/* What a slot holds. A POINTER is an address outside the heap. */
typedef enum { CLASS_INT, CLASS_FLOAT, CLASS_REFERENCE, CLASS_POINTER } SlotClass;

/* Positions of the references among some slots. */
typedef struct {
    const uint16_t *positions;
    uint32_t count;
} ReferenceMap;

typedef enum { SHAPE_FIXED, SHAPE_STRING, SHAPE_ARRAY } ShapeKind;

/* What an object's header points to. A record has one shape, and an enum one for each case. */
typedef struct Shape {
    Slot type;          /* the record or enum, or an array's item; NULL for any other */
    int64_t tag;        /* the case */
    Function **methods; /* by selector; see vm/methods.h */
    ShapeKind kind;
    uint32_t width;          /* in slots: of the whole object, or of one item of an array */
    ReferenceMap references; /* likewise */
    const Type **field_types;
    uint16_t *field_slots; /* where each field starts */
    Object *bare;          /* the one value of a case without fields */
    uint8_t message_rule;  /* a MessageRule, once a message has met it */
    bool implemented;      /* it has the methods of all its interfaces, as one that came in a message needs */
} Shape;

/* Every object has at least two slots, as the collector links objects through the second. */
struct Object {
    Slot header;
    Slot fields[];
};

/* Where things are in a list, string, array or closure, in slots. */
enum { SLOT_SIZE = 1, SLOT_STORAGE = 2, SLOT_ITEMS = 2, SLOT_FUNCTION = 1, SLOT_CAPTURES = 2 };

/* What the VM knows of a type that has no type parameter inside. */
typedef struct Layout {
    uint32_t width; /* in slots */
    uint8_t *classes;
    ReferenceMap references;
    bool nullable; /* an option that is one reference, NULL for None */
    Shape **shapes;
    Array *empty_array;
    uint32_t first_selector, selector_count;  /* an interface's, once it is used */
    VECTOR(const struct Layout *) interfaces; /* those whose methods a record or enum has so far */
    /* What values of this type are known to exist so far: an interface's Shapes, or a function type's
     * Functions. The compiler of hot code tests for these first. */
    VECTOR(void *) targets;
} Layout;

/* All return NULL after vm_fail, or when given NULL. */
Layout *layout_of(Vm *vm, const Type *type);
/* The layout of values placed one after another. */
Layout *layout_join(Vm *vm, const Type *const *types, uint32_t count);
/* The shape of a record, or of one case of an enum. */
Shape *layout_shape(Vm *vm, const Type *type, uint32_t tag);
/* The shape of an object that holds `types`, from slot `first` on. */
Shape *layout_new_shape(Vm *vm, uint32_t first, const Type **types, uint32_t count);
/* The storage that all empty lists of `item` share. Its header is the shape of any of their arrays. */
Array *layout_empty_array(Vm *vm, const Type *item);

static inline const Shape *layout_shape_of(const void *object)
{
    return ((const Object *)object)->header.pointer;
}

#endif
