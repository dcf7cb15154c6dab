/* Counts nk's allocations and makes them fail. The linker puts it in front of base/memory.h. */
#pragma once

#include <stdbool.h>

/* Blocks that have not been freed. */
long heap_in_use(void);
/* Makes `count` allocations fail, after `successes` more have succeeded. */
void heap_fail(long successes, long count);
/* Stops that, and says whether any did fail. */
bool heap_recover(void);
/* From now on jansson's blocks are counted and fail too, in the way that malloc's do. */
void heap_watch_json(void);
