/* The library's own allocations, which this program can fail and look into, its entropy and its
 * threads. */
#include "contract/calls.h"
#include "support/dataset.h"

#include <errno.h>
#include <malloc.h>
#include <nk/contract.h>
#include <nk/s3.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* The allocation that takes one of these from 1 to 0 fails. */
static atomic_long countdown;
static _Thread_local long own_countdown;

static bool must_fail(void)
{
    return --countdown == 0 || --own_countdown == 0;
}

#define SECRET "a-secret-that-only-this-test-has"
static atomic_uint secrets_freed;
static _Thread_local bool lacks_entropy;
static _Thread_local long thread_countdown;
static atomic_bool lacks_threads;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_nk_alloc(size_t size);
void __real_nk_free(void *memory);
bool __real_nk_set_string(char **field, const char *string);
int __real_getentropy(void *bytes, size_t length);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

void *__wrap_nk_alloc(size_t size)
{
    return must_fail() ? NULL : __real_nk_alloc(size);
}

bool __wrap_nk_set_string(char **field, const char *string)
{
    return !(string && must_fail()) && __real_nk_set_string(field, string);
}

int __wrap_getentropy(void *bytes, size_t length)
{
    return lacks_entropy ? -1 : __real_getentropy(bytes, length);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return --thread_countdown == 0 || lacks_threads
               ? EAGAIN
               : __real_pthread_create(thread, attributes, run, argument);
}

void __wrap_nk_free(void *memory)
{
    if (memory && memmem(memory, malloc_usable_size(memory), SECRET, strlen(SECRET)))
        secrets_freed++;
    __real_nk_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Whether the allocation that was to fail came. Those of this thread then succeed again. */
static bool ran_out(void)
{
    bool came = own_countdown <= 0;
    own_countdown = 0;
    return came;
}

static void each_start_without_memory_has_no_effect(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = new_witness(host);
    for (const call *each = calls; enter(each); each++) {
        nk_op *op = NULL;
        own_countdown = 1;
        nk_error *error = each->make(host->client, (terms){HEARD_BY(witness)}, &op);
        require(ran_out() && !op);
        assert_fails(error, kind_in(each, NK_UNAVAILABLE), "out_of_memory");
    }
    assert_ok(close_host(host));
    assert_events(witness, "");
    assert_string_equal(store_list(store), "");
}

static void an_open_without_memory_gives_no_client(const fixture *store)
{
    for (long nth = 1;; nth++) {
        nk_client *client = NULL;
        own_countdown = nth;
        nk_error *error = nk_client_open(&client, store->url, NULL);
        if (!ran_out()) {
            assert_ok(error);
            assert_ok(nk_client_close(client));
            require(nth > 1);
            return;
        }
        assert_fails(error, NK_UNAVAILABLE, "out_of_memory");
        assert_null(client);
    }
}

/* A reconcile would answer "absent" for an object that is there. */
static void a_put_without_memory_never_says_reconcile(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    assert_ok(nk_put(client, SMALL_UPLOAD(), NULL));
    size_t doubts = 0;
    for (long nth = 1, unused = 0; unused <= 0; nth++) {
        nk_request *request = SMALL_UPLOAD();
        request->name = text("%ld", nth);
        describe_case(request->name);
        nk_receipt *receipt = NULL;
        countdown = nth;
        nk_error *error = nk_put(client, request, &receipt);
        unused = atomic_exchange(&countdown, 0);
        nk_receipt_free(receipt);
        if (!error)
            continue;
        bool in_doubt = nk_error_kind(error) == NK_OUTCOME_UNKNOWN;
        assert_fails(error, in_doubt ? NK_OUTCOME_UNKNOWN : NK_UNAVAILABLE, "out_of_memory");
        assert_int_equal(nk_error_action(error), NK_ACTION_RETRY);
        require(in_doubt || store_count_versions(store, request->name) == 0);
        doubts += in_doubt;
    }
    require(doubts > 0);
}

static dataset publish_set(nk_client *client)
{
    dataset data = make_dataset(2, 1);
    receipt_for(client, SET_UPLOAD(data));
    return data;
}

static void a_get_without_memory_is_never_in_doubt_and_leaves_nothing(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    dataset data = publish_set(client);
    for (long nth = 1, unused = 0; unused <= 0; nth++) {
        const char *parent = scratch_folder(), *copy = text("%s/copy", parent);
        describe_case(text("%ld", nth));
        countdown = nth;
        nk_error *error = nk_get(client, KEY, copy, NULL, NULL);
        unused = atomic_exchange(&countdown, 0);
        if (error)
            assert_fails(error, NK_UNAVAILABLE, "out_of_memory");
        assert_string_equal(list_tree(error ? parent : copy), error ? "" : list_tree(data.folder));
    }
    NK_AUTO nk_op *op = NULL;
    nk_receipt *receipt = NULL;
    assert_ok(nk_get_start(client, KEY, scratch_path("copy"), NULL, &op));
    await_cleanup(op);
    own_countdown = 1;
    assert_fails(nk_op_result(op, &receipt), NK_UNAVAILABLE, "out_of_memory");
    assert_null(receipt);
}

static void a_verify_of_a_set_without_memory_gives_no_false_answer(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    dataset data = publish_set(client);
    store_put(store, name_of(data, 1), repeated('x', file_size(path_of(data, 1))));
    nk_verify_options deep = {NK_VERIFY_OPTIONS_INIT, .deep = true};
    for (long nth = 1, unused = 0; unused <= 0; nth++) {
        describe_case(text("%ld", nth));
        nk_checks *checks = NULL;
        countdown = nth;
        nk_error *error = nk_verify(client, KEY, nk_set(data.members, data.count), &deep, &checks);
        unused = atomic_exchange(&countdown, 0);
        if (error)
            assert_fails(error, NK_UNAVAILABLE, "out_of_memory");
        for (size_t i = 0; !error && i < 5; i++)
            assert_int_equal(nk_checks_at(checks, i)->grade, i < 4 ? NK_PASSED : NK_FAILED);
        nk_checks_free(checks);
    }
}

static void a_card_without_memory_is_an_error(const fixture *store)
{
    nk_card *card = NULL;
    own_countdown = 1;
    assert_fails(nk_contract("nk_upload", &card), NK_UNAVAILABLE, "out_of_memory");
    assert_null(card);
}

static nk_error *provide_the_secret(void *context, nk_s3_keys *keys)
{
    return nk_s3_keys_set(keys, "id", SECRET, NULL, 0);
}

static void close_wipes_the_secret_key(const fixture *store)
{
    const nk_s3_options sources[] = {
        {NK_S3_OPTIONS_INIT, .access_key_id = "id", .secret_access_key = SECRET},
        {NK_S3_OPTIONS_INIT, .provider = provide_the_secret},
    };
    for (size_t i = 0; i < COUNT(sources); i++) {
        nk_client *client = NULL;
        assert_ok(nk_client_open(&client, store->url, CLIENT(.s3 = &sources[i])));
        assert_fails(nk_upload(client, SMALL_UPLOAD(), NULL), NK_INVALID_REQUEST, "access_denied");
        assert_ok(nk_client_close(client));
        assert_int_equal(secrets_freed, 0);
    }

    /* A key's name is no secret, so this shows that an unwiped copy would be seen. */
    assert_ok(nk_reconcile(open_client(store, NULL), SECRET, NULL, NULL));
    wait_until(secrets_freed > 0);
}

static nk_error *provide_bad_keys(void *refusals, nk_s3_keys *keys)
{
    nk_error **next = refusals;
    *next++ = nk_s3_keys_set(keys, "id", NULL, NULL, 0);
    *next++ = nk_s3_keys_set(keys, "id", "secret", "line\nbreak", 0);
    *next++ = nk_s3_keys_set(keys, "id", "secret", NULL, -1);
    own_countdown = 1;
    *next = nk_s3_keys_set(keys, "id", "secret", NULL, 0);
    return NULL;
}

static void keys_that_cannot_be_set_are_refused(const fixture *store)
{
    nk_error *refusals[4] = {0};
    nk_s3_options s3 = {NK_S3_OPTIONS_INIT, .provider = provide_bad_keys,
                        .provider_context = refusals};
    assert_fails(nk_upload(open_client(store, CLIENT(.s3 = &s3)), SMALL_UPLOAD(), NULL),
                 NK_INVALID_REQUEST, "no_credentials");
    for (size_t i = 0; i < 3; i++)
        assert_fails(refusals[i], NK_INVALID_REQUEST, "no_credentials");
    assert_fails(refusals[3], NK_UNAVAILABLE, "out_of_memory");
}

static void an_open_without_random_numbers_gives_no_client(const fixture *store)
{
    nk_client *client = NULL;
    lacks_entropy = true;
    nk_error *error = nk_client_open(&client, store->url, NULL);
    lacks_entropy = false;
    assert_fails(error, NK_INVALID_REQUEST, "store_unsupported");
    assert_null(client);
}

/* An open starts two: the first worker, and the loop. */
static void an_open_without_threads_gives_no_client(const fixture *store)
{
    for (long nth = 1; nth <= 2; nth++) {
        nk_client *client = NULL;
        thread_countdown = nth;
        const nk_error *error = assert_fails(nk_client_open(&client, store->url, NULL),
                                             NK_UNAVAILABLE, "out_of_threads");
        assert_int_equal(nk_error_action(error), NK_ACTION_RETRY);
        assert_null(client);
    }
}

static int64_t read_nothing(void *context, void *buffer, size_t capacity)
{
    return 0;
}

static nk_error *work_at_nothing(nk_job *job, void *state)
{
    return NULL;
}

static nk_next begin_work(nk_job *job, void *state)
{
    return nk_work(job, work_at_nothing, NULL);
}

/* nk's own work makes do with the workers that there are. */
static void a_callers_code_without_a_thread_fails_its_operation(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    NK_AUTO nk_op *op = NULL;
    lacks_threads = true;
    nk_error *read = nk_upload(client, UPLOAD(.source = nk_reader(read_nothing, NULL, 0)), NULL);
    nk_error *start = nk_client_start(client, nk_job_new(begin_work, NULL), NULL, &op);
    bool ended = !start && nk_op_wait(op, PATIENCE_MS);
    nk_error *plain = nk_upload(client, SMALL_UPLOAD(), NULL);
    nk_get_options to_descriptor = {NK_GET_OPTIONS_INIT, .fd = STDERR_FILENO};
    nk_error *get = nk_get(client, KEY, NULL, &to_descriptor, NULL);
    lacks_threads = false;
    assert_fails(get, NK_UNAVAILABLE, "out_of_threads");
    assert_fails(read, NK_UNAVAILABLE, "out_of_threads");
    require(ended);
    await_error(op, NK_UNAVAILABLE, "out_of_threads");
    assert_ok(plain);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(each_start_without_memory_has_no_effect),
        ON_DIRECTORY(an_open_without_memory_gives_no_client),
        ON_S3(a_put_without_memory_never_says_reconcile),
        ON_DIRECTORY(a_get_without_memory_is_never_in_doubt_and_leaves_nothing),
        ON_DIRECTORY(a_verify_of_a_set_without_memory_gives_no_false_answer),
        ON_DIRECTORY(a_card_without_memory_is_an_error),
        ON_S3(close_wipes_the_secret_key),
        ON_S3(keys_that_cannot_be_set_are_refused),
        ON_DIRECTORY(an_open_without_random_numbers_gives_no_client),
        ON_DIRECTORY(an_open_without_threads_gives_no_client),
        ON_DIRECTORY(a_callers_code_without_a_thread_fails_its_operation),
    };
    return RUN_TESTS(tests, argv);
}
