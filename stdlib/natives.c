/* The index of the portable modules' primitives. */
#include "stdlib/natives.h"

const Native *const stdlib_natives[] = {
    core_number_natives, core_search_natives, core_sort_natives,
    core_string_natives, core_bytes_natives,  hash_natives,
    math_natives,        assets_natives,      NULL,
};
