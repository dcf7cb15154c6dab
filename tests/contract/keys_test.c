/* What the calls on a key leave in its record, when they are stopped and when they are not. */
#include "contract/calls.h"
#include "support/ledger.h"

typedef struct held_call {
    proxy *proxy;
    nk_op *op;
} held_call;

/* Cancels the call while the proxy keeps its first request of that step from the store. */
static held_call cancel_at(const fixture *store, const char *name, step held)
{
    const call *each = call_named(name);
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, held, 1, (fault){.kind = HOLD_REQUEST});
    nk_op *op = begin(each, open_client(through(proxy), NULL), (terms){0});
    wait_until(proxy_count_held(proxy) == 1);
    nk_op_cancel(op);
    assert_fails(outcome_of(each, op), NK_UNAVAILABLE, "cancelled");
    return (held_call){proxy, op};
}

static void assert_lands_late(const fixture *store, const char *name, step write, const char *key,
                              const char *before, const char *after)
{
    held_call cancelled = cancel_at(store, name, write);
    assert_state(store, key, before);
    proxy_release(cancelled.proxy);
    await_cleanup(cancelled.op);
    assert_state(store, key, after);
}

static void a_cancelled_mark_may_still_be_stored(const fixture *store)
{
    assert_lands_late(store, "mark", STEP_OTHER, "mark", "none", "directory");
    make_call(open_client(store, NULL), "mark");
}

static void a_cancelled_forget_may_still_erase_the_record(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    make_call(client, "mark");
    assert_lands_late(store, "forget", STEP_OTHER, "mark", "directory", "forgotten");
    make_call(client, "forget");
}

static void a_cancelled_abort_may_still_give_up_and_the_next_frees_the_parts(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    make_call(client, "keep");
    assert_lands_late(store, "abort", STEP_GIVE_UP, "keep", "staged", "aborted");
    make_call(client, "abort");
    assert_unpublished(store, "keep");
}

static void a_staging_that_is_cancelled_among_its_parts_is_given_up(const fixture *store)
{
    assert_lands_late(store, "keep", STEP_PART, "keep", "staging", "aborted");
    assert_unpublished(store, "keep");
}

static void a_staging_that_fails_may_be_kept_all_the_same(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_OTHER, 1, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    nk_client *client = open_client(through(proxy), CLIENT(.max_attempts = 1));
    assert_fails(nk_stage(client, SMALL_UPLOAD(), NULL), NK_UNAVAILABLE, "store_unreachable");
    assert_state(store, KEY, "staged");
    assert_int_equal(store_count_versions(store, NAME), 0);
    assert_ok(nk_abort(open_client(store, NULL), KEY, NULL, NULL));
    assert_given_up(store, "aborted");
}

static void a_cancelled_staging_leaves_one_that_is_kept_already(const fixture *store)
{
    make_call(open_client(store, NULL), "keep");
    held_call cancelled = cancel_at(store, "keep", STEP_LIST_PARTS);
    proxy_release(cancelled.proxy);
    await_cleanup(cancelled.op);
    assert_ok(nk_commit(open_client(store, NULL), "keep", NULL, NULL));
    assert_published_once(store, "keep", file_with(CONTENT));
}

static void a_mark_waits_for_a_live_upload(const fixture *store)
{
    nk_op *upload = begin_staged(open_client(store, NULL), SMALL_UPLOAD());
    NK_AUTO nk_op *mark = NULL;
    assert_ok(nk_mark_directory_start(open_client(store, NULL), KEY, NULL, &mark));
    require(!nk_op_wait(mark, 200));
    assert_ok(nk_op_commit(upload));
    await_receipt(upload);
    await_error(mark, NK_INVALID_REQUEST, "key_reused");
}

static void a_reconcile_gives_the_receipt_after_the_object_is_deleted(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    const nk_receipt *first = receipt_for(client, SMALL_UPLOAD());
    store_delete(store, NAME);
    const nk_receipt *later =
        nk_status_receipt(await_status(begin_reconcile(client), NK_COMMITTED));
    assert_string_equal(nk_receipt_digest(later), nk_receipt_digest(first));
    assert_string_equal(nk_receipt_etag(later), nk_receipt_etag(first));
}

static void a_list_a_verify_and_a_get_only_read(const fixture *store)
{
    nk_client *writer = open_client(store, NULL);
    make_call(writer, "upload");
    receipt_for(writer, SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    nk_client *reader = open_client(through(proxy), NULL);
    for (words name = WORDS("list", "verify", "get"); *name; name++) {
        size_t index = proxy_count_all(proxy);
        make_call(reader, *name);
        require(proxy_count_all(proxy) > index);
        for (; index < proxy_count_all(proxy); index++) {
            const char *method = proxy_request(proxy, index)->method;
            check(equal(method, "GET") || equal(method, "HEAD"), "%s sent a %s", *name, method);
        }
    }
}

static void assert_spent(const fixture *store, const char *reason)
{
    nk_client *client = open_client(store, NULL);
    assert_fails(nk_upload(client, SMALL_UPLOAD(), NULL), NK_INVALID_REQUEST, reason);
    assert_fails(nk_stage(client, SMALL_UPLOAD(), NULL), NK_INVALID_REQUEST, reason);
    assert_fails(nk_commit(client, KEY, NULL, NULL), NK_INVALID_REQUEST, reason);
    assert_fails(nk_mark_directory(client, KEY, NULL), NK_INVALID_REQUEST, reason);
    assert_int_equal(store_count_versions(store, NAME), 0);
}

static void each_call_that_would_use_a_spent_key_names_it(const fixture *store)
{
    die_at_complete(store, file_with(CONTENT), false);
    bucket_abort_uploads(store->bucket, NAME);
    record_age_tickets(store, KEY);
    nk_client *client = open_client(store, NULL);
    assert_ok(nk_reconcile(client, KEY, RECONCILE(.retire = true), NULL));
    assert_spent(store, "key_retired");
    assert_ok(nk_forget(client, KEY, NULL));
    assert_spent(store, "key_forgotten");

    const fixture *fenced = fixture_create(S3);
    assert_ok(nk_reconcile(open_client(fenced, NULL), KEY, RECONCILE(.fence = true), NULL));
    assert_spent(fenced, "key_closed");
}

static void each_call_on_a_key_refuses_a_bad_one(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    for (words key = WORDS("", "\xff", repeated('k', 1025)); *key; key++) {
        nk_error *errors[] = {
            nk_commit(client, *key, NULL, NULL),
            nk_abort(client, *key, NULL, NULL),
            nk_reconcile(client, *key, NULL, NULL),
            nk_get(client, *key, scratch_path("copy"), NULL, NULL),
            nk_verify(client, *key, nk_memory("", 0), NULL, &(nk_checks *){NULL}),
            nk_forget(client, *key, NULL),
            nk_mark_directory(client, *key, NULL),
        };
        for (size_t i = 0; i < COUNT(errors); i++)
            assert_fails(errors[i], NK_INVALID_REQUEST, "invalid_key");
    }
    assert_string_equal(store_list(store), "");
}

static void a_directory_store_does_not_resume(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    const nk_request *request = SMALL_UPLOAD(.part_size = 1, .keep_staging = true);
    nk_op *first = begin_staged(client, request);
    nk_op_cancel(first);
    await_cleanup(first);
    receipt_for(client, request);
    assert_int_equal(metrics_of(client).bytes_sent, 2 * (sizeof CONTENT - 1));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_cancelled_mark_may_still_be_stored),
        ON_S3(a_cancelled_forget_may_still_erase_the_record),
        ON_S3(a_cancelled_abort_may_still_give_up_and_the_next_frees_the_parts),
        ON_S3(a_staging_that_is_cancelled_among_its_parts_is_given_up),
        ON_S3(a_staging_that_fails_may_be_kept_all_the_same),
        ON_S3(a_cancelled_staging_leaves_one_that_is_kept_already),
        ON_BOTH(a_mark_waits_for_a_live_upload),
        ON_BOTH(a_reconcile_gives_the_receipt_after_the_object_is_deleted),
        ON_S3(a_list_a_verify_and_a_get_only_read),
        ON_S3(each_call_that_would_use_a_spent_key_names_it),
        ON_DIRECTORY(each_call_on_a_key_refuses_a_bad_one),
        ON_DIRECTORY(a_directory_store_does_not_resume),
    };
    return RUN_TESTS(tests, argv);
}
