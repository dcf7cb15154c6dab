/* What nk leaves on Azurite, as other tools see it. */
#include "support/ledger.h"
#include "support/set_command.h"

#define OPTIONS                                                                                    \
    "--content-type", "text/x; a=b,100%", "--cache-control", "no-store", "--content-disposition",  \
        "inline", "--content-encoding", "identity", "--metadata", "a_1=x, %0A", "--metadata",      \
        "A1=y", "--tag", "a b=c=d/+", "--storage-class", "cool"

static void assert_has_options(const fixture *store, const char *name)
{
    static const char *const headers[][2] = {
        {"Content-Type", "text/x; a=b,100%"}, {"Cache-Control", "no-store"},
        {"Content-Disposition", "inline"},    {"Content-Encoding", "identity"},
        {"x-ms-meta-a_1", "x, %0A"},          {"x-ms-meta-a1", "y"},
        {"x-ms-access-tier", "Cool"},
    };
    for (size_t i = 0; i < COUNT(headers); i++)
        check(equal(bucket_header(store->bucket, name, headers[i][0]), headers[i][1]), "%s is %s",
              headers[i][0], bucket_header(store->bucket, name, headers[i][0]));
    require(equal(bucket_tag(store->bucket, name, "a b"), "c=d/+"));
}

static void rclone_reads_back_what_was_uploaded(const fixture *store)
{
    static const size_t sizes[] = {0, 1, CLAIMING_SIZE, 3 * MIB + 1};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const char *path = sample_file(sizes[i], 1), *name = text("a b/é+%%41?#&<%zu>", sizes[i]);
        words upload = WORDS("upload", path, "--key", name, "--name", name, "--part-size", "1MiB");
        const json_t *receipt = assert_published(start_on(store, upload, NULL), path);
        assert_field(receipt, "etag", bucket_header(store->bucket, name, "ETag"));
        require(files_are_equal(store_download(store, name), path));
    }
    dataset data = make_dataset(3, 1);
    assert_outcome(start_set(store, data, NULL), "committed");
    for (size_t i = 0; i < data.count; i++)
        require(files_are_equal(store_download(store, name_of(data, i)), path_of(data, i)));
}

static void options_reach_an_upload_a_put_and_the_members_of_a_set(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(start_upload(store, path, WORDS(OPTIONS)), path);
    assert_has_options(store, NAME);
    words put = WORDS("upload", path, "--key", "put", "--name", "put", "--no-ledger", OPTIONS);
    assert_published(start_on(store, put, NULL), path);
    assert_has_options(store, "put");

    const fixture *other = fixture_create(AZURE);
    dataset data = make_dataset(2, 1);
    assert_outcome(start_set(other, data, WORDS(OPTIONS)), "committed");
    assert_has_options(other, name_of(data, 1));
}

static void a_commit_by_key_sets_the_options_of_the_staging(const fixture *store)
{
    const char *path = file_with("content");
    words stage = WORDS("stage", path, "--key", KEY, "--name", NAME, OPTIONS);
    assert_exit(start_on(store, stage, NULL), 0);
    assert_unpublished(store, NAME);
    assert_lacks(store_list(store), NAME);
    assert_published(start_on(store, WORDS("commit", "--key", KEY), NULL), path);
    assert_has_options(store, NAME);
}

static void an_option_of_s3_is_refused_before_any_request(const fixture *store)
{
    const words options[] = {
        WORDS("--acl", "private"),
        WORDS("--sse", "kms"),
        WORDS("--legal-hold"),
        WORDS("--requester-pays"),
    };
    proxy *proxy = proxy_start(store);
    for (size_t i = 0; i < COUNT(options); i++) {
        process *upload = start_upload(through(proxy), file_with("content"), options[i]);
        assert_mentions(assert_invalid(upload, "invalid_option"), "not for Azure");
    }
    process *reap = start_reap(through(proxy), options[1]);
    assert_mentions(assert_invalid(reap, "invalid_option"), "not for Azure");
    assert_int_equal(proxy_count_all(proxy), 0);
}

static void every_spelling_finds_the_same_key(const fixture *store)
{
    const char *path = file_with("content"), *box = store->bucket->name;
    fixture spelled = *store;
    spelled.url = text("az://%s/a b", box);
    const json_t *receipt = assert_published(start_upload(&spelled, path, NULL), path);
    assert_holds(store, "a b/" NAME, path);
    spelled.url = text("abfss://%s@" TEST_ACCOUNT ".dfs.core.windows.net/a b/", box);
    assert_same_receipt(receipt, assert_replayed(start_upload(&spelled, path, NULL), path));
    spelled.url = text("https://" TEST_ACCOUNT ".blob.core.windows.net/%s/a%%20b", box);
    assert_same_receipt(receipt, assert_replayed(start_upload(&spelled, path, NULL), path));
}

static void a_ledger_may_be_in_another_container(const fixture *store)
{
    const fixture *ledger = fixture_create(AZURE);
    const char *path = file_with("content");
    assert_published(start_upload(store, path, WORDS("--ledger", ledger->url)), path);
    assert_state(ledger, KEY, "committed");
    assert_state(store, KEY, "none");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_AZURE(rclone_reads_back_what_was_uploaded),
        ON_AZURE(options_reach_an_upload_a_put_and_the_members_of_a_set),
        ON_AZURE(a_commit_by_key_sets_the_options_of_the_staging),
        ON_AZURE(an_option_of_s3_is_refused_before_any_request),
        ON_AZURE(every_spelling_finds_the_same_key),
        ON_AZURE(a_ledger_may_be_in_another_container),
    };
    return RUN_TESTS(tests, argv);
}
