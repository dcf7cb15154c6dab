/* What a reap does, what it leaves alone, and what it remembers. */
#include "support/ledger.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define assert_count(tally, field, expected) assert_int_equal(number_field(tally, field), expected)

static void a_dead_upload_is_given_up_once_it_is_old_enough(const fixture *store)
{
    const char *path = claiming_file(1);
    die_while_staging(store, path);
    assert_count(reap(store, NULL), "waiting", 1);
    assert_int_equal(store_count_parts(store, NAME), 1);

    process *command = start_reap(store, AT_ONCE);
    assert_count(tally_of(command, 0), "gave_up", 1);
    const json_t *deed = find_line(lines_of(command, 0), "deed", "gave_up");
    assert_field(deed, "key", KEY);
    assert_field(deed, "outcome", "aborted");
    assert_unpublished(store, NAME);
    assert_published(start_upload(store, path, NULL), path);
}

static void backdate_record(const fixture *store, time_t hours)
{
    struct timespec then = {.tv_sec = time(NULL) - hours * 60 * 60};
    const char *path = text("%s/%s", store->url, record_name(KEY));
    require(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0) == 0);
}

static void age_counts_from_the_last_write_of_a_dead_owner(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    backdate_record(store, 23);
    assert_count(reap(store, NULL), "waiting", 1);
    backdate_record(store, 24);
    assert_count(reap(store, NULL), "gave_up", 1);
}

static void age_counts_from_the_end_of_the_lease_of_any_other(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    move_owner_away(store);
    assert_count(reap(store, AT_ONCE), "live", 1);
    backdate_record(store, 24);
    assert_count(reap(store, NULL), "waiting", 1);
    backdate_record(store, 25);
    assert_count(reap(store, NULL), "gave_up", 1);
}

static void a_live_upload_is_left_alone(const fixture *store)
{
    const char *path = claiming_file(1);
    paused_upload upload = pause_upload(store, path, WORDS("--lease", "1h"));
    const char *record = store_get(store, record_name(KEY), NULL);
    assert_count(reap(store, AT_ONCE), "live", 1);
    assert_string_equal(store_get(store, record_name(KEY), NULL), record);
    assert_published(resume_upload(upload), path);
}

static void a_live_commit_is_left_alone(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    proxy *link = proxy_start(store);
    process *owner =
        start_held_upload(link, STEP_COMPLETE, HOLD_REQUEST, path, WORDS("--lease", "1h"));
    assert_count(reap(store, AT_ONCE), "live", 1);
    require(json_is_false(json_object_get(record_read(store, KEY), "helped")));
    proxy_release(link);
    assert_published(owner, path);
}

static void an_upload_that_no_record_names_is_left_alone(const fixture *store)
{
    fixture neighbour = *store;
    neighbour.url = text("%s/neighbour", store->url);
    process_kill(
        start_held_upload(proxy_start(&neighbour), STEP_PART, HOLD_REPLY, claiming_file(1), NULL));
    assert_count(reap(store, AT_ONCE), "listed", 0);
    assert_int_equal(store_count_parts(store, "neighbour/" NAME), 1);
    assert_count(reap(&neighbour, AT_ONCE), "gave_up", 1);
    assert_int_equal(store_count_parts(store, "neighbour/" NAME), 0);
}

static void a_decided_commit_is_finished_whatever_its_age(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    die_while_committing(store, path);
    assert_count(reap(store, NULL), "finished", 1);
    assert_state(store, KEY, "committed");
    assert_published_once(store, NAME, path);
}

static void an_owed_abort_is_sent(const fixture *store)
{
    for (words state = WORDS("aborted", "closed"); *state; state++) {
        die_while_staging(store, claiming_file(1));
        set_record_field(store, KEY, "state", json_string(*state));
        assert_count(reap(store, WORDS("--dry-run")), "aborted", 1);
        assert_count(reap(store, NULL), "aborted", 1);
        assert_unpublished(store, NAME);
        assert_count(reap(store, NULL), "aborted", 0);
    }
}

static void a_dry_run_changes_nothing(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    const char *names = store_list(store), *record = store_get(store, record_name(KEY), NULL);
    assert_count(reap(store, WORDS("--dry-run", "--older-than", "0")), "gave_up", 1);
    assert_string_equal(store_list(store), names);
    assert_string_equal(store_get(store, record_name(KEY), NULL), record);
    assert_int_equal(store_count_parts(store, NAME), 1);
}

static void nothing_is_aborted_unless_the_give_up_is_stored(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_GIVE_UP, EVERY, (fault){.kind = DROP_REQUEST});
    process *command = start_reap(through(link), WORDS("--older-than", "0", "--max-attempts", "2"));
    assert_count(tally_of(command, 1), "failed", 1);
    assert_int_equal(proxy_count(link, STEP_ABORT), 0);
}

static void an_owner_that_speaks_first_keeps_its_upload(const fixture *store)
{
    const char *path = claiming_file(1);
    proxy *owners = proxy_start(store), *reapers = proxy_start(store);
    process *owner = start_held_upload(owners, STEP_PART, HOLD_REPLY, path, WORDS("--lease", "1h"));
    set_record_field(store, KEY, "lease_ms", json_integer(1));
    proxy_on(reapers, STEP_GIVE_UP, 1, (fault){.kind = HOLD_REQUEST});
    process *reaper = NULL;
    /* A record's age shows only after a second or two. */
    while (proxy_count_held(reapers) == 0) {
        reaper = start_reap(through(reapers), AT_ONCE);
        wait_until(process_has_ended(reaper) || proxy_count_held(reapers) > 0);
    }
    proxy_release(owners);
    assert_published(owner, path);
    proxy_release(reapers);
    assert_count(tally_of(reaper, 0), "gave_up", 0);
    assert_int_equal(proxy_count(reapers, STEP_ABORT), 0);
    assert_published_once(store, NAME, path);
}

static void reapers_can_race(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    die_while_committing(store, path);
    enum {
        REAPERS = 4
    };
    process *reapers[REAPERS];
    for (size_t i = 0; i < REAPERS; i++)
        reapers[i] = start_reap(store, AT_ONCE);
    for (size_t i = 0; i < REAPERS; i++)
        assert_count(tally_of(reapers[i], 0), "failed", 0);
    assert_published_once(store, NAME, path);
    require(parse_json(store_get(store, ".nk/reaper", NULL)));
}

static void a_damaged_record_is_reported_and_does_not_stop_the_pass(const fixture *store)
{
    store_put(store, record_name("damaged"), "{");
    die_while_staging(store, claiming_file(1));
    process *command = start_reap(store, AT_ONCE);
    assert_count(tally_of(command, 1), "gave_up", 1);
    assert_mentions(find_line(lines_of(command, 1), "reason", "ledger_damaged"),
                    record_name("damaged"));
    assert_string_equal(store_get(store, record_name("damaged"), NULL), "{");
    age_bookmark(store);
    assert_count(tally_of(start_reap(store, NULL), 1), "read", 1);
}

/* Commits that cannot finish */

/* Checks that a dry run changes nothing and foresees the deed. Returns the key's line. */
static const json_t *assert_reaped_as(const fixture *store, const char *count, const char *deed,
                                      int exit_code)
{
    const char *record = store_get(store, record_name(KEY), NULL);
    process *dry_run = start_reap(store, WORDS("--dry-run"));
    assert_count(tally_of(dry_run, exit_code), count, 1);
    assert_string_equal(store_get(store, record_name(KEY), NULL), record);
    process *command = start_reap(store, NULL);
    assert_count(tally_of(command, exit_code), count, 1);

    const json_t *foreseen = find_line(lines_of(dry_run, exit_code), "key", KEY);
    const json_t *line = find_line(lines_of(command, exit_code), "key", KEY);
    if (deed)
        assert_field(line, "deed", deed);
    for (words field = WORDS("deed", "reason", "settles_at"); *field; field++) {
        const char *expected = string_field(line, *field);
        require(expected ? equal(string_field(foreseen, *field), expected)
                         : !string_field(foreseen, *field));
    }
    return line;
}

static void assert_waits(const fixture *store, const char *reason)
{
    const json_t *line = assert_reaped_as(store, "waiting", "none", 0);
    assert_field(line, "outcome", "committing");
    assert_field(line, "reason", reason);
    process *as_text =
        start_command(WORDS("reap", "--store", store->url), WORDS(endpoint_setting(store)));
    assert_exit(as_text, 0);
    require(string_field(line, "settles_at"));
    assert_contains(process_output(as_text), string_field(line, "settles_at"));
    assert_string_equal(process_errors(as_text), "");
}

static void assert_quiet(const fixture *store)
{
    assert_int_equal(json_array_size(lines_of(start_reap(store, WORDS("--full")), 0)), 1);
    assert_int_equal(store_count_parts(store, NAME), 0);
}

static void a_conflict_is_withdrawn_once_no_complete_can_be_under_way(const fixture *store)
{
    die_while_committing(store, sample_file(1000, 1));
    store_put(store, NAME, "theirs");
    if (store->bucket) {
        assert_waits(store, "conflict");
        assert_int_equal(store_count_parts(store, NAME), 1);
        record_age_tickets(store, KEY);
    }
    assert_field(assert_reaped_as(store, "withdrew", "withdrew", 0), "outcome", "aborted");
    assert_quiet(store);
    assert_published_once(store, NAME, file_with("theirs"));
}

static void reaps_do_not_put_off_the_withdrawal_of_lost_parts(const fixture *store)
{
    process_kill(start_held_upload(proxy_start(store), STEP_COMPLETE, HOLD_REQUEST,
                                   sample_file(5 * MIB + 1, 1), WORDS("--part-size", "5MiB")));
    overwrite_part(store, 2);
    assert_count(reap(store, NULL), "waiting", 1);
    const char *record = store_get(store, record_name(KEY), NULL);
    assert_waits(store, "needs_source");
    assert_string_equal(store_get(store, record_name(KEY), NULL), record);
    record_age_tickets(store, KEY);
    assert_reaped_as(store, "withdrew", "withdrew", 0);
    assert_quiet(store);
}

static void a_commit_that_can_finish_does_so_after_its_hour_too(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    die_while_committing(store, path);
    record_age_tickets(store, KEY);
    assert_reaped_as(store, "finished", "finished", 0);
    assert_published_once(store, NAME, path);
}

static void a_reap_never_begins_to_retire_a_key_but_ends_that(const fixture *store)
{
    die_while_committing(store, sample_file(1000, 1));
    make_record_old(store);
    store_put(store, NAME, "theirs");
    assert_field(assert_reaped_as(store, "failed", NULL, 1), "reason", "conflict");
    assert_int_equal(store_count_parts(store, NAME), 1);
    assert_exit(start_reconcile(store, WORDS("--retire")), 76);
    assert_waits(store, "indeterminate");
    record_age_tickets(store, KEY);
    assert_field(assert_reaped_as(store, "retired", "retired", 0), "outcome", "retired");
    assert_quiet(store);
    assert_field(answer_of(start_on(store, WORDS("list", "--state", "retired"), NULL)), "key", KEY);
}

static void the_abort_that_a_withdrawal_owes_is_sent(const fixture *store)
{
    die_while_committing(store, sample_file(1000, 1));
    store_put(store, NAME, "theirs");
    record_age_tickets(store, KEY);
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_ABORT, EVERY, (fault){.kind = SWALLOW});
    process *reconcile = start_reconcile(through(link), NULL);
    wait_until(proxy_count(link, STEP_ABORT) > 0);
    process_kill(reconcile);
    assert_reaped_as(store, "aborted", "aborted", 0);
    assert_quiet(store);
}

static void the_parts_that_a_retired_record_names_are_aborted(const fixture *store)
{
    die_while_committing(store, sample_file(1000, 1));
    set_record_field(store, KEY, "state", json_string("retired"));
    assert_reaped_as(store, "aborted", "aborted", 0);
    assert_quiet(store);
}

/* The bookmark */

static void a_later_pass_reads_only_what_was_open_or_has_changed(const fixture *store)
{
    publish(store, "settled");
    die_while_staging(store, claiming_file(1));
    assert_count(reap(store, NULL), "read", 2);
    age_bookmark(store);
    assert_count(reap(store, WORDS("--dry-run")), "read", 1);
    assert_count(reap(store, WORDS("--dry-run", "--full")), "read", 2);
    sleep_ms(20); /* Files are stamped by a coarse clock. */
    publish(store, "new");
    const json_t *tally = reap(store, AT_ONCE);
    assert_count(tally, "listed", 3);
    assert_count(tally, "read", 2);
    assert_count(tally, "gave_up", 1);
    age_bookmark(store);
    assert_count(reap(store, NULL), "read", 0);
}

static void a_write_just_before_a_pass_is_read_by_the_next_one_too(const fixture *store)
{
    publish(store, "recent");
    reap(store, NULL);
    assert_count(reap(store, NULL), "read", 1);
}

static void a_bad_bookmark_only_costs_reads(const fixture *store)
{
    publish(store, "settled");
    words bookmarks = WORDS("", "[]", "{\"format\":1,\"since\":99999999999999,\"open\":{}}",
                            text("{\"format\":1,\"since\":%ld000}", (long)time(NULL) + 1));
    for (; *bookmarks; bookmarks++) {
        describe_case(*bookmarks);
        store_put(store, ".nk/reaper", *bookmarks);
        assert_count(reap(store, NULL), "read", 1);
        require(!equal(store_get(store, ".nk/reaper", NULL), *bookmarks));
    }
}

static void the_bookmark_stays_small_however_many_records_are_open(const fixture *store)
{
    for (int i = 0; i < 1100; i++)
        store_put(store, record_name(text("%d", i)), "damaged");
    tally_of(start_reap(store, NULL), 1);
    const json_t *bookmark = parse_json(store_get(store, ".nk/reaper", NULL));
    assert_int_equal(json_object_size(json_object_get(bookmark, "open")), 1000);
    assert_count(tally_of(start_reap(store, NULL), 1), "failed", 1100);
}

static void a_cancelled_pass_leaves_no_bookmark(const fixture *store)
{
    publish(store, "settled");
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_READ_RECORD, 1, (fault){.kind = HOLD_REQUEST});
    process *command = start_reap(through(link), NULL);
    wait_until(proxy_count_held(link) > 0);
    process_signal(command, SIGTERM);
    assert_exit(command, 143);
    require(!store_get(store, ".nk/reaper", NULL));
}

/* Other stores */

static void a_directory_is_rid_of_evidence_and_trash(const fixture *store)
{
    publish(store, "settled");
    const char *id = string_field(record_read(store, "settled"), "upload_id");
    const char *tidy = store_list(store);
    require(mkdir(text("%s/.nk/uploads/%s", store->url, id), 0777) == 0);
    store_put(store, text(".nk/trash/%s/data", repeated('a', 32)), "bytes");
    reap(store, NULL);
    require(!strstr(tidy, id) && !strstr(store_list(store), id));
    require(!strstr(store_list(store), repeated('a', 32)));
}

static void a_separate_ledger_is_reaped(const fixture *store)
{
    const fixture *ledger = fixture_create(S3_UNVERSIONED);
    words apart = WORDS("--ledger", ledger->url);
    process_kill(
        start_held_upload(proxy_start(store), STEP_PART, HOLD_REPLY, claiming_file(1), apart));
    assert_count(reap(store, concatenate(apart, AT_ONCE)), "gave_up", 1);
    assert_unpublished(store, NAME);
    assert_string_equal(store_list(store), ".nk/format\n");
}

static void a_store_that_ignores_conditions_is_not_reaped(const fixture *store)
{
    assert_escalated(start_reap(store, NULL), "store_unsupported");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_dead_upload_is_given_up_once_it_is_old_enough),
        ON_AZURE(a_dead_upload_is_given_up_once_it_is_old_enough),
        ON_DIRECTORY(age_counts_from_the_last_write_of_a_dead_owner),
        ON_DIRECTORY(age_counts_from_the_end_of_the_lease_of_any_other),
        ON_BOTH(a_live_upload_is_left_alone),
        ON_S3(a_live_commit_is_left_alone),
        ON_S3(an_upload_that_no_record_names_is_left_alone),
        ON_BOTH(a_decided_commit_is_finished_whatever_its_age),
        ON_AZURE(a_decided_commit_is_finished_whatever_its_age),
        ON_BOTH(an_owed_abort_is_sent),
        ON_BOTH(a_dry_run_changes_nothing),
        ON_AZURE(a_dry_run_changes_nothing),
        ON_S3(nothing_is_aborted_unless_the_give_up_is_stored),
        ON_S3(an_owner_that_speaks_first_keeps_its_upload),
        ON_BOTH(reapers_can_race),
        ON_BOTH(a_damaged_record_is_reported_and_does_not_stop_the_pass),
        ON_BOTH(a_conflict_is_withdrawn_once_no_complete_can_be_under_way),
        ON_S3(reaps_do_not_put_off_the_withdrawal_of_lost_parts),
        ON_BOTH(a_commit_that_can_finish_does_so_after_its_hour_too),
        ON_S3(a_reap_never_begins_to_retire_a_key_but_ends_that),
        ON_S3(the_abort_that_a_withdrawal_owes_is_sent),
        ON_BOTH(the_parts_that_a_retired_record_names_are_aborted),
        ON_BOTH(a_later_pass_reads_only_what_was_open_or_has_changed),
        ON_AZURE(a_later_pass_reads_only_what_was_open_or_has_changed),
        ON_BOTH(a_write_just_before_a_pass_is_read_by_the_next_one_too),
        ON_BOTH(a_bad_bookmark_only_costs_reads),
        ON_DIRECTORY(the_bookmark_stays_small_however_many_records_are_open),
        ON_S3(a_cancelled_pass_leaves_no_bookmark),
        ON_DIRECTORY(a_directory_is_rid_of_evidence_and_trash),
        ON_S3(a_separate_ledger_is_reaped),
        FIXTURE_TEST(a_store_that_ignores_conditions_is_not_reaped, S3_IGNORING_CONDITIONS, ""),
    };
    return RUN_TESTS(tests, argv);
}
