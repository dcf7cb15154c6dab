#include "sweep.h"

#include "base/error.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The allocation that finds 1 here fails. */
static atomic_long countdown;

void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_realloc(void *memory, size_t size) __asm__("__real_realloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_realloc(void *memory, size_t size) __asm__("__wrap_realloc");

void *failing_calloc(size_t count, size_t size)
{
    return atomic_fetch_sub(&countdown, 1) == 1 ? NULL : real_calloc(count, size);
}

void *failing_malloc(size_t size)
{
    return atomic_fetch_sub(&countdown, 1) == 1 ? NULL : real_malloc(size);
}

void *failing_realloc(void *memory, size_t size)
{
    return atomic_fetch_sub(&countdown, 1) == 1 ? NULL : real_realloc(memory, size);
}

static const char *etag_of(const nk_call *call)
{
    if (call->verb == NK_READ)
        return call->reply.record.etag;
    return call->verb == NK_SEND_PART ? call->reply.part.etag : call->reply.object.etag;
}

static void check_outcome(const scene *test, nk_answer answer, const char *etag)
{
    const nk_reply *reply = &test->call.reply;
    if (reply->fate == NK_NOT_SENT && !test->script[1].head)
        assert_string_equal(test->requests[0], "");
    if (test->failure) {
        assert_true(nk_error_is(test->failure, NK_REASON_OUT_OF_MEMORY));
        return;
    }
    assert_int_equal(reply->answer, answer);
    assert_int_equal(reply->fate, NK_SETTLED);
    assert_false(nk_error_is(reply->error, NK_REASON_OUT_OF_MEMORY));
    if (etag)
        assert_string_equal(etag_of(&test->call), etag);
}

void sweep(nk_verb verb, nk_answer answer, const char *etag, scene model)
{
    model.call = sample_call_if_match(verb, "old");
    for (long allocation = 1;; allocation++) {
        scene test = model;
        atomic_store(&countdown, allocation);
        play(&test);
        bool none_failed = atomic_exchange(&countdown, 0) > 0;
        check_outcome(&test, answer, etag);
        clear_scene(&test);
        if (none_failed) {
            assert_true(allocation > 1);
            return;
        }
    }
}
