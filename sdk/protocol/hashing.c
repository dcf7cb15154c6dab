#include "protocol/hashing.h"

#include "protocol/piece.h"
#include "runtime/root.h"

typedef struct hashing {
    nk_uploader *uploader;
    nk_parts *parts;
    uint64_t limit, done;
} hashing;

typedef struct lane {
    hashing *shared;
    nk_piece piece;
} lane;

static nk_error *hash_piece(nk_job *job, void *state)
{
    lane *self = state;
    return nk_span_hash(self->piece.span, nk_stop_flag(job), NULL, NULL,
                        &self->shared->parts->list[self->piece.index].digest);
}

static nk_step fetch, fetched, hashed;

static nk_next fetch(nk_job *job, void *state)
{
    lane *self = state;
    hashing *shared = self->shared;
    nk_piece_clear(&self->piece);
    if (shared->parts->size > shared->limit)
        return nk_done(job);
    return nk_run(job, nk_next_piece(shared->uploader, shared->parts, &self->piece), fetched);
}

static nk_next fetched(nk_job *job, void *state)
{
    lane *self = state;
    return self->piece.span.bytes ? nk_work(job, hash_piece, hashed) : nk_done(job);
}

static nk_next hashed(nk_job *job, void *state)
{
    lane *self = state;
    self->shared->done += self->piece.span.length;
    nk_uploader_progress(self->shared->uploader, NK_PHASE_COMPARING, self->shared->done);
    return fetch(job, self);
}

static void drop_lane(void *state)
{
    nk_piece_clear(&((lane *)state)->piece);
}

static nk_job *new_lane(void *shared)
{
    return nk_job_copy(fetch, &(lane){.shared = shared}, sizeof(lane), drop_lane);
}

static nk_next begin(nk_job *job, void *state)
{
    hashing *self = state;
    nk_uploader_progress(self->uploader, NK_PHASE_COMPARING, 0);
    return nk_run_lanes(job, self->uploader, self->parts, new_lane, self, NULL);
}

nk_job *nk_hash_parts(nk_uploader *uploader, nk_parts *parts, uint64_t limit)
{
    hashing self = {uploader, parts, .limit = limit};
    return nk_job_copy(begin, &self, sizeof self, NULL);
}
