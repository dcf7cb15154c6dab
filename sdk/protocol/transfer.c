/* Between the claim and the decide: sending the parts, and checking that they may be published. */
#include "protocol/attempt.h"

#include "base/error.h"

typedef struct lane {
    nk_attempt *attempt;
    size_t index;
    nk_ask ask;
} lane;

static nk_step send_next, part_sent;

static nk_next send_next(nk_job *job, void *state)
{
    lane *self = state;
    nk_attempt *attempt = self->attempt;
    nk_staging *staging = attempt->staging;
    staging->part_in_doubt |= self->ask.in_doubt;
    if (!nk_parts_take(&attempt->parts, &self->index))
        return nk_done(job);
    nk_call call = {
        NK_SEND_PART,
        staging->name,
        staging->upload_id,
        .part_number = (unsigned)self->index + 1,
        .span = nk_parts_span(&attempt->parts, self->index, &attempt->uploader->content.bytes),
    };
    return nk_run(job, nk_ask_until_answered(&self->ask, staging->backend, call), part_sent);
}

static nk_next part_sent(nk_job *job, void *state)
{
    lane *self = state;
    nk_attempt *attempt = self->attempt;
    nk_reply *reply = &self->ask.call.reply;
    if (reply->answer != NK_OK)
        return nk_attempt_lose(job, attempt);
    attempt->parts.list[self->index] = (nk_part){reply->digest, reply->etag};
    reply->etag = NULL;
    attempt->sent += self->ask.call.span.length;
    nk_uploader_progress(attempt->uploader, NK_PHASE_STAGING, attempt->sent);
    return send_next(job, self);
}

static void drop_lane(void *state)
{
    lane *self = state;
    self->attempt->staging->part_in_doubt |= self->ask.in_doubt;
    nk_ask_clear(&self->ask);
}

static nk_job *new_lane(void *attempt)
{
    return nk_job_copy(send_next, &(lane){.attempt = attempt}, sizeof(lane), drop_lane);
}

static nk_step send_parts, check_source, hold, let_go, hold_cancelled, become_ready;

static nk_next send_parts(nk_job *job, void *state)
{
    nk_attempt *self = state;
    nk_uploader_progress(self->uploader, NK_PHASE_STAGING, 0);
    return nk_run_lanes(job, &self->parts, self->uploader->concurrency, new_lane, self,
                        check_source);
}

static nk_next check_source(nk_job *job, void *state)
{
    return nk_work(job, nk_uploader_check_source, hold);
}

static nk_next hold(nk_job *job, void *state)
{
    nk_attempt *self = state;
    if (!self->uploader->holding)
        return nk_run(job, nk_attempt_check_destination(self), become_ready);
    self->uploader->held = job;
    nk_uploader_progress(self->uploader, NK_PHASE_STAGED, self->sent);
    nk_catch(job, hold_cancelled);
    return nk_sleep(job, NK_FOREVER, let_go);
}

static nk_next let_go(nk_job *job, void *state)
{
    ((nk_attempt *)state)->uploader->held = NULL;
    return check_source(job, state);
}

static nk_next hold_cancelled(nk_job *job, void *state)
{
    ((nk_attempt *)state)->uploader->held = NULL;
    return nk_fail(job, nk_take_error(job));
}

static nk_next become_ready(nk_job *job, void *state)
{
    nk_attempt *self = state;
    self->ready = true;
    nk_wake(self->heartbeat);
    return nk_done(job);
}

nk_job *nk_transfer_job(nk_attempt *attempt)
{
    return nk_job_new(send_parts, attempt);
}
