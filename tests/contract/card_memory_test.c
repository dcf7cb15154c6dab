/* When an allocation fails, a card is whole or is an error. */
#include "runtime/heap.h"
#include "support/answers.h"

#include <nk/contract.h>

enum {
    EDGE = 200,
    SAMPLES = 500,
};

static json_malloc_t watched_allocate;
static long allocations;

static void *count_allocation(size_t size)
{
    allocations++;
    return watched_allocate(size);
}

static void free_card(void *card)
{
    nk_card_free(card);
}

/* Each of the first and the last, and a sample of those between, which mostly parse. */
static long next_to_fail(long now, long all)
{
    return now < EDGE || now >= all - EDGE ? now + 1 : now + 1 + all / SAMPLES;
}

static void a_card_is_never_cut_short(const fixture *unused)
{
    heap_watch_json();
    json_free_t watched_free;
    json_get_alloc_funcs(&watched_allocate, &watched_free);
    json_set_alloc_funcs(count_allocation, watched_free);
    nk_card *whole;
    assert_ok(nk_contract("nk_sleep", &whole));
    defer(free_card, whole);
    long held = heap_in_use(), all = allocations, successes = 0;
    for (bool failed = true; failed; successes = next_to_fail(successes, all)) {
        nk_card *card;
        heap_fail(successes, 1);
        nk_error *error = nk_contract("nk_sleep", &card);
        failed = heap_recover();
        if (error)
            require(failed && !card && nk_error_code(error) == NK_REASON_OUT_OF_MEMORY);
        else
            assert_string_equal(nk_card_json(card), nk_card_json(whole));
        nk_error_free(error);
        nk_card_free(card);
        assert_int_equal(heap_in_use(), held);
    }
    require(successes > all);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_DIRECTORY(a_card_is_never_cut_short)};
    return RUN_TESTS(tests, argv);
}
