/* How endpoints and times are read. Nothing here makes a request. */
#include "http/endpoint.h"
#include "http/syntax.h"
#include "support/answers.h"

static bool is_loopback(const char *url)
{
    describe_case(url);
    nk_endpoint endpoint = {0};
    assert_ok(nk_endpoint_parse(&endpoint, url, "the test"));
    bool answer = nk_endpoint_is_loopback(&endpoint);
    nk_endpoint_clear(&endpoint);
    return answer;
}

/* Credentials may cross plain HTTP only on loopback, so a lookalike must not pass. */
static void only_this_machine_is_loopback(const fixture *unused)
{
    words own = WORDS("http://localhost", "http://localhost:81", "http://127.9.9.9", "http://[::1]",
                      "http://[::ffff:127.0.0.1]:81");
    words others = WORDS("http://localhost.example", "http://127.0.0.1.example", "http://192.0.2.1",
                         "http://[::2]", "http://[::127.0.0.1]", "http://[0:0:1::1]",
                         "http://[0:0:1::ffff:127.0.0.1]", "http://[2001:db8::ffff:127.0.0.1]");
    for (; *own; own++)
        assert_true(is_loopback(*own));
    for (; *others; others++)
        assert_false(is_loopback(*others));
}

static void a_host_with_a_zone_is_refused(const fixture *unused)
{
    nk_endpoint endpoint = {0};
    assert_fails(nk_endpoint_parse(&endpoint, "http://[::1%25lo]", "the test"), NK_INVALID_REQUEST,
                 "invalid_option");
    nk_endpoint_clear(&endpoint);
}

/* The caller of a CGI program can set HTTP_PROXY, with a Proxy header. */
static void a_cgi_program_ignores_http_proxy(const fixture *unused)
{
    const nk_endpoint plain = {0};
    json_t *environment = parse_json("{\"HTTP_PROXY\": \"localhost:1\"}");
    assert_string_equal(nk_route_to(&plain, NULL, environment).proxy, "localhost:1");
    require(json_object_set_new(environment, "REQUEST_METHOD", json_string("GET")) == 0);
    assert_null(nk_route_to(&plain, NULL, environment).proxy);
}

static void a_time_is_read_in_each_spelling_or_not_at_all(const fixture *unused)
{
    time_t seconds;
    for (words each = WORDS("2001-09-09T01:46:40Z", "2001-09-09t01:46:40z",
                            "2001-09-09 01:46:40UTC", "2001-09-09T03:46:40.75+02:00");
         *each; each++) {
        describe_case(*each);
        assert_true(nk_parse_time(*each, &seconds));
        assert_int_equal(seconds, 1000000000);
    }
    for (words each = WORDS("2001-09-09_01:46:40Z", "2001-02-30T01:46:40Z", "1969-12-31T23:59:59Z");
         *each; each++) {
        describe_case(*each);
        assert_false(nk_parse_time(*each, &seconds));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_DIRECTORY(only_this_machine_is_loopback),
        ON_DIRECTORY(a_host_with_a_zone_is_refused),
        ON_DIRECTORY(a_cgi_program_ignores_http_proxy),
        ON_DIRECTORY(a_time_is_read_in_each_spelling_or_not_at_all),
    };
    return RUN_TESTS(tests, argv);
}
