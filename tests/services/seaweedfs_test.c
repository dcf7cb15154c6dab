/* Where SeaweedFS differs from MinIO. The fault sweep runs on it too. */
#include "support/midway.h"

#include <fcntl.h>
#include <unistd.h>

/* SeaweedFS does not hold a body against the SHA-256 that is signed. */
static void a_damaged_write_is_refused_and_sent_again(const fixture *store)
{
    const step steps[] = {STEP_CLAIM, STEP_PART, STEP_DECIDE, STEP_RECORD_COMMIT};
    proxy *proxy = proxy_start(store);
    for (size_t i = 0; i < COUNT(steps); i++)
        proxy_on(proxy, steps[i], 1, (fault){.kind = DAMAGE_BODY});
    const char *path = sample_file(1000, 1);
    assert_published(start_upload(through(proxy), path, NULL), path);
    assert_published_once(store, NAME, path);
    assert_state(store, KEY, "committed");
    for (size_t i = 0; i < COUNT(steps); i++)
        assert_int_equal(proxy_count(proxy, steps[i]), 2);
}

static void a_part_that_is_always_damaged_is_never_published(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_PART, EVERY, (fault){.kind = DAMAGE_BODY});
    process *upload =
        start_upload(through(proxy), sample_file(1000, 1), WORDS("--max-attempts", "2"));
    assert_mentions(assert_error(upload, "Unavailable", "store_unreachable", "retry"), "intact");
    assert_unpublished(store, NAME);
    assert_state(store, KEY, "aborted");
}

static fault change_source_and_damage_part(proxy *proxy, const request *request, void *source)
{
    bool changed = request->step == STEP_PART && write(*(int *)source, "changed", 7) > 0;
    return (fault){.kind = changed ? DAMAGE_BODY : PASS};
}

static void a_part_that_changed_while_it_was_sent_blames_the_source(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    int *source = allocate(sizeof *source);
    *source = open_descriptor(path, O_WRONLY);
    proxy *proxy = proxy_start(store);
    proxy_set_hook(proxy, change_source_and_damage_part, source);
    assert_invalid(start_upload(through(proxy), path, NULL), "source_changed");
    assert_int_equal(proxy_count(proxy, STEP_PART), 1);
    assert_unpublished(store, NAME);
}

static process *upload_as(const fixture *store, const char *name, const char *path)
{
    describe_case(name);
    return start_on(store, WORDS("upload", path, "--key", name, "--name", name), NULL);
}

/* It would store each under another name, and the last among the records. */
static void a_name_that_the_store_would_change_is_refused(const fixture *store)
{
    const char *path = file_with("content");
    words names =
        WORDS("a//b", "/a", "a/../b", "a\\\\b", "\\a", "a\\", "a\\..\\b", "a/.\\b", ".nk\\keys\\a");
    for (; *names; names++)
        assert_invalid(upload_as(store, *names, path), "invalid_name");
    fixture prefixed = *store;
    prefixed.url = text("%s/a\\..\\b", store->url);
    assert_invalid(upload_as(&prefixed, NAME, path), "invalid_option");
    assert_string_equal(store_list(store), "");
}

static void a_backslash_is_a_slash_and_still_replaces_nothing(const fixture *store)
{
    const char *path = file_with("content");
    assert_published(upload_as(store, "a\\b", path), path);
    assert_invalid(upload_as(store, "a/b", file_with("other")), "destination_exists");
    assert_holds(store, "a\\b", path);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_SEAWEEDFS(a_damaged_write_is_refused_and_sent_again),
        ON_SEAWEEDFS(a_part_that_is_always_damaged_is_never_published),
        ON_S3(a_part_that_is_always_damaged_is_never_published),
        ON_SEAWEEDFS(a_part_that_changed_while_it_was_sent_blames_the_source),
        ON_SEAWEEDFS(a_backslash_is_a_slash_and_still_replaces_nothing),
        ON_SEAWEEDFS(a_name_that_the_store_would_change_is_refused),
    };
    return RUN_TESTS(tests, argv);
}
