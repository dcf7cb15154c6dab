#include "store/dir/entry.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    DELETE_PASSES = 8,
};

void nk_fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void nk_entry_close(nk_entry *entry)
{
    nk_fd_close(&entry->folder);
}

static nk_reason obstacle_reason(const nk_entry *entry)
{
    bool private = nk_starts_with(entry->path, NK_PRIVATE_FOLDER "/");
    return private ? NK_LEDGER_DAMAGED : NK_INVALID_NAME;
}

static nk_reason reason_for(const nk_entry *entry, int errno_value)
{
    switch (errno_value) {
    case ENOSPC:
    case EDQUOT:
        return NK_STAGING_FULL;
    case EACCES:
    case EPERM:
    case EROFS:
        return NK_ACCESS_DENIED;
    case EFBIG:
    case EINVAL:
    case ENOSYS:
    case EOPNOTSUPP:
    case EXDEV:
        return NK_STORE_UNSUPPORTED;
    case EILSEQ:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
        return obstacle_reason(entry);
    default:
        return NK_STORE_UNREACHABLE;
    }
}

nk_error *nk_entry_error(const nk_entry *entry, int errno_value, const char *action)
{
    return nk_system_error(reason_for(entry, errno_value), errno_value, "cannot %s %s/%s", action,
                           entry->tree->path, entry->path);
}

nk_error *nk_entry_obstacle(const nk_entry *entry, const char *complaint)
{
    return nk_errorf(obstacle_reason(entry), "%s/%s %s", entry->tree->path, entry->path, complaint);
}

static bool segment_is(const char *segment, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(segment, word, length) == 0;
}

nk_error *nk_check_path(const char *path)
{
    static const char *const forbidden[] = {"", ".", "..", NK_PRIVATE_FOLDER};
    for (const char *segment = path;; segment++) {
        size_t length = strcspn(segment, "/");
        if (length > NAME_MAX)
            return nk_errorf(NK_INVALID_NAME, "the name \"%s\" has a segment of more than %d bytes",
                             path, NAME_MAX);
        for (size_t i = 0; i < NK_COUNT(forbidden); i++)
            if (segment_is(segment, length, forbidden[i]))
                return nk_errorf(NK_INVALID_NAME, "the name \"%s\" has the segment \"%s\"", path,
                                 forbidden[i]);
        segment += length;
        if (*segment == '\0')
            return NULL;
    }
}

/* An empty name stands for `folder` itself. */
static int stat_at(int folder, const char *name, struct statx *status)
{
    return statx(folder, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, status);
}

static bool is_mount(const struct statx *status)
{
    return (status->stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

static nk_error *beyond_rename(const nk_entry *entry)
{
    return nk_errorf(NK_STORE_UNSUPPORTED, "%s/%s is on another device or mount than the store",
                     entry->tree->path, entry->path);
}

static nk_error *enter_root(nk_entry *entry, struct statx *root)
{
    entry->folder = openat(entry->tree->fd, ".", FOLDER_FLAGS);
    if (entry->folder < 0 || stat_at(entry->folder, "", root) != 0)
        return nk_entry_error(entry, errno, "reach");
    /* A deleted store must not pass for an empty one. */
    return root->stx_nlink == 0 ? nk_entry_error(entry, ENOENT, "reach") : NULL;
}

static nk_error *check_same_mount(const nk_entry *entry, const struct statx *root)
{
    struct statx status;
    if (stat_at(entry->folder, "", &status) != 0)
        return nk_entry_error(entry, errno, "reach");
    bool same_device =
        status.stx_dev_major == root->stx_dev_major && status.stx_dev_minor == root->stx_dev_minor;
    return same_device && !is_mount(&status) ? NULL : beyond_rename(entry);
}

/* Steps into the folder whose name is the first `length` bytes of the leaf. */
static nk_error *descend(nk_entry *entry, size_t length, nk_walk walk)
{
    char name[NAME_MAX + 1] = {0};
    memcpy(name, entry->leaf, NK_MIN(length, NAME_MAX));
    int child = openat(entry->folder, name, FOLDER_FLAGS);
    if (child < 0 && errno == ENOENT) {
        if (walk == NK_WALK_ONLY) {
            entry->reached = false;
            return NULL;
        }
        if (mkdirat(entry->folder, name, 0777) != 0 && errno != EEXIST)
            return nk_entry_error(entry, errno, "make a folder for");
        child = openat(entry->folder, name, FOLDER_FLAGS);
    }
    if (child < 0 && errno == ENOTDIR)
        return nk_entry_obstacle(entry, "has a file or a symbolic link in place of a folder");
    if (child < 0)
        return nk_entry_error(entry, errno, "reach");

    nk_error *error = walk == NK_WALK_AND_PERSIST ? nk_entry_sync_folder(entry) : NULL;
    close(entry->folder);
    entry->folder = child;
    entry->leaf += length + 1;
    return error;
}

nk_error *nk_entry_open(nk_entry *entry, nk_tree *tree, const char *path, nk_walk walk)
{
    nk_entry_close(entry);
    *entry = (nk_entry){.tree = tree, .path = path, .leaf = path, .reached = true};
    struct statx root = {0};
    nk_error *error = enter_root(entry, &root);
    for (const char *slash; !error && entry->reached && (slash = strchr(entry->leaf, '/'));) {
        error = descend(entry, (size_t)(slash - entry->leaf), walk);
        if (!error && entry->reached)
            error = check_same_mount(entry, &root);
    }
    return error;
}

nk_error *nk_entry_stat(const nk_entry *entry, struct statx *status)
{
    *status = (struct statx){0};
    if (!entry->reached)
        return NULL;
    if (stat_at(entry->folder, entry->leaf, status) != 0)
        return errno == ENOENT ? NULL : nk_entry_error(entry, errno, "examine");
    if (!S_ISREG(status->stx_mode))
        return nk_entry_obstacle(entry, "is not a regular file");
    return is_mount(status) ? beyond_rename(entry) : NULL;
}

nk_error *nk_entry_open_file(const nk_entry *entry, int flags, int *fd)
{
    /* Looking first, because merely opening a device can have effects. */
    struct statx status;
    nk_error *error = nk_entry_stat(entry, &status);
    *fd = -1;
    if (error || !entry->reached)
        return error;
    *fd = openat(entry->folder, entry->leaf, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    bool absent = *fd < 0 && errno == ENOENT && !(flags & O_CREAT);
    return *fd >= 0 || absent ? NULL : nk_entry_error(entry, errno, "open");
}

nk_error *nk_entry_check_writable(const nk_entry *entry)
{
    if (faccessat(entry->folder, ".", W_OK | X_OK, AT_EACCESS) != 0)
        return nk_entry_error(entry, errno, "write");
    return NULL;
}

nk_error *nk_entry_write(const nk_entry *entry, int fd, uint64_t offset, const void *bytes,
                         size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count =
            pwrite(fd, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return nk_entry_error(entry, errno, "write");
    }
    return NULL;
}

/* The kernel reports a lost write once, so a later fsync that succeeds proves nothing. A file can
 * be written anew, but a rename cannot: one failure here fails every later sync of the tree. */
nk_error *nk_entry_sync_folder(const nk_entry *entry)
{
    nk_tree *tree = entry->tree;
    if (fsync(entry->folder) != 0) {
        if (errno != EINVAL)
            atomic_store(&tree->sync_failure, errno);
        return nk_entry_error(entry, errno, "sync a folder of");
    }
    int failure = atomic_load(&tree->sync_failure);
    if (failure != 0)
        return nk_system_error(NK_STORE_UNREACHABLE, failure,
                               "%s has to be opened again, since a sync failed", tree->path);
    return NULL;
}

/* Returns 0 or an errno value. */
static int delete_files(const nk_entry *entry)
{
    int fd = openat(entry->folder, entry->leaf, FOLDER_FLAGS);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        int failure = errno;
        nk_fd_close(&fd);
        return failure;
    }
    int failure = 0;
    for (const struct dirent *file; !failure && (file = readdir(listing));) {
        bool dots = nk_same(file->d_name, ".") || nk_same(file->d_name, "..");
        if (!dots && unlinkat(fd, file->d_name, 0) != 0 && errno != ENOENT)
            failure = errno;
    }
    closedir(listing);
    return failure;
}

nk_error *nk_entry_delete_folder(const nk_entry *entry)
{
    /* Someone who has the folder open can still add a file to it. */
    int failure = entry->reached ? ENOTEMPTY : ENOENT;
    for (int pass = 0; failure == ENOTEMPTY && pass < DELETE_PASSES; pass++) {
        failure = delete_files(entry);
        if (!failure && unlinkat(entry->folder, entry->leaf, AT_REMOVEDIR) != 0)
            failure = errno;
    }
    return failure == 0 || failure == ENOENT ? NULL : nk_entry_error(entry, failure, "delete");
}
