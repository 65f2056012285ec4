/* Memory for compiled code on Windows. */
#include "platform/code_memory.h"

#include <windows.h>

static void *code_memory_map(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

static bool code_memory_protect(void *pages, size_t size, bool executable)
{
    DWORD before;
    return VirtualProtect(pages, size, executable ? PAGE_EXECUTE_READ : PAGE_READWRITE, &before) &&
           (!executable || FlushInstructionCache(GetCurrentProcess(), pages, size));
}

static void code_memory_unmap(void *pages, size_t size)
{
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

const CodeMemory *code_memory_get(void)
{
    static const CodeMemory memory = {64 << 10, code_memory_map, code_memory_protect, code_memory_unmap, true,
                                      NULL};
    return &memory;
}

const CodeMemory *code_memory_get_named(void)
{
    return code_memory_get();
}
