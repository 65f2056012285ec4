/* The primitives of std.os and std.dirs: questions about the process that are answered at once. */
#include "base/compact.h"
#include "platform/environment.h"
#include "platform/file.h"
#include "platform/port.h"
#include "platform/state.h"
#include "platform/system.h"

static Text *os_begin_answer(Vm *vm)
{
    Text *answer = &platform_of(vm)->answer;
    text_clear(answer);
    return answer;
}

/* Gives the answer as a `string?`. */
static void os_end_answer(Vm *vm, Slot *slots, bool found)
{
    Text *answer = &platform_of(vm)->answer;
    slots[0].string = NULL;
    if (answer->failed)
        native_out_of_memory(vm);
    else if (found)
        slots[0].string = native_copy_string(vm, text_str(answer));
}

/* argument(index: int) -> string? */
static void os_argument(Vm *vm, Slot *slots)
{
    const Platform *platform = platform_of(vm);
    uint64_t index = slots[0].u;
    slots[0].string = index < platform->argument_count
                          ? native_copy_string(vm, str_from(platform->arguments[index]))
                          : NULL;
}

/* variable(name: string) -> string? */
static void os_variable(Vm *vm, Slot *slots)
{
    Text *answer = os_begin_answer(vm);
    os_end_answer(vm, slots,
                  platform_is_c_string(slots[0].string) &&
                      system_env(native_str(slots[0].string).bytes, answer));
}

/* variables() -> string, in which a NUL follows each name and each value */
static void os_variables(Vm *vm, Slot *slots)
{
    Text *answer = os_begin_answer(vm);
    uv_env_item_t *items;
    int count;
    answer->failed = environment_list(&items, &count) != 0;
    if (!answer->failed) {
        for (int i = 0; i < count; i++)
            text_format(answer, "%s%c%s%c", items[i].name, 0, items[i].value, 0);
        uv_os_free_environ(items, count);
    }
    os_end_answer(vm, slots, true);
}

/* set_variable(name: string, value: string?) -> string?: why it could not be set */
static void os_set_variable(Vm *vm, Slot *slots)
{
    const String *name = slots[0].string, *value = slots[1].string;
    native_charge_bytes(vm, (uint64_t)(name->size + (value ? value->size : 0)));
    int code = environment_set(native_str(name).bytes, value ? native_str(value).bytes : NULL);
    slots[0].string = code ? native_copy_string(vm, str_from(file_error(code))) : NULL;
}

/* end_program(status: int) */
static void os_end_program(Vm *vm, Slot *slots)
{
    platform_exit(vm, (int)slots[0].i);
}

/* working_dir() -> string? */
static void os_working_dir(Vm *vm, Slot *slots)
{
    os_end_answer(vm, slots, system_query(uv_cwd, os_begin_answer(vm)) == 0);
}

/* executable_path() -> string? */
static void os_executable_path(Vm *vm, Slot *slots)
{
    os_end_answer(vm, slots, system_executable(os_begin_answer(vm)) == 0);
}

/* program_path() -> string? */
static void os_program_path(Vm *vm, Slot *slots)
{
    const char *given = platform_of(vm)->program;
    Text *answer = os_begin_answer(vm);
    os_end_answer(vm, slots, (given ? file_real_path(given, answer) : system_executable(answer)) == 0);
}

/* process_id() -> int */
static void os_process_id(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = uv_os_getpid();
}

/* system_family() -> string */
static void os_system_family(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, str_from(system_family()));
}

/* system_name() -> string */
static void os_system_name(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, str_from(system_name()));
}

/* system_cpu() -> string */
static void os_system_cpu(Vm *vm, Slot *slots)
{
    slots[0].string = native_copy_string(vm, str_from(system_cpu()));
}

/* usable_cpus() -> int */
static void os_usable_cpus(Vm *vm, Slot *slots)
{
    (void)vm;
    slots[0].i = uv_available_parallelism();
}

/* user_dir(name: string) -> string? */
static void os_user_dir(Vm *vm, Slot *slots)
{
    Str name = native_str(slots[0].string);
    Text *answer = os_begin_answer(vm);
    int code =
        str_equal(name, STR("temp")) ? system_query(uv_os_tmpdir, answer) : port_user_folder(name, answer);
    os_end_answer(vm, slots, code == 0);
}

const Native os_natives[] = {
    {"std.os.argument", os_argument},
    {"std.os.variable", os_variable},
    {"std.os.variables", os_variables},
    {"std.os.end_program", os_end_program},
    {"std.os.working_dir", os_working_dir},
    {"std.os.executable_path", os_executable_path},
    {"std.os.process_id", os_process_id},
    {"std.os.system_family", os_system_family},
    {"std.os.system_name", os_system_name},
    {"std.os.system_cpu", os_system_cpu},
    {"std.os.set_variable", os_set_variable},
    {"std.os.program_path", os_program_path},
    {"std.os.usable_cpus", os_usable_cpus},
    {"std.dirs.user_dir", os_user_dir},
    {0},
};
