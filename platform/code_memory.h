/* Memory for compiled code, which is never writable and executable at once. */
#ifndef PLATFORM_CODE_MEMORY_H
#define PLATFORM_CODE_MEMORY_H

#include "vm/vm.h"

const CodeMemory *code_memory_get(void);
/* The same, but it lists the code in /tmp/perf-PID.map, where Linux's `perf` looks for names. It starts that
 * file anew. On Windows it lists nothing. */
const CodeMemory *code_memory_get_named(void);

#endif
