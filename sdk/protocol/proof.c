#include "protocol/proof.h"

#include "base/error.h"

static const char marker_name[] = ".nk/format";
static const char marker_body[] = "{\"format\":1}\n";
static const char impossible_etag[] = "00000000000000000000000000000000";

typedef struct proof {
    nk_backend *backend;
    nk_ask ask, reading;
    nk_ticket turn;
    bool created, both_ways;
} proof;

static nk_next write_marker(nk_job *job, proof *self, const char *if_match, nk_step *then)
{
    nk_call swap = {NK_SWAP, marker_name, .body = marker_body, .condition.if_match = if_match};
    return nk_run(job, nk_ask_until_answered(&self->ask, self->backend, swap), then);
}

static nk_next refuse(nk_job *job, const proof *self, const char *header)
{
    return nk_fail(job, nk_errorf(NK_STORE_UNSUPPORTED,
                                  "%s ignores %s on writes, so it cannot keep a key to one upload",
                                  self->backend->ledger->label, header));
}

static nk_step begin, create, created, replaced, marker_read, rewritten;

/* One at a time, so that a burst of uploads makes one proof. */
static nk_next begin(nk_job *job, void *state)
{
    proof *self = state;
    if (self->backend->proven)
        return nk_done(job);
    return nk_run(job, nk_gate_enter(&self->backend->proving, 1, &self->turn), create);
}

static nk_next create(nk_job *job, void *state)
{
    proof *self = state;
    if (self->backend->proven && !self->both_ways)
        return nk_done(job);
    return write_marker(job, self, NULL, created);
}

static nk_next created(nk_job *job, void *state)
{
    proof *self = state;
    if (nk_ask_answer(&self->ask) == NK_CONDITION_FAILED)
        return write_marker(job, self, impossible_etag, replaced);
    if (self->created)
        return refuse(job, self, "If-None-Match");
    self->created = true;
    return create(job, self);
}

static nk_next replaced(nk_job *job, void *state)
{
    proof *self = state;
    if (nk_ask_answer(&self->ask) != NK_CONDITION_FAILED)
        return refuse(job, self, "If-Match");
    self->backend->proven = true;
    if (!self->both_ways)
        return nk_done(job);
    nk_call read = {NK_READ, .name = marker_name};
    return nk_run(job, nk_ask_until_answered(&self->reading, self->backend, read), marker_read);
}

/* With its own text, which a later release may have written. */
static nk_next marker_read(nk_job *job, void *state)
{
    proof *self = state;
    const nk_reply *marker = &self->reading.call.reply;
    if (marker->answer != NK_OK)
        return rewritten(job, self);
    nk_call swap = {NK_SWAP, marker_name, .body = marker->body, .condition.if_match = marker->etag};
    return nk_run(job, nk_ask_until_answered(&self->ask, self->backend, swap), rewritten);
}

static nk_next rewritten(nk_job *job, void *state)
{
    proof *self = state;
    if (nk_ask_answer(&self->ask) == NK_OK)
        return nk_done(job);
    return nk_fail(job,
                   nk_errorf(NK_STORE_UNSUPPORTED, "%s refuses a write whose condition is true",
                             self->backend->ledger->label));
}

static void drop_proof(void *state)
{
    proof *self = state;
    nk_ask_clear(&self->ask);
    nk_ask_clear(&self->reading);
    nk_ticket_return(&self->turn);
}

nk_job *nk_prove_conditions(nk_backend *backend)
{
    return nk_job_copy(begin, &(proof){.backend = backend}, sizeof(proof), drop_proof);
}

nk_job *nk_prove_conditions_both_ways(nk_backend *backend)
{
    return nk_job_copy(create, &(proof){backend, .both_ways = true}, sizeof(proof), drop_proof);
}
