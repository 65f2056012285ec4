/* What a C primitive sees of the VM. A primitive is the body of an `extern fn` in a `std` module.
 *
 * It finds its arguments in `slots`, and leaves its result there, from slot 0. A value takes:
 *   bool, int, float                               one slot
 *   string, Bytes, list, record, enum,
 *   interface, function                            one slot, a reference
 *   a tuple                                        the slots of its items, so `()` takes none
 *   an option of a reference                       one slot, NULL for None
 *   any other option                               1 for Some or 0, then the value (all zero for None)
 *
 * Nothing is collected or moved while a primitive runs, so it needs no roots; but it must keep no pointer
 * to an object once it returns. It never calls Lang and never throws: it returns a code, and Lang throws.
 * When an allocation returns NULL or false, return at once: the VM ends the call as out of memory. */
#ifndef VM_NATIVE_H
#define VM_NATIVE_H

#include "base/cpu.h"
#include "base/lock.h"
#include "base/text.h"

typedef struct Vm Vm;
typedef struct Object Object;
typedef struct String String;
typedef struct List List;
struct Type;

/* On a 32-bit host a reference fills half of a slot, and the other half means nothing. */
typedef union {
    _Alignas(8) int64_t i; /* also a bool, as 0 or 1 */
    uint64_t u;
    double f;
    Object *object;
    String *string;
    List *list; /* a list or Bytes */
    const void *pointer;
    uintptr_t word;
} Slot;

/* Also the storage of a Bytes, whose `size` is then its capacity. A long string may be a view of another, and
 * then has no `bytes` of its own: read any string that you did not make through native_str. */
struct String {
    Slot header;
    int64_t size;
    char bytes[]; /* followed by NULs, at least one, to the end of a slot */
};

/* A list's storage. */
typedef struct {
    Slot header;
    int64_t capacity; /* in items */
    Slot slots[];
} Array;

struct List {
    Slot header;
    int64_t size;
    union {
        Array *array;   /* of a list */
        String *buffer; /* of a Bytes */
        Slot storage;
    };
};

typedef void NativeFunction(Vm *vm, Slot *slots);

/* Tables of these end with a zeroed row. */
typedef struct {
    const char *name; /* with its module: `std.core.string_find` */
    NativeFunction *function;
} Native;

enum { NATIVE_SHORTEST_VIEW = 256 };

/* A NUL follows it. */
Str native_str(const String *string);

/* The same, for primitives that are called so often that another call would show. */
static inline Str native_str_inline(const String *string)
{
    return string->size < NATIVE_SHORTEST_VIEW ? (Str){string->bytes, (size_t)string->size}
                                               : native_str(string);
}

static inline Str native_bytes(const List *bytes)
{
    return (Str){bytes->buffer->bytes, (size_t)bytes->size};
}

/* A string for the caller to fill. */
String *native_new_string(Vm *vm, uint64_t size);
String *native_copy_string(Vm *vm, Str text);
/* The same, but quicker, for a part of a string or Bytes. */
String *native_copy_part(Vm *vm, Str part);
/* A list of strings, from some such parts. */
enum { NATIVE_MOST_PARTS = 128 };
List *native_copy_parts(Vm *vm, const Str *parts, size_t count);
/* A part as a string, which may share the bytes. */
String *native_slice(Vm *vm, String *text, size_t start, size_t end);
String *native_join(Vm *vm, const Slot *parts, size_t count, const String *separator);
List *native_copy_bytes(Vm *vm, Str content);
/* Makes a list or Bytes hold `capacity` items without growing. It at least doubles what it replaces. */
bool native_reserve(Vm *vm, List *list, uint64_t capacity);
/* Appends to a Bytes. `content` may lie inside it. */
bool native_append(Vm *vm, List *bytes, Str content);

/* A record whose slots are all zero. Call native_stored after putting a reference in any record's field. */
Object *native_new_record(Vm *vm, const struct Type *type);
Slot *native_fields(Object *record);
void native_stored(Vm *vm, Object *record);

/* Ends the call as out of memory, for a failure outside the heap. */
void native_out_of_memory(Vm *vm);
/* Charges the budget. A primitive must, for all work that grows with its arguments. */
void native_charge(Vm *vm, uint64_t steps);

enum { NATIVE_BYTES_PER_STEP = 64 };

/* Charges for reading or copying `size` bytes. The functions above charge for those that they allocate. */
static inline void native_charge_bytes(Vm *vm, uint64_t size)
{
    if (size >= NATIVE_BYTES_PER_STEP)
        native_charge(vm, size / NATIVE_BYTES_PER_STEP);
}

/* Makes vm_run return VM_SUSPENDED once the primitive has. The primitive copies the arguments that it
 * needs and zeroes its result; the host stores the real one through vm_slots before it runs the call on. */
void native_suspend(Vm *vm);

/* Has `errand` called once the primitive has returned, from outside the run loop. It may use vm_reenter. The
 * call goes on afterwards from wherever it has got to. */
typedef void NativeErrand(Vm *vm, void *context);
void native_step_out(Vm *vm, NativeErrand *errand, void *context);
/* Makes the innermost vm_reenter return, once this primitive or errand has. */
void native_step_back(Vm *vm);

/* A string with the same content that will never move and is no view: itself, or a copy. It still needs a
 * root. */
String *native_fix_string(Vm *vm, String *string);
/* Does that to the storage of a Bytes. */
String *native_fix_bytes(Vm *vm, List *bytes);
/* From now on the collector keeps what `slot` refers to, if anything, and keeps the slot up to date. */
bool native_add_root(Vm *vm, Slot *slot);

const Allocator *native_allocator(const Vm *vm);
/* Guards what the VMs of one program share. */
const Lock *native_program_lock(const Vm *vm);
/* The seed of this VM's maps. */
uint64_t native_seed(const Vm *vm);
/* The first call in a VM is slow, so make it only for long work. */
CpuFeatures native_cpu(Vm *vm);
/* Adds those that only the system can tell of. */
void native_add_cpu_features(Vm *vm, CpuFeatures features);

/* Each layer above the VM keeps its state in one of these. They start as NULL. */
typedef enum {
    CONTEXT_HOST,
    CONTEXT_PLATFORM,
    CONTEXT_C_FUNCTIONS,
    CONTEXT_ASSETS,
    CONTEXT_COUNT
} NativeContext;
void **native_context(Vm *vm, NativeContext which);

#endif
