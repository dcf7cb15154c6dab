/* PostgreSQL refuses to run as root, so root runs it as nobody. That user may be shut out of the
 * checkout, so each cluster has copies of the programs in a folder under /tmp. */
#include "cluster.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The user's own PG variables could lead to another server, so only these are passed on. */
static words inherited_settings(void)
{
    words kept = NULL;
    for (char **setting = environ; *setting; setting++)
        if (strstr(*setting, "AWS_") == *setting || strstr(*setting, "SAN_OPTIONS="))
            kept = concatenate(kept, WORDS(*setting));
    return kept;
}

process *cluster_shell(const cluster *self, const char *script, words settings)
{
    const char *home = self->home;
    words command = WORDS("setpriv", "--pdeathsig=QUIT");
    if (geteuid() == 0)
        command =
            concatenate(command, WORDS("--reuid=nobody", "--regid=nogroup", "--clear-groups"));
    command = concatenate(command, WORDS("env", "--ignore-environment", "--chdir", home));
    command = concatenate(concatenate(command, inherited_settings()), settings);
    return process_start(
        concatenate(command,
                    WORDS(endpoint_setting(self->store), "AWS_MAX_ATTEMPTS=2",
                          text("HOME=%s", home), text("PATH=%s/bin:/usr/bin:/bin", home),
                          text("LD_LIBRARY_PATH=%s/bin", home), text("PGDATA=%s/data", home),
                          text("PGHOST=%s", home), "PGDATABASE=postgres", "bash", "-c", script)),
        NULL);
}

static void remove_home(void *home)
{
    process_wait(process_start(WORDS("rm", "-rf", home), NULL));
}

cluster *cluster_create(const fixture *store)
{
    const char *unpacked = setting_or_skip("NK_TEST_POSTGRESQL");
    char *home = mkdtemp(text("/tmp/nk-postgresql.XXXXXX"));
    require(home);
    cluster *self = allocate(sizeof *self);
    *self = (cluster){store, .home = defer(remove_home, home)};
    assert_exit(start_shell(store,
                            "set -e; cd \"$1\"; mkdir bin; cp -R \"$2/usr\" .\n"
                            "ln -s \"$1\"/usr/lib/postgresql/*/bin/* bin\n"
                            "cp \"$3/nk\" \"$3/libnk.so.0\" bin\n"
                            "((EUID)) || chown -hR nobody: .",
                            WORDS(home, unpacked, NK_COMMAND_FOLDER)),
                0);
    return self;
}

void cluster_init(const cluster *self, unsigned segment_mib, const char *settings)
{
    assert_exit(cluster_shell(self,
                              text("initdb --no-sync --no-locale --auth=trust --wal-segsize=%u &&"
                                   "echo \"$settings\" >>data/postgresql.conf",
                                   segment_mib),
                              WORDS(text("settings=%s", settings))),
                0);
}

/* Unlike SIGKILL, this ends the server's children too. */
static void quit(void *server)
{
    if (!process_has_ended(server))
        process_signal(server, SIGQUIT);
    process_wait(server);
}

void cluster_start(cluster *self)
{
    const char *command = "exec postgres -h '' -k \"$PGHOST\" -c fsync=off -c shared_buffers=8MB";
    self->server = defer(quit, cluster_shell(self, command, NULL));
}

static process *start_query(const cluster *self, const char *statements)
{
    return cluster_shell(self, "exec psql -qAt -v ON_ERROR_STOP=1 <<<\"$statements\"",
                         WORDS(text("statements=%s", statements)));
}

static bool accepts_writes(const cluster *self)
{
    process *query = start_query(self, "SELECT pg_is_in_recovery()");
    if (process_wait(query) == 0 && equal(process_output(query), "f\n"))
        return true;
    sleep_ms(50);
    return false;
}

bool cluster_await(const cluster *self)
{
    for (int64_t limit = clock_ms() + PATIENCE_MS; !process_has_ended(self->server);) {
        if (accepts_writes(self))
            return true;
        check(clock_ms() < limit, "The server is stuck\n%s", process_report(self->server));
    }
    return false;
}

void cluster_stop(const cluster *self, int signal_number)
{
    process_signal(self->server, signal_number);
    process_wait(self->server);
}

const char *cluster_query(const cluster *self, const char *statements)
{
    process *query = start_query(self, statements);
    assert_exit(query, 0);
    const char *rows = process_output(query);
    return text("%.*s", *rows ? (int)strlen(rows) - 1 : 0, rows);
}
