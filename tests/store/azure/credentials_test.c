/* Each source of tokens. One scripted server plays the store and the source, so a script has the
 * requests of both in their order. */
#include "cast.h"
#include "store/environment.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define EXPIRED ((line){AZURE_ERROR(401, "InvalidAuthenticationInfo")})
#define NO_IDENTITY ((line){"400 x", "{\"error_description\": \"Identity not found\"}"})

/* No other az is on the path. */
static void install_az(const char *script)
{
    char text[512];
    snprintf(text, sizeof text, "#!/bin/sh\n%s\n", script);
    const char *path = scratch_file("az", text);
    assert_int_equal(chmod(path, 0700), 0);
    snprintf(text, sizeof text, "%.*s", (int)(strrchr(path, '/') - path), path);
    setenv("PATH", text, 1);
}

static int reset(void **state)
{
    return without_keys(state) || setenv("PATH", "/dev/null", 1);
}

static void register_application(void)
{
    setenv("AZURE_TENANT_ID", "the/tenant", 1);
    setenv("AZURE_CLIENT_ID", "the-client", 1);
}

static void expect_none(scene test, nk_answer answer, size_t request_count, const char *words)
{
    play_expecting(&test, answer, request_count);
    assert_int_equal(test.call.reply.fate, NK_NOT_SENT);
    const char *message = nk_error_message(test.call.reply.error);
    assert_contains(message, words);
    assert_null(strstr(message, "hunter2"));
    clear_scene(&test);
}

static void a_client_secret_is_exchanged_once_for_many_calls(void **state)
{
    register_application();
    setenv("AZURE_CLIENT_SECRET", "hunter2&=\r\n", 1);
    scene test = READ(.also_serves = AUTHORITY, .twist = WITH_ANOTHER,
                      .script = {GIVES("first"), FOUND, FOUND});
    play_expecting(&test, NK_OK, 3);
    assert_contains(test.requests[0], "POST /the%2Ftenant/oauth2/v2.0/token HTTP");
    assert_string_equal(strstr(test.requests[0], "grant_type="),
                        "grant_type=client_credentials&client_id=the-client&scope=https%3A%2F%2F"
                        "storage.azure.com%2F.default&client_secret=hunter2%26%3D");
    assert_contains(test.requests[2], "authorization:Bearer first\r\n");
    clear_scene(&test);
}

static void a_workload_shows_the_token_in_its_file(void **state)
{
    register_application();
    set_file("AZURE_FEDERATED_TOKEN_FILE", "a.b.c\r\n");
    scene test = READ(.also_serves = AUTHORITY, .script = {GIVES("first"), FOUND});
    play_expecting(&test, NK_OK, 2);
    assert_string_equal(strstr(test.requests[0], "jwt-bearer"),
                        "jwt-bearer&client_assertion=a.b.c");
    assert_contains(test.requests[1], "Bearer first");
    clear_scene(&test);
}

static void a_host_gives_its_managed_identity(void **state)
{
    setenv("IDENTITY_HEADER", "hunter2", 1);
    scene test = READ(.also_serves = "IDENTITY_ENDPOINT", .script = {GIVES("first"), FOUND});
    play_expecting(&test, NK_OK, 2);
    assert_contains(test.requests[0],
                    "?api-version=2019-08-01&resource=https%3A%2F%2Fstorage.azure.com HTTP");
    assert_contains(test.requests[0], "x-identity-header:hunter2\r\n");
    assert_null(strstr(test.requests[1], "hunter2"));
    clear_scene(&test);
}

static void a_machine_gives_its_managed_identity_past_any_proxy(void **state)
{
    setenv("AZURE_CLIENT_ID", "the-client", 1);
    scene test = READ(.also_serves = INSTANCE, .script = {GIVES("first"), FOUND});
    play_expecting(&test, NK_OK, 2);
    assert_contains(test.requests[0],
                    "GET /metadata/identity/oauth2/token?api-version=2018-02-01&"
                    "resource=https%3A%2F%2Fstorage.azure.com&client_id=the-client");
    assert_contains(test.requests[0], "metadata:true\r\n");
    clear_scene(&test);

    setenv("http_proxy", "http://127.0.0.1:1", 1);
    scene proxied = READ(.also_serves = INSTANCE, .script = {GIVES("first"), FOUND});
    play(&proxied);
    assert_contains(proxied.requests[0], "GET /metadata/");
    clear_scene(&proxied);
}

static void the_az_command_is_asked_where_the_machine_has_no_identity(void **state)
{
    install_az("echo \"{\\\"accessToken\\\": \\\"$*\\\", \\\"expires_on\\\": 4102444800}\"");
    static const char bearer[] =
        "Bearer account get-access-token --output json --resource https://storage.azure.com\r\n";
    expect_last_signed_by(READ(.script = {FOUND}), 1, bearer);
    expect_last_signed_by(READ(.also_serves = INSTANCE, .script = {NO_IDENTITY, FOUND}), 2, bearer);
    setenv("AZURE_TOKEN_CREDENTIALS", "Dev", 1);
    setenv("AZURE_CLIENT_SECRET", "hunter2", 1);
    expect_last_signed_by(READ(.also_serves = INSTANCE, .script = {FOUND}), 1, bearer);
}

static void a_source_that_fails_is_not_passed_over(void **state)
{
    install_az("echo '{\"accessToken\": \"someone else\"}'");
    expect_none(READ(.also_serves = INSTANCE, .script = {{"503 x", ""}}), NK_TRANSIENT, 1,
                "from the instance metadata service: it answered HTTP 503");
    scene renewing =
        READ(.also_serves = INSTANCE, .script = {GIVES("first"), EXPIRED, NO_IDENTITY});
    play_expecting(&renewing, NK_REFUSED, 3);
    clear_scene(&renewing);

    setenv("AZURE_CLIENT_SECRET", "hunter2", 1);
    expect_none(READ(), NK_REFUSED, 0, "from AZURE_CLIENT_SECRET: AZURE_TENANT_ID is not set");
    setenv("AZURE_TENANT_ID", "tenant", 1);
    expect_none(READ(), NK_REFUSED, 0, "AZURE_CLIENT_ID is not set");
    register_application();
    expect_none(READ(.also_serves = AUTHORITY,
                     .script = {{"401 x", "{\"error_description\": \"AADSTS1: No.\\r\\nTrace\"}"}}),
                NK_REFUSED, 1, "HTTP 401: AADSTS1: No.");
    expect_none(READ(.also_serves = AUTHORITY,
                     .script = {{"401 x", "{\"error_description\": \"hunter2 is wrong\"}"}}),
                NK_REFUSED, 1, "HTTP 401");
    expect_none(READ(.also_serves = AUTHORITY, .script = {{"200 OK", "access_token=hunter2"}}),
                NK_REFUSED, 1, "not JSON with an access_token");
}

static void with_no_source_the_error_names_them_all(void **state)
{
    expect_none(READ(.also_serves = INSTANCE, .script = {NO_IDENTITY}), NK_REFUSED, 1,
                "AZURE_FEDERATED_TOKEN_FILE, the instance metadata service (it answered HTTP 400: "
                "Identity not found), or the az command");
    setenv("AZURE_TOKEN_CREDENTIALS", "WorkloadIdentityCredential", 1);
    expect_none(READ(), NK_REFUSED, 0, "the source that it selects is not set up");
    setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential", 1);
    install_az("echo hunter2");
    expect_none(READ(), NK_REFUSED, 0, "the az command: its answer is not JSON");
    setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential", 1);
    setenv("AZURE_CLIENT_SECRET", "hunter2", 1);
    expect_none(READ(.also_serves = INSTANCE, .script = {NO_IDENTITY}), NK_REFUSED, 1,
                "no credentials from the instance metadata service");
}

static void sources_that_nk_lacks_are_named(void **state)
{
    setenv("IDENTITY_ENDPOINT", "http://127.0.0.1:1", 1);
    expect_none(READ(), NK_REFUSED, 0, "Azure Arc");
    setenv("AZURE_CLIENT_CERTIFICATE_PATH", "/dev/null", 1);
    expect_none(READ(), NK_REFUSED, 0, "nk takes no certificate");
}

static void a_token_is_renewed_before_it_expires(void **state)
{
    line lasting = {"200 OK", "{\"access_token\": \"first\", \"expires_on\": \"2524651320\"}"};
    line two_minutes_before = {
        "403 x" FROM_AZURE "\r\nx-ms-error-code: AuthenticationFailed" IN_THE_YEAR("2050"), ""};
    expect_last_signed_by(READ(.also_serves = INSTANCE,
                               .script = {lasting, two_minutes_before, GIVES("second"), FOUND}),
                          4, "Bearer second");
}

static void a_token_that_azure_refuses_is_renewed_once(void **state)
{
    expect_last_signed_by(
        READ(.also_serves = INSTANCE, .script = {GIVES("first"), EXPIRED, GIVES("second"), FOUND}),
        4, "Bearer second");
    scene test = READ(.also_serves = INSTANCE,
                      .script = {GIVES("first"), EXPIRED, GIVES("second"), EXPIRED});
    play_expecting(&test, NK_REFUSED, 4);
    assert_contains(nk_error_message(test.call.reply.error), "have expired");
    clear_scene(&test);
}

#define TEST(function) cmocka_unit_test_setup(function, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_client_secret_is_exchanged_once_for_many_calls),
        TEST(a_workload_shows_the_token_in_its_file),
        TEST(a_host_gives_its_managed_identity),
        TEST(a_machine_gives_its_managed_identity_past_any_proxy),
        TEST(the_az_command_is_asked_where_the_machine_has_no_identity),
        TEST(a_source_that_fails_is_not_passed_over),
        TEST(with_no_source_the_error_names_them_all),
        TEST(sources_that_nk_lacks_are_named),
        TEST(a_token_is_renewed_before_it_expires),
        TEST(a_token_that_azure_refuses_is_renewed_once),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
