#include "simulation/properties.h"

#include "base/memory.h"

#include <string.h>

/* What holds at every instant */

bool has_content(const model_version *version, const char *content)
{
    for (size_t i = 0; i < version->part_count; i++) {
        const model_part *part = &version->parts[i];
        if (part->length > strlen(content) || memcmp(part->bytes, content, part->length) != 0)
            return false;
        content += part->length;
    }
    return !*content;
}

/* The upload that a record has named for this version. NULL for a put's. */
static const model_upload *claim_of(world *self, const model_version *version)
{
    const model_upload *gate = version->upload ? facts_of(self, version->upload)->gate : NULL;
    return gate ? gate : version->upload;
}

static bool asks_the_same(const call_plan *plan, const call_plan *other)
{
    return plan->name == other->name && plan->set == other->set &&
           (plan->set || nk_same(plan->content, other->content));
}

/* A set's members were checked against its plan as they were published. */
static bool is_what_was_asked(world *self, const model_version *version, const call_plan *plan)
{
    if (claim_of(self, version) != version->upload)
        return asks_the_same(plan, plan_of(self, claim_of(self, version)));
    return !plan->set && nk_same(version->name, object_names[plan->name]) &&
           has_content(version, plan->content);
}

static void check_publication(world *self, const model_version *version)
{
    const key_facts *key = facts_of(self, version->upload)->key;
    const caller *owner = owner_of(self, version->upload);
    if (!key || !owner) {
        world_violate(self, "P1: %s is published without a claim", version->upload->id);
        return;
    }
    const char *name = key_names[key - self->keys];
    EXPECT(self, publication_of(self, key) == version, "P1: %s has published twice", name);
    EXPECT(self, !owner->promised_nothing, "P3: c%u was told %s, and has published", owner->number,
           owner->outcome);
    EXPECT(self, key->state != NK_CLOSED && !key->said_closed,
           "P4: %s is closed, and has published", name);
    EXPECT(self, !facts_of(self, version->upload)->withdrawn,
           "P4: %s is withdrawn, and has published", version->upload->id);
    EXPECT(self, key->state != NK_RETIRED || key->published_before_retiring,
           "P4: %s publishes after it was retired", name);
    const model_version *winner = version->overtaken_by;
    EXPECT(self, !winner || winner >= self->store->versions + owner->versions_before,
           "order: c%u loses to a write from before its commit", owner->number);
    unsigned every_part = (1U << version->part_count) - 1;
    EXPECT(self, version->upload->is_blocks || (version->upload->held & every_part) != every_part,
           "P1: %s is whole again, and could publish twice", version->upload->id);
    EXPECT(self, key->state != NK_DIRECTORY, "P1: %s is a directory's, and has published", name);
    const quirks *store = self->store->quirks;
    const model_version *replaced = model_replaced_by(self->store, version);
    EXPECT(
        self,
        model_meets(plan_of(self, version->upload)->condition, replaced ? replaced->etag : NULL) ||
            (!replaced && store->ignores_if_match_on_missing),
        "c%u has published against its condition", owner->number);
}

static const caller *putter_of(world *self, const model_version *version)
{
    const nk_link *link = self->callers.next;
    while (NK_CONTAINER(link, caller, link)->node != version->sender)
        link = link->next;
    return NK_CONTAINER(link, caller, link);
}

static bool is_put_of(world *self, const model_version *version, unsigned key)
{
    return version && version->sender && putter_of(self, version)->plan.key == key;
}

/* If-Match cannot tell an object from an earlier one with the same bytes, even a deleted one. */
static bool passes_for_foreign(world *self, const model_version *version, unsigned key)
{
    for (const model_version *past = self->store->versions; past < version; past++)
        if (nk_same(past->name, version->name) && nk_same(past->etag, version->etag) &&
            !is_put_of(self, past, key))
            return true;
    return false;
}

/* A put's promises last only while its object stays in place. */
static void check_put(world *self, const model_version *version)
{
    const caller *putter = putter_of(self, version);
    if (version != model_current(self->store, version->name))
        return;
    EXPECT(self, !putter->promised_nothing, "P3: c%u was told %s, and has put", putter->number,
           putter->outcome);
    const model_version *replaced = model_replaced_by(self->store, version);
    unsigned key = putter->plan.key;
    EXPECT(self, !is_put_of(self, replaced, key) || passes_for_foreign(self, replaced, key),
           "P1: c%u puts over the object of its own key", putter->number);
}

bool is_unclaimed(world *self, const model_upload *upload)
{
    const upload_facts *facts = facts_of(self, upload);
    return facts->short_call && !facts->key && upload->held == 1;
}

/* sets.c looks for members in their journal. */
static void check_reachable(world *self, const model_upload *upload)
{
    EXPECT(self,
           !upload->held || is_probe(upload) || upload->abort_answered || upload->revived ||
               is_named(self, upload) || facts_of(self, upload)->gate || is_unclaimed(self, upload),
           "P5: no record names %s, which has parts", upload->id);
}

static void check_always(world *self)
{
    const model *store = self->store;
    for (size_t i = 0; i < store->version_count; i++) {
        const model_upload *upload = store->versions[i].upload;
        if (upload && !facts_of(self, upload)->gate && !is_probe(upload))
            check_publication(self, &store->versions[i]);
        else if (store->versions[i].sender)
            check_put(self, &store->versions[i]);
    }
    for (size_t i = 0; !self->ledger_damaged && !cannot_abort(self) && i < store->upload_count; i++)
        check_reachable(self, &store->uploads[i]);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        const key_facts *key = &self->keys[i];
        EXPECT(self, key->state != NK_COMMITTED || last_publication_of(self, key),
               "P2: %s is committed, and has not published", key_names[i]);
        EXPECT(self, !store->quirks->ignores_conditions || key->state == NK_ABSENT,
               "P1: %s is used on a store that ignores conditions", key_names[i]);
    }
}

/* Nearly every Complete that is too late finds its upload aborted. This is about the few others. */
static void check_in_time(world *self, const model_upload *upload, const model_request *complete)
{
    EXPECT(self,
           !facts_of(self, upload)->withdrawn || complete->expired ||
               self->store->quirks->directory,
           "P4: a Complete of %s is served after its withdrawal", upload->id);
}

static void check_abort(world *self, const model_upload *upload, const node *sender)
{
    const key_facts *key = facts_of(self, upload)->key;
    if (!is_named(self, upload))
        return;
    EXPECT(self, !key->kept, "kept: n%u aborts %s, which is kept", sender->number, upload->id);
    if (key->state != NK_COMMITTING)
        return;
    facts_of(self, upload)->aborted_to_retire = sender->retires || key->retiring;
    EXPECT(self, sender->retires || key->retiring, "P6: n%u aborts %s, which is decided",
           sender->number, upload->id);
}

static bool needs_no_claim(const caller *call)
{
    const call_plan *plan = &call->plan;
    if (plan->kind != UPLOAD || plan->set || plan->from_reader || plan->keep_staging)
        return false;
    bool is_held = plan->staged > COMMIT_AT_ONCE && !call->asked_to_commit;
    size_t size = strlen(plan->content);
    return !is_held && size <= plan->part_size && size < call->node->store.limits.short_path_size;
}

static const caller *short_sender_of(world *self, const model_request *request)
{
    const model_part *part = &request->part;
    NK_EACH (link, &self->callers) {
        const caller *each = NK_CONTAINER(link, caller, link);
        const call_plan *plan = &each->plan;
        if (each->node == request->sender && each->started && needs_no_claim(each) &&
            nk_same(request->name, object_names[plan->name]) &&
            part->length == strlen(plan->content) &&
            memcmp(part->bytes, plan->content, part->length) == 0)
            return each;
    }
    return NULL;
}

void properties_note_sent(world *self, const model_request *request)
{
    char given_up[NK_ID_SIZE];
    bool gives_up = is_swap_to(request, "\"aborted\"") &&
                    read_field(request->body, "\"upload_id\":\"", given_up);
    const model_upload *upload =
        model_find_upload(self->store, gives_up ? given_up : request->upload_id);
    if (!upload)
        return;
    upload_facts *facts = facts_of(self, upload);
    facts->undoing_began |= gives_up || request->verb == NK_ABORT;
    if (request->verb == NK_SEND_PART && !facts->key && !facts->short_call)
        facts->short_call = short_sender_of(self, request);
}

void properties_note_served(world *self, const model_request *request, bool is_echo)
{
    const model_upload *upload = model_find_upload(self->store, request->upload_id);
    if (request->verb == NK_SEND_PART && upload && upload->abort_answered)
        facts_of(self, upload)->part_came_unseen |= is_echo || facts_of(self, upload)->abort_heard;
    if (request->verb == NK_SWAP)
        observe_ledger(self, request->sender);
    if (request->verb == NK_COMPLETE)
        check_in_time(self, upload, request);
    if (request->verb == NK_ABORT && upload)
        check_abort(self, upload, request->sender);
    if (self->has_sets)
        sets_note_served(self, request);
    observe_commits(self);
    check_always(self);
}

void properties_note_heard(world *self, const model_request *request,
                           const model_response *response)
{
    const model_upload *upload = model_find_upload(self->store, request->upload_id);
    if (request->verb == NK_ABORT && upload)
        facts_of(self, upload)->abort_heard |=
            response->answer == NK_OK || response->answer == NK_MISSING;
}

/* What holds of an answer */

static key_facts *key_of(const caller *told)
{
    return &told->node->world->keys[told->plan.key];
}

bool write_digest(const model_version *version, uint64_t part_size, char digest[DIGEST_SIZE])
{
    bool crc = version->checksum == NK_CHECKSUM_CRC32C;
    size_t each = crc ? 4 : NK_SHA256_SIZE;
    char sums[MODEL_MAX_PARTS * NK_SHA256_SIZE];
    for (size_t i = 0; i < version->part_count; i++) {
        if (i > 0 && version->parts[i - 1].length != part_size)
            return false;
        memcpy(sums + i * each, version->parts[i].checksum.bytes, each);
    }
    return nk_sha256_hex(sums, version->part_count * each,
                         stpcpy(digest, crc ? "crc32c-parts:" : "sha256-parts:"));
}

static bool equal_or_both_absent(const char *a, const char *b)
{
    return a == b || nk_same(a, b);
}

static bool describes_object(const nk_receipt *receipt, const model_version *version)
{
    char digest[DIGEST_SIZE];
    return nk_same(nk_receipt_name(receipt), version->name) && nk_receipt_members(receipt) == 0 &&
           nk_receipt_size(receipt) == model_size_of(version) &&
           write_digest(version, nk_receipt_part_size(receipt), digest) &&
           nk_same(digest, nk_receipt_digest(receipt));
}

static bool describes(world *self, const nk_receipt *receipt, const model_version *version)
{
    return nk_same(nk_receipt_etag(receipt), version->etag) &&
           equal_or_both_absent(nk_receipt_version_id(receipt), version->id) &&
           (claim_of(self, version) == version->upload ? describes_object(receipt, version)
                                                       : describes_set(self, receipt, version));
}

static const model_version *put_described_by(const caller *told, const nk_receipt *receipt)
{
    world *self = told->node->world;
    for (size_t i = 0; i < self->store->version_count; i++) {
        const model_version *version = &self->store->versions[i];
        const caller *putter = version->sender ? putter_of(self, version) : NULL;
        if (putter && putter->plan.key == told->plan.key &&
            (putter != told) == nk_receipt_replayed(receipt) && describes(self, receipt, version))
            return version;
    }
    return NULL;
}

/* Returns the version that the receipt is true of. */
static const model_version *check_true(const caller *told, const key_facts *key,
                                       const nk_receipt *receipt)
{
    world *self = told->node->world;
    const model_version *version =
        told->plan.kind == PUT ? put_described_by(told, receipt) : last_publication_of(self, key);
    bool is_true = version && nk_same(nk_receipt_key(receipt), key_names[key - self->keys]) &&
                   describes(self, receipt, version);
    EXPECT(self, is_true, "P2: the receipt of c%u is not of what its key published", told->number);
    return is_true ? version : NULL;
}

void properties_check_receipt(caller *told, const nk_receipt *receipt)
{
    world *self = told->node->world;
    const model_version *version = check_true(told, key_of(told), receipt);
    if (!version)
        return;
    const model_upload *claim = claim_of(self, version);
    const call_plan *plan = told->plan.kind == COMMIT ? plan_of(self, claim) : &told->plan;
    EXPECT(self, is_what_was_asked(self, version, plan), "P2: c%u has a receipt for other content",
           told->number);
    bool own = (claim ? owner_of(self, claim) : putter_of(self, version)) == told;
    EXPECT(self, own != nk_receipt_replayed(receipt), "P2: c%u is wrongly told %s", told->number,
           told->outcome);
    EXPECT(self,
           !own || !claim || plan->set ||
               equal_or_both_absent(claim->attributes, plan->content_type),
           "P2: c%u has published with another's options", told->number);
}

static void check_closed(caller *told, key_facts *key)
{
    world *self = told->node->world;
    key->said_closed = true;
    EXPECT(self, key->state == NK_CLOSED, "P4: c%u is told that an open key is closed",
           told->number);
    check_always(self);
}

void properties_check_directory(caller *told, const key_facts *key)
{
    EXPECT(told->node->world, key->state == NK_DIRECTORY && !key->said_closed,
           "P4: c%u is wrongly told that its key is a directory's", told->number);
}

void properties_check_forgotten(caller *told, const key_facts *key)
{
    EXPECT(told->node->world, key->forgotten, "c%u is wrongly told that its key is forgotten",
           told->number);
}

static void check_retired(caller *told, const key_facts *key)
{
    EXPECT(told->node->world, key->state == NK_RETIRED,
           "P4: c%u is wrongly told that its key is retired", told->number);
}

static bool was_ever_kept(world *self, const key_facts *key, const call_plan *asked)
{
    for (size_t i = 0; i < self->store->upload_count; i++) {
        const caller *stager = self->uploads[i].stager;
        if (stager && self->uploads[i].key == key && asks_the_same(&stager->plan, asked))
            return true;
    }
    return false;
}

static void check_staged(caller *told, const key_facts *key, const nk_status *status)
{
    world *self = told->node->world;
    const model_version *version = last_publication_of(self, key);
    EXPECT(self,
           nk_status_staged(status) ? was_ever_kept(self, key, &told->plan)
                                    : version && is_what_was_asked(self, version, &told->plan),
           "kept: c%u is wrongly told that its content is %s", told->number, told->outcome);
}

void properties_check_status(caller *told, key_facts *key, const nk_status *status)
{
    nk_state state = nk_status_state(status);
    if (told->plan.kind == STAGE)
        check_staged(told, key, status);
    if (told->plan.kind == ABORT && state == NK_ABORTED && told->upload_before) {
        facts_of(told->node->world, told->upload_before)->withdrawn = true;
        check_always(told->node->world);
    }
    if (state == NK_COMMITTED)
        check_true(told, key, nk_status_receipt(status));
    else if (state == NK_CLOSED)
        check_closed(told, key);
    else if (state == NK_DIRECTORY)
        properties_check_directory(told, key);
    else if (state == NK_RETIRED)
        check_retired(told, key);
    else if (state == NK_FORGOTTEN)
        properties_check_forgotten(told, key);
    else
        EXPECT(told->node->world,
               (told->plan.kind != FENCE && told->plan.kind != RETIRE) || state == NK_COMMITTING,
               "P4: the fence of c%u leaves its key %s", told->number, told->outcome);
}

void properties_check_blame(caller *told, const key_facts *key, const nk_error *error)
{
    world *self = told->node->world;
    EXPECT(self, !nk_error_is(error, NK_REASON_LEDGER_DAMAGED) || self->ledger_damaged,
           "P6: c%u calls a sound ledger damaged", told->number);
    EXPECT(self, !nk_error_is(error, NK_REASON_LEDGER_MISMATCH),
           "P6: c%u is refused its own ledger", told->number);
    EXPECT(self, !nk_error_is(error, NK_REASON_STORE_UNSUPPORTED) || !is_fit(self->store->quirks),
           "P6: c%u calls a sound store unsupported", told->number);
    EXPECT(self, !nk_error_is(error, NK_REASON_INDETERMINATE) || (key && key->lost_evidence),
           "P6: c%u is told indeterminate, though no evidence was destroyed", told->number);
    EXPECT(self, !nk_error_is(error, NK_REASON_PARTIAL) || (key && key->was_partial),
           "P6: c%u is told partial, though nothing stood in the way", told->number);
    EXPECT(self, !nk_error_is(error, NK_REASON_NEEDS_SOURCE) || (key && key->was_blocked),
           "P6: c%u is told needs_source, though no part was lost", told->number);
}

void properties_check_error(caller *told, const nk_error *error)
{
    world *self = told->node->world;
    told->promised_nothing = nk_error_kind(error) != NK_OUTCOME_UNKNOWN;
    told->left_committing = !told->promised_nothing && key_of(told)->state == NK_COMMITTING;
    check_always(self);
    EXPECT(self, !reconciles(&told->plan) || nk_error_kind(error) != NK_UNAVAILABLE,
           "P3: the reconcile of c%u says that nothing is published", told->number);
    properties_check_blame(told, key_of(told), error);
    EXPECT(self,
           !has_source(&told->plan) || !told->promised_nothing ||
               nk_error_source_consumed(error) == (told->bytes_read > 0),
           "P3: c%u is misled about what is left of its stream", told->number);
    if (nk_error_is(error, NK_REASON_KEY_CLOSED))
        check_closed(told, key_of(told));
    if (nk_error_is(error, NK_REASON_KEY_RETIRED))
        check_retired(told, key_of(told));
    if (nk_error_is(error, NK_REASON_KEY_FORGOTTEN))
        properties_check_forgotten(told, key_of(told));
    if (nk_error_is(error, NK_REASON_INVALID_KEY))
        properties_check_directory(told, key_of(told));
    if (nk_error_is(error, NK_REASON_KEY_REUSED) && nk_error_receipt(error)) {
        const model_version *version = check_true(told, key_of(told), nk_error_receipt(error));
        EXPECT(self,
               !version || told->plan.kind == MARK ||
                   !is_what_was_asked(self, version, &told->plan),
               "P2: c%u is told key_reused for the same content", told->number);
    }
}
