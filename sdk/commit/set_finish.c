/* The record links to the last chunk of members that may be unpublished. The normal path is
 *
 *   read that chunk -> Complete each upload -> swap the link to the chunk before
 *     -> with no link left, Complete the manifest
 *
 * A set that is open is never withdrawn, so these Completes need no ticket. A member counts as
 * published only on evidence. Once the record says so, nobody looks at it again, since a consumer
 * may have deleted it by then.
 *
 * Where an empty member could publish twice, those of a chunk come last, under the sole ticket.
 *
 * A retire waits out the Completes of those who had not seen it begin. So each is signed as of when
 * the record was last seen, however long its sender has been paused since. */
#include "commit/set_finish.h"

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "commit/set_stage.h"
#include "commit/staging.h"
#include "runtime/root.h"

enum {
    MAX_REPEATS = 4, /* Of a turn: with replacements, or with a new date. */
    MAX_NAMED = 5,
    POLL_MS = 500,
};

/* From the least trouble to the most. */
typedef enum fate {
    PUBLISHED,
    NOT_TRIED,
    LACKS_TICKET,
    DEAD, /* The upload is there, and can never be completed. */
    PARTS_LOST,
    NAME_TAKEN,
    GONE,
} fate;

typedef struct publishing {
    nk_decision *commit;
    nk_publisher publisher;
    nk_set_staging staging; /* Has the journal, and stages replacements. */
    unsigned repeats;
    char ticket[NK_ID_SIZE];

    /* The turn of one chunk, or of the manifest. */
    const char *field; /* Of the record's set. */
    json_t *value;     /* That field, when the turn began. */
    nk_chunk chunk;
    json_t *uploads, *dead;
    fate *fates;
    nk_error *failure;
    bool is_stuck;
    bool has_expired; /* Its date is too old for the store. */
    nk_millis ticket_date;
    bool holds_ticket, ticket_in_doubt;
} publishing;

static bool is_manifests_turn(const publishing *self)
{
    return nk_same(self->field, "manifest");
}

/* The set that may be read, or NULL. No cancellation could stop an owner, so it reads nothing. */
static nk_members *source_of(const publishing *self)
{
    nk_comparison *source = self->publisher.source;
    bool serves = !self->publisher.is_owner && nk_may_repair(source, self->commit->view) &&
                  source->set->manifest.is_read;
    return serves ? source->set : NULL;
}

/* One upload */

typedef struct member {
    publishing *all;
    size_t index;
    nk_key_view view;
    nk_findings findings;
    nk_parts parts;
    nk_store_request completion, listing;
    bool answer_unjudged;
    unsigned repairs;
    nk_open_member open;
    nk_comparison comparison;
} member;

static nk_step begin_member, complete, completed, gather_evidence, judge, repair, repaired,
    repair_failed;

static nk_next end_as(nk_job *job, member *self, fate found)
{
    self->all->fates[self->index] = found;
    nk_key_view *view = self->all->commit->view;
    if (found == PUBLISHED && is_manifests_turn(self->all))
        nk_accept_evidence(view, &self->view.published);
    return nk_done(job);
}

static nk_next begin_member(nk_job *job, void *state)
{
    member *self = state;
    publishing *all = self->all;
    nk_error *error = nk_key_init_member(&self->view, &all->staging.journal,
                                         json_array_get(all->uploads, self->index));
    if (error)
        return nk_fail(job, error);
    bool looks_first = !all->publisher.is_owner || nk_may_publish_twice(&self->view);
    return looks_first ? gather_evidence(job, self) : complete(job, self);
}

static nk_next complete(nk_job *job, void *state)
{
    member *self = state;
    const nk_record *record = &self->view.record;
    if (self->all->publisher.only_looks)
        return end_as(job, self, NOT_TRIED);
    bool needs_ticket = nk_may_publish_twice(&self->view);
    if (needs_ticket && (!self->all->holds_ticket || self->completion.in_doubt))
        return end_as(job, self, LACKS_TICKET);
    if (!self->parts.list && !nk_record_parts(record, &self->parts))
        return nk_fail(job, nk_no_memory());
    nk_millis date = needs_ticket ? self->all->ticket_date : self->all->commit->view->seen_as_of;
    nk_call call = {
        NK_COMPLETE, record->name, record->upload_id, date,
        .complete = {self->parts.list, self->parts.count, .checksum = record->checksum}};
    return nk_send_once(job, &self->completion, self->view.ledger->store, call,
                        self->completion.attempts + 1, completed);
}

/* finish.c says why a 200 may be false. */
static nk_next completed(nk_job *job, void *state)
{
    member *self = state;
    self->answer_unjudged = true;
    if (nk_answer_to(&self->completion) != NK_OK)
        return gather_evidence(job, self);
    if (!self->completion.store->can.succeeds_once &&
        (!self->all->publisher.has_just_staged || self->completion.attempts > 1))
        return nk_run(job, nk_look_for_object(&self->view, &self->findings), gather_evidence);
    nk_accept_evidence(&self->view, &nk_reply_to(&self->completion)->object);
    return end_as(job, self, PUBLISHED);
}

static nk_next gather_evidence(nk_job *job, void *state)
{
    member *self = state;
    if (self->view.published.etag)
        return end_as(job, self, PUBLISHED);
    return nk_run(job, nk_gather_evidence(&self->view, &self->findings), judge);
}

static nk_next open_source(nk_job *job, member *self)
{
    nk_members *set = source_of(self->all);
    const nk_set_member *source = set ? nk_find_member(set, self->view.record.name) : NULL;
    self->comparison.content = &self->open.content;
    self->comparison.name = self->view.record.name;
    self->comparison.repaired = &self->parts;
    if (!source || self->repairs++ == NK_MAX_REPAIRS ||
        !nk_may_repair(&self->comparison, &self->view))
        return end_as(job, self, PARTS_LOST);
    return nk_run(job, nk_member_open(set, source, &self->open), repair);
}

static nk_next give_up(nk_job *job, member *self, bool is_stuck)
{
    self->all->is_stuck |= is_stuck;
    return nk_fail(job, nk_why_not_completed(&self->completion, self->view.record.name));
}

/* As in finish.c, a caller that may not even begin such an upload only lacks permission. */
static nk_next create_tried(nk_job *job, void *state)
{
    const nk_staging *trial = nk_value(job);
    return give_up(job, state, trial->upload_id);
}

/* A Complete that was cut off can leave MinIO with the parts in the name's place. An upload that
 * still has its parts is not dead: it could publish beside its replacement. */
static nk_next judge_refused_name(nk_job *job, void *state)
{
    member *self = state;
    return nk_parts_differ(&self->listing, &self->view.record) ? end_as(job, self, DEAD)
                                                               : give_up(job, self, true);
}

static nk_next judge_answer(nk_job *job, member *self)
{
    nk_store_request *completion = &self->completion;
    nk_answer answer = nk_answer_to(completion);
    if (answer == NK_DEAD)
        return end_as(job, self, DEAD);
    if (answer == NK_BAD_PART)
        return open_source(job, self);
    if (answer == NK_EXPIRED) {
        self->all->has_expired = true;
        return nk_fail(job, nk_errorf(NK_REASON_STORE_UNREACHABLE,
                                      "\"%s\" was held up until its signature was too old",
                                      self->view.record.name));
    }
    if (answer != NK_REFUSED && nk_take_retry(completion))
        return nk_back_off(job, completion, complete);
    if (nk_error_is(nk_reply_to(completion)->error, NK_REASON_INVALID_NAME))
        return nk_list_decided_parts(job, &self->listing, &self->view, judge_refused_name);
    if (answer != NK_REFUSED || !self->all->publisher.is_stuck)
        return give_up(job, self, answer != NK_TRANSIENT);
    const nk_record *record = &self->view.record;
    nk_create_arguments arguments = {.checksum = record->checksum};
    return nk_staging_create(job, completion->store, record->name, arguments, 0, create_tried);
}

static nk_next judge(nk_job *job, void *state)
{
    member *self = state;
    bool has_answer = self->answer_unjudged;
    self->answer_unjudged = false;
    nk_millis *store_time = &self->all->commit->findings.store_time;
    *store_time = NK_MAX(*store_time, self->findings.store_time);
    if (self->view.published.etag)
        return end_as(job, self, PUBLISHED);
    if (!self->findings.listed)
        return end_as(job, self, GONE);
    if (self->findings.name_is_taken)
        return end_as(job, self, NAME_TAKEN);
    return has_answer ? judge_answer(job, self) : complete(job, self);
}

static nk_next repair(nk_job *job, void *state)
{
    member *self = state;
    self->comparison.concurrency = (unsigned)self->open.lanes.amount;
    nk_catch(job, repair_failed);
    return nk_run(job, nk_repair(&self->comparison, &self->view), repaired);
}

static nk_error *source_changed(const char *name)
{
    return nk_errorf(NK_REASON_SOURCE_CHANGED, "the source of \"%s\" is not what was decided",
                     name);
}

static nk_next repaired(nk_job *job, void *state)
{
    member *self = state;
    nk_member_close(&self->open);
    return self->comparison.same ? gather_evidence(job, self)
                                 : nk_fail(job, source_changed(self->view.record.name));
}

/* An upload that lacks a part, and will not take it, can never be completed. */
static nk_next repair_failed(nk_job *job, void *state)
{
    member *self = state;
    nk_error *error = nk_take_error(job);
    bool is_refused = nk_error_is(error, NK_REASON_INVALID_NAME);
    if (!is_refused && !nk_error_is(error, NK_REASON_UPLOAD_LOST))
        return nk_fail(job, error);
    nk_error_free(error);
    nk_member_close(&self->open);
    return is_refused ? end_as(job, self, DEAD) : gather_evidence(job, self);
}

/* A failure must not cancel the others: MinIO can lose the parts of a Complete that is cut off. */
static nk_next member_failed(nk_job *job, void *state)
{
    publishing *all = ((member *)state)->all;
    nk_error *error = nk_take_error(job);
    if (nk_cancelled(job))
        return nk_fail(job, error);
    if (all->failure)
        nk_error_free(error);
    else
        all->failure = error;
    return nk_done(job);
}

static nk_next try_member(nk_job *job, void *state)
{
    member *self = state;
    if (self->all->holds_ticket && self->all->fates[self->index] != LACKS_TICKET)
        return nk_done(job);
    self->all->fates[self->index] = NOT_TRIED;
    if (self->all->failure)
        return nk_done(job);
    nk_catch(job, member_failed);
    return nk_run(job, nk_job_new(begin_member, self), NULL);
}

static void drop_member(void *state)
{
    member *self = state;
    self->all->ticket_in_doubt |= self->all->holds_ticket && self->completion.in_doubt &&
                                  self->all->fates[self->index] != PUBLISHED;
    nk_comparison_clear(&self->comparison);
    nk_member_close(&self->open);
    nk_request_clear(&self->completion);
    nk_request_clear(&self->listing);
    nk_parts_clear(&self->parts);
    nk_findings_clear(&self->findings);
    nk_key_clear(&self->view);
}

static nk_job *publish_nth(void *context, size_t index)
{
    return nk_job_copy(try_member, &(member){context, .index = index}, sizeof(member), drop_member);
}

/* A turn */

static bool is_current(const nk_key_view *view, const void *context)
{
    const publishing *self = context;
    const nk_set_fields *set = &view->record.set;
    return nk_commit_is_open(self->commit) &&
           json_equal(self->value, set->left ? set->left : set->manifest);
}

static void clear_turn(publishing *self)
{
    json_decref(self->value);
    json_decref(self->uploads);
    json_decref(self->dead);
    nk_free(self->fates);
    nk_error_free(self->failure);
    nk_chunk_clear(&self->chunk);
    *self = (publishing){self->commit, self->publisher, self->staging, .repeats = self->repeats};
}

static nk_step begin_turn, publish_uploads, end_turn, turn_failed, read_again, judge_turn,
    await_owner, replaced;
static nk_step take_ticket, ticket_taken, return_ticket;

static nk_next begin_turn(nk_job *job, void *state)
{
    publishing *self = state;
    const nk_record *record = &self->commit->view->record;
    clear_turn(self);
    if (!nk_commit_is_open(self->commit) || record->retiring_since)
        return nk_done(job);
    self->field = record->set.left ? "left" : "manifest";
    self->value = json_incref(record->set.left ? record->set.left : record->set.manifest);
    if (is_manifests_turn(self))
        return publish_uploads(job, self);
    nk_catch(job, turn_failed);
    return nk_run(job, nk_follow_link(&self->staging.journal, self->value, &self->chunk),
                  publish_uploads);
}

static nk_next try_each(nk_job *job, publishing *self, nk_step *then)
{
    const nk_comparison *source = self->publisher.source;
    size_t lanes = source && source->set ? source->set->lanes.capacity : NK_MEMBER_LANES;
    return nk_run(job, nk_each(json_array_size(self->uploads), lanes, publish_nth, self), then);
}

static nk_next publish_uploads(nk_job *job, void *state)
{
    publishing *self = state;
    self->uploads =
        is_manifests_turn(self) ? json_pack("[O]", self->value) : json_incref(self->chunk.uploads);
    size_t count = json_array_size(self->uploads);
    self->fates = count ? nk_alloc(count * sizeof *self->fates) : NULL;
    return self->fates ? try_each(job, self, end_turn) : nk_fail(job, nk_no_memory());
}

static fate worst_fate(const publishing *self)
{
    fate worst = PUBLISHED;
    for (size_t i = 0; i < json_array_size(self->uploads); i++)
        worst = NK_MAX(worst, self->fates[i]);
    return worst;
}

static nk_next move_on(nk_job *job, publishing *self, json_t *value)
{
    nk_key_view *view = self->commit->view;
    nk_swap swap = {nk_change_set(&view->record, self->field, value), is_current, .context = self};
    return nk_run(job, nk_key_swap(view, swap), begin_turn);
}

/* Trouble may only mean that someone else is further on, or has finished the set. */
static nk_next end_turn(nk_job *job, void *state)
{
    publishing *self = state;
    fate worst = worst_fate(self);
    if (self->failure || worst > NOT_TRIED)
        return read_again(job, self);
    if (is_manifests_turn(self) || self->publisher.only_looks)
        return nk_done(job);
    self->repeats = 0;
    return move_on(job, self, self->chunk.previous);
}

static nk_next turn_failed(nk_job *job, void *state)
{
    publishing *self = state;
    self->failure = nk_take_error(job);
    if (nk_cancelled(job))
        return nk_fail(job, nk_error_move(&self->failure));
    return read_again(job, self);
}

static nk_next read_again(nk_job *job, void *state)
{
    return nk_run(job, nk_key_read(((publishing *)state)->commit->view), judge_turn);
}

static const char *name_at(const json_t *uploads, size_t index)
{
    return nk_json_string(json_array_get(uploads, index), "name");
}

static nk_error *why_stuck(const publishing *self, fate worst)
{
    static const char *const causes[] = {
        [DEAD] = "the store will not complete the upload of",
        [PARTS_LOST] = "the store has lost parts of",
        [NAME_TAKEN] = "someone else has written",
        [GONE] = "neither the upload nor its object is there for",
    };
    nk_text text = {0};
    for (fate cause = worst; cause >= DEAD; cause--) {
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(self->uploads); i++) {
            if (self->fates[i] != cause || count++ >= MAX_NAMED)
                continue;
            if (count == 1)
                NK_TEXT_ADD(&text, text.length ? "; " : "", causes[cause]);
            NK_TEXT_ADD(&text, count == 1 ? " \"" : ", \"", name_at(self->uploads, i), "\"");
        }
        if (count > MAX_NAMED)
            nk_text_addf(&text, " and %zu more", count - MAX_NAMED);
    }
    nk_error *error =
        nk_errorf(worst >= NAME_TAKEN ? NK_REASON_PARTIAL : NK_REASON_NEEDS_SOURCE,
                  "the set \"%s\" has begun to publish, and has no " NK_MANIFEST_NAME " yet: %s",
                  self->commit->view->record.set.prefix, nk_text_string(&text));
    nk_text_clear(&text);
    return error;
}

/* All others of the chunk are published, so the new chunk has only the replacements. */
static nk_next replace(nk_job *job, publishing *self, nk_members *set)
{
    self->dead = json_array();
    for (size_t i = 0; i < json_array_size(self->uploads); i++) {
        if (self->fates[i] != DEAD)
            continue;
        if (!nk_find_member(set, name_at(self->uploads, i)))
            return nk_fail(job, source_changed(name_at(self->uploads, i)));
        if (json_array_append(self->dead, json_array_get(self->uploads, i)) != 0)
            return nk_fail(job, nk_no_memory());
    }
    nk_set_staging *staging = &self->staging;
    json_decref(staging->left);
    staging->left = json_incref(self->chunk.previous);
    staging->set = set;
    staging->next_chunk = NK_MAX(staging->next_chunk, self->chunk.number + 1);
    self->repeats++;
    nk_catch(job, turn_failed);
    return nk_run(job, nk_stage_replacements(staging, self->dead), replaced);
}

static nk_next stop(nk_job *job, const publishing *self, nk_error *error)
{
    if (self->publisher.is_stuck)
        *self->publisher.is_stuck = self->is_stuck;
    return nk_fail(job, error);
}

static nk_next judge_turn(nk_job *job, void *state)
{
    publishing *self = state;
    if (!is_current(self->commit->view, self) || self->commit->view->record.retiring_since)
        return begin_turn(job, self);
    bool may_pass = self->has_expired || nk_error_is(self->failure, NK_REASON_UPLOAD_LOST);
    if (may_pass && self->repeats++ < MAX_REPEATS) {
        self->publisher.has_just_staged = false;
        return begin_turn(job, self);
    }
    self->is_stuck |= nk_error_is(self->failure, NK_REASON_LEDGER_DAMAGED);
    if (self->failure && !nk_error_is(self->failure, NK_REASON_TAKEN_OVER))
        return stop(job, self, nk_error_move(&self->failure));
    fate worst = worst_fate(self);
    nk_key_view *view = self->commit->view;
    if (worst == LACKS_TICKET) {
        self->commit->own_ticket = self->ticket;
        self->commit->findings.listed = true;
        return nk_run(job, nk_await_tickets(self->commit), take_ticket);
    }
    if (worst == GONE && self->publisher.is_patient && !nk_key_decided_by_caller(view))
        return nk_run(job, nk_key_check_owner(view), await_owner);
    nk_members *set = source_of(self);
    bool may_replace = worst == DEAD && set && !self->failure && self->repeats < MAX_REPEATS;
    if (may_replace && nk_same(set->destinations, view->record.attributes))
        return replace(job, self, set);
    self->is_stuck = true;
    nk_error *error = why_stuck(self, worst);
    if (may_replace)
        error = nk_error_prefix(error, "this upload has other object options than were decided");
    return stop(job, self, error);
}

/* An owner that is alive may have the store's word for a member that has since been deleted. */
static nk_next await_owner(nk_job *job, void *state)
{
    publishing *self = state;
    nk_millis lease_left = -nk_key_dead_for(self->commit->view, job);
    if (lease_left > 0)
        return nk_sleep(job, NK_MIN(lease_left, POLL_MS), read_again);
    self->is_stuck = true;
    return stop(job, self, why_stuck(self, GONE));
}

static nk_next replaced(nk_job *job, void *state)
{
    publishing *self = state;
    const nk_set_staging *staging = &self->staging;
    for (size_t i = 0; i < json_array_size(self->dead); i++)
        if (!json_equal(json_object_get(json_array_get(self->dead, i), "digest"),
                        json_object_get(json_array_get(staging->last.uploads, i), "digest")))
            return nk_fail(job, source_changed(name_at(self->dead, i)));
    return move_on(job, self, is_manifests_turn(self) ? staging->manifest : staging->left);
}

/* Empty members. Each is listed again once the ticket is taken, which shows that no earlier
 * ticket has published it. */

static nk_next take_ticket(nk_job *job, void *state)
{
    publishing *self = state;
    nk_decision *commit = self->commit;
    if (!is_current(commit->view, self) || commit->view->record.retiring_since)
        return begin_turn(job, self);
    if (!nk_tickets_are_void(commit)) {
        size_t first = 0;
        while (self->fates[first] != LACKS_TICKET)
            first++;
        self->is_stuck = !commit->settles_at;
        return stop(job, self,
                    nk_with_settling_terms(nk_why_not_sent_again(name_at(self->uploads, first)),
                                           commit, job));
    }
    commit->tickets_expired = false;
    nk_loop_random_id(nk_job_loop(job), self->ticket);
    self->ticket_date = nk_signing_date(commit->view->ledger->store, job);
    nk_swap swap = {.change = nk_change_sole_ticket(self->ticket, self->ticket_date)};
    return nk_run(job, nk_key_swap(commit->view, swap), ticket_taken);
}

static nk_next ticket_taken(nk_job *job, void *state)
{
    publishing *self = state;
    self->holds_ticket = nk_ticket_is_out(&self->commit->view->record, self->ticket);
    self->ticket_in_doubt = false;
    return self->holds_ticket ? try_each(job, self, return_ticket) : begin_turn(job, self);
}

/* If all went well, the swap that ends the turn returns it. */
static nk_next return_ticket(nk_job *job, void *state)
{
    publishing *self = state;
    nk_key_view *view = self->commit->view;
    self->holds_ticket = false;
    if (worst_fate(self) == PUBLISHED || self->ticket_in_doubt ||
        !nk_ticket_is_out(&view->record, self->ticket))
        return end_turn(job, self);
    nk_swap swap = {.change = nk_change_return_ticket(&view->record, self->ticket)};
    return nk_run(job, nk_key_swap(view, swap), return_ticket);
}

static void drop_publishing(void *state)
{
    publishing *self = state;
    self->commit->own_ticket = NULL;
    clear_turn(self);
    nk_set_staging_clear(&self->staging);
}

nk_job *nk_publish_set(nk_decision *commit, nk_publisher publisher)
{
    publishing self = {commit, publisher,
                       .staging.journal =
                           nk_journal_of(commit->view->ledger, &commit->view->record)};
    return nk_job_copy(begin_turn, &self, sizeof self, drop_publishing);
}
