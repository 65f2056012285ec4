/* A worker's thread: starting it, driving its VM, stopping it and collecting how it ended. */
#include "base/compact.h"

#include <stdlib.h>

#include "platform/worker/state.h"
#include "stdlib/assets/assets.h"
#include "vm/sibling.h"

enum {
    THREAD_STACK_BYTES = 4 << 20, /* for the compiler and for C functions: Lang's frames are elsewhere */
    THREAD_PATIENCE = 10,         /* alarms; std.worker raises one every 10 ms once it has cancelled */
    THREAD_STOP_NANOSECONDS = 500000,
    THREAD_EXIT_NANOSECONDS = 500000000,
};

struct Thread {
    Ring ring; /* in its parent's Peer.children */
    Family *family;
    uv_thread_t thread;
    Letter entry;    /* holds the function that it runs */
    Channel *ending; /* closed once it has ended */
    Root *root;
    atomic_bool stopping;

    /* Under Family.mutex. Others may use the first two until it is about to free them. */
    Vm *vm;
    Peer *peer;
    bool ended;

    /* Its parent reads these once it has ended. */
    bool exited;
    int exit_status;
    Text failure;

    Arena arena; /* for `states` */
    HostStates states;

    /* The modules that were initialised when it began, and have an initialiser; the library's come first. */
    size_t module_count, initialised;
    Module *modules[];
};

/* ---- On the worker's thread ---- */

static NativeFunction *thread_find_native(void *context, Str name)
{
    return host_find_shared_native(((Thread *)context)->family->host, name);
}

static Module *thread_find_module(const Program *program, Str name)
{
    uint32_t i = 0;
    while (!str_equal(program->modules.items[i]->unit.name, name))
        i++;
    return program->modules.items[i];
}

/* The host is called on its own thread alone, so its functions throw here. */
static bool thread_find_extern(void *context, Module *module, uint32_t function, Forward *forward)
{
    const Family *family = ((Thread *)context)->family;
    Program *program = family->program;
    const UnitFunction *row = unit_function(&module->unit, function);
    Symbol symbol;
    bool found;
    lock_take(&program->lock);
    if (row->kind == FUNCTION_C) {
        HostPlatform *platform = host_platform(family->host);
        found = platform->forward_c_function(platform, module, function, forward);
    } else {
        Module *library = thread_find_module(program, STR("std.worker"));
        if ((found = unit_find(&library->unit, STR("refuse_host"), &symbol)))
            *forward = (Forward){library, symbol.index, platform_number(&row->name)};
    }
    lock_release(&program->lock);
    return found;
}

LangVm *peer_host(const Peer *peer)
{
    return peer->family->host;
}

HostStates *peer_states(const Peer *peer)
{
    return peer->thread ? &peer->thread->states : host_states(peer->family->host);
}

bool peer_is_initialising(const Peer *peer)
{
    return peer->thread && peer->thread->initialised < peer->thread->module_count;
}

bool thread_is_stopping(Thread *thread)
{
    return atomic_load(&thread->stopping);
}

/* False if the thread must end. */
static bool thread_call(Thread *thread, Vm *vm, Call *call)
{
    VmStop stop = call ? vm_run(vm, call) : VM_OUT_OF_MEMORY;
    if (stop == VM_DONE)
        vm_end(vm, call);
    else if (stop == VM_SUSPENDED)
        thread->exited = platform_take_exit(vm, &thread->exit_status);
    else if (stop != VM_BUDGET_SPENT)
        text_add(&thread->failure,
                 stop == VM_THREW ? STR("its runtime threw an error") : str_from(vm_error(vm)));
    return stop == VM_DONE;
}

/* The library's initialisers come first, as std.worker needs them. It runs the program's itself. */
static bool thread_work(Thread *thread, Vm *vm, Peer *peer)
{
    while (thread->initialised < thread->module_count && thread->modules[thread->initialised]->embedded) {
        Module *module = thread->modules[thread->initialised++];
        Function *init = vm_function(vm, module, module->unit.init, NULL);
        if (!thread_call(thread, vm, init ? vm_begin(vm, init, NULL) : NULL))
            return true;
        thread->states.items[module->number] = MODULE_READY;
    }
    return thread_call(thread, vm, message_begin(peer->courier, letter_message(&thread->entry)));
}

static void thread_free_vm(Thread *thread, Vm *vm)
{
    platform_detach(vm);
    vm_free(vm);
    letter_discard(&thread->entry);
}

static void thread_run(void *argument)
{
    Thread *thread = argument;
    Family *family = thread->family;
    Vm *vm = thread->vm;
    bool whole = thread_work(thread, vm, thread->peer) && !thread->peer->waits;
    const char *unwritten = platform_flush(vm, true);
    if (unwritten && !thread->failure.size)
        text_add(&thread->failure, str_from(unwritten));

    uv_mutex_lock(&family->mutex);
    thread->vm = NULL;
    thread->peer = NULL;
    uv_mutex_unlock(&family->mutex);
    thread_free_vm(thread, vm);
    if (!whole)
        waiter_wake_family(family);
    channel_close(thread->ending);
    channel_release(thread->ending);

    uv_mutex_lock(&family->mutex);
    thread->ended = true;
    peer_count_out(family);
    uv_cond_broadcast(&family->ended);
    uv_mutex_unlock(&family->mutex);
}

/* next_initialiser() -> (fn())? */
static void thread_next_initialiser(Vm *vm, Slot *slots)
{
    Thread *thread = platform_of(vm)->peer->thread;
    slots[0].object = NULL;
    for (; thread->initialised < thread->module_count; thread->initialised++) {
        Module *module = thread->modules[thread->initialised];
        /* An earlier initialiser may have run this one, by loading a plug-in. */
        if (thread->states.items[module->number] == MODULE_LINKED) {
            thread->states.items[module->number] = MODULE_STARTED;
            slots[0].object = vm_function_value(vm, vm_function(vm, module, module->unit.init, NULL));
            return;
        }
    }
}

/* end_initialiser() */
static void thread_end_initialiser(Vm *vm, Slot *slots)
{
    (void)slots;
    Thread *thread = platform_of(vm)->peer->thread;
    thread->states.items[thread->modules[thread->initialised++]->number] = MODULE_READY;
}

/* finish_order(): a kept worker writes out what it would have at its end */
static void thread_finish_order(Vm *vm, Slot *slots)
{
    (void)slots;
    platform_flush(vm, false);
}

/* function_name(token: int) -> string */
static void thread_function_name(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, *(const Str *)platform_pointer(slots[0]));
}

/* ---- On its parent's ---- */

static HostModuleState thread_state(const HostStates *states, const Module *module)
{
    return module->number < states->count ? (HostModuleState)states->items[module->number] : MODULE_LINKED;
}

/* Counts the modules that a worker which started now would initialise, and lists them unless `modules` is
 * NULL. One whose initialiser is still running is left out, as it may be what starts the worker. The caller
 * holds the program's lock. */
static size_t thread_list_modules(const Peer *peer, Module **modules)
{
    const Program *program = vm_program(peer->vm);
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < program->modules.count; i++) {
            Module *module = program->modules.items[i];
            bool due = pass ? !module->embedded && thread_state(peer_states(peer), module) == MODULE_READY
                            : module->embedded;
            if (!due || module->unit.init == NO_INDEX)
                continue;
            if (modules)
                modules[count] = module;
            count++;
        }
    }
    return count;
}

/* count_modules() -> int */
static void thread_count_modules(Vm *vm, Slot *slots)
{
    const Peer *peer = peer_of(vm);
    lock_take(native_program_lock(vm));
    slots[0].u = peer ? thread_list_modules(peer, NULL) : 0;
    lock_release(native_program_lock(vm));
}

static void thread_free(Thread *thread)
{
    if (!thread)
        return;
    text_free(&thread->failure);
    arena_free(&thread->arena);
    free(thread);
}

/* A module that is left out stays so, even if a plug-in imports it. NULL when out of memory. */
static Thread *thread_new(const Peer *parent)
{
    const Program *program = vm_program(parent->vm);
    lock_take(&program->lock);
    Thread *thread = calloc(1, sizeof *thread + thread_list_modules(parent, NULL) * sizeof(Module *));
    if (thread) {
        thread->family = parent->family;
        thread->module_count = thread_list_modules(parent, thread->modules);
        thread->states.arena = &thread->arena;
    }
    for (uint32_t i = 0; thread && i < program->modules.count; i++) {
        const Module *module = program->modules.items[i];
        HostModuleState inherited = thread_state(peer_states(parent), module);
        uint8_t *state = host_state(&thread->states, module);
        if (!state) {
            thread_free(thread);
            thread = NULL;
        } else if (!module->embedded && inherited != MODULE_READY) {
            *state = (uint8_t)inherited;
        }
    }
    lock_release(&program->lock);
    return thread;
}

static void thread_take_lock(void *mutex)
{
    uv_mutex_lock(mutex);
}

static void thread_release_lock(void *mutex)
{
    uv_mutex_unlock(mutex);
}

static bool thread_make_vm(Thread *thread, const Peer *parent)
{
    Family *family = thread->family;
    const Platform *platform = platform_of(parent->vm);
    thread->root =
        parent->thread
            ? parent->thread->root
            : host_share(family->host, (Lock){thread_take_lock, thread_release_lock, &family->program_mutex});
    Vm *vm = vm_new_sibling(parent->vm, (VmHost){thread, thread_find_native, thread_find_extern, 0},
                            THREAD_PATIENCE);
    if (!(thread->vm = vm) || !platform_attach(vm, platform->arguments, platform->argument_count))
        return false;
    platform_of(vm)->program = platform->program;
    assets_attach(vm, thread->root);
    return (thread->peer = peer_join(family, vm, thread)) != NULL;
}

static int thread_launch(Thread *thread)
{
    Family *family = thread->family;
    uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE, .stack_size = THREAD_STACK_BYTES};
    uv_mutex_lock(&family->mutex);
    family->busy++;
    uv_mutex_unlock(&family->mutex);
    channel_hold(thread->ending);
    int code = uv_thread_create_ex(&thread->thread, &options, thread_run, thread);
    if (code) {
        channel_release(thread->ending);
        uv_mutex_lock(&family->mutex);
        family->busy--;
        uv_mutex_unlock(&family->mutex);
    }
    return code;
}

/* start_thread(entry: Parcel<fn()>, ending: Line) -> (int, int): a code, and the thread if that is 0 */
static void thread_start(Vm *vm, Slot *slots)
{
    Peer *peer = platform_of(vm)->peer;
    Object *entry = slots[0].object;
    /* The parent must be able to wait for it. */
    if ((slots[0].i = peer_listen(peer)) != 0)
        return;
    Thread *thread = thread_new(peer);
    slots[0].i = UV_ENOMEM;
    if (!thread || letter_write(peer, entry, &thread->entry) != MESSAGE_PACKED) {
        thread_free(thread);
        return;
    }
    thread->ending = channel_of(slots[1]);
    if (thread_make_vm(thread, peer) && (slots[0].i = thread_launch(thread)) == 0) {
        ring_add(&peer->children, &thread->ring);
        slots[1].i = platform_number(thread);
        return;
    }
    if (thread->vm)
        thread_free_vm(thread, thread->vm);
    else
        letter_discard(&thread->entry);
    thread_free(thread);
}

/* raise_alarm(thread: int) */
static void thread_raise_alarm(Vm *vm, Slot *slots)
{
    (void)vm;
    Thread *thread = platform_pointer(slots[0]);
    uv_mutex_lock(&thread->family->mutex);
    if (thread->vm)
        vm_alarm(thread->vm);
    uv_mutex_unlock(&thread->family->mutex);
}

/* reap(thread: int) -> (int?, string): once its `ending` is closed; the status that it exited with, and its
 * failure or nothing */
static void thread_reap(Vm *vm, Slot *slots)
{
    Thread *thread = platform_pointer(slots[0]);
    uv_thread_join(&thread->thread);
    /* Under `interruptible`, a reader who has gone cancels the program instead. */
    if (thread->exited && thread->exit_status == BROKEN_PIPE_STATUS &&
        signal_note_broken_pipe(platform_of(vm)))
        thread->exited = false;
    slots[0].i = thread->exited;
    slots[1].i = thread->exited ? thread->exit_status : 0;
    slots[2].string =
        native_copy_string(vm, thread->failure.failed ? STR("out of memory") : text_str(&thread->failure));
    ring_remove(&thread->ring);
    thread_free(thread);
}

/* One that waits is stopped by its bell, and one that runs by alarms. False if time ran out. */
static bool thread_stop_children(Peer *peer, uint64_t deadline)
{
    Family *family = peer->family;
    Ring *children = &peer->children;
    uv_mutex_lock(&family->mutex);
    bool running = true;
    while (running && uv_hrtime() < deadline) {
        running = false;
        for (Ring *ring = children->next; ring != children; ring = ring->next) {
            Thread *thread = (Thread *)ring;
            running |= !thread->ended;
            atomic_store(&thread->stopping, true);
            if (thread->vm) {
                vm_alarm(thread->vm);
                peer_ring(thread->peer);
            }
        }
        if (running)
            (void)uv_cond_timedwait(&family->ended, &family->mutex, THREAD_STOP_NANOSECONDS);
    }
    uv_mutex_unlock(&family->mutex);
    return !running;
}

void peer_stop_workers(Peer *peer)
{
    if (peer->family->process == uv_os_getpid() &&
        thread_stop_children(peer, uv_hrtime() + THREAD_EXIT_NANOSECONDS))
        thread_end_children(peer);
}

void thread_end_children(Peer *peer)
{
    Ring *children = &peer->children;
    thread_stop_children(peer, UINT64_MAX);
    for (Ring *ring = children->next, *next; ring != children; ring = next) {
        next = ring->next;
        uv_thread_join(&((Thread *)ring)->thread);
        thread_free((Thread *)ring);
    }
    ring_init(children);
}

/* pack_trace(trace: string) -> string */
static void thread_pack_trace(Vm *vm, Slot *slots)
{
    slots[0].string = message_pack_trace(platform_of(vm)->peer->courier, slots[0].string);
}

/* unpack_trace(packed: string) -> string */
static void thread_unpack_trace(Vm *vm, Slot *slots)
{
    slots[0].string = message_unpack_trace(platform_of(vm)->peer->courier, slots[0].string);
}

const Native thread_natives[] = {
    {"std.worker.next_initialiser", thread_next_initialiser},
    {"std.worker.end_initialiser", thread_end_initialiser},
    {"std.worker.finish_order", thread_finish_order},
    {"std.worker.function_name", thread_function_name},
    {"std.worker.count_modules", thread_count_modules},
    {"std.worker.start_thread", thread_start},
    {"std.worker.raise_alarm", thread_raise_alarm},
    {"std.worker.reap", thread_reap},
    {"std.worker.pack_trace", thread_pack_trace},
    {"std.worker.unpack_trace", thread_unpack_trace},
    {0},
};
