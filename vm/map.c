/* Growing, shrinking and compacting a Map. */
#include "vm/map.h"

#include "vm/state.h"

/* The first fields of the record. */
typedef struct {
    Slot header, rows, index;
    int64_t used, count;
} MapFields;

enum {
    FEWEST_ROWS = 4,
    MOST_SCANNED_ROWS = 8,
    /* In this range the index is twice as sparse. Fewer rows come in too many maps for that, and more would
     * push it out of the cache. */
    FEWEST_SPARSE_ROWS = 32,
    MOST_SPARSE_ROWS = 4096,
    FETCHED_AHEAD = 16, /* rows, so that the misses in a large index overlap */
    PASSED = 1,
};

static ALWAYS_INLINE void map_enter(Array *index, int64_t hash, int64_t position)
{
    int64_t mask = index->capacity - 1, probe = hash & mask;
    for (; index->slots[probe].i < 0; probe = (probe + 1) & mask)
        index->slots[probe].i |= PASSED;
    index->slots[probe].i |= (hash & ~mask) | position << 1;
}

void map_place(Vm *vm, Slot *slots)
{
    (void)vm;
    map_enter((Array *)slots[0].object, slots[1].i, slots[2].i);
}

/* `old` if that will do, or else a new array, which the collector can scan but whose items are not set. */
static Array *map_array(Vm *vm, Array *old, int64_t capacity)
{
    const Shape *shape = layout_shape_of(old);
    if (old->capacity == capacity)
        return old;
    uint64_t width = (uint64_t)capacity * shape->width;
    Array *array = (Array *)heap_new(vm, shape, SLOT_ITEMS + width);
    if (!array)
        return NULL;
    array->capacity = capacity;
    if (shape->references.count)
        memset(array->slots, 0, (size_t)width * sizeof(Slot));
    return array;
}

/* Closes up the rows that were not removed, a run at a time. */
static void map_move_rows(Vm *vm, const MapFields *map, Array *to)
{
    const Array *from = (const Array *)map->rows.object;
    const Shape *shape = layout_shape_of(to);
    size_t width = shape->width, used = (size_t)map->used * width, kept = 0;
    for (size_t start = 0, end; start < used; start = end + (size_t)from->slots[end].i * width) {
        for (end = map->count == map->used ? used : start; end < used && from->slots[end].i < 0;)
            end += width;
        memmove(to->slots + kept, from->slots + start, (end - start) * sizeof(Slot));
        kept += end - start;
        if (end == used)
            break;
    }
    if (to == from)
        memset(to->slots + kept, 0, (used - kept) * sizeof(Slot));
    heap_remember_items(vm, shape, to->slots, kept);
}

/* Gives `map` the keys of `from`, which may be itself, and room for `room` in all. Its arrays are used again
 * if they are of the right size. If memory runs out, it is as it was. */
static void map_fill(Vm *vm, MapFields *map, const MapFields *from, int64_t room)
{
    int64_t capacity = FEWEST_ROWS;
    while (capacity < room)
        capacity *= 2;
    bool sparse = capacity >= FEWEST_SPARSE_ROWS && capacity <= MOST_SPARSE_ROWS;
    int64_t size = capacity <= MOST_SCANNED_ROWS ? 0 : capacity * (sparse ? 4 : 2);
    Array *rows = map_array(vm, (Array *)map->rows.object, capacity);
    Array *index = rows ? map_array(vm, (Array *)map->index.object, size) : NULL;
    if (!index)
        return;
    size_t width = layout_shape_of(rows)->width;
    native_charge(vm, (uint64_t)from->used * width / 2);
    map_move_rows(vm, from, rows);
    map->used = map->count = from->count;
    memset(index->slots, 0, (size_t)size * sizeof(Slot));
    for (int64_t position = 0, count = size ? map->count : 0; position < count; position++) {
        const Slot *row = rows->slots + (size_t)position * width;
        if (position + FETCHED_AHEAD < count)
            __builtin_prefetch(&index->slots[row[FETCHED_AHEAD * width].i & (size - 1)]);
        map_enter(index, row->i, position);
    }
    vm_store(vm, &map->rows, (Slot){.pointer = rows});
    vm_store(vm, &map->index, (Slot){.pointer = index});
}

/* Room for half as many again pays for the next time. */
void map_rebuild(Vm *vm, Slot *slots)
{
    MapFields *map = (MapFields *)slots[0].object;
    map_fill(vm, map, map, map->count + map->count / 2);
}

void map_copy(Vm *vm, Slot *slots)
{
    const MapFields *from = (const MapFields *)slots[1].object;
    map_fill(vm, (MapFields *)slots[0].object, from, from->count);
}
