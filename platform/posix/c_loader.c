/* Shared libraries through dlopen. */
#include "platform/ffi/loader.h"

#include <dlfcn.h>

#ifdef __APPLE__
/* Given a bare name, this system's dlopen would try the working folder. */
static const char *const c_loader_folders[] = {"/usr/lib/", "/usr/local/lib/", "/opt/homebrew/lib/"};
#define C_LOADER_SUFFIX ".dylib"
#define C_LOADER_VERSIONED "%slib%s.%d.dylib"
#else
static const char *const c_loader_folders[] = {""};
#define C_LOADER_SUFFIX ".so"
#define C_LOADER_VERSIONED "%slib%s.so.%d"
#endif

enum { C_LOADER_LAST_VERSION = 99 };

static bool c_loader_skip(Str *text, Str prefix)
{
    bool present = str_starts_with(*text, prefix);
    if (present)
        *text = str_slice(*text, prefix.size, text->size);
    return present;
}

/* Skips `.1.2.13`. */
static void c_loader_skip_version(Str *text)
{
    while (text->size > 1 && text->bytes[0] == '.' && text->bytes[1] >= '0' && text->bytes[1] <= '9')
        do
            *text = str_slice(*text, 1, text->size);
        while (text->size && text->bytes[0] >= '0' && text->bytes[0] <= '9');
}

bool c_loader_is_file_of(Str file, Str name)
{
    if (str_equal(file, name))
        return true;
    if (!c_loader_skip(&file, STR("lib")) || !c_loader_skip(&file, name))
        return false;
    c_loader_skip_version(&file);
    if (!c_loader_skip(&file, STR(C_LOADER_SUFFIX)))
        return false;
    c_loader_skip_version(&file);
    return file.size == 0;
}

/* Binding every symbol now makes a library that cannot work a refusal, not a crash in mid-run. */
void *c_loader_open(const char *path, Text *detail)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const char *text = library ? path : dlerror();
    text_add(detail, str_from(text ? text : "dlopen failed"));
    return library;
}

/* dlerror gives only prose. An absent file is told from a broken one, which is worth a message, by the words
 * that the C libraries use; a message that lacks the file's name is about something that it needs. */
static bool c_loader_says_absent(const char *message, const char *file)
{
    return strstr(message, file) && (strstr(message, "o such file") || strstr(message, "not found"));
}

static void *c_loader_try(Text *file, Text *detail)
{
    Text outcome = {.allocator = detail->allocator};
    void *library = file->failed ? NULL : c_loader_open(file->bytes, &outcome);
    if (library || (outcome.size && !c_loader_says_absent(outcome.bytes, file->bytes))) {
        text_clear(detail);
        text_add(detail, text_str(&outcome));
    }
    text_free(&outcome);
    text_clear(file);
    return library;
}

/* `libz.so` comes only with the files for developers, and `libc.so` may be a linker script. No call lists
 * the versions that dlopen can find, so it is asked for each. */
void *c_loader_search(const char *name, Text *detail)
{
    bool exact = strstr(name, C_LOADER_SUFFIX ".") || str_ends_with(str_from(name), STR(C_LOADER_SUFFIX));
    Text file = {.allocator = detail->allocator};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(c_loader_folders); i++) {
        text_format(&file, exact ? "%s%s" : "%slib%s" C_LOADER_SUFFIX, c_loader_folders[i], name);
        library = c_loader_try(&file, detail);
        for (int version = 0; !library && !exact && version <= C_LOADER_LAST_VERSION; version++) {
            text_format(&file, C_LOADER_VERSIONED, c_loader_folders[i], name, version);
            library = c_loader_try(&file, detail);
        }
    }
    text_free(&file);
    return library;
}

CAddress *c_loader_symbol(void *library, const char *symbol)
{
    return (CAddress *)dlsym(library, symbol);
}

void c_loader_close(void *library)
{
    dlclose(library);
}
