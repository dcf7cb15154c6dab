/* The search among a name's versions. */
#include "cast.h"
#include "listings.h"

static void expect(scene test, nk_answer answer, size_t request_count)
{
    test.call = sample_call(NK_FIND_VERSION);
    play(&test);
    assert_int_equal(test.call.reply.answer, answer);
    assert_int_equal(test.request_count, request_count);
    assert_int_equal(test.call.reply.object.etag != NULL, answer == NK_OK);
    clear_scene(&test);
}

#define EXPECT(answer, request_count, ...)                                                         \
    expect((scene){.script = {__VA_ARGS__}}, answer, request_count)

static void the_search_follows_pages_to_our_version(void **state)
{
    scene test = {
        .call = sample_call(NK_FIND_VERSION),
        .script = {
            {"200 OK",
             LISTING(MORE_AFTER("v/2") "<DeleteMarker><Key>" SAMPLE_KEY "</Key><VersionId>v0"
                                       "</VersionId></DeleteMarker>" VERSION(SAMPLE_KEY, "v1")
                                           VERSION(SAMPLE_KEY, "v/2"))},
            {WITH_ETAG, ""},
            {"404 x", ""},
            {"200 OK", LISTING(VERSION(SAMPLE_KEY, "found") VERSION(SAMPLE_KEY, "older"))},
            {OUR_VERSION, ""},
        }};
    play(&test);
    assert_int_equal(test.call.reply.answer, NK_OK);
    assert_string_equal(test.call.reply.object.etag, "ours");
    assert_string_equal(test.call.reply.object.version_id, "found");
    assert_int_equal(test.request_count, 5);
    assert_contains(test.requests[0], "GET /bucket?encoding-type=url&prefix=prefix%2Fa%20b%2Bc&");
    assert_contains(test.requests[1], "HEAD /bucket/prefix/a%20b%2Bc?versionId=v1 ");
    assert_contains(test.requests[3], "&key-marker=prefix%2Fa%20b%2Bc&");
    assert_contains(test.requests[3], "&version-id-marker=v%2F2&");
    clear_scene(&test);
}

static void only_the_very_name_is_looked_at(void **state)
{
    EXPECT(NK_MISSING, 1, {"200 OK", LISTING(MORE_AFTER("v") VERSION(SAMPLE_KEY ".bak", "v"))});
    EXPECT(NK_OK, 2,
           {"200 OK", "<ListVersionsResult>" VERSION("prefix/a b+c", "v") "</ListVersionsResult>"},
           {OUR_VERSION, ""});
}

static void a_store_that_shows_no_versions_has_no_proof(void **state)
{
    EXPECT(NK_MISSING, 1, {"200 OK", LISTING("")});
    EXPECT(NK_MISSING, 1, {"200 OK", "<ListBucketResult/>"});
    EXPECT(NK_MISSING, 1, {"501 x", S3_ERROR("NotImplemented")});
    EXPECT(NK_MISSING, 1, {"403 x", S3_ERROR("AccessDenied")});
    EXPECT(NK_MISSING, 1,
           {"200 OK", LISTING("<Version><Key>" SAMPLE_KEY "</Key><VersionId>null</VersionId>"
                              "<IsLatest>true</IsLatest></Version>")});
}

static void an_object_from_before_versioning_is_looked_at(void **state)
{
    EXPECT(NK_OK, 2, {"200 OK", LISTING(VERSION(SAMPLE_KEY, "null"))}, {OUR_VERSION, ""});
}

static void a_search_that_did_not_finish_is_not_missing(void **state)
{
    const line page = {"200 OK", LISTING(VERSION(SAMPLE_KEY, "v"))};
    EXPECT(NK_REFUSED, 1, {"404 x", S3_ERROR("NoSuchBucket")});
    EXPECT(NK_REFUSED, 1, {"404 x", "<html/>"});
    EXPECT(NK_TRANSIENT, 1, {"503 x", S3_ERROR("SlowDown")});
    EXPECT(NK_TRANSIENT, 2, page, {"503 x", ""});
    EXPECT(NK_REFUSED, 2, page, {"403 x", ""});
    EXPECT(NK_TRANSIENT, 2, page, {WITH_ETAG, "", .cancel_first = true});
}

static void a_listing_that_never_ends_is_refused(void **state)
{
    const line page = {"200 OK", LISTING(MORE_AFTER("v"))};
    EXPECT(NK_REFUSED, 2, page, page);
    EXPECT(NK_REFUSED, 1, {"200 OK", LISTING("<IsTruncated>true</IsTruncated>")});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_follows_pages_to_our_version),
        cmocka_unit_test(only_the_very_name_is_looked_at),
        cmocka_unit_test(a_store_that_shows_no_versions_has_no_proof),
        cmocka_unit_test(an_object_from_before_versioning_is_looked_at),
        cmocka_unit_test(a_search_that_did_not_finish_is_not_missing),
        cmocka_unit_test(a_listing_that_never_ends_is_refused),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
