/* Shared libraries through dlopen. */
#include "base/compact.h"
#include "platform/ffi/loader.h"

#include <dlfcn.h>
#include <errno.h>

#include "platform/file.h"

#ifdef __APPLE__
/* Given a bare name, this system's dlopen would try the working folder. */
#define C_LOADER_SYSTEM "/usr/lib/"
static const char *const c_loader_folders[] = {C_LOADER_SYSTEM, "/usr/local/lib/", "/opt/homebrew/lib/"};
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

#ifdef __APPLE__

/* Whether it is one of the two libraries whose system copy, the one without a version, aborts when loaded. */
static bool c_loader_is_trapped(Str name)
{
    return c_loader_is_file_of(STR("libcrypto.dylib"), name) ||
           c_loader_is_file_of(STR("libssl.dylib"), name);
}

/* Why dlopen must not be given this path; NULL if it may. For an absent file it would take the system's of
 * that name, and the system's own are in a cache, not on the disk. */
static const char *c_loader_refusal(const char *path)
{
    Text real = {0};
    bool exists = file_real_path(path, &real) == 0;
    Str file = exists ? text_str(&real) : str_from(path);
    bool trapped = c_loader_is_trapped(str_slice(file, file_name_start(file), file.size));
    bool system = str_starts_with(file, STR(C_LOADER_SYSTEM));
    text_free(&real);
    if (system)
        return trapped ? "macOS aborts a program that loads it; name a file with a version" : NULL;
    return !exists && !str_starts_with(str_from(path), STR("/System/")) ? strerror(ENOENT) : NULL;
}

#else

static bool c_loader_is_trapped(Str name)
{
    (void)name;
    return false;
}

static const char *c_loader_refusal(const char *path)
{
    (void)path;
    return NULL;
}

#endif

/* Where `message` has `file` as a whole name, not as the start of a longer one; NULL if nowhere. */
static const char *c_loader_mention(const char *message, const char *file)
{
    const char *at = strstr(message, file);
    while (at && !strchr(":\"'), ", at[strlen(file)]))
        at = strstr(at + 1, file);
    return at;
}

/* dlerror gives only prose, in which an absent file must be told from a broken one, which is worth a message.
 * A loader that has found the file gives its folder, or first says what else it has not found. */
static bool c_loader_says_absent(const char *message, const char *file)
{
    if (file_is_absolute(str_from(file)))
        return file_kind(file) == FILE_MISSING;
    if (strcmp(message, "File not found") == 0) /* all that OpenBSD says */
        return true;
    const char *name = c_loader_mention(message, file), *verdict = strstr(message, "not found");
    if (!verdict)
        verdict = strstr(message, strerror(ENOENT));
    return name && verdict && name < verdict && !memchr(message, '/', (size_t)(name - message));
}

/* Appends the file's name to `detail`, with the cause if it fails. Binding every symbol now makes a library
 * that cannot work a refusal, not a crash in mid-run. */
static void *c_loader_load(const char *file, bool *absent, Text *detail)
{
    const char *message = c_loader_refusal(file);
    void *library = message ? NULL : dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!message)
        message = library ? file : dlerror();
    if (!message)
        message = "dlopen failed";
    /* OpenBSD names no file, and glibc only the one that this one needs. */
    if (!c_loader_mention(message, file))
        text_format(detail, "%s: ", file);
    text_add(detail, str_from(message));
    *absent = !library && c_loader_says_absent(message, file);
    return library;
}

void *c_loader_open(const char *path, Text *detail)
{
    bool absent;
    return c_loader_load(path, &absent, detail);
}

static void *c_loader_try(Text *file, Text *detail)
{
    Text outcome = {.allocator = detail->allocator};
    bool absent = true;
    void *library = file->failed ? NULL : c_loader_load(file->bytes, &absent, &outcome);
    if (!absent) {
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
    /* The system's versions of a trapped library are kept for old programs, so any other is better. */
    size_t first = c_loader_is_trapped(str_from(name));
    for (size_t i = first; !library && i < first + COUNT_OF(c_loader_folders); i++) {
        const char *folder = c_loader_folders[i % COUNT_OF(c_loader_folders)];
        text_format(&file, exact ? "%s%s" : "%slib%s" C_LOADER_SUFFIX, folder, name);
        library = c_loader_try(&file, detail);
        for (int version = 0; !library && !exact && version <= C_LOADER_LAST_VERSION; version++) {
            text_format(&file, C_LOADER_VERSIONED, folder, name, version);
            library = c_loader_try(&file, detail);
        }
    }
    text_free(&file);
    return library;
}

/* OpenBSD keeps frexp, ldexp, modf and others in libc, which its libm does not name as needed. */
const char *c_loader_companion(Str name)
{
    return str_equal(name, STR("m")) ? "c" : NULL;
}

size_t c_loader_runtimes(CRuntime runtimes[C_MAX_RUNTIMES])
{
    (void)runtimes;
    return 0;
}

CAddress *c_loader_symbol(void *library, const char *symbol)
{
    return (CAddress *)dlsym(library, symbol);
}

void c_loader_close(void *library)
{
    dlclose(library);
}
