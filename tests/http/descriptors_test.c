/* A process without descriptors is told so, wherever a request needs one, and may try again. */
#include "http/check.h"
#include "store/environment.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"
#include "runtime/system.h"
#include "store/store.h"

#include <fcntl.h>
#include <netdb.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LIMIT = 64,
    PLENTY = 16,
};

static struct trial {
    nk_loop *loop;
    nk_store *store;
    nk_task begin;
    nk_call call;
    nk_error *failure;
    sem_t ended;
    int listener, port;
    int taken[LIMIT];
    size_t taken_count;
} trial;

/* No name is ever looked up. This is what the real one says without a descriptor. */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *req,
                                                       struct addrinfo **pai)
{
    return EAI_NONAME;
}

static void take_all_descriptors_but(size_t spare)
{
    for (int fd; (fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0;)
        trial.taken[trial.taken_count++] = fd;
    while (spare-- > 0)
        close(trial.taken[--trial.taken_count]);
}

static void give_descriptors_back(void)
{
    while (trial.taken_count > 0)
        close(trial.taken[--trial.taken_count]);
}

static void set_url(const char *variable, const char *scheme, const char *host)
{
    char url[64];
    snprintf(url, sizeof url, "%s://%s:%d", scheme, host, trial.port);
    assert_int_equal(setenv(variable, url, 1), 0);
}

static void on_end(void *context, void *value, nk_error *error)
{
    trial.failure = error;
    sem_post(&trial.ended);
}

static void begin(nk_task *task)
{
    nk_job_start(trial.loop, trial.store->kind->call(trial.store, &trial.call), on_end, NULL);
}

static void expect_transient(size_t spare, const char *reason)
{
    assert_null(nk_store_open(&trial.store, "s3://bucket", NULL));
    trial.call = (nk_call){NK_READ, .name = ".nk/format"};
    take_all_descriptors_but(spare);
    nk_loop_post(trial.loop, &trial.begin);
    sem_wait(&trial.ended);
    give_descriptors_back();
    trial.store->kind->close(trial.store);
    assert_null(trial.failure);
    assert_string_equal(nk_error_reason(trial.call.reply.error), reason);
    assert_int_equal(trial.call.reply.answer, NK_TRANSIENT);
    assert_int_equal(trial.call.reply.fate, NK_NOT_SENT);
    nk_reply_clear(&trial.call);
}

static void a_socket_needs_one(void **state)
{
    expect_transient(0, "out_of_descriptors");
    expect_transient(1, "store_unreachable");
}

static void looking_up_a_name_needs_three(void **state)
{
    set_url("AWS_ENDPOINT_URL", "http", "store.invalid");
    for (size_t spare = 0; spare < 3; spare++)
        expect_transient(spare, "out_of_descriptors");
    expect_transient(PLENTY, "store_unreachable");
}

static void a_bundle_that_cannot_be_opened_is_not_distrust(void **state)
{
    assert_int_equal(listen(trial.listener, 1), 0);
    set_url("AWS_ENDPOINT_URL", "https", "127.0.0.1");
    set_file("AWS_CA_BUNDLE", "");
    expect_transient(1, "out_of_descriptors");
}

static void a_profile_needs_one_and_its_process_two(void **state)
{
    unsetenv("AWS_ACCESS_KEY_ID");
    set_file("AWS_CONFIG_FILE", "[default]\ncredential_process = true\n");
    expect_transient(0, "out_of_descriptors");
    expect_transient(1, "out_of_descriptors");
}

static void a_source_of_credentials_is_not_taken_for_absent(void **state)
{
    unsetenv("AWS_ACCESS_KEY_ID");
    set_url("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http", "127.0.0.1");
    unsetenv("AWS_EC2_METADATA_DISABLED");
    expect_transient(0, "out_of_descriptors");
    set_url("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http", "127.0.0.1");
    expect_transient(0, "out_of_descriptors");
    set_file("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token");
    expect_transient(0, "out_of_descriptors");
}

/* Without its home, the store would pass over the profiles and take other credentials. */
static void the_home_directory_is_not_taken_for_absent(void **state)
{
    unsetenv("HOME");
    take_all_descriptors_but(0);
    nk_error *error = nk_store_open(&trial.store, "s3://bucket", NULL);
    give_descriptors_back();
    assert_true(nk_error_is(error, NK_REASON_OUT_OF_DESCRIPTORS));
    nk_error_free(error);
}

/* The endpoint is a loopback port that refuses connections. */
static int set_up(void **state)
{
    trial = (struct trial){.begin.run = begin, .listener = socket(AF_INET, SOCK_STREAM, 0)};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (reset_environment(state) || setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}) ||
        bind(trial.listener, (struct sockaddr *)&address, size) ||
        getsockname(trial.listener, (struct sockaddr *)&address, &size) ||
        sem_init(&trial.ended, 0, 0) || nk_system_open(&trial.loop, (nk_hooks){0}))
        return -1;
    trial.port = ntohs(address.sin_port);
    set_url("AWS_ENDPOINT_URL", "http", "127.0.0.1");
    return 0;
}

static int tear_down(void **state)
{
    return nk_system_close(trial.loop, NK_FOREVER) || close(trial.listener);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_socket_needs_one),
        TEST(looking_up_a_name_needs_three),
        TEST(a_bundle_that_cannot_be_opened_is_not_distrust),
        TEST(a_profile_needs_one_and_its_process_two),
        TEST(a_source_of_credentials_is_not_taken_for_absent),
        TEST(the_home_directory_is_not_taken_for_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
