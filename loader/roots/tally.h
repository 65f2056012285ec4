/* The rights that some units reach, with all that they import, as `langobjinfo` shows them. */
#ifndef LOADER_ROOTS_TALLY_H
#define LOADER_ROOTS_TALLY_H

#include "loader/roots/reach.h"
#include "loader/roots/root.h"

typedef struct {
    Reach reach;
    Scope *scope;
    Rights *rights; /* by ReachModule.number; NULL if there were too many modules to tell */
    Rights total;
} Tally;

/* The files are of `scope`, and those that cannot be read are passed over. The arena must never fail. */
void tally_units(Tally *tally, Arena *arena, Scope *scope, const RootUnits *files);

/* These append lines for a listing, or members for a JSON object, each after a comma. With an empty `module`
 * they tell of all the units, and name each call, and each module that was not at hand. */
void tally_text(Tally *tally, Str module, Text *out);
void tally_json(Tally *tally, Str module, Text *out);

#endif
