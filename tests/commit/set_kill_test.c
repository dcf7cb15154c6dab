/* kill -9 at each request of a set, and before each change that it makes to a directory store. Also
 * what a rerun sends, and sets that race for a prefix. */
#include "support/ledger.h"
#include "support/set_command.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#define ONE_AT_A_TIME WORDS("--concurrency", "1")

/* Ending what a kill has left. Each returns whether the set is published. */

typedef bool recovery(const fixture *store, dataset data);

static bool rerun(const fixture *store, dataset data)
{
    assert_outcome(start_set(store, data, NULL), "committed");
    return true;
}

/* MinIO can forget the parts of a Complete that is cut off. */
static bool settle(const fixture *store, dataset data, words options, bool may_be_open)
{
    process *reconcile = start_reconcile(store, options);
    const json_t *answer = answer_of(reconcile);
    const char *outcome = string_field(answer, "outcome");
    if (store->bucket && equal(string_field(answer, "reason"), "needs_source"))
        return rerun(store, data);
    if (equal(outcome, "committed"))
        return true;
    assert_outcome(reconcile, !may_be_open               ? "closed"
                              : equal(outcome, "absent") ? "absent"
                                                         : "incomplete");
    assert_int_equal(count_visible(store, data), 0);
    return false;
}

static bool fence(const fixture *store, dataset data)
{
    return settle(store, data, WORDS("--fence"), false);
}

static bool reap_at_once(const fixture *store, dataset data)
{
    reap(store, AT_ONCE);
    return equal(record_state(store, KEY), "committed");
}

/* A reconcile leaves a set that is not decided for a rerun or a reap. */
static bool reconcile(const fixture *store, dataset data)
{
    return settle(store, data, NULL, true) || reap_at_once(store, data);
}

static const struct {
    const char *name;
    recovery *run;
} recoveries[] = {
    {"a fence", fence}, {"a reconcile", reconcile}, {"a reap", reap_at_once}, {"a rerun", rerun}};

/* `late`, which may be NULL, still holds a request of the dead process. */
static void assert_recovers(const fixture *store, dataset data, size_t turn, const char *kill,
                            proxy *late)
{
    turn %= COUNT(recoveries);
    describe_case(text("killed %s, and then %s", kill, recoveries[turn].name));
    size_t visible = count_visible(store, data);
    require(!store_get(store, MANIFEST, NULL) || visible == data.count);
    bool has_begun = store_get(store, GATE, NULL);
    require(has_begun || visible == 0);

    bool was_committed = equal(record_state(store, KEY), "committed");
    bool is_published = recoveries[turn].run(store, data);
    require(is_published || !has_begun);
    if (late)
        proxy_release(late);
    if (was_committed) { /* All that is left is its journal, which is for a reap. */
        for (size_t i = 0; i < data.count; i++)
            assert_published_once(store, name_of(data, i), path_of(data, i));
        reap_at_once(store, data);
    }
    if (is_published)
        assert_set_published(store, data);
    else
        assert_set_unpublished(store, data);
}

/* On a server */

typedef struct trap {
    fault_kind hold;
    bool is_for_gate; /* The gate's Create overlaps other requests, so it has no fixed place. */
    atomic_int left;  /* Requests that pass before it. */
    const request *_Atomic caught;
} trap;

/* The checks of a new store are no part of a set, and heartbeats come only on a slow machine. */
static bool counts(const request *request)
{
    step step = request->step;
    return step != STEP_READ_MARKER && step != STEP_PROBE && step != STEP_GUARD &&
           step != STEP_HEARTBEAT && (step != STEP_CLAIM || request->occurrence == 1);
}

static fault spring(proxy *proxy, const request *request, void *context)
{
    trap *self = context;
    bool creates_gate = request->step == STEP_CREATE && request->occurrence == 1;
    if (creates_gate ? !self->is_for_gate : !counts(request) || self->left-- != 0)
        return (fault){.kind = PASS};
    self->caught = request;
    return (fault){self->hold, .afterwards = SWALLOW};
}

static const char *describe(const request *request)
{
    const char *target = request->target;
    bool is_of_upload = request->step == STEP_CREATE || request->step == STEP_PART ||
                        request->step == STEP_COMPLETE;
    return text("%s%s", step_name(request->step),
                !is_of_upload                ? ""
                : strstr(target, "_STARTED") ? " gate"
                : strstr(target, "_SUCCESS") ? " manifest"
                                             : " member");
}

static void kill_at_each_request(const fixture *like, fault_kind hold, size_t first_turn)
{
    dataset data = make_dataset(2, 1);
    /* An empty member may have to wait for a signature to expire, and on Azurite none does. */
    if (is_on_azure(like))
        write_file(path_of(data, 0), "0", 1);
    const char *seen = "";
    for (int nth = 0;; nth++) {
        const fixture *store = fixture_create(is_on_azure(like) ? AZURE : S3);
        trap *trap = allocate(sizeof *trap);
        trap->hold = hold;
        trap->is_for_gate = nth == 0;
        trap->left = nth - 1;
        proxy *proxy = proxy_start(store);
        proxy_set_hook(proxy, spring, trap);
        process *upload = start_set(through(proxy), data, ONE_AT_A_TIME);
        wait_until(proxy_count_held(proxy) > 0 || process_has_ended(upload));
        if (!trap->caught) {
            assert_outcome(upload, "committed");
            break;
        }
        process_kill(upload);
        seen = text("%s<%s>", seen, describe(trap->caught));
        assert_recovers(store, data, first_turn + (size_t)nth,
                        text("at request %d, %s", nth, describe(trap->caught)), proxy);
    }
    words kinds = WORDS("read record", "list names", "create gate", "claim", "part gate",
                        "create member", "write chunk", "part member", "create manifest",
                        "part manifest", "head", "decide", "complete gate", "advance", "read chunk",
                        "complete member", "complete manifest", "record commit");
    for (; *kinds; kinds++)
        assert_contains(seen, text("<%s>", *kinds));
}

/* The store is the same after one request as before the next, so the two take other recoveries. */
static void a_kill_before_any_request_is_recovered(const fixture *store)
{
    kill_at_each_request(store, HOLD_REQUEST, 0);
}

static void a_kill_after_any_request_is_recovered(const fixture *store)
{
    kill_at_each_request(store, HOLD_REPLY, 3);
}

/* On a directory */

static void a_kill_before_any_change_to_the_disk_is_recovered(const fixture *unused)
{
    dataset data = make_dataset(2, 1);
    for (unsigned nth = 1;; nth++) {
        const fixture *store = fixture_create(DIRECTORY);
        process *upload =
            start_on(store, set_arguments("upload", data, ONE_AT_A_TIME), kill_at_disk_change(nth));
        if (process_wait(upload) != -SIGKILL) {
            assert_outcome(upload, "committed");
            check(nth > 50, "Only %u changes were seen", nth - 1);
            return;
        }
        assert_recovers(store, data, nth, text("before change %u", nth), NULL);
    }
}

/* Reruns */

/* Only a set whose record has a checkpoint is adopted, and a short lease brings that sooner. */
static void kill_at(const fixture *store, dataset data, step step, size_t occurrence)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, step, occurrence, (fault){.kind = HOLD_REQUEST});
    process *upload = start_set(through(proxy), data, WORDS("--lease", "600ms"));
    wait_until(proxy_count_held(proxy) > 0);
    wait_until(json_object_get(record_read(store, KEY), "checkpoint"));
    process_kill(upload);
}

static void a_rerun_does_not_send_a_staged_batch_again(const fixture *store)
{
    dataset data = make_dataset(256 + 4, 1);
    kill_at(store, data, STEP_PART, 1 + 256 + 3);
    proxy *proxy = proxy_start(store);
    rerun(through(proxy), data);
    assert_int_equal(proxy_count(proxy, STEP_PART), 4 + 1); /* With the manifest. */
    assert_set_published(store, data);
}

/* The edit keeps each size, so that only the content tells the versions apart. */
static void a_rerun_after_an_edit_publishes_only_the_new_version(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    words upload = set_arguments("upload", data, ONE_AT_A_TIME);
    if (store->bucket)
        kill_at(store, data, STEP_LIST_NAMES, 2);
    for (unsigned nth = 40; !store->bucket && store_count_parts(store, NULL) < 4; nth += 4) {
        store = fixture_create(DIRECTORY);
        assert_exit(start_on(store, upload, kill_at_disk_change(nth)), -SIGKILL);
    }
    assert_state(store, KEY, "staging");
    size_t size = file_size(path_of(data, 1));
    write_file(path_of(data, 1), repeated('e', size), size);
    rerun(store, data);
    assert_set_published(store, data);
}

/* Races */

#define RIVAL "rival"

static process *start_rival(const fixture *store, dataset data)
{
    return start_on(store, WORDS("upload", data.folder, "--set", "--key", RIVAL, "--name", PREFIX),
                    NULL);
}

/* The sets share the names of some members, and each has others of its own. */
static void assert_one_is_whole(const fixture *store, process *runs[2], dataset sets[2])
{
    size_t winner = process_wait(runs[0]) != 0, loser = !winner;
    assert_outcome(runs[winner], "committed");
    assert_invalid(runs[loser], "destination_exists");
    assert_set_published(store, sets[winner]);
    size_t shared = 0;
    for (size_t i = 0; i < sets[loser].count; i++) {
        const char *name = sets[loser].members[i].name;
        if (read_file(text("%s/%s", sets[winner].folder, name), NULL))
            shared++;
        else
            assert_unpublished(store, name_of(sets[loser], i));
    }
    assert_in_range(shared, 1, sets[loser].count - 1);
}

static void of_two_sets_that_race_one_is_whole_and_the_other_absent(const fixture *first)
{
    dataset sets[] = {make_dataset(4, 1), make_dataset(6, 2)};
    for (unsigned round = 0; round < 4; round++) {
        const fixture *store = fixture_create(first->bucket ? S3 : DIRECTORY);
        process *runs[] = {start_set(store, sets[0], NULL), start_rival(store, sets[1])};
        assert_one_is_whole(store, runs, sets);
    }
}

/* Both have checked their names and decided, so the gate alone keeps them apart. */
static void of_two_sets_that_are_decided_only_one_passes_the_gate(const fixture *store)
{
    dataset sets[] = {make_dataset(4, 1), make_dataset(6, 2)};
    proxy *proxies[] = {proxy_start(store), proxy_start(store)};
    for (size_t i = 0; i < COUNT(proxies); i++)
        proxy_on(proxies[i], STEP_COMPLETE, 1, (fault){.kind = HOLD_REQUEST});
    proxy_on(proxies[0], STEP_ADVANCE, 1, (fault){.kind = HOLD_REQUEST});
    process *runs[] = {start_set(through(proxies[0]), sets[0], NULL),
                       start_rival(through(proxies[1]), sets[1])};
    wait_until(proxy_count_held(proxies[0]) == 1 && proxy_count_held(proxies[1]) == 1);
    proxy_release(proxies[0]);
    proxy_release(proxies[1]);
    process_wait(runs[1]);
    assert_int_equal(count_visible(store, sets[1]), 0);
    proxy_heal(proxies[0]);
    assert_one_is_whole(store, runs, sets);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_kill_before_any_request_is_recovered),
        ON_AZURE(a_kill_before_any_request_is_recovered),
        ON_S3(a_kill_after_any_request_is_recovered),
        ON_AZURE(a_kill_after_any_request_is_recovered),
        ON_DIRECTORY(a_kill_before_any_change_to_the_disk_is_recovered),
        ON_S3(a_rerun_does_not_send_a_staged_batch_again),
        ON_AZURE(a_rerun_does_not_send_a_staged_batch_again),
        ON_BOTH(a_rerun_after_an_edit_publishes_only_the_new_version),
        ON_BOTH(of_two_sets_that_race_one_is_whole_and_the_other_absent),
        ON_AZURE(of_two_sets_that_race_one_is_whole_and_the_other_absent),
        ON_S3(of_two_sets_that_are_decided_only_one_passes_the_gate),
        ON_AZURE(of_two_sets_that_are_decided_only_one_passes_the_gate),
    };
    return RUN_TESTS(tests, argv);
}
