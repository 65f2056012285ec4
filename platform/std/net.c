/* The primitives of std.net: TCP sockets and the look-up of names. */
#include "base/compact.h"
#include "platform/loop/listener.h"
#include "platform/port.h"

enum {
    BACKLOG = 4096,     /* each system lowers it to its own limit */
    LONGEST_NAME = 255, /* libuv would look up the start of a longer one */
    ADDRESS_TEXT_SIZE = 64,
    MOST_LONE_LOOKUPS = 16,
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage storage;
} Address;

typedef struct {
    Request request;
    union {
        uv_req_t any;
        uv_connect_t connect;
        uv_shutdown_t shutdown;
    };
} NetRequest;

static NetRequest *net_new_request(Vm *vm, Slot *slots)
{
    NetRequest *request = request_new(vm, slots, sizeof *request);
    if (request) {
        request->request.cancel = request_let_run; /* until the socket is closed */
        request->any.data = request;
    }
    return request;
}

static int net_parse(const String *ip, int64_t port, Address *address)
{
    if (!platform_is_c_string(ip))
        return UV_EINVAL;
    return strchr(native_str(ip).bytes, ':') ? uv_ip6_addr(native_str(ip).bytes, (int)port, &address->v6)
                                             : uv_ip4_addr(native_str(ip).bytes, (int)port, &address->v4);
}

static int64_t net_look_up(Job *job)
{
    /* Without a callback libuv only counts the request in a loop, which must not be another thread's. */
    uv_loop_t counter = {0};
    uv_getaddrinfo_t lookup = {0};
    struct addrinfo hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    int code = uv_getaddrinfo(&counter, &lookup, NULL, job->paths[0], NULL, &hints);
    if (code)
        return code;
    for (const struct addrinfo *entry = lookup.addrinfo; entry; entry = entry->ai_next) {
        char ip[ADDRESS_TEXT_SIZE];
        if (uv_ip_name(entry->ai_addr, ip, sizeof ip) == 0)
            text_format(&job->request.reply, "%s ", ip);
    }
    uv_freeaddrinfo(lookup.addrinfo);
    return 0;
}

static int64_t net_after_lone_lookup(Job *job, int64_t result)
{
    job->request.platform->lone_lookups--;
    return result;
}

/* start_lookup(host: string) -> int: in the reply a space follows each address */
static void net_start_lookup(Vm *vm, Slot *slots)
{
    const String *host = slots[0].string;
    Job *job = job_new(vm, slots, net_look_up, 1, 0);
    if (!job || job->request.done)
        return;
    Address address;
    if (net_parse(host, 0, &address) == 0) { /* an address needs no resolver, and so no thread */
        text_format(&job->request.reply, "%s ", native_str(host).bytes);
        request_complete(&job->request, 0);
        return;
    }
    uv_loop_t *loop; /* on Windows, starting one starts the network library */
    int code =
        host->size > 0 && host->size <= LONGEST_NAME ? request_loop(platform_of(vm), &loop) : UV_EINVAL;
    if (code)
        request_complete(&job->request, code);
    job->remote = true;
    /* One that a timeout gives up on must hold up neither the next nor the end of the program. */
    Platform *platform = platform_of(vm);
    if (!code && platform->has_watches && platform->lone_lookups < MOST_LONE_LOOKUPS) {
        platform->lone_lookups++;
        job->endless = true;
        job->after = net_after_lone_lookup;
    }
    job_start(job);
}

/* Each write is meant to go now. macOS refuses this once the peer has gone, which the next read will tell. */
static void net_send_promptly(Stream *stream)
{
    uv_tcp_nodelay(&stream->tcp, true);
}

/* new_socket(ip: string) -> int */
static void net_new_socket(Vm *vm, Slot *slots)
{
    Stream *stream;
    unsigned family = strchr(native_str(slots[0].string).bytes, ':') ? AF_INET6 : AF_INET;
    int code = stream_watched_new_socket(platform_of(vm), family, &stream);
    if (!code)
        net_send_promptly(stream);
    slots[0].i = code ? code : platform_number(stream);
}

static void net_on_connect(uv_connect_t *connect, int status)
{
    request_complete(connect->data, status);
}

/* start_connect(stream: int, ip: string, port: int) -> int */
static void net_start_connect(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    NetRequest *request = net_new_request(vm, slots);
    if (!request)
        return;
    Address address;
    int code = net_parse(slots[1].string, slots[2].i, &address);
    if (!code)
        code = port_make_room(&stream->handle);
    if (!code)
        code = uv_tcp_connect(&request->connect, &stream->tcp, &address.any, net_on_connect);
    if (code)
        request_complete(&request->request, code);
}

static void net_on_shutdown(uv_shutdown_t *shutdown, int status)
{
    request_complete(shutdown->data, status);
}

/* start_shutdown(stream: int) -> int */
static void net_start_shutdown(Vm *vm, Slot *slots)
{
    Stream *stream = platform_pointer(slots[0]);
    NetRequest *request = net_new_request(vm, slots);
    int code = request ? uv_shutdown(&request->shutdown, &stream->watched, net_on_shutdown) : 0;
    if (code)
        request_complete(&request->request, code);
}

/* listen_on(stream: int, ip: string, port: int) -> int */
static void net_listen_on(Vm *vm, Slot *slots)
{
    (void)vm;
    Stream *stream = platform_pointer(slots[0]);
    Address address;
    int code = net_parse(slots[1].string, slots[2].i, &address);
    if (!code)
        code = uv_tcp_bind(&stream->tcp, &address.any, 0);
    slots[0].i = code ? code : listener_start(stream, BACKLOG);
}

/* start_arrival(listener: int) -> int: a request that is done when a client may be there */
static void net_start_arrival(Vm *vm, Slot *slots)
{
    Stream *listener = platform_pointer(slots[0]);
    if (stream_watched_await(vm, slots))
        listener_watch(listener);
}

/* accept_arrival(listener: int) -> int: a stream, or 0 if the client has gone */
static void net_accept_arrival(Vm *vm, Slot *slots)
{
    Stream *listener = platform_pointer(slots[0]), *stream;
    int code = stream_watched_new_socket(platform_of(vm), AF_UNSPEC, &stream);
    if (!code) {
        code = listener_accept(listener, stream);
        if (code)
            stream_close(stream);
        else
            net_send_promptly(stream);
    }
    slots[0].i = code == UV_EAGAIN ? 0 : code ? code : platform_number(stream);
}

/* address_of(stream: int, peer: bool) -> (string, int): the port is 0 if the peer has already gone */
static void net_address_of(Vm *vm, Slot *slots)
{
    const Stream *stream = platform_pointer(slots[0]);
    Address address = {0};
    int size = sizeof address;
    char ip[ADDRESS_TEXT_SIZE];
    bool known =
        (slots[1].i ? uv_tcp_getpeername : uv_tcp_getsockname)(&stream->tcp, &address.any, &size) == 0 &&
        uv_ip_name(&address.any, ip, sizeof ip) == 0;
    slots[0].string = native_copy_string(vm, str_from(known ? ip : ""));
    slots[1].i =
        known ? ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port) : 0;
}

const Native net_natives[] = {
    {"std.net.start_lookup", net_start_lookup},
    {"std.net.new_socket", net_new_socket},
    {"std.net.start_connect", net_start_connect},
    {"std.net.start_shutdown", net_start_shutdown},
    {"std.net.listen_on", net_listen_on},
    {"std.net.start_arrival", net_start_arrival},
    {"std.net.accept_arrival", net_accept_arrival},
    {"std.net.address_of", net_address_of},
    {0},
};
