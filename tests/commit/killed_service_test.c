/* A service whose sources are only in memory is killed again and again, and every key ends. */
#include "support/host.h"
#include "support/ledger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KILLS = 80,
    UPLOADS = 8, /* At once, and in each life of the service. */
    KEY_SIZE = 32,
};

/* Its key is its name and its content too. */
static nk_request request_for(const char *key)
{
    return (nk_request){NK_REQUEST_INIT, .key = key, .name = key,
                        .source = nk_memory(key, strlen(key))};
}

static void name_key(char key[KEY_SIZE], int life, int upload)
{
    snprintf(key, KEY_SIZE, "key-%d-%d", life, upload);
}

/* The others take the short path. */
static bool claims(int upload)
{
    return upload < UPLOADS / 2;
}

/* The service. It says so when its first commit is decided, and that is when it is killed. */

static nk_directive announce_commit(void *unused, const nk_progress *progress)
{
    bool told = progress->phase != NK_PHASE_COMMITTING || write(STDOUT_FILENO, "!", 1) == 1;
    return told ? NK_CONTINUE : NK_PANIC;
}

static int serve(const char *url, int life)
{
    static char keys[UPLOADS][KEY_SIZE];
    nk_client *client;
    nk_error *error = nk_client_open(&client, url, NULL);
    for (int i = 0; !error && i < UPLOADS; i++) {
        name_key(keys[i], life, i);
        nk_request request = request_for(keys[i]);
        request.on_progress = announce_commit;
        request.keep_staging = claims(i);
        error = nk_upload_start(client, &request, &(nk_op *){0});
    }
    if (!error)
        pause();
    return 1;
}

/* The test */

typedef struct tally {
    unsigned open, committing, committed, closed, retired, waited;
} tally;

static nk_error *rerun_or_fence(nk_client *client, const char *key, bool has_source)
{
    nk_request request = request_for(key);
    return has_source ? nk_upload(client, &request, NULL)
                      : nk_reconcile(client, key, RECONCILE(.fence = true), NULL);
}

static void end_key(const fixture *store, nk_client *client, const char *key, bool has_source,
                    tally *count)
{
    nk_error *error = rerun_or_fence(client, key, has_source);
    if (error) {
        count->waited++;
        nk_error_free(error);
        record_age_tickets(store, key);
        error = rerun_or_fence(client, key, has_source);
    }
    if (error) {
        assert_fails(error, NK_OUTCOME_UNKNOWN, "indeterminate");
        assert_int_equal(bucket_count_uploads(store->bucket, key), 0);
        assert_ok(nk_reconcile(client, key, RECONCILE(.retire = true), NULL));
    }
    const char *state = record_state(store, key);
    bool committed = equal(state, "committed");
    count->committed += committed;
    count->closed += equal(state, "closed");
    count->retired += equal(state, "retired");
    if (committed)
        assert_published_once(store, key, file_with(key));
    else
        assert_unpublished(store, key);
    check(committed || equal(state, has_source || error ? "retired" : "closed"), "It is %s", state);
}

static void every_key_of_a_service_that_is_killed_reaches_an_end(const fixture *store)
{
    for (int life = 0; life < KILLS; life++) {
        process *service = process_start(WORDS("/proc/self/exe", store->url, text("%d", life)),
                                         WORDS(endpoint_setting(store)));
        wait_until(file_size(service->output_path) > 0);
        sleep_ms((unsigned)life % 8);
        process_kill(service);
    }
    nk_client *client = open_client(store, NULL);
    tally count = {0};
    for (int i = 0; i < KILLS * UPLOADS; i++) {
        char *key = allocate(KEY_SIZE);
        name_key(key, i / UPLOADS, i % UPLOADS);
        describe_case(key);
        const char *state = record_state(store, key);
        if (equal(state, "committed"))
            continue;
        if (!claims(i % UPLOADS) && equal(state, "none"))
            expire_unclaimed_part(store, key);
        count.open++;
        count.committing += equal(state, "committing");
        end_key(store, client, key, i % 2, &count);
    }
    require(count.committing > 0);
    print_message("Of %u open keys, %u were committing and %u had to wait for expiry. They ended: "
                  "%u committed, %u closed, %u retired.\n",
                  count.open, count.committing, count.waited, count.committed, count.closed,
                  count.retired);
}

int main(int argc, char **argv)
{
    if (argc == 3)
        return serve(argv[1], (int)strtol(argv[2], NULL, 10));
    const struct CMUnitTest tests[] = {
        ON_S3(every_key_of_a_service_that_is_killed_reaches_an_end),
        ON_AZURE(every_key_of_a_service_that_is_killed_reaches_an_end),
    };
    return RUN_TESTS(tests, argv);
}
