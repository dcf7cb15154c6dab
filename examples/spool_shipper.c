/* Ships each file in a spool directory exactly once, and deletes it only when it holds the receipt.
 * It makes one pass, and may be killed at any moment. Usage: spool_shipper STORE SPOOL
 *
 * A file's name cannot be its key, since a later file may have the same one. Nor can its content or
 * its inode, which come again too. So a file is first claimed, by a rename to .shipping/ID/NAME
 * with a new ID. That one step gives it a key which outlives a crash, and frees its name, so that
 * the delete cannot hit a successor. The key is ID, and the object is ID/NAME.
 *
 * A writer should work under a name that begins with a dot, and rename the file when it is whole.
 * One that writes in place is waited for while it has the file open, if the kernel will tell.
 * Compile with -D_GNU_SOURCE. */
#include <nk/nk.h>

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CLAIMS ".shipping"
#define ID_SIZE sizeof "20260131T235959Z-0123456789abcdef"

typedef struct shipper {
    nk_client *client;
    int spool, claims;
} shipper;

/* Returns false if something is wrong, and has then said what. */
typedef bool visitor(const shipper *self, const char *folder, const char *name);

static bool complain(const char *path)
{
    warn("%s", path);
    return false;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool for_each(const shipper *self, int parent, const char *folder, visitor *visit)
{
    struct dirent **entries;
    int count = scandirat(parent, folder, &entries, is_visible, alphasort);
    if (count < 0)
        return complain(folder);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok &= visit(self, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* Linux refuses a read lease on a file that is open for writing. It answers only the file's owner
 * or a process with CAP_LEASE. */
static bool is_being_written(int parent, const char *path)
{
    int file = openat(parent, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool busy = fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(file);
    if (busy)
        printf("%s: still being written\n", path);
    return busy;
}

static bool make_id(char id[ID_SIZE])
{
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return false;
    size_t length = strftime(id, ID_SIZE, "%Y%m%dT%H%M%SZ", gmtime(&(time_t){time(NULL)}));
    snprintf(id + length, ID_SIZE - length, "-%016" PRIx64, unique);
    return true;
}

static bool claim(const shipper *self, const char *folder, const char *name)
{
    struct stat status;
    if (fstatat(self->spool, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return complain(name);
    if (!S_ISREG(status.st_mode) || is_being_written(self->spool, name))
        return true;
    char id[ID_SIZE], path[PATH_MAX];
    if (!make_id(id) || mkdirat(self->claims, id, 0700) != 0)
        return complain(name);
    snprintf(path, sizeof path, "%s/%s", id, name);
    return renameat(self->spool, name, self->claims, path) == 0 || complain(name);
}

static bool ship(const shipper *self, const char *id, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", id, name);
    /* A writer may have opened it just before the claim. */
    if (is_being_written(self->claims, path))
        return true;
    int file = openat(self->claims, path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return complain(path);
    nk_request request = {NK_REQUEST_INIT, .key = id, .name = path,
                          .source = nk_descriptor(file, 0, NK_TO_END)};
    nk_receipt *receipt;
    nk_error *error = nk_upload(self->client, &request, &receipt);
    close(file);
    if (error) {
        /* After any error, OutcomeUnknown too, the next pass uploads it under the same key. */
        warnx("%s is kept in " CLAIMS ": %s", path, nk_error_message(error));
        nk_error_free(error);
        return false;
    }
    printf("%s: %s\n", path, nk_receipt_replayed(receipt) ? "already there" : "published");
    nk_receipt_free(receipt);
    return unlinkat(self->claims, path, 0) == 0 || complain(path);
}

/* A claim that a power cut undid would be shipped again under a new key. */
static bool make_durable(const shipper *self, const char *id)
{
    int folder = openat(self->claims, id, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return complain(id);
    bool ok =
        (fsync(folder) == 0 && fsync(self->claims) == 0 && fsync(self->spool) == 0) || complain(id);
    close(folder);
    return ok;
}

/* A claim is empty if a kill came just before its rename, or just after its delete. */
static bool settle(const shipper *self, const char *folder, const char *id)
{
    return make_durable(self, id) && for_each(self, self->claims, id, ship) &&
           (unlinkat(self->claims, id, AT_REMOVEDIR) == 0 || errno == ENOTEMPTY || complain(id));
}

static void open_spool(shipper *self, const char *path)
{
    self->spool = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->spool < 0 || (mkdirat(self->spool, CLAIMS, 0700) != 0 && errno != EEXIST))
        err(1, "%s", path);
    self->claims = openat(self->spool, CLAIMS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->claims < 0)
        err(1, "%s/" CLAIMS, path);
    /* Shippers take turns. The lock dies with its holder. */
    if (flock(self->claims, LOCK_EX) != 0)
        err(1, "cannot lock %s/" CLAIMS, path);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: spool_shipper STORE SPOOL");
    signal(SIGIO, SIG_IGN); /* It comes if a writer opens a file during is_being_written. */
    shipper self;
    open_spool(&self, argv[2]);
    nk_error *error = nk_client_open(&self.client, argv[1], NULL);
    if (error)
        errx(1, "%s", nk_error_message(error));

    bool ok = for_each(&self, self.spool, ".", claim);
    ok &= for_each(&self, self.claims, ".", settle);
    nk_error_free(nk_client_close(self.client));
    return !ok;
}
