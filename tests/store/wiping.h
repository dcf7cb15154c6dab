/* Looks for a secret in each block that nk gives back to the allocator. A program that uses this
 * wraps free and realloc. */
#pragma once

#include "scripted.h"

#define SECRET "hunter2"
#define PADDING "................................................................"
/* Long enough to make a text grow after the secret is in it. */
#define LONG_SECRET SECRET PADDING PADDING PADDING

/* The scene's call is a look, which has to succeed. */
void expect_no_copy(scene test, size_t request_count);
