#include "simulation/operator.h"

#include "base/memory.h"
#include "simulation/properties.h"

/* Lists and reaps */

static void check_deed(caller *self, const key_facts *key, const nk_sighting *sighting)
{
    world *home = self->node->world;
    nk_state state = nk_status_state(sighting->status);
    if (self->plan.dry_run || sighting->deed == NK_DEED_NONE)
        return;
    if (sighting->deed == NK_DEED_FINISHED) {
        EXPECT(home, state == NK_COMMITTED, "reap: c%u finishes no commit", self->number);
        return;
    }
    if (sighting->deed == NK_DEED_RETIRED) {
        EXPECT(home, state == NK_RETIRED, "reap: c%u retires no key", self->number);
        return;
    }
    bool aborted = false;
    for (size_t i = 0; i < home->store->upload_count; i++)
        aborted |= home->uploads[i].key == key && home->uploads[i].abort_heard;
    EXPECT(home,
           (cannot_abort(home) ? sighting->deed != NK_DEED_ABORTED : aborted) &&
               (state == NK_ABORTED || state == NK_CLOSED || state == NK_RETIRED),
           "reap: c%u has aborted nothing", self->number);
}

static bool on_key(void *user_data, const nk_sighting *sighting)
{
    caller *self = user_data;
    world *home = self->node->world;
    if (self->node->crashed)
        return false;
    EXPECT(home, !self->outcome && self->op && !self->stopped_pass,
           "callbacks: c%u hears of a key too late", self->number);
    key_facts *key = NULL;
    /* A tombstone does not name its key. */
    if (sighting->status && nk_status_key(sighting->status)) {
        key = &home->keys[nk_same(nk_status_key(sighting->status), key_names[1])];
        TRACE(home, "c%u sees %s %s, %s", self->number, nk_status_key(sighting->status),
              nk_state_name(nk_status_state(sighting->status)), nk_deed_name(sighting->deed));
        EXPECT(home, !(self->keys_seen & 1U << (key - home->keys)), "c%u sees a key twice",
               self->number);
        self->keys_seen |= 1U << (key - home->keys);
        properties_check_status(self, key, sighting->status);
        check_deed(self, key, sighting);
    }
    if (sighting->error) {
        properties_check_blame(self, key, sighting->error);
        bool waits = nk_error_settles_at(sighting->error);
        self->waits_seen += waits;
        self->errors_seen += !waits;
    }
    self->deeds_seen[sighting->deed]++;
    self->stopped_pass = ++self->reports == self->plan.directive_at;
    return !self->stopped_pass;
}

static void check_whole_pass(caller *self, const nk_tally *tally)
{
    world *home = self->node->world;
    EXPECT(home,
           tally->failed == self->errors_seen && tally->waiting >= self->waits_seen &&
               tally->finished == self->deeds_seen[NK_DEED_FINISHED] &&
               tally->gave_up == self->deeds_seen[NK_DEED_GAVE_UP] &&
               tally->aborted == self->deeds_seen[NK_DEED_ABORTED] &&
               tally->withdrew == self->deeds_seen[NK_DEED_WITHDREW] &&
               tally->retired == self->deeds_seen[NK_DEED_RETIRED],
           "c%u is given a tally that is not of what it saw", self->number);
    for (size_t i = 0; self->plan.kind == LIST && !tally->failed && i < KEY_COUNT; i++)
        EXPECT(home,
               self->states_before[i] == NK_ABSENT || home->keys[i].forgotten ||
                   self->keys_seen & 1U << i,
               "the list of c%u misses %s", self->number, key_names[i]);
}

nk_error *operator_take_tally(caller *self)
{
    nk_tally tally = {NK_TALLY_INIT};
    nk_error *error = nk_op_tally(self->op, &tally);
    if (error)
        return error;
    self->outcome = tally.failed ? "skipped some" : self->plan.kind == LIST ? "listed" : "reaped";
    if (!self->stopped_pass)
        check_whole_pass(self, &tally);
    return NULL;
}

/* Verify and doctor. The store may change during the call, so a finding has to have been true at
 * some time between its start and its end. */

static bool was_replaced(const model *store, const model_version *version, size_t version_count)
{
    for (size_t i = (size_t)(version - store->versions) + 1; i < version_count; i++)
        if (nk_same(store->versions[i].name, version->name) && !store->versions[i].overtaken_by)
            return true;
    return version->overtaken_by;
}

static bool is_true_of_key(const caller *self, const char *name, bool passed)
{
    world *home = self->node->world;
    const key_facts *key = &home->keys[self->plan.key];
    if (nk_same(name, "receipt"))
        return passed ? key->state == NK_COMMITTED
                      : self->states_before[self->plan.key] != NK_COMMITTED || key->forgotten;
    const model_version *version = publication_of(home, key);
    if (nk_same(name, "source"))
        return passed == has_content(version, self->plan.content);
    if (!passed)
        return was_replaced(home->store, version, home->store->version_count);
    if (nk_same(name, "object"))
        return !was_replaced(home->store, version, self->versions_before);
    /* The content may be that of a true copy. */
    const char *content = plan_of(home, version->upload)->content;
    for (size_t i = 0; i < home->store->version_count; i++) {
        const model_version *copy = &home->store->versions[i];
        if (copy->etag && nk_same(copy->name, version->name) && has_content(copy, content) &&
            !was_replaced(home->store, copy, self->versions_before))
            return true;
    }
    return false;
}

static bool is_true_of_store(const caller *self, const char *name, bool passed)
{
    const quirks *store = self->node->world->store->quirks;
    if (passed && nk_same(name, "conditional_writes"))
        return !store->ignores_conditions && !store->never_matches;
    return !passed || !nk_same(name, "complete") || is_fit(store);
}

nk_error *operator_take_checks(caller *self)
{
    nk_checks *checks;
    nk_error *error = nk_op_checks(self->op, &checks);
    if (error)
        return error;
    self->outcome = nk_checks_passed(checks) ? "passed" : "failed";
    const nk_check *check;
    for (size_t i = 0; (check = nk_checks_at(checks, i)); i++) {
        bool passed = check->grade == NK_PASSED;
        EXPECT(self->node->world,
               (self->plan.kind == VERIFY ? is_true_of_key : is_true_of_store)(self, check->name,
                                                                               passed),
               "c%u is wrongly told: %s", self->number, check->finding);
        self->node->complained |= !passed && nk_same(check->name, "abort");
    }
    nk_checks_free(checks);
    return NULL;
}

/* Starting */

#define CALLBACKS                                                                                  \
    .deadline = plan->deadline, .user_data = self, .on_ready = on_ready, .on_free = on_free

nk_error *operator_start(caller *self, nk_on_ready *on_ready, nk_on_free *on_free)
{
    static const char *const stories[] = {
        [REAP] = "reaps", [LIST] = "lists", [VERIFY] = "verifies", [DOCTOR] = "calls the doctor"};
    const call_plan *plan = &self->plan;
    nk_client *client = self->node->client;
    world *home = self->node->world;
    TRACE(home, "c%u on n%u %s%s", self->number, self->node->number, stories[plan->kind],
          plan->dry_run ? ", as a dry run" : "");
    for (size_t i = 0; i < KEY_COUNT; i++)
        self->states_before[i] = home->keys[i].state;

    nk_reap_options reap = {NK_REAP_OPTIONS_INIT, on_key,         plan->older_than,
                            plan->dry_run,        plan->thorough, CALLBACKS};
    reap.staged = plan->reaps_kept;
    self->node->ends_kept |= plan->kind == REAP && plan->reaps_kept;
    nk_list_options list = {NK_LIST_OPTIONS_INIT, on_key, CALLBACKS};
    nk_verify_options verify = {NK_VERIFY_OPTIONS_INIT, plan->thorough, CALLBACKS};
    nk_doctor_options doctor = {NK_DOCTOR_OPTIONS_INIT, CALLBACKS};
    switch (plan->kind) {
    case REAP:
        return nk_reap_start(client, &reap, &self->op);
    case LIST:
        return nk_list_start(client, &list, &self->op);
    case VERIFY:
        return nk_verify_start(client, key_names[plan->key], caller_open_source(self), &verify,
                               &self->op);
    default:
        return nk_doctor_start(client, &doctor, &self->op);
    }
}
