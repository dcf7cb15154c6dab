/* A run that a seed makes up: its store, its callers, and all that befalls them. */
#pragma once

#include "simulation/world.h"

/* Begins the world and runs it. The caller ends it. */
void story_play(world *self, uint64_t seed, bool with_sets, bool on_azure, FILE *trace);
