/* Stagings that are kept, and committed or aborted by their key. */
#include "support/host.h"
#include "support/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COMMIT(...) (&(nk_commit_options){NK_COMMIT_OPTIONS_INIT, __VA_ARGS__})
#define OTHER_CONTENT .source = nk_memory("CONTENT", 7)
#define ZEROS "0000000000000000000000000000000000000000000000000000000000000000"

static void close_file(void *file)
{
    fclose(file);
}

static nk_source stream_of(const char *path)
{
    return nk_stream(fileno(defer(close_file, fopen(path, "re"))), 0);
}

static const nk_status *stage_with(nk_client *client, const nk_request *request)
{
    nk_status *status = NULL;
    assert_ok(nk_stage(client, request, &status));
    return defer(free_status, status);
}

/* Returns the digest. The client that staged it is closed. */
static const char *keep(const fixture *store, const nk_request *request)
{
    host *host = open_host(store);
    const nk_status *status = stage_with(host->client, request);
    require(nk_status_state(status) == NK_INCOMPLETE && nk_status_staged(status));
    assert_ok(close_host(host));
    return nk_status_digest(status);
}

static const nk_receipt *commit(const fixture *store, const nk_commit_options *options)
{
    nk_receipt *receipt = NULL;
    assert_ok(nk_commit(open_client(store, NULL), KEY, options, &receipt));
    return defer(free_receipt, receipt);
}

static nk_error *try_commit(const fixture *store, const nk_commit_options *options)
{
    return nk_commit(open_client(store, NULL), KEY, options, NULL);
}

static nk_state abort_key(const fixture *store)
{
    nk_status *status = NULL;
    assert_ok(nk_abort(open_client(store, NULL), KEY, NULL, &status));
    return nk_status_state(defer(free_status, status));
}

static void assert_still_kept(const fixture *store)
{
    assert_state(store, KEY, "staged");
    assert_int_equal(store_count_parts(store, NAME), 1);
}

/* Staging and committing */

static void a_kept_staging_outlives_its_client_and_is_committed_by_its_key(const fixture *store)
{
    const char *digest = keep(store, SMALL_UPLOAD());
    assert_int_equal(store_count_versions(store, NAME), 0);
    const nk_status *status = await_status(reconcile(open_host(store), NULL), NK_INCOMPLETE);
    require(nk_status_staged(status) && nk_status_size(status) == (int64_t)strlen(CONTENT));
    assert_string_equal(nk_status_digest(status), digest);

    const nk_receipt *receipt = commit(store, COMMIT(.digest = digest));
    require(!nk_receipt_replayed(receipt));
    assert_string_equal(nk_receipt_digest(receipt), digest);
    assert_true_receipt(store, receipt, file_with(CONTENT));
    require(nk_receipt_replayed(commit(store, NULL)));
    assert_published_once(store, NAME, file_with(CONTENT));
}

static void a_stream_of_several_parts_is_kept_and_committed(const fixture *store)
{
    const char *path = sample_file(11 * MIB, 3);
    keep(store, UPLOAD(.source = stream_of(path), .part_size = 5 * MIB));
    assert_true_receipt(store, commit(store, NULL), path);
}

static void staging_again_sends_nothing(const fixture *store)
{
    const char *digest = keep(store, SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    assert_string_equal(keep(through(proxy), SMALL_UPLOAD()), digest);
    require(proxy_count(proxy, STEP_CREATE) == 0 && proxy_count(proxy, STEP_PART) == 0);
    assert_still_kept(store);
}

static void staging_a_committed_key_gives_its_receipt(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SMALL_UPLOAD());
    const nk_status *status = stage_with(client, SMALL_UPLOAD());
    require(nk_status_state(status) == NK_COMMITTED && !nk_status_staged(status));
    assert_true_receipt(store, nk_status_receipt(status), file_with(CONTENT));
    assert_fails(nk_stage(client, UPLOAD(OTHER_CONTENT), NULL), NK_INVALID_REQUEST, "key_reused");
}

static void a_commit_takes_only_the_digest_that_it_names(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    const nk_commit_options *other = COMMIT(.digest = "sha256-parts:" ZEROS);
    assert_fails(try_commit(store, other), NK_INVALID_REQUEST, "not_staged");
    for (words bad = WORDS("", ZEROS, "sha256-parts:0", text("md5:%s", ZEROS)); *bad; bad++)
        assert_fails(try_commit(store, COMMIT(.digest = *bad)), NK_INVALID_REQUEST,
                     "invalid_option");
    assert_still_kept(store);
    commit(store, NULL);
    require(
        nk_error_receipt(assert_fails(try_commit(store, other), NK_INVALID_REQUEST, "key_reused")));
}

static void a_commit_of_a_key_with_nothing_kept_changes_nothing(const fixture *store)
{
    assert_fails(try_commit(store, NULL), NK_INVALID_REQUEST, "not_staged");
    assert_state(store, KEY, "none");
    die_while_staging(store, claiming_file(1));
    assert_fails(try_commit(store, NULL), NK_INVALID_REQUEST, "not_staged");
    assert_state(store, KEY, "staging");
}

static void a_commit_finishes_a_key_that_is_decided(const fixture *store)
{
    die_while_committing(store, file_with(CONTENT));
    assert_true_receipt(store, commit(store, NULL), file_with(CONTENT));
}

static void of_many_commits_one_publishes_and_all_get_the_receipt(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    nk_op *ops[6];
    for (size_t i = 0; i < COUNT(ops); i++)
        assert_ok(nk_commit_start(open_client(store, NULL), KEY, NULL, &ops[i]));
    size_t fresh = 0;
    for (size_t i = 0; i < COUNT(ops); i++) {
        fresh += !nk_receipt_replayed(await_receipt(ops[i]));
        await_cleanup(ops[i]);
        nk_op_release(ops[i]);
    }
    assert_int_equal(fresh, 1);
    assert_published_once(store, NAME, file_with(CONTENT));
}

/* Uploads that meet a kept staging */

static void an_upload_of_the_same_content_commits_what_is_kept(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    const char *upload_id = string_field(record_read(store, KEY), "upload_id");
    assert_true_receipt(store, receipt_for(open_client(store, NULL), SMALL_UPLOAD()),
                        file_with(CONTENT));
    assert_field(record_read(store, KEY), "upload_id", upload_id);
}

static void a_held_upload_of_the_same_content_waits_for_its_caller(const fixture *store)
{
    const char *digest = keep(store, SMALL_UPLOAD());
    host *host = open_host(store);
    nk_op *op = stage(host, SMALL_UPLOAD());
    await_staged(op);
    assert_string_equal(nk_op_staged_digest(op), digest);
    nk_op_cancel(op);
    await_error(op, NK_UNAVAILABLE, "cancelled");
    await_cleanup(op);
    assert_still_kept(store);

    op = stage(host, SMALL_UPLOAD());
    await_staged(op);
    assert_ok(nk_op_commit(op));
    assert_true_receipt(store, await_receipt(op), file_with(CONTENT));
}

static void a_held_upload_gives_its_size_and_digest(const fixture *store)
{
    host *host = open_host(store);
    freeze(host);
    nk_op *op = stage(host, UPLOAD(.source = stream_of(file_with(CONTENT))));
    require(nk_op_staged_size(op) == -1 && !nk_op_staged_digest(op));
    thaw(host);
    await_staged(op);
    assert_int_equal(nk_op_staged_size(op), strlen(CONTENT));
    const char *digest = nk_op_staged_digest(op);
    assert_ok(nk_op_commit(op));
    assert_string_equal(nk_receipt_digest(await_receipt(op)), digest);
}

static void nothing_else_takes_a_key_whose_staging_is_kept(const fixture *store)
{
    keep(store, SMALL_UPLOAD(.lease = 1));
    nk_client *client = open_client(store, NULL);
    const nk_request *others[] = {
        UPLOAD(OTHER_CONTENT),
        SMALL_UPLOAD(.overwrite = true),
        &(nk_request){NK_REQUEST_INIT, .key = KEY, .name = OTHER, SMALL_SOURCE},
    };
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_fails(nk_upload(client, others[i], NULL), NK_INVALID_REQUEST, "key_staged");
        assert_fails(nk_stage(client, others[i], NULL), NK_INVALID_REQUEST, "key_staged");
    }
    assert_fails(nk_mark_directory(client, KEY, NULL), NK_INVALID_REQUEST, "key_staged");
    assert_fails(nk_forget(client, KEY, NULL), NK_INVALID_REQUEST, "key_open");
    assert_still_kept(store);
}

/* What the store has done meanwhile */

static void a_name_that_is_taken_leaves_the_staging_kept(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    store_put(store, NAME, "theirs");
    assert_fails(try_commit(store, NULL), NK_INVALID_REQUEST, "destination_exists");
    assert_still_kept(store);
    store_delete(store, NAME);
    commit(store, NULL);
    assert_holds(store, NAME, file_with(CONTENT));
}

typedef struct slow_reader {
    atomic_bool asked, may_answer;
    int64_t answer; /* An error, or else it gives CONTENT. It ends after either. */
    bool has_answered;
} slow_reader;

static int64_t read_slowly(void *context, void *buffer, size_t capacity)
{
    slow_reader *self = context;
    self->asked = true;
    for (int64_t began = clock_ms(); !self->may_answer && clock_ms() - began < PATIENCE_MS;)
        sleep_ms(1);
    if (self->has_answered)
        return 0;
    self->has_answered = true;
    if (self->answer < 0)
        return self->answer;
    memcpy(buffer, CONTENT, sizeof CONTENT - 1);
    return sizeof CONTENT - 1;
}

static void a_name_that_is_taken_while_a_stream_is_compared_leaves_it_kept(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    host *host = open_host(store);
    slow_reader *reader = host_memory(host, sizeof *reader);
    nk_op *upload = start(host, UPLOAD(.source = nk_reader(read_slowly, reader, 0)));
    wait_until(reader->asked);
    store_put(store, NAME, "theirs");
    reader->may_answer = true;
    await_error(upload, NK_INVALID_REQUEST, "destination_exists");
    assert_still_kept(store);
}

static void a_reader_that_fails_as_its_upload_is_aborted_has_not_ended(const fixture *store)
{
    host *host = open_host(store);
    slow_reader *reader = host_memory(host, sizeof *reader);
    reader->answer = -ECONNRESET;
    nk_op *upload = start(host, UPLOAD(.source = nk_reader(read_slowly, reader, 0), .lease = 30));
    wait_until(reader->asked);
    assert_ok(nk_abort(open_client(store, NULL), KEY, NULL, NULL));
    sleep_ms(300); /* For a heartbeat to find that out. */
    reader->may_answer = true;
    await_error(upload, NK_INVALID_REQUEST, "source_unreadable");
    assert_int_equal(store_count_versions(store, NAME), 0);
}

static void a_held_upload_that_begins_again_commits_only_what_it_announced(const fixture *store)
{
    int fd = open_descriptor(file_with("AAAA"), O_RDWR);
    host *host = open_host(store);
    nk_op *upload = stage(host, UPLOAD(.source = nk_descriptor(fd, 0, 4), .lease = 30));
    await_staged(upload);
    require(pwrite(fd, "BBBB", 4, 0) == 4);
    assert_ok(nk_abort(open_client(store, NULL), KEY, NULL, NULL));
    sleep_ms(300);
    nk_error_free(nk_op_commit(upload));
    await_error(upload, NK_INVALID_REQUEST, "source_changed");
    assert_int_equal(store_count_versions(store, NAME), 0);
}

static void a_staging_whose_parts_are_lost_is_given_up(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    bucket_abort_uploads(store->bucket, NAME);
    assert_fails(try_commit(store, NULL), NK_INVALID_REQUEST, "not_staged");
    assert_state(store, KEY, "aborted");

    keep(store, SMALL_UPLOAD());
    overwrite_part(store, 1);
    assert_fails(try_commit(store, NULL), NK_INVALID_REQUEST, "not_staged");
    assert_given_up(store, "aborted");
}

static void a_stream_takes_the_place_of_a_staging_that_is_lost(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    bucket_abort_uploads(store->bucket, NAME);
    keep(store, UPLOAD(.source = stream_of(file_with(CONTENT))));
    assert_true_receipt(store, commit(store, NULL), file_with(CONTENT));
}

static void a_kept_overwrite_replaces_a_write_that_came_after_it(const fixture *store)
{
    keep(store, SMALL_UPLOAD(.overwrite = true));
    store_put(store, NAME, "meanwhile");
    commit(store, NULL);
    assert_holds(store, NAME, file_with(CONTENT));
}

static void a_kept_overwrite_is_given_up_where_such_a_write_could_win(const fixture *store)
{
    const fixture *unknown = through(proxy_that_hides_server(store));
    keep(unknown, SMALL_UPLOAD(.overwrite = true));
    store_put(store, NAME, "meanwhile");
    assert_fails(try_commit(unknown, NULL), NK_INVALID_REQUEST, "not_staged");
    assert_int_equal(store_count_parts(store, NAME), 0);
    keep(unknown, SMALL_UPLOAD(.overwrite = true));
    commit(unknown, NULL);
    assert_holds(store, NAME, file_with(CONTENT));
}

static void a_commit_by_key_does_not_take_a_200_at_its_word(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    const char *body = "<CompleteMultipartUploadResult><ETag>\"false\"</ETag>"
                       "</CompleteMultipartUploadResult>";
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){PLAY_REPLY, .reply = canned_reply(200, "", body)});
    assert_true_receipt(store, commit(through(proxy), NULL), file_with(CONTENT));
}

static void a_commit_that_loses_its_store_at_the_decide_is_unknown(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_DECIDE, 1, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    nk_client *client = open_client(through(proxy), CLIENT(.max_attempts = 2));
    assert_fails(nk_commit(client, KEY, NULL, NULL), NK_OUTCOME_UNKNOWN, "store_unreachable");
    assert_true_receipt(store, commit(store, NULL), file_with(CONTENT));
}

static void a_commit_that_is_cancelled_before_its_decide_leaves_it_kept(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_LIST_PARTS, 1, (fault){.kind = HOLD_REQUEST});
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_commit_start(open_client(through(proxy), NULL), KEY, NULL, &op));
    wait_until(proxy_count_held(proxy) == 1);
    nk_op_cancel(op);
    await_error(op, NK_UNAVAILABLE, "cancelled");
    await_cleanup(op);
    assert_still_kept(store);
}

static void a_commit_that_is_cancelled_after_its_boundary_goes_on(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_DECIDE, 1, (fault){.kind = HOLD_REQUEST});
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_commit_start(open_client(through(proxy), NULL), KEY, NULL, &op));
    wait_until(proxy_count_held(proxy) == 1);
    nk_op_cancel(op);
    await_error(op, NK_OUTCOME_UNKNOWN, "cancelled");
    proxy_release(proxy);
    await_cleanup(op);
    assert_found_by_key(store);
}

/* Ending it otherwise */

static void an_abort_frees_the_parts_and_leaves_the_key_usable(const fixture *store)
{
    assert_int_equal(abort_key(store), NK_ABSENT);
    keep(store, UPLOAD(OTHER_CONTENT));
    assert_int_equal(abort_key(store), NK_ABORTED);
    assert_int_equal(abort_key(store), NK_ABORTED);
    assert_fails(try_commit(store, NULL), NK_INVALID_REQUEST, "not_staged");
    assert_given_up(store, "aborted");
}

static void an_abort_of_a_decided_key_says_its_state_and_changes_nothing(const fixture *store)
{
    die_while_committing(store, file_with(CONTENT));
    assert_int_equal(abort_key(store), NK_COMMITTING);
    assert_int_equal(store_count_versions(store, NAME), 0);
    commit(store, NULL);
    assert_int_equal(abort_key(store), NK_COMMITTED);
    assert_published_once(store, NAME, file_with(CONTENT));
}

static void an_abort_beats_a_decide_that_is_on_its_way(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_DECIDE, 1, (fault){.kind = HOLD_REQUEST});
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_commit_start(open_client(through(proxy), NULL), KEY, NULL, &op));
    wait_until(proxy_count_held(proxy) == 1);
    assert_int_equal(abort_key(store), NK_ABORTED);
    proxy_release(proxy);
    await_error(op, NK_INVALID_REQUEST, "not_staged");
    assert_given_up(store, "aborted");
}

static void a_fence_ends_a_kept_staging(const fixture *store)
{
    keep(store, SMALL_UPLOAD());
    const nk_status *status =
        await_status(reconcile(open_host(store), RECONCILE(.fence = true)), NK_CLOSED);
    require(!nk_status_staged(status) && !nk_status_digest(status));
    assert_fails(try_commit(store, NULL), NK_INVALID_REQUEST, "key_closed");
    assert_unpublished(store, NAME);
}

static void a_reap_ends_a_kept_staging_only_when_it_is_told_to(const fixture *store)
{
    keep(store, SMALL_UPLOAD(.lease = 1));
    assert_int_equal(number_field(reap(store, AT_ONCE), "staged"), 1);
    assert_int_equal(number_field(reap(store, WORDS("--staged")), "staged"), 1);
    assert_still_kept(store);
    age_bookmark(store);
    assert_int_equal(number_field(reap(store, concatenate(AT_ONCE, WORDS("--staged"))), "gave_up"),
                     1);
    assert_given_up(store, "aborted");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_kept_staging_outlives_its_client_and_is_committed_by_its_key),
        ON_AZURE(a_kept_staging_outlives_its_client_and_is_committed_by_its_key),
        ON_SEAWEEDFS(a_kept_staging_outlives_its_client_and_is_committed_by_its_key),
        ON_BOTH(a_stream_of_several_parts_is_kept_and_committed),
        ON_AZURE(a_stream_of_several_parts_is_kept_and_committed),
        ON_S3(staging_again_sends_nothing),
        ON_BOTH(staging_a_committed_key_gives_its_receipt),
        ON_BOTH(a_commit_takes_only_the_digest_that_it_names),
        ON_BOTH(a_commit_of_a_key_with_nothing_kept_changes_nothing),
        ON_BOTH(a_commit_finishes_a_key_that_is_decided),
        ON_BOTH(of_many_commits_one_publishes_and_all_get_the_receipt),
        ON_AZURE(of_many_commits_one_publishes_and_all_get_the_receipt),
        ON_BOTH(an_upload_of_the_same_content_commits_what_is_kept),
        ON_BOTH(a_held_upload_of_the_same_content_waits_for_its_caller),
        ON_BOTH(a_held_upload_gives_its_size_and_digest),
        ON_BOTH(nothing_else_takes_a_key_whose_staging_is_kept),
        ON_BOTH(a_name_that_is_taken_leaves_the_staging_kept),
        ON_BOTH(a_name_that_is_taken_while_a_stream_is_compared_leaves_it_kept),
        ON_DIRECTORY(a_reader_that_fails_as_its_upload_is_aborted_has_not_ended),
        ON_DIRECTORY(a_held_upload_that_begins_again_commits_only_what_it_announced),
        ON_S3(a_staging_whose_parts_are_lost_is_given_up),
        ON_S3(a_stream_takes_the_place_of_a_staging_that_is_lost),
        ON_BOTH(a_kept_overwrite_replaces_a_write_that_came_after_it),
        ON_SEAWEEDFS(a_kept_overwrite_replaces_a_write_that_came_after_it),
        ON_S3(a_kept_overwrite_is_given_up_where_such_a_write_could_win),
        ON_S3(a_commit_by_key_does_not_take_a_200_at_its_word),
        ON_S3(a_commit_that_loses_its_store_at_the_decide_is_unknown),
        ON_S3(a_commit_that_is_cancelled_before_its_decide_leaves_it_kept),
        ON_S3(a_commit_that_is_cancelled_after_its_boundary_goes_on),
        ON_BOTH(an_abort_frees_the_parts_and_leaves_the_key_usable),
        ON_BOTH(an_abort_of_a_decided_key_says_its_state_and_changes_nothing),
        ON_S3(an_abort_beats_a_decide_that_is_on_its_way),
        ON_BOTH(a_fence_ends_a_kept_staging),
        ON_AZURE(a_fence_ends_a_kept_staging),
        ON_BOTH(a_reap_ends_a_kept_staging_only_when_it_is_told_to),
    };
    return RUN_TESTS(tests, argv);
}
