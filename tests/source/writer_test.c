/* The source whose caller pushes the bytes. */
#include "support/host.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define PART (5 * MIB)
#define WRITTEN(...) UPLOAD(.source = nk_writer(0), .part_size = PART, __VA_ARGS__)

static nk_op *write_whole(nk_op *op, size_t size, unsigned seed)
{
    assert_ok(nk_op_write_all(op, sample_bytes(size, seed), size));
    assert_ok(nk_op_finish(op));
    return op;
}

static bool has_news(const nk_client *client, int patience)
{
    return poll(&(struct pollfd){nk_client_fd(client), POLLIN, 0}, 1, patience) == 1;
}

/* Writes once more than there is room for, while the client cannot make any. */
static size_t write_short(host *host, nk_op *op, const char *bytes)
{
    size_t taken, more;
    freeze(host);
    assert_ok(nk_op_write(op, bytes, 2 * MIB, &taken));
    assert_ok(nk_op_write(op, bytes + taken, 1, &more));
    require(taken > 0 && taken < 2 * MIB && more == 0 && !has_news(host->client, 0));
    thaw(host);
    return taken;
}

/* Publishing */

static void writers_of_sizes_around_a_part_read_back_equal(const fixture *store)
{
    const size_t sizes[] = {0, 1, PART - 1, PART, PART + 1, 2 * PART};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        describe_case(text("%zu bytes", sizes[i]));
        const fixture *fresh = fixture_create(store->bucket ? S3 : DIRECTORY);
        nk_op *op = write_whole(begin_upload(open_client(fresh, NULL), WRITTEN()), sizes[i], 1);
        assert_true_receipt(fresh, await_receipt(op), sample_file(sizes[i], 1));
    }
}

static void a_writer_is_compared_as_any_stream_is(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    await_receipt(write_whole(begin_upload(client, WRITTEN()), PART + 1, 1));
    require(nk_receipt_replayed(
        await_receipt(write_whole(begin_upload(client, WRITTEN()), PART + 1, 1))));
    await_error(write_whole(begin_upload(client, WRITTEN()), PART + 1, 2), NK_INVALID_REQUEST,
                "key_reused");

    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_verify_start(client, KEY, nk_writer(0), NULL, &op));
    require(nk_op_wait(write_whole(op, PART + 1, 1), PATIENCE_MS));
    nk_checks *checks;
    assert_ok(nk_op_checks(op, &checks));
    bool passed = nk_checks_passed(checks);
    nk_checks_free(checks);
    require(passed);
}

static void a_write_copies_its_data_and_needs_no_help_from_the_client(const fixture *store)
{
    host *host = open_host(store);
    freeze(host);
    nk_op *op = start(host, WRITTEN());
    for (const char *next = CONTENT; *next; next++) {
        char letter = *next;
        size_t taken;
        assert_ok(nk_op_write(op, &letter, 1, &taken));
        assert_int_equal(taken, 1);
    }
    assert_ok(nk_op_finish(op));
    thaw(host);
    assert_true_receipt(store, await_receipt(op), file_with(CONTENT));
}

static void a_staged_writer_waits_for_its_finish_and_then_its_commit(const fixture *store)
{
    host *host = open_host(store);
    nk_op *op = stage(host, WRITTEN());
    assert_ok(nk_op_write_all(op, sample_bytes(PART, 1), PART));
    wait_until(store_count_parts(store, NAME) > 0);
    require(!nk_op_wait(op, 100));
    assert_ok(nk_op_finish(op));
    await_staged(op);
    assert_null(store_get(store, NAME, NULL));
    assert_ok(nk_op_commit(op));
    assert_true_receipt(store, await_receipt(op), sample_file(PART, 1));
}

/* Back-pressure */

typedef struct producer {
    const char *bytes;
    size_t left;
    atomic_uint calls;
    nk_error *error;
} producer;

/* Suits on_ready. */
static void produce(void *context, nk_op *op)
{
    producer *self = context;
    if (nk_op_wait(op, 0))
        return;
    self->calls++;
    size_t taken;
    self->error = nk_op_write(op, self->bytes, self->left, &taken);
    self->bytes += taken;
    self->left -= taken;
    if (!self->error && self->left == 0)
        self->error = nk_op_finish(op);
}

static void the_descriptor_tells_of_room_and_then_of_the_result(const fixture *store)
{
    producer source = {sample_bytes(2 * PART + 1, 1), .left = 2 * PART + 1};
    nk_client *client = open_client(store, NULL);
    nk_op *op = begin_upload(client, WRITTEN());
    while (source.left > 0) {
        produce(&source, op);
        assert_ok(source.error);
        require(has_news(client, PATIENCE_MS) && nk_client_next(client) == op);
    }
    require(source.calls > 10 && nk_op_wait(op, 0) && !has_news(client, 0));
    assert_true_receipt(store, await_receipt(op), sample_file(2 * PART + 1, 1));
}

static void on_ready_tells_of_room_and_may_write(const fixture *store)
{
    host *host = open_host(store);
    producer *source = host_memory(host, sizeof *source);
    *source = (producer){sample_bytes(2 * PART + 1, 1), .left = 2 * PART + 1};
    freeze(host);
    nk_op *op = start(host, WRITTEN(.user_data = source, .on_ready = produce));
    produce(source, op);
    thaw(host);
    assert_true_receipt(store, await_receipt(op), sample_file(2 * PART + 1, 1));
    require(source->calls > 10 && !source->error && !has_news(host->client, 0));
}

static void room_is_news_only_between_a_short_write_and_the_finish(const fixture *store)
{
    const char *bytes = sample_bytes(PART + 2 * MIB, 1);
    host *host = open_host(store);
    nk_op *op = stage(host, WRITTEN());
    assert_ok(nk_op_write_all(op, bytes, PART));
    wait_until(store_count_parts(store, NAME) > 0);
    require(!has_news(host->client, 0));

    size_t size = PART + write_short(host, op, bytes + PART);
    require(has_news(host->client, PATIENCE_MS));
    assert_ok(nk_op_commit(op));
    require(has_news(host->client, 0));
    freeze(host);
    assert_ok(nk_op_finish(op));
    require(!has_news(host->client, 0));
    thaw(host);
    assert_int_equal(nk_receipt_size(await_receipt(op)), size);
}

/* Stopping */

static void letting_go_without_a_finish_publishes_nothing(const fixture *store)
{
    host *host = open_host(store);
    nk_op *op = start(host, WRITTEN());
    assert_ok(nk_op_write_all(op, sample_bytes(PART, 1), PART));
    wait_until(store_count_parts(store, NAME) > 0);
    release(host, op);
    assert_ok(close_host(host));
    assert_given_up(store, "aborted");
}

static void a_write_to_an_upload_that_has_failed_gives_its_error(const fixture *store)
{
    store_put(store, NAME, "in the way");
    host *host = open_host(store);
    for (size_t length = 0; length < 2; length++) {
        freeze(host);
        nk_op *op = start(host, WRITTEN());
        assert_ok(nk_op_write_all(op, "x", length));
        thaw(host);
        const nk_error *error = await_error(op, NK_INVALID_REQUEST, "destination_exists");
        assert_int_equal(nk_error_source_consumed(error), length);
        size_t taken = 1;
        assert_fails(nk_op_write(op, "x", 1, &taken), NK_INVALID_REQUEST, "destination_exists");
        assert_int_equal(taken, 0);
        assert_fails(nk_op_write_all(op, "x", 1), NK_INVALID_REQUEST, "destination_exists");
        assert_fails(nk_op_finish(op), NK_INVALID_REQUEST, "destination_exists");
    }
}

static void *write_too_much(void *op)
{
    static const char bytes[2 * MIB];
    return nk_op_write_all(op, bytes, sizeof bytes);
}

/* Each waits for a rival, and so takes no bytes. */
static void a_blocked_write_ends_with_its_upload(const fixture *store)
{
    begin_staged(open_client(store, NULL), UPLOAD(SMALL_SOURCE));
    nk_client *client;
    assert_ok(nk_client_open(&client, store->url, NULL));
    nk_op *ops[] = {begin_upload(client, WRITTEN()), begin_upload(client, WRITTEN(.deadline = 300)),
                    begin_upload(client, WRITTEN())};
    pthread_t threads[COUNT(ops)];
    void *errors[COUNT(ops)];
    for (size_t i = 0; i < COUNT(ops); i++)
        require(pthread_create(&threads[i], NULL, write_too_much, ops[i]) == 0);
    pthread_join(threads[1], &errors[1]);
    nk_op_cancel(ops[0]);
    pthread_join(threads[0], &errors[0]);
    assert_ok(nk_client_close(client));
    pthread_join(threads[2], &errors[2]);
    for (size_t i = 0; i < COUNT(ops); i++)
        assert_fails(errors[i], NK_UNAVAILABLE, i == 1 ? "deadline" : "cancelled");
    assert_fails(nk_op_finish(ops[2]), NK_UNAVAILABLE, "cancelled");
}

static void a_writer_that_finishes_short_of_its_size_publishes_nothing(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    nk_op *op = begin_upload(client, UPLOAD(.source = nk_sized(nk_writer(0), 8)));
    await_error(write_whole(op, 7, 1), NK_INVALID_REQUEST, "source_failed");
    await_cleanup(op);
    assert_unpublished(store, NAME);
}

/* Misuse */

static void write_from_the_client(witness *self)
{
    if (!self->context)
        self->context = nk_op_write_all(self->op, "x", 1);
}

static void a_misused_write_does_nothing(const fixture *store)
{
    host *host = open_host(store);
    witness *seen = new_witness(host);
    seen->phase = NK_PHASE_STAGING;
    seen->act = write_from_the_client;
    freeze(host);
    nk_op *op = seen->op = start(host, WRITTEN(WATCHED_BY(seen)));
    thaw(host);
    await_event(seen, "staging 0/0");
    size_t taken;
    assert_fails(nk_op_write(op, NULL, 1, &taken), NK_OUTCOME_UNKNOWN, "invalid_option");
    write_whole(op, 7, 1);
    assert_fails(nk_op_write(op, "x", 1, &taken), NK_OUTCOME_UNKNOWN, "invalid_option");
    assert_true_receipt(store, await_receipt(op), sample_file(7, 1));
    assert_fails(nk_op_write_all(op, "x", 1), NK_OUTCOME_UNKNOWN, "invalid_option");
    assert_ok(nk_op_finish(op));
    assert_fails(seen->context, NK_OUTCOME_UNKNOWN, "would_deadlock");

    nk_op *other = start(host, OTHER_UPLOAD());
    assert_fails(nk_op_write(other, "x", 1, &taken), NK_OUTCOME_UNKNOWN, "invalid_option");
    assert_fails(nk_op_finish(other), NK_OUTCOME_UNKNOWN, "invalid_option");
}

static void a_call_that_gives_no_operation_refuses_a_writer(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    nk_checks *checks;
    nk_op *op;
    assert_fails(nk_upload(client, WRITTEN(), NULL), NK_INVALID_REQUEST, "invalid_option");
    assert_fails(nk_verify(client, KEY, nk_writer(0), NULL, &checks), NK_INVALID_REQUEST,
                 "invalid_option");
    assert_fails(nk_put_start(client, WRITTEN(), &op), NK_INVALID_REQUEST, "invalid_option");
    assert_string_equal(store_list(store), "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(writers_of_sizes_around_a_part_read_back_equal),
        ON_AZURE(writers_of_sizes_around_a_part_read_back_equal),
        ON_BOTH(a_writer_is_compared_as_any_stream_is),
        ON_DIRECTORY(a_write_copies_its_data_and_needs_no_help_from_the_client),
        ON_BOTH(a_staged_writer_waits_for_its_finish_and_then_its_commit),
        ON_BOTH(the_descriptor_tells_of_room_and_then_of_the_result),
        ON_BOTH(on_ready_tells_of_room_and_may_write),
        ON_DIRECTORY(room_is_news_only_between_a_short_write_and_the_finish),
        ON_BOTH(letting_go_without_a_finish_publishes_nothing),
        ON_BOTH(a_write_to_an_upload_that_has_failed_gives_its_error),
        ON_DIRECTORY(a_blocked_write_ends_with_its_upload),
        ON_DIRECTORY(a_writer_that_finishes_short_of_its_size_publishes_nothing),
        ON_DIRECTORY(a_misused_write_does_nothing),
        ON_S3(a_call_that_gives_no_operation_refuses_a_writer),
    };
    return RUN_TESTS(tests, argv);
}
