/* Messages: copies of objects, in a form that any VM of the same program can read, on any thread.
 *
 * Sharing and cycles are kept. Both directions take linear time and no C stack. The VMs must have one seed,
 * so that maps need no rebuilding. Only a primitive may call these, or a host between runs. */
#ifndef VM_MESSAGE_MESSAGE_H
#define VM_MESSAGE_MESSAGE_H

#include "vm/vm.h"

/* It holds no pointer into itself, so it can be moved. */
typedef struct {
    const Slot *words;
    size_t size;
} Message;

typedef enum {
    MESSAGE_COPY = 1,
    MESSAGE_SHARE, /* a record whose first field names something that all VMs can use; see message_shared */
    MESSAGE_REFUSE,
} MessageRule;

/* What one VM keeps between messages. Its memory is the C library's. */
typedef struct Courier Courier;

typedef struct {
    /* Asked once for each record or case that is packed. */
    MessageRule (*rule)(Vm *vm, const Type *type);
    /* Told of each shared record that is unpacked. False when out of memory. */
    bool (*arrived)(Vm *vm, Object *record);
} CourierHost;

/* NULL when out of memory. */
Courier *message_new_courier(Vm *vm, CourierHost host);
void message_free_courier(Courier *courier);

typedef enum { MESSAGE_PACKED, MESSAGE_REFUSED, MESSAGE_OUT_OF_MEMORY } MessageStatus;

/* Copies a record and all that it reaches. The message lasts until the next one. */
MessageStatus message_pack(Courier *courier, Object *root, Message *message);
/* Makes the last message the caller's, to `free`. NULL when out of memory. */
Slot *message_keep(Courier *courier);
/* Straight after MESSAGE_REFUSED: the type that was, and the way to it, such as `.files[2]`. That leaves out
 * the fields and captures of the root's own module. */
const Type *message_explain(Courier *courier, Text *path);

/* The first field of each shared record in it. */
static inline Message message_shared(Message message)
{
    size_t count = (size_t)message.words[0].u;
    return (Message){message.words + message.size - count, count};
}

/* A new copy of the root. NULL if the VM has failed. */
Object *message_unpack(Courier *courier, Message message);
/* Begins a call of the `fn()` that is the root's first field. NULL likewise. */
Call *message_begin(Courier *courier, Message message);

/* What `raw_trace` gives means something only in its own VM. These turn it into a string that can be sent,
 * and back. NULL likewise. */
String *message_pack_trace(Courier *courier, const String *trace);
String *message_unpack_trace(Courier *courier, const String *packed);

#endif
