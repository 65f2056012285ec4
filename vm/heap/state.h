/* What the parts of the collector share.
 *
 * An old object is a cell of a page, whose cells all have one width, or else is Large. Pages are aligned, so
 * an address leads to the bits that say whether its cell is used and marked.
 *
 * Marking is interleaved with the program, and keeps this rule: a reference from an object that has been
 * scanned to one that is not marked lies in a remembered slot. Whatever becomes old meanwhile counts as
 * scanned. A minor collection marks each old object that it meets in those slots, the survivors, the globals
 * and the frames that have run. So if nothing is left to scan straight after one, marking is complete. */
#ifndef VM_HEAP_STATE_H
#define VM_HEAP_STATE_H

#include "vm/state.h"

/* For what runs at most once in a collection or for a page. It is made small, not quick. */
#define SELDOM __attribute__((cold))

enum {
    CACHE_LINE = 64,
    PREFETCH_DISTANCE = 8, /* objects */
    OLD_PAGE_BITS = 15,
    OLD_PAGE_SIZE = 1 << OLD_PAGE_BITS,
    OLD_REGION_SIZE = 64 * OLD_PAGE_SIZE,
    OLD_EXACT_CLASSES = 16, /* up to this width, a class has the number of its width */
    OLD_LARGEST_CELL = 128, /* slots */
    /* The collector's work is counted in objects and references visited. This much takes some 50 µs, or a
     * millisecond if every one of them misses the cache. */
    HEAP_SLICE = 8192,
    HEAP_WORK_PER_SLOT = 6,      /* that becomes old during a cycle */
    HEAP_FIRST_EDEN = 256 << 10, /* bytes */
    HEAP_AGED_SHARE = 8,         /* eden is this many times the size of a space for survivors */
};

/* Of 64 cells. */
typedef struct {
    uint64_t used, marked;
} CellBits;

typedef struct Page {
    struct Page *next;
    uint32_t reciprocal; /* 2^32 over the size of a cell, rounded up */
    uint16_t start;      /* of the cells, in bytes */
    uint16_t count, width;
    uint8_t class;
    bool leaf; /* its objects hold no reference, so marking never reads them */
    CellBits bits[];
} Page;

/* One block of the allocator's, which holds up to 64 pages. */
typedef struct Chunk {
    void *block;                 /* NULL once it has been given back */
    uint64_t all, free, unswept; /* a bit for each page */
} Chunk;

typedef struct Large {
    size_t width, room; /* in slots: of the object, and that it can grow to */
    size_t scanned;     /* slots of an array's items that this marking has done */
    size_t position;    /* in OldSpace.large */
    bool marked;
    Slot object[];
} Large;

typedef void ObjectVisitor(void *context, Slot *object);
typedef void SlotVisitor(void *context, Slot *slot);

/* ---- heap.c ---- */

/* Replaces the nursery, which must be empty. Keeps the old one if memory runs out. */
bool heap_resize_nursery(Vm *vm, size_t eden_size);
void heap_enter_phase(Heap *heap, HeapPhase phase);
/* These visit references, NULL ones too. The second does the frames that may have run since they were last
 * scanned, and returns their number. */
void heap_visit_object(void *context, Slot *object, SlotVisitor *visit);
size_t heap_visit_frames(const Vm *vm, const Fiber *fiber, void *context, SlotVisitor *visit);
/* Those frames of the fibers in Vm.touched, and the globals: all the roots that can point into the nursery.
 */
size_t heap_visit_young_roots(const Vm *vm, void *context, SlotVisitor *visit);

static inline const Shape *heap_marked_shape(const Slot *object)
{
    return (Slot){.word = object->word & ~(uintptr_t)HEAP_MARK}.pointer;
}

static inline size_t heap_eden_width(const Heap *heap)
{
    return (size_t)(heap->end - heap->nursery);
}

/* Where one of the two spaces for survivors starts. */
static inline Slot *heap_aged(const Heap *heap, size_t which)
{
    return heap->end + which * (heap_eden_width(heap) / HEAP_AGED_SHARE);
}

/* ---- old.c ---- */

/* Uninitialised, and not yet counted in the size. NULL only means that memory ran out. */
Slot *old_new(Vm *vm, size_t width, bool leaf);
/* Gives a large object room for `room` slots, which may move it. NULL if memory ran out. */
Large *old_resize(Vm *vm, Large *large, size_t room);
/* Makes one wider, within its room. */
void old_widen(Vm *vm, Large *large, size_t width);
/* Makes the bits of every page exact, by taking back the cells that the classes hold. */
void old_settle(OldSpace *old);
/* Calls `visit` on every object, dead or alive. It may allocate more, and then may be given those too. */
void old_walk(OldSpace *old, void *context, ObjectVisitor *visit);
void old_clear_marks(OldSpace *old);
void old_begin_sweep(OldSpace *old);
/* Each does about `work`, and says whether it has finished. The first frees what is not marked, and clears
 * the marks. The second gives back empty chunks, for as long as the old space holds well over its goal. */
bool old_sweep(Vm *vm, int64_t work);
bool old_release(Vm *vm, int64_t work);
void old_free(Vm *vm);

/* The slots that an object takes up. Past the exact classes there are four widths to each doubling. */
static inline size_t old_rounded_width(size_t width)
{
    if (width <= OLD_EXACT_CLASSES || width > OLD_LARGEST_CELL)
        return width;
    return ((width - 1) | (width <= 32 ? 3 : width <= 64 ? 7 : 15)) + 1;
}

static inline Slot *old_take(SizeClass *class)
{
    Slot *cell = class->cells + (size_t)__builtin_ctzll(class->free) * class->width;
    class->free &= class->free - 1;
    return cell;
}

static inline Region *old_region(Region *regions, size_t mask, uintptr_t address)
{
    uintptr_t last = address | (OLD_REGION_SIZE - 1);
    for (size_t at = (uint32_t)(address / OLD_REGION_SIZE) * UINT32_C(0x9E3779B9) >> 12;; at++)
        if (regions[at & mask].last == last || !regions[at & mask].last)
            return &regions[at & mask];
}

/* The page that an object lies in, if it lies in one. */
static inline Page *old_aligned(const void *object)
{
    return (Page *)(Slot){.word = (uintptr_t)object & -(uintptr_t)OLD_PAGE_SIZE}.object;
}

/* NULL for an object that is young, large or static. */
static inline Page *old_page_of(const OldSpace *old, const Slot *object)
{
    uintptr_t address = (uintptr_t)object;
    uint64_t pages = old_region(old->regions, old->region_mask, address)->pages;
    return pages >> (address >> OLD_PAGE_BITS & 63) & 1 ? old_aligned(object) : NULL;
}

static inline uint32_t old_cell_number(const Page *page, const Slot *object)
{
    return (uint32_t)((((uintptr_t)object & (OLD_PAGE_SIZE - 1)) - page->start) *
                          (uint64_t)page->reciprocal >>
                      32);
}

/* Of an old or static object that is wider than any cell. */
static inline Large *old_large_of(const void *object)
{
    return (void *)((char *)object - offsetof(Large, object));
}

/* ---- barrier.c ---- */

/* Empties the remembered set. */
void barrier_forget(Vm *vm);
/* Moves the remembered slots that lay in `width` slots from the address `from` to their places from `to`. */
void barrier_relocate(Heap *heap, uintptr_t from, size_t width, Slot *to);

/* ---- young.c ---- */

typedef struct {
    size_t promoted; /* slots */
    size_t frames;
} YoungCost;

/* The minor collection. With `ages`, it may keep new survivors young. False if there was no room for some,
 * which then stay where they are. */
bool young_collect(Vm *vm, bool ages, YoungCost *cost);
/* Calls `visit` on every object in the nursery. */
void young_walk(Heap *heap, void *context, ObjectVisitor *visit);
/* Clears the marks there, and wipes the objects that have none. */
void young_sweep(Heap *heap);

/* ---- mark.c ---- */

void mark_begin(Vm *vm);
/* Marks what the slot refers to, and leaves it to be scanned. It is a SlotVisitor, given the VM. */
void mark_slot(void *vm, Slot *slot);
/* Scans for about `work`. True if nothing is left. Every fiber must be stopped at a safepoint. */
bool mark_some(Vm *vm, int64_t work);
/* Reports the watched objects that are not marked, and begins the sweep. */
void mark_end(Vm *vm);
void mark_abandon(Vm *vm);
/* A static object always is. */
bool mark_is_set(const Heap *heap, const Slot *object);

/* ---- verify.c ---- */

/* Only the stress build has this. It checks the rule above straight after a minor collection; and if marking
 * is `complete`, every root as well. */
void verify_marking(Vm *vm, bool complete);

#endif
