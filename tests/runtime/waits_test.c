/* What each wait does, apart from cleanup. */
#include "runtime/script.h"

static void a_sleep_lasts_its_duration(void **unused)
{
    expect_run(JOB(SLEEP(0), SAY("zero"), SLEEP(NK_NO_TIME), SAY("none"), SLEEP(7), SLEEP(8)),
               "zero; none; [15] done");
}

static void a_wake_ends_a_sleep_and_its_timer(void **unused)
{
    wake_at(5);
    expect_run(JOB(SLEEP(10), SAY("woken"), RUN(SLEEP(20))), "[5] woken; [25] done");
}

static void early_wakes_end_the_next_sleep_and_no_other_wait(void **unused)
{
    wake_at(3);
    wake_at(5);
    expect_run(JOB(RUN(SLEEP(10)), SLEEP(NK_FOREVER), SAY("woken"), SLEEP(10)),
               "[10] woken; [20] done");
}

static void a_sleep_that_nothing_ends_stalls_the_simulation(void **unused)
{
    expect_run(JOB(SLEEP(NK_FOREVER)), "ended: cancelled; stalled");
}

static void an_error_skips_the_rest_of_each_body(void **unused)
{
    expect_run(JOB(RUN(JOIN(FAIL("no")), SAY("not reached")), SAY("not reached")), "ended: no");
}

static void a_catch_covers_one_wait(void **unused)
{
    expect_run(JOB(CATCH, RUN(FAIL("first")), CATCH, SLEEP(1), RUN(FAIL("second"))),
               "caught: first; [1] ended: second");
}

static void run_waits_for_the_child_that_it_cancels(void **unused)
{
    cancel_at(5);
    expect_run(JOB(CATCH, RUN(CATCH, SLEEP(10), SHIELD, SLEEP(20))),
               "[5] cancel; caught: cancelled; [25] caught: cancelled; ended: cancelled");
}

static void join_keeps_the_failure_of_a_child_that_outlasts_a_cancellation(void **unused)
{
    cancel_at(5);
    expect_run(JOB(JOIN(SLEEP(10), FAIL("no"))), "[5] cancel; [10] ended: cancelled + no");
}

static void abandon_is_an_ordinary_wait_if_nothing_interrupts(void **unused)
{
    expect_run(JOB(ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("a")), SAY_VALUES, RETURN("a")),
               "[10] got a; returned a");
}

static void within_cancels_the_child_and_not_the_job(void **unused)
{
    expect_run(JOB(CATCH, WITHIN(5), RUN(DISCARD("a"), SLEEP(10)), SLEEP(10)),
               "[5] a closed; caught: the wait ran out of time; [15] done");
}

static void within_covers_one_wait(void **unused)
{
    expect_run(JOB(WITHIN(5), RUN(SLEEP(4)), RUN(SLEEP(10))), "[14] done");
}

static void within_nothing_is_a_limit_and_within_for_ever_is_none(void **unused)
{
    expect_run(JOB(WITHIN(NK_FOREVER), RUN(SLEEP(10)), WITHIN(0), RUN(SLEEP(1))),
               "[10] ended: the wait ran out of time");
}

static void within_cannot_hurry_what_cannot_be_cancelled(void **unused)
{
    expect_run(JOB(WITHIN(5), JOIN(SLEEP(10)), WITHIN(5),
                   RUN(UNCANCELLABLE, SLEEP(10), RETURN("a")), SAY_VALUES),
               "[20] got a; done");
}

static void within_keeps_a_failed_cleanup_of_the_child(void **unused)
{
    the("a")->closing = SCRIPT(FAIL("stuck"));
    expect_run(JOB(WITHIN(5), RUN(DISPOSE("a"), SLEEP(10))),
               "[5] a closing; a dropped; "
               "ended: the wait ran out of time + cannot clean up a of the job: stuck");
}

static void work_passes_on_its_error(void **unused)
{
    expect_run(JOB(WORK(NULL), WORK("no"), SAY("not reached")),
               "[10] work done; [20] work done; ended: no");
}

static void cancelled_work_is_asked_to_stop_and_waited_for(void **unused)
{
    cancel_at(5);
    expect_run(JOB(CATCH, WORK(NULL), SHIELD, WORK(NULL), UNSHIELD, WORK(NULL)),
               "[5] cancel; [10] work stopped; caught: cancelled; [20] work done; "
               "ended: cancelled");
}

static void shields_nest(void **unused)
{
    cancel_at(5);
    expect_run(JOB(SPAWN(CATCH, SLEEP(100)), SHIELD, SHIELD, SLEEP(10), UNSHIELD, SLEEP(10),
                   UNSHIELD, SAY("unshielded"), SLEEP(10)),
               "[5] cancel; [20] unshielded; caught: cancelled; ended: cancelled");
}

static void a_shield_ends_with_the_body(void **unused)
{
    cancel_at(5);
    expect_run(JOB(SPAWN(SLEEP(100)), SHIELD, DISCARD("a"), SLEEP(10), RETURN("a")),
               "[5] cancel; [10] a closed; ended: cancelled");
}

static void a_failed_spawn_fails_the_job_only_at_its_end(void **unused)
{
    expect_run(JOB(SPAWN(FAIL("no")), SLEEP(10), SAY("body"), DISCARD("a"), RETURN("a")),
               "[10] body; a closed; ended: no");
}

static void a_failed_spawn_fails_the_wait_for_children(void **unused)
{
    expect_run(JOB(SPAWN(FAIL("no")), SPAWN(SLEEP(10), SAY("sibling")), WAIT_CHILDREN, SAY("body")),
               "[10] sibling; ended: no");
}

static void a_failed_body_does_not_cancel_its_children(void **unused)
{
    expect_run(JOB(SPAWN(SLEEP(10), SAY("child")), FAIL("no")), "[10] child; ended: no");
}

static void a_group_may_be_empty(void **unused)
{
    expect_run(JOB(RUN_ALL(NULL), SAY_VALUES), "done");
}

static void a_group_fails_with_its_cause_and_not_with_what_ended_first(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(10));
    the("b")->closing = SCRIPT(FAIL("stuck"));
    expect_run(JOB(RUN_ALL(SCRIPT(DISPOSE("b"), SLEEP(100)), SCRIPT(DISPOSE("a"), FAIL("no")))),
               "a closing; b closing; b dropped; [10] a closed; "
               "ended: no + cannot clean up b of the job: stuck");
}

static void a_group_whose_branch_was_cancelled_fails(void **unused)
{
    expect_run(JOB(RUN_ALL(SCRIPT(DISCARD("a"), RETURN("a")), SCRIPT(CALL(nk_cancel)))),
               "a closed; ended: cancelled");
}

static nk_next sleep_and_end(nk_job *job, void *state)
{
    return nk_sleep(job, 10, NULL);
}

static void a_wait_without_a_next_step_ends_the_body(void **unused)
{
    expect_run(nk_job_new(sleep_and_end, NULL), "[10] done");
}

static nk_next check_copy(nk_job *job, void *state)
{
    say("%s", ((thing *)state)->name);
    return nk_done(job);
}

static void a_job_owns_the_copy_of_its_state(void **unused)
{
    thing original = {.name = "copy"};
    nk_job *job = nk_job_copy(check_copy, &original, sizeof original, thing_cleanup.drop);
    original.name = "original";
    expect_run(job, "copy; done; copy dropped");
}

static void a_job_that_is_cancelled_before_it_starts_only_drops_its_state(void **unused)
{
    nk_job *job = nk_job_copy(check_copy, the("a"), sizeof(thing), thing_cleanup.drop);
    nk_wake(job);
    nk_cancel(job);
    expect_run(job, "ended: cancelled; a dropped");
}

static void a_root_that_could_not_be_made_ends_at_once(void **unused)
{
    expect_run(NULL, "ended: out of memory");
}

static void a_root_that_starts_during_a_drain_is_cancelled(void **unused)
{
    nk_loop_drain(&scene.sim.loop, 100);
    expect_run(JOB(SAY("not reached")), "ended: cancelled");
}

static void cancel_root(void *context, const char *message)
{
    nk_cancel(scene.root);
}

static void a_cancellation_during_the_hand_over_is_too_late(void **unused)
{
    scene.sim.loop.hooks.on_debug = cancel_root;
    expect_run(JOB(DISCARD("a"), RETURN("a")), "returned a");
}

static nk_next neither_wait_nor_end(nk_job *job, void *state)
{
    return (nk_next){0};
}

static void a_step_that_does_not_end_poisons_its_job(void **unused)
{
    expect_run(nk_job_new(neither_wait_nor_end, NULL),
               "ended: the job was poisoned: a step has to wait or end the body, exactly once");
}

static nk_error *say_working(nk_job *job, void *state)
{
    say("working");
    return NULL;
}

static nk_next wait_twice(nk_job *job, void *state)
{
    nk_next first = nk_work(job, say_working, NULL);
    (void)first;
    return nk_work(job, say_working, NULL);
}

static void a_step_that_ends_twice_poisons_its_job(void **unused)
{
    expect_run(nk_job_new(wait_twice, NULL),
               "[10] working; "
               "ended: the job was poisoned: a step has to wait or end the body, exactly once");
}

static nk_next fail_without_error(nk_job *job, void *state)
{
    return nk_fail(job, NULL);
}

static void failing_without_an_error_poisons_the_job(void **unused)
{
    expect_run(nk_job_new(fail_without_error, NULL),
               "ended: the job was poisoned: nk_fail was given no error");
}

static void closing_twice_poisons_the_job(void **unused)
{
    expect_run(JOB(DISPOSE("a"), CLOSE("a"), CLOSE("a")),
               "a closed; ended: the job was poisoned: "
               "nk_close was given a resource that is not registered");
}

static void a_wait_for_children_cancels_them_and_waits(void **unused)
{
    cancel_at(5);
    expect_run(JOB(SPAWN(CATCH, SLEEP(100), SHIELD, SLEEP(20)), CATCH, WAIT_CHILDREN),
               "[5] cancel; caught: cancelled; [25] caught: cancelled; ended: cancelled");
}

static void only_run_and_abandon_heed_a_limit(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(10));
    expect_run(JOB(WITHIN(1), SLEEP(10), WITHIN(1), WORK(NULL), WITHIN(1),
                   RUN_ALL(SCRIPT(SLEEP(10))), SPAWN(SLEEP(10)), WITHIN(1), WAIT_CHILDREN,
                   DISPOSE("a"), WITHIN(1), CLOSE("a")),
               "[20] work done; [40] a closing; [50] a closed; done");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_sleep_lasts_its_duration),
        SCENE_TEST(a_wake_ends_a_sleep_and_its_timer),
        SCENE_TEST(early_wakes_end_the_next_sleep_and_no_other_wait),
        SCENE_TEST(a_sleep_that_nothing_ends_stalls_the_simulation),
        SCENE_TEST(an_error_skips_the_rest_of_each_body),
        SCENE_TEST(a_catch_covers_one_wait),
        SCENE_TEST(run_waits_for_the_child_that_it_cancels),
        SCENE_TEST(join_keeps_the_failure_of_a_child_that_outlasts_a_cancellation),
        SCENE_TEST(abandon_is_an_ordinary_wait_if_nothing_interrupts),
        SCENE_TEST(within_cancels_the_child_and_not_the_job),
        SCENE_TEST(within_covers_one_wait),
        SCENE_TEST(within_nothing_is_a_limit_and_within_for_ever_is_none),
        SCENE_TEST(within_cannot_hurry_what_cannot_be_cancelled),
        SCENE_TEST(within_keeps_a_failed_cleanup_of_the_child),
        SCENE_TEST(work_passes_on_its_error),
        SCENE_TEST(cancelled_work_is_asked_to_stop_and_waited_for),
        SCENE_TEST(shields_nest),
        SCENE_TEST(a_shield_ends_with_the_body),
        SCENE_TEST(a_failed_spawn_fails_the_job_only_at_its_end),
        SCENE_TEST(a_failed_spawn_fails_the_wait_for_children),
        SCENE_TEST(a_failed_body_does_not_cancel_its_children),
        SCENE_TEST(a_group_may_be_empty),
        SCENE_TEST(a_group_fails_with_its_cause_and_not_with_what_ended_first),
        SCENE_TEST(a_group_whose_branch_was_cancelled_fails),
        SCENE_TEST(a_wait_without_a_next_step_ends_the_body),
        SCENE_TEST(a_job_owns_the_copy_of_its_state),
        SCENE_TEST(a_job_that_is_cancelled_before_it_starts_only_drops_its_state),
        SCENE_TEST(a_root_that_could_not_be_made_ends_at_once),
        SCENE_TEST(a_root_that_starts_during_a_drain_is_cancelled),
        SCENE_TEST(a_cancellation_during_the_hand_over_is_too_late),
        SCENE_TEST(a_step_that_does_not_end_poisons_its_job),
        SCENE_TEST(a_step_that_ends_twice_poisons_its_job),
        SCENE_TEST(failing_without_an_error_poisons_the_job),
        SCENE_TEST(closing_twice_poisons_the_job),
        SCENE_TEST(a_wait_for_children_cancels_them_and_waits),
        SCENE_TEST(only_run_and_abandon_heed_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
