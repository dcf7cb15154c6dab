/* The doctor's check that no lifecycle rule takes records away: on a real MinIO, and from scripted
 * replies for what only Amazon has. */
#include "cast.h"

#include "base/memory.h"
#include "http/syntax.h"
#include "support/answers.h"
#include "support/client.h"

#include <nk/job.h>

#define RULES(rules) "<LifecycleConfiguration>" rules "</LifecycleConfiguration>"
#define RULE(status, terms) "<Rule><ID>old-logs</ID><Status>" status "</Status>" terms "</Rule>"
#define UNDER(prefix) "<Filter><Prefix>" prefix "</Prefix></Filter>"
#define EXPIRES "<Expiration><Days>30</Days></Expiration>"
#define MOVES_TO(class)                                                                            \
    "<Transition><Days>30</Days><StorageClass>" class "</StorageClass></Transition>"
#define BACKSTOP                                                                                   \
    "<Rule><Status>Enabled</Status><AbortIncompleteMultipartUpload><DaysAfterInitiation>7</"       \
    "DaysAfterInitiation></AbortIncompleteMultipartUpload></Rule>"

/* Takes the checks. A failure has to name the rule. */
static void expect_grade(nk_checks *checks, nk_grade grade)
{
    nk_check found = checks->items[checks->count - 1];
    bool is_lifecycle = equal(found.name, "lifecycle");
    const char *finding = text("%s", found.finding);
    nk_checks_clear(checks);
    check(is_lifecycle && found.grade == grade, "grade %d: %s", found.grade, finding);
    require(grade != NK_FAILED ||
            (strstr(finding, "\"old-logs\"") && strstr(finding, ".nk/keys/")));
}

static void close_store(void *store)
{
    ((nk_store *)store)->kind->close(store);
}

static void expect_on_minio(const fixture *bucket, const char *rules, bool holds_records,
                            nk_grade grade)
{
    describe_case(rules);
    char md5[NK_MD5_BASE64_SIZE];
    require(nk_md5_base64(rules, strlen(rules), md5));
    bucket_request(bucket->bucket, "PUT", "", "lifecycle=", rules, text("Content-MD5: %s", md5));

    nk_client *client = open_client(bucket, NULL);
    nk_store *store;
    assert_ok(nk_store_open(&store, text("%s/logs", bucket->url), NULL));
    defer(close_store, store);
    nk_checks checks = {0};
    nk_call call = {NK_EXAMINE, "", .examine = {&checks, holds_records}};
    nk_op *op;
    assert_ok(nk_client_start(client, store->kind->call(store, &call), NULL, &op));
    nk_op_wait(op, NK_FOREVER);
    assert_ok(nk_op_result(op, NULL));
    nk_op_release(op);
    assert_int_equal(call.reply.answer, NK_OK);
    expect_grade(&checks, grade);
}

static void a_rule_that_expires_records_fails(const fixture *store)
{
    static const char *const rules[] = {
        RULES(RULE("Enabled", "<Filter></Filter>" EXPIRES)),
        RULES(RULE("Enabled", UNDER("lo") EXPIRES)),
        RULES(RULE("Enabled", UNDER("logs/.nk/keys/") EXPIRES)),
        RULES(RULE("Enabled", UNDER("logs/.nk/keys/a") EXPIRES)),
        RULES(RULE("Enabled", "<Prefix>logs/</Prefix>" EXPIRES)),
        RULES(RULE("Enabled",
                   UNDER("logs/") "<Expiration><Date>2099-01-01T00:00:00Z</Date></Expiration>")),
    };
    for (size_t i = 0; i < COUNT(rules); i++)
        expect_on_minio(store, rules[i], true, NK_FAILED);
}

static void a_rule_that_spares_records_passes(const fixture *store)
{
    static const char *const rules[] = {
        RULES(RULE("Disabled", UNDER("logs/") EXPIRES)),
        RULES(RULE("Enabled", UNDER("logs/2026/") EXPIRES)),
        RULES(RULE("Enabled", UNDER(".nk/") EXPIRES)),
        RULES(RULE("Enabled", "<Prefix>other/</Prefix>" EXPIRES)),
        RULES(RULE("Enabled", "<Filter><Tag><Key>a</Key><Value>b</Value></Tag></Filter>" EXPIRES)),
        RULES(RULE("Enabled", "<Filter><And><Prefix>logs/</Prefix><Tag><Key>a</Key><Value>b</"
                              "Value></Tag></And></Filter>" EXPIRES)),
        RULES(RULE("Enabled", UNDER("logs/") "<NoncurrentVersionExpiration><NoncurrentDays>1</"
                                             "NoncurrentDays></NoncurrentVersionExpiration>")),
        RULES(RULE("Enabled", UNDER("logs/") "<Expiration><ExpiredObjectDeleteMarker>true</"
                                             "ExpiredObjectDeleteMarker></Expiration>")),
    };
    for (size_t i = 0; i < COUNT(rules); i++)
        expect_on_minio(store, rules[i], true, NK_PASSED);
}

static void a_store_without_records_may_expire_anything(const fixture *store)
{
    expect_on_minio(store, RULES(RULE("Enabled", UNDER("logs/") EXPIRES)), false, NK_PASSED);
}

static void expect_from_reply(line reply, bool holds_records, nk_grade grade)
{
    describe_case(reply.body);
    nk_checks checks = {0};
    scene test = {.call = {NK_EXAMINE, "", .examine = {&checks, holds_records}}, .script = {reply}};
    play_expecting(&test, NK_OK, 1);
    clear_scene(&test);
    expect_grade(&checks, grade);
}

#define EXPECT(grade, terms)                                                                       \
    expect_from_reply((line){"200 OK", RULES(BACKSTOP RULE("Enabled", terms))}, true, grade)

static void only_a_class_that_needs_restoring_fails(void **state)
{
    EXPECT(NK_FAILED, MOVES_TO("GLACIER"));
    EXPECT(NK_FAILED, MOVES_TO("STANDARD_IA") MOVES_TO("DEEP_ARCHIVE"));
    EXPECT(NK_PASSED, MOVES_TO("STANDARD_IA") MOVES_TO("GLACIER_IR"));
    EXPECT(NK_PASSED, UNDER("prefix/data/") MOVES_TO("GLACIER"));
}

static void a_size_spares_records_only_if_none_can_reach_it(void **state)
{
    EXPECT(NK_FAILED, "<Filter><ObjectSizeLessThan>9999</ObjectSizeLessThan></Filter>" EXPIRES);
    EXPECT(NK_FAILED, "<Filter><ObjectSizeGreaterThan>1</ObjectSizeGreaterThan></Filter>" EXPIRES);
    EXPECT(NK_PASSED,
           "<Filter><ObjectSizeGreaterThan>16777216</ObjectSizeGreaterThan></Filter>" EXPIRES);
}

static void rules_that_cannot_be_read_may_expire_records(void **state)
{
    line denied = {"403 x\r\nServer: MinIO", S3_ERROR("AccessDenied")};
    expect_from_reply(denied, true, NK_UNSURE);
    expect_from_reply(denied, false, NK_PASSED);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest real[] = {
        ON_S3(a_rule_that_expires_records_fails),
        ON_S3(a_rule_that_spares_records_passes),
        ON_S3(a_store_without_records_may_expire_anything),
    };
    const struct CMUnitTest scripted[] = {
        cmocka_unit_test_teardown(only_a_class_that_needs_restoring_fails, scope_end),
        cmocka_unit_test_teardown(a_size_spares_records_only_if_none_can_reach_it, scope_end),
        cmocka_unit_test_teardown(rules_that_cannot_be_read_may_expire_records, scope_end),
    };
    /* The scripted ones come last, since they empty the environment. */
    bool failed = RUN_TESTS(real, argv);
    return cmocka_run_group_tests(scripted, start_loop, stop_loop) != 0 || failed;
}
