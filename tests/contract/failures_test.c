/* Hard failures, each with the state that it leaves and the way back. */
#include "contract/calls.h"

#include <stdatomic.h>
#include <string.h>

/* To the proxy, the one PUT of a put is none of the protocol's steps. */
#define STEP_PUT STEP_OTHER

static void a_reply_lost_after_the_commit_is_unknown_until_a_reconcile(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    nk_client *client = open_client(through(proxy), CLIENT(.max_attempts = 2));
    nk_op *op = begin_upload(client, SMALL_UPLOAD());
    const nk_error *error = await_error(op, NK_OUTCOME_UNKNOWN, "store_unreachable");
    assert_int_equal(nk_error_action(error), NK_ACTION_RECONCILE);
    await_cleanup(op);
    assert_state(store, KEY, "committing");
    assert_published_once(store, NAME, file_with(CONTENT));

    proxy_heal(proxy);
    await_status(begin_reconcile(client), NK_COMMITTED);
    require(nk_receipt_replayed(await_receipt(begin_upload(client, SMALL_UPLOAD()))));
    assert_found_by_key(store);
}

/* Poison */

#define PART (5 * MIB)

/* It gives one part, and then blocks until it is let go. */
typedef struct stuck_reader {
    witness witness;
    size_t given;
    atomic_bool let_go;
} stuck_reader;

static int64_t read_one_part(void *context, void *buffer, size_t capacity)
{
    stuck_reader *self = context;
    if (self->given < PART) {
        memset(buffer, 'x', capacity);
        self->given += capacity;
        return (int64_t)capacity;
    }
    journal_add(&self->witness.events, "stuck");
    for (int waited = 0; !self->let_go && waited < PATIENCE_MS; waited++)
        sleep_ms(1);
    return 0;
}

static nk_directive panic_after_a_part(void *user_data, const nk_progress *progress)
{
    return progress->done > 0 ? NK_PANIC : NK_CONTINUE;
}

static void a_poisoned_upload_waits_for_its_worker_and_leaves_its_key(const fixture *store)
{
    const journal *panics = hear_panics();
    proxy *proxy = proxy_start(store);
    host *host = open_host(through(proxy));
    stuck_reader *reader = host_memory(host, sizeof *reader);
    nk_op *op = start_held(host, proxy, STEP_PART, HOLD_REPLY,
                           UPLOAD(.source = nk_reader(read_one_part, reader, 0), .part_size = PART,
                                  .lease = 200, .on_progress = panic_after_a_part));
    await_event(&reader->witness, "stuck");
    proxy_release(proxy);
    wait_until(journal_count(panics, "poisoned") == 1);
    await_receipt(start(host, OTHER_UPLOAD()));
    require(!nk_op_wait(op, 0));

    reader->let_go = true;
    require(nk_error_source_consumed(await_error(op, NK_UNAVAILABLE, "poisoned")));
    await_cleanup(op);
    assert_state(store, KEY, "staging");
    assert_int_equal(store_count_parts(store, NAME), 1);
    assert_int_equal(store_count_versions(store, NAME), 0);
    await_receipt(start(host, SMALL_UPLOAD()));
    assert_found_by_key(store);
}

static nk_next panic_now(nk_job *job, void *state)
{
    return nk_panic(job, "broken");
}

static nk_next follow_then_panic(nk_job *job, void *upload)
{
    nk_spawn(job, nk_op_job(upload));
    return nk_sleep(job, 1, panic_now);
}

static void a_poisoned_job_cancels_the_upload_that_it_follows(const fixture *store)
{
    host *host = open_host(store);
    nk_op *upload = stage(host, SMALL_UPLOAD());
    await_staged(upload);
    nk_op *job = start_job(host, nk_job_new(follow_then_panic, upload), NULL);
    await_error(job, NK_UNAVAILABLE, "poisoned");
    await_cleanup(upload);
    await_error(upload, NK_UNAVAILABLE, "cancelled");
    assert_given_up(store, "aborted");
}

/* Puts */

static void a_put_that_panics_tells_on_which_side_of_its_write(const fixture *store)
{
    host *host = open_host(store);
    witness *early = new_witness(host), *late = new_witness(host);
    *early = (witness){.phase = NK_PHASE_STAGING, .directive = NK_PANIC};
    *late = (witness){.phase = NK_PHASE_COMMITTING, .directive = NK_PANIC};
    assert_fails(nk_put(host->client, SMALL_UPLOAD(WATCHED_BY(early)), NULL), NK_UNAVAILABLE,
                 "poisoned");
    assert_unpublished(store, NAME);
    assert_ok(nk_put(host->client, SMALL_UPLOAD(WATCHED_BY(late)), NULL));
    assert_events(late, "staging 0/7\ncommitting 7/7\n");
    assert_published_once(store, NAME, file_with(CONTENT));
}

static void puts_that_race_store_once(const fixture *store)
{
    const char *path = file_with(CONTENT);
    proxy *proxy = proxy_start(store);
    process *slow = start_held_upload(proxy, STEP_PUT, HOLD_REQUEST, path, WORDS("--no-ledger"));
    const json_t *receipt = assert_published(start_upload(store, path, WORDS("--no-ledger")), path);
    proxy_release(proxy);
    assert_same_receipt(receipt, assert_replayed(slow, path));
    assert_published_once(store, NAME, path);
}

static void the_key_of_a_put_covers_one_name(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    nk_request *request = SMALL_UPLOAD();
    assert_ok(nk_put(client, request, NULL));
    request->name = OTHER;
    assert_ok(nk_put(client, request, NULL));
    assert_published_once(store, NAME, file_with(CONTENT));
    assert_published_once(store, OTHER, file_with(CONTENT));
}

static void a_put_checks_its_request_and_source_before_any_write(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    nk_request *request = SMALL_UPLOAD();
    request->key = "";
    assert_fails(nk_put(client, request, NULL), NK_INVALID_REQUEST, "invalid_key");
    request->key = KEY;
    request->name = "..";
    assert_fails(nk_put(client, request, NULL), NK_INVALID_REQUEST, "invalid_name");
    assert_fails(nk_put(client, UPLOAD(.source = nk_file(scratch_path("missing"))), NULL),
                 NK_INVALID_REQUEST, "source_unreadable");
    /* It holds more than its size says. */
    assert_fails(nk_put(client, UPLOAD(.source = nk_file("/proc/version")), NULL),
                 NK_INVALID_REQUEST, "source_changed");
    assert_string_equal(store_list(store), "");
    assert_ok(nk_put(client, SMALL_UPLOAD(), NULL));
    await_status(begin_reconcile(client), NK_ABSENT);
}

static void a_put_that_may_not_look_after_a_lost_reply_escalates(const fixture *store)
{
    fault denied = {PLAY_REPLY, .reply = canned_error(403, "AccessDenied")};
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PUT, 1, (fault){.kind = DROP_REPLY});
    proxy_on(proxy, STEP_HEAD, EVERY, denied);
    process *put = start_upload(through(proxy), file_with(CONTENT), WORDS("--no-ledger"));
    assert_error(put, "OutcomeUnknown", "access_denied", "escalate");
    assert_published_once(store, NAME, file_with(CONTENT));
}

/* Other calls that are stopped while they write */

static void a_cancelled_fence_may_still_close_the_key(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_CLOSE, 1, (fault){.kind = HOLD_REQUEST});
    host *host = open_host(through(proxy));
    nk_op *op = reconcile(host, RECONCILE(.fence = true));
    wait_until(proxy_count_held(proxy) == 1);
    nk_op_cancel(op);
    await_status_error(op, "cancelled");
    await_cleanup(op);
    assert_state(store, KEY, "none");
    proxy_release(proxy);
    await_status(reconcile(host, NULL), NK_CLOSED);
}

static void a_cancelled_reconcile_leaves_the_commit_to_the_next(const fixture *store)
{
    die_at_complete(store, file_with(CONTENT), false);
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){.kind = HOLD_REPLY});
    host *host = open_host(through(proxy));
    nk_op *op = reconcile(host, NULL);
    wait_until(proxy_count_held(proxy) == 1);
    nk_op_cancel(op);
    await_status_error(op, "cancelled");
    await_cleanup(op);
    assert_state(store, KEY, "committing");
    await_status(reconcile(host, NULL), NK_COMMITTED);
    assert_found_by_key(store);
}

static void a_cancelled_reap_leaves_its_abort_to_the_next(const fixture *store)
{
    process_kill(pause_upload(store, file_with(CONTENT), NULL).command);
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_ABORT, 1, (fault){.kind = SWALLOW});
    nk_client *client = open_client(through(proxy), NULL);
    nk_reap_options at_once = {NK_REAP_OPTIONS_INIT, .older_than = NK_NO_TIME};
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_reap_start(client, &at_once, &op));
    wait_until(proxy_count(proxy, STEP_ABORT) == 1);
    nk_op_cancel(op);
    await_error(op, NK_UNAVAILABLE, "cancelled");
    await_cleanup(op);
    assert_state(store, KEY, "aborted");
    assert_int_equal(store_count_parts(store, NAME), 1);
    assert_ok(nk_reap(client, &at_once, NULL));
    assert_given_up(store, "aborted");
}

static void a_cancelled_doctor_aborts_its_probe(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_LIST_PARTS, 1, (fault){.kind = SWALLOW});
    nk_client *client = open_client(through(proxy), NULL);
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_doctor_start(client, NULL, &op));
    wait_until(proxy_count(proxy, STEP_LIST_PARTS) == 1);
    assert_int_equal(bucket_count_uploads(store->bucket, ".nk/doctor"), 1);
    nk_op_cancel(op);
    await_error(op, NK_UNAVAILABLE, "cancelled");
    await_cleanup(op);
    assert_int_equal(bucket_count_uploads(store->bucket, ".nk/doctor"), 0);
}

static void a_verify_names_a_damaged_record_and_a_source_that_changes(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    nk_checks *checks = NULL;
    assert_ok(nk_upload(client, UPLOAD(.source = nk_memory("", 0)), NULL));
    assert_fails(nk_verify(client, KEY, nk_file("/proc/version"), NULL, &checks),
                 NK_INVALID_REQUEST, "source_changed");
    store_put(store, record_name(KEY), "{");
    assert_fails(nk_verify(client, KEY, nk_memory("", 0), NULL, &checks), NK_INVALID_REQUEST,
                 "ledger_damaged");
    assert_string_equal(store_get(store, record_name(KEY), NULL), "{");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_reply_lost_after_the_commit_is_unknown_until_a_reconcile),
        ON_S3(a_poisoned_upload_waits_for_its_worker_and_leaves_its_key),
        ON_BOTH(a_poisoned_job_cancels_the_upload_that_it_follows),
        ON_S3(a_put_that_panics_tells_on_which_side_of_its_write),
        ON_S3(puts_that_race_store_once),
        ON_S3(the_key_of_a_put_covers_one_name),
        ON_S3(a_put_checks_its_request_and_source_before_any_write),
        ON_S3(a_cancelled_fence_may_still_close_the_key),
        ON_S3(a_cancelled_reconcile_leaves_the_commit_to_the_next),
        ON_S3(a_cancelled_reap_leaves_its_abort_to_the_next),
        ON_S3(a_cancelled_doctor_aborts_its_probe),
        ON_DIRECTORY(a_verify_names_a_damaged_record_and_a_source_that_changes),
        ON_S3(a_put_that_may_not_look_after_a_lost_reply_escalates),
    };
    return RUN_TESTS(tests, argv);
}
