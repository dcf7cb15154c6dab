/* Makes the fixture SCENE.COMMIT.tar.gz from what NK_COMMAND leaves in stores. See docs/formats.md.
 *
 * An archive has a folder for each case. In it, store/ is a directory store as it was left, or the
 * objects of a bucket under .nk/, and case.json says what else there was:
 *
 *   size, options   of the upload, whose content is that many of the letter x
 *   state           of the record, or "none"
 *   receipt         what the upload answered, if it lived to
 *   s3              for a bucket: the number of staged `parts`, and the object's `metadata`
 *
 * For a container, `s3` has the ids of the staged `blocks` in place of `parts`.
 *
 * A set has `members` in place of `size`, each of which holds its own name. Its `s3` has the
 * `content` of each name in the bucket that is staged or published, and if staged its `upload_id`.
 */
#include "support/ledger.h"
#include "support/set_command.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEASE "--lease", "300ms"

typedef struct capture {
    const char *folder, *path;
    words options;
    /* For a set, whose path is a folder. */
    words members;
    words contents; /* Each name within the prefix, followed by its content. */
} capture;

static const char *fixture_name;

static capture begin(size_t size, words options)
{
    return (capture){scratch_folder(), file_with(repeated('x', size)), .options = options};
}

static void run(words arguments)
{
    assert_exit(process_start(arguments, NULL), 0);
}

static void end(const capture *self)
{
    const char *archive = text(NK_FIXTURES "/%s.tar.gz", fixture_name);
    check(!read_file(archive, NULL), "%s exists, and a fixture never changes", archive);
    run(WORDS("tar", "--create", "--gzip", "--format=posix", "--xattrs", "--sort=name", "--owner=0",
              "--group=0", "--numeric-owner", "--file", archive, "--directory", self->folder, "."));
}

static json_t *array_of(words list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count_words(list); i++)
        json_array_append_new(array, json_string(list[i]));
    return array;
}

static json_t *keep_bucket(const fixture *store, const char *copy)
{
    for (words name = WORDS(".nk/format", record_name(KEY)); *name; name++) {
        const char *content = store_get(store, *name, NULL);
        if (content)
            write_file(text("%s/%s", copy, *name), content, strlen(content));
    }
    const char *metadata = NULL;
    for (words header =
             WORDS("x-amz-meta-nk-op", "x-amz-meta-nk-put", "x-ms-meta-nkop", "x-ms-meta-nkput");
         *header; header++) {
        bool exists = store_count_versions(store, NAME) > 0;
        const char *value = exists ? bucket_header(store->bucket, NAME, *header) : NULL;
        metadata = value ? text("%s: %s", *header, value) : metadata;
    }
    if (is_on_azure(store))
        return json_pack("{so ss*}", "blocks", array_of(bucket_staged_blocks(store->bucket, NAME)),
                         "metadata", metadata);
    return json_pack("{sI ss*}", "parts", (json_int_t)store_count_parts(store, NAME), "metadata",
                     metadata);
}

static json_t *keep_bucket_of_set(const capture *self, const fixture *store, const char *copy)
{
    json_t *names = json_object();
    for (char *rest = text("%s", store_list(store)), *name; *(name = strsep(&rest, "\n"));) {
        const char *content = store_get(store, name, NULL);
        if (strstr(name, ".nk/") == name)
            write_file(text("%s/%s", copy, name), content, strlen(content));
        else
            json_object_set_new(names, name, json_pack("{ss}", "content", content));
    }
    for (words pair = self->contents; pair && *pair; pair += 2) {
        const char *query = text("prefix=" PREFIX "%%2F%s&uploads=", pair[0]);
        const char *id = *xml_elements(
            bucket_request(store->bucket, "GET", NULL, query, NULL, NULL), "UploadId");
        if (id)
            json_object_set_new(names, text(PREFIX "/%s", pair[0]),
                                json_pack("{ss ss}", "content", pair[1], "upload_id", id));
    }
    return names;
}

static void keep(const capture *self, const char *name, const fixture *store, const json_t *receipt)
{
    const char *folder = text("%s/%s", self->folder, name), *copy = text("%s/store", folder);
    run(WORDS("mkdir", "-p", copy));
    json_t *s3 = NULL;
    if (store->bucket)
        s3 = self->members ? keep_bucket_of_set(self, store, copy) : keep_bucket(store, copy);
    else
        run(WORDS("cp", "--archive", "--no-target-directory", store->url, copy));
    json_auto_t *about = json_pack("{so so ss sO* so*}", self->members ? "members" : "size",
                                   self->members ? array_of(self->members)
                                                 : json_integer((json_int_t)file_size(self->path)),
                                   "options", array_of(self->options), "state",
                                   record_state(store, KEY), "receipt", receipt, "s3", s3);
    require(json_dump_file(about, text("%s/case.json", folder), JSON_INDENT(2)) == 0);
}

static void keep_published(const capture *self, const char *name, store_kind kind)
{
    const fixture *store = fixture_create(kind);
    keep(self, name, store,
         assert_outcome(start_upload(store, self->path, self->options), "committed"));
}

static void keep_given_up_and_fenced(const capture *self, store_kind kind)
{
    const fixture *store = fixture_create(kind);
    paused_upload upload = pause_upload(store, self->path, self->options);
    store_put(store, NAME, "in the way");
    assert_invalid(resume_upload(upload), "destination_exists");
    store_delete(store, NAME);
    keep(self, "aborted", store, NULL);

    store = fixture_create(kind);
    assert_outcome(start_reconcile(store, WORDS("--fence")), "closed");
    keep(self, "closed-unclaimed", store, NULL);
}

/* Kills an upload, or the fence of a dead one, before each change to the disk. It keeps each store
 * that differs from the one before in its record's state or in its files. */
static void keep_each_crash(const capture *self, bool of_fence)
{
    const char *last = NULL;
    for (unsigned nth = 1;; nth++) {
        const fixture *store = fixture_create(DIRECTORY);
        if (of_fence)
            process_kill(pause_upload(store, self->path, self->options).command);
        words arguments = of_fence ? WORDS("reconcile", "--fence", "--key", KEY)
                                   : upload_arguments(self->path, self->options);
        bool killed =
            process_wait(start_on(store, arguments, kill_at_disk_change(nth))) == -SIGKILL;
        const char *state = record_state(store, KEY);
        const char *shape = text("%s %zu", state, strlen(store_list(store)));
        if (!equal(shape, last))
            keep(self, text("%s-%02u-%s", of_fence ? "fence" : "upload", nth, state), store, NULL);
        last = shape;
        if (!killed)
            return;
    }
}

/* The scenes */

static void directory(const fixture *unused)
{
    capture self = begin(10, WORDS(LEASE, "--part-size", "4", "--concurrency", "1"));
    keep_published(&self, "committed", DIRECTORY);
    keep_given_up_and_fenced(&self, DIRECTORY);
    keep_each_crash(&self, false);
    keep_each_crash(&self, true);
    end(&self);
}

static void crc32c(const fixture *unused)
{
    capture self = begin(10, WORDS(LEASE, "--part-size", "4", "--checksum", "crc32c"));
    keep_published(&self, "committed", DIRECTORY);
    for (unsigned nth = 1, kept = 0; kept < 2; nth++) {
        const fixture *store = fixture_create(DIRECTORY);
        words upload = upload_arguments(self.path, self.options);
        assert_exit(start_on(store, upload, kill_at_disk_change(nth)), -SIGKILL);
        if (equal(record_state(store, KEY), kept ? "committing" : "staging"))
            keep(&self, kept++ ? "committing" : "staging", store, NULL);
    }
    end(&self);
}

static const fixture *keep_killed(const capture *self, const char *name, store_kind kind, step at)
{
    const fixture *store = fixture_create(kind);
    process_kill(
        start_held_upload(proxy_start(store), at, HOLD_REQUEST, self->path, self->options));
    keep(self, name, store, NULL);
    return store;
}

static void s3(const fixture *unused)
{
    capture self = begin(CLAIMING_SIZE, WORDS(LEASE));
    keep_published(&self, "committed", S3);
    keep_given_up_and_fenced(&self, S3_UNVERSIONED);
    keep_killed(&self, "committing", S3, STEP_COMPLETE);
    keep_killed(&self, "committing-published", S3, STEP_RECORD_COMMIT);
    const fixture *store = keep_killed(&self, "staging", S3, STEP_DECIDE);

    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_ABORT, 1, (fault){.kind = HOLD_REQUEST});
    process *fence = start_reconcile(through(proxy), WORDS("--fence"));
    wait_until(proxy_count_held(proxy) > 0);
    process_kill(fence);
    keep(&self, "closed-with-parts", store, NULL);
    end(&self);
}

/* With an object's options, which an upload's id holds there. */
static void azure(const fixture *store)
{
    capture self = begin(10, WORDS(LEASE, "--content-type", "text/plain", "--metadata", "a=1%,2"));
    keep_published(&self, "committed", AZURE);
    keep_killed(&self, "committing", AZURE, STEP_COMPLETE);
    keep_killed(&self, "committing-published", AZURE, STEP_RECORD_COMMIT);
    words stage = WORDS("stage", self.path, "--key", KEY, "--name", NAME);
    assert_exit(start_on(store, concatenate(stage, self.options), NULL), 0);
    keep(&self, "staged", store, NULL);
    self.options = WORDS("--no-ledger");
    keep_published(&self, "stamp", AZURE);
    end(&self);
}

/* The states that format 2 has added. */
static void ends(const fixture *unused)
{
    capture self = begin(10, WORDS(LEASE));
    for (store_kind kind = DIRECTORY; kind <= S3; kind++) {
        const char *on = kind == S3 ? "s3" : "directory";
        const fixture *store = fixture_create(kind);
        assert_exit(start_on(store, WORDS("stage", self.path, "--key", KEY, "--name", NAME), NULL),
                    0);
        keep(&self, text("%s-staged", on), store, NULL);
        assert_outcome(start_reconcile(store, WORDS("--fence")), "closed");
        assert_exit(start_on(store, WORDS("forget", "--key", KEY), NULL), 0);
        keep(&self, text("%s-forgotten", on), store, NULL);
    }
    const fixture *store = fixture_create(DIRECTORY);
    assert_exit(start_on(store, WORDS("upload", scratch_folder(), "--key", KEY), NULL), 0);
    keep(&self, "directory-key", store, NULL);

    store = fixture_create(S3);
    die_at_complete(store, self.path, false);
    bucket_abort_uploads(store->bucket, NAME);
    record_age_tickets(store, KEY);
    assert_exit(start_reconcile(store, WORDS("--retire")), 1);
    keep(&self, "s3-retired", store, NULL);
    end(&self);
}

static json_int_t checkpointed_parts(const fixture *store)
{
    const json_t *checkpoint = json_object_get(record_read(store, KEY), "checkpoint");
    return json_integer_value(json_object_get(checkpoint, "through"));
}

/* With an object's options, whose digest a successor has to arrive at too. */
static void checkpoint(const fixture *store)
{
    capture self = begin(5 * MIB + 3, WORDS(LEASE, "--part-size", "5MiB", "--concurrency", "1",
                                            "--content-type", "text/plain", "--metadata", "a=é"));
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PART, 2, (fault){.kind = HOLD_REQUEST});
    process *upload = start_upload(through(proxy), self.path, self.options);
    wait_until(checkpointed_parts(store) == 1);
    process_kill(upload);
    keep(&self, "staging", store, NULL);
    end(&self);
}

static void stamp(const fixture *unused)
{
    capture self = begin(10, NULL);
    for (words checksum = WORDS("sha256", "crc32c"); *checksum; checksum++) {
        self.options = WORDS("--no-ledger", "--checksum", *checksum);
        keep_published(&self, *checksum, S3);
    }
    end(&self);
}

static void keep_reaped(const capture *self, const char *name, const fixture *store)
{
    run(WORDS("touch", "--date=1 hour ago", text("%s/%s", store->url, record_name(KEY))));
    reap(store, NULL);
    keep(self, name, store, NULL);
}

static void bookmark(const fixture *store)
{
    capture self = begin(10, WORDS(LEASE));
    assert_published(start_upload(store, self.path, self.options), self.path);
    keep_reaped(&self, "settled", store);
    store = fixture_create(DIRECTORY);
    process_kill(pause_upload(store, self.path, self.options).command);
    keep_reaped(&self, "open", store);
    end(&self);
}

static process *start_on_set(const capture *self, const fixture *store, const char *verb,
                             words settings)
{
    return start_on(store, set_arguments(verb, (dataset){.folder = self->path}, self->options),
                    settings);
}

/* Returns the manifest. */
static const char *keep_committed_set(const capture *self, const char *on, store_kind kind)
{
    const fixture *store = fixture_create(kind);
    keep(self, text("%s-committed", on), store,
         assert_outcome(start_on_set(self, store, "upload", NULL), "committed"));
    return store_get(store, MANIFEST, NULL);
}

static void keep_staged_set(const capture *self, const char *on, store_kind kind)
{
    const fixture *store = fixture_create(kind);
    assert_exit(start_on_set(self, store, "stage", NULL), 0);
    keep(self, text("%s-staged", on), store, NULL);
}

static const char *const stages[] = {"staging", "decided", "gate-published", "open"};

/* How many of those a set of two members on a directory has reached. */
static size_t count_stages(const fixture *store)
{
    if (store_get(store, PREFIX "/a", NULL))
        return 4;
    if (equal(record_state(store, KEY), "committing"))
        return store_get(store, GATE, NULL) ? 3 : 2;
    return store_count_parts(store, NULL) == 4;
}

static void keep_killed_sets_on_directory(const capture *self)
{
    for (unsigned nth = 1, kept = 0; kept < COUNT(stages); nth++) {
        const fixture *store = fixture_create(DIRECTORY);
        assert_exit(start_on_set(self, store, "upload", kill_at_disk_change(nth)), -SIGKILL);
        if (count_stages(store) > kept)
            keep(self, text("directory-%s", stages[kept++]), store, NULL);
    }
}

static void keep_killed_sets_on_s3(const capture *self)
{
    static const struct {
        step step;
        size_t occurrence;
    } stops[COUNT(stages)] = {
        {STEP_LIST_NAMES, 2}, {STEP_COMPLETE, 1}, {STEP_ADVANCE, 1}, {STEP_COMPLETE, 3}};
    for (size_t i = 0; i < COUNT(stops); i++) {
        const fixture *store = fixture_create(S3);
        proxy *proxy = proxy_start(store);
        proxy_on(proxy, stops[i].step, stops[i].occurrence, (fault){.kind = HOLD_REQUEST});
        process *upload = start_on_set(self, through(proxy), "upload", NULL);
        wait_until(proxy_count_held(proxy) > 0 && (i > 0 || checkpointed_parts(store) == 1));
        process_kill(upload);
        keep(self, text("s3-%s", stages[i]), store, NULL);
    }
}

static void set(const fixture *unused)
{
    capture self = {scratch_folder(), scratch_folder(), WORDS(LEASE, "--concurrency", "1"),
                    .members = WORDS("a", "b")};
    for (words name = self.members; *name; name++)
        write_file(text("%s/%s", self.path, *name), *name, strlen(*name));
    const char *manifest = keep_committed_set(&self, "directory", DIRECTORY);
    keep_staged_set(&self, "directory", DIRECTORY);
    keep_killed_sets_on_directory(&self);

    /* With an option, which is a part of what a successor has to match. */
    self.options = concatenate(self.options, WORDS("--content-type", "text/plain"));
    self.contents = WORDS("_STARTED", "{}\n", "a", "a", "b", "b", "_SUCCESS", manifest);
    keep_committed_set(&self, "s3", S3);
    keep_staged_set(&self, "s3", S3);
    keep_killed_sets_on_s3(&self);
    end(&self);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest scenes[] = {
        ON_DIRECTORY(directory),
        ON_DIRECTORY(crc32c),
        ON_DIRECTORY(bookmark),
        ON_S3(s3),
        ON_S3(checkpoint),
        ON_S3(stamp),
        ON_S3(ends),
        ON_S3(set),
        ON_AZURE(azure),
    };
    for (size_t i = 0; argc == 2 && i < COUNT(scenes); i++) {
        fixture_name = argv[1];
        size_t length = strcspn(scenes[i].name, " ");
        if (strncmp(fixture_name, scenes[i].name, length) == 0 && fixture_name[length] == '.')
            return _cmocka_run_group_tests("capture", &scenes[i], 1, NULL, NULL) != 0;
    }
    fputs("Give the fixture's name, SCENE.COMMIT, such as directory.c754d8f\n", stderr);
    return 2;
}
