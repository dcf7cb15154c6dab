/* Taking over the parts of an upload whose lease has run out. */
#include "protocol/attempt.h"

#include "base/error.h"
#include "base/memory.h"
#include "protocol/checkpoint.h"
#include "protocol/hashing.h"

static bool both_absent_or_same(const char *a, const char *b)
{
    return a == b || nk_same(a, b);
}

bool nk_uploader_resumes(const nk_uploader *uploader)
{
    return uploader->entry.backend->store->resumes && !uploader->content.is_stream;
}

bool nk_uploader_may_adopt(const nk_uploader *uploader)
{
    const nk_record *record = &uploader->entry.record;
    return nk_uploader_resumes(uploader) && record->checkpoint &&
           nk_same(record->name, uploader->name) &&
           record->condition.overwrite == uploader->overwrite &&
           both_absent_or_same(record->condition.if_match, uploader->if_match) &&
           both_absent_or_same(record->attributes, uploader->attributes_digest) &&
           record->checksum == uploader->checksum &&
           (uint64_t)record->part_size == uploader->part_size &&
           (uint64_t)record->size == uploader->content.size;
}

static nk_step list_parts, listed, hashed;

static nk_next list_parts(nk_job *job, void *state)
{
    nk_attempt *self = state;
    const nk_entry *entry = &self->uploader->entry;
    nk_call call = nk_entry_call(entry, NK_PART_ETAGS);
    call.part_count = self->parts.count;
    return nk_run(job, nk_ask_until_answered(&self->ask, entry->backend, call), listed);
}

static nk_next listed(nk_job *job, void *state)
{
    nk_attempt *self = state;
    nk_reply *reply = &self->ask.call.reply;
    if (reply->answer != NK_OK)
        return nk_done(job);
    for (size_t i = 0; i < self->parts.count; i++) {
        if (nk_checkpoint_has(self->uploader->entry.record.checkpoint, i)) {
            self->parts.list[i].etag = reply->part_etags[i];
            reply->part_etags[i] = NULL;
        }
    }
    nk_parts_rewind(&self->parts, true);
    return nk_run(job, nk_hash_parts(self->uploader, &self->parts, UINT64_MAX), hashed);
}

static nk_next hashed(nk_job *job, void *state)
{
    nk_attempt *self = state;
    json_t *checkpoint = nk_checkpoint_of(&self->parts);
    if (!checkpoint)
        return nk_fail(job, nk_no_memory());
    self->adopting = json_equal(checkpoint, self->uploader->entry.record.checkpoint);
    json_decref(checkpoint);
    return nk_done(job);
}

nk_job *nk_check_predecessor_job(nk_attempt *attempt)
{
    return nk_job_new(list_parts, attempt);
}
