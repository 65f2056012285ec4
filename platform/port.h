/* What libuv lacks and each family of systems does in its own way, in posix/ and win32/. A function that
 * returns an int gives 0, or a negative code for file_error. */
#ifndef PLATFORM_PORT_H
#define PLATFORM_PORT_H

#include <uv.h>

#include "base/cpu.h"
#include "base/text.h"

bool port_is_separator(char byte);
/* The text of a code that libuv has no name for. */
const char *port_error_text(int code);

/* Since the start of 1970. */
typedef struct {
    int64_t seconds;
    int32_t nanoseconds;
} PortTime;

/* The times in `info` may have wrapped. `modified`, which may be NULL, has not. */
int port_stat(const char *path, bool follow, uv_stat_t *info, PortTime *modified);
int port_set_modified(const char *path, double time);
/* These two free a name even if its file is open. The caller has checked the kinds. */
int port_rename(const char *from, const char *to);
int port_unlink(const char *path);
/* Does not follow a symbolic link. */
int port_hard_link(const char *target, const char *path);
/* Opens, to write, a new file that has no name until port_name_file. Only Linux can. */
uv_file port_open_unnamed(const char *beside, int mode);
int port_name_file(uv_file file, const char *path);
/* Gives an empty file the content of another, if the file system can share their blocks. */
bool port_clone(uv_file from, uv_file to);
/* Copies a file's access control list, as far as this user may: on Linux and Windows. */
void port_copy_access(const char *from, const char *to);

/* The mapping outlives the descriptor. */
int port_map(uv_file file, size_t size, const char **bytes);
void port_unmap(const char *bytes, size_t size);
/* These two and port_lock can be ended by signals_interrupt. `flags` are UV_FS_O_*. */
uv_file port_open(const char *path, int flags, int mode);
/* Gives the number of bytes that it has written. */
ssize_t port_write(uv_file file, uv_buf_t bytes);
/* How much a write can take without blocking, as far as the system tells. */
size_t port_room(uv_file file);
/* Takes an advisory lock. UV_EBUSY if it is taken and `wait` is false. */
int port_lock(uv_file file, bool shared, bool wait);
/* Before closing a file that may be locked: makes sure that the lock is free once it is closed. */
void port_unlock(uv_file file);

bool port_is_terminal(uv_file file);
/* Reads UTF-8 from a terminal whose own encoding is another. UV_ENOTTY if `file` is no such terminal. */
ssize_t port_read_terminal(uv_file file, char *buffer, size_t size);
/* Waits until a descriptor that was inherited as non-blocking can be read or written. */
int port_await(uv_file file, bool writable);

/* Before opening anything: keeps a new descriptor from taking the number of a closed standard stream. */
void port_reserve_standard_streams(void);
/* Makes a write to a closed pipe or socket fail, where it would end the process. */
void port_survive_broken_pipes(void);
/* As uv_loop_init, which ends the process if it finds too few descriptors. The loop's `data` is NULL. */
int port_start_loop(uv_loop_t *loop);
/* Before the loop watches a handle: UV_ENOMEM if libuv would find no memory for that, and end the process. */
int port_make_room(const uv_handle_t *handle);
/* For a socket that libuv did not make. */
void port_keep_from_children(uv_os_sock_t socket);
/* Wine's Schannel accepts any certificate, so there libcurl must be given roots to check it against. There
 * alone this appends the system's, as PEM, and at least a newline. */
void port_unchecked_roots(Text *out);
/* Lets a thread end without being joined. */
void port_detach_thread(uv_thread_t thread);

/* Replaces this process by a program. Where that cannot be done, it runs it and sets `*status`. */
int port_hand_over(const uv_process_options_t *options, int *status);

/* Appends a folder of the user's that only the system can name: `home`, or on Windows `roaming` or `local`.
 */
int port_user_folder(Str name, Text *out);

/* What only the system can tell of the CPU. It makes no system call. */
CpuFeatures port_cpu_features(void);

/* Helpers for both ports, from system.c. */

/* Appends the result of a libuv function that fills a buffer, or says with UV_ENOBUFS how large it must be.
 */
int system_query(int (*query)(char *buffer, size_t *size), Text *out);
/* Starts a program on a loop of its own, and waits for it. Its streams are by default this process's. */
int system_spawn_and_wait(const uv_process_options_t *options, int *status);

/* How a child's end is told, on every system, as shells tell it. */
static inline int64_t system_exit_status(int64_t status, int signal)
{
    return signal ? 128 + signal : status;
}

#endif
