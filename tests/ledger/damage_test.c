/* One wrong field in the record of a decided commit stops it from being finished. */
#include "support/ledger.h"
#include "support/set_command.h"

#include <stdlib.h>
#include <string.h>

/* `edit` is PATH=JSON, or a PATH to remove. Dots separate fields, and an array gives its first
 * item. */
static const char *edited(const char *record, const char *edit)
{
    json_t *whole = parse_json(record), *parent = whole;
    char *value = text("%s", edit), *path = strsep(&value, "="), *field;
    while ((field = strsep(&path, ".")) && path) {
        parent = json_object_get(parent, field);
        parent = json_is_array(parent) ? json_array_get(parent, 0) : parent;
    }
    require((value ? json_object_set_new(parent, field, json_loads(value, JSON_DECODE_ANY, NULL))
                   : json_object_del(parent, field)) == 0);
    return defer(free, json_dumps(whole, 0));
}

/* Puts the record back afterwards. */
static void assert_each_is_damage(const fixture *store, words edits)
{
    const char *sound = store_get(store, record_name(KEY), NULL);
    for (; *edits; edits++) {
        describe_case(*edits);
        const char *damaged = edited(sound, *edits);
        store_put(store, record_name(KEY), damaged);
        assert_field(answer_of(start_reconcile(store, NULL)), "reason", "ledger_damaged");
        assert_string_equal(store_get(store, record_name(KEY), NULL), damaged);
    }
    describe_case(NULL);
    store_put(store, record_name(KEY), sound);
}

static void an_object_is_published_only_from_a_sound_record(const fixture *store)
{
    const char *path = file_with("content");
    die_at_complete(store, path, false);
    assert_each_is_damage(
        store, WORDS("key", "upload_id", "operation_id", "owner", "part_size=0", "lease_ms=0",
                     "size=-1", "digest", "committed_at", "tickets", "tickets.late=\"soon\"",
                     "tickets.late=-1", "tickets.late=9000000000000000000", "retiring_since=-1",
                     "anchor=2", "parts=[]", "parts.number=2", "parts.etag", "parts.sha256",
                     "parts.sha256=\"abc\"", text("parts.sha256=\"%s\"", repeated('z', 64))));
    assert_int_equal(store_count_versions(store, NAME), 0);
    assert_replayed(start_reconcile(store, NULL), path);
    assert_each_is_damage(store, WORDS("receipt"));
}

static void a_set_is_published_only_from_a_sound_record(const fixture *store)
{
    dataset data = make_dataset(2, 1);
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){DROP_REQUEST, .afterwards = DROP_REQUEST});
    assert_exit(start_set(through(proxy), data, WORDS("--max-attempts", "1")), 76);
    assert_each_is_damage(
        store, WORDS("set.size=-1", "set.members=0", "operation_id=\"abc\"", "set.prefix=\"other\"",
                     "set.manifest.size=-1", "set.manifest.part_size=0",
                     "set.manifest.upload_id=\"\"", "set.manifest.digest=\"\"",
                     "set.manifest.name=\"\"", text("set.manifest.name=\"%s-_SUCCESS\"", PREFIX),
                     text("set.manifest.name=\"%s/_FAILURE\"", PREFIX), "set.manifest.anchor=2",
                     text("set.manifest.name=\"%s\"", repeated('n', 2000))));
    assert_int_equal(count_visible(store, data), 0);
    assert_outcome(start_reconcile(store, NULL), "committed");
    assert_set_published(store, data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(an_object_is_published_only_from_a_sound_record),
        ON_S3(a_set_is_published_only_from_a_sound_record),
    };
    return RUN_TESTS(tests, argv);
}
