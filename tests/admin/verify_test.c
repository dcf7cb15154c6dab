/* nk verify. */
#include "support/ledger.h"

#include <fcntl.h>
#include <sys/stat.h>

#define DEEP WORDS("--deep")
#define INTACT "receipt:passed source:passed object:passed"

static process *verify(const fixture *store, const char *path, words options)
{
    return start_on(store, concatenate(WORDS("verify", path, "--key", KEY), options), NULL);
}

static const char *upload(const fixture *store, const char *path, words options)
{
    assert_published(start_upload(store, path, options), path);
    return path;
}

static void an_object_of_several_parts_passes(const fixture *store)
{
    const char *path = upload(store, sample_file(11 * MIB, 1), WORDS("--part-size", "5MiB"));
    assert_checks(verify(store, path, NULL), INTACT);
    assert_checks(verify(store, path, DEEP), INTACT " content:passed");
}

static void an_empty_object_passes(const fixture *store)
{
    assert_checks(verify(store, upload(store, file_with(""), NULL), DEEP),
                  INTACT " content:passed");
}

static void another_file_fails(const fixture *store)
{
    upload(store, file_with("one"), NULL);
    for (words content = WORDS("two", "three"); *content; content++)
        assert_checks(verify(store, file_with(*content), NULL),
                      "receipt:passed source:failed object:passed");
    assert_invalid(verify(store, scratch_path("missing"), NULL), "source_unreadable");
}

static void a_key_without_a_receipt_fails_and_is_left_as_it_is(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    assert_checks(verify(store, path, NULL), "receipt:failed");
    die_while_committing(store, path);
    assert_checks(verify(store, path, NULL), "receipt:failed");
    assert_state(store, KEY, "committing");
}

static void a_replaced_or_deleted_object_fails(const fixture *store)
{
    const char *path = upload(store, file_with("one"), NULL);
    store_put(store, NAME, "longer");
    assert_checks(verify(store, path, DEEP),
                  "receipt:passed source:passed object:failed content:failed");
    store_put(store, NAME, "two");
    assert_checks(verify(store, path, DEEP),
                  "receipt:passed source:passed object:failed content:failed");
    store_delete(store, NAME);
    assert_checks(verify(store, path, DEEP), "receipt:passed source:passed object:failed");
}

static void a_true_copy_is_another_object_with_the_right_content(const fixture *store)
{
    const char *path = upload(store, file_with("one"), NULL);
    assert_published(
        start_on(store, WORDS("upload", path, "--key", "again", "--name", NAME, "--overwrite"),
                 NULL),
        path);
    assert_checks(verify(store, path, DEEP),
                  "receipt:passed source:passed object:failed content:passed");
}

static void only_deep_finds_silent_damage(const fixture *store)
{
    const char *path = upload(store, file_with("one"), NULL);
    const char *object = text("%s/%s", store->url, NAME);
    struct stat before;
    require(stat(object, &before) == 0);
    store_put(store, NAME, "onf");
    require(utimensat(AT_FDCWD, object, (struct timespec[]){before.st_atim, before.st_mtim}, 0) ==
            0);
    assert_checks(verify(store, path, NULL), INTACT);
    assert_checks(verify(store, path, DEEP), INTACT " content:failed");
}

static void a_lost_range_is_fetched_again(const fixture *store)
{
    const char *path = upload(store, sample_file(5 * MIB, 1), NULL);
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_OTHER, 2, (fault){.kind = DROP_REPLY});
    assert_checks(verify(through(link), path, DEEP), INTACT " content:passed");
    assert_int_equal(proxy_count(link, STEP_OTHER), 3);
}

static void a_write_during_the_download_fails(const fixture *store)
{
    const char *path = upload(store, sample_file(5 * MIB, 1), NULL);
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_OTHER, 2, (fault){.kind = HOLD_REQUEST});
    process *command = verify(through(link), path, DEEP);
    wait_until(proxy_count_held(link) > 0);
    store_put(store, NAME, "short");
    proxy_release(link);
    assert_checks(command, INTACT " content:failed");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(an_object_of_several_parts_passes),
        ON_AZURE(an_object_of_several_parts_passes),
        ON_BOTH(an_empty_object_passes),
        ON_AZURE(an_empty_object_passes),
        ON_BOTH(another_file_fails),
        ON_BOTH(a_key_without_a_receipt_fails_and_is_left_as_it_is),
        ON_BOTH(a_replaced_or_deleted_object_fails),
        ON_AZURE(a_replaced_or_deleted_object_fails),
        ON_BOTH(a_true_copy_is_another_object_with_the_right_content),
        ON_DIRECTORY(only_deep_finds_silent_damage),
        ON_S3(a_lost_range_is_fetched_again),
        ON_S3(a_write_during_the_download_fails),
    };
    return RUN_TESTS(tests, argv);
}
