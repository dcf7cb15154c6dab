/* The soak's long-lived client: soak_resident STORE. It reads a line for each call to start,
 *
 *   NUMBER MANNER KEY PATH OVERWRITE DEADLINE_MS
 *
 * and prints each answer as the command would, with the call's number and the time. The manner
 * "sample" waits until the client is idle, and prints what the process then holds. */
#include <nk/operate.h>

#include <fcntl.h>
#include <glob.h>
#include <jansson.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

typedef struct call {
    long number;
    char manner[16];
    char *content;
} call;

static atomic_int unfinished;

/* Takes the error. */
static void or_exit(nk_error *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n", nk_error_message(error));
    exit(1);
}

static bool is(const call *self, const char *manner)
{
    return strcmp(self->manner, manner) == 0;
}

/* Takes `answer`. */
static void print(long number, json_t *answer)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    json_object_set_new(answer, "call", json_integer(number));
    json_object_set_new(answer, "at", json_integer(now.tv_sec * 1000 + now.tv_nsec / 1000000));
    char *line = json_dumps(answer, 0);
    puts(line);
    free(line);
    json_decref(answer);
}

static json_t *describe(const nk_receipt *receipt)
{
    return json_pack("{ss ss ss ss? sb}", "outcome", "committed", "digest",
                     nk_receipt_digest(receipt), "etag", nk_receipt_etag(receipt), "version_id",
                     nk_receipt_version_id(receipt), "replayed", nk_receipt_replayed(receipt));
}

static json_t *answer_of(const call *self, nk_op *op)
{
    nk_receipt *receipt = NULL;
    nk_status *status = NULL;
    nk_error *error = is(self, "reconcile") ? nk_op_status(op, &status)
                                            : nk_op_result(op, is(self, "reap") ? NULL : &receipt);
    const nk_receipt *found = status ? nk_status_receipt(status) : receipt;
    json_t *answer;
    if (error)
        answer = json_pack("{ss ss ss ss}", "outcome", "error", "kind",
                           nk_kind_name(nk_error_kind(error)), "reason", nk_error_reason(error),
                           "message", nk_error_message(error));
    else if (found)
        answer = describe(found);
    else
        answer = json_pack("{ss}", "outcome",
                           status ? nk_state_name(nk_status_state(status)) : "reaped");
    nk_error_free(error);
    nk_receipt_free(receipt);
    nk_status_free(status);
    return answer;
}

static void on_ready(void *user_data, nk_op *op)
{
    const call *self = user_data;
    if (nk_op_staged(op)) {
        or_exit(nk_op_commit(op));
        return;
    }
    print(self->number, answer_of(self, op));
    nk_op_release(op);
}

static void on_free(void *user_data)
{
    free(((call *)user_data)->content);
    free(user_data);
    unfinished--;
}

#define CALLBACKS(self) .user_data = (self), .on_ready = on_ready, .on_free = on_free

static void start_upload(nk_client *client, call *self, nk_request request, const char *path)
{
    int fd = open(path, O_RDONLY);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    lseek(fd, 0, SEEK_SET);
    request.source = is(self, "stream") ? nk_stream(fd, 0) : nk_file(path);
    if (is(self, "memory")) {
        self->content = malloc(size + 1);
        request.source = nk_memory(self->content, (size_t)read(fd, self->content, size));
    }
    nk_op *op;
    or_exit((is(self, "staged") ? nk_upload_stage : nk_upload_start)(client, &request, &op));
    close(fd);
}

static bool is_idle(const nk_client *client)
{
    nk_metrics metrics = {NK_METRICS_INIT};
    nk_client_metrics(client, &metrics);
    return unfinished == 0 && metrics.parked_cleanups == 0;
}

static json_int_t resident_bytes(void)
{
    char pages[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(pages, sizeof pages, file))
        exit(1);
    fclose(file);
    return strtoll(strchr(pages, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void await_idle(const nk_client *client)
{
    while (!is_idle(client))
        usleep(10 * 1000);
}

/* A burst leaves any number of cached connections, whose memory would pass for a leak or hide one.
 * libcurl frees those that it finds dead at its next request. A leaked socket stays open. */
static void drop_connections(nk_client *client)
{
    for (int fd = 0; fd < FD_SETSIZE; fd++) {
        struct sockaddr address = {0};
        if (getsockname(fd, &address, &(socklen_t){sizeof address}) == 0 &&
            address.sa_family == AF_INET)
            shutdown(fd, SHUT_RDWR);
    }
    nk_status *status = NULL;
    nk_reconcile_options brief = {NK_RECONCILE_OPTIONS_INIT, .deadline = 200};
    nk_error_free(nk_reconcile(client, "unused", &brief, &status));
    nk_status_free(status);
}

static json_t *sample(nk_client *client)
{
    await_idle(client);
    drop_connections(client);
    await_idle(client);
    malloc_trim(0);
    struct mallinfo2 heap = mallinfo2();
    glob_t open;
    glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &open);
    json_t *held =
        json_pack("{sI sI sI}", "heap", (json_int_t)heap.uordblks + (json_int_t)heap.hblkhd,
                  "resident", resident_bytes(), "descriptors", (json_int_t)open.gl_pathc);
    globfree(&open);
    return held;
}

static const char *next_word(char **rest)
{
    return strsep(rest, " \n");
}

static void obey(nk_client *client, char *line)
{
    call wanted = {.number = strtol(next_word(&line), NULL, 10)};
    snprintf(wanted.manner, sizeof wanted.manner, "%s", next_word(&line));
    if (is(&wanted, "sample")) {
        print(wanted.number, sample(client));
        return;
    }
    call *self = malloc(sizeof *self);
    *self = wanted;
    unfinished++;
    const char *key = next_word(&line), *path = next_word(&line);
    nk_request request = {NK_REQUEST_INIT,      key,           key,
                          .part_size = 5 << 20, .lease = 2000, CALLBACKS(self)};
    request.overwrite = strtol(next_word(&line), NULL, 10);
    request.deadline = strtol(next_word(&line), NULL, 10);
    nk_reconcile_options reconcile = {NK_RECONCILE_OPTIONS_INIT, CALLBACKS(self)};
    nk_reap_options reap = {NK_REAP_OPTIONS_INIT, .older_than = NK_NO_TIME, CALLBACKS(self)};
    nk_op *op;
    if (is(self, "reconcile"))
        or_exit(nk_reconcile_start(client, key, &reconcile, &op));
    else if (is(self, "reap"))
        or_exit(nk_reap_start(client, &reap, &op));
    else
        start_upload(client, self, request, path);
}

int main(int argc, char **argv)
{
    nk_client *client;
    setlinebuf(stdout);
    or_exit(nk_client_open(&client, argv[1], NULL));
    for (char line[8192]; fgets(line, sizeof line, stdin);)
        obey(client, line);
    json_decref(sample(client));
    or_exit(nk_client_close(client));
    return 0;
}
