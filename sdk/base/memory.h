/* All of nk's own allocation passes through here, so that tests can make any of it fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NK_MAX(a, b) ((a) > (b) ? (a) : (b))
#define NK_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Zeroed memory, or NULL. */
void *nk_alloc(size_t size);
/* As realloc: new bytes are not zeroed. */
void *nk_resize(void *memory, size_t size);
void nk_free(void *memory);

/* Replaces `*field` with a copy of `text`, which may be NULL. False if memory ran out. */
bool nk_set_string(char **field, const char *text);

/* Equality of strings that may be NULL. NULL equals nothing, not even NULL. */
bool nk_same(const char *a, const char *b);
