/* For tests that set their scene by hand. */
#pragma once

#include "simulation/properties.h"

#include <setjmp.h>

#include <cmocka.h>

extern const call_plan three_parts, reconciling, fencing;

/* Runs one call on a new node, to its end. */
const caller *play(world *self, call_plan plan);
/* The same, but the node crashes while it waits for the `nth` request with that verb. */
void play_until_crash(world *self, call_plan plan, nk_verb verb, unsigned nth, bool arrives);
/* As a deposed owner's late part would, in the first upload. */
void replace_part(world *self);
/* Checks the recovery, ends the world, and fails the test at a violation. */
void finish(world *self, const char *what);
