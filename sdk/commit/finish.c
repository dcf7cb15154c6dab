/* The normal path is Complete, and then a swap that records the receipt. Each Complete is sent
 * under a ticket in the record. The owner has one from its decide, and anyone else looks first.
 *
 * Without a plain success, the finisher gathers evidence (evidence.c) and judges:
 *
 *   the object is ours                             -> record it
 *   the upload is there, and nothing is in the way -> send Complete
 *   a part is wrong, and this call has the source  -> repair (compare.c), and send Complete
 *   something that waiting will not cure           -> return the ticket, and withdraw (withdraw.c)
 *
 * If other tickets prevent the withdrawal, the job fails, and says from when it can do better.
 *
 * For a set, all this is about its gate. A swap then opens the set, set_finish.c publishes the
 * rest, and the receipt is its manifest's. */
#include "commit/finish.h"

#include "base/error.h"
#include "base/memory.h"
#include "commit/set_finish.h"
#include "commit/staging.h"
#include "commit/withdraw.h"
#include "runtime/root.h"

#include <string.h>

typedef enum obstacle {
    NO_OBSTACLE, /* Another try, or another caller, may finish the commit. */
    NAME_TAKEN,
    UPLOAD_GONE,
    UPLOAD_DEAD,
    PARTS_LOST,
    UNANSWERED, /* A Complete is, and another could publish twice. */
    COMPLETE_REFUSED,
} obstacle;

/* Only a Complete shows these, so the record notes them for later finishers. */
static const char *const notes[] = {
    [UPLOAD_DEAD] = "dead", [PARTS_LOST] = "parts_lost", [COMPLETE_REFUSED] = NULL};

typedef struct ticket {
    char id[NK_ID_SIZE];
    nk_millis date;
    bool held;     /* Completes may be sent under it. */
    bool in_doubt; /* One of them may have published, or may yet. */
} ticket;

typedef struct finishing {
    nk_decision commit;
    nk_finisher finisher;
    ticket ticket;
    nk_parts parts;
    nk_store_request completion, request;
    bool answer_unjudged; /* That of `completion`. */
    char *etag_before;    /* What the name held before a Complete that succeeded. */
    unsigned repairs;
    nk_comparison *source; /* The finisher's, or `gate`. May be NULL. */

    /* For a set. */
    nk_content gate_content;
    nk_comparison gate;
    bool is_stuck;

    obstacle obstacle;
    nk_error *failure; /* The store's own words, where they say more than the obstacle. */
    nk_step *after_return;
} finishing;

static nk_step begin, gather_evidence, judge, take_ticket, ticket_taken, tickets_awaited, complete,
    completed, record_commit, record_failed, record_again, tidy, repair, repair_failed,
    return_ticket, try_create, withdraw, withdraw_failed, after_withdraw, report;
static nk_step open_set, publish_set, set_ended, set_failed;

/* For a commit that is no longer open. */
static nk_next leave(nk_job *job, finishing *self)
{
    const nk_key_view *view = self->commit.view;
    const nk_record *record = &view->record;
    if (view->published.etag && !nk_is_at_gate(record))
        return record_commit(job, self);
    if (nk_key_is_committing(view, self->commit.operation_id))
        return record->set.is_open ? publish_set(job, self) : open_set(job, self);
    if (record->state == NK_RETIRED && record->set.prefix)
        return nk_key_send(job, &self->request, view, NK_ABORT, NULL);
    return nk_done(job);
}

static nk_next return_ticket_then(nk_job *job, finishing *self, nk_step *then)
{
    self->after_return = then;
    return return_ticket(job, self);
}

/* The normal path */

static nk_next begin(nk_job *job, void *state)
{
    finishing *self = state;
    nk_key_view *view = self->commit.view;
    if (!nk_set_string(&self->commit.operation_id, view->record.operation_id))
        return nk_fail(job, nk_no_memory());
    self->commit.own_ticket = self->ticket.id;
    self->commit.patient_until =
        self->finisher.never_waits ? 0 : view->written_by + view->record.lease;
    if (view->record.set.is_open)
        return publish_set(job, self);
    self->source = self->finisher.source;
    if (view->record.set.prefix) {
        self->gate_content = nk_gate_content();
        self->gate = (nk_comparison){&self->gate_content, .concurrency = 1, .is_gate = true};
        self->source = &self->gate;
    }
    if (!self->finisher.is_owner || !nk_ticket_is_out(&view->record, view->caller))
        return nk_run(job, nk_look_for_object(view, &self->commit.findings), gather_evidence);
    memcpy(self->ticket.id, view->caller, NK_ID_SIZE);
    self->ticket.date = json_integer_value(json_object_get(view->record.tickets, view->caller));
    self->ticket.held = true;
    return complete(job, self);
}

/* No look shows a write that was deleted again, and the store could let that deletion win over an
 * overwrite. Such a store refuses a Complete that asks for a free name. */
static nk_condition condition_of(const nk_decision *commit)
{
    const nk_record *record = &commit->view->record;
    bool seems_untouched = nk_same(record->replaces, NK_REPLACES_NOTHING) && !commit->findings.etag;
    return seems_untouched ? (nk_condition){0} : record->condition;
}

static nk_next complete(nk_job *job, void *state)
{
    finishing *self = state;
    const nk_key_view *view = self->commit.view;
    const nk_record *record = &view->record;
    if (!nk_commit_is_open(&self->commit))
        return leave(job, self);
    if (self->ticket.in_doubt && nk_may_publish_twice(view))
        self->ticket.held = false;
    if (!self->ticket.held)
        return take_ticket(job, self);
    if (!nk_record_parts(record, &self->parts))
        return nk_fail(job, nk_no_memory());
    nk_call call = {NK_COMPLETE, record->name, record->upload_id, self->ticket.date,
                    .complete = {self->parts.list, self->parts.count, record->checksum,
                                 condition_of(&self->commit)}};
    return nk_send_once(job, &self->completion, view->ledger->store, call,
                        self->completion.attempts + 1, completed);
}

/* Ceph says 200 for an upload that is gone, if the name holds the same bytes from anyone. Only an
 * owner that has just staged the upload and checked the name can take a 200 at its word, and not
 * for a gate, since any rival's has the same bytes. */
static nk_next completed(nk_job *job, void *state)
{
    finishing *self = state;
    nk_key_view *view = self->commit.view;
    bool succeeded = nk_answer_to(&self->completion) == NK_OK;
    self->ticket.in_doubt |= self->completion.in_doubt || succeeded;
    self->answer_unjudged = true;
    /* Nothing else may ever void such a ticket, so a failure to look must not leave it out. */
    if (!succeeded && nk_may_publish_twice(view))
        return return_ticket_then(job, self, gather_evidence);
    if (!succeeded)
        return gather_evidence(job, self);
    if (!nk_set_string(&self->etag_before, self->commit.findings.etag))
        return nk_fail(job, nk_no_memory());
    bool is_owners_first = self->finisher.has_just_staged && self->completion.attempts == 1 &&
                           nk_same(self->ticket.id, view->caller);
    if (!view->ledger->store->can.succeeds_once &&
        (!is_owners_first || nk_is_at_gate(&view->record)))
        return nk_run(job, nk_look_for_object(view, &self->commit.findings), gather_evidence);
    nk_accept_evidence(view, &nk_reply_to(&self->completion)->object);
    return leave(job, self);
}

static nk_job *commit_swap(const nk_decision *commit, bool once)
{
    const nk_object *object = &commit->view->published;
    json_t *change = nk_change_commit(object->etag, object->version_id);
    return nk_key_swap(commit->view,
                       (nk_swap){change, nk_key_is_committing, commit->operation_id, once});
}

static nk_next record_commit(nk_job *job, void *state)
{
    nk_shield(job);
    nk_catch(job, record_failed);
    return nk_run(job, commit_swap(&((finishing *)state)->commit, true), tidy);
}

/* The evidence is enough for a receipt, so the caller does not wait for the retries. */
static nk_next record_failed(nk_job *job, void *state)
{
    finishing *self = state;
    nk_conclude(self->finisher.listener, NULL);
    return nk_sleep(job, self->commit.view->retry_after, record_again);
}

static nk_next record_again(nk_job *job, void *state)
{
    return nk_run(job, commit_swap(&((finishing *)state)->commit, false), tidy);
}

static nk_next tidy(nk_job *job, void *state)
{
    finishing *self = state;
    const nk_key_view *view = self->commit.view;
    if (view->record.state != NK_COMMITTED || !nk_key_needs_tidying(view))
        return nk_done(job);
    return nk_key_send(job, &self->request, view, NK_TIDY, NULL);
}

/* The rest of a set */

static bool is_at_gate(const nk_key_view *view, const void *operation_id)
{
    return nk_key_is_committing(view, operation_id) && nk_is_at_gate(&view->record);
}

static nk_next open_set(nk_job *job, void *state)
{
    nk_decision *commit = &((finishing *)state)->commit;
    nk_swap swap = {nk_change_open(&commit->view->record), is_at_gate,
                    .context = commit->operation_id};
    return nk_run(job, nk_key_swap(commit->view, swap), set_ended);
}

static nk_next publish_set(nk_job *job, void *state)
{
    finishing *self = state;
    self->commit.set_is_open = true;
    self->commit.tickets_expired = false;
    self->commit.settles_at = 0;
    nk_publisher publisher = {self->finisher.source, self->finisher.is_owner,
                              self->finisher.has_just_staged, !self->finisher.never_waits,
                              .is_stuck = self->finisher.retires ? &self->is_stuck : NULL};
    nk_catch(job, set_failed);
    return nk_run(job, nk_publish_set(&self->commit, publisher), set_ended);
}

static nk_next set_ended(nk_job *job, void *state)
{
    finishing *self = state;
    return nk_commit_is_open(&self->commit) ? nk_run(job, nk_retire(&self->commit), report)
                                            : leave(job, self);
}

static nk_next set_failed(nk_job *job, void *state)
{
    finishing *self = state;
    nk_error *error = nk_take_error(job);
    if (!self->is_stuck)
        return nk_fail(job, error);
    nk_error_free(error);
    return set_ended(job, self);
}

/* Tickets */

static nk_next take_ticket(nk_job *job, void *state)
{
    finishing *self = state;
    nk_key_view *view = self->commit.view;
    const nk_record *record = &view->record;
    bool is_sole = nk_may_publish_twice(view);
    if (is_sole && !nk_tickets_are_void(&self->commit))
        return nk_run(job, nk_await_tickets(&self->commit), tickets_awaited);
    self->commit.tickets_expired = false;
    self->ticket =
        (ticket){.date = record->tickets ? nk_signing_date(view->ledger->store, job) : 0};
    nk_loop_random_id(nk_job_loop(job), self->ticket.id);
    if (!record->tickets && record->helped)
        return ticket_taken(job, self);
    json_t *change = is_sole ? nk_change_sole_ticket(self->ticket.id, self->ticket.date)
                             : nk_change_take_ticket(record, self->ticket.id, self->ticket.date);
    return nk_run(job, nk_key_swap(view, (nk_swap){.change = change}), ticket_taken);
}

/* Only a listing from after their expiry shows that none of them has published. */
static nk_next tickets_awaited(nk_job *job, void *state)
{
    finishing *self = state;
    if (nk_tickets_are_void(&self->commit))
        return gather_evidence(job, self);
    self->obstacle = UNANSWERED;
    return after_withdraw(job, self);
}

static nk_next ticket_taken(nk_job *job, void *state)
{
    finishing *self = state;
    const nk_record *record = &self->commit.view->record;
    self->ticket.held =
        record->tickets ? nk_ticket_is_out(record, self->ticket.id) : record->helped;
    /* If the record has moved on without the ticket, the findings are out of date. */
    return self->ticket.held ? complete(job, self) : gather_evidence(job, self);
}

/* Nothing is sent under the ticket from here on, whether or not it can be returned. */
static nk_next return_ticket(nk_job *job, void *state)
{
    finishing *self = state;
    nk_key_view *view = self->commit.view;
    self->ticket.held = false;
    if (!nk_commit_is_open(&self->commit))
        return leave(job, self);
    if (self->ticket.in_doubt || !nk_ticket_is_out(&view->record, self->ticket.id))
        return self->after_return(job, self);
    nk_swap swap = {.change = nk_change_return_ticket(&view->record, self->ticket.id)};
    return nk_run(job, nk_key_swap(view, swap), return_ticket);
}

/* Judging */

static nk_next gather_evidence(nk_job *job, void *state)
{
    finishing *self = state;
    if (!nk_commit_is_open(&self->commit))
        return leave(job, self);
    return nk_run(job, nk_gather_evidence(self->commit.view, &self->commit.findings), judge);
}

static nk_next stop_at(nk_job *job, finishing *self, obstacle found)
{
    self->obstacle = found;
    return return_ticket_then(job, self, found ? withdraw : after_withdraw);
}

/* A Complete that is known to fail could only leave another ticket out, and so put the expiry off.
 */
static bool is_noted(const finishing *self, obstacle which)
{
    return nk_same(self->commit.view->record.obstacle, notes[which]);
}

bool nk_shows_obstacle(const nk_record *record, const nk_findings *findings)
{
    return !findings->listed || findings->name_is_taken ||
           nk_same(record->obstacle, notes[UPLOAD_DEAD]) ||
           (nk_same(record->obstacle, notes[PARTS_LOST]) && findings->parts_differ);
}

/* With the upload gone, a refusal may be the answer to a proxy's repeat of a Complete that has
 * published. It counts only if it explains itself, or if a rival's object does. */
static bool refusal_stands(const finishing *self)
{
    const nk_reply *reply = &self->completion.call.reply;
    return reply->fate == NK_NOT_SENT || reply->answer == NK_DEAD ||
           (self->completion.store->can.drops_on_write && self->commit.findings.etag) ||
           (reply->may_have_dropped && reply->answer != NK_MISSING);
}

/* An overwrite that loses to a later write succeeds and leaves no trace. Its 200 is not Ceph's
 * false one if the name held the same other object, or none, both before and after. */
static bool was_overtaken(finishing *self)
{
    const nk_key_view *view = self->commit.view;
    const nk_reply *reply = nk_reply_to(&self->completion);
    const char *before = self->etag_before, *after = self->commit.findings.etag;
    return reply->answer == NK_OK && view->record.condition.overwrite &&
           view->ledger->store->can.may_order_by_create &&
           (before ? nk_same(before, after) && !nk_same(before, reply->object.etag) : !after);
}

/* A repair uses a stream up and may still fail, so a new upload is the better use of one. */
static bool will_repair(const finishing *self)
{
    const nk_key_view *view = self->commit.view;
    if (self->repairs == NK_MAX_REPAIRS || !nk_may_repair(self->source, view))
        return false;
    size_t returnable = !self->ticket.in_doubt && nk_ticket_is_out(&view->record, self->ticket.id);
    return !self->source->content->is_stream || nk_tickets_out(&view->record) > returnable;
}

static nk_next judge_answer(nk_job *job, finishing *self)
{
    nk_store_request *completion = &self->completion;
    nk_answer answer = nk_answer_to(completion);
    if (answer == NK_DEAD)
        return stop_at(job, self, UPLOAD_DEAD);
    if (answer == NK_BAD_PART)
        return will_repair(self) ? repair(job, self) : stop_at(job, self, PARTS_LOST);
    if (answer != NK_REFUSED && nk_take_retry(completion))
        return answer == NK_EXPIRED ? return_ticket_then(job, self, complete)
                                    : nk_back_off(job, completion, complete);

    self->failure = nk_why_not_completed(completion, self->commit.view->record.name);
    bool may_pass =
        answer == NK_TRANSIENT || answer == NK_EXPIRED ||
        (answer == NK_CONDITION_FAILED && self->commit.view->record.condition.overwrite);
    if (may_pass || completion->in_doubt)
        return stop_at(job, self, NO_OBSTACLE);
    if (nk_error_is(self->failure, NK_REASON_INVALID_NAME))
        return stop_at(job, self, COMPLETE_REFUSED);
    return self->finisher.needs_an_end ? return_ticket_then(job, self, try_create)
                                       : stop_at(job, self, NO_OBSTACLE);
}

static nk_next judge(nk_job *job, void *state)
{
    finishing *self = state;
    const nk_findings *findings = &self->commit.findings;
    if (!nk_commit_is_open(&self->commit))
        return leave(job, self);
    bool has_answer = self->answer_unjudged;
    self->answer_unjudged = false;
    if (has_answer && !findings->listed && was_overtaken(self)) {
        nk_accept_evidence(self->commit.view, &nk_reply_to(&self->completion)->object);
        return record_commit(job, self);
    }
    if (!findings->listed || self->commit.view->record.retiring_since) {
        self->ticket.in_doubt |= has_answer && !refusal_stands(self);
        return stop_at(job, self, UPLOAD_GONE);
    }
    if (findings->name_is_taken)
        return stop_at(job, self, NAME_TAKEN);
    if (has_answer)
        return judge_answer(job, self);
    if (is_noted(self, UPLOAD_DEAD))
        return stop_at(job, self, UPLOAD_DEAD);
    if (is_noted(self, PARTS_LOST) && findings->parts_differ && !will_repair(self))
        return stop_at(job, self, PARTS_LOST);
    return complete(job, self);
}

/* A repair runs under the ticket, so that nobody withdraws the commit meanwhile. An owner leaves it
 * to its upload, because no cancellation could stop it here. */
static nk_next repair(nk_job *job, void *state)
{
    finishing *self = state;
    if (self->finisher.is_owner && !self->source->is_gate) {
        self->obstacle = PARTS_LOST;
        return return_ticket_then(job, self, report);
    }
    self->repairs++;
    nk_catch(job, repair_failed);
    return nk_run(job, nk_repair(self->source, self->commit.view), gather_evidence);
}

/* If the store will not take the parts, the next judgement is that they are lost. */
static nk_next repair_failed(nk_job *job, void *state)
{
    finishing *self = state;
    nk_error *error = nk_take_error(job);
    if (nk_error_is(error, NK_REASON_UPLOAD_LOST) || nk_error_is(error, NK_REASON_INVALID_NAME)) {
        nk_error_free(error);
        self->repairs = NK_MAX_REPAIRS;
        return gather_evidence(job, self);
    }
    if (nk_cancelled(job))
        return nk_fail(job, error);
    self->failure = error;
    return return_ticket_then(job, self, report);
}

/* A caller that lacks permission has no cause to withdraw what another could finish. But if it may
 * begin an upload of the name, the refusal is of the commit itself, as by a policy. */

static nk_next created(nk_job *job, void *state)
{
    const nk_staging *staging = nk_value(job);
    ((finishing *)state)->obstacle = staging->upload_id ? COMPLETE_REFUSED : NO_OBSTACLE;
    return nk_done(job);
}

static nk_next create(nk_job *job, void *state)
{
    const nk_key_view *view = ((finishing *)state)->commit.view;
    nk_create_arguments arguments = {.checksum = view->record.checksum};
    return nk_staging_create(job, view->ledger->store, view->record.name, arguments, 0, created);
}

static nk_next create_tried(nk_job *job, void *state)
{
    return stop_at(job, state, ((finishing *)state)->obstacle);
}

static nk_next try_create(nk_job *job, void *state)
{
    return nk_run(job, nk_job_new(create, state), create_tried);
}

/* At an obstacle */

static nk_next withdraw(nk_job *job, void *state)
{
    finishing *self = state;
    nk_catch(job, withdraw_failed);
    return nk_run(job, nk_withdraw(&self->commit), after_withdraw);
}

static nk_next after_withdraw(nk_job *job, void *state)
{
    finishing *self = state;
    nk_decision *commit = &self->commit;
    const nk_record *record = &commit->view->record;
    if (!nk_commit_is_open(commit))
        return report(job, self);
    bool has_no_other_end = !commit->settles_at && (self->obstacle || self->ticket.in_doubt);
    if (record->retiring_since || (self->finisher.retires && has_no_other_end))
        return nk_run(job, nk_retire(commit), report);
    const char *note = notes[self->obstacle];
    if (commit->settles_at && note && !nk_same(record->obstacle, note))
        return nk_run(job,
                      nk_key_swap(commit->view, (nk_swap){.change = nk_change_note_obstacle(note)}),
                      report);
    /* Someone else may have settled the key meanwhile. */
    return nk_run(job, nk_key_read(commit->view), report);
}

/* For a commit that stays open. */
static nk_error *why_open(finishing *self)
{
    const nk_key_view *view = self->commit.view;
    const char *name = view->record.name;
    const nk_error *no_versions = self->commit.findings.no_versions;
    if (view->record.retiring_since)
        return nk_errorf(
            NK_REASON_INDETERMINATE,
            "the key is being retired, and a request to publish \"%s\" may still be under way%s",
            nk_record_name(&view->record),
            self->commit.settles_at
                ? ""
                : ": for empty content, only the expiry of its signature stops one");
    if (self->failure)
        return nk_error_move(&self->failure);
    switch (self->obstacle) {
    case NAME_TAKEN:
        return nk_errorf(NK_REASON_CONFLICT,
                         "someone else wrote \"%s\" after the commit was decided, and until the "
                         "key is settled it can publish if its condition becomes true again",
                         name);
    case UPLOAD_DEAD:
        return nk_errorf(NK_REASON_CONFLICT,
                         "someone else wrote or deleted \"%s\" during the upload, so the store "
                         "will not complete it",
                         name);
    case UNANSWERED:
        return nk_why_not_sent_again(name);
    case PARTS_LOST:
        return nk_errorf(NK_REASON_NEEDS_SOURCE,
                         "a staged part of \"%s\" is lost, or not the one that was decided", name);
    default:
        return nk_errorf(NK_REASON_INDETERMINATE,
                         "the upload is gone, and \"%s\" is not its object: it was published "
                         "and then replaced or deleted, or it was aborted from outside%s%s",
                         name, no_versions ? "; older versions might tell, but nk " : "",
                         no_versions ? nk_error_message(no_versions) : "");
    }
}

/* For an owner whose commit is withdrawn. After upload_lost, its upload begins again. */
static nk_error *why_withdrawn(finishing *self)
{
    const nk_record *record = &self->commit.view->record;
    if (self->failure)
        return nk_error_move(&self->failure);
    if (self->commit.findings.name_is_taken)
        return nk_errorf(record->condition.if_match ? NK_REASON_PRECONDITION_FAILED
                                                    : NK_REASON_DESTINATION_EXISTS,
                         "someone else wrote \"%s\" during the commit", record->name);
    bool was_written =
        self->obstacle == UPLOAD_DEAD || self->commit.view->ledger->store->can.drops_on_write;
    return nk_errorf(
        NK_REASON_UPLOAD_LOST, "the store will not complete the upload of \"%s\": %s", record->name,
        was_written ? "the name was written or deleted meanwhile" : "it has lost parts of it");
}

static bool owner_has_withdrawn(const finishing *self)
{
    const nk_record *record = &self->commit.view->record;
    return record->state == NK_ABORTED &&
           nk_same(record->operation_id, self->commit.operation_id) && self->obstacle &&
           self->finisher.is_owner;
}

static nk_next report(nk_job *job, void *state)
{
    finishing *self = state;
    if (nk_commit_is_open(&self->commit))
        return nk_fail(job, nk_with_settling_terms(why_open(self), &self->commit, job));
    return owner_has_withdrawn(self) ? nk_fail(job, why_withdrawn(self)) : leave(job, self);
}

/* Once the key is given up, it is the Abort that has failed, as a cleanup's may. */
static nk_next withdraw_failed(nk_job *job, void *state)
{
    nk_error *error = nk_take_error(job);
    if (owner_has_withdrawn(state))
        error = nk_error_chain(why_withdrawn(state),
                               nk_error_prefix(error, "the staged parts are left"));
    return nk_fail(job, error);
}

static void drop_finishing(void *state)
{
    finishing *self = state;
    nk_free(self->commit.operation_id);
    nk_findings_clear(&self->commit.findings);
    nk_free(self->etag_before);
    nk_comparison_clear(&self->gate);
    nk_parts_clear(&self->parts);
    nk_request_clear(&self->completion);
    nk_request_clear(&self->request);
    nk_error_free(self->failure);
}

nk_job *nk_finish(nk_key_view *view, nk_finisher finisher)
{
    finishing self = {.commit.view = view, .finisher = finisher};
    return nk_job_copy(begin, &self, sizeof self, drop_finishing);
}
