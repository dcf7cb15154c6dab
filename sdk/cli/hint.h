/* Guessing which word a mistyped one was meant to be. */
#pragma once

#include <stddef.h>

typedef struct hint {
    const char *typed;
    size_t length;
    const char *best; /* NULL while no candidate is close. */
    size_t distance;
} hint;

void hint_consider(hint *self, const char *candidate);
