/* What is the same for any HTTP store, through the S3 store: silence, cancellation and delays. */
#include "store/s3/cast.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

static void expect_cancelled_part(twist how, line reply, nk_answer answer, nk_fate fate)
{
    reply.cancel_first = true;
    scene test = {.call = sample_call(NK_SEND_PART), .script = {reply}, .twist = how};
    play(&test);
    assert_true(nk_error_is(test.failure, NK_REASON_CANCELLED));
    assert_int_equal(test.call.reply.answer, answer);
    assert_int_equal(test.call.reply.fate, fate);
    clear_scene(&test);
}

static void a_cancelled_part_still_has_a_fate(void **state)
{
    expect_cancelled_part(CANCELLED_AT_ONCE, (line){0}, NK_TRANSIENT, NK_NOT_SENT);
    expect_cancelled_part(PLAIN, (line){0}, NK_TRANSIENT, NK_IN_DOUBT);
    expect_cancelled_part(PLAIN, (line){.head = WITH_ETAG, .body = ""}, NK_OK, NK_SETTLED);
    expect_cancelled_part(PLAIN, (line){.head = "504 x", .body = ""}, NK_TRANSIENT, NK_IN_DOUBT);
}

static void an_unreadable_part_is_not_sent(void **state)
{
    scene test = {.call = sample_call(NK_SEND_PART)};
    nk_bytes_revoke(test.call.send_part.span.bytes);
    play(&test);
    assert_non_null(test.failure);
    assert_int_equal(test.call.reply.fate, NK_NOT_SENT);
    clear_scene(&test);
}

static void retry_after_is_passed_on(void **state)
{
    static const struct {
        const char *head;
        nk_millis delay;
    } cases[] = {
        {"503 x\r\nRetry-After: 7", 7000},
        {"429 x\r\nRetry-After: Sat, 01 Jan 2000 12:00:09 GMT" IN_THE_YEAR("2000"), 9000},
        {"503 x\r\nRetry-After: 99999999999999999999", 86400000},
        {"503 x\r\nRetry-After: soon" IN_THE_YEAR("2000"), 0},
        {"503 x", 0},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        scene test = {.call = sample_call(NK_READ), .script = {{cases[i].head, ""}}};
        play_expecting(&test, NK_TRANSIENT, 1);
        assert_int_equal(test.call.reply.retry_after, cases[i].delay);
        clear_scene(&test);
    }
}

static void throttling_is_told_from_other_failures(void **state)
{
    static const struct {
        line reply;
        bool throttled;
    } cases[] = {
        {{"503 x", S3_ERROR("SlowDown")}, true},
        {{"503 x", "<html>A gateway's limit</html>"}, true},
        {{"429 x", ""}, true},
        {{"400 x", S3_ERROR("ThrottlingException")}, true},
        {{"509 x", S3_ERROR("BandwidthLimitExceeded")}, true},
        {{"200 OK", S3_ERROR("SlowDown")}, true},
        {{"500 x", S3_ERROR("InternalError")}, false},
        {{"502 x", ""}, false},
        {{"400 x", S3_ERROR("RequestTimeout")}, false},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        scene test = {.call = sample_call(NK_COMPLETE), .script = {cases[i].reply}};
        play_expecting(&test, NK_TRANSIENT, 1);
        assert_int_equal(test.call.reply.throttled, cases[i].throttled);
        clear_scene(&test);
    }
}

static void a_proxy_is_taken_unless_no_proxy_says_otherwise(void **state)
{
    for (int bypassed = 0; bypassed <= 1; bypassed++) {
        setenv("NO_PROXY", bypassed ? "127.0.0.1" : "", 1);
        scene test = {
            .call = sample_call(NK_HEAD), .also_serves = "HTTP_PROXY", .script = {{WITH_ETAG, ""}}};
        play_expecting(&test, NK_OK, 1);
        assert_contains(test.requests[0], bypassed ? "HEAD /bucket/" : "HEAD http://127.0.0.1:");
        clear_scene(&test);
    }
    unsetenv("NO_PROXY");
    setenv("HTTP_PROXY", "odd://me:hunter2@127.0.0.1:1", 1);
    scene test = {.call = sample_call(NK_HEAD)};
    play_expecting(&test, NK_TRANSIENT, 0);
    assert_contains(nk_error_message(test.call.reply.error), "proxy");
    assert_null(strstr(nk_error_message(test.call.reply.error), "hunter2"));
    clear_scene(&test);
    unsetenv("HTTP_PROXY");
}

static void a_refused_connection_sent_nothing(void **state)
{
    scene test = {.call = sample_call(NK_COMPLETE), .twist = NOBODY_LISTENS};
    play_expecting(&test, NK_TRANSIENT, 0);
    assert_int_equal(test.call.reply.fate, NK_NOT_SENT);
    assert_true(nk_error_is(test.call.reply.error, NK_REASON_STORE_UNREACHABLE));
    clear_scene(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cancelled_part_still_has_a_fate),
        cmocka_unit_test(an_unreadable_part_is_not_sent),
        cmocka_unit_test(retry_after_is_passed_on),
        cmocka_unit_test(throttling_is_told_from_other_failures),
        cmocka_unit_test(a_proxy_is_taken_unless_no_proxy_says_otherwise),
        cmocka_unit_test(a_refused_connection_sent_nothing),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
