/* Keeps the footer at the bottom, by erasing it before each write and drawing it again afterwards. */
#include "base/compact.h"

#include "platform/term/footer.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "platform/descriptor.h"
#include "platform/port.h"
#include "platform/term/terminal.h"

/* What one VM shows. */
typedef struct FooterPart {
    struct FooterPart *next;
    const void *owner;
    size_t size;
    char lines[];
} FooterPart;

/* There is one terminal, whatever the number of VMs and threads. */
static uv_once_t footer_once = UV_ONCE_INIT;
static struct {
    /* By descriptor: whether its writes need the lock, and else whether the last did not end its line. */
    atomic_int tended[DESCRIPTOR_ERROR + 1], unfinished[DESCRIPTOR_ERROR + 1];
    bool usable; /* the lock has been made */
    uv_mutex_t lock;
    FooterPart *parts;
    bool enabled;
    Text above;     /* waits for the end of a line */
    unsigned drawn; /* the number of rows on the screen */
    unsigned holds;
    bool mid_line; /* the last write left the cursor there */
} footer;

static void footer_start(void)
{
    footer.usable = uv_mutex_init(&footer.lock) == 0;
}

static bool footer_lock(void)
{
    uv_once(&footer_once, footer_start);
    if (footer.usable)
        uv_mutex_lock(&footer.lock);
    return footer.usable;
}

/* Erases what is drawn and, if `shown`, draws what should be, in one write. */
static void footer_draw(bool shown)
{
    Text out = {0};
    if (footer.drawn)
        text_format(&out, "\r\033[%uA\033[J", footer.drawn);
    footer.drawn = 0;
    if (shown && !footer.mid_line) {
        text_add(&out, text_str(&footer.above));
        text_free(&footer.above);
        for (const FooterPart *part = footer.holds ? NULL : footer.parts; part; part = part->next) {
            text_append(&out, part->lines, part->size);
            for (size_t i = 0; i < part->size; i++)
                footer.drawn += part->lines[i] == '\n';
        }
    }
    /* A footer that cannot be drawn is no reason to stop the work that it tells of. */
    if (out.failed || (out.size && terminal_write(DESCRIPTOR_ERROR, text_str(&out)) != 0))
        footer.drawn = 0;
    text_free(&out);
}

static void footer_draw_and_unlock(void)
{
    footer_draw(true);
    uv_mutex_unlock(&footer.lock);
}

void footer_enable(void)
{
    if (!footer_lock())
        return;
    for (uv_file file = DESCRIPTOR_OUTPUT; !footer.enabled && file <= DESCRIPTOR_ERROR; file++) {
        footer.tended[file] = port_is_terminal(file);
        footer.mid_line |= footer.tended[file] && footer.unfinished[file];
    }
    footer.enabled = true;
    uv_mutex_unlock(&footer.lock);
}

int footer_write(uv_file file, Str text)
{
    if (!text.size)
        return 0;
    bool unfinished = text.bytes[text.size - 1] != '\n';
    if (!footer.tended[file] || !footer_lock()) {
        footer.unfinished[file] = unfinished;
        return descriptor_write(file, text);
    }
    footer_draw(false);
    int code = terminal_write(file, text);
    footer.mid_line = unfinished;
    footer_draw_and_unlock();
    return code;
}

void footer_set(const void *owner, Str above, Str lines)
{
    if (!footer_lock())
        return;
    /* The line may have been ended by the user, which we do not see, so a new footer does not wait for it. */
    if (!footer.parts && lines.size && footer.mid_line && !footer.holds) {
        text_byte(&footer.above, '\n');
        footer.mid_line = false;
    }
    text_add(&footer.above, above);

    FooterPart **place = &footer.parts;
    while (*place && (*place)->owner != owner)
        place = &(*place)->next;
    FooterPart *rest = *place ? (*place)->next : NULL;
    free(*place);
    FooterPart *part = lines.size ? malloc(sizeof *part + lines.size) : NULL;
    if (part) {
        *part = (FooterPart){rest, owner, lines.size};
        memcpy(part->lines, lines.bytes, lines.size);
    }
    *place = part ? part : rest;
    footer_draw_and_unlock();
}

void footer_hold(void)
{
    if (!footer_lock())
        return;
    footer.holds++;
    footer_draw_and_unlock();
}

void footer_release(bool typed)
{
    if (!footer_lock())
        return;
    footer.holds--;
    footer.mid_line &= !typed;
    footer_draw_and_unlock();
}
