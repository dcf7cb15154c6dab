/* Who has the source, the buffers, the sockets and the credentials after each way to end. */
#include "contract/calls.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <nk/nk.h>
#include <nk/s3.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum ending {
    SUCCESS,
    FAILURE,
    TIMEOUT,
    PANIC,
    RELEASE,
    ENDINGS,
} ending;

static nk_directive panic_when_staged(void *user_data, const nk_progress *progress)
{
    return progress->phase == NK_PHASE_STAGED ? NK_PANIC : NK_CONTINUE;
}

/* Returns once the upload has cleaned up. One that is released may still be at it. */
static void upload_until(const fixture *store, nk_client *client, nk_source source, ending how)
{
    static unsigned count;
    const char *name = text("upload-%u", count++);
    describe_case(text("ending %d", how));
    nk_request request = {NK_REQUEST_INIT,
                          .key = name,
                          .name = name,
                          .source = source,
                          .deadline = how == TIMEOUT ? 200 : 0,
                          .on_progress = how == PANIC ? panic_when_staged : NULL};
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_upload_stage(client, &request, &op));
    if (how != TIMEOUT && how != PANIC)
        await_staged(op);
    if (how == RELEASE)
        return;
    if (how == FAILURE)
        store_put(store, name, "theirs");
    if (how == SUCCESS || how == FAILURE)
        assert_ok(nk_op_commit(op));
    await_cleanup(op);
    if (how == SUCCESS)
        await_receipt(op);
    else if (how == FAILURE)
        await_error(op, NK_INVALID_REQUEST, "destination_exists");
    else
        await_error(op, NK_UNAVAILABLE, how == TIMEOUT ? "deadline" : "poisoned");
}

static size_t count_descriptors(const char *pattern)
{
    glob_t found = {0};
    require(glob("/proc/self/fd/*", 0, NULL, &found) == 0);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char target[PATH_MAX] = "";
        if (readlink(found.gl_pathv[i], target, sizeof target - 1) > 0)
            count += fnmatch(pattern, target, 0) == 0;
    }
    globfree(&found);
    return count;
}

/* The budget has room for one buffer, so an upload that kept its own would stop the next. */
static void each_exit_closes_the_source_and_frees_its_buffers(const fixture *store)
{
    nk_client *client = open_client(store, CLIENT(.stream_memory = 1));
    for (ending how = SUCCESS; how <= ENDINGS; how++) {
        const char *path = scratch_path(text("stream-%d", how));
        write_file(path, CONTENT, strlen(CONTENT));
        int own = open_descriptor(path, O_RDONLY);
        upload_until(store, client, nk_stream(own, 0), how % ENDINGS);
        wait_until(count_descriptors(text("*/stream-%d", how)) == 1);
        require(fcntl(own, F_GETFD) >= 0);
    }
}

static void no_exit_changes_a_file_or_keeps_it_open(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    const char *path = scratch_path("the-source");
    write_file(path, CONTENT, strlen(CONTENT));
    for (ending how = SUCCESS; how < ENDINGS; how++) {
        upload_until(store, client, nk_file(path), how);
        wait_until(count_descriptors("*/the-source") == 0);
        assert_string_equal(read_file(path, NULL), CONTENT);
    }
}

static nk_error *provide_keys(void *calls_so_far, nk_s3_keys *keys)
{
    ++*(atomic_uint *)calls_so_far;
    char secret[] = TEST_SECRET_KEY;
    nk_error *error = nk_s3_keys_set(keys, TEST_ACCESS_KEY, secret, NULL, 0);
    explicit_bzero(secret, sizeof secret);
    return error;
}

static size_t count_threads(void)
{
    glob_t found = {0};
    require(glob("/proc/self/task/*", 0, NULL, &found) == 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void the_client_keeps_sockets_and_credentials_until_it_closes(const fixture *store)
{
    /* A sanitizer starts a thread of its own with the first one. */
    open_client(store, NULL);
    size_t descriptors = count_descriptors("*"), threads = count_threads();
    atomic_uint *provisions = allocate(sizeof *provisions);
    nk_s3_options s3 = {NK_S3_OPTIONS_INIT, .provider = provide_keys,
                        .provider_context = provisions};
    nk_client *client = NULL;
    assert_ok(nk_client_open(&client, store->url, CLIENT(.s3 = &s3)));
    size_t sockets = count_descriptors("socket:*");
    for (ending how = SUCCESS; how < ENDINGS; how++) {
        upload_until(store, client, nk_memory(CONTENT, strlen(CONTENT)), how);
        if (how == SUCCESS)
            require(count_descriptors("socket:*") > sockets);
    }
    assert_ok(nk_client_close(client));
    assert_int_equal(*provisions, 1);
    assert_int_equal(count_descriptors("*"), descriptors);
    wait_until(count_threads() <= threads);
}

static void a_request_and_its_descriptor_are_copied(const fixture *store)
{
    host *host = open_host(store);
    char *key = text(KEY), *name = text(NAME);
    int fd = open(file_with(CONTENT), O_RDONLY | O_CLOEXEC);
    int twin = close_later(dup(fd));
    require(lseek(twin, 3, SEEK_SET) == 3);
    nk_request request = {NK_REQUEST_INIT, .key = key, .name = name,
                          .source = nk_descriptor(fd, 0, NK_TO_END)};
    freeze(host);
    nk_op *op = start(host, &request);
    *key = *name = '?';
    explicit_bzero(&request, sizeof request);
    close(fd);
    thaw(host);
    await_cleanup(op);
    assert_found_by_key(store);
    assert_int_equal(lseek(twin, 0, SEEK_CUR), 3);
}

static void a_sets_list_and_a_gets_arguments_are_copied(const fixture *store)
{
    host *host = open_host(store);
    char *name = text("member"), *path = text("%s", file_with(CONTENT));
    nk_member member = {name, .source = nk_file(path)};
    freeze(host);
    nk_op *upload = start(host, UPLOAD(.source = nk_set(&member, 1)));
    *name = *path = '?';
    explicit_bzero(&member, sizeof member);
    thaw(host);
    assert_int_equal(nk_receipt_members(await_receipt(upload)), 1);

    const char *folder = scratch_folder();
    char *key = text(KEY), *target = text("%s", folder);
    NK_AUTO nk_op *get = NULL;
    freeze(host);
    assert_ok(nk_get_start(host->client, key, target, NULL, &get));
    *key = target[strlen(target) - 1] = '?';
    thaw(host);
    await_receipt(get);
    assert_string_equal(read_file(text("%s/member", folder), NULL), CONTENT);
}

static nk_directive direct_after_first_range(void *directive, const nk_progress *progress)
{
    return progress->done > 0 ? *(nk_directive *)directive : NK_CONTINUE;
}

static void get_until(nk_client *client, const char *path, int fd, nk_directive directive)
{
    static const char *const reasons[] = {[NK_CANCEL] = "cancelled", [NK_PANIC] = "poisoned"};
    nk_get_options options = {NK_GET_OPTIONS_INIT, .fd = fd, .user_data = &directive,
                              .on_progress = direct_after_first_range};
    NK_AUTO nk_op *op = NULL;
    assert_ok(nk_get_start(client, KEY, path, &options, &op));
    await_cleanup(op);
    if (directive == NK_CONTINUE)
        await_receipt(op);
    else
        await_error(op, NK_UNAVAILABLE, reasons[directive]);
}

static void each_exit_of_a_get_closes_what_it_opened(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    receipt_for(client, UPLOAD(.source = nk_memory(repeated('x', 64), 64), .part_size = 1));
    int own = open_descriptor(file_with(""), O_WRONLY);
    size_t descriptors = count_descriptors("*");
    for (nk_directive directive = NK_CONTINUE; directive <= NK_PANIC; directive++) {
        const char *folder = scratch_folder();
        get_until(client, text("%s/copy", folder), -1, directive);
        get_until(client, NULL, own, directive);
        assert_int_equal(count_descriptors("*"), descriptors);
        if (directive == NK_PANIC)
            require(strstr(list_tree(folder), ".nk-get-") && !strstr(list_tree(folder), "\ncopy"));
        else
            assert_string_equal(list_tree(folder), directive == NK_CONTINUE ? "copy\n" : "");
    }
}

/* A block this large is unmapped when it is freed, so a late read crashes in any build. */
static void a_put_lets_go_of_its_source(const fixture *store)
{
    const size_t size = 40 * MIB;
    nk_client *client = open_client(store, NULL);
    for (nk_duration deadline = 1; deadline <= 16; deadline *= 4) {
        void *bytes = calloc(1, size);
        nk_request *request = UPLOAD(.source = nk_memory(bytes, size), .deadline = deadline);
        nk_error_free(nk_put(client, request, NULL));
        free(bytes);
    }
    const char *path = scratch_path("the-source");
    write_file(path, CONTENT, strlen(CONTENT));
    nk_request *request = OTHER_UPLOAD();
    request->source = nk_file(path);
    assert_ok(nk_put(client, request, NULL));
    wait_until(count_descriptors("*/the-source") == 0);
}

static void a_receipt_outlives_its_operation_and_client(const fixture *store)
{
    host *host = open_host(store);
    nk_op *op = start(host, SMALL_UPLOAD());
    const nk_receipt *first = await_receipt(op), *second = await_receipt(op);
    release(host, op);
    assert_ok(close_host(host));
    assert_ptr_not_equal(first, second);
    assert_true_receipt(store, first, file_with(CONTENT));
}

static void note_drop(void *state)
{
    **(bool **)state = true;
}

static nk_next end_at_once(nk_job *job, void *state)
{
    return nk_done(job);
}

static void a_job_that_is_refused_is_dropped(const fixture *store)
{
    bool dropped = false, *state = &dropped;
    nk_job *job = nk_job_copy(end_at_once, &state, sizeof state, note_drop);
    nk_op *op = NULL;
    assert_fails(nk_client_start(open_client(store, NULL), job, &(nk_job_options){0}, &op),
                 NK_INVALID_REQUEST, "invalid_option");
    require(dropped && !op);
}

static void opening_and_closing_make_no_request(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    nk_client *client = NULL;
    use_endpoint(through(proxy));
    assert_ok(nk_client_open(&client, store->url, NULL));
    assert_ok(nk_client_close(client));
    assert_int_equal(proxy_count_all(proxy), 0);
}

static void a_pass_or_a_check_that_fails_gives_no_answer(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SMALL_UPLOAD());
    nk_tally tally = {NK_TALLY_INIT, .listed = 42};
    nk_list_options list = {NK_LIST_OPTIONS_INIT, .deadline = NK_NO_TIME};
    nk_reap_options reap = {NK_REAP_OPTIONS_INIT, .deadline = NK_NO_TIME};
    assert_fails(nk_list(client, &list, &tally), NK_UNAVAILABLE, "deadline");
    assert_fails(nk_reap(client, &reap, &tally), NK_UNAVAILABLE, "deadline");
    assert_int_equal(tally.listed, 42);
    assert_ok(nk_reap(client, NULL, &tally));
    assert_int_equal(tally.listed, 1);

    nk_checks *verified = allocate(1), *examined = allocate(1);
    nk_verify_options verify = {NK_VERIFY_OPTIONS_INIT, .deadline = NK_NO_TIME};
    nk_doctor_options doctor = {NK_DOCTOR_OPTIONS_INIT, .deadline = NK_NO_TIME};
    assert_fails(nk_verify(client, KEY, nk_memory("", 0), &verify, &verified), NK_UNAVAILABLE,
                 "deadline");
    assert_fails(nk_doctor(client, &doctor, &examined), NK_UNAVAILABLE, "deadline");
    require(!verified && !examined);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(each_exit_closes_the_source_and_frees_its_buffers),
        ON_BOTH(no_exit_changes_a_file_or_keeps_it_open),
        ON_S3(the_client_keeps_sockets_and_credentials_until_it_closes),
        ON_DIRECTORY(a_request_and_its_descriptor_are_copied),
        ON_DIRECTORY(a_sets_list_and_a_gets_arguments_are_copied),
        ON_DIRECTORY(each_exit_of_a_get_closes_what_it_opened),
        ON_S3(a_put_lets_go_of_its_source),
        ON_DIRECTORY(a_receipt_outlives_its_operation_and_client),
        ON_DIRECTORY(a_job_that_is_refused_is_dropped),
        ON_S3(opening_and_closing_make_no_request),
        ON_DIRECTORY(a_pass_or_a_check_that_fails_gives_no_answer),
    };
    return RUN_TESTS(tests, argv);
}
