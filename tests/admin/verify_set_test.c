/* nk_verify of a set, and without a source. And key_reused, which names a member as verify does. */
#include "support/dataset.h"
#include "support/host.h"

#include <string.h>

#define NO_SOURCE ((nk_source){0})
#define STORED "object:passed members:passed"

enum {
    SHALLOW = false,
    DEEP = true,
};

static void free_checks(void *checks)
{
    nk_checks_free(checks);
}

/* `grades` are those after the receipt's. Returns all findings, a line for each. */
static const char *assert_grades(const fixture *store, nk_source source, bool deep,
                                 const char *grades)
{
    nk_checks *checks = NULL;
    nk_verify_options options = {NK_VERIFY_OPTIONS_INIT, .deep = deep};
    assert_ok(nk_verify(open_client(store, NULL), KEY, source, &options, &checks));
    defer(free_checks, checks);
    const char *found = "", *findings = "";
    const nk_check *each;
    for (size_t i = 0; (each = nk_checks_at(checks, i)); i++) {
        found = text("%s %s:%s", found, each->name, nk_grade_name(each->grade));
        findings = text("%s%s\n", findings, each->finding);
    }
    assert_string_equal(found, text(" receipt:passed %s", grades));
    return findings;
}

static nk_source source_of(dataset data)
{
    return nk_set(data.members, data.count);
}

static dataset publish_set(const fixture *store)
{
    dataset data = make_dataset(5, 1);
    receipt_for(open_client(store, NULL), SET_UPLOAD(data));
    return data;
}

static void damage(const fixture *store, dataset data, size_t index)
{
    store_put(store, name_of(data, index), repeated('x', file_size(path_of(data, index))));
}

static void a_set_that_is_intact_passes(const fixture *store)
{
    dataset data = publish_set(store);
    assert_contains(assert_grades(store, source_of(data), SHALLOW, "source:passed " STORED),
                    "published \"" PREFIX "\" (90 bytes)");
    assert_grades(store, source_of(data), DEEP, "source:passed " STORED " content:passed");
    assert_grades(store, NO_SOURCE, DEEP, STORED " content:passed");
}

static void an_object_is_scrubbed_without_its_source(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SMALL_UPLOAD());
    assert_grades(store, NO_SOURCE, DEEP, "object:passed content:passed");
    store_put(store, NAME, "contend");
    assert_grades(store, NO_SOURCE, DEEP, "object:failed content:failed");
    assert_fails(nk_verify(client, KEY, NO_SOURCE, NULL, &(nk_checks *){NULL}), NK_INVALID_REQUEST,
                 "invalid_option");
}

static void members_that_are_gone_or_damaged_are_counted_and_named(const fixture *store)
{
    dataset data = publish_set(store);
    damage(store, data, 4);
    assert_grades(store, source_of(data), SHALLOW, "source:passed " STORED);
    assert_contains(assert_grades(store, NO_SOURCE, DEEP, STORED " content:failed"),
                    text("\"%s\" has the digest", name_of(data, 4)));
    store_delete(store, name_of(data, 0));
    store_put(store, name_of(data, 2), text("%s and more", read_file(path_of(data, 2), NULL)));
    const char *findings =
        assert_grades(store, NO_SOURCE, DEEP, "object:passed members:failed content:failed");
    assert_contains(findings, text("\"%s\" is gone (2 of 5", name_of(data, 0)));
    assert_contains(findings, "(1 of 5");
    store_delete(store, name_of(data, 4));
    assert_grades(store, NO_SOURCE, DEEP, "object:passed members:failed");
}

static void a_set_without_its_manifest_fails(const fixture *store)
{
    dataset data = publish_set(store);
    store_delete(store, MANIFEST);
    const char *members = store->bucket ? "members:passed" : "members:failed";
    assert_grades(store, source_of(data), SHALLOW, text("source:passed object:failed %s", members));
    data.count--;
    assert_grades(store, source_of(data), SHALLOW, text("source:failed object:failed %s", members));
}

static void a_set_and_an_object_are_never_the_same(const fixture *store)
{
    dataset data = publish_set(store);
    const char *manifest = store_get(store, MANIFEST, NULL);
    nk_source object = nk_memory(manifest, strlen(manifest));
    assert_contains(assert_grades(store, object, SHALLOW, "source:failed " STORED), "is a set");
    const fixture *other = fixture_create(DIRECTORY);
    receipt_for(open_client(other, NULL), UPLOAD(.source = object));
    assert_contains(assert_grades(other, source_of(data), SHALLOW, "source:failed object:passed"),
                    "is one object");
}

/* A source that differs */

static const char *assert_reused(const fixture *store, dataset data)
{
    const nk_error *error =
        assert_fails(nk_upload(open_client(store, NULL), SET_UPLOAD(data), NULL),
                     NK_INVALID_REQUEST, "key_reused");
    assert_int_equal(nk_receipt_members(nk_error_receipt(error)), 5);
    return nk_error_message(error);
}

static void assert_named(const fixture *store, dataset data, const char *how, const char *name)
{
    const char *difference = text("a set %s \"%s\"", how, name);
    assert_contains(assert_grades(store, source_of(data), SHALLOW, "source:failed " STORED),
                    difference);
    assert_contains(assert_reused(store, data), difference);
}

static void a_verify_and_a_reused_key_name_a_member_that_differs(const fixture *store)
{
    dataset data = publish_set(store);
    nk_member *members = memcpy(allocate(6 * sizeof *members), data.members, 5 * sizeof *members);
    members[5] = (nk_member){"z", .source = nk_memory("", 0)};
    assert_named(store, (dataset){data.folder, 6, members}, "without", "z");
    assert_named(store, (dataset){data.folder, 4, members}, "that also has", members[4].name);
    assert_named(store, (dataset){data.folder, 5, members + 1}, "that also has", members[0].name);
    for (size_t size = 23; size <= 24; size++) {
        members[3].source = nk_memory(repeated('x', size), size);
        assert_named(store, (dataset){data.folder, 5, members}, "with other content in",
                     members[3].name);
    }
}

static void a_key_is_reused_also_if_its_manifest_cannot_be_read(const fixture *store)
{
    publish_set(store);
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_OTHER, EVERY,
             (fault){PLAY_REPLY, .reply = canned_error(403, "AccessDenied")});
    assert_contains(assert_reused(through(proxy), make_dataset(5, 2)), "published other content");
    require(proxy_count_faults(proxy) > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_set_that_is_intact_passes),
        ON_AZURE(a_set_that_is_intact_passes),
        ON_BOTH(an_object_is_scrubbed_without_its_source),
        ON_AZURE(an_object_is_scrubbed_without_its_source),
        ON_BOTH(members_that_are_gone_or_damaged_are_counted_and_named),
        ON_BOTH(a_set_without_its_manifest_fails),
        ON_DIRECTORY(a_set_and_an_object_are_never_the_same),
        ON_BOTH(a_verify_and_a_reused_key_name_a_member_that_differs),
        ON_S3(a_key_is_reused_also_if_its_manifest_cannot_be_read),
    };
    return RUN_TESTS(tests, argv);
}
