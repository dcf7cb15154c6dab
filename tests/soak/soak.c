/* soak MINIO SECONDS SEED: commands and one long-lived client compete for a moving window of keys,
 * while commands are killed and MinIO is killed and restarted. */
#include "soak.h"

#include "support/pipes.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A tick starts one call. */
enum {
    TICK_MS = 100,
    TICKS_PER_KEY = 3,
    WINDOW = 6,
    MAX_COMMANDS = 12,
    SAMPLES = 30,
    TICKS_PER_REAP = 1100,
    TICKS_PER_OUTAGE = 450,
    LONGEST_OUTAGE_MS = 12 * 1000, /* Some outlast a client's retries. */
    LEASE_MS = 2000,
};

/* By default glibc keeps freed memory by the megabyte, and a leak would hide in that. */
#define PLAIN_ALLOCATOR                                                                            \
    "GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mmap_threshold=131072"

typedef struct soak {
    history past;
    const char *data;
    int port;
    process *minio, *resident;
    test_pipe *orders;
    int64_t restart_at_ms;
    size_t first_running, outages;
} soak;

static struct {
    const char *minio;
    long seconds;
    unsigned short random[3];
} given;

static long below(long limit)
{
    return nrand48(given.random) % limit;
}

/* MinIO */

static void start_minio(soak *self)
{
    self->minio = process_start(
        WORDS("env", "--ignore-environment", text("HOME=%s", scratch_folder()), "MINIO_UPDATE=off",
              "MINIO_BROWSER=off", text("MINIO_ROOT_USER=%s", TEST_ACCESS_KEY),
              text("MINIO_ROOT_PASSWORD=%s", TEST_SECRET_KEY), given.minio, "server", "--address",
              text("127.0.0.1:%d", self->port), self->data),
        NULL);
}

static bool minio_is_ready(const soak *self)
{
    check(!process_has_ended(self->minio), "MinIO has ended\n%s", process_report(self->minio));
    const char *url = text("http://127.0.0.1:%d/minio/health/cluster", self->port);
    return process_wait(process_start(WORDS("curl", "--disable", "--fail", url), NULL)) == 0;
}

static void kill_minio(soak *self)
{
    process_kill(self->minio);
    self->restart_at_ms = clock_ms() + below(below(4) ? LONGEST_OUTAGE_MS / 8 : LONGEST_OUTAGE_MS);
    self->outages++;
}

/* Calls */

static void add_key(history *past)
{
    const char *name = text("key-%05zu", past->key_count), *path = scratch_path(name);
    size_t size =
        (size_t)(below(20) == 0 ? PART_SIZE + below(PART_SIZE + 2) : below(1 << below(19)));
    if (size < CLAIMING_SIZE && below(2))
        size += CLAIMING_SIZE;
    char *content = malloc(size + 1);
    require(content);
    for (size_t i = 0; i < size; i++)
        content[i] = (char)(i * 251 / 256 + past->key_count);
    write_file(path, content, size);
    free(content);
    past->keys[past->key_count++] = (key){name, path};
}

/* Without a condition, nothing but the protocol keeps a second version out. */
static bool overwrites(const soak *self, const key *target)
{
    return target && (target - self->past.keys) % 4 != 0;
}

static call *add_call(soak *self, const key *target, bool uploads)
{
    call *added = &self->past.calls[self->past.call_count++];
    *added = (call){target, uploads, .started_ms = clock_ms()};
    return added;
}

static void order(soak *self, const char *manner, const key *target)
{
    const char *line =
        text("%zu %s %s %s %d %ld\n", self->past.call_count, manner, target ? target->name : "-",
             target ? target->path : "-", overwrites(self, target), below(5) ? 0 : 1 + below(100));
    add_call(self, target, target && !equal(manner, "reconcile"))->pid = self->resident->pid;
    check(pipe_write(self->orders, line, strlen(line)), "The long-lived client has ended\n%s",
          process_errors(self->resident));
}

static call *start(soak *self, const key *target, words arguments)
{
    call *added = add_call(self, target, equal(arguments[0], "upload"));
    added->command = start_on(self->past.store, arguments, NULL);
    added->pid = added->command->pid;
    return added;
}

static void maybe_doom(call *added)
{
    if (below(2)) {
        added->signal = below(4) ? SIGKILL : SIGTERM;
        added->signal_at_ms = clock_ms() + below(32L << below(5));
    }
}

static words upload_of(const soak *self, const key *target)
{
    words upload = WORDS("upload", target->path, "--key", target->name, "--name", target->name,
                         "--part-size", text("%d", PART_SIZE), "--lease", text("%dms", LEASE_MS));
    return concatenate(upload, overwrites(self, target) ? WORDS("--overwrite") : NULL);
}

static void start_on_key(soak *self, const key *target)
{
    words upload = upload_of(self, target), reconcile = WORDS("reconcile", "--key", target->name);
    if (below(4) == 0)
        upload = concatenate(upload, WORDS("--keep-staging"));
    if (below(2))
        reconcile = concatenate(reconcile, WORDS("--fence"));
    maybe_doom(start(self, target, below(6) ? upload : reconcile));
}

/* Returns how many still run. */
static size_t tend_commands(soak *self)
{
    size_t running = 0;
    for (size_t i = self->first_running; i < self->past.call_count; i++) {
        call *each = &self->past.calls[i];
        if (each->command && !process_has_ended(each->command)) {
            running++;
            if (each->signal && each->signal_at_ms && clock_ms() >= each->signal_at_ms) {
                process_signal(each->command, each->signal);
                each->signal_at_ms = 0;
            }
        } else if (each->command && !each->ended_ms) {
            each->ended_ms = clock_ms();
            each->answer = parse_json(process_output(each->command));
        }
        self->first_running += running == 0;
    }
    return running;
}

static void tick(soak *self, long number)
{
    static const char *const manners[] = {"file", "memory", "stream", "staged", "reconcile"};
    history *past = &self->past;
    while (past->key_count < WINDOW + (size_t)number / TICKS_PER_KEY)
        add_key(past);
    const key *target = &past->keys[past->key_count - 1 - (size_t)below(WINDOW)];
    if (number % (given.seconds * 1000 / TICK_MS / SAMPLES) == 0)
        order(self, "sample", NULL);
    else if (number % (2 * TICKS_PER_REAP) == TICKS_PER_REAP / 2)
        order(self, "reap", NULL);
    else if (number % TICKS_PER_REAP == TICKS_PER_REAP / 2)
        maybe_doom(start(self, NULL, WORDS("reap", "--older-than", "0")));
    else if (below(2) && tend_commands(self) < MAX_COMMANDS)
        start_on_key(self, target);
    else
        order(self, manners[below(COUNT(manners))], target);
}

static void make_trouble(soak *self)
{
    int64_t began = clock_ms();
    for (long number = 1; number * TICK_MS <= given.seconds * 1000; number++) {
        tick(self, number);
        /* In the midst of a tick, when calls are under way. */
        int64_t kill_at = number % TICKS_PER_OUTAGE ? INT64_MAX : clock_ms() + below(TICK_MS / 2);
        while (clock_ms() < began + number * TICK_MS || kill_at != INT64_MAX) {
            tend_commands(self);
            if (clock_ms() >= kill_at) {
                kill_minio(self);
                kill_at = INT64_MAX;
            }
            if (self->minio->ended && clock_ms() >= self->restart_at_ms)
                start_minio(self);
            sleep_ms(2);
        }
    }
}

static void let_all_end(soak *self)
{
    if (self->minio->ended)
        start_minio(self);
    wait_until(minio_is_ready(self));
    pipe_end(self->orders);
    wait_until(tend_commands(self) == 0);
    const json_t *answers = lines_of(self->resident, 0);
    for (size_t i = 0; i < json_array_size(answers); i++) {
        const json_t *answer = json_array_get(answers, i);
        call *answered = &self->past.calls[number_field(answer, "call")];
        answered->answer = answer;
        answered->ended_ms = number_field(answer, "at");
    }
}

/* MinIO can forget an upload's parts when its Complete is cut short. Only the source mends that. */
static void supply_sources(soak *self)
{
    process_wait(start_reap(self->past.store, AT_ONCE));
    const json_t *left =
        lines_of(start_on(self->past.store, WORDS("list", "--state", "committing"), NULL), 0);
    for (size_t i = 0; i < json_array_size(left); i++) {
        const char *number = strchr(string_field(json_array_get(left, i), "key"), '-') + 1;
        const key *target = &self->past.keys[strtol(number, NULL, 10)];
        start(self, target, upload_of(self, target));
        wait_until(tend_commands(self) == 0);
    }
    printf("Keys that a reap could not finish, and that were uploaded again: %zu\n",
           json_array_size(left));
}

static void print_load(soak *self)
{
    process_kill(self->minio);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("MinIO was killed %zu times. With it, the clients took %ld s of processor time.\n",
           self->outages, usage.ru_utime.tv_sec + usage.ru_stime.tv_sec);
}

static void every_answer_is_true_and_nothing_is_left(const fixture *unused)
{
    size_t ticks = (size_t)given.seconds * 1000 / TICK_MS;
    soak self = {.past = {.keys = allocate((WINDOW + ticks) * sizeof(key)),
                          .calls = allocate(2 * ticks * sizeof(call))},
                 .data = scratch_folder(),
                 .port = (int)strtol(setting_or_skip("NK_TEST_MINIO_PORT"), NULL, 10),
                 .orders = pipe_open()};
    start_minio(&self);
    wait_until(minio_is_ready(&self));
    bucket own = {self.port, .name = "soak"};
    require(bucket_request(&own, "PUT", NULL, NULL, "", NULL));
    bucket_enable_versioning(&own);
    fixture store = {"s3://soak", &own, self.port};
    self.past.store = &store;
    self.resident = process_start_reading(self.orders->reading, WORDS(NK_RESIDENT, store.url),
                                          WORDS(endpoint_setting(&store), PLAIN_ALLOCATOR));
    make_trouble(&self);
    let_all_end(&self);

    /* The store tells a record's age up to 2 s too low. */
    sleep_ms(LEASE_MS + 2000);
    supply_sources(&self);
    process *last_reap = start_reap(&store, AT_ONCE);
    size_t faults = process_wait(last_reap) != 0;
    const char *output = process_output(last_reap),
               *tally = strstr(output, "{\"outcome\":\"reaped");
    printf("The last reap: %s", faults || !tally ? output : tally);
    faults += judge_answers(&self.past);
    faults += judge_parts(&self.past, self.data);
    faults += judge_growth(&self.past);
    print_load(&self);
    assert_int_equal(faults, 0);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    given.minio = argv[1];
    given.seconds = strtol(argv[2], NULL, 10);
    given.random[1] = (unsigned short)strtoul(argv[3], NULL, 10);
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_answer_is_true_and_nothing_is_left, DIRECTORY, "")};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
