/* nk_get, of a set. */
#include "admin/getting.h"
#include "support/dataset.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its first two members are in the folder "day=1". */
static dataset publish_set(const fixture *store)
{
    dataset data = make_dataset(4, 1);
    receipt_for(open_client(store, NULL), SET_UPLOAD(data));
    return data;
}

static void assert_has_members(const char *folder, dataset data)
{
    for (size_t i = 0; i < data.count; i++)
        require(files_are_equal(in(folder, data.members[i].name), path_of(data, i)));
}

static void a_set_comes_back_as_the_folder_that_it_was(const fixture *store)
{
    dataset data = make_dataset(40, 1);
    data.members[39].name = "z/\"deep\\er\"/<é> %41";
    write_file(path_of(data, 39), sample_bytes(6 * MIB, 1), 6 * MIB);
    data.members[39].source = nk_file(path_of(data, 39));
    require(unlink(in(data.folder, "part-0039.bin")) == 0);
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SET_UPLOAD(data, .part_size = 5 * MIB));

    const char *parent = scratch_folder();
    nk_receipt *receipt = NULL;
    assert_ok(nk_get(client, KEY, in(parent, "copy//"), NULL, &receipt));
    assert_int_equal(nk_receipt_members(defer(free_receipt, receipt)), 40);
    assert_string_equal(nk_receipt_name(receipt), PREFIX);
    assert_has_members(in(parent, "copy"), data);
    assert_string_equal(list_tree(in(parent, "copy")), list_tree(data.folder));
    assert_lacks(list_tree(parent), ".nk-get-");
    assert_refused(get(store, NULL, GET(.fd = STDERR_FILENO)), "invalid_option", "a folder");
}

static void a_folder_that_exists_keeps_its_other_files(const fixture *store)
{
    dataset data = publish_set(store);
    const char *folder = scratch_folder(), *link = scratch_path("link");
    write_file(in(folder, "day=1/theirs"), "", 0);
    require(symlink(folder, link) == 0);
    assert_ok(get(store, link, NULL));
    assert_has_members(folder, data);
    require(unlink(in(folder, "day=1/theirs")) == 0);
    assert_string_equal(list_tree(folder), list_tree(data.folder));
}

static void a_file_in_the_way_is_refused_before_any_member_is_fetched(const fixture *store)
{
    dataset data = publish_set(store);
    const char *folder = scratch_folder(), *taken = in(folder, data.members[3].name);
    write_file(taken, "old", 3);
    require(chmod(taken, 0600) == 0);
    proxy *proxy = proxy_start(store);
    assert_refused(get(through(proxy), folder, NULL), "destination_exists", taken);
    assert_refused(get(through(proxy), taken, NULL), "destination_exists", "not a folder");
    assert_int_equal(proxy_count(proxy, STEP_RANGE), 2);
    assert_string_equal(list_tree(folder), text("%s\n", data.members[3].name));

    assert_ok(get(store, folder, GET(.overwrite = true)));
    assert_has_members(folder, data);
    struct stat status;
    require(stat(taken, &status) == 0 && (status.st_mode & ALLPERMS) == 0600);
}

static void one_bad_member_keeps_all_from_their_place(const fixture *store)
{
    dataset data = publish_set(store);
    const char *folder = scratch_folder(), *old = in(folder, data.members[2].name);
    write_file(old, "old", 3);
    store_put(store, name_of(data, 3), repeated('x', file_size(path_of(data, 3))));
    assert_refused(get(store, in(folder, "new"), NULL), "content_lost", name_of(data, 3));
    store_delete(store, name_of(data, 3));
    assert_refused(get(store, folder, GET(.overwrite = true)), "content_lost", name_of(data, 3));
    assert_string_equal(list_tree(folder), text("%s\n", data.members[2].name));
    assert_string_equal(read_file(old, NULL), "old");
}

static void no_symbolic_link_below_the_folder_is_followed(const fixture *store)
{
    dataset data = publish_set(store);
    const char *outside = scratch_folder();
    for (words name = WORDS("day=1", data.members[3].name); *name; name++) {
        const char *folder = scratch_folder();
        require(symlink(outside, in(folder, *name)) == 0);
        assert_refused(get(store, folder, NULL), "destination_exists", *name);
        assert_refused(get(store, folder, GET(.overwrite = true)), "destination_unwritable", *name);
    }
    assert_string_equal(list_tree(outside), "");
}

static void the_way_is_checked_again_before_the_first_file_moves(const fixture *store)
{
    dataset data = publish_set(store);
    const char *folder = scratch_folder(), *outside = scratch_folder();
    proxy *proxy = proxy_start(store);
    nk_op *op = begin_held_get(proxy, 2, folder, NULL);
    write_file(in(folder, data.members[3].name), "theirs", 6);
    proxy_release(proxy);
    await_error(op, NK_INVALID_REQUEST, "destination_exists");
    assert_string_equal(list_tree(folder), text("%s\n", data.members[3].name));

    proxy = proxy_start(store);
    op = begin_held_get(proxy, 2, folder, GET(.overwrite = true));
    require(symlink(outside, in(folder, "day=1")) == 0);
    proxy_release(proxy);
    await_error(op, NK_INVALID_REQUEST, "destination_unwritable");
    assert_string_equal(list_tree(outside), "");
}

static void a_folder_that_appears_meanwhile_is_filled(const fixture *store)
{
    dataset data = publish_set(store);
    const char *parent = scratch_folder(), *folder = in(parent, "copy");
    proxy *proxy = proxy_start(store);
    nk_op *op = begin_held_get(proxy, 2, folder, NULL);
    require(access(folder, F_OK) != 0);
    write_file(in(folder, "theirs"), "", 0);
    proxy_release(proxy);
    await_receipt(op);
    assert_has_members(folder, data);
    require(access(in(folder, "theirs"), F_OK) == 0);
    assert_lacks(list_tree(parent), ".nk-get-");
}

/* Manifests */

static void a_manifest_that_was_edited_is_not_believed(const fixture *store)
{
    publish_set(store);
    char *manifest = store_get(store, MANIFEST, NULL);
    *strstr(manifest, "part-0003") = 'q';
    store_put(store, MANIFEST, manifest);
    assert_refused(get(store, scratch_path("copy"), NULL), "content_lost", MANIFEST);
}

static void the_receipts_version_of_the_manifest_is_read(const fixture *store)
{
    dataset data = publish_set(store);
    store_delete(store, MANIFEST);
    const char *folder = scratch_folder();
    assert_ok(get(store, folder, NULL));
    assert_has_members(folder, data);
}

/* With a record that vouches for it, as a set of empty members. */
static void forge_manifest(const fixture *store, const char *manifest, int members)
{
    json_t *record = record_read(store, KEY), *set = json_object_get(record, "set");
    json_t *upload = json_object_get(set, "manifest");
    json_object_set_new(set, "members", json_integer(members));
    json_object_set_new(set, "size", json_integer(0));
    json_object_set_new(upload, "size", json_integer((json_int_t)strlen(manifest)));
    json_object_set_new(upload, "digest",
                        json_string(expected_digest(file_with(manifest), 8 * MIB)));
    record_write(store, KEY, record);
    store_put(store, MANIFEST, manifest);
}

static const char *line_for(const char *name)
{
    return text("{\"name\":\"%s\",\"size\":0,\"part_size\":8,\"digest\":\"%s\",\"later\":[]}", name,
                expected_digest(file_with(""), 8));
}

static const char *manifest_of(const char *lines)
{
    return text("{\"format\":1,\"members\":[\n%s\n]}\n", lines);
}

static void a_forged_manifest_cannot_leave_the_folder(const fixture *store)
{
    publish_set(store);
    const char *parent = scratch_folder(), *folder = in(parent, "copy");
    for (words name = WORDS("../out", "a/../../out", in(parent, "out"), "..", ".", "", "a//b", "a/",
                            "\\u002e\\u002e/out", "a\\u0000", "a\\n", "_SUCCESS", "_STARTED");
         *name; name++) {
        describe_case(*name);
        forge_manifest(store, manifest_of(line_for(*name)), 1);
        assert_refused(get(store, folder, NULL), "ledger_damaged", MANIFEST);
        assert_string_equal(list_tree(parent), "");
    }
    forge_manifest(store, manifest_of(line_for("a/..b")), 1);
    assert_ok(get(store, folder, NULL));
    assert_string_equal(list_tree(folder), "a/\na/..b\n");
}

static void a_manifest_that_is_damaged_or_newer_is_refused(const fixture *store)
{
    publish_set(store);
    const char *a = line_for("a"), *b = line_for("b"), *parent = scratch_folder();
    const char *const cases[][3] = {
        {"{\"format\":2,\"anything\":0}", "newer_format", "format 2"},
        {manifest_of("{\"name\":\"a\",\"size\":0,\"part_size\":1,\"digest\":\"later:00\"}"),
         "newer_format", "later:00"},
        {"[]", "ledger_damaged", "begin"},
        {text("%s ", manifest_of(a)), "ledger_damaged", "end"},
        {manifest_of(""), "ledger_damaged", "lacks"},
        {manifest_of("{\"name\":\"a\",\"size\":0,\"part_size\":0,\"digest\":\"\"}"),
         "ledger_damaged", "lacks"},
        {manifest_of("{\"name\":\"a\",\"size\":99999,\"part_size\":1,\"digest\":\"\"}"),
         "ledger_damaged", "larger"},
        {manifest_of(text("%s,\n%s", a, a)), "ledger_damaged", "repeated"},
        {manifest_of(text("%s,\n%s", b, a)), "ledger_damaged", "order"},
        {manifest_of(a), "ledger_damaged", "the record counts"},
        {manifest_of(text("%s,\n%s", a, line_for("a/b"))), "destination_unwritable", "copy/a"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        describe_case(cases[i][0]);
        forge_manifest(store, cases[i][0], 2);
        assert_refused(get(store, in(parent, "copy"), NULL), cases[i][1], cases[i][2]);
        assert_string_equal(list_tree(parent), "");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_set_comes_back_as_the_folder_that_it_was),
        ON_DIRECTORY(a_folder_that_exists_keeps_its_other_files),
        ON_S3(a_file_in_the_way_is_refused_before_any_member_is_fetched),
        ON_BOTH(one_bad_member_keeps_all_from_their_place),
        ON_DIRECTORY(no_symbolic_link_below_the_folder_is_followed),
        ON_S3(the_way_is_checked_again_before_the_first_file_moves),
        ON_S3(a_folder_that_appears_meanwhile_is_filled),
        ON_AZURE(a_folder_that_appears_meanwhile_is_filled),
        ON_DIRECTORY(a_manifest_that_was_edited_is_not_believed),
        ON_S3(the_receipts_version_of_the_manifest_is_read),
        ON_DIRECTORY(a_forged_manifest_cannot_leave_the_folder),
        ON_DIRECTORY(a_manifest_that_is_damaged_or_newer_is_refused),
    };
    return RUN_TESTS(tests, argv);
}
