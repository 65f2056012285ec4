/* The heap: a nursery that is filled by bumping a pointer, and an old space in which nothing moves.
 *
 * The old space is pages of equal cells, plus one allocation for each large object. Outside a collection
 * an object's header is exactly its Shape; a free cell's is 0. */
#ifndef VM_HEAP_HEAP_H
#define VM_HEAP_HEAP_H

#include "vm/heap/layout.h"

enum {
    HEAP_SIZE_CLASSES = 29,
    HEAP_EXACT_CLASSES = 16,         /* up to this width, a class has the number of its width */
    HEAP_PAGE_SLOTS = 16 * 1024 - 8, /* with the allocator's own header, 128 KiB */
    HEAP_LARGEST_CELL = 128,         /* slots */
    HEAP_MARK = 1, /* in a header: reached by this collection, or copied out of the nursery */
};

typedef struct Page {
    struct Page *next;
    Slot *end; /* of the cells that have been used */
    Slot cells[];
} Page;

typedef struct {
    Page *pages; /* only the first has room past its `end` */
    Slot *free;  /* linked through slot 1 */
    uint32_t width;
} SizeClass;

typedef struct Large {
    struct Large *next;
    size_t size;
    Slot object[];
} Large;

/* An array that grows with memory_reserve. */
#define HEAP_ARRAY(Type)        \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

typedef struct {
    Object *object;
    void (*released)(void *context, int64_t token);
    int64_t token;
} Watch;

typedef struct {
    Slot *next, *limit; /* the nursery's free part; the stress build makes it look smaller */
    Slot *nursery;
    size_t nursery_size;           /* bytes */
    HEAP_ARRAY(Slot *) remembered; /* slots of old objects that may point into the nursery */
    bool remembers_all;            /* there was no memory to list them, so any slot may */

    SizeClass classes[HEAP_SIZE_CLASSES];
    Large *large;
    Page *spare;
    size_t spare_count;
    uint64_t old_size;  /* bytes in old objects, dead or alive */
    uint64_t live_size; /* of those, what the last full collection left */
    uint64_t threshold; /* the `old_size` that starts a full collection */
    uint64_t max_size;
    bool wanted; /* a collection is due at the next chance */

    VECTOR(Object *) statics; /* never collected, and point to nothing that is */
    VECTOR(Slot *) globals;   /* those that hold references */
    HEAP_ARRAY(Watch) watches;
    size_t old_watches; /* how many of the first are known to be old */
} Heap;

bool heap_init(Vm *vm);
void heap_free(Vm *vm);
/* Replaces the nursery, which must hold nothing alive. Keeps the old one if memory runs out. */
bool heap_resize_nursery(Vm *vm, size_t size);

/* These return NULL after vm_fail. The first never collects: a full nursery sends it to the old space. */
Object *heap_new(Vm *vm, const Shape *shape, uint64_t width);
/* Zeroed. */
Object *heap_new_static(Vm *vm, const Shape *shape, size_t width);
/* Uninitialised, and not checked against the heap's limit. NULL only means that memory ran out. */
Slot *heap_new_old(Vm *vm, size_t width);

/* Frees the old objects that are not marked, and clears the marks. */
void heap_sweep(Vm *vm);
/* Calls `visit` on every old object, dead or alive. It may allocate more, and then may be given those too. */
void heap_walk_old(Heap *heap, void (*visit)(void *context, Slot *object), void *context);
/* The write barrier's slow path. It cannot fail. */
void heap_remember(Vm *vm, Slot *slot);
/* The barrier for `width` slots of whole items, or a whole record, that have been written already. */
void heap_remember_items(Vm *vm, const Shape *shape, Slot *slots, size_t width);

/* A cell from the pages that a class has already, or NULL. */
static inline Slot *heap_take(Heap *heap, SizeClass *class)
{
    Slot *cell = class->free;
    if (cell) {
        class->free = (Slot *)cell[1].object;
    } else {
        Page *page = class->pages;
        if (!page || page->end - page->cells > HEAP_PAGE_SLOTS - (ptrdiff_t) class->width)
            return NULL;
        cell = page->end;
        page->end += class->width;
    }
    heap->old_size += class->width * sizeof(Slot);
    return cell;
}

static inline bool heap_is_young(const Heap *heap, const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap->nursery < heap->nursery_size;
}

/* Whether storing `value` in `slot` calls for heap_remember. A slot that already points into the
 * nursery is remembered already. */
static inline bool heap_needs_barrier(const Heap *heap, const Slot *slot, Slot value)
{
    return !heap_is_young(heap, slot) && heap_is_young(heap, value.object) &&
           !heap_is_young(heap, slot->object);
}

static inline uint64_t heap_string_width(uint64_t size)
{
    return SLOT_ITEMS + size / sizeof(Slot) + 1;
}

static inline size_t heap_width(const Shape *shape, const Slot *object)
{
    if (shape->kind == SHAPE_FIXED)
        return shape->width;
    uint64_t size = object[SLOT_SIZE].u;
    return (size_t)(shape->kind == SHAPE_STRING ? heap_string_width(size) : SLOT_ITEMS + size * shape->width);
}

#endif
