/* Optional libraries that are loaded when a program needs them, so that no other program waits for them. */
#include "platform/ffi/loader.h"
#include "platform/file.h"
#include "platform/optional/source.h"

/* What the system's linker would have recorded, had we linked with it. Only that version is sure to match the
 * headers that we were compiled with. */
typedef struct {
    const char *file, *folder;
} SharedName;

static const SharedName shared_names[OPTIONAL_COUNT + 1] = {
#ifdef LANG_WITH_CURL
    [OPTIONAL_CURL] = {LANG_CURL_FILE, LANG_CURL_FOLDER},
#endif
#ifdef LANG_WITH_ARCHIVE
    [OPTIONAL_ARCHIVE] = {LANG_ARCHIVE_FILE, LANG_ARCHIVE_FOLDER},
#endif
#ifdef LANG_WITH_SODIUM
    [OPTIONAL_SODIUM] = {LANG_SODIUM_FILE, LANG_SODIUM_FOLDER},
#endif
#ifdef LANG_WITH_UTF8PROC
    [OPTIONAL_UTF8PROC] = {LANG_UTF8PROC_FILE, LANG_UTF8PROC_FOLDER},
#endif
    [OPTIONAL_COUNT] = {0},
};

/* The folder stands in for a run path: NetBSD's loader does not search where its packages are. */
static void *shared_open(const SharedName *name, Text *detail)
{
    if (file_is_absolute(str_from(name->file)))
        return c_loader_open(name->file, detail);
    void *handle = c_loader_search(name->file, detail);
    if (handle || detail->size)
        return handle;
    Text path = {0};
    text_format(&path, "%s/%s", name->folder, name->file);
    if (!path.failed && file_kind(path.bytes) == FILE_REGULAR)
        handle = c_loader_open(path.bytes, detail);
    text_free(&path);
    return handle;
}

bool optional_fill(OptionalLibrary library, const char *names, void *table, Text *cause)
{
    const SharedName *name = &shared_names[library];
    Text detail = {0};
    void *handle = shared_open(name, &detail);
    if (!handle && detail.size)
        text_format(cause, "it cannot be loaded: %s", detail.bytes);
    else if (!handle)
        text_format(cause, "%s is not installed", name->file);
    text_free(&detail);
    for (; handle && *names; names += strlen(names) + 1) {
        CAddress *address = c_loader_symbol(handle, names);
        if (!address) {
            text_format(cause, "%s lacks %s: install a newer version", name->file, names);
            c_loader_close(handle);
            return false;
        }
        table = optional_store(table, address);
    }
    return handle != NULL;
}
