#include "commit/set_check.h"

#include "base/error.h"
#include "base/memory.h"
#include "commit/evidence.h"

static nk_next fail_if_taken(nk_job *job, nk_store_request *look)
{
    const char *etag = nk_reply_to(look)->object.etag;
    return etag ? nk_fail(job,
                          nk_false_condition(look->call.name, (nk_condition){0}, look->store, etag))
                : nk_done(job);
}

/* Names. A listing shows a thousand at once. Only a look shows a name that cannot be written, on
 * a store that `checks_names`. */

typedef struct surveying {
    nk_members *set;
    nk_store *store;
    const char *leaf; /* For a look. */
    char *name, *cursor;
    nk_store_request request;
} surveying;

static nk_step list_page, check_page;

static nk_next list_page(nk_job *job, void *state)
{
    surveying *self = state;
    nk_call call = {NK_LIST_RECORDS, self->name, .list.cursor = self->cursor};
    return nk_send(job, &self->request, self->store, call, check_page);
}

static nk_next check_page(nk_job *job, void *state)
{
    surveying *self = state;
    const nk_page *page = &nk_reply_to(&self->request)->page;
    for (size_t i = 0; i < page->count; i++)
        if (nk_stands_in_way(self->set, page->items[i].name))
            return nk_fail(job,
                           nk_errorf(NK_REASON_DESTINATION_EXISTS, "\"%s%s\" already exists in %s",
                                     self->name, page->items[i].name, self->store->label));
    if (!nk_set_string(&self->cursor, page->next))
        return nk_fail(job, nk_no_memory());
    return self->cursor ? list_page(job, self) : nk_done(job);
}

static nk_next check_look(nk_job *job, void *state)
{
    return fail_if_taken(job, &((surveying *)state)->request);
}

static nk_next look(nk_job *job, void *state)
{
    surveying *self = state;
    self->name = nk_path_in_set(self->set, self->leaf);
    if (!self->name)
        return nk_fail(job, nk_no_memory());
    return nk_send(job, &self->request, self->store, (nk_call){NK_HEAD, .name = self->name},
                   check_look);
}

static void drop_surveying(void *state)
{
    surveying *self = state;
    nk_request_clear(&self->request);
    nk_free(self->name);
    nk_free(self->cursor);
}

static nk_job *look_at_nth(void *context, size_t index)
{
    const surveying *all = context;
    static const char *const own[] = {NK_GATE_NAME, NK_MANIFEST_NAME};
    size_t count = all->set->count;
    surveying one = {all->set, all->store,
                     .leaf = index < count ? all->set->list[index].name : own[index - count]};
    return nk_job_copy(look, &one, sizeof one, drop_surveying);
}

static nk_next survey(nk_job *job, void *state)
{
    surveying *self = state;
    if (self->store->can.checks_names)
        return nk_run(job, nk_each(self->set->count + 2, NK_MEMBER_LANES, look_at_nth, self), NULL);
    self->name = nk_format("%s/", self->set->prefix);
    return self->name ? list_page(job, self) : nk_fail(job, nk_no_memory());
}

nk_job *nk_check_names_free(nk_members *set, nk_store *store)
{
    return nk_job_copy(survey, &(surveying){set, .store = store}, sizeof(surveying),
                       drop_surveying);
}

/* Staged uploads */

typedef struct checking {
    nk_journal journal;
    json_t *uploads;
    bool looks_at_names;
    json_t *left, *manifest;
    nk_chunk chunk;
    bool *found_open; /* If set, it only looks for an open upload in one chunk. */
} checking;

typedef struct checked_upload {
    const checking *all;
    json_t *upload;
    nk_key_view view;
    nk_store_request request;
} checked_upload;

static nk_step list_parts, look_at_name, check_name;

static nk_next list_parts(nk_job *job, void *state)
{
    checked_upload *self = state;
    nk_error *error = nk_key_init_member(&self->view, &self->all->journal, self->upload);
    if (error)
        return nk_fail(job, error);
    return nk_list_decided_parts(job, &self->request, &self->view, look_at_name);
}

static nk_next look_at_name(nk_job *job, void *state)
{
    checked_upload *self = state;
    const nk_record *record = &self->view.record;
    bool is_listed = nk_answer_to(&self->request) == NK_OK;
    if (self->all->found_open) {
        *self->all->found_open |= is_listed && !nk_may_publish_twice(&self->view);
        return nk_done(job);
    }
    if (!is_listed || nk_parts_differ(&self->request, record))
        return nk_fail(job, nk_errorf(NK_REASON_UPLOAD_LOST, "the store has lost parts of \"%s\"",
                                      record->name));
    if (!self->all->looks_at_names)
        return nk_done(job);
    nk_call call = {NK_HEAD, .name = record->name};
    return nk_send(job, &self->request, self->view.ledger->store, call, check_name);
}

static nk_next check_name(nk_job *job, void *state)
{
    return fail_if_taken(job, &((checked_upload *)state)->request);
}

static void drop_checked_upload(void *state)
{
    checked_upload *self = state;
    nk_request_clear(&self->request);
    nk_key_clear(&self->view);
}

static nk_job *check_upload(const checking *all, json_t *upload)
{
    checked_upload self = {all, .upload = upload};
    return nk_job_copy(list_parts, &self, sizeof self, drop_checked_upload);
}

static nk_job *check_nth(void *context, size_t index)
{
    const checking *all = context;
    return check_upload(all, json_array_get(all->uploads, index));
}

static nk_step check_manifest, follow_link, check_chunk, check_each;

static nk_next check_manifest(nk_job *job, void *state)
{
    checking *self = state;
    return nk_run(job, check_upload(self, self->manifest), follow_link);
}

static nk_next follow_link(nk_job *job, void *state)
{
    checking *self = state;
    if (!self->left)
        return nk_done(job);
    return nk_run(job, nk_follow_link(&self->journal, self->left, &self->chunk), check_chunk);
}

static nk_next check_chunk(nk_job *job, void *state)
{
    checking *self = state;
    self->uploads = self->chunk.uploads;
    self->left = self->found_open ? NULL : self->chunk.previous;
    return check_each(job, self);
}

static nk_next check_each(nk_job *job, void *state)
{
    checking *self = state;
    return nk_run(job, nk_each(json_array_size(self->uploads), NK_MEMBER_LANES, check_nth, self),
                  follow_link);
}

static void drop_checking(void *state)
{
    nk_chunk_clear(&((checking *)state)->chunk);
}

nk_job *nk_check_uploads(const nk_journal *journal, json_t *uploads)
{
    checking self = {*journal, .uploads = uploads};
    return nk_job_copy(check_each, &self, sizeof self, drop_checking);
}

nk_job *nk_check_staged_set(nk_journal journal, json_t *left, json_t *manifest, bool looks_at_names)
{
    checking self = {journal, .looks_at_names = looks_at_names, .left = left, .manifest = manifest};
    return nk_job_copy(check_manifest, &self, sizeof self, drop_checking);
}

nk_job *nk_find_open_upload(nk_journal journal, json_t *link, bool *found)
{
    *found = false;
    checking self = {journal, .left = link, .found_open = found};
    return nk_job_copy(follow_link, &self, sizeof self, drop_checking);
}
