/* Timers in a pairing heap. The nodes live inside their owners, so arming one cannot fail. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int64_t nk_millis;

typedef struct nk_timer {
    void (*fire)(struct nk_timer *timer);
    nk_millis due;
    uint64_t order; /* Breaks ties, so that timers due together fire as they were armed. */
    struct nk_timer *child, *next, *previous; /* A first child's `previous` is its parent. */
} nk_timer;

typedef struct nk_timers {
    nk_timer *earliest;
    uint64_t armed;
} nk_timers;

void nk_timers_add(nk_timers *timers, nk_timer *timer, nk_millis due);
/* Does nothing to a timer that is not armed. */
void nk_timers_remove(nk_timers *timers, nk_timer *timer);
