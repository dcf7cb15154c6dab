/* The recipes of docs/recipes.md that need PostgreSQL. */
#include "cluster.h"

#include "support/ledger.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DAY WORDS("day=2026-03-01")
#define BASE_NAME "shop/base/2026-03-01.tar"

enum {
    USUAL_SEGMENT_MIB = 16,
    SMALL_SEGMENT_MIB = 1,
};

static void await_writes(const cluster *self)
{
    check(cluster_await(self), "The server has ended\n%s", process_report(self->server));
}

static void start(cluster *self)
{
    cluster_start(self);
    await_writes(self);
}

static cluster *start_archiving(const fixture *store, unsigned segment_mib)
{
    cluster *self = cluster_create(store);
    cluster_init(self, segment_mib, recipe(store, "Archive the WAL", 0));
    start(self);
    cluster_query(self, "CREATE TABLE sales (id serial PRIMARY KEY, item text)");
    return self;
}

/* Adds rows, ends the WAL file that has them, and returns its name. */
static const char *sell(const cluster *self)
{
    return cluster_query(
        self, "INSERT INTO sales (item) SELECT md5(random()::text) FROM generate_series(1, 1000);"
              "SELECT pg_walfile_name(pg_switch_wal())");
}

static const char *all_sales(const cluster *self)
{
    return cluster_query(
        self, "SELECT count(*), md5(string_agg(id || item, ',' ORDER BY id)) FROM sales");
}

static const char *object_of(const char *file)
{
    return text("shop/wal/%s", file);
}

static const char *path_of(const cluster *self, const char *file)
{
    return text("%s/data/pg_wal/%s", self->home, file);
}

static const char *status_of(const cluster *self, const char *file, const char *status)
{
    return path_of(self, text("archive_status/%s.%s", file, status));
}

static const char *await_archived(const cluster *self, const char *file)
{
    const char *done = status_of(self, file, "done");
    wait_until(access(done, F_OK) == 0);
    return file;
}

static void await_log(const cluster *self, const char *phrase)
{
    wait_until(strstr(process_errors(self->server), phrase));
}

/* Archiving */

static void a_file_that_is_archived_twice_is_stored_once(const fixture *store)
{
    cluster *shop = start_archiving(store, SMALL_SEGMENT_MIB);
    const char *file = await_archived(shop, sell(shop));
    /* As after a crash between nk's exit and the server's note of it. */
    require(rename(status_of(shop, file, "done"), status_of(shop, file, "ready")) == 0);
    await_archived(shop, sell(shop));
    await_archived(shop, file);
    assert_contains(process_output(shop->server), "replayed");
    assert_string_equal(cluster_query(shop, "SELECT failed_count FROM pg_stat_archiver"), "0");
    assert_published_once(store, object_of(file), path_of(shop, file));
}

static void a_second_cluster_cannot_replace_a_file(const fixture *store)
{
    cluster *shop = start_archiving(store, USUAL_SEGMENT_MIB);
    const char *file = await_archived(shop, sell(shop));
    cluster *other = start_archiving(store, USUAL_SEGMENT_MIB);
    assert_string_equal(sell(other), file);
    await_log(other, "archive command failed with exit code 64");
    await_log(other, "key_reused");
    assert_int_equal(access(status_of(other, file, "ready"), F_OK), 0);
    assert_published_once(store, object_of(file), path_of(shop, file));
}

static cluster *start_behind(proxy *proxy)
{
    cluster *shop = start_archiving(through(proxy), SMALL_SEGMENT_MIB);
    await_archived(shop, sell(shop));
    return shop;
}

static void a_file_is_kept_until_its_outcome_is_known(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    cluster *shop = start_behind(proxy);
    proxy_on(proxy, STEP_COMPLETE, EVERY, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    const char *file = sell(shop);
    await_log(shop, "archive command failed with exit code 76");
    assert_int_equal(access(status_of(shop, file, "ready"), F_OK), 0);
    proxy_heal(proxy);
    sell(shop); /* It wakes the archiver, which may have begun a minute's rest. */
    assert_published_once(store, object_of(await_archived(shop, file)), path_of(shop, file));
}

static const char *sell_until_held(const cluster *shop, proxy *proxy, step step, fault_kind hold)
{
    proxy_on(proxy, step, EVERY, (fault){.kind = hold});
    const char *file = sell(shop);
    wait_until(proxy_count_held(proxy) > 0);
    return file;
}

static pid_t uploader_of(const fixture *store, const char *file)
{
    const char *record = store_get(store, text("shop/%s", record_name(text("wal/%s", file))), NULL);
    const char *owner = record ? string_field(parse_json(record), "process") : NULL;
    require(owner);
    return (pid_t)strtol(strchr(owner, ':') + 1, NULL, 10);
}

static void a_signal_or_a_crash_only_delays_a_file(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    cluster *shop = start_behind(proxy);
    const char *file = sell_until_held(shop, proxy, STEP_PART, HOLD_REPLY);
    require(kill(uploader_of(store, file), SIGTERM) == 0);
    await_log(shop, "cancelled");
    proxy_heal(proxy);
    await_log(shop, "FATAL:  archive command failed with exit code 143");
    /* The server replaces its archiver after 10 s, once a connection wakes it. */
    for (int i = 0; i < 60 && access(status_of(shop, file, "done"), F_OK) != 0; i++)
        cluster_query(shop, "SELECT pg_sleep(0.5)");
    assert_published_once(store, object_of(await_archived(shop, file)), path_of(shop, file));
    assert_string_equal(cluster_query(shop, "SELECT failed_count FROM pg_stat_archiver"), "0");

    file = sell_until_held(shop, proxy, STEP_COMPLETE, HOLD_REPLY);
    cluster_stop(shop, SIGQUIT);
    proxy_heal(proxy);
    const char *copy = scratch_path("copy");
    assert_exit(process_start(WORDS("cp", path_of(shop, file), copy), NULL), 0);
    assert_int_equal(access(status_of(shop, file, "ready"), F_OK), 0);
    start(shop);
    await_archived(shop, sell(shop));
    assert_published_once(store, object_of(file), copy);
}

/* Backups and restores */

static process *back_up(const cluster *self)
{
    return cluster_shell(self, recipe(self->store, "Take a base backup", 0), DAY);
}

/* On a new machine, with nothing of the old one. */
static cluster *start_restore(const fixture *store)
{
    cluster *self = cluster_create(store);
    write_script(text("%s/bin", self->home), "nk-restore-wal", recipe(store, "Restore", 0));
    assert_exit(cluster_shell(self, recipe(store, "Restore", 1), DAY), 0);
    cluster_start(self);
    return self;
}

static void a_restore_has_every_archived_row(const fixture *store)
{
    cluster *shop = start_archiving(store, USUAL_SEGMENT_MIB);
    sell(shop);
    assert_exit(back_up(shop), 0);
    sell(shop);
    cluster_query(shop, "DELETE FROM sales WHERE id % 4 = 0");
    await_archived(shop, sell(shop));
    const char *sales = all_sales(shop);
    assert_int_equal(strtol(sales, NULL, 10), 2500);
    cluster_stop(shop, SIGQUIT);

    cluster *restored = start_restore(store);
    await_writes(restored);
    assert_string_equal(all_sales(restored), sales);

    /* The restored server archives its own timeline, and the next restore follows it. */
    await_archived(restored, sell(restored));
    sales = all_sales(restored);
    cluster_stop(restored, SIGQUIT);
    restored = start_restore(store);
    await_writes(restored);
    assert_string_equal(all_sales(restored), sales);
}

static void a_day_gets_one_whole_backup(const fixture *store)
{
    cluster *shop = start_archiving(store, SMALL_SEGMENT_MIB);
    /* The server fails in mid-stream at a file that it cannot read. */
    assert_exit(cluster_shell(shop, "install -m 0 /dev/null data/base/5/unreadable", NULL), 0);
    process *failed = back_up(shop);
    assert_exit(failed, 64);
    assert_contains(process_errors(failed), "source_failed");
    assert_unpublished(store, BASE_NAME);

    assert_exit(cluster_shell(shop, "rm -f data/base/5/unreadable", NULL), 0);
    assert_exit(back_up(shop), 0);
    sell(shop);
    assert_exit(back_up(shop), 0);
    assert_int_equal(store_count_versions(store, BASE_NAME), 1);
}

typedef struct archive {
    const char *sales;
    const char *last_file; /* The backup is consistent without it. */
} archive;

static archive archive_and_crash(const fixture *store)
{
    cluster *shop = start_archiving(store, SMALL_SEGMENT_MIB);
    assert_exit(back_up(shop), 0);
    sell(shop);
    archive made = {.last_file = await_archived(shop, sell(shop))};
    made.sales = all_sales(shop);
    cluster_stop(shop, SIGQUIT);
    return made;
}

typedef struct trap {
    const char *target;
    fault_kind fault;
} trap;

static fault spring(proxy *proxy, const request *request, void *context)
{
    const trap *trap = context;
    return (fault){.kind = strstr(request->target, trap->target) ? trap->fault : PASS};
}

static void set_trap(proxy *proxy, const char *target, fault_kind fault)
{
    trap *set = allocate(sizeof *set);
    *set = (trap){target, fault};
    proxy_set_hook(proxy, spring, set);
}

static void assert_stopped_at(const cluster *restored, const char *file)
{
    check(!cluster_await(restored), "The restore was cut short\n%s",
          process_report(restored->server));
    assert_contains(process_errors(restored->server),
                    text("FATAL:  could not restore file \"%s\"", file));
}

static void an_outage_or_a_shutdown_does_not_cut_a_restore_short(const fixture *store)
{
    archive made = archive_and_crash(store);
    proxy *proxy = proxy_start(store);
    set_trap(proxy, record_name(text("wal/%s", made.last_file)), DROP_REQUEST);
    cluster *restored = start_restore(through(proxy));
    assert_stopped_at(restored, made.last_file);

    set_trap(proxy, object_of(made.last_file), DROP_REQUEST);
    cluster_start(restored);
    assert_stopped_at(restored, made.last_file);

    set_trap(proxy, object_of(made.last_file), HOLD_REQUEST);
    cluster_start(restored);
    wait_until(proxy_count_held(proxy) > 0);
    cluster_stop(restored, SIGINT);
    assert_lacks(process_errors(restored->server), "selected new timeline");

    proxy_heal(proxy);
    start(restored);
    assert_string_equal(all_sales(restored), made.sales);
}

/* `nk get` exits 1 for these, as it does for a file that was never archived. */
static void a_damaged_or_lost_file_stops_a_restore(const fixture *store)
{
    archive made = archive_and_crash(store);
    store_put(store, object_of(made.last_file), repeated('x', SMALL_SEGMENT_MIB * MIB));
    cluster *restored = start_restore(store);
    assert_stopped_at(restored, made.last_file);
    assert_contains(process_errors(restored->server), "content_lost");

    store_delete(store, object_of(made.last_file));
    cluster_start(restored);
    assert_stopped_at(restored, made.last_file);
}

static void restore_after_crash_at(const fixture *store, step step, bool has_last_file)
{
    proxy *proxy = proxy_start(store);
    cluster *shop = start_behind(proxy);
    assert_exit(back_up(shop), 0);
    await_archived(shop, sell(shop));
    const char *before = all_sales(shop);
    size_t seen = proxy_count(proxy, step);
    proxy_on(proxy, step, EVERY, (fault){.kind = SWALLOW});
    sell(shop);
    wait_until(proxy_count(proxy, step) > seen);
    const char *after = all_sales(shop);
    cluster_stop(shop, SIGQUIT);

    cluster *restored = start_restore(store);
    await_writes(restored);
    assert_string_equal(all_sales(restored), has_last_file ? after : before);
}

static void a_restore_ends_before_a_file_that_was_half_sent(const fixture *store)
{
    restore_after_crash_at(store, STEP_PART, false);
}

static void a_restore_finishes_the_commit_that_the_server_died_in(const fixture *store)
{
    restore_after_crash_at(store, STEP_COMPLETE, true);
}

/* The outbox */

static process *add_invoice(const cluster *self, const char *id)
{
    assert_exit(cluster_shell(self, text("printf 'invoice %s' >draft", id), NULL), 0);
    return cluster_shell(self, recipe(self->store, "An outbox", 0),
                         WORDS("file=draft", text("id=%s", id)));
}

static process *start_relay(const cluster *self)
{
    return cluster_shell(self, recipe(self->store, "An outbox", 1), NULL);
}

static void an_outbox_publishes_what_was_saved_and_nothing_else(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    cluster *shop = cluster_create(through(proxy));
    cluster_init(shop, SMALL_SEGMENT_MIB, "");
    start(shop);
    cluster_query(shop, "CREATE TABLE invoices (id int CHECK (id <> 13));"
                        "CREATE TABLE outbox (key text PRIMARY KEY)");
    assert_exit(add_invoice(shop, "12"), 0);
    assert_exit(add_invoice(shop, "13"), 3);
    assert_exit(add_invoice(shop, "14"), 0);
    assert_int_equal(store_count_versions(store, "12.pdf"), 0);

    proxy_on(proxy, STEP_COMPLETE, EVERY, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    assert_exit(start_relay(shop), 76);
    assert_string_equal(cluster_query(shop, "SELECT count(*) FROM outbox"), "2");

    proxy_heal(proxy);
    process *twins[] = {start_relay(shop), start_relay(shop)};
    assert_exit(twins[0], 0);
    assert_exit(twins[1], 0);
    assert_string_equal(cluster_query(shop, "SELECT count(*) FROM outbox"), "0");
    assert_published_once(store, "12.pdf", file_with("invoice 12"));
    assert_published_once(store, "14.pdf", file_with("invoice 14"));
    assert_exit(start_on(store, WORDS("abort", "--key", "invoice/13"), NULL), 0);
    assert_unpublished(store, "13.pdf");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_file_that_is_archived_twice_is_stored_once),
        ON_S3(a_second_cluster_cannot_replace_a_file),
        ON_S3(a_file_is_kept_until_its_outcome_is_known),
        ON_S3(a_signal_or_a_crash_only_delays_a_file),
        ON_S3(a_restore_has_every_archived_row),
        ON_S3(a_day_gets_one_whole_backup),
        ON_S3(an_outage_or_a_shutdown_does_not_cut_a_restore_short),
        FIXTURE_TEST(a_damaged_or_lost_file_stops_a_restore, S3_UNVERSIONED, " (S3)"),
        ON_S3(a_restore_ends_before_a_file_that_was_half_sent),
        ON_S3(a_restore_finishes_the_commit_that_the_server_died_in),
        ON_S3(an_outbox_publishes_what_was_saved_and_nothing_else),
    };
    return RUN_TESTS(tests, argv);
}
