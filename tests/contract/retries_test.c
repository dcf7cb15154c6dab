/* The figures that the client's card gives for retries, on a simulated clock. */
#include "runtime/check.h"

#include "base/error.h"
#include "runtime/root.h"
#include "runtime/sim.h"
#include "store/request.h"

/* The store fails each attempt at `doomed`, and answers each `neighbour`. */
static struct scene {
    sim sim;
    nk_store store;
    nk_traffic traffic;
    nk_store_request doomed, neighbour;
    bool throttles, ended, used_budget;
    nk_millis arrivals[100];
    size_t count;
} scene;

static nk_next answer(nk_job *job, void *state)
{
    nk_call *call = state;
    call->reply = (nk_reply){NK_OK, .fate = NK_SETTLED};
    if (call == &scene.doomed.call) {
        assert_true(scene.count < NK_COUNT(scene.arrivals));
        scene.arrivals[scene.count++] = scene.sim.now;
        scene.used_budget |= scene.traffic.retry_debt > 0;
        call->reply = (nk_reply){.error = nk_errorf(NK_REASON_STORE_UNREACHABLE, "not now"),
                                 .throttled = scene.throttles};
    }
    return nk_done(job);
}

static nk_job *answer_at_once(nk_store *store, nk_call *call)
{
    return nk_job_new(answer, call);
}

static nk_next send_doomed(nk_job *job, void *unused)
{
    return nk_send(job, &scene.doomed, &scene.store, (nk_call){.verb = NK_HEAD}, NULL);
}

static nk_step send_neighbour;

static nk_next rest(nk_job *job, void *unused)
{
    return nk_sleep(job, 1000, scene.ended ? NULL : send_neighbour);
}

static nk_next send_neighbour(nk_job *job, void *unused)
{
    return nk_send(job, &scene.neighbour, &scene.store, (nk_call){.verb = NK_HEAD}, rest);
}

static void note_end(void *context, void *value, nk_error *error)
{
    scene.ended = true;
    nk_error_free(error);
}

static void play(bool throttles, unsigned max_attempts)
{
    static const nk_store_kind kind = {.call = answer_at_once};
    scene = (struct scene){.throttles = throttles, .traffic.max_attempts = max_attempts};
    scene.store = (nk_store){&kind, .label = "the store", .traffic = &scene.traffic};
    sim_init(&scene.sim, 1, (nk_hooks){0});
    nk_job_start(&scene.sim.loop, nk_job_new(send_neighbour, NULL), note_end, NULL);
    nk_job_start(&scene.sim.loop, nk_job_new(send_doomed, NULL), note_end, NULL);
    assert_null(sim_run(&scene.sim));
    nk_request_clear(&scene.doomed);
    nk_request_clear(&scene.neighbour);
}

static void the_pauses_stop_growing_at_four_seconds(void **unused)
{
    play(false, 20);
    assert_int_equal(scene.count, 20);
    assert_true(scene.used_budget);
    for (size_t i = 1; i < scene.count; i++) {
        nk_millis full = NK_MIN((nk_millis)50 << i, 4000);
        assert_in_range(scene.arrivals[i] - scene.arrivals[i - 1], full / 2, full);
    }
}

static void a_throttled_request_gets_64_attempts_outside_the_budget(void **unused)
{
    play(true, 0);
    assert_int_equal(scene.count, 64);
    assert_false(scene.used_budget);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pauses_stop_growing_at_four_seconds),
        cmocka_unit_test(a_throttled_request_gets_64_attempts_outside_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
