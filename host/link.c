/* Drives the linker from the host's sources, binds `extern fn`s, and orders the initialisers. */
#include "base/compact.h"
#include "host/state.h"

#include "loader/roots/permit.h"

static Str host_system(LangVm *host)
{
    return link_options(host->linker)->system;
}

/* A worker may link a plug-in, and must not call the host's allocator. */
static Text host_new_text(const LangVm *host)
{
    return (Text){.allocator = host->program.arena.allocator};
}

bool host_supply(LangVm *host, Str module, bool *out_of_memory)
{
    Text error = host_new_text(host);
    RootStatus status = ROOT_ABSENT;
    RootUnit unit;
    for (HostSource *source = host->sources; source && status == ROOT_ABSENT; source = source->next)
        status = source->find(source, module, host_system(host), &unit, &error);
    if (status == ROOT_FOUND) {
        link_supply(host->linker, unit.bytes, unit.origin);
    } else if (status == ROOT_FAILED) {
        *out_of_memory |= error.size == 0 || error.failed;
        link_missing(host->linker, text_str(&error));
    }
    text_free(&error);
    return status != ROOT_ABSENT;
}

/* A package has all of its modules, so the host is never asked for one. */
static void host_supply_from_package(LangVm *host, const LinkRequest *request, bool *out_of_memory)
{
    Text error = host_new_text(host);
    RootUnit unit;
    if (packages_find(request->scope, request->name, host_system(host), &unit, &error) == ROOT_FOUND) {
        link_supply(host->linker, unit.bytes, unit.origin);
    } else {
        *out_of_memory |= error.size == 0 || error.failed;
        link_missing(host->linker, text_str(&error));
    }
    text_free(&error);
}

void host_report_missing(LangVm *host, Str module, Str advice)
{
    Text detail = host_new_text(host);
    for (HostSource *source = host->sources; source; source = source->next) {
        if (!source->explain_absence)
            continue;
        if (detail.size && detail.bytes[detail.size - 1] != '\n')
            text_byte(&detail, '\n');
        source->explain_absence(source, module, host_system(host), &detail);
    }
    if (host->packages.scopes.count && !detail.size)
        text_add(&detail, STR("the host has not offered it"));
    packages_explain_absence(&host->packages, &host->packages.program, module, &detail);
    text_add(&detail, advice);
    link_missing(host->linker, text_str(&detail));
    text_free(&detail);
}

static void host_report_hidden(LangVm *host)
{
    uint32_t count;
    Module *const *modules = link_pending(host->linker, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (modules[i]->scope != &host->packages.program)
            continue;
        for (HostSource *source = host->sources; source; source = source->next) {
            RootPaths origins = {0};
            if (source->hidden)
                source->hidden(source, modules[i]->unit.name, host_system(host), &origins);
            for (uint32_t j = 0; j < origins.count; j++)
                link_hidden(host->linker, modules[i]->unit.name, origins.items[j]);
        }
    }
}

/* ---- Host functions ---- */

/* Finds the token of the host's promise for an `extern fn`, and leaves its name in `name`. That starts with
 * the program's name for the module, so no package takes a function that was meant for another. */
static const TableValue *host_extern_token(LangVm *host, const Module *module, uint32_t function, Text *name)
{
    text_clear(name);
    scope_write_name(&host->packages.program, module->scope, module->unit.name, name);
    text_format(name, ".%.*s", STR_ARG(unit_function(&module->unit, function)->name));
    return table_find(&host->extern_tokens, text_str(name));
}

static const Type *host_extern_type(LangVm *host, Module *module, const UnitFunction *function)
{
    const Type *parts[LIMIT_PARAMETERS + 1];
    for (uint32_t i = 0; i < function->parameter_count; i++)
        parts[i] = type_of_unit(&host->program, module, function->parameters[i].type);
    parts[function->parameter_count] = type_of_result(&host->program, module, function->result);
    return type_make(&host->program, TYPE_FUNCTION, parts, function->parameter_count + 1);
}

/* Before binding, this requires the library module that will carry the calls. After, it checks the types. */
static bool host_link_extern(LangVm *host, Module *module, uint32_t index, bool bound)
{
    const UnitFunction *function = unit_function(&module->unit, index);
    Text name = host_new_text(host), found = name;
    const TableValue *token = host_extern_token(host, module, index, &name);
    HostExtern *promised = token ? host->externs.items[token->number] : NULL;
    const char *subject = text_str(&name).bytes;

    if (!bound && !promised) {
        link_problem(host->linker, module, function->line,
                     "declares the host function %s, which this host does not supply", subject);
    } else if (!bound) {
        link_require(host->linker, promised->callback ? STR(HOST_CALLBACK_MODULE) : STR(HOST_MODULE));
    } else if (promised) {
        promised->type = function->generics.count ? NULL : host_extern_type(host, module, function);
        if (!promised->type)
            link_problem(host->linker, module, function->line,
                         "declares %s with a type that no host can supply", subject);
        else if (!host_signature_matches(promised->type, promised->signature, &found))
            link_problem(host->linker, module, function->line, "declares %s as %s, but the host supplies %s",
                         subject, text_str(&found).bytes, promised->signature.bytes);
        else if (promised->callback && !host_is_direct(promised->type))
            link_problem(host->linker, module, function->line,
                         "declares %s as %s, but a callback takes only bool, int, float, string and Bytes",
                         subject, text_str(&found).bytes);
    }
    bool done = !name.failed && !found.failed;
    text_free(&name);
    text_free(&found);
    return done;
}

/* False when out of memory. */
static bool host_link_externs(LangVm *host, bool bound)
{
    uint32_t count;
    link_pending(host->linker, &count);
    for (uint32_t i = 0; i < count; i++) {
        /* Requiring a module may move the list. */
        Module *module = link_pending(host->linker, &count)[i];
        for (uint32_t f = 0; !module->embedded && f < module->unit.functions.count; f++) {
            if (unit_function(&module->unit, f)->kind == FUNCTION_HOST &&
                !host_link_extern(host, module, f, bound))
                return false;
        }
    }
    return true;
}

static bool host_forward(LangVm *host, Module *module, uint32_t function, Forward *forward)
{
    if (unit_function(&module->unit, function)->kind == FUNCTION_C)
        return host->platform &&
               host->platform->forward_c_function(host->platform, module, function, forward);

    Text name = {.allocator = host->allocator};
    const TableValue *token = host_extern_token(host, module, function, &name);
    if (name.failed)
        native_out_of_memory(host->vm);
    text_free(&name);
    if (!token)
        return false;
    bool direct = host->externs.items[token->number]->callback != NULL;
    Module *carrier = link_module(host->linker, direct ? STR(HOST_CALLBACK_MODULE) : STR(HOST_MODULE));
    Symbol symbol;
    if (!carrier || !unit_find(&carrier->unit, STR("forward"), &symbol))
        return false;
    *forward = (Forward){carrier, symbol.index, token->number};
    return true;
}

bool host_find_extern(void *context, Module *module, uint32_t function, Forward *forward)
{
    LangVm *host = context;
    lock_take(&host->program.lock);
    bool found = host_forward(host, module, function, forward);
    lock_release(&host->program.lock);
    return found;
}

/* ---- Attempts ---- */

void host_abandon_link(LangVm *host)
{
    if (!host->linking)
        return;
    /* A request is open, so the attempt fails and leaves the program as it was. */
    Text problems = host_new_text(host);
    lock_take(&host->program.lock);
    link_finish(host->linker, &problems);
    lock_release(&host->program.lock);
    text_free(&problems);
    host->linking = NULL;
}

static void host_log_modules(LangVm *host)
{
    uint32_t count;
    Module *const *modules = link_pending(host->linker, &count);
    for (uint32_t i = 0; i < count; i++) {
        const Unit *unit = &modules[i]->unit;
        if (modules[i]->embedded && modules[i]->scope)
            continue;
        text_format(host->link_log, "%-20.*s ", STR_ARG(unit->name));
        if (!modules[i]->embedded)
            text_format(host->link_log, "%.*s\n", STR_ARG(modules[i]->origin));
        else if (unit->platform.size)
            text_format(host->link_log, "built in, for %.*s\n", STR_ARG(unit->platform));
        else
            text_format(host->link_log, "built in\n");
    }
}

bool host_check_link(LangVm *host)
{
    bool done = host_link_externs(host, false);
    /* What that required is embedded, so the linker finds it without a request. */
    LinkRequest request;
    link_next(host->linker, &request);
    if (host->platform)
        host->platform->link_c_functions(host->platform, &host->program, host->linker);
    if (link_bind(host->linker))
        return host_link_externs(host, true) && host_link_libraries(host) && done;
    host_report_hidden(host);
    return done;
}

static LangStatus host_finish_link(LangVm *host, Str module, bool out_of_memory)
{
    permit_check(&host->program, host->linker);
    out_of_memory |= !host_check_link(host);
    if (host->link_log)
        host_log_modules(host);
    host->program.arena.failed |= out_of_memory;

    host->linking = NULL;
    host_fail(host, LANG_REFUSED, "cannot link %.*s\n", STR_ARG(module));
    LinkStatus status = link_finish(host->linker, &host->error);
    if (status == LINK_DONE)
        return LANG_OK;
    if (out_of_memory || status == LINK_OUT_OF_MEMORY || host->error.failed)
        return host_out_of_memory(host);
    while (host->error.bytes[host->error.size - 1] == '\n')
        host->error.bytes[--host->error.size] = '\0';
    return LANG_REFUSED;
}

static LangStatus host_drive_linker(LangVm *host, HostCall *call, Str module, bool *wanted)
{
    *wanted = false;
    if (host->linking != call) {
        bool linked =
            link_module(host->linker, module) && (!call->json || link_module(host->linker, STR(HOST_MODULE)));
        if (linked && !host->linking)
            return LANG_OK;
        /* The linker makes one attempt at a time. A call that loses its own starts again, and finds among
         * the sources whatever it was given. */
        host_abandon_link(host);
        host->linking = call;
        link_require(host->linker, module);
        if (call->json)
            link_require(host->linker, STR(HOST_MODULE));
    }

    bool out_of_memory = false;
    LinkRequest request;
    while (link_next(host->linker, &request)) {
        if (request.scope->kind == SCOPE_PACKAGE) {
            host_supply_from_package(host, &request, &out_of_memory);
            continue;
        }
        if (host_supply(host, request.name, &out_of_memory))
            continue;
        if (out_of_memory || table_find(&call->asked, request.name)) {
            host_report_missing(host, request.name, STR(""));
            continue;
        }
        text_clear(&call->name);
        text_add(&call->name, request.name);
        Str name = str_copy(&call->asked_arena, request.name);
        if (call->name.failed || !name.size || !table_add(&call->asked, &call->asked_arena, name, NULL)) {
            host_abandon_link(host);
            return host_out_of_memory(host);
        }
        *wanted = true;
        return LANG_OK;
    }
    return host_finish_link(host, module, out_of_memory);
}

LangStatus host_link(LangVm *host, HostCall *call, Str module, bool *wanted)
{
    lock_take(&host->program.lock);
    LangStatus status = host_drive_linker(host, call, module, wanted);
    lock_release(&host->program.lock);
    return status;
}

/* ---- Initialisers ---- */

static LangStatus host_make_plan(LangVm *host, HostCall *call, Module *module)
{
    Module *last = host->program.modules.items[host->program.modules.count - 1];
    call->plan_count = 0;
    if (!host_state(&host->module_states, last))
        return host_out_of_memory(host);
    uint8_t *states = host->module_states.items;
    if (states[module->number] == MODULE_READY && (!last->embedded || states[last->number] == MODULE_READY))
        return LANG_OK;

    size_t count = host->program.modules.count;
    bool *needed = memory_new_zeroed(&host->allocator, count);
    if (!needed ||
        !memory_reserve(&host->allocator, &call->plan, &call->plan_capacity, count, sizeof(Module *))) {
        memory_free(&host->allocator, needed);
        return host_out_of_memory(host);
    }
    /* Modules follow those that they import, so one pass backwards finds all that is reached. The runtime
     * calls library modules that nothing imports, so those always count. */
    needed[module->number] = true;
    for (size_t i = count; i-- > 0;) {
        Module *next = host->program.modules.items[i];
        if (states[i] == MODULE_READY || !(needed[i] || (next->embedded && states[i] == MODULE_LINKED)))
            continue;
        call->plan[call->plan_count++] = next;
        for (uint32_t m = 1; m < next->unit.modules.count && !next->embedded; m++)
            needed[next->modules[m]->number] = true;
    }
    memory_free(&host->allocator, needed);
    return LANG_OK;
}

LangStatus host_plan(LangVm *host, HostCall *call, Module *module)
{
    lock_take(&host->program.lock);
    LangStatus status = host_make_plan(host, call, module);
    lock_release(&host->program.lock);
    return status;
}
