/* A probe is a unit that uses all of a module's interface, in every way that a client could. If it links
 * with a later version, every client does; so `langobjinfo --diff` repeats no rule of the linker's. */
#ifndef TOOLS_DIFF_PROBE_H
#define TOOLS_DIFF_PROBE_H

#include "loader/link/link.h"

typedef struct {
    Module *home;
    Str name;
} ProbedType;

/* Start one zeroed but for `program`, the old version, which is bound and whose arena never fails. */
typedef struct {
    Program *program;
    Module *module;
    Unit unit;
    uint32_t line;     /* given to each row that is added, so that a problem leads back to its export */
    UnitBounds bounds; /* those of the export in hand */
    Table modules, declarations, types; /* rows by what they stand for */
    VECTOR(ProbedType) named;           /* each declared type that it names */
} Probe;

/* The name by which a client of either version would know a module: a full one if it is a package's. */
Str probe_name(Arena *arena, const Module *module);

void probe_begin(Probe *probe, Module *module, Str name);
/* Names a type, and does nothing with it. */
void probe_name_type(Probe *probe, Module *home, uint32_t declaration);
/* Uses a function, method, global or type, which `home` declares. A type's methods are not included. */
void probe_use(Probe *probe, Module *home, Symbol symbol);
/* Calls an interface's default method on a record that also lists the interface `other`. False if it cannot,
 * because either has an interface for a bound. */
bool probe_two_interfaces(Probe *probe, Module *home, uint32_t method, Module *other_home, uint32_t other);
/* The unit's bytes, in the program's arena. */
Str probe_finish(Probe *probe);

/* A unit with nothing but the types that `importers` expect of the module `name`: it stands in for a
 * dependency that is not at hand. */
Str probe_stand_in(Arena *arena, Str name, Module *const *importers, uint32_t count);

#endif
