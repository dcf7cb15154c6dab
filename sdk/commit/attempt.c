/* The normal path, in the order of this file:
 *
 *   create, beside which: check the ledger, (abort the key's old upload), (look at the name)
 *     -> claim -> send the parts, with a heartbeat beside them -> check the source and the name
 *     -> (list the upload) -> DECIDE, which is the commit boundary
 *     -> Complete and record the receipt (finish.c)
 *
 * The steps in brackets are often not needed. One small part takes the *short path*, which has no
 * claim and no heartbeat: its decide is the first swap. With a dead owner's checkpoint, adopting
 * its upload takes the place of the create. For nk_stage, a swap that keeps the staging takes the
 * place of the last line, which is left to kept.c. For a set, the upload is its gate, and its
 * members are staged after the gate's part (set_stage.c).
 *
 * Until the decide, any failure or cancellation runs the staging's cleanup (staging.c), which gives
 * the key up and then aborts. From the decide on a cancellation stops only the caller's waiting,
 * and only a withdrawal undoes anything. */
#include "commit/attempt.h"

#include "base/error.h"
#include "base/memory.h"
#include "commit/finish.h"
#include "commit/guard.h"
#include "commit/heartbeat.h"
#include "commit/set_check.h"
#include "commit/set_stage.h"
#include "commit/staging.h"
#include "runtime/overlap.h"
#include "runtime/root.h"

enum {
    /* Stores expire uploads by the day, so a set that is staged faster than this does without a
     * listing of each member's parts. */
    BRIEF_STAGING_MS = 30 * 60 * 1000,
};

typedef struct attempt {
    const nk_upload_options *options;
    nk_key_view *view;
    nk_upload_state *state;
    nk_comparison *comparison;
    nk_transfer transfer;
    nk_store_request request, old_abort;
    nk_job *job; /* The attempt's own, which has the staging's cleanup. */
    nk_staging *staging;
    nk_step *after_look;
    unsigned creates;
    bool is_staged, is_adopted, is_short, has_looked;
    char *replaces;  /* As in the record. */
    nk_members *set; /* NULL for one object. */
    nk_set_staging members;
    nk_millis claimed_at;
    nk_heartbeat heartbeat;
} attempt;

static bool resumes(const nk_store *store, const nk_content *content)
{
    return store->can.resumes && !content->is_stream;
}

static bool may_be_overtaken(const nk_store *store, const nk_upload_options *options)
{
    return nk_may_be_overtaken(store, nk_condition_of(options));
}

bool nk_may_adopt(nk_attempt_input input)
{
    const nk_record *record = &input.view->record;
    const nk_upload_options *options = input.options;
    const nk_store *store = input.view->ledger->store;
    if ((store->can.may_revive && !record->anchor) ||
        (may_be_overtaken(store, options) && !record->replaces))
        return false;
    return resumes(store, input.content) && record->checkpoint &&
           nk_same_destination(options, record) && record->checksum == options->checksum &&
           (uint64_t)record->part_size == options->part_size &&
           (uint64_t)record->size == nk_size_of(input.comparison);
}

/* Of what is staged. False if memory ran out. */
static bool staged_digest(const attempt *self, char digest[NK_DIGEST_TEXT_SIZE])
{
    if (self->set)
        nk_member_digest(self->set, &self->set->manifest, digest);
    return self->set || nk_parts_digest(&self->transfer.parts, digest);
}

static uint64_t staged_size(const attempt *self)
{
    return self->set ? self->set->size : self->transfer.parts.size;
}

/* The record's field, as far as the set is staged. */
static json_t *describe_set(const attempt *self)
{
    const nk_members *set = self->set;
    if (!set)
        return json_null();
    return nk_describe_set((nk_set_fields){set->prefix, (json_int_t)set->count, self->members.left,
                                           .manifest = self->members.manifest},
                           set->size);
}

/* Takes `change`. */
static json_t *with_set(const attempt *self, json_t *change)
{
    return self->set ? nk_change_both(change, json_pack("{so}", "set", describe_set(self)))
                     : change;
}

/* An overwrite does without the right to read its name, unless others are to commit it. */
static nk_next look_failed(nk_job *job, void *state)
{
    attempt *self = state;
    nk_error *error = nk_take_error(job);
    if (!may_be_overtaken(self->transfer.store, self->options) || self->state->keeps ||
        !nk_error_is(error, NK_REASON_ACCESS_DENIED))
        return nk_fail(job, error);
    nk_error_free(error);
    return self->after_look(job, self);
}

/* An overwrite has no condition, and looks only if the look is `needed`, or if the store has more
 * to refuse, such as a folder in the way. */
static nk_next look_at_name(nk_job *job, attempt *self, bool needed, nk_step *then)
{
    nk_store *store = self->transfer.store;
    nk_request_clear(&self->request);
    if (self->options->overwrite && !needed && !store->can.checks_names)
        return then(job, self);
    self->after_look = then;
    nk_catch(job, look_failed);
    return nk_send(job, &self->request, store, (nk_call){NK_HEAD, .name = self->options->name},
                   then);
}

/* `*seen` stays NULL if there was no look. False if memory ran out. */
static bool describe_name(attempt *self, char **seen)
{
    if (!may_be_overtaken(self->transfer.store, self->options) || nk_request_failed(&self->request))
        return true;
    *seen = nk_describe_name(nk_reply_to(&self->request));
    return *seen;
}

static nk_error *check_name(attempt *self)
{
    const char *etag = nk_reply_to(&self->request)->object.etag;
    nk_condition condition = nk_condition_of(self->options);
    if (nk_condition_holds(condition, etag))
        return NULL;
    return nk_false_condition(self->options->name, condition, self->transfer.store, etag);
}

static nk_step prepare, check_ledger, check_guard, abort_old_upload, look_early, check_early,
    create_last, create, created, use_staging;
static nk_step list_predecessor, hash_predecessor, adopt;
static nk_step claim, stage, send_parts, look_beside, check_anchor, stage_members, check_source,
    hold, hold_cancelled, look_last, check_last, set_unsound, check_set_names, list_last,
    check_listed, stop_heartbeat, keep, kept, decide, finish, decide_failed;
static nk_step not_begun, stopped;

/* Getting a new upload */

static bool commits_later(const attempt *self)
{
    return self->is_staged || self->state->keeps;
}

/* Whether it has to note what the name holds before its Create: see must_not_be_overtaken. */
static bool notes_name(const attempt *self)
{
    const nk_transfer *transfer = &self->transfer;
    bool may_resume = transfer->parts.count > 1 && resumes(transfer->store, transfer->content);
    return (commits_later(self) || may_resume) && may_be_overtaken(transfer->store, self->options);
}

/* Then the look at the name comes before Create: it costs nothing, or it spares the name parts that
 * nobody can remove. */
static bool looks_first(const attempt *self)
{
    const nk_capabilities *can = &self->transfer.store->can;
    return can->is_near || can->cannot_abort;
}

/* A claim lets others find the parts, wait for their owner, and take them over. */
static bool needs_no_claim(const attempt *self)
{
    const nk_transfer *transfer = &self->transfer;
    return transfer->parts.count == 1 &&
           transfer->parts.size < transfer->store->limits.short_path_size && !self->set &&
           !self->is_adopted && !commits_later(self) && !self->options->keep_staging;
}

static nk_next prepare(nk_job *job, void *state)
{
    attempt *self = state;
    nk_enter_phase(self->state, job, NK_UPLOAD_CLAIMING);
    nk_error *error =
        nk_transfer_cut(&self->transfer, self->options->part_size, self->options->checksum,
                        self->transfer.store->limits.max_parts);
    if (error || !nk_reserve(job))
        return nk_fail(job, error ? error : nk_no_memory());
    self->job = job;
    self->is_staged = self->state->holding;
    self->is_adopted = self->view->record.state == NK_INCOMPLETE;
    self->is_short = needs_no_claim(self);
    self->transfer.names_anchor = !self->is_adopted;
    if (self->is_adopted)
        return nk_run(job, nk_job_new(check_ledger, self), list_predecessor);
    nk_job *checks = NK_OVERLAP(nk_job_new(check_ledger, self), nk_job_new(abort_old_upload, self),
                                nk_job_new(look_early, self));
    if (looks_first(self) || notes_name(self))
        return nk_run(job, checks, create_last);
    nk_catch(job, not_begun);
    return nk_run(job, NK_OVERLAP(checks, nk_job_new(create, self)), use_staging);
}

static nk_next check_ledger(nk_job *job, void *state)
{
    return nk_prepare_ledger(job, state, ((attempt *)state)->view->ledger, check_guard);
}

static nk_next check_guard(nk_job *job, void *state)
{
    attempt *self = state;
    return nk_run(job, nk_check_guard(self->view->ledger, nk_condition_of(self->options)), NULL);
}

/* The next swap erases the only mention of that upload, whose parts would then stay for ever. */
static nk_next abort_old_upload(nk_job *job, void *state)
{
    attempt *self = state;
    if (!self->view->record.upload_id)
        return nk_done(job);
    return nk_key_send(job, &self->old_abort, self->view, NK_ABORT, NULL);
}

/* For one part, this request would cost about as much as it could save. */
static nk_next look_early(nk_job *job, void *state)
{
    attempt *self = state;
    const nk_transfer *transfer = &self->transfer;
    if (self->set)
        return nk_run(job, nk_check_names_free(self->set, transfer->store), NULL);
    if (transfer->parts.count == 1 && !commits_later(self) && !looks_first(self))
        return nk_done(job);
    return look_at_name(job, self, notes_name(self), check_early);
}

static nk_next check_early(nk_job *job, void *state)
{
    attempt *self = state;
    nk_error *error = describe_name(self, &self->replaces) ? check_name(self) : nk_no_memory();
    return error ? nk_fail(job, error) : nk_done(job);
}

static nk_next create_last(nk_job *job, void *state)
{
    return nk_run(job, nk_job_new(create, state), use_staging);
}

static nk_next create(nk_job *job, void *state)
{
    attempt *self = state;
    nk_create_arguments arguments = {.attributes = self->options->attributes,
                                     .checksum = self->options->checksum};
    return nk_staging_create(job, self->transfer.store, self->options->name, arguments,
                             self->creates++, created);
}

static nk_next created(nk_job *job, void *state)
{
    attempt *self = state;
    nk_staging *staging = nk_value(job);
    if (!staging->upload_id)
        return nk_staging_retry(job, staging, create);
    self->staging = staging;
    nk_staging_hand_over(job, staging, self->job);
    return nk_done(job);
}

/* The rest is a child, so that `stopped` hears of any failure before the staging's cleanup runs. */
static nk_next use_staging(nk_job *job, void *state)
{
    nk_catch(job, stopped);
    return nk_run(job, nk_job_new(claim, state), NULL);
}

/* Or adopting a dead owner's. Its parts serve if their ETags in the store and their digests in this
 * source give the record's checkpoint. The listing also shows that the upload still exists. */

static nk_next list_predecessor(nk_job *job, void *state)
{
    attempt *self = state;
    nk_call call = {NK_LIST_PARTS, self->options->name, self->view->record.upload_id,
                    .list_parts.count = self->transfer.parts.count};
    return nk_send(job, &self->request, self->transfer.store, call, hash_predecessor);
}

static nk_next hash_predecessor(nk_job *job, void *state)
{
    attempt *self = state;
    if (nk_answer_to(&self->request) != NK_OK)
        return nk_run(job, nk_key_depose(self->view), NULL);
    char **etags = nk_reply_to(&self->request)->part_etags.items;
    for (size_t i = 0; i < self->transfer.parts.count; i++) {
        if (nk_checkpoint_has(self->view->record.checkpoint, i)) {
            self->transfer.parts.list[i].etag = etags[i];
            etags[i] = NULL;
        }
    }
    return nk_run(job, nk_hash_acknowledged_parts(&self->transfer), adopt);
}

static nk_next adopt(nk_job *job, void *state)
{
    attempt *self = state;
    json_t *checkpoint = nk_checkpoint_of(&self->transfer.parts);
    if (!checkpoint)
        return nk_fail(job, nk_no_memory());
    bool same = json_equal(checkpoint, self->view->record.checkpoint);
    json_decref(checkpoint);
    nk_parts *parts = &self->transfer.parts;
    parts->anchor = (size_t)self->view->record.anchor;
    if (!same || parts->anchor > parts->count ||
        (parts->anchor && !parts->list[parts->anchor - 1].etag))
        return nk_run(job, nk_key_depose(self->view), NULL);
    if (!nk_set_string(&self->replaces, self->view->record.replaces))
        return nk_fail(job, nk_no_memory());
    self->staging = nk_staging_adopt(job, self->view);
    return self->staging ? use_staging(job, self) : nk_fail(job, nk_no_memory());
}

/* From the claim to the commit */

static json_t *describe_claim(const attempt *self)
{
    const nk_upload_options *options = self->options;
    const nk_transfer *transfer = &self->transfer;
    const nk_staging *staging = self->staging;
    const char *process = self->view->ledger->process;
    return nk_change_claim(&(nk_claim){
        .name = options->name,
        .operation_id = staging->operation_id,
        .upload_id = staging->upload_id,
        .owner = self->view->caller,
        .process = *process ? process : NULL,
        .condition = nk_condition_of(options),
        .attributes = options->attributes_digest,
        .size = transfer->content->is_stream ? -1 : (int64_t)transfer->parts.size,
        .part_size = options->part_size,
        .checksum = options->checksum,
        .replaces = self->replaces,
        .adopted = self->is_adopted ? &transfer->parts : NULL,
        .lease = options->lease,
        .set = describe_set(self),
    });
}

static nk_next claim(nk_job *job, void *state)
{
    attempt *self = state;
    nk_transfer *transfer = &self->transfer;
    nk_staging *staging = self->staging;
    staging->view = self->view;
    staging->part_in_doubt = &transfer->in_doubt;
    staging->members_in_doubt = &self->members.in_doubt;
    if (self->options->keep_staging && resumes(transfer->store, transfer->content))
        staging->kept = &transfer->parts;
    transfer->upload_id = staging->upload_id;
    if (!self->is_short)
        return nk_run(job, nk_key_swap(self->view, (nk_swap){.change = describe_claim(self)}),
                      stage);
    nk_enter_phase(self->state, job, NK_UPLOAD_STAGING);
    return nk_run(job, nk_job_new(send_parts, self), decide);
}

/* The group ends only when both branches have, so no heartbeat is under way at the decide. */
static nk_next stage(nk_job *job, void *state)
{
    attempt *self = state;
    if (!nk_staging_holds_claim(self->view, self->staging))
        return nk_done(job);
    nk_enter_phase(self->state, job, NK_UPLOAD_STAGING);
    self->claimed_at = nk_loop_now(nk_job_loop(job));
    if (self->set)
        self->members = (nk_set_staging){
            self->set, .journal = nk_journal_of(self->view->ledger, &self->view->record)};
    const nk_transfer *transfer = &self->transfer;
    self->heartbeat =
        (nk_heartbeat){self->staging, self->options->lease,
                       .resumable = resumes(transfer->store, transfer->content) ? transfer : NULL};
    nk_job *branches[] = {nk_heartbeat_job(&self->heartbeat), nk_job_new(send_parts, self)};
    return nk_run_all(job, branches, NK_COUNT(branches), self->state->keeps ? keep : decide);
}

/* Some stores ignore If-Match once the object is gone. Only the look sees that, so it must not come
 * a large part's time early. */
static bool may_look_beside(const attempt *self)
{
    const nk_upload_options *options = self->options;
    return !options->overwrite && (!options->if_match || self->is_short) && !self->is_staged &&
           !self->set && !self->transfer.store->can.is_near;
}

static nk_next send_parts(nk_job *job, void *state)
{
    attempt *self = state;
    nk_transfer *transfer = &self->transfer;
    if (may_look_beside(self)) {
        transfer->beside_last = look_beside;
        transfer->context = self;
    }
    return nk_run(job, nk_send_parts(transfer), check_anchor);
}

/* The last look at the name, a round trip early. */
static nk_next look_beside(nk_job *job, void *state)
{
    attempt *self = state;
    self->has_looked = true;
    nk_call call = {NK_HEAD, .name = self->options->name};
    return nk_send(job, &self->request, self->transfer.store, call, NULL);
}

static nk_next check_anchor(nk_job *job, void *state)
{
    attempt *self = state;
    if (self->transfer.store->can.may_revive && !self->transfer.parts.anchor)
        return nk_fail(job, nk_errorf(NK_REASON_UPLOAD_LOST,
                                      "a copy of each part may still arrive, and on this store "
                                      "that could publish the upload twice"));
    if (!self->set)
        return check_source(job, self);
    nk_members_begin_pass(self->set, NK_PHASE_STAGING, self->options->part_size,
                          self->options->checksum);
    if (self->is_adopted)
        return nk_run(job, nk_adopt_journal(&self->members, self->view->caller), stage_members);
    return stage_members(job, self);
}

static nk_next stage_members(nk_job *job, void *state)
{
    return nk_run(job, nk_stage_members(&((attempt *)state)->members), check_source);
}

static nk_next check_source(nk_job *job, void *state)
{
    attempt *self = state;
    nk_enter_phase(self->state, job, NK_UPLOAD_CHECKING);
    return nk_run(job, self->set ? nk_check_members(self->set) : nk_check_source(&self->transfer),
                  hold);
}

static nk_next list_upload(nk_job *job, attempt *self, nk_step *then)
{
    nk_call call = {NK_LIST_PARTS, self->staging->name, .upload_id = self->staging->upload_id};
    return nk_send(job, &self->request, self->transfer.store, call, then);
}

/* A staged upload waits here for nk_op_commit, and then checks its source and its upload again. */
static nk_next hold(nk_job *job, void *state)
{
    attempt *self = state;
    if (!self->is_staged && !*self->state->held_digest)
        return look_last(job, self);
    char digest[NK_DIGEST_TEXT_SIZE];
    nk_error *error =
        staged_digest(self, digest) ? nk_check_as_held(self->state, digest) : nk_no_memory();
    if (error)
        return nk_fail(job, error);
    if (!self->is_staged)
        return look_last(job, self);
    if (!self->state->holding)
        return list_upload(job, self, look_last);
    nk_hold(self->state, job, staged_size(self), digest);
    nk_catch(job, hold_cancelled);
    return nk_sleep(job, NK_FOREVER, check_source);
}

static nk_next hold_cancelled(nk_job *job, void *state)
{
    nk_enter_phase(((attempt *)state)->state, job, NK_UPLOAD_CHECKING);
    return nk_fail(job, nk_take_error(job));
}

/* A write that overlaps the whole call may win. One that ended before the caller asked for this
 * commit must not. */
static bool must_not_be_overtaken(const attempt *self)
{
    return (commits_later(self) || self->is_adopted) &&
           may_be_overtaken(self->transfer.store, self->options);
}

static nk_error *check_not_overtaken(attempt *self)
{
    char *seen = NULL;
    if (!describe_name(self, &seen))
        return nk_no_memory();
    bool unchanged = nk_same(seen, self->replaces);
    nk_free(seen);
    return unchanged ? NULL
                     : nk_errorf(NK_REASON_UPLOAD_LOST,
                                 "\"%s\" may have been written since the upload began, and the "
                                 "store could let that write win",
                                 self->options->name);
}

static nk_next look_last(nk_job *job, void *state)
{
    attempt *self = state;
    if (self->is_staged && nk_answer_to(&self->request) != NK_OK)
        return nk_fail(job, nk_errorf(NK_REASON_UPLOAD_LOST, "the upload is gone from the store"));
    if (self->has_looked)
        return check_last(job, self);
    return look_at_name(job, self, must_not_be_overtaken(self), check_last);
}

static nk_next check_last(nk_job *job, void *state)
{
    attempt *self = state;
    nk_error *error = must_not_be_overtaken(self) ? check_not_overtaken(self) : check_name(self);
    if (error)
        return nk_fail(job, error);
    if (!self->set)
        return list_last(job, self);
    if (!self->is_staged && !self->transfer.store->can.drops_on_write &&
        nk_loop_now(nk_job_loop(job)) - self->claimed_at < BRIEF_STAGING_MS)
        return check_set_names(job, self);
    const nk_set_staging *members = &self->members;
    nk_catch(job, set_unsound);
    return nk_run(job,
                  nk_check_staged_set(members->journal, members->left, members->manifest, false),
                  check_set_names);
}

/* Whoever has taken the key away may have released the journal before a heartbeat could tell. */
static nk_next set_unsound(nk_job *job, void *state)
{
    nk_error *error = nk_take_error(job);
    if (!nk_error_is(error, NK_REASON_LEDGER_DAMAGED))
        return nk_fail(job, error);
    nk_error_free(error);
    return nk_fail(job,
                   nk_errorf(NK_REASON_UPLOAD_LOST, "the journal no longer has what was staged"));
}

static nk_next check_set_names(nk_job *job, void *state)
{
    attempt *self = state;
    return nk_run(job, nk_check_names_free(self->set, self->transfer.store), list_last);
}

/* Such a store may have ended the upload between two parts. From this listing on, the upload is
 * listed for exactly as long as it can be completed. */
static nk_next list_last(nk_job *job, void *state)
{
    attempt *self = state;
    if (!self->transfer.store->can.drops_on_write)
        return stop_heartbeat(job, self);
    return list_upload(job, self, check_listed);
}

static nk_next check_listed(nk_job *job, void *state)
{
    attempt *self = state;
    if (nk_answer_to(&self->request) == NK_OK)
        return stop_heartbeat(job, self);
    return nk_fail(job, nk_errorf(NK_REASON_UPLOAD_LOST,
                                  "the store has dropped the upload, as it does when someone else "
                                  "writes \"%s\"",
                                  self->options->name));
}

static nk_next stop_heartbeat(nk_job *job, void *state)
{
    nk_heartbeat_stop(&((attempt *)state)->heartbeat);
    return nk_done(job);
}

static nk_next keep(nk_job *job, void *state)
{
    attempt *self = state;
    nk_swap swap = {with_set(self, nk_change_keep(&self->transfer.parts)), nk_staging_holds_claim,
                    .context = self->staging};
    return nk_run(job, nk_key_swap(self->view, swap), kept);
}

/* Others may have committed it already. A successor may also have adopted the upload, and given it
 * other content, so it goes by the digest. */
static nk_next kept(nk_job *job, void *state)
{
    attempt *self = state;
    const nk_record *record = &self->view->record;
    nk_enter_phase(self->state, job, NK_UPLOAD_READING);
    char digest[NK_DIGEST_TEXT_SIZE];
    if (!staged_digest(self, digest))
        return nk_fail(job, nk_no_memory());
    if (!nk_same(record->upload_id, self->staging->upload_id) || !nk_same(record->digest, digest))
        return nk_done(job);
    if (!nk_set_string(&self->comparison->operation_id, record->operation_id))
        return nk_fail(job, nk_no_memory());
    self->comparison->same = true;
    return nk_done(job);
}

/* The commit boundary. The shield lasts to the end of this job. */
static nk_next decide(nk_job *job, void *state)
{
    attempt *self = state;
    nk_shield(job);
    nk_enter_phase(self->state, job, NK_UPLOAD_DECIDING);
    json_t *change = nk_change_decide(nk_decider_of(self->view, job), &self->transfer.parts,
                                      must_not_be_overtaken(self) ? self->replaces : NULL);
    nk_swap swap = {with_set(self, change), nk_staging_holds_claim, .context = self->staging};
    if (self->is_short) /* On the record that was read at the start, and no other. */
        swap = (nk_swap){.change = nk_change_both(describe_claim(self), swap.change)};
    nk_catch(job, decide_failed);
    return nk_run(job, nk_key_swap(self->view, swap), finish);
}

static nk_next finish(nk_job *job, void *state)
{
    attempt *self = state;
    if (nk_key_decided_by_caller(self->view)) {
        nk_staging_disown(job, self->staging);
        self->staging = NULL;
    }
    if (!nk_enter_finishing(self->state, job, self->view))
        return nk_done(job);
    nk_tell_progress(self->state->listener, (nk_progress){NK_PHASE_COMMITTING, staged_size(self),
                                                          nk_size_of(self->comparison)});
    nk_finisher owner = {self->state->listener, self->comparison, .is_owner = true,
                         .has_just_staged = true, .needs_an_end = true};
    return nk_run(job, nk_finish(self->view, owner), NULL);
}

/* Failing */

static nk_next decide_failed(nk_job *job, void *state)
{
    attempt *self = state;
    return nk_fail_deciding(self->state, job, self->view);
}

/* A check has failed, or the Create beside it. */
static nk_next not_begun(nk_job *job, void *state)
{
    return ((attempt *)state)->staging ? stopped(job, state) : nk_fail(job, nk_take_error(job));
}

/* A store that has just failed may keep the cleanup waiting too, so the caller is told at once.
 * Other errors wait for the cleanup, after which the key is free again. */
static nk_next stopped(nk_job *job, void *state)
{
    attempt *self = state;
    nk_error *error = nk_take_error(job);
    bool is_undecided = self->state->phase < NK_UPLOAD_DECIDING;
    if (is_undecided)
        nk_enter_phase(self->state, job, NK_UPLOAD_READING);
    bool is_lost = nk_error_is(error, NK_REASON_UPLOAD_LOST);
    if (is_lost && self->staging)
        self->staging->kept = NULL;
    bool may_begin_again = is_lost || nk_error_is(error, NK_REASON_TAKEN_OVER);
    /* Other lanes may have failed in the same way. Any later secondary is a cleanup's. */
    if (may_begin_again && is_undecided)
        nk_error_free(nk_error_take_secondary(error));
    if (may_begin_again || nk_error_is(error, NK_REASON_NEEDS_SOURCE) ||
        nk_error_kind(error) == NK_INVALID_REQUEST || nk_cancelled(job))
        return nk_fail(job, error);
    nk_conclude(self->state->listener, error);
    return nk_done(job);
}

static void drop_attempt(void *state)
{
    attempt *self = state;
    nk_request_clear(&self->request);
    nk_request_clear(&self->old_abort);
    nk_parts_clear(&self->transfer.parts);
    nk_free(self->replaces);
    nk_set_staging_clear(&self->members);
}

nk_job *nk_attempt_job(nk_attempt_input input)
{
    nk_members *set = input.comparison->set;
    attempt self = {input.options,
                    input.view,
                    input.state,
                    input.comparison,
                    .set = set,
                    .transfer = {input.content, input.options->concurrency,
                                 set ? NULL : input.state->listener,
                                 .store = input.view->ledger->store, .name = input.options->name}};
    return nk_job_copy(prepare, &self, sizeof self, drop_attempt);
}
