/* What each verb sends. */
#include "cast.h"

#include "base/error.h"
#include "base/memory.h"

#define TARGET " /bucket/prefix/a%20b%2Bc"
#define SHA256_OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

static void expect_sent(nk_call call, const char *present, const char *absent)
{
    scene test = {.call = call};
    play(&test);
    assert_int_equal(test.request_count, 1);
    assert_contains(test.requests[0], present);
    if (absent)
        assert_null(strstr(test.requests[0], absent));
    clear_scene(&test);
}

static void each_verb_sends_its_request(void **state)
{
    static const struct {
        nk_verb verb;
        const char *present, *absent;
    } cases[] = {
        {NK_READ, "GET" TARGET " HTTP", "content-type"},
        {NK_READ, "x-amz-security-token:" SESSION_TOKEN "\r\n", "hunter2"},
        {NK_SWAP, "PUT" TARGET " HTTP", NULL},
        {NK_SWAP, "content-type:application/json\r\n", "form-urlencoded"},
        {NK_SWAP, "\r\n\r\n{}", NULL},
        {NK_CREATE, "POST" TARGET "?uploads= HTTP", "if-none-match"},
        {NK_CREATE, "content-type:application/octet-stream\r\n", "form-urlencoded"},
        {NK_CREATE, "x-amz-meta-nk-op:op\r\n", NULL},
        {NK_SEND_PART, "PUT" TARGET "?partNumber=7&uploadId=up%2F1 HTTP", "chunked"},
        {NK_SEND_PART, "x-amz-content-sha256:" SHA256_OF_ABC "\r\n", NULL},
        {NK_SEND_PART, "Content-Length: 3\r\n\r\nabc", NULL},
        {NK_LIST_PARTS, "GET" TARGET "?max-parts=1&uploadId=up%2F1 HTTP", NULL},
        {NK_COMPLETE, "POST" TARGET "?uploadId=up%2F1 HTTP", NULL},
        {NK_COMPLETE, "content-type:application/xml\r\n", "form-urlencoded"},
        {NK_COMPLETE, "<PartNumber>2</PartNumber><ETag>\"&#60;two&#62;\"</ETag>", NULL},
        {NK_ABORT, "DELETE" TARGET "?uploadId=up%2F1 HTTP", NULL},
        {NK_HEAD, "HEAD" TARGET " HTTP", NULL},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++)
        expect_sent(sample_call(cases[i].verb), cases[i].present, cases[i].absent);
}

static void conditions_become_headers(void **state)
{
    expect_sent(sample_call(NK_SWAP), "if-none-match:*\r\n", "if-match");
    nk_call call = sample_call(NK_COMPLETE);
    expect_sent(call, "if-none-match:*\r\n", "if-match");
    call.complete.condition = (nk_condition){.if_match = "old"};
    expect_sent(call, "if-match:\"old\"\r\n", "if-none-match");
    call.complete.condition = (nk_condition){.overwrite = true};
    expect_sent(call, "POST", "-match");
}

static void an_empty_part_has_a_length(void **state)
{
    nk_call call = sample_call(NK_SEND_PART);
    call.send_part.span.length = 0;
    expect_sent(call, "Content-Length: 0\r\n", NULL);
}

static void a_part_reports_its_digest(void **state)
{
    scene test = {.call = sample_call(NK_SEND_PART), .script = {{WITH_ETAG, ""}}};
    play(&test);
    char hex[NK_SHA256_HEX_SIZE];
    nk_hex(test.call.reply.part.digest.bytes, NK_SHA256_SIZE, hex);
    assert_string_equal(hex, SHA256_OF_ABC);
    clear_scene(&test);
}

static void expect_no_request(nk_call call, nk_answer answer, nk_fate fate)
{
    scene test = {.call = call};
    play(&test);
    assert_null(test.failure);
    assert_int_equal(test.call.reply.answer, answer);
    assert_int_equal(test.call.reply.fate, fate);
    assert_int_equal(test.request_count, 0);
    clear_scene(&test);
}

static void tidying_needs_no_request(void **state)
{
    expect_no_request(sample_call(NK_TIDY), NK_REFUSED, NK_NOT_SENT);
}

static void values_that_would_change_the_request_are_refused(void **state)
{
    nk_call call = sample_call(NK_COMPLETE);
    call.complete.condition.if_match = "old\r\nx: y";
    expect_no_request(call, NK_REFUSED, NK_NOT_SENT);
    call = sample_call(NK_ABORT);
    call.upload_id = "";
    expect_no_request(call, NK_REFUSED, NK_NOT_SENT);
}

#define PART(number)                                                                               \
    "<Part><PartNumber>" #number "</PartNumber><ETag>&#34;e" #number "&#34;</ETag></Part>"
#define PAGE(more, parts)                                                                          \
    "<ListPartsResult><IsTruncated>" more "</IsTruncated>" parts "</ListPartsResult>"

/* SeaweedFS begins a page with the marker's own part. */
static void parts_are_listed_across_pages_that_may_overlap(void **state)
{
    static const char *const second_pages[] = {PAGE("false", PART(4)),
                                               PAGE("false", PART(2) PART(4))};
    for (size_t i = 0; i < NK_COUNT(second_pages); i++) {
        scene test = {
            .call = sample_call(NK_LIST_PARTS),
            .script = {{"200 OK", PAGE("true", PART(1) PART(2))}, {"200 OK", second_pages[i]}}};
        test.call.list_parts.count = 4;
        play_expecting(&test, NK_OK, 2);
        assert_contains(test.requests[1], "part-number-marker=2&");
        assert_string_equal(test.call.reply.part_etags.items[1], "e2");
        assert_null(test.call.reply.part_etags.items[2]);
        assert_string_equal(test.call.reply.part_etags.items[3], "e4");
        clear_scene(&test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_verb_sends_its_request),
        cmocka_unit_test(conditions_become_headers),
        cmocka_unit_test(an_empty_part_has_a_length),
        cmocka_unit_test(a_part_reports_its_digest),
        cmocka_unit_test(tidying_needs_no_request),
        cmocka_unit_test(values_that_would_change_the_request_are_refused),
        cmocka_unit_test(parts_are_listed_across_pages_that_may_overlap),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
