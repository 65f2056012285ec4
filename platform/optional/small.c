/* Makes a runtime the small one of platform/roots/shelf.h. It comes before the archives, so the objects that
 * it stands in for stay out, with all that only they use. */
#include "platform/optional/optional.h"
#include "platform/plugin/plugin.h"
#include "platform/roots/shelf.h"

const EmbeddedUnit stdlib_units[] = {{0}}, platform_units[] = {{0}};
const char shelf_runtime[] = "";

bool optional_load(OptionalLibrary library, Text *cause)
{
    (void)library;
    text_add(cause, STR("`lang pack` left it out of this executable"));
    return false;
}

NativeFunction *optional_find_native(Str name)
{
    (void)name;
    return NULL;
}

/* A program that loads plug-ins is given the whole runtime. */
const Native plugin_natives[] = {{0}};

void plugin_close_all(HostPlatform *platform)
{
    (void)platform;
}
