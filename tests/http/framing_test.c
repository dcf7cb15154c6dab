/* Replies that gateways and older servers frame or word in their own way. */
#include "store/s3/cast.h"

#include "base/memory.h"

static void expect_read(line reply, nk_answer answer)
{
    scene test = READ(.script = {reply});
    play_expecting(&test, answer, 1);
    assert_int_equal(test.call.reply.retry_after, 0);
    clear_scene(&test);
}

static void a_chunked_record_counts_only_with_its_last_chunk(void **state)
{
    const char *head = WITH_ETAG "\r\nTransfer-Encoding: chunked";
    expect_read((line){head, "2\r\n{}\r\n0\r\n\r\n", .unframed = true}, NK_OK);
    expect_read((line){head, "2\r\n{}\r\n", .unframed = true}, NK_TRANSIENT);
}

static void only_a_reply_with_an_age_is_from_a_cache(void **state)
{
    expect_read((line){WITH_ETAG "\r\nAge: 0", "{}"}, NK_OK);
    expect_read((line){WITH_ETAG "\r\nAge: 1", "{}"}, NK_REFUSED);
}

static void a_date_to_retry_at_needs_the_servers_own(void **state)
{
    expect_read((line){"503 x\r\nRetry-After: Fri, 01 Jan 2100 00:00:00 GMT", ""}, NK_TRANSIENT);
}

static void a_busy_source_of_credentials_is_no_refusal(void **state)
{
    static const char *const heads[] = {"408 x", "429 x"};
    for (size_t i = 0; i < NK_COUNT(heads); i++) {
        scene test = READ(.also_serves = CONTAINER, .script = {{heads[i], ""}});
        play_expecting(&test, NK_TRANSIENT, 1);
        clear_scene(&test);
    }
}

#define ANSWERED_AS(id) "200 OK\r\nx-amz-request-id: tx" id
#define BY_CEPH ANSWERED_AS("000000000000000000001-0065000000-1a-default")
#define MD5_OF_NOTHING "d41d8cd98f00b204e9800998ecf8427e"

/* A NULL `etag` means that the reply must count as lost. */
static void expect_complete(const char *head, const char *part_etag, const char *etag)
{
    nk_part part = {.etag = (char *)part_etag};
    scene test = {.call = sample_call(NK_COMPLETE),
                  .script = {{head, "<CompleteMultipartUploadResult><ETag></ETag>"
                                    "</CompleteMultipartUploadResult>"}}};
    test.call.complete.parts = &part;
    test.call.complete.part_count = 1;
    play_expecting(&test, etag ? NK_OK : NK_TRANSIENT, 1);
    if (etag)
        assert_string_equal(test.call.reply.object.etag, etag);
    clear_scene(&test);
}

static void an_empty_etag_is_worked_out_only_for_ceph(void **state)
{
    expect_complete(BY_CEPH, MD5_OF_NOTHING, "59adb24ef3cdbe0297f05b395827453f-1");
    expect_complete(BY_CEPH, "short", NULL);
    expect_complete(BY_CEPH, "zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz", NULL);
    /* The first is how OpenStack Swift numbers its requests. */
    expect_complete(ANSWERED_AS("000000000000000000001-0065000000"), MD5_OF_NOTHING, NULL);
    expect_complete(ANSWERED_AS("000000000000000000001-65-default"), MD5_OF_NOTHING, NULL);
    expect_complete(ANSWERED_AS("000000000000000000001"), MD5_OF_NOTHING, NULL);
    expect_complete(ANSWERED_AS("1-0065000000-1a-default"), MD5_OF_NOTHING, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunked_record_counts_only_with_its_last_chunk),
        cmocka_unit_test(only_a_reply_with_an_age_is_from_a_cache),
        cmocka_unit_test(a_date_to_retry_at_needs_the_servers_own),
        cmocka_unit_test(an_empty_etag_is_worked_out_only_for_ceph),
        cmocka_unit_test_setup(a_busy_source_of_credentials_is_no_refusal, without_keys),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
