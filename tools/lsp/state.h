/* The engine of the language server. The Lang modules of this folder speak the protocol, and put queries to
 * it through engine.src. It keeps each module's text, unit and diagnostics, and nothing else for long: a
 * query analyses its module afresh, which takes less than keeping an index up to date would.
 *
 * Paths are absolute, with `/` between their names. A folder's ends with one. */
#ifndef TOOLS_LSP_STATE_H
#define TOOLS_LSP_STATE_H

#include "compiler/analysis/outline.h"
#include "compiler/analysis/position.h"
#include "compiler/build/catalog.h"
#include "loader/roots/manifest.h"

typedef struct Document Document;
typedef VECTOR(Document *) Documents;

/* A project, or a package that one needs. */
typedef struct {
    Scope scope; /* first, so that a need leads to the rest */
    Str folder;
    Manifest manifest;
    Text tarballs;     /* its last published one, if any; then those that it needs, each after a NUL */
    uint64_t compared; /* stands for the interfaces that were last compared with that */
} EditedPackage;

/* A module that an analysis sought, and how it was then. */
typedef struct {
    Str name;
    Document *found;                    /* NULL if it was missing, or was part of a cycle */
    uint64_t interface, types, edition; /* as in its Outcome */
} Dependency;

/* A diagnostic that comes of comparing whole modules. It goes by name, so it keeps its place during edits. */
typedef struct {
    Str path; /* as in outline.h */
    Str message;
} ModuleMark;

typedef enum { MARK_VARIANT, MARK_BREAKING, MARK_KIND_COUNT } ModuleMarkKind;

typedef struct {
    Arena arena;
    VECTOR(ModuleMark) list;
} ModuleMarks;

/* What the last analysis of a module left. */
typedef struct {
    Arena arena;
    VECTOR(Dependency) dependencies;
    Str bytes; /* of its unit; empty if it has none */
    Unit unit;
    uint64_t edition; /* the hash of those */
    uint64_t types;   /* the hash of its types and re-exports */
    bool whole;
    bool half_typed; /* it has a syntax error */
    bool outdated;   /* its interface still holds, but its bodies must be checked again */
} Outcome;

/* A source file, or a unit that has none. One that has gone stays, without text. */
struct Document {
    Str path;
    Text text;
    bool present;
    bool open;     /* the editor has its text */
    bool provided; /* its text is std's own, which `lang` holds */
    bool watched;  /* the editor wants its diagnostics, even while it is closed */
    bool compiled; /* it is a unit */

    /* What its path, its `module` line and its imports say. */
    Text name;
    Text imports; /* but for those of std; each is followed by a NUL */
    Str stem, platform;
    Str home;       /* the folder where its imports are sought */
    bool misplaced; /* its path does not end as its name does */
    bool standard;
    bool varies;
    Document *main; /* the first file of its module: itself, but in a large module of std */

    /* The rest is kept only by `main`. */
    bool edited;
    Outcome last;
    uint64_t verified;  /* the Server.epoch in which `last` was found to hold */
    uint64_t saves;     /* Server.saves when it was analysed */
    bool waiting;       /* for its imports to be brought up to date */
    Document *importer; /* meanwhile */
    size_t next_import;
    Arena outline_arena;
    bool outlined;
    Outline outline;
    Source source; /* that the outline's spans are in */
    ModuleMarks marks[MARK_KIND_COUNT];

    /* Each file's own again. */
    Text diagnostics; /* as rows of a reply */
    bool published;   /* the editor may be showing some */
    bool unpublished; /* it has not been told of the latest */
};

typedef struct {
    Workspace workspace; /* first, so that its functions can find the rest */
    Arena arena;
    Documents documents;
    Table by_path;
    VECTOR(EditedPackage *) packages;
    VECTOR(Str) includes;
    Str copies; /* the folder where packages are unpacked */

    Arena listings; /* for `catalog`, until the next change */
    Catalog catalog;
    Arena layout; /* for `resolved`, until files may have come or gone */
    Table resolved;

    uint64_t epoch;     /* counts changes */
    uint64_t saves;     /* counts the times that the disk was read again */
    Document *latest;   /* that was opened or edited */
    uint64_t compared;  /* the epoch in which the marks were made */
    bool put_off;       /* some module has been left outdated, for an importer not to wait */
    uint64_t settling;  /* the epoch that follows that, in which nothing is put off */
    Document *current;  /* whose imports are being sought */
    Outcome *recording; /* notes them, unless the analysis is only for a query */
    Text reply, refusal;
} Server;

typedef struct {
    Server *server;
    Str path;
    Document *document; /* for a query about one */
    EditorPosition start, end;
    Str text;
} Query;

/* document.c */

/* Makes it, and reads it from the disk, if it is new. */
Document *document_get(Server *server, Str path);
/* Call this after changing its text. */
void document_changed(Server *server, Document *document);
/* Parses a module. */
void document_parse(Server *server, Document *main, ModuleAnalysis *analysis);
/* It lasts until the module is edited. */
const Outline *document_outline(Server *server, Document *main);
void document_forget_layout(Server *server);
void document_list(const Workspace *workspace, const char *folder, Arena *arena, RootPaths *names);
void document_free(Document *document);
void query_open(const Query *query);
void query_edit(const Query *query);
void query_close(const Query *query);
void query_watch(const Query *query);
void query_unwatch(const Query *query);
void query_provide(const Query *query);
void query_refresh(const Query *query);

/* resolve.c */

/* NULL if it lies in none. */
EditedPackage *resolve_package(const Server *server, const Document *document);
/* The module that a name means in `from`; of its variants, the one for this system. NULL if there is none.
 * For std this is the source, though analyses use the units that `lang` holds. */
Document *resolve_module(Server *server, Document *from, Str name);
/* Any variant of a module of std; NULL if there is none of that name. */
const EmbeddedUnit *resolve_embedded(const Server *server, Str name);
/* Appends why an import cannot be served. */
void resolve_explain(Server *server, Document *from, Str name, Text *reason);
/* Those of the known modules that `from` could import. */
Documents resolve_importable(Server *server, Document *from, Arena *arena);
void query_plan(const Query *query);
void query_copies(const Query *query);
void query_include(const Query *query);

/* update.c */

/* Brings a module up to date, after the interfaces of those that it imports. Returns whether any had to be
 * analysed. */
bool update_module(Server *server, Document *main);
/* Brings a module's imports up to date, and opens an analysis of it. That must be closed before the next. */
void update_and_open(Server *server, Document *main, ModuleAnalysis *analysis);
/* The same, and checks it. */
void update_and_analyse(Server *server, Document *main, ModuleAnalysis *analysis);
void query_step(const Query *query);

/* compare.c */

/* Compares variants with each other, and libraries with their last versions. Every module is up to date. */
void compare_all(Server *server);
/* Appends a module's marks as diagnostics. */
void compare_write_marks(Server *server, Document *main, Text *out);
void query_published(const Query *query);

/* reply.c. A reply is a run of fields, each of which ends with a NUL. */

/* The severities of the protocol. */
enum { REPLY_ERROR = 1, REPLY_WARNING = 2 };

void reply_exact(Text *out, Str text);
/* For text that is only shown: what is not UTF-8, or would act on a terminal, becomes `?`. */
void reply_text(Text *out, Str text);
void reply_number(Text *out, uint32_t number);
void reply_range(Text *out, Source *source, SourceSpan span);
/* The path of the file that a span of a module is in, then its range. */
void reply_location(Text *out, Source *source, SourceSpan span);
/* The offset of a position of the query's file, in the source of its module. */
uint32_t query_offset(const Query *query, const Source *source, EditorPosition position);
void query_refuse(const Query *query, const char *format, ...) PRINTF_LIKE(2, 3);

/* navigate.c */

/* How the declaration is written; NULL also for a local or a module. */
const OutlineEntry *navigate_entry(Server *server, Document *from, Referent referent);
/* Its doc comment, or else that of what it implements. */
Str navigate_doc(Server *server, Document *from, const Meaning *meaning);
void query_hover(const Query *query);
void query_definition(const Query *query);
void query_symbols(const Query *query);
void query_search(const Query *query);

/* references.c */
void query_references(const Query *query);
void query_highlights(const Query *query);
void query_renameable(const Query *query);
void query_rename(const Query *query);

/* assist.c */
void query_complete(const Query *query);
void query_signature(const Query *query);
void query_fixes(const Query *query);
void query_format(const Query *query);

/* Whether it is only a copy of a library's source, so that changing it would change no program. */
static inline bool document_is_copy(const Server *server, const Document *document)
{
    return document->provided || (server->copies.size && str_starts_with(document->path, server->copies));
}

/* Whether a document's text has `word` anywhere: a quick way to pass most of them over. */
static inline bool document_mentions(const Document *document, Str word)
{
    return document->present && !document->compiled && strstr(text_str(&document->text).bytes, word.bytes);
}

#endif
