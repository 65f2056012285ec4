/* Finding the file of the running program, which each POSIX system records in its own way, or not at all. */
#include "base/compact.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/file.h"
#include "platform/port.h"
#include "platform/system.h"

#if defined(__FreeBSD__) || defined(__OpenBSD__)

#include <link.h>

static int executable_note_name(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    *(const char **)name = object->dlpi_name;
    return 1; /* the first object is the program */
}

/* What the dynamic loader, or else the C library, called the program when it started. May be NULL. */
static const char *executable_loaded_name(void)
{
    const char *name = NULL;
    dl_iterate_phdr(executable_note_name, (void *)&name);
    return name;
}

#endif

#if defined(__OpenBSD__)

#include <paths.h>
#include <sys/sysctl.h>

/* Appends the real path of the program that execvp would start for a name without a folder. */
static int executable_search_path(const char *name, Text *out)
{
    Text file = {0};
    int code = UV_ENOENT;
    const char *folders = getenv("PATH");
    for (const char *rest = folders ? folders : _PATH_DEFPATH; rest && code == UV_ENOENT;) {
        size_t size = strcspn(rest, ":");
        text_clear(&file);
        text_format(&file, "%.*s/%s", size ? (int)size : 1, size ? rest : ".", name);
        if (!file.failed && file_kind(file.bytes) == FILE_REGULAR && access(file.bytes, X_OK) == 0)
            code = file_real_path(file.bytes, out);
        rest = rest[size] ? rest + size + 1 : NULL;
    }
    text_free(&file);
    return code;
}

/* There is only argv[0] to go by. The kernel is asked for it, because from libuv 1.52 on uv_exepath fails
 * unless `main` has called uv_setup_args, which a host of liblang need not have. */
int system_executable(Text *out)
{
    int query[] = {CTL_KERN, KERN_PROC_ARGS, getpid(), KERN_PROC_ARGV};
    char **words = NULL;
    int code = UV_ENOMEM;
    for (size_t room = 4096; code == UV_ENOMEM; room *= 2) {
        size_t size = room;
        free(words);
        if (!(words = malloc(room)))
            return UV_ENOMEM;
        code = sysctl(query, COUNT_OF(query), words, &size, NULL, 0) == 0 ? 0 : uv_translate_sys_error(errno);
    }
    /* A SMALL_KERNEL will not say. The loader has kept argv[0] too, but calls any static program a.out. */
    const char *name = code ? executable_loaded_name() : words[0];
    if (!name || (code && strcmp(name, "a.out") == 0))
        code = UV_ENOENT;
    else
        code = strchr(name, '/') ? file_real_path(name, out) : executable_search_path(name, out);
    free(words);
    return code;
}

#elif defined(__linux__)

#include <link.h>
#include <sys/auxv.h>

#ifdef LANG_STATIC_COMMANDS
enum { EXECUTABLE_MAY_BE_DYNAMIC = false };
#else
enum { EXECUTABLE_MAY_BE_DYNAMIC = true };
#endif

/* Gives an address inside the first object, which is the program, if that needs a dynamic loader. */
static int executable_note_dynamic(struct dl_phdr_info *object, size_t size, void *address)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_INTERP)
            *(uintptr_t *)address = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
    return 1;
}

/* Appends the file that is mapped at `address`. In a line of the list, only its path has a slash. */
static int executable_mapped_at(uintptr_t address, Text *out)
{
    Text maps = {0};
    int code = file_read("/proc/self/maps", FILE_LARGEST_COPY, &maps);
    const char *path = NULL;
    for (char *line = maps.bytes, *end; !code && !path && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (strtoull(line, &line, 16) <= address && *line == '-' && address < strtoull(line + 1, NULL, 16))
            path = strchr(line, '/');
    }
    if (!code)
        code = path ? file_real_path(path, out) : UV_ENOENT;
    text_free(&maps);
    return code;
}

int system_executable(Text *out)
{
    /* After `ld.so PROGRAM` the kernel takes the loader for the program, and has loaded no other. */
    uintptr_t address = 0;
    if (EXECUTABLE_MAY_BE_DYNAMIC && getauxval(AT_BASE) == 0)
        dl_iterate_phdr(executable_note_dynamic, &address);
    int code = address ? executable_mapped_at(address, out) : system_query(uv_exepath, out);
    /* Without /proc, as in a bare chroot, there is still the path that was asked for. */
    const char *path = (const char *)getauxval(AT_EXECFN);
    return code && path ? file_real_path(path, out) : code;
}

#else

int system_executable(Text *out)
{
    Text given = {0};
    int code = system_query(uv_exepath, &given);
    const char *path = given.bytes;
#ifdef __FreeBSD__
    /* The kernel knows the name only while that stays in its cache, and after `ld-elf.so.1 PROGRAM` it
     * gives the loader's. */
    const char *loaded = code || strstr(path, "/ld-elf") ? executable_loaded_name() : NULL;
    if (loaded) {
        path = loaded;
        code = 0;
    }
#endif
    if (!code)
        code = file_real_path(path, out);
    text_free(&given);
    return code;
}

#endif
