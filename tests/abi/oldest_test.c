/* A program that is built against the oldest headers, and runs with today's libnk.so. */
#include "abi/edge.h"
#include "support/command.h"

#include <nk/job.h>
#include <nk/s3.h>

#include <stdatomic.h>

#ifndef NK_OLDEST_HEADERS
#error "This has to be built against tests/abi/oldest"
#endif

static void assert_ok(nk_error *error)
{
    check(!error, "%s", nk_error_message(error));
}

static void close_client(void *client)
{
    nk_error_free(nk_client_close(client));
}

static nk_client *open_client(const fixture *store)
{
    nk_s3_options *s3 = AT_EDGE(nk_s3_options, NK_S3_OPTIONS_INIT, .region = TEST_REGION,
                                .endpoint = text("http://127.0.0.1:%d", store->port),
                                .addressing = NK_S3_PATH_STYLE);
    nk_client *client;
    assert_ok(nk_client_open(&client, store->url,
                             AT_EDGE(nk_client_options, NK_CLIENT_OPTIONS_INIT,
                                     .s3 = store->bucket ? s3 : NULL, .stream_memory = 16 * MIB)));
    return defer(close_client, client);
}

static nk_directive note_progress(void *last, const nk_progress *progress)
{
    *(nk_progress *)last = *progress;
    return NK_CONTINUE;
}

static void it_uploads_and_reconciles(const fixture *store)
{
    nk_client *client = open_client(store);
    const char *path = file_with("content");
    nk_progress last = {0};
    nk_request *request =
        AT_EDGE(nk_request, NK_REQUEST_INIT, .key = KEY, .name = NAME, .source = nk_file(path),
                .on_progress = note_progress, .user_data = &last, .checksum = NK_CHECKSUM_SHA256);
    assert_ok(nk_upload(client, request, NULL));
    assert_published_once(store, NAME, path);
    require(last.phase == NK_PHASE_COMMITTING && last.total == 7);

    nk_status *status;
    assert_ok(nk_reconcile(client, "unused",
                           AT_EDGE(nk_reconcile_options, NK_RECONCILE_OPTIONS_INIT, .fence = true),
                           &status));
    assert_int_equal(nk_status_state(status), NK_CLOSED);
    nk_status_free(status);

    request->source = nk_memory("other", 5);
    nk_error *error = nk_upload(client, request, NULL);
    require(nk_error_kind(error) == NK_INVALID_REQUEST);
    require(nk_error_action(error) == NK_ACTION_CORRECT);
    assert_string_equal(nk_error_reason(error), "key_reused");
    nk_error_free(error);
}

static void it_describes_an_object(const fixture *store)
{
    const nk_pair metadata[] = {{"first", "1"}, {"second", "2"}};
    nk_object_options *object =
        AT_EDGE(nk_object_options, NK_OBJECT_OPTIONS_INIT, .content_type = "text/plain",
                .metadata = metadata, .metadata_count = COUNT(metadata));
    assert_ok(nk_upload(open_client(store),
                        AT_EDGE(nk_request, NK_REQUEST_INIT, .key = KEY, .name = NAME,
                                .source = nk_memory("content", 7), .object = object),
                        NULL));
    assert_string_equal(bucket_header(store->bucket, NAME, "content-type"), "text/plain");
    assert_string_equal(bucket_header(store->bucket, NAME, "x-amz-meta-second"), "2");
}

static void count_drop(void *drops)
{
    ++*(atomic_int *)drops;
}

static nk_next hold_a_resource(nk_job *job, void *drops)
{
    static const nk_cleanup counted = {.name = "counted", .drop = count_drop};
    nk_register(job, NK_DISPOSE, &counted, drops);
    return nk_sleep(job, NK_NO_TIME, NULL);
}

static void it_runs_a_job(const fixture *store)
{
    atomic_int drops = 0;
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_client_start(open_client(store), nk_job_new(hold_a_resource, &drops),
                              AT_EDGE(nk_job_options, NK_JOB_OPTIONS_INIT, .user_data = &drops),
                              &op));
    require(nk_op_wait(op, PATIENCE_MS));
    assert_ok(nk_op_result(op, NULL));
    require(nk_op_user_data(op) == &drops && drops == 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(it_uploads_and_reconciles),
        ON_S3(it_describes_an_object),
        ON_DIRECTORY(it_runs_a_job),
    };
    return RUN_TESTS(tests, argv);
}
