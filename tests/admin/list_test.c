/* nk list. */
#include "support/ledger.h"

#include <string.h>

static const json_t *list(const fixture *store, words options, int exit_code)
{
    return lines_of(start_on(store, concatenate(WORDS("list"), options), NULL), exit_code);
}

static void an_unused_store_has_no_keys_and_stays_unused(const fixture *store)
{
    assert_int_equal(json_array_size(list(store, NULL, 0)), 0);
    assert_string_equal(store_list(store), "");
}

static void lines_are_those_of_reconcile(const fixture *store)
{
    publish(store, "ü \"1\"");
    die_while_staging(store, claiming_file(1));
    assert_outcome(start_on(store, WORDS("reconcile", "--key", "fenced", "--fence"), NULL),
                   "closed");
    const json_t *lines = list(store, NULL, 0);
    assert_int_equal(json_array_size(lines), 3);
    for (words key = WORDS("ü \"1\"", KEY, "fenced"); *key; key++)
        require(json_equal(find_line(lines, "key", *key),
                           answer_of(start_on(store, WORDS("reconcile", "--key", *key), NULL))));
}

static void a_state_selects_keys_and_nothing_is_finished(const fixture *store)
{
    die_while_committing(store, sample_file(1000, 1));
    publish(store, "other");
    const json_t *lines = list(store, WORDS("--state", "Committing"), 0);
    assert_int_equal(json_array_size(lines), 1);
    assert_field(json_array_get(lines, 0), "key", KEY);
    assert_state(store, KEY, "committing");
    assert_invalid(start_on(store, WORDS("list", "--state", "absent"), NULL), "invalid_option");
}

static void a_prefix_selects_keys(const fixture *store)
{
    for (words key = WORDS("ü*-1", "ü*-2", "ü-3", "a-ü*"); *key; key++)
        publish(store, *key);
    assert_outcome(start_on(store, WORDS("reconcile", "--key", "ü*", "--fence"), NULL), "closed");
    assert_int_equal(json_array_size(list(store, WORDS("--prefix", "ü*"), 0)), 3);
    assert_int_equal(json_array_size(list(store, WORDS("--prefix", "ü*-1-"), 0)), 0);
    assert_int_equal(json_array_size(list(store, WORDS("--prefix", ""), 0)), 5);
    const json_t *lines = list(store, WORDS("--prefix", "ü*", "--state", "committed"), 0);
    assert_int_equal(json_array_size(lines), 2);
    require(find_line(lines, "key", "ü*-1") && find_line(lines, "key", "ü*-2"));
}

/* Checks how many keys are shown, and that nothing is written. */
static size_t count_reads(const fixture *store, const char *state, size_t shown)
{
    proxy *link = proxy_start(store);
    assert_int_equal(json_array_size(list(through(link), WORDS("--state", state), 0)), shown);
    for (size_t i = 0; i < proxy_count_all(link); i++)
        assert_string_equal(proxy_request(link, i)->method, "GET");
    return proxy_count(link, STEP_READ_RECORD);
}

static void a_list_of_open_keys_skips_what_a_reap_found_settled(const fixture *store)
{
    for (words key = WORDS("a", "b", "c"); *key; key++)
        publish(store, *key);
    die_while_staging(store, claiming_file(1));
    assert_int_equal(count_reads(store, "incomplete", 1), 4);
    reap(store, NULL);
    age_bookmark(store);
    assert_int_equal(count_reads(store, "incomplete", 1), 1);
    assert_int_equal(count_reads(store, "committing", 0), 1);
    assert_int_equal(count_reads(store, "committed", 3), 4);

    /* A reap has no more to do for a key that is aborted, so its bookmark cannot find one. */
    reap(store, AT_ONCE);
    age_bookmark(store);
    assert_int_equal(count_reads(store, "incomplete", 0), 0);
    assert_int_equal(count_reads(store, "aborted", 1), 4);
}

static void a_key_that_opens_after_a_reap_is_listed(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    reap(store, AT_ONCE);
    age_bookmark(store);
    sleep_ms(20); /* Files are stamped by a coarse clock. */
    die_while_staging(store, claiming_file(1));
    require(find_line(list(store, WORDS("--state", "incomplete"), 0), "key", KEY));
}

static void a_commit_that_waits_is_listed_after_a_reap(const fixture *store)
{
    die_while_committing(store, sample_file(1000, 1));
    store_put(store, NAME, "theirs");
    reap(store, NULL);
    age_bookmark(store);
    assert_int_equal(count_reads(store, "committing", 1), 1);
}

static fault deny_bookmark(proxy *link, const request *request, void *denial)
{
    return strstr(request->target, "/.nk/reaper") ? (fault){PLAY_REPLY, .reply = denial}
                                                  : (fault){0};
}

static void a_list_does_without_a_bookmark_that_it_may_not_read(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    proxy *link = proxy_start(store);
    proxy_set_hook(link, deny_bookmark, (void *)canned_error(403, "AccessDenied"));
    require(find_line(list(through(link), WORDS("--state", "incomplete"), 0), "key", KEY));
    assert_int_equal(proxy_count_faults(link), 1);
}

static void a_row_has_state_age_size_key_and_name(const fixture *store)
{
    const char *path = file_with("12345");
    assert_published(start_on(store, WORDS("upload", path, "--key", "a\nb", "--name", "c"), NULL),
                     path);
    process *command = start_command(WORDS("list", "--store", store->url), NULL);
    assert_exit(command, 0);
    const char *row = process_output(command);
    require(strstr(row, "committed ") == row);
    assert_string_equal(strchr(row, 's'), "s             5  a\\x0ab  c\n");
}

static void bad_records_are_reported_and_other_files_ignored(const fixture *store)
{
    publish(store, "good");
    store_put(store, record_name("torn"), "{\"format\":1,");
    store_put(store, record_name("copied"), store_get(store, record_name("good"), NULL));
    store_put(store, ".nk/keys/notes", "");
    store_put(store, text("%s.bak", record_name("good")), "");
    const json_t *lines = list(store, NULL, 1);
    assert_int_equal(json_array_size(lines), 3);
    require(find_line(lines, "key", "good"));
    assert_field(find_line(lines, "reason", "ledger_damaged"), "kind", "OutcomeUnknown");
    assert_int_equal(json_array_size(list(store, WORDS("--state", "closed"), 1)), 2);
}

static void each_key_of_several_pages_is_listed_once(const fixture *store)
{
    unsigned count = store->bucket ? 1010 : 2999;
    const char *folder = store->bucket ? scratch_folder() : store->url;
    forge_records(folder, count);
    if (store->bucket)
        assert_exit(start_copy(folder, store), 0);
    const json_t *lines = list(store, NULL, 0);
    json_t *keys = parse_json("{}");
    for (size_t i = 0; i < json_array_size(lines); i++)
        json_object_set_new(keys, string_field(json_array_get(lines, i), "key"), json_true());
    assert_int_equal(json_array_size(lines), count);
    assert_int_equal(json_object_size(keys), count);
}

static void a_prefix_that_needs_encoding_is_listed(const fixture *store)
{
    fixture inner = *store;
    inner.url = text("%s/a b+ü&", store->url);
    publish(&inner, "inside");
    publish(store, "outside");
    const json_t *lines = list(&inner, NULL, 0);
    assert_int_equal(json_array_size(lines), 1);
    require(find_line(lines, "key", "inside"));
}

static void a_store_that_fails_midway_is_an_error(const fixture *store)
{
    publish(store, "one");
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_READ_RECORD, EVERY, (fault){.kind = DROP_REQUEST});
    assert_error(start_on(through(link), WORDS("list", "--max-attempts", "2"), NULL), "Unavailable",
                 "store_unreachable", "retry");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(an_unused_store_has_no_keys_and_stays_unused),
        ON_BOTH(lines_are_those_of_reconcile),
        ON_AZURE(lines_are_those_of_reconcile),
        ON_BOTH(a_state_selects_keys_and_nothing_is_finished),
        ON_BOTH(a_prefix_selects_keys),
        ON_S3(a_list_of_open_keys_skips_what_a_reap_found_settled),
        ON_BOTH(a_key_that_opens_after_a_reap_is_listed),
        ON_S3(a_commit_that_waits_is_listed_after_a_reap),
        ON_S3(a_list_does_without_a_bookmark_that_it_may_not_read),
        ON_DIRECTORY(a_row_has_state_age_size_key_and_name),
        ON_BOTH(bad_records_are_reported_and_other_files_ignored),
        ON_BOTH(each_key_of_several_pages_is_listed_once),
        ON_S3(a_prefix_that_needs_encoding_is_listed),
        ON_AZURE(a_prefix_that_needs_encoding_is_listed),
        ON_S3(a_store_that_fails_midway_is_an_error),
    };
    return RUN_TESTS(tests, argv);
}
