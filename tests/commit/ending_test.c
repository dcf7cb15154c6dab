/* The ends that an operator gives a key: retiring it, and forgetting it. */
#include "support/host.h"
#include "support/ledger.h"

#include <string.h>

#define RETIRE RECONCILE(.retire = true)

/* Retiring */

static void assert_retired(const fixture *store, const char *path)
{
    host *host = open_host(store);
    await_status(reconcile(host, RECONCILE(.fence = true)), NK_RETIRED);
    assert_escalated(start_upload(store, path, NULL), "key_retired");
    assert_fails(nk_mark_directory(host->client, KEY, NULL), NK_INVALID_REQUEST, "key_retired");
    assert_int_equal(store_count_parts(store, NAME), 0);
    reap(store, NULL);
}

static void retiring_waits_until_no_complete_can_be_under_way(const fixture *store)
{
    const char *path = file_with("content");
    die_at_complete(store, path, true);
    store_delete(store, NAME);
    host *host = open_host(store);
    assert_null(nk_error_settles_at(await_status_error(reconcile(host, NULL), "indeterminate")));
    require(nk_error_settles_at(await_status_error(reconcile(host, RETIRE), "indeterminate")));
    require(nk_error_settles_at(await_status_error(reconcile(host, RETIRE), "indeterminate")));
    assert_state(store, KEY, "committing");

    record_age_tickets(store, KEY);
    await_status(reconcile(host, NULL), NK_RETIRED);
    assert_retired(store, path);
}

static void a_key_whose_tickets_have_expired_is_retired_at_once(const fixture *store)
{
    const char *path = file_with("content");
    die_at_complete(store, path, false);
    bucket_abort_uploads(store->bucket, NAME);
    record_age_tickets(store, KEY);
    host *host = open_host(store);
    await_status_error(reconcile(host, RECONCILE(.fence = true)), "indeterminate");
    await_status(reconcile(host, RETIRE), NK_RETIRED);
    assert_retired(store, path);
}

static void a_conflict_of_format_1_is_retired(const fixture *store)
{
    const char *path = file_with("content");
    die_while_committing(store, path);
    make_record_old(store);
    store_put(store, NAME, "theirs");
    host *host = open_host(store);
    if (store->bucket) {
        require(nk_error_settles_at(await_status_error(reconcile(host, RETIRE), "indeterminate")));
        assert_int_equal(store_count_parts(store, NAME), 0);
        record_age_tickets(store, KEY);
    }
    await_status(reconcile(host, RETIRE), NK_RETIRED);
    assert_int_equal(number_field(record_read(store, KEY), "format"), 2);
    assert_retired(store, path);
    assert_holds(store, NAME, file_with("theirs"));
}

static void retire_finishes_a_commit_that_can_finish(const fixture *store)
{
    const char *path = file_with("content");
    die_while_committing(store, path);
    await_status(reconcile(open_host(store), RETIRE), NK_COMMITTED);
    assert_published_once(store, NAME, path);
}

static void retire_keeps_the_evidence_where_waiting_will_close_the_key(const fixture *store)
{
    die_at_complete(store, file_with("content"), false);
    store_put(store, NAME, "theirs");
    host *host = open_host(store);
    require(nk_error_settles_at(await_status_error(reconcile(host, RETIRE), "conflict")));
    assert_int_equal(store_count_parts(store, NAME), 1);
    record_age_tickets(store, KEY);
    await_status(reconcile(host, RETIRE), NK_CLOSED);
}

/* Forgetting */

static void assert_forgotten(const fixture *store)
{
    const json_t *record = record_read(store, KEY);
    assert_field(record, "state", "forgotten");
    require(json_object_size(record) == 3 && string_field(record, "nonce") &&
            number_field(record, "format") == 2);
    host *host = open_host(store);
    const nk_status *status = await_status(reconcile(host, RETIRE), NK_FORGOTTEN);
    require(!nk_status_name(status) && !nk_status_receipt(status) && nk_status_size(status) == -1);
    await_error(start(host, SMALL_UPLOAD(.overwrite = true)), NK_INVALID_REQUEST, "key_forgotten");
    assert_fails(nk_mark_directory(host->client, KEY, NULL), NK_INVALID_REQUEST, "key_forgotten");
    assert_ok(nk_forget(host->client, KEY, NULL));
    require(json_equal(record, record_read(store, KEY)));
}

static void a_forgotten_key_stays_spent_and_its_object_stays(const fixture *store)
{
    host *host = open_host(store);
    await_receipt(start(host, SMALL_UPLOAD()));
    nk_op *op;
    assert_ok(nk_forget_start(host->client, KEY, NULL, &op));
    nk_op_wait(op, NK_FOREVER);
    nk_error *error = nk_op_result(op, NULL);
    nk_op_release(op);
    assert_ok(error);
    assert_forgotten(store);
    assert_published_once(store, NAME, file_with(CONTENT));
}

static void forgetting_finishes_a_decided_commit_first(const fixture *store)
{
    const char *path = file_with("content");
    die_while_committing(store, path);
    assert_ok(nk_forget(open_host(store)->client, KEY, NULL));
    assert_forgotten(store);
    assert_published_once(store, NAME, path);
}

static void forgetting_aborts_the_parts_that_only_the_record_names(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    set_record_field(store, KEY, "state", json_string("closed"));
    assert_ok(nk_forget(open_host(store)->client, KEY, NULL));
    assert_unpublished(store, NAME);
    assert_forgotten(store);
}

static void a_key_that_may_yet_publish_is_not_forgotten(const fixture *store)
{
    host *host = open_host(store);
    assert_fails(nk_forget(host->client, KEY, NULL), NK_INVALID_REQUEST, "key_open");
    assert_state(store, KEY, "none");
    die_while_staging(store, claiming_file(1));
    assert_fails(nk_forget(host->client, KEY, NULL), NK_INVALID_REQUEST, "key_open");
    assert_state(store, KEY, "staging");
}

static void a_commit_that_cannot_end_yet_is_not_forgotten(const fixture *store)
{
    die_at_complete(store, file_with("content"), false);
    store_put(store, NAME, "theirs");
    assert_fails(nk_forget(open_host(store)->client, KEY, NULL), NK_OUTCOME_UNKNOWN, "conflict");
    assert_state(store, KEY, "committing");
}

static void a_call_in_doubt_that_meets_a_tombstone_does_not_know_its_outcome(const fixture *store)
{
    const char *path = file_with("content");
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_DECIDE, 2, (fault){.kind = HOLD_REQUEST});
    proxy_on(proxy, STEP_DECIDE, 1, (fault){.kind = DROP_REPLY});
    process *upload = start_upload(through(proxy), path, NULL);
    wait_until(proxy_count_held(proxy) == 1);
    assert_ok(nk_forget(open_host(store)->client, KEY, NULL));
    proxy_release(proxy);
    assert_error(upload, "OutcomeUnknown", "key_forgotten", "escalate");
    assert_published_once(store, NAME, path);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(retiring_waits_until_no_complete_can_be_under_way, S3_UNVERSIONED, " (S3)"),
        ON_S3(a_key_whose_tickets_have_expired_is_retired_at_once),
        ON_BOTH(a_conflict_of_format_1_is_retired),
        ON_BOTH(retire_finishes_a_commit_that_can_finish),
        ON_S3(retire_keeps_the_evidence_where_waiting_will_close_the_key),
        ON_BOTH(a_forgotten_key_stays_spent_and_its_object_stays),
        ON_AZURE(a_forgotten_key_stays_spent_and_its_object_stays),
        ON_BOTH(forgetting_finishes_a_decided_commit_first),
        ON_BOTH(forgetting_aborts_the_parts_that_only_the_record_names),
        ON_BOTH(a_key_that_may_yet_publish_is_not_forgotten),
        ON_S3(a_commit_that_cannot_end_yet_is_not_forgotten),
        ON_S3(a_call_in_doubt_that_meets_a_tombstone_does_not_know_its_outcome),
    };
    return RUN_TESTS(tests, argv);
}
