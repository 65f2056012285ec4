/* The heap: a nursery that is filled by bumping a pointer, and an old space in which nothing moves. This is
 * what the rest of the VM sees of it: allocation, and the write barrier.
 *
 * Outside a collection an object's header is exactly its Shape, even while the old space is half marked. */
#ifndef VM_HEAP_HEAP_H
#define VM_HEAP_HEAP_H

#include "vm/heap/layout.h"

enum {
    HEAP_SIZE_CLASSES = 29,
    HEAP_FIRST_GREY = 64,
    HEAP_MARK = 1, /* in a header: copied out of the nursery, or else visited by whatever is running */
};

/* An array that grows with memory_reserve. */
#define HEAP_ARRAY(Type)        \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

/* Where cells of one width come from: 64 of a page at a time. */
typedef struct {
    uint64_t free; /* a bit for each cell from `cells` on */
    Slot *cells;
    struct Page *page; /* and after it the others that have room */
    uint16_t group;    /* which 64 of the page come next */
    uint16_t width;
} SizeClass;

/* Which of 64 pages' worth of addresses are pages of this heap. */
typedef struct {
    uintptr_t last; /* the last of those addresses; 0 in a free entry */
    uint64_t pages;
} Region;

typedef struct {
    SizeClass classes[HEAP_SIZE_CLASSES][2]; /* the second for objects that hold no reference */
    HEAP_ARRAY(struct Chunk) chunks;
    size_t first_open; /* no chunk before this has a free page */
    size_t page_count; /* in all chunks */
    Region *regions;   /* open addressing, at most half full */
    size_t region_count, region_mask;
    HEAP_ARRAY(struct Large *) large;
    size_t unswept_chunks, unswept_large; /* how many of the first */
    struct Large *dying;                  /* is being freed in pieces */
    uint64_t large_size;                  /* bytes in large objects */
    uint64_t size;                        /* bytes in objects, dead or alive */
} OldSpace;

typedef struct {
    HEAP_ARRAY(Slot *) grey; /* objects that are marked, but not scanned */
    Slot *first_grey[HEAP_FIRST_GREY];
    bool overflowed; /* there was no memory to list some */
    bool marks_young;
    uint32_t fiber; /* those before this one in Vm.fibers are done */
} Marker;

typedef struct {
    Object *object;
    void (*released)(void *context, int64_t token);
    int64_t token;
} Watch;

/* What the size of eden is chosen by. */
typedef struct {
    size_t used, promoted; /* slots, since it was last considered */
    size_t next_size;      /* in bytes, once the nursery is empty; or 0 */
    uint16_t to_beat;      /* the share that survived before it was doubled, if it just has been; or 0 */
    uint16_t rest;         /* times that it is not to be doubled, as that was in vain */
} EdenRecord;

typedef enum { HEAP_IDLE, HEAP_MARKING, HEAP_SWEEPING, HEAP_RELEASING } HeapPhase;

typedef struct {
    /* Running code allocates from `next` until it meets `limit`, and then lets the collector work. */
    Slot *next, *limit;
    /* Eden, which ends at `end`, and then two spaces for what has survived one collection. */
    Slot *nursery;
    size_t nursery_size; /* bytes */
    /* The addresses whose storing concerns the barrier: the nursery's, or while marking all but NULL. */
    uintptr_t barrier_start, barrier_size;
    /* Slots of old objects that may point into the nursery, or have changed while marking. */
    HEAP_ARRAY(Slot *) remembered;
    bool remembers_all; /* there was no memory to list them, so it may be any slot */
    bool wanted;        /* the collector has work to do at the next chance */
    bool crowded;       /* and that includes emptying the nursery */
    HeapPhase phase;
    Slot *end, *aged_end[2];
    size_t nursery_room; /* bytes that were allocated for it */
    size_t stack_weight; /* about how many slots of waiting fibers the next minor collection must scan */

    uint64_t live_size; /* of the old space, by the last marking */
    uint64_t trigger;   /* the size of the old space at which marking begins */
    uint64_t goal;      /* and by which it should be over */
    uint64_t max_size;
    uint64_t new_size; /* bytes that have become old since marking last began */
    uint64_t paid;     /* the same for the whole of the cycle before that */
    uint64_t work;     /* that this marking has taken */
    uint64_t owed;     /* slots that were born old since the last slice of work */
    size_t interval;   /* slots of eden between slices */

    VECTOR(Slot *) globals; /* those that hold references */
    HEAP_ARRAY(Watch) watches;
    size_t old_watches; /* how many of the first are known to be old */
    EdenRecord eden;
    Marker marker;
    OldSpace old;
} Heap;

bool heap_init(Vm *vm);
void heap_free(Vm *vm);
/* Asks for a minor collection at the next chance. */
void heap_crowd(Vm *vm);

/* These four return NULL after vm_fail, and never collect. A full nursery sends the first to the old space,
 * so even the first stores in its object need the barrier. */
Object *heap_new(Vm *vm, const Shape *shape, uint64_t width);
/* One that will never move. */
Object *heap_new_old(Vm *vm, const Shape *shape, uint64_t width);
/* Zeroed. It is never collected, and must point to nothing that is. */
Object *heap_new_static(Vm *vm, const Shape *shape, size_t width);
/* An array of at least `capacity` items that starts with the first `used` of `array`; any references after
 * those must be NULL, and will be. Growing by one item at a time takes linear time. A huge array is not
 * copied but extended, so only its one owner may hold it, and must store the result in its place. */
Array *heap_grow_array(Vm *vm, Array *array, size_t used, uint64_t capacity);

/* The write barrier's slow path, which comes before the store. It cannot fail. */
void heap_remember(Vm *vm, Slot *slot);
/* The barrier for `width` slots of whole items, or a whole record, that have been written already. */
void heap_remember_items(Vm *vm, const Shape *shape, Slot *slots, size_t width);
/* Copies `count` items as memmove would, with the barrier. */
void heap_move_items(Vm *vm, Array *to, size_t at, const Array *from, size_t start, size_t count);

static inline bool heap_is_young(const Heap *heap, const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap->nursery < heap->nursery_size;
}

/* Whether storing `value` in `slot` calls for heap_remember. A slot that already points into the
 * nursery is remembered already. */
static inline bool heap_needs_barrier(const Heap *heap, const Slot *slot, Slot value)
{
    return value.word - heap->barrier_start < heap->barrier_size && !heap_is_young(heap, slot) &&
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
