/* Entries: texts that are compiled while a program runs, and join it as modules `_1`, `_2` and so on. An
 * entry imports the names that it mentions from where they were declared, and may use private ones. The REPL
 * makes one of each thing that is typed, and the debugger of each expression. */
#ifndef TOOLS_REPL_ENTRY_H
#define TOOLS_REPL_ENTRY_H

#include "compiler/syntax/parser.h"
#include "host/probe.h"

/* Start one with `host`, and an arena that never fails. */
typedef struct {
    LangVm *host;
    Arena arena;
    bool sees_all; /* the private names of every module outside `std`, and not only those of entries */
    unsigned count;
    Str newest;    /* the module */
    Table aliases; /* as CompileOptions has them */
} Entries;

/* What an entry may mention. A zeroed one has nothing. */
typedef struct {
    Table imports; /* by name: the `import` that gives it */
    Scope *scope;  /* that the modules are named in; NULL for the program's */
} EntryNames;

/* The path by which an entry imports what `scope` calls `module`. That may be private to a package, or have a
 * name such as `my-tool`. */
Str entry_alias(Entries *entries, Scope *scope, Str module);
/* Adds what a source's imports bind. */
void entry_learn_imports(Entries *entries, EntryNames *names, const Ast *ast);
/* Adds what a module declares. */
void entry_learn_module(Entries *entries, EntryNames *names, const Module *home);

/* Compiles `text` between `head` and `tail`, which may be empty, and links it as Entries.newest. It is for
 * the caller to load that. On failure it appends the errors, with their places in `text`. */
bool entry_add(Entries *entries, const EntryNames *names, Str head, SourceFile text, Str tail, Text *errors);

/* Calls `found` with each name that a pattern binds. */
void entry_visit_binders(const Node *pattern, void (*found)(void *context, Str name), void *context);

#endif
