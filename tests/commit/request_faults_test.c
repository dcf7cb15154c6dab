/* Sweeps: one fault on each request of an upload in turn. A clean run shows what the requests are.
 * The cases of a sweep then run side by side, each with a bucket and a proxy of its own.
 *
 * Each sweep takes both paths: a small file to a new store, which has to be paired and proven, and
 * two parts to a store in use. */
#include "support/midway.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MARKER ".nk/format"

enum {
    MAX_TRIALS = 64
};

typedef struct trial {
    const char *path;
    const request *target;
    const fixture *store;
    proxy *proxy;
    process *upload, *rerun;
    const json_t *first_answer, *status;
    const char *first_etag;     /* Of what the upload itself published, or NULL. */
    atomic_uint later_requests; /* Since the target. */
} trial;

typedef struct sweep {
    trial *begin, *end;
} sweep;

static bool is_short(const char *path)
{
    return file_size(path) < CLAIMING_SIZE;
}

/* The condition of a loop over trials. It also names the trial as the case that is being checked.
 */
static bool enter(sweep sweep, const trial *trial)
{
    if (trial == sweep.end)
        return false;
    describe_case(text("a fault on %s %zu %s, after which the requests were:\n%s",
                       step_name(trial->target->step), trial->target->occurrence,
                       is_short(trial->path) ? "on the short path" : "with a claim",
                       proxy_report(trial->proxy)));
    return true;
}

static words in_parts(words options)
{
    return concatenate(options, WORDS("--part-size", "5MiB", "--concurrency", "2"));
}

/* Only a slow run has a checkpoint, so a trial's own may have none. SeaweedFS is slow to make
 * buckets, and gets only some of the requests that come before an upload's own. */
static bool is_left_out(step step, const char *path)
{
    if (step == STEP_HEARTBEAT)
        return true;
    if (!getenv("NK_TEST_ON_SEAWEEDFS"))
        return false;
    return step == STEP_GUARD || step == STEP_READ_MARKER ||
           (!is_short(path) && (step == STEP_READ_RECORD || step == STEP_PROBE));
}

/* The clean run is on `store`, and each trial's store begins with the marker that it had. */
static void add_trials(sweep *sweep, const fixture *store, const char *path, fault fault)
{
    const char *marker = store_get(store, MARKER, NULL), *key = is_short(path) ? "short" : "long";
    proxy *clean = proxy_start(store);
    words upload = WORDS("upload", path, "--key", key, "--name", key, "--lease", "3600s");
    assert_published(start_on(through(clean), in_parts(upload), NULL), path);
    require(proxy_count_all(clean) >= 10 && proxy_count(clean, STEP_CLAIM) == !is_short(path));

    for (size_t i = 0; i < proxy_count_all(clean); i++) {
        const request *target = proxy_request(clean, i);
        if (is_left_out(target->step, path))
            continue;
        require(sweep->end < sweep->begin + MAX_TRIALS);
        trial *next = sweep->end++;
        *next = (trial){path, target, .store = fixture_create(S3)};
        if (marker)
            store_put(next->store, MARKER, marker);
        next->proxy = proxy_start(next->store);
        proxy_on(next->proxy, target->step, target->occurrence, fault);
    }
}

static sweep plan_sweep(const fixture *store, fault fault)
{
    trial *trials = allocate(MAX_TRIALS * sizeof *trials);
    sweep sweep = {trials, trials};
    add_trials(&sweep, store, file_with("content"), fault);
    add_trials(&sweep, store, sample_file(5 * MIB + 1, 1), fault);
    return sweep;
}

static void start_uploads(sweep sweep, words options)
{
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++)
        trial->upload = start_upload(through(trial->proxy), trial->path, in_parts(options));
}

static void await_uploads(sweep sweep)
{
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++)
        process_wait(trial->upload);
}

static bool says(const json_t *answer, const char *field, const char *value)
{
    return equal(string_field(answer, field), value);
}

/* Lets delayed requests land, then asks the store, and holds the upload's answer against that. */
static void reconcile_and_judge(trial *trial)
{
    const char *path = trial->path;
    proxy_heal(trial->proxy);
    /* Azurite keeps no versions, but each publication has its own success and its own ETag. */
    require(!is_on_azure(trial->store) || proxy_count_stored(trial->proxy, STEP_COMPLETE) <= 1);
    if (store_count_versions(trial->store, NAME))
        trial->first_etag = bucket_header(trial->store->bucket, NAME, "ETag");
    process *reconcile = start_reconcile(trial->store, NULL);
    trial->status = answer_of(reconcile);
    if (says(trial->status, "outcome", "committed")) {
        assert_receipt(reconcile, path);
        assert_published_once(trial->store, NAME, path);
        check(!says(trial->first_answer, "kind", "Unavailable"), "Unavailable was false\n%s",
              process_report(trial->upload));
    } else {
        assert_exit(reconcile, 1);
        require(!says(trial->first_answer, "outcome", "committed"));
        require(store_count_versions(trial->store, NAME) == 0);
        /* The one exception to P5. Any other part has to be gone after the rerun. */
        if (is_short(path) && says(trial->status, "outcome", "absent"))
            expire_unclaimed_part(trial->store, NAME);
    }
}

static void judge_rerun(const trial *trial)
{
    const char *path = trial->path;
    bool was_committed = says(trial->status, "outcome", "committed");
    const json_t *receipt =
        was_committed ? assert_replayed(trial->rerun, path) : assert_published(trial->rerun, path);
    if (was_committed)
        assert_same_receipt(receipt, trial->status);
    if (says(trial->first_answer, "outcome", "committed"))
        assert_same_receipt(receipt, trial->first_answer);
    assert_published_once(trial->store, NAME, path);
    assert_field(receipt, "etag", bucket_header(trial->store->bucket, NAME, "ETag"));
    if (trial->first_etag)
        assert_field(receipt, "etag", trial->first_etag);
    if (!is_on_azure(trial->store))
        assert_field(receipt, "version_id",
                     bucket_header(trial->store->bucket, NAME, "x-amz-version-id"));
    assert_state(trial->store, KEY, "committed");
}

static void recover(sweep sweep)
{
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++) {
        reconcile_and_judge(trial);
        trial->rerun = start_upload(trial->store, trial->path, in_parts(NULL));
    }
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++)
        judge_rerun(trial);
}

/* One lost message */

static void assert_survived(sweep sweep)
{
    start_uploads(sweep, NULL);
    await_uploads(sweep);
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++) {
        require(proxy_count_faults(trial->proxy) == 1);
        trial->first_answer = assert_published(trial->upload, trial->path);
        assert_state(trial->store, KEY, "committed");
    }
    recover(sweep);
}

static void any_dropped_request_is_survived(const fixture *store)
{
    assert_survived(plan_sweep(store, (fault){.kind = DROP_REQUEST}));
}

static void any_dropped_reply_is_survived(const fixture *store)
{
    assert_survived(plan_sweep(store, (fault){.kind = DROP_REPLY}));
}

static void any_500_after_applying_is_survived(const fixture *store)
{
    fault fault = {.kind = REPLACE_REPLY, .reply = canned_error(500, "InternalError")};
    assert_survived(plan_sweep(store, fault));
}

static void any_request_applied_after_the_client_ended_is_survived(const fixture *store)
{
    assert_survived(plan_sweep(store, (fault){.kind = APPLY_LATE}));
}

/* The client has made one request since, which may have shown it the old state. */
static fault release_before_the_second_request(proxy *proxy, const request *request, void *context)
{
    trial *trial = context;
    if (proxy_count_held(proxy) > 0 && ++trial->later_requests == 2)
        proxy_release(proxy);
    return (fault){.kind = PASS};
}

static void any_request_applied_after_the_client_went_on_is_survived(const fixture *store)
{
    sweep sweep = plan_sweep(store, (fault){.kind = APPLY_LATE});
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++)
        proxy_set_hook(trial->proxy, release_before_the_second_request, trial);
    assert_survived(sweep);
}

/* A killed client */

static void kill_at_each_request(const fixture *store, fault_kind hold)
{
    sweep sweep = plan_sweep(store, (fault){.kind = hold});
    start_uploads(sweep, WORDS("--lease", "1s"));
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++) {
        wait_until(hold == SWALLOW ? proxy_count_faults(trial->proxy)
                                   : proxy_count_held(trial->proxy));
        process_kill(trial->upload);
        assert_exit(trial->upload, -SIGKILL);
    }
    recover(sweep);
}

static void a_kill_before_any_request_arrives_is_recovered(const fixture *store)
{
    kill_at_each_request(store, SWALLOW);
}

static void a_kill_after_any_request_is_applied_is_recovered(const fixture *store)
{
    kill_at_each_request(store, HOLD_REPLY);
}

/* A store that goes dark */

static void assert_honest_in_the_dark(trial *trial)
{
    const char *path = trial->path;
    trial->first_answer = answer_of(trial->upload);
    if (says(trial->first_answer, "outcome", "committed"))
        assert_published(trial->upload, path);
    else if (proxy_count(trial->proxy, STEP_DECIDE) == 0)
        assert_error(trial->upload, "Unavailable", NULL, "retry");
    else
        assert_error(trial->upload, "OutcomeUnknown", NULL, "reconcile");
}

static void go_dark_at_each_request(const fixture *store, fault fault, words options)
{
    sweep sweep = plan_sweep(store, fault);
    start_uploads(sweep,
                  concatenate(WORDS("--lease", "2s", "--cleanup-deadline", "500ms"), options));
    await_uploads(sweep);
    for (trial *trial = sweep.begin; enter(sweep, trial); trial++)
        assert_honest_in_the_dark(trial);
    recover(sweep);
}

static void darkness_from_any_request_on_gets_a_true_answer(const fixture *store)
{
    go_dark_at_each_request(store, (fault){.kind = DROP_REQUEST, .afterwards = DROP_REQUEST}, NULL);
}

static void darkness_from_any_reply_on_gets_a_true_answer(const fixture *store)
{
    go_dark_at_each_request(store, (fault){.kind = DROP_REPLY, .afterwards = DROP_REQUEST}, NULL);
}

static void a_request_that_lands_after_the_deadline_makes_no_answer_false(const fixture *store)
{
    go_dark_at_each_request(store, (fault){.kind = HOLD_REQUEST, .afterwards = SWALLOW},
                            WORDS("--deadline", "5s"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(any_dropped_request_is_survived),
        ON_S3(any_dropped_reply_is_survived),
        ON_S3(any_500_after_applying_is_survived),
        ON_S3(any_request_applied_after_the_client_ended_is_survived),
        ON_S3(any_request_applied_after_the_client_went_on_is_survived),
        ON_S3(a_kill_before_any_request_arrives_is_recovered),
        ON_S3(a_kill_after_any_request_is_applied_is_recovered),
        ON_S3(darkness_from_any_request_on_gets_a_true_answer),
        ON_S3(darkness_from_any_reply_on_gets_a_true_answer),
        ON_S3(a_request_that_lands_after_the_deadline_makes_no_answer_false),
    };
    return RUN_TESTS(tests, argv);
}
