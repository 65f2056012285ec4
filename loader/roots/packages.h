/* The packages of one program: it makes their scopes, and gives each its root when a module of it is first
 * wanted. So a package that nothing imports costs only its line in a manifest. Its functions fail as
 * loader/roots/root.h describes. */
#ifndef LOADER_ROOTS_PACKAGES_H
#define LOADER_ROOTS_PACKAGES_H

#include "loader/roots/root.h"

/* Calls packages_consider for each root that may have the package. */
typedef bool PackagesSeek(void *context, const Scope *wanted, Root **best, Text *error);

/* Start one zeroed but for its first three fields, and do not move it. */
typedef struct {
    Arena *arena;
    PackagesSeek *seek;
    void *context;
    Scope program;
    VECTOR(Scope *) scopes; /* each that an open scope needs, in the order of their first mention */
    Table known;            /* the same, by the bytes of their name and major version */
} Packages;

/* Gives the program the needs of a manifest, and its name if it has none. A package that it needs already
 * keeps the rights that both allow. `origin` names the manifest's owner in a message. */
bool packages_add_needs(Packages *packages, const Manifest *manifest, Str origin, Text *error);
/* The same for a root that is offered to the program. If that is a library package, the program comes to need
 * it instead, with every right, and it is set Root.apart. */
bool packages_add_root(Packages *packages, Root *root, Text *error);

/* Has a scope of another Packages serve for the package of its name and major version. */
void packages_share(Packages *packages, Scope *scope);

/* Makes `*best`, which starts as NULL, the newer of itself and what `root` has of the package: all of it, or
 * a folder under ROOT_PACKAGES. Of equals it keeps the first. */
bool packages_consider(Root *root, const Scope *wanted, Root **best, Text *error);

/* These take a package's scope. With ROOT_ABSENT too they append a line that says why. */

/* Gives it its root, version and needs, unless it has them. */
RootStatus packages_open(Scope *scope, Text *error);
/* Opens it, and does as root_find. */
RootStatus packages_find(Scope *scope, Str module, Str system, RootUnit *unit, Text *error);

/* Opens every package that the program needs, at any depth. One that is absent stays without a root. */
bool packages_open_all(Packages *packages, Text *error);
/* For wording a refusal: if another package has a module that `scope` lacks, appends a clause that says why
 * `scope` cannot import it. */
void packages_explain_absence(Packages *packages, const Scope *scope, Str module, Text *out);
/* If `root` is a package, but the program has opened another version in its place, appends a line that says
 * why, and is true. With `or_same`, another copy of the same version counts too. */
bool packages_explain_unused(const Packages *packages, const Root *root, bool or_same, Text *out);

#endif
