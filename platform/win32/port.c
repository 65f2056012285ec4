/* What Windows does in a way that POSIX systems do not. */
#include "platform/port.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <shlobj.h>
#include <stdlib.h>
#include <wincrypt.h>

#include "platform/descriptor.h"
#include "platform/file.h"
#include "platform/system.h"
#include "platform/win32/console.h"

static int port_last_error(void)
{
    return uv_translate_sys_error((int)GetLastError());
}

static HANDLE port_handle(uv_file file)
{
    return uv_get_osfhandle(file);
}

/* Appends `wide` as UTF-8. */
static int port_add_utf8(Text *out, const WCHAR *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    if (size == 0)
        return port_last_error();
    if (out->failed || !memory_reserve(&out->allocator, &out->bytes, &out->capacity, out->size + size, 1))
        return UV_ENOMEM;
    out->size += WideCharToMultiByte(CP_UTF8, 0, wide, -1, out->bytes + out->size, size, NULL, NULL) - 1;
    return 0;
}

bool system_start(int *argc, char ***argv)
{
    for (int file = 0; file < 3; file++)
        _setmode(file, _O_BINARY);
    console_use_utf8();

    /* Like the arguments that they replace, these are never freed. */
    WCHAR **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    *argv = wide ? calloc((size_t)*argc + 1, sizeof **argv) : NULL;
    bool converted = *argv != NULL;
    for (int i = 0; converted && i < *argc; i++) {
        Text argument = {0};
        converted = port_add_utf8(&argument, wide[i]) == 0;
        (*argv)[i] = argument.bytes;
    }
    LocalFree(wide);
    return converted;
}

const char *system_family(void)
{
    return "win32";
}

char system_list_separator(void)
{
    return ';';
}

bool port_is_separator(char byte)
{
    return byte == '/' || byte == '\\';
}

bool file_is_absolute(Str path)
{
    return path.size >= 3 &&
           (port_is_separator(path.bytes[0]) ? port_is_separator(path.bytes[1])
                                             : path.bytes[1] == ':' && port_is_separator(path.bytes[2]));
}

const char *port_error_text(int code)
{
    (void)code;
    return "unknown error";
}

int system_executable(Text *out)
{
    /* Not uv_exepath, which writes past its own buffer when the path does not fit. */
    enum { LONGEST_PATH = 32768 };
    WCHAR *wide = malloc(LONGEST_PATH * sizeof *wide);
    if (!wide)
        return UV_ENOMEM;
    int code = GetModuleFileNameW(NULL, wide, LONGEST_PATH) ? port_add_utf8(out, wide) : port_last_error();
    free(wide);
    return code;
}

uint64_t system_seed(void)
{
    uint64_t seed;
    return uv_random(NULL, NULL, &seed, sizeof seed, 0, NULL) == 0 ? seed : uv_hrtime();
}

int port_user_folder(Str name, Text *out)
{
    const KNOWNFOLDERID *folder = str_equal(name, STR("roaming")) ? &FOLDERID_RoamingAppData
                                  : str_equal(name, STR("local")) ? &FOLDERID_LocalAppData
                                                                  : &FOLDERID_Profile;
    WCHAR *wide = NULL;
    HRESULT result = SHGetKnownFolderPath(folder, KF_FLAG_DONT_VERIFY, NULL, &wide);
    int code = SUCCEEDED(result) ? port_add_utf8(out, wide) : UV_ENOENT;
    CoTaskMemFree(wide); /* also after a failure */
    return code;
}

int system_cache_folder(Text *out)
{
    return port_user_folder(STR("local"), out);
}

int port_map(uv_file file, size_t size, const char **bytes)
{
    HANDLE mapping = CreateFileMappingW(port_handle(file), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!mapping)
        return port_last_error();
    *bytes = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size);
    int code = *bytes ? 0 : port_last_error();
    CloseHandle(mapping);
    return code;
}

void port_unmap(const char *bytes, size_t size)
{
    (void)size;
    UnmapViewOfFile(bytes);
}

uv_file port_open(const char *path, int flags, int mode)
{
    uv_fs_t request;
    return descriptor_result(&request, uv_fs_open(NULL, &request, path, flags, mode, NULL));
}

ssize_t port_write(uv_file file, uv_buf_t bytes)
{
    uv_fs_t request;
    int count = descriptor_result(&request, uv_fs_write(NULL, &request, file, &bytes, 1, -1, NULL));
    return count == UV_EOF ? UV_EPIPE : count; /* libuv's name for ERROR_BROKEN_PIPE */
}

size_t port_room(uv_file file)
{
    return GetFileType(port_handle(file)) == FILE_TYPE_PIPE ? 0 : SIZE_MAX;
}

/* Windows enforces its locks on reads and writes, so ours are on one byte past the end of any file. */
static const OVERLAPPED port_locked_byte = {.OffsetHigh = 1 << 30};

int port_lock(uv_file file, bool shared, bool wait)
{
    /* It tries at intervals, because Wine cannot interrupt a wait for a lock. */
    enum { LONGEST_PAUSE = 16 };
    DWORD flags = (shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK) | LOCKFILE_FAIL_IMMEDIATELY;
    for (DWORD pause = 1;; pause += pause < LONGEST_PAUSE) {
        OVERLAPPED place = port_locked_byte;
        int code = LockFileEx(port_handle(file), flags, 0, 1, 0, &place) ? 0 : port_last_error();
        if (code != UV_EBUSY || !wait)
            return code;
        if (SleepEx(pause, TRUE) != 0)
            return UV_ECANCELED;
    }
}

void port_unlock(uv_file file)
{
    /* Windows frees the locks of a closed file only when it has the resources to. */
    OVERLAPPED place = port_locked_byte;
    UnlockFileEx(port_handle(file), 0, 1, 0, &place);
}

bool port_is_terminal(uv_file file)
{
    /* Not _isatty, which is true of every device, NUL included. */
    DWORD mode;
    return GetConsoleMode(port_handle(file), &mode);
}

ssize_t port_read_terminal(uv_file file, char *buffer, size_t size)
{
    enum { UNITS = 1024, BYTES_PER_UNIT = 3, CONTROL_Z = 0x1A };
    if (file != 0 || size < (UNITS + 1) * BYTES_PER_UNIT || !port_is_terminal(file))
        return UV_ENOTTY;
    WCHAR wide[UNITS + 1];
    DWORD count, more = 0;
    if (!ReadConsoleW(port_handle(file), wide, UNITS, &count, NULL))
        return port_last_error();
    if (count == 0 || wide[0] == CONTROL_Z)
        return 0;
    if (IS_HIGH_SURROGATE(wide[count - 1]) && ReadConsoleW(port_handle(file), wide + count, 1, &more, NULL))
        count += more;
    return WideCharToMultiByte(CP_UTF8, 0, wide, (int)count, buffer, (UNITS + 1) * BYTES_PER_UNIT, NULL,
                               NULL);
}

int port_await(uv_file file, bool writable)
{
    (void)file;
    (void)writable;
    return UV_ENOSYS;
}

void port_reserve_standard_streams(void)
{
}

void port_survive_broken_pipes(void)
{
}

int port_start_loop(uv_loop_t *loop)
{
    loop->data = NULL;
    return uv_loop_init(loop);
}

int port_make_room(const uv_handle_t *handle)
{
    (void)handle;
    return 0;
}

void port_keep_from_children(uv_os_sock_t socket)
{
    SetHandleInformation((HANDLE)socket, HANDLE_FLAG_INHERIT, 0);
}

#define PORT_FIND(library, name) ((__typeof__(name) *)(void (*)(void))GetProcAddress(library, #name))

void port_unchecked_roots(Text *out)
{
    if (!GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version"))
        return;
    text_byte(out, '\n');
    /* Not linked, so that a runtime without libcurl need not load it. */
    HMODULE crypt = GetModuleHandleW(L"crypt32.dll");
    HCERTSTORE store = crypt ? PORT_FIND(crypt, CertOpenSystemStoreW)(0, L"ROOT") : NULL;
    if (!store)
        return;
    const CERT_CONTEXT *root = NULL;
    while ((root = PORT_FIND(crypt, CertEnumCertificatesInStore)(store, root))) {
        char pem[16 << 10];
        DWORD size = sizeof pem;
        if (PORT_FIND(crypt, CryptBinaryToStringA)(root->pbCertEncoded, root->cbCertEncoded,
                                                   CRYPT_STRING_BASE64HEADER, pem, &size))
            text_append(out, pem, size);
    }
    PORT_FIND(crypt, CertCloseStore)(store, 0);
}

void port_detach_thread(uv_thread_t thread)
{
    CloseHandle(thread);
}

static BOOL WINAPI port_leave_interrupt_to_child(DWORD event)
{
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

int port_hand_over(const uv_process_options_t *options, int *status)
{
    /* A handler, because the child would inherit the flag that ignores Ctrl-C. */
    SetConsoleCtrlHandler(port_leave_interrupt_to_child, TRUE);
    int code = system_spawn_and_wait(options, status);
    SetConsoleCtrlHandler(port_leave_interrupt_to_child, FALSE);
    return code;
}

CpuFeatures port_cpu_features(void)
{
    return 0;
}
