#include "soak.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns 1, to be added up. */
static size_t report(const char *subject, const char *what, const json_t *evidence)
{
    printf("FAULT: %s: %s %s\n", subject, what,
           evidence ? (char *)defer(free, json_dumps(evidence, 0)) : "");
    return 1;
}

static bool says(const call *made, const char *field, const char *value)
{
    return equal(string_field(made->answer, field), value);
}

static bool is_one_of(const char *word, words list)
{
    while (*list && !equal(*list, word))
        list++;
    return *list != NULL;
}

/* Answers */

/* What the store holds for a key in the end. */
typedef struct truth {
    const key *key;
    const json_t *record;
    const char *state, *etag, *version_id;
    size_t versions;
    int64_t first_receipt_ms;
} truth;

static const char *lie_in(const call *made, const truth *end)
{
    const char *outcome = string_field(made->answer, "outcome");
    if (says(made, "outcome", "committed")) {
        bool is_true = end->versions == 1 && says(made, "etag", end->etag) &&
                       says(made, "version_id", end->version_id) &&
                       says(made, "digest", expected_digest(end->key->path, PART_SIZE));
        return is_true ? NULL : "a receipt for something else than the store holds";
    }
    if (says(made, "outcome", "closed") || says(made, "reason", "key_closed"))
        return equal(end->state, "closed") && end->versions == 0 ? NULL : "closed, and is not";
    if (is_one_of(outcome, WORDS("absent", "incomplete", "aborted")))
        return made->started_ms > end->first_receipt_ms ? "not committed, after a receipt" : NULL;
    /* Nobody else writes to the bucket, and each key has one content. */
    return is_one_of(string_field(made->answer, "reason"),
                     WORDS("store_unreachable", "cancelled", "deadline", "needs_source"))
               ? NULL
               : "an answer that nothing here calls for";
}

/* The record names the process that decided. If all its calls denied that, one of them lied. */
static bool admits_to_deciding(const call *made, const truth *end)
{
    const char *owner = string_field(end->record, "process");
    return made->uploads && owner && made->pid == strtol(strchr(owner, ':') + 1, NULL, 10) &&
           (!made->answer || says(made, "outcome", "committed") ||
            says(made, "kind", "OutcomeUnknown"));
}

static size_t judge_calls(const history *past, truth *end)
{
    const call *const first = past->calls, *const after = first + past->call_count;
    for (const call *made = first; made < after; made++)
        if (made->key == end->key && says(made, "outcome", "committed") &&
            made->ended_ms < end->first_receipt_ms)
            end->first_receipt_ms = made->ended_ms;
    size_t faults = 0, fresh_receipts = 0, admissions = 0;
    for (const call *made = first; made < after; made++) {
        if (made->key != end->key)
            continue;
        const char *lie = made->answer ? lie_in(made, end) : NULL;
        if (lie)
            faults += report(end->key->name, lie, made->answer);
        fresh_receipts += json_is_false(json_object_get(made->answer, "replayed"));
        admissions += admits_to_deciding(made, end);
    }
    if (fresh_receipts > 1)
        faults += report(end->key->name, "two calls were told that they published it", end->record);
    if (end->versions > 0 && admissions == 0)
        faults += report(end->key->name, "its publisher was told that it had not", end->record);
    return faults;
}

static void count(json_t *tally, const char *what)
{
    json_object_set_new(tally, what,
                        json_integer(json_integer_value(json_object_get(tally, what)) + 1));
}

static size_t judge_key(const history *past, const key *judged, json_t *states)
{
    const fixture *store = past->store;
    truth end = {judged, record_read(store, judged->name), .first_receipt_ms = INT64_MAX,
                 .versions = store_count_versions(store, judged->name)};
    end.state = end.record ? string_field(end.record, "state") : "none";
    count(states, end.state);
    size_t faults = 0;
    if (end.versions != equal(end.state, "committed"))
        faults += report(judged->name, text("%zu versions", end.versions), end.record);
    if (is_one_of(end.state, WORDS("staging", "committing")))
        faults += report(judged->name, "unsettled after the reap", end.record);
    if (end.versions > 0) {
        assert_holds(store, judged->name, judged->path);
        end.etag = bucket_header(store->bucket, judged->name, "etag");
        end.version_id = bucket_header(store->bucket, judged->name, "x-amz-version-id");
    }
    return faults + judge_calls(past, &end);
}

static const char *kind_of_answer(const call *made)
{
    if (!made->answer)
        return "killed";
    if (says(made, "outcome", "error"))
        return text("%s %s", string_field(made->answer, "kind"),
                    string_field(made->answer, "reason"));
    if (json_is_true(json_object_get(made->answer, "replayed")))
        return "replayed";
    return string_field(made->answer, "outcome");
}

static void print_tally(const char *label, const json_t *tally)
{
    printf("%s: %s\n", label, (char *)defer(free, json_dumps(tally, JSON_SORT_KEYS)));
}

size_t judge_answers(const history *past)
{
    json_t *states = parse_json("{}"), *answers[] = {parse_json("{}"), parse_json("{}")};
    size_t faults = 0;
    for (const call *made = past->calls; made < past->calls + past->call_count; made++) {
        if (made->key)
            count(answers[made->command != NULL], kind_of_answer(made));
        if (made->key && !made->answer &&
            (!made->command || made->command->exit_code != -made->signal || !made->signal))
            faults += report(made->key->name,
                             made->command ? process_report(made->command) : "no answer", NULL);
    }
    for (size_t i = 0; i < past->key_count; i++)
        faults += judge_key(past, &past->keys[i], states);
    print_tally("The long-lived client's answers", answers[0]);
    print_tally("The commands' answers", answers[1]);
    print_tally("Keys", states);
    return faults;
}

/* Parts
 *
 * A part that S3 lists could have been aborted, so it is nk's fault. When a part races an Abort, or
 * MinIO dies in either, it may keep the part on its disk and answer NoSuchUpload, to Abort too. No
 * client can remove that. An upload without parts is one whose maker died before its claim. */

/* The one exception: the short path's part, if it was never decided. */
static bool is_unclaimed(const history *past, const key *owner, const char *upload_id)
{
    return file_size(owner->path) < CLAIMING_SIZE &&
           !equal(string_field(record_read(past->store, owner->name), "upload_id"), upload_id);
}

size_t judge_parts(const history *past, const char *data)
{
    const bucket *bucket = past->store->bucket;
    size_t faults = 0, unclaimed = 0, empty = 0, disowned = 0;
    for (const key *each = past->keys; each < past->keys + past->key_count; each++) {
        const char *listing =
            bucket_request(bucket, "GET", NULL, text("prefix=%s&uploads=", each->name), NULL, NULL);
        for (words id = xml_elements(listing, "UploadId"); *id; id++) {
            const char *parts =
                bucket_request(bucket, "GET", each->name, text("uploadId=%s", *id), NULL, NULL);
            disowned += !parts;
            size_t count = parts ? count_words(xml_elements(parts, "Part")) : 0;
            if (count == 1 && is_unclaimed(past, each, *id))
                unclaimed++;
            else if (count > 0)
                faults += report(each->name, text("%s has parts", *id),
                                 record_read(past->store, each->name));
            else
                empty += parts != NULL;
        }
    }
    glob_t kept = {0};
    glob(text("%s/.minio.sys/multipart/*/*/*/part.*[0-9]", data), 0, NULL, &kept);
    printf("Open uploads: %zu with parts, %zu of the short path, %zu empty, and %zu that MinIO "
           "lists but answers NoSuchUpload for. Parts on MinIO's disk: %zu.\n",
           faults, unclaimed, empty, disowned, kept.gl_pathc);
    globfree(&kept);
    return faults;
}

/* Growth. Samples vary a little, but a leak raises the least that the process holds. */

static json_int_t least(const json_t *samples, size_t from, size_t count, const char *field)
{
    json_int_t found = INT64_MAX;
    for (size_t i = from; i < from + count; i++) {
        json_int_t value = number_field(json_array_get(samples, i), field);
        found = value < found ? value : found;
    }
    return found;
}

size_t judge_growth(const history *past)
{
    static const struct {
        const char *field;
        json_int_t unit, allowance;
    } measures[] = {{"heap", KIB, 12}, {"resident", KIB, KIB}, {"descriptors", 1, 2}};
    json_t *samples = parse_json("[]");
    for (size_t i = 0; i < past->call_count; i++)
        if (json_object_get(past->calls[i].answer, "heap"))
            json_array_append(samples, (json_t *)past->calls[i].answer);
    size_t all = json_array_size(samples), third = all / 3, faults = 0;
    if (third == 0)
        return report("the long-lived client", "too few samples", samples);
    for (size_t i = 0; i < COUNT(measures); i++) {
        const char *field = measures[i].field;
        printf("Idle %s%s:", field, measures[i].unit == 1 ? "" : " in KiB");
        for (size_t sample = 0; sample < all; sample++)
            printf(" %lld", least(samples, sample, 1, field) / measures[i].unit);
        putchar('\n');
        json_int_t growth = least(samples, all - third, third, field) -
                            least(samples, all - 2 * third, third, field);
        if (growth > measures[i].allowance * measures[i].unit)
            faults += report(field, text("it grew by %lld", growth), NULL);
    }
    return faults;
}
