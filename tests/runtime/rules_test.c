/* The rules of cleanup, by number. */
#include "runtime/heap.h"
#include "runtime/script.h"

#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Registration */

static void r01_drop_runs_once_after_the_cleanup(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(5));
    the("b")->closing = SCRIPT(SLEEP(5), FAIL("stuck"));
    expect_run(JOB(DISPOSE("a"), DISPOSE("b")),
               "b closing; [5] b dropped; a closing; [10] a closed; "
               "ended: cannot clean up b of the job: stuck");
    assert_int_equal(the("a")->drops, 1);
}

static void register_halves(nk_job *job)
{
    static nk_cleanup only_drop;
    static const nk_cleanup neither = {.name = "b"};
    only_drop = (nk_cleanup){.name = "a", .drop = thing_cleanup.drop};
    nk_register(job, NK_DISPOSE, &only_drop, the("a"));
    nk_register(job, NK_DISPOSE, &neither, the("b"));
}

static void r01_either_half_may_be_missing(void **unused)
{
    expect_run(JOB(CALL(register_halves)), "a dropped; done");
}

static void r02_a_job_that_is_done_runs_only_disposals(void **unused)
{
    expect_run(JOB(DISPOSE("a"), DISCARD("b"), RETURN("b")), "a closed; returned b");
}

static void r02_a_failure_runs_both_kinds(void **unused)
{
    expect_run(JOB(DISPOSE("a"), DISCARD("b"), FAIL("no")), "b closed; a closed; ended: no");
}

static void r02_a_cancellation_runs_both_kinds(void **unused)
{
    cancel_at(5);
    expect_run(JOB(DISPOSE("a"), DISCARD("b"), SLEEP(10), RETURN("b")),
               "[5] cancel; b closed; a closed; ended: cancelled");
}

static void r02_the_value_of_a_spawned_job_reaches_nobody(void **unused)
{
    expect_run(JOB(SPAWN(DISCARD("a"), RETURN("a")), SPAWN(DISCARD("b"))), "a closed; done");
}

static void r02_a_late_value_without_a_cleanup_reaches_nobody(void **unused)
{
    cancel_at(5);
    expect_run(JOB(ABANDON(SLEEP(10), DISCARD("a"), RETURN("a"))),
               "[5] cancel; ended: cancelled; [10] a closed");
}

static void r03_a_discard_does_not_travel_with_the_value(void **unused)
{
    expect_run(JOB(RUN(DISCARD("a"), RETURN("a")), SAY_VALUES, DISOWN("a"), FAIL("no")),
               "got a; a not found; ended: no");
}

static void r04_a_value_is_registered_as_it_arrives(void **unused)
{
    expect_run(JOB(DISPOSE("a"), ON_VALUE(NK_DISPOSE), RUN(RETURN("b")), SAY_VALUES, DISPOSE("c")),
               "got b; c closed; b closed; a closed; done");
}

static void r04_a_cancelled_checkpoint_releases_the_value_first(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(5));
    cancel_at(5);
    expect_run(JOB(CATCH, ON_VALUE(NK_DISCARD), JOIN(SLEEP(10), RETURN("a")), SAY_VALUES),
               "[5] cancel; [10] a closing; [15] a closed; caught: cancelled; ended: cancelled");
}

static void r04_no_value_needs_no_cleanup(void **unused)
{
    expect_run(JOB(ON_VALUE(NK_DISPOSE), RUN(SAY("nothing")), RUN(RETURN("a"))), "nothing; done");
}

static void r04_each_value_of_a_group_is_registered(void **unused)
{
    expect_run(JOB(ON_VALUE(NK_DISCARD), RUN_ALL(SCRIPT(RETURN("a")), SCRIPT(RETURN("b"))),
                   SAY_VALUES, FAIL("no")),
               "got a; got b; b closed; a closed; ended: no");
}

static void r05_taking_back_is_safe_to_repeat(void **unused)
{
    expect_run(JOB(DISPOSE("a"), DISPOSE("b"), DISPOSE("c"), UNREGISTER("a"), UNREGISTER("a"),
                   DISOWN("b"), DISOWN("b"), UNREGISTER("never registered")),
               "a unregistered; a not found; b disowned; b not found; never registered not found; "
               "c closed; done");
}

static void r05_taking_back_is_safe_after_the_cleanup(void **unused)
{
    the("a")->closing = SCRIPT(UNREGISTER("b"), UNREGISTER("a"), DISOWN("passed"));
    expect_run(JOB(DISPOSE("a"), DISPOSE("b"), DISCARD("passed")),
               "b closed; a closing; b not found; a not found; passed disowned; a closed; done");
}

static void r06_a_shield_keeps_a_commit_and_its_disown_together(void **unused)
{
    cancel_at(5);
    expect_run(JOB(DISPOSE("a"), SHIELD, RUN(SLEEP(10), SAY("committed")), DISOWN("a"), UNSHIELD,
                   SLEEP(10), SAY("not reached")),
               "[5] cancel; [10] committed; a disowned; ended: cancelled");
}

static void reserve_then_exhaust_memory(nk_job *job)
{
    assert_true(nk_reserve(job));
    heap_fail(0, LONG_MAX);
}

static void r07_neither_registering_nor_cleaning_up_needs_memory(void **unused)
{
    expect_run(JOB(CALL(reserve_then_exhaust_memory), DISPOSE("a"), DISPOSE("b")),
               "b not registered; a closed; done");
}

static void leave_memory_for_one_job(nk_job *job)
{
    heap_fail(1, 1);
}

static void r07_a_wait_that_could_not_register_does_not_begin(void **unused)
{
    expect_run(JOB(CALL(leave_memory_for_one_job), ON_VALUE(NK_DISPOSE),
                   RUN(SAY("a opened"), RETURN("a"))),
               "ended: out of memory");
}

static void r08_an_explicit_close_consumes_the_resource(void **unused)
{
    the("b")->closing = SCRIPT(SLEEP(5), FAIL("stuck"));
    expect_run(JOB(DISPOSE("a"), DISPOSE("b"), CLOSE("a"), CATCH, CLOSE("b")),
               "a closed; b closing; [5] b dropped; caught: cannot clean up b of the job: stuck; "
               "done");
}

static void r08_an_explicit_close_outlasts_a_cancellation(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(10));
    cancel_at(5);
    expect_run(JOB(DISPOSE("a"), CLOSE("a"), SAY("not reached")),
               "a closing; [5] cancel; [10] a closed; ended: cancelled");
}

/* Order */

static void r09_children_then_the_stack_then_the_outcome(void **unused)
{
    the("a")->closing = the("b")->closing = SCRIPT(SLEEP(5));
    expect_run(JOB(DISPOSE("a"), SPAWN(SLEEP(10), SAY("child")), DISPOSE("b"), SAY("body")),
               "body; [10] child; b closing; [15] b closed; a closing; [20] a closed; done");
}

static void r10_discards_that_were_passed_run_in_the_second_pass(void **unused)
{
    the("b")->closing = SCRIPT(SLEEP(10));
    cancel_at(5);
    expect_run(JOB(DISCARD("a"), DISPOSE("b"), DISCARD("c"), DISCARD("d"), RETURN("d")),
               "b closing; [5] cancel; [10] b closed; a closed; d closed; c closed; "
               "ended: cancelled");
}

static void r11_cancellation_cascades_but_spares_the_uncancellable(void **unused)
{
    cancel_at(5);
    expect_run(JOB(SPAWN(UNCANCELLABLE, SLEEP(10), SAY("spared")),
                   RUN(SPAWN(CATCH, SLEEP(10)), SLEEP(10), SAY("not reached"))),
               "[5] cancel; caught: cancelled; [10] spared; ended: cancelled");
}

static void r11_a_child_of_a_cancelled_job_does_not_begin(void **unused)
{
    cancel_at(5);
    expect_run(JOB(CATCH, SLEEP(10), SPAWN(SAY("not reached")), JOIN(SAY("not reached"))),
               "[5] cancel; caught: cancelled; ended: cancelled");
}

static void r11_a_cleanup_outlasts_cancellation_and_deadline(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(20));
    cancel_at(10);
    expect_run(JOB(WITHIN(5), RUN(DISPOSE("a"))), "a closing; [10] cancel; [20] a closed; "
                                                  "ended: cancelled + the wait ran out of time");
}

static void r12_a_group_holds_branches_before_and_after_their_stacks(void **unused)
{
    the("y")->closing = SCRIPT(SLEEP(10));
    expect_run(JOB(RUN_ALL(SCRIPT(DISCARD("a"), DISPOSE("y"), SLEEP(10), RETURN("a")),
                           SCRIPT(DISCARD("b"), DISPOSE("x"), RETURN("b"))),
                   SAY_VALUES),
               "[10] y closing; x closed; [20] y closed; got a; got b; done");
}

static void r12_a_failing_branch_makes_all_discard(void **unused)
{
    expect_run(JOB(RUN_ALL(SCRIPT(DISCARD("a"), RETURN("a")), SCRIPT(SLEEP(5), FAIL("no")),
                           SCRIPT(DISCARD("b"), SLEEP(10), RETURN("b")),
                           SCRIPT(UNCANCELLABLE, DISCARD("c"), SLEEP(10), RETURN("c")))),
               "[5] a closed; b closed; [10] c closed; ended: no");
}

static void r12_a_cancellation_in_the_second_hold_makes_all_discard(void **unused)
{
    the("x")->closing = SCRIPT(SLEEP(10));
    cancel_at(5);
    expect_run(JOB(RUN_ALL(SCRIPT(DISCARD("a"), RETURN("a")),
                           SCRIPT(DISPOSE("x"), DISCARD("b"), RETURN("b")))),
               "x closing; [5] cancel; a closed; [10] x closed; b closed; ended: cancelled");
}

static void r12_a_broken_group_stops_a_branch_whose_child_failed(void **unused)
{
    expect_run(JOB(RUN_ALL(SCRIPT(SPAWN(FAIL("child")), SLEEP(NK_FOREVER)),
                           SCRIPT(SLEEP(5), FAIL("branch")))),
               "[5] ended: branch + child");
}

/* The late value `late` arrives at 10, in the second hold, and keeps its branch from ending until
 * 30. The other branch's stack lets the group hand over at 20. */
#define SLOW_HAND_OVER                                                                             \
    RUN_ALL(SCRIPT(CATCH, WITHIN(1), ON_VALUE(NK_DISPOSE), ABANDON(SLEEP(10), RETURN("late")),     \
                   DISCARD("a"), RETURN("a")),                                                     \
            SCRIPT(DISPOSE("x"), DISCARD("b"), SLEEP(1), RETURN("b")))

static void r12_after_the_hand_over_the_values_are_the_parents(void **unused)
{
    the("x")->closing = SCRIPT(SLEEP(19));
    the("late")->closing = SCRIPT(SLEEP(20));
    cancel_at(25);
    expect_run(JOB(ON_VALUE(NK_DISCARD), SLOW_HAND_OVER),
               "[1] caught: the wait ran out of time; x closing; [10] late closing; [20] x closed; "
               "[25] cancel; [30] late closed; a closed; b closed; ended: cancelled");
}

/* Late values */

static void r13_a_late_value_is_released_alongside_the_body(void **unused)
{
    cancel_at(5);
    expect_run(JOB(CATCH, ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("late")), SHIELD,
                   SLEEP(15), SAY("body")),
               "[5] cancel; caught: cancelled; [10] late closed; [20] body; ended: cancelled");
}

static void r13_a_release_holds_back_what_was_registered_before_it(void **unused)
{
    the("late")->closing = SCRIPT(SLEEP(20));
    cancel_at(5);
    expect_run(JOB(DISPOSE("pool"), CATCH, ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("late")),
                   SHIELD, SLEEP(15), DISPOSE("newer")),
               "[5] cancel; caught: cancelled; [10] late closing; [20] newer closed; "
               "[30] late closed; pool closed; ended: cancelled");
}

static void r14_a_late_value_goes_next_on_a_running_stack(void **unused)
{
    the("b")->closing = SCRIPT(SLEEP(10));
    cancel_at(5);
    expect_run(
        JOB(DISPOSE("a"), DISPOSE("b"), ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("late"))),
        "[5] cancel; b closing; [15] b closed; late closed; a closed; ended: cancelled");
}

static void r15_in_the_second_hold_only_the_branchs_end_waits(void **unused)
{
    the("x")->closing = SCRIPT(SLEEP(19));
    the("late")->closing = SCRIPT(SLEEP(20), FAIL("stuck"));
    expect_run(JOB(SLOW_HAND_OVER, SAY_VALUES),
               "[1] caught: the wait ran out of time; x closing; [10] late closing; [20] x closed; "
               "[30] late dropped; hook: cannot clean up thing of the job: stuck; got a; got b; "
               "done");
}

static void r15_the_second_pass_waits_for_the_release(void **unused)
{
    the("x")->closing = SCRIPT(SLEEP(19));
    the("late")->closing = SCRIPT(SLEEP(20));
    cancel_at(15);
    expect_run(JOB(SLOW_HAND_OVER),
               "[1] caught: the wait ran out of time; x closing; [10] late closing; [15] cancel; "
               "[20] x closed; b closed; [30] late closed; a closed; ended: cancelled");
}

static void r16_a_value_that_outlives_its_job_is_released_parked(void **unused)
{
    the("late")->closing = SCRIPT(SLEEP(5));
    cancel_at(5);
    expect_run(JOB(ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("late"))),
               "[5] cancel; ended: cancelled; [10] late closing; [15] late closed");
}

static void r17_the_value_of_a_call_that_timed_out_waits_for_the_stack(void **unused)
{
    expect_run(JOB(DISPOSE("a"), CATCH, WITHIN(5), ON_VALUE(NK_DISCARD),
                   ABANDON(SLEEP(10), RETURN("late")), SLEEP(15), DISPOSE("b")),
               "[5] caught: the wait ran out of time; [20] b closed; late closed; a closed; done");
}

/* Errors */

static void r18_a_failed_cleanup_fails_the_job_and_the_rest_still_run(void **unused)
{
    the("b")->closing = SCRIPT(FAIL("stuck"));
    expect_run(JOB(DISPOSE("a"), DISPOSE("b"), DISCARD("c"), RETURN("c")),
               "b closing; b dropped; a closed; c closed; "
               "ended: cannot clean up b of the job: stuck");
}

static void r18_failed_cleanups_follow_the_first_error(void **unused)
{
    the("a")->closing = the("b")->closing = SCRIPT(FAIL("stuck"));
    expect_run(JOB(DISPOSE("a"), DISPOSE("b"), FAIL("no")),
               "b closing; b dropped; a closing; a dropped; ended: no + "
               "cannot clean up b of the job: stuck + cannot clean up a of the job: stuck");
}

static void r18_a_group_keeps_the_failed_cleanup_of_every_branch(void **unused)
{
    the("a")->closing = the("b")->closing = SCRIPT(FAIL("stuck"));
    expect_run(JOB(RUN_ALL(SCRIPT(DISPOSE("a")), SCRIPT(DISPOSE("b")))),
               "a closing; b closing; a dropped; b dropped; ended: "
               "cannot clean up a of the job: stuck + cannot clean up b of the job: stuck");
}

static void r18_a_cancelled_child_passes_on_its_failed_cleanup(void **unused)
{
    the("a")->closing = SCRIPT(FAIL("stuck"));
    cancel_at(5);
    expect_run(JOB(SPAWN(DISPOSE("a"), SLEEP(10))),
               "[5] cancel; a closing; a dropped; "
               "ended: cancelled + cannot clean up a of the job: stuck");
}

static void r19_the_error_of_a_parked_release_goes_to_the_hook(void **unused)
{
    the("late")->closing = SCRIPT(FAIL("stuck"));
    cancel_at(5);
    expect_run(JOB(ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("late"))),
               "[5] cancel; ended: cancelled; [10] late closing; "
               "hook: cannot clean up thing of the job: stuck; late dropped");
}

static void r19_the_failed_cleanup_of_an_abandoned_call_goes_to_the_hook(void **unused)
{
    the("a")->closing = SCRIPT(FAIL("stuck"));
    cancel_at(5);
    expect_run(JOB(ABANDON(DISPOSE("a"), SLEEP(10))),
               "[5] cancel; ended: cancelled; [10] a closing; a dropped; "
               "hook: cannot clean up a of the job: stuck");
}

static void r19_the_failure_of_an_abandoned_call_is_no_news(void **unused)
{
    cancel_at(5);
    expect_run(JOB(ABANDON(SLEEP(10), SAY("failing"), FAIL("no"))),
               "[5] cancel; ended: cancelled; [10] failing");
}

/* Parking and shutdown */

static void cancel_and_go_on(void *unused)
{
    nk_cancel(scene.root);
    say("cancel returned");
}

static void r20_cancel_returns_before_any_step_runs(void **unused)
{
    the("b")->closing = SCRIPT(SLEEP(10));
    sim_after(&scene.sim, 5, cancel_and_go_on, NULL);
    expect_run(JOB(DISPOSE("a"), DISPOSE("b"), CATCH, SLEEP(NK_FOREVER)),
               "[5] cancel returned; caught: cancelled; b closing; [15] b closed; a closed; "
               "ended: cancelled");
}

static void r21_a_drain_waits_for_parked_work_and_no_longer(void **unused)
{
    the("late")->closing = SCRIPT(SLEEP(10));
    drain_at(5, 100);
    expect_run(JOB(ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("late"))),
               "[5] drain; ended: cancelled; [10] late closing; [20] late closed");
    assert_int_equal(scene.sim.now, 20);
}

static void r21_a_deadline_of_nothing_waits_for_nothing(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(1));
    drain_at(5, NK_NO_TIME);
    expect_run(JOB(DISPOSE("a"), SLEEP(NK_FOREVER)),
               "[5] drain; a closing; a dropped; ended: cancelled; "
               "left: cleanup ran out of time; unfinished: the job (a)");
}

static void r21_a_second_drain_cuts_the_first_short(void **unused)
{
    drain_at(5, NK_FOREVER);
    drain_at(50, NK_NO_TIME);
    expect_run(JOB(SHIELD, SLEEP(NK_FOREVER)),
               "[5] drain; [50] drain; ended: cancelled; "
               "left: cleanup ran out of time; unfinished: the job");
}

static void r21_a_second_drain_does_not_extend_the_first(void **unused)
{
    drain_at(5, 10);
    drain_at(10, 100);
    expect_run(JOB(SHIELD, SLEEP(NK_FOREVER)),
               "[5] drain; [10] drain; [15] ended: cancelled; "
               "left: cleanup ran out of time; unfinished: the job");
}

static void r22_expiry_drops_the_remainder_and_names_it(void **unused)
{
    the("b")->closing = SCRIPT(SLEEP(NK_FOREVER));
    drain_at(5, 30);
    expect_run(JOB(DISPOSE("a"), DISPOSE("b"), DISPOSE("c"), SLEEP(NK_FOREVER)),
               "[5] drain; c closed; b closing; [35] b dropped; a dropped; ended: cancelled; "
               "left: cleanup ran out of time; unfinished: the job (b, a)");
}

static void r22_a_job_that_had_failed_keeps_its_error(void **unused)
{
    the("a")->closing = SCRIPT(SLEEP(NK_FOREVER));
    drain_at(5, 30);
    expect_run(JOB(DISPOSE("a"), FAIL("no")),
               "a closing; [5] drain; [35] a dropped; ended: no; "
               "left: cleanup ran out of time; unfinished: the job (a)");
}

static void r22_expiry_names_a_value_that_never_came(void **unused)
{
    drain_at(5, 30);
    expect_run(JOB(ON_VALUE(NK_DISCARD), ABANDON(SLEEP(NK_FOREVER))),
               "[5] drain; ended: cancelled; "
               "[35] left: cleanup ran out of time; unfinished: the job (thing)");
}

static void say_whether_on_loop(nk_job *job)
{
    say("%s the loop", nk_on_loop_thread() ? "on" : "off");
}

static void r23_steps_and_cleanups_know_that_they_must_not_wait(void **unused)
{
    the("a")->closing = SCRIPT(CALL(say_whether_on_loop));
    say_whether_on_loop(NULL);
    expect_run(JOB(DISPOSE("a"), CALL(say_whether_on_loop)),
               "off the loop; on the loop; a closing; on the loop; a closed; done");
    assert_false(nk_on_loop_thread());
}

static void r24_a_poisoned_job_gets_drops_alone_and_others_go_on(void **unused)
{
    expect_run(JOB(DISPOSE("outer"), SPAWN(SLEEP(10), SAY("sibling")), CATCH,
                   RUN(DISPOSE("a"), DISCARD("b"), SPAWN(DISPOSE("inner"), SLEEP(20)), SLEEP(5),
                       PANIC("broken"))),
               "[5] inner dropped; b dropped; a dropped; caught: the job was poisoned: broken; "
               "[10] sibling; outer closed; done");
}

static void r24_a_poisoned_cleanup_does_not_stop_the_stack(void **unused)
{
    the("b")->closing = SCRIPT(PANIC("broken"));
    expect_run(JOB(DISPOSE("a"), DISPOSE("b")),
               "b closing; b dropped; a closed; "
               "ended: cannot clean up b of the job: the job was poisoned: broken");
}

static void poison_root(void *unused)
{
    nk_job_poison(scene.root, nk_errorf(NK_REASON_POISONED, "poisoned"));
}

static void r24_nothing_is_dropped_under_a_worker(void **unused)
{
    sim_after(&scene.sim, 5, poison_root, NULL);
    expect_run(JOB(DISPOSE("a"), RUN(WORK(NULL))), "[10] work stopped; a dropped; ended: poisoned");
}

static void r24_values_in_the_middle_of_a_hand_over_are_dropped(void **unused)
{
    the("x")->closing = SCRIPT(SLEEP(19));
    the("late")->closing = SCRIPT(SLEEP(20));
    sim_after(&scene.sim, 25, poison_root, NULL);
    expect_run(JOB(ON_VALUE(NK_DISCARD), SLOW_HAND_OVER),
               "[1] caught: the wait ran out of time; x closing; [10] late closing; [20] x closed; "
               "[25] late dropped; a dropped; b dropped; ended: poisoned");
}

static void poison_self(nk_job *job)
{
    poison_root(NULL);
}

static void r24_a_poisoned_job_starts_nothing(void **unused)
{
    expect_run(JOB(CALL(poison_self), SPAWN(SAY("not reached")), WORK(NULL)), "ended: poisoned");
}

static void say_panic(const char *message)
{
    say("panic: %s", message);
}

static void r25_the_panic_hook_hears_of_poisoning_before_any_drop(void **unused)
{
    nk_set_panic_hook(say_panic);
    expect_run(JOB(DISPOSE("a"), PANIC("broken")),
               "panic: the job was poisoned: broken; a dropped; "
               "ended: the job was poisoned: broken");
}

static void r25_the_panic_hook_hears_of_expiry(void **unused)
{
    nk_set_panic_hook(say_panic);
    drain_at(5, 10);
    expect_run(JOB(DISPOSE("a"), SHIELD, SLEEP(NK_FOREVER)),
               "[5] drain; [15] panic: cleanup ran out of time; unfinished: the job (a); "
               "a dropped; ended: cancelled; "
               "left: cleanup ran out of time; unfinished: the job (a)");
}

static void panic_again(const char *message)
{
    nk_set_panic_hook(NULL);
    nk_next next = nk_panic(scene.root, "again");
    (void)next;
}

static void r25_a_panic_inside_the_hook_aborts(void **unused)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        nk_set_panic_hook(panic_again);
        scene_run(JOB(PANIC("broken")));
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGABRT);
}

static void r26_the_debug_channel_names_hand_overs_parking_and_late_values(void **unused)
{
    scene.shows_debug = true;
    cancel_at(5);
    expect_run(JOB(RUN(DISCARD("a"), DISCARD("b"), RETURN("a")), RUN(RETURN("c")),
                   ON_VALUE(NK_DISCARD), ABANDON(SLEEP(10), RETURN("late"))),
               "debug: the job handed its value over: 2 conditional cleanups dropped; "
               "[5] cancel; debug: the job was cancelled: its cleanup is parked; "
               "debug: the job ended before a call that it abandoned: the call is parked; "
               "ended: cancelled; [10] debug: the job got a late value: thing; late closed");
}

static void r25_a_panic_hook_that_is_removed_hears_nothing(void **unused)
{
    nk_set_panic_hook(say_panic);
    nk_set_panic_hook(NULL);
    expect_run(JOB(PANIC("broken")), "ended: the job was poisoned: broken");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(r01_drop_runs_once_after_the_cleanup),
        SCENE_TEST(r01_either_half_may_be_missing),
        SCENE_TEST(r02_a_job_that_is_done_runs_only_disposals),
        SCENE_TEST(r02_a_failure_runs_both_kinds),
        SCENE_TEST(r02_a_cancellation_runs_both_kinds),
        SCENE_TEST(r02_the_value_of_a_spawned_job_reaches_nobody),
        SCENE_TEST(r02_a_late_value_without_a_cleanup_reaches_nobody),
        SCENE_TEST(r03_a_discard_does_not_travel_with_the_value),
        SCENE_TEST(r04_a_value_is_registered_as_it_arrives),
        SCENE_TEST(r04_a_cancelled_checkpoint_releases_the_value_first),
        SCENE_TEST(r04_no_value_needs_no_cleanup),
        SCENE_TEST(r04_each_value_of_a_group_is_registered),
        SCENE_TEST(r05_taking_back_is_safe_to_repeat),
        SCENE_TEST(r05_taking_back_is_safe_after_the_cleanup),
        SCENE_TEST(r06_a_shield_keeps_a_commit_and_its_disown_together),
        SCENE_TEST(r07_neither_registering_nor_cleaning_up_needs_memory),
        SCENE_TEST(r07_a_wait_that_could_not_register_does_not_begin),
        SCENE_TEST(r08_an_explicit_close_consumes_the_resource),
        SCENE_TEST(r08_an_explicit_close_outlasts_a_cancellation),
        SCENE_TEST(r09_children_then_the_stack_then_the_outcome),
        SCENE_TEST(r10_discards_that_were_passed_run_in_the_second_pass),
        SCENE_TEST(r11_cancellation_cascades_but_spares_the_uncancellable),
        SCENE_TEST(r11_a_child_of_a_cancelled_job_does_not_begin),
        SCENE_TEST(r11_a_cleanup_outlasts_cancellation_and_deadline),
        SCENE_TEST(r12_a_group_holds_branches_before_and_after_their_stacks),
        SCENE_TEST(r12_a_failing_branch_makes_all_discard),
        SCENE_TEST(r12_a_cancellation_in_the_second_hold_makes_all_discard),
        SCENE_TEST(r12_a_broken_group_stops_a_branch_whose_child_failed),
        SCENE_TEST(r12_after_the_hand_over_the_values_are_the_parents),
        SCENE_TEST(r13_a_late_value_is_released_alongside_the_body),
        SCENE_TEST(r13_a_release_holds_back_what_was_registered_before_it),
        SCENE_TEST(r14_a_late_value_goes_next_on_a_running_stack),
        SCENE_TEST(r15_in_the_second_hold_only_the_branchs_end_waits),
        SCENE_TEST(r15_the_second_pass_waits_for_the_release),
        SCENE_TEST(r16_a_value_that_outlives_its_job_is_released_parked),
        SCENE_TEST(r17_the_value_of_a_call_that_timed_out_waits_for_the_stack),
        SCENE_TEST(r18_a_failed_cleanup_fails_the_job_and_the_rest_still_run),
        SCENE_TEST(r18_failed_cleanups_follow_the_first_error),
        SCENE_TEST(r18_a_group_keeps_the_failed_cleanup_of_every_branch),
        SCENE_TEST(r18_a_cancelled_child_passes_on_its_failed_cleanup),
        SCENE_TEST(r19_the_error_of_a_parked_release_goes_to_the_hook),
        SCENE_TEST(r19_the_failed_cleanup_of_an_abandoned_call_goes_to_the_hook),
        SCENE_TEST(r19_the_failure_of_an_abandoned_call_is_no_news),
        SCENE_TEST(r20_cancel_returns_before_any_step_runs),
        SCENE_TEST(r21_a_drain_waits_for_parked_work_and_no_longer),
        SCENE_TEST(r21_a_deadline_of_nothing_waits_for_nothing),
        SCENE_TEST(r21_a_second_drain_cuts_the_first_short),
        SCENE_TEST(r21_a_second_drain_does_not_extend_the_first),
        SCENE_TEST(r22_expiry_drops_the_remainder_and_names_it),
        SCENE_TEST(r22_a_job_that_had_failed_keeps_its_error),
        SCENE_TEST(r22_expiry_names_a_value_that_never_came),
        SCENE_TEST(r23_steps_and_cleanups_know_that_they_must_not_wait),
        SCENE_TEST(r24_a_poisoned_job_gets_drops_alone_and_others_go_on),
        SCENE_TEST(r24_a_poisoned_cleanup_does_not_stop_the_stack),
        SCENE_TEST(r24_nothing_is_dropped_under_a_worker),
        SCENE_TEST(r24_values_in_the_middle_of_a_hand_over_are_dropped),
        SCENE_TEST(r24_a_poisoned_job_starts_nothing),
        SCENE_TEST(r25_the_panic_hook_hears_of_poisoning_before_any_drop),
        SCENE_TEST(r25_the_panic_hook_hears_of_expiry),
        SCENE_TEST(r25_a_panic_inside_the_hook_aborts),
        SCENE_TEST(r26_the_debug_channel_names_hand_overs_parking_and_late_values),
        SCENE_TEST(r25_a_panic_hook_that_is_removed_hears_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
