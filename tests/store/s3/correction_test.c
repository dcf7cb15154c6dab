/* What is learnt from a reply: the region, the time, and the need for MD5. */
#include "cast.h"

#include "base/memory.h"

#define MOVED_TO(region) "301 x\r\nx-amz-bucket-region: " region
#define MD5_OF_ABC "content-md5:kAFQmDzST7DWlj99KOF/cg==\r\n"
#define CUSTOMER_KEY "MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE="

static const nk_s3_options encrypting = {
    NK_S3_OPTIONS_INIT, .expected_bucket_owner = "111122223333",
    .customer_key = (const unsigned char *)"01234567890123456789012345678901"};

static void expect_refusal(scene test, size_t request_count, const char *words)
{
    play_expecting(&test, NK_REFUSED, request_count);
    assert_contains(nk_error_message(test.call.reply.error), words);
    assert_null(strstr(nk_error_message(test.call.reply.error), CUSTOMER_KEY));
    clear_scene(&test);
}

static void a_wrong_region_is_corrected_for_good(void **state)
{
    static const line refusals[] = {
        {MOVED_TO("eu-west-1"), S3_ERROR("PermanentRedirect")},
        {"400 x",
         "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>"},
    };
    for (size_t i = 0; i < NK_COUNT(refusals); i++) {
        scene test = {.call = sample_call(NK_SWAP),
                      .twist = THEN_ANOTHER,
                      .script = {refusals[i], {WITH_ETAG, ""}, {WITH_ETAG, ""}}};
        play_expecting(&test, NK_OK, 3);
        assert_contains(test.requests[0], "/us-east-1/s3/");
        assert_contains(test.requests[1], "/eu-west-1/s3/");
        assert_contains(test.requests[1], "Content-Length: 2\r\n\r\n{}");
        assert_contains(test.requests[2], "/eu-west-1/s3/");
        clear_scene(&test);
    }
}

static void a_region_is_followed_once_and_only_if_it_is_one(void **state)
{
    expect_refusal(
        (scene){.call = sample_call(NK_HEAD), .script = {{MOVED_TO("a"), ""}, {MOVED_TO("b"), ""}}},
        2, "another endpoint, in the region b");
    expect_refusal(
        (scene){.call = sample_call(NK_HEAD), .script = {{MOVED_TO("host.example/"), ""}}}, 1,
        "another endpoint");
    expect_refusal((scene){.call = sample_call(NK_SWAP), .script = {{MOVED_TO("a"), "<html/>"}}}, 1,
                   "another endpoint");
}

static void a_wrong_clock_is_corrected_once(void **state)
{
    scene test = {.call = sample_call(NK_HEAD),
                  .twist = THEN_ANOTHER,
                  .script = {{"403 x" IN_THE_YEAR("2000"), ""}, {WITH_ETAG, ""}, {WITH_ETAG, ""}}};
    play_expecting(&test, NK_OK, 3);
    assert_contains(test.requests[1], "x-amz-date:20000101T12");
    assert_contains(test.requests[2], "x-amz-date:20000101T12");
    clear_scene(&test);
    expect_refusal(
        (scene){.call = sample_call(NK_SWAP),
                .script = {{"403 x" IN_THE_YEAR("2000"), S3_ERROR("RequestTimeTooSkewed")},
                           {"403 x" IN_THE_YEAR("2005"), S3_ERROR("RequestTimeTooSkewed")}}},
        2, "clock");
}

static void md5_is_spared_unless_the_store_checks_nothing_else(void **state)
{
    static const char *const heads[] = {WITH_ETAG "\r\nServer: SeaweedFS",
                                        WITH_ETAG "\r\nServer: AmazonS3", WITH_ETAG};
    for (size_t spared = 0; spared < NK_COUNT(heads); spared++) {
        scene test = {.call = sample_call(NK_SEND_PART),
                      .twist = THEN_ANOTHER,
                      .script = {{heads[spared], ""}, {WITH_ETAG, ""}}};
        play_expecting(&test, NK_OK, 2);
        assert_contains(test.requests[0], MD5_OF_ABC);
        assert_int_equal(strstr(test.requests[1], MD5_OF_ABC) == NULL, spared > 0);
        clear_scene(&test);
    }
}

static void md5_is_sent_to_a_store_that_demands_it(void **state)
{
    scene test = {
        .call = sample_call(NK_SEND_PART),
        .twist = THEN_ANOTHER,
        .script = {
            {WITH_ETAG "\r\nServer: AmazonS3", ""},
            {"400 x",
             "<Error><Code>InvalidRequest</Code><Message>Send Content-MD5</Message></Error>"},
            {WITH_ETAG, ""}}};
    play_expecting(&test, NK_OK, 3);
    assert_int_equal(test.second.reply.answer, NK_OK);
    assert_contains(test.requests[2], MD5_OF_ABC);
    assert_memory_equal(&test.second.reply.part.digest, &test.call.reply.part.digest,
                        NK_SHA256_SIZE);
    clear_scene(&test);
}

static void the_customer_key_is_for_objects_alone(void **state)
{
    for (nk_verb verb = NK_READ; verb <= NK_HEAD; verb++) {
        if (verb == NK_SPOIL || verb == NK_TIDY || verb == NK_SWEEP)
            continue;
        scene test = {.call = sample_call(verb), .options = &encrypting};
        play_expecting(&test, NK_TRANSIENT, 1);
        bool encrypted = verb == NK_CREATE || verb == NK_SEND_PART || verb == NK_LIST_PARTS ||
                         verb == NK_COMPLETE || verb == NK_HEAD;
        assert_int_equal(strstr(test.requests[0], "customer-key:" CUSTOMER_KEY) != NULL, encrypted);
        assert_int_equal(strstr(test.requests[0], "key-md5:KYvwGXoFFJ42a2u2GDWhwQ==") != NULL,
                         encrypted);
        assert_contains(test.requests[0], "x-amz-expected-bucket-owner:111122223333\r\n");
        clear_scene(&test);
    }
}

static void a_head_finds_an_object_without_the_customer_key(void **state)
{
    scene test = {.call = sample_call(NK_HEAD),
                  .options = &encrypting,
                  .script = {{"400 x", ""}, {WITH_ETAG, ""}}};
    play_expecting(&test, NK_OK, 2);
    assert_null(strstr(test.requests[1], "customer"));
    clear_scene(&test);
}

static void another_customer_key_is_named_and_ours_is_not(void **state)
{
    expect_refusal((scene){.call = sample_call(NK_HEAD),
                           .options = &encrypting,
                           .script = {{"403 x", ""}, {"400 x", ""}}},
                   2, "SSE-C key");
    expect_refusal((scene){.call = sample_call(NK_HEAD), .script = {{"400 x", ""}}}, 1,
                   "SSE-C key");
    expect_refusal((scene){.call = sample_call(NK_CREATE),
                           .options = &encrypting,
                           .script = {{"400 x", "<Error><Code>Odd</Code><Message>" CUSTOMER_KEY
                                                "</Message></Error>"}}},
                   1, "Odd");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_region_is_corrected_for_good),
        cmocka_unit_test(a_region_is_followed_once_and_only_if_it_is_one),
        cmocka_unit_test(a_wrong_clock_is_corrected_once),
        cmocka_unit_test(md5_is_spared_unless_the_store_checks_nothing_else),
        cmocka_unit_test(md5_is_sent_to_a_store_that_demands_it),
        cmocka_unit_test(the_customer_key_is_for_objects_alone),
        cmocka_unit_test(a_head_finds_an_object_without_the_customer_key),
        cmocka_unit_test(another_customer_key_is_named_and_ours_is_not),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
