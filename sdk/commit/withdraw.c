/* A commit may be withdrawn once no Complete has published it or ever can. That is so if
 *
 *   no ticket is out, or
 *   the store has spoiled the upload, or
 *   the tickets have expired, and the upload is listed after that.
 *
 * The Abort comes last. An upload that is listed is the only evidence that nobody can delete. */
#include "commit/withdraw.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/timestamp.h"
#include "commit/set_check.h"
#include "runtime/root.h"

/* Expiry alone assumes something about time: that a request ends within 44 minutes of the moment
 * from which the store refuses its signature. S3 refuses one after 15. */
enum {
    REQUEST_ENDS_MS = 44 * 60 * 1000,
    EXPIRY_MS = 60 * 60 * 1000,
};

enum {
    FIRST_POLL_MS = 50,
    MAX_POLL_MS = 1000,
};

typedef struct ending {
    nk_decision *commit;
    nk_key_view *view;
    nk_store_request request;
    nk_millis poll;
    bool only_waits;
    bool shows_member;
} ending;

bool nk_commit_is_open(const nk_decision *commit)
{
    return nk_key_is_committing(commit->view, commit->operation_id) &&
           commit->view->record.set.is_open == commit->set_is_open && !commit->view->published.etag;
}

nk_millis nk_tickets_expire_at(const nk_record *record)
{
    nk_millis date = nk_tickets_date(record);
    return date ? date + EXPIRY_MS : 0;
}

bool nk_tickets_are_void(const nk_decision *commit)
{
    return commit->tickets_expired || nk_tickets_out(&commit->view->record) == 0;
}

/* An open set has tickets only for such uploads. */
static bool only_expiry_stops_it(const nk_decision *commit)
{
    const nk_key_view *view = commit->view;
    return !nk_tickets_are_void(commit) && (view->record.set.is_open || nk_may_publish_twice(view));
}

nk_millis nk_retiring_ends_at(const nk_decision *commit)
{
    const nk_record *record = &commit->view->record;
    const nk_store *store = commit->view->ledger->store;
    if (!store->can.cannot_abort)
        return record->retiring_since + EXPIRY_MS;
    nk_millis now = commit->findings.store_time, expiry = nk_tickets_expire_at(record);
    if (only_expiry_stops_it(commit) || (commit->findings.listed && expiry > now))
        return expiry;
    if (!commit->findings.listed)
        return record->retiring_since;
    nk_millis dropped_at = record->retiring_since + store->limits.staging_life;
    return dropped_at > now ? dropped_at : now + store->limits.staging_life;
}

nk_error *nk_with_settling_time(nk_error *error, nk_millis settles_at)
{
    if (!settles_at)
        return error;
    char time[NK_TIME_SIZE];
    nk_format_time(settles_at, time);
    nk_error_set_settles_at(error, time);
    return nk_error_prefix(error, "a reconcile can settle it from %s", time);
}

nk_error *nk_with_settling_terms(nk_error *error, const nk_decision *commit, const nk_job *job)
{
    const nk_key_view *view = commit->view;
    if (nk_tickets_expire_at(&view->record) && !nk_signing_date(view->ledger->store, job))
        error = nk_error_prefix(
            error,
            "only a caller with the account's key can show that its last request has expired");
    return nk_with_settling_time(error, commit->settles_at);
}

/* Withdrawing */

static nk_step count_tickets, await_senders, read_again, void_tickets, spoiled, proof_answered,
    proof_failed, listed_again, withdraw, abort_withdrawn;

static nk_next count_tickets(nk_job *job, void *state)
{
    ending *self = state;
    self->commit->tickets_expired = false;
    if (!nk_commit_is_open(self->commit))
        return nk_done(job);
    if (nk_tickets_out(&self->view->record) == 0)
        return self->only_waits ? nk_done(job) : withdraw(job, self);
    return nk_run(job, nk_key_check_owner(self->view), await_senders);
}

static bool sender_may_be_alive(const ending *self)
{
    const nk_record *record = &self->view->record;
    if (!record->tickets)
        return !self->view->owner_is_dead;
    size_t known = (size_t)nk_ticket_is_out(record, self->commit->own_ticket);
    if (!nk_same(record->owner, self->commit->own_ticket) &&
        nk_ticket_is_out(record, record->owner))
        known += self->view->owner_is_dead || nk_key_decided_by_caller(self->view);
    return nk_tickets_out(record) > known && !record->retiring_since;
}

/* A sender that is alive is about to record its receipt, or to return its ticket. */
static nk_next await_senders(nk_job *job, void *state)
{
    ending *self = state;
    nk_loop *loop = nk_job_loop(job);
    nk_millis left = self->commit->patient_until - nk_loop_now(loop);
    if (left <= 0 || !sender_may_be_alive(self))
        return void_tickets(job, self);
    nk_millis pause = nk_loop_jitter(loop, self->poll);
    self->poll = NK_MIN(2 * self->poll, MAX_POLL_MS);
    return nk_sleep(job, NK_MIN(pause, left), read_again);
}

static nk_next read_again(nk_job *job, void *state)
{
    return nk_run(job, nk_key_read(((ending *)state)->view), count_tickets);
}

/* The proof of expiry is a request that is dated later than every ticket by as long as a request
 * may take. If even that is too old for the store, every Complete has ended. */
static nk_next void_tickets(nk_job *job, void *state)
{
    ending *self = state;
    nk_decision *commit = self->commit;
    const nk_record *record = &self->view->record;
    nk_store *store = self->view->ledger->store;
    if (store->can.spoils && record->tickets)
        return nk_key_send(job, &self->request, self->view, NK_SPOIL, spoiled);
    nk_millis expiry = nk_tickets_expire_at(record);
    if (!expiry || !commit->findings.store_time)
        return nk_done(job);
    if (commit->findings.store_time < expiry) {
        commit->settles_at = commit->findings.listed ? expiry : 0;
        return nk_done(job);
    }
    nk_call call = {NK_LIST_PARTS, record->name, record->upload_id,
                    .date = nk_tickets_date(record) + REQUEST_ENDS_MS};
    nk_catch(job, proof_failed);
    return nk_send(job, &self->request, store, call, proof_answered);
}

static nk_next spoiled(nk_job *job, void *state)
{
    ending *self = state;
    if (nk_answer_to(&self->request) == NK_OK)
        return withdraw(job, self);
    return nk_run(job, nk_gather_evidence(self->view, &self->commit->findings), NULL);
}

static nk_next proof_answered(nk_job *job, void *state)
{
    ending *self = state;
    if (nk_answer_to(&self->request) != NK_EXPIRED)
        return nk_done(job);
    self->commit->tickets_expired = true;
    if (self->only_waits)
        return nk_done(job);
    return nk_run(job, nk_gather_evidence(self->view, &self->commit->findings), listed_again);
}

/* A refusal for another cause proves nothing. */
static nk_next proof_failed(nk_job *job, void *state)
{
    nk_error *error = nk_take_error(job);
    if (nk_answer_to(&((ending *)state)->request) != NK_REFUSED)
        return nk_fail(job, error);
    nk_error_free(error);
    return nk_done(job);
}

static nk_next listed_again(nk_job *job, void *state)
{
    ending *self = state;
    bool unpublished = self->commit->findings.listed && nk_commit_is_open(self->commit);
    return unpublished ? withdraw(job, self) : nk_done(job);
}

/* The swap is on the record whose tickets were counted, so a new ticket makes it fail. */
static nk_next withdraw(nk_job *job, void *state)
{
    nk_swap swap = {.change = nk_change_withdraw()};
    return nk_run(job, nk_key_swap(((ending *)state)->view, swap), abort_withdrawn);
}

static nk_next abort_withdrawn(nk_job *job, void *state)
{
    ending *self = state;
    if (self->view->record.state != NK_ABORTED)
        return count_tickets(job, self);
    nk_shield(job);
    return nk_key_send(job, &self->request, self->view, NK_ABORT, NULL);
}

/* Retiring: abort, wait until no Complete can be under way, look a last time, and swap. */

static nk_step abort_upload, look_after_abort, await_quiet, retire;

static nk_next abort_upload(nk_job *job, void *state)
{
    ending *self = state;
    return nk_key_send(job, &self->request, self->view, NK_ABORT, look_after_abort);
}

/* A Complete may have come between the listing and the Abort, and then there is nothing to wait
 * for. */
static nk_next look_after_abort(nk_job *job, void *state)
{
    ending *self = state;
    nk_findings *findings = &self->commit->findings;
    if (!findings->listed || self->view->record.set.is_open)
        return await_quiet(job, self);
    return nk_run(job, nk_gather_evidence(self->view, findings), await_quiet);
}

static nk_next await_quiet(nk_job *job, void *state)
{
    ending *self = state;
    nk_decision *commit = self->commit;
    const nk_record *record = &self->view->record;
    if (!nk_commit_is_open(commit))
        return nk_done(job);
    nk_millis now = nk_reply_to(&self->request)->store_time;
    if (!now)
        now = nk_loop_wall_clock(nk_job_loop(job));
    nk_millis quiet_at = nk_retiring_ends_at(commit);
    if (self->view->ledger->store->can.spoils || commit->tickets_expired ||
        (record->retiring_since && now >= quiet_at))
        return nk_run(job, nk_gather_evidence(self->view, &commit->findings), retire);
    if (record->retiring_since) {
        commit->settles_at = quiet_at;
        return nk_done(job);
    }
    nk_swap swap = {.change = nk_change_begin_retiring(record, now)};
    return nk_run(job, nk_key_swap(self->view, swap), await_quiet);
}

/* A ticket that was taken since the Abort can publish nothing. But one from just before it may not
 * have expired, so the swap is on the record as it was judged. */
static nk_next retire(nk_job *job, void *state)
{
    ending *self = state;
    if (!nk_commit_is_open(self->commit))
        return nk_done(job);
    self->commit->tickets_expired = false;
    return nk_run(job, nk_key_swap(self->view, (nk_swap){.change = nk_change_retire()}),
                  await_quiet);
}

/* Retiring without an Abort: stop the finishers, and swap only once the store would refuse any
 * Complete, however late. It does if the upload is gone, or else if the tickets have expired. */

static nk_step stop_finishers, void_last_tickets, list_members, journal_failed, look_last,
    retire_if_stopped;

static nk_next stop_finishers(nk_job *job, void *state)
{
    ending *self = state;
    const nk_record *record = &self->view->record;
    if (!nk_commit_is_open(self->commit))
        return nk_done(job);
    if (record->retiring_since)
        return nk_run(job, nk_gather_evidence(self->view, &self->commit->findings),
                      void_last_tickets);
    nk_millis now = self->commit->findings.store_time;
    json_t *change =
        nk_change_begin_retiring(record, now ? now : nk_loop_wall_clock(nk_job_loop(job)));
    return nk_run(job, nk_key_swap(self->view, (nk_swap){.change = change}), stop_finishers);
}

static nk_next void_last_tickets(nk_job *job, void *state)
{
    return nk_run(job, nk_await_tickets(((ending *)state)->commit), list_members);
}

/* A finisher that has not seen the retire begin is at the members that the record links to. */
static nk_next list_members(nk_job *job, void *state)
{
    ending *self = state;
    const nk_record *record = &self->view->record;
    if (!record->set.is_open || !record->set.left)
        return look_last(job, self);
    nk_journal journal = nk_journal_of(self->view->ledger, record);
    nk_catch(job, journal_failed);
    return nk_run(job, nk_find_open_upload(journal, record->set.left, &self->shows_member),
                  look_last);
}

/* Someone else may have ended the set and released its journal. If it is damaged instead, the
 * members count as open until the store has dropped their parts. */
static nk_next journal_failed(nk_job *job, void *state)
{
    ending *self = state;
    nk_error *error = nk_take_error(job);
    if (!nk_error_is(error, NK_REASON_LEDGER_DAMAGED))
        return nk_fail(job, error);
    nk_error_free(error);
    nk_millis waited = self->commit->findings.store_time - self->view->record.retiring_since;
    self->shows_member = waited < self->view->ledger->store->limits.staging_life;
    return nk_run(job, nk_key_read(self->view), look_last);
}

static nk_next look_last(nk_job *job, void *state)
{
    ending *self = state;
    return nk_run(job, nk_gather_evidence(self->view, &self->commit->findings), retire_if_stopped);
}

static nk_next retire_if_stopped(nk_job *job, void *state)
{
    ending *self = state;
    nk_decision *commit = self->commit;
    const nk_record *record = &self->view->record;
    if (!nk_commit_is_open(commit))
        return nk_done(job);
    if (record->set.is_open && record->set.left)
        commit->findings.listed = self->shows_member;
    if (!record->set.is_open && commit->findings.listed && nk_tickets_are_void(commit))
        return withdraw(job, self);
    if (!commit->findings.listed && !only_expiry_stops_it(commit))
        return nk_run(job, nk_key_swap(self->view, (nk_swap){.change = nk_change_retire()}),
                      stop_finishers);
    nk_millis ends_at = nk_retiring_ends_at(commit);
    commit->settles_at = ends_at > commit->findings.store_time ? ends_at : 0;
    return nk_done(job);
}

static void drop_ending(void *state)
{
    nk_request_clear(&((ending *)state)->request);
}

static nk_job *new_ending(nk_step *first, nk_decision *commit, bool only_waits)
{
    ending self = {commit, commit->view, .poll = FIRST_POLL_MS, .only_waits = only_waits};
    return nk_job_copy(first, &self, sizeof self, drop_ending);
}

nk_job *nk_await_tickets(nk_decision *commit)
{
    return new_ending(count_tickets, commit, true);
}

nk_job *nk_withdraw(nk_decision *commit)
{
    return new_ending(count_tickets, commit, false);
}

nk_job *nk_retire(nk_decision *commit)
{
    bool cannot_abort = commit->view->ledger->store->can.cannot_abort;
    return new_ending(cannot_abort ? stop_finishers : abort_upload, commit, false);
}
