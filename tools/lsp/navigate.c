/* Answers what a name is and where it is declared, and lists declarations. */
#include "tools/lsp/state.h"

enum { NAVIGATE_MOST_MEMBERS = 40, NAVIGATE_MOST_SYMBOLS = 500 };

/* The module that has a declaration, as `from` names that; NULL if it is built in or has no source. */
static Document *navigate_home(Server *server, Document *from, Referent referent)
{
    Document *home = !referent.module.size ? NULL
                     : str_equal(referent.module, text_str(&from->name)) || referent.offset
                         ? from
                         : resolve_module(server, from, referent.module);
    return home && !home->compiled ? home : NULL;
}

const OutlineEntry *navigate_entry(Server *server, Document *from, Referent referent)
{
    Document *home = referent.path.size ? navigate_home(server, from, referent) : NULL;
    return home ? outline_find(document_outline(server, home), referent.path) : NULL;
}

Str navigate_doc(Server *server, Document *from, const Meaning *meaning)
{
    Document *module =
        meaning->kind == MEANING_MODULE ? navigate_home(server, from, meaning->referent) : NULL;
    if (module)
        return document_outline(server, module)->doc;
    const OutlineEntry *entry = navigate_entry(server, from, meaning->referent);
    if (!entry || !entry->doc.size)
        entry = navigate_entry(server, from, meaning->origin);
    return entry ? entry->doc : STR("");
}

/* A type is shown with what a reader could use of it: a record's fields, an enum's cases, an interface's
 * methods. */
static void navigate_write_members(const Document *home, const OutlineEntry *type, bool own, Text *out)
{
    const OutlineEntry *end = home->outline.entries.items + home->outline.entries.count;
    uint32_t count = 0;
    for (const OutlineEntry *member = type + 1; member < end && member->depth; member++) {
        bool data = member->kind == MEANING_FIELD || member->kind == MEANING_CASE;
        if (member->depth > 1 || (member->hidden && !own) || !(data || type->kind == MEANING_INTERFACE) ||
            count > NAVIGATE_MOST_MEMBERS)
            continue;
        text_add(out, count++ ? STR("\n    ") : STR(" {\n    "));
        text_add(out, count > NAVIGATE_MOST_MEMBERS ? STR("...") : member->heading);
    }
    text_add(out, count ? STR("\n}") : STR(""));
}

void query_hover(const Query *query)
{
    Server *server = query->server;
    Document *main = query->document->main;
    ModuleAnalysis analysis;
    Occurrence found;
    update_and_analyse(server, main, &analysis);
    if (analysis_at(&analysis, query_offset(query, &analysis.compiler.source, query->start), &found)) {
        Meaning meaning = found.meaning;
        const OutlineEntry *entry = navigate_entry(server, main, meaning.referent);
        /* A top-level value may leave its type to be inferred. */
        bool written = entry && meaning.kind != MEANING_CONSTANT && meaning.kind != MEANING_VARIABLE;
        Text code = {.allocator = server->arena.allocator};
        text_add(&code, written ? entry->heading : meaning.signature);
        if (written && meaning.kind >= MEANING_RECORD && meaning.kind <= MEANING_INTERFACE) {
            const Document *home = navigate_home(server, main, meaning.referent);
            navigate_write_members(home, entry, home == main, &code);
        }
        reply_range(&server->reply, &analysis.compiler.source, found.span);
        reply_text(&server->reply, text_str(&code));
        reply_text(&server->reply, navigate_doc(server, main, &meaning));
        text_free(&code);
    }
    analysis_close(&analysis);
}

void query_definition(const Query *query)
{
    Server *server = query->server;
    Document *main = query->document->main, *home = NULL;
    ModuleAnalysis analysis;
    Occurrence found;
    update_and_analyse(server, main, &analysis);
    if (analysis_at(&analysis, query_offset(query, &analysis.compiler.source, query->start), &found)) {
        /* From a method's own name, the way leads on to what it implements. */
        Referent referent = found.declares ? found.meaning.origin : found.meaning.referent;
        home = navigate_home(server, main, referent);
        const OutlineEntry *entry = home ? outline_find(document_outline(server, home), referent.path) : NULL;
        uint32_t size = referent.offset ? (uint32_t)found.meaning.name.size : 0;
        if (home && (entry || !referent.path.size))
            reply_location(&server->reply, &home->source,
                           entry ? entry->name_span : (SourceSpan){referent.offset, referent.offset + size});
    }
    analysis_close(&analysis);
}

static bool navigate_is_symbol(const OutlineEntry *entry)
{
    return entry->kind != MEANING_PARAMETER && entry->depth < 2;
}

void query_symbols(const Query *query)
{
    Document *main = query->document->main;
    Text *out = &query->server->reply;
    const Outline *outline = document_outline(query->server, main);
    for (uint32_t i = 0; i < outline->entries.count; i++) {
        const OutlineEntry *entry = &outline->entries.items[i];
        uint32_t file;
        position_in_source(&main->source, entry->span.start, &file);
        if (!navigate_is_symbol(entry) ||
            !str_equal(main->source.parts.items[file].path, query->document->path))
            continue;
        reply_number(out, entry->depth);
        reply_number(out, entry->kind);
        reply_text(out, entry->name);
        reply_text(out, entry->heading);
        reply_range(out, &main->source, entry->span);
        reply_range(out, &main->source, entry->name_span);
    }
}

/* Whether the letters of `pattern` come in `name` in that order, in either case. */
static bool navigate_matches(Str name, Str pattern)
{
    size_t matched = 0;
    for (size_t i = 0; i < name.size && matched < pattern.size; i++)
        matched += (name.bytes[i] | 0x20) == (pattern.bytes[matched] | 0x20);
    return matched == pattern.size;
}

/* Names that start with the text come first, so that the limit does not cut them off. */
void query_search(const Query *query)
{
    Server *server = query->server;
    uint32_t count = 0;
    for (int loose = 0; loose < 2; loose++) {
        for (uint32_t i = 0; i < server->documents.count; i++) {
            Document *main = server->documents.items[i];
            if (!main->present || main->compiled || main->main != main || !(main->open || main->watched))
                continue;
            const Outline *outline = document_outline(server, main);
            for (uint32_t k = 0; k < outline->entries.count && count < NAVIGATE_MOST_SYMBOLS; k++) {
                const OutlineEntry *entry = &outline->entries.items[k];
                if (!navigate_is_symbol(entry) || str_starts_with(entry->name, query->text) == loose ||
                    !navigate_matches(entry->path, query->text))
                    continue;
                count++;
                reply_number(&server->reply, entry->kind);
                reply_text(&server->reply, entry->name);
                reply_text(&server->reply,
                           entry->depth ? str_slice(entry->path, 0, entry->path.size - entry->name.size - 1)
                                        : text_str(&main->name));
                reply_location(&server->reply, &main->source, entry->name_span);
            }
        }
    }
}
