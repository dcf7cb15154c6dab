#include "wiping.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_int copies_left;

void real_free(void *block) __asm__("__real_free");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void searching_free(void *block) __asm__("__wrap_free");
void *searching_realloc(void *block, size_t size) __asm__("__wrap_realloc");

static void search(void *block)
{
    if (block && memmem(block, malloc_usable_size(block), SECRET, strlen(SECRET)))
        copies_left++;
}

void searching_free(void *block)
{
    search(block);
    real_free(block);
}

/* A new block starts clean, so that what libcurl left in it is not laid at nk's door. */
void *searching_realloc(void *block, size_t size)
{
    search(block);
    return block ? real_realloc(block, size) : calloc(1, size);
}

void expect_no_copy(scene test, size_t request_count)
{
    test.call = sample_call(NK_HEAD);
    copies_left = 0;
    play_expecting(&test, NK_OK, request_count);
    clear_scene(&test);
    assert_int_equal(copies_left, 0);
}
