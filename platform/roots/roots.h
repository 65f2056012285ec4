/* Where a program's units are found: its own root, then each -L, then LANGRUN_PATH. A root on disk is a
 * folder, a tarball (gzipped or not) or a packed executable. */
#ifndef PLATFORM_ROOTS_ROOTS_H
#define PLATFORM_ROOTS_ROOTS_H

#include "loader/roots/packages.h"
#include "loader/unit/embedded.h"
#include "platform/file.h"

typedef enum { ROOTS_UNIT, ROOTS_FOLDER, ROOTS_TARBALL, ROOTS_EXECUTABLE } RootsKind;

/* Start one as `(Roots){.arena.allocator = allocator}`, and do not move it. Its functions fail as
 * loader/roots/root.h describes. */
typedef struct {
    Arena arena;
    VECTOR(Root *) list;          /* in the order of the search; the program's is first */
    RootsKind kind;               /* what roots_open was given */
    RootUnit unit;                /* ROOTS_UNIT: that unit */
    Str unopened;                 /* the entries of LANGRUN_PATH that no search has reached */
    const EmbeddedUnit *shelf[2]; /* after roots_open_self in a small runtime: its `std` */
    struct RootsHeld *held;
} Roots;

/* Opens the program's root, given a unit, folder, tarball or packed executable, told apart by content. A
 * unit's root is the folder that holds it (for `net.feed`, the one above), and it is the root's entry. For
 * the others, root_choose_entry finds one if there is no manifest. */
bool roots_open(Roots *roots, const char *path, Text *error);
/* Opens a folder as the root of the module `entry`. `prefix` is empty, or ends with a separator. */
bool roots_open_folder(Roots *roots, Str prefix, Str entry);
/* Opens the program that is attached to the running executable. Unless `tie` is 0, it must be the one with
 * that packed_tie. */
bool roots_open_self(Roots *roots, uint64_t tie, Text *error);

/* Adds a folder or archive, as -L does. */
bool roots_add(Roots *roots, const char *path, Text *error);
/* Adds the absolute entries of LANGRUN_PATH. Each is opened when a search first reaches it, and skipped if it
 * does not exist. */
bool roots_add_environment(Roots *roots);

/* Tells `packages` of the roots from `first` on, as packages_add_root does. A program that lists its needs
 * gains none from a later root that is a package: that is only offered. */
bool roots_add_needs(Roots *roots, uint32_t first, Packages *packages, Text *error);
/* A PackagesSeek, whose context is the Roots. It opens all of LANGRUN_PATH. */
bool roots_seek_package(void *roots, const Scope *wanted, Root **best, Text *error);

/* Finds a module's most specific variant, for the system with the tag `platform`, in the first root that has
 * one. It looks no further, so hidden copies cost nothing. */
RootStatus roots_find(Roots *roots, Str module, Str platform, RootUnit *unit, Text *error);
/* For wording a refusal: appends the origins of the copies that what roots_find gives is hiding. */
void roots_hidden(Roots *roots, Str module, Str platform, RootPaths *origins);
/* For wording a refusal, after ROOT_ABSENT: appends where the module was sought, and any file that differs
 * only in case or is for other systems. One line, without its end. */
void roots_explain_absence(Roots *roots, Str module, Str platform, Text *out);

void roots_close(Roots *roots);

#endif
