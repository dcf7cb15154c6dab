/* A reap makes only moves that any rival or reconcile may make, so it needs no lock. Time decides
 * only whether a move is polite. */
#include "admin/reap.h"

#include "admin/bookmark.h"
#include "admin/scan.h"
#include "base/error.h"
#include "base/memory.h"
#include "commit/finish.h"
#include "commit/set_finish.h"
#include "runtime/root.h"

enum {
    DEFAULT_OLDER_THAN_MS = 24 * 60 * 60 * 1000
};

typedef struct reaper {
    nk_scan scan;
    nk_reap_options options;
    nk_duration interval; /* In the background. */
    nk_bookmark next;
    nk_store_request request;
    char *body;
} reaper;

static reaper *reaper_of(nk_scan *scan)
{
    return NK_CONTAINER(scan, reaper, scan);
}

/* One record */

typedef struct reaping {
    nk_visit *visit;
    reaper *reaper;
    nk_store_request request;
    nk_decision commit; /* In a dry run. */
} reaping;

static nk_step follow_record, consider_kept, owner_checked, read_again, foresee, set_foreseen,
    finished, deposed, parts_listed, abort_upload, settled;

static void keep_open(nk_visit *visit)
{
    nk_bookmark_keep_open(&reaper_of(visit->scan)->next, visit->listed);
}

static nk_next leave(nk_job *job, const reaping *self, uint64_t *count)
{
    ++*count;
    keep_open(self->visit);
    return nk_done(job);
}

static nk_next send(nk_job *job, reaping *self, nk_verb verb, nk_step *then)
{
    return nk_key_send(job, &self->request, &self->visit->view, verb, then);
}

static nk_next follow_record(nk_job *job, void *state)
{
    reaping *self = state;
    nk_key_view *view = &self->visit->view;
    switch (view->record.state) {
    case NK_INCOMPLETE:
    case NK_COMMITTING:
        return view->record.staged ? consider_kept(job, self)
                                   : nk_run(job, nk_key_check_owner(view), owner_checked);
    case NK_ABORTED:
    case NK_CLOSED:
    case NK_RETIRED:
        return view->record.upload_id ? send(job, self, NK_LIST_PARTS, parts_listed) : nk_done(job);
    case NK_COMMITTED:
        if (nk_key_needs_tidying(view) && !self->reaper->options.dry_run)
            return send(job, self, NK_TIDY, NULL);
        break;
    case NK_ABSENT:
    case NK_DIRECTORY:
    case NK_FORGOTTEN:
        break;
    }
    return nk_done(job);
}

static nk_next succeed(nk_job *job, reaping *self, nk_deed deed)
{
    self->visit->deed = deed;
    return settled(job, self);
}

static nk_next give_up(nk_job *job, reaping *self)
{
    if (self->reaper->options.dry_run)
        return succeed(job, self, NK_DEED_GAVE_UP);
    return nk_run(job, nk_key_depose(&self->visit->view), deposed);
}

static nk_next consider_kept(nk_job *job, void *state)
{
    reaping *self = state;
    const nk_reap_options *options = &self->reaper->options;
    if (options->staged && nk_key_age(&self->visit->view, job) >= options->older_than)
        return give_up(job, self);
    return leave(job, self, &self->visit->scan->tally.staged);
}

static nk_next owner_checked(nk_job *job, void *state)
{
    reaping *self = state;
    nk_key_view *view = &self->visit->view;
    nk_tally *tally = &self->visit->scan->tally;
    const nk_reap_options *options = &self->reaper->options;
    nk_millis dead_for = nk_key_dead_for(view, job);
    bool committing = view->record.state == NK_COMMITTING;
    /* A live owner is left to finish by itself, until someone else has had to help. */
    if (dead_for < 0 && !(committing && view->record.helped))
        return leave(job, self, &tally->live);
    if (!committing && dead_for < options->older_than)
        return leave(job, self, &tally->waiting);
    if (!committing)
        return give_up(job, self);
    if (!options->dry_run)
        return nk_run(job, nk_finish(view, (nk_finisher){.never_waits = true}), finished);
    self->commit.view = view;
    self->commit.set_is_open = view->record.set.is_open;
    if (!nk_set_string(&self->commit.operation_id, view->record.operation_id))
        return nk_fail(job, nk_no_memory());
    if (!view->record.set.is_open || view->record.retiring_since)
        return nk_run(job, nk_gather_evidence(view, &self->commit.findings), read_again);
    return nk_run(job, nk_publish_set(&self->commit, (nk_publisher){.only_looks = true}),
                  set_foreseen);
}

/* An upload that is gone may have been finished and tidied by someone else meanwhile. */
static nk_next read_again(nk_job *job, void *state)
{
    reaping *self = state;
    if (self->commit.findings.listed || !nk_commit_is_open(&self->commit))
        return foresee(job, self);
    return nk_run(job, nk_key_read(&self->visit->view), foresee);
}

static nk_next set_foreseen(nk_job *job, void *state)
{
    return succeed(job, state, NK_DEED_FINISHED);
}

/* `settles_at` may be 0. */
static nk_error *foreseen_error(const reaping *self, nk_millis settles_at)
{
    const nk_record *record = &self->visit->view.record;
    nk_reason reason = NK_REASON_CONFLICT;
    if (!self->commit.findings.listed || record->retiring_since ||
        !nk_shows_obstacle(record, &self->commit.findings))
        reason = NK_REASON_INDETERMINATE;
    else if (!self->commit.findings.name_is_taken && self->commit.findings.parts_differ)
        reason = NK_REASON_NEEDS_SOURCE;
    return nk_with_settling_time(
        nk_errorf(reason, "the commit of \"%s\" cannot be finished", record->name), settles_at);
}

/* What nk_finish would do, as far as that can be told without a Complete. */
static nk_next foresee(nk_job *job, void *state)
{
    reaping *self = state;
    const nk_key_view *view = &self->visit->view;
    const nk_record *record = &view->record;
    const nk_findings *found = &self->commit.findings;
    if (!view->published.etag && !nk_commit_is_open(&self->commit))
        return follow_record(job, self);
    bool is_blocked = record->retiring_since || nk_shows_obstacle(record, found);
    if (view->published.etag || !(is_blocked || nk_may_publish_twice(view)))
        return succeed(job, self, NK_DEED_FINISHED);
    nk_deed deed = record->retiring_since ? NK_DEED_RETIRED
                   : is_blocked           ? NK_DEED_WITHDREW
                                          : NK_DEED_FINISHED;
    nk_millis due = record->retiring_since ? nk_retiring_ends_at(&self->commit)
                    : found->listed        ? nk_tickets_expire_at(record)
                                           : 0;
    bool spoils = view->ledger->store->can.spoils && record->tickets &&
                  (found->listed || record->retiring_since);
    bool has_no_sender = nk_tickets_out(record) == 0 && !record->set.is_open;
    if (has_no_sender || spoils || (due && found->store_time >= due))
        return succeed(job, self, deed);
    return nk_fail(job, foreseen_error(self, due));
}

static nk_next finished(nk_job *job, void *state)
{
    reaping *self = state;
    switch (self->visit->view.record.state) {
    case NK_COMMITTED:
        return succeed(job, self, NK_DEED_FINISHED);
    case NK_RETIRED:
        return succeed(job, self, NK_DEED_RETIRED);
    case NK_ABORTED:
        /* The withdrawal may be someone else's, who may die before the Abort. */
        self->visit->deed = NK_DEED_WITHDREW;
        return abort_upload(job, self);
    default:
        return follow_record(job, self);
    }
}

/* The Abort depends on what the record now says. The owner may have spoken first. */
static nk_next deposed(nk_job *job, void *state)
{
    reaping *self = state;
    const nk_record *record = &self->visit->view.record;
    if (record->state != NK_ABORTED || !record->upload_id)
        return follow_record(job, self);
    self->visit->deed = NK_DEED_GAVE_UP;
    return abort_upload(job, self);
}

/* An Abort's answer does not tell whether there was anything to abort. */
static nk_next parts_listed(nk_job *job, void *state)
{
    reaping *self = state;
    if (nk_answer_to(&self->request) == NK_OK && !self->request.store->can.cannot_abort)
        self->visit->deed = NK_DEED_ABORTED;
    return self->reaper->options.dry_run ? settled(job, self) : abort_upload(job, self);
}

static nk_next abort_upload(nk_job *job, void *state)
{
    return send(job, state, NK_ABORT, settled);
}

static nk_next settled(nk_job *job, void *state)
{
    const nk_visit *visit = ((reaping *)state)->visit;
    nk_tally *tally = &visit->scan->tally;
    tally->finished += visit->deed == NK_DEED_FINISHED;
    tally->gave_up += visit->deed == NK_DEED_GAVE_UP;
    tally->aborted += visit->deed == NK_DEED_ABORTED;
    tally->withdrew += visit->deed == NK_DEED_WITHDREW;
    tally->retired += visit->deed == NK_DEED_RETIRED;
    return nk_done(job);
}

static void drop_reaping(void *state)
{
    reaping *self = state;
    nk_request_clear(&self->request);
    nk_findings_clear(&self->commit.findings);
    nk_free(self->commit.operation_id);
}

static nk_job *reap_record(nk_visit *visit)
{
    reaping self = {visit, .reaper = reaper_of(visit->scan)};
    return nk_job_copy(follow_record, &self, sizeof self, drop_reaping);
}

/* The pass: prepare the ledger, scan it, write the next bookmark, and sweep. */

static void clear_reaper(void *state)
{
    reaper *self = state;
    nk_scan_clear(&self->scan);
    nk_bookmark_clear(&self->next);
    nk_request_clear(&self->request);
    nk_set_string(&self->body, NULL);
}

static nk_step prepare, scan_ledger, write_bookmark, bookmark_unwritable, sweep, count_pass;

static nk_next prepare(nk_job *job, void *state)
{
    static const nk_visitor visitor = {reap_record, keep_open};
    reaper *self = state;
    self->scan.visitor = &visitor;
    self->scan.reads_bookmark = true;
    self->scan.full = self->options.full;
    self->next = nk_bookmark_begin();
    if (self->options.older_than == 0)
        self->options.older_than = DEFAULT_OLDER_THAN_MS;
    if (self->options.dry_run)
        return scan_ledger(job, self);
    return nk_prepare_ledger(job, self, self->scan.ledger, scan_ledger);
}

static nk_next scan_ledger(nk_job *job, void *state)
{
    return nk_run(job, nk_scan_job(&((reaper *)state)->scan), write_bookmark);
}

/* If another reaper's swap came first, its bookmark will do as well. */
static nk_next write_bookmark(nk_job *job, void *state)
{
    reaper *self = state;
    if (self->options.dry_run || self->scan.stopped)
        return nk_done(job);
    if (nk_request_failed(&self->scan.bookmark))
        return sweep(job, self);
    self->body = nk_bookmark_format(&self->next, self->scan.began);
    if (!self->body)
        return nk_fail(job, nk_no_memory());
    nk_call call = {NK_SWAP, NK_BOOKMARK_NAME,
                    .swap = {self->body, nk_reply_to(&self->scan.bookmark)->record.etag}};
    nk_catch(job, bookmark_unwritable);
    return nk_send(job, &self->request, self->scan.ledger->records, call, sweep);
}

static nk_next bookmark_unwritable(nk_job *job, void *state)
{
    return nk_scan_without_bookmark(job, state, sweep);
}

static nk_next sweep(nk_job *job, void *state)
{
    reaper *self = state;
    nk_store *store = self->scan.ledger->store;
    if (!store->can.tidies)
        return count_pass(job, self);
    return nk_send(job, &self->request, store, (nk_call){.verb = NK_SWEEP}, count_pass);
}

static nk_next count_pass(nk_job *job, void *state)
{
    const nk_scan *scan = state;
    nk_monitor *monitor = &scan->ledger->store->traffic->monitor;
    monitor->reaper_backlog = scan->tally.waiting + scan->tally.failed;
    monitor->reaper_passes++;
    return nk_done(job);
}

static void free_reaper(void *body)
{
    clear_reaper(body);
    nk_free(body);
}

nk_error *nk_reap_new(nk_op_body **body, nk_ledger *ledger, const nk_reap_options *options)
{
    static const nk_op_kind kind = {"a reap", NK_RESULT_TALLY, prepare, nk_scan_verdict,
                                    .free = free_reaper};
    reaper *self = nk_alloc(sizeof *self);
    if (!self)
        return nk_no_memory();
    self->scan = (nk_scan){
        {.kind = &kind}, ledger, .on_key = options->on_key, .user_data = options->user_data};
    self->options = *options;
    *body = &self->scan.body;
    return NULL;
}

/* In the background */

static nk_step rest, reap, reap_failed;

/* The jitter keeps clients that started together from reaping together. */
static nk_next rest(nk_job *job, void *state)
{
    reaper *self = state;
    clear_reaper(self);
    self->scan = (nk_scan){.ledger = self->scan.ledger, .reports_errors = true};
    return nk_sleep(job, nk_loop_jitter(nk_job_loop(job), self->interval), reap);
}

static nk_next reap(nk_job *job, void *state)
{
    nk_catch(job, reap_failed);
    return nk_run(job, nk_job_new(prepare, state), rest);
}

static nk_next reap_failed(nk_job *job, void *state)
{
    nk_error *error = nk_take_error(job);
    if (nk_cancelled(job))
        return nk_fail(job, error);
    nk_report(nk_job_loop(job), nk_error_prefix(error, "the background reap stopped"));
    return rest(job, state);
}

nk_job *nk_background_reap_job(nk_ledger *ledger, nk_duration interval, nk_duration older_than)
{
    reaper self = {.scan.ledger = ledger, .options.older_than = older_than, .interval = interval};
    return nk_job_copy(rest, &self, sizeof self, clear_reaper);
}

const char *nk_deed_name(nk_deed deed)
{
    static const char *const names[] = {
        [NK_DEED_NONE] = "none",         [NK_DEED_FINISHED] = "finished",
        [NK_DEED_GAVE_UP] = "gave_up",   [NK_DEED_ABORTED] = "aborted",
        [NK_DEED_WITHDREW] = "withdrew", [NK_DEED_RETIRED] = "retired",
    };
    return (size_t)deed < NK_COUNT(names) ? names[deed] : NULL;
}
