/* Records: the small files of the ledger.
 *
 * A swap takes the record's lock, compares its ETag, which is the SHA-256 of its text, writes and
 * syncs a draft, and renames that into place. So a read needs no lock, and a writer that dies
 * leaves the old record or the new one.
 *
 * Staged parts go only after a swap has given them up, so a full volume must not stop that swap.
 * A file beside the drafts holds room in reserve, and lends it to a swap that replaces a record. */
#include "store/dir/verbs.h"

#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define RESERVE "reserve"

enum {
    RESERVE_MARGIN = 64 * 1024, /* Beyond the largest record. */
    RESERVE_STEP = 4096,
    MAX_FAILED_LOANS = 32, /* With the pauses for a lock, under a second. */
};

static nk_millis age_of(const struct stat *status)
{
    struct timespec written = status->st_mtim;
    /* Files are stamped by the coarse clock, so the fine one would overstate the age. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (written.tv_sec < 0 || written.tv_sec > now.tv_sec)
        return 0;
    if (nk_is_whole_seconds(status->st_ctim))
        written.tv_sec++; /* It may have been at the very end of that second. */
    int64_t nanoseconds =
        (int64_t)(now.tv_sec - written.tv_sec) * 1000000000 + (now.tv_nsec - written.tv_nsec);
    return NK_MAX(nanoseconds / 1000000, 0);
}

/* Gives `found` a body, an ETag and an age, if the record exists. */
static nk_error *load(const nk_place *record, nk_stored_record *found)
{
    NK_SCOPED_FD int fd = -1;
    nk_error *error = nk_place_open_file(record, O_RDONLY, &fd);
    if (fd < 0)
        return error;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return nk_place_error(record, errno, "examine");
    if (status.st_size > NK_JSON_MAX_SIZE)
        return nk_place_obstacle(record, "is too large to be a record: the limit is 16 MiB");

    size_t size = (size_t)status.st_size;
    found->age = age_of(&status);
    found->body = nk_alloc(size + 1);
    found->etag = nk_alloc(NK_SHA256_HEX_SIZE);
    if (!found->body || !found->etag)
        return nk_no_memory();
    error = nk_place_read(record, fd, 0, found->body, size);
    if (!error && strlen(found->body) != size)
        return nk_place_obstacle(record, "holds a NUL byte");
    return error || nk_sha256_hex(found->body, size, found->etag) ? error : nk_no_memory();
}

/* A record can be read before its writer has synced the rename, and the writer may die first. The
 * reader is about to act on it, so it has to survive a power cut. */
static nk_error *persist_what_was_read(const nk_place *record)
{
    nk_error *error = nk_place_sync_folder(record);
    if (!nk_error_is(error, NK_REASON_STORE_UNSUPPORTED))
        return error;
    nk_error_free(error); /* Read-only media have no fsync, and need none. */
    return NULL;
}

nk_error *nk_dir_read(nk_dir_call *work)
{
    nk_reply *reply = &work->call->reply;
    NK_SCOPED_PLACE(record);
    nk_error *error = nk_place_open(&record, work->tree, work->call->name, NK_WALK_ONLY);
    if (!error)
        error = load(&record, &reply->record);
    if (!error && reply->record.body)
        error = persist_what_was_read(&record);
    return error ? error : nk_dir_answer(work, reply->record.body ? NK_OK : NK_MISSING);
}

static nk_error *write_draft(const nk_place *draft, const char *body)
{
    /* Never truncated: after a power cut, a leftover could be a second link to a record. */
    if (unlinkat(draft->folder, draft->leaf, 0) != 0 && errno != ENOENT)
        return nk_place_error(draft, errno, "delete");
    NK_SCOPED_FD int fd = -1;
    nk_error *error = nk_place_open_file(draft, O_WRONLY | O_CREAT | O_EXCL, &fd);
    if (error)
        return error;
    nk_place_share(draft, fd);
    error = nk_place_write(draft, fd, 0, body, strlen(body));
    return error || fsync(fd) == 0 ? error : nk_place_error(draft, errno, "sync");
}

static nk_error *install_draft(nk_dir_call *work, const nk_place *draft, const nk_place *record)
{
    nk_error *error = write_draft(draft, work->call->swap.body);
    return error ? error : nk_dir_install(work, draft, record, work->call->swap.if_match);
}

/* The reserve. Whoever deletes it holds the lock of its folder until it is back. */

/* -1 if there is no reserve. */
static off_t reserved_room(int folder)
{
    struct stat status;
    bool exists = fstatat(folder, RESERVE, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return exists ? NK_MIN(status.st_size, status.st_blocks * S_BLKSIZE) : -1;
}

/* Takes as much of `size` as there is. */
static void make_reserve(int folder, off_t size)
{
    NK_SCOPED_FD int fd = openat(folder, RESERVE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    for (off_t taken = 0; fd >= 0 && taken < size; taken += RESERVE_STEP)
        if (posix_fallocate(fd, taken, RESERVE_STEP) != 0)
            return;
}

static void keep_reserve(int folder, size_t record_size)
{
    off_t room = reserved_room(folder);
    off_t size = (off_t)record_size + RESERVE_MARGIN;
    if (room >= size || flock(folder, LOCK_EX | LOCK_NB) != 0)
        return;
    if (room >= 0)
        unlinkat(folder, RESERVE, 0); /* Never extended: it may be another user's, or a link. */
    make_reserve(folder, size);
    flock(folder, LOCK_UN);
}

static nk_error *reserve_is_in_use(const nk_dir_call *work)
{
    return nk_errorf(NK_REASON_CONTENDED, "%s is full, and another holds its reserve",
                     work->tree->path);
}

/* The old record's room refills the reserve. A new record would only use it up. */
static nk_error *install_from_reserve(nk_dir_call *work, const nk_place *draft,
                                      const nk_place *record)
{
    if (flock(draft->folder, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? reserve_is_in_use(work)
                                    : nk_place_error(draft, errno, "lock the folder of");
    off_t size = reserved_room(draft->folder);
    unlinkat(draft->folder, RESERVE, 0);
    nk_error *error = install_draft(work, draft, record);
    if (error)
        unlinkat(draft->folder, draft->leaf, 0);
    make_reserve(draft->folder, size);
    flock(draft->folder, LOCK_UN);
    /* Another swap may have taken the room as it came free, and soon gives it back. */
    bool may_be_taken = nk_error_is(error, NK_REASON_STAGING_FULL) && !work->in_doubt;
    if (!may_be_taken || ++work->failed_loans > MAX_FAILED_LOANS)
        return error;
    nk_error_free(error);
    return reserve_is_in_use(work);
}

static nk_error *replace(nk_dir_call *work, const nk_lock *lock, const nk_place *record)
{
    const char *body = work->call->swap.body;
    char etag[NK_SHA256_HEX_SIZE];
    if (!nk_sha256_hex(body, strlen(body), etag))
        return nk_no_memory();

    /* One draft to a lock, so what killed writers leave behind does not pile up. */
    char path[sizeof lock->path + sizeof ".new"];
    snprintf(path, sizeof path, "%s.new", lock->path);
    NK_SCOPED_PLACE(draft);
    nk_error *error = nk_place_open(&draft, work->tree, path, NK_WALK_AND_MAKE);
    if (error)
        return error;
    error = install_draft(work, &draft, record);
    if (nk_error_is(error, NK_REASON_STAGING_FULL) && work->call->swap.if_match &&
        !work->in_doubt) {
        nk_error_free(error);
        error = install_from_reserve(work, &draft, record);
    }
    if (error || work->call->reply.answer != NK_OK)
        return error;
    keep_reserve(draft.folder, strlen(body));
    return nk_dir_succeed(work, &work->call->reply.record.etag, etag);
}

nk_error *nk_dir_swap(nk_dir_call *work)
{
    const nk_call *call = work->call;
    if (strlen(call->swap.body) > NK_JSON_MAX_SIZE)
        return nk_errorf(NK_REASON_STORE_UNSUPPORTED, "%s/%s would be too large to read back",
                         work->tree->path, call->name);
    NK_SCOPED_LOCK(lock);
    NK_SCOPED_PLACE(record);
    /* The way to a record that exists was synced before the record was created. */
    nk_walk walk = call->swap.if_match ? NK_WALK_ONLY : NK_WALK_AND_PERSIST;
    nk_stored_record current = {0};
    nk_error *error = nk_lock_take(&lock, work->tree, call->name);
    if (!error)
        error = nk_place_open(&record, work->tree, call->name, walk);
    if (!error)
        error = load(&record, &current);
    bool holds =
        !error && nk_condition_holds((nk_condition){.if_match = call->swap.if_match}, current.etag);
    nk_free(current.body);
    nk_free(current.etag);
    if (error)
        return error;
    return holds ? replace(work, &lock, &record) : nk_dir_answer(work, NK_CONDITION_FAILED);
}

/* The change time, because the rename that installs a record sets it, and so does a copy. */
static nk_millis written_at(DIR *records, const char *name)
{
    struct stat status;
    bool known = fstatat(dirfd(records), name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return known ? nk_in_milliseconds(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) : 0;
}

/* The cursor is the folder's own position, which Linux keeps valid from one opening to the next. */
nk_error *nk_dir_list_records(nk_dir_call *work)
{
    nk_page *page = &work->call->reply.page;
    page->listed_at = nk_dir_now();

    NK_SCOPED_PLACE(folder);
    NK_SCOPED_LISTING DIR *records = NULL;
    nk_error *error = nk_place_open(&folder, work->tree, work->call->name, NK_WALK_ONLY);
    if (!error)
        error = nk_place_list(&folder, &records);
    if (!records)
        return error ? error : nk_dir_answer(work, NK_OK);
    if (work->call->list.cursor)
        seekdir(records, strtol(work->call->list.cursor, NULL, 10));
    for (const char *name; (name = nk_place_next(&folder, records, &error));) {
        if (*name != '.' && !nk_page_add(page, name, written_at(records, name)))
            return nk_no_memory();
        if (page->count == NK_PAGE_SIZE) {
            char position[sizeof "-9223372036854775808"];
            snprintf(position, sizeof position, "%ld", telldir(records));
            return nk_dir_succeed(work, &page->next, position);
        }
    }
    return error ? error : nk_dir_answer(work, NK_OK);
}
