/* Keeps `print` in order with what C prints, though Lang and each C runtime have a buffer of their own.
 *
 * Writing both out at each crossing is always right, even for a function that writes to the descriptor, waits
 * or crashes. It is only costly for one that is called again and again between prints. If that one is known
 * to print only through `stdout`, Lang's text then joins C's there, and is written later. */
#include "base/compact.h"
#include "platform/ffi/state.h"
#include "platform/state.h"
#include "platform/system.h"

enum { C_DRAINS = 64 };
#define C_ALWAYS_DRAINS UINT32_MAX

/* The starts of the names of the C library's functions that pass `stdout` by, wait, or end the process. */
static const char c_order_direct[][9] = {
    "write",    "pwrite",   "send",   "splice", "dprintf", "vdprintf", "perror",  "warn",    "err",
    "syscall",  "dup",      "close",  "lseek",  "ioctl",   "system",   "popen",   "fork",    "exec",
    "posix_sp", "abort",    "raise",  "kill",   "read",    "recv",     "getc",    "getline", "fget",
    "scanf",    "poll",     "select", "wait",   "sleep",   "usleep",   "nanosle", "fprintf", "fput",
    "fwrite",   "vfprintf", "psig",   "vwarn",  "verr",    "fsync",    "ftrunc",  "freopen", "daemon",
    "pause",    "sig",      "accept", "_",
};

/* Whether a function may pass `stdout` by. Only what is known of its library can rule that out. */
static bool c_order_is_direct(Str library, Str symbol)
{
    if (str_equal(library, STR("z")))
        return str_starts_with(symbol, STR("gz"));
    if (!str_equal(library, STR("c")) && !str_starts_with(library, STR("libc.")))
        return !str_equal(library, STR("sqlite3"));
    for (size_t i = 0; i < COUNT_OF(c_order_direct); i++)
        if (str_starts_with(symbol, str_from(c_order_direct[i])))
            return true;
    return false;
}

void c_order_classify(CFunction *function, Str symbol)
{
    Str library = function->declaration->c_library;
    bool direct = c_order_is_direct(library, symbol);
    function->silent = str_equal(library, STR("m"));
    /* Windows has several `stdout`s, and they change line ends. */
    function->drains = direct || strcmp(system_tag(), "win32") == 0 ? C_ALWAYS_DRAINS : C_DRAINS;
}

void c_order_before(Vm *vm, CFunction *function)
{
    Platform *platform = platform_of(vm);
    if (function->silent || !(platform->output.size || platform->output.shared))
        return;
    /* Workers may lose each other's counts, which only costs a write. */
    unsigned drains = atomic_load_explicit(&function->drains, memory_order_relaxed);
    if (!drains) {
        output_share(platform);
        return;
    }
    if (drains != C_ALWAYS_DRAINS)
        atomic_store_explicit(&function->drains, drains - 1, memory_order_relaxed);
    output_drain(platform);
}

void c_order_flush(const CLibraries *libraries)
{
    for (size_t i = 0; i < libraries->runtime_count; i++)
        libraries->runtimes[i].flush(libraries->runtimes[i].output);
    fflush(stdout);
}

void c_order_after(Vm *vm, const CFunction *function)
{
    /* While some of Lang's text is in `stdout`, its next write flushes that first. */
    if (!function->silent && !platform_of(vm)->output.shared)
        c_order_flush(&function->linked->libraries);
}
