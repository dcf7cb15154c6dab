#include "protocol/staging.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"

static void free_staging(void *resource)
{
    nk_staging *staging = resource;
    if (!staging)
        return;
    nk_ask_clear(&staging->ask);
    nk_free(staging->name);
    nk_free(staging->attributes);
    nk_free(staging->upload_id);
    nk_free(staging->operation_id);
    nk_free(staging);
}

/* Creating */

typedef struct creating {
    nk_staging *staging;
    nk_checksum checksum;
    unsigned attempt;
} creating;

static nk_step create, created;

static nk_next create(nk_job *job, void *state)
{
    const creating *self = state;
    nk_staging *staging = self->staging;
    char operation_id[NK_ID_SIZE];
    nk_loop_random_id(nk_job_loop(job), operation_id);
    if (!nk_set_string(&staging->operation_id, operation_id))
        return nk_fail(job, nk_no_memory());
    nk_call call = {NK_CREATE, staging->name, .operation_id = staging->operation_id,
                    .attributes = staging->attributes, .checksum = self->checksum};
    return nk_run(job, nk_ask_once(&staging->ask, staging->backend, call, self->attempt), created);
}

static nk_next created(nk_job *job, void *state)
{
    creating *self = state;
    nk_staging *staging = self->staging;
    if (nk_ask_failed(&staging->ask))
        return nk_fail(job, nk_ask_take_error(&staging->ask, self->attempt));
    staging->upload_id = staging->ask.call.reply.upload_id;
    staging->ask.call.reply.upload_id = NULL;
    self->staging = NULL;
    return nk_return(job, staging);
}

static void drop_creating(void *state)
{
    free_staging(((creating *)state)->staging);
}

nk_job *nk_staging_create(nk_backend *backend, nk_call call, unsigned attempt)
{
    creating self = {nk_alloc(sizeof(nk_staging)), call.checksum, attempt};
    if (!self.staging || !nk_set_string(&self.staging->name, call.name) ||
        !nk_set_string(&self.staging->attributes, call.attributes)) {
        free_staging(self.staging);
        return NULL;
    }
    self.staging->backend = backend;
    return nk_job_copy(create, &self, sizeof self, drop_creating);
}

nk_staging *nk_staging_adopt(const nk_entry *entry)
{
    const nk_record *record = &entry->record;
    nk_staging *staging = nk_alloc(sizeof *staging);
    if (!staging || !nk_set_string(&staging->name, record->name) ||
        !nk_set_string(&staging->upload_id, record->upload_id) ||
        !nk_set_string(&staging->operation_id, record->operation_id)) {
        free_staging(staging);
        return NULL;
    }
    staging->backend = entry->backend;
    return staging;
}

/* Undoing */

static bool is_named(const nk_staging *staging)
{
    return staging->entry && nk_same(staging->entry->record.upload_id, staging->upload_id);
}

bool nk_staging_holds_claim(const nk_entry *entry, const void *staging)
{
    const nk_staging *self = staging;
    return is_named(self) && entry->record.state == NK_INCOMPLETE &&
           nk_same(entry->record.owner, self->owner);
}

/* An unanswered claim may still be stored, unless another write takes its place first. */
static bool must_give_up(const nk_entry *entry, const void *staging)
{
    return is_named(staging) ? nk_staging_holds_claim(entry, staging) : entry->in_doubt;
}

static nk_next ask(nk_job *job, nk_staging *staging, nk_verb verb, nk_step *then)
{
    nk_call call = {verb, staging->name, .upload_id = staging->upload_id};
    return nk_run(job, nk_ask_until_answered(&staging->ask, staging->backend, call), then);
}

static nk_step give_up, abort_upload, aborted, parts_listed;

/* The swap comes first. Otherwise a delayed decide could land on an upload that is gone. */
static nk_next give_up(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    if (!staging->entry)
        return abort_upload(job, staging);
    bool keeping = staging->kept && nk_parts_any_acknowledged(staging->kept);
    json_t *change = keeping ? nk_change_leave(staging->kept)
                             : nk_change_give_up(staging->name, staging->upload_id);
    nk_swap swap = {change, must_give_up, .context = staging};
    return nk_run(job, nk_entry_swap(staging->entry, swap), abort_upload);
}

static nk_next abort_upload(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    if (is_named(staging)) {
        nk_state state = staging->entry->record.state;
        if (state != NK_ABORTED && state != NK_CLOSED)
            return nk_done(job);
    }
    return ask(job, staging, NK_ABORT, aborted);
}

/* A part that lands during an Abort can survive it. */
static nk_next aborted(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    bool in_doubt = staging->part_in_doubt && *staging->part_in_doubt;
    return in_doubt ? ask(job, staging, NK_LIST_PARTS, parts_listed) : nk_done(job);
}

static nk_next parts_listed(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    return nk_ask_answer(&staging->ask) == NK_OK ? ask(job, staging, NK_ABORT, NULL) : nk_done(job);
}

const nk_cleanup nk_staging_cleanup = {"the staged parts", give_up, free_staging};
