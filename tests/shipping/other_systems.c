/* The parts of platform/posix/ that are for the BSDs and macOS, over imitations of those systems' calls.
 * test_other_systems.py compiles it on Linux, with AS_OPENBSD, AS_NETBSD or AS_MACOS. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uv.h>

#include "platform/code_memory.h"
#include "platform/file.h"
#include "platform/port.h"

static bool listed(const char *variable, const char *item)
{
    char sought[PATH_MAX];
    snprintf(sought, sizeof sought, " %s ", item);
    return getenv(variable) && strstr(getenv(variable), sought);
}

/* ON_DISK and LOADABLE list paths between spaces. */
FileKind file_kind(const char *path)
{
    return listed("ON_DISK", path) ? FILE_REGULAR : FILE_MISSING;
}

int file_real_path(const char *path, Text *out)
{
    if (file_kind(path) == FILE_MISSING)
        return UV_ENOENT;
    text_add(out, str_from(path));
    return 0;
}

bool file_is_absolute(Str path)
{
    return str_starts_with(path, STR("/"));
}

size_t file_name_start(Str path)
{
    while (path.size && path.bytes[path.size - 1] != '/')
        path.size--;
    return path.size;
}

int uv_translate_sys_error(int code)
{
    return -code;
}

static char last_error[1024];

/* Opening the file BROKEN gives the message CAUSE. An absent file gives ABSENT, with its name for any `@`. */
static void *mock_dlopen(const char *path)
{
    const char *name = path + file_name_start(str_from(path)), *absent = getenv("ABSENT");
    if (listed("LOADABLE", path))
        return last_error;
    if (listed("ABORTING", name))
        abort();
    int before = (int)strcspn(absent, "@");
    if (listed("BROKEN", path))
        snprintf(last_error, sizeof last_error, "%s", getenv("CAUSE"));
    else
        snprintf(last_error, sizeof last_error, "%.*s%s%s", before, absent, absent[before] ? path : "",
                 absent + before + (absent[before] != '\0'));
    return NULL;
}

#define dlopen(path, flags) mock_dlopen(path)
#define dlerror() last_error
#undef __linux__

#if defined(AS_MACOS)
#define __APPLE__ 1 /* NOLINT(bugprone-reserved-identifier) */

int csops(pid_t process, unsigned operation, void *result, size_t size)
{
    *(uint32_t *)result = (uint32_t)strtoul(getenv("SIGNING"), NULL, 16);
    return process == getpid() && operation == 0 && size == sizeof(uint32_t) ? 0 : -1;
}

#elif defined(AS_NETBSD)
#define PROT_MPROTECT(access) ((access) << 3)

static int announced;
#define mmap(at, size, access, ...) \
    (announced = (access) | (access) >> 3, mmap(at, size, (access)&7, __VA_ARGS__))
#define mprotect(at, size, access) ((access) & ~announced ? -1 : mprotect(at, size, access))

#elif defined(AS_OPENBSD)
#define __OpenBSD__ 1 /* NOLINT(bugprone-reserved-identifier) */
#define PT_OPENBSD_NOBTCFI 0x65a3dbe8
enum { CTL_KERN = 1, KERN_PROC_ARGS = 55, KERN_PROC_ARGV = 1 };

/* The program, which has leave if NOBTCFI is set, and then a library that has. */
static int mock_objects(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
    ElfW(Phdr) headers[] = {{.p_type = PT_LOAD}, {.p_type = PT_OPENBSD_NOBTCFI}};
    struct dl_phdr_info program = {
        .dlpi_name = getenv("LOADED"), .dlpi_phdr = headers, .dlpi_phnum = getenv("NOBTCFI") ? 2 : 1};
    struct dl_phdr_info library = {.dlpi_phdr = headers, .dlpi_phnum = 2};
    return visit(&program, sizeof program, data) || visit(&library, sizeof library, data);
}

/* ARGV0 is the first word of a command line of 100,000 bytes. Without it, the kernel is a small one. */
static int sysctl(const int *query, size_t count, char **words, const size_t *size, void *unused, size_t none)
{
    errno = count == 4 && query[2] == getpid() && !unused && !none && getenv("ARGV0") ? ENOMEM : EINVAL;
    words[0] = getenv("ARGV0");
    return errno == EINVAL || *size < 100000 ? -1 : 0;
}

/* The CPU checks indirect branches, unless NO_IBT is set. */
#ifdef __x86_64__
#include <cpuid.h>
#define __get_cpuid_count(leaf, part, eax, ebx, ecx, edx) /* NOLINT(bugprone-reserved-identifier) */ \
    (*(eax) = *(ebx) = *(ecx) = 0, *(edx) = getenv("NO_IBT") ? 0 : 1U << 20, (leaf) == 7 && (part) == 0)
#endif

#define dl_iterate_phdr mock_objects
#define access(path, mode) 0
#include "platform/posix/executable.c" /* NOLINT(bugprone-suspicious-include) */
#undef access
#endif

#include "platform/posix/c_loader.c"    /* NOLINT(bugprone-suspicious-include) */
#include "platform/posix/code_memory.c" /* NOLINT(bugprone-suspicious-include) */

int main(int argc, char **argv)
{
    Text said = {0};
    bool done = false;
    if (argc == 3) {
        done = (*argv[2] == '/' ? c_loader_open : c_loader_search)(argv[2], &said);
    } else if (strcmp(argv[1], "jit") == 0) {
        const CodeMemory *memory = code_memory_get();
        void *pages = memory->map(memory->page_size);
        done = pages && memory->protect(pages, memory->page_size, true);
#ifdef AS_OPENBSD
    } else {
        done = system_executable(&said) == 0;
#endif
    }
    printf("%s %s", done ? "yes" : "no", text_str(&said).bytes);
    text_free(&said);
    return 0;
}
