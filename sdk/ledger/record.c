#include "ledger/record.h"

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_LENGTH = 1024, /* Of a key or a name. */
};

/* The year 10000. */
#define MAX_DATE INT64_C(253402300800000)

static const char *const state_words[] = {
    [NK_INCOMPLETE] = "staging",  [NK_ABORTED] = "aborted",     [NK_COMMITTING] = "committing",
    [NK_COMMITTED] = "committed", [NK_CLOSED] = "closed",       [NK_DIRECTORY] = "directory",
    [NK_RETIRED] = "retired",     [NK_FORGOTTEN] = "forgotten",
};

const char *nk_state_word(nk_state state)
{
    return state_words[state];
}

/* Keys and names */

static nk_error *check_text(nk_reason reason, const char *what, const char *text)
{
    if (!text || !*text)
        return nk_errorf(reason, "the %s is empty", what);
    if (strlen(text) > MAX_LENGTH)
        return nk_errorf(reason, "the %s has %zu bytes, and the limit is %d", what, strlen(text),
                         MAX_LENGTH);
    if (!nk_is_utf8(text))
        return nk_errorf(reason, "the %s \"%s\" is not UTF-8", what, text);
    return NULL;
}

nk_error *nk_check_key(const char *key)
{
    return check_text(NK_REASON_INVALID_KEY, "key", key);
}

/* Stores and proxies disagree on what such paths mean, so a receipt for one could be false. Some
 * take a backslash for a slash, so it too ends a segment here. */
static const char *segment_fault(const char *segment, size_t length)
{
    if (length == 0)
        return "begins or ends with a slash or a backslash, or has two in a row";
    if (length <= 2 && strncmp(segment, "..", length) == 0)
        return "has a \".\" or \"..\" segment";
    if (length == 3 && strncasecmp(segment, ".nk", length) == 0)
        return "has a \".nk\" segment, which is reserved for the ledger";
    return NULL;
}

static const char *name_fault(const char *name)
{
    if (nk_has_control_character(name))
        return "has a control character";
    for (const char *segment = name;; segment++) {
        size_t length = strcspn(segment, "/\\");
        const char *fault = segment_fault(segment, length);
        segment += length;
        if (fault || !*segment)
            return fault;
    }
}

nk_error *nk_check_name(const char *name)
{
    nk_error *error = check_text(NK_REASON_INVALID_NAME, "name", name);
    const char *fault = error ? NULL : name_fault(name);
    return fault ? nk_errorf(NK_REASON_INVALID_NAME, "the name \"%s\" %s", name, fault) : error;
}

/* Reading */

static nk_error *damaged(const char *fault)
{
    return nk_errorf(NK_REASON_LEDGER_DAMAGED, "it is damaged: %s", fault);
}

static nk_state parse_state(const char *word)
{
    for (size_t state = 0; state < NK_COUNT(state_words); state++)
        if (nk_same(word, state_words[state]))
            return (nk_state)state;
    return NK_ABSENT;
}

static json_int_t format_of(const json_t *json)
{
    return json_integer_value(json_object_get(json, "format"));
}

static nk_error *check_format(const json_t *json)
{
    json_int_t format = format_of(json);
    if (format > NK_RECORD_FORMAT)
        return nk_errorf(NK_REASON_NEWER_FORMAT, "it is from a newer nk, with format %lld", format);
    /* They would come to life when a retire makes the record one of format 2. */
    static const char *const later_fields[] = {"anchor",   "replaces",       "tickets",
                                               "obstacle", "retiring_since", "set"};
    for (size_t i = 0; format == 1 && i < NK_COUNT(later_fields); i++)
        if (json_object_get(json, later_fields[i]))
            return damaged("it has format 1, and a field of format 2");
    return format > 0 ? NULL : damaged("it has no format version");
}

static int unpack_format_2(nk_record *record, json_error_t *fault)
{
    return json_unpack_ex(record->json, fault, 0, "{s?I s?s s?o s?s s?I}", "anchor",
                          &record->anchor, "replaces", &record->replaces, "tickets",
                          &record->tickets, "obstacle", &record->obstacle, "retiring_since",
                          &record->retiring_since);
}

static nk_error *unpack(nk_record *record, const char *key)
{
    const char *state;
    int overwrite = false;
    int helped = false;
    json_error_t fault;
    errno = 0;
    if (json_unpack_ex(record->json, &fault, 0,
                       "{s?s ss ss s?s s?s s?s s?s s?s s?b s?s s?I s?I s?I s?s s?s s?b s?{ss s?s}}",
                       "key", &record->key, "state", &state, "nonce", &record->nonce, "updated_at",
                       &record->updated_at, "name", &record->name, "operation_id",
                       &record->operation_id, "upload_id", &record->upload_id, "owner",
                       &record->owner, "overwrite", &overwrite, "if_match",
                       &record->condition.if_match, "part_size", &record->part_size, "lease_ms",
                       &record->lease, "size", &record->size, "digest", &record->digest,
                       "committed_at", &record->committed_at, "helped", &helped, "receipt", "etag",
                       &record->etag, "version_id", &record->version_id) != 0 ||
        unpack_format_2(record, &fault) != 0)
        return errno == ENOMEM ? nk_no_memory() : damaged(fault.text);
    record->condition.overwrite = overwrite;
    record->helped = helped;
    record->lease = NK_MIN(record->lease, NK_MAX_LEASE_MS);
    record->process = nk_json_string(record->json, "process");
    record->attributes = nk_json_string(record->json, "attributes");
    const char *checksum = nk_json_string(record->json, "checksum");
    record->checksum = checksum ? nk_checksum_named(checksum, "") : NK_CHECKSUM_SHA256;
    record->checkpoint = json_object_get(record->json, "checkpoint");
    record->parts = json_object_get(record->json, "parts");
    record->content =
        (nk_fingerprint){(uint64_t)record->size, (uint64_t)record->part_size, record->digest};
    record->staged = nk_same(state, NK_STAGED_WORD);
    record->state = record->staged ? NK_INCOMPLETE : parse_state(state);
    if (record->state == NK_ABSENT)
        return damaged("its state is unknown");
    if (record->state == NK_FORGOTTEN)
        return NULL;
    if (!record->key)
        return damaged("it lacks its key");
    return !key || nk_same(record->key, key) ? NULL : damaged("it is another key's");
}

static bool read_part(const nk_record *record, size_t index, const char **etag, nk_digest *digest)
{
    const json_t *json = json_array_get(record->parts, index);
    const char *hex = nk_json_string(json, nk_checksum_name(record->checksum));
    size_t digits = 2 * nk_checksum_size(record->checksum);
    *etag = nk_json_string(json, "etag");
    return json_integer_value(json_object_get(json, "number")) == (json_int_t)index + 1 &&
           nk_is_etag(*etag) && hex && strlen(hex) == digits &&
           strspn(hex, "0123456789abcdef") == digits &&
           OPENSSL_hexstr2buf_ex(digest->bytes, NK_SHA256_SIZE, NULL, hex, '\0');
}

static bool lists_parts(const nk_record *record, uint64_t count)
{
    bool whole = json_array_size(record->parts) == count;
    for (size_t i = 0; whole && i < count; i++)
        whole = read_part(record, i, &(const char *){0}, &(nk_digest){0});
    return whole;
}

static bool is_date(json_int_t date)
{
    return date >= 0 && date < MAX_DATE;
}

static bool lists_tickets(const nk_record *record)
{
    const char *id;
    json_t *date;
    json_object_foreach (record->tickets, id, date)
        if (!json_is_integer(date) || !is_date(json_integer_value(date)))
            return false;
    return format_of(record->json) < 2 || json_is_object(record->tickets);
}

/* For a record that is staged or decided. */
static const char *content_fault(const nk_record *record)
{
    if (record->size < 0 || !record->digest || (record->committed_at == NULL) != record->staged)
        return "it lacks the size, digest or time of its commit";
    uint64_t count = nk_part_count((uint64_t)record->size, (uint64_t)record->part_size);
    if (record->state == NK_COMMITTED)
        return record->etag ? NULL : "it lacks its receipt";
    if (record->state == NK_RETIRED)
        return NULL;
    if (!record->staged && (!lists_tickets(record) || !is_date(record->retiring_since)))
        return "its tickets are missing, or one of its dates is not a time";
    if ((uint64_t)record->anchor > count)
        return "its anchor is not one of its parts";
    return lists_parts(record, count) ? NULL : "its list of parts is not whole";
}

static bool has_sound_strings(const nk_record *record)
{
    const char *const ids[] = {record->upload_id,  record->operation_id, record->owner,
                               record->updated_at, record->committed_at, record->digest,
                               record->etag,       record->version_id};
    for (size_t i = 0; i < NK_COUNT(ids); i++)
        if (ids[i] && !nk_is_id(ids[i]))
            return false;
    return true;
}

static const char *field_fault(const nk_record *record)
{
    if (record->upload_id && !record->name)
        return "it has an upload without a name";
    if (record->condition.if_match && !nk_is_etag(record->condition.if_match))
        return "its condition is not an ETag";
    if (!has_sound_strings(record))
        return "an id, a time or a digest in it is empty, too long or has a control character";
    if (record->state == NK_ABORTED || record->state == NK_CLOSED ||
        record->state == NK_DIRECTORY || record->state == NK_FORGOTTEN)
        return NULL;
    if (!record->upload_id || !record->operation_id || !record->owner || record->part_size <= 0 ||
        record->lease <= 0)
        return "it lacks the upload, owner, part size or lease of its claim";
    return record->state == NK_INCOMPLETE && !record->staged ? NULL : content_fault(record);
}

static nk_error *check_fields(const nk_record *record)
{
    nk_error *bad_name = record->name ? nk_check_name(record->name) : NULL;
    if (nk_error_is(bad_name, NK_REASON_OUT_OF_MEMORY))
        return bad_name;
    const char *fault = bad_name ? nk_error_message(bad_name) : field_fault(record);
    nk_error *error = fault ? damaged(fault) : NULL;
    nk_error_free(bad_name);
    return error;
}

/* Sets */

static bool is_sound_member(const nk_record *member)
{
    if (member->size < 0 || member->part_size <= 0 || !nk_is_id(member->upload_id) ||
        !nk_is_id(member->digest) || !*member->name || strlen(member->name) > MAX_LENGTH ||
        name_fault(member->name))
        return false;
    size_t count = nk_record_part_count(member);
    return (uint64_t)member->anchor <= count && lists_parts(member, count);
}

bool nk_member_id(const char *operation_id, const char *name, char id[NK_MEMBER_ID_SIZE])
{
    char hash[NK_SHA256_HEX_SIZE];
    return nk_sha256_hex(name, strlen(name), hash) &&
           snprintf(id, NK_MEMBER_ID_SIZE, "%.32s.%.16s", operation_id, hash) > 0;
}

/* It borrows `upload`. */
static nk_error *unpack_member(nk_record *member, json_t *upload, nk_checksum checksum)
{
    *member = (nk_record){.state = NK_ABSENT, .checksum = checksum};
    json_error_t fault;
    errno = 0;
    if (json_unpack_ex(upload, &fault, 0, "{ss ss sI sI ss so s?I}", "name", &member->name,
                       "upload_id", &member->upload_id, "size", &member->size, "part_size",
                       &member->part_size, "digest", &member->digest, "parts", &member->parts,
                       "anchor", &member->anchor) != 0)
        return errno == ENOMEM ? nk_no_memory() : damaged(fault.text);
    member->content =
        (nk_fingerprint){(uint64_t)member->size, (uint64_t)member->part_size, member->digest};
    return is_sound_member(member) ? NULL : damaged("an upload of its set is not whole");
}

nk_error *nk_record_of_member(nk_record *record, json_t *upload, const char *operation_id,
                              nk_checksum checksum)
{
    nk_error *error = unpack_member(record, upload, checksum);
    record->json = json_incref(upload);
    record->operation_id = operation_id;
    return error || nk_member_id(operation_id, record->name, record->member_id) ? error
                                                                                : nk_no_memory();
}

static bool is_under(const char *name, const char *prefix, const char *leaf)
{
    size_t length = strlen(prefix);
    return name && strncmp(name, prefix, length) == 0 && name[length] == '/' &&
           nk_same(name + length + 1, leaf);
}

static nk_error *take_manifest(nk_record *record)
{
    nk_set_fields *set = &record->set;
    nk_record manifest;
    nk_error *error = unpack_member(&manifest, set->manifest, record->checksum);
    if (error)
        return error;
    if (!is_under(record->name, set->prefix, NK_GATE_NAME) ||
        !is_under(manifest.name, set->prefix, NK_MANIFEST_NAME) ||
        (set->is_open ? !record->committed_at : !set->left || record->state == NK_COMMITTED))
        return damaged("its set does not fit its name or its state");
    record->digest = manifest.digest;
    if (!set->is_open)
        return NULL;
    record->name = manifest.name;
    record->upload_id = manifest.upload_id;
    record->content = manifest.content;
    record->parts = manifest.parts;
    record->anchor = manifest.anchor;
    return nk_member_id(record->operation_id, record->name, record->member_id) ? NULL
                                                                               : nk_no_memory();
}

/* The operation id is a part of the journal's path. */
static nk_error *take_set(nk_record *record)
{
    json_t *json = json_object_get(record->json, "set");
    if (!json)
        return NULL;
    nk_set_fields *set = &record->set;
    int is_open = false;
    json_error_t fault;
    errno = 0;
    if (json_unpack_ex(json, &fault, 0, "{ss sI sI s?o s?o s?b}", "prefix", &set->prefix, "members",
                       &set->members, "size", &record->size, "left", &set->left, "manifest",
                       &set->manifest, "open", &is_open) != 0)
        return errno == ENOMEM ? nk_no_memory() : damaged(fault.text);
    set->is_open = is_open;
    set->gate_id = record->upload_id;
    const char *id = record->operation_id ? record->operation_id : "";
    if (name_fault(set->prefix) || set->members <= 0 || record->size < 0 ||
        strlen(id) != NK_ID_SIZE - 1 || id[strspn(id, "0123456789abcdef")] ||
        (is_open && !record->digest))
        return damaged("its set lacks a prefix, members, a size or an operation id");
    return record->digest ? take_manifest(record) : NULL;
}

/* Takes `json`. */
static nk_error *read_json(nk_record *record, json_t *json, const char *key)
{
    *record = NK_NO_RECORD;
    record->json = json;
    nk_error *error = check_format(json);
    if (!error)
        error = unpack(record, key);
    if (!error)
        error = check_fields(record);
    if (!error)
        error = take_set(record);
    if (error)
        nk_record_clear(record);
    return error;
}

static bool suits_store(const nk_record *record, const nk_limits *limits)
{
    uint64_t part_size = (uint64_t)NK_MAX(record->part_size, 1);
    bool is_cut = record->staged || record->state == NK_COMMITTING || record->state == NK_COMMITTED;
    return part_size <= limits->max_part_size &&
           (!is_cut || nk_record_part_count(record) <= limits->max_parts);
}

nk_error *nk_record_parse(nk_record *record, const char *text, const char *key,
                          const nk_limits *limits)
{
    json_error_t fault;
    json_t *json;
    if (!nk_json_parse(&json, text, strlen(text), JSON_REJECT_DUPLICATES, &fault))
        return nk_no_memory();
    nk_error *error = json ? read_json(record, json, key) : damaged(fault.text);
    if (error || suits_store(record, limits))
        return error;
    nk_record_clear(record);
    return damaged("its part size is too large for the store, or too small for its size");
}

bool nk_record_parts(const nk_record *record, nk_parts *parts)
{
    nk_parts_clear(parts);
    bool copied =
        nk_parts_init(parts, record->content.size, record->content.part_size, record->checksum);
    parts->anchor = (size_t)record->anchor;
    for (size_t i = 0; copied && i < parts->count; i++) {
        const char *etag;
        copied = read_part(record, i, &etag, &parts->list[i].digest) &&
                 nk_set_string(&parts->list[i].etag, etag);
    }
    return copied;
}

size_t nk_record_part_count(const nk_record *record)
{
    return (size_t)nk_part_count(record->content.size, record->content.part_size);
}

const char *nk_record_part_etag(const nk_record *record, size_t index)
{
    const char *etag;
    read_part(record, index, &etag, &(nk_digest){0});
    return etag;
}

bool nk_record_may_follow(const nk_record *later, const nk_record *earlier)
{
    nk_state from = earlier->state, to = later->state;
    if (to == NK_FORGOTTEN || from == NK_ABSENT || from == NK_INCOMPLETE || from == NK_ABORTED)
        return true;
    if (from != NK_COMMITTING && to != from)
        return false;
    if (from == NK_CLOSED || from == NK_DIRECTORY)
        return true;
    if (earlier->set.is_open && !later->set.is_open)
        return false;
    bool may_be_withdrawn = from == NK_COMMITTING && earlier->tickets && !earlier->set.is_open;
    if (!nk_same(later->operation_id, earlier->operation_id))
        return may_be_withdrawn;
    if (!later->digest)
        return may_be_withdrawn && to != NK_INCOMPLETE;
    return to != NK_INCOMPLETE && to != NK_ABORTED && nk_same(later->owner, earlier->owner) &&
           nk_same(later->digest, earlier->digest);
}

const char *nk_record_name(const nk_record *record)
{
    return record->set.prefix ? record->set.prefix : record->name;
}

void nk_record_clear(nk_record *record)
{
    json_decref(record->json);
    *record = NK_NO_RECORD;
}

/* Checkpoints */

static bool hash_parts(const nk_parts *parts, char hex[NK_SHA256_HEX_SIZE])
{
    nk_text text = {0};
    for (size_t i = 0; i < parts->count; i++) {
        if (!parts->list[i].etag)
            continue;
        nk_text_add_bytes(&text, parts->list[i].digest.bytes, NK_SHA256_SIZE);
        nk_text_add(&text, parts->list[i].etag);
        nk_text_add(&text, "\n");
    }
    bool hashed = !text.failed && nk_sha256_hex(nk_text_string(&text), text.length, hex);
    nk_text_clear(&text);
    return hashed;
}

json_t *nk_checkpoint_of(const nk_parts *parts)
{
    size_t through = parts->count;
    while (through > 0 && !parts->list[through - 1].etag)
        through--;
    char hex[NK_SHA256_HEX_SIZE];
    json_t *missing = hash_parts(parts, hex) ? json_array() : NULL;
    for (size_t i = 0; missing && i < through; i++) {
        if (!parts->list[i].etag &&
            json_array_append_new(missing, json_integer((json_int_t)i + 1)) != 0) {
            json_decref(missing);
            missing = NULL;
        }
    }
    if (!missing)
        return NULL;
    return json_pack("{sI so ss}", "through", (json_int_t)through, "missing", missing, "sha256",
                     hex);
}

bool nk_checkpoint_has(const json_t *checkpoint, size_t index)
{
    json_int_t number = (json_int_t)index + 1;
    const json_t *missing = json_object_get(checkpoint, "missing");
    for (size_t i = 0; i < json_array_size(missing) && i <= index; i++)
        if (json_integer_value(json_array_get(missing, i)) == number)
            return false;
    return number <= json_integer_value(json_object_get(checkpoint, "through"));
}

/* Tickets */

size_t nk_tickets_out(const nk_record *record)
{
    return record->tickets ? json_object_size(record->tickets) : 1;
}

bool nk_ticket_is_out(const nk_record *record, const char *id)
{
    return json_object_get(record->tickets, id);
}

nk_millis nk_tickets_date(const nk_record *record)
{
    nk_millis latest = 0;
    const char *id;
    json_t *date;
    json_object_foreach (record->tickets, id, date) {
        if (json_integer_value(date) == 0)
            return 0;
        latest = NK_MAX(latest, json_integer_value(date));
    }
    return latest;
}

/* Writing */

/* Takes `change`. */
static bool apply(json_t *json, json_t *change)
{
    bool applied = json && change;
    const char *field;
    json_t *value;
    json_object_foreach (change, field, value) {
        if (json_is_null(value))
            json_object_del(json, field);
        else
            applied &= json_object_set(json, field, value) == 0;
    }
    json_decref(change);
    return applied;
}

static bool is_forgetting(const json_t *change)
{
    return nk_same(nk_json_string(change, "state"), state_words[NK_FORGOTTEN]);
}

nk_error *nk_record_next(nk_record *next, const nk_record *current, json_t *change, const char *key,
                         const char *nonce, nk_millis now)
{
    json_t *json = json_pack("{si}", "format", NK_RECORD_FORMAT);
    bool made = is_forgetting(change) ||
                (apply(json, json_pack("{ss}", "key", key)) &&
                 (!current->json || json_object_update(json, current->json) == 0) &&
                 apply(json, json_pack("{so}", "updated_at", nk_json_time(now))));
    if (made && apply(json, json_incref(change)) && apply(json, json_pack("{ss}", "nonce", nonce)))
        return read_json(next, json, key);
    json_decref(json);
    return nk_no_memory();
}
