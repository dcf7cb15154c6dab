/* The renewal of credentials, through the S3 store. One scripted server plays the store and the
 * source, so a script has the requests of both in their order. */
#include "store/s3/cast.h"

#include "base/error.h"

static void credentials_are_renewed_before_they_expire(void **state)
{
    expect_last_signed_by(
        READ(.also_serves = CONTAINER, .script = {GIVES("A"), LATE, GIVES("B"), FOUND}), 4,
        "Credential=B/");
}

static void old_credentials_serve_while_their_source_fails(void **state)
{
    expect_last_signed_by(READ(.also_serves = CONTAINER, .twist = THEN_ANOTHER,
                               .script = {GIVES("A"), LATE, {"500 x", ""}, FOUND, FOUND}),
                          5, "Credential=A/");
}

static void calls_share_one_search_and_its_failure(void **state)
{
    expect_last_signed_by(
        READ(.also_serves = CONTAINER, .twist = WITH_ANOTHER, .script = {GIVES("A"), FOUND, FOUND}),
        3, "Credential=A/");
    scene test = READ(.also_serves = CONTAINER, .twist = WITH_ANOTHER, .script = {{"403 x", ""}});
    play_expecting(&test, NK_REFUSED, 1);
    assert_true(nk_error_is(test.second.reply.error, NK_REASON_NO_CREDENTIALS));
    clear_scene(&test);
}

static void cancelling_the_call_that_searches_fails_no_other(void **state)
{
    scene test = READ(.also_serves = CONTAINER, .twist = WITH_ANOTHER,
                      .script = {{.cancel_first = true}, GIVES("B"), FOUND});
    play(&test);
    assert_true(nk_error_is(test.failure, NK_REASON_CANCELLED));
    assert_int_equal(test.call.reply.fate, NK_NOT_SENT);
    assert_int_equal(test.second.reply.answer, NK_OK);
    clear_scene(&test);
}

static void a_cleanup_renews_them_while_the_loop_drains(void **state)
{
    scene test = READ(.also_serves = CONTAINER, .twist = WHILE_DRAINING,
                      .script = {GIVES("A"), EXPIRED, GIVES("B"), FOUND});
    play(&test);
    assert_int_equal(test.call.reply.answer, NK_OK);
    assert_contains(test.requests[3], "Credential=B/");
    clear_scene(&test);
}

#define TEST(name) cmocka_unit_test_setup(name, without_keys)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(credentials_are_renewed_before_they_expire),
        TEST(old_credentials_serve_while_their_source_fails),
        TEST(calls_share_one_search_and_its_failure),
        TEST(cancelling_the_call_that_searches_fails_no_other),
        TEST(a_cleanup_renews_them_while_the_loop_drains),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
