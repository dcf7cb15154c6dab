/* Sets: many objects under one key, with one commit and one receipt. */
#include "support/dataset.h"
#include "support/host.h"
#include "support/ledger.h"

#include <fcntl.h>
#include <nk/s3.h>
#include <string.h>
#include <unistd.h>

#define MEMORY(string) .source = nk_memory(string, sizeof(string) - 1)
#define MEMBERS(...)                                                                               \
    .source = nk_set((nk_member[]){__VA_ARGS__}, COUNT(((nk_member[]){__VA_ARGS__})))
#define SET(...) (&(nk_request){NK_REQUEST_INIT, .key = KEY, .name = PREFIX, __VA_ARGS__})

static void assert_refused(const fixture *store, const nk_request *request, const char *reason,
                           const char *phrase)
{
    const nk_error *error = assert_fails(nk_upload(open_client(store, NULL), request, NULL),
                                         NK_INVALID_REQUEST, reason);
    assert_contains(nk_error_message(error), phrase);
}

/* Publishing */

static void a_set_is_published_with_one_receipt_and_replayed(const fixture *store)
{
    dataset data = make_dataset(5, 1);
    const nk_receipt *receipt = receipt_for(open_client(store, NULL), SET_UPLOAD(data));
    assert_set_published(store, data);
    require(!nk_receipt_replayed(receipt) && nk_receipt_members(receipt) == 5);
    assert_string_equal(nk_receipt_name(receipt), PREFIX);
    assert_int_equal(nk_receipt_size(receipt), 21 + 22 + 23 + 24);
    assert_string_equal(nk_receipt_digest(receipt),
                        expected_digest(file_with(store_get(store, MANIFEST, NULL)), 8 * MIB));

    store_delete(store, name_of(data, 1));
    const nk_receipt *again = receipt_for(open_client(store, NULL), SET_UPLOAD(data));
    require(nk_receipt_replayed(again) && count_visible(store, data) == 4);
    assert_string_equal(nk_receipt_etag(again), nk_receipt_etag(receipt));
}

static void the_order_of_the_list_does_not_matter(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SET(MEMBERS({"b", MEMORY("2")}, {"a", MEMORY("1")})));
    require(nk_receipt_replayed(
        receipt_for(client, SET(MEMBERS({"a", MEMORY("1")}, {"b", MEMORY("2")})))));
}

static void members_come_from_memory_files_and_ranges(const fixture *store)
{
    const char *large = sample_file(11 * MIB, 2);
    int fd = open(file_with("0123456789"), O_RDONLY | O_CLOEXEC);
    host *host = open_host(store);
    freeze(host);
    nk_op *op = start(
        host, SET(MEMBERS({"\"memory\" <é>", MEMORY("text")}, {"large", .source = nk_file(large)},
                          {"head", .source = nk_descriptor(fd, 0, 3)},
                          {"tail", .source = nk_descriptor(fd, 3, NK_TO_END)}),
                  .part_size = 5 * MIB, .checksum = NK_CHECKSUM_CRC32C));
    close(fd);
    thaw(host);
    await_receipt(op);
    assert_published_once(store, PREFIX "/\"memory\" <é>", file_with("text"));
    assert_published_once(store, PREFIX "/large", large);
    assert_published_once(store, PREFIX "/head", file_with("012"));
    assert_published_once(store, PREFIX "/tail", file_with("3456789"));
    const json_t *entries =
        json_object_get(parse_json(store_get(store, MANIFEST, NULL)), "members");
    assert_string_equal(string_field(json_array_get(entries, 0), "name"), "\"memory\" <é>");
}

static void a_small_file_costs_little_more_than_three_requests(const fixture *store)
{
    dataset data = make_dataset(300, 1);
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SET_UPLOAD(data));
    assert_in_range(metrics_of(client).requests, 3 * 300, 33 * 300 / 10);
    assert_set_published(store, data);
}

static void the_gate_is_first_and_the_manifest_last(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    proxy *proxy = proxy_start(store);
    receipt_for(open_client(through(proxy), NULL), SET_UPLOAD(data, .concurrency = 1));
    assert_contains(proxy_steps(proxy),
                    "list names, decide, complete, head, advance, read chunk, complete, complete, "
                    "complete, complete, advance, complete, record commit");
    for (size_t i = 0; i < proxy_count_all(proxy); i++) {
        const request *sent = proxy_request(proxy, i);
        if (sent->step != STEP_COMPLETE)
            continue;
        require((sent->occurrence == 1) == (strstr(sent->target, "_STARTED") != NULL));
        require((sent->occurrence == 6) == (strstr(sent->target, "_SUCCESS") != NULL));
        require(has_header(sent, "if-none-match", "*"));
    }
}

static void members_keep_their_options_and_the_manifest_is_plain_json(const fixture *store)
{
    nk_object_options object = {NK_OBJECT_OPTIONS_INIT, .content_type = "text/plain",
                                .cache_control = "max-age=1", .content_disposition = "attachment"};
    receipt_for(
        open_client(store, NULL),
        SET(MEMBERS({"a", MEMORY("1")}, {"b", MEMORY("2"), "text/csv"}), .object = &object));
    assert_string_equal(bucket_header(store->bucket, PREFIX "/a", "content-type"), "text/plain");
    assert_string_equal(bucket_header(store->bucket, PREFIX "/b", "content-type"), "text/csv");
    assert_string_equal(bucket_header(store->bucket, PREFIX "/b", "cache-control"), "max-age=1");
    assert_string_equal(bucket_header(store->bucket, MANIFEST, "content-type"), "application/json");
    assert_null(bucket_header(store->bucket, MANIFEST, "content-disposition"));
}

static void progress_is_of_the_whole_set(const fixture *store)
{
    host *host = open_host(store);
    witness *seen = new_witness(host);
    start(host, SET(MEMBERS({"a", MEMORY("12")}, {"b", MEMORY("345")}), .concurrency = 1,
                    WATCHED_BY(seen)));
    await_event(seen, "ready");
    assert_events(seen, "staging 0/5\nstaging 2/5\nstaging 5/5\ncommitting 5/5\nready\n");
}

/* Refusing */

static void a_list_that_cannot_be_a_set_is_refused_before_any_request(const fixture *store)
{
    static const nk_member one[] = {{.name = "a"}};
    assert_refused(store, SET(.source = nk_set(one, 0)), "invalid_option", "empty");
    assert_refused(store, SET(.source = nk_set(one, NK_MAX_MEMBERS + 1)), "invalid_option",
                   "the limit is 1000000");
    assert_refused(store, SET(.source = nk_set(one, 1)), "invalid_option", "no source");
    assert_refused(store, SET(MEMBERS({"a", MEMORY("1")}, {"a", MEMORY("1")})), "invalid_name",
                   "two members");
    assert_refused(store,
                   SET(MEMBERS({"a", MEMORY("1")}, {"a.b", MEMORY("1")}, {"a/b", MEMORY("1")})),
                   "invalid_name", "both \"a\" and \"a/b\"");
    assert_refused(store, SET(MEMBERS({"_SUCCESS", MEMORY("1")})), "invalid_name", "itself");
    assert_refused(store, SET(MEMBERS({"_STARTED/a", MEMORY("1")})), "invalid_name", "itself");
    assert_refused(store, SET(MEMBERS({"../a", MEMORY("1")})), "invalid_name", "\"..\"");
    assert_refused(store, SET(MEMBERS({NULL, MEMORY("1")})), "invalid_name", "empty");
    assert_refused(store, SET(MEMBERS({repeated_text(510, "a/"), MEMORY("1")})), "invalid_name",
                   "");
    assert_refused(store, SET(MEMBERS({"a", .source = nk_stream(0, 0)})), "invalid_option",
                   "stream");
    assert_refused(store, SET(MEMBERS({"a", .source = nk_set(one, 1)})), "invalid_option",
                   "not a set");
    assert_refused(store, SET(MEMBERS({"a", MEMORY("1")}), .overwrite = true), "invalid_option",
                   "replaces nothing");
    assert_refused(store,
                   SET(MEMBERS({"a", MEMORY("1")}, {"b", .source = nk_file(scratch_path("gone"))})),
                   "source_unreadable", "gone");
    nk_member sized[] = {{"a", MEMORY("12")}};
    assert_refused(store, SET(.source = nk_sized(nk_set(sized, 1), 3)), "source_failed", "has 2");
    assert_fails(nk_put(open_client(store, NULL), SET(.source = nk_set(sized, 1)), NULL),
                 NK_INVALID_REQUEST, "invalid_option");
    assert_string_equal(store_list(store), "");
}

static void a_name_that_is_taken_stops_the_set_before_it_is_staged(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    const char *names[] = {name_of(data, 3), GATE, MANIFEST};
    for (size_t i = 0; i < COUNT(names); i++) {
        const fixture *fresh = fixture_create(store->bucket ? S3 : DIRECTORY);
        store_put(fresh, names[i], "theirs");
        assert_refused(fresh, SET_UPLOAD(data), "destination_exists", names[i]);
        assert_state(fresh, KEY, "none");
    }
    const fixture *blocked = fixture_create(store->bucket ? S3 : DIRECTORY);
    store_put(blocked, PREFIX "/day=1", "a file where a folder has to be");
    assert_refused(blocked, SET_UPLOAD(data), store->bucket ? "destination_exists" : "invalid_name",
                   "day=1");
    store_put(store, PREFIX "/unrelated", "theirs");
    receipt_for(open_client(store, NULL), SET_UPLOAD(data));
    assert_set_published(store, data);
}

static void a_store_that_ignores_conditions_on_complete_takes_no_set(const fixture *store)
{
    assert_refused(store, SET(MEMBERS({"a", MEMORY("1")})), "store_unsupported", "If-None-Match");
    assert_state(store, KEY, "none");
}

static void another_set_or_an_object_under_the_key_is_refused(const fixture *store)
{
    receipt_for(open_client(store, NULL), SET(MEMBERS({"a", MEMORY("1")}, {"b", MEMORY("2")})));
    assert_refused(store, SET(MEMBERS({"a", MEMORY("1")}, {"b", MEMORY("3")})), "key_reused", "");
    assert_refused(store, SET(MEMBERS({"a", MEMORY("1")}, {"c", MEMORY("2")})), "key_reused", "");
    assert_refused(store, SET(MEMBERS({"a", MEMORY("1")})), "key_reused", "");
    assert_refused(store, UPLOAD(MEMBERS({"a", MEMORY("1")}, {"b", MEMORY("2")})), "key_reused",
                   "another name");
    const char *manifest = store_get(store, MANIFEST, NULL);
    nk_request single = *SET(.source = nk_memory(manifest, strlen(manifest)));
    assert_refused(store, &single, "key_reused", "");
    single.name = MANIFEST;
    assert_refused(store, &single, "key_reused", "");

    receipt_for(open_client(store, NULL), OTHER_UPLOAD());
    nk_request set = *SET(MEMBERS({"a", MEMORY(CONTENT)}));
    set.key = set.name = OTHER;
    assert_refused(store, &set, "key_reused", "");
}

/* Before the boundary */

static void nothing_is_visible_until_the_commit(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    nk_op *op = begin_staged(open_client(store, NULL), SET_UPLOAD(data));
    require(count_visible(store, data) == 0 && !store_get(store, GATE, NULL));
    assert_int_equal(nk_op_staged_size(op), 21 + 22 + 23);
    assert_ok(nk_op_commit(op));
    assert_string_equal(nk_receipt_digest(await_receipt(op)), nk_op_staged_digest(op));
    assert_set_published(store, data);
}

static void a_cancelled_set_leaves_nothing_and_its_key_usable(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    nk_client *client = open_client(store, NULL);
    nk_op *op = begin_staged(client, SET_UPLOAD(data));
    nk_op_cancel(op);
    await_error(op, NK_UNAVAILABLE, "cancelled");
    require(nk_op_wait_cleanup(op, PATIENCE_MS));
    assert_set_unpublished(store, data);
    receipt_for(client, SET_UPLOAD(data));
    assert_set_published(store, data);
}

static void a_file_that_changes_before_the_commit_stops_the_set(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    nk_op *op = begin_staged(open_client(store, NULL), SET_UPLOAD(data));
    write_file(path_of(data, 2), "edited", 6);
    assert_ok(nk_op_commit(op));
    const nk_error *error = await_error(op, NK_INVALID_REQUEST, "source_changed");
    assert_contains(nk_error_message(error), data.members[2].name);
    assert_set_unpublished(store, data);
}

static void a_name_that_is_taken_before_the_commit_stops_the_set(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    nk_op *op = begin_staged(open_client(store, NULL), SET_UPLOAD(data));
    store_put(store, name_of(data, 2), "theirs");
    assert_ok(nk_op_commit(op));
    await_error(op, NK_INVALID_REQUEST, "destination_exists");
    store_delete(store, name_of(data, 2));
    require(count_visible(store, data) == 0 && !store_get(store, GATE, NULL));
    assert_int_equal(store_count_parts(store, name_of(data, 1)), 0);
}

/* By its key */

static const nk_status *keep(const fixture *store, dataset data)
{
    nk_status *status = NULL;
    assert_ok(nk_stage(open_client(store, NULL), SET_UPLOAD(data), &status));
    require(nk_status_staged(defer(free_status, status)));
    return status;
}

static void a_kept_set_is_committed_by_its_key(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    const nk_status *status = keep(store, data);
    assert_string_equal(nk_status_name(status), PREFIX);
    assert_string_equal(nk_status_digest(keep(store, data)), nk_status_digest(status));
    assert_refused(store, SET_UPLOAD(make_dataset(4, 2)), "key_staged", "other content");
    assert_refused(store, SET_UPLOAD(make_dataset(5, 1)), "key_staged", "other names");
    assert_int_equal(count_visible(store, data), 0);

    nk_commit_options options = {NK_COMMIT_OPTIONS_INIT, .digest = nk_status_digest(status)};
    assert_ok(nk_commit(open_client(store, NULL), KEY, &options, NULL));
    assert_set_published(store, data);
}

static void a_kept_set_waits_for_a_name_that_is_taken(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    keep(store, data);
    store_put(store, name_of(data, 3), "theirs");
    assert_fails(nk_commit(open_client(store, NULL), KEY, NULL, NULL), NK_INVALID_REQUEST,
                 "destination_exists");
    assert_state(store, KEY, "staged");
    store_delete(store, name_of(data, 3));
    receipt_for(open_client(store, NULL), SET_UPLOAD(data));
    assert_set_published(store, data);
}

static void a_kept_set_that_has_lost_an_upload_is_given_up_whole(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    keep(store, data);
    bucket_abort_uploads(store->bucket, name_of(data, 3));
    assert_fails(nk_commit(open_client(store, NULL), KEY, NULL, NULL), NK_INVALID_REQUEST,
                 "not_staged");
    assert_set_unpublished(store, data);
}

static void an_abort_a_fence_or_a_reap_frees_every_part(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    keep(store, data);
    assert_ok(nk_abort(open_client(store, NULL), KEY, NULL, NULL));
    assert_set_unpublished(store, data);

    keep(store, data);
    assert_int_equal(number_field(reap(store, WORDS("--staged", "--older-than", "0")), "gave_up"),
                     1);
    assert_set_unpublished(store, data);

    keep(store, data);
    await_status(reconcile(open_host(store), RECONCILE(.fence = true)), NK_CLOSED);
    assert_set_unpublished(store, data);
}

static void forgetting_a_set_leaves_none_of_its_names_in_the_ledger(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SET_UPLOAD(data));
    assert_ok(nk_forget(client, KEY, NULL));
    assert_lacks(store_get(store, record_name(KEY), NULL), PREFIX);
    assert_set_published(store, data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_set_is_published_with_one_receipt_and_replayed),
        ON_AZURE(a_set_is_published_with_one_receipt_and_replayed),
        ON_SEAWEEDFS(a_set_is_published_with_one_receipt_and_replayed),
        ON_MOTO(a_set_is_published_with_one_receipt_and_replayed),
        ON_CEPH(a_store_that_ignores_conditions_on_complete_takes_no_set),
        ON_DIRECTORY(the_order_of_the_list_does_not_matter),
        ON_BOTH(members_come_from_memory_files_and_ranges),
        ON_S3(a_small_file_costs_little_more_than_three_requests),
        ON_S3(the_gate_is_first_and_the_manifest_last),
        ON_S3(members_keep_their_options_and_the_manifest_is_plain_json),
        ON_DIRECTORY(progress_is_of_the_whole_set),
        ON_BOTH(a_list_that_cannot_be_a_set_is_refused_before_any_request),
        ON_BOTH(a_name_that_is_taken_stops_the_set_before_it_is_staged),
        ON_AZURE(a_name_that_is_taken_stops_the_set_before_it_is_staged),
        ON_BOTH(another_set_or_an_object_under_the_key_is_refused),
        ON_BOTH(nothing_is_visible_until_the_commit),
        ON_AZURE(nothing_is_visible_until_the_commit),
        ON_BOTH(a_cancelled_set_leaves_nothing_and_its_key_usable),
        ON_BOTH(a_file_that_changes_before_the_commit_stops_the_set),
        ON_BOTH(a_name_that_is_taken_before_the_commit_stops_the_set),
        ON_BOTH(a_kept_set_is_committed_by_its_key),
        ON_AZURE(a_kept_set_is_committed_by_its_key),
        ON_DIRECTORY(a_kept_set_waits_for_a_name_that_is_taken),
        ON_S3(a_kept_set_that_has_lost_an_upload_is_given_up_whole),
        ON_BOTH(an_abort_a_fence_or_a_reap_frees_every_part),
        ON_BOTH(forgetting_a_set_leaves_none_of_its_names_in_the_ledger),
    };
    return RUN_TESTS(tests, argv);
}
