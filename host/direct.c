/* Calls in both directions whose values each fit one slot, and so need no JSON. */
#include "host/state.h"

static bool direct_is_unit(const Type *type)
{
    return type->kind == TYPE_TUPLE && type->count == 0;
}

/* The host has one kind of text, so TYPE_STRING also stands for Bytes. */
static uint8_t direct_kind(const Type *type)
{
    return type->kind == TYPE_BYTES ? TYPE_STRING : (uint8_t)type->kind;
}

static const Type *direct_result(const Type *function)
{
    return function->arguments[function->count - 1];
}

bool host_is_direct(const Type *function)
{
    for (uint32_t i = 0; i < function->count; i++) {
        const Type *type = function->arguments[i];
        if (type->kind > TYPE_BYTES && !(i + 1 == function->count && direct_is_unit(type)))
            return false;
    }
    return true;
}

bool host_direct_prepare(LangVm *host, HostFunction *function)
{
    const Type *type = function->type;
    function->kinds = ARENA_ARRAY(&host->arena, uint8_t, type->count);
    if (!function->kinds)
        return false;
    for (uint32_t i = 0; i < type->count; i++) {
        function->kinds[i] = function->result_kind = direct_kind(type->arguments[i]);
        function->has_text |= function->kinds[i] == TYPE_STRING;
    }
    function->kinds[type->count - 1] = DIRECT_NONE;
    return true;
}

static bool direct_make_text(Vm *vm, const Type *type, Str text, Slot *slot)
{
    if (type->kind == TYPE_STRING)
        return (slot->string = native_copy_string(vm, text)) != NULL;
    return (slot->list = native_copy_bytes(vm, text)) != NULL;
}

static Str direct_text(const Type *type, Slot slot)
{
    return type->kind == TYPE_STRING ? native_str(slot.string) : native_bytes(slot.list);
}

static LangStatus direct_wrong_type(LangVm *host, const Type *type, TypeKind used)
{
    static const char *const names[] = {"a bool", "an int", "a float", "text"};
    host_fail(host, LANG_WRONG_TYPE, "the guest declares ");
    type_describe(type, &host->error);
    text_format(&host->error, " where the host has %s", names[used]);
    return LANG_WRONG_TYPE;
}

/* ---- From the host ---- */

LangStatus lang_find(LangVm *host, const char *name, const char *signature, LangHandle *handle)
{
    LangStatus status = LANG_OK;
    *handle = 0;
    HostFunction *function = host_function(host, str_from(name), &status);
    if (!function)
        return status;

    Text found = {.allocator = host->allocator};
    bool matches = host_signature_matches(function->type, str_from(signature ? signature : ""), &found);
    if (found.failed)
        status = host_out_of_memory(host);
    else if (!matches)
        status = host_fail(host, LANG_WRONG_TYPE, "%s is %s, not %s", name, found.bytes, signature);
    else if (!host_is_direct(function->type))
        status = host_fail(host, LANG_WRONG_TYPE,
                           "%s is %s, but a direct call takes only bool, int, float, string and Bytes", name,
                           found.bytes);
    text_free(&found);
    if (status != LANG_OK)
        return status;

    if (!function->handle) {
        HostEntry *entry = host_new_entry(host, HANDLE_FUNCTION, function);
        if (!entry)
            return host_out_of_memory(host);
        function->handle = entry->handle;
    }
    *handle = function->handle;
    return LANG_OK;
}

LangStatus host_direct_begin(LangVm *host, HostFunction *function, LangHandle *handle)
{
    HostCall *call = host_new_call(host, CALL_COLLECTING, function);
    *handle = call ? call->handle : 0;
    if (call && (function->type->count <= call->argument_capacity ||
                 memory_reserve(&host->allocator, &call->arguments, &call->argument_capacity,
                                function->type->count, sizeof(Slot))))
        return LANG_OK;
    lang_end(host, *handle);
    *handle = 0;
    return host_out_of_memory(host);
}

LangStatus lang_begin(LangVm *host, LangHandle function, LangHandle *call)
{
    HostEntry *entry = host_entry(host, function, HANDLE_FUNCTION);
    if (!entry) {
        *call = 0;
        return host_bad_handle(host, HANDLE_FUNCTION);
    }
    return host_direct_begin(host, entry->pointer, call);
}

LangStatus host_direct_start(LangVm *host, HostCall *call)
{
    HostFunction *function = call->function;
    if (call->text.failed)
        return host_out_of_memory(host);
    if (call->argument_count + 1 < function->type->count) {
        bool given[LIMIT_PARAMETERS] = {0};
        for (size_t i = 0; i < call->argument_count; i++)
            given[i] = true;
        LangStatus status;
        if (!(function = host_adapter(host, function, given, &status)))
            return status;
    }

    for (size_t i = 0; i < call->argument_count; i++) {
        if (function->kinds[i] != TYPE_STRING)
            continue;
        Str text = {call->text.bytes + (size_t)call->arguments[i].u + sizeof text.size, 0};
        memcpy(&text.size, text.bytes - sizeof text.size, sizeof text.size);
        if (!direct_make_text(host->vm, function->type->arguments[i], text, &call->arguments[i]))
            return host_vm_failed(host);
    }
    text_clear(&call->text);
    call->stage = CALL_RUNNING;
    call->running = vm_begin(host->vm, function->function, call->arguments);
    return call->running ? LANG_OK : host_vm_failed(host);
}

LangStatus host_direct_finish(LangVm *host, HostCall *call, const Slot *result)
{
    const Type *type = direct_result(call->function->type);
    if (direct_kind(type) == TYPE_STRING) {
        text_add(&call->text, direct_text(type, *result));
        if (call->text.failed)
            return host_out_of_memory(host);
    } else if (!direct_is_unit(type)) {
        call->result = *result;
    }
    call->result_kind = call->function->result_kind;
    return LANG_OK;
}

/* ---- To the host ---- */

/* fn run_callback<A, R>(token: int, arguments: A) -> (bool, R) */
static void direct_run_callback(Vm *vm, Slot *slots)
{
    LangVm *host = host_of(vm);
    HostCallback *callback = &host->callback;
    const HostExtern *function = host->externs.items[slots[0].i];
    bool has_result = !direct_is_unit(direct_result(function->type));
    *callback = (HostCallback){host->current, function, slots + 1, .answered = !has_result};
    function->callback(host, callback->call->handle, function->context);

    if (!callback->answered && !callback->threw) {
        text_clear(&callback->call->answer);
        text_format(&callback->call->answer, "the host function %s gave no result", function->name.bytes);
    }
    callback->call = NULL;
    slots[0].i = callback->answered && !callback->threw;
    if (has_result)
        slots[1] = callback->result;
}

/* fn callback_failure() -> string */
static void direct_callback_failure(Vm *vm, Slot *slots)
{
    const Text *message = &host_of(vm)->current->answer;
    if (message->failed)
        native_out_of_memory(vm);
    else
        slots[0].string = native_copy_string(vm, text_str(message));
}

LangStatus host_direct_throw(LangVm *host, Str message)
{
    Text *answer = &host->callback.call->answer;
    text_clear(answer);
    text_add(answer, message);
    host->callback.threw = true;
    return answer->failed ? host_out_of_memory(host) : LANG_OK;
}

const Native host_direct_natives[] = {
    {HOST_CALLBACK_MODULE ".run_callback", direct_run_callback},
    {HOST_CALLBACK_MODULE ".callback_failure", direct_callback_failure},
    {0},
};

/* ---- Values ---- */

static bool direct_in_callback(const LangVm *host, LangHandle handle)
{
    return host->callback.call && host->callback.call->handle == handle;
}

/* Says why a value was not taken. */
static LangStatus direct_refuse_put(LangVm *host, LangHandle handle, TypeKind kind)
{
    const HostCall *call = host_call(host, handle);
    if (!call)
        return host_bad_handle(host, HANDLE_CALL);
    if (direct_in_callback(host, handle))
        return direct_wrong_type(host, direct_result(host->callback.function->type), kind);
    if (call->stage != CALL_COLLECTING)
        return host_fail(host, LANG_MISUSE,
                         "only a callback, or a direct call that has not started, takes a value");
    const Type *function = call->function->type;
    if (call->argument_count + 1 == function->count)
        return host_fail(host, LANG_WRONG_TYPE, "too many arguments: %.*s takes %u",
                         STR_ARG(call->function->name), function->count - 1u);
    return direct_wrong_type(host, function->arguments[call->argument_count], kind);
}

/* Takes the place of a call's next argument, or of a callback's result; NULL if it is not of that kind. */
static inline Slot *direct_put(LangVm *host, LangHandle handle, TypeKind kind)
{
    HostCall *call = host_call(host, handle);
    if (!call)
        return NULL;
    if (call->stage == CALL_COLLECTING)
        return call->function->kinds[call->argument_count] == kind ? &call->arguments[call->argument_count++]
                                                                   : NULL;
    if (call != host->callback.call || direct_kind(direct_result(host->callback.function->type)) != kind)
        return NULL;
    host->callback.answered = true;
    return &host->callback.result;
}

LangStatus lang_put_bool(LangVm *host, LangHandle call, bool value)
{
    Slot *slot = direct_put(host, call, TYPE_BOOL);
    if (!slot)
        return direct_refuse_put(host, call, TYPE_BOOL);
    slot->i = value;
    return LANG_OK;
}

LangStatus lang_put_int(LangVm *host, LangHandle call, int64_t value)
{
    Slot *slot = direct_put(host, call, TYPE_INT);
    if (!slot)
        return direct_refuse_put(host, call, TYPE_INT);
    slot->i = value;
    return LANG_OK;
}

LangStatus lang_put_float(LangVm *host, LangHandle call, double value)
{
    Slot *slot = direct_put(host, call, TYPE_FLOAT);
    if (!slot)
        return direct_refuse_put(host, call, TYPE_FLOAT);
    slot->f = value;
    return LANG_OK;
}

LangStatus lang_put_bytes(LangVm *host, LangHandle handle, const void *bytes, size_t size)
{
    Slot *slot = direct_put(host, handle, TYPE_STRING);
    if (!slot)
        return direct_refuse_put(host, handle, TYPE_STRING);
    if (direct_in_callback(host, handle)) {
        const Type *type = direct_result(host->callback.function->type);
        return direct_make_text(host->vm, type, (Str){bytes, size}, slot) ? LANG_OK
                                                                          : host_out_of_memory(host);
    }
    Text *waiting = &host_call(host, handle)->text;
    slot->u = waiting->size;
    text_append(waiting, &size, sizeof size);
    text_append(waiting, bytes, size);
    return waiting->failed ? host_out_of_memory(host) : LANG_OK;
}

/* Says why there is no such value. */
static LangStatus direct_refuse_get(LangVm *host, LangHandle handle, size_t index, TypeKind kind)
{
    const HostCall *call = host_call(host, handle);
    if (!call)
        return host_bad_handle(host, HANDLE_CALL);
    if (direct_in_callback(host, handle)) {
        const HostExtern *function = host->callback.function;
        if (index < function->type->count - 1u)
            return direct_wrong_type(host, function->type->arguments[index], kind);
        return host_fail(host, LANG_WRONG_TYPE, "%s has no argument %zu", function->name.bytes, index);
    }
    if (call->result_kind == DIRECT_NONE || call->event != LANG_EVENT_DONE || index != 0)
        return host_fail(host, LANG_MISUSE, "the call has no such result at index %zu", index);
    return direct_wrong_type(host, direct_result(call->function->type), kind);
}

/* Finds a call's result, or a callback's argument; NULL if it is not of that kind. */
static inline const Slot *direct_get(LangVm *host, LangHandle handle, size_t index, TypeKind kind)
{
    const HostCall *call = host_call(host, handle);
    if (!call)
        return NULL;
    if (call != host->callback.call)
        return call->result_kind == kind && index == 0 ? &call->result : NULL;
    const Type *function = host->callback.function->type;
    bool fits = index < function->count - 1u && direct_kind(function->arguments[index]) == kind;
    return fits ? &host->callback.arguments[index] : NULL;
}

LangStatus lang_get_bool(LangVm *host, LangHandle call, size_t index, bool *value)
{
    const Slot *slot = direct_get(host, call, index, TYPE_BOOL);
    *value = slot && slot->i;
    return slot ? LANG_OK : direct_refuse_get(host, call, index, TYPE_BOOL);
}

LangStatus lang_get_int(LangVm *host, LangHandle call, size_t index, int64_t *value)
{
    const Slot *slot = direct_get(host, call, index, TYPE_INT);
    *value = slot ? slot->i : 0;
    return slot ? LANG_OK : direct_refuse_get(host, call, index, TYPE_INT);
}

LangStatus lang_get_float(LangVm *host, LangHandle call, size_t index, double *value)
{
    const Slot *slot = direct_get(host, call, index, TYPE_FLOAT);
    *value = slot ? slot->f : 0;
    return slot ? LANG_OK : direct_refuse_get(host, call, index, TYPE_FLOAT);
}

LangStatus lang_get_bytes(LangVm *host, LangHandle call, size_t index, const char **bytes, size_t *size)
{
    const Slot *slot = direct_get(host, call, index, TYPE_STRING);
    Str text = STR("");
    if (slot && direct_in_callback(host, call))
        text = direct_text(host->callback.function->type->arguments[index], *slot);
    else if (slot)
        text = text_str(&host_call(host, call)->text);
    *bytes = text.bytes;
    *size = text.size;
    return slot ? LANG_OK : direct_refuse_get(host, call, index, TYPE_STRING);
}
