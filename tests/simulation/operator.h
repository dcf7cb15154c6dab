/* The calls of nk/operate.h, for a caller: starting them, and checking what they say. */
#pragma once

#include "simulation/caller.h"

nk_error *operator_start(caller *self, nk_on_ready *on_ready, nk_on_free *on_free);
/* Both set the outcome, or return the call's error. */
nk_error *operator_take_tally(caller *self);
nk_error *operator_take_checks(caller *self);
