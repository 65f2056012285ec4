/* Finds the guest's functions by name, and remembers them, so that a repeated call makes nothing new. */
#include "host/state.h"
#include "loader/unit/file.h"

static HostFunction *host_wrap(LangVm *host, Function *function, const UnitFunction *declared, Str name,
                               LangStatus *status)
{
    HostFunction *wrapped = function ? ARENA_NEW(&host->arena, HostFunction) : NULL;
    if (wrapped)
        *wrapped = (HostFunction){name, declared, function, .type = vm_function_type(function)};
    if (wrapped && host_direct_prepare(host, wrapped))
        return wrapped;
    *status = function ? host_out_of_memory(host) : host_vm_failed(host);
    return NULL;
}

HostFunction *host_function_at(LangVm *host, Module *module, uint32_t index, Str name, LangStatus *status)
{
    Function *function = vm_function(host->vm, module, index, NULL);
    return host_wrap(host, function, unit_function(&module->unit, index), name, status);
}

HostFunction *host_function(LangVm *host, Str name, LangStatus *status)
{
    HostFunction *function = table_get(&host->functions, name);
    if (function)
        return function;

    size_t start = name.size;
    while (start > 0 && name.bytes[start - 1] != '.')
        start--;
    Str module_name = str_slice(name, 0, start ? start - 1 : 0), own_name = str_slice(name, start, name.size);
    lock_take(&host->program.lock);
    Module *module = link_module(host->linker, module_name);
    /* A module of an attempt that is still open is not in the program yet. */
    bool loaded = module && module->number < host->program.modules.count &&
                  host->program.modules.items[module->number] == module;
    lock_release(&host->program.lock);
    if (!loaded) {
        *status = host_fail(host, LANG_NOT_FOUND, "the module of `%.*s` is not loaded", STR_ARG(name));
        return NULL;
    }
    Symbol symbol;
    Module *home = link_find(module, own_name, &symbol);
    const UnitFunction *declared =
        home && symbol.kind == SYMBOL_FUNCTION ? unit_function(&home->unit, symbol.index) : NULL;
    bool is_main = home == module && str_equal(own_name, STR("main"));
    if (!declared || !(declared->exported || is_main) || unit_is_internal(name)) {
        *status = host_fail(host, LANG_NOT_FOUND, "%.*s has no public function `%.*s`", STR_ARG(module_name),
                            STR_ARG(own_name));
        return NULL;
    }
    if (declared->generics.count) {
        *status =
            host_fail(host, LANG_WRONG_TYPE, "%.*s is generic, so a host cannot call it", STR_ARG(name));
        return NULL;
    }

    name = str_copy(&host->arena, name);
    function = host_function_at(host, home, symbol.index, name, status);
    if (function && (host->arena.failed || !table_set(&host->functions, &host->arena, name, function))) {
        *status = host_out_of_memory(host);
        return NULL;
    }
    return function;
}

HostFunction *host_adapter(LangVm *host, HostFunction *target, const bool *given, LangStatus *status)
{
    const UnitFunction *declared = target->declared;
    uint32_t positions[LIMIT_PARAMETERS], count = 0;
    for (uint32_t i = 0; i < declared->parameter_count; i++) {
        if (given[i]) {
            positions[count++] = i;
        } else if (declared->parameters[i].fallback == NO_INDEX) {
            *status = host_fail(host, LANG_WRONG_TYPE, "%.*s needs the argument `%.*s`",
                                STR_ARG(target->name), STR_ARG(declared->parameters[i].name));
            return NULL;
        }
    }
    if (count == declared->parameter_count)
        return target;

    Str key = {(const char *)given, declared->parameter_count * sizeof(bool)};
    HostFunction *adapter = table_get(&target->adapters, key);
    if (adapter)
        return adapter;
    Function *function = vm_adapter(host->vm, target->function, positions, count);
    adapter = host_wrap(host, function, declared, target->name, status);
    key = str_copy(&host->arena, key);
    if (adapter && (host->arena.failed || !table_set(&target->adapters, &host->arena, key, adapter))) {
        *status = host_out_of_memory(host);
        return NULL;
    }
    return adapter;
}

Function *host_library_function(LangVm *host, Str module_name, Str name, const Type *const *type_arguments)
{
    Module *module = link_module(host->linker, module_name);
    Symbol symbol = {0};
    unit_find(&module->unit, name, &symbol);
    return vm_function(host->vm, module, symbol.index, type_arguments);
}

static size_t host_skip_spaces(Str text, size_t at)
{
    while (at < text.size && text.bytes[at] == ' ')
        at++;
    return at;
}

bool host_signature_matches(const Type *type, Str signature, Text *described)
{
    type_describe(type, described);
    if (signature.size == 0)
        return true;
    /* A result of `()` may be written or left out. */
    Str texts[2] = {text_str(described), signature};
    bool no_result =
        type->arguments[type->count - 1]->kind == TYPE_TUPLE && type->arguments[type->count - 1]->count == 0;
    size_t at[2] = {0, 0};
    for (;; at[0]++, at[1]++) {
        at[0] = host_skip_spaces(texts[0], at[0]);
        at[1] = host_skip_spaces(texts[1], at[1]);
        if (at[0] == texts[0].size || at[1] == texts[1].size)
            break;
        if (texts[0].bytes[at[0]] != texts[1].bytes[at[1]])
            return false;
    }
    int longer = at[1] < texts[1].size;
    Str rest = str_slice(texts[longer], at[longer], texts[longer].size);
    return rest.size == 0 || (no_result && (str_equal(rest, STR("-> ()")) || str_equal(rest, STR("->()"))));
}
