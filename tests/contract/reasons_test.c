/* Causes that have a reason of their own, from each call that can meet them. */
#include "contract/calls.h"
#include "support/dataset.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#define ONE_ATTEMPT CLIENT(.max_attempts = 1)

static void assert_reason(nk_error *error, nk_kind kind, const char *reason, nk_action action)
{
    assert_int_equal(nk_error_action(assert_fails(error, kind, reason)), action);
}

static void assert_doctor_prescribes(nk_client *client, const char *phrase)
{
    nk_checks *checks = NULL;
    assert_ok(nk_doctor(client, NULL, &checks));
    defer(free_checks, checks);
    require(!nk_checks_passed(checks));
    for (size_t i = 0; nk_checks_at(checks, i); i++)
        if (nk_checks_at(checks, i)->grade == NK_FAILED)
            assert_contains(nk_checks_at(checks, i)->fix, phrase);
}

/* A put keeps no records, so it does not mind the marker. */
static void assert_each_refuses_the_marker(const fixture *store, const char *reason,
                                           const char *fix)
{
    const char *marker = store_get(store, ".nk/format", NULL);
    nk_client *client = open_client(store, NULL);
    for (const call *each = calls; enter(each); each++) {
        nk_kind kind = equal(reason, "ledger_mismatch") ? NK_INVALID_REQUEST
                                                        : kind_in(each, NK_INVALID_REQUEST);
        if (is_call(each, "doctor"))
            assert_doctor_prescribes(client, fix);
        else if (!is_call(each, "put"))
            assert_reason(each->make(client, (terms){0}, NULL), kind, reason, NK_ACTION_ESCALATE);
    }
    assert_string_equal(store_get(store, ".nk/format", NULL), marker);
}

static void each_call_names_a_marker_of_a_newer_format(const fixture *store)
{
    store_put(store, ".nk/format", "{\"format\":99}");
    assert_each_refuses_the_marker(store, "newer_format", "upgrade nk");
}

static void each_call_names_a_damaged_marker(const fixture *store)
{
    store_put(store, ".nk/format", "{");
    assert_each_refuses_the_marker(store, "ledger_damaged", "delete .nk/format");
}

static void each_call_names_a_store_without_its_ledger(const fixture *store)
{
    const fixture *ledger = fixture_create(store->bucket ? S3 : DIRECTORY);
    make_call(open_client(store, CLIENT(.ledger = ledger->url)), "mark");
    assert_each_refuses_the_marker(store, "ledger_mismatch", "ledger");
}

/* Writes that fail */

/* So that a forget, an abort and a commit of KEY each have something to write. */
static void give_each_call_work(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    make_call(client, "keep");
    assert_ok(nk_stage(client, SMALL_UPLOAD(), NULL));
    assert_ok(nk_reconcile(client, "mark", RECONCILE(.fence = true), NULL));
}

/* Each has a client of its own, so that they wait side by side. */
static void assert_each_write_fails(const fixture *store, words names, const char *reason)
{
    nk_op *ops[16] = {0};
    NK_AUTO nk_op *commit = NULL, *mark = NULL, *stage = NULL;
    for (const call *each = calls; enter(each); each++)
        if (is_among(each, names))
            ops[each - calls] = begin(each, open_client(store, ONE_ATTEMPT), (terms){0});
    assert_ok(nk_commit_start(open_client(store, ONE_ATTEMPT), KEY, NULL, &commit));
    assert_ok(nk_mark_directory_start(open_client(store, ONE_ATTEMPT), "unused", NULL, &mark));
    assert_ok(nk_stage_start(open_client(store, ONE_ATTEMPT), OTHER_UPLOAD(), &stage));
    assert_reason(
        nk_reconcile(open_client(store, ONE_ATTEMPT), KEY, RECONCILE(.fence = true), NULL),
        NK_OUTCOME_UNKNOWN, reason, NK_ACTION_RECONCILE);
    await_error(commit, NK_UNAVAILABLE, reason);
    await_error(mark, NK_UNAVAILABLE, reason);
    assert_reason(outcome_of(call_named("keep"), stage), NK_UNAVAILABLE, reason, NK_ACTION_RETRY);
    for (const call *each = calls; enter(each); each++)
        if (ops[each - calls])
            assert_reason(outcome_of(each, ops[each - calls]), NK_UNAVAILABLE, reason,
                          NK_ACTION_RETRY);
    assert_state(store, KEY, "staged");
}

static void each_call_that_writes_names_a_full_store(const fixture *store)
{
    give_each_call_work(store);
    const char *names = store_list(store);
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PROBE, EVERY,
             (fault){PLAY_REPLY, .reply = canned_error(507, "XMinioStorageFull")});
    assert_each_write_fails(through(proxy), WORDS("upload", "put", "reap", "forget", "abort"),
                            "staging_full");
    assert_string_equal(store_list(store), names);
}

/* Descriptors */

static void restore_limit(void *usual)
{
    setrlimit(RLIMIT_NOFILE, usual);
}

/* Until restore_limit is given the result, or the test ends. */
static struct rlimit *leave_descriptors(rlim_t spare)
{
    struct rlimit *usual = allocate(sizeof *usual);
    int lowest_free = dup(STDERR_FILENO);
    require(lowest_free >= 0 && close(lowest_free) == 0 && getrlimit(RLIMIT_NOFILE, usual) == 0);
    defer(restore_limit, usual);
    struct rlimit low = {(rlim_t)lowest_free + spare, usual->rlim_max};
    require(setrlimit(RLIMIT_NOFILE, &low) == 0);
    return usual;
}

static void each_call_names_a_lack_of_descriptors(const fixture *store)
{
    nk_client *client = open_client(store, ONE_ATTEMPT);
    struct rlimit *usual = leave_descriptors(0);
    for (const call *each = calls; enter(each); each++) {
        if (is_call(each, "doctor"))
            assert_doctor_prescribes(client, "ulimit -n");
        else if (store->bucket || !is_call(each, "put"))
            assert_reason(each->make(client, (terms){0}, NULL), kind_in(each, NK_UNAVAILABLE),
                          "out_of_descriptors",
                          is_call(each, "reconcile") ? NK_ACTION_RECONCILE : NK_ACTION_RETRY);
    }
    restore_limit(usual);
    receipt_for(client, SMALL_UPLOAD());
}

static void an_open_without_descriptors_gives_no_client(const fixture *store)
{
    use_endpoint(store);
    nk_client *client = NULL;
    rlim_t spare = 0;
    for (;; spare++) {
        describe_case(text("%d to spare", (int)spare));
        struct rlimit *usual = leave_descriptors(spare);
        nk_error *error = nk_client_open(&client, store->url, NULL);
        restore_limit(usual);
        if (!error)
            break;
        assert_reason(error, NK_UNAVAILABLE, "out_of_descriptors", NK_ACTION_RETRY);
        assert_null(client);
    }
    require(spare > 0);
    assert_ok(nk_upload(client, SMALL_UPLOAD(), NULL));
    assert_ok(nk_client_close(client));
}

/* Others in the way */

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

static void hold_every_lock(const fixture *store)
{
    for (unsigned i = 0; i < 256; i++) {
        int *fd = allocate(sizeof *fd);
        *fd = open(text("%s/.nk/locks/%02x", store->url, i), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
        require(*fd >= 0 && flock(*fd, LOCK_EX) == 0);
        defer(close_descriptor, fd);
    }
}

static void each_call_that_writes_names_a_lock_that_is_held(const fixture *store)
{
    give_each_call_work(store);
    hold_every_lock(store);
    assert_each_write_fails(store, WORDS("upload", "reap", "forget", "abort"), "contended");
}

static bool reap_gives_up(nk_client *reaper, const fixture *store)
{
    assert_ok(nk_reap(reaper, &(nk_reap_options){NK_REAP_OPTIONS_INIT, .older_than = 1}, NULL));
    return equal(record_state(store, KEY), "aborted");
}

static void assert_gives_up_after(const fixture *store, const nk_request *request, int takeovers,
                                  nk_action action)
{
    host *host = open_host(store);
    nk_client *reaper = open_client(store, NULL);
    nk_op *op = stage(host, request);
    while (takeovers-- > 0) {
        wait_until(nk_client_next(host->client) == op);
        freeze(host);
        wait_until(reap_gives_up(reaper, store));
        thaw(host);
    }
    await_cleanup(op);
    assert_reason(nk_op_result(op, NULL), NK_UNAVAILABLE, "taken_over", action);
    assert_given_up(store, "aborted");
}

static void an_upload_that_is_taken_over_again_and_again_gives_up(const fixture *store)
{
    assert_gives_up_after(store, SMALL_UPLOAD(.lease = 100), 8, NK_ACTION_RETRY);
}

static void a_stream_that_is_taken_over_cannot_begin_again(const fixture *store)
{
    nk_source stream = nk_stream(open_descriptor(file_with(CONTENT), O_RDONLY), 0);
    assert_gives_up_after(store, UPLOAD(.source = stream, .lease = 100), 1, NK_ACTION_CORRECT);
}

/* Its first Complete has no answer, so the owner's ticket stays out. */
static void a_refused_commit_stays_open_while_a_ticket_is_out(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){.kind = DROP_REQUEST});
    proxy_on(proxy, STEP_COMPLETE, EVERY,
             (fault){PLAY_REPLY, .reply = canned_error(412, "PreconditionFailed")});
    nk_client *client = open_client(through(proxy), CLIENT(.max_attempts = 2));
    nk_error *errors[4];
    errors[0] = nk_upload(client, SMALL_UPLOAD(.lease = 100), NULL);
    errors[1] = nk_reconcile(client, KEY, NULL, NULL);
    errors[2] = nk_mark_directory(client, KEY, NULL);
    errors[3] = nk_forget(client, KEY, NULL);
    for (size_t i = 0; i < COUNT(errors); i++)
        assert_reason(errors[i], NK_OUTCOME_UNKNOWN, "commit_refused", NK_ACTION_RECONCILE);
    assert_state(store, KEY, "committing");
    proxy_heal(proxy);
    assert_ok(nk_reconcile(client, KEY, NULL, NULL));
    assert_found_by_key(store);
}

static void a_set_is_partial_while_an_outsider_has_a_members_name(const fixture *store)
{
    dataset data = make_dataset(3, 1);
    proxy *proxy = proxy_start(store);
    host *host = open_host(through(proxy));
    nk_op *op = start_held(host, proxy, STEP_COMPLETE, HOLD_REQUEST, SET_UPLOAD(data));
    store_put(store, name_of(data, 1), "theirs");
    proxy_heal(proxy);
    await_cleanup(op);
    nk_error *errors[4];
    errors[0] = nk_op_result(op, NULL);
    errors[1] = nk_upload(host->client, SET_UPLOAD(data), NULL);
    errors[2] = nk_reconcile(host->client, KEY, NULL, NULL);
    errors[3] = nk_commit(host->client, KEY, NULL, NULL);
    for (size_t i = 0; i < COUNT(errors); i++) {
        assert_reason(errors[i], NK_OUTCOME_UNKNOWN, "partial", NK_ACTION_ESCALATE);
        assert_contains(nk_error_message(errors[i]), name_of(data, 1));
    }
    require(!store_get(store, MANIFEST, NULL));
    assert_string_equal(store_get(store, name_of(data, 1), NULL), "theirs");
    assert_reason(nk_get(host->client, KEY, scratch_path("copy"), NULL, NULL), NK_INVALID_REQUEST,
                  "no_receipt", NK_ACTION_CORRECT);

    store_delete(store, name_of(data, 1));
    await_status(reconcile(host, NULL), NK_COMMITTED);
    assert_holds(store, name_of(data, 1), path_of(data, 1));
}

/* Reading back */

static void a_get_says_whose_fault_it_is(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    const char *copy = scratch_path("copy");
    assert_reason(nk_get(client, KEY, copy, NULL, NULL), NK_INVALID_REQUEST, "no_receipt",
                  NK_ACTION_CORRECT);
    receipt_for(client, SMALL_UPLOAD());
    assert_reason(nk_get(client, KEY, text("%s/below", copy), NULL, NULL), NK_INVALID_REQUEST,
                  "destination_unwritable", NK_ACTION_CORRECT);
    store_delete(store, NAME);
    assert_reason(nk_get(client, KEY, copy, NULL, NULL), NK_INVALID_REQUEST, "content_lost",
                  NK_ACTION_ESCALATE);
}

static void a_put_and_a_verify_refuse_a_source_of_another_size(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    nk_source stump = nk_sized(nk_file(file_with(CONTENT)), 100);
    assert_fails(nk_put(client, UPLOAD(.source = stump), NULL), NK_INVALID_REQUEST,
                 "source_failed");
    receipt_for(client, SMALL_UPLOAD());
    nk_checks *checks = allocate(1);
    assert_fails(nk_verify(client, KEY, stump, NULL, &checks), NK_INVALID_REQUEST, "source_failed");
    assert_null(checks);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(each_call_names_a_marker_of_a_newer_format),
        ON_BOTH(each_call_names_a_damaged_marker),
        ON_BOTH(each_call_names_a_store_without_its_ledger),
        ON_S3(each_call_that_writes_names_a_full_store),
        ON_BOTH(each_call_names_a_lack_of_descriptors),
        ON_BOTH(an_open_without_descriptors_gives_no_client),
        ON_DIRECTORY(each_call_that_writes_names_a_lock_that_is_held),
        ON_DIRECTORY(an_upload_that_is_taken_over_again_and_again_gives_up),
        ON_S3(a_refused_commit_stays_open_while_a_ticket_is_out),
        ON_S3(a_set_is_partial_while_an_outsider_has_a_members_name),
        ON_DIRECTORY(a_get_says_whose_fault_it_is),
        ON_S3(a_put_and_a_verify_refuse_a_source_of_another_size),
        ON_DIRECTORY(a_stream_that_is_taken_over_cannot_begin_again),
    };
    return RUN_TESTS(tests, argv);
}
