/* An allocator for a process that may be over in half a millisecond. */
#ifndef TOOLS_RUN_FIRST_MEMORY_H
#define TOOLS_RUN_FIRST_MEMORY_H

#include "base/memory.h"

/* Each is for one VM, and so for one thread at a time. */
Allocator first_memory_new(void);
/* Once nothing that it gave is in use. */
void first_memory_free(Allocator *allocator);

#endif
