/* Steps in before one of the store's system calls or allocations, by the linker's --wrap. */
#pragma once

#include <stdbool.h>

/* Runs on the store's worker. Returns an errno for the call to fail with, or 0 to let it go on. */
typedef int interruption(void);

/* Counts from 0, among the calls of `function`, or among all system calls if that is NULL. */
void interrupt_at(int step, const char *function, interruption *action);
/* Disarms the interruption, and says whether it came. */
bool was_interrupted(void);

/* The syncs and renames since the last call, such as "sync(a) rename(b) ". */
const char *take_trace(void);
