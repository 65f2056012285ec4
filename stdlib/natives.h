/* The tables of C primitives under the portable modules. */
#ifndef STDLIB_NATIVES_H
#define STDLIB_NATIVES_H

#include "vm/native.h"

/* The tables below, then NULL. */
extern const Native *const stdlib_natives[];

extern const Native assets_natives[];
extern const Native core_bytes_natives[];
extern const Native core_number_natives[];
extern const Native core_search_natives[];
extern const Native core_sort_natives[];
extern const Native core_string_natives[];
extern const Native hash_natives[];
extern const Native math_natives[];

#endif
