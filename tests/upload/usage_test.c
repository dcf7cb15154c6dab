/* The command line: usage, output, signals and exit codes. */
#include "support/midway.h"

#include <nk/nk.h>
#include <signal.h>
#include <string.h>

static void assert_says(const char *stream, const char *phrase)
{
    check(strstr(stream, phrase), "Expected \"%s\" in: %s", phrase, stream);
}

static void assert_usage_error(words arguments, const char *cause)
{
    process *command = start_command(arguments, NULL);
    assert_exit(command, 64);
    assert_says(process_errors(command), cause);
    assert_string_equal(process_output(command), "");
}

static void wrong_usage_exits_64_and_names_the_cause(const fixture *store)
{
    const char *path = file_with("content");
    words valid = WORDS("upload", path, "--store", store->url, "--key", KEY);
    assert_usage_error(NULL, "upload");
    assert_usage_error(WORDS("download"), "download");
    assert_usage_error(WORDS("upload", "--store", store->url, "--key", KEY), "FILE");
    assert_usage_error(WORDS("upload", path, "--key", KEY), "--store");
    assert_usage_error(WORDS("upload", path, "--store", store->url), "--key");
    assert_usage_error(concatenate(valid, WORDS("second-file")), "second-file");
    assert_usage_error(concatenate(valid, WORDS("--colour")), "--colour");
    assert_usage_error(concatenate(valid, WORDS("--name")), "--name");
    assert_usage_error(concatenate(valid, WORDS("--name", "--overwrite")), "--name");
    assert_usage_error(concatenate(valid, WORDS("--fence")), "--fence");
    assert_usage_error(WORDS("reconcile", "--store", store->url), "--key");
    assert_usage_error(WORDS("reconcile", "--store", store->url, "--key", KEY, "--overwrite"),
                       "--overwrite");
    assert_string_equal(store_list(store), "");
}

static void wrong_usage_with_json_is_a_line_of_json(const fixture *store)
{
    assert_mentions(
        assert_invalid(start_upload(store, file_with("x"), WORDS("--colour")), "invalid_option"),
        "--colour");
}

static void assert_prints(words arguments, const char *phrase)
{
    process *command = start_command(arguments, NULL);
    assert_exit(command, 0);
    assert_says(process_output(command), phrase);
}

static void help_and_version_go_to_standard_output(const fixture *store)
{
    assert_prints(WORDS("--help"), "reconcile");
    assert_prints(WORDS("upload", "--help"), "--if-match");
    assert_prints(WORDS("--version"), NK_VERSION);
}

static void options_may_come_anywhere_after_the_verb(const fixture *store)
{
    const char *path = file_with("content");
    words arguments = WORDS("upload", "--json", text("--key=%s", KEY), path, "--store", store->url,
                            "--name=--help");
    assert_published(start_command(arguments, NULL), path);
    assert_published_once(store, "--help", path);
}

static void nk_store_is_the_default_store(const fixture *store)
{
    const char *path = file_with("content");
    words setting = WORDS(text("NK_STORE=%s", store->url));
    const fixture *named = fixture_create(DIRECTORY);
    assert_published(start_on(named, upload_arguments(path, NULL), setting), path);
    assert_unpublished(store, NAME);
    assert_published(start_command(upload_arguments(path, WORDS("--json")), setting), path);
    assert_published_once(store, NAME, path);
}

static void without_json_the_exit_codes_are_the_same(const fixture *store)
{
    words reconcile = WORDS("reconcile", "--store", store->url, "--key", KEY);
    words options = WORDS("--store", store->url);
    process *absent = start_command(reconcile, NULL);
    assert_exit(absent, 1);
    assert_says(process_output(absent), "absent");
    assert_prints(upload_arguments(file_with("content"), options), NAME);
    assert_prints(reconcile, NAME);

    process *reused = start_command(upload_arguments(file_with("other"), options), NULL);
    assert_exit(reused, 64);
    assert_says(process_errors(reused), "key_reused");
    assert_string_equal(process_output(reused), "");
}

static void a_signal_before_the_boundary_cancels_and_cleans_up(const fixture *store)
{
    const char *path = file_with("content");
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT(signals); i++) {
        paused_upload upload = pause_upload(store, path, NULL);
        process_signal(upload.command, signals[i]);
        wait_until(*process_output(upload.command) || process_has_ended(upload.command));
        assert_error(resume_upload(upload), "Unavailable", "cancelled", "abort");
        assert_exit(upload.command, 128 + signals[i]);
        assert_unpublished(store, NAME);
        assert_state(store, KEY, "aborted");
    }
    assert_published(start_upload(store, path, NULL), path);
}

static void a_signal_after_the_boundary_is_never_called_cancelled(const fixture *store)
{
    const char *path = file_with("content");
    proxy *proxy = proxy_start(store);
    process *upload = start_held_upload(proxy, STEP_COMPLETE, HOLD_REQUEST, path, NULL);
    process_signal(upload, SIGTERM);
    wait_until(*process_output(upload) || process_has_ended(upload));
    proxy_release(proxy);
    assert_error(upload, "OutcomeUnknown", "cancelled", "reconcile");
    assert_state(store, KEY, "committed");
    assert_published_once(store, NAME, path);
}

static void an_expired_drain_exits_70_and_names_what_is_left(const fixture *store)
{
    paused_upload upload =
        pause_upload(store, file_with("content"), WORDS("--cleanup-deadline", "300ms"));
    proxy_on(upload.proxy, STEP_GIVE_UP, EVERY, (fault){.kind = SWALLOW});
    process_signal(upload.command, SIGTERM);
    assert_error(upload.command, "Unavailable", "cancelled", "abort");
    assert_exit(upload.command, 70);
    assert_says(process_errors(upload.command), KEY);
}

static void a_deadline_stops_a_stalled_upload_and_cleans_up(const fixture *store)
{
    paused_upload upload = pause_upload(store, file_with("content"), WORDS("--deadline", "4s"));
    wait_until(*process_output(upload.command) || process_has_ended(upload.command));
    assert_error(resume_upload(upload), "Unavailable", "deadline", "retry");
    assert_exit(upload.command, 75);
    assert_unpublished(store, NAME);
    assert_state(store, KEY, "aborted");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_DIRECTORY(wrong_usage_exits_64_and_names_the_cause),
        ON_DIRECTORY(wrong_usage_with_json_is_a_line_of_json),
        ON_DIRECTORY(help_and_version_go_to_standard_output),
        ON_DIRECTORY(options_may_come_anywhere_after_the_verb),
        ON_DIRECTORY(nk_store_is_the_default_store),
        ON_DIRECTORY(without_json_the_exit_codes_are_the_same),
        ON_BOTH(a_signal_before_the_boundary_cancels_and_cleans_up),
        ON_S3(a_signal_after_the_boundary_is_never_called_cancelled),
        ON_S3(an_expired_drain_exits_70_and_names_what_is_left),
        ON_BOTH(a_deadline_stops_a_stalled_upload_and_cleans_up),
    };
    return RUN_TESTS(tests, argv);
}
