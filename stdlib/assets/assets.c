/* The primitives under std.assets. */
#include "base/compact.h"

#include "stdlib/assets/assets.h"

#include "loader/link/scope.h"
#include "loader/roots/tar.h"
#include "stdlib/natives.h"

void assets_attach(Vm *vm, Root *root)
{
    *native_context(vm, CONTEXT_ASSETS) = root;
}

/* Only a name that `list` could give is one, so that no name leaves the folder on any system, and loose
 * files answer as an archive does. */
static bool assets_is_name(Str name)
{
    size_t start = 0;
    for (size_t i = 0; i <= name.size; i++) {
        if (i == name.size || name.bytes[i] == '/') {
            Str part = str_slice(name, start, i);
            if (part.size == 0 || str_equal(part, STR(".")) || str_equal(part, STR("..")))
                return false;
            start = i + 1;
        } else if (name.bytes[i] == '\0' || name.bytes[i] == '\\') {
            return false;
        }
    }
    return !tar_is_twin(name);
}

/* Both primitives give (status: int, text: string): the RootStatus, and the content or the failure's cause.
 */
static void assets_return(Vm *vm, Slot *slots, const Root *root, RootStatus status, Str content, Text *error)
{
    if (error->failed || (root && root->arena->failed)) {
        native_out_of_memory(vm);
    } else {
        native_charge_bytes(vm, content.size);
        slots[0].i = status;
        slots[1].string = native_copy_string(vm, status == ROOT_FAILED ? text_str(error) : content);
    }
    text_free(error);
}

static Root *assets_root(Vm *vm, Slot scope)
{
    return scope.u ? ((const Scope *)(uintptr_t)scope.u)->root : *native_context(vm, CONTEXT_ASSETS);
}

/* read_asset(scope: int, name: string) */
static void assets_read(Vm *vm, Slot *slots)
{
    Root *root = assets_root(vm, slots[0]);
    Text path = {.allocator = *native_allocator(vm)}, error = path;
    Str name = native_str(slots[1].string), content = STR("");
    native_charge_bytes(vm, name.size);
    text_add(&path, STR(ROOT_ASSETS));
    text_add(&path, name);
    error.failed = path.failed;
    RootStatus status = ROOT_ABSENT;
    lock_take(native_program_lock(vm));
    if (root && !path.failed && assets_is_name(name))
        status = root->read(root, text_str(&path), false, &content, &error);
    assets_return(vm, slots, root, status, content, &error);
    lock_release(native_program_lock(vm));
    text_free(&path);
}

/* list_assets(scope: int): each name is followed by a NUL. */
static void assets_list(Vm *vm, Slot *slots)
{
    Root *root = assets_root(vm, slots[0]);
    Arena scratch = {.allocator = *native_allocator(vm)};
    Text names = {.allocator = scratch.allocator}, error = names;
    RootPaths paths = {0};
    lock_take(native_program_lock(vm));
    bool listed = !root || root_list(root, STR(ROOT_ASSETS), &scratch, &paths, &error);
    for (uint32_t i = 0; listed && i < paths.count; i++) {
        Str name = str_slice(paths.items[i], STR(ROOT_ASSETS).size, paths.items[i].size);
        if (assets_is_name(name)) {
            text_add(&names, name);
            text_byte(&names, '\0');
        }
    }
    error.failed |= names.failed;
    assets_return(vm, slots, root, listed ? ROOT_FOUND : ROOT_FAILED, text_str(&names), &error);
    lock_release(native_program_lock(vm));
    text_free(&names);
    arena_free(&scratch);
}

const Native assets_natives[] = {
    {"std.assets.read_asset", assets_read},
    {"std.assets.list_assets", assets_list},
    {0},
};
