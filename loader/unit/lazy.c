/* Decodes an embedded unit's rows on demand. An index is these words, one group after another:
 *
 *   the header        see below
 *   offsets           of each type, import, use and function, from the start of the unit
 *   symbols           a hash table with open addressing; 0, or 1 + (index << 2 | SymbolKind)
 *   methods           for each declaration: how many it has, then each */
#include "loader/unit/lazy.h"

#include "base/hash.h"
#include "loader/unit/format.h"
#include "loader/unit/signature.h"

enum {
    INDEX_INIT,    /* Unit.init */
    INDEX_SLOTS,   /* in the table of symbols: a power of two */
    INDEX_MEMBERS, /* this and the next three count what the rows point to */
    INDEX_NAMES,
    INDEX_ARGUMENTS,
    INDEX_BOUNDS,
    INDEX_HEADER_SIZE
};

/* Rows get their places a group at a time, so that a unit is opened without zeroing a word for each. */
enum { LAZY_GROUP = 16 };

typedef struct {
    LazyRows methods; /* first, so that Unit.lazy leads here */
    const Lock *lock; /* of `groups` and `store` */
    Str bytes;
    const uint32_t *offsets, *symbols;
    uint32_t slots;
    /* For each LAZY_GROUP positions in `offsets`, the place of an array that has the places of their rows.
     * A place counts from `store_start`, and is 0 for none. */
    uint32_t *groups;
    /* It has room for every row, so decoding cannot fail; but it fills from its start, so the pages that are
     * not needed are never touched. */
    Arena store;
    char *store_start;
} Lazy;

static size_t lazy_row_size(LazyTable table)
{
    static const size_t sizes[LAZY_TABLE_COUNT] = {sizeof(UnitType), sizeof(UnitImport), sizeof(UnitUse),
                                                   sizeof(UnitFunction)};
    return sizes[table];
}

/* The position of a table's first row among the offsets; for LAZY_TABLE_COUNT, the number of them. */
static uint32_t lazy_first(const Unit *unit, LazyTable table)
{
    return (table > LAZY_TYPES ? unit->types.count : 0) + (table > LAZY_IMPORTS ? unit->imports.count : 0) +
           (table > LAZY_USES ? unit->uses.count : 0) + (table > LAZY_FUNCTIONS ? unit->functions.count : 0);
}

static Reader lazy_reader(const Lazy *lazy, uint32_t position)
{
    return code_reader(str_slice(lazy->bytes, lazy->offsets[position], lazy->bytes.size));
}

static uint32_t lazy_group_count(const Unit *unit)
{
    return lazy_first(unit, LAZY_TABLE_COUNT) / LAZY_GROUP + 1;
}

/* The place of `size` new zeros. */
static uint32_t lazy_take(Lazy *lazy, size_t size)
{
    return (uint32_t)((char *)arena_new(&lazy->store, size) - lazy->store_start);
}

static const void *lazy_row(const Unit *unit, LazyTable table, uint32_t index)
{
    Lazy *lazy = (Lazy *)unit->lazy;
    uint32_t position = lazy_first(unit, table) + index;
    lock_take(lazy->lock);
    uint32_t *group = &lazy->groups[position / LAZY_GROUP];
    if (!*group)
        *group = lazy_take(lazy, LAZY_GROUP * sizeof(uint32_t));
    uint32_t *place = (uint32_t *)(void *)(lazy->store_start + *group) + position % LAZY_GROUP;
    if (!*place) {
        *place = lazy_take(lazy, lazy_row_size(table));
        Reader reader = lazy_reader(lazy, position);
        unit_read_row(&lazy->store, unit, table, &reader, lazy->store_start + *place);
    }
    lock_release(lazy->lock);
    return lazy->store_start + *place;
}

static uint32_t lazy_hash(Str name)
{
    return (uint32_t)hash_bytes(name.bytes, name.size, 0);
}

/* A function's row starts with its name. */
Str unit_function_name(const Unit *unit, uint32_t index)
{
    if (!unit->lazy)
        return unit->functions.items[index].name;
    Reader reader = lazy_reader((const Lazy *)unit->lazy, lazy_first(unit, LAZY_FUNCTIONS) + index);
    size_t size = code_read_u32(&reader);
    return (Str){(const char *)reader.at, size};
}

static Str lazy_name(const Unit *unit, Symbol symbol)
{
    return symbol.kind == SYMBOL_FUNCTION ? unit_function_name(unit, symbol.index)
                                          : signature_info(unit, symbol).name;
}

static bool lazy_find(const Unit *unit, Str name, Symbol *symbol)
{
    const Lazy *lazy = (const Lazy *)unit->lazy;
    for (uint32_t at = lazy_hash(name), slot; (slot = lazy->symbols[at & (lazy->slots - 1)]); at++) {
        Symbol candidate = {(SymbolKind)((slot - 1) & 3), (slot - 1) >> 2};
        if (str_equal(name, lazy_name(unit, candidate))) {
            *symbol = candidate;
            return true;
        }
    }
    return false;
}

/* An arena rounds each size up to 8, and a row has at most four parts. */
static size_t lazy_store_size(const Unit *unit, const uint32_t *index)
{
    size_t size = index[INDEX_MEMBERS] * sizeof(Member) + index[INDEX_NAMES] * sizeof(Str) +
                  index[INDEX_ARGUMENTS] * sizeof(uint32_t) + index[INDEX_BOUNDS] * sizeof(UnitBound);
    for (LazyTable table = 0; table < LAZY_TABLE_COUNT; table++)
        size += (lazy_first(unit, table + 1) - lazy_first(unit, table)) *
                (lazy_row_size(table) + 4 * sizeof(uint64_t));
    return size + (size_t)lazy_group_count(unit) * LAZY_GROUP * sizeof(uint32_t) + 2 * sizeof(uint64_t);
}

bool unit_lazy_open(Arena *arena, const Lock *lock, Str bytes, const uint32_t *index, Unit *unit)
{
    Reader rows[LAZY_TABLE_COUNT];
    if (!unit_read_but_rows(arena, bytes, unit, rows))
        return false;
    uint32_t count = lazy_first(unit, LAZY_TABLE_COUNT);
    size_t size = lazy_store_size(unit, index);
    Lazy *lazy = ARENA_NEW(arena, Lazy);
    uint32_t *groups = ARENA_ARRAY(arena, uint32_t, lazy_group_count(unit));
    /* Little of the store is ever touched. If it counted, the arena's next block would be as large. */
    size_t counted = arena->size;
    char *store = arena_take(arena, size);
    arena->size = counted;
    if (!lazy || !groups || !store)
        return false;
    const uint32_t *offsets = index + INDEX_HEADER_SIZE;
    /* No row starts at 0, which stands for none. */
    *lazy = (Lazy){{lazy_row, lazy_find},
                   lock,
                   bytes,
                   offsets,
                   offsets + count,
                   index[INDEX_SLOTS],
                   groups,
                   {.next = store + sizeof(uint64_t), .left = size - sizeof(uint64_t)},
                   store};
    unit->lazy = &lazy->methods;
    unit->init = index[INDEX_INIT];
    const uint32_t *methods = lazy->symbols + lazy->slots;
    for (uint32_t i = 0; i < unit->declarations.count; i++, methods += 1 + *methods) {
        unit->declarations.items[i].method_count = *methods;
        unit->declarations.items[i].methods = (uint32_t *)methods + 1;
    }
    return true;
}

/* Making the index */

static void lazy_index_rows(Arena *arena, Str bytes, const Unit *unit, Reader *rows, UnitIndex *index)
{
    for (LazyTable table = 0; table < LAZY_TABLE_COUNT; table++) {
        for (uint32_t i = lazy_first(unit, table); i < lazy_first(unit, table + 1); i++) {
            void *row = arena_new(arena, lazy_row_size(table));
            if (row && VECTOR_PUSH(arena, *index, (uint32_t)((const char *)rows[table].at - bytes.bytes)))
                unit_read_row(arena, unit, table, &rows[table], row);
        }
    }
}

static void lazy_index_symbols(Arena *arena, const Unit *unit, uint32_t slots, UnitIndex *index)
{
    const uint32_t counts[] = {[SYMBOL_FUNCTION] = unit->functions.count,
                               [SYMBOL_DECLARATION] = unit->declarations.count,
                               [SYMBOL_GLOBAL] = unit->globals.count,
                               [SYMBOL_ALIAS] = unit->aliases.count};
    uint32_t *table = ARENA_ARRAY(arena, uint32_t, slots);
    for (SymbolKind kind = 0; table && kind < COUNT_OF(counts); kind++) {
        for (uint32_t i = 0; i < counts[kind]; i++) {
            if (kind == SYMBOL_FUNCTION && unit->functions.items[i].kind >= FUNCTION_CLOSURE)
                continue;
            uint32_t at = lazy_hash(signature_info(unit, (Symbol){kind, i}).name);
            while (table[at & (slots - 1)])
                at++;
            table[at & (slots - 1)] = 1 + (i << 2 | kind);
        }
    }
    for (uint32_t i = 0; table && i < slots; i++)
        (void)VECTOR_PUSH(arena, *index, table[i]);
}

bool unit_lazy_index(Arena *arena, Str bytes, UnitIndex *index)
{
    Unit unit, unused;
    Reader rows[LAZY_TABLE_COUNT];
    if (!unit_read(arena, bytes, true, &unit, NULL) || !unit_read_but_rows(arena, bytes, &unused, rows))
        return false;

    uint32_t header[INDEX_HEADER_SIZE] = {[INDEX_INIT] = unit.init, [INDEX_SLOTS] = 1};
    while (header[INDEX_SLOTS] <= unit.symbols.count + unit.symbols.count / 2)
        header[INDEX_SLOTS] *= 2;
    for (uint32_t i = 0; i < unit.types.count; i++)
        header[INDEX_ARGUMENTS] += unit.types.items[i].count;
    for (uint32_t i = 0; i < unit.imports.count; i++)
        header[INDEX_MEMBERS] += unit.imports.items[i].member_count;
    for (uint32_t i = 0; i < unit.uses.count; i++) {
        header[INDEX_ARGUMENTS] += unit.imports.items[unit.uses.items[i].import].generics.count;
        header[INDEX_BOUNDS] += unit.uses.items[i].bounds.count;
    }
    for (uint32_t i = 0; i < unit.functions.count; i++) {
        header[INDEX_MEMBERS] += unit.functions.items[i].parameter_count;
        header[INDEX_NAMES] += unit.functions.items[i].generics.count;
        header[INDEX_BOUNDS] += unit.functions.items[i].generics.bounds.count;
    }
    for (size_t i = 0; i < COUNT_OF(header); i++)
        (void)VECTOR_PUSH(arena, *index, header[i]);

    lazy_index_rows(arena, bytes, &unit, rows, index);
    lazy_index_symbols(arena, &unit, header[INDEX_SLOTS], index);
    for (uint32_t i = 0; i < unit.declarations.count; i++) {
        const UnitDeclaration *declaration = &unit.declarations.items[i];
        for (uint32_t k = 0; k <= declaration->method_count; k++)
            (void)VECTOR_PUSH(arena, *index, k ? declaration->methods[k - 1] : declaration->method_count);
    }
    return !arena->failed;
}
