/* Reads a unit's bytes into tables, in place: names, strings and code are not copied. It sees that the rows
 * are whole and within the limits; check.c sees that they make sense. */
#include "base/compact.h"
#include "base/hash.h"
#include "loader/unit/code.h"
#include "loader/unit/format.h"

typedef struct {
    Reader reader; /* over one section */
    Arena *arena;
    const Unit *unit;
    uint32_t earlier_types; /* how many the next type may be made of */
    /* The limit that was passed, if that is why the reader failed. */
    const char *counted;
    uint32_t count, limit;
} Decoder;

/* Start-up spends its time in these few, so each has its callees inlined though the file is compact. */
#define FLAT __attribute__((flatten))

/* From here on every number reads as 0, so no loop runs long and callers need not check. */
static uint32_t read_fail(Decoder *d)
{
    d->reader.failed = true;
    d->reader.at = d->reader.end;
    return 0;
}

static size_t read_left(const Decoder *d)
{
    return (size_t)(d->reader.end - d->reader.at);
}

static FLAT uint32_t read_number(Decoder *d)
{
    return code_read_u32(&d->reader);
}

static FLAT uint32_t read_below(Decoder *d, uint32_t end)
{
    uint32_t number = read_number(d);
    return number < end ? number : read_fail(d);
}

static FLAT uint32_t read_optional(Decoder *d)
{
    return read_number(d) - 1;
}

static FLAT Str read_text(Decoder *d)
{
    size_t size = read_number(d);
    if (size > read_left(d))
        size = read_fail(d);
    Str text = {(const char *)d->reader.at, size};
    d->reader.at += size;
    return text;
}

/* Every item takes a byte at least, so a false count cannot claim much memory. */
static FLAT uint32_t read_count(Decoder *d, uint32_t limit, const char *counted)
{
    uint32_t count = read_number(d);
    if (count > limit) {
        d->counted = counted;
        d->count = count;
        d->limit = limit;
    }
    return count > limit || count > read_left(d) ? read_fail(d) : count;
}

/* Makes room for `*count` items, or else sets it to 0. Even an empty array has an address to count from. */
static inline void *read_array(Decoder *d, uint32_t *count, size_t item_size)
{
    void *items = arena_array(d->arena, *count, item_size);
    if (!items)
        *count = read_fail(d);
    return items;
}

static uint32_t *read_numbers(Decoder *d, uint32_t count)
{
    uint32_t *numbers = read_array(d, &count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = read_number(d);
    return numbers;
}

/* How functions, types and globals begin. */
static Str read_symbol(Decoder *d, bool *exported, bool *modified, uint32_t *line, uint64_t *hash)
{
    Str name = read_text(d);
    uint32_t flags = read_below(d, UNIT_FLAGS + 1);
    *exported = flags & UNIT_EXPORTED;
    *modified = flags & UNIT_MODIFIED;
    *line = read_number(d);
    *hash = *exported ? code_read_fixed64(&d->reader) : 0;
    return name;
}

static void read_bounds(Decoder *d, UnitBounds *bounds)
{
    if (d->unit->version < UNIT_BOUNDS_SINCE)
        return;
    bounds->count = read_count(d, LIMIT_BOUNDS, "bounds on one list of type parameters");
    bounds->items = read_array(d, &bounds->count, sizeof *bounds->items);
    for (uint32_t i = 0; i < bounds->count; i++) {
        bounds->items[i].position = read_below(d, LIMIT_TYPE_PARAMETERS);
        bounds->items[i].type = read_number(d);
    }
}

static void read_generics(Decoder *d, Generics *generics, bool declared)
{
    generics->count = read_count(d, LIMIT_TYPE_PARAMETERS, "type parameters");
    if (!generics->count)
        return;
    generics->ordered = read_number(d);
    if ((uint64_t)generics->ordered >> generics->count)
        read_fail(d);
    if (!declared)
        return;
    generics->names = read_array(d, &generics->count, sizeof *generics->names);
    for (uint32_t i = 0; i < generics->count; i++)
        generics->names[i] = read_text(d);
    read_bounds(d, &generics->bounds);
}

static FLAT Member *read_members(Decoder *d, uint32_t *count, bool declared)
{
    Member *members = read_array(d, count, sizeof *members);
    for (uint32_t i = 0; i < *count; i++) {
        members[i].name = read_text(d);
        members[i].type = read_number(d);
        members[i].fallback = declared ? read_optional(d) : NO_INDEX;
        members[i].flags = declared ? read_below(d, (MEMBER_VAR | MEMBER_PRIVATE) + 1) : 0;
    }
    return members;
}

static void read_module(Decoder *d, UnitModule *module)
{
    module->name = read_text(d);
    module->line = read_number(d);
    module->direct = read_below(d, 2);
}

static void read_type(Decoder *d, UnitType *type)
{
    type->kind = (uint8_t)read_below(d, TYPE_KIND_COUNT);
    if (type->kind == TYPE_NAMED)
        type->index = read_number(d);
    if (type->kind == TYPE_PARAMETER) {
        type->index = read_below(d, LIMIT_TYPE_PARAMETERS);
        type->needs = (uint8_t)(type->index + 1);
    }
    uint32_t count = read_count(d, LIMIT_TYPE_SIZE - 1, "types inside one type");
    type->arguments = read_array(d, &count, sizeof *type->arguments);
    type->count = (uint16_t)count;
    for (uint32_t i = 0; i < count; i++) {
        type->arguments[i] = read_below(d, d->earlier_types);
        uint8_t needs = unit_type(d->unit, type->arguments[i])->needs;
        type->needs = needs > type->needs ? needs : type->needs;
    }
    d->earlier_types++;
}

static void read_import(Decoder *d, UnitImport *import)
{
    import->kind = (uint8_t)read_below(d, IMPORT_KIND_COUNT);
    if (import->kind == IMPORT_TYPE)
        import->declaration_kind = (uint8_t)read_below(d, DECLARATION_INTERFACE + 1);
    import->owner = read_optional(d);
    if (import->owner == NO_INDEX)
        import->module = read_number(d);
    import->name = read_text(d);
    read_generics(d, &import->generics, false);
    import->member_count = import->kind == IMPORT_CLOSED
                               ? read_count(d, LIMIT_CASES, "cases in an enum")
                               : read_count(d, LIMIT_OPERANDS, "arguments or fields in an import");
    import->members = read_members(d, &import->member_count, false);
    import->type = read_optional(d);
    import->line = read_number(d);
    import->hash = code_read_fixed64(&d->reader);
}

static void read_use(Decoder *d, UnitUse *use)
{
    use->import = read_below(d, d->unit->imports.count);
    if (d->reader.failed)
        return;
    use->arguments = read_numbers(d, unit_import(d->unit, use->import)->generics.count);
    use->ordered = read_number(d);
    use->line = read_number(d);
    read_bounds(d, &use->bounds);
}

static void read_case(Decoder *d, UnitCase *item)
{
    item->name = read_text(d);
    item->field_count = read_count(d, LIMIT_FIELDS, "fields in a record or case");
    item->fields = read_members(d, &item->field_count, true);
}

static void read_implementation(Decoder *d, UnitImplementation *implementation)
{
    implementation->type = read_number(d);
    implementation->override_count = read_count(d, LIMIT_ROWS, "methods in a type");
    implementation->overrides = read_array(d, &implementation->override_count, sizeof(UnitOverride));
    for (uint32_t i = 0; i < implementation->override_count; i++) {
        implementation->overrides[i].import = read_number(d);
        implementation->overrides[i].function = read_number(d);
    }
}

static void read_declaration(Decoder *d, UnitDeclaration *declaration)
{
    declaration->name =
        read_symbol(d, &declaration->exported, &declaration->open, &declaration->line, &declaration->hash);
    declaration->kind = (uint8_t)read_below(d, DECLARATION_INTERFACE + 1);
    read_generics(d, &declaration->generics, true);
    declaration->case_count = read_count(d, LIMIT_CASES, "cases in an enum");
    declaration->cases = read_array(d, &declaration->case_count, sizeof(UnitCase));
    for (uint32_t i = 0; i < declaration->case_count; i++)
        read_case(d, &declaration->cases[i]);
    declaration->implementation_count = read_count(d, LIMIT_ROWS, "interfaces on a type");
    declaration->implementations =
        read_array(d, &declaration->implementation_count, sizeof(UnitImplementation));
    for (uint32_t i = 0; i < declaration->implementation_count; i++)
        read_implementation(d, &declaration->implementations[i]);
    declaration->compare = read_optional(d);
}

static void read_function(Decoder *d, UnitFunction *function)
{
    function->name =
        read_symbol(d, &function->exported, &function->optional, &function->line, &function->hash);
    function->kind = (uint8_t)read_below(d, FUNCTION_KIND_COUNT);
    function->owner = read_below(d, d->unit->declarations.count + 1) - 1;
    read_generics(d, &function->generics, true);
    function->parameter_count = read_count(d, LIMIT_PARAMETERS, "parameters in a function");
    function->parameters = read_members(d, &function->parameter_count, true);
    function->result = read_number(d);
    if (function->kind == FUNCTION_CLOSURE)
        function->capture_count = read_below(d, function->parameter_count + 1);
    if (function->kind == FUNCTION_C) {
        function->c_library = read_text(d);
        function->c_signature = read_text(d);
    } else if (unit_has_code(function)) {
        function->code = read_text(d);
        function->lines = read_text(d);
    }
}

static void read_global(Decoder *d, UnitGlobal *global)
{
    global->name = read_symbol(d, &global->exported, &global->variable, &global->line, &global->hash);
    global->type = read_number(d);
}

static void read_alias(Decoder *d, UnitAlias *alias)
{
    alias->name = read_text(d);
    alias->module = read_number(d);
    alias->line = read_number(d);
    alias->hash = code_read_fixed64(&d->reader);
}

static void read_string(Decoder *d, Str *string)
{
    *string = read_text(d);
}

static void read_head(Decoder *d, Unit *unit)
{
    unit->name = read_text(d);
    unit->platform = read_text(d);
    unit->source = read_text(d);
    unit->interface_hash = code_read_fixed64(&d->reader);
}

/* Most tags differ in their first letter, which saves a call. */
static inline bool read_is_tag(const char *tag, const char *name)
{
    return tag[0] == name[0] && memcmp(tag, name, UNIT_TAG_SIZE) == 0;
}

/* Returns the section's place in the stored order, from 1; or 0 if its tag is unknown. */
static int read_section(Decoder *d, const char *tag, Unit *unit)
{
    int place = 1;
    if (read_is_tag(tag, UNIT_HEAD_TAG)) {
        read_head(d, unit);
        return place;
    }

#define READ_TABLE(name, table, row)                                                      \
    place++;                                                                              \
    if (read_is_tag(tag, name)) {                                                         \
        unit->table.count = read_count(d, LIMIT_ROWS, #table);                            \
        unit->table.items = read_array(d, &unit->table.count, sizeof *unit->table.items); \
        unit->table.capacity = unit->table.count;                                         \
        for (uint32_t i = 0; i < unit->table.count && !d->reader.failed; i++)             \
            read_##row(d, &unit->table.items[i]);                                         \
        return place;                                                                     \
    }
    UNIT_TABLES(READ_TABLE)
#undef READ_TABLE

#define READ_EXTRA(name, field)                                        \
    place++;                                                           \
    if (read_is_tag(tag, name)) {                                      \
        unit->field = (Str){(const char *)d->reader.at, read_left(d)}; \
        d->reader.at = d->reader.end;                                  \
        return place;                                                  \
    }
    UNIT_EXTRAS(READ_EXTRA)
#undef READ_EXTRA
    return 0;
}

static bool read_refuse(Text *error, const char *format, ...) PRINTF_LIKE(2, 3);

static bool read_refuse(Text *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(error, format, arguments);
    va_end(arguments);
    return false;
}

/* A tag is four letters. NULL if it is not. */
static const char *read_tag(Decoder *d)
{
    const char *tag = (const char *)d->reader.at;
    for (size_t i = 0; i < UNIT_TAG_SIZE; i++)
        if (i >= read_left(d) || (tag[i] | 0x20) < 'a' || (tag[i] | 0x20) > 'z')
            return NULL;
    d->reader.at += UNIT_TAG_SIZE;
    return tag;
}

/* If it is a lazy table, this takes its count and notes where its rows are. */
static bool read_past_rows(Decoder *d, const char *tag, Unit *unit, Reader *rows)
{
    static const char tags[LAZY_TABLE_COUNT][UNIT_TAG_SIZE + 1] = {"TYPE", "IMPT", "USES", "FUNC"};
    uint32_t *counts[] = {&unit->types.count, &unit->imports.count, &unit->uses.count,
                          &unit->functions.count};
    for (LazyTable table = 0; table < LAZY_TABLE_COUNT; table++) {
        if (read_is_tag(tag, tags[table])) {
            *counts[table] = read_number(d);
            rows[table] = d->reader;
            return true;
        }
    }
    return false;
}

static uint32_t read_fixed32_at(Str bytes, size_t offset)
{
    const uint8_t *at = (const uint8_t *)bytes.bytes + offset;
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static bool read_sections(Arena *arena, Str bytes, Unit *unit, Reader *rows, Text *error)
{
    *unit = (Unit){.bytes = bytes, .version = read_fixed32_at(bytes, UNIT_VERSION_AT)};
    Decoder file = {.reader =
                        code_reader(str_slice(bytes, UNIT_HEADER_SIZE, bytes.size - UNIT_CHECKSUM_SIZE))};
    for (int last = 0; read_left(&file);) {
        const char *tag = read_tag(&file);
        Decoder d = {.reader = code_reader(read_text(&file)), .arena = arena, .unit = unit};
        if (!tag || file.reader.failed || (!last && !read_is_tag(tag, UNIT_HEAD_TAG)))
            return read_refuse(error, "malformed unit: a section has a bad tag or size");
        if (rows && read_past_rows(&d, tag, unit, rows))
            continue;
        int place = read_section(&d, tag, unit);
        if (arena->failed)
            return false;
        if (!place && tag[0] >= 'a')
            continue;
        if (!place)
            return read_refuse(error, "it needs a newer runtime: the section %.4s is unknown here", tag);
        if (d.counted)
            return read_refuse(error, "it has %u %s, and the limit is %u", (unsigned)d.count, d.counted,
                               (unsigned)d.limit);
        if (place <= last)
            return read_refuse(error, "malformed unit: the section %.4s is out of order", tag);
        if (d.reader.failed || read_left(&d))
            return read_refuse(error, "malformed unit: the section %.4s cannot be decoded", tag);
        last = place;
    }
    return true;
}

static bool read_looks_like_text(Str bytes)
{
    for (size_t i = 0; i < bytes.size && i < 512; i++) {
        unsigned char byte = (unsigned char)bytes.bytes[i];
        if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r')
            return false;
    }
    return true;
}

bool unit_has_magic(Str bytes)
{
    /* The first half is enough: a conversion of line ends changes only the second. */
    size_t size = bytes.size < UNIT_MAGIC_SIZE / 2 ? bytes.size : UNIT_MAGIC_SIZE / 2;
    return size && memcmp(bytes.bytes, UNIT_MAGIC, size) == 0;
}

static bool read_magic(Str bytes, Text *error)
{
    if (!bytes.size)
        return read_refuse(error, "the file is empty");
    if (!unit_has_magic(bytes) && read_looks_like_text(bytes))
        return read_refuse(error, "it is text, not a compiled unit; compile a source with langc first");
    if (!unit_has_magic(bytes))
        return read_refuse(error, "it is not a compiled unit, or its first bytes are damaged");
    if (bytes.size < UNIT_VERSION_AT + 4)
        return read_refuse(error, "it is cut short, inside its header");
    if (memcmp(bytes.bytes, UNIT_MAGIC, UNIT_MAGIC_SIZE) != 0)
        return read_refuse(error, "it is damaged, as by a conversion of line ends; copy it as binary");
    return true;
}

/* The version comes before all else, since a later format may change everything after it. */
static bool read_header(Str bytes, Text *error)
{
    if (!read_magic(bytes, error))
        return false;
    uint32_t version = read_fixed32_at(bytes, UNIT_VERSION_AT);
    if (version > UNIT_FORMAT_VERSION)
        return read_refuse(
            error, "it has format version %u, and this runtime reads up to version %d; use a newer one",
            (unsigned)version, UNIT_FORMAT_VERSION);
    if (bytes.size < UNIT_HEADER_SIZE + UNIT_CHECKSUM_SIZE)
        return read_refuse(error, "it is cut short, inside its header");
    if (bytes.size > LIMIT_UNIT_SIZE)
        return read_refuse(error, "it is larger than the limit of %d MiB for a unit", LIMIT_UNIT_SIZE >> 20);
    uint32_t size = read_fixed32_at(bytes, UNIT_SIZE_AT);
    if (bytes.size != size)
        return read_refuse(error, "it is %s: it has %u bytes, and its header says %u",
                           bytes.size < size ? "cut short" : "damaged", (unsigned)bytes.size, (unsigned)size);
    Reader checksum = code_reader(str_slice(bytes, size - UNIT_CHECKSUM_SIZE, size));
    if (code_read_fixed64(&checksum) != hash_bytes(bytes.bytes, size - UNIT_CHECKSUM_SIZE, 0))
        return read_refuse(error, "it is damaged: its checksum does not match");
    return version > 0 || read_refuse(error, "malformed unit: there is no format version 0");
}

bool unit_read(Arena *arena, Str bytes, bool trusted, Unit *unit, Text *error)
{
    *unit = (Unit){0};
    if (!trusted && !read_header(bytes, error))
        return false;
    return read_sections(arena, bytes, unit, NULL, error) && unit_derive(arena, unit) &&
           (trusted || unit_check(arena, unit, error));
}

bool unit_read_but_rows(Arena *arena, Str bytes, Unit *unit, Reader rows[LAZY_TABLE_COUNT])
{
    return read_sections(arena, bytes, unit, rows, NULL);
}

void unit_read_row(Arena *arena, const Unit *unit, LazyTable table, Reader *reader, void *row)
{
    Decoder d = {.reader = *reader, .arena = arena, .unit = unit, .earlier_types = unit->types.count};
    if (table == LAZY_TYPES)
        read_type(&d, row);
    else if (table == LAZY_IMPORTS)
        read_import(&d, row);
    else if (table == LAZY_USES)
        read_use(&d, row);
    else
        read_function(&d, row);
    *reader = d.reader;
}

Str unit_peek_name(Str bytes)
{
    if (bytes.size < UNIT_HEADER_SIZE || !str_starts_with(bytes, STR(UNIT_MAGIC)))
        return STR("");
    Decoder file = {.reader = code_reader(str_slice(bytes, UNIT_HEADER_SIZE, bytes.size))};
    const char *tag = read_tag(&file);
    Decoder head = {.reader = code_reader(read_text(&file))};
    Str name = read_text(&head);
    return tag && read_is_tag(tag, UNIT_HEAD_TAG) && unit_is_module_name(name) ? name : STR("");
}
