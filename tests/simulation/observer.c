/* Records are read with none of nk's code. Their strings need no escapes here. */
#include "simulation/properties.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

const char *read_field(const char *body, const char *opening, char value[NK_ID_SIZE])
{
    const char *found = body ? strstr(body, opening) : NULL;
    const char *start = found ? found + strlen(opening) : "";
    size_t length = strcspn(start, "\"");
    length = NK_MIN(length, NK_ID_SIZE - 1);
    memcpy(value, start, length);
    value[length] = '\0';
    return found ? start : NULL;
}

static nk_state read_state(const char *body)
{
    char word[NK_ID_SIZE];
    read_field(body, "\"state\":\"", word);
    for (nk_state state = NK_ABORTED; nk_state_name(state); state++)
        if (nk_same(word, nk_state_name(state)))
            return state;
    return body ? NK_INCOMPLETE : NK_ABSENT;
}

static void read_decision(world *self, key_facts *key)
{
    char value[NK_ID_SIZE];
    model_request *complete = &key->complete;
    *complete = (model_request){NK_COMPLETE, .name = key->upload->name};
    if (read_field(key->body, "\"if_match\":\"", value))
        complete->condition.if_match = model_keep(self->store, value);
    complete->condition.overwrite = strstr(key->body, "\"overwrite\":true");
    for (const char *rest = key->body; (rest = read_field(rest, "\"etag\":\"", value));)
        complete->part_etags[complete->part_count++] = model_keep(self->store, value);
    key->replaces_nothing = strstr(key->body, "\"replaces\":\"none\"");
    key->retiring = strstr(key->body, "\"retiring_since\"");
    const char *tickets = strstr(key->body, "\"tickets\":{\"");
    const char *undated = tickets ? strstr(tickets, "\":0") : NULL;
    key->has_ticket = tickets;
    key->has_undated_ticket = undated && undated < strchr(tickets, '}');
    facts_of(self, key->upload)->aborted_to_retire |= key->retiring && cannot_abort(self);
}

/* What the store holds for a key */

bool is_named(world *self, const model_upload *upload)
{
    const key_facts *key = facts_of(self, upload)->key;
    return key && key->upload == upload && !key->forgotten;
}

const model_version *publication_of(world *self, const key_facts *key)
{
    for (size_t i = 0; i < self->store->version_count; i++) {
        const model_version *version = &self->store->versions[i];
        if (version->upload && facts_of(self, version->upload)->key == key)
            return version;
    }
    return NULL;
}

const caller *owner_of(world *self, const model_upload *upload)
{
    NK_EACH (link, &self->callers) {
        const caller *each = NK_CONTAINER(link, caller, link);
        if (each->owner[0] && nk_same(each->owner, facts_of(self, upload)->owner))
            return each;
    }
    return NULL;
}

const call_plan *plan_of(world *self, const model_upload *upload)
{
    const caller *author = facts_of(self, upload)->stager;
    if (!author)
        author = owner_of(self, upload);
    return author ? &author->plan : NULL;
}

/* What its Complete would be answered. */
static nk_answer prospect_of(world *self, const key_facts *key)
{
    if (key->upload->state != UPLOAD_OPEN || key->upload->revived)
        return NK_MISSING;
    model_request complete = key->complete;
    if (key->replaces_nothing && !model_current(self->store, complete.name))
        complete.condition.overwrite = false;
    return model_would_answer(self->store, key->upload, &complete);
}

/* Some stores would take a Complete whose condition is false, but nk must not send one. */
static bool condition_holds(world *self, const key_facts *key)
{
    const model_version *current = model_current(self->store, key->upload->name);
    return model_meets(key->complete.condition, current ? current->etag : NULL);
}

bool awaits_empty_complete(world *self, const key_facts *key)
{
    return cannot_abort(self) && key->has_ticket &&
           (key->is_open || nk_same(key->complete.part_etags[0], "empty"));
}

static bool is_blocked(world *self, const key_facts *key)
{
    return (cannot_abort(self) && key->retiring) || prospect_of(self, key) != NK_OK ||
           !condition_holds(self, key);
}

const char *lack_of_evidence_for(world *self, const model_upload *upload)
{
    const model_version *version = model_version_of(self->store, upload);
    const quirks *store = self->store->quirks;
    if (version) {
        bool shows = store->versioned || store->directory ||
                     version == model_current(self->store, version->name);
        if (!shows)
            return "a retire, as its object was gone";
        /* A directory's evidence is in the upload. */
        if (!store->directory || !upload->abort_answered)
            return NULL;
    }
    if (facts_of(self, upload)->aborted_to_retire)
        return "a retire, as one had been begun";
    if (upload->destroyed)
        return "a retire, as its upload was dropped";
    if (upload->lost_parts && !store->is_known_not_to_revive)
        return "a retire, as its anchor was lost";
    return NULL;
}

const char *cause_to_retire(world *self, const key_facts *key)
{
    if (!key->is_open)
        return lack_of_evidence_for(self, key->upload);
    if (key->retiring)
        return "a retire, as one had been begun";
    static const char *const causes[] = {[NEEDS_ITS_SOURCE] =
                                             "a retire, as its set lacked a source",
                                         [IS_PARTIAL] = "a retire, as its set was partial"};
    return causes[outlook_of_set(self, key)];
}

/* For a set, this is about its gate. */
static bool can_publish(world *self, const key_facts *key, bool with_source)
{
    if (key->is_open)
        return !key->retiring;
    bool is_reparable = prospect_of(self, key) == NK_BAD_PART && condition_holds(self, key);
    return !lack_of_evidence_for(self, key->upload) &&
           (publication_of(self, key) || !is_blocked(self, key) ||
            (is_reparable && (with_source || (key->set && !key->kept))));
}

bool can_finish(world *self, const key_facts *key, bool with_source)
{
    return can_publish(self, key, with_source) && !awaits_empty_complete(self, key) &&
           outlook_of_set(self, key) <= (with_source ? NEEDS_ITS_SOURCE : CAN_GO_ON);
}

void observe_commits(world *self)
{
    for (key_facts *key = self->keys; key < self->keys + KEY_COUNT; key++) {
        if (key->state != NK_COMMITTING)
            continue;
        outlook rest = key->is_open ? outlook_of_set(self, key) : CAN_GO_ON;
        /* Up to this change, or from it on. */
        bool blocked = key->is_open ? rest != CAN_GO_ON : is_blocked(self, key);
        if (key->blocked || blocked)
            key->blocked_at = self->sim.now;
        key->blocked = blocked;
        key->was_blocked |= blocked;
        key->was_partial |= rest == IS_PARTIAL;
        key->lost_evidence |= awaits_empty_complete(self, key);
        key->lost_evidence |=
            key->is_open ? key->retiring : lack_of_evidence_for(self, key->upload) != NULL;
    }
}

/* Changes of a record */

/* For a write that takes a staging upload from its owner. While the clocks are sound, nobody does
 * that before the lease has ended or the owner has died. */
static void check_polite(world *self, const key_facts *key, const node *writer)
{
    char process[NK_ID_SIZE];
    char lease[NK_ID_SIZE];
    read_field(key->body, "\"process\":\"", process);
    read_field(key->body, "\"lease_ms\":", lease);
    const node *owner = node_named(self, process);
    nk_millis dead_for =
        self->store->now - key->written_at - (owner->crashed ? 0 : strtoll(lease, NULL, 10));
    EXPECT(self,
           writer == owner || writer->aborts || self->clocks_jumped || dead_for >= writer->patience,
           "lease: n%u takes the upload of n%u too early", writer->number, owner->number);
}

/* The cause may have passed since the writer saw it. */
static void check_withdrawal(world *self, const key_facts *key, const node *writer)
{
    facts_of(self, key->upload)->withdrawn = true;
    bool had_cause = key->blocked || key->blocked_at >= writer->busy_since ||
                     (writer->complete_denied && !writer->read_only);
    EXPECT(self, had_cause, "cause: n%u withdraws a commit that could finish", writer->number);
}

/* An overwrite may begin again once its name has been written. */
static void check_unkeeping(world *self, const key_facts *key, const node *writer)
{
    bool may_lose = key->complete.condition.overwrite && self->store->version_count > 0;
    bool is_lost = key->upload->state != UPLOAD_OPEN || key->upload->revived ||
                   !model_has_parts(key->upload, &key->complete) || set_has_lost_parts(self, key);
    EXPECT(self, writer->ends_kept || is_lost || may_lose,
           "kept: n%u gives up a staging that could be committed", writer->number);
}

static void note_committer(world *self, const node *writer, const char owner[NK_ID_SIZE])
{
    NK_EACH (link, &self->callers) {
        caller *each = NK_CONTAINER(link, caller, link);
        if (each->node == writer && each->plan.kind == COMMIT)
            memcpy(each->owner, owner, NK_ID_SIZE);
    }
}

static void check_forgetting(world *self, const key_facts *key, const char *body)
{
    EXPECT(self,
           key->state == NK_COMMITTED || key->state == NK_CLOSED || key->state == NK_RETIRED ||
               key->state == NK_DIRECTORY,
           "P4: a key is forgotten while it is %s", nk_state_name(key->state));
    EXPECT(self,
           !strstr(body, "\"key\"") && !strstr(body, "\"name\"") && !strstr(body, "\"digest\""),
           "a tombstone tells of its key");
}

static void check_change(world *self, key_facts *key, nk_state state, const node *writer)
{
    nk_state was = key->state;
    EXPECT(self, was != NK_DIRECTORY && was != NK_RETIRED && !key->forgotten,
           "P4: a key that is %s is changed", key->forgotten ? "forgotten" : nk_state_name(was));
    if (was == NK_COMMITTING && state == NK_ABORTED)
        check_withdrawal(self, key, writer);
    if (state != NK_RETIRED)
        return;
    const model_version *last = key->is_open ? last_publication_of(self, key) : NULL;
    bool is_shown = key->is_open ? last && !lack_of_evidence_for(self, last->upload)
                                 : !lack_of_evidence_for(self, key->upload);
    EXPECT(self, was == NK_COMMITTING && !is_shown,
           "retire: a key is retired, though the store shows its outcome");
}

/* Returns the text without its field "set", which has fields of the same names as the record's. */
static const char *split_off_set(world *self, const char *text, const char **set)
{
    const char *start = text ? strstr(text, "\"set\":{") : NULL;
    *set = NULL;
    if (!start)
        return text;
    const char *end = strchr(start, '{') + 1;
    for (int depth = 1; depth > 0; end++)
        depth += (*end == '{') - (*end == '}');
    char *body = model_allocate(self->store, strlen(text) + 2);
    char *field = stpcpy(mempcpy(body, text, (size_t)(start - text)), end) + 1;
    *(char *)mempcpy(field, start, (size_t)(end - start)) = '\0';
    *set = field;
    return body;
}

static void read_record(world *self, key_facts *key, const node *writer)
{
    const char *set;
    key->text = key->record->body;
    const char *body = split_off_set(self, key->text, &set);
    char id[NK_ID_SIZE];
    char owner[NK_ID_SIZE];
    read_field(body, "\"upload_id\":\"", id);
    read_field(body, "\"owner\":\"", owner);
    nk_state state = read_state(body);
    TRACE(self, "    %s is %s %s %.4s", key_names[key - self->keys], nk_state_name(state), id,
          owner);
    if (state == NK_FORGOTTEN) {
        check_forgetting(self, key, key->text);
        key->body = body;
        key->forgotten = true;
        return;
    }
    key->published_before_retiring = state == NK_RETIRED && publication_of(self, key);
    if (!self->ledger_damaged)
        check_change(self, key, state, writer);
    if (key->kept && state == NK_COMMITTING)
        note_committer(self, writer, owner);
    else if (key->kept)
        check_unkeeping(self, key, writer);
    else if (key->state == NK_INCOMPLETE &&
             (state == NK_ABORTED || !nk_same(owner, facts_of(self, key->upload)->owner)))
        check_polite(self, key, writer);
    key->body = body;
    key->state = state;
    key->written_at = self->store->now;
    key->upload = model_find_upload(self->store, id);
    key->kept = body && strstr(body, "\"state\":\"staged\"");
    if (state == NK_COMMITTING || key->kept)
        read_decision(self, key);
    if (state != NK_COMMITTING) {
        key->blocked = false;
        key->blocked_at = -1;
    }
    key->set = set;
    key->is_open = set && strstr(set, "\"open\":true");
    if (self->has_sets)
        observe_set(self, key);
    if (!key->upload)
        return;
    upload_facts *facts = facts_of(self, key->upload);
    facts->adopted |= facts->key && key->state == NK_INCOMPLETE && !nk_same(owner, facts->owner);
    facts->key = key;
    memcpy(facts->owner, owner, sizeof owner);
    if (key->kept)
        facts->stager = owner_of(self, key->upload);
}

static const model_record *find_record(const model *store, const char *key)
{
    for (size_t i = 0; i < store->record_count; i++) {
        if (is_chunk(store->records[i].name))
            continue;
        char named[NK_ID_SIZE];
        read_field(store->records[i].body, "\"key\":\"", named);
        if (nk_same(named, key))
            return &store->records[i];
    }
    return NULL;
}

void observe_ledger(world *self, const node *writer)
{
    for (size_t i = 0; i < KEY_COUNT; i++) {
        key_facts *key = &self->keys[i];
        if (!key->record)
            key->record = find_record(self->store, key_names[i]);
        if (key->record && key->record->body != key->text)
            read_record(self, key, writer);
    }
}
