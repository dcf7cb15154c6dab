/* What runs on which thread, and what a thread that blocks holds up. */
#include "contract/calls.h"

#include <nk/nk.h>
#include <nk/s3.h>
#include <pthread.h>
#include <stdatomic.h>

/* The caller's code, which blocks until it is let go. */
typedef struct blocker {
    nk_client *client;
    atomic_bool entered, let_go, refused_a_wait;
} blocker;

static void block(blocker *self)
{
    nk_error *error = nk_reconcile(self->client, KEY, NULL, NULL);
    self->refused_a_wait = error && equal(nk_error_reason(error), "would_deadlock");
    nk_error_free(error);
    self->entered = true;
    for (int waited = 0; !self->let_go && waited < PATIENCE_MS; waited++)
        sleep_ms(1);
}

static blocker *new_blocker(host *host)
{
    blocker *self = host_memory(host, sizeof *self);
    self->client = host->client;
    return self;
}

static int64_t read_slowly(void *context, void *buffer, size_t capacity)
{
    block(context);
    return 0;
}

static void a_reader_that_blocks_holds_up_only_its_own_result(const fixture *store)
{
    host *host = open_host(store);
    blocker *reader = new_blocker(host);
    nk_op *op = start(host, UPLOAD(.source = nk_reader(read_slowly, reader, 0)));
    wait_until(reader->entered);
    nk_op_cancel(op);
    await_receipt(start(host, OTHER_UPLOAD()));
    require(!nk_op_wait(op, 0) && reader->refused_a_wait);
    reader->let_go = true;
    await_error(op, NK_UNAVAILABLE, "cancelled");
    await_cleanup(op);
    assert_given_up(store, "aborted");
}

static void a_verify_borrows_its_reader_until_the_result(const fixture *store)
{
    host *host = open_host(store);
    await_receipt(start(host, SMALL_UPLOAD()));
    blocker *reader = new_blocker(host);
    witness *witness = new_witness(host);
    nk_verify_options options = {NK_VERIFY_OPTIONS_INIT, HEARD_BY(witness)};
    nk_op *op = NULL;
    assert_ok(nk_verify_start(host->client, KEY, nk_reader(read_slowly, reader, 0), &options, &op));
    wait_until(reader->entered);
    nk_op_cancel(op);
    require(!nk_op_wait(op, 50));
    nk_op_release(op);
    await_receipt(start(host, OTHER_UPLOAD()));
    assert_events(witness, "");
    reader->let_go = true;
    await_event(witness, "free");
}

static nk_directive report_slowly(void *user_data, const nk_progress *progress)
{
    block(user_data);
    return NK_CONTINUE;
}

static void a_callback_that_blocks_holds_up_its_whole_client(const fixture *store)
{
    host *host = open_host(store);
    blocker *callback = new_blocker(host);
    start(host, SMALL_UPLOAD(.user_data = callback, .on_progress = report_slowly));
    wait_until(callback->entered);
    witness *witness = new_witness(host);
    nk_op *other = start(host, OTHER_UPLOAD(.deadline = 1, WATCHED_BY(witness)));
    require(!nk_op_wait(other, 100));
    assert_events(witness, "");
    callback->let_go = true;
    await_cleanup(other);
}

static nk_error *provide_slowly(void *context, nk_s3_keys *keys)
{
    block(context);
    return nk_s3_keys_set(keys, TEST_ACCESS_KEY, TEST_SECRET_KEY, NULL, 0);
}

static void *let_go_later(void *context)
{
    sleep_ms(100);
    ((blocker *)context)->let_go = true;
    return NULL;
}

static void a_provider_that_blocks_holds_up_close_but_no_result(const fixture *store)
{
    blocker *provider = allocate(sizeof *provider);
    nk_s3_options s3 = {NK_S3_OPTIONS_INIT, .provider = provide_slowly,
                        .provider_context = provider};
    assert_ok(nk_client_open(&provider->client, store->url,
                             CLIENT(.s3 = &s3, .cleanup_deadline = NK_NO_TIME)));
    nk_op *op = begin_upload(provider->client, SMALL_UPLOAD());
    wait_until(provider->entered);
    nk_op_cancel(op);
    await_error(op, NK_UNAVAILABLE, "cancelled");

    pthread_t thread;
    require(pthread_create(&thread, NULL, let_go_later, provider) == 0);
    nk_error_free(nk_client_close(provider->client));
    bool waited = provider->let_go;
    pthread_join(thread, NULL);
    require(waited && provider->refused_a_wait);
}

static void *commit_elsewhere(void *op)
{
    return nk_op_commit(op);
}

static void *finish_elsewhere(void *op)
{
    nk_receipt *receipt = NULL;
    nk_op_wait(op, PATIENCE_MS);
    nk_error_free(nk_op_result(op, &receipt));
    nk_op_release(op);
    return receipt;
}

static void *close_elsewhere(void *client)
{
    return nk_client_close(client);
}

static void *on_another_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    void *result = NULL;
    require(pthread_create(&thread, NULL, run, argument) == 0);
    pthread_join(thread, &result);
    return result;
}

static void clients_handles_and_results_move_between_threads(const fixture *store)
{
    nk_client *client = NULL;
    nk_op *op = NULL;
    assert_ok(nk_client_open(&client, store->url, NULL));
    assert_ok(nk_upload_stage(client, SMALL_UPLOAD(), &op));
    assert_ok(on_another_thread(commit_elsewhere, op));
    nk_receipt *receipt = on_another_thread(finish_elsewhere, op);
    assert_ok(on_another_thread(close_elsewhere, client));
    require(receipt);
    assert_true_receipt(store, receipt, file_with(CONTENT));
    nk_receipt_free(receipt);
}

static void an_upload_that_awaits_its_turn_has_touched_nothing(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_READ_RECORD, 1, (fault){.kind = HOLD_REPLY});
    nk_client *client = open_client(through(proxy), CLIENT(.max_uploads = 1));
    nk_op *first = begin_upload(client, OTHER_UPLOAD());
    wait_until(proxy_count_held(proxy) == 1 && proxy_count(proxy, STEP_READ_MARKER) == 1);
    await_error(begin_upload(client, SMALL_UPLOAD(.deadline = 100)), NK_UNAVAILABLE, "deadline");
    assert_fails(nk_put(client, SMALL_UPLOAD(.deadline = 100), NULL), NK_UNAVAILABLE, "deadline");
    assert_string_equal(proxy_tally(proxy, 0), "read record, read marker");
    proxy_release(proxy);
    await_cleanup(first);

    /* A staged upload has given its turn back. */
    begin_staged(client, SMALL_UPLOAD());
    await_receipt(begin_upload(client, OTHER_UPLOAD()));
}

static void a_get_to_a_path_awaits_its_turn(const fixture *store)
{
    receipt_for(open_client(store, NULL), SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_READ_RECORD, 1, (fault){.kind = HOLD_REPLY});
    nk_client *client = open_client(through(proxy), CLIENT(.max_uploads = 1));
    begin_upload(client, OTHER_UPLOAD());
    wait_until(proxy_count_held(proxy) == 1 && proxy_count(proxy, STEP_READ_MARKER) == 1);
    nk_get_options hasty = {NK_GET_OPTIONS_INIT, .deadline = 50};
    assert_fails(nk_get(client, KEY, scratch_path("copy"), &hasty, NULL), NK_UNAVAILABLE,
                 "deadline");
    assert_string_equal(proxy_tally(proxy, 0), "read record, read marker");
    proxy_release(proxy);
    for (int i = 0; i < 2; i++)
        assert_ok(nk_get(client, KEY, scratch_path("copy"), NULL, NULL));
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
    nk_client *client = open_client(store, NULL);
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

typedef struct one_of_many {
    pthread_t thread;
    nk_client *client;
    const call *each;
    nk_error *error;
} one_of_many;

static void *make_blocking_call(void *argument)
{
    one_of_many *self = argument;
    self->error = self->each->make(self->client, (terms){0}, NULL);
    return NULL;
}

static fault hold(proxy *proxy, const request *request, void *context)
{
    return (fault){.kind = HOLD_REQUEST};
}

/* No request is answered until each thread's call has sent one, so none can wait for another. The
 * first call makes the proofs that a client's calls share, and leaves the others one request to
 * begin with. */
static void each_blocking_call_runs_on_many_threads_at_once(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    nk_client *client = open_client(through(proxy), NULL);
    for (const call *each = calls; enter(each); each++) {
        make_call(client, each->name);
        proxy_set_hook(proxy, hold, NULL);
        one_of_many callers[8];
        for (size_t i = 0; i < COUNT(callers); i++) {
            callers[i] = (one_of_many){.client = client, .each = each};
            require(pthread_create(&callers[i].thread, NULL, make_blocking_call, &callers[i]) == 0);
        }
        int64_t limit = clock_ms() + PATIENCE_MS;
        while (proxy_count_held(proxy) < COUNT(callers) && clock_ms() < limit)
            sleep_ms(1);
        size_t held = proxy_count_held(proxy);
        proxy_heal(proxy);
        for (size_t i = 0; i < COUNT(callers); i++)
            pthread_join(callers[i].thread, NULL);
        require(held >= COUNT(callers));
        for (size_t i = 0; i < COUNT(callers); i++)
            assert_ok(callers[i].error);
    }
}

static void doctors_side_by_side_all_pass(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    nk_op *ops[8];
    for (size_t i = 0; i < COUNT(ops); i++)
        ops[i] = begin(call_named("doctor"), client, (terms){0});
    for (size_t i = 0; i < COUNT(ops); i++) {
        nk_checks *checks = NULL;
        await_cleanup(ops[i]);
        assert_ok(nk_op_checks(ops[i], &checks));
        defer(free_checks, checks);
        require(nk_checks_at(checks, 0));
        const nk_check *found;
        for (size_t j = 0; (found = nk_checks_at(checks, j)); j++)
            check(found->grade != NK_FAILED, "%s: %s", found->name, found->finding);
    }
}

static void *make_job_elsewhere(void *op)
{
    return nk_op_job(op);
}

static void any_thread_may_make_a_job_of_an_operation(const fixture *store)
{
    host *host = open_host(store);
    nk_op *upload = stage(host, SMALL_UPLOAD());
    await_staged(upload);
    nk_op *follower = start_job(host, on_another_thread(make_job_elsewhere, upload), NULL);
    require(!nk_op_wait(follower, 50));
    assert_ok(nk_op_commit(upload));
    await_cleanup(follower);
    assert_ok(nk_op_result(follower, NULL));
    assert_found_by_key(store);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_reader_that_blocks_holds_up_only_its_own_result),
        ON_DIRECTORY(a_callback_that_blocks_holds_up_its_whole_client),
        ON_S3(a_provider_that_blocks_holds_up_close_but_no_result),
        ON_DIRECTORY(clients_handles_and_results_move_between_threads),
        ON_S3(an_upload_that_awaits_its_turn_has_touched_nothing),
        ON_S3(a_get_to_a_path_awaits_its_turn),
        ON_DIRECTORY(a_verify_borrows_its_reader_until_the_result),
        ON_BOTH(threads_share_a_client_and_each_key_publishes_once),
        ON_S3(each_blocking_call_runs_on_many_threads_at_once),
        ON_BOTH(doctors_side_by_side_all_pass),
        ON_DIRECTORY(any_thread_may_make_a_job_of_an_operation),
    };
    return RUN_TESTS(tests, argv);
}
