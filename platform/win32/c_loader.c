/* DLLs through LoadLibraryEx, always by absolute path, so that the working folder is never searched. */
#include "platform/ffi/loader.h"

#include <errno.h>
#include <stdio.h>

#include "platform/file.h"
#include "platform/port.h"
#include "platform/system.h"

static bool c_loader_skip(Str *text, Str prefix)
{
    bool present = text->size >= prefix.size && _strnicmp(text->bytes, prefix.bytes, prefix.size) == 0;
    if (present)
        *text = str_slice(*text, prefix.size, text->size);
    return present;
}

/* What may follow the name: `.dll`, `-0.dll`, or the `lib1.dll` of `zlib1.dll`. */
static bool c_loader_is_ending(Str rest)
{
    if (c_loader_skip(&rest, STR("lib")) || c_loader_skip(&rest, STR("-")))
        while (rest.size && rest.bytes[0] >= '0' && rest.bytes[0] <= '9')
            rest = str_slice(rest, 1, rest.size);
    return c_loader_skip(&rest, STR(".dll")) && rest.size == 0;
}

bool c_loader_is_file_of(Str file, Str name)
{
    Str rest = file;
    if (c_loader_skip(&rest, name) && (rest.size == 0 || c_loader_is_ending(rest)))
        return true;
    return c_loader_skip(&file, STR("lib")) && c_loader_skip(&file, name) && c_loader_is_ending(file);
}

static void c_loader_explain(DWORD code, const char *path, Text *detail)
{
    if (code == ERROR_MOD_NOT_FOUND)
        text_add(detail, file_kind(path) == FILE_MISSING ? STR(": there is no such file")
                                                         : STR(": a DLL that it needs was not found"));
    else if (code == ERROR_PROC_NOT_FOUND)
        text_add(detail, STR(": a DLL that it needs lacks a function"));
    else if (code == ERROR_BAD_EXE_FORMAT)
        text_add(detail, STR(": it is not a valid DLL for this system and CPU"));
    else
        text_format(detail, ": Windows error %lu", code);
}

void *c_loader_open(const char *path, Text *detail)
{
    int size = MultiByteToWideChar(CP_UTF8, 0, path, -1, NULL, 0);
    WCHAR *wide = size ? memory_new(&detail->allocator, (size_t)size * sizeof *wide) : NULL;
    HMODULE library = NULL;
    DWORD code = ERROR_NOT_ENOUGH_MEMORY;
    if (wide && MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, size)) {
        /* This function, unlike most, takes no forward slashes. */
        for (int i = 0; i < size; i++)
            wide[i] = wide[i] == L'/' ? L'\\' : wide[i];
        /* A broken DLL must not bring up a dialog. */
        DWORD mode;
        SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
        library =
            LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
        code = GetLastError();
        SetThreadErrorMode(mode, NULL);
    }
    memory_free(&detail->allocator, wide);
    text_add(detail, str_from(path));
    if (!library)
        c_loader_explain(code, path, detail);
    return library;
}

/* The system's folder holds thousands of files, so the usual spellings are tried before it is listed. */
static void *c_loader_search_folder(Arena *arena, Str folder, const char *name, Text *detail)
{
    FileNames files = {0};
    Str usual = str_format(arena, "%.*s\\%s.dll", STR_ARG(folder), name);
    if (!arena->failed && file_kind(usual.bytes) == FILE_REGULAR)
        (void)VECTOR_PUSH(arena, files, str_slice(usual, folder.size + 1, usual.size));
    else
        file_list(str_copy(arena, folder).bytes, arena, &files);
    void *library = NULL;
    for (uint32_t i = 0; !library && i < files.count; i++) {
        if (!c_loader_is_file_of(files.items[i], str_from(name)))
            continue;
        Str path = str_format(arena, "%.*s\\%s", STR_ARG(folder), files.items[i].bytes);
        if (!arena->failed && file_kind(path.bytes) == FILE_REGULAR) {
            text_clear(detail);
            library = c_loader_open(path.bytes, detail);
        }
    }
    return library;
}

/* Appends the folders to search, between semicolons: the executable's, the system's, and those of PATH. */
static void c_loader_folders(Text *folders)
{
    if (system_executable(folders) == 0)
        folders->size = file_name_start(text_str(folders)) - 1;
    WCHAR wide[MAX_PATH];
    char system[3 * MAX_PATH];
    UINT size = GetSystemDirectoryW(wide, MAX_PATH);
    if (size && size < MAX_PATH &&
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, system, sizeof system, NULL, NULL))
        text_format(folders, ";%s", system);
    text_byte(folders, ';');
    system_env("PATH", folders);
}

static bool c_loader_is_standard(Str name)
{
    return str_equal(name, STR("c")) || str_equal(name, STR("m"));
}

void *c_loader_search(const char *name, Text *detail)
{
    if (c_loader_is_standard(str_from(name)))
        name = "msvcrt";
    Arena arena = {.allocator = detail->allocator};
    Text folders = {.allocator = detail->allocator};
    c_loader_folders(&folders);
    void *library = NULL;
    for (Str rest = text_str(&folders); !library && rest.size;) {
        Str folder = str_take(&rest, ';');
        if (file_is_absolute(folder))
            library = c_loader_search_folder(&arena, folder, name, detail);
    }
    text_free(&folders);
    arena_free(&arena);
    return library;
}

/* msvcrt.dll stops at C89. It still comes first, because ucrtbase.dll exports no printf family, nor `time`.
 */
const char *c_loader_companion(Str name)
{
    return c_loader_is_standard(name) ? "ucrtbase" : NULL;
}

/* A FILE of the runtimes before UCRT, which keep the standard streams in an array. */
typedef struct {
    char *next;
    int count;
    char *base;
    int flags, file, pushed, size;
    char *temporary;
} CLoaderStream;

static void *c_loader_standard_output(HMODULE runtime)
{
    void *(*stream)(unsigned) = (void *(*)(unsigned))c_loader_symbol(runtime, "__acrt_iob_func");
    CLoaderStream *streams = (CLoaderStream *)c_loader_symbol(runtime, "_iob");
    return stream ? stream(1) : streams ? streams + 1 : NULL;
}

size_t c_loader_runtimes(CRuntime runtimes[C_MAX_RUNTIMES])
{
    static const char names[C_MAX_RUNTIMES][sizeof "ucrtbased.dll"] = {
        "ucrtbase.dll", "ucrtbased.dll", "msvcrt.dll",  "msvcr120.dll",
        "msvcr110.dll", "msvcr100.dll",  "msvcr90.dll", "msvcr80.dll"};
    size_t count = 0;
    for (size_t i = 0; i < C_MAX_RUNTIMES; i++) {
        /* Pinned, because whoever loaded it may be another part of the process, and let it go. */
        HMODULE module;
        if (!GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, names[i], &module))
            continue;
        CRuntime runtime = {(int *(*)(void))c_loader_symbol(module, "_errno"),
                            (int (*)(void *))c_loader_symbol(module, "fflush"),
                            c_loader_standard_output(module)};
        if (runtime.error && runtime.flush && runtime.output && runtime.error() != &errno)
            runtimes[count++] = runtime;
    }
    return count;
}

CAddress *c_loader_symbol(void *library, const char *symbol)
{
    /* Microsoft's is only in a header, and `_snprintf` may leave out the NUL. */
    if (strcmp(symbol, "snprintf") == 0 && library == GetModuleHandleW(L"msvcrt.dll"))
        return (CAddress *)snprintf;
    return (CAddress *)GetProcAddress(library, symbol);
}

void c_loader_close(void *library)
{
    FreeLibrary(library);
}
