/* What std.http keeps in C: a client for each VM, which runs transfers on that VM's loop. A transfer is one
 * request and its response. Redirects, and all else that is policy, are in Lang. */
#ifndef PLATFORM_HTTP_STATE_H
#define PLATFORM_HTTP_STATE_H

#include "platform/http/libcurl.h"
#include "platform/loop/request.h"

enum { HTTP_READ_SIZE = 128 << 10 }; /* how much is asked of a socket at once */

typedef struct {
    Request request; /* never done, so that the VM's end cancels it */
    CURLM *multi;    /* owns the connections that are kept */
    uv_timer_t *timer;
    Ring transfers, sockets;
    Text roots;        /* from port_unchecked_roots */
    uint64_t received; /* bytes of all bodies */
} HttpClient;

/* The bits of a transfer's state. http-exchange.src has the same. */
enum {
    TRANSFER_HEAD = 1,   /* all of the response's head has come */
    TRANSFER_INPUT = 2,  /* some of its body is there to take */
    TRANSFER_FULL = 4,   /* no more will come until that is taken */
    TRANSFER_HUNGRY = 8, /* it wants more of the request's body */
    TRANSFER_SENT = 16,  /* libcurl has all of that */
    TRANSFER_ENDED = 32,
};

typedef struct {
    uv_timer_t timer; /* of the wait; first, so that closing it frees the transfer */
    Ring ring;        /* in HttpClient.transfers */
    HttpClient *client;
    CURL *easy; /* NULL once libcurl has finished */
    struct curl_slist *headers;

    Text head, input, output;
    size_t heads_size;  /* with those of interim responses */
    size_t taken, sent; /* of `input` and `output` */
    bool has_roots, has_head, paused, output_ended, ended;
    CURLcode result;
    int cause; /* the code of the system's failure behind that, or 0 */
    char detail[CURL_ERROR_SIZE];

    Request *waiting;
    int wanted;       /* the bits that end the wait */
    uint64_t silence; /* the longest allowed, in milliseconds */
    uint64_t heard;   /* the loop's time at the start of the wait, or at progress since */
    bool overdue;
} Transfer;

/* The loop's time when a socket of `easy` was last ready, or 0. */
uint64_t client_last_event(const HttpClient *client, const CURL *easy);

/* Gives a transfer its result, unless it has one. It may be called from libcurl's callbacks. */
void transfer_end(Transfer *transfer, CURLcode result);
/* Takes it from libcurl, which keeps the connection if the response was whole. */
void transfer_detach(Transfer *transfer);
/* Fails its wait, and frees it soon. */
void transfer_close(Transfer *transfer);

extern const Native client_natives[], transfer_natives[];

#endif
