/* What stage, commit, abort, get, forget and a directory tell a person, when they cannot do as
 * asked. */
#include "support/ledger.h"
#include "support/set_command.h"

#include <string.h>

static process *run(const fixture *store, words arguments)
{
    return start_command(
        concatenate(arguments, WORDS("--store", store->url, "--max-attempts", "1")),
        WORDS(endpoint_setting(store)));
}

static void assert_says(process *command, int exit_code, words phrases)
{
    assert_exit(command, exit_code);
    for (; *phrases; phrases++)
        assert_contains(text("%s%s", process_output(command), process_errors(command)), *phrases);
}

static void stage(const fixture *store, const char *key, const char *name)
{
    assert_exit(run(store, WORDS("stage", file_with("draft"), "--key", key, "--name", name)), 0);
}

static const char *folder_with(words names)
{
    const char *folder = scratch_folder();
    for (; *names; names++)
        write_file(text("%s/%s", folder, *names), *names, strlen(*names));
    return folder;
}

static void an_outage_is_no_word_on_what_is_staged_or_erased(const fixture *store)
{
    fixture down = *store;
    down.port = closed_port();
    assert_says(run(&down, WORDS("stage", file_with("content"), "--key", KEY)), 75,
                WORDS("may or may not be staged"));
    assert_says(run(&down, WORDS("abort", "--key", KEY)), 75, WORDS("may still be there"));
    assert_says(run(&down, WORDS("forget", "--key", KEY)), 75, WORDS("may not be erased yet"));
}

static void a_commit_that_cannot_be_made_names_the_way_on(const fixture *store)
{
    stage(store, KEY, NAME);
    assert_says(run(store, WORDS("list")), 0, WORDS("staged ", KEY));
    store_put(store, NAME, "theirs");
    assert_says(run(store, WORDS("commit", "--key", KEY)), 64,
                WORDS("if the other object is to stay: nk abort"));
    assert_exit(run(store, WORDS("reconcile", "--key", KEY, "--fence")), 1);
    assert_says(run(store, WORDS("commit", "--key", KEY)), 64,
                WORDS("upload it from its source, with a new --key"));
    assert_string_equal(store_get(store, NAME, NULL), "theirs");
}

static void abort_succeeds_if_the_key_has_published_nothing(const fixture *store)
{
    words abort = WORDS("abort", "--key", KEY);
    assert_says(run(store, abort), 0, WORDS("absent", "has not been claimed"));
    stage(store, KEY, NAME);
    assert_says(run(store, abort), 0, WORDS("aborted", "was given up"));
    assert_exit(run(store, WORDS("reconcile", "--key", KEY, "--fence")), 1);
    assert_says(run(store, abort), 0, WORDS("closed", "never will"));
}

static void an_open_key_is_explained(const fixture *store)
{
    die_while_staging(store, claiming_file(1));
    assert_says(run(store, WORDS("reconcile", "--key", KEY)), 1, WORDS("it still may commit"));
    assert_exit(run(store, WORDS("abort", "--key", KEY)), 0);
    die_at_complete(store, file_with("content"), false);
    assert_says(run(store, WORDS("abort", "--key", KEY)), 76,
                WORDS("has yet to be finished", "too late to abort"));
}

static void a_get_that_fails_names_the_way_on(const fixture *store)
{
    publish(store, KEY);
    assert_says(run(store, WORDS("get", scratch_folder(), "--key", KEY, "--overwrite")), 64,
                WORDS("is a folder", "once the destination can be written"));
    assert_says(run(store, WORDS("get", scratch_path("copy"), "--key", "")), 64,
                WORDS("nk get --help"));
    store_put(store, record_name(KEY), "{}");
    assert_says(run(store, WORDS("get", scratch_path("copy"), "--key", KEY)), 64,
                WORDS("to find each damaged record: nk list"));
}

static void a_suggested_command_keeps_requester_pays(const fixture *store)
{
    assert_says(run(store, WORDS("get", scratch_path("copy"), "--key", KEY, "--requester-pays")), 1,
                WORDS(text("nk reconcile --store %s --key " KEY " --requester-pays", store->url)));
}

static void a_directory_names_each_kind_of_spent_or_staged_key(const fixture *store)
{
    stage(store, KEY "/staged", "staged");
    assert_exit(run(store, WORDS("reconcile", "--key", text("%s/closed", KEY), "--fence")), 1);
    publish(store, KEY "/forgotten");
    assert_exit(run(store, WORDS("forget", "--key", KEY "/forgotten")), 0);
    const char *folder = folder_with(WORDS("staged", "closed", "forgotten", "free"));
    assert_says(run(store, WORDS("upload", folder, "--key", KEY)), 64,
                WORDS("1 of the 4 files that were tried", "nk commit or nk abort",
                      "for each file whose key is spent"));
    assert_published_once(store, "free", file_with("free"));
    assert_says(run(store, WORDS("reconcile", "--key", KEY, "--retire")), 1,
                WORDS("nk reconcile --retire", text("%s/PATH", KEY)));
}

static void a_set_in_doubt_is_not_called_whole(const fixture *store)
{
    dataset data = make_dataset(3, 1);
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    assert_says(run(through(proxy), set_arguments("upload", data, NULL)), 76,
                WORDS("is whole only with its _SUCCESS"));
    assert_null(store_get(store, MANIFEST, NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(an_outage_is_no_word_on_what_is_staged_or_erased),
        ON_BOTH(a_commit_that_cannot_be_made_names_the_way_on),
        ON_DIRECTORY(abort_succeeds_if_the_key_has_published_nothing),
        ON_S3(an_open_key_is_explained),
        ON_DIRECTORY(a_get_that_fails_names_the_way_on),
        ON_S3(a_suggested_command_keeps_requester_pays),
        ON_S3(a_directory_names_each_kind_of_spent_or_staged_key),
        ON_S3(a_set_in_doubt_is_not_called_whole),
    };
    return RUN_TESTS(tests, argv);
}
