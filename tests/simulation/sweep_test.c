/* Each kind of call, with its Nth allocation failing or a mishap at its Nth step, for every N. On
 * the short path, a fault also meets its Nth request. With the argument "sets", the calls are about
 * a set. */
#include "simulation/scripted.h"

#include "base/memory.h"
#include "runtime/heap.h"
#include "simulation/stride.h"

#include <limits.h>

typedef struct subject {
    const char *name;
    /* Sets the scene, and gives the call to sweep. */
    call_plan (*prepare)(world *self);
    store_brand brand;
    const char *outcome; /* When nothing befalls it. */
    bool resumes, is_short;
} subject;

static call_plan prepare_upload(world *self)
{
    return three_parts;
}

static call_plan prepare_short(world *self)
{
    self->limits.short_path_size = one_part.part_size;
    return one_part;
}

static call_plan prepare_short_from_aborted(world *self)
{
    abort_key_and_leave_parts(self);
    return prepare_short(self);
}

static call_plan prepare_refused_short(world *self)
{
    model_put(self->store, object_names[0]);
    return prepare_short(self);
}

static call_plan prepare_staged_upload(world *self)
{
    call_plan plan = three_parts;
    model_put(self->store, object_names[plan.name]);
    plan.condition.if_match = model_current(self->store, object_names[plan.name])->etag;
    plan.content_type = "text/plain";
    plan.staged = COMMIT_LATER;
    plan.keep_staging = true;
    return plan;
}

static call_plan prepare_stream(world *self)
{
    call_plan plan = three_parts;
    plan.from_reader = true;
    return plan;
}

static call_plan prepare_writer(world *self)
{
    call_plan plan = prepare_stream(self);
    plan.from_writer = true;
    return plan;
}

static call_plan prepare_put(world *self)
{
    call_plan plan = three_parts;
    plan.kind = PUT;
    plan.condition.overwrite = true;
    return plan;
}

static call_plan prepare_replay(world *self)
{
    play(self, three_parts);
    return three_parts;
}

static call_plan prepare_reuse(world *self)
{
    call_plan plan = prepare_stream(self);
    plan.content = "aaaabbbbcX";
    play(self, three_parts);
    return plan;
}

static call_plan prepare_resume(world *self)
{
    play_until_crash(self, three_parts, NK_SEND_PART, 2, false);
    return three_parts;
}

static call_plan prepare_roll_forward(world *self)
{
    play_until_crash(self, three_parts, NK_COMPLETE, 1, false);
    return reconciling;
}

static call_plan prepare_record(world *self)
{
    play_until_crash(self, three_parts, NK_COMPLETE, 1, true);
    return reconciling;
}

static call_plan prepare_repair(world *self)
{
    prepare_roll_forward(self);
    replace_part(self);
    return three_parts;
}

static call_plan prepare_withdrawal(world *self)
{
    prepare_roll_forward(self);
    model_put(self->store, object_names[0]);
    self->sim.now += 2 * HOUR;
    return reconciling;
}

static call_plan prepare_new_upload(world *self)
{
    prepare_withdrawal(self);
    model_delete(self->store, object_names[0]);
    return three_parts;
}

static call_plan prepare_retire(world *self)
{
    prepare_roll_forward(self);
    model_destroy(&self->store->uploads[0]);
    self->sim.now += 2 * HOUR;
    return (call_plan){.kind = RETIRE};
}

static call_plan prepare_forget(world *self)
{
    play(self, three_parts);
    return (call_plan){.kind = FORGET};
}

static call_plan prepare_fence(world *self)
{
    prepare_resume(self);
    return fencing;
}

static call_plan prepare_mark(world *self)
{
    prepare_resume(self);
    return (call_plan){.kind = MARK};
}

static const call_plan reaping = {REAP, .older_than = 1};

static call_plan prepare_reap(world *self)
{
    call_plan other = three_parts;
    other.key = other.name = 1;
    play_until_crash(self, other, NK_COMPLETE, 1, false);
    prepare_resume(self);
    return reaping;
}

/* The first reap's bookmark names a key that has yet to be reaped. */
static call_plan prepare_second_reap(world *self)
{
    prepare_resume(self);
    self->sim.now += LONGEST_LEASE;
    play(self, (call_plan){.kind = REAP});
    return reaping;
}

static call_plan prepare_list(world *self)
{
    play(self, three_parts);
    play(self, (call_plan){FENCE, .key = 1});
    self->store->page_size = 1;
    return (call_plan){.kind = LIST};
}

static call_plan prepare_verify(world *self)
{
    call_plan plan = prepare_replay(self);
    plan.kind = VERIFY;
    plan.thorough = true;
    return plan;
}

static call_plan prepare_doctor(world *self)
{
    return (call_plan){.kind = DOCTOR};
}

/* Sets */

static call_plan prepare_set(world *self)
{
    call_plan plan = two_members;
    plan.content_type = self->store->quirks->directory ? NULL : "text/plain";
    return plan;
}

static call_plan prepare_kept_set(world *self)
{
    call_plan plan = two_members;
    plan.kind = STAGE;
    play(self, plan);
    return (call_plan){.kind = COMMIT};
}

static call_plan prepare_resumed_set(world *self)
{
    play_until_crash(self, two_members, NK_SEND_PART, 5, false);
    return two_members;
}

static call_plan prepare_fenced_set(world *self)
{
    prepare_resumed_set(self);
    return fencing;
}

/* One member needs a repair, and the other a replacement. */
static call_plan prepare_damaged_set(world *self)
{
    open_set_and_crash(self);
    model_lose_parts(upload_at(self, 0), false);
    model_lose_parts(upload_at(self, 1), true);
    observe_commits(self);
    return two_members;
}

static call_plan prepare_partial_set(world *self)
{
    open_set_and_crash(self);
    model_put(self->store, set_paths[0][0]);
    return (call_plan){.kind = RETIRE};
}

typedef struct trouble {
    const char *name;
    long failures; /* Of allocations in a row. Zero for a mishap. */
    mishap_kind mishap;
} trouble;

static const trouble troubles[] = {
    {"one failed allocation", .failures = 1},
    {"no more memory", .failures = LONG_MAX},
    {"a cancellation", .mishap = CANCEL},
    {"a release", .mishap = RELEASE},
    {"a close", .mishap = CLOSE},
    {"a crash", .mishap = CRASH},
};

static bool with_sets;

static void check_undisturbed(world *self, const subject *swept, const caller *call)
{
    assert_string_equal(call->outcome, swept->outcome);
    if (swept->resumes)
        assert_int_equal(self->store->upload_count, with_sets ? 5 : 1);
}

/* Returns whether the call got as far as its trouble. */
static bool run_with(const subject *swept, const trouble *kind, long nth)
{
    static world run;
    world_begin(&run, 1, swept->brand, NULL);
    run.has_sets = with_sets;
    call_plan plan = swept->prepare(&run);
    bool alone = run.caller_count == 0;
    if (kind->failures)
        heap_fail(nth - 1, kind->failures);
    node *host = node_open(&run, 0, NULL);
    if (!kind->failures)
        host->mishaps[0] = (mishap){(unsigned long)nth, kind->mishap};
    const caller *call = caller_start(host, plan, 0);
    world_run(&run);

    bool came = kind->failures ? run.memory_ran_out : host->steps >= (unsigned long)nth;
    if (!came)
        check_undisturbed(&run, swept, call);
    /* Without any memory a cleanup cannot run, nor say so. The recovery has to find the parts. */
    if (alone && kind->failures <= 1)
        check_left_nothing(call);
    if (alone && !kind->failures && kind->mishap != CRASH)
        EXPECT(&run, !host->complained, "leak: the cleanup fails on a store that works");
    char what[128];
    snprintf(what, sizeof what, "%s at %ld", kind->name, nth);
    finish(&run, what);
    return came;
}

static struct {
    network_fault fault;
    long first, last, requests;
} outage;

static network_fault fail_requests(world *self, const model_request *request)
{
    outage.requests++;
    return outage.requests >= outage.first && outage.requests <= outage.last ? outage.fault
                                                                             : DELIVER;
}

/* Returns whether the call got as far as its Nth request. */
static bool run_with_fault(const subject *swept, network_fault fault, long nth, bool lasts)
{
    static world run;
    world_begin(&run, 1, swept->brand, NULL);
    call_plan plan = swept->prepare(&run);
    bool alone = run.caller_count == 0;
    outage.fault = fault;
    outage.first = nth;
    outage.last = lasts ? LONG_MAX : nth;
    outage.requests = 0;
    run.weather.script = fail_requests;
    const caller *call = play(&run, plan);
    bool came = outage.requests >= nth;
    if (!came)
        check_undisturbed(&run, swept, call);
    if (alone)
        check_left_nothing(call);
    char what[128];
    snprintf(what, sizeof what, "fault %d %s request %ld", fault, lasts ? "from" : "at", nth);
    finish(&run, what);
    return came;
}

static long sweep_requests(const subject *swept)
{
    long runs = 0;
    for (network_fault fault = DELAY_REQUEST; fault < FAULT_COUNT; fault++)
        for (int lasts = 0; lasts <= 1; lasts++)
            for (long nth = 1; run_with_fault(swept, fault, nth, lasts); nth++)
                runs++;
    assert_true(runs > 100);
    return runs;
}

static void sweep(void **state)
{
    const subject *swept = *state;
    long runs = swept->is_short ? sweep_requests(swept) : 0;
    for (size_t t = 0; t < NK_COUNT(troubles); t++) {
        long nth = 1;
        for (; run_with(swept, &troubles[t], nth); nth += sweep_stride())
            runs++;
        assert_true(nth > 10);
    }
    print_message("%ld runs\n", runs);
}

static int run_sweeps(subject *subjects, size_t count)
{
    int failed = 0;
    for (size_t i = 0; i < count; i++) {
        const struct CMUnitTest test[] = {{subjects[i].name, sweep, .initial_state = &subjects[i]}};
        failed |= cmocka_run_group_tests(test, NULL, NULL) != 0;
    }
    return failed;
}

int main(int argc, char **argv)
{
    static subject subjects[] = {
        {"upload", prepare_upload, LIKE_MINIO, .outcome = "published"},
        {"short", prepare_short, LIKE_SEAWEEDFS, "published", .is_short = true},
        {"short from aborted", prepare_short_from_aborted, LIKE_AWS, "published", .is_short = true},
        {"short refused", prepare_refused_short, LIKE_MINIO, "destination_exists",
         .is_short = true},
        {"staged upload", prepare_staged_upload, LIKE_AWS, .outcome = "published"},
        {"stream", prepare_stream, LIKE_DIRECTORY, .outcome = "published"},
        {"writer", prepare_writer, LIKE_MINIO, .outcome = "published"},
        {"put", prepare_put, LIKE_MINIO, .outcome = "published"},
        {"replay", prepare_replay, LIKE_MINIO, .outcome = "replayed"},
        {"reuse", prepare_reuse, LIKE_MINIO, .outcome = "key_reused"},
        {"resume", prepare_resume, LIKE_AWS_WITH_KMS, "published", .resumes = true},
        {"repair", prepare_repair, LIKE_AWS_WITH_KMS, "replayed", .resumes = true},
        {"roll forward", prepare_roll_forward, LIKE_DIRECTORY, .outcome = "committed"},
        {"record", prepare_record, LIKE_MINIO, .outcome = "committed"},
        {"withdraw", prepare_withdrawal, LIKE_MINIO, .outcome = "aborted"},
        {"spoil", prepare_withdrawal, LIKE_DIRECTORY, .outcome = "aborted"},
        {"upload anew", prepare_new_upload, LIKE_AWS, .outcome = "published"},
        {"retire", prepare_retire, LIKE_MINIO, .outcome = "retired"},
        {"forget", prepare_forget, LIKE_DIRECTORY, .outcome = "forgotten"},
        {"fence", prepare_fence, LIKE_MINIO, .outcome = "closed"},
        {"mark", prepare_mark, LIKE_MINIO, .outcome = "marked"},
        {"reap", prepare_reap, LIKE_DIRECTORY, .outcome = "reaped"},
        {"second reap", prepare_second_reap, LIKE_MINIO, .outcome = "reaped"},
        {"list", prepare_list, LIKE_MINIO, .outcome = "listed"},
        {"verify", prepare_verify, LIKE_MINIO, .outcome = "passed"},
        {"upload to Azure", prepare_upload, LIKE_AZURE, .outcome = "published"},
        {"doctor", prepare_doctor, LIKE_MINIO, .outcome = "passed"},
    };
    static subject sets[] = {
        {"upload", prepare_set, LIKE_SEAWEEDFS, .outcome = "published"},
        {"upload to Azure", prepare_set, LIKE_AZURE, .outcome = "published"},
        {"commit by key", prepare_kept_set, LIKE_DIRECTORY, .outcome = "published"},
        {"resume", prepare_resumed_set, LIKE_AWS_WITH_KMS, "published", .resumes = true},
        {"fence", prepare_fenced_set, LIKE_MINIO, .outcome = "closed"},
        {"repair and replace", prepare_damaged_set, LIKE_MINIO, .outcome = "replayed"},
        {"retire", prepare_partial_set, LIKE_DIRECTORY, .outcome = "retired"},
    };
    with_sets = nk_same(argv[1], "sets");
    return with_sets ? run_sweeps(sets, NK_COUNT(sets)) : run_sweeps(subjects, NK_COUNT(subjects));
}
