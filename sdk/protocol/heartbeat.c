/* Renewing the lease. A missed beat only invites a takeover, so it fails nothing. */
#include "protocol/attempt.h"

#include "base/error.h"
#include "base/memory.h"

enum {
    BEATS_PER_LEASE = 3,
    MIN_INTERVAL_MS = 10,
    RETRY_MS = 500,
    MIN_PATIENCE_MS = 2000,
};

static nk_duration interval(const nk_attempt *self)
{
    return NK_MAX(self->uploader->lease / BEATS_PER_LEASE, MIN_INTERVAL_MS);
}

static nk_step beat, rest, missed;

static nk_next rest(nk_job *job, void *state)
{
    nk_attempt *self = state;
    if (!nk_staging_holds_claim(&self->uploader->entry, self->staging))
        return nk_attempt_lose(job, self);
    return nk_sleep(job, interval(self), beat);
}

static nk_next beat(nk_job *job, void *state)
{
    nk_attempt *self = state;
    if (self->ready)
        return nk_done(job);
    nk_swap renew = {nk_change_heartbeat(), nk_staging_holds_claim, self->staging, true};
    nk_within(job, NK_MAX(interval(self), MIN_PATIENCE_MS));
    nk_catch(job, missed);
    return nk_run(job, nk_entry_swap(&self->uploader->entry, renew), rest);
}

static nk_next missed(nk_job *job, void *state)
{
    nk_error *error = nk_take_error(job);
    if (nk_cancelled(job) || nk_error_kind(error) != NK_UNAVAILABLE)
        return nk_fail(job, error);
    nk_error_free(error);
    return nk_sleep(job, NK_MIN(interval(state), RETRY_MS), beat);
}

nk_job *nk_heartbeat_job(nk_attempt *attempt)
{
    return nk_job_new(rest, attempt);
}
