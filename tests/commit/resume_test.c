/* Going on with the parts that a dead, stopped or cancelled upload has left. */
#include "support/ledger.h"

#include <openssl/evp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define PART (5 * MIB)

/* With this lease, a test ends only if nobody waits for it. */
static words in_order(words options)
{
    return concatenate(WORDS("--part-size", "5MiB", "--concurrency", "1", "--lease", "1h"),
                       options);
}

static const char *file_of_parts(size_t count)
{
    return sample_file((count - 1) * PART + 100, 1);
}

static const char *changed_at(const char *path, size_t offset)
{
    size_t size = 0;
    char *bytes = read_file(path, &size);
    bytes[offset] ^= 1;
    const char *changed = scratch_path("changed");
    write_file(changed, bytes, size);
    return changed;
}

static json_int_t checkpointed(const fixture *store)
{
    const json_t *checkpoint = json_object_get(record_read(store, KEY), "checkpoint");
    return json_integer_value(json_object_get(checkpoint, "through"));
}

/* Returns once the part is kept back. */
static process *stall_at_part(proxy *link, const char *path, size_t part, words options)
{
    proxy_on(link, STEP_PART, part, (fault){.kind = HOLD_REQUEST});
    process *owner = start_upload(through(link), path, in_order(options));
    wait_until(proxy_count_held(link) > 0);
    return owner;
}

static process *stall_after_checkpoint(const fixture *store, proxy *link, const char *path,
                                       size_t part)
{
    process *owner = stall_at_part(link, path, part, NULL);
    wait_until(checkpointed(store) == (json_int_t)part - 1);
    return owner;
}

static void die_at_part(const fixture *store, const char *path, size_t part)
{
    process_kill(stall_after_checkpoint(store, proxy_start(store), path, part));
}

static void assert_rerun_sends(const fixture *store, proxy *link, const char *path, words options,
                               size_t parts)
{
    assert_published(start_upload(through(link), path, in_order(options)), path);
    check(proxy_count(link, STEP_PART) == parts, "Expected %zu parts\n%s", parts,
          proxy_report(link));
    assert_published_once(store, NAME, path);
}

static void killed_at_80_percent_the_rerun_sends_only_the_rest(const fixture *store)
{
    const char *path = sample_file(5 * PART, 1);
    die_at_part(store, path, 5);
    proxy *link = proxy_start(store);
    assert_rerun_sends(store, link, path, NULL, 1);
    assert_int_equal(proxy_count(link, STEP_CREATE), 0);
}

static void assert_resumed_overwrite_creates(const fixture *store, bool written_meanwhile,
                                             size_t creates)
{
    const char *path = file_of_parts(2);
    store_put(store, NAME, "before");
    process *owner = stall_at_part(proxy_that_hides_server(store), path, 2, WORDS("--overwrite"));
    wait_until(checkpointed(store) == 1);
    process_kill(owner);
    if (written_meanwhile)
        store_put(store, NAME, "meanwhile");
    proxy *link = proxy_that_hides_server(store);
    assert_published(start_upload(through(link), path, in_order(WORDS("--overwrite"))), path);
    assert_int_equal(proxy_count(link, STEP_CREATE), creates);
    assert_holds(store, NAME, path);
}

static void an_overwrite_of_an_unchanged_object_resumes(const fixture *store)
{
    assert_resumed_overwrite_creates(store, false, 0);
}

/* On Amazon, the upload that was created first would lose. */
static void
an_overwrite_does_not_commit_an_upload_that_is_older_than_the_object(const fixture *store)
{
    assert_resumed_overwrite_creates(store, true, 1);
}

static void parts_after_the_last_checkpoint_are_sent_again(const fixture *store)
{
    const char *path = file_of_parts(3);
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_PART, 3, (fault){.kind = SWALLOW});
    process *owner = stall_after_checkpoint(store, link, path, 2);
    proxy_on(link, STEP_HEARTBEAT, EVERY, (fault){.kind = SWALLOW});
    proxy_release(link);
    assert_int_equal(store_count_parts(store, NAME), 2);
    process_kill(owner);
    assert_rerun_sends(store, proxy_start(store), path, NULL, 2);
}

static void a_file_that_changed_in_a_kept_part_is_sent_whole(const fixture *store)
{
    const char *path = file_of_parts(3);
    die_at_part(store, path, 3);
    assert_rerun_sends(store, proxy_start(store), changed_at(path, PART + 1), NULL, 3);
}

static void a_file_that_changed_only_in_the_rest_still_resumes(const fixture *store)
{
    const char *path = file_of_parts(2);
    die_at_part(store, path, 2);
    assert_rerun_sends(store, proxy_start(store), changed_at(path, PART + 1), NULL, 1);
}

static void an_owner_on_another_machine_is_waited_for_and_then_resumed(const fixture *store)
{
    const char *path = file_of_parts(2);
    die_at_part(store, path, 2);
    move_owner_away(store);
    assert_error(start_upload(store, path, in_order(WORDS("--deadline", "300ms"))), "Unavailable",
                 "deadline", NULL);
    set_record_field(store, KEY, "lease_ms", json_integer(200));
    assert_rerun_sends(store, proxy_start(store), path, NULL, 1);
}

static void a_dead_owner_on_this_host_is_not_waited_for(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    const char *path = sample_file(1000, 2);
    assert_published(start_upload(store, path, NULL), path);
    assert_published_once(store, NAME, path);
}

/* Keeping the staging */

static void fail_at_second_part(const fixture *store, const char *path, words options)
{
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_PART, 2, (fault){PLAY_REPLY, .reply = canned_error(500, "InternalError")});
    assert_error(start_upload(through(link), path,
                              in_order(concatenate(WORDS("--max-attempts", "1"), options))),
                 "Unavailable", "store_unreachable", NULL);
}

static void a_failure_leaves_its_parts_only_with_keep_staging(const fixture *store)
{
    const char *path = file_of_parts(2);
    fail_at_second_part(store, path, NULL);
    assert_unpublished(store, NAME);
    fail_at_second_part(store, path, WORDS("--keep-staging"));
    move_owner_away(store);
    assert_rerun_sends(store, proxy_start(store), path, NULL, 1);
}

static void a_cancellation_with_keep_staging_can_be_resumed(const fixture *store)
{
    const char *path = file_of_parts(2);
    proxy *link = proxy_start(store);
    process *owner = stall_at_part(link, path, 2, WORDS("--keep-staging"));
    process_signal(owner, SIGINT);
    wait_until(*process_output(owner));
    proxy_release(link);
    assert_exit(owner, 130);
    assert_state(store, KEY, "staging");
    assert_rerun_sends(store, proxy_start(store), path, NULL, 1);
}

static void other_options_do_not_adopt_kept_parts(const fixture *store)
{
    const char *path = file_of_parts(2);
    fail_at_second_part(store, path, WORDS("--keep-staging"));
    assert_rerun_sends(store, proxy_start(store), path, WORDS("--content-type", "text/plain"), 2);
}

static void kept_parts_that_were_aborted_from_outside_are_sent_again(const fixture *store)
{
    const char *path = file_of_parts(2);
    fail_at_second_part(store, path, WORDS("--keep-staging"));
    bucket_abort_uploads(store->bucket, NAME);
    assert_rerun_sends(store, proxy_start(store), path, NULL, 2);
}

/* Long listings */

static const char *canned_ok(const char *header, const char *body)
{
    return text("HTTP/1.1 200 OK\r\n%sConnection: close\r\nContent-Length: %zu\r\n\r\n%s", header,
                strlen(body), body);
}

static const char *etag_of_first_part(const char *path)
{
    unsigned char md5[16];
    require(EVP_Digest(read_file(path, NULL), PART, md5, NULL, EVP_md5(), NULL));
    char *hex = allocate(2 * sizeof md5 + 1);
    for (size_t i = 0; i < sizeof md5; i++)
        snprintf(hex + 2 * i, 3, "%02x", md5[i]);
    return hex;
}

/* MinIO gives the second page, and would give the first part too if it were asked again. */
static void a_listing_of_parts_is_followed_to_its_next_page(const fixture *store)
{
    const char *path = file_of_parts(3);
    die_at_part(store, path, 3);
    const char *page = text("<ListPartsResult><IsTruncated>true</IsTruncated>"
                            "<NextPartNumberMarker>1</NextPartNumberMarker><Part><PartNumber>1"
                            "</PartNumber><ETag>&quot;%s&quot;</ETag></Part></ListPartsResult>",
                            etag_of_first_part(path));
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_LIST_PARTS, 1, (fault){PLAY_REPLY, .reply = canned_ok("", page)});
    assert_rerun_sends(store, link, path, NULL, 1);
    bool went_on = false;
    for (size_t i = 0; i < proxy_count_all(link); i++)
        went_on |= strstr(proxy_request(link, i)->target, "part-number-marker=1&") != NULL;
    require(went_on);
}

/* Stopped owners */

static void stop_and_outlive(const fixture *store, process *owner)
{
    process_signal(owner, SIGSTOP);
    set_record_field(store, KEY, "lease_ms", json_integer(1));
}

static process *continue_after_takeover(const fixture *store, const char *own, const char *other)
{
    paused_upload owner = pause_upload(store, own, WORDS("--lease", "1h"));
    stop_and_outlive(store, owner.command);
    assert_published(start_upload(store, other, NULL), other);
    process_signal(owner.command, SIGCONT);
    process_wait(resume_upload(owner));
    assert_published_once(store, NAME, other);
    return owner.command;
}

static void a_stopped_owner_is_told_that_its_content_was_published(const fixture *store)
{
    const char *path = sample_file(MIB, 1);
    assert_replayed(continue_after_takeover(store, path, path), path);
}

static void a_stopped_owner_is_told_that_other_content_was_published(const fixture *store)
{
    assert_invalid(continue_after_takeover(store, sample_file(MIB, 1), sample_file(MIB, 2)),
                   "key_reused");
}

/* It wakes while its successor is still staging, so an abort would do harm. */
static void a_stopped_owner_leaves_its_adopted_upload_alone(const fixture *store)
{
    const char *path = file_of_parts(2);
    proxy *old_link = proxy_start(store), *new_link = proxy_start(store);
    process *owner = stall_after_checkpoint(store, old_link, path, 2);
    stop_and_outlive(store, owner);
    process *successor = start_held_upload(new_link, STEP_PART, HOLD_REQUEST, path, in_order(NULL));

    process_signal(owner, SIGCONT);
    proxy_release(old_link);
    wait_until(proxy_count(old_link, STEP_READ_RECORD) > 2);
    proxy_release(new_link);
    assert_same_receipt(assert_published(successor, path), assert_replayed(owner, path));
    assert_int_equal(proxy_count(new_link, STEP_PART), 1);
    assert_int_equal(proxy_count(old_link, STEP_ABORT), 0);
    assert_published_once(store, NAME, path);
}

/* Repairs */

/* A dead owner's part, of other bytes, lands between its successor's decide and Complete. */
static process *suffer_late_part(const fixture *store, proxy *link, const char *path)
{
    proxy *old_link = proxy_start(store);
    process_kill(stall_after_checkpoint(store, old_link, changed_at(path, PART + 1), 2));
    process *successor = start_held_upload(link, STEP_COMPLETE, HOLD_REQUEST, path, in_order(NULL));
    proxy_release(old_link);
    return successor;
}

static void a_late_part_is_repaired(const fixture *store)
{
    const char *path = file_of_parts(2);
    proxy *link = proxy_start(store);
    process *successor = suffer_late_part(store, link, path);
    proxy_release(link);
    assert_published(successor, path);
    assert_int_equal(proxy_count(link, STEP_PART), 2);
    assert_published_once(store, NAME, path);
}

static void only_the_source_can_repair_a_late_part(const fixture *store)
{
    const char *path = file_of_parts(2);
    process_kill(suffer_late_part(store, proxy_start(store), path));
    assert_error(start_reconcile(store, NULL), "OutcomeUnknown", "needs_source", "retry");
    require(find_line(lines_of(start_reap(store, AT_ONCE), 0), "reason", "needs_source"));
    assert_error(start_upload(store, changed_at(path, 0), NULL), "OutcomeUnknown", "needs_source",
                 NULL);
    assert_int_equal(store_count_versions(store, NAME), 0);

    proxy *link = proxy_start(store);
    assert_replayed(start_upload(through(link), path, NULL), path);
    assert_int_equal(proxy_count(link, STEP_PART), 1);
    assert_published_once(store, NAME, path);
}

/* As under KMS, the same bytes get another ETag the second time. */
static void a_repair_records_the_new_etag_for_others_to_finish_with(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    proxy *link = proxy_start(store);
    const char *reply = canned_ok(text("ETag: \"%s\"\r\n", repeated('a', 32)), "");
    proxy_on(link, STEP_PART, 1, (fault){REPLACE_REPLY, .reply = reply});
    /* The second is refused too. It gives the repair its ticket. */
    proxy_on(link, STEP_COMPLETE, 3, (fault){.kind = HOLD_REQUEST});
    process *owner = start_upload(through(link), path, NULL);
    wait_until(proxy_count_held(link) > 0);
    process_kill(owner);
    assert_int_equal(proxy_count(link, STEP_PART), 2);
    assert_receipt(start_reconcile(store, NULL), path);
    assert_published_once(store, NAME, path);
}

/* MinIO forgets the parts if its client hangs up during Complete. Here it never gets the part. */
static void an_upload_that_has_lost_all_its_parts_is_repaired(const fixture *store)
{
    const char *path = sample_file(PART, 1);
    proxy *link = proxy_start(store);
    const char *reply = canned_ok(text("ETag: \"%s\"\r\n", etag_of_first_part(path)), "");
    proxy_on(link, STEP_PART, 1, (fault){PLAY_REPLY, .reply = reply});
    process_kill(start_held_upload(link, STEP_COMPLETE, HOLD_REQUEST, path, NULL));
    require(find_line(lines_of(start_reap(store, AT_ONCE), 0), "reason", "needs_source"));
    assert_replayed(start_upload(store, path, NULL), path);
    assert_published_once(store, NAME, path);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(an_overwrite_of_an_unchanged_object_resumes),
        ON_S3(an_overwrite_does_not_commit_an_upload_that_is_older_than_the_object),
        ON_S3(killed_at_80_percent_the_rerun_sends_only_the_rest),
        ON_AZURE(killed_at_80_percent_the_rerun_sends_only_the_rest),
        ON_S3(parts_after_the_last_checkpoint_are_sent_again),
        ON_S3(a_file_that_changed_in_a_kept_part_is_sent_whole),
        ON_AZURE(a_file_that_changed_in_a_kept_part_is_sent_whole),
        ON_S3(a_file_that_changed_only_in_the_rest_still_resumes),
        ON_S3(an_owner_on_another_machine_is_waited_for_and_then_resumed),
        ON_BOTH(a_dead_owner_on_this_host_is_not_waited_for),
        ON_S3(a_failure_leaves_its_parts_only_with_keep_staging),
        ON_S3(a_cancellation_with_keep_staging_can_be_resumed),
        ON_S3(other_options_do_not_adopt_kept_parts),
        ON_S3(kept_parts_that_were_aborted_from_outside_are_sent_again),
        ON_S3(a_listing_of_parts_is_followed_to_its_next_page),
        ON_BOTH(a_stopped_owner_is_told_that_its_content_was_published),
        ON_BOTH(a_stopped_owner_is_told_that_other_content_was_published),
        ON_AZURE(a_stopped_owner_is_told_that_other_content_was_published),
        ON_S3(a_stopped_owner_leaves_its_adopted_upload_alone),
        ON_S3(a_late_part_is_repaired),
        ON_S3(only_the_source_can_repair_a_late_part),
        ON_S3(a_repair_records_the_new_etag_for_others_to_finish_with),
        ON_S3(an_upload_that_has_lost_all_its_parts_is_repaired),
    };
    return RUN_TESTS(tests, argv);
}
