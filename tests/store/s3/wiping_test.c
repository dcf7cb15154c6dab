/* No source of S3's credentials leaves them in freed memory. */
#include "cast.h"
#include "store/environment.h"
#include "store/wiping.h"

#include <stdlib.h>

static void a_token_and_a_customer_key_leave_no_copy(void **state)
{
    /* In base64, these bytes begin with SECRET. */
    static const unsigned char key[NK_S3_CUSTOMER_KEY_SIZE] = {0x86, 0xe9, 0xed, 0x7a, 0xbd, 0x80};
    setenv("AWS_SECRET_ACCESS_KEY", LONG_SECRET, 1);
    setenv("AWS_SESSION_TOKEN", LONG_SECRET, 1);
    nk_s3_options options = {NK_S3_OPTIONS_INIT, .customer_key = key};
    expect_no_copy((scene){.options = &options, .script = {FOUND}}, 1);
}

static void a_profile_leaves_no_copy(void **state)
{
    unsetenv("AWS_ACCESS_KEY_ID");
    set_file("AWS_CONFIG_FILE", "[default]\naws_access_key_id = A\naws_secret_access_key = " SECRET
                                "\ns3 =\n  a = b\n  aws_session_token = " LONG_SECRET);
    expect_no_copy((scene){.script = {FOUND}}, 1);
}

static void a_web_identity_and_the_reply_of_sts_leave_no_copy(void **state)
{
    unsetenv("AWS_ACCESS_KEY_ID");
    set_file("AWS_WEB_IDENTITY_TOKEN_FILE", LONG_SECRET);
    setenv("AWS_ROLE_ARN", "r", 1);
    line keys = {"200 OK", STS_KEYS("AssumeRoleWithWebIdentity", LONG_SECRET)};
    expect_no_copy((scene){.also_serves = "AWS_ENDPOINT_URL_STS", .script = {keys, FOUND}}, 2);
}

static void a_container_leaves_no_copy(void **state)
{
    unsetenv("AWS_ACCESS_KEY_ID");
    setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN", LONG_SECRET, 1);
    expect_no_copy((scene){.also_serves = "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                           .script = {{"200 OK", JSON_KEYS(LONG_SECRET)}, FOUND}},
                   2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_token_and_a_customer_key_leave_no_copy, reset_environment),
        cmocka_unit_test_setup(a_profile_leaves_no_copy, reset_environment),
        cmocka_unit_test_setup(a_web_identity_and_the_reply_of_sts_leave_no_copy,
                               reset_environment),
        cmocka_unit_test_setup(a_container_leaves_no_copy, reset_environment),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
