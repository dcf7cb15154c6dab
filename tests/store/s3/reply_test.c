/* What each reply means for a call. */
#include "cast.h"

#include "base/memory.h"

#define COMPLETED(etag)                                                                            \
    "<CompleteMultipartUploadResult><ETag>" etag "</ETag></CompleteMultipartUploadResult>"
#define CREATED(id)                                                                                \
    "<InitiateMultipartUploadResult><UploadId>" id "</UploadId></InitiateMultipartUploadResult>"
#define PAGE "<html><body>Sorry</body></html>"
#define UNREACHABLE "store_unreachable"

typedef struct row {
    nk_verb verb;
    const char *head, *body;
    const char *reason, *words; /* Of the error, if there is one. */
} row;

static void expect(scene *test, nk_answer answer, nk_fate fate)
{
    play(test);
    assert_null(test->failure);
    const nk_reply *reply = &test->call.reply;
    if (reply->answer != answer || reply->fate != fate)
        fail_msg("verb %d got answer %d and fate %d from: %s %s", test->call.verb, reply->answer,
                 reply->fate, test->script[0].head, test->script[0].body);
    assert_int_equal(reply->error != NULL, answer == NK_TRANSIENT || answer == NK_REFUSED);
}

static void expect_rows(nk_answer answer, nk_fate fate, const row *rows, size_t count)
{
    for (const row *each = rows; each < rows + count; each++) {
        scene test = {.call = sample_call(each->verb), .script = {{each->head, each->body}}};
        expect(&test, answer, fate);
        assert_int_equal(test.request_count, 1);
        if (each->reason)
            assert_string_equal(nk_error_reason(test.call.reply.error), each->reason);
        if (each->words)
            assert_contains(nk_error_message(test.call.reply.error), each->words);
        clear_scene(&test);
    }
}

#define EXPECT(answer, fate, ...)                                                                  \
    expect_rows(answer, fate, (row[]){__VA_ARGS__}, NK_COUNT(((row[]){__VA_ARGS__})))

static void whole_successes_are_believed(void **state)
{
    EXPECT(NK_OK, NK_SETTLED, {NK_SWAP, WITH_ETAG, ""}, {NK_SWAP, "200 OK\r\nETag: bare", ""},
           {NK_READ, WITH_ETAG, S3_ERROR("NoSuchKey")}, {NK_CREATE, "200 OK", CREATED("id")},
           {NK_LIST_PARTS, "200 OK", "<ListPartsResult><Part/></ListPartsResult>"},
           {NK_COMPLETE, "200 OK", "  \n" COMPLETED("&#34;tag&#34;")}, {NK_ABORT, "204 x", ""},
           {NK_ABORT, "200 OK", ""});
}

static void a_success_that_lacks_anything_is_in_doubt(void **state)
{
    static const nk_verb verbs[] = {NK_READ,      NK_SWAP,        NK_LIST_RECORDS, NK_CREATE,
                                    NK_SEND_PART, NK_LIST_PARTS,  NK_COMPLETE,     NK_ABORT,
                                    NK_HEAD,      NK_FIND_VERSION};
    for (const nk_verb *verb = verbs; verb < verbs + NK_COUNT(verbs); verb++)
        EXPECT(NK_TRANSIENT, NK_IN_DOUBT, {*verb, NULL, NULL, UNREACHABLE},
               {*verb, "200 OK", NULL, UNREACHABLE}, {*verb, "200 OK", PAGE, UNREACHABLE});
    EXPECT(NK_TRANSIENT, NK_IN_DOUBT, {NK_READ, WITH_ETAG, NULL}, {NK_HEAD, WITH_ETAG, NULL},
           {NK_READ, WITH_ETAG "\r\nContent-Length: 9", NULL},
           {NK_READ, WITH_ETAG "\r\nTransfer-Encoding: chunked", NULL},
           {NK_SWAP, "200 OK\r\nETag: \"\"", ""}, {NK_SWAP, "200 OK\r\nETag: W/\"cut", ""},
           {NK_CREATE, "200 OK", CREATED("")}, {NK_COMPLETE, WITH_ETAG, "   "},
           {NK_COMPLETE, "200 OK", COMPLETED("a&#10;b")},
           {NK_COMPLETE, "200 OK", "<CompleteMultipartUploadResult><ETag>tag</ETag>"},
           {NK_LIST_PARTS, "200 OK", "<ListPartsResult>"});
}

static void a_body_that_may_be_cut_short_is_not_believed(void **state)
{
    static const line replies[] = {
        {WITH_ETAG, "{", .unframed = true},
        {"404 x", "<?xml version=\"1.0\"?><Error><Code>NoSuchKey</Code>", .unframed = true},
        {"404 x", NULL},
    };
    for (size_t i = 0; i < NK_COUNT(replies); i++) {
        scene test = {.call = sample_call(NK_READ), .script = {replies[i]}};
        expect(&test, NK_TRANSIENT, NK_IN_DOUBT);
        clear_scene(&test);
    }
}

static void an_error_inside_a_200_stays_in_doubt(void **state)
{
    EXPECT(NK_TRANSIENT, NK_IN_DOUBT, {NK_COMPLETE, "200 OK", " " S3_ERROR("InternalError")},
           {NK_COMPLETE, "200 OK", S3_ERROR("Novel"), UNREACHABLE, "Novel: Words."},
           {NK_SEND_PART, WITH_ETAG, S3_ERROR("SlowDown")});
    EXPECT(NK_MISSING, NK_IN_DOUBT, {NK_COMPLETE, "200 OK", S3_ERROR("NoSuchUpload")});
    EXPECT(NK_DEAD, NK_IN_DOUBT, {NK_COMPLETE, "200 OK", S3_ERROR("ConditionalRequestConflict")});
    EXPECT(NK_BAD_PART, NK_IN_DOUBT, {NK_COMPLETE, "200 OK", S3_ERROR("InvalidPart")});
    EXPECT(NK_CONDITION_FAILED, NK_IN_DOUBT,
           {NK_COMPLETE, "200 OK", S3_ERROR("PreconditionFailed")});
}

static void a_5xx_is_no_better_than_silence(void **state)
{
    EXPECT(NK_TRANSIENT, NK_IN_DOUBT, {NK_SWAP, "500 x", S3_ERROR("InternalError"), UNREACHABLE},
           {NK_SWAP, "502 x", PAGE, UNREACHABLE},
           {NK_SWAP, "503 x", S3_ERROR("SlowDown"), UNREACHABLE},
           {NK_HEAD, "504 x", "", UNREACHABLE},
           {NK_COMPLETE, "500 x", S3_ERROR("NoSuchUpload"), UNREACHABLE},
           {NK_SEND_PART, "507 x", S3_ERROR("XMinioStorageFull"), "staging_full"});
}

static void s3s_own_4xx_is_settled(void **state)
{
    EXPECT(NK_MISSING, NK_SETTLED, {NK_READ, "404 x", S3_ERROR("NoSuchKey")},
           {NK_HEAD, "404 x", ""}, {NK_SEND_PART, "404 x", S3_ERROR("NoSuchUpload")},
           {NK_LIST_PARTS, "404 x", S3_ERROR("NoSuchUpload")},
           {NK_LIST_PARTS, "200 OK", "<ListPartsResult><MaxParts>1</MaxParts></ListPartsResult>"},
           {NK_COMPLETE, "404 x", S3_ERROR("NoSuchUpload")},
           {NK_ABORT, "404 x", S3_ERROR("NoSuchUpload")});
    EXPECT(NK_CONDITION_FAILED, NK_SETTLED, {NK_SWAP, "412 x", S3_ERROR("PreconditionFailed")},
           {NK_COMPLETE, "412 x", S3_ERROR("PreconditionFailed")});
    EXPECT(NK_BAD_PART, NK_SETTLED, {NK_COMPLETE, "400 x", S3_ERROR("InvalidPart")});
    EXPECT(NK_DEAD, NK_SETTLED, {NK_COMPLETE, "409 x", S3_ERROR("ConditionalRequestConflict")});
    EXPECT(NK_TRANSIENT, NK_SETTLED, {NK_COMPLETE, "409 x", S3_ERROR("OperationAborted")},
           {NK_SWAP, "409 x", S3_ERROR("ConditionalRequestConflict")},
           {NK_SWAP, "429 x", S3_ERROR("TooManyRequests"), UNREACHABLE},
           {NK_SWAP, "400 x", S3_ERROR("XAmzContentSHA256Mismatch"), UNREACHABLE},
           {NK_SEND_PART, "400 x", S3_ERROR("XAmzContentSHA256Mismatch"), UNREACHABLE, "intact"},
           {NK_SEND_PART, "400 x", S3_ERROR("BadDigest"), UNREACHABLE, "intact"},
           {NK_SEND_PART, "400 x", S3_ERROR("RequestTimeout"), UNREACHABLE},
           {NK_SEND_PART, "403 x", S3_ERROR("QuotaExceeded"), "staging_full"});
}

static void refusals_name_their_cause(void **state)
{
    EXPECT(NK_REFUSED, NK_SETTLED, {NK_READ, "404 x", S3_ERROR("NoSuchBucket"), "no_such_bucket"},
           {NK_HEAD, "404 x\r\nx-minio-error-code: NoSuchBucket", "", "no_such_bucket"},
           {NK_READ, "403 x", S3_ERROR("AccessDenied"), "access_denied", "s3:ListBucket"},
           {NK_HEAD, "403 x", "", "access_denied", "s3:ListBucket"},
           {NK_ABORT, "403 x", S3_ERROR("AccessDenied"), "access_denied", "s3:AbortMultipart"},
           {NK_READ, "403 x", S3_ERROR("InvalidAccessKeyId"), "access_denied", "access key"},
           {NK_READ, "403 x", S3_ERROR("SignatureDoesNotMatch"), "access_denied", "secret"},
           {NK_READ, "403 x", S3_ERROR("RequestTimeTooSkewed"), "access_denied", "clock"},
           {NK_READ, "400 x", S3_ERROR("ExpiredToken"), "access_denied", "expired"},
           {NK_CREATE, "400 x", S3_ERROR("KeyTooLongError"), "invalid_name"},
           {NK_COMPLETE, "400 x", S3_ERROR("XMinioObjectExistsAsDirectory"), "invalid_name"},
           {NK_SEND_PART, "400 x", S3_ERROR("XMinioObjectExistsAsDirectory"), "invalid_name"},
           {NK_SWAP, "501 x", S3_ERROR("NotImplemented"), "store_unsupported"},
           {NK_COMPLETE, "400 x", S3_ERROR("EntityTooSmall"), "store_unsupported", "TooSmall"});
}

static void a_verb_gets_only_its_own_answers(void **state)
{
    EXPECT(NK_REFUSED, NK_SETTLED, {NK_READ, "404 x", S3_ERROR("NoSuchUpload")},
           {NK_READ, "404 x", S3_ERROR("Novel")}, {NK_SWAP, "404 x", S3_ERROR("NoSuchKey")},
           {NK_CREATE, "412 x", S3_ERROR("PreconditionFailed")},
           {NK_SEND_PART, "400 x", S3_ERROR("InvalidPart")});
}

static void if_match_on_a_missing_object_is_a_false_condition(void **state)
{
    static const nk_verb verbs[] = {NK_SWAP, NK_COMPLETE};
    for (size_t i = 0; i < NK_COUNT(verbs); i++) {
        scene test = {.call = sample_call_if_match(verbs[i], "old"),
                      .script = {{"404 x", S3_ERROR("NoSuchKey")}}};
        expect(&test, NK_CONDITION_FAILED, NK_SETTLED);
        clear_scene(&test);
    }
}

static void a_proxys_page_settles_nothing(void **state)
{
    EXPECT(NK_REFUSED, NK_IN_DOUBT, {NK_READ, "404 x", PAGE, "store_unsupported", "not S3's"},
           {NK_READ, "404 x", ""}, {NK_ABORT, "404 x", "<Error>NoSuchUpload</Error>"},
           {NK_READ, "404 x\r\nx-minio-error-code: NoSuchKey", PAGE},
           {NK_HEAD, "404 x\r\nContent-Type: text/html", ""},
           {NK_COMPLETE, "403 x", PAGE, "access_denied"});
    EXPECT(NK_TRANSIENT, NK_IN_DOUBT, {NK_SWAP, "429 x", PAGE}, {NK_SWAP, "408 x", PAGE});
    EXPECT(NK_CONDITION_FAILED, NK_IN_DOUBT, {NK_SWAP, "412 x", ""}, {NK_COMPLETE, "412 x", PAGE});
}

static void a_redirect_is_not_followed(void **state)
{
    EXPECT(NK_REFUSED, NK_IN_DOUBT,
           {NK_SWAP, "307 x\r\nLocation: /elsewhere", "", "invalid_option", "another endpoint"});
}

static void errors_say_what_and_where_but_no_secret(void **state)
{
    scene test = {.call = sample_call(NK_CREATE),
                  .script = {{"400 x\r\nx-amz-request-id: R1",
                              "<Error><Code>InvalidToken</Code><Message>Bad: " SESSION_TOKEN
                              "</Message></Error>"}}};
    expect(&test, NK_REFUSED, NK_SETTLED);
    const char *message = nk_error_message(test.call.reply.error);
    assert_contains(message, "begin the upload of s3://bucket/prefix/a b+c at http://127.0.0.1:");
    assert_contains(message, "HTTP 400 InvalidToken");
    assert_null(strstr(message, SESSION_TOKEN));
    assert_string_equal(nk_error_request_id(test.call.reply.error), "R1");
    clear_scene(&test);
}

#define READ_AT(time)                                                                              \
    WITH_ETAG "\r\nLast-Modified: Mon, 01 Jan 2024 10:00:00 GMT\r\nDate: Mon, 01 Jan 2024 " time   \
              " GMT"

static void an_age_is_never_too_high(void **state)
{
    static const struct {
        const char *head;
        nk_millis age;
    } cases[] = {
        {READ_AT("10:01:00"), 59000}, {READ_AT("10:00:01"), 0},
        {READ_AT("10:00:00"), 0},     {READ_AT("09:00:00"), 0},
        {READ_AT("soon"), 0},         {WITH_ETAG "\r\nDate: Mon, 01 Jan 2024 10:00:00 GMT", 0},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        scene test = {.call = sample_call(NK_READ), .script = {{cases[i].head, "{}"}}};
        expect(&test, NK_OK, NK_SETTLED);
        assert_string_equal(test.call.reply.record.body, "{}");
        assert_int_equal(test.call.reply.record.age, cases[i].age);
        clear_scene(&test);
    }
}

static void a_head_tells_the_version_and_the_owner(void **state)
{
    static const struct {
        const char *head, *version;
        bool ours;
    } cases[] = {
        {WITH_ETAG, "(none)", false},
        {WITH_ETAG "\r\nx-amz-version-id: null\r\nX-Amz-Meta-Nk-Op: op", "(none)", true},
        {WITH_ETAG "\r\nx-amz-version-id:", "(none)", false},
        {WITH_ETAG "\r\nx-amz-version-id: v1\r\nx-amz-meta-nk-op: op2", "v1", false},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        scene test = {.call = sample_call(NK_HEAD), .script = {{cases[i].head, ""}}};
        expect(&test, NK_OK, NK_SETTLED);
        const nk_reply *reply = &test.call.reply;
        assert_string_equal(reply->object.etag, "tag");
        assert_string_equal(reply->object.version_id ? reply->object.version_id : "(none)",
                            cases[i].version);
        assert_int_equal(reply->object.ours, cases[i].ours);
        clear_scene(&test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_successes_are_believed),
        cmocka_unit_test(a_success_that_lacks_anything_is_in_doubt),
        cmocka_unit_test(a_body_that_may_be_cut_short_is_not_believed),
        cmocka_unit_test(an_error_inside_a_200_stays_in_doubt),
        cmocka_unit_test(a_5xx_is_no_better_than_silence),
        cmocka_unit_test(s3s_own_4xx_is_settled),
        cmocka_unit_test(refusals_name_their_cause),
        cmocka_unit_test(a_verb_gets_only_its_own_answers),
        cmocka_unit_test(if_match_on_a_missing_object_is_a_false_condition),
        cmocka_unit_test(a_proxys_page_settles_nothing),
        cmocka_unit_test(a_redirect_is_not_followed),
        cmocka_unit_test(errors_say_what_and_where_but_no_secret),
        cmocka_unit_test(an_age_is_never_too_high),
        cmocka_unit_test(a_head_tells_the_version_and_the_owner),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
