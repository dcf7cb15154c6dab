/* nk_put and --no-ledger. To the proxy, the one PUT is STEP_OTHER. */
#include "support/midway.h"

#include <nk/nk.h>
#include <signal.h>

#define STEP_PUT STEP_OTHER

static process *start_put(const fixture *store, const char *path, words options)
{
    return start_upload(store, path, concatenate(WORDS("--no-ledger"), options));
}

static void a_put_is_one_request_and_leaves_no_record(const fixture *store)
{
    const char *path = sample_file(9 * MIB, 1);
    proxy *proxy = proxy_start(store);
    assert_published(start_put(through(proxy), path, NULL), path);
    assert_int_equal(proxy_count(proxy, STEP_READ_MARKER), 1);
    assert_int_equal(proxy_count_all(proxy) - proxy_count(proxy, STEP_PROBE), 2);
    assert_published_once(store, NAME, path);
    assert_state(store, KEY, "none");
}

static void a_fence_neither_sees_nor_stops_a_put(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_upload(store, path, WORDS("--no-ledger")), path);
    assert_outcome(start_reconcile(store, WORDS("--fence")), "closed");
    store_delete(store, NAME);
    assert_published(start_upload(store, path, WORDS("--no-ledger")), path);
}

static void a_put_replays_while_its_object_stays(const fixture *store)
{
    const char *path = file_with("content");
    const json_t *receipt = assert_published(start_put(store, path, NULL), path);
    words variants[] = {NULL, WORDS("--checksum", "crc32c"), WORDS("--overwrite")};
    for (size_t i = 0; i < COUNT(variants); i++)
        assert_same_receipt(receipt, assert_replayed(start_put(store, path, variants[i]), path));
    assert_published_once(store, NAME, path);
    store_delete(store, NAME);
    assert_published(start_put(store, path, NULL), path);
}

static void a_put_refuses_other_content_and_a_taken_name(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_put(store, path, NULL), path);
    assert_invalid(start_put(store, file_with("CONTENT"), NULL), "key_reused");
    assert_invalid(start_put(store, file_with("CONTENT"), WORDS("--overwrite")), "key_reused");
    words other_key = WORDS("upload", path, "--no-ledger", "--key", "other", "--name", NAME);
    assert_invalid(start_on(store, other_key, NULL), "destination_exists");
    assert_published_once(store, NAME, path);
}

/* MinIO drops the connection after each refusal, and the probes before a put are refusals. */
static void a_refusal_leaves_no_later_request_in_doubt(const fixture *store)
{
    store_put(store, NAME, "taken");
    for (int i = 0; i < 30; i++)
        assert_invalid(start_put(store, file_with("x"), NULL), "destination_exists");
}

static void a_put_replaces_an_object_only_as_asked(const fixture *store)
{
    const char *path = file_with("new");
    store_put(store, NAME, "old");
    assert_invalid(start_put(store, path, WORDS("--if-match", "0123")), "precondition_failed");
    const char *etag = bucket_header(store->bucket, NAME, "ETag");
    assert_published(start_put(store, path, WORDS("--if-match", etag)), path);
    assert_holds(store, NAME, path);
}

static void a_put_does_not_replace_the_object_of_its_own_key(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_put(store, path, NULL), path);
    words if_match = WORDS("--if-match", bucket_header(store->bucket, NAME, "ETag"));
    assert_invalid(start_put(store, file_with("CONTENT"), if_match), "key_reused");
    assert_replayed(start_put(store, path, if_match), path);
    assert_published_once(store, NAME, path);
}

/* This pins a limit: the second put leaves the ETag that the first one waits for. */
static void a_put_of_the_same_bytes_does_not_stop_a_rival(const fixture *store)
{
    store_put(store, NAME, "old");
    const char *same = file_with("old");
    const char *other = file_with("new");
    proxy *proxy = proxy_start(store);
    process *rival = start_held_upload(proxy, STEP_PUT, HOLD_REQUEST, other,
                                       WORDS("--no-ledger", "--overwrite"));
    assert_published(start_put(store, same, WORDS("--overwrite")), same);
    proxy_heal(proxy);
    assert_published(rival, other);
    assert_int_equal(store_count_versions(store, NAME), 3);
    assert_holds(store, NAME, other);
}

static void a_put_survives_one_lost_message_and_stores_once(const fixture *unused)
{
    const fault faults[] = {{.kind = DROP_REQUEST},
                            {.kind = DROP_REPLY},
                            {.kind = APPLY_LATE},
                            {REPLACE_REPLY, .reply = canned_error(500, "InternalError")}};
    const char *path = file_with("content");
    for (size_t i = 0; i < 2 * COUNT(faults); i++) {
        bool overwrite = i % 2;
        describe_case(text("fault %zu, overwrite %d", i / 2, overwrite));
        const fixture *store = fixture_create(S3);
        if (overwrite)
            store_put(store, NAME, "old");
        proxy *proxy = proxy_start(store);
        proxy_on(proxy, STEP_PUT, 1, faults[i / 2]);
        assert_published(start_put(through(proxy), path, overwrite ? WORDS("--overwrite") : NULL),
                         path);
        proxy_heal(proxy);
        assert_int_equal(store_count_versions(store, NAME), 1 + overwrite);
        assert_holds(store, NAME, path);
    }
}

static void an_unanswered_put_is_unknown_and_a_rerun_settles_it(const fixture *store)
{
    const char *path = file_with("content");
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PUT, 1, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    assert_error(start_put(through(proxy), path, WORDS("--max-attempts", "2")), "OutcomeUnknown",
                 "store_unreachable", "retry");
    assert_replayed(start_put(store, path, NULL), path);
    assert_published_once(store, NAME, path);
}

static void a_put_cancelled_in_flight_is_unknown(const fixture *store)
{
    const char *path = file_with("content");
    proxy *proxy = proxy_start(store);
    process *command = start_held_upload(proxy, STEP_PUT, HOLD_REQUEST, path,
                                         WORDS("--no-ledger", "--cleanup-deadline", "100ms"));
    process_signal(command, SIGINT);
    assert_error(command, "OutcomeUnknown", "cancelled", "retry");
    proxy_heal(proxy);
    assert_published_once(store, NAME, path);
}

static void a_put_cancelled_before_its_request_publishes_nothing(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    process *command =
        start_held_upload(proxy, STEP_PROBE, HOLD_REPLY, file_with("x"), WORDS("--no-ledger"));
    process_signal(command, SIGINT);
    assert_error(command, "Unavailable", "cancelled", "abort");
    assert_unpublished(store, NAME);
}

static void a_put_whose_object_was_replaced_unseen_is_a_conflict(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PUT, 1, (fault){.kind = DROP_REPLY});
    proxy_on(proxy, STEP_PUT, 2, (fault){.kind = HOLD_REQUEST});
    process *command = start_put(through(proxy), file_with("ours"), NULL);
    wait_until(proxy_count_held(proxy) == 1);
    store_put(store, NAME, "theirs");
    proxy_heal(proxy);
    assert_error(command, "OutcomeUnknown", "conflict", "escalate");
}

static void a_put_needs_a_store_that_enforces_conditions(const fixture *store)
{
    assert_escalated(start_put(store, file_with("x"), NULL), "store_unsupported");
    assert_null(store_get(store, NAME, NULL));
}

static void a_put_to_a_directory_is_refused(const fixture *store)
{
    assert_mentions(assert_escalated(start_put(store, file_with("x"), NULL), "store_unsupported"),
                    "ledger");
    assert_string_equal(store_list(store), "");
}

static void nk_put_takes_memory_and_refuses_a_stream(const fixture *store)
{
    use_endpoint(store);
    nk_client *client;
    nk_receipt *receipt;
    assert_null(nk_client_open(&client, store->url, NULL));
    nk_request request = {NK_REQUEST_INIT, .key = KEY, .name = NAME, .source = nk_stream(0, 0)};
    nk_error *error = nk_put(client, &request, &receipt);
    assert_string_equal(nk_error_reason(error), "invalid_option");
    nk_error_free(error);
    request.source = nk_memory("content", 7);
    assert_null(nk_put(client, &request, &receipt));
    assert_string_equal(nk_receipt_digest(receipt), expected_digest(file_with("content"), 8 * MIB));
    nk_receipt_free(receipt);
    assert_null(nk_client_close(client));
    assert_published_once(store, NAME, file_with("content"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_put_is_one_request_and_leaves_no_record),
        ON_AZURE(a_put_is_one_request_and_leaves_no_record),
        ON_S3(a_fence_neither_sees_nor_stops_a_put),
        ON_S3(a_put_replays_while_its_object_stays),
        ON_AZURE(a_put_replays_while_its_object_stays),
        ON_S3(a_put_refuses_other_content_and_a_taken_name),
        ON_S3(a_refusal_leaves_no_later_request_in_doubt),
        ON_S3(a_put_replaces_an_object_only_as_asked),
        ON_AZURE(a_put_replaces_an_object_only_as_asked),
        ON_S3(a_put_does_not_replace_the_object_of_its_own_key),
        ON_S3(a_put_of_the_same_bytes_does_not_stop_a_rival),
        ON_S3(a_put_survives_one_lost_message_and_stores_once),
        ON_S3(an_unanswered_put_is_unknown_and_a_rerun_settles_it),
        ON_AZURE(an_unanswered_put_is_unknown_and_a_rerun_settles_it),
        ON_S3(a_put_cancelled_in_flight_is_unknown),
        ON_S3(a_put_cancelled_before_its_request_publishes_nothing),
        ON_S3(a_put_whose_object_was_replaced_unseen_is_a_conflict),
        FIXTURE_TEST(a_put_needs_a_store_that_enforces_conditions, S3_IGNORING_CONDITIONS, ""),
        ON_DIRECTORY(a_put_to_a_directory_is_refused),
        ON_S3(nk_put_takes_memory_and_refuses_a_stream),
    };
    return RUN_TESTS(tests, argv);
}
