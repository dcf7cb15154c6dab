#pragma once

#include <nk/nk.h>

/* Copies an option struct from a program that may be older or newer than this library. `given`
 * begins with its size, and may be NULL. Fields that it lacks become zero. */
nk_error *nk_read_options(void *options, size_t size, const void *given, const char *type);
