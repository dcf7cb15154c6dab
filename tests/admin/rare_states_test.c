/* What reap, verify, list and the doctor say of states that a healthy store seldom has. */
#include "support/ledger.h"

#include <string.h>

static const json_t *dry_reap(const fixture *store, int exit_code)
{
    const char *before = store_get(store, record_name(KEY), NULL);
    const json_t *lines = lines_of(start_reap(store, WORDS("--dry-run")), exit_code);
    assert_string_equal(store_get(store, record_name(KEY), NULL), before);
    return find_line(lines, "key", KEY);
}

static void a_dry_reap_foresees_the_end_of_a_retiring(const fixture *store)
{
    die_at_complete(store, file_with("content"), false);
    bucket_abort_uploads(store->bucket, NAME);
    assert_exit(start_reconcile(store, WORDS("--retire")), 76);
    const json_t *waiting = dry_reap(store, 0);
    assert_field(waiting, "deed", "none");
    assert_field(waiting, "reason", "indeterminate");

    record_age_tickets(store, KEY);
    assert_field(dry_reap(store, 0), "deed", "retired");
    assert_int_equal(number_field(reap(store, NULL), "retired"), 1);
    const json_t *checks = assert_checks(
        start_on(store, WORDS("verify", "--deep", "--key", KEY), NULL), "receipt:failed");
    assert_contains(string_field(json_array_get(checks, 0), "fix"), "upload under a new key");
}

static fault answer_listings(proxy *proxy, const request *request, void *reply)
{
    return (fault){strstr(request->target, "list-type=") ? PLAY_REPLY : PASS, .reply = reply};
}

static void a_listing_that_never_moves_on_is_given_up(const fixture *store)
{
    publish(store, KEY);
    proxy *proxy = proxy_start(store);
    const char *page = "<ListBucketResult><IsTruncated>true</IsTruncated>"
                       "<NextContinuationToken>same</NextContinuationToken></ListBucketResult>";
    proxy_set_hook(proxy, answer_listings, (void *)canned_reply(200, "", page));
    assert_escalated(start_on(through(proxy), WORDS("list"), NULL), "store_unsupported");
    assert_int_equal(proxy_count_faults(proxy), 2);
}

static void the_doctor_finds_a_damaged_marker_and_leaves_it(const fixture *store)
{
    publish(store, KEY);
    store_put(store, ".nk/format", "not JSON");
    const json_t *answer = assert_outcome(start_on(store, WORDS("doctor"), NULL), "failed");
    assert_field(find_line(json_object_get(answer, "checks"), "name", "ledger"), "grade", "failed");
    assert_string_equal(store_get(store, ".nk/format", NULL), "not JSON");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_dry_reap_foresees_the_end_of_a_retiring),
        ON_S3(a_listing_that_never_moves_on_is_given_up),
        ON_DIRECTORY(the_doctor_finds_a_damaged_marker_and_leaves_it),
    };
    return RUN_TESTS(tests, argv);
}
