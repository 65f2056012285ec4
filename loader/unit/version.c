/* Which version of the format brought each thing that a table can hold. instructions.def says it for code. */
#include "base/compact.h"
#include "loader/unit/format.h"

/* clang-format off */
static const uint8_t type_since[] = {
    [TYPE_BOOL] = 1, [TYPE_INT] = 1, [TYPE_FLOAT] = 1, [TYPE_STRING] = 1, [TYPE_BYTES] = 1, [TYPE_LIST] = 1,
    [TYPE_OPTION] = 1, [TYPE_TUPLE] = 1, [TYPE_FUNCTION] = 1, [TYPE_NAMED] = 1, [TYPE_PARAMETER] = 1,
    [TYPE_NEVER] = 2,
};

static const struct {
    uint8_t since, on_interface; /* the second is for an owner that is an interface */
} import_since[] = {
    [IMPORT_TYPE]       = {1, 1},
    [IMPORT_CALL]       = {1, 1},
    [IMPORT_HOLD]       = {1, 1},
    [IMPORT_GET_GLOBAL] = {1, 1},
    [IMPORT_SET_GLOBAL] = {1, 1},
    [IMPORT_GET_FIELD]  = {1, 1},
    [IMPORT_SET_FIELD]  = {1, 1},
    [IMPORT_CONSTRUCT]  = {1, 1},
    [IMPORT_MATCH]      = {1, 1},
    [IMPORT_CLOSED]     = {1, 1},
    [IMPORT_TEST]       = {1, 2},
    [IMPORT_CONVERT]    = {1, 2},
    [IMPORT_IMPLEMENT]  = {1, 1},
    [IMPORT_COPY]       = {2, 2},
};
/* clang-format on */

_Static_assert(COUNT_OF(type_since) == TYPE_KIND_COUNT && COUNT_OF(import_since) == IMPORT_KIND_COUNT,
               "a new kind needs its version");

/* The version since which an interface may list others. */
enum { LISTING_SINCE = 2 };

static void version_need(uint32_t *version, bool used, uint32_t since)
{
    if (used && since > *version)
        *version = since;
}

/* The code is not read: each instruction past version 1 is valid only with a bound or an import as new. */
uint32_t unit_lowest_version(const Unit *unit)
{
    uint32_t version = 1;
    for (uint32_t i = 0; i < unit->types.count; i++)
        version_need(&version, true, type_since[unit->types.items[i].kind]);
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = &unit->imports.items[i];
        bool on_interface = import->owner < unit->imports.count &&
                            unit->imports.items[import->owner].declaration_kind == DECLARATION_INTERFACE;
        version_need(&version, true, import_since[import->kind].since);
        version_need(&version, on_interface, import_since[import->kind].on_interface);
    }
    for (uint32_t i = 0; i < unit->uses.count; i++)
        version_need(&version, unit->uses.items[i].bounds.count, UNIT_BOUNDS_SINCE);
    for (uint32_t i = 0; i < unit->functions.count; i++)
        version_need(&version, unit->functions.items[i].generics.bounds.count, UNIT_BOUNDS_SINCE);
    for (uint32_t i = 0; i < unit->declarations.count; i++) {
        const UnitDeclaration *declaration = &unit->declarations.items[i];
        version_need(&version, declaration->generics.bounds.count, UNIT_BOUNDS_SINCE);
        version_need(&version,
                     declaration->kind == DECLARATION_INTERFACE && declaration->implementation_count,
                     LISTING_SINCE);
    }
    return version;
}
