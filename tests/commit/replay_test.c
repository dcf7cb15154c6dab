/* A key publishes once, and an object is replaced only on request. */
#include "support/midway.h"

static process *start_with_key(const fixture *store, const char *key, const char *path,
                               words options)
{
    return start_on(
        store, concatenate(WORDS("upload", path, "--key", key, "--name", NAME), options), NULL);
}

static void the_same_key_and_content_replay_the_same_receipt(const fixture *store)
{
    const char *path = sample_file(1000, 1), *copy = sample_file(1000, 1);
    const json_t *receipt = assert_published(start_upload(store, path, NULL), path);
    const char *record = store_get(store, record_name(KEY), NULL);
    assert_same_receipt(receipt, assert_replayed(start_upload(store, copy, NULL), path));
    assert_same_receipt(receipt, assert_replayed(start_reconcile(store, NULL), path));
    assert_published_once(store, NAME, path);
    assert_string_equal(store_get(store, record_name(KEY), NULL), record);
}

static void a_replay_only_reads_the_record(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_upload(store, path, NULL), path);
    proxy *proxy = proxy_start(store);
    assert_replayed(start_upload(through(proxy), path, NULL), path);
    store_delete(store, NAME);
    assert_replayed(start_upload(through(proxy), path, NULL), path);
    assert_string_equal(proxy_tally(proxy, 0), "2 read record, 2 read marker");
}

static void a_replay_does_not_bring_back_a_deleted_object(const fixture *store)
{
    const char *path = file_with("content");
    const json_t *receipt = assert_published(start_upload(store, path, NULL), path);
    store_delete(store, NAME);
    assert_same_receipt(receipt, assert_replayed(start_upload(store, path, NULL), path));
    assert_null(store_get(store, NAME, NULL));
}

static void a_replay_does_not_undo_a_later_write(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_upload(store, path, WORDS("--overwrite")), path);
    store_put(store, NAME, "later");
    assert_replayed(start_upload(store, path, WORDS("--overwrite")), path);
    assert_holds(store, NAME, file_with("later"));
}

static void a_replay_hashes_with_the_part_size_of_the_record(const fixture *store)
{
    const char *path = sample_file(6 * MIB, 1);
    const json_t *receipt =
        assert_published(start_upload(store, path, WORDS("--part-size", "5MiB")), path);
    assert_same_receipt(
        receipt, assert_replayed(start_upload(store, path, WORDS("--part-size", "7MiB")), path));
}

static void other_content_or_another_name_is_key_reused(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_upload(store, path, NULL), path);
    for (words other = WORDS("Content", "content!", ""); *other; other++)
        assert_invalid(start_upload(store, file_with(*other), WORDS("--overwrite")), "key_reused");
    words renamed = WORDS("upload", path, "--key", KEY, "--name", "other");
    assert_mentions(assert_invalid(start_on(store, renamed, NULL), "key_reused"), KEY);
    assert_unpublished(store, "other");
    assert_published_once(store, NAME, path);
    assert_replayed(start_upload(store, path, NULL), path);
}

static void a_taken_name_is_refused_and_leaves_the_key_usable(const fixture *store)
{
    const char *path = file_with("content");
    store_put(store, NAME, "theirs");
    assert_mentions(assert_invalid(start_upload(store, path, NULL), "destination_exists"), NAME);
    assert_published_once(store, NAME, file_with("theirs"));

    words elsewhere = WORDS("upload", path, "--key", KEY, "--name", "free");
    assert_published(start_on(store, elsewhere, NULL), path);
    assert_published_once(store, "free", path);
}

static void equal_content_from_another_key_still_takes_the_name(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_with_key(store, "other", path, NULL), path);
    assert_invalid(start_upload(store, path, NULL), "destination_exists");
    assert_published_once(store, NAME, path);
}

static void a_taken_name_spares_a_large_transfer(const fixture *store)
{
    store_put(store, NAME, "theirs");
    proxy *proxy = proxy_start(store);
    assert_invalid(start_upload(through(proxy), sample_file(9 * MIB, 1), NULL),
                   "destination_exists");
    assert_int_equal(proxy_count(proxy, STEP_PART), 0);
}

static void a_name_taken_in_mid_upload_leaves_the_key_usable(const fixture *store)
{
    const char *path = sample_file(5 * MIB + 1, 1);
    /* With one part at a time, the last look comes after the pause. */
    paused_upload upload =
        pause_upload(store, path, WORDS("--part-size", "5MiB", "--concurrency", "1"));
    store_put(store, NAME, "theirs");
    assert_invalid(resume_upload(upload), "destination_exists");
    assert_published_once(store, NAME, file_with("theirs"));
    assert_field(assert_outcome(start_reconcile(store, NULL), "aborted"), "name", NAME);

    store_delete(store, NAME);
    assert_published(start_upload(store, path, NULL), path);
    assert_holds(store, NAME, path);
}

static void overwrite_replaces_an_object(const fixture *store)
{
    const char *path = file_with("content");
    store_put(store, NAME, "theirs");
    assert_published(start_upload(store, path, WORDS("--overwrite")), path);
    assert_holds(store, NAME, path);
}

static void if_match_replaces_only_the_object_with_that_etag(const fixture *store)
{
    const char *first = file_with("first"), *second = file_with("second");
    const char *third = file_with("third");
    const char *old_etag =
        string_field(assert_published(start_with_key(store, "1", first, NULL), first), "etag");
    const char *new_etag = string_field(
        assert_published(start_with_key(store, "2", second, WORDS("--if-match", old_etag)), second),
        "etag");
    assert_invalid(start_upload(store, third, WORDS("--if-match", old_etag)),
                   "precondition_failed");
    assert_holds(store, NAME, second);

    /* Other tools print an ETag with its quotes. */
    assert_published(start_upload(store, third, WORDS("--if-match", text("\"%s\"", new_etag))),
                     third);
    assert_holds(store, NAME, third);
    assert_int_equal(store_count_parts(store, NAME), 0);
}

static void if_match_on_a_missing_object_fails(const fixture *store)
{
    assert_invalid(start_upload(store, file_with("content"), WORDS("--if-match", "0123abcd")),
                   "precondition_failed");
    assert_unpublished(store, NAME);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(the_same_key_and_content_replay_the_same_receipt),
        ON_S3(a_replay_only_reads_the_record),
        ON_BOTH(a_replay_does_not_bring_back_a_deleted_object),
        ON_AZURE(a_replay_does_not_bring_back_a_deleted_object),
        ON_BOTH(a_replay_does_not_undo_a_later_write),
        ON_BOTH(a_replay_hashes_with_the_part_size_of_the_record),
        ON_BOTH(other_content_or_another_name_is_key_reused),
        ON_BOTH(a_taken_name_is_refused_and_leaves_the_key_usable),
        ON_BOTH(equal_content_from_another_key_still_takes_the_name),
        ON_S3(a_taken_name_spares_a_large_transfer),
        ON_BOTH(a_name_taken_in_mid_upload_leaves_the_key_usable),
        ON_AZURE(a_name_taken_in_mid_upload_leaves_the_key_usable),
        ON_BOTH(overwrite_replaces_an_object),
        ON_BOTH(if_match_replaces_only_the_object_with_that_etag),
        ON_AZURE(if_match_replaces_only_the_object_with_that_etag),
        ON_BOTH(if_match_on_a_missing_object_fails),
        ON_AZURE(if_match_on_a_missing_object_fails),
    };
    return RUN_TESTS(tests, argv);
}
