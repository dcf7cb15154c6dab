#pragma once

#include <nk/nk.h>

/* Copies an option struct from a program that may be older or newer than this library. `given`
 * begins with its size, and may be NULL. Fields that it lacks become zero. */
nk_error *nk_read_options(void *options, size_t size, const void *given, const char *type);
/* The other way: fills in as much of a program's struct as it has. Both begin with their size. */
void nk_write_result(void *given, const void *result);
