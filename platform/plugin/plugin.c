/* A plug-in is linked once, into the program that all threads share. Each thread runs its initialisers. */
#include "base/compact.h"

#include "platform/plugin/plugin.h"

#include <stdlib.h>

#include "host/plugin.h"
#include "loader/link/wish.h"
#include "platform/roots/roots.h"
#include "platform/worker/worker.h"
#include "vm/sibling.h"

/* Its memory comes from the C library, as any thread may load one. */
typedef struct Plugin {
    HostPlugin linked;
    Roots roots;
    struct Plugin *older;
} Plugin;

static LangVm *plugin_host(Vm *vm)
{
    const Peer *peer = platform_of(vm)->peer;
    return peer ? peer_host(peer) : *native_context(vm, CONTEXT_HOST);
}

/* NULL when out of memory. */
static uint8_t *plugin_state(Vm *vm, const Module *module)
{
    const Peer *peer = platform_of(vm)->peer;
    uint8_t *state = host_state(peer ? peer_states(peer) : host_states(plugin_host(vm)), module);
    if (!state)
        native_out_of_memory(vm);
    return state;
}

static void plugin_free(Plugin *plugin)
{
    roots_close(&plugin->roots);
    free(plugin);
}

void plugin_close_all(HostPlatform *platform)
{
    for (Plugin *plugin; (plugin = platform->plugins) != NULL;) {
        platform->plugins = plugin->older;
        plugin_free(plugin);
    }
}

/* Ends the text without a newline, and frees it. */
static String *plugin_take_text(Vm *vm, Text *text)
{
    Str lines = text_str(text);
    while (str_ends_with(lines, STR("\n")))
        lines.size--;
    if (text->failed)
        native_out_of_memory(vm);
    String *string = native_copy_string(vm, lines);
    text_free(text);
    return string;
}

/* ---- Loading ---- */

static bool plugin_read_rights(const List *names, Rights *rights, Text *refusal)
{
    *rights = 0;
    for (int64_t i = 0; i < names->size; i++) {
        Str name = native_str(names->array->slots[i].string);
        if (!rights_find(name)) {
            text_format(refusal, "  `%.*s` is no right: they are " RIGHT_NAMES, STR_ARG(name));
            return false;
        }
        *rights |= rights_find(name);
    }
    return true;
}

/* A worker runs the program's initialisers again. Where one loads a plug-in, it must get the one that it got
 * before, or that would have two sets of types, and run its own initialisers twice. */
static Plugin *plugin_find_again(Vm *vm, const HostPlugin *wanted)
{
    const Peer *peer = platform_of(vm)->peer;
    Plugin *oldest = NULL;
    if (!peer || !peer_is_initialising(peer))
        return NULL;
    for (Plugin *plugin = host_platform(plugin_host(vm))->plugins; plugin; plugin = plugin->older) {
        const HostPlugin *linked = &plugin->linked;
        if (!linked->modules.count || linked->loader != wanted->loader || linked->may != wanted->may ||
            !str_equal(linked->path, wanted->path))
            continue;
        const uint8_t *state = plugin_state(vm, linked->modules.items[linked->modules.count - 1]);
        if (state && *state == MODULE_LINKED)
            oldest = plugin;
    }
    return oldest;
}

static LinkStatus plugin_open(LangVm *host, Plugin *plugin, Text *refusal)
{
    Roots *roots = &plugin->roots;
    HostPlugin *linked = &plugin->linked;
    Text cause = {0};
    linked->path = str_copy(&roots->arena, linked->path);
    bool opened = !roots->arena.failed && roots_open(roots, linked->path.bytes, &cause);
    if (!opened)
        text_format(refusal, "  %s", text_str(&cause).bytes);
    text_free(&cause);
    if (!opened)
        return roots->arena.failed ? LINK_OUT_OF_MEMORY : LINK_REFUSED;
    linked->root = roots->list.items[0];
    linked->unit = roots->kind == ROOTS_UNIT ? &roots->unit : NULL;
    linked->packages = (Packages){.arena = &roots->arena, .seek = roots_seek_package, .context = roots};
    return host_link_plugin(host, linked, refusal);
}

static Plugin *plugin_load(Vm *vm, const HostPlugin *wanted, Text *refusal)
{
    LangVm *host = plugin_host(vm);
    Plugin *plugin = calloc(1, sizeof *plugin);
    if (!plugin) {
        native_out_of_memory(vm);
        return NULL;
    }
    plugin->linked = *wanted;
    LinkStatus status = plugin_open(host, plugin, refusal);
    native_charge_bytes(vm, plugin->roots.arena.size);
    if (status == LINK_OUT_OF_MEMORY)
        native_out_of_memory(vm);
    if (status != LINK_DONE)
        plugin->linked.modules.count = 0;
    /* C libraries are remembered by the address of their root, which must then not be used again. */
    if (status == LINK_DONE || wanted->may & RIGHT_C) {
        plugin->older = host_platform(host)->plugins;
        host_platform(host)->plugins = plugin;
    } else {
        plugin_free(plugin);
    }
    return status == LINK_DONE ? plugin : NULL;
}

/* link(scope: int, path: string, may: [string]) -> (int, string): the plug-in, or 0 and the refusal */
static void plugin_link(Vm *vm, Slot *slots)
{
    HostPlugin wanted = {.path = native_str(slots[1].string), .loader = platform_pointer(slots[0])};
    if (!wanted.loader)
        wanted.loader = &host_packages(plugin_host(vm))->program;
    Text refusal = {0};
    text_format(&refusal, "cannot link %.*s\n", STR_ARG(wanted.path));
    Plugin *plugin = NULL;
    if (!platform_is_c_string(slots[1].string)) {
        text_add(&refusal, STR("  its path holds a NUL"));
    } else if (plugin_read_rights(slots[2].list, &wanted.may, &refusal)) {
        lock_take(native_program_lock(vm));
        if (!(plugin = plugin_find_again(vm, &wanted)))
            plugin = plugin_load(vm, &wanted, &refusal);
        lock_release(native_program_lock(vm));
    }
    slots[0].i = platform_number(plugin);
    slots[1].string = plugin_take_text(vm, &refusal);
}

/* ---- Initialisers ---- */

/* begin_initialiser(plugin: int, from: int) -> (int, (fn())?, string?): the position after the next module
 * that is due, and its initialiser; or the name of one that has failed */
static void plugin_begin_initialiser(Vm *vm, Slot *slots)
{
    const HostPlugin *plugin = platform_pointer(slots[0]);
    uint64_t position = slots[1].u;
    slots[1].object = NULL;
    slots[2].string = NULL;
    while (position < plugin->modules.count && !slots[1].object && !slots[2].string) {
        Module *module = plugin->modules.items[position++];
        uint8_t *state = plugin_state(vm, module);
        if (!state)
            break;
        if (*state == MODULE_FAILED)
            slots[2].string = native_copy_string(vm, module->unit.name);
        else if (module->unit.init == NO_INDEX)
            *state = MODULE_READY;
        else if (*state == MODULE_LINKED &&
                 (slots[1].object = vm_function_value(vm, vm_function(vm, module, module->unit.init, NULL))))
            *state = MODULE_STARTED;
    }
    slots[0].u = position;
}

/* end_initialiser(plugin: int, position: int, finished: bool) */
static void plugin_end_initialiser(Vm *vm, Slot *slots)
{
    const HostPlugin *plugin = platform_pointer(slots[0]);
    uint8_t *state = plugin_state(vm, plugin->modules.items[slots[1].i - 1]);
    if (state)
        *state = slots[2].i ? MODULE_READY : MODULE_FAILED;
}

/* ---- Exports ---- */

/* The module that a full name starts with, if it is one of the plug-in's own. `*name` is left as the rest. */
static Module *plugin_find_module(const HostPlugin *plugin, Str *name)
{
    size_t start = name->size;
    while (start && name->bytes[start - 1] != '.')
        start--;
    for (uint32_t i = 0; start && i < plugin->modules.count; i++) {
        Module *module = plugin->modules.items[i];
        if (!module->embedded && module->scope == &plugin->packages.program &&
            str_equal(module->unit.name, str_slice(*name, 0, start - 1))) {
            *name = str_slice(*name, start, name->size);
            return module;
        }
    }
    return NULL;
}

static void plugin_list_modules(const HostPlugin *plugin, Text *out)
{
    const char *lead = "  but that does not start with one of the plug-in's modules: ";
    for (uint32_t i = 0; i < plugin->modules.count; i++) {
        const Module *module = plugin->modules.items[i];
        if (!module->embedded && module->scope == &plugin->packages.program) {
            text_format(out, "%s%.*s", lead, STR_ARG(module->unit.name));
            lead = ", ";
        }
    }
}

static bool plugin_fill(Vm *vm, const Wish *wish, const Type *type, Slot *value, Text *refusal)
{
    if (wish->symbol.kind == SYMBOL_GLOBAL) {
        text_add(refusal, STR("its initialiser has not come to it yet"));
        return vm_read_global(vm, wish->module, wish->symbol.index, value);
    }
    Function *function = vm_function(vm, wish->module, wish->symbol.index, wish->arguments);
    value->object = vm_function_value(vm, vm_adapter(vm, function, wish->positions, type->count - 1U));
    return value->object != NULL;
}

/* fetch<T>(plugin: int, name: string, box: Box<T>) -> string?: the refusal, or None once the box is filled */
static void plugin_fetch(Vm *vm, Slot *slots)
{
    const HostPlugin *plugin = platform_pointer(slots[0]);
    Str name = native_str(slots[1].string);
    Object *box = slots[2].object;
    const Type *type = vm_type_of(box)->arguments[0];
    Text refusal = {0};
    text_format(&refusal, "cannot get %.*s as ", STR_ARG(name));
    type_describe(type, &refusal);
    text_byte(&refusal, '\n');

    Wish wish;
    Module *module = plugin_find_module(plugin, &name);
    if (!module)
        plugin_list_modules(plugin, &refusal);
    slots[0].string = NULL;
    if (module && wish_bind(vm_program(vm), module, name, type, &wish, &refusal) &&
        plugin_fill(vm, &wish, type, native_fields(box), &refusal))
        native_stored(vm, box);
    else if (program_failed(vm_program(vm)))
        native_out_of_memory(vm);
    else
        slots[0].string = plugin_take_text(vm, &refusal);
    text_free(&refusal);
}

const Native plugin_natives[] = {
    {"std.plugin.link", plugin_link},
    {"std.plugin.begin_initialiser", plugin_begin_initialiser},
    {"std.plugin.end_initialiser", plugin_end_initialiser},
    {"std.plugin.fetch", plugin_fetch},
    {0},
};
