/* libcurl's multi interface on a VM's loop: libcurl says which sockets and time to watch, and the loop says
 * when they are ready. */
#include <stdlib.h>

#include "platform/http/state.h"
#include "platform/port.h"

enum { KEPT_CONNECTIONS = 32 };

typedef struct {
    uv_poll_t poll; /* first, so that closing it frees the whole */
    Ring ring;      /* in HttpClient.sockets */
    HttpClient *client;
    curl_socket_t socket;
    const CURL *user; /* only to compare */
    int events;
    uint64_t last_event;
} HttpSocket;

static HttpSocket *client_socket_of_ring(Ring *ring)
{
    return (HttpSocket *)((char *)ring - offsetof(HttpSocket, ring));
}

/* NULL for the handle that libcurl closes kept connections with. */
static Transfer *client_transfer_of(CURL *easy)
{
    char *transfer = NULL;
    libcurl.curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
    return (Transfer *)(void *)transfer;
}

uint64_t client_last_event(const HttpClient *client, const CURL *easy)
{
    uint64_t last = 0;
    for (Ring *ring = client->sockets.next; ring != &client->sockets; ring = ring->next) {
        const HttpSocket *watched = client_socket_of_ring(ring);
        if (watched->user == easy && watched->last_event > last)
            last = watched->last_event;
    }
    return last;
}

static void client_act(HttpClient *client, curl_socket_t socket, int ready)
{
    int count;
    libcurl.curl_multi_socket_action(client->multi, socket, ready, &count);
    for (const CURLMsg *message; (message = libcurl.curl_multi_info_read(client->multi, &count));) {
        if (message->msg != CURLMSG_DONE)
            continue;
        Transfer *transfer = client_transfer_of(message->easy_handle);
        transfer_end(transfer, message->data.result);
        transfer_detach(transfer);
    }
}

static void client_on_ready(uv_poll_t *poll, int status, int events)
{
    HttpSocket *watched = (HttpSocket *)poll;
    HttpClient *client = watched->client;
    watched->last_event = uv_now(poll->loop);
    if (status < 0) {
        /* libuv has stopped watching. Left to try the socket, libcurl reads what came before the error, and
         * then learns its cause. */
        events = watched->events;
        uv_poll_start(poll, events, client_on_ready);
    }
    int ready = (events & UV_READABLE ? CURL_CSELECT_IN : 0) | (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0);
    /* libcurl may stop after one TLS record, which is too little to wake a task for. */
    uint64_t start = client->received, before;
    do {
        before = client->received;
        client_act(client, watched->socket, ready);
    } while (client->received != before && client->received - start < HTTP_READ_SIZE &&
             !uv_is_closing((uv_handle_t *)poll));
}

static void client_unwatch(HttpSocket *watched)
{
    ring_remove(&watched->ring);
    request_free_handle(watched);
}

/* NULL when out of memory. */
static HttpSocket *client_watch(HttpClient *client, curl_socket_t socket)
{
    HttpSocket *watched = calloc(1, sizeof *watched);
    if (!watched || uv_poll_init_socket(client->timer->loop, &watched->poll, socket) != 0) {
        free(watched);
        return NULL;
    }
    watched->client = client;
    watched->socket = socket;
    ring_add(&client->sockets, &watched->ring);
    if (port_make_room((uv_handle_t *)&watched->poll) != 0) {
        client_unwatch(watched);
        return NULL;
    }
    libcurl.curl_multi_assign(client->multi, socket, watched);
    return watched;
}

/* It never fails, since that would end every transfer, now and later. */
static int client_on_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *assigned)
{
    HttpClient *client = context;
    HttpSocket *watched = assigned;
    Transfer *transfer = client_transfer_of(easy);
    if (transfer)
        transfer->heard = uv_now(client->timer->loop);
    if (what == CURL_POLL_REMOVE) {
        if (watched)
            client_unwatch(watched);
        return 0;
    }
    if (!watched)
        watched = client_watch(client, socket);
    if (watched) {
        watched->user = easy;
        watched->events = (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0);
    }
    if ((!watched || uv_poll_start(&watched->poll, watched->events, client_on_ready) != 0) && transfer)
        transfer_end(transfer, CURLE_OUT_OF_MEMORY);
    return 0;
}

static void client_on_time(uv_timer_t *timer)
{
    client_act(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int client_on_schedule(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    uv_timer_t *timer = ((HttpClient *)context)->timer;
    if (milliseconds < 0) {
        uv_timer_stop(timer);
        return 0;
    }
    /* libcurl asks only once for each time, so the timer must not be early by its finer clock. */
    uv_update_time(timer->loop);
    uv_timer_start(timer, client_on_time, milliseconds ? (uint64_t)milliseconds + 1 : 0, 0);
    return 0;
}

static void client_close(Request *request)
{
    HttpClient *client = (HttpClient *)request;
    while (client->transfers.next != &client->transfers)
        transfer_close((Transfer *)((char *)client->transfers.next - offsetof(Transfer, ring)));
    libcurl.curl_multi_cleanup(client->multi);
    while (client->sockets.next != &client->sockets)
        client_unwatch(client_socket_of_ring(client->sockets.next));
    request_free_handle(client->timer);
    text_free(&client->roots);
    request_complete(request, UV_ECANCELED);
}

static int client_start(HttpClient *client)
{
    uv_loop_t *loop;
    int code = request_loop(client->request.platform, &loop);
    if (code)
        return code;
    client->timer = malloc(sizeof *client->timer);
    port_unchecked_roots(&client->roots);
    client->multi = client->timer && !client->roots.failed ? libcurl.curl_multi_init() : NULL;
    if (!client->multi) {
        free(client->timer);
        text_free(&client->roots);
        return UV_ENOMEM;
    }
    uv_timer_init(loop, client->timer);
    client->timer->data = client;
    ring_init(&client->transfers);
    ring_init(&client->sockets);
    client->request.cancel = client_close;
    libcurl.curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, client_on_socket);
    libcurl.curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    libcurl.curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, client_on_schedule);
    libcurl.curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    libcurl.curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    return 0;
}

/* new_client() -> int: it lasts as long as the VM */
static void client_new(Vm *vm, Slot *slots)
{
    HttpClient *client = request_new(vm, slots, sizeof *client);
    int code = client ? client_start(client) : 0;
    if (code) {
        request_complete(&client->request, code);
        request_discard(&client->request);
        slots[0].i = code;
    }
}

const Native client_natives[] = {
    {"std.http.new_client", client_new},
    {0},
};
