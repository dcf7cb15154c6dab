#include "commit/staging.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"

void nk_staging_free(void *resource)
{
    nk_staging *staging = resource;
    if (!staging)
        return;
    nk_request_clear(&staging->request);
    nk_free(staging->name);
    nk_free(staging->attributes);
    nk_free(staging->upload_id);
    nk_free(staging->operation_id);
    nk_free(staging);
}

/* Undoing: give the claim up, abort, and look for a part that has survived the abort. */

static bool is_named(const nk_staging *staging)
{
    const nk_record *record = staging->view ? &staging->view->record : NULL;
    return record && (nk_same(record->upload_id, staging->upload_id) ||
                      nk_same(record->set.gate_id, staging->upload_id));
}

bool nk_staging_holds_claim(const nk_key_view *view, const void *staging)
{
    return is_named(staging) && nk_key_is_staging(view) &&
           nk_same(view->record.owner, view->caller);
}

/* An unanswered claim, or decide without a claim, may still be stored, unless another write takes
 * its place first. */
static bool must_give_up(const nk_key_view *view, const void *staging)
{
    return is_named(staging) ? nk_staging_holds_claim(view, staging) : view->in_doubt;
}

static nk_next send(nk_job *job, nk_staging *staging, nk_verb verb, nk_step *then)
{
    nk_call call = {verb, staging->name, .upload_id = staging->upload_id};
    return nk_send(job, &staging->request, staging->store, call, then);
}

static nk_step give_up, abort_upload, abort_members_again, list_late_parts, abort_again;

/* The swap comes first. Otherwise a delayed decide could land on an upload that is gone. */
static nk_next give_up(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    if (!staging->upload_id)
        return nk_done(job);
    if (!staging->view)
        return abort_upload(job, staging);
    bool keeping = staging->kept && nk_parts_any_acknowledged(staging->kept);
    json_t *change = keeping ? nk_change_leave(staging->kept)
                             : nk_change_give_up(staging->name, staging->upload_id);
    nk_swap swap = {change, must_give_up, .context = staging};
    return nk_run(job, nk_key_swap(staging->view, swap), abort_upload);
}

/* An upload that the record still wants, for a successor or a commit, is left alone. */
static nk_next abort_upload(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    nk_state state = is_named(staging) ? staging->view->record.state : NK_ABORTED;
    if (state != NK_ABORTED && state != NK_CLOSED)
        return nk_done(job);
    if (is_named(staging))
        return nk_key_send(job, &staging->request, staging->view, NK_ABORT, abort_members_again);
    return send(job, staging, NK_ABORT, list_late_parts);
}

/* A part that lands during an Abort can survive it. */
static nk_next abort_members_again(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    const json_t *members = staging->members_in_doubt ? *staging->members_in_doubt : NULL;
    return members ? nk_run(job, nk_abort_uploads(staging->store, members), list_late_parts)
                   : list_late_parts(job, staging);
}

static nk_next list_late_parts(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    if (!staging->part_in_doubt || !*staging->part_in_doubt || staging->store->can.cannot_abort)
        return nk_done(job);
    return send(job, staging, NK_LIST_PARTS, abort_again);
}

static nk_next abort_again(nk_job *job, void *resource)
{
    nk_staging *staging = resource;
    return nk_answer_to(&staging->request) == NK_OK ? send(job, staging, NK_ABORT, NULL)
                                                    : nk_done(job);
}

static const nk_cleanup cleanup = {"the staged parts", give_up, nk_staging_free};

nk_job *nk_staging_undo(nk_staging *staging)
{
    return nk_job_new(give_up, staging);
}

void nk_staging_hand_over(nk_job *job, nk_staging *staging, nk_job *heir)
{
    nk_disown(job, staging);
    nk_register(heir, NK_DISPOSE, &cleanup, staging);
}

void nk_staging_disown(nk_job *job, nk_staging *staging)
{
    nk_disown(job, staging);
    nk_staging_free(staging);
}

/* Creating. Each Create is a job that can be abandoned, so it owns its staging until it returns
 * it. */

typedef struct creating {
    nk_staging *staging;
} creating;

static nk_next take_upload_id(nk_job *job, void *state)
{
    creating *self = state;
    nk_staging *staging = self->staging;
    nk_reply *reply = nk_reply_to(&staging->request);
    staging->upload_id = reply->upload_id;
    reply->upload_id = NULL;
    self->staging = NULL;
    return nk_return(job, staging);
}

static nk_next send_create(nk_job *job, void *state)
{
    nk_staging *staging = ((creating *)state)->staging;
    nk_call call = {NK_CREATE, staging->name,
                    .create = {staging->operation_id, staging->attributes, staging->checksum}};
    return nk_send_once(job, &staging->request, staging->store, call, staging->request.attempts + 1,
                        take_upload_id);
}

static void drop_creating(void *state)
{
    nk_staging_free(((creating *)state)->staging);
}

nk_next nk_staging_create(nk_job *job, nk_store *store, const char *name,
                          nk_create_arguments arguments, unsigned attempts, nk_step *then)
{
    char new_id[NK_ID_SIZE];
    if (!arguments.operation_id) {
        nk_loop_random_id(nk_job_loop(job), new_id);
        arguments.operation_id = new_id;
    }
    creating self = {nk_alloc(sizeof(nk_staging))};
    if (!self.staging || !nk_set_string(&self.staging->name, name) ||
        !nk_set_string(&self.staging->attributes, arguments.attributes) ||
        !nk_set_string(&self.staging->operation_id, arguments.operation_id)) {
        nk_staging_free(self.staging);
        return nk_fail(job, nk_no_memory());
    }
    self.staging->store = store;
    self.staging->checksum = arguments.checksum;
    self.staging->request.attempts = attempts;
    nk_on_value(job, NK_DISPOSE, &cleanup);
    return nk_abandon(job, nk_job_copy(send_create, &self, sizeof self, drop_creating), then);
}

nk_next nk_staging_retry(nk_job *job, nk_staging *staging, nk_step *again)
{
    nk_store_request *request = &staging->request;
    if (nk_answer_to(request) == NK_TRANSIENT && nk_take_retry(request))
        return nk_back_off(job, request, again);
    return nk_fail(job, nk_request_take_error(request));
}

nk_staging *nk_staging_adopt(nk_job *job, nk_key_view *view)
{
    const nk_record *record = &view->record;
    nk_staging *staging = nk_reserve(job) ? nk_alloc(sizeof *staging) : NULL;
    if (!staging || !nk_set_string(&staging->name, record->name) ||
        !nk_set_string(&staging->upload_id, record->upload_id) ||
        !nk_set_string(&staging->operation_id, record->operation_id)) {
        nk_staging_free(staging);
        return NULL;
    }
    staging->store = view->ledger->store;
    staging->view =
        view; /* So the cleanup leaves the upload alone unless the adoption is stored. */
    nk_register(job, NK_DISPOSE, &cleanup, staging);
    return staging;
}
