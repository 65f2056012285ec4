/* The host's own objects, and telling it when the guest has let go of one.
 *
 * An object is held by each `host.Object` record that stands for it, and by each call whose JSON names it.
 * One that loses its last holder joins a list, which runs through the table because the collector, which is
 * usually the cause, cannot allocate. It may be sent again before the host is told, so that checks again. */
#include "host/state.h"

static void object_queue(LangVm *host, HostEntry *entry)
{
    if (entry->queued)
        return;
    entry->queued = true;
    entry->next = host->first_unheld;
    host->first_unheld = (uint32_t)(entry - host->entries);
}

static void object_drop(void *context, int64_t handle)
{
    LangVm *host = context;
    HostEntry *entry = host_entry(host, (LangHandle)handle, HANDLE_OBJECT);
    if (entry && --entry->holders == 0)
        object_queue(host, entry);
}

LangHandle host_take_released(LangVm *host)
{
    while (host->first_unheld != NO_INDEX) {
        HostEntry *entry = &host->entries[host->first_unheld];
        host->first_unheld = entry->next;
        entry->queued = false;
        if (entry->kind == HANDLE_REVOKED) {
            host_free_entry(host, entry);
        } else if (entry->holders == 0) {
            host->last_released = *entry;
            host_free_entry(host, entry);
            return entry->handle;
        }
    }
    return 0;
}

LangStatus host_pin(LangVm *host, HostCall *call, LangHandle object)
{
    HostEntry *entry = host_entry(host, object, HANDLE_OBJECT);
    if (!entry)
        return host_bad_handle(host, HANDLE_OBJECT);
    if (!memory_reserve(&host->allocator, &call->pins, &call->pin_capacity, call->pin_count + 1,
                        sizeof object))
        return host_out_of_memory(host);
    call->pins[call->pin_count++] = object;
    entry->holders++;
    return LANG_OK;
}

void host_unpin(LangVm *host, HostCall *call, size_t kept)
{
    while (call->pin_count > kept)
        object_drop(host, (int64_t)call->pins[--call->pin_count]);
}

LangStatus lang_object_new(LangVm *host, void *data, LangHandle *object)
{
    HostEntry *entry = host_new_entry(host, HANDLE_OBJECT, data);
    *object = entry ? entry->handle : 0;
    if (!entry)
        return host_out_of_memory(host);
    object_queue(host, entry);
    return LANG_OK;
}

LangStatus lang_object_data(LangVm *host, LangHandle object, void **data)
{
    const HostEntry *entry = host_entry(host, object, HANDLE_OBJECT);
    if (!entry && object && object == host->last_released.handle)
        entry = &host->last_released;
    *data = entry ? entry->pointer : NULL;
    return entry ? LANG_OK : host_bad_handle(host, HANDLE_OBJECT);
}

LangStatus lang_object_revoke(LangVm *host, LangHandle object)
{
    HostEntry *entry = host_entry(host, object, HANDLE_OBJECT);
    if (!entry)
        return host_bad_handle(host, HANDLE_OBJECT);
    if (entry->queued)
        entry->kind = HANDLE_REVOKED;
    else
        host_free_entry(host, entry);
    return LANG_OK;
}

/* fn hold(object: Object, handle: int) -> bool */
static void object_hold(Vm *vm, Slot *slots)
{
    HostEntry *entry = host_entry(host_of(vm), slots[1].u, HANDLE_OBJECT);
    if (entry && vm_watch(vm, slots[0].object, object_drop, slots[1].i))
        entry->holders++;
    else if (entry)
        native_out_of_memory(vm);
    slots[0].i = entry != NULL;
}

/* fn keep(object: Object, handle: int) -> int */
static void object_keep(Vm *vm, Slot *slots)
{
    LangVm *host = host_of(vm);
    LangHandle handle = host_entry(host, slots[1].u, HANDLE_OBJECT) ? slots[1].u : 0;
    if (handle && host_pin(host, host->current, handle) != LANG_OK)
        native_out_of_memory(vm);
    slots[0].u = handle;
}

const Native host_object_natives[] = {
    {HOST_MODULE ".hold", object_hold},
    {HOST_MODULE ".keep", object_keep},
    {0},
};
