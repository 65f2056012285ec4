/* Scopes: the program, each of its packages at one major version, and each plug-in. A module is known by its
 * scope and its name, so what an import means follows from the importer's scope, with no search:
 *
 *     semver, semver.range    in the package `semver`, if the scope needs one of that name
 *     semver@1.util           the module `util` of semver 1.x.y, which some chain of needs must lead to
 *     util                    in the scope itself
 *
 * The second form is a *full name*. No source can write one. The compiler stores it for a module that the
 * source could not import, but whose types it meets. Scopes hold nothing of a linker, so several may share
 * them. */
#ifndef LOADER_LINK_SCOPE_H
#define LOADER_LINK_SCOPE_H

#include "base/table.h"
#include "loader/link/rights.h"

typedef struct {
    uint32_t major, minor, patch;
} PackageVersion;

#define VERSION_FORMAT "%u.%u.%u"
#define VERSION_ARG(version) (unsigned)(version).major, (unsigned)(version).minor, (unsigned)(version).patch

/* Negative, zero or positive. */
int scope_compare_versions(PackageVersion a, PackageVersion b);
/* Takes a part of a version from the front of `text`: up to nine digits, with no needless zero. */
bool scope_take_number(Str *text, uint32_t *number);
/* Whether it is one lower-case identifier of up to 64 bytes, other than `std`. */
bool scope_is_package_name(Str name);

typedef struct Scope Scope;

typedef struct {
    Str name;
    PackageVersion version; /* the least that will do, of that major */
    Rights may;
    Scope *scope; /* NULL in a manifest */
} ScopeNeed;

typedef enum { SCOPE_PROGRAM, SCOPE_PACKAGE, SCOPE_PLUGIN } ScopeKind;

/* A zeroed Scope is a program that needs no package. A package has only its name and its major version until
 * it is opened, which whoever drives the linker does before supplying its first module. */
struct Scope {
    ScopeKind kind;
    Str name; /* a program may have none; a plug-in's is its path */
    PackageVersion version;
    struct Root *root; /* has its assets and C libraries, and a package's units; NULL until it is opened */
    VECTOR(ScopeNeed) needs;
    Table need_positions; /* by name */
    /* The rights that it lacks: by the limit on a program, or as a plug-in is loaded. A package's follow from
     * the needs that lead to it, and are noted here only if it loads plug-ins. */
    Rights denied;
    Table lenders; /* of a plug-in: for each module that it imports but does not own, a Scope */
};

/* It must not have a need of that name already. */
bool scope_add_need(Scope *scope, Arena *arena, ScopeNeed need);
/* The need whose package exports `module`, or NULL. */
const ScopeNeed *scope_need_for(const Scope *scope, Str module);
/* Whether the module is one that a package of this name exports: that name, or one under it. */
bool scope_exports(Str package, Str module);

/* The scope for whose import `from`'s stands: itself, unless it is a plug-in that is lent the module. */
Scope *scope_lender(Scope *from, Str module);

/* A name taken apart. `package` is empty unless it is a full name. */
typedef struct {
    Str package, module;
    uint32_t major;
} ScopedName;

ScopedName scope_split_name(Str name);
/* The scope in which `*name`, as `from` uses it, is sought; `*name` is left as the module's own. NULL for a
 * full name that no needs lead to, or when `scratch` fails. Unless NULL, `*steps` is charged for the search.
 */
Scope *scope_resolve(Scope *from, Str *name, Arena *scratch, uint64_t *steps);
/* The reverse: appends the name by which `from` knows a module of `home`, which is NULL for one of `std`. */
void scope_write_name(const Scope *from, const Scope *home, Str module, Text *out);
/* How messages name one of its sources: `semver-1.4.0/util.src` in a package. */
Str scope_source(const Scope *scope, Arena *arena, Str source);
/* Appends `semver 1.4.0`, `the plug-in shout.bc` or `the program`. */
void scope_describe(const Scope *scope, Text *out);

#endif
