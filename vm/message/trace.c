/* Stack traces between VMs. A packed one is the number of omitted calls, then each that was kept. */
#include "base/compact.h"
#include "vm/message/state.h"

/* It has no padding, as it is also a key. */
typedef struct {
    Module *module;
    const UnitFunction *row;
    uintptr_t line;
} PackedPlace;

/* A place in a function that this VM may never have made. A trace reads only its module and row. */
typedef struct {
    PackedPlace key;
    Function function;
} ForeignPlace;

String *message_pack_trace(Courier *courier, const String *saved)
{
    Trace trace;
    trace_restore(&trace, saved);
    String *packed = native_new_string(courier->vm, sizeof trace.omitted + trace.count * sizeof(PackedPlace));
    if (!packed)
        return NULL;
    memcpy(packed->bytes, &trace.omitted, sizeof trace.omitted);
    for (size_t i = 0; i < trace.count; i++) {
        const Place *place = trace.places[i];
        PackedPlace entry = {place->function->module, place->function->row, place->line};
        memcpy(packed->bytes + sizeof trace.omitted + i * sizeof entry, &entry, sizeof entry);
    }
    return packed;
}

/* Places are never freed, so each is made once. */
static const Place *message_place(Courier *courier, PackedPlace key)
{
    Vm *vm = courier->vm;
    ForeignPlace *found = table_get(&courier->places, (Str){(const char *)&key, sizeof key});
    if (found)
        return &found->function.place;
    if (!(found = vm_allocate(vm, sizeof *found)))
        return NULL;
    found->key = key;
    found->function.module = key.module;
    found->function.row = key.row;
    found->function.place = (Place){.function = &found->function, .line = (uint32_t)key.line};
    if (!table_set(&courier->places, &vm->arena, (Str){(const char *)&found->key, sizeof key}, found))
        return vm_fail_memory(vm);
    return &found->function.place;
}

String *message_unpack_trace(Courier *courier, const String *packed)
{
    Trace trace = {.carried = true};
    memcpy(&trace.omitted, packed->bytes, sizeof trace.omitted);
    for (size_t at = sizeof trace.omitted; at < (size_t)packed->size; at += sizeof(PackedPlace)) {
        PackedPlace entry;
        memcpy(&entry, packed->bytes + at, sizeof entry);
        if (!(trace.places[trace.count++] = message_place(courier, entry)))
            return NULL;
    }
    return trace_save(courier->vm, &trace, NULL);
}
