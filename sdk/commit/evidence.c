#include "commit/evidence.h"

#include "base/error.h"
#include "base/memory.h"

typedef struct gathering {
    nk_key_view *view;
    nk_findings *findings;
    bool wants_versions;
    nk_store_request request;
} gathering;

void nk_accept_evidence(nk_key_view *view, nk_object *object)
{
    nk_key_drop_evidence(view);
    view->published = (nk_object){object->etag, .version_id = object->version_id};
    object->etag = object->version_id = NULL;
}

nk_next nk_list_decided_parts(nk_job *job, nk_store_request *listing, const nk_key_view *view,
                              nk_step *then)
{
    const nk_record *record = &view->record;
    nk_store *store = view->ledger->store;
    bool may_lose_one = store->can.resumes && !store->can.drops_on_write;
    nk_call call = {NK_LIST_PARTS, record->name, record->upload_id,
                    .list_parts.count = may_lose_one ? nk_record_part_count(record) : 0};
    return nk_send(job, listing, store, call, then);
}

static bool shows_part(const nk_store_request *listing, const nk_record *record, size_t index)
{
    return nk_same(listing->call.reply.part_etags.items[index], nk_record_part_etag(record, index));
}

bool nk_shows_upload(const nk_store_request *listing, const nk_record *record)
{
    if (nk_answer_to(listing) != NK_OK)
        return false;
    return !listing->store->can.may_revive || !record->anchor ||
           shows_part(listing, record, (size_t)record->anchor - 1);
}

bool nk_parts_differ(const nk_store_request *listing, const nk_record *record)
{
    for (size_t i = 0; i < listing->call.reply.part_etags.count; i++)
        if (!shows_part(listing, record, i))
            return true;
    return false;
}

nk_error *nk_why_not_completed(nk_store_request *completion, const char *name)
{
    if (nk_request_failed(completion))
        return nk_request_take_error(completion);
    return nk_errorf(NK_REASON_COMMIT_REFUSED,
                     "%s keeps refusing to complete \"%s\", though nothing stands in the way",
                     completion->store->label, name);
}

bool nk_may_publish_twice(const nk_key_view *view)
{
    return view->ledger->store->can.repeats_empty && view->record.content.size == 0;
}

nk_error *nk_why_not_sent_again(const char *name)
{
    return nk_errorf(NK_REASON_INDETERMINATE,
                     "a request to publish \"%s\" may still be under way, and since that is empty, "
                     "the store would apply a second one too",
                     name);
}

void nk_findings_clear(nk_findings *findings)
{
    nk_free(findings->etag);
    nk_error_free(findings->no_versions);
}

static nk_reply *read_reply(gathering *self)
{
    nk_reply *reply = nk_reply_to(&self->request);
    self->findings->store_time = NK_MAX(self->findings->store_time, reply->store_time);
    return reply;
}

static nk_step list_upload, listed, look, looked, look_refused, find_version, version_found;

/* The listing comes before the look. The other way round, a Complete that lands between the two
 * would make a published object look lost. */
static nk_next list_upload(nk_job *job, void *state)
{
    gathering *self = state;
    const nk_record *record = &self->view->record;
    nk_store *store = self->view->ledger->store;
    nk_call call = {NK_LIST_PARTS, record->name, .upload_id = record->upload_id};
    if (record->obstacle && store->can.resumes)
        call.list_parts.count = nk_record_part_count(record);
    else if (store->can.may_revive)
        call.list_parts.count = (size_t)record->anchor;
    return nk_send(job, &self->request, store, call, listed);
}

static nk_next listed(nk_job *job, void *state)
{
    gathering *self = state;
    const nk_record *record = &self->view->record;
    self->findings->listed = nk_shows_upload(&self->request, record);
    self->findings->parts_differ = nk_parts_differ(&self->request, record);
    read_reply(self);
    self->wants_versions = !self->findings->listed;
    return look(job, self);
}

static nk_next look(nk_job *job, void *state)
{
    gathering *self = state;
    nk_catch(job, look_refused);
    return nk_key_send(job, &self->request, self->view, NK_HEAD, looked);
}

static nk_next looked(nk_job *job, void *state)
{
    gathering *self = state;
    nk_object *object = &read_reply(self)->object;
    self->findings->name_is_taken = !nk_condition_holds(self->view->record.condition, object->etag);
    if (!nk_set_string(&self->findings->etag, object->etag))
        return nk_fail(job, nk_no_memory());
    if (!object->ours)
        return find_version(job, self);
    nk_accept_evidence(self->view, object);
    return nk_done(job);
}

static nk_next look_refused(nk_job *job, void *state)
{
    gathering *self = state;
    nk_error *error = nk_take_error(job);
    /* An object that nk cannot read may be ours, but not while the upload is listed. */
    bool is_foreign = nk_reply_to(&self->request)->is_locked_out && !self->wants_versions;
    if (nk_cancelled(job) || !(is_foreign || nk_error_is(error, NK_REASON_INVALID_NAME)))
        return nk_fail(job, error);
    nk_error_free(error);
    nk_condition condition = self->view->record.condition;
    self->findings->name_is_taken = !is_foreign || !(condition.overwrite || condition.if_match);
    return find_version(job, self);
}

static nk_next find_version(nk_job *job, void *state)
{
    gathering *self = state;
    if (!self->wants_versions)
        return nk_done(job);
    return nk_key_send(job, &self->request, self->view, NK_FIND_VERSION, version_found);
}

static nk_next version_found(nk_job *job, void *state)
{
    gathering *self = state;
    nk_reply *reply = read_reply(self);
    if (reply->answer == NK_OK)
        nk_accept_evidence(self->view, &reply->object);
    nk_error_free(self->findings->no_versions);
    self->findings->no_versions = nk_error_move(&reply->error);
    return nk_done(job);
}

static void drop_gathering(void *state)
{
    nk_request_clear(&((gathering *)state)->request);
}

nk_job *nk_look_for_object(nk_key_view *view, nk_findings *findings)
{
    return nk_job_copy(look, &(gathering){view, .findings = findings}, sizeof(gathering),
                       drop_gathering);
}

nk_job *nk_gather_evidence(nk_key_view *view, nk_findings *findings)
{
    return nk_job_copy(list_upload, &(gathering){view, .findings = findings}, sizeof(gathering),
                       drop_gathering);
}
