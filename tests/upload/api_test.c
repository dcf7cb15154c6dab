/* The C interface, through the public header alone. */
#include "support/midway.h"

#include <nk/nk.h>
#include <pthread.h>

#define REQUEST(...) (&(nk_request){NK_REQUEST_INIT, .key = KEY, .name = NAME, __VA_ARGS__})
#define CONTENT nk_memory("content", 7)

static void free_error(void *error)
{
    nk_error_free(error);
}

static void free_receipt(void *receipt)
{
    nk_receipt_free(receipt);
}

static void free_status(void *status)
{
    nk_status_free(status);
}

static void assert_ok(nk_error *error)
{
    defer(free_error, error);
    check(!error, "Unexpected %s: %s", nk_error_reason(error), nk_error_message(error));
}

static const nk_error *assert_fails(nk_error *error, nk_kind kind, const char *reason)
{
    defer(free_error, error);
    check(error, "Expected %s, but the call succeeded", reason);
    check(nk_error_kind(error) == kind && equal(nk_error_reason(error), reason),
          "Expected %s %s, but got %s %s: %s", nk_kind_name(kind), reason,
          nk_kind_name(nk_error_kind(error)), nk_error_reason(error), nk_error_message(error));
    return error;
}

static void close_client(void *client)
{
    assert_ok(nk_client_close(client));
}

static nk_client *open_client(const fixture *store)
{
    nk_client *client = NULL;
    use_endpoint(store);
    assert_ok(nk_client_open(&client, store->url, NULL));
    return defer(close_client, client);
}

static const nk_receipt *upload(nk_client *client, const nk_request *request)
{
    nk_receipt *receipt = NULL;
    assert_ok(nk_upload(client, request, &receipt));
    return defer(free_receipt, receipt);
}

static const nk_status *reconcile(nk_client *client, const nk_reconcile_options *options,
                                  nk_state expected)
{
    nk_status *status = NULL;
    assert_ok(nk_reconcile(client, KEY, options, &status));
    defer(free_status, status);
    assert_string_equal(nk_state_name(nk_status_state(status)), nk_state_name(expected));
    assert_string_equal(nk_status_key(status), KEY);
    assert_int_equal(nk_status_receipt(status) != NULL, expected == NK_COMMITTED);
    return status;
}

static void assert_receipt_is(const nk_receipt *receipt, const json_t *expected)
{
    assert_field(expected, "key", nk_receipt_key(receipt));
    assert_field(expected, "name", nk_receipt_name(receipt));
    assert_field(expected, "digest", nk_receipt_digest(receipt));
    assert_field(expected, "etag", nk_receipt_etag(receipt));
    assert_field(expected, "committed_at", nk_receipt_committed_at(receipt));
    assert_int_equal(nk_receipt_size(receipt),
                     json_integer_value(json_object_get(expected, "size")));
    assert_int_equal(nk_receipt_part_size(receipt),
                     json_integer_value(json_object_get(expected, "part_size")));
    if (string_field(expected, "version_id"))
        assert_field(expected, "version_id", nk_receipt_version_id(receipt));
    else
        assert_null(nk_receipt_version_id(receipt));
}

static void memory_and_a_file_with_the_same_bytes_share_a_receipt(const fixture *store)
{
    size_t size = 10 * MIB + 1;
    const char *path = sample_file(size, 1);
    nk_client *client = open_client(store);
    const nk_receipt *first = upload(
        client, REQUEST(.source = nk_memory(sample_bytes(size, 1), size), .part_size = 5 * MIB));
    const nk_receipt *second = upload(client, REQUEST(.source = nk_file(path)));
    assert_false(nk_receipt_replayed(first));
    assert_true(nk_receipt_replayed(second));
    const json_t *expected = assert_replayed(start_upload(store, path, NULL), path);
    assert_receipt_is(first, expected);
    assert_receipt_is(second, expected);
    assert_receipt_is(nk_status_receipt(reconcile(client, NULL, NK_COMMITTED)), expected);
    assert_published_once(store, NAME, path);
}

static void no_bytes_and_no_receipt_are_allowed(const fixture *store)
{
    assert_ok(nk_upload(open_client(store), REQUEST(.source = nk_memory(NULL, 0)), NULL));
    assert_published_once(store, NAME, file_with(""));
}

static void key_reused_carries_the_receipt_of_the_key(const fixture *store)
{
    const char *path = file_with("first");
    const json_t *expected = assert_published(start_upload(store, path, NULL), path);
    nk_receipt *receipt = allocate(1);
    const nk_error *error =
        assert_fails(nk_upload(open_client(store), REQUEST(.source = CONTENT), &receipt),
                     NK_INVALID_REQUEST, "key_reused");
    assert_null(receipt);
    assert_int_equal(nk_error_action(error), NK_ACTION_CORRECT);
    assert_receipt_is(nk_error_receipt(error), expected);
}

static void a_refusal_carries_its_phase_attempts_and_request_id(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_CREATE, 1,
             (fault){.kind = PLAY_REPLY, .reply = canned_error(503, "SlowDown")});
    proxy_on(proxy, STEP_CREATE, 2,
             (fault){.kind = PLAY_REPLY, .reply = canned_error(403, "AccessDenied")});
    const nk_error *error =
        assert_fails(nk_upload(open_client(through(proxy)), REQUEST(.source = CONTENT), NULL),
                     NK_INVALID_REQUEST, "access_denied");
    assert_int_equal(nk_error_action(error), NK_ACTION_ESCALATE);
    assert_non_null(nk_error_phase(error));
    assert_int_equal(nk_error_attempts(error), 2);
    require(equal(nk_error_request_id(error), "canned-id"));
    assert_null(nk_error_receipt(error));
    assert_null(nk_error_secondary(error));
}

static void a_request_gets_eight_attempts(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PART, EVERY,
             (fault){.kind = PLAY_REPLY, .reply = canned_error(503, "SlowDown")});
    const nk_error *error =
        assert_fails(nk_upload(open_client(through(proxy)), REQUEST(.source = CONTENT), NULL),
                     NK_UNAVAILABLE, "store_unreachable");
    assert_int_equal(nk_error_action(error), NK_ACTION_RETRY);
    assert_int_equal(nk_error_attempts(error), 8);
    assert_int_equal(proxy_count(proxy, STEP_PART), 8);
    wait_until(bucket_count_uploads(store->bucket, NAME) == 0);
    assert_state(store, KEY, "aborted");
}

static void a_status_says_what_the_record_says(const fixture *store)
{
    nk_client *client = open_client(store);
    const nk_status *absent = reconcile(client, NULL, NK_ABSENT);
    assert_null(nk_status_name(absent));
    assert_null(nk_status_updated_at(absent));
    assert_int_equal(nk_status_size(absent), -1);

    paused_upload paused = pause_upload(store, file_with("content"), NULL);
    const nk_status *incomplete = reconcile(client, NULL, NK_INCOMPLETE);
    require(equal(nk_status_name(incomplete), NAME));
    assert_non_null(nk_status_updated_at(incomplete));

    store_put(store, NAME, "theirs");
    process_wait(resume_upload(paused));
    reconcile(client, NULL, NK_ABORTED);
    reconcile(client, &(nk_reconcile_options){NK_RECONCILE_OPTIONS_INIT, .fence = true}, NK_CLOSED);
    assert_fails(nk_upload(client, REQUEST(.source = CONTENT), NULL), NK_INVALID_REQUEST,
                 "key_closed");
}

static void a_reconcile_that_runs_out_of_time_knows_nothing(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_READ_RECORD, EVERY, (fault){.kind = SWALLOW});
    nk_status *status = allocate(1);
    nk_reconcile_options options = {NK_RECONCILE_OPTIONS_INIT, .deadline = 100};
    assert_fails(nk_reconcile(open_client(through(proxy)), KEY, &options, &status),
                 NK_OUTCOME_UNKNOWN, "deadline");
    assert_null(status);
}

static void opening_and_closing_make_no_request(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    nk_client *client = NULL;
    use_endpoint(through(proxy));
    assert_ok(nk_client_open(&client, store->url, NULL));
    assert_ok(nk_client_close(client));
    assert_int_equal(proxy_count_all(proxy), 0);
}

static void assert_request_is_invalid(nk_client *client, const nk_request *request,
                                      const char *reason)
{
    const nk_error *error =
        assert_fails(nk_upload(client, request, NULL), NK_INVALID_REQUEST, reason);
    assert_int_equal(nk_error_attempts(error), 0);
}

static void assert_option_is_invalid(nk_client *client, const nk_request *request)
{
    assert_request_is_invalid(client, request, "invalid_option");
}

static void missing_and_impossible_fields_are_errors(const fixture *store)
{
    nk_client *client = open_client(store), *unopened = client;
    assert_fails(nk_client_open(&unopened, NULL, NULL), NK_INVALID_REQUEST, "invalid_option");
    assert_null(unopened);
    assert_option_is_invalid(client, NULL);
    assert_request_is_invalid(
        client, &(nk_request){NK_REQUEST_INIT, .name = NAME, .source = CONTENT}, "invalid_key");
    assert_request_is_invalid(client, &(nk_request){NK_REQUEST_INIT, .key = KEY, .source = CONTENT},
                              "invalid_name");
    assert_request_is_invalid(client, REQUEST(.source = nk_file(NULL)), "source_unreadable");
    assert_option_is_invalid(client, REQUEST(.overwrite = false));
    assert_request_is_invalid(client, REQUEST(.source = nk_memory(NULL, 1)), "source_unreadable");
    assert_option_is_invalid(client, REQUEST(.source = CONTENT, .concurrency = 257));
    assert_option_is_invalid(client, REQUEST(.source = CONTENT, .lease = -2));
    assert_option_is_invalid(client,
                             REQUEST(.source = CONTENT, .overwrite = true, .if_match = "abc"));
    assert_string_equal(store_list(store), "");
}

static void a_deadline_that_has_passed_publishes_nothing(const fixture *store)
{
    nk_client *client = open_client(store);
    const nk_duration deadlines[] = {NK_NO_TIME, -2, INT64_MIN};
    for (size_t i = 0; i < COUNT(deadlines); i++)
        assert_fails(nk_upload(client, REQUEST(.source = CONTENT, .deadline = deadlines[i]), NULL),
                     NK_UNAVAILABLE, "deadline");
    assert_unpublished(store, NAME);
}

static void the_longest_durations_do_not_overflow(const fixture *store)
{
    upload(open_client(store),
           REQUEST(.source = CONTENT, .lease = NK_FOREVER, .deadline = NK_FOREVER - 1));
    assert_published_once(store, NAME, file_with("content"));
}

static void freeing_and_closing_accept_null(const fixture *store)
{
    nk_error_free(NULL);
    nk_receipt_free(NULL);
    nk_status_free(NULL);
    assert_ok(nk_client_close(NULL));
}

static void an_option_struct_without_its_size_is_refused(const fixture *store)
{
    nk_client *client = open_client(store), *unopened = NULL;
    nk_status *status = NULL;
    assert_fails(nk_client_open(&unopened, store->url, &(nk_client_options){0}), NK_INVALID_REQUEST,
                 "invalid_option");
    assert_option_is_invalid(client, &(nk_request){.key = KEY, .name = NAME, .source = CONTENT});
    assert_fails(nk_reconcile(client, KEY, &(nk_reconcile_options){0}, &status), NK_INVALID_REQUEST,
                 "invalid_option");
}

static void a_request_from_a_newer_header_works_unless_it_asks_for_more(const fixture *store)
{
    nk_client *client = open_client(store);
    struct {
        nk_request known;
        uint64_t unknown;
    } newer = {*REQUEST(.source = CONTENT), 1};
    newer.known.size = sizeof newer;
    assert_option_is_invalid(client, &newer.known);
    newer.unknown = 0;
    assert_false(nk_receipt_replayed(upload(client, &newer.known)));
}

typedef struct caller {
    pthread_t thread;
    nk_client *client;
    nk_request request;
    nk_receipt *receipt;
    nk_error *error;
} caller;

static void *call_upload(void *argument)
{
    caller *self = argument;
    self->error = nk_upload(self->client, &self->request, &self->receipt);
    return NULL;
}

static void threads_share_a_client_and_each_key_publishes_once(const fixture *store)
{
    words keys = WORDS("a", "b", "c", "d");
    size_t key_count = count_words(keys), published = 0;
    nk_client *client = open_client(store);
    caller callers[16];
    for (size_t i = 0; i < COUNT(callers); i++) {
        const char *key = keys[i % key_count];
        callers[i] = (caller){.client = client,
                              .request = {NK_REQUEST_INIT, .key = key, .name = key,
                                          .source = nk_memory(key, 1), .overwrite = true}};
        require(pthread_create(&callers[i].thread, NULL, call_upload, &callers[i]) == 0);
    }
    for (size_t i = 0; i < COUNT(callers); i++)
        pthread_join(callers[i].thread, NULL);
    for (size_t i = 0; i < COUNT(callers); i++) {
        assert_ok(callers[i].error);
        published += !nk_receipt_replayed(defer(free_receipt, callers[i].receipt));
    }
    assert_int_equal(published, key_count);
    for (; *keys; keys++)
        assert_published_once(store, *keys, file_with(*keys));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(memory_and_a_file_with_the_same_bytes_share_a_receipt),
        ON_BOTH(no_bytes_and_no_receipt_are_allowed),
        ON_BOTH(key_reused_carries_the_receipt_of_the_key),
        ON_S3(a_refusal_carries_its_phase_attempts_and_request_id),
        ON_S3(a_request_gets_eight_attempts),
        ON_BOTH(a_status_says_what_the_record_says),
        ON_S3(a_reconcile_that_runs_out_of_time_knows_nothing),
        ON_S3(opening_and_closing_make_no_request),
        ON_DIRECTORY(missing_and_impossible_fields_are_errors),
        ON_BOTH(a_deadline_that_has_passed_publishes_nothing),
        ON_BOTH(the_longest_durations_do_not_overflow),
        ON_DIRECTORY(freeing_and_closing_accept_null),
        ON_DIRECTORY(an_option_struct_without_its_size_is_refused),
        ON_DIRECTORY(a_request_from_a_newer_header_works_unless_it_asks_for_more),
        ON_BOTH(threads_share_a_client_and_each_key_publishes_once),
    };
    return RUN_TESTS(tests, argv);
}
