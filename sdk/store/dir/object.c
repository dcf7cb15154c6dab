/* Publishing an upload, and telling afterwards whether that happened. */
#include "store/dir/lock.h"
#include "store/dir/upload.h"

typedef struct object {
    nk_entry entry;
    bool exists;
    char etag[NK_FILE_ETAG_SIZE];
} object;

static void close_object(object *found)
{
    nk_entry_close(&found->entry);
}

#define SCOPED_OBJECT(name)                                                                        \
    __attribute__((cleanup(close_object))) object name = {.entry.folder = -1}

static nk_error *find_object(object *found, const nk_attempt *attempt)
{
    struct statx status = {0};
    nk_error *error =
        nk_entry_open(&found->entry, attempt->tree, attempt->call->name, NK_WALK_ONLY);
    if (!error)
        error = nk_entry_stat(&found->entry, &status);
    found->exists = status.stx_mode != 0;
    nk_file_etag(&status, found->etag);
    return error;
}

/* Answers for an upload that another call published. That call may not live to sync its rename. */
static nk_error *vouch_for(const nk_staging *upload, nk_attempt *attempt)
{
    NK_SCOPED_ENTRY(entry);
    nk_error *error = nk_entry_open(&entry, attempt->tree, attempt->call->name, NK_WALK_ONLY);
    if (nk_error_is(error, NK_INVALID_NAME))
        nk_error_free(nk_error_move(&error)); /* Its folder has since been replaced. */
    else if (!error)
        error = nk_entry_sync_folder(&entry);
    if (!error)
        error = nk_entry_sync_folder(&upload->data);
    return error ? error : nk_attempt_succeed(attempt, upload->etag);
}

static nk_error *publish(nk_staging *upload, nk_attempt *attempt)
{
    const nk_call *call = attempt->call;
    NK_SCOPED_LOCK(lock);
    SCOPED_OBJECT(target);
    /* An overwrite locks too, or it could slip between another's check and rename. */
    nk_error *error = nk_may_replace(call->condition) ? nk_lock_take(&lock, attempt) : NULL;
    if (!error)
        error = find_object(&target, attempt);
    if (error)
        return error;
    if (!nk_condition_holds(call->condition, target.exists ? target.etag : NULL))
        return nk_attempt_answer(attempt, NK_CONDITION_FAILED);

    error = nk_staging_seal(upload, attempt);
    if (!error)
        error = nk_entry_open(&target.entry, attempt->tree, call->name, NK_WALK_AND_PERSIST);
    if (!error)
        error = nk_attempt_install(attempt, &upload->data, &target.entry, upload->etag);
    /* Data that came back after a power cut could be published twice. */
    if (!error && call->reply.answer == NK_OK)
        error = nk_entry_sync_folder(&upload->data);
    return error;
}

nk_error *nk_dir_complete(nk_attempt *attempt)
{
    NK_SCOPED_STAGING(upload);
    nk_error *error = nk_staging_open(&upload, attempt);
    if (error)
        return error;
    if (upload.state == NK_STAGING_OPEN) {
        error = publish(&upload, attempt);
        if (attempt->in_doubt)
            return error;
        /* What stood in the way may have been another Complete of this very upload. */
        nk_error *unknown = nk_staging_refresh(&upload);
        if (unknown || upload.state == NK_STAGING_OPEN)
            return nk_error_chain(unknown, error);
        nk_error_free(error);
    }
    if (upload.state == NK_STAGING_GONE)
        return nk_attempt_answer(attempt, NK_MISSING);
    attempt->in_doubt = true;
    return vouch_for(&upload, attempt);
}

nk_error *nk_dir_head(nk_attempt *attempt)
{
    nk_call *call = attempt->call;
    SCOPED_OBJECT(found);
    NK_SCOPED_STAGING(upload);
    /* The object first: if it is this upload's, the evidence is there by now. */
    nk_error *error = find_object(&found, attempt);
    if (!error && found.exists && call->upload_id)
        error = nk_staging_open(&upload, attempt);
    if (error)
        return error;
    call->reply.ours = upload.state == NK_STAGING_PUBLISHED && nk_same(upload.etag, found.etag);
    if (call->reply.ours)
        return vouch_for(&upload, attempt);

    error = nk_entry_check_writable(&found.entry);
    if (error)
        return error;
    return found.exists ? nk_attempt_succeed(attempt, found.etag)
                        : nk_attempt_answer(attempt, NK_MISSING);
}

nk_error *nk_dir_find_version(nk_attempt *attempt)
{
    NK_SCOPED_STAGING(upload);
    nk_error *error = nk_staging_open(&upload, attempt);
    if (error)
        return error;
    return upload.state == NK_STAGING_PUBLISHED ? vouch_for(&upload, attempt)
                                                : nk_attempt_answer(attempt, NK_MISSING);
}
