/* The little that C must know of a call's JSON: which arguments it gives, and which host objects it names.
 * std.host parses and checks it, so this only finds its way over the text. */
#include "host/state.h"

static size_t json_skip_space(Str json, size_t at)
{
    while (at < json.size && json.bytes[at] && strchr(" \t\r\n", json.bytes[at]))
        at++;
    return at;
}

static bool json_has(Str json, size_t at, char byte)
{
    return at < json.size && json.bytes[at] == byte;
}

/* From an opening quote to just past the closing one. */
static size_t json_skip_string(Str json, size_t at)
{
    for (at++; at < json.size; at++) {
        if (json.bytes[at] == '"')
            return at + 1;
        at += json.bytes[at] == '\\';
    }
    return json.size;
}

/* From the start of a value to the comma or bracket that follows it. */
static size_t json_skip_value(Str json, size_t at)
{
    for (size_t depth = 0; at < json.size;) {
        char byte = json.bytes[at];
        bool closes = byte == ']' || byte == '}';
        if (depth == 0 && (closes || byte == ','))
            break;
        depth = depth + (byte == '[' || byte == '{') - closes;
        at = byte == '"' ? json_skip_string(json, at) : at + 1;
    }
    return at;
}

LangStatus host_json_pin(LangVm *host, HostCall *call, Str json, bool strict)
{
    if (json.size == 0 || !memchr(json.bytes, '$', json.size))
        return LANG_OK;
    size_t pinned = call->pin_count;
    for (size_t at = 0; at < json.size;) {
        size_t start = at;
        at = json.bytes[at] == '"' ? json_skip_string(json, at) : at + 1;
        if (!str_equal(str_slice(json, start, at), STR("\"$object\"")))
            continue;
        at = json_skip_space(json, at);
        if (!json_has(json, at, ':'))
            continue;
        LangHandle object = 0;
        for (at = json_skip_space(json, at + 1); at < json.size && (unsigned)(json.bytes[at] - '0') < 10;
             at++)
            object = object >> 53 ? object : object * 10 + (unsigned)(json.bytes[at] - '0');
        LangStatus status = host_pin(host, call, object);
        if (status != LANG_OK && (strict || status != LANG_BAD_HANDLE)) {
            host_unpin(host, call, pinned);
            return status;
        }
    }
    return LANG_OK;
}

static LangStatus json_malformed(LangVm *host, const HostFunction *function)
{
    return host_fail(host, LANG_WRONG_TYPE, "the arguments of %.*s are not a JSON array or object",
                     STR_ARG(function->name));
}

/* Reads `"name":`, and finds that parameter. */
static LangStatus json_parameter(LangVm *host, const HostFunction *function, Str json, size_t *at,
                                 uint32_t *position)
{
    if (!json_has(json, *at, '"'))
        return json_malformed(host, function);
    size_t end = json_skip_string(json, *at), colon = json_skip_space(json, end);
    if (!json_has(json, colon, ':'))
        return json_malformed(host, function);
    Str name = str_slice(json, *at + 1, end - 1);
    *at = colon + 1;
    for (*position = 0; *position < function->declared->parameter_count; ++*position) {
        if (str_equal(function->declared->parameters[*position].name, name))
            return LANG_OK;
    }
    return host_fail(host, LANG_WRONG_TYPE, "%.*s has no parameter `%.*s`", STR_ARG(function->name),
                     STR_ARG(name));
}

/* Finds the text of each argument that is given. */
static LangStatus json_split(LangVm *host, const HostFunction *function, Str json, Str *values, bool *given)
{
    size_t at = json_skip_space(json, 0);
    if (at == json.size)
        return LANG_OK;
    bool named = json_has(json, at, '{');
    char closing = named ? '}' : ']';
    if (!named && !json_has(json, at, '['))
        return json_malformed(host, function);

    at = json_skip_space(json, at + 1);
    uint32_t count = function->declared->parameter_count;
    for (uint32_t next = 0, position; next > 0 || !json_has(json, at, closing); next++) {
        position = next;
        LangStatus status = named ? json_parameter(host, function, json, &at, &position) : LANG_OK;
        if (status != LANG_OK)
            return status;
        if (position >= count)
            return host_fail(host, LANG_WRONG_TYPE, "too many arguments: %.*s takes %u",
                             STR_ARG(function->name), (unsigned)count);
        if (given[position])
            return host_fail(host, LANG_WRONG_TYPE, "%.*s is given `%.*s` twice", STR_ARG(function->name),
                             STR_ARG(function->declared->parameters[position].name));
        size_t end = json_skip_value(json, at);
        if (json_skip_space(json, at) >= end)
            return json_malformed(host, function);
        values[position] = str_slice(json, at, end);
        given[position] = true;
        at = end;
        if (!json_has(json, at, ','))
            break;
        at = json_skip_space(json, at + 1);
    }
    if (!json_has(json, at, closing) || json_skip_space(json, at + 1) != json.size)
        return json_malformed(host, function);
    return LANG_OK;
}

/* Instantiates std.host's `enter<A, R>` for a function. */
static LangStatus json_make_entry(LangVm *host, HostFunction *function, const bool *given)
{
    Text names = {.allocator = host->allocator};
    for (uint32_t i = 0; i < function->declared->parameter_count; i++) {
        if (given[i])
            text_format(&names, "%.*s,", STR_ARG(function->declared->parameters[i].name));
    }
    function->parameter_names = str_copy(&host->arena, text_str(&names));
    bool failed = names.failed || host->arena.failed;
    text_free(&names);

    const Type *type = function->type;
    const Type *arguments[] = {type_make(&host->program, TYPE_TUPLE, type->arguments, type->count - 1u),
                               type->arguments[type->count - 1]};
    if (failed || !arguments[0])
        return host_out_of_memory(host);
    function->value = vm_function_value(host->vm, function->function);
    if (function->value)
        function->json_entry = host_library_function(host, STR(HOST_MODULE), STR("enter"), arguments);
    return function->json_entry ? LANG_OK : host_vm_failed(host);
}

LangStatus host_json_prepare(LangVm *host, HostCall *call)
{
    Str values[LIMIT_PARAMETERS];
    bool given[LIMIT_PARAMETERS] = {0};
    uint32_t count = call->function->declared->parameter_count;
    LangStatus status = json_split(host, call->function, text_str(&call->input), values, given);
    if (status != LANG_OK || !(call->function = host_adapter(host, call->function, given, &status)))
        return status;

    Text array = call->answer;
    text_clear(&array);
    text_byte(&array, '[');
    for (uint32_t i = 0, written = 0; i < count; i++) {
        if (!given[i])
            continue;
        if (written++)
            text_byte(&array, ',');
        text_add(&array, values[i]);
    }
    text_byte(&array, ']');
    call->answer = call->input;
    call->input = array;
    if (array.failed)
        return host_out_of_memory(host);
    return call->function->json_entry ? LANG_OK : json_make_entry(host, call->function, given);
}

LangStatus host_json_start(LangVm *host, HostCall *call)
{
    Slot arguments[] = {
        {.object = call->function->value},
        {.string = native_copy_string(host->vm, call->function->parameter_names)},
        {.string = native_copy_string(host->vm, text_str(&call->input))},
    };
    if (arguments[1].string && arguments[2].string)
        call->running = vm_begin(host->vm, call->function->json_entry, arguments);
    return call->running ? LANG_OK : host_vm_failed(host);
}
