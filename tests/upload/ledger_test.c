/* The record is a format that other versions read and write. */
#include "support/midway.h"

#include <stdlib.h>
#include <string.h>

static json_t *committed_record(const fixture *store, const char *path)
{
    assert_published(start_upload(store, path, NULL), path);
    store_delete(store, NAME);
    return record_read(store, KEY);
}

static void the_record_is_json_under_the_hash_of_the_key(const fixture *store)
{
    const json_t *record = committed_record(store, file_with("content"));
    assert_int_equal(json_integer_value(json_object_get(record, "format")), 1);
    assert_field(record, "key", KEY);
    assert_field(record, "state", "committed");
    assert_field(record, "name", NAME);
}

/* Returns the upload's error. */
static const json_t *assert_left_untouched(const fixture *store, const char *path,
                                           const char *record)
{
    describe_case(record);
    store_put(store, record_name(KEY), record);
    const json_t *error = assert_escalated(start_upload(store, path, NULL), "ledger_damaged");
    assert_field(answer_of(start_reconcile(store, NULL)), "reason", "ledger_damaged");
    assert_field(answer_of(start_reconcile(store, WORDS("--fence"))), "reason", "ledger_damaged");
    assert_string_equal(store_get(store, record_name(KEY), NULL), record);
    assert_null(store_get(store, NAME, NULL));
    return error;
}

/* A NULL value removes the field. */
static const char *edited(const json_t *record, const char *field, json_t *value)
{
    json_t *copy = json_deep_copy(record);
    require((value ? json_object_set_new(copy, field, value) : json_object_del(copy, field)) == 0);
    char *result = json_dumps(copy, 0);
    json_decref(copy);
    return defer(free, result);
}

static void a_damaged_record_is_reported_and_left_untouched(const fixture *store)
{
    const char *path = file_with("content");
    const json_t *record = committed_record(store, path);
    const char *whole = store_get(store, record_name(KEY), NULL);
    words damaged = WORDS("", "not JSON", "[]", "{}", text("%.*s", (int)strlen(whole) / 2, whole),
                          edited(record, "state", json_string("sleeping")),
                          edited(record, "state", json_integer(3)),
                          edited(record, "key", json_string("another key")),
                          edited(record, "format", NULL), edited(record, "name", NULL));
    for (; *damaged; damaged++)
        assert_left_untouched(store, path, *damaged);
}

static void a_record_of_a_newer_format_is_reported_and_left_untouched(const fixture *store)
{
    const char *path = file_with("content");
    const char *newer = edited(committed_record(store, path), "format", json_integer(2));
    assert_mentions(assert_left_untouched(store, path, newer), "newer");
}

static const json_t *add_unknown_field(const fixture *store)
{
    json_t *record = record_read(store, KEY), *value = parse_json("{\"list\": [1, \"é\", null]}");
    require(json_object_set(record, "from_the_future", value) == 0);
    record_write(store, KEY, record);
    return value;
}

static void assert_unknown_field(const fixture *store, const json_t *value)
{
    require(json_equal(json_object_get(record_read(store, KEY), "from_the_future"), value));
}

static void unknown_fields_survive_a_takeover(const fixture *store)
{
    const char *path = file_with("content");
    process_kill(pause_upload(store, path, WORDS("--lease", "1s")).command);
    const json_t *value = add_unknown_field(store);
    assert_published(start_upload(store, path, NULL), path);
    assert_unknown_field(store, value);
}

static void unknown_fields_survive_a_fence(const fixture *store)
{
    process_kill(pause_upload(store, file_with("content"), NULL).command);
    const json_t *value = add_unknown_field(store);
    assert_outcome(start_reconcile(store, WORDS("--fence")), "closed");
    assert_unknown_field(store, value);
}

static void unknown_fields_survive_a_roll_forward(const fixture *store)
{
    const char *path = file_with("content");
    die_at_complete(store, path, false);
    const json_t *value = add_unknown_field(store);
    assert_replayed(start_reconcile(store, NULL), path);
    assert_unknown_field(store, value);
}

static void a_store_that_ignores_conditions_is_refused(const fixture *store)
{
    /* The second run finds whatever marker the first one left. */
    for (int run = 0; run < 2; run++)
        assert_mentions(
            assert_escalated(start_upload(store, file_with("content"), NULL), "store_unsupported"),
            "If-None-Match");
    assert_field(answer_of(start_reconcile(store, WORDS("--fence"))), "reason",
                 "store_unsupported");
    assert_state(store, KEY, "none");
    assert_unpublished(store, NAME);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(the_record_is_json_under_the_hash_of_the_key),
        ON_BOTH(a_damaged_record_is_reported_and_left_untouched),
        ON_BOTH(a_record_of_a_newer_format_is_reported_and_left_untouched),
        ON_BOTH(unknown_fields_survive_a_takeover),
        ON_BOTH(unknown_fields_survive_a_fence),
        ON_S3(unknown_fields_survive_a_roll_forward),
        FIXTURE_TEST(a_store_that_ignores_conditions_is_refused, S3_IGNORING_CONDITIONS, " (S3)"),
    };
    return RUN_TESTS(tests, argv);
}
