/* An allocator for a process that may be over in half a millisecond. Not for use from other threads. */
#ifndef TOOLS_RUN_FIRST_MEMORY_H
#define TOOLS_RUN_FIRST_MEMORY_H

#include <stddef.h>

/* A LangAllocator; it ignores `context`. */
void *first_memory_resize(void *context, void *block, size_t size);

#endif
