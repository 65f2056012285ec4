/* The right to write to each standard stream, which the threads of a program pass round so that their lines
 * do not mix. A writer may be left blocked when the program ends, so a baton lasts as long as anyone has a
 * share. NULL stands for a program with one thread, and makes each function do nothing. */
#ifndef PLATFORM_WORKER_BATON_H
#define PLATFORM_WORKER_BATON_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Baton Baton;

/* With one share. NULL when out of memory. */
Baton *baton_new(void);
Baton *baton_share(Baton *baton);
void baton_drop(Baton *baton);

/* `file` is 1 or 2. False if one other writer has kept it for that long. UINT64_MAX waits for ever. */
bool baton_take(Baton *baton, int file, uint64_t milliseconds);
void baton_pass(Baton *baton, int file);

#endif
