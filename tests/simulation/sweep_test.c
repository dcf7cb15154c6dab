/* Each kind of call, with its Nth allocation failing or a mishap at its Nth step, for every N. */
#include "simulation/scripted.h"

#include "base/memory.h"
#include "runtime/heap.h"

#include <limits.h>

typedef struct subject {
    /* Sets the scene, and gives the call to sweep. */
    call_plan (*prepare)(world *self);
    const char *outcome; /* When nothing befalls it. */
    bool needs_s3, resumes;
} subject;

static call_plan prepare_upload(world *self)
{
    return three_parts;
}

static call_plan prepare_staged_upload(world *self)
{
    call_plan plan = three_parts;
    model_put(self->store, object_names[plan.name]);
    plan.condition.if_match = model_current(self->store, object_names[plan.name])->etag;
    plan.content_type = self->store->quirks->directory ? NULL : "text/plain";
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
    model_upload *upload = &self->store->uploads[0];
    model_serve(self->store, &(model_request){NK_SEND_PART, upload->name, upload->id,
                                              .checksum = upload->checksum, .part_number = 2});
    return three_parts;
}

static call_plan prepare_fence(world *self)
{
    prepare_resume(self);
    return fencing;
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

static void check_undisturbed(world *self, const subject *swept, const caller *call)
{
    assert_string_equal(call->outcome, swept->outcome);
    if (swept->resumes)
        assert_int_equal(self->store->upload_count, 1);
}

/* Returns whether the call got as far as its trouble. */
static bool run_with(const subject *swept, store_brand brand, const trouble *kind, long nth)
{
    static world run;
    world_begin(&run, 1, brand, NULL);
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
    snprintf(what, sizeof what, "%s at %ld, on %s", kind->name, nth, quirks_of[brand].name);
    finish(&run, what);
    return came;
}

static void sweep(void **state)
{
    static const store_brand brands[] = {LIKE_MINIO, LIKE_AWS_WITH_KMS, LIKE_DIRECTORY};
    const subject *swept = *state;
    long runs = 0;
    for (size_t b = 0; b < NK_COUNT(brands); b++) {
        if ((swept->needs_s3 || swept->resumes) && quirks_of[brands[b]].directory)
            continue;
        for (size_t t = 0; t < NK_COUNT(troubles); t++) {
            long nth = 1;
            while (run_with(swept, brands[b], &troubles[t], nth))
                nth++;
            assert_true(nth > 10);
            runs += nth;
        }
    }
    print_message("%ld runs\n", runs);
}

#define SWEEP(name, ...)                                                                           \
    {                                                                                              \
#name, sweep, .initial_state = &(subject)                                                  \
        {                                                                                          \
            prepare_##name, __VA_ARGS__                                                            \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        SWEEP(upload, .outcome = "published"),
        SWEEP(staged_upload, .outcome = "published"),
        SWEEP(stream, .outcome = "published"),
        SWEEP(put, .outcome = "published", .needs_s3 = true),
        SWEEP(replay, .outcome = "replayed"),
        SWEEP(reuse, .outcome = "key_reused"),
        SWEEP(resume, .outcome = "published", .resumes = true),
        SWEEP(repair, .outcome = "replayed", .resumes = true),
        SWEEP(roll_forward, .outcome = "committed"),
        SWEEP(record, .outcome = "committed"),
        SWEEP(fence, .outcome = "closed"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
