/* nk/operate.h from C: callbacks, the background reaper, metrics and the log. */
#include "operate/ledger.h"
#include "support/client.h"

#include <nk/operate.h>

#include <stdatomic.h>
#include <string.h>

static nk_client *plain_client(const fixture *store)
{
    return open_client(store, (nk_client_options){0});
}

static nk_metrics metrics_of(const nk_client *client)
{
    nk_metrics metrics = {NK_METRICS_INIT};
    nk_client_metrics(client, &metrics);
    return metrics;
}

static const nk_request *five_bytes(void)
{
    nk_request *request = allocate(sizeof *request);
    *request =
        (nk_request){NK_REQUEST_INIT, .key = KEY, .name = NAME, .source = nk_memory("12345", 5)};
    return request;
}

/* Passes */

typedef struct watcher {
    atomic_uint calls;
    atomic_bool blocked;
    unsigned limit;
} watcher;

static bool watch(void *user_data, const nk_sighting *sighting)
{
    watcher *self = user_data;
    self->calls++;
    while (self->blocked)
        sleep_ms(1);
    return self->calls != self->limit;
}

static void a_callback_can_end_a_list(const fixture *store)
{
    forge_records(store->url, 100);
    watcher seen = {.limit = 3};
    nk_list_options options = {NK_LIST_OPTIONS_INIT, .on_key = watch, .user_data = &seen};
    nk_tally tally = {NK_TALLY_INIT};
    succeed(nk_list(plain_client(store), &options, &tally));
    assert_int_equal(seen.calls, 3);
    assert_in_range(tally.read, 3, 99);
}

static void a_blocked_callback_holds_up_only_its_own_result(const fixture *store)
{
    forge_records(store->url, 100);
    watcher *seen = allocate(sizeof *seen);
    seen->blocked = true;
    nk_client *client = plain_client(store);
    nk_list_options options = {NK_LIST_OPTIONS_INIT, .on_key = watch, .user_data = seen};
    nk_op *op = NULL;
    succeed(nk_list_start(client, &options, &op));
    wait_until(seen->calls > 0);
    nk_op_cancel(op);
    nk_error *upload = nk_upload(client, five_bytes(), NULL);
    bool ended_early = nk_op_wait(op, 0);
    seen->blocked = false;
    succeed(upload);
    require(!ended_early && nk_op_wait(op, PATIENCE_MS));
    fail_with(nk_op_tally(op, NULL), "cancelled");
    assert_int_equal(seen->calls, 1);
    nk_op_release(op);
}

static void a_reap_that_is_ended_early_leaves_no_bookmark(const fixture *store)
{
    store_put(store, record_name(KEY), "damaged");
    watcher seen = {.limit = 1};
    nk_reap_options options = {NK_REAP_OPTIONS_INIT, .on_key = watch, .user_data = &seen};
    succeed(nk_reap(plain_client(store), &options, NULL));
    require(!store_get(store, ".nk/reaper", NULL));
}

static void a_client_reaps_in_the_background(const fixture *store)
{
    die_while_staging(store, sample_file(1000, 1));
    store_put(store, record_name("damaged"), "{");
    nk_client *client =
        open_client(store, (nk_client_options){.reap_interval = 20, .reap_older_than = NK_NO_TIME});
    wait_until(metrics_of(client).reaper_passes >= 2);
    assert_state(store, KEY, "aborted");
    assert_unpublished(store, NAME);
    nk_metrics metrics = metrics_of(client);
    require(metrics.reaper_backlog == 1 && metrics.background_errors >= 2);
    require(metrics.abort_attempts >= 1 && metrics.incomplete_operations == 0);
    require(!nk_client_next(client));
}

static void a_reaper_that_never_rests_harms_no_upload(const fixture *store)
{
    enum {
        UPLOADS = 8
    };
    nk_client *client =
        open_client(store, (nk_client_options){.reap_interval = 1, .reap_older_than = NK_NO_TIME});
    wait_until(metrics_of(client).reaper_passes > 0);
    const char *path = sample_file(1000, 1);
    process *uploads[UPLOADS];
    for (int i = 0; i < UPLOADS; i++) {
        const char *key = text("%d", i);
        uploads[i] = start_on(
            store, WORDS("upload", path, "--key", key, "--name", key, "--lease", "1h"), NULL);
    }
    for (int i = 0; i < UPLOADS; i++)
        assert_published(uploads[i], path);
    for (int i = 0; i < UPLOADS; i++)
        assert_published_once(store, text("%d", i), path);
    assert_int_equal(metrics_of(client).abort_attempts, 0);
}

static void the_background_reaper_outlasts_an_outage(const fixture *store)
{
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_PROBE, 1, (fault){.kind = DROP_REQUEST});
    nk_client *client =
        open_client(through(link), (nk_client_options){.reap_interval = 20, .max_attempts = 1});
    wait_until(metrics_of(client).reaper_passes > 0);
    assert_int_equal(metrics_of(client).background_errors, 1);
}

static void bad_arguments_are_refused(const fixture *store)
{
    nk_client *client = plain_client(store);
    nk_checks *checks = NULL;
    fail_with(nk_list(NULL, NULL, NULL), "invalid_option");
    fail_with(nk_list(client, &(nk_list_options){NK_LIST_OPTIONS_INIT, .state = 99}, NULL),
              "invalid_option");
    fail_with(nk_reap(client, &(nk_reap_options){.dry_run = true}, NULL), "invalid_option");
    fail_with(nk_doctor(NULL, NULL, &checks), "invalid_option");
    fail_with(nk_verify(client, "", nk_memory("", 0), NULL, &checks), "invalid_key");
    NK_AUTO nk_op *op = NULL;
    succeed(nk_list_start(client, NULL, &op));
    nk_op_wait(op, -1);
    fail_with(nk_op_checks(op, &checks), "invalid_option");
}

static void memory_can_be_verified(const fixture *store)
{
    nk_client *client = plain_client(store);
    succeed(nk_upload(client, five_bytes(), NULL));
    nk_checks *checks = NULL;
    succeed(nk_verify(client, KEY, nk_memory("12346", 5), NULL, &checks));
    require(!nk_checks_passed(checks) && !nk_checks_at(checks, 3));
    assert_string_equal(nk_checks_at(checks, 1)->name, "source");
    assert_int_equal(nk_checks_at(checks, 1)->grade, NK_FAILED);
    nk_checks_free(checks);
}

/* Metrics */

static void commits_replays_retries_and_bytes_are_counted(const fixture *store)
{
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_PART, 1, (fault){PLAY_REPLY, .reply = canned_error(503, "SlowDown")});
    nk_client *client = plain_client(through(link));
    for (int i = 0; i < 3; i++)
        succeed(nk_upload(client, five_bytes(), NULL));
    nk_metrics expected = {NK_METRICS_INIT, .commits = 1,    .replays = 2,
                           .retries = 1,    .bytes_sent = 5, .requests = proxy_count_all(link)};
    nk_metrics metrics = metrics_of(client);
    assert_memory_equal(&metrics, &expected, sizeof metrics);
}

static void gauges_follow_a_staged_upload_through_its_cancellation(const fixture *store)
{
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_ABORT, 1, (fault){.kind = HOLD_REQUEST});
    nk_client *client = plain_client(through(link));
    NK_AUTO nk_op *op = NULL;
    succeed(nk_upload_stage(client, five_bytes(), &op));
    nk_op_wait(op, -1);
    sleep_ms(50);
    nk_metrics metrics = metrics_of(client);
    require(metrics.incomplete_operations == 1 && metrics.staging_age_ms >= 50);

    nk_op_cancel(op);
    wait_until(proxy_count_held(link) > 0);
    metrics = metrics_of(client);
    require(metrics.incomplete_operations == 0 && metrics.staging_age_ms == 0);
    assert_int_equal(metrics.parked_cleanups, 1);

    proxy_release(link);
    nk_op_wait_cleanup(op, -1);
    metrics = metrics_of(client);
    require(metrics.parked_cleanups == 0 && metrics.abort_attempts == 1);
}

static void an_unknown_outcome_is_counted(const fixture *store)
{
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_COMPLETE, 1, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    nk_client *client = open_client(through(link), (nk_client_options){.max_attempts = 1});
    fail_with(nk_upload(client, five_bytes(), NULL), "store_unreachable");
    assert_int_equal(metrics_of(client).unknown_outcomes, 1);
}

static void an_older_program_gets_only_the_fields_that_it_has(const fixture *store)
{
    nk_metrics older = {.size = offsetof(nk_metrics, staging_age_ms), 7, 7};
    nk_client_metrics(plain_client(store), &older);
    require(older.incomplete_operations == 0 && older.staging_age_ms == 7);
    char exposition[512];
    nk_metrics_prometheus(&older, exposition, sizeof exposition);
    require(strstr(exposition, "\nnk_incomplete_operations 0\n") && !strstr(exposition, "staging"));
}

static void prometheus_text_has_every_field_and_fits_any_buffer(void **state)
{
    nk_metrics metrics = {NK_METRICS_INIT, .staging_age_ms = 61005, .bytes_sent = UINT64_MAX};
    size_t length = nk_metrics_prometheus(&metrics, NULL, 0);
    char *whole = allocate(length + 1), *cut = allocate(100);
    assert_int_equal(nk_metrics_prometheus(&metrics, whole, length + 1), length);
    assert_int_equal(strlen(whole), length);
    require(strstr(whole, "# TYPE nk_staging_age_seconds gauge\nnk_staging_age_seconds 61.005\n"));
    require(strstr(whole, " counter\nnk_bytes_sent_total 18446744073709551615\n"));
    size_t samples = 0;
    for (const char *rest = whole; (rest = strstr(rest + 1, "\nnk_"));)
        samples++;
    assert_int_equal(samples, (sizeof metrics - sizeof metrics.size) / sizeof(uint64_t));
    assert_int_equal(nk_metrics_prometheus(&metrics, cut, 100), length);
    assert_string_equal(cut, text("%.99s", whole));
}

static void the_command_writes_its_metrics_to_a_file(const fixture *store)
{
    die_while_staging(store, sample_file(1000, 1));
    const char *path = scratch_path("nk.prom");
    reap(store, WORDS("--metrics", path));
    require(strstr(read_file(path, NULL), "\nnk_reaper_backlog 1\n"));
    process *command = start_reap(store, WORDS("--metrics", "/dev/full"));
    assert_exit(command, 0);
    require(strstr(process_errors(command), "metrics to /dev/full: No space left"));
}

/* The log */

static const char *assert_logged(const char *rest, const char *start, const char *detail)
{
    const char *line = strstr(rest, text("nk: %s", start));
    check(line && strstr(text("%.*s", (int)strcspn(line, "\n"), line), detail),
          "Expected \"%s\" with \"%s\" in:\n%s", start, detail, rest);
    return line + 1;
}

static void verbose_logs_each_request_and_phase_and_no_secret(const fixture *store)
{
    const char *path = sample_file(1000, 1);
    proxy *link = proxy_start(store);
    proxy_on(link, STEP_COMPLETE, 1, (fault){PLAY_REPLY, .reply = canned_error(503, "SlowDown")});
    process *command = start_upload(through(link), path, WORDS("-v"));
    assert_published(command, path);
    const char *log = process_errors(command), *rest = log;
    rest = assert_logged(rest, "request=read outcome=missing status=404 attempt=1", "request_id=");
    rest = assert_logged(rest, "phase=staging", "key=\"" KEY "\"");
    rest = assert_logged(rest, "request=send_part outcome=ok status=200 part=1", "key=\"" KEY "\"");
    rest = assert_logged(rest, "phase=committing", " ms=");
    rest = assert_logged(rest, "request=complete outcome=store_unreachable status=503 attempt=1",
                         "request_id=\"canned-id\"");
    rest = assert_logged(rest, "request=complete outcome=ok status=200 attempt=2", NAME);
    assert_logged(rest, "result outcome=ok", KEY);
    size_t requests = 0;
    for (rest = log; (rest = strstr(rest, "nk: request=")); rest++)
        requests++;
    assert_int_equal(requests, proxy_count_all(link));
    require(!strstr(log, TEST_SECRET_KEY) && !strcasestr(log, "signature"));
}

static void a_reap_logs_the_key_that_it_works_on(const fixture *store)
{
    die_while_staging(store, sample_file(1000, 1));
    process *command =
        start_command(WORDS("-v", "reap", "--older-than", "0", "--store", store->url), NULL);
    assert_exit(command, 0);
    assert_logged(process_errors(command), "request=abort outcome=ok", "key=\"" KEY "\"");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_DIRECTORY(a_callback_can_end_a_list),
        ON_DIRECTORY(a_blocked_callback_holds_up_only_its_own_result),
        ON_DIRECTORY(a_reap_that_is_ended_early_leaves_no_bookmark),
        ON_BOTH(a_client_reaps_in_the_background),
        ON_BOTH(a_reaper_that_never_rests_harms_no_upload),
        ON_S3(the_background_reaper_outlasts_an_outage),
        ON_DIRECTORY(bad_arguments_are_refused),
        ON_BOTH(memory_can_be_verified),
        ON_S3(commits_replays_retries_and_bytes_are_counted),
        ON_S3(gauges_follow_a_staged_upload_through_its_cancellation),
        ON_S3(an_unknown_outcome_is_counted),
        ON_DIRECTORY(an_older_program_gets_only_the_fields_that_it_has),
        cmocka_unit_test_teardown(prometheus_text_has_every_field_and_fits_any_buffer, scope_end),
        ON_DIRECTORY(the_command_writes_its_metrics_to_a_file),
        ON_S3(verbose_logs_each_request_and_phase_and_no_secret),
        ON_DIRECTORY(a_reap_logs_the_key_that_it_works_on),
    };
    return RUN_TESTS(tests, argv);
}
