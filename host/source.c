/* What a host offers from memory: units, archives of them, and host functions. */
#include "base/compact.h"
#include "host/state.h"
#include "loader/roots/archive.h"
#include "loader/unit/file.h"
#include "stdlib/assets/assets.h"

typedef struct HostUnit HostUnit;
struct HostUnit {
    RootUnit unit;
    HostUnit *next; /* of the same module, in the order of offering */
};

/* Units that were offered one after another. They share a source, so that a module's variants compete. */
typedef struct HostUnits {
    HostSource source;
    Table modules;
} HostUnits;

typedef struct {
    HostSource source;
    Archive archive;
    Arena arena;
} HostArchive;

void host_add_source(LangVm *host, HostSource *source, Root *root)
{
    HostSource **end = &host->sources;
    while (*end)
        end = &(*end)->next;
    *end = source;
    if (source->arena && host->program.lock.context) /* as host_share has done to the others */
        source->arena->allocator = (Allocator){0};
    host->last_units = NULL;
    if (root && !root->apart && !host->packages.program.root) {
        assets_attach(host->vm, root);
        host->packages.program.root = root;
    }
}

bool host_seek_package(void *context, const Scope *wanted, Root **best, Text *error)
{
    for (HostSource *source = ((LangVm *)context)->sources; source; source = source->next)
        if (source->seek_package && !source->seek_package(source, wanted, best, error))
            return false;
    return true;
}

/* ---- Single units ---- */

static RootStatus units_find(HostSource *source, Str module, Str system, RootUnit *found, Text *error)
{
    (void)error;
    int best = -1;
    for (HostUnit *unit = table_get(&((HostUnits *)source)->modules, module); unit; unit = unit->next) {
        int rank = variant_rank(system, unit->unit.platform);
        if (rank >= 0 && (best < 0 || rank < best)) {
            best = rank;
            *found = unit->unit;
        }
    }
    return best < 0 ? ROOT_ABSENT : ROOT_FOUND;
}

static void units_explain_absence(HostSource *source, Str module, Str system, Text *out)
{
    (void)system;
    HostUnit *unit = table_get(&((HostUnits *)source)->modules, module);
    if (unit)
        text_format(out, "%.*s is only for %.*s", STR_ARG(unit->unit.origin), STR_ARG(unit->unit.platform));
}

static LangStatus host_name_unit(LangVm *host, RootUnit *unit)
{
    Arena scratch = {.allocator = host->allocator};
    Text cause = {.allocator = host->allocator};
    Unit read;
    LangStatus status = LANG_OK;
    if (unit_read(&scratch, unit->bytes, false, &read, &cause)) {
        unit->module = str_copy(&host->arena, read.name);
        unit->platform = str_copy(&host->arena, read.platform);
    } else {
        status = host_fail(host, LANG_REFUSED, "%.*s: %s", STR_ARG(unit->origin), text_str(&cause).bytes);
    }
    if (scratch.failed || cause.failed || host->arena.failed)
        status = host_out_of_memory(host);
    text_free(&cause);
    arena_free(&scratch);
    return status;
}

LangStatus host_add_unit(LangVm *host, RootUnit *offered)
{
    LangStatus status = offered->module.size ? LANG_OK : host_name_unit(host, offered);
    if (status != LANG_OK)
        return status;
    if (str_starts_with(offered->module, STR("std.")))
        return host_fail(host, LANG_REFUSED,
                         "%.*s: its module is %.*s, but `std` belongs to the standard library",
                         STR_ARG(offered->origin), STR_ARG(offered->module));
    if (!host->last_units) {
        HostUnits *units = ARENA_NEW(&host->arena, HostUnits);
        if (!units)
            return host_out_of_memory(host);
        units->source = (HostSource){.find = units_find, .explain_absence = units_explain_absence};
        host_add_source(host, &units->source, NULL);
        host->last_units = units;
    }

    HostUnit *unit = ARENA_NEW(&host->arena, HostUnit);
    TableValue *first =
        unit ? table_add(&host->last_units->modules, &host->arena, offered->module, NULL) : NULL;
    if (!first)
        return host_out_of_memory(host);
    unit->unit = *offered;
    HostUnit *last = first->pointer;
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = unit;
    else
        first->pointer = unit;
    return LANG_OK;
}

/* ---- Archives ---- */

static RootStatus archive_find(HostSource *source, Str module, Str system, RootUnit *unit, Text *error)
{
    HostArchive *held = (HostArchive *)source;
    held->arena.failed = false;
    Root *root = &held->archive.root;
    return root->apart ? ROOT_ABSENT : root_find(root, module, system, unit, error);
}

static bool archive_seek_package(HostSource *source, const Scope *wanted, Root **best, Text *error)
{
    HostArchive *held = (HostArchive *)source;
    held->arena.failed = false;
    return packages_consider(&held->archive.root, wanted, best, error);
}

static void archive_close(HostSource *source)
{
    arena_free(&((HostArchive *)source)->arena);
}

static LangStatus host_add_archive(LangVm *host, Str origin, Str bytes, Str *entry)
{
    HostArchive *held = ARENA_NEW(&host->arena, HostArchive);
    if (!held)
        return host_out_of_memory(host);
    held->source = (HostSource){.find = archive_find,
                                .seek_package = archive_seek_package,
                                .close = archive_close,
                                .arena = &held->arena};
    held->arena.allocator = host->allocator;
    Root *root = &held->archive.root;

    text_clear(&host->error);
    bytes = str_copy(&held->arena, bytes);
    bool opened = !held->arena.failed &&
                  archive_open(&held->archive, &held->arena, origin, bytes, &host->error) &&
                  packages_add_root(&host->packages, root, &host->error);
    if (opened) {
        /* A library's archive has no entry, which is no error here. */
        root_choose_entry(root, &host->error);
        *entry = str_copy(&held->arena, root->entry);
    }
    if (!opened || held->arena.failed) {
        LangStatus status = host_root_failed(host, &held->arena);
        arena_free(&held->arena);
        return status;
    }
    host_add_source(host, &held->source, root);
    return LANG_OK;
}

LangStatus lang_add(LangVm *host, const char *origin, const void *bytes, size_t size, const char **module)
{
    Str content = {bytes, size};
    RootUnit unit = {.origin = str_copy(&host->arena, str_from(origin ? origin : "a unit"))};
    if (host->arena.failed)
        return host_out_of_memory(host);

    /* A worker may be searching the sources for a plug-in. */
    lock_take(&host->program.lock);
    LangStatus status;
    if (str_starts_with(content, STR("\x1f\x8b"))) {
        status = host_fail(host, LANG_REFUSED, "%s: it is compressed; gunzip it first", unit.origin.bytes);
    } else if (tar_detect(content)) {
        status = host_add_archive(host, unit.origin, content, &unit.module);
    } else {
        unit.bytes = content;
        status = host_name_unit(host, &unit);
        if (status == LANG_OK) {
            unit.bytes = str_copy(&host->arena, content);
            status = host->arena.failed ? host_out_of_memory(host) : host_add_unit(host, &unit);
        }
    }
    lock_release(&host->program.lock);
    if (status == LANG_OK && module)
        *module = unit.module.bytes;
    return status;
}

/* ---- Host functions ---- */

static LangStatus host_add_extern(LangVm *host, const char *name, const char *signature,
                                  LangCallback *callback, void *context)
{
    if (!strchr(name, '.') || str_starts_with(str_from(name), STR("std.")))
        return host_fail(host, LANG_MISUSE, "`%s` is not of the form module.function, outside `std`", name);
    if (table_find(&host->extern_tokens, str_from(name)))
        return host_fail(host, LANG_MISUSE, "%s is declared already", name);

    HostExtern *function = ARENA_NEW(&host->arena, HostExtern);
    if (!function)
        return host_out_of_memory(host);
    function->name = str_copy(&host->arena, str_from(name));
    function->signature = str_copy(&host->arena, str_from(signature ? signature : ""));
    function->callback = callback;
    function->context = context;
    lock_take(&host->program.lock);
    TableValue *token = !host->arena.failed && VECTOR_PUSH(&host->arena, host->externs, function)
                            ? table_add(&host->extern_tokens, &host->arena, function->name, NULL)
                            : NULL;
    if (token)
        token->number = host->externs.count - 1;
    lock_release(&host->program.lock);
    return token ? LANG_OK : host_out_of_memory(host);
}

LangStatus lang_declare(LangVm *host, const char *name, const char *signature)
{
    return host_add_extern(host, name, signature, NULL, NULL);
}

LangStatus lang_define(LangVm *host, const char *name, const char *signature, LangCallback *callback,
                       void *context)
{
    if (!callback)
        return host_fail(host, LANG_MISUSE, "the callback of %s is NULL", name);
    return host_add_extern(host, name, signature, callback, context);
}
