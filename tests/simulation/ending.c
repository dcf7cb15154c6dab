#include "simulation/properties.h"

#include "base/memory.h"

/* The store cannot tell apart the calls of one node that send the same part. */
static bool has_panicked(const caller *call)
{
    NK_EACH (link, &call->node->world->callers) {
        const caller *each = NK_CONTAINER(link, caller, link);
        if (each->panicked && each->node == call->node && each->plan.name == call->plan.name &&
            nk_same(each->plan.content, call->plan.content))
            return true;
    }
    return false;
}

void check_unclaimed_parts(world *self)
{
    for (size_t i = 0; !cannot_abort(self) && i < self->store->upload_count; i++) {
        const model_upload *upload = &self->store->uploads[i];
        if (!is_unclaimed(self, upload) || upload->abort_answered)
            continue;
        const upload_facts *facts = facts_of(self, upload);
        const node *host = facts->short_call->node;
        bool died = host->crashed || host->loop.leftovers || has_panicked(facts->short_call);
        /* Without memory it may be unable to send anything, or to complain. */
        bool abort_failed = (facts->undoing_began && host->complained) || self->memory_ran_out;
        EXPECT(self, died || abort_failed, "P5: c%u could have aborted %s, which no record names",
               facts->short_call->number, upload->id);
    }
}

void check_left_nothing(const caller *lone)
{
    const node *host = lone->node;
    world *self = host->world;
    if (host->crashed || host->complained || host->loop.leftovers || lone->panicked ||
        cannot_abort(self))
        return;
    for (size_t i = 0; i < self->store->upload_count; i++) {
        const model_upload *upload = &self->store->uploads[i];
        const upload_facts *facts = facts_of(self, upload);
        const model_upload *claim = facts->gate ? facts->gate : upload;
        const key_facts *key = facts_of(self, claim)->key;
        nk_state state = is_named(self, claim) ? key->state : NK_ABSENT;
        bool unknown = state == NK_COMMITTING || (state == NK_CLOSED && !lone->promised_nothing);
        /* A withdrawal that got no answer may land later, and no abort may come before it. */
        unknown |= state == NK_ABORTED && lone->left_committing;
        bool wanted = unknown || (state == NK_INCOMPLETE && (lone->plan.keep_staging || key->kept));
        /* A doctor's own error is that of its abort. A probe has no bytes, and needs no right to
         * one. */
        wanted |=
            is_probe(upload) && (nk_same(lone->outcome, "out_of_memory") || host->abort_denied);
        EXPECT(self, !upload->held || wanted || facts->part_came_unseen || upload->revived,
               "leak: c%u leaves parts in %s, and says nothing", lone->number, upload->id);
    }
}

/* Each call has a new process, which knows nothing of the earlier ones. */
static const caller *call(world *self, call_plan plan)
{
    const caller *last = caller_start(node_open(self, 0, NULL), plan, 0);
    world_run(self);
    return last;
}

static const char *outcome_of(world *self, call_plan plan)
{
    const char *outcome = call(self, plan)->outcome;
    return outcome ? outcome : "nothing";
}

/* Returns whether the key is still committing, and the error has said until when. */
static bool wait_as_told(world *self, const caller *told)
{
    if (self->keys[told->plan.key].state != NK_COMMITTING || !told->settles_at)
        return false;
    self->sim.now += NK_MAX(told->settles_at - store_time(self), 0);
    self->store->now = store_time(self);
    model_collect_blocks(self->store);
    observe_commits(self);
    return true;
}

static call_plan rerun_of(world *self, const key_facts *key)
{
    const call_plan *decided = plan_of(self, key->upload);
    return (call_plan){UPLOAD,
                       decided->key,
                       .name = decided->name,
                       .content = decided->content,
                       .content_type = decided->content_type,
                       .set = decided->set,
                       .condition = decided->condition,
                       .part_size = decided->part_size,
                       .from_reader = !decided->set && chance(self, 30)};
}

static void check_retires(world *self, key_facts *key, const char *outcome)
{
    unsigned number = (unsigned)(key - self->keys);
    key->needed = cause_to_retire(self, key);
    bool never_expires = self->store->takes_any_date || key->has_undated_ticket;
    if (!key->needed && never_expires)
        key->needed = "a retire, as no signature expires";
    EXPECT(self, key->needed, "P6: %s stays committing, with %s and its evidence intact",
           key_names[number], outcome);
    if (wait_as_told(self, call(self, (call_plan){RETIRE, .key = number})))
        call(self, (call_plan){chance(self, 50) ? REAP : RECONCILE, .key = number});
    /* Its tickets may have to expire first, and then its blocks. */
    if (cannot_abort(self) && key->state == NK_COMMITTING &&
        wait_as_told(self, call(self, (call_plan){RETIRE, .key = number})))
        call(self, (call_plan){REAP, .key = number});
    /* P6's one exception. */
    if (key->state == NK_COMMITTING && never_expires && awaits_empty_complete(self, key))
        key->needed = "the impossible, as it was empty";
    else
        EXPECT(self, key->state != NK_COMMITTING, "P6: a retire leaves %s committing",
               key_names[number]);
}

/* One call ends the commit, or a second at the time that the first has named. */
static void check_settles(world *self, key_facts *key, bool reaped)
{
    unsigned number = (unsigned)(key - self->keys);
    call_plan plan = {chance(self, 30) ? FENCE : RECONCILE, .key = number};
    if (owner_of(self, key->upload) && chance(self, 30))
        plan = rerun_of(self, key);
    bool must_commit = can_finish(self, key, plan.kind == UPLOAD);

    const caller *last = call(self, plan);
    key->needed = "one call";
    EXPECT(self, !must_commit || key->state == NK_COMMITTED,
           "P6: %s could be finished, and c%u is told %s", key_names[number], last->number,
           last->outcome);
    EXPECT(self, !reaped || plan.kind == UPLOAD || key->state == NK_COMMITTING,
           "reap: it has left a commit that could be ended");
    if (wait_as_told(self, last)) {
        key->needed = "a second call, at the time named";
        last = call(self, plan);
    }
    if (key->state == NK_COMMITTING)
        check_retires(self, key, last->outcome);
    key->end = nk_state_name(key->state);
}

/* However long ago it was staged. An overwrite may have to begin again. */
static void check_commits_by_key(world *self, key_facts *key)
{
    unsigned number = (unsigned)(key - self->keys);
    bool must_commit = can_finish(self, key, false) && !key->complete.condition.overwrite;
    const char *outcome = outcome_of(self, (call_plan){COMMIT, .key = number});
    EXPECT(self, !must_commit || nk_same(outcome, "published"),
           "kept: %s could be committed, and gives %s", key_names[number], outcome);
    if (!key->kept)
        return;
    outcome = outcome_of(self, (call_plan){ABORT, .key = number});
    EXPECT(self, nk_same(outcome, "aborted"), "kept: an abort of %s ends in %s", key_names[number],
           outcome);
}

static bool is_free_for_a_set(world *self, unsigned name)
{
    for (size_t i = 0; i < PATH_COUNT; i++)
        if (model_current(self->store, set_paths[name][i]))
            return false;
    return true;
}

static void check_usable(world *self, unsigned key)
{
    static const set_content last = {"a last set", {NULL, "last"}};
    call_plan plan = {UPLOAD, key, .content = "last", .part_size = 4, .condition.overwrite = true};
    if (self->has_sets && is_free_for_a_set(self, 0))
        plan = (call_plan){UPLOAD, key, .set = &last, .part_size = 4};
    const char *outcome = outcome_of(self, plan);
    EXPECT(self, nk_same(outcome, "published"), "P3: %s was left usable, and gives %s",
           key_names[key], outcome);
}

static void check_closes(world *self, unsigned key)
{
    const char *outcome = outcome_of(self, (call_plan){FENCE, .key = key});
    EXPECT(self, nk_same(outcome, "closed"), "P4: a fence of %s ends in %s", key_names[key],
           outcome);
}

static void check_forgets(world *self, unsigned key)
{
    const char *outcome = outcome_of(self, (call_plan){FORGET, .key = key});
    EXPECT(self, nk_same(outcome, "forgotten"), "forgetting %s ends in %s", key_names[key],
           outcome);
}

/* A part that lands after its upload is completed, or aborted and no longer named, is out of nk's
 * reach. */
static void check_no_parts(world *self)
{
    for (size_t i = 0; !cannot_abort(self) && i < self->store->upload_count; i++) {
        const model_upload *upload = &self->store->uploads[i];
        bool is_late = upload->revived || (upload->abort_answered && !is_named(self, upload));
        EXPECT(self, !upload->held || is_probe(upload) || is_late || is_unclaimed(self, upload),
               "leak: %s still has parts", upload->id);
    }
}

/* Long after every lease has ended, and with whatever bookmark the earlier reaps have left. */
static void check_reaps(world *self)
{
    self->sim.now += 100 * LONGEST_LEASE;
    call_plan plan = {REAP, .thorough = chance(self, 25)};
    const caller *reaper = call(self, plan);
    unsigned open = 0;
    for (const key_facts *key = self->keys; key < self->keys + KEY_COUNT; key++) {
        const model_upload *upload = key->upload;
        open += key->state == NK_COMMITTING;
        EXPECT(self, key->state != NK_INCOMPLETE || key->kept, "reap: a dead upload is left");
        /* A part that lands after the Abort changes no record, so only a full reap finds it. */
        EXPECT(self,
               !upload || cannot_abort(self) || key->forgotten || key->kept ||
                   key->state == NK_COMMITTING || !upload->held || upload->revived ||
                   (upload->abort_answered && !plan.thorough),
               "reap: %s still has parts", upload->id);
    }
    EXPECT(self,
           nk_same(reaper->outcome, reaper->errors_seen ? "skipped some" : "reaped") &&
               reaper->errors_seen + reaper->waits_seen == open,
           "reap: it ends in %s, with %u keys committing", reaper->outcome, open);
}

static void bring_to_an_end(world *self, unsigned number, bool reaped)
{
    key_facts *key = &self->keys[number];
    if (key->state == NK_ABSENT || key->forgotten)
        return;
    if (key->kept) {
        check_commits_by_key(self, key);
        reaped = false;
    }
    if (key->state == NK_COMMITTING)
        check_settles(self, key, reaped);
    if ((key->state == NK_INCOMPLETE || key->state == NK_ABORTED) && chance(self, 50))
        check_usable(self, number);
    else if (key->state == NK_RETIRED)
        call(self, (call_plan){REAP, .thorough = true});
    else if (key->state != NK_COMMITTED && key->state != NK_DIRECTORY &&
             key->state != NK_COMMITTING)
        check_closes(self, number);
    if (key->state != NK_COMMITTING && chance(self, 5))
        check_forgets(self, number);
}

void check_recovery(world *self)
{
    if (!is_fit(self->store->quirks))
        return;
    TRACE(self, "the faults stop");
    self->weather = (weather){.latency = 10, .long_delay = 1000};
    self->token_holders = self->token_holders == 0xff ? 0xff : 0;
    bool reaps = chance(self, 40);
    if (reaps)
        check_reaps(self);
    else if (chance(self, 30))
        self->sim.now += 2 * HOUR;
    for (unsigned key = 0; key < KEY_COUNT; key++)
        bring_to_an_end(self, key, reaps);
    if (self->has_sets) {
        call(self, (call_plan){REAP, .thorough = chance(self, 25)});
        if (self->keys[0].state != NK_COMMITTING && self->keys[1].state != NK_COMMITTING)
            check_journals_released(self);
    }
    check_no_parts(self);
}
