/* Groups. A branch's discards have to stay armed until it is certain that every value reaches the
 * parent, so the group holds each branch before its stack and again after it. */
#include "runtime/job_private.h"

bool nk_group_holds(const nk_job *branch)
{
    if (branch->role != ROLE_BRANCH || nk_job_failing(branch))
        return false;
    group_stage stage = branch->parent->wait.stage;
    return branch->phase == PHASE_FIRST_HOLD ? stage == GROUP_GATHERING : stage == GROUP_UNWINDING;
}

static group_stage next_stage(const nk_job *job)
{
    group_stage stage = job->wait.stage;
    if (stage == GROUP_HANDED_OVER || stage == GROUP_BROKEN)
        return stage;
    if (!nk_list_empty(&job->finished) || job_hears_cancellation(job))
        return GROUP_BROKEN;
    job_phase hold = stage == GROUP_GATHERING ? PHASE_FIRST_HOLD : PHASE_SECOND_HOLD;
    bool all_held = true;
    NK_EACH (link, &job->children) {
        const nk_job *branch = job_at(link);
        if (branch->role == ROLE_BRANCH && nk_job_failing(branch))
            return GROUP_BROKEN;
        all_held &= branch->role != ROLE_BRANCH || branch->phase == hold;
    }
    if (!all_held)
        return stage;
    return stage == GROUP_GATHERING ? GROUP_UNWINDING : GROUP_HANDED_OVER;
}

static void enter_stage(nk_job *job, group_stage stage)
{
    job->wait.stage = stage;
    NK_EACH (link, &job->children) {
        nk_job *branch = job_at(link);
        if (branch->role != ROLE_BRANCH)
            continue;
        branch->handed_over = stage == GROUP_HANDED_OVER;
        if (stage == GROUP_BROKEN && !branch->uncancellable && !branch->trouble)
            nk_cancel(branch);
        nk_job_schedule(branch);
    }
}

/* The first real failure speaks for the group. Of the others, only failed cleanups are kept. */
static nk_error *collect_errors(nk_job *job)
{
    nk_error *cause = NULL;
    nk_error *secondary = NULL;
    NK_EACH (link, &job->finished) {
        nk_error *error = nk_error_move(&job_at(link)->error);
        secondary = nk_error_chain(secondary, nk_error_take_secondary(error));
        if (error && (!cause || nk_error_is(cause, NK_CANCELLED))) {
            nk_error_free(cause);
            cause = error;
        } else {
            nk_error_free(error);
        }
    }
    return nk_error_chain(cause, secondary);
}

bool nk_group_advance(nk_job *job)
{
    group_stage stage = next_stage(job);
    if (stage != job->wait.stage)
        enter_stage(job, stage);
    NK_EACH (link, &job->children)
        if (job_at(link)->role == ROLE_BRANCH)
            return false;
    job->wait.error = collect_errors(job);
    return true;
}
