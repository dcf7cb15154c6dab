#include "scripted.h"

#include "environment.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"
#include "runtime/system.h"

#include <netinet/in.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct stage {
    scene *scene;
    nk_store *store;
    int listener;
    nk_job *job; /* For the loop's thread. */
    nk_task begin, begin_second, cancel;
    sem_t cancelled, ended;
} stage;

static nk_loop *loop;

int start_loop(void **state)
{
    signal(SIGPIPE, SIG_IGN);
    return reset_environment(state) || setenv("AWS_SESSION_TOKEN", SESSION_TOKEN, 1) ||
           nk_system_open(&loop, (nk_hooks){0});
}

int stop_loop(void **state)
{
    return nk_system_close(loop, NK_FOREVER) != NULL;
}

nk_call sample_call(nk_verb verb)
{
    static nk_bytes bytes;
    bytes = NK_BYTES_INIT;
    bytes.memory = (const unsigned char *)"-abc-";
    nk_span span = {&bytes, 1, .length = 3};
    nk_call call = {verb, "a b+c", .upload_id = cast.upload_id};
    if (verb == NK_SWAP)
        call.swap.body = "{}";
    else if (verb == NK_CREATE)
        call.create.operation_id = "op";
    else if (verb == NK_SEND_PART)
        call.send_part = (nk_part_arguments){7, .span = span};
    else if (verb == NK_COMPLETE)
        call.complete = (nk_complete_arguments){cast.parts, .part_count = NK_COUNT(cast.parts)};
    else if (verb == NK_HEAD || verb == NK_FIND_VERSION)
        call.look.operation_id = "op";
    return call;
}

nk_call sample_call_if_match(nk_verb verb, const char *etag)
{
    nk_call call = sample_call(verb);
    if (verb == NK_SWAP)
        call.swap.if_match = etag;
    else if (verb == NK_COMPLETE)
        call.complete.condition.if_match = etag;
    return call;
}

static bool is_whole_request(const char *request)
{
    const char *end = strstr(request, "\r\n\r\n"), *length = strstr(request, "Content-Length:");
    return end && strlen(end + 4) == (length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0);
}

static void receive(int connection, char *request, size_t capacity)
{
    for (size_t length = 0; !is_whole_request(request);) {
        ssize_t count = read(connection, request + length, capacity - 1 - length);
        if (count <= 0)
            return;
        length += (size_t)count;
    }
}

static void answer(int connection, const line *reply)
{
    if (!reply->head)
        return;
    dprintf(connection, "HTTP/1.1 %s\r\n", reply->head);
    if (!reply->body)
        return;
    if (!reply->unframed)
        dprintf(connection, "Content-Length: %zu\r\n", strlen(reply->body));
    dprintf(connection, "Connection: close\r\n\r\n%s", reply->body);
}

static void *serve(void *context)
{
    stage *self = context;
    scene *current = self->scene;
    while (current->request_count < MAX_LINES) {
        int connection = accept(self->listener, NULL, NULL);
        if (connection < 0)
            break;
        size_t index = current->request_count++;
        receive(connection, current->requests[index], sizeof current->requests[index]);
        if (current->script[index].cancel_first) {
            nk_loop_post(loop, &self->cancel);
            sem_wait(&self->cancelled);
        }
        answer(connection, &current->script[index]);
        close(connection);
    }
    return NULL;
}

static void on_end(void *context, void *value, nk_error *error)
{
    stage *self = context;
    self->scene->failure = error;
    self->job = NULL;
    sem_post(&self->ended);
}

static void on_second_end(void *context, void *value, nk_error *error)
{
    nk_error_free(error);
    sem_post(&((stage *)context)->ended);
}

static void begin_second(nk_task *task)
{
    stage *self = NK_CONTAINER(task, stage, begin_second);
    self->scene->second = sample_call(self->scene->call.verb);
    nk_job_start(loop, self->store->kind->call(self->store, &self->scene->second), on_second_end,
                 self);
}

static nk_next make_call(nk_job *job, void *state)
{
    stage *self = state;
    return nk_run(job, self->store->kind->call(self->store, &self->scene->call), NULL);
}

static nk_next await_drain(nk_job *job, void *state)
{
    static const nk_cleanup cleanup = {.name = "call", .cleanup = make_call};
    nk_register(job, NK_DISPOSE, &cleanup, state);
    sem_post(&((stage *)state)->ended);
    return nk_sleep(job, NK_FOREVER, NULL);
}

static void begin(nk_task *task)
{
    stage *self = NK_CONTAINER(task, stage, begin);
    self->job = self->scene->twist == WHILE_DRAINING
                    ? nk_job_new(await_drain, self)
                    : self->store->kind->call(self->store, &self->scene->call);
    if (!self->job) {
        on_end(self, NULL, nk_no_memory());
        return;
    }
    nk_job_start(loop, self->job, on_end, self);
    if (self->scene->twist == CANCELLED_AT_ONCE)
        nk_cancel(self->job);
    if (self->scene->twist == WITH_ANOTHER)
        begin_second(&self->begin_second);
}

static void cancel(nk_task *task)
{
    stage *self = NK_CONTAINER(task, stage, cancel);
    if (self->job)
        nk_cancel(self->job);
    sem_post(&self->cancelled);
}

/* Takes a free port, and makes it the endpoint. */
static int bind_endpoint(const char *also_serves)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    assert_int_equal(setenv(cast.endpoint_variable, url, 1), 0);
    if (also_serves)
        assert_int_equal(setenv(also_serves, url, 1), 0);
    return listener;
}

static void run_call(stage *self)
{
    if (self->scene->twist != NOBODY_LISTENS)
        assert_int_equal(listen(self->listener, MAX_LINES), 0);
    sem_init(&self->cancelled, 0, 0);
    sem_init(&self->ended, 0, 0);
    pthread_t server;
    assert_int_equal(pthread_create(&server, NULL, serve, self), 0);
    nk_loop_post(loop, &self->begin);
    sem_wait(&self->ended);
    twist how = self->scene->twist;
    if (how == THEN_ANOTHER)
        nk_loop_post(loop, &self->begin_second);
    if (how == THEN_ANOTHER || how == WITH_ANOTHER)
        sem_wait(&self->ended);
    if (how == WHILE_DRAINING) {
        assert_null(nk_system_close(loop, NK_FOREVER));
        assert_null(nk_system_open(&loop, (nk_hooks){0}));
    }
    shutdown(self->listener, SHUT_RDWR);
    pthread_join(server, NULL);
}

void play(scene *self)
{
    stage set = {.scene = self,
                 .listener = bind_endpoint(self->also_serves),
                 .begin.run = begin,
                 .begin_second.run = begin_second,
                 .cancel.run = cancel};
    nk_client_options options = {NK_CLIENT_OPTIONS_INIT, .s3 = self->options};
    self->failure = nk_store_open(&set.store, cast.location, &options);
    if (!self->failure) {
        run_call(&set);
        self->can = set.store->can;
        set.store->kind->close(set.store);
    }
    close(set.listener);
}

void play_expecting(scene *self, nk_answer answer, size_t request_count)
{
    play(self);
    const nk_error *error = self->failure ? self->failure : self->call.reply.error;
    if (self->failure || self->call.reply.answer != answer || self->request_count != request_count)
        fail_msg("answer %d after %zu requests: %s", self->call.reply.answer, self->request_count,
                 error ? nk_error_message(error) : "no error");
}

int without_keys(void **state)
{
    return reset_environment(state) || unsetenv("AWS_ACCESS_KEY_ID") ||
           unsetenv("AZURE_STORAGE_KEY");
}

void expect_last_signed_by(scene test, size_t request_count, const char *credential)
{
    play_expecting(&test, NK_OK, request_count);
    assert_contains(test.requests[request_count - 1], credential);
    clear_scene(&test);
}

void clear_scene(scene *self)
{
    nk_reply_clear(&self->second);
    nk_reply_clear(&self->call);
    nk_error_free(self->failure);
}
