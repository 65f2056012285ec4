/* Messages at rest: what may be put in one, and the channels that one keeps alive. */
#include <stdlib.h>

#include "loader/link/interfaces.h"
#include "platform/worker/state.h"
#include "stdlib/natives.h"
#include "vm/sibling.h"

typedef struct {
    Ring ring; /* in Peer.holds */
    Channel *channel;
} Hold;

static bool letter_is_error(Program *program, const Type *type)
{
    const Interfaces *list = interfaces_of(program, type->module, type->index, NULL);
    for (uint32_t i = 0; list && i < list->count; i++) {
        const Type *listed = list->items[i].type;
        if (listed->module == program->core && str_equal(type_declaration(listed)->name, STR("Error")))
            return true;
    }
    return false;
}

static bool letter_hides_state(const Type *type)
{
    const UnitDeclaration *declaration = type_declaration(type);
    if (declaration->kind != DECLARATION_RECORD)
        return false;
    bool hides = !declaration->exported;
    for (uint32_t i = 0; i < declaration->cases[0].field_count; i++)
        hides |= (declaration->cases[0].fields[i].flags & MEMBER_PRIVATE) != 0;
    return hides;
}

/* What the platform layer or the host keeps private may be an address, or the number of a fiber, that is good
 * in one VM. So those records are refused unless they are known to be harmless, and a new one is safe by
 * default. */
static MessageRule letter_rule(Vm *vm, const Type *type)
{
    Str module = type->module->unit.name, name = type_declaration(type)->name;
    if (!type->module->embedded)
        return MESSAGE_COPY;
    if (str_equal(module, STR("std.worker")))
        return str_equal(name, STR("Line")) ? MESSAGE_SHARE : MESSAGE_COPY;
    bool portable = type->module->portable && !str_equal(module, STR("std.host"));
    bool harmless = portable || !letter_hides_state(type) || letter_is_error(vm_program(vm), type) ||
                    (str_equal(module, STR("std.io")) && str_equal(name, STR("Output"))) ||
                    (str_equal(module, STR("std.plugin")) && str_equal(name, STR("Plugin")));
    return harmless ? MESSAGE_COPY : MESSAGE_REFUSE;
}

const CourierHost letter_courier = {letter_rule, letter_hold};

MessageStatus letter_write(Peer *peer, Object *root, Letter *letter)
{
    Message message;
    MessageStatus status = message_pack(peer->courier, root, &message);
    letter->size = message.size;
    if (status == MESSAGE_PACKED && message.size <= LETTER_WORDS)
        memcpy(letter->words, message.words, message.size * sizeof(Slot));
    else if (status == MESSAGE_PACKED && !(letter->block = message_keep(peer->courier)))
        status = MESSAGE_OUT_OF_MEMORY;
    if (status == MESSAGE_OUT_OF_MEMORY)
        native_out_of_memory(peer->vm);
    if (status != MESSAGE_PACKED)
        return status;
    Message shared = message_shared(letter_message(letter));
    for (size_t i = 0; i < shared.size; i++)
        channel_hold(platform_pointer(shared.words[i]));
    return status;
}

void letter_discard(Letter *letter)
{
    Message shared = message_shared(letter_message(letter));
    for (size_t i = 0; i < shared.size; i++)
        channel_release(platform_pointer(shared.words[i]));
    if (letter->size > LETTER_WORDS)
        free(letter->block);
}

static void letter_let_go(Hold *hold)
{
    channel_release(hold->channel);
    free(hold);
}

static void letter_on_collected(void *context, int64_t token)
{
    (void)context;
    Hold *hold = platform_pointer((Slot){.i = token});
    ring_remove(&hold->ring);
    letter_let_go(hold);
}

bool letter_hold(Vm *vm, Object *line)
{
    Hold *hold = calloc(1, sizeof *hold);
    if (!hold || !vm_watch(vm, line, letter_on_collected, platform_number(hold))) {
        free(hold);
        return false;
    }
    hold->channel = channel_of((Slot){.object = line});
    channel_hold(hold->channel);
    ring_add(&platform_of(vm)->peer->holds, &hold->ring);
    return true;
}

void letter_release_holds(Peer *peer)
{
    for (Ring *ring = peer->holds.next, *next; ring != &peer->holds; ring = next) {
        next = ring->next;
        letter_let_go((Hold *)ring);
    }
    ring_init(&peer->holds);
}
