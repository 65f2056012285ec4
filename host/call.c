/* A call from the host, as a machine that runs from one event to the next: it links, initialises, runs the
 * function, and words the error if there is one. */
#include "host/state.h"

/* ---- Beginning and ending ---- */

bool host_add_spare_call(LangVm *host)
{
    HostCall *call = memory_new_zeroed(&host->allocator, sizeof *call);
    HostEntry *entry = call ? host_new_entry(host, HANDLE_SPARE_CALL, call) : NULL;
    if (!entry) {
        memory_free(&host->allocator, call);
        return false;
    }
    call->index = (uint32_t)(entry - host->entries);
    call->name = call->text = call->message = (Text){.allocator = host->allocator};
    call->target = call->input = call->answer = call->name;
    call->asked_arena.allocator = host->allocator;
    host->spare = call;
    return true;
}

void host_free_call(LangVm *host, HostCall *call)
{
    Text *texts[] = {&call->name, &call->text, &call->message, &call->target, &call->input, &call->answer};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        text_free(texts[i]);
    arena_free(&call->asked_arena);
    memory_free(&host->allocator, call->plan);
    memory_free(&host->allocator, call->arguments);
    memory_free(&host->allocator, call->pins);
    memory_free(&host->allocator, call);
}

static void call_clear(Text *text)
{
    if (text->size || text->failed)
        text_clear(text);
}

/* Lets go of all that the call has in the VM and the linker. */
static void call_stop(LangVm *host, HostCall *call)
{
    if (call->running)
        vm_end(host->vm, call->running);
    call->running = NULL;
    /* The library's initialisers only set constants, so one that ran out of memory can start again. */
    if (call->initialising)
        host->module_states.items[call->initialising->number] =
            call->initialising->embedded ? MODULE_LINKED : MODULE_FAILED;
    call->initialising = NULL;
    if (host->linking == call)
        host_abandon_link(host);
}

LangStatus lang_end(LangVm *host, LangHandle handle)
{
    HostCall *call = host_call(host, handle);
    if (!call)
        return host_bad_handle(host, HANDLE_CALL);
    if (call == host->current)
        return host_fail(host, LANG_MISUSE, "a callback cannot end its own call");
    host->entries[call->index].kind = HANDLE_SPARE_CALL;
    host->newest = NULL;
    host->newest_handle = 0;
    if (call->stage != CALL_OVER)
        call_stop(host, call);
    if (call->pin_count)
        host_unpin(host, call, 0);
    call_clear(&call->name);
    call_clear(&call->text);
    call->next_spare = host->spare;
    host->spare = call;
    return LANG_OK;
}

static LangStatus call_begin(LangVm *host, Str target, size_t module_size, const Str *json,
                             LangHandle *handle)
{
    *handle = 0;
    HostCall *call = host_new_call(host, CALL_LINKING, NULL);
    if (!call)
        return host_out_of_memory(host);
    call->json = json != NULL;
    call->module_size = module_size;
    arena_free(&call->asked_arena);
    call->asked = (Table){0};
    LangStatus status = LANG_OK;
    if (!host_set_text(&call->target, target) || (json && !host_set_text(&call->input, *json)))
        status = host_out_of_memory(host);
    else if (json)
        status = host_json_pin(host, call, *json, true);
    call->argument_pins = call->pin_count;
    if (status == LANG_OK)
        *handle = call->handle;
    else
        lang_end(host, call->handle);
    return status;
}

LangStatus lang_load(LangVm *host, const char *module, LangHandle *call)
{
    return call_begin(host, str_from(module), strlen(module), NULL, call);
}

LangStatus lang_call(LangVm *host, const char *name, const char *json, size_t size, LangHandle *call)
{
    const char *dot = strrchr(name, '.');
    if (!dot) {
        *call = 0;
        return host_fail(host, LANG_NOT_FOUND, "`%s` is not of the form module.function", name);
    }
    return call_begin(host, str_from(name), (size_t)(dot - name), &(Str){json, size}, call);
}

/* ---- Last events ---- */

static void call_finish(LangVm *host, HostCall *call, LangEvent event)
{
    call_stop(host, call);
    call->stage = CALL_OVER;
    call->event = event;
    const char *failure = host->platform ? host->platform->flush(host->vm, true) : NULL;
    if (failure && event != LANG_EVENT_FAILED) {
        text_clear(&call->message);
        text_add(&call->message, str_from(failure));
        host_set_text(&call->name, STR("Failure"));
        text_clear(&call->text);
        call->event = LANG_EVENT_FAILED;
        call->status = LANG_THREW;
        call->result_kind = DIRECT_NONE;
    }
}

/* Ends the call with the failure that lang_error has. */
static void call_fail(LangVm *host, HostCall *call, LangStatus status)
{
    host_set_text(&call->message, str_from(lang_error(host)));
    call->status = status;
    call->reply = REPLY_NONE;
    text_clear(&call->name);
    text_clear(&call->text);
    if (call->running && call->stage != CALL_DESCRIBING)
        host_trace(host, call->running, &call->text);
    call_finish(host, call, LANG_EVENT_FAILED);
}

/* ---- Uncaught errors ---- */

/* While message() runs, events use `name` and `text`, so the type waits in `target` and the trace in `input`.
 */
static void call_described(LangVm *host, HostCall *call, Str message, LangHandle object)
{
    if (!host_set_text(&call->message, message) || !host_set_text(&call->name, text_str(&call->target)) ||
        !host_set_text(&call->text, text_str(&call->input)) || call->target.failed || call->input.failed) {
        call_fail(host, call, host_out_of_memory(host));
        return;
    }
    call->object = object;
    call->status = LANG_THREW;
    call_finish(host, call, LANG_EVENT_FAILED);
}

static void call_threw(LangVm *host, HostCall *call)
{
    if (call->stage == CALL_DESCRIBING) {
        call_described(host, call, STR("its message() threw another error"), 0);
        return;
    }
    Slot error = vm_slots(call->running)[0];
    const Type *type = vm_type_of(error.object);
    Str module = type->module->unit.name;
    text_clear(&call->target);
    /* If the name means another module to the program, this tells why its `catch` did not match. */
    lock_take(&host->program.lock);
    const Module *namesake = link_module(host->linker, module);
    lock_release(&host->program.lock);
    if (!str_equal(module, STR(CORE_MODULE))) {
        const Scope *home = namesake && namesake != type->module ? type->module->scope : NULL;
        scope_write_name(&host->packages.program, home, module, &call->target);
        text_byte(&call->target, '.');
    }
    type_describe(type, &call->target);
    text_clear(&call->input);
    host_trace(host, call->running, &call->input);

    /* std.host's own version also gives the host's exception. `json` now says which one is running. */
    call->json = str_equal(module, STR(HOST_MODULE));
    Function *describe =
        host_library_function(host, call->json ? module : STR(CORE_MODULE), STR("error_message"), NULL);
    Call *describing = describe ? vm_begin(host->vm, describe, &error) : NULL;
    call_stop(host, call);
    call->stage = CALL_DESCRIBING;
    call->running = describing;
    if (!describing)
        call_fail(host, call, host_vm_failed(host));
}

/* ---- Running ---- */

static void call_returned(LangVm *host, HostCall *call)
{
    const Slot *result = vm_slots(call->running);
    LangStatus status = LANG_OK;
    if (call->stage == CALL_DESCRIBING) {
        call_described(host, call, native_str(result[0].string), call->json ? result[1].u : 0);
        return;
    }
    if (call->stage == CALL_INITIALISING) {
        host->module_states.items[call->initialising->number] = MODULE_READY;
        call->initialising = NULL;
        call_stop(host, call);
        return;
    }

    if (!call->json) {
        status = host_direct_finish(host, call, result);
    } else if (!result[0].i) {
        status = host_fail(host, LANG_WRONG_TYPE, "%.*s: %s", STR_ARG(call->function->name),
                           native_str(result[1].string).bytes);
    } else if (!host_set_text(&call->text, native_str(result[1].string))) {
        status = host_out_of_memory(host);
    }
    vm_end(host->vm, call->running);
    call->running = NULL;
    if (status == LANG_OK)
        call_finish(host, call, LANG_EVENT_DONE);
    else
        call_fail(host, call, status);
}

static VmStop call_resume(LangVm *host, HostCall *call)
{
    host->current = call;
    VmStop stop = vm_run(host->vm, call->running);
    host->current = NULL;
    return stop;
}

/* True if it has made an event. */
static bool call_stopped(LangVm *host, HostCall *call, VmStop stop)
{
    int status;
    switch (stop) {
    case VM_DONE:
        call_returned(host, call);
        break;
    case VM_THREW:
        call_threw(host, call);
        break;
    case VM_BUDGET_SPENT:
        call->event = LANG_EVENT_BUDGET;
        return true;
    case VM_SUSPENDED:
        if (host->platform && host->platform->take_exit(host->vm, &status)) {
            call->result.i = status;
            call->result_kind = TYPE_INT;
            call_finish(host, call, LANG_EVENT_EXIT);
        } else if (host->platform) {
            /* The host may write next. A failure stays, and is reported when the call ends. */
            host->platform->flush(host->vm, false);
        }
        return true;
    case VM_OUT_OF_MEMORY:
    case VM_REFUSED:
        call_fail(host, call, host_vm_failed(host));
        break;
    }
    return call->stage == CALL_OVER;
}

/* True if it has stopped to ask for a module. */
static bool call_link(LangVm *host, HostCall *call, LangStatus *status)
{
    Str target = text_str(&call->target), module = str_slice(target, 0, call->module_size);
    bool wanted;
    *status = host_link(host, call, module, &wanted);
    if (wanted) {
        call->event = LANG_EVENT_MODULE;
        return true;
    }
    call_clear(&call->name);
    /* A call that cannot be made runs no initialiser. */
    if (*status == LANG_OK && call->json && (call->function = host_function(host, target, status)))
        *status = host_json_prepare(host, call);
    call->plan_count = 0;
    if (*status == LANG_OK && !host->link_only)
        *status = host_plan(host, call, link_module(host->linker, module));
    call->stage = CALL_INITIALISING;
    return false;
}

/* Begins the next initialiser, or else the function itself. */
static LangStatus call_initialise(LangVm *host, HostCall *call)
{
    while (call->plan_count) {
        Module *module = call->plan[--call->plan_count];
        uint8_t *state = &host->module_states.items[module->number];
        if (*state == MODULE_FAILED)
            return host_fail(host, LANG_REFUSED, "%.*s cannot be used: its initialiser did not finish",
                             STR_ARG(module->unit.name));
        /* One that has started is waiting for the host, which may well be making this call for it. */
        if (*state != MODULE_LINKED)
            continue;
        if (module->unit.init == NO_INDEX) {
            *state = MODULE_READY;
            continue;
        }
        Function *init = vm_function(host->vm, module, module->unit.init, NULL);
        call->running = init ? vm_begin(host->vm, init, NULL) : NULL;
        if (!call->running)
            return host_vm_failed(host);
        *state = MODULE_STARTED;
        call->initialising = module;
        return LANG_OK;
    }
    call->stage = CALL_RUNNING;
    if (call->json)
        return host_json_start(host, call);
    call_finish(host, call, LANG_EVENT_DONE);
    return LANG_OK;
}

static void call_advance(LangVm *host, HostCall *call)
{
    if (call->stage != CALL_LINKING && call->stage != CALL_COLLECTING) {
        call_clear(&call->name);
        call_clear(&call->text);
    }
    for (bool stopped = false; !stopped && call->stage != CALL_OVER;) {
        LangStatus status = LANG_OK;
        if (call->reply != REPLY_NONE && !host_deliver_reply(host, call))
            status = host_vm_failed(host);
        else if (call->running)
            stopped = call_stopped(host, call, call_resume(host, call));
        else if (call->stage == CALL_COLLECTING)
            status = host_direct_start(host, call);
        else if (call->stage == CALL_LINKING)
            stopped = call_link(host, call, &status);
        else
            status = call_initialise(host, call);
        if (status != LANG_OK)
            call_fail(host, call, status);
    }
}

static LangStatus call_report(LangVm *host, const HostCall *call, LangEvent *event)
{
    *event = call->event;
    if (call->status != LANG_OK) {
        host_set_text(&host->error, text_str(&call->message));
        host->error.failed |= call->message.failed;
    }
    return call->status;
}

static LangStatus call_next(LangVm *host, HostCall *call, LangEvent *event)
{
    if (call->stage != CALL_OVER && call->reply != REPLY_AWAITED) {
        if ((call->released = host_take_released(host))) {
            *event = LANG_EVENT_RELEASED;
            return LANG_OK;
        }
        call_advance(host, call);
    }
    return call_report(host, call, event);
}

LangStatus lang_next(LangVm *host, LangHandle handle, LangEvent *event)
{
    HostCall *call = host_call(host, handle);
    if (!call || host->current) {
        *event = LANG_EVENT_FAILED;
        return call ? host_fail(host, LANG_MISUSE, "a callback cannot run a call")
                    : host_bad_handle(host, HANDLE_CALL);
    }
    host->last_released.handle = call->released = 0;

    /* A host may make millions of calls that take and give only numbers, so those go the shortest way. */
    const HostFunction *function = call->function;
    if (call->stage != CALL_COLLECTING || function->has_text ||
        function->kinds[call->argument_count] != DIRECT_NONE || host->first_unheld != NO_INDEX ||
        !(call->running = vm_begin(host->vm, function->function, call->arguments)))
        return call_next(host, call, event);
    call->stage = CALL_RUNNING;
    VmStop stop = call_resume(host, call);
    if (stop != VM_DONE || host->platform)
        return call_stopped(host, call, stop) ? call_report(host, call, event) : call_next(host, call, event);
    call->result = *vm_slots(call->running);
    call->result_kind = function->result_kind;
    vm_end(host->vm, call->running);
    call->running = NULL;
    call->stage = CALL_OVER;
    *event = call->event = LANG_EVENT_DONE;
    return LANG_OK;
}
