#include "ledger/change.h"

#include "base/json.h"

enum {
    MAX_TICKETS = 16
};

static json_t *anchor_of(const nk_parts *parts)
{
    return parts && parts->anchor ? json_integer((json_int_t)parts->anchor) : json_null();
}

json_t *nk_change_both(json_t *first, json_t *second)
{
    if (json_object_update_new(first, second) == 0)
        return first;
    json_decref(first);
    return NULL;
}

json_t *nk_change_claim(const nk_claim *claim)
{
    return json_pack(
        "{si ss ss ss ss ss ss? sb ss? ss? so sI ss sI ss? so so so}", "format", NK_RECORD_FORMAT,
        "state", nk_state_word(NK_INCOMPLETE), "name", claim->name, "operation_id",
        claim->operation_id, "upload_id", claim->upload_id, "owner", claim->owner, "process",
        claim->process, "overwrite", claim->condition.overwrite, "if_match",
        claim->condition.if_match, "attributes", claim->attributes, "size",
        claim->size < 0 ? json_null() : json_integer(claim->size), "part_size",
        (json_int_t)claim->part_size, "checksum", nk_checksum_name(claim->checksum), "lease_ms",
        (json_int_t)claim->lease, "replaces", claim->replaces, "anchor", anchor_of(claim->adopted),
        "checkpoint", claim->adopted ? nk_checkpoint_of(claim->adopted) : json_null(), "set",
        claim->set);
}

json_t *nk_change_heartbeat(const nk_parts *parts)
{
    return parts ? json_pack("{so so}", "checkpoint", nk_checkpoint_of(parts), "anchor",
                             anchor_of(parts))
                 : json_object();
}

json_t *nk_change_leave(const nk_parts *parts)
{
    return json_pack("{so so si}", "checkpoint", nk_checkpoint_of(parts), "anchor",
                     anchor_of(parts), "lease_ms", 1);
}

json_t *nk_change_give_up(const char *name, const char *upload_id)
{
    return json_pack("{ss ss ss sn sn sn}", "state", nk_state_word(NK_ABORTED), "name", name,
                     "upload_id", upload_id, "checkpoint", "digest", "parts");
}

static json_t *list_parts(const nk_parts *parts)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < parts->count; i++) {
        char hex[NK_SHA256_HEX_SIZE];
        nk_hex(parts->list[i].digest.bytes, nk_checksum_size(parts->checksum), hex);
        json_t *part = json_pack("{sI ss ss}", "number", (json_int_t)i + 1, "etag",
                                 parts->list[i].etag, nk_checksum_name(parts->checksum), hex);
        if (json_array_append_new(list, part) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

json_t *nk_describe_member(const char *name, const char *upload_id, const nk_parts *parts)
{
    char digest[NK_DIGEST_TEXT_SIZE];
    if (!nk_parts_digest(parts, digest))
        return NULL;
    return json_pack("{ss ss sI sI ss so sI}", "name", name, "upload_id", upload_id, "size",
                     (json_int_t)parts->size, "part_size", (json_int_t)parts->part_size, "digest",
                     digest, "parts", list_parts(parts), "anchor", (json_int_t)parts->anchor);
}

json_t *nk_describe_set(nk_set_fields set, uint64_t size)
{
    return json_pack("{ss sI sI sO* sO*}", "prefix", set.prefix, "members", set.members, "size",
                     (json_int_t)size, "left", set.left, "manifest", set.manifest);
}

json_t *nk_change_keep(const nk_parts *parts)
{
    char digest[NK_DIGEST_TEXT_SIZE];
    if (!nk_parts_digest(parts, digest))
        return NULL;
    return json_pack("{ss sI ss so so sn}", "state", NK_STAGED_WORD, "size",
                     (json_int_t)parts->size, "digest", digest, "parts", list_parts(parts),
                     "anchor", anchor_of(parts), "checkpoint");
}

json_t *nk_change_decide_kept(nk_decider decider)
{
    return json_pack("{ss ss ss? so sb s{sI}}", "state", nk_state_word(NK_COMMITTING), "owner",
                     decider.owner, "process", decider.process, "committed_at",
                     nk_json_time(decider.now), "helped", false, "tickets", decider.owner,
                     (json_int_t)decider.ticket_date);
}

json_t *nk_change_decide(nk_decider decider, const nk_parts *parts, const char *replaces)
{
    json_t *decide = nk_change_both(nk_change_keep(parts), nk_change_decide_kept(decider));
    return nk_change_both(decide, json_pack("{ss?}", "replaces", replaces));
}

/* One ticket that stands for all that are out. Nobody holds it, so it can only expire. */
static json_t *fold_tickets(const nk_record *record)
{
    return json_pack("{sI}", "others", (json_int_t)nk_tickets_date(record));
}

/* json_copy can give a part of the object when memory runs out, which here would lose a ticket. */
static json_t *copy_tickets(const nk_record *record)
{
    json_t *copy = json_object();
    if (json_object_update(copy, record->tickets) == 0)
        return copy;
    json_decref(copy);
    return NULL;
}

/* In format 1, `helped` alone keeps the owner from closing the key. */
json_t *nk_change_take_ticket(const nk_record *record, const char *id, nk_millis date)
{
    if (!record->tickets)
        return json_pack("{sb}", "helped", true);
    json_t *tickets =
        nk_tickets_out(record) < MAX_TICKETS ? copy_tickets(record) : fold_tickets(record);
    if (json_object_set_new(tickets, id, json_integer(date)) == 0)
        return json_pack("{sb so sn}", "helped", true, "tickets", tickets, "obstacle");
    json_decref(tickets);
    return NULL;
}

json_t *nk_change_sole_ticket(const char *id, nk_millis date)
{
    return json_pack("{sb s{sI}}", "helped", true, "tickets", id, (json_int_t)date);
}

json_t *nk_change_return_ticket(const nk_record *record, const char *id)
{
    json_t *tickets = copy_tickets(record);
    json_object_del(tickets, id);
    return json_pack("{so}", "tickets", tickets);
}

/* Format 2 keeps the first release, which knows no retiring, away from the key. */
json_t *nk_change_begin_retiring(const nk_record *record, nk_millis store_time)
{
    return json_pack("{si sb sI so}", "format", NK_RECORD_FORMAT, "helped", true, "retiring_since",
                     (json_int_t)store_time, "tickets",
                     record->tickets ? copy_tickets(record) : fold_tickets(record));
}

/* The tickets were for uploads that are now published. */
json_t *nk_change_set(const nk_record *record, const char *field, json_t *value)
{
    json_t *set = json_object();
    if (json_object_update(set, json_object_get(record->json, "set")) == 0 &&
        (value ? json_object_set(set, field, value) : json_object_del(set, field)) == 0)
        return json_pack("{so s{}}", "set", set, "tickets");
    json_decref(set);
    return NULL;
}

/* What stood in the gate's way is no longer a cause to retire the key. */
json_t *nk_change_open(const nk_record *record)
{
    return nk_change_both(nk_change_set(record, "open", json_true()),
                          json_pack("{sn sn}", "obstacle", "retiring_since"));
}

json_t *nk_change_note_obstacle(const char *word)
{
    return json_pack("{ss}", "obstacle", word);
}

json_t *nk_change_repair(const nk_parts *parts)
{
    return json_pack("{so}", "parts", list_parts(parts));
}

/* Takes `change`, and has it remove what only a committing record needs. So a replay reads little,
 * however large the object is. */
static json_t *leave_committing(json_t *change)
{
    return nk_change_both(change, json_pack("{sn sn sn sn sn sn}", "parts", "anchor", "replaces",
                                            "tickets", "obstacle", "retiring_since"));
}

json_t *nk_change_withdraw(void)
{
    return leave_committing(json_pack("{ss sn sn sn}", "state", nk_state_word(NK_ABORTED), "digest",
                                      "committed_at", "helped"));
}

json_t *nk_change_retire(void)
{
    return leave_committing(
        json_pack("{si ss}", "format", NK_RECORD_FORMAT, "state", nk_state_word(NK_RETIRED)));
}

json_t *nk_change_commit(const char *etag, const char *version_id)
{
    json_t *receipt = version_id ? json_pack("{ss ss}", "etag", etag, "version_id", version_id)
                                 : json_pack("{ss}", "etag", etag);
    return leave_committing(
        json_pack("{ss so}", "state", nk_state_word(NK_COMMITTED), "receipt", receipt));
}

json_t *nk_change_close(void)
{
    return json_pack("{ss sn sn sn}", "state", nk_state_word(NK_CLOSED), "checkpoint", "digest",
                     "parts");
}

/* An earlier claim's upload is aborted by now, and its name and size would be misleading. */
json_t *nk_change_directory(void)
{
    return json_pack("{si ss sn sn sn sn}", "format", NK_RECORD_FORMAT, "state",
                     nk_state_word(NK_DIRECTORY), "upload_id", "name", "size", "set");
}

json_t *nk_change_forget(void)
{
    return json_pack("{ss}", "state", nk_state_word(NK_FORGOTTEN));
}
