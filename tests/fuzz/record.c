/* What nk keeps in a store. The input is read as a record, a set's manifest, a chunk of its
 * journal, a stamp, a reaper's bookmark and a marker. */
#include "fuzz.h"

#include "admin/bookmark.h"
#include "base/json.h"
#include "base/memory.h"
#include "commit/manifest.h"
#include "commit/stamp.h"
#include "ledger/journal.h"
#include "ledger/marker.h"
#include "ledger/record.h"

static void check_round_trip(const nk_record *record)
{
    SCOPED char *text = nk_json_format(record->json);
    nk_record again;
    demand(!nk_record_parse(&again, text, record->key, LIMITS));
    demand(json_equal(record->json, again.json) && nk_record_may_follow(&again, record));
    nk_record_clear(&again);
}

/* Takes `change`, which has to give a sound record and to leave all other fields alone. */
static void check_change(const nk_record *record, json_t *change)
{
    nk_record next;
    demand(!nk_record_next(&next, record, change, record->key, "fresh", 0));
    demand(nk_record_may_follow(&next, record));
    const char *field;
    json_t *value;
    json_object_foreach (record->json, field, value)
        if (!json_object_get(change, field) && !nk_same(field, "nonce") &&
            !nk_same(field, "updated_at"))
            demand(json_equal(value, json_object_get(next.json, field)));
    check_round_trip(&next);
    nk_record_clear(&next);
    json_decref(change);
}

static bool fits_a_request(const char *value)
{
    return !value || (*value && !strpbrk(value, "\r\n"));
}

static bool is_safe_name(const char *name)
{
    return stays_inside(name) && strncasecmp(name, ".nk/", 4) != 0 && fits_a_request(name);
}

/* The caller clears them. */
static nk_parts check_parts(const nk_record *record)
{
    nk_parts parts = {0};
    demand(nk_record_parts(record, &parts) && parts.anchor <= parts.count);
    nk_span last = nk_parts_span(&parts, parts.count - 1, NULL);
    demand(last.offset + last.length == record->content.size);
    for (size_t i = 0; i < parts.count; i++)
        demand(fits_a_request(parts.list[i].etag) && !strchr(parts.list[i].etag, '"'));
    return parts;
}

static void check_decision(const nk_record *record)
{
    nk_parts parts = check_parts(record);
    demand(parts.count <= MAX_PARTS);
    check_change(record, nk_change_begin_retiring(record, 1));
    check_change(record, nk_change_retire());
    if (nk_is_at_gate(record))
        check_change(record, nk_change_open(record));
    else
        check_change(record, nk_change_commit("etag", "version"));
    if (record->set.is_open && record->set.left)
        check_change(record, nk_change_set(record, "left", NULL));
    if (!record->set.is_open) {
        check_change(record, nk_change_repair(&parts));
        check_change(record, nk_change_take_ticket(record, "ticket", 1));
    }
    if (record->tickets && !record->set.is_open) {
        check_change(record, nk_change_return_ticket(record, record->owner));
        check_change(record, nk_change_withdraw());
    }
    nk_parts_clear(&parts);
}

static void check_record(const char *text)
{
    nk_record record = NK_NO_RECORD;
    nk_error *error = nk_record_parse(&record, text, NULL, LIMITS);
    bool is_newer = nk_error_is(error, NK_REASON_NEWER_FORMAT);
    if (refused(error, is_newer ? NK_REASON_NEWER_FORMAT : NK_REASON_LEDGER_DAMAGED))
        return;
    demand(!record.name || is_safe_name(record.name));
    /* It is a part of the journal's path. */
    demand(!record.set.prefix || !strpbrk(record.operation_id, "./"));
    demand(!record.set.prefix || is_safe_name(record.set.prefix));
    demand(fits_a_request(record.upload_id) && fits_a_request(record.operation_id) &&
           fits_a_request(record.condition.if_match));
    demand(!nk_checkpoint_has(record.checkpoint, 1) || json_is_object(record.checkpoint));
    check_round_trip(&record);
    if (record.state == NK_INCOMPLETE)
        check_change(&record, nk_change_give_up(record.name, record.upload_id));
    if (record.state == NK_INCOMPLETE || record.state == NK_ABORTED)
        check_change(&record, nk_change_close());
    if (record.state == NK_COMMITTING)
        check_decision(&record);
    nk_record_clear(&record);
}

static void check_member(json_t *upload)
{
    nk_record member;
    if (!refused(nk_record_of_member(&member, upload, "id", NK_CHECKSUM_CRC32C),
                 NK_REASON_LEDGER_DAMAGED)) {
        nk_parts parts = check_parts(&member);
        nk_parts_clear(&parts);
    }
    nk_record_clear(&member);
}

static void check_chunk(char *text)
{
    nk_chunk chunk = {0};
    demand(!nk_chunk_parse(&chunk, &(nk_stored_record){.body = text}) && chunk.kind);
    for (size_t i = 0; i < json_array_size(chunk.uploads); i++) {
        json_t *upload = json_array_get(chunk.uploads, i);
        const char *id = nk_json_string(upload, "upload_id");
        demand(is_safe_name(nk_json_string(upload, "name")) && id && fits_a_request(id));
        check_member(upload);
    }
    nk_chunk_clear(&chunk);
}

static void check_stamp(const char *text)
{
    nk_stamp stamp = {0}, again = {0};
    if (!nk_stamp_parse(&stamp, text))
        return;
    char written[NK_STAMP_SIZE];
    nk_stamp_format(&stamp, written);
    demand(is_printable(written) && nk_stamp_parse(&again, written));
    demand(stamp.size == again.size && stamp.part_size == again.part_size);
    demand(nk_same(stamp.key_hash, again.key_hash) && nk_same(stamp.digest, again.digest));
    demand(nk_same(stamp.time, again.time) && nk_same(stamp.call_id, again.call_id));
}

/* It must not excuse a reap from reading a record that is new, or that it names as open. */
static void check_bookmark(const char *text)
{
    nk_bookmark bookmark = nk_bookmark_parse(text);
    demand(!nk_bookmark_vouches_for(&bookmark, &(nk_listed){"new", 1000}, 1000));
    const char *name;
    json_t *unused;
    json_object_foreach (bookmark.open, name, unused)
        demand(!nk_bookmark_vouches_for(&bookmark, &(nk_listed){(char *)name, 1}, NK_FOREVER));
    nk_bookmark_clear(&bookmark);
}

static void check_marker(char *text)
{
    nk_store place = {.label = "the place"};
    nk_marker marker = {&place, .text = text}, again = {.place = &place};
    nk_error *error = nk_marker_parse(&marker);
    if (!error && marker.terms.role) {
        again.text = nk_marker_format(&marker, marker.terms);
        demand(!nk_marker_parse(&again) && again.terms.role == marker.terms.role &&
               again.terms.pending == marker.terms.pending);
        demand(nk_same(again.terms.id, marker.terms.id) &&
               nk_same(again.terms.store, marker.terms.store) &&
               nk_same(again.terms.ledger, marker.terms.ledger));
    }
    nk_error_free(error);
    json_decref(marker.json);
    nk_marker_clear(&again);
}

static void check_manifest(const char *text)
{
    static const atomic_bool never;
    nk_manifest manifest = {0};
    demand(nk_set_string(&manifest.text, text));
    nk_error *error = nk_manifest_parse(&manifest, LIMITS, &never);
    bool is_newer = nk_error_is(error, NK_REASON_NEWER_FORMAT);
    bool is_refused = refused(error, is_newer ? NK_REASON_NEWER_FORMAT : NK_REASON_LEDGER_DAMAGED);
    for (size_t i = 0; !is_refused && i < manifest.count; i++) {
        const nk_stored_member *member = &manifest.members[i];
        demand(stays_inside(member->name) && fits_a_request(member->name));
        demand(nk_digest_checksum(member->content.digest));
        demand(nk_part_count(member->content.size, member->content.part_size) <= MAX_PARTS);
        demand(i == 0 || strcmp(member[-1].name, member->name) < 0);
    }
    nk_manifest_clear(&manifest);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED char *text = string_of(data, size);
    check_record(text);
    check_manifest(text);
    check_chunk(text);
    check_stamp(text);
    check_bookmark(text);
    check_marker(text);
    return 0;
}
