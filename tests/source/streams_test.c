/* The library's descriptors, streams and readers. */
#include "support/client.h"
#include "support/pipes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define PART (5 * MIB)

/* Descriptors */

static void a_range_of_a_log_commits_while_the_log_grows(const fixture *store)
{
    const char *bytes = sample_bytes(PART + 300, 1), *path = file_with(""), *range = file_with("");
    write_file(path, bytes, PART + 200);
    write_file(range, bytes + 100, PART + 50);
    int log = open_descriptor(path, O_RDWR | O_APPEND);
    nk_op *op =
        begin_staged(open_client(store, NULL),
                     UPLOAD(.source = nk_descriptor(log, 100, PART + 50), .part_size = PART));
    assert_int_equal(lseek(log, 0, SEEK_CUR), 0);
    assert_int_equal(write(log, bytes + PART + 200, 100), 100);
    assert_ok(nk_op_commit(op));
    assert_true_receipt(store, await_receipt(op), range);
}

static void a_range_that_is_rewritten_while_staged_does_not_commit(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    const size_t lengths[] = {1, PART + 1};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        int file = open_descriptor(file_with(repeated('a', lengths[i] + 200)), O_RDWR);
        nk_op *op = begin_staged(
            client, UPLOAD(.source = nk_descriptor(file, 100, lengths[i]), .part_size = PART));
        assert_int_equal(pwrite(file, "b", 1, (off_t)(100 + lengths[i] - 1)), 1);
        assert_ok(nk_op_commit(op));
        await_error(op, NK_INVALID_REQUEST, "source_changed");
        await_cleanup(op);
        assert_unpublished(store, NAME);
    }
}

static void the_rest_of_a_log_does_not_commit_if_the_log_grows(const fixture *store)
{
    int log = open_descriptor(file_with("content"), O_RDWR | O_APPEND);
    nk_op *op =
        begin_staged(open_client(store, NULL), UPLOAD(.source = nk_descriptor(log, 1, NK_TO_END)));
    assert_int_equal(write(log, "more", 4), 4);
    assert_ok(nk_op_commit(op));
    await_error(op, NK_INVALID_REQUEST, "source_changed");
    await_cleanup(op);
    assert_unpublished(store, NAME);
}

static void a_range_that_the_file_lacks_is_refused(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    int file = open_descriptor(file_with("content"), O_RDONLY);
    const nk_source sources[] = {
        nk_descriptor(file, 0, 8),
        nk_descriptor(file, 8, NK_TO_END),
        nk_descriptor(pipe_open()->reading, 0, 1),
        nk_descriptor(-1, 0, 1),
    };
    for (size_t i = 0; i < COUNT(sources); i++) {
        describe_case(text("source %zu", i));
        assert_fails(nk_upload(client, UPLOAD(.source = sources[i]), NULL), NK_INVALID_REQUEST,
                     "source_unreadable");
    }
    nk_source overflowing = nk_descriptor(file, UINT64_MAX - 1, 4);
    assert_fails(nk_upload(client, UPLOAD(.source = overflowing), NULL), NK_INVALID_REQUEST,
                 "invalid_option");
    assert_state(store, KEY, "none");
}

/* Readers */

typedef struct reader {
    const char *bytes;
    size_t size;
    int64_t ending; /* What it returns after the bytes. */
    atomic_size_t given;
} reader;

static int64_t read_some(void *context, void *buffer, size_t capacity)
{
    enum {
        MOST = 100003 /* So that no part is a whole number of reads. */
    };
    reader *self = context;
    size_t count = self->size - self->given;
    count = count < capacity ? count : capacity;
    count = count < MOST ? count : MOST;
    memcpy(buffer, self->bytes + self->given, count);
    self->given += count;
    return count ? (int64_t)count : self->ending;
}

/* It gives the bytes of sample_file(size, 1). Make it before the client, which it must outlast. */
static reader *new_reader(size_t size, int64_t ending)
{
    reader *made = allocate(sizeof *made);
    *made = (reader){sample_bytes(size, 1), size, ending, 0};
    return made;
}

static nk_op *begin_reading(nk_client *client, reader *reader)
{
    return begin_upload(client,
                        UPLOAD(.source = nk_reader(read_some, reader, 0), .part_size = PART));
}

static void a_source_commits_only_at_the_size_that_it_was_given(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    size_t size = PART + 1;
    const char *path = sample_file(size, 1);
    const uint64_t wrong_sizes[] = {0, PART, size + 1};
    for (size_t i = 0; i < COUNT(wrong_sizes); i++) {
        const nk_source sources[] = {nk_reader(read_some, new_reader(size, 0), 0), nk_file(path)};
        for (size_t j = 0; j < COUNT(sources); j++) {
            describe_case(text("size %zu, source %zu", i, j));
            nk_source sized = nk_sized(sources[j], wrong_sizes[i]);
            nk_op *op = begin_upload(client, UPLOAD(.source = sized, .part_size = PART));
            const nk_error *error = await_error(op, NK_INVALID_REQUEST, "source_failed");
            assert_int_equal(nk_error_source_consumed(error), j == 0);
            await_cleanup(op);
            assert_unpublished(store, NAME);
        }
    }
    nk_source whole = nk_sized(nk_reader(read_some, new_reader(size, 0), 0), size);
    nk_op *op = begin_upload(client, UPLOAD(.source = whole, .part_size = PART));
    assert_true_receipt(store, await_receipt(op), path);

    /* A stump is not taken for other content. The key has published, hence the kind. */
    nk_source stump = nk_sized(nk_reader(read_some, new_reader(PART, 0), 0), size);
    await_error(begin_upload(client, UPLOAD(.source = stump)), NK_OUTCOME_UNKNOWN, "source_failed");
}

static void a_reader_publishes_and_replays(const fixture *store)
{
    reader *first = new_reader(2 * PART + 1, 0), *same = new_reader(2 * PART + 1, 0),
           *shorter = new_reader(2 * PART, 0);
    nk_client *client = open_client(store, NULL);
    assert_true_receipt(store, await_receipt(begin_reading(client, first)),
                        sample_file(first->size, 1));
    require(nk_receipt_replayed(await_receipt(begin_reading(client, same))));
    await_error(begin_reading(client, shorter), NK_INVALID_REQUEST, "key_reused");
}

static void a_reader_that_fails_has_not_ended(const fixture *store)
{
    const struct {
        size_t after;
        int code;
    } failures[] = {{0, EIO}, {1, EINTR}, {1, EAGAIN}, {PART, EPIPE}, {PART + 1, EIO}};
    for (size_t i = 0; i < COUNT(failures); i++) {
        describe_case(text("errno %d after %zu bytes", failures[i].code, failures[i].after));
        reader *failing = new_reader(failures[i].after, -failures[i].code);
        nk_op *op = begin_reading(open_client(store, NULL), failing);
        const nk_error *error = await_error(op, NK_INVALID_REQUEST, "source_unreadable");
        require(strstr(nk_error_message(error), strerror(failures[i].code)));
        assert_int_equal(nk_error_action(error), NK_ACTION_CORRECT);
        assert_int_equal(nk_error_source_consumed(error), failures[i].after > 0);
        await_cleanup(op);
        assert_unpublished(store, NAME);
    }
}

static void a_reader_that_fails_after_the_published_bytes_earns_no_receipt(const fixture *store)
{
    reader *whole = new_reader(100, 0), *failing = new_reader(100, -EIO);
    nk_client *client = open_client(store, NULL);
    await_receipt(begin_reading(client, whole));
    await_error(begin_reading(client, failing), NK_OUTCOME_UNKNOWN, "source_unreadable");
}

static void a_reader_that_claims_more_than_fits_is_refused(const fixture *store)
{
    reader *boasting = new_reader(1, PART);
    await_error(begin_reading(open_client(store, NULL), boasting), NK_INVALID_REQUEST,
                "source_unreadable");
    assert_null(store_get(store, NAME, NULL));
}

/* Memory */

static void a_part_larger_than_the_memory_is_held_alone(const fixture *store)
{
    reader *large = new_reader(PART + 1, 0);
    nk_op *op = begin_reading(open_client(store, CLIENT(.stream_memory = 1)), large);
    assert_true_receipt(store, await_receipt(op), sample_file(PART + 1, 1));
}

/* Pipes and sockets */

static nk_op *begin_piped(nk_client *client, const char *key, test_pipe *pipe)
{
    return begin_upload(client, &(nk_request){NK_REQUEST_INIT, .key = key, .name = key,
                                              .source = nk_stream(pipe->reading, 0)});
}

static void cancelling_an_idle_stream_frees_its_memory(const fixture *store)
{
    nk_client *client = open_client(store, CLIENT(.stream_memory = 8 * MIB));
    test_pipe *idle = pipe_open(), *ended = pipe_open();
    nk_op *op = begin_piped(client, "idle", idle);
    /* More than a pipe holds, so the upload has read some. */
    require(pipe_write(idle, sample_bytes(2 * MIB, 1), 2 * MIB));
    require(pipe_write(ended, "content", 7));
    pipe_end(ended);
    nk_op *next = begin_piped(client, "ended", ended);
    nk_op_cancel(op);
    require(nk_error_source_consumed(await_error(op, NK_UNAVAILABLE, "cancelled")));
    const nk_receipt *receipt = await_receipt(next);
    await_cleanup(op);
    assert_true_receipt(store, receipt, file_with("content"));
    assert_unpublished(store, "idle");
}

/* A read of less than a whole message would lose the rest of it. */
static void messages_are_read_whole_across_parts(const fixture *store)
{
    enum {
        MESSAGE = 3000,
        MESSAGES = 100
    };
    int ends[2][2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends[0]) == 0);
    require(pipe2(ends[1], O_DIRECT | O_CLOEXEC) == 0);
    size_t size = (size_t)MESSAGES * MESSAGE;
    const char *bytes = sample_bytes(size, 1);
    for (size_t i = 0; i < COUNT(ends); i++) {
        const fixture *fresh = fixture_create(DIRECTORY);
        nk_op *op = begin_upload(
            open_client(fresh, NULL),
            UPLOAD(.source = nk_stream(close_later(ends[i][0]), 0), .part_size = 100 * KIB));
        for (size_t at = 0; at < size; at += MESSAGE)
            assert_int_equal(write(ends[i][1], bytes + at, MESSAGE), MESSAGE);
        close(ends[i][1]);
        assert_true_receipt(fresh, await_receipt(op), sample_file(size, 1));
    }
}

/* Unlike an unnamed pipe, it cannot be read without the risk of a wait. */
static void a_named_pipe_is_read_to_its_end(const fixture *store)
{
    const char *path = scratch_path("fifo");
    require(mkfifo(path, 0600) == 0);
    int reading = open_descriptor(path, O_RDONLY | O_NONBLOCK);
    nk_op *op = begin_upload(open_client(store, NULL), UPLOAD(.source = nk_stream(reading, 0)));
    wait_until(record_read(store, KEY));
    int writing = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(write(writing, sample_bytes(MIB + 1, 1), MIB + 1), MIB + 1);
    close(writing);
    assert_true_receipt(store, await_receipt(op), sample_file(MIB + 1, 1));
}

/* Closing a socket that has unread bytes resets its peer. */
static void a_socket_that_is_reset_has_not_ended(const fixture *store)
{
    int sockets[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0);
    require(write(sockets[0], "unread", 6) == 6 && write(sockets[1], "stump", 5) == 5);
    close(sockets[1]);
    nk_op *op = begin_upload(open_client(store, NULL),
                             UPLOAD(.source = nk_stream(close_later(sockets[0]), 0)));
    await_error(op, NK_INVALID_REQUEST, "source_unreadable");
    assert_null(store_get(store, NAME, NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_range_of_a_log_commits_while_the_log_grows),
        ON_BOTH(a_range_that_is_rewritten_while_staged_does_not_commit),
        ON_BOTH(the_rest_of_a_log_does_not_commit_if_the_log_grows),
        ON_DIRECTORY(a_range_that_the_file_lacks_is_refused),
        ON_BOTH(a_source_commits_only_at_the_size_that_it_was_given),
        ON_BOTH(a_reader_publishes_and_replays),
        ON_AZURE(a_reader_publishes_and_replays),
        ON_BOTH(a_reader_that_fails_has_not_ended),
        ON_BOTH(a_reader_that_fails_after_the_published_bytes_earns_no_receipt),
        ON_DIRECTORY(a_reader_that_claims_more_than_fits_is_refused),
        ON_BOTH(a_part_larger_than_the_memory_is_held_alone),
        ON_BOTH(cancelling_an_idle_stream_frees_its_memory),
        ON_DIRECTORY(messages_are_read_whole_across_parts),
        ON_DIRECTORY(a_named_pipe_is_read_to_its_end),
        ON_DIRECTORY(a_socket_that_is_reset_has_not_ended),
    };
    return RUN_TESTS(tests, argv);
}
