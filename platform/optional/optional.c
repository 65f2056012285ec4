/* Loads each optional library once for the process, and finds the primitives that use one. */
#include "platform/optional/optional.h"

#include <uv.h>

#include "platform/optional/source.h"

typedef struct {
    const OptionalPart *part; /* NULL if configure left it out */
    const char *names;
} OptionalRow;

/* clang-format off */
#define FUNCTION(name) #name "\0"
static const OptionalRow optional_rows[OPTIONAL_COUNT + 1] = {
#ifdef LANG_WITH_CURL
    [OPTIONAL_CURL] = {&libcurl_part,
#include "platform/http/libcurl.def"
    },
#endif
#ifdef LANG_WITH_ARCHIVE
    [OPTIONAL_ARCHIVE] = {&libarchive_part,
#include "platform/archive/libarchive.def"
    },
#endif
#ifdef LANG_WITH_SODIUM
    [OPTIONAL_SODIUM] = {&libsodium_part,
#include "platform/crypto/libsodium.def"
    },
#endif
#ifdef LANG_WITH_UTF8PROC
    [OPTIONAL_UTF8PROC] = {&libutf8proc_part,
#include "platform/unicode/libutf8proc.def"
    },
#endif
    [OPTIONAL_COUNT] = {0},
};
/* clang-format on */

/* This state and the tables belong to the process, as the libraries' own does. Not every library can be
 * started on two threads at once. */
static uv_once_t optional_once = UV_ONCE_INIT;
static uv_mutex_t optional_lock;
static bool optional_has_lock, optional_loaded[OPTIONAL_COUNT];

static void optional_make_lock(void)
{
    optional_has_lock = uv_mutex_init(&optional_lock) == 0;
}

static bool optional_start(OptionalLibrary library, Text *cause)
{
    const OptionalRow *row = &optional_rows[library];
    if (!optional_fill(library, row->names, row->part->functions, cause))
        return false;
    bool started = !row->part->start || row->part->start();
    if (!started)
        text_add(cause, STR("it could not be started"));
    return started;
}

bool optional_load(OptionalLibrary library, Text *cause)
{
    if (!optional_rows[library].part) {
        text_add(cause, STR("this runtime was built without it"));
        return false;
    }
    uv_once(&optional_once, optional_make_lock);
    if (!optional_has_lock) {
        text_add(cause, STR("the system has no lock to spare"));
        return false;
    }
    uv_mutex_lock(&optional_lock);
    bool loaded = optional_loaded[library] || optional_start(library, cause);
    optional_loaded[library] = loaded;
    uv_mutex_unlock(&optional_lock);
    return loaded;
}

static NativeFunction *optional_search(const OptionalPart *part, Str name)
{
    for (const Native *const *table = part ? part->natives : NULL; table && *table; table++)
        for (const Native *native = *table; native->name; native++)
            if (str_equal(str_from(native->name), name))
                return native->function;
    return NULL;
}

static void optional_absence(Vm *vm, Slot *slots)
{
    Text cause = {.allocator = *native_allocator(vm)};
    for (OptionalLibrary library = 0; library < OPTIONAL_COUNT; library++)
        if (str_equal(native_str(slots[0].string), str_from(optional_name(library))))
            optional_load(library, &cause);
    if (cause.failed)
        native_out_of_memory(vm);
    else
        slots[0].string = native_copy_string(vm, text_str(&cause));
    text_free(&cause);
}

NativeFunction *optional_find_native(Str name)
{
    if (str_equal(name, STR(OPTIONAL_ABSENCE)))
        return optional_absence;
    for (OptionalLibrary library = 0; library < OPTIONAL_COUNT; library++) {
        NativeFunction *function = optional_search(optional_rows[library].part, name);
        if (!function)
            continue;
        Text cause = {0};
        bool loaded = optional_load(library, &cause);
        text_free(&cause);
        return loaded ? function : NULL;
    }
    return NULL;
}
