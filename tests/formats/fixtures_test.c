/* What earlier builds stored opens whole in this one. capture.c says what a fixture holds. */
#include "support/ledger.h"
#include "support/set_command.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FIXTURES NK_SOURCE_DIR "/tests/formats/fixtures"

typedef struct old_store {
    const fixture *store;
    const json_t *about, *record;
    const char *state, *path;
    words options;
    dataset set; /* In place of the path. */
} old_store;

static words matching(const char *pattern)
{
    glob_t found;
    check(glob(pattern, 0, NULL, &found) == 0, "There is no %s", pattern);
    words paths = NULL;
    for (size_t i = 0; i < found.gl_pathc; i++)
        paths = concatenate(paths, WORDS(text("%s", found.gl_pathv[i])));
    globfree(&found);
    return paths;
}

/* `changes` has each old text, followed by the new one. */
static const char *changed(const char *string, words changes)
{
    for (size_t i = 0; changes && changes[i]; i += 2) {
        const char *place = strstr(string, changes[i]);
        if (place)
            string = text("%.*s%s%s", (int)(place - string), string, changes[i + 1],
                          place + strlen(changes[i]));
    }
    return string;
}

/* An upload's id is the server's to choose, so that alone differs from what was stored. */
static const char *with_upload_restaged(const old_store *old, const char *record, json_int_t parts)
{
    const bucket *bucket = old->store->bucket;
    const char *metadata = text("x-amz-meta-nk-op: %s", string_field(old->record, "operation_id"));
    const char *id =
        xml_elements(bucket_request(bucket, "POST", NAME, "uploads=", "", metadata), "UploadId")[0];
    json_int_t left = number_field(old->about, "size"),
               each = number_field(old->record, "part_size");
    for (int number = 1; number <= parts; number++, left -= each)
        require(bucket_request(bucket, "PUT", NAME, text("partNumber=%d&uploadId=%s", number, id),
                               repeated('x', (size_t)(left < each ? left : each)), NULL));
    return changed(record, WORDS(string_field(old->record, "upload_id"), id));
}

static void fill_bucket(const old_store *old, const char *copy)
{
    const json_t *s3 = json_object_get(old->about, "s3");
    const char *marker = read_file(text("%s/.nk/format", copy), NULL);
    const char *record = read_file(text("%s/%s", copy, record_name(KEY)), NULL);
    if (json_integer_value(json_object_get(s3, "parts")) > 0)
        record = with_upload_restaged(old, record, number_field(s3, "parts"));
    if (marker)
        store_put(old->store, ".nk/format", marker);
    if (record)
        store_put(old->store, record_name(KEY), record);
    const json_t *blocks = json_object_get(s3, "blocks");
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const char *id = json_string_value(json_array_get(blocks, i));
        require(bucket_request(old->store->bucket, "PUT", NAME, text("comp=block&blockid=%s", id),
                               strstr(id, WITNESS_SUFFIX) ? "\n" : read_file(old->path, NULL),
                               NULL));
    }
    if (string_field(s3, "metadata"))
        require(bucket_request(old->store->bucket, "PUT", NAME, NULL, read_file(old->path, NULL),
                               string_field(s3, "metadata")));
}

/* The new upload ids go into the journal too, and so do the new hashes of its chunks. */
static void fill_bucket_with_set(const old_store *old, const char *copy)
{
    const bucket *bucket = old->store->bucket;
    const char *operation_id = string_field(old->record, "operation_id");
    const char *name;
    words changes = NULL;
    json_t *about;
    json_object_foreach (json_object_get(old->about, "s3"), name, about) {
        const char *old_id = string_field(about, "upload_id"),
                   *content = string_field(about, "content");
        const char *metadata = text("x-amz-meta-nk-op: %s", operation_id);
        if (!equal(name, GATE))
            metadata = text("%s.%.16s", metadata, sha256_hex(name));
        if (!old_id) {
            require(bucket_request(bucket, "PUT", name, NULL, content, metadata));
            continue;
        }
        const char *id = xml_elements(
            bucket_request(bucket, "POST", name, "uploads=", "", metadata), "UploadId")[0];
        require(bucket_request(bucket, "PUT", name, text("partNumber=1&uploadId=%s", id), content,
                               NULL));
        changes = concatenate(changes, WORDS(old_id, id));
    }
    for (words path = matching(text("%s/.nk/sets/*", copy)); *path; path++) {
        const char *chunk = read_file(*path, NULL), *restaged = changed(chunk, changes);
        store_put(old->store, *path + strlen(copy) + 1, restaged);
        changes = concatenate(changes, WORDS(sha256_hex(chunk), sha256_hex(restaged)));
    }
    for (words file = WORDS(".nk/format", record_name(KEY)); *file; file++)
        store_put(old->store, *file, changed(read_file(text("%s/%s", copy, *file), NULL), changes));
}

static dataset make_members(const json_t *names)
{
    size_t count = json_array_size(names);
    dataset set = {scratch_folder(), count, allocate(count * sizeof(nk_member))};
    for (size_t i = 0; i < count; i++) {
        const char *name = set.members[i].name = json_string_value(json_array_get(names, i));
        write_file(path_of(set, i), name, strlen(name));
    }
    return set;
}

static old_store restore(const char *folder)
{
    old_store old = {.about = parse_json(read_file(text("%s/case.json", folder), NULL))};
    const char *copy = text("%s/store", folder);
    const char *record = read_file(text("%s/%s", copy, record_name(KEY)), NULL);
    old.record = record ? parse_json(record) : NULL;
    old.state = string_field(old.about, "state");
    const json_t *members = json_object_get(old.about, "members");
    if (members)
        old.set = make_members(members);
    else
        old.path = file_with(repeated('x', (size_t)number_field(old.about, "size")));
    const json_t *options = json_object_get(old.about, "options");
    for (size_t i = 0; i < json_array_size(options); i++)
        old.options =
            concatenate(old.options, WORDS(json_string_value(json_array_get(options, i))));
    const json_t *s3 = json_object_get(old.about, "s3");
    if (s3) {
        old.store = fixture_create(json_object_get(s3, "blocks") ? AZURE : S3);
        (members ? fill_bucket_with_set : fill_bucket)(&old, copy);
    } else {
        fixture *directory = allocate(sizeof *directory);
        *directory = (fixture){.url = copy, .port = closed_port()};
        old.store = directory;
    }
    return old;
}

static void assert_same(const json_t *answer, const json_t *stored, words fields)
{
    for (; *fields; fields++)
        check(json_equal(json_object_get(answer, *fields), json_object_get(stored, *fields)),
              "The %s is not the one that was stored", *fields);
}

static void check_listed(const old_store *old)
{
    words list =
        equal(old->state, "forgotten") ? WORDS("list", "--state=forgotten") : WORDS("list");
    const json_t *lines = lines_of(start_on(old->store, list, NULL), 0);
    assert_int_equal(json_array_size(lines), old->record != NULL);
    if (old->record)
        assert_field(json_array_get(lines, 0), "outcome",
                     strstr(old->state, "stag") ? "incomplete" : old->state);
}

/* A record's change time is that of the unpacking, so `since` has to move past it. */
static void check_bookmark(const old_store *old, json_t *bookmark)
{
    time_t since = time(NULL) + 1;
    require(json_integer_set(json_object_get(bookmark, "since"), since * 1000) == 0);
    store_put(old->store, ".nk/reaper", defer(free, json_dumps(bookmark, JSON_COMPACT)));
    wait_until(time(NULL) >= since);
    const json_t *tally = reap(old->store, WORDS("--dry-run"));
    assert_int_equal(number_field(tally, "listed"), 1);
    assert_int_equal(number_field(tally, "read"), !equal(old->state, "committed"));
}

static void check_replayed(const old_store *old, const json_t *receipt)
{
    const json_t *first = json_object_get(old->about, "receipt");
    assert_same(receipt, old->record ? old->record : first,
                WORDS("key", "name", "size", "part_size", "digest", "committed_at"));
    if (first && old->record)
        assert_same_receipt(receipt, first);
}

static bool is_spent(const char *state)
{
    return equal(state, "closed") || equal(state, "retired") || equal(state, "forgotten") ||
           equal(state, "directory");
}

static void check_uploaded_again(const old_store *old)
{
    proxy *proxy = old->store->bucket ? proxy_start(old->store) : NULL;
    process *upload = start_upload(proxy ? through(proxy) : old->store, old->path, old->options);
    if (is_spent(old->state)) {
        const char *reason =
            equal(old->state, "directory") ? "invalid_key" : text("key_%s", old->state);
        assert_error(upload, "InvalidRequest", reason, NULL);
        assert_outcome(start_reconcile(old->store, WORDS("--fence")), old->state);
        assert_int_equal(store_count_versions(old->store, NAME), 0);
        require(!proxy || store_count_parts(old->store, NAME) == 0);
        return;
    }
    const json_t *receipt = assert_outcome(upload, "committed");
    bool decided = strstr(old->state, "commit") || json_object_get(old->about, "receipt");
    assert_int_equal(json_is_true(json_object_get(receipt, "replayed")), decided);
    if (decided)
        check_replayed(old, receipt);
    assert_published_once(old->store, NAME, old->path);
    if (equal(old->state, "staged"))
        assert_same(receipt, old->record, WORDS("size", "digest"));
    if (proxy && equal(old->state, "staged"))
        assert_int_equal(proxy_count(proxy, STEP_PART), 0);
    if (is_on_azure(old->store) && proxy_count(proxy, STEP_COMPLETE) > 0)
        require(equal(bucket_header(old->store->bucket, NAME, "x-ms-meta-a"), "1%,2"));
    if (json_object_get(old->record, "checkpoint"))
        require(proxy_count(proxy, STEP_CREATE) == 0 && proxy_count(proxy, STEP_PART) == 1);
}

/* On S3 nothing is sent again, whether the set is resumed, committed, finished or replayed. */
static void check_set_uploaded_again(const old_store *old)
{
    proxy *proxy = old->store->bucket ? proxy_start(old->store) : NULL;
    const json_t *receipt = assert_outcome(
        start_set(proxy ? through(proxy) : old->store, old->set, old->options), "committed");
    bool decided = strstr(old->state, "commit");
    assert_int_equal(json_is_true(json_object_get(receipt, "replayed")), decided);
    assert_int_equal(number_field(receipt, "members"), old->set.count);
    if (decided)
        assert_same(receipt, old->record, WORDS("committed_at"));
    if (json_object_get(old->about, "receipt"))
        assert_same_receipt(receipt, json_object_get(old->about, "receipt"));
    assert_set_published(old->store, old->set);
    require(!proxy || proxy_count(proxy, STEP_PART) == 0);
}

static void open_all(const char *scene)
{
    for (words archive = matching(text(FIXTURES "/%s.*.tar.gz", scene)); *archive; archive++) {
        const char *folder = scratch_folder();
        words unpack =
            WORDS("tar", "--extract", "--xattrs", "--file", *archive, "--directory", folder);
        assert_exit(process_start(unpack, NULL), 0);
        for (words each = matching(text("%s/*", folder)); *each; each++) {
            describe_case(text("%s in %s", strrchr(*each, '/') + 1, *archive));
            old_store old = restore(*each);
            const char *bookmark = store_get(old.store, ".nk/reaper", NULL);
            check_listed(&old);
            if (bookmark)
                check_bookmark(&old, parse_json(bookmark));
            if (old.set.count)
                check_set_uploaded_again(&old);
            else
                check_uploaded_again(&old);
        }
    }
}

static void directory_stores_open(const fixture *unused)
{
    for (words scene = WORDS("directory", "crc32c", "bookmark"); *scene; scene++)
        open_all(*scene);
}

static void buckets_open(const fixture *unused)
{
    for (words scene = WORDS("s3", "checkpoint", "stamp", "ends", "set"); *scene; scene++)
        open_all(*scene);
}

static void containers_open(const fixture *unused)
{
    open_all("azure");
}

static void the_fixtures_are_as_they_were_written(const fixture *unused)
{
    words sums = concatenate(WORDS("sha256sum"), matching(FIXTURES "/*.tar.gz"));
    process *sum = process_start(sums, NULL);
    assert_exit(sum, 0);
    const char *found = "";
    for (char *rest = text("%s", process_output(sum)), *line; *(line = strsep(&rest, "\n"));)
        found = text("%s%.64s  %s\n", found, line, strrchr(line, '/') + 1);
    assert_string_equal(found, read_file(FIXTURES "/SHA256SUMS", NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_DIRECTORY(the_fixtures_are_as_they_were_written),
        ON_DIRECTORY(directory_stores_open),
        ON_S3(buckets_open),
        ON_AZURE(containers_open),
    };
    return RUN_TESTS(tests, argv);
}
