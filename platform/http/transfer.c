/* One request and its response: the buffers between libcurl and Lang, and the wait for them to change. */
#include <stdlib.h>

#include "platform/http/state.h"
#include "platform/port.h"

enum {
    READ_AHEAD = 256 << 10, /* of a body that no one is reading */
    LARGEST_HEAD = 256 << 10,
    /* libcurl divides its time for connecting among a host's addresses, but counts time in which the loop
     * does not run. So a shorter limit is left to the wait. */
    LEAST_CONNECT_MILLISECONDS = 30000,
};

/* CURLOPT_QUICK_EXIT, which a library from 7.87 on knows, whatever headers we were built with. Without it,
 * to remove a transfer is to wait for its look-up; with it that thread is left to clean up after itself. */
#define OPTION_ABANDON_LOOKUP ((CURLoption)(CURLOPTTYPE_LONG + 322))

typedef struct {
    Request request;
    Transfer *transfer;
} TransferWait;

static int transfer_state(const Transfer *transfer)
{
    int state = (transfer->has_head ? TRANSFER_HEAD : 0) | (transfer->input.size ? TRANSFER_INPUT : 0) |
                (transfer->input.size >= READ_AHEAD ? TRANSFER_FULL : 0);
    if (transfer->ended)
        return state | TRANSFER_ENDED;
    if (transfer->output.size)
        return state;
    return state | (transfer->output_ended ? TRANSFER_SENT : TRANSFER_HUNGRY);
}

static void transfer_wake(Transfer *transfer, int result)
{
    Request *request = transfer->waiting;
    transfer->waiting = NULL;
    if (request) {
        uv_timer_stop(&transfer->timer);
        request_complete(request, result);
    }
}

static void transfer_changed(Transfer *transfer)
{
    if (transfer_state(transfer) & transfer->wanted)
        transfer_wake(transfer, 0);
}

void transfer_end(Transfer *transfer, CURLcode result)
{
    if (transfer->ended)
        return;
    transfer->ended = true;
    long cause = 0;
    libcurl.curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &cause);
    transfer->cause = uv_translate_sys_error((int)cause);
    transfer->result = transfer->head.failed || transfer->input.failed ? CURLE_OUT_OF_MEMORY : result;
    transfer_changed(transfer);
}

void transfer_detach(Transfer *transfer)
{
    if (!transfer->easy)
        return;
    libcurl.curl_multi_remove_handle(transfer->client->multi, transfer->easy);
    libcurl.curl_easy_cleanup(transfer->easy);
    transfer->easy = NULL;
}

void transfer_close(Transfer *transfer)
{
    transfer_wake(transfer, UV_ECANCELED);
    transfer_detach(transfer);
    libcurl.curl_slist_free_all(transfer->headers);
    text_free(&transfer->head);
    text_free(&transfer->input);
    text_free(&transfer->output);
    ring_remove(&transfer->ring);
    request_free_handle(transfer);
}

/* libcurl gives one line at a time: of any interim responses, of the last one, and then of its trailer. */
static size_t transfer_on_header(char *line, size_t one, size_t size, void *context)
{
    (void)one;
    Transfer *transfer = context;
    transfer->heads_size += size;
    if (transfer->heads_size > LARGEST_HEAD) {
        transfer_end(transfer, CURLE_FILESIZE_EXCEEDED);
        return 0;
    }
    if (transfer->has_head)
        return size;
    if (size && line[0] != '\r' && line[0] != '\n') {
        text_append(&transfer->head, line, size);
        return transfer->head.failed ? 0 : size;
    }
    long status = 0;
    libcurl.curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    transfer->has_head = status >= 200 || status == 101;
    if (!transfer->has_head)
        text_clear(&transfer->head);
    transfer_changed(transfer);
    return size;
}

static size_t transfer_on_input(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    Transfer *transfer = context;
    if (transfer->input.size >= READ_AHEAD) {
        transfer->paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    text_append(&transfer->input, bytes, size);
    transfer->client->received += size;
    transfer_changed(transfer);
    return transfer->input.failed ? 0 : size;
}

static size_t transfer_on_output(char *buffer, size_t one, size_t room, void *context)
{
    (void)one;
    Transfer *transfer = context;
    size_t size = transfer->output.size - transfer->sent;
    if (!size && !transfer->output_ended) {
        transfer->paused = true;
        return CURL_READFUNC_PAUSE;
    }
    if (size > room)
        size = room;
    memcpy(buffer, text_str(&transfer->output).bytes + transfer->sent, size);
    transfer->sent += size;
    if (transfer->sent == transfer->output.size) {
        text_clear(&transfer->output);
        transfer->sent = 0;
        transfer_changed(transfer);
    }
    return size;
}

/* Both directions go on, and one that still cannot pauses again. */
static void transfer_resume(Transfer *transfer)
{
    if (!transfer->paused || transfer->ended)
        return;
    transfer->paused = false;
    CURLcode code = libcurl.curl_easy_pause(transfer->easy, CURLPAUSE_CONT);
    if (code)
        transfer_end(transfer, code);
}

static int transfer_on_new_socket(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context;
    (void)purpose;
    port_keep_from_children(socket);
    return CURL_SOCKOPT_OK;
}

static void transfer_check(Transfer *transfer, CURLcode code)
{
    if (code)
        transfer_end(transfer, code);
}

/* An option that the transfer must not run without. */
#define REQUIRE(transfer, option, value) \
    transfer_check(transfer, libcurl.curl_easy_setopt((transfer)->easy, option, value))

/* A libcurl without TLS lacks these options. It refuses HTTPS by itself, and can still speak HTTP. */
static void transfer_set_up_tls(Transfer *transfer)
{
    CURLcode code =
        libcurl.curl_easy_setopt(transfer->easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (code == CURLE_NOT_BUILT_IN)
        return;
    transfer_check(transfer, code);
    /* Only Schannel would ask whether a certificate is revoked, and it holds the thread while it does. */
    REQUIRE(transfer, CURLOPT_SSL_OPTIONS, (long)CURLSSLOPT_NO_REVOKE);
    libcurl.curl_easy_setopt(transfer->easy, CURLOPT_PROXY_SSL_OPTIONS, (long)CURLSSLOPT_NO_REVOKE);
}

static void transfer_set_up(Transfer *transfer)
{
    REQUIRE(transfer, CURLOPT_PRIVATE, transfer);
    REQUIRE(transfer, CURLOPT_ERRORBUFFER, transfer->detail);
    REQUIRE(transfer, CURLOPT_NOSIGNAL, 1L);
    REQUIRE(transfer, CURLOPT_HEADERFUNCTION, transfer_on_header);
    REQUIRE(transfer, CURLOPT_HEADERDATA, transfer);
    REQUIRE(transfer, CURLOPT_WRITEFUNCTION, transfer_on_input);
    REQUIRE(transfer, CURLOPT_WRITEDATA, transfer);
    REQUIRE(transfer, CURLOPT_READFUNCTION, transfer_on_output);
    REQUIRE(transfer, CURLOPT_READDATA, transfer);
    REQUIRE(transfer, CURLOPT_SOCKOPTFUNCTION, transfer_on_new_socket);
    REQUIRE(transfer, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    REQUIRE(transfer, CURLOPT_BUFFERSIZE, (long)HTTP_READ_SIZE);
    /* A paused stream of HTTP/2 goes on filling a window of many megabytes. */
    REQUIRE(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    transfer_set_up_tls(transfer);
    libcurl.curl_easy_setopt(transfer->easy, OPTION_ABANDON_LOOKUP, 1L);
}

/* new_transfer(client: int, method: string, url: string) -> int: a failure to set it up is its result */
static void transfer_new(Vm *vm, Slot *slots)
{
    HttpClient *client = platform_pointer(slots[0]);
    Transfer *transfer = calloc(1, sizeof *transfer);
    CURL *easy = transfer ? libcurl.curl_easy_init() : NULL;
    if (!easy) {
        free(transfer);
        native_out_of_memory(vm);
        return;
    }
    uv_timer_init(client->timer->loop, &transfer->timer);
    ring_add(&client->transfers, &transfer->ring);
    transfer->client = client;
    transfer->easy = easy;
    transfer->output_ended = true;
    transfer_set_up(transfer);
    native_charge_bytes(vm, (uint64_t)(slots[1].string->size + slots[2].string->size));
    REQUIRE(transfer, CURLOPT_NOBODY, (long)str_equal(native_str(slots[1].string), STR("HEAD")));
    REQUIRE(transfer, CURLOPT_CUSTOMREQUEST, native_str(slots[1].string).bytes);
    REQUIRE(transfer, CURLOPT_URL, native_str(slots[2].string).bytes);
    slots[0].i = platform_number(transfer);
}

/* add_header(transfer: int, line: string): as CURLOPT_HTTPHEADER takes it */
static void transfer_add_header(Vm *vm, Slot *slots)
{
    Transfer *transfer = platform_pointer(slots[0]);
    native_charge_bytes(vm, (uint64_t)slots[1].string->size);
    struct curl_slist *headers =
        libcurl.curl_slist_append(transfer->headers, native_str(slots[1].string).bytes);
    if (headers)
        transfer->headers = headers;
    else
        native_out_of_memory(vm);
}

/* trust_only(transfer: int, file: string) */
static void transfer_trust_only(Vm *vm, Slot *slots)
{
    (void)vm;
    Transfer *transfer = platform_pointer(slots[0]);
    transfer->has_roots = true;
    REQUIRE(transfer, CURLOPT_CAINFO, native_str(slots[1].string).bytes);
    /* These fail only where there is no such folder or proxy to have. */
    libcurl.curl_easy_setopt(transfer->easy, CURLOPT_CAPATH, (char *)NULL);
    libcurl.curl_easy_setopt(transfer->easy, CURLOPT_PROXY_CAINFO, native_str(slots[1].string).bytes);
    libcurl.curl_easy_setopt(transfer->easy, CURLOPT_PROXY_CAPATH, (char *)NULL);
}

/* set_body(transfer: int, text: string) */
static void transfer_set_body(Vm *vm, Slot *slots)
{
    Transfer *transfer = platform_pointer(slots[0]);
    native_charge_bytes(vm, (uint64_t)slots[1].string->size);
    REQUIRE(transfer, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)slots[1].string->size);
    REQUIRE(transfer, CURLOPT_COPYPOSTFIELDS, native_str(slots[1].string).bytes);
}

/* expect_body(transfer: int, size: int): `feed` will give it. With a size of -1 it is sent in chunks. */
static void transfer_expect_body(Vm *vm, Slot *slots)
{
    (void)vm;
    Transfer *transfer = platform_pointer(slots[0]);
    transfer->output_ended = false;
    REQUIRE(transfer, CURLOPT_UPLOAD, 1L);
    REQUIRE(transfer, CURLOPT_INFILESIZE_LARGE, (curl_off_t)slots[1].i);
    /* If a kept connection turned out to be dead, the body could not be sent again. */
    REQUIRE(transfer, CURLOPT_FRESH_CONNECT, 1L);
}

static void transfer_trust_roots(Transfer *transfer, const Text *roots)
{
#if LIBCURL_VERSION_NUM >= 0x074D00
    struct curl_blob blob = {roots->bytes, roots->size, CURL_BLOB_NOCOPY};
    REQUIRE(transfer, CURLOPT_CAINFO_BLOB, &blob);
    REQUIRE(transfer, CURLOPT_PROXY_CAINFO_BLOB, &blob);
#else
    (void)roots;
    transfer_end(transfer, CURLE_SSL_CACERT_BADFILE);
#endif
}

/* launch(transfer: int, milliseconds: int) */
static void transfer_launch(Vm *vm, Slot *slots)
{
    (void)vm;
    Transfer *transfer = platform_pointer(slots[0]);
    int64_t limit = slots[1].i < LEAST_CONNECT_MILLISECONDS ? LEAST_CONNECT_MILLISECONDS : slots[1].i;
    REQUIRE(transfer, CURLOPT_CONNECTTIMEOUT_MS, (long)(limit < INT32_MAX ? limit : INT32_MAX));
    REQUIRE(transfer, CURLOPT_HTTPHEADER, transfer->headers);
    if (!transfer->has_roots && transfer->client->roots.size)
        transfer_trust_roots(transfer, &transfer->client->roots);
    if (!transfer->ended &&
        libcurl.curl_multi_add_handle(transfer->client->multi, transfer->easy) != CURLM_OK)
        transfer_end(transfer, CURLE_OUT_OF_MEMORY);
}

static void transfer_on_time(uv_timer_t *timer)
{
    Transfer *transfer = (Transfer *)timer;
    uint64_t event = client_last_event(transfer->client, transfer->easy);
    uint64_t silent = uv_now(timer->loop) - (event > transfer->heard ? event : transfer->heard);
    bool overdue = silent >= transfer->silence;
    /* Timers run before sockets are looked at, so after a task has held the thread, there must be one look.
     */
    if (overdue && transfer->overdue)
        transfer_wake(transfer, UV_ETIMEDOUT);
    else
        uv_timer_start(timer, transfer_on_time, overdue ? 1 : transfer->silence - silent, 0);
    transfer->overdue = overdue;
}

/* The transfer goes on. */
static void transfer_cancel_wait(Request *request)
{
    transfer_wake(((TransferWait *)request)->transfer, UV_ECANCELED);
}

/* start_wait(transfer: int, wanted: int, milliseconds: int) -> int: a request that is done when the state
 * has one of the wanted bits, or fails after so long a silence */
static void transfer_start_wait(Vm *vm, Slot *slots)
{
    Transfer *transfer = platform_pointer(slots[0]);
    TransferWait *wait = request_new(vm, slots, sizeof *wait);
    if (!wait)
        return;
    transfer_wake(transfer, UV_ECANCELED); /* that of a call which the host has ended */
    wait->transfer = transfer;
    wait->request.cancel = transfer_cancel_wait;
    transfer->waiting = &wait->request;
    transfer->wanted = (int)slots[1].i;
    transfer->silence = slots[2].u;
    transfer->overdue = false;
    uv_update_time(transfer->timer.loop);
    transfer->heard = uv_now(transfer->timer.loop);
    uv_timer_start(&transfer->timer, transfer_on_time, transfer->silence, 0);
    transfer_changed(transfer);
}

/* state_of(transfer: int) -> int */
static void transfer_state_native(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = transfer_state(platform_pointer(slots[0]));
}

/* head_of(transfer: int) -> string */
static void transfer_head(Vm *vm, Slot *slots)
{
    const Transfer *transfer = platform_pointer(slots[0]);
    slots[0].string = native_copy_string(vm, text_str(&transfer->head));
}

/* result_of(transfer: int) -> (int, string, int): a CURLcode, its words for it, and `cause` */
static void transfer_result(Vm *vm, Slot *slots)
{
    const Transfer *transfer = platform_pointer(slots[0]);
    const char *detail =
        transfer->detail[0] ? transfer->detail : libcurl.curl_easy_strerror(transfer->result);
    slots[0].i = transfer->result;
    slots[1].string = native_copy_string(vm, str_from(detail));
    slots[2].i = transfer->cause;
}

/* take(transfer: int, limit: int) -> string: some of the body that has come, if any has */
static void transfer_take(Vm *vm, Slot *slots)
{
    Transfer *transfer = platform_pointer(slots[0]);
    Str piece = str_slice(text_str(&transfer->input), transfer->taken, transfer->input.size);
    if (piece.size > slots[1].u)
        piece.size = (size_t)slots[1].u;
    slots[0].string = native_copy_string(vm, piece);
    transfer->taken += piece.size;
    if (transfer->taken == transfer->input.size) {
        transfer->input.size = transfer->taken = 0;
        transfer_resume(transfer);
    }
}

/* feed(transfer: int, text: string, last: bool): for one that is hungry */
static void transfer_feed(Vm *vm, Slot *slots)
{
    Transfer *transfer = platform_pointer(slots[0]);
    native_charge_bytes(vm, (uint64_t)slots[1].string->size);
    text_add(&transfer->output, native_str(slots[1].string));
    if (transfer->output.failed) {
        native_out_of_memory(vm);
        return;
    }
    transfer->output_ended = slots[2].i;
    transfer_resume(transfer);
}

/* close_transfer(transfer: int) */
static void transfer_close_native(Vm *vm, Slot *slots)
{
    (void)vm;
    transfer_close(platform_pointer(slots[0]));
}

const Native transfer_natives[] = {
    {"std.http.new_transfer", transfer_new},
    {"std.http.add_header", transfer_add_header},
    {"std.http.trust_only", transfer_trust_only},
    {"std.http.set_body", transfer_set_body},
    {"std.http.expect_body", transfer_expect_body},
    {"std.http.launch", transfer_launch},
    {"std.http.start_wait", transfer_start_wait},
    {"std.http.state_of", transfer_state_native},
    {"std.http.head_of", transfer_head},
    {"std.http.result_of", transfer_result},
    {"std.http.take", transfer_take},
    {"std.http.feed", transfer_feed},
    {"std.http.close_transfer", transfer_close_native},
    {0},
};
