/* Optional libraries that are linked in, as static and Windows runtimes have them. */
#include "platform/optional/source.h"

#ifdef LANG_WITH_CURL
#include "platform/http/libcurl.h"
#endif
#ifdef LANG_WITH_ARCHIVE
#include "platform/archive/libarchive.h"
#endif
#ifdef LANG_WITH_SODIUM
#include "platform/crypto/libsodium.h"
#endif
#ifdef LANG_WITH_UTF8PROC
#include "platform/unicode/libutf8proc.h"
#endif

/* clang-format off */
#define FUNCTION(name) (CAddress *)(name),
static CAddress *const *const held_addresses[OPTIONAL_COUNT + 1] = {
#ifdef LANG_WITH_CURL
    [OPTIONAL_CURL] = (CAddress *const[]){
#include "platform/http/libcurl.def"
    },
#endif
#ifdef LANG_WITH_ARCHIVE
    [OPTIONAL_ARCHIVE] = (CAddress *const[]){
#include "platform/archive/libarchive.def"
    },
#endif
#ifdef LANG_WITH_SODIUM
    [OPTIONAL_SODIUM] = (CAddress *const[]){
#include "platform/crypto/libsodium.def"
    },
#endif
#ifdef LANG_WITH_UTF8PROC
    [OPTIONAL_UTF8PROC] = (CAddress *const[]){
#include "platform/unicode/libutf8proc.def"
    },
#endif
    [OPTIONAL_COUNT] = NULL,
};
/* clang-format on */

bool optional_fill(OptionalLibrary library, const char *names, void *table, Text *cause)
{
    (void)cause;
    for (CAddress *const *address = held_addresses[library]; *names; names += strlen(names) + 1)
        table = optional_store(table, *address++);
    return true;
}
