/* What a reconcile finishes, and what it leaves when it is stopped. */
#include "support/host.h"

static void a_reconcile_finishes_a_commit(const fixture *store)
{
    die_at_complete(store, file_with(CONTENT), false);
    await_status(reconcile(open_host(store), NULL), NK_COMMITTED);
    assert_found_by_key(store);
}

static void a_reconcile_that_is_stopped_knows_nothing(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_READ_RECORD, EVERY, (fault){.kind = SWALLOW});
    host *host = open_host(through(proxy));
    nk_op *op = reconcile(host, NULL);
    wait_until(proxy_count(proxy, STEP_READ_RECORD) > 0);
    nk_op_cancel(op);
    assert_int_equal(nk_error_action(await_status_error(op, "cancelled")), NK_ACTION_RECONCILE);
    await_status_error(reconcile(host, RECONCILE(.deadline = 50)), "deadline");
}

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

static void a_reconcile_that_runs_out_of_time_knows_nothing(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_READ_RECORD, EVERY, (fault){.kind = SWALLOW});
    nk_status *status = allocate(1);
    nk_reconcile_options options = {NK_RECONCILE_OPTIONS_INIT, .deadline = 100};
    assert_fails(nk_reconcile(open_client(through(proxy), NULL), KEY, &options, &status),
                 NK_OUTCOME_UNKNOWN, "deadline");
    assert_null(status);
}

static void a_reconcile_of_a_damaged_record_says_escalate(const fixture *store)
{
    store_put(store, record_name(KEY), "{\"format\":1,");
    const nk_error *error = await_status_error(reconcile(open_host(store), NULL), "ledger_damaged");
    assert_int_equal(nk_error_action(error), NK_ACTION_ESCALATE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_reconcile_finishes_a_commit),
        ON_AZURE(a_reconcile_finishes_a_commit),
        ON_S3(a_reconcile_that_is_stopped_knows_nothing),
        ON_S3(a_reply_lost_after_the_commit_is_unknown_until_a_reconcile),
        ON_S3(a_cancelled_fence_may_still_close_the_key),
        ON_S3(a_cancelled_reconcile_leaves_the_commit_to_the_next),
        ON_S3(a_reconcile_that_runs_out_of_time_knows_nothing),
        ON_BOTH(a_reconcile_of_a_damaged_record_says_escalate),
    };
    return RUN_TESTS(tests, argv);
}
