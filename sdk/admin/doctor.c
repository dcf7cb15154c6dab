/* The store checks what only it knows of, and then each verb is tried. Complete is tried only
 * on a name of nk's own. */
#include "admin/doctor.h"

#include "base/error.h"
#include "base/memory.h"
#include "commit/guard.h"
#include "commit/staging.h"

typedef struct doctor {
    nk_op_body body;
    nk_ledger *ledger;
    nk_checks checks;
    nk_store_request request;
    nk_staging *probe;
    nk_bytes nothing;
    bool may_try_guards; /* The checks that they depend on have passed. */

    /* The trial that is under way. */
    const char *name, *finding;
    nk_step *after_success, *after_failure;
} doctor;

static nk_next succeeded(nk_job *job, void *state)
{
    doctor *self = state;
    nk_checks_pass(&self->checks, self->name, "%s", self->finding);
    return self->after_success ? self->after_success(job, self) : nk_done(job);
}

static const char *remedy(const doctor *self, const nk_error *error)
{
    if (nk_error_is(error, NK_REASON_OUT_OF_DESCRIPTORS))
        return "raise the limit on open files, for example with ulimit -n";
    if (nk_error_is(error, NK_REASON_NEWER_FORMAT))
        return "upgrade nk, and leave what the newer one wrote as it is";
    if (nk_error_is(error, NK_REASON_LEDGER_MISMATCH) ||
        (nk_error_is(error, NK_REASON_LEDGER_DAMAGED) && nk_same(self->name, "ledger")))
        return "give the store its own ledger; or, if this ledger is to serve this store alone, "
               "stop all uploads, move the store's .nk/keys and .nk/sets into it, delete "
               ".nk/format in both places, and run the doctor again";
    return self->ledger->store->kind->remedy(error);
}

static nk_next note_failure(nk_job *job, doctor *self, nk_error *error)
{
    if (nk_cancelled(job) || nk_error_is(error, NK_REASON_OUT_OF_MEMORY))
        return nk_fail(job, error);
    nk_checks_fail(&self->checks, self->name, remedy(self, error), "%s", nk_error_message(error));
    nk_error_free(error);
    self->may_try_guards = false;
    return self->after_failure ? self->after_failure(job, self) : nk_done(job);
}

static nk_next failed(nk_job *job, void *state)
{
    return note_failure(job, state, nk_take_error(job));
}

/* Shapes the coming wait, which is to go on with `succeeded`. */
static void prepare(nk_job *job, doctor *self, const char *name, const char *finding,
                    nk_step *after_success, nk_step *after_failure)
{
    self->name = name;
    self->finding = finding;
    self->after_success = after_success;
    self->after_failure = after_failure;
    nk_catch(job, failed);
}

static nk_next try_call(nk_job *job, doctor *self, nk_call call, const char *name,
                        const char *finding, nk_step *then)
{
    prepare(job, self, name, finding, then, then);
    bool on_records = call.verb == NK_READ || call.verb == NK_LIST_RECORDS;
    return nk_send(job, &self->request, on_records ? self->ledger->records : self->ledger->store,
                   call, succeeded);
}

static nk_call about_probe(const doctor *self, nk_verb verb)
{
    return (nk_call){verb, self->probe->name, .upload_id = self->probe->upload_id};
}

static nk_step examine, examined, read_ledger, list_ledger, prove, pair, paired, look, create,
    created, send_part, list_parts, abort_probe, try_guards, guards_tried;

static nk_next examine(nk_job *job, void *state)
{
    doctor *self = state;
    nk_call call = {NK_EXAMINE, "",
                    .examine = {&self->checks, self->ledger->records == self->ledger->store}};
    prepare(job, self, "endpoint", NULL, NULL, NULL);
    return nk_send(job, &self->request, self->ledger->store, call, examined);
}

static nk_next examined(nk_job *job, void *state)
{
    doctor *self = state;
    return nk_answer_to(&self->request) == NK_OK ? read_ledger(job, self) : nk_done(job);
}

/* No record has this name, and being told so takes a permission of its own on some stores. */
static nk_next read_ledger(nk_job *job, void *state)
{
    return try_call(job, state, (nk_call){NK_READ, .name = NK_KEYS_FOLDER "doctor"}, "read",
                    "records can be read", list_ledger);
}

static nk_next list_ledger(nk_job *job, void *state)
{
    return try_call(job, state, (nk_call){NK_LIST_RECORDS, .name = NK_KEYS_FOLDER}, "list",
                    "records can be listed", prove);
}

static nk_next prove(nk_job *job, void *state)
{
    doctor *self = state;
    prepare(job, self, "conditional_writes", "a write is stored only if its condition holds", pair,
            look);
    return nk_run(job, nk_prove_again(self->ledger), succeeded);
}

static nk_next pair(nk_job *job, void *state)
{
    doctor *self = state;
    bool apart = self->ledger->records != self->ledger->store;
    prepare(job, self, "ledger",
            apart ? "the store and the ledger are paired" : "the store keeps its own records",
            paired, look);
    return nk_run(job, nk_pair_again(self->ledger), succeeded);
}

static nk_next paired(nk_job *job, void *state)
{
    ((doctor *)state)->may_try_guards = true;
    return look(job, state);
}

static nk_next look(nk_job *job, void *state)
{
    const char *name = ((doctor *)state)->ledger->store->kind->probe_name;
    return try_call(job, state, (nk_call){NK_HEAD, .name = name}, "head",
                    "objects can be looked at", create);
}

static nk_next create(nk_job *job, void *state)
{
    doctor *self = state;
    nk_store *store = self->ledger->store;
    prepare(job, self, "create", "an upload can be begun", send_part, NULL);
    return nk_staging_create(job, store, store->kind->probe_name, (nk_create_arguments){0}, 0,
                             created);
}

static nk_next created(nk_job *job, void *state)
{
    doctor *self = state;
    self->probe = nk_value(job);
    if (self->probe->upload_id)
        return succeeded(job, self);
    return note_failure(job, self, nk_request_take_error(&self->probe->request));
}

/* The part is empty, so that nothing is billed if the abort is refused. */
static nk_next send_part(nk_job *job, void *state)
{
    doctor *self = state;
    nk_call call = about_probe(self, NK_SEND_PART);
    call.send_part = (nk_part_arguments){1, .span = {.bytes = &self->nothing}};
    return try_call(job, self, call, "send_part", "a part can be sent", list_parts);
}

static nk_next list_parts(nk_job *job, void *state)
{
    return try_call(job, state, about_probe(state, NK_LIST_PARTS), "list_parts",
                    "parts can be listed", abort_probe);
}

static nk_next abort_probe(nk_job *job, void *state)
{
    doctor *self = state;
    if (self->ledger->store->can.cannot_abort)
        return nk_close(job, self->probe, try_guards);
    prepare(job, self, "abort", "an upload can be aborted", try_guards, NULL);
    return nk_close(job, self->probe, succeeded);
}

static nk_next try_guards(nk_job *job, void *state)
{
    doctor *self = state;
    if (self->ledger->store->can.guards_names || !self->may_try_guards)
        return nk_done(job);
    prepare(job, self, "complete", "an upload is completed only if its condition holds", NULL,
            NULL);
    return nk_run(job, nk_try_guards_again(self->ledger), guards_tried);
}

static nk_next guards_tried(nk_job *job, void *state)
{
    doctor *self = state;
    bool guards_free_name = self->ledger->findings[NK_GUARD_FREE_NAME] == NK_ENFORCED;
    bool guards_etag = self->ledger->findings[NK_GUARD_ETAG] == NK_ENFORCED;
    if (guards_free_name && guards_etag)
        return succeeded(job, self);
    nk_checks_fail(&self->checks, self->name,
                   "upload with --overwrite or --no-ledger, or upgrade the store",
                   "the store ignores %s when it completes an upload, so nk refuses %s",
                   guards_free_name ? "If-Match"
                   : guards_etag    ? "If-None-Match"
                                    : "conditions",
                   guards_free_name ? "one with --if-match"
                   : guards_etag    ? "one that needs its name to be free"
                                    : "one that has any");
    return nk_done(job);
}

static nk_error *verdict(void *body, nk_error **cause, void **checks)
{
    return nk_checks_verdict(&((doctor *)body)->checks, cause, checks);
}

static void free_doctor(void *body)
{
    doctor *self = body;
    nk_request_clear(&self->request);
    nk_checks_clear(&self->checks);
    nk_free(self);
}

nk_error *nk_doctor_new(nk_op_body **body, nk_ledger *ledger)
{
    static const nk_op_kind kind = {"a doctor", NK_RESULT_CHECKS, examine, verdict,
                                    .free = free_doctor};
    doctor *self = nk_alloc(sizeof *self);
    if (!self)
        return nk_no_memory();
    *self = (doctor){{.kind = &kind}, ledger, .nothing = NK_BYTES_INIT};
    *body = &self->body;
    return NULL;
}
