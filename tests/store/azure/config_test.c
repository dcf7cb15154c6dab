/* URLs, settings, names and an object's options. Nothing here makes a request. */
#include "http/check.h"
#include "store/environment.h"

#include "base/error.h"
#include "base/memory.h"
#include "store/azure/config.h"
#include "store/store.h"
#include <nk/s3.h>

#include <stdlib.h>

#define CONNECTION "AZURE_STORAGE_CONNECTION_STRING"
#define KEY "aHVudGVyMg==" /* hunter2 */
#define ORIGIN "https://account.blob.core.windows.net"

static nk_client_options options;

static int reset(void **state)
{
    options = (nk_client_options){NK_CLIENT_OPTIONS_INIT};
    return reset_environment(state);
}

static nk_azure_config load(const char *url)
{
    nk_azure_config config = {0};
    nk_error *error = nk_azure_config_load(&config, url, &options);
    if (error)
        fail_msg("%s: %s", url, nk_error_message(error));
    return config;
}

static void expect_error(nk_error *error, const char *reason, const char *cause)
{
    if (!error)
        fail_msg("It was taken in spite of: %s", cause);
    assert_contains(nk_error_message(error), cause);
    assert_string_equal(nk_error_reason(error), reason);
    assert_null(strstr(nk_error_message(error), "hunter2"));
    assert_null(strstr(nk_error_message(error), "aHVudGVy"));
    nk_error_free(error);
}

static void expect_refusal(const char *url, const char *reason, const char *cause)
{
    nk_store *store;
    expect_error(nk_store_open(&store, url, &options), reason, cause);
    assert_null(store);
}

static void all_spellings_are_one_store(void **state)
{
    static const char *const urls[] = {
        "az://box/a b/é",
        "AZ://box/a b/é//",
        "az://box@account/a b/é",
        "abfs://box@account.dfs.core.windows.net/a b/é",
        "abfss://box@Account.DFS.core.windows.net/a b/é/",
        "https://account.blob.core.windows.net/box/a%20b/%C3%A9",
        "HTTPS://account.dfs.core.windows.net/box/a b/é/",
    };
    for (size_t i = 0; i < NK_COUNT(urls); i++) {
        nk_azure_config config = load(urls[i]);
        assert_string_equal(config.label.data, "az://box/a b/é");
        assert_string_equal(config.address.data, "az://box@account/a b/é");
        assert_string_equal(config.prefix.data, "a b/é/");
        assert_string_equal(config.origin.data, ORIGIN);
        nk_azure_config_clear(&config);
    }
}

static void a_url_may_name_the_account_and_its_cloud(void **state)
{
    unsetenv("AZURE_STORAGE_ACCOUNT");
    nk_azure_config config = load("abfss://box@other.dfs.core.chinacloudapi.cn");
    assert_string_equal(config.origin.data, "https://other.blob.core.chinacloudapi.cn");
    assert_int_equal(config.prefix.length, 0);
    nk_azure_config_clear(&config);
    expect_refusal("az://box", "invalid_option", "set AZURE_STORAGE_ACCOUNT");
}

static void bad_urls_name_their_fault(void **state)
{
    static const char *const cases[][2] = {
        {"az://", "container name in the store's URL is missing"},
        {ORIGIN, "container name in the store's URL is missing"},
        {"az://Box", "only lowercase letters"},
        {"az://bo", "3 to 63"},
        {"az://b--x", "each side of a hyphen"},
        {"az://-box", "each side of a hyphen"},
        {"az://box-", "each side of a hyphen"},
        {"az://box/a/../b", "prefix"},
        {"az://box/a./b", "ends in a dot"},
        {"az://box/a\\b", "backslash"},
        {ORIGIN "/box/a%2F..%2Fb", "prefix"},
        {"az://box@other", "names the account other, and the environment another"},
        {"abfss://box@account.example.com", "not like ACCOUNT.dfs.core.windows.net"},
        {ORIGIN "/box?sv=1&sig=hunter2", "put a SAS in AZURE_STORAGE_SAS_TOKEN"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++)
        expect_refusal(cases[i][0], "invalid_option", cases[i][1]);
}

static void google_is_said_not_to_be_supported(void **state)
{
    expect_refusal("gs://bucket/prefix", "invalid_option", "not supported");
}

static void a_connection_string_is_read_however_it_was_saved(void **state)
{
    static const char *const strings[] = {
        "DefaultEndpointsProtocol=https;AccountName=mine;AccountKey=" KEY
        ";EndpointSuffix=core.windows.net",
        "AccountKey=" KEY ";AccountName=mine;",
        "\xEF\xBB\xBF"
        "AccountName=mine;AccountKey=" KEY "\r\n",
        "\"AccountName=mine;AccountKey=" KEY "\"",
        " accountname = Mine ;; ACCOUNTKEY = '" KEY "' ; ",
        "AccountName=mine;\r\n\r\nAccountKey=" KEY ";\r\nQueueEndpoint=https://elsewhere\r\n",
        "AccountName=mine\nAccountKey=" KEY "\nAccountName=mine",
        ("BlobEndpoint=https://mine.blob.core.windows.net/;AccountKey=" KEY),
    };
    for (size_t i = 0; i < NK_COUNT(strings); i++) {
        setenv(CONNECTION, strings[i], 1);
        nk_azure_config config = load("az://box");
        assert_string_equal(config.account.data, "mine");
        assert_string_equal(config.origin.data, "https://mine.blob.core.windows.net");
        assert_int_equal(config.key.length, 7);
        assert_memory_equal(config.key.data, "hunter2", 7);
        nk_azure_config_clear(&config);
    }
}

static void a_bad_connection_string_names_its_fault_and_no_secret(void **state)
{
    static const char *const cases[][3] = {
        {"AccountName=mine;hunter2", "invalid_option", "not like Name=value"},
        {"AccountName=a;AccountName=b", "invalid_option", "two values for AccountName"},
        {"AccountKey=" KEY, "invalid_option", "nothing names the storage account"},
        {"AccountName=a/b;AccountKey=" KEY, "invalid_option", "name of the storage account"},
        {"AccountName=mine;AccountKey=aHVudGVyMg", "no_credentials", "cut short"},
        {"AccountName=mine;AccountKey=aHVudGVyMg=!", "no_credentials", "not base64"},
        {"AccountName=mine;SharedAccessSignature=sv=hunter2", "no_credentials", "has no sig="},
        {"AccountName=mine;BlobEndpoint=http://example.com", "invalid_option", "https://"},
        {"BlobEndpoint=https://mine.example.com/?sig=hunter2", "invalid_option", "blob endpoint"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        setenv(CONNECTION, cases[i][0], 1);
        expect_refusal("az://box", cases[i][1], cases[i][2]);
    }
}

static void a_sas_is_taken_as_the_portal_or_the_az_command_gives_it(void **state)
{
    static const char *const tokens[] = {
        "se=2030-01-01T00%3A00Z&sig=a%2Bb%3D",
        "?se=2030-01-01T00%3A00Z&sig=a%2Bb%3D\r\n",
        "\"se=2030-01-01T00:00Z&sig=a+b%3D\"",
        ORIGIN "/box?se=2030-01-01T00%3A00Z&sig=a%2Bb%3D",
    };
    unsetenv("AZURE_STORAGE_KEY");
    for (size_t i = 0; i < NK_COUNT(tokens); i++) {
        setenv("AZURE_STORAGE_SAS_TOKEN", tokens[i], 1);
        nk_azure_config config = load("az://box");
        assert_string_equal(config.sas.data, tokens[0]);
        nk_azure_config_clear(&config);
    }
}

static void expect_account(const char *account, const char *origin, const char *path)
{
    nk_azure_config config = load("az://box");
    assert_string_equal(config.account.data, account);
    assert_string_equal(config.origin.data, origin);
    assert_string_equal(nk_text_string(&config.endpoint.path), path);
    nk_azure_config_clear(&config);
}

static void settings_have_an_order(void **state)
{
    expect_account("account", ORIGIN, "");
    setenv(CONNECTION, "UseDevelopmentStorage=True", 1);
    expect_account("devstoreaccount1", "http://127.0.0.1:10000", "/devstoreaccount1");
    setenv("AZURE_STORAGE_SERVICE_ENDPOINT", "http://127.0.0.1:1/path", 1);
    setenv(CONNECTION, "AccountKey=" KEY, 1);
    expect_account("path", "http://127.0.0.1:1", "/path");
    options.azure_connection_string = "AccountName=own;EndpointSuffix=core.usgovcloudapi.net";
    expect_account("own", "https://own.blob.core.usgovcloudapi.net", "");
}

static void s3s_own_settings_are_refused_by_name(void **state)
{
    static const unsigned char key[NK_S3_CUSTOMER_KEY_SIZE];
    const struct {
        nk_s3_options given;
        const char *name;
    } cases[] = {
        {{NK_S3_OPTIONS_INIT, .customer_key = key}, "SSE-C"},
        {{NK_S3_OPTIONS_INIT, .expected_bucket_owner = "1"}, "bucket owner"},
        {{NK_S3_OPTIONS_INIT, .requester_pays = true}, "Requester Pays"},
        {{NK_S3_OPTIONS_INIT, .profile = "work"}, "profile"},
        {{NK_S3_OPTIONS_INIT, .region = "eu-west-1"}, "region"},
        {{NK_S3_OPTIONS_INIT, .addressing = 1}, "addressing"},
        {{NK_S3_OPTIONS_INIT, .access_key_id = "id"}, "access key"},
        {{NK_S3_OPTIONS_INIT, .secret_access_key = "hunter2"}, "access key"},
        {{NK_S3_OPTIONS_INIT, .ca_bundle = "/dev/null/none"}, "cannot read the CA bundle"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        options.s3 = &cases[i].given;
        expect_refusal("az://box", "invalid_option", cases[i].name);
    }
}

static void a_name_that_azure_would_change_is_refused(void **state)
{
    nk_store *store;
    assert_null(nk_store_open(&store, "az://box/p", NULL));
    char name[1024] = "";
    memset(name, 'x', 1022);
    assert_null(store->kind->check_name(store, name));
    name[1022] = 'x';
    expect_error(store->kind->check_name(store, name), "invalid_name", "1,024 bytes");
    for (size_t i = 0; i < 252; i++)
        name[2 * i + 1] = '/';
    name[600] = '\0';
    assert_null(store->kind->check_name(store, name));
    name[590] = '/';
    expect_error(store->kind->check_name(store, name), "invalid_name", "254 segments");
    expect_error(store->kind->check_name(store, "a\\b"), "invalid_name", "backslash");
    expect_error(store->kind->check_name(store, "a./b"), "invalid_name", "ends in a dot");
    expect_error(store->kind->check_name(store, "end."), "invalid_name", "ends in a dot");
    store->kind->close(store);
}

#define OBJECT(...)                                                                                \
    {                                                                                              \
        NK_OBJECT_OPTIONS_INIT, __VA_ARGS__                                                        \
    }
#define METADATUM(...) OBJECT(.metadata = &(nk_pair){__VA_ARGS__}, .metadata_count = 1)

static void options_that_azure_lacks_or_would_refuse_are_named(void **state)
{
    char long_value[4001] = "";
    memset(long_value, 'x', sizeof long_value - 1);
    const struct {
        nk_object_options given;
        const char *cause;
    } cases[] = {
        {OBJECT(.acl = "private"), "an ACL is for S3"},
        {OBJECT(.kms_key_id = "key"), "encryption (SSE) is for S3"},
        {OBJECT(.retain_until = "2040-01-01T00:00:00Z"), "Object Lock is for S3"},
        {OBJECT(.legal_hold = true), "legal hold is for S3"},
        {OBJECT(.storage_class = "GLACIER"), "Hot, Cool, Cold and Archive"},
        {OBJECT(.content_type = "a\r\nx-ms-meta-nkop: b"), "content type"},
        {METADATUM("a-b", "c"), "letters, digits and underscores"},
        {METADATUM("1a", "c"), "begin with no digit"},
        {METADATUM("NkOp", "c"), "reserved"},
        {METADATUM("a", "é"), "use ASCII"},
        {METADATUM("a", long_value), "the limit is 4000"},
        {OBJECT(.tags = &(nk_pair){"a", "b&c"}, .tag_count = 1), "does not take the tag \"a\""},
        {OBJECT(.tag_count = 11), "Azure allows 10"},
    };
    nk_store *store;
    assert_null(nk_store_open(&store, "az://box", NULL));
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        char *attributes = NULL;
        expect_error(store->kind->encode_attributes(store, &cases[i].given, &attributes),
                     "invalid_option", cases[i].cause);
        assert_null(attributes);
    }
    store->kind->close(store);
}

#define TEST(function) cmocka_unit_test_setup(function, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(all_spellings_are_one_store),
        TEST(a_url_may_name_the_account_and_its_cloud),
        TEST(bad_urls_name_their_fault),
        TEST(google_is_said_not_to_be_supported),
        TEST(a_connection_string_is_read_however_it_was_saved),
        TEST(a_bad_connection_string_names_its_fault_and_no_secret),
        TEST(a_sas_is_taken_as_the_portal_or_the_az_command_gives_it),
        TEST(settings_have_an_order),
        TEST(s3s_own_settings_are_refused_by_name),
        TEST(a_name_that_azure_would_change_is_refused),
        TEST(options_that_azure_lacks_or_would_refuse_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
