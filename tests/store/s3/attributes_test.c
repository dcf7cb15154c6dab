/* Object options, from the caller's struct to the headers of the request. */
#include "cast.h"

#include "base/memory.h"
#include "store/s3/request.h"

#define OPTIONS(...) (&(nk_object_options){NK_OBJECT_OPTIONS_INIT, __VA_ARGS__})
#define PAIRS(...)                                                                                 \
    (nk_pair[])                                                                                    \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define METADATA(...) .metadata = PAIRS(__VA_ARGS__), NK_COUNT((PAIRS(__VA_ARGS__)))
#define TAGS(...) .tags = PAIRS(__VA_ARGS__), NK_COUNT((PAIRS(__VA_ARGS__)))
#define LOCKED_UNTIL(time) OPTIONS(.lock_mode = NK_LOCK_GOVERNANCE, .retain_until = (time))

static void expect_text(const nk_object_options *options, const char *text)
{
    char *attributes;
    assert_null(nk_s3_encode_attributes(options, false, &attributes));
    assert_string_equal(attributes ? attributes : "(none)", text);
    nk_free(attributes);
}

static void expect_refusal(const nk_object_options *options, const char *words)
{
    char *attributes;
    nk_error *error = nk_s3_encode_attributes(options, true, &attributes);
    assert_non_null(error);
    assert_null(attributes);
    assert_string_equal(nk_error_reason(error), "invalid_option");
    assert_contains(nk_error_message(error), words);
    nk_error_free(error);
}

static void every_option_has_its_header(void **state)
{
    expect_text(OPTIONS(), "(none)");
    expect_text(OPTIONS(.encryption = NK_SSE_KMS_DSSE, .kms_key_id = "k"),
                "x-amz-server-side-encryption:aws:kms:dsse\n"
                "x-amz-server-side-encryption-aws-kms-key-id:k\n");
    expect_text(OPTIONS(.encryption = NK_SSE_S3), "x-amz-server-side-encryption:AES256\n");
    expect_text(OPTIONS(.content_type = "text/csv", .cache_control = "no-cache",
                        .content_encoding = "gzip", .content_disposition = "inline",
                        METADATA({"Z", "1"}, {"a", ""}), TAGS({"k 2", "a&b=c"}, {"K", "é"}),
                        .storage_class = "GLACIER", .acl = "private", .encryption = NK_SSE_KMS,
                        .kms_key_id = "alias/k", .lock_mode = NK_LOCK_COMPLIANCE,
                        .retain_until = "2040-01-31T01:30:00.25+01:30", .legal_hold = true),
                "cache-control:no-cache\ncontent-disposition:inline\ncontent-encoding:gzip\n"
                "content-type:text/csv\nx-amz-acl:private\nx-amz-meta-a:\nx-amz-meta-z:1\n"
                "x-amz-object-lock-legal-hold:ON\nx-amz-object-lock-mode:COMPLIANCE\n"
                "x-amz-object-lock-retain-until-date:2040-01-31T00:00:00Z\n"
                "x-amz-server-side-encryption:aws:kms\n"
                "x-amz-server-side-encryption-aws-kms-key-id:alias/k\n"
                "x-amz-storage-class:GLACIER\nx-amz-tagging:K=%C3%A9&k%202=a%26b%3Dc\n");
}

static void metadata_that_http_would_change_is_encoded(void **state)
{
    expect_text(OPTIONS(METADATA({"a", " "})), "x-amz-meta-a:=?UTF-8?B?IA==?=\n");
    expect_text(OPTIONS(METADATA({"a", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaé"})),
                "x-amz-meta-a:=?UTF-8?B?YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhY"
                "WE=?= =?UTF-8?B?w6k=?=\n");
}

static void bad_options_name_their_fault(void **state)
{
    expect_refusal(OPTIONS(.content_type = "a\r\nx: y"), "content type has a line break");
    expect_refusal(OPTIONS(.acl = " "), "ACL is empty");
    expect_refusal(OPTIONS(.cache_control = "\xff"), "not UTF-8");
    expect_refusal(OPTIONS(METADATA({"a", "b\n"})), "line break");
    expect_refusal(OPTIONS(METADATA({"a:b", "c"})), "cannot be a header's");
    expect_refusal(OPTIONS(METADATA({"NK-op", "c"})), "reserved");
    expect_refusal(OPTIONS(METADATA({"a", "1"}, {"A", "2"})), "given twice");
    expect_refusal(OPTIONS(METADATA({"a", NULL})), "value is NULL");
    expect_refusal(OPTIONS(.tag_count = 1), "tag list is NULL");
    expect_refusal(OPTIONS(TAGS({"", "1"})), "name is empty");
    expect_refusal(OPTIONS(TAGS({"a\t", "1"})), "control character");
    expect_refusal(OPTIONS(.storage_class = "GLACIER\u00A0"), "no-break space");
    expect_refusal(OPTIONS(.kms_key_id = "k"), "needs the encryption SSE-KMS");
    expect_refusal(OPTIONS(.encryption = NK_SSE_S3), "SSE-C");
    expect_refusal(LOCKED_UNTIL(NULL), "both a mode and");
    expect_refusal(LOCKED_UNTIL("2040-01-31"), "is not like");
    expect_refusal(LOCKED_UNTIL("2040-01-31T00:00:00"), "is not like");
    expect_refusal(LOCKED_UNTIL("2040-02-30T00:00:00Z"), "is not like");
    expect_refusal(LOCKED_UNTIL("2040-01-31T00:00:00\nZ"), "is not like");
    expect_refusal(&(nk_object_options){0}, "_INIT");
}

static void attributes_are_sent_and_signed(void **state)
{
    scene test = {.call = sample_call(NK_CREATE),
                  .script = {{"400 x", S3_ERROR("InvalidStorageClass")}}};
    test.call.create.attributes = "content-type:text/csv\nx-amz-meta-a:\nx-amz-meta-b:c:d\n";
    play(&test);
    assert_contains(test.requests[0], "\r\ncontent-type:text/csv\r\n");
    assert_contains(test.requests[0], "\r\nx-amz-meta-a:\r\nx-amz-meta-b:c:d\r\n");
    assert_contains(test.requests[0], ";x-amz-meta-a;x-amz-meta-b;");
    assert_null(strstr(test.requests[0], "octet-stream"));
    assert_string_equal(nk_error_reason(test.call.reply.error), "invalid_option");
    clear_scene(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_has_its_header),
        cmocka_unit_test(metadata_that_http_would_change_is_encoded),
        cmocka_unit_test(bad_options_name_their_fault),
        cmocka_unit_test(attributes_are_sent_and_signed),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
