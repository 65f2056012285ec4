/* Memory for compiled code on POSIX. A system that refuses to make it executable gets the interpreter. */
#include "platform/code_memory.h"
#include "base/compact.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __OpenBSD__
#include <link.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif
#endif

/* Two systems make pages executable when asked, and then kill the process that runs them. */
#if defined(__OpenBSD__) && defined(PT_OPENBSD_NOBTCFI)

static int code_memory_note_leave(struct dl_phdr_info *object, size_t size, void *allowed)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        *(bool *)allowed |= object->dlpi_phdr[i].p_type == PT_OPENBSD_NOBTCFI;
    return 1; /* the first object is the program, and the kernel heeds no other */
}

static bool code_memory_cpu_checks_branches(void)
{
#ifdef __x86_64__
    enum { EXTENDED_FEATURES = 7, EDX_IBT = 1 << 20 };
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx) && (edx & EDX_IBT);
#else
    return true;
#endif
}

/* Compiled code has no landing pads for indirect branches. Where the CPU can demand them, the program must be
 * linked with -z nobtcfi. */
static bool code_memory_may_run(void)
{
    bool allowed = false;
    dl_iterate_phdr(code_memory_note_leave, &allowed);
    return allowed || !code_memory_cpu_checks_branches();
}

#elif defined(__APPLE__)

/* libSystem has this, but the SDK lacks its header. */
int csops(pid_t process, unsigned operation, void *result, size_t size);
enum { CS_OPS_STATUS = 0, CS_ENFORCEMENT = 0x1000 };

/* Under the hardened runtime every executable page must be signed. */
static bool code_memory_may_run(void)
{
    uint32_t status = 0;
    return csops(getpid(), CS_OPS_STATUS, &status, sizeof status) == 0 && !(status & CS_ENFORCEMENT);
}

#else

static bool code_memory_may_run(void)
{
    return true;
}

#endif

static void *code_memory_map(size_t size)
{
    if (!code_memory_may_run())
        return NULL;
    int access = PROT_READ | PROT_WRITE;
#ifdef PROT_MPROTECT
    /* NetBSD's mprotect grants only what the mapping announced. */
    access |= PROT_MPROTECT(PROT_EXEC);
#endif
    void *pages = mmap(NULL, size, access, MAP_PRIVATE | MAP_ANON, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static bool code_memory_protect(void *pages, size_t size, bool executable)
{
    if (mprotect(pages, size, PROT_READ | (executable ? PROT_EXEC : PROT_WRITE)) != 0)
        return false;
    if (executable)
        __builtin___clear_cache(pages, (char *)pages + size);
    return true;
}

static void code_memory_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

/* A multiple of the page size of every system that has a back end. */
enum { CODE_PAGE_SIZE = 64 << 10 };

const CodeMemory *code_memory_get(void)
{
    static const CodeMemory memory = {CODE_PAGE_SIZE,    code_memory_map, code_memory_protect,
                                      code_memory_unmap, false,           NULL};
    return &memory;
}

/* Anyone can put a file at that name beforehand, so only a plain one of this user's is written. */
static int code_memory_open_names(void)
{
    char path[48];
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    struct stat status;
    if (file < 0 || (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
                     status.st_uid == geteuid()))
        return file;
    close(file);
    return -1;
}

/* Workers compile on their own threads. Each line is one appending write, so they share nothing. */
static void code_memory_name(const void *code, size_t size, Str module, Str function)
{
    int file = code_memory_open_names();
    if (file < 0)
        return;
    dprintf(file, "%" PRIxPTR " %zx %.*s.%.*s\n", (uintptr_t)code, size, STR_ARG(module), STR_ARG(function));
    close(file);
}

const CodeMemory *code_memory_get_named(void)
{
    static const CodeMemory memory = {CODE_PAGE_SIZE,    code_memory_map, code_memory_protect,
                                      code_memory_unmap, false,           code_memory_name};
    int file = code_memory_open_names();
    bool emptied = file >= 0 && ftruncate(file, 0) == 0;
    if (file >= 0)
        close(file);
    return emptied ? &memory : code_memory_get();
}
