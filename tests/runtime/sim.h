/* A loop on a simulated clock, in the calling thread. Time moves only when nothing is ready to run,
 * and then leaps to the next timer. The same seed gives the same run. */
#pragma once

#include "runtime/loop.h"

typedef struct sim {
    nk_loop loop;
    nk_millis now;        /* Starts at zero. */
    nk_millis wall_start; /* The wall clock at time zero. Change it to skew the clock. */
    /* A chore runs after a random time in this range, which starts as zero to zero. */
    nk_millis shortest_chore, longest_chore;
    /* Jobs were waiting when nothing was left to happen, and were cut off. */
    bool stalled;
    uint64_t random_state;
    nk_link events;
} sim;

typedef void sim_action(void *context);

void sim_init(sim *self, uint64_t seed, nk_hooks hooks);
/* A number below `bound`. */
uint64_t sim_random(sim *self, uint64_t bound);
/* Calls `action` on the loop after `delay`, unless the loop has drained by then. */
void sim_after(sim *self, nk_millis delay, sim_action *action, void *context);
/* Runs until the loop has drained, which it does by itself once nothing is left to happen. Returns
 * what nk_loop_run does. */
nk_error *sim_run(sim *self);
