/* What each of Azure's replies means for a call. Many are ones that Azurite never gives. */
#include "cast.h"
#include "store/environment.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

#define PAGE "<html><body>Sorry</body></html>"
#define TOO_OLD(date)                                                                              \
    "403 x" FROM_AZURE "\r\nx-ms-error-code: AuthenticationFailed" date,                           \
        "<Error><Code>AuthenticationFailed</Code><AuthenticationErrorDetail>Request date header "  \
        "too old: 'then'</AuthenticationErrorDetail></Error>"

typedef struct row {
    nk_verb verb;
    const char *head, *body;
    nk_answer answer;
    const char *reason, *words; /* Of the error, if there is one. */
} row;

static void expect_rows(nk_fate fate, const row *rows, size_t count)
{
    for (const row *each = rows; each < rows + count; each++) {
        scene test = {.call = sample_call(each->verb), .script = {{each->head, each->body}}};
        play_expecting(&test, each->answer, 1);
        const nk_reply *reply = &test.call.reply;
        if (reply->fate != fate)
            fail_msg("verb %d got the fate %d from: %s", each->verb, reply->fate, each->head);
        if (each->reason)
            assert_string_equal(nk_error_reason(reply->error), each->reason);
        if (each->words)
            assert_contains(nk_error_message(reply->error), each->words);
        clear_scene(&test);
    }
}

#define EXPECT(fate, ...) expect_rows(fate, (row[]){__VA_ARGS__}, NK_COUNT(((row[]){__VA_ARGS__})))

static void a_success_that_lacks_anything_is_in_doubt(void **state)
{
    static const nk_verb verbs[] = {NK_READ,      NK_SWAP,       NK_LIST_RECORDS, NK_CREATE,
                                    NK_SEND_PART, NK_LIST_PARTS, NK_COMPLETE,     NK_FIND_VERSION};
    for (const nk_verb *verb = verbs; verb < verbs + NK_COUNT(verbs); verb++)
        EXPECT(NK_IN_DOUBT, {*verb, NULL, NULL}, {*verb, "201 x", NULL}, {*verb, "200 OK", PAGE},
               {*verb, "201 x", ""});
    EXPECT(NK_IN_DOUBT, {NK_LIST_PARTS, "200 OK", "<BlockList><UncommittedBlocks>"},
           {NK_LIST_RECORDS, "200 OK", "<EnumerationResults/>"});
}

static void a_5xx_is_no_better_than_silence(void **state)
{
    EXPECT(NK_IN_DOUBT, {NK_COMPLETE, AZURE_ERROR(500, "OperationTimedOut")},
           {NK_COMPLETE, AZURE_ERROR(500, "InvalidBlockList")}, {NK_COMPLETE, "502 x", PAGE});
    scene test = READ(.script = {{AZURE_ERROR(503, "ServerBusy")}});
    play_expecting(&test, NK_TRANSIENT, 1);
    assert_true(test.call.reply.throttled);
    clear_scene(&test);
}

static void azures_own_4xx_is_settled(void **state)
{
    EXPECT(NK_SETTLED, {NK_READ, AZURE_ERROR(404, "BlobNotFound"), NK_MISSING},
           {NK_LIST_PARTS, AZURE_ERROR(404, "BlobNotFound"), NK_MISSING},
           {NK_LIST_PARTS, AZURE_ERROR(409, "BlobArchived"), NK_MISSING},
           {NK_COMPLETE, AZURE_ERROR(400, "InvalidBlockList"), NK_MISSING},
           {NK_COMPLETE, AZURE_ERROR(409, "BlobAlreadyExists"), NK_CONDITION_FAILED},
           {NK_SWAP, AZURE_ERROR(412, "ConditionNotMet"), NK_CONDITION_FAILED},
           {NK_SWAP, AZURE_ERROR(404, "BlobNotFound"), NK_CONDITION_FAILED},
           {NK_SEND_PART, AZURE_ERROR(400, "Crc64Mismatch"), NK_TRANSIENT});
}

static void a_refusal_names_its_cause(void **state)
{
    EXPECT(
        NK_SETTLED, {NK_READ, AZURE_ERROR(404, "ContainerNotFound"), NK_REFUSED, "no_such_bucket"},
        {NK_CREATE, AZURE_ERROR(403, "AuthorizationPermissionMismatch"), NK_REFUSED,
         "access_denied", "permission to write (HTTP 403 AuthorizationPermissionMismatch: Words.)"},
        {NK_COMPLETE, AZURE_ERROR(412, "LeaseIdMissing"), NK_REFUSED, "access_denied", "leased"},
        {NK_READ, AZURE_ERROR(409, "BlobArchived"), NK_REFUSED, "access_denied", "rehydrated"},
        {NK_CREATE, AZURE_ERROR(409, "InvalidBlobType"), NK_REFUSED, "invalid_name", "page blob"},
        {NK_CREATE, AZURE_ERROR(400, "InvalidBlobOrBlock"), NK_REFUSED, "invalid_name",
         "another tool"},
        {NK_SEND_PART, AZURE_ERROR(409, "BlockCountExceedsLimit"), NK_TRANSIENT, "staging_full"});
}

static void a_gateways_4xx_proves_nothing(void **state)
{
    EXPECT(NK_IN_DOUBT, {NK_READ, "404 x", PAGE, NK_REFUSED, "store_unsupported"},
           {NK_COMPLETE, "412 x", "", NK_REFUSED, "store_unsupported"},
           {NK_COMPLETE, "400 x", "<Error><Code>InvalidBlockList</Code></Error>", NK_REFUSED},
           {NK_COMPLETE, "408 x", PAGE}, {NK_COMPLETE, "429 x", PAGE}, {NK_COMPLETE, "499 x", ""},
           {NK_SEND_PART, "413 x", PAGE, NK_REFUSED, "store_unsupported"},
           {NK_COMPLETE, "403 x", PAGE, NK_REFUSED, "access_denied"},
           {NK_COMPLETE, "307 x\r\nLocation: http://127.0.0.1:1/", "", NK_REFUSED});
}

static void an_upload_is_listed_while_its_witness_is_staged(void **state)
{
    EXPECT(
        NK_SETTLED, {NK_LIST_PARTS, "200 OK", BLOCKS(Uncommitted, BLOCK(WITNESS)), NK_OK},
        {NK_LIST_PARTS, "200 OK", BLOCKS(Uncommitted, BLOCK(UPLOAD "0001" FIRST_ETAG)), NK_MISSING},
        {NK_LIST_PARTS, "200 OK", BLOCKS(Committed, BLOCK(WITNESS)), NK_MISSING},
        {NK_LIST_PARTS, "200 OK", "<BlockList><UncommittedBlocks /></BlockList>", NK_MISSING},
        {NK_LIST_PARTS, "200 OK", "\xEF\xBB\xBF<?xml version=\"1.0\"?><BlockList />", NK_MISSING});
}

static void a_listing_gives_each_parts_last_attempt(void **state)
{
    scene test = {
        .call = sample_call(NK_LIST_PARTS),
        .script = {{"200 OK", BLOCKS(Uncommitted, BLOCK(UPLOAD "0001" SECOND_ETAG) BLOCK(WITNESS)
                                                      BLOCK(UPLOAD "0001" FIRST_ETAG) BLOCK(
                                                          "ffffffffffffffffffffffff0002" FIRST_ETAG)
                                                          BLOCK(UPLOAD "0003" FIRST_ETAG))}}};
    test.call.list_parts.count = 2;
    play_expecting(&test, NK_OK, 1);
    assert_string_equal(test.call.reply.part_etags.items[0], SECOND_ETAG);
    assert_null(test.call.reply.part_etags.items[1]);
    clear_scene(&test);
}

static void a_listing_of_records_leaves_out_directories(void **state)
{
    scene test = {
        .call = {NK_LIST_RECORDS, "keys/"},
        .script = {
            {"200 OK", BLOBS("<Blob><Name>prefix/keys/a</Name><Properties><ResourceType>"
                             "directory</ResourceType></Properties></Blob>"
                             "<Blob><Name>prefix/keys/a/b</Name><Properties><Last-Modified>"
                             "Thu, 01 Jan 1970 00:00:05 GMT</Last-Modified></Properties></Blob>",
                             "on")}}};
    play_expecting(&test, NK_OK, 1);
    const nk_page *page = &test.call.reply.page;
    assert_int_equal(page->count, 1);
    assert_string_equal(page->items[0].name, "a/b");
    assert_int_equal(page->items[0].written_at, 5000);
    assert_string_equal(page->next, "on");
    clear_scene(&test);
}

#define NOT_OURS                                                                                   \
    {                                                                                              \
        "200 OK", BLOCKS(Committed, BLOCK("QUFBQQ=="))                                             \
    }
#define FIND(...) ((scene){.call = sample_call(NK_FIND_VERSION), .script = {__VA_ARGS__}})

static void an_old_version_is_found_by_its_operation(void **state)
{
    scene test = FIND(NOT_OURS, {"200 OK", BLOBS(VERSION(SAMPLE_BLOB, "1", "other"), "a&amp;b")},
                      {"200 OK", BLOBS(VERSION(SAMPLE_BLOB, "2", "op"), "")});
    play_expecting(&test, NK_OK, 3);
    assert_contains(test.requests[1], "include=metadata%2Cversions");
    assert_contains(test.requests[2], "marker=a%26b");
    assert_string_equal(test.call.reply.object.version_id, "2");
    assert_string_equal(test.call.reply.object.etag, "0x2");
    assert_true(test.call.reply.object.ours);
    clear_scene(&test);
}

static void no_other_name_or_failure_is_taken_for_a_version(void **state)
{
    scene other = FIND(NOT_OURS, {"200 OK", BLOBS(VERSION(SAMPLE_BLOB "d", "1", "op"), "on")});
    play_expecting(&other, NK_MISSING, 2);
    clear_scene(&other);
    scene denied = FIND(NOT_OURS, {AZURE_ERROR(403, "AuthorizationPermissionMismatch")});
    play_expecting(&denied, NK_MISSING, 2);
    assert_contains(nk_error_message(denied.call.reply.error), "permission to list");
    clear_scene(&denied);
    scene busy = FIND(NOT_OURS, {AZURE_ERROR(503, "ServerBusy")});
    play_expecting(&busy, NK_TRANSIENT, 2);
    clear_scene(&busy);
    scene endless = FIND(NOT_OURS, {"200 OK", BLOBS("", "on")}, {"200 OK", BLOBS("", "on")});
    play_expecting(&endless, NK_TRANSIENT, 3);
    clear_scene(&endless);
}

static void a_wrong_clock_is_corrected_once(void **state)
{
    scene test = READ(.script = {{TOO_OLD(IN_THE_YEAR("2050"))}, FOUND});
    play_expecting(&test, NK_OK, 2);
    assert_contains(test.requests[1], "x-ms-date:Sat, 01 Jan 2050 12:00:0");
    clear_scene(&test);
}

static void a_date_has_expired_only_if_azure_says_that_it_is_too_old(void **state)
{
    scene old = READ(.script = {{TOO_OLD(IN_THE_YEAR("2050"))}});
    old.call.date = INT64_C(946728000000);
    play_expecting(&old, NK_EXPIRED, 1);
    assert_contains(old.requests[0], "x-ms-date:Sat, 01 Jan 2000 12:00:00 GMT");
    clear_scene(&old);

    scene wrong_key = READ(.script = {{AZURE_ERROR(403, "AuthenticationFailed")}});
    wrong_key.call.date = INT64_C(946728000000);
    play_expecting(&wrong_key, NK_REFUSED, 1);
    clear_scene(&wrong_key);
}

static void a_sas_that_a_server_quotes_reaches_no_message(void **state)
{
    unsetenv("AZURE_STORAGE_KEY");
    setenv("AZURE_STORAGE_SAS_TOKEN", "sig=a%2Bhunter2%3D&sp=r", 1);
    const line replies[] = {
        {"403 x" FROM_AZURE, "<Error><Code>No</Code><Message>sig=a%2Bhunter2%3D</Message></Error>"},
        {"400 x" FROM_AZURE, "<Error><Code>No</Code><Message>a+hunter2=</Message></Error>"},
        {"502 x", "<html>GET /?sig=a%2Bhunter2%3D</html>"},
        {"302 x\r\nLocation: http://127.0.0.1:1/?sig=a%2Bhunter2%3D", ""},
        {NULL},
    };
    for (size_t i = 0; i < NK_COUNT(replies); i++) {
        scene test = READ(.script = {replies[i]});
        play(&test);
        assert_contains(test.requests[0], "?api-version=2023-11-03&sig=a%2Bhunter2%3D&sp=r HTTP");
        assert_null(strstr(nk_error_message(test.call.reply.error), "hunter2"));
        clear_scene(&test);
    }
}

static void the_doctor_is_unsure_of_a_hierarchical_namespace(void **state)
{
    nk_checks checks = {0};
    scene test = {.call = {NK_EXAMINE, "", .examine.checks = &checks},
                  .script = {{"200 OK" FROM_AZURE "\r\nx-ms-is-hns-enabled: true", ""}}};
    play_expecting(&test, NK_OK, 1);
    assert_string_equal(checks.items[checks.count - 1].name, "namespace");
    assert_int_equal(checks.items[checks.count - 1].grade, NK_UNSURE);
    nk_checks_clear(&checks);
    clear_scene(&test);
}

static void the_doctor_says_which_setting_to_check(void **state)
{
    static const struct {
        line reply;
        const char *name, *fix;
    } cases[] = {
        {{"404 x", PAGE}, "endpoint", "Blob service"},
        {{"403 x", PAGE}, "endpoint", "firewall"},
        {{AZURE_ERROR(404, "ResourceNotFound")}, "endpoint", "create the container"},
        {{AZURE_ERROR(403, "AuthorizationFailure")}, "credentials", "az login"},
        {{AZURE_ERROR(403, "AuthorizationPermissionMismatch")}, "clock", NULL},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        nk_checks checks = {0};
        scene test = {.call = {NK_EXAMINE, "", .examine.checks = &checks},
                      .script = {cases[i].reply}};
        play_expecting(&test, cases[i].fix ? NK_MISSING : NK_OK, 1);
        assert_string_equal(checks.items[checks.count - 1].name, cases[i].name);
        if (cases[i].fix)
            assert_contains(checks.items[checks.count - 1].fix, cases[i].fix);
        nk_checks_clear(&checks);
        clear_scene(&test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_success_that_lacks_anything_is_in_doubt),
        cmocka_unit_test(a_5xx_is_no_better_than_silence),
        cmocka_unit_test(azures_own_4xx_is_settled),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(a_gateways_4xx_proves_nothing),
        cmocka_unit_test(an_upload_is_listed_while_its_witness_is_staged),
        cmocka_unit_test(a_listing_gives_each_parts_last_attempt),
        cmocka_unit_test(a_listing_of_records_leaves_out_directories),
        cmocka_unit_test(an_old_version_is_found_by_its_operation),
        cmocka_unit_test(no_other_name_or_failure_is_taken_for_a_version),
        cmocka_unit_test(a_wrong_clock_is_corrected_once),
        cmocka_unit_test(a_date_has_expired_only_if_azure_says_that_it_is_too_old),
        cmocka_unit_test_teardown(a_sas_that_a_server_quotes_reaches_no_message, reset_environment),
        cmocka_unit_test(the_doctor_is_unsure_of_a_hierarchical_namespace),
        cmocka_unit_test(the_doctor_says_which_setting_to_check),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
