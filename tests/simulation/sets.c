/* What docs/protocol.md#sets adds to the promises. Journals are read with none of nk's code. */
#include "simulation/properties.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SETS_FOLDER ".nk/sets/"
#define UPLOAD_ID "\"upload_id\":\""

static key_facts *key_of(world *self, const model_upload *member)
{
    return &self->keys[facts_of(self, facts_of(self, member)->gate)->key - self->keys];
}

static const char *const *paths_of(const model_upload *gate)
{
    return set_paths[!nk_same(gate->name, set_paths[0][GATE])];
}

/* The first version of that name that the gate's set has published, or NULL. */
static const model_version *version_in_set(world *self, const model_upload *gate, size_t path)
{
    for (size_t i = 0; i < self->store->version_count; i++) {
        const model_version *version = &self->store->versions[i];
        if (version->upload && facts_of(self, version->upload)->gate == gate &&
            nk_same(version->name, paths_of(gate)[path]))
            return version;
    }
    return NULL;
}

const model_version *last_publication_of(world *self, const key_facts *key)
{
    const model_version *first = publication_of(self, key);
    return first && key->set ? version_in_set(self, first->upload, MANIFEST) : first;
}

/* Journals */

bool is_chunk(const char *name)
{
    return nk_starts_with(name, SETS_FOLDER);
}

static bool is_of_kind(const char *chunk, const char *kind)
{
    char word[NK_ID_SIZE];
    read_field(chunk, "\"kind\":\"", word);
    return nk_same(word, kind);
}

/* Its text, or NULL. */
static const char *chunk_at(world *self, const char *operation_id, unsigned long number)
{
    char name[sizeof SETS_FOLDER + 2 * (size_t)NK_ID_SIZE];
    snprintf(name, sizeof name, SETS_FOLDER "%.32s.%lu", operation_id, number);
    const model_record *chunk = model_find_record(self->store, name);
    return chunk ? chunk->body : NULL;
}

/* Moves `*rest` on to the next upload that the text names. NULL if there is none. */
static model_upload *next_upload(world *self, const char **rest)
{
    char id[NK_ID_SIZE];
    *rest = read_field(*rest, UPLOAD_ID, id);
    return *rest ? model_find_upload(self->store, id) : NULL;
}

static const model_request *read_complete(world *self, const model_upload *upload, const char *rest)
{
    model_request *complete = model_allocate(self->store, sizeof *complete);
    *complete = (model_request){NK_COMPLETE, upload->name, .upload_id = upload->id};
    const char *end = strchr(rest, ']');
    char etag[NK_ID_SIZE];
    while ((rest = read_field(rest, "\"etag\":\"", etag)) && rest < end)
        complete->part_etags[complete->part_count++] = model_keep(self->store, etag);
    return complete;
}

static void observe_chunk(world *self, const char *name)
{
    const char *operation_id = name + strlen(SETS_FOLDER);
    unsigned long number = strtoul(strchr(operation_id, '.') + 1, NULL, 10);
    const char *chunk = model_find_record(self->store, name)->body;
    const char *before = number ? chunk_at(self, operation_id, number - 1) : "";
    TRACE(self, "    chunk %lu of %.4s is %.90s", number, operation_id, chunk ? chunk : "free");
    EXPECT(self, before && !is_of_kind(before, "end"), "P5: chunk %lu is past the end", number);
    const char *rest = chunk;
    for (const model_upload *upload; (upload = next_upload(self, &rest));) {
        upload_facts *facts = facts_of(self, upload);
        if (!facts->complete && is_of_kind(chunk, "staged"))
            facts->complete = read_complete(self, upload, rest);
        facts->is_replacement |= !facts->complete && is_of_kind(chunk, "replacing");
    }
}

static void mark_pending(world *self, const char *text)
{
    for (const model_upload *upload; (upload = next_upload(self, &text));)
        facts_of(self, upload)->is_pending = true;
}

void observe_set(world *self, const key_facts *key)
{
    for (size_t i = 0; i < self->store->upload_count; i++)
        if (self->uploads[i].is_pending && key_of(self, &self->store->uploads[i]) == key)
            self->uploads[i].is_pending = false;
    if (!key->set || (!key->kept && key->state != NK_COMMITTING))
        return;
    mark_pending(self, key->set);
    char number[NK_ID_SIZE];
    for (const char *text = key->set; read_field(text, "\"chunk\":", number);) {
        text = chunk_at(self, key->upload->operation_id, strtoul(number, NULL, 10));
        EXPECT(self, is_of_kind(text, "staged"), "P6: a record links to a chunk that is gone");
        mark_pending(self, text);
    }
}

/* A release goes by the chunks that come before any part. */
static bool is_in_journal(world *self, const model_upload *member)
{
    const char *operation_id = facts_of(self, member)->gate->operation_id;
    for (size_t i = self->store->record_count; i-- > 0;) {
        const model_record *chunk = &self->store->records[i];
        if (!is_chunk(chunk->name) ||
            !nk_starts_with(chunk->name + strlen(SETS_FOLDER), operation_id) ||
            is_of_kind(chunk->body, "staged"))
            continue;
        char id[NK_ID_SIZE];
        for (const char *rest = chunk->body; (rest = read_field(rest, UPLOAD_ID, id));)
            if (nk_same(id, member->id))
                return true;
    }
    return false;
}

static void check_reachable(world *self, const model_upload *upload, bool reads_journal)
{
    const model_upload *gate = facts_of(self, upload)->gate;
    if (!gate || cannot_abort(self) || !upload->held || upload->abort_answered || upload->revived)
        return;
    EXPECT(self, is_named(self, gate) && (!reads_journal || is_in_journal(self, upload)),
           "P5: no record leads to %s, which has parts", upload->id);
}

void check_journals_released(world *self)
{
    const model *store = self->store;
    for (const model_record *each = store->records; each < store->records + store->record_count;
         each++)
        EXPECT(self, !each->body || !is_chunk(each->name) || !strstr(each->body, "\"uploads\""),
               "leak: %s is not blank", each->name);
    for (size_t i = 0; store->quirks->directory && i < store->upload_count; i++)
        EXPECT(self, store->uploads[i].state != UPLOAD_PUBLISHED || store->uploads[i].tidied,
               "leak: %s is not tidied", store->uploads[i].id);
}

/* What is pending */

static bool is_pending_for(world *self, const model_upload *upload, const key_facts *key)
{
    return facts_of(self, upload)->is_pending && facts_of(self, upload)->gate == key->upload;
}

static outlook outlook_of(world *self, const model_upload *member)
{
    if (lack_of_evidence_for(self, member))
        return IS_PARTIAL;
    if (model_version_of(self->store, member))
        return CAN_GO_ON;
    if (model_current(self->store, member->name))
        return IS_PARTIAL;
    nk_answer answer = model_would_answer(self->store, member, facts_of(self, member)->complete);
    return answer == NK_OK ? CAN_GO_ON : NEEDS_ITS_SOURCE;
}

outlook outlook_of_set(world *self, const key_facts *key)
{
    outlook worst = CAN_GO_ON;
    for (size_t i = 0; key->set && i < self->store->upload_count; i++) {
        const model_upload *upload = &self->store->uploads[i];
        outlook own = is_pending_for(self, upload, key) ? outlook_of(self, upload) : CAN_GO_ON;
        worst = NK_MAX(worst, own);
    }
    return worst;
}

bool set_has_lost_parts(world *self, const key_facts *key)
{
    for (size_t i = 0; key->set && i < self->store->upload_count; i++) {
        const model_upload *upload = &self->store->uploads[i];
        if (is_pending_for(self, upload, key) &&
            (upload->state != UPLOAD_OPEN || !model_has_parts(upload, self->uploads[i].complete)))
            return true;
    }
    return false;
}

static void check_abort(world *self, const model_upload *member, const node *sender)
{
    const key_facts *key = key_of(self, member);
    EXPECT(self, !key->kept, "kept: n%u aborts %s, which is kept", sender->number, member->id);
    bool has_cause = key->was_blocked || sender->complete_denied || self->ledger_damaged;
    facts_of(self, member)->aborted_to_retire = true;
    EXPECT(self, key->is_open && (key->retiring || (sender->retires && has_cause)),
           "P6: n%u aborts %s, which is decided", sender->number, member->id);
}

/* Publications */

static bool is_true_manifest(world *self, const model_version *manifest, const call_plan *plan)
{
    const model_upload *gate = facts_of(self, manifest->upload)->gate;
    char text[MEMBER_COUNT * 256];
    char *end = stpcpy(text, "{\"format\":1,\"members\":[");
    const char *between = "";
    for (size_t i = 0; i < MEMBER_COUNT; i++) {
        const model_version *member = version_in_set(self, gate, i);
        char digest[DIGEST_SIZE];
        if (!plan->set->members[i])
            continue;
        if (!member || !write_digest(member, plan->part_size, digest))
            return false;
        end += snprintf(end, sizeof text - (size_t)(end - text),
                        "%s\n{\"name\":\"%s\",\"size\":%" PRIu64 ",\"part_size\":%" PRIu64
                        ",\"digest\":\"%s\"}",
                        between, member_names[i], model_size_of(member), plan->part_size, digest);
        between = ",";
    }
    stpcpy(end, "\n]}\n");
    return has_content(manifest, text);
}

static void check_manifest(world *self, const model_version *manifest, const call_plan *plan)
{
    const model_upload *gate = facts_of(self, manifest->upload)->gate;
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        EXPECT(self, !plan->set->members[i] || version_in_set(self, gate, i),
               "S2: the manifest is published before %s", member_names[i]);
    EXPECT(self, !strstr(key_of(self, manifest->upload)->set, "\"left\""),
           "S2: the manifest is published before the members are recorded");
    EXPECT(self, is_true_manifest(self, manifest, plan), "P2: the manifest is false");
}

static void check_member(world *self, const model_version *version, size_t path,
                         const call_plan *plan)
{
    const char *content = plan->set->members[path];
    const char *type = version->upload->attributes;
    EXPECT(self, content && has_content(version, content), "P2: %s is not what was decided",
           version->name);
    EXPECT(self, type == plan->content_type || nk_same(type, plan->content_type),
           "P2: %s is published with another's options", version->name);
}

static void check_behind_gate(world *self, const model_upload *member)
{
    const model_upload *gate = facts_of(self, member)->gate;
    const model_version *own = model_version_of(self->store, gate);
    const model_version *current = model_current(self->store, gate->name);
    const key_facts *key = key_of(self, member);
    EXPECT(self, own || !current || !current->upload,
           "S3: %s is published behind another set's gate", member->name);
    EXPECT(self, key->state != NK_RETIRED, "P4: %s is published after its key was retired",
           member->name);
    EXPECT(self, own && key->is_open && facts_of(self, member)->is_pending,
           "S1: %s is published, and no open set leads to it", member->name);
}

static void check_publication(world *self, const model_version *version)
{
    const model_upload *gate = facts_of(self, version->upload)->gate;
    check_behind_gate(self, version->upload);
    if (self->violation[0])
        return;
    size_t path = 0;
    while (path < MANIFEST && !nk_same(version->name, paths_of(gate)[path]))
        path++;
    EXPECT(self, version_in_set(self, gate, path) == version, "P1: %s is published twice",
           version->name);
    EXPECT(self, !model_replaced_by(self->store, version), "%s replaces an object", version->name);
    if (path == MANIFEST)
        check_manifest(self, version, plan_of(self, gate));
    else
        check_member(self, version, path, plan_of(self, gate));
}

bool describes_set(world *self, const nk_receipt *receipt, const model_version *manifest)
{
    const call_plan *plan = plan_of(self, facts_of(self, manifest->upload)->gate);
    uint64_t count = 0, size = 0;
    for (size_t i = 0; i < MEMBER_COUNT; i++) {
        const char *content = plan->set->members[i];
        count += content != NULL;
        size += content ? strlen(content) : 0;
    }
    char digest[DIGEST_SIZE];
    return nk_same(nk_receipt_name(receipt), object_names[plan->name]) &&
           nk_receipt_members(receipt) == count && nk_receipt_size(receipt) == size &&
           nk_receipt_part_size(receipt) == plan->part_size &&
           write_digest(manifest, self->limits.max_part_size, digest) &&
           nk_same(digest, nk_receipt_digest(receipt));
}

/* Requests */

/* A member's id begins with that of a gate that is claimed. So does a repeat of that Create. */
static void observe_create(world *self, const model_upload *created)
{
    for (const model_upload *gate = self->store->uploads; gate < created; gate++)
        if (facts_of(self, gate)->key &&
            nk_starts_with(created->operation_id, gate->operation_id) &&
            !nk_same(gate->name, created->name))
            facts_of(self, created)->gate = gate;
}

static void check_part(world *self, const model_upload *member)
{
    const model_version *version = model_version_of(self->store, member);
    unsigned every_part = version ? (1U << version->part_count) - 1 : ~0U;
    EXPECT(self, member->is_blocks || (member->held & every_part) != every_part,
           "P1: %s is whole again, and could publish twice", member->id);
    check_reachable(self, member, true);
}

void sets_note_served(world *self, const model_request *request)
{
    const model *store = self->store;
    const model_upload *upload = model_find_upload(self->store, request->upload_id);
    bool is_member = upload && facts_of(self, upload)->gate;
    if (request->verb == NK_CREATE)
        observe_create(self, &store->uploads[store->upload_count - 1]);
    if (request->verb == NK_SEND_PART && is_member)
        check_part(self, upload);
    if (request->verb == NK_ABORT && is_member && facts_of(self, upload)->is_pending)
        check_abort(self, upload, request->sender);
    if (request->verb == NK_SWAP && is_chunk(request->name))
        observe_chunk(self, request->name);
    for (size_t i = 0; request->verb == NK_SWAP && i < store->upload_count; i++)
        check_reachable(self, &store->uploads[i], is_of_kind(request->body, "blank"));
    for (; self->versions_checked < store->version_count; self->versions_checked++) {
        const model_version *version = &store->versions[self->versions_checked];
        if (version->upload && facts_of(self, version->upload)->gate)
            check_publication(self, version);
    }
}
