/* Finds a portable module's primitive by name. Each is sought once, at its first use. */
#include "stdlib/natives.h"
#include "loader/unit/embedded.h"

NativeFunction *stdlib_find_native(Str name)
{
    static const Native *const tables[] = {
        core_number_natives, core_string_natives, core_bytes_natives, hash_natives, math_natives,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Native *native = tables[i]; native->name; native++) {
            if (str_equal(str_from(native->name), name))
                return native->function;
        }
    }
    return NULL;
}
