/* The linker, which its caller drives. It opens no file and calls nothing back.
 *
 *     link_entry(linker, bytes, origin);            or link_require(linker, name); either may be repeated
 *     while (link_next(linker, &request))
 *         link_supply(linker, bytes, origin);       or link_missing(linker, where)
 *     link_finish(linker, &problems);
 *
 * That is one attempt. It either appends its modules to Program.modules, in the order of their
 * initialisers, or leaves the program as it was; then another may follow. No step reports a failure, even
 * of memory: link_finish reports them all. Units' bytes are borrowed for as long as the program lasts, or
 * until their attempt has failed. Every other argument is copied. */
#ifndef LOADER_LINK_LINK_H
#define LOADER_LINK_LINK_H

#include "loader/link/program.h"
#include "loader/unit/embedded.h"
#include "loader/unit/variant.h"

typedef struct Linker Linker;

typedef struct {
    Str system; /* picks the variants, as variant_tags takes it */
    /* Where `std.*` comes from. The first table must hold std.core; the second may be NULL. */
    const EmbeddedUnit *libraries[2];
    const EmbeddedUnit *tool_units; /* more of `std`, which only a command has; may be NULL */
    bool sees_private;  /* lets modules use what others do not export, as the REPL's and the debugger's do */
    bool safe;          /* refuse unsafe units outside `std` */
    bool check_library; /* trust no embedded unit: check its tables and bind it at once, as any other */
    Scope *scope; /* the program's, which must last; NULL for one that needs no package. It cannot change. */
} LinkOptions;

/* `program` is zeroed but for its arena's allocator. The linker lives in that arena, and sets Program.bind
 * and Program.verify. NULL when out of memory. */
Linker *link_new(Program *program, const LinkOptions *options);
/* The caller may change these between attempts. */
LinkOptions *link_options(Linker *linker);

/* Adds a unit under the name that it gives itself. Returns that name, or nothing if the unit is refused. */
Str link_entry(Linker *linker, Str bytes, Str origin);
/* Adds a module by name, unless it is linked already. */
void link_require(Linker *linker, Str name);
/* The same for a name as another scope than the program's would import it. */
void link_require_in(Linker *linker, Scope *scope, Str name);

typedef struct {
    Str name;               /* a valid module name, never in `std`, so it is safe as part of a path */
    Scope *scope;           /* where it is to be sought */
    const Module *importer; /* NULL after link_require */
    uint32_t line;
} LinkRequest;

/* The module that is needed next; false when there is none. It repeats a request until it is answered. */
bool link_next(Linker *linker, LinkRequest *request);
/* `origin` names the file in messages. */
void link_supply(Linker *linker, Str bytes, Str origin);
/* `detail` is empty, or lines for the refusal: where it was sought, or why it could not be read. */
void link_missing(Linker *linker, Str detail);

/* The next five are optional, between the last request and link_finish. */

/* Binds every import. False if the attempt is bound to fail. If true, type_of_unit works on its modules. */
bool link_bind(Linker *linker);
/* The modules that the attempt has read. */
Module *const *link_pending(const Linker *linker, uint32_t *count);
/* Adds a problem of the caller's, such as a missing C library. It reads `SOURCE:LINE text`. */
void link_problem(Linker *linker, const Module *module, uint32_t line, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Says that a later root has another copy of a module. Only a refusal shows it, so it need only be sought
 * once link_bind has failed. */
void link_hidden(Linker *linker, Str name, Str origin);

typedef struct {
    const Module *module; /* that has the problem, or NULL */
    uint32_t line;
    const Module *found; /* that fell short of an import, or NULL */
    Str text;            /* lines, without the last one's end */
    Str reasons;         /* the part of `text` that says what has changed, or all of it */
} LinkProblem;

/* Gives one of the attempt's problems so far, counting from 0; false past the last. */
bool link_read_problem(const Linker *linker, uint32_t index, LinkProblem *problem);

typedef enum { LINK_DONE, LINK_REFUSED, LINK_OUT_OF_MEMORY } LinkStatus;

/* Ends the attempt; requests that are still open count as missing. On refusal it appends every problem to
 * `problems`, as indented lines to put under a heading such as `langrun: cannot link app.bc`. */
LinkStatus link_finish(Linker *linker, Text *problems);

/* Appends lines as link_finish does those of a problem. */
void link_indent(Str lines, Text *out);

/* A module of the program, or of the attempt in progress, by the name that the program's scope has for it;
 * NULL if there is none. */
Module *link_module(const Linker *linker, Str name);
/* The same by the name that another scope has for it. */
Module *link_module_in(const Linker *linker, Scope *scope, Str name);
/* Finds a declaration, exported or not, following re-exports. Returns its module, or NULL. */
Module *link_find(Module *module, Str name, Symbol *symbol);
/* The function that a module's declaration has under `name`, exported or not; else NO_INDEX. */
uint32_t link_find_method(const Module *module, uint32_t declaration, Str name);

#endif
