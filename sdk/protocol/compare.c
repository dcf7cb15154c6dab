/* Whether the source is what a decided record describes. */
#include "protocol/upload.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"

typedef struct comparing {
    nk_uploader *uploader;
    nk_parts parts;
    uint64_t hashed;
} comparing;

typedef struct lane {
    comparing *shared;
    size_t index;
} lane;

static nk_span lane_span(const lane *self)
{
    comparing *shared = self->shared;
    return nk_parts_span(&shared->parts, self->index, &shared->uploader->content.bytes);
}

static nk_error *hash_part(nk_job *job, void *state)
{
    lane *self = state;
    return nk_span_hash(lane_span(self), nk_stop_flag(job), NULL, NULL,
                        &self->shared->parts.list[self->index].digest);
}

static nk_step hash_next, part_hashed;

static nk_next hash_next(nk_job *job, void *state)
{
    lane *self = state;
    if (!nk_parts_take(&self->shared->parts, &self->index))
        return nk_done(job);
    return nk_work(job, hash_part, part_hashed);
}

static nk_next part_hashed(nk_job *job, void *state)
{
    lane *self = state;
    self->shared->hashed += lane_span(self).length;
    nk_uploader_progress(self->shared->uploader, NK_PHASE_COMPARING, self->shared->hashed);
    return hash_next(job, self);
}

static nk_job *new_lane(void *shared)
{
    return nk_job_copy(hash_next, &(lane){.shared = shared}, sizeof(lane), NULL);
}

static nk_step begin, all_hashed, judge;

/* The record's part size, not the caller's: the digest depends on it. */
static nk_next begin(nk_job *job, void *state)
{
    comparing *self = state;
    nk_uploader *uploader = self->uploader;
    const nk_record *record = &uploader->entry.record;
    if (!nk_same(record->name, uploader->name) ||
        (uint64_t)record->size != uploader->content.size) {
        uploader->likeness = NK_OTHER_CONTENT;
        return nk_done(job);
    }
    if (!nk_starts_with(record->digest, NK_DIGEST_PREFIX))
        return nk_fail(job, nk_errorf(NK_LEDGER_DAMAGED,
                                      "its digest, %s, is of a kind that only a newer nk computes",
                                      record->digest));
    if (!nk_parts_init(&self->parts, uploader->content.size, (uint64_t)record->part_size))
        return nk_fail(job, nk_no_memory());
    nk_uploader_progress(uploader, NK_PHASE_COMPARING, 0);
    return nk_run_lanes(job, &self->parts, uploader->concurrency, new_lane, self, all_hashed);
}

static nk_next all_hashed(nk_job *job, void *state)
{
    return nk_work(job, nk_uploader_check_source, judge);
}

static nk_next judge(nk_job *job, void *state)
{
    comparing *self = state;
    char digest[NK_DIGEST_SIZE];
    if (!nk_parts_digest(&self->parts, digest))
        return nk_fail(job, nk_no_memory());
    bool same = nk_same(digest, self->uploader->entry.record.digest);
    self->uploader->likeness = same ? NK_SAME_CONTENT : NK_OTHER_CONTENT;
    return nk_done(job);
}

static void drop_comparing(void *state)
{
    nk_parts_clear(&((comparing *)state)->parts);
}

nk_job *nk_compare_job(nk_uploader *uploader)
{
    comparing self = {.uploader = uploader};
    return nk_job_copy(begin, &self, sizeof self, drop_comparing);
}
