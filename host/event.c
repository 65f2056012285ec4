/* Events: the primitives that stop a call for the host, what the host reads of one, and its replies. */
#include "host/state.h"

bool host_set_text(Text *text, Str content)
{
    text_clear(text);
    text_add(text, content);
    return !text->failed;
}

const char *lang_event_name(LangVm *host, LangHandle handle)
{
    HostCall *call = host_call(host, handle);
    return call && !call->released ? text_str(&call->name).bytes : "";
}

const char *lang_event_text(LangVm *host, LangHandle handle, size_t *size)
{
    HostCall *call = host_call(host, handle);
    Str text = call && !call->released && call->stage != CALL_COLLECTING ? text_str(&call->text) : STR("");
    if (size)
        *size = text.size;
    return text.bytes;
}

LangHandle lang_event_object(LangVm *host, LangHandle handle)
{
    HostCall *call = host_call(host, handle);
    return !call ? 0 : call->released ? call->released : call->object;
}

static LangStatus event_answer(LangVm *host, LangHandle handle, HostReply reply, Str text, LangHandle object)
{
    HostCall *call = host_call(host, handle);
    if (!call)
        return host_bad_handle(host, HANDLE_CALL);
    if (call == host->callback.call && reply == REPLY_THROWN)
        return host_direct_throw(host, text);
    if (call->reply != REPLY_AWAITED)
        return host_fail(host, LANG_MISUSE, "the call is not waiting for a reply");
    if (!host_set_text(&call->answer, text))
        return host_out_of_memory(host);
    LangStatus status = reply == REPLY_RESULT ? host_json_pin(host, call, text, true)
                        : object              ? host_pin(host, call, object)
                                              : LANG_OK;
    if (status == LANG_OK) {
        call->reply = reply;
        call->thrown = object;
    }
    return status;
}

LangStatus lang_reply(LangVm *host, LangHandle call, const char *json, size_t size)
{
    return event_answer(host, call, REPLY_RESULT, (Str){json, size}, 0);
}

LangStatus lang_throw(LangVm *host, LangHandle call, const char *message, size_t size, LangHandle object)
{
    return event_answer(host, call, REPLY_THROWN, (Str){message, size}, object);
}

bool host_deliver_reply(LangVm *host, HostCall *call)
{
    String *text = native_copy_string(host->vm, text_str(&call->answer));
    if (!text)
        return false;
    Slot *slots = vm_slots(call->running);
    slots[0].i = call->reply == REPLY_THROWN;
    slots[1].string = text;
    slots[2].u = call->thrown;
    call->reply = REPLY_NONE;
    return true;
}

/* ---- The primitives that make events ---- */

static void event_suspend(Vm *vm, HostCall *call, LangEvent event, Str name)
{
    call->event = event;
    native_charge_bytes(vm, call->text.size);
    if (host_set_text(&call->name, name) && !call->text.failed)
        native_suspend(vm);
    else
        native_out_of_memory(vm);
}

/* fn write_output(stream: int, text: string, newline: bool) -> int */
static void event_write_output(Vm *vm, Slot *slots)
{
    HostCall *call = host_of(vm)->current;
    host_set_text(&call->text, native_str(slots[1].string));
    if (slots[2].i)
        text_byte(&call->text, '\n');
    event_suspend(vm, call, LANG_EVENT_OUTPUT, slots[0].i == 2 ? STR("stderr") : STR("stdout"));
    slots[0].i = 0;
}

/* fn output_error(code: int) -> string, which nothing reaches, as an event cannot fail. It also stands in for
 * output_waiter, which is as far out of reach. */
static void event_output_error(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, STR("cannot write the output"));
}

/* fn request(name: string, arguments: string) -> (bool, string, int) */
static void event_request(Vm *vm, Slot *slots)
{
    LangVm *host = host_of(vm);
    HostCall *call = host->current;
    if (vm_is_reentered(vm)) {
        slots[0].i = true;
        slots[1].string =
            native_copy_string(vm, STR("the host cannot be asked while C waits for a callback"));
        slots[2].u = 0;
        return;
    }
    /* The guest has read the last reply by now, and holds whatever it wants of it. */
    host_unpin(host, call, call->argument_pins);
    host_set_text(&call->text, native_str(slots[1].string));
    call->text.failed |= host_json_pin(host, call, text_str(&call->text), false) != LANG_OK;
    call->reply = REPLY_AWAITED;
    event_suspend(vm, call, LANG_EVENT_CALL, native_str(slots[0].string));
    slots[0].u = slots[1].u = slots[2].u = 0;
}

/* fn extern_name(token: int) -> string */
static void event_extern_name(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, host_of(vm)->externs.items[slots[0].i]->name);
}

const Native host_event_natives[] = {
    {CORE_MODULE ".write_output", event_write_output},  {CORE_MODULE ".output_error", event_output_error},
    {CORE_MODULE ".output_waiter", event_output_error}, {HOST_MODULE ".request", event_request},
    {HOST_MODULE ".extern_name", event_extern_name},    {0},
};
