#include "runtime/heap.h"

#include <errno.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stddef.h>

void *real_alloc(size_t size) __asm__("__real_nk_alloc");
void *real_resize(void *memory, size_t size) __asm__("__real_nk_resize");
void real_free(void *memory) __asm__("__real_nk_free");
bool real_set_string(char **field, const char *text) __asm__("__real_nk_set_string");

void *watched_alloc(size_t size) __asm__("__wrap_nk_alloc");
void *watched_resize(void *memory, size_t size) __asm__("__wrap_nk_resize");
void watched_free(void *memory) __asm__("__wrap_nk_free");
bool watched_set_string(char **field, const char *text) __asm__("__wrap_nk_set_string");

static atomic_long in_use, attempts, first_failure, failures;

long heap_in_use(void)
{
    return in_use;
}

void heap_fail(long successes, long count)
{
    attempts = 0;
    first_failure = successes;
    failures = count;
}

bool heap_recover(void)
{
    return atomic_exchange(&failures, 0) > 0 && attempts > first_failure;
}

static bool refuses(void)
{
    long past_first = attempts++ - first_failure;
    return past_first >= 0 && past_first < failures;
}

void *watched_alloc(size_t size)
{
    void *memory = refuses() ? NULL : real_alloc(size);
    in_use += memory != NULL;
    return memory;
}

void *watched_resize(void *memory, size_t size)
{
    void *resized = refuses() ? NULL : real_resize(memory, size);
    in_use += resized && !memory;
    return resized;
}

void watched_free(void *memory)
{
    in_use -= memory != NULL;
    real_free(memory);
}

/* It allocates from inside memory.c, where the linker cannot come between. */
bool watched_set_string(char **field, const char *text)
{
    bool had_string = *field != NULL;
    if ((text && refuses()) || !real_set_string(field, text))
        return false;
    in_use += (text != NULL) - had_string;
    return true;
}

static void *allocate_json(size_t size)
{
    void *memory = watched_resize(NULL, size);
    if (!memory)
        errno = ENOMEM;
    return memory;
}

void heap_watch_json(void)
{
    json_set_alloc_funcs(allocate_json, watched_free);
}
