/* Finding C symbols in libraries that are loaded at run time: the program's own, then the system's. */
#include "base/compact.h"

#include "platform/ffi/library.h"

#include "platform/ffi/bundle.h"
#include "platform/ffi/loader.h"
#include "platform/file.h"
#include "platform/system.h"

#ifdef LANG_STATIC_COMMANDS
enum { C_LIBRARY_CAN_LOAD = false };
#else
enum { C_LIBRARY_CAN_LOAD = true };
#endif

/* One that was sought for a scope, so that it is sought only once. */
typedef struct CLibrary {
    const Root *root;
    Str name;
    void *handle; /* NULL if it was not found */
    Str detail;   /* the file that was loaded, or else why none was */
    struct CLibrary *next;
} CLibrary;

static bool c_library_is_name(Str name)
{
    return name.size && strlen(name.bytes) == name.size &&
           (file_name_start(name) == 0 || file_is_absolute(name));
}

/* Appends to `detail` the file that it loads, or else a reason if there is more to say than "not found". */
static void *c_library_load(const CLibraries *libraries, Str name, Text *detail)
{
    /* A relative path would count from the working folder, which is never searched. */
    if (!c_library_is_name(name)) {
        text_add(detail, STR("it must be a name, a file's name or an absolute path"));
        return NULL;
    }
    if (file_is_absolute(name))
        return c_loader_open(name.bytes, detail);

    Text path = {.allocator = libraries->arena->allocator};
    RootStatus status = libraries->root ? c_bundle_find(libraries->root, name, &path, detail) : ROOT_ABSENT;
    void *handle = NULL;
    if (status == ROOT_FOUND && !path.failed)
        handle = c_loader_open(path.bytes, detail);
    else if (status == ROOT_ABSENT)
        handle = c_loader_search(name.bytes, detail);
    text_free(&path);
    return handle;
}

static const CLibrary *c_library_open(CLibraries *libraries, Str name)
{
    for (const CLibrary *library = libraries->opened; library; library = library->next)
        if (library->root == libraries->root && str_equal(library->name, name))
            return library;
    CLibrary *library = ARENA_NEW(libraries->arena, CLibrary);
    name = str_copy(libraries->arena, name);
    if (libraries->arena->failed)
        return NULL;
    Text detail = {.allocator = libraries->arena->allocator};
    void *handle = c_library_load(libraries, name, &detail);
    *library = (CLibrary){libraries->root, name, handle, str_copy(libraries->arena, text_str(&detail)),
                          libraries->opened};
    text_free(&detail);
    libraries->runtime_count = c_loader_runtimes(libraries->runtimes);
    return libraries->opened = library;
}

CAddress *c_library_find(CLibraries *libraries, Str library, Str symbol, Text *cause)
{
    if (!C_LIBRARY_CAN_LOAD) {
        text_format(
            cause,
            "this runtime is static, and cannot load the library \"%.*s\"; `lang pack --static` links one in",
            STR_ARG(library));
        return NULL;
    }
    const CLibrary *opened = c_library_open(libraries, library);
    symbol = str_copy(libraries->arena, symbol);
    if (!opened || libraries->arena->failed)
        return NULL;
    CAddress *address = opened->handle ? c_loader_symbol(opened->handle, symbol.bytes) : NULL;
    const char *companion = opened->handle && !address ? c_loader_companion(library) : NULL;
    const CLibrary *other = companion ? c_library_open(libraries, str_from(companion)) : NULL;
    if (other && other->handle)
        address = c_loader_symbol(other->handle, symbol.bytes);
    if (address)
        return address;
    if (opened->handle)
        text_format(cause, "%.*s has no such symbol", STR_ARG(opened->detail));
    else if (opened->detail.size)
        text_format(cause, "the library \"%.*s\" cannot be loaded: %.*s", STR_ARG(library),
                    STR_ARG(opened->detail));
    else
        text_format(cause, "the library \"%.*s\" is neither installed nor in the program's " ROOT_NATIVE "%s",
                    STR_ARG(library), system_target());
    return NULL;
}

void c_library_close(CLibraries *libraries)
{
    for (const CLibrary *library = libraries->opened; C_LIBRARY_CAN_LOAD && library; library = library->next)
        if (library->handle)
            c_loader_close(library->handle);
}
