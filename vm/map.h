/* The primitives under Map, for the steps that no budget may pause. stdlib/core/core-map.src describes it. */
#ifndef VM_MAP_H
#define VM_MAP_H

#include "vm/native.h"

NativeFunction map_rebuild; /* (map) */
NativeFunction map_copy;    /* (empty, from) */
NativeFunction map_place;   /* (index, hash, position) */

#endif
