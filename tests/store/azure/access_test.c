/* Each kind of credential on Azurite, and what the doctor says of it. */
#include "support/ledger.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NO_KEY "AZURE_STORAGE_KEY="

static words with_sas(const char *permissions)
{
    return concatenate(NULL,
                       WORDS(NO_KEY, text("AZURE_STORAGE_SAS_TOKEN=%s", account_sas(permissions))));
}

static const char *signature_of(const char *permissions)
{
    const char *signature = strstr(account_sas(permissions), "sig=") + strlen("sig="),
               *longest = "";
    while (*signature) {
        size_t length = strcspn(signature, "%");
        longest = length > strlen(longest) ? text("%.*s", (int)length, signature) : longest;
        signature += length + (signature[length] ? 3 : 0);
    }
    return longest;
}

static void assert_keeps_secret(process *command, const char *secret)
{
    process_wait(command);
    assert_lacks(process_output(command), secret);
    assert_lacks(process_errors(command), secret);
}

static void a_connection_string_is_all_that_it_takes(const fixture *store)
{
    const char *path = claiming_file(1);
    words settings = WORDS("AZURE_STORAGE_ACCOUNT=", NO_KEY, "AZURE_STORAGE_SERVICE_ENDPOINT=",
                           text("AZURE_STORAGE_CONNECTION_STRING=AccountName=" TEST_ACCOUNT
                                ";AccountKey=" TEST_ACCOUNT_KEY ";BlobEndpoint=%s;\r\n",
                                endpoint_url(store)));
    process *upload = start_command(
        upload_arguments(path, WORDS("--store", store->url, "--json", "--verbose")), settings);
    assert_published(upload, path);
    assert_keeps_secret(upload, TEST_ACCOUNT_KEY);
    assert_published_once(store, NAME, path);
}

static void a_sas_uploads_and_is_in_no_log_record_or_message(const fixture *store)
{
    const char *path = claiming_file(1);
    words verbose = upload_arguments(path, WORDS("--verbose", "--max-attempts", "2"));
    process *denied = start_on(store, verbose, with_sas("rl"));
    assert_mentions(assert_escalated(denied, "access_denied"), "permission to write");
    assert_keeps_secret(denied, signature_of("rl"));

    fixture away = {store->url, store->bucket, closed_port()};
    process *lost = start_on(&away, verbose, with_sas("rwl"));
    assert_error(lost, "Unavailable", "store_unreachable", NULL);
    assert_keeps_secret(lost, signature_of("rwl"));

    process *upload = start_on(store, verbose, with_sas("rwl"));
    assert_published(upload, path);
    assert_keeps_secret(upload, signature_of("rwl"));
    assert_lacks(store_get(store, record_name(KEY), NULL), signature_of("rwl"));
    assert_receipt(start_on(store, WORDS("reconcile", "--key", KEY), with_sas("r")), path);
}

static void a_sas_in_a_url_is_refused_and_not_repeated(const fixture *store)
{
    static const char url[] = "https://" TEST_ACCOUNT ".blob.core.windows.net/box?sig=hunter2";
    const char *path = file_with("content");
    const words commands[] = {
        upload_arguments(path, WORDS("--store", url, "--verbose")),
        upload_arguments(path, WORDS("--store", store->url, "--ledger", url)),
        upload_arguments(path, WORDS("--store", "https://example.test/box?sig=hunter2")),
        upload_arguments(path, WORDS("--store", "wasbs://box@example.test?sig=hunter2")),
        upload_arguments(scratch_folder(), WORDS("--store", url, "--set")),
        WORDS("doctor", "--store", url),
        WORDS("doctor", "--store", "box?sv=1&sig=hunter2"),
        WORDS("doctor", "--store", "AccountName=a;accountkey=hunter2"),
        WORDS("reconcile", "--key", KEY, "--store", url, "--json"),
        WORDS("list", url),
        upload_arguments(url, WORDS("--store", store->url, "--json")),
    };
    for (size_t i = 0; i < COUNT(commands); i++) {
        process *command = start_command(commands[i], NULL);
        assert_exit(command, 64);
        assert_keeps_secret(command, "hunter2");
    }
}

static void a_caller_with_a_sas_is_told_that_expiry_takes_the_key(const fixture *store)
{
    die_at_complete(store, file_with(""), false);
    process *reconcile = start_on(store, WORDS("reconcile", "--key", KEY), with_sas("rwl"));
    assert_mentions(assert_error(reconcile, "OutcomeUnknown", "indeterminate", NULL),
                    "account's key");
}

/* Azurite reads a token's claims, and does not check its signature. */
static const char *token_for(const char *audience)
{
    const char *claims = text("{\"aud\": \"%s\", \"iss\": \"https://sts.windows.net/tenant/\", "
                              "\"iat\": 1, \"nbf\": 1, \"exp\": 4102444800}",
                              audience);
    char *encoded = allocate(2 * strlen(claims));
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)claims, (int)strlen(claims));
    for (char *next = encoded; (next = strpbrk(next, "+/"));)
        *next = *next == '+' ? '-' : '_';
    return text("eyJhbGciOiJub25lIn0.%.*s.hunter2", (int)strcspn(encoded, "="), encoded);
}

static words logged_in(const char *token)
{
    const char *folder = scratch_folder(), *az = text("%s/az", folder);
    const char *script = text("#!/bin/sh\necho '{\"accessToken\": \"%s\"}'\n", token);
    write_file(az, script, strlen(script));
    require(chmod(az, 0700) == 0);
    return concatenate(NULL, WORDS(NO_KEY, text("PATH=%s", folder)));
}

static void a_token_uploads_over_tls(const fixture *store)
{
    const char *path = claiming_file(1);
    words arguments = upload_arguments(path, WORDS("--verbose"));
    words settings = logged_in(token_for("https://storage.azure.com"));
    assert_mentions(assert_escalated(start_on(store, arguments, settings), "access_denied"),
                    "certificate");
    trust(store);
    process *stranger = start_on(store, arguments, logged_in(token_for("https://example.test")));
    assert_escalated(stranger, "access_denied");
    assert_keeps_secret(stranger, "hunter2");

    process *upload = start_on(store, arguments, settings);
    assert_published(upload, path);
    assert_keeps_secret(upload, "hunter2");
    assert_holds(store, NAME, path);
}

static void the_doctor_passes_a_sound_container_and_publishes_nothing(const fixture *store)
{
    assert_checks(start_on(store, WORDS("doctor"), NULL),
                  "endpoint:passed credentials:passed clock:passed lifecycle:unsure read:passed "
                  "list:passed conditional_writes:passed ledger:passed head:passed create:passed "
                  "send_part:passed list_parts:passed");
    assert_null(store_get(store, ".nk/doctor", NULL));
}

static void the_doctor_names_a_wrong_key_and_a_missing_container(const fixture *store)
{
    const json_t *checks =
        assert_checks(start_on(store, WORDS("doctor"), WORDS("AZURE_STORAGE_KEY=d3Jvbmc=")),
                      "endpoint:passed credentials:failed");
    assert_contains(string_field(json_array_get(checks, 1), "finding"), "from AZURE_STORAGE_KEY");
    fixture missing = {"az://not-there", store->bucket, store->port};
    process *doctor = start_on(&missing, WORDS("doctor"), NULL);
    assert_outcome(doctor, "failed");
    assert_contains(process_output(doctor), "create the container");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_AZURE(a_connection_string_is_all_that_it_takes),
        ON_AZURE(a_sas_uploads_and_is_in_no_log_record_or_message),
        ON_AZURE(a_sas_in_a_url_is_refused_and_not_repeated),
        ON_AZURE(a_caller_with_a_sas_is_told_that_expiry_takes_the_key),
        FIXTURE_TEST(a_token_uploads_over_tls, AZURE_OVER_TLS, " (Azure)"),
        ON_AZURE(the_doctor_passes_a_sound_container_and_publishes_nothing),
        ON_AZURE(the_doctor_names_a_wrong_key_and_a_missing_container),
    };
    return RUN_TESTS(tests, argv);
}
