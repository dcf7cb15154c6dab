/* Others who change the store, and callers whose request is not what it should be. */
#include "async/host.h"

#include <sys/stat.h>

static void roll_the_record_back(const fixture *store, const char *state)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){.kind = HOLD_REPLY});
    host *host = open_host(through(proxy));
    nk_op *op = stage(host, SMALL_UPLOAD());
    await_staged(op);
    json_t *earlier = record_read(store, KEY);
    json_object_set_new(earlier, "state", json_string(state));
    assert_ok(nk_op_commit(op));
    wait_until(proxy_count_held(proxy) == 1);
    record_write(store, KEY, earlier);
    proxy_release(proxy);

    const nk_receipt *receipt = await_receipt(op);
    await_cleanup(op);
    require(!nk_receipt_replayed(receipt));
    assert_true_receipt(store, receipt, file_with(CONTENT));
    assert_int_equal(proxy_count(proxy, STEP_CREATE), 1);
    assert_contains(journal_text(&host->errors), "ledger_damaged");
}

static void
a_record_put_back_to_staging_after_the_decide_still_gives_a_receipt(const fixture *store)
{
    roll_the_record_back(store, "staging");
}

static void
a_record_put_back_to_aborted_after_the_decide_still_gives_a_receipt(const fixture *store)
{
    roll_the_record_back(store, "aborted");
}

static void make_folder(witness *self)
{
    mkdir(self->context, 0777);
}

static void a_folder_that_appears_after_the_check_closes_the_key(const fixture *store)
{
    char *path = text("%s/%s", store->url, NAME);
    host *host = open_host(store);
    witness *self = new_witness(host);
    *self = (witness){.phase = NK_PHASE_COMMITTING, .act = make_folder, .context = path};
    await_error(start(host, SMALL_UPLOAD(WATCHED_BY(self))), NK_INVALID_REQUEST,
                "destination_exists");
    await_status(reconcile(host, NULL), NK_CLOSED);
    assert_string_equal(list_tree(path), "");
    assert_int_equal(store_count_parts(store, NAME), 0);
}

static void a_reconcile_of_a_damaged_record_says_escalate(const fixture *store)
{
    store_put(store, record_name(KEY), "{\"format\":1,");
    const nk_error *error = await_status_error(reconcile(open_host(store), NULL), "ledger_damaged");
    assert_int_equal(nk_error_action(error), NK_ACTION_ESCALATE);
}

/* A size that hid the condition or the deadline would change what the upload does. */
static void a_request_whose_size_is_cut_short_is_refused(const fixture *store)
{
    host *host = open_host(store);
    nk_request *request = SMALL_UPLOAD(.if_match = "some-etag");
    for (request->size = 0; request->size < offsetof(nk_request, user_data); request->size++) {
        nk_op *op = NULL;
        const nk_error *error = assert_fails(nk_upload_start(host->client, request, &op),
                                             NK_INVALID_REQUEST, "invalid_option");
        assert_contains(nk_error_message(error), "NK_REQUEST_INIT");
        assert_null(op);
    }
    assert_string_equal(store_list(store), "");
    await_error(start(host, request), NK_INVALID_REQUEST, "precondition_failed");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_record_put_back_to_staging_after_the_decide_still_gives_a_receipt),
        ON_S3(a_record_put_back_to_aborted_after_the_decide_still_gives_a_receipt),
        ON_DIRECTORY(a_folder_that_appears_after_the_check_closes_the_key),
        ON_BOTH(a_reconcile_of_a_damaged_record_says_escalate),
        ON_DIRECTORY(a_request_whose_size_is_cut_short_is_refused),
    };
    return RUN_TESTS(tests, argv);
}
