/* Races on Azurite, and the ways in which blocks could be published twice. Azurite keeps no
 * versions, so a proxy counts the commits that it has applied. */
#include "support/ledger.h"

#include <signal.h>

enum {
    RIVALS = 6
};

static const fault held = {.kind = HOLD_REQUEST};

static void rivals_for_a_key_publish_once(const fixture *unused)
{
    static const size_t sizes[] = {0, 1, CLAIMING_SIZE};
    for (size_t size = 0; size < COUNT(sizes); size++) {
        describe_case(text("%zu bytes", sizes[size]));
        const fixture *store = fixture_create(AZURE);
        const char *path = sample_file(sizes[size], 1);
        proxy *proxy = proxy_start(store);
        process *uploads[RIVALS];
        for (size_t i = 0; i < RIVALS; i++)
            uploads[i] = start_upload(through(proxy), path, WORDS("--overwrite"));
        for (size_t i = 0; i < RIVALS; i++)
            assert_same_receipt(assert_receipt(uploads[i], path), assert_receipt(uploads[0], path));
        assert_int_equal(proxy_count_stored(proxy, STEP_COMPLETE), 1);
        assert_holds(store, NAME, path);
    }
}

static void of_keys_that_race_for_a_name_one_gets_it(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, EVERY, held);
    process *uploads[RIVALS];
    const char *paths[RIVALS];
    for (unsigned i = 0; i < RIVALS; i++) {
        paths[i] = sample_file(100, i);
        words upload = WORDS("upload", paths[i], "--key", text("key-%u", i), "--name", NAME);
        uploads[i] = start_on(through(proxy), upload, NULL);
    }
    wait_until(proxy_count_held(proxy) == RIVALS);
    proxy_heal(proxy);
    size_t winners = 0;
    for (unsigned i = 0; i < RIVALS; i++) {
        bool won = process_wait(uploads[i]) == 0;
        winners += won;
        if (won)
            assert_holds(store, NAME, paths[i]);
        else
            assert_invalid(uploads[i], "destination_exists");
        assert_state(store, text("key-%u", i), won ? "committed" : "aborted");
    }
    assert_int_equal(winners, 1);
}

static void publish_rival(const fixture *store)
{
    const char *path = file_with("theirs");
    words upload = WORDS("upload", path, "--key", "rival", "--name", NAME, "--overwrite");
    assert_published(start_on(store, upload, NULL), path);
}

static void an_overwrite_whose_blocks_a_rival_drops_begins_again(const fixture *unused)
{
    static const step steps[] = {STEP_PART, STEP_DECIDE, STEP_COMPLETE};
    const char *path = claiming_file(1);
    for (size_t i = 0; i < COUNT(steps); i++) {
        describe_case(step_name(steps[i]));
        const fixture *store = fixture_create(AZURE);
        proxy *proxy = proxy_start(store);
        process *upload =
            start_held_upload(proxy, steps[i], HOLD_REQUEST, path, WORDS("--overwrite"));
        publish_rival(store);
        proxy_heal(proxy);
        assert_published(upload, path);
        assert_holds(store, NAME, path);
        assert_int_equal(proxy_count(proxy, STEP_CREATE), 2);
        assert_int_equal(proxy_count_stored(proxy, STEP_COMPLETE), 1);
    }
}

static void a_rivals_commit_ends_a_kept_staging(const fixture *store)
{
    const char *path = file_with("content");
    words stage = WORDS("stage", path, "--key", KEY, "--name", NAME, "--overwrite");
    assert_exit(start_on(store, stage, NULL), 0);
    publish_rival(store);
    assert_invalid(start_on(store, WORDS("commit", "--key", KEY), NULL), "not_staged");
    assert_holds(store, NAME, file_with("theirs"));
    assert_published(start_upload(store, path, WORDS("--overwrite")), path);
}

/* With one id for both attempts, the late part would give the late commit its block back. */
static void a_late_part_and_a_late_commit_publish_nothing(const fixture *store)
{
    const char *path = file_with("content");
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PART, 1, (fault){.kind = APPLY_LATE});
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){.kind = APPLY_LATE});
    assert_published(start_upload(through(proxy), path, NULL), path);
    store_delete(store, NAME);
    proxy_release_step(proxy, STEP_PART);
    proxy_release_step(proxy, STEP_COMPLETE);
    assert_int_equal(proxy_count_stored(proxy, STEP_PART), 2);
    assert_unpublished(store, NAME);
}

static void an_empty_commit_that_is_unanswered_is_not_sent_again(const fixture *store)
{
    const char *path = file_with("");
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){.kind = APPLY_LATE});
    const json_t *error = assert_error(start_upload(through(proxy), path, NULL), "OutcomeUnknown",
                                       "indeterminate", NULL);
    require(string_field(error, "settles_at"));
    assert_error(start_reconcile(through(proxy), NULL), "OutcomeUnknown", "indeterminate", NULL);
    assert_int_equal(proxy_count(proxy, STEP_COMPLETE), 1);
    proxy_release(proxy);
    assert_receipt(start_reconcile(store, NULL), path);
}

static void an_empty_commit_whose_reply_is_lost_is_found(const fixture *store)
{
    const char *path = file_with("");
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){.kind = DROP_REPLY});
    assert_published(start_upload(through(proxy), path, WORDS("--overwrite")), path);
    assert_int_equal(proxy_count(proxy, STEP_COMPLETE), 1);
}

static void a_refused_empty_commit_holds_nothing_up(const fixture *store)
{
    const char *path = file_with("");
    proxy *proxy = proxy_start(store);
    fault refused = {PLAY_REPLY, .reply = canned_error(400, "InvalidHeaderValue")};
    proxy_on(proxy, STEP_COMPLETE, 1, refused);
    proxy_on(proxy, STEP_LIST_PARTS, 2, (fault){.kind = DROP_REQUEST});
    assert_error(start_upload(through(proxy), path, WORDS("--max-attempts", "1")), "OutcomeUnknown",
                 NULL, NULL);
    assert_receipt(start_reconcile(store, NULL), path);
}

/* As if a proxy had sent the commit twice, and a consumer had taken the blob in between. */
static void a_refusal_proves_nothing_unless_a_rival_has_the_name(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    fault refused = {REPLACE_REPLY, .reply = canned_error(400, "InvalidBlockList")};
    proxy_on(proxy, STEP_COMPLETE, 1, refused);
    proxy_on(proxy, STEP_LIST_PARTS, 2, held);
    process *upload = start_upload(through(proxy), file_with("content"), NULL);
    wait_until(proxy_count_held(proxy) > 0);
    store_delete(store, NAME);
    proxy_release(proxy);
    assert_error(upload, "OutcomeUnknown", "indeterminate", NULL);
    assert_int_equal(proxy_count_stored(proxy, STEP_COMPLETE), 1);
}

/* They would keep out a tool whose ids have another length, for a week. */
static void a_name_that_is_taken_gets_no_blocks(const fixture *store)
{
    store_put(store, NAME, "theirs");
    assert_invalid(start_upload(store, file_with("content"), NULL), "destination_exists");
    assert_int_equal(count_words(bucket_staged_blocks(store->bucket, NAME)), 0);
}

static void a_key_whose_object_was_deleted_unseen_is_retired_at_once(const fixture *store)
{
    const char *path = file_with("content");
    die_at_complete(store, path, true);
    store_delete(store, NAME);
    assert_error(start_reconcile(store, NULL), "OutcomeUnknown", "indeterminate", NULL);
    assert_outcome(start_reconcile(store, WORDS("--retire")), "retired");
    assert_unpublished(store, NAME);
}

static void a_cancelled_upload_leaves_blocks_that_the_next_commit_drops(const fixture *store)
{
    const char *path = claiming_file(1);
    paused_upload upload = pause_upload(store, path, NULL);
    process_signal(upload.command, SIGTERM);
    process_wait(upload.command);
    assert_state(store, KEY, "aborted");
    assert_unpublished(store, NAME);
    assert_int_equal(store_count_parts(store, NAME), 1);
    assert_published(start_upload(store, path, NULL), path);
    assert_int_equal(store_count_parts(store, NAME), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_AZURE(rivals_for_a_key_publish_once),
        ON_AZURE(of_keys_that_race_for_a_name_one_gets_it),
        ON_AZURE(an_overwrite_whose_blocks_a_rival_drops_begins_again),
        ON_AZURE(a_rivals_commit_ends_a_kept_staging),
        ON_AZURE(a_late_part_and_a_late_commit_publish_nothing),
        ON_AZURE(an_empty_commit_that_is_unanswered_is_not_sent_again),
        ON_AZURE(an_empty_commit_whose_reply_is_lost_is_found),
        ON_AZURE(a_refused_empty_commit_holds_nothing_up),
        ON_AZURE(a_refusal_proves_nothing_unless_a_rival_has_the_name),
        ON_AZURE(a_name_that_is_taken_gets_no_blocks),
        ON_AZURE(a_key_whose_object_was_deleted_unseen_is_retired_at_once),
        ON_AZURE(a_cancelled_upload_leaves_blocks_that_the_next_commit_drops),
    };
    return RUN_TESTS(tests, argv);
}
