/* From the end of a job's body to its outcome. */
#include "runtime/job_private.h"

bool nk_job_failing(const nk_job *job)
{
    if (job->handed_over)
        return false;
    bool group_broken = job->role == ROLE_BRANCH && job->parent->wait.stage == GROUP_BROKEN;
    return job->error || job->trouble || job->cancelled || group_broken;
}

static bool has_working_children(const nk_job *job)
{
    NK_EACH (link, &job->children)
        if (job_at(link)->role != ROLE_RELEASE)
            return true;
    return false;
}

/* A late value's release holds the place on the stack that the value would have had, so what was
 * registered before it, such as the pool that it came from, outlives it. */
static bool must_wait_for_release(const nk_job *job, const nk_job *registration)
{
    NK_EACH (link, &job->children)
        if (job_at(link)->release.token > registration->release.token)
            return true;
    return false;
}

static void start_cleanup(nk_job *job, nk_job *registration)
{
    job->unwinding = registration;
    nk_job_adopt(job->loop, job, registration, ROLE_RELEASE);
}

/* Returns whether the stack is done. */
static bool run_stack(nk_job *job)
{
    while (!job->unwinding && !nk_list_empty(&job->stack)) {
        nk_job *top = job_at(job->stack.previous);
        if (must_wait_for_release(job, top))
            return false;
        if (top->release.when == NK_DISCARD && !nk_job_failing(job)) {
            nk_unlink(&top->sibling);
            nk_list_append(&job->passed, &top->sibling);
        } else {
            start_cleanup(job, top);
        }
    }
    return !job->unwinding;
}

/* Returns whether the job may end. */
static bool run_second_pass(nk_job *job)
{
    if (run_stack(job) && nk_job_failing(job) && !nk_list_empty(&job->passed))
        start_cleanup(job, job_at(job->passed.next));
    return nk_list_empty(&job->children);
}

static bool phase_is_over(nk_job *job)
{
    switch (job->phase) {
    case PHASE_CHILDREN:
        return !has_working_children(job);
    case PHASE_FIRST_HOLD:
    case PHASE_SECOND_HOLD:
        return !nk_group_holds(job);
    case PHASE_STACK:
        return run_stack(job);
    case PHASE_SECOND_PASS:
        return run_second_pass(job);
    default:
        return false;
    }
}

static void drop_everything(nk_job *job)
{
    nk_job *child = job->wait.child;
    if (child && child->value && job->wait.registration) {
        nk_registration_fill(job->wait.registration, job->loop, child->value);
        nk_list_append(&job->stack, &job->wait.registration->sibling);
        job->wait.registration = NULL;
    }
    while (!nk_list_empty(&job->stack))
        nk_registration_drop(job_at(job->stack.previous));
    for (nk_job *passed; (passed = job_at(nk_list_pop(&job->passed)));) {
        if (job->handed_over)
            nk_job_discard(passed);
        else
            nk_registration_drop(passed);
    }
}

static void forget_discards(nk_job *job)
{
    size_t count = 0;
    for (nk_job *passed; (passed = job_at(nk_list_pop(&job->passed))); count++)
        nk_job_discard(passed);
    if (count > 0)
        nk_job_debug(job, "handed its value over: %zu conditional cleanup%s dropped", count,
                     count == 1 ? "" : "s");
}

static void park_strays(nk_job *job)
{
    NK_EACH (link, &job->strays) {
        nk_job *stray = job_at(link);
        nk_job_debug(job, "ended before a call that it abandoned: the call is parked");
        if (!stray->label)
            nk_set_string(&stray->label, nk_job_label(job));
        nk_job_adopt(job->loop, NULL, stray, ROLE_STRAY);
    }
}

static void settle_outcome(nk_job *job)
{
    if (!job->error && job->cancelled)
        job->error = nk_cancellation();
    if (job->handed_over && !job->poisoned)
        nk_report(job->loop, nk_error_move(&job->trouble));
    job->error = nk_error_chain(job->error, nk_error_move(&job->trouble));
    if (job->error || nk_job_failing(job))
        job->value = NULL;
}

/* A cancellation that was asked for is no news, but a cleanup that failed on the way is. */
static nk_error *take_unexpected_error(nk_job *job)
{
    bool expected = job->role == ROLE_STRAY || nk_error_is(job->error, NK_CANCELLED);
    return expected ? nk_error_take_secondary(job->error) : nk_error_move(&job->error);
}

static void tell_parent(nk_job *job)
{
    nk_job *parent = job->parent;
    switch (job->role) {
    case ROLE_AWAITED:
    case ROLE_BRANCH:
        nk_unlink(&job->sibling);
        nk_list_append(&parent->finished, &job->sibling);
        return;
    case ROLE_ROOT:
        job->root.on_end(job->root.context, job->value, nk_error_move(&job->error));
        break;
    case ROLE_SPAWNED:
        parent->trouble = nk_error_chain(parent->trouble, take_unexpected_error(job));
        break;
    case ROLE_STRAY:
        nk_report(job->loop, take_unexpected_error(job));
        nk_release_late_value(job);
        break;
    case ROLE_RELEASE:
        nk_release_ended(job);
        return;
    }
    nk_job_discard(job);
}

static void end_job(nk_job *job)
{
    job->phase = PHASE_ENDED;
    nk_unlink(&job->turn.link);
    nk_loop_disarm(job->loop, &job->timer);
    nk_job_discard(job->wait.registration);
    nk_job_discard(job->spare);
    nk_error_free(job->wait.error);
    nk_job_free_finished(job);
    forget_discards(job);
    park_strays(job);
    settle_outcome(job);
    if (job->parent)
        nk_job_schedule(job->parent);
    tell_parent(job);
}

void nk_unwind_advance(nk_job *job)
{
    if (job->role == ROLE_BRANCH)
        nk_job_schedule(job->parent);
    if (job->poisoned) {
        if (job->working || !nk_list_empty(&job->children))
            return;
        drop_everything(job);
        end_job(job);
        return;
    }
    while (phase_is_over(job)) {
        if (job->phase == PHASE_SECOND_PASS) {
            end_job(job);
            return;
        }
        job->phase++;
    }
}
