/* nk_get, of one object. */
#include "admin/getting.h"
#include "support/ledger.h"
#include "support/pipes.h"

#include <fcntl.h>
#include <nk/s3.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One part, and three ranges. */
#define LARGE (9 * MIB)

static const char *publish_sample(const fixture *store, size_t size)
{
    const char *path = sample_file(size, 1);
    receipt_for(open_client(store, NULL), UPLOAD(.source = nk_file(path), .part_size = 16 * MIB));
    return path;
}

static void replace_object(const fixture *store, const char *path)
{
    nk_request *request = UPLOAD(.source = nk_file(path), .overwrite = true);
    request->key = sha256_hex(path);
    receipt_for(open_client(store, NULL), request);
}

static void assert_gets(const fixture *store, const char *original)
{
    const char *folder = scratch_folder();
    assert_ok(get(store, in(folder, "copy"), NULL));
    require(files_are_equal(in(folder, "copy"), original));
    assert_string_equal(list_tree(folder), "copy\n");
}

/* To a file */

static void an_object_comes_back_as_it_was_published(const fixture *store)
{
    const struct {
        size_t size, part_size;
        nk_checksum checksum;
    } cases[] = {{.size = 0}, {.size = 1}, {10 * MIB + 1, 5 * MIB, NK_CHECKSUM_CRC32C}};
    nk_client *client = open_client(store, NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *key = text("%zu", cases[i].size), *path = sample_file(cases[i].size, 1);
        describe_case(key);
        const nk_receipt *published = receipt_for(
            client, &(nk_request){NK_REQUEST_INIT, key, key, nk_file(path),
                                  .part_size = cases[i].part_size, .checksum = cases[i].checksum});
        const char *folder = scratch_folder(), *appended = file_with("");
        nk_receipt *receipt = NULL;
        assert_ok(nk_get(client, key, in(folder, "copy"), NULL, &receipt));
        require(nk_receipt_members(defer(free_receipt, receipt)) == 0);
        assert_string_equal(nk_receipt_digest(receipt), nk_receipt_digest(published));
        assert_string_equal(list_tree(folder), "copy\n");
        assert_ok(nk_get(client, key, NULL, GET(.fd = open_descriptor(appended, O_WRONLY)), NULL));
        require(files_are_equal(in(folder, "copy"), path) && files_are_equal(appended, path));
    }
    require(metrics_of(client).commits == COUNT(cases) && metrics_of(client).replays == 0);
}

static void a_part_is_fetched_in_parallel_ranges_of_its_version(const fixture *store)
{
    const char *path = publish_sample(store, LARGE), *copy = scratch_path("copy");
    const char *version = bucket_header(store->bucket, NAME, "x-amz-version-id");
    proxy *proxy = proxy_start(store);
    nk_op *op = begin_held_get(proxy, 1, copy, NULL);
    wait_until(proxy_count(proxy, STEP_RANGE) == 3);
    require(access(copy, F_OK) != 0);
    proxy_release(proxy);
    await_receipt(op);
    require(files_are_equal(copy, path));
    for (size_t i = 0; i < proxy_count_all(proxy); i++) {
        const request *sent = proxy_request(proxy, i);
        assert_string_equal(sent->method, "GET");
        require(sent->step != STEP_RANGE || strstr(sent->target, text("?versionId=%s", version)));
    }
}

static void progress_comes_for_each_range(const fixture *store)
{
    host *host = open_host(store);
    await_receipt(start(host, SMALL_UPLOAD(.part_size = 4)));
    witness *seen = new_witness(host);
    begin_get(host->client, scratch_path("copy"), GET(.concurrency = 1, WATCHED_BY(seen)));
    await_event(seen, "ready");
    assert_events(seen, "fetching 0/7\nfetching 4/7\nfetching 7/7\nready\n");
}

static void a_file_is_replaced_only_with_overwrite_and_keeps_its_mode(const fixture *store)
{
    const char *path = publish_sample(store, 100), *folder = scratch_folder();
    const char *copy = in(folder, "copy");
    write_file(copy, "old", 3);
    require(chmod(copy, 0741) == 0);
    int reader = open_descriptor(copy, O_RDONLY);
    assert_refused(get(store, copy, NULL), "destination_exists", copy);
    assert_string_equal(read_file(copy, NULL), "old");

    assert_ok(get(store, copy, GET(.overwrite = true)));
    struct stat status;
    require(files_are_equal(copy, path) && stat(copy, &status) == 0);
    assert_int_equal(status.st_mode & ALLPERMS, 0741);
    assert_int_equal(lseek(reader, 0, SEEK_END), 3);
    assert_string_equal(list_tree(folder), "copy\n");
}

static void a_file_that_appears_meanwhile_is_not_replaced(const fixture *store)
{
    publish_sample(store, 100);
    const char *folder = scratch_folder();
    proxy *proxy = proxy_start(store);
    nk_op *op = begin_held_get(proxy, 1, in(folder, "copy"), NULL);
    write_file(in(folder, "copy"), "theirs", 6);
    proxy_release(proxy);
    await_error(op, NK_INVALID_REQUEST, "destination_exists");
    assert_string_equal(read_file(in(folder, "copy"), NULL), "theirs");
    assert_string_equal(list_tree(folder), "copy\n");
}

static void a_target_that_cannot_be_a_file_is_refused(const fixture *store)
{
    publish_sample(store, 100);
    const char *folder = scratch_folder(), *other = file_with("other");
    require(mkdir(in(folder, "folder"), 0777) == 0 && mkfifo(in(folder, "fifo"), 0666) == 0);
    require(symlink(other, in(folder, "link")) == 0);
    const char *before = list_tree(folder);
    for (words name = WORDS("folder", "fifo", "link"); *name; name++) {
        assert_refused(get(store, in(folder, *name), NULL), "destination_exists", *name);
        assert_refused(get(store, in(folder, *name), GET(.overwrite = true)),
                       "destination_unwritable", *name);
    }
    for (words name = WORDS("folder/", "missing/copy", repeated('x', 300)); *name; name++)
        assert_refused(get(store, in(folder, *name), NULL), "destination_unwritable", *name);
    assert_string_equal(list_tree(folder), before);
    assert_string_equal(read_file(other, NULL), "other");
}

static void a_get_refuses_bad_arguments(const fixture *store)
{
    assert_refused(get(store, "", NULL), "destination_unwritable", "empty");
    assert_refused(get(store, NULL, NULL), "invalid_option", "a path");
    assert_refused(get(store, NULL, GET(.fd = -1)), "destination_unwritable", "descriptor -1");
    assert_refused(get(store, NULL, GET(.fd = pipe_open()->reading)), "destination_unwritable",
                   "only for reading");
    const char *copy = scratch_path("copy");
    assert_refused(get(store, copy, GET(.concurrency = 257)), "invalid_option", "256");
    assert_refused(nk_get(open_client(store, NULL), NULL, copy, NULL, NULL), "invalid_key", "");
}

static void only_a_committed_key_can_be_got(const fixture *store)
{
    const char *folder = scratch_folder();
    assert_refused(get(store, in(folder, "copy"), NULL), "no_receipt", "absent");
    die_while_committing(store, sample_file(100, 1));
    assert_refused(get(store, in(folder, "copy"), NULL), "no_receipt", "reconcile");
    assert_state(store, KEY, "committing");
    assert_ok(nk_forget(open_client(store, NULL), KEY, NULL));
    assert_refused(get(store, in(folder, "copy"), NULL), "no_receipt", "forgotten");
    assert_string_equal(list_tree(folder), "");
}

/* What has become of the object */

static void the_receipts_version_is_got_after_a_write_or_a_delete(const fixture *store)
{
    const char *path = publish_sample(store, 100);
    store_put(store, NAME, "theirs");
    assert_gets(store, path);
    store_delete(store, NAME);
    assert_gets(store, path);
}

static fault refuse_versions(proxy *proxy, const request *request, void *reply)
{
    return (fault){strstr(request->target, "versionId=") ? PLAY_REPLY : PASS, .reply = reply};
}

static void a_true_copy_will_do_if_the_version_is_denied_or_gone(const fixture *store)
{
    const char *path = publish_sample(store, LARGE);
    proxy *proxy = proxy_start(store);
    proxy_set_hook(proxy, refuse_versions, (void *)canned_error(403, "AccessDenied"));
    assert_gets(through(proxy), path);
    require(proxy_count_faults(proxy) > 0);

    const char *version = bucket_header(store->bucket, NAME, "x-amz-version-id");
    replace_object(store, path);
    bucket_request(store->bucket, "DELETE", NAME, text("versionId=%s", version), NULL, NULL);
    assert_int_equal(store_count_versions(store, NAME), 1);
    assert_gets(store, path);
}

static void other_content_never_takes_the_place_of_a_file(const fixture *store)
{
    publish_sample(store, 5);
    const char *folder = scratch_folder(), *copy = in(folder, "copy");
    write_file(copy, "old", 3);
    store_put(store, NAME, "other");
    assert_refused(get(store, copy, GET(.overwrite = true)), "content_lost", "has the digest");
    store_put(store, NAME, "less");
    assert_refused(get(store, copy, GET(.overwrite = true)), "content_lost", "shorter");
    store_delete(store, NAME);
    assert_refused(get(store, copy, GET(.overwrite = true)), "content_lost", "gone");
    store_put(store, NAME "/below", "a folder has the name");
    assert_refused(get(store, copy, GET(.overwrite = true)), "content_lost", NAME);
    assert_string_equal(read_file(copy, NULL), "old");
    assert_string_equal(list_tree(folder), "copy\n");
}

static void ranges_of_two_objects_are_never_mixed(const fixture *store)
{
    publish_sample(store, LARGE);
    const char *folder = scratch_folder();
    proxy *proxy = proxy_start(store);
    nk_op *op = begin_held_get(proxy, 2, in(folder, "copy"), GET(.concurrency = 1));
    replace_object(store, sample_file(LARGE, 2));
    proxy_release(proxy);
    await_error(op, NK_UNAVAILABLE, "contended");
    assert_int_equal(proxy_count(proxy, STEP_RANGE), 2);
    assert_string_equal(list_tree(folder), "");
}

static void a_range_that_fails_or_is_cut_short_is_asked_for_again(const fixture *store)
{
    const char *path = publish_sample(store, 100);
    const char *cut = "HTTP/1.1 206 Partial Content\r\nETag: \"tag\"\r\nContent-Length: 100\r\n"
                      "Content-Range: bytes 0-99/100\r\n\r\nwrong";
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_RANGE, 1, (fault){PLAY_REPLY, .reply = cut});
    proxy_on(proxy, STEP_RANGE, 2, (fault){PLAY_REPLY, .reply = canned_error(500, "Oops")});
    assert_gets(through(proxy), path);
    assert_int_equal(proxy_count(proxy, STEP_RANGE), 3);
}

static fault unpack_unless_asked(proxy *proxy, const request *request, void *reply)
{
    bool unpacks = request->step == STEP_RANGE && !has_header(request, "accept-encoding", "gzip");
    return (fault){unpacks ? PLAY_REPLY : PASS, .reply = reply};
}

static void an_object_is_got_as_stored_from_a_store_that_would_unpack_it(const fixture *store)
{
    const char *path = publish_sample(store, 5);
    proxy *proxy = proxy_start(store);
    proxy_set_hook(proxy, unpack_unless_asked,
                   text("HTTP/1.1 200 OK\r\nETag: W/\"tag\"\r\nConnection: close\r\n\r\nunpacked"));
    assert_gets(through(proxy), path);
    assert_int_equal(proxy_count_faults(proxy), 1);
}

static void an_object_under_a_customers_key_needs_that_key(const fixture *store)
{
    static const unsigned char key[NK_S3_CUSTOMER_KEY_SIZE] = {1};
    trust(store);
    nk_s3_options s3 = {NK_S3_OPTIONS_INIT, .customer_key = key};
    nk_client *client = open_client(store, CLIENT(.s3 = &s3));
    receipt_for(client, SMALL_UPLOAD());
    const char *copy = scratch_path("copy");
    assert_refused(get(store, copy, NULL), "access_denied", "SSE-C");
    assert_ok(nk_get(client, KEY, copy, NULL, NULL));
    assert_string_equal(read_file(copy, NULL), CONTENT);

    receipt_for(open_client(store, NULL), OTHER_UPLOAD());
    assert_ok(nk_get(client, OTHER, scratch_path("plain"), NULL, NULL));
}

static void a_cancelled_get_leaves_nothing(const fixture *store)
{
    publish_sample(store, LARGE);
    const char *folder = scratch_folder();
    nk_op *op = begin_held_get(proxy_start(store), 2, in(folder, "copy"), GET(.concurrency = 1));
    assert_contains(list_tree(folder), ".nk-get-");
    nk_op_cancel(op);
    await_error(op, NK_UNAVAILABLE, "cancelled");
    await_cleanup(op);
    assert_string_equal(list_tree(folder), "");
}

/* To a descriptor */

static const char *read_to_end(int fd)
{
    const char *path = file_with("");
    int file = open_descriptor(path, O_WRONLY);
    char block[64 * KIB];
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0;)
        require(write(file, block, (size_t)size) == size);
    return path;
}

static fault hold_first_range(proxy *proxy, const request *request, void *context)
{
    return (fault){.kind = has_header(request, "range", "bytes=0-") ? HOLD_REQUEST : PASS};
}

static bool has_bytes(int fd)
{
    return poll(&(struct pollfd){fd, .events = POLLIN}, 1, 0) == 1;
}

static void a_pipe_gets_the_ranges_in_order(const fixture *store)
{
    const char *path = sample_file(11 * MIB, 1);
    receipt_for(open_client(store, NULL), UPLOAD(.source = nk_file(path), .part_size = 5 * MIB));
    proxy *proxy = proxy_start(store);
    proxy_set_hook(proxy, hold_first_range, NULL);
    test_pipe *pipe = pipe_open();
    nk_client *client = open_client(through(proxy), NULL);
    nk_op *op = begin_get(client, NULL, GET(.fd = pipe->writing));
    pipe_end(pipe);
    uint64_t others = 4;
    wait_until(proxy_count(proxy, STEP_RANGE) == others + 1 &&
               metrics_of(client).requests == proxy_count_all(proxy) - 1);
    require(!has_bytes(pipe->reading));
    proxy_release(proxy);
    require(files_are_equal(read_to_end(pipe->reading), path));
    await_receipt(op);
}

static void wrong_content_fails_and_never_reaches_a_pipe_whole(const fixture *store)
{
    publish_sample(store, LARGE);
    replace_object(store, sample_file(LARGE, 2));
    test_pipe *pipe = pipe_open();
    nk_op *op = begin_get(open_client(store, NULL), NULL, GET(.fd = pipe->writing));
    pipe_end(pipe);
    require(file_size(read_to_end(pipe->reading)) < LARGE);
    await_error(op, NK_INVALID_REQUEST, "content_lost");
}

/* A named one may lack RWF_NOWAIT where the other kind has it. */
static test_pipe open_named_pipe(void)
{
    const char *path = scratch_path("fifo");
    require(mkfifo(path, 0666) == 0);
    int reading = open_descriptor(path, O_RDONLY | O_NONBLOCK);
    return (test_pipe){reading, open_descriptor(path, O_WRONLY)};
}

/* There are more of them than a client has shared workers or turns. */
static void full_pipes_hold_up_nothing_and_their_gets_can_be_cancelled(const fixture *store)
{
    publish_sample(store, 2 * MIB);
    nk_client *client = open_client(store, CLIENT(.max_uploads = 1));
    nk_op *ops[18];
    for (size_t i = 0; i < COUNT(ops); i++) {
        test_pipe pipe = i % 2 ? *pipe_open() : open_named_pipe();
        ops[i] = begin_get(client, NULL, GET(.fd = pipe.writing));
        wait_until(has_bytes(pipe.reading));
        require(!(fcntl(pipe.writing, F_GETFL) & O_NONBLOCK));
    }
    receipt_for(client, OTHER_UPLOAD());
    for (size_t i = 0; i < COUNT(ops); i++) {
        require(!nk_op_wait(ops[i], 0));
        nk_op_cancel(ops[i]);
    }
    for (size_t i = 0; i < COUNT(ops); i++) {
        await_error(ops[i], NK_UNAVAILABLE, "cancelled");
        await_cleanup(ops[i]);
    }
}

static void a_reader_that_has_gone_is_an_error_and_no_signal(const fixture *store)
{
    publish_sample(store, 100);
    int ends[2];
    require(signal(SIGPIPE, SIG_DFL) != SIG_ERR && pipe2(ends, O_CLOEXEC) == 0);
    close(ends[0]);
    assert_refused(get(store, NULL, GET(.fd = close_later(ends[1]))), "destination_unwritable",
                   "Broken pipe");
}

#define ON_UNVERSIONED(test) FIXTURE_TEST(test, S3_UNVERSIONED, " (S3)")

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(an_object_comes_back_as_it_was_published),
        ON_SEAWEEDFS(an_object_comes_back_as_it_was_published),
        ON_MOTO(the_receipts_version_is_got_after_a_write_or_a_delete),
        ON_S3(a_part_is_fetched_in_parallel_ranges_of_its_version),
        ON_DIRECTORY(progress_comes_for_each_range),
        ON_DIRECTORY(a_file_is_replaced_only_with_overwrite_and_keeps_its_mode),
        ON_S3(a_file_that_appears_meanwhile_is_not_replaced),
        ON_DIRECTORY(a_target_that_cannot_be_a_file_is_refused),
        ON_DIRECTORY(a_get_refuses_bad_arguments),
        ON_BOTH(only_a_committed_key_can_be_got),
        ON_S3(the_receipts_version_is_got_after_a_write_or_a_delete),
        ON_S3(a_true_copy_will_do_if_the_version_is_denied_or_gone),
        ON_DIRECTORY(other_content_never_takes_the_place_of_a_file),
        ON_UNVERSIONED(other_content_never_takes_the_place_of_a_file),
        ON_UNVERSIONED(ranges_of_two_objects_are_never_mixed),
        ON_S3(a_range_that_fails_or_is_cut_short_is_asked_for_again),
        ON_S3(an_object_is_got_as_stored_from_a_store_that_would_unpack_it),
        ON_TLS(an_object_under_a_customers_key_needs_that_key),
        ON_S3(a_cancelled_get_leaves_nothing),
        ON_S3(a_pipe_gets_the_ranges_in_order),
        ON_AZURE(a_pipe_gets_the_ranges_in_order),
        ON_DIRECTORY(wrong_content_fails_and_never_reaches_a_pipe_whole),
        ON_DIRECTORY(full_pipes_hold_up_nothing_and_their_gets_can_be_cancelled),
        ON_DIRECTORY(a_reader_that_has_gone_is_an_error_and_no_signal),
    };
    return RUN_TESTS(tests, argv);
}
