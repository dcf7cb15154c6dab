/* Calls that have a date, and the store's own time. */
#include "cast.h"

#include "base/memory.h"

/* Noon on 1 January, as IN_THE_YEAR has it. */
#define YEAR_2000 INT64_C(946728000000)
#define YEAR_2005 INT64_C(1104580800000)
#define YEAR_2095 INT64_C(3944721600000)

#define SKEWED(date) ((line){"403 x" date, S3_ERROR("RequestTimeTooSkewed")})
#define LISTED ((line){"200 OK", "<ListPartsResult><Part/></ListPartsResult>"})

static nk_call dated(nk_verb verb, nk_millis date)
{
    nk_call call = sample_call(verb);
    call.date = date;
    return call;
}

static void a_date_that_is_refused_as_old_has_expired_and_is_not_renewed(void **state)
{
    static const nk_verb verbs[] = {NK_COMPLETE, NK_LIST_PARTS};
    for (size_t i = 0; i < NK_COUNT(verbs); i++) {
        scene test = {.call = dated(verbs[i], YEAR_2000 + 999),
                      .twist = THEN_ANOTHER,
                      .script = {SKEWED(IN_THE_YEAR("2005")), LISTED}};
        play_expecting(&test, NK_EXPIRED, 2);
        assert_int_equal(test.call.reply.fate, NK_SETTLED);
        assert_false(test.call.reply.may_have_dropped);
        assert_contains(test.requests[0], "x-amz-date:20000101T120000Z");
        assert_contains(test.requests[1], "x-amz-date:20050101T12");
        clear_scene(&test);
    }
}

static void a_date_ahead_of_the_stores_clock_gives_way_to_that(void **state)
{
    scene test = {.call = dated(NK_LIST_PARTS, YEAR_2005),
                  .script = {SKEWED(IN_THE_YEAR("2000")), LISTED}};
    play_expecting(&test, NK_OK, 2);
    assert_contains(test.requests[0], "x-amz-date:20050101T12");
    assert_contains(test.requests[1], "x-amz-date:20000101T12");
    clear_scene(&test);
}

/* The Date may be a gateway's, so it is not enough that the call's own lies before it. */
static void a_date_ahead_of_our_clock_expires_only_once_it_has_been_tried(void **state)
{
    scene test = {.call = dated(NK_LIST_PARTS, YEAR_2095),
                  .script = {SKEWED(IN_THE_YEAR("2099")), SKEWED(IN_THE_YEAR("2099"))}};
    play_expecting(&test, NK_EXPIRED, 2);
    assert_null(strstr(test.requests[0], "x-amz-date:2095"));
    assert_contains(test.requests[1], "x-amz-date:20950101T120000Z");
    clear_scene(&test);
}

static void no_other_refusal_is_an_expiry(void **state)
{
    const line refusals[] = {SKEWED(""),
                             {"403 x" IN_THE_YEAR("2005"), S3_ERROR("AccessDenied")},
                             {"403 x" IN_THE_YEAR("2005"), "<html>RequestTimeTooSkewed</html>"}};
    for (size_t i = 0; i < NK_COUNT(refusals); i++) {
        scene test = {.call = dated(NK_COMPLETE, YEAR_2000), .script = {refusals[i], refusals[i]}};
        play(&test);
        assert_int_equal(test.call.reply.answer, NK_REFUSED);
        assert_contains(test.requests[test.request_count - 1], "x-amz-date:20000101T120000Z");
        clear_scene(&test);
    }
}

static void the_stores_time_comes_only_from_its_own_reply(void **state)
{
    static const struct {
        nk_verb verb;
        line reply;
        nk_millis time;
    } cases[] = {
        {NK_HEAD, {WITH_ETAG IN_THE_YEAR("2000"), ""}, YEAR_2000},
        {NK_HEAD, {"404 x" IN_THE_YEAR("2000"), ""}, YEAR_2000},
        {NK_ABORT, {"204 x" IN_THE_YEAR("2000"), ""}, YEAR_2000},
        {NK_LIST_PARTS, {"404 x" IN_THE_YEAR("2000"), S3_ERROR("NoSuchUpload")}, YEAR_2000},
        {NK_FIND_VERSION, {"200 OK" IN_THE_YEAR("2000"), "<ListVersionsResult/>"}, YEAR_2000},
        {NK_COMPLETE, {"500 x" IN_THE_YEAR("2000"), S3_ERROR("InternalError")}, YEAR_2000},
        {NK_COMPLETE, {"502 x" IN_THE_YEAR("2000"), "<html/>"}, 0},
        {NK_HEAD, {WITH_ETAG, ""}, 0},
        {NK_HEAD, {WITH_ETAG "\r\nDate: soon", ""}, 0},
        {NK_HEAD, {WITH_ETAG IN_THE_YEAR("9999"), ""}, 0},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        scene test = {.call = sample_call(cases[i].verb), .script = {cases[i].reply}};
        play(&test);
        assert_int_equal(test.request_count, 1);
        assert_int_equal(test.call.reply.store_time, cases[i].time);
        clear_scene(&test);
    }
}

static void a_head_tells_when_the_object_was_written(void **state)
{
    scene test = {.call = sample_call(NK_HEAD),
                  .twist = THEN_ANOTHER,
                  .script = {{WITH_ETAG "\r\nLast-Modified: Sat, 01 Jan 2000 12:00:00 GMT", ""},
                             {WITH_ETAG IN_THE_YEAR("2005"), ""}}};
    play_expecting(&test, NK_OK, 2);
    assert_int_equal(test.call.reply.object.written_at, YEAR_2000);
    assert_int_equal(test.second.reply.object.written_at, 0);
    clear_scene(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_date_that_is_refused_as_old_has_expired_and_is_not_renewed),
        cmocka_unit_test(a_date_ahead_of_the_stores_clock_gives_way_to_that),
        cmocka_unit_test(a_date_ahead_of_our_clock_expires_only_once_it_has_been_tried),
        cmocka_unit_test(no_other_refusal_is_an_expiry),
        cmocka_unit_test(the_stores_time_comes_only_from_its_own_reply),
        cmocka_unit_test(a_head_tells_when_the_object_was_written),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
