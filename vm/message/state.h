/* The form of a message, and the working memory of a courier.
 *
 * A message is the number of shared records, then the objects, the root first, then a word for each shared
 * record. An object starts with a word whose low bits are its kind. A reference is 0, or 1 plus the position
 * of an object. Types, modules and rows are the program's, so their addresses mean the same to every VM. */
#ifndef VM_MESSAGE_STATE_H
#define VM_MESSAGE_STATE_H

#include "vm/message/message.h"
#include "vm/state.h"

typedef enum {
    PACKED_RECORD,  /* with its type; then its slots */
    PACKED_SHARED,  /* the same */
    PACKED_CASE,    /* with its type; then the tag, and its slots */
    PACKED_STRING,  /* with its size; then the bytes */
    PACKED_BYTES,   /* the same */
    PACKED_LIST,    /* with the type of an item; then the length, and the items' slots */
    PACKED_ARRAY,   /* the same, for the storage of a Map */
    PACKED_CLOSURE, /* then the function (see pack_function), and the slots that it captured */
} PackedKind;
enum { PACKED_KIND_BITS = 3, PACKED_KIND_MASK = 7 };

/* An object that is being packed. Meanwhile its header is its position, shifted and marked. */
typedef struct {
    Object *object;
    const Shape *shape;
    size_t parent, slot; /* where it was first met; in a list, the slot counts from the first item */
} Visit;

/* A reference that is being unpacked, and awaits its object. */
typedef struct {
    Slot *slot;
    size_t position;
} MessageFixup;

struct Courier {
    Vm *vm;
    CourierHost host;
    HEAP_ARRAY(Slot) words;
    HEAP_ARRAY(Visit) visits;
    size_t refused; /* among the visits */
    HEAP_ARRAY(Object *) objects;
    HEAP_ARRAY(MessageFixup) fixups;
    Table places; /* of the traces that have been unpacked, in the VM's arena */
};

/* Makes room for `more` items in one of the courier's arrays. False when out of memory. */
#define COURIER_RESERVE(array, more)                                                            \
    ((array).capacity - (array).count >= (more) ||                                              \
     memory_reserve(&(Allocator){0}, &(array).items, &(array).capacity, (array).count + (more), \
                    sizeof *(array).items))

/* Empties one, and frees it if a large message has made it grow. */
#define COURIER_EMPTY(array)                                     \
    do {                                                         \
        (array).count = 0;                                       \
        if ((array).capacity > COURIER_KEPT_ITEMS) {             \
            memory_free(&(Allocator){0}, (void *)(array).items); \
            (array).items = NULL;                                \
            (array).capacity = 0;                                \
        }                                                        \
    } while (0)
enum { COURIER_KEPT_ITEMS = 8192 };

static inline size_t message_words(size_t bytes)
{
    return (bytes + sizeof(Slot) - 1) / sizeof(Slot);
}

#endif
