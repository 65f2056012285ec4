/* Platform variants: which bodies of a module suit a system. */
#include "loader/unit/variant.h"

#define VARIANT_ROW(tag, wider) {tag, wider},

typedef struct {
    char tag[8], wider[8];
} VariantRow;

static const VariantRow variants[] = {VARIANT_TAGS(VARIANT_ROW, VARIANT_ROW){"", ""}};

Str variant_system(uint32_t position)
{
    static const VariantRow systems[] = {VARIANT_TAGS(VARIANT_ROW, VARIANT_SKIP)};
    return str_from(systems[position].tag);
}

Str variant_tag(uint32_t position)
{
    return str_from(variants[position].tag);
}

uint32_t variant_tags(Str system, Str tags[VARIANT_MAX_TAGS])
{
    uint32_t count = 0;
    /* A wider tag always comes later in the table, so one pass follows the whole chain. */
    for (uint32_t i = 0; i < VARIANT_TAG_COUNT; i++) {
        if (str_equal(system, variant_tag(i))) {
            tags[count++] = variant_tag(i);
            system = str_from(variants[i].wider);
        }
    }
    if (system.size)
        return 0;
    tags[count++] = STR("");
    return count;
}

int variant_rank(Str system, Str tag)
{
    Str tags[VARIANT_MAX_TAGS];
    uint32_t count = variant_tags(system, tags);
    for (uint32_t i = 0; i < count; i++)
        if (str_equal(tags[i], tag))
            return (int)i;
    return -1;
}

const EmbeddedUnit *variant_embedded(const EmbeddedUnit *table, Str name, Str system)
{
    const EmbeddedUnit *best = NULL;
    int best_rank = VARIANT_MAX_TAGS;
    for (; table && table->name; table++) {
        int rank =
            str_equal(name, str_from(table->name)) ? variant_rank(system, str_from(table->platform)) : -1;
        if (rank >= 0 && rank < best_rank) {
            best = table;
            best_rank = rank;
        }
    }
    return best;
}
