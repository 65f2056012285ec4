/* Streams that accept connections: posix/listener.c and win32/listener.c. A function that returns an int
 * gives 0, or a negative code for file_error. */
#ifndef PLATFORM_LOOP_LISTENER_H
#define PLATFORM_LOOP_LISTENER_H

#include "platform/loop/stream.h"

/* Makes a socket that is bound listen. */
int listener_start(Stream *listener, int backlog);
/* Wakes the request that is `waiting` once a client may be there. */
void listener_watch(Stream *listener);
/* Gives the next client to a stream that has no socket yet. UV_EAGAIN if there is none after all. A client
 * that there is no descriptor for goes on waiting. */
int listener_accept(Stream *listener, Stream *client);

#endif
