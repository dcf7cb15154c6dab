/* URLs and the environment. Nothing here makes a request. */
#include "http/check.h"
#include "store/environment.h"

#include "base/memory.h"
#include "store/s3/config.h"
#include "store/s3/credentials/sources.h"
#include "store/s3/s3.h"

#include <stdlib.h>

static nk_s3_options options;

static int reset(void **state)
{
    options = (nk_s3_options){NK_S3_OPTIONS_INIT};
    return reset_environment(state);
}

static void expect_location(const char *url, const char *origin, const char *root)
{
    nk_s3_config config = {0};
    assert_null(nk_s3_config_load(&config, url, &options));
    assert_string_equal(config.origin.data, origin);
    assert_string_equal(config.host, strstr(origin, "//") + 2);
    assert_string_equal(nk_text_string(&config.root), root);
    nk_s3_config_clear(&config);
}

static void expect_refusal(const char *url, const char *reason, const char *cause)
{
    nk_store *store;
    nk_error *error = nk_s3_open(&store, url, &options);
    if (!error)
        fail_msg("%s was opened in spite of: %s", url, cause);
    assert_null(store);
    assert_string_equal(nk_error_reason(error), reason);
    assert_contains(nk_error_message(error), cause);
    assert_null(strstr(nk_error_message(error), "hunter2"));
    nk_error_free(error);
}

static void urls_give_a_label_and_a_prefix(void **state)
{
    static const char *const cases[][3] = {
        {"s3://bucket", "s3://bucket", ""},
        {"S3://bucket///", "s3://bucket", ""},
        {"s3://bucket/a/b//", "s3://bucket/a/b", "a/b/"},
        {"s3://bucket/.../.a/é %41?#", "s3://bucket/.../.a/é %41?#", ".../.a/é %41?#/"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        nk_s3_config config = {0};
        assert_null(nk_s3_config_load(&config, cases[i][0], &options));
        assert_string_equal(config.label.data, cases[i][1]);
        assert_string_equal(nk_text_string(&config.prefix), cases[i][2]);
        nk_s3_config_clear(&config);
    }
}

static void bad_urls_name_their_fault(void **state)
{
    static const char *const cases[][2] = {
        {"", "begin with s3://"},
        {"s3:/bucket", "begin with s3://"},
        {"s3://", "is missing"},
        {"s3:///prefix", "is missing"},
        {"s3://ab", "3 to 255"},
        {"s3://bucket?x", "only letters"},
        {"s3://key:hunter2@bucket", "only letters"},
        {"s3://...", "begin and end"},
        {"s3://bucket-", "begin and end"},
        {"s3://bucket//a", "empty segment"},
        {"s3://bucket/a//b", "empty segment"},
        {"s3://bucket/./a", "\"..\" segment"},
        {"s3://bucket/a/..", "\"..\" segment"},
        {"s3://bucket/a\nb", "control character"},
        {"s3://bucket/\xff", "not UTF-8"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++)
        expect_refusal(cases[i][0], "invalid_option", cases[i][1]);
}

static void aws_hosts_follow_the_region_and_the_bucket(void **state)
{
    expect_location("s3://bucket", "https://bucket.s3.us-east-1.amazonaws.com", "");
    setenv("AWS_DEFAULT_REGION", "eu-west-1", 1);
    setenv("AWS_REGION", "", 1);
    expect_location("s3://my.bucket", "https://s3.eu-west-1.amazonaws.com", "/my.bucket");
    expect_location("s3://Old_One", "https://s3.eu-west-1.amazonaws.com", "/Old_One");
    setenv("AWS_REGION", "cn-north-1", 1);
    expect_location("s3://bucket", "https://bucket.s3.cn-north-1.amazonaws.com.cn", "");
    setenv("AWS_REGION", "eusc-de-east-1", 1);
    expect_location("s3://bucket", "https://bucket.s3.eusc-de-east-1.amazonaws.eu", "");
    setenv("AWS_REGION", "us-isob-east-1", 1);
    expect_location("s3://bucket", "https://bucket.s3.us-isob-east-1.sc2s.sgov.gov", "");
    setenv("AWS_REGION", "aws-global", 1);
    expect_location("s3://bucket", "https://bucket.s3.us-east-1.amazonaws.com", "");
    setenv("AWS_REGION", "host.example/", 1);
    expect_refusal("s3://bucket", "invalid_option", "AWS_REGION");
}

static void endpoints_take_the_bucket_in_the_path(void **state)
{
    static const char *const cases[][3] = {
        {"http://localhost:9000", "http://localhost:9000", "/bucket"},
        {"HTTPS://localhost:443/", "https://localhost", "/bucket"},
        {"http://localhost:443", "http://localhost:443", "/bucket"},
        {"http://[::1]:9000/a%20b/c//", "http://[::1]:9000", "/a b/c/bucket"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        setenv("AWS_ENDPOINT_URL", cases[i][0], 1);
        expect_location("s3://bucket/prefix", cases[i][1], cases[i][2]);
    }
}

static void endpoint_variables_have_an_order(void **state)
{
    setenv("AWS_ENDPOINT_URL", "http://localhost:1", 1);
    setenv("AWS_ENDPOINT_URL_S3", "", 1);
    expect_location("s3://bucket", "http://localhost:1", "/bucket");
    setenv("AWS_ENDPOINT_URL_S3", "http://localhost:2", 1);
    setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "false", 1);
    expect_location("s3://bucket", "http://localhost:2", "/bucket");
    setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "True", 1);
    expect_location("s3://bucket", "https://bucket.s3.us-east-1.amazonaws.com", "");
}

static void options_come_before_variables_and_variables_before_the_profile(void **state)
{
    set_file("AWS_CONFIG_FILE", "[default]\nregion = one\n[profile other]\nregion = two\n");
    expect_location("s3://bucket", "https://bucket.s3.one.amazonaws.com", "");
    setenv("AWS_PROFILE", "other", 1);
    expect_location("s3://bucket", "https://bucket.s3.two.amazonaws.com", "");
    options.profile = "default";
    expect_location("s3://bucket", "https://bucket.s3.one.amazonaws.com", "");
    setenv("AWS_DEFAULT_REGION", "three", 1);
    expect_location("s3://bucket", "https://bucket.s3.three.amazonaws.com", "");
    options.region = "four";
    setenv("AWS_USE_FIPS_ENDPOINT", "true", 1);
    setenv("AWS_USE_DUALSTACK_ENDPOINT", "true", 1);
    expect_location("s3://bucket", "https://bucket.s3-fips.dualstack.four.amazonaws.com", "");
    setenv("AWS_ENDPOINT_URL_S3", "http://localhost:1", 1);
    options.endpoint = "http://localhost:2";
    expect_location("s3://bucket", "http://localhost:2", "/bucket");
}

static void a_profile_gives_the_endpoint(void **state)
{
    static const char *const cases[][3] = {
        {"[default]\nendpoint_url = http://a", "http://a", "/bucket"},
        {"[default]\ns3 =\n  Endpoint_URL = http://b # ours", "http://b", "/bucket"},
        {"[default]\nendpoint_url = http://a\nservices = x\n[services x]\ns3 =\n "
         "endpoint_url=http://c",
         "http://c", "/bucket"},
        {"[default]\nendpoint_url = http://a\nservices = x\n[services x]\nsts =\n "
         "endpoint_url=http://c",
         "http://a", "/bucket"},
        {"[default]\nendpoint_url = http://a\ns3 =\n addressing_style = Virtual", "http://bucket.a",
         ""},
        {"[default]\ns3 =\n addressing_style = path", "https://s3.us-east-1.amazonaws.com",
         "/bucket"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        set_file("AWS_CONFIG_FILE", cases[i][0]);
        expect_location("s3://bucket", cases[i][1], cases[i][2]);
    }
}

static void virtual_style_is_used_where_it_is_an_address(void **state)
{
    static const char *const cases[][4] = {
        {"https://host:9000/base", "s3://bucket", "https://bucket.host:9000", "/base"},
        {"https://host", "s3://my.bucket", "https://host", "/my.bucket"},
        {"http://host", "s3://my.bucket", "http://my.bucket.host", ""},
        {"http://beef", "s3://bucket", "http://bucket.beef", ""},
        {"http://127.0.0.1:9000", "s3://bucket", "http://127.0.0.1:9000", "/bucket"},
        {"http://[::1]", "s3://bucket", "http://[::1]", "/bucket"},
    };
    options.addressing = NK_S3_VIRTUAL_STYLE;
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        options.endpoint = cases[i][0];
        expect_location(cases[i][1], cases[i][2], cases[i][3]);
    }
}

static void another_region_moves_only_an_aws_host(void **state)
{
    static const char *const cases[][2] = {{NULL, "https://bucket.s3.eu-west-1.amazonaws.com"},
                                           {"http://localhost", "http://localhost"}};
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        nk_s3_config config = {0};
        options.endpoint = cases[i][0];
        assert_null(nk_s3_config_load(&config, "s3://bucket", &options));
        assert_true(nk_s3_config_move(&config, "eu-west-1"));
        assert_string_equal(config.origin.data, cases[i][1]);
        nk_s3_config_clear(&config);
    }
}

static void bad_settings_name_their_fault(void **state)
{
    static const unsigned char key[NK_S3_CUSTOMER_KEY_SIZE];
    static const struct {
        nk_s3_options options;
        const char *file, *words;
    } cases[] = {
        {{.profile = "nobody"}, "", "no [profile nobody]"},
        {{.profile = "a b"}, "[profile a b]", "no [profile \"a b\"]"},
        {{0}, "[default]\nmax_attempts = 0", "max_attempts is \"0\""},
        {{0}, "[default]\nmax_attempts = -1", "a whole number"},
        {{.ca_bundle = "/dev/null/x"}, "", "the CA bundle option"},
        {{.expected_bucket_owner = "1\r\nx: y"}, "", "not an account id"},
        {{.customer_key = key, .endpoint = "http://host"}, "", "https://"},
        {{.addressing = 3}, "", "nk_s3_addressing"},
        {{0}, "[default]\nservices = x", "[services x]"},
        {{0}, "[default]\ns3 =\n addressing_style = host", "auto, path or virtual"},
        {{0}, "[default]\r\n\r\nhunter2", "AWS_CONFIG_FILE: line 3"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        options = cases[i].options;
        options.size = sizeof options;
        set_file("AWS_CONFIG_FILE", cases[i].file);
        expect_refusal("s3://bucket", "invalid_option", cases[i].words);
    }
}

typedef nk_error *url_builder(const nk_s3_config *config, nk_text *url);

static nk_error *container_url(const nk_s3_config *config, nk_text *url)
{
    return nk_container_url(&config->settings, url);
}

static nk_error *instance_url(const nk_s3_config *config, nk_text *url)
{
    return nk_instance_url(&config->settings, url);
}

static nk_error *sts_url(const nk_s3_config *config, nk_text *url)
{
    nk_endpoint endpoint = {0};
    nk_error *error = nk_sts_endpoint(config, &endpoint);
    nk_endpoint_write_origin(&endpoint, url);
    nk_endpoint_clear(&endpoint);
    return error;
}

#define RELATIVE "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL "AWS_CONTAINER_CREDENTIALS_FULL_URI"

static void sources_of_credentials_have_their_addresses(void **state)
{
    static const struct {
        url_builder *build;
        const char *variable, *value, *url;
    } cases[] = {
        {instance_url, "AWS_REGION", "", "http://169.254.169.254"},
        {instance_url, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ipv6", "http://[fd00:ec2::254]"},
        {sts_url, "AWS_REGION", "eu-west-1", "https://sts.eu-west-1.amazonaws.com"},
        {sts_url, "AWS_USE_DUALSTACK_ENDPOINT", "true", "https://sts.us-east-1.api.aws"},
        {container_url, RELATIVE, "/v2/id", "http://169.254.170.2/v2/id"},
        {container_url, RELATIVE, ".example/", "refused"},
        {container_url, RELATIVE, "@localhost/", "refused"},
        {container_url, FULL, "http://169.254.170.23/v1", "http://169.254.170.23/v1"},
        {container_url, FULL, "http://[fd00:ec2::23]/v1/", "http://[fd00:ec2::23]/v1/"},
        {container_url, FULL, "http://localhost:1/?a=b", "http://localhost:1/?a=b"},
        {container_url, FULL, "https://host.example", "https://host.example"},
        {container_url, FULL, "http://127.0.0.1.example/", "refused"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        assert_int_equal(reset(state), 0);
        setenv(cases[i].variable, cases[i].value, 1);
        nk_s3_config config = {0};
        assert_null(nk_s3_config_load(&config, "s3://bucket", &options));
        nk_text url = {0};
        nk_error *error = cases[i].build(&config, &url);
        assert_string_equal(error ? "refused" : url.data, cases[i].url);
        nk_error_free(error);
        nk_text_clear(&url);
        nk_s3_config_clear(&config);
    }
}

static void bad_endpoints_name_their_fault(void **state)
{
    static const char *const cases[][2] = {
        {"localhost:9000", "AWS_ENDPOINT_URL_S3"},
        {"http://", "AWS_ENDPOINT_URL_S3"},
        {"http://localhost:99999", "AWS_ENDPOINT_URL_S3"},
        {"http://localhost\r\nx: y", "AWS_ENDPOINT_URL_S3"},
        {"http://localhost/%0a", "AWS_ENDPOINT_URL_S3"},
        {"ftp://localhost", "another scheme"},
        {"file:///store", "http[s]://"},
        {"http://me:hunter2@localhost", "password"},
        {"http://:hunter2@localhost", "password"},
        {"http://localhost/?key=hunter2", "query"},
        {"http://localhost/#top", "fragment"},
        {"http://bücher.example", "ASCII"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        setenv("AWS_ENDPOINT_URL_S3", cases[i][0], 1);
        expect_refusal("s3://bucket", "invalid_option", cases[i][1]);
    }
}

static void credentials_must_be_whole_and_fit_for_a_header(void **state)
{
    static const char *const cases[][2] = {
        {"AWS_SECRET_ACCESS_KEY", ""},
        {"AWS_ACCESS_KEY_ID", "KEYID\r\nx: y"},
        {"AWS_SECRET_ACCESS_KEY", "hunter2\n"},
        {"AWS_SESSION_TOKEN", "hunter2\nx: y"},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        assert_int_equal(reset_environment(state), 0);
        setenv(cases[i][0], cases[i][1], 1);
        expect_refusal("s3://bucket", "no_credentials", cases[i][0]);
    }
}

static void the_prefix_counts_towards_a_names_length(void **state)
{
    nk_store *store;
    assert_null(nk_s3_open(&store, "s3://bucket/abc", NULL));
    char name[1022] = {0};
    memset(name, 'x', 1020);
    assert_null(store->kind->check_name(store, name));
    name[1020] = 'x';
    nk_error *error = store->kind->check_name(store, name);
    assert_non_null(error);
    assert_string_equal(nk_error_reason(error), "invalid_name");
    nk_error_free(error);
    store->kind->close(store);

    nk_text url = {0};
    nk_text_addf(&url, "s3://bucket/ab%s", name);
    expect_refusal(url.data, "invalid_option", "no room");
    nk_text_clear(&url);
}

#define TEST(name) cmocka_unit_test_setup(name, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(urls_give_a_label_and_a_prefix),
        TEST(bad_urls_name_their_fault),
        TEST(aws_hosts_follow_the_region_and_the_bucket),
        TEST(endpoints_take_the_bucket_in_the_path),
        TEST(endpoint_variables_have_an_order),
        TEST(options_come_before_variables_and_variables_before_the_profile),
        TEST(a_profile_gives_the_endpoint),
        TEST(virtual_style_is_used_where_it_is_an_address),
        TEST(another_region_moves_only_an_aws_host),
        TEST(bad_settings_name_their_fault),
        TEST(sources_of_credentials_have_their_addresses),
        TEST(bad_endpoints_name_their_fault),
        TEST(credentials_must_be_whole_and_fit_for_a_header),
        TEST(the_prefix_counts_towards_a_names_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
