/* Each source of credentials. One scripted server plays the store and the
 * source, so a script has the requests of both in their order. */
#include "cast.h"
#include "store/environment.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define INSTANCE "AWS_EC2_METADATA_SERVICE_ENDPOINT"
#define STS "AWS_ENDPOINT_URL_STS"
#define KEYS(id) "aws_access_key_id = " id "\naws_secret_access_key = hunter2\n"
#define STS_ERROR(code, message)                                                                   \
    "<ErrorResponse><Error><Code>" code "</Code><Message>" message                                 \
    "</Message></Error></ErrorResponse>"

/* Every scene that follows has to serve INSTANCE. */
static void allow_instance(void)
{
    unsetenv("AWS_EC2_METADATA_DISABLED");
    setenv("AWS_METADATA_SERVICE_TIMEOUT", "60", 1);
}

static void set_process(const char *command)
{
    char config[512];
    snprintf(config, sizeof config, "[default]\ncredential_process = %s\n", command);
    set_file("AWS_CONFIG_FILE", config);
}

static void expect_none(scene test, nk_answer answer, size_t request_count, const char *words)
{
    play_expecting(&test, answer, request_count);
    const nk_error *error = test.call.reply.error;
    assert_int_equal(test.call.reply.fate, NK_NOT_SENT);
    assert_true(nk_error_is(error, answer == NK_REFUSED ? NK_REASON_NO_CREDENTIALS
                                                        : NK_REASON_STORE_UNREACHABLE));
    assert_contains(nk_error_message(error), words);
    assert_null(strstr(nk_error_message(error), "hunter2"));
    clear_scene(&test);
}

static void sources_have_an_order(void **state)
{
    nk_s3_options options = {NK_S3_OPTIONS_INIT};
    scene test = READ(.options = &options, .also_serves = CONTAINER, .script = {FOUND});
    set_file("AWS_CONFIG_FILE", "[default]\n" KEYS("CONFIG") "[profile p]\n" KEYS("NAMED"));
    expect_last_signed_by(test, 1, "Credential=CONFIG/");
    set_file("AWS_SHARED_CREDENTIALS_FILE", "[default]\n" KEYS("FILE") "aws_session_token = t");
    expect_last_signed_by(test, 1, "Credential=FILE/");
    expect_last_signed_by(test, 1, "x-amz-security-token:t\r\n");
    setenv("AWS_PROFILE", "p", 1);
    setenv("AWS_ACCESS_KEY_ID", "VARIABLE", 1);
    expect_last_signed_by(test, 1, "Credential=VARIABLE/");
    options.profile = "p";
    expect_last_signed_by(test, 1, "Credential=NAMED/");
    options.access_key_id = options.secret_access_key = "OPTION";
    expect_last_signed_by(test, 1, "Credential=OPTION/");
}

static void a_web_identity_comes_before_a_profiles_keys(void **state)
{
    nk_s3_options options = {NK_S3_OPTIONS_INIT};
    set_file("AWS_WEB_IDENTITY_TOKEN_FILE", "token");
    setenv("AWS_ROLE_ARN", "r", 1);
    set_file("AWS_CONFIG_FILE",
             "[default]\n" KEYS("FILE") "[profile p]\nrole_arn = own\nsource_profile = default");
    expect_last_signed_by(
        READ(.also_serves = STS,
             .script = {{"200 OK", STS_KEYS("AssumeRoleWithWebIdentity", "W")}, FOUND}),
        2, "Credential=W/");
    setenv("AWS_PROFILE", "p", 1);
    expect_last_signed_by(
        READ(.also_serves = STS, .script = {{"200 OK", STS_KEYS("AssumeRole", "R")}, FOUND}), 2,
        "Credential=R/");
    options.profile = "default";
    expect_last_signed_by(READ(.options = &options, .also_serves = STS, .script = {FOUND}), 1,
                          "Credential=FILE/");
}

static void a_token_has_an_older_name(void **state)
{
    set_file("AWS_CONFIG_FILE", "[default]\n" KEYS("A") "aws_security_token = file");
    expect_last_signed_by(READ(.script = {FOUND}), 1, "x-amz-security-token:file\r\n");
    setenv("AWS_ACCESS_KEY_ID", "A", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "B", 1);
    setenv("AWS_SECURITY_TOKEN", "variable", 1);
    expect_last_signed_by(READ(.script = {FOUND}), 1, "x-amz-security-token:variable\r\n");
}

static void having_none_names_what_was_tried(void **state)
{
    static const char *const tried[] = {"AWS_ACCESS_KEY_ID", "/.aws/credentials",
                                        "AWS_WEB_IDENTITY", "AWS_CONTAINER",
                                        "AWS_EC2_METADATA_DISABLED"};
    for (size_t i = 0; i < NK_COUNT(tried); i++)
        expect_none(READ(), NK_REFUSED, 0, tried[i]);
    allow_instance();
    expect_none(READ(.also_serves = INSTANCE, .twist = NOBODY_LISTENS), NK_REFUSED, 0,
                "did not answer");
}

static void a_profile_that_cannot_be_used_says_why(void **state)
{
    static const char *const cases[][2] = {
        {"[default]\nsso_session = s", "SSO, which nk lacks"},
        {"[default]\nsso_start_url = s", "export-credentials --profile default"},
        {"[default]\nrole_arn = r\nsource_profile = p\nmfa_serial = m", "MFA"},
        {"[default]\nrole_arn = r", "needs one of source_profile"},
        {"[default]\nrole_arn = r\nsource_profile = p", "profile p: it does not exist"},
        {"[default]\nrole_arn = r\nsource_profile = p\n[profile p]", "profile p: it has none"},
        {"[default]\nrole_arn = r\nsource_profile = default", "circle"},
        {"[default]\nrole_arn = r\ncredential_source = x", "not Environment"},
        {"[default]\nrole_arn = r\ncredential_source = Environment",
         "AWS_ACCESS_KEY_ID is not set"},
        {"[default]\nweb_identity_token_file = f", "names a role"},
        {"[default]\naws_secret_access_key = hunter2", "aws_access_key_id is not set"},
        {"[default]\n" KEYS("A") " more", "aws_secret_access_key has a line break"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        set_file("AWS_CONFIG_FILE", cases[i][0]);
        expect_none(READ(.also_serves = CONTAINER), NK_REFUSED, 0, cases[i][1]);
    }
}

static void roles_are_assumed_from_the_source_on(void **state)
{
    set_file("AWS_CONFIG_FILE",
             "[default]\nregion = eu-west-1\nrole_arn = arn:outer\nsource_profile = p\n"
             "external_id = a&b\nduration_seconds = 900\nrole_session_name = me\n"
             "[profile p]\nrole_arn = arn:inner\nsource_profile = q\n[profile q]\n" KEYS("A"));
    scene test = READ(.also_serves = STS, .script = {{"200 OK", STS_KEYS("AssumeRole", "B")},
                                                     {"200 OK", STS_KEYS("AssumeRole", "C")},
                                                     FOUND});
    play_expecting(&test, NK_OK, 3);
    assert_contains(test.requests[0], "Credential=A/");
    assert_contains(test.requests[0], "/eu-west-1/sts/");
    assert_contains(test.requests[0], "RoleArn=arn%3Ainner");
    assert_contains(test.requests[1], "x-amz-security-token:token-B");
    assert_contains(test.requests[1],
                    "\r\n\r\nAction=AssumeRole&Version=2011-06-15&RoleArn=arn%3Aouter"
                    "&RoleSessionName=me&DurationSeconds=900&ExternalId=a%26b");
    assert_contains(test.requests[2], "Credential=C/");
    clear_scene(&test);
}

static void sts_corrects_the_clock_too(void **state)
{
    set_file("AWS_CONFIG_FILE", "[default]\nrole_arn = r\nsource_profile = default\n" KEYS("A"));
    expect_last_signed_by(READ(.script = {LATE, {"200 OK", STS_KEYS("AssumeRole", "B")}, FOUND}), 3,
                          "Credential=B/20991231/");
}

static void a_web_identity_is_traded_unsigned(void **state)
{
    set_file("AWS_WEB_IDENTITY_TOKEN_FILE", "hunter2+\r\n");
    setenv("AWS_ROLE_ARN", "r", 1);
    scene test = READ(.also_serves = STS,
                      .script = {{"200 OK", STS_KEYS("AssumeRoleWithWebIdentity", "W")}, FOUND});
    play_expecting(&test, NK_OK, 2);
    assert_string_equal(strstr(test.requests[0], "Action="),
                        "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=r"
                        "&RoleSessionName=nk&WebIdentityToken=hunter2%2B");
    assert_null(strstr(test.requests[0], "authorization"));
    assert_contains(test.requests[1], "Credential=W/");
    clear_scene(&test);

    expect_none(READ(.also_serves = STS,
                     .script = {{"400 x", STS_ERROR("InvalidIdentityToken", "hunter2+")}}),
                NK_REFUSED, 1, "InvalidIdentityToken");
    expect_none(READ(.also_serves = STS, .script = {{"400 x", STS_ERROR("Throttling", "Slow.")}}),
                NK_TRANSIENT, 1, "Throttling: Slow.");
    expect_none(READ(.also_serves = STS, .script = {{"200 OK", "<Assume"}}), NK_TRANSIENT, 1,
                "cut short");
}

static void a_container_is_asked_with_its_token_and_no_proxy(void **state)
{
    setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN", "variable", 1);
    scene test = READ(.also_serves = CONTAINER, .script = {GIVES("A"), FOUND});
    play_expecting(&test, NK_OK, 2);
    assert_contains(test.requests[0], "authorization:variable\r\n");
    assert_contains(test.requests[1], "x-amz-security-token:token-A\r\n");
    clear_scene(&test);

    set_file("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "file\n");
    setenv("http_proxy", "odd://127.0.0.1", 1);
    test = READ(.also_serves = CONTAINER, .script = {GIVES("A")});
    play_expecting(&test, NK_TRANSIENT, 1);
    assert_contains(test.requests[0], "authorization:file\r\n");
    clear_scene(&test);
}

static void a_containers_faults_are_told_apart(void **state)
{
    expect_none(READ(.also_serves = CONTAINER, .script = {{"500 x", ""}}), NK_TRANSIENT, 1,
                "HTTP 500");
    expect_none(READ(.also_serves = CONTAINER, .script = {{"302 x\r\nLocation: /b", ""}}),
                NK_REFUSED, 1, "HTTP 302");
    expect_none(READ(.also_serves = CONTAINER, .script = {{"200 OK", "{hunter2"}}), NK_REFUSED, 1,
                "JSON");
    setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN", "hunter2\r\nx: y", 1);
    expect_none(READ(.also_serves = CONTAINER), NK_REFUSED, 0, "control character");
}

static void an_instance_is_asked_with_a_session(void **state)
{
    allow_instance();
    scene test = READ(.also_serves = INSTANCE,
                      .script = {{"200 OK", "pass"}, {"200 OK", "my+role\n"}, GIVES("I"), FOUND});
    play_expecting(&test, NK_OK, 4);
    assert_contains(test.requests[0], "PUT /latest/api/token HTTP");
    assert_contains(test.requests[0], "x-aws-ec2-metadata-token-ttl-seconds:");
    assert_contains(test.requests[1], "GET /latest/meta-data/iam/security-credentials/ HTTP");
    assert_contains(test.requests[2], "/security-credentials/my+role HTTP");
    assert_contains(test.requests[2], "x-aws-ec2-metadata-token:pass\r\n");
    assert_contains(test.requests[3], "Credential=I/");
    clear_scene(&test);

    setenv("http_proxy", "odd://127.0.0.1", 1);
    expect_none(READ(.also_serves = INSTANCE, .script = {{"200 OK", "pass"}, {"404 x", ""}}),
                NK_REFUSED, 2, "no role");
}

static void a_command_is_split_and_not_expanded(void **state)
{
    set_process(
        "printf  '{\"Version\":1,\"AccessKeyId\":\"%s|%s|%s|%s\",\"SecretAccessKey\":\"s\"}' "
        "$HOME a\\ b '' \"c 'd'\"e");
    expect_last_signed_by(READ(.script = {FOUND}), 1, "Credential=$HOME|a b||c 'd'e/");
}

static void a_process_that_fails_says_how(void **state)
{
    static const char *const cases[][2] = {
        {"/dev/null/program hunter2", "cannot start its program"},
        {"sh -c 'echo hunter2; exit 3'", "status 3"},
        {"sh -c 'kill $$'", "signal 15"},
        {"echo 'hunter2", "not closed"},
        {"echo hunter2", "not a JSON object"},
        {"cat", "not a JSON object"},
        {"yes hunter2", "bytes or more"},
        {"echo '{\"AccessKeyId\":\"A\",\"SecretAccessKey\":\"hunter2\"}'", "Version"},
        {"echo '{\"AccessKeyId\":\"A\",\"SecretAccessKey\":\"B\",\"Expiration\":\"x\"}'",
         "Expiration"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        set_process(cases[i][0]);
        expect_none(READ(), NK_REFUSED, 0, cases[i][1]);
    }
}

static pid_t await_pid(const char *path)
{
    char digits[32] = "";
    while (!strchr(digits, '\n')) {
        usleep(1000);
        FILE *file = fopen(path, "r");
        assert_non_null(file);
        fgets(digits, sizeof digits, file);
        fclose(file);
    }
    return (pid_t)strtol(digits, NULL, 10);
}

static void closing_kills_a_process_that_hangs(void **state)
{
    set_file("PID_FILE", "");
    set_process("sh -c 'echo $$ >\"$PID_FILE\"; exec sleep 1000'");
    setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1", 1);
    nk_client *client;
    nk_op *op;
    assert_null(nk_client_open(&client, "s3://bucket", NULL));
    assert_null(nk_reconcile_start(client, "key", NULL, &op));
    pid_t pid = await_pid(getenv("PID_FILE"));
    assert_null(nk_client_close(client));
    nk_op_release(op);
    assert_true(kill(pid, 0) != 0 && errno == ESRCH);
}

static nk_error *provide_in_turn(void *context, nk_s3_keys *keys)
{
    char id[] = {(*(char *)context)++, '\0'};
    return nk_s3_keys_set(keys, id, "hunter2", "token", 0);
}

static nk_error *provide_error(void *context, nk_s3_keys *keys)
{
    nk_kind kind = *(nk_kind *)context;
    return kind ? nk_job_error(kind, "the vault is shut") : NULL;
}

static void a_provider_is_asked_again_when_its_token_expires(void **state)
{
    char next = 'A';
    nk_s3_options options = {NK_S3_OPTIONS_INIT, .provider = provide_in_turn,
                             .provider_context = &next};
    setenv("AWS_ACCESS_KEY_ID", "VARIABLE", 1);
    expect_last_signed_by(
        READ(.options = &options, .twist = THEN_ANOTHER, .script = {EXPIRED, FOUND, FOUND}), 3,
        "Credential=B/");
    expect_last_signed_by((scene){.call = sample_call(NK_HEAD),
                                  .options = &options,
                                  .script = {{"400 x", ""}, {WITH_ETAG, ""}}},
                          2, "Credential=D/");
    scene test = READ(.options = &options, .script = {EXPIRED, EXPIRED});
    play_expecting(&test, NK_REFUSED, 2);
    clear_scene(&test);
}

static void a_providers_error_keeps_its_words(void **state)
{
    nk_kind kind = NK_UNAVAILABLE;
    nk_s3_options options = {NK_S3_OPTIONS_INIT, .provider = provide_error,
                             .provider_context = &kind};
    expect_none(READ(.options = &options), NK_TRANSIENT, 0, "the vault is shut");
    kind = NK_OUTCOME_UNKNOWN;
    expect_none(READ(.options = &options), NK_REFUSED, 0, "the vault is shut");
    kind = 0;
    expect_none(READ(.options = &options), NK_REFUSED, 0, "nk_s3_keys_set");
}

#define TEST(name) cmocka_unit_test_setup(name, without_keys)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sources_have_an_order),
        TEST(a_web_identity_comes_before_a_profiles_keys),
        TEST(a_token_has_an_older_name),
        TEST(having_none_names_what_was_tried),
        TEST(a_profile_that_cannot_be_used_says_why),
        TEST(roles_are_assumed_from_the_source_on),
        TEST(sts_corrects_the_clock_too),
        TEST(a_web_identity_is_traded_unsigned),
        TEST(a_container_is_asked_with_its_token_and_no_proxy),
        TEST(a_containers_faults_are_told_apart),
        TEST(an_instance_is_asked_with_a_session),
        TEST(a_command_is_split_and_not_expanded),
        TEST(a_process_that_fails_says_how),
        TEST(closing_kills_a_process_that_hangs),
        TEST(a_provider_is_asked_again_when_its_token_expires),
        TEST(a_providers_error_keeps_its_words),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
