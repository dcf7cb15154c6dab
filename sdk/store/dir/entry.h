/* Reaching a path without ever leaving the store's directory. Everything here blocks. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <sys/stat.h>

#define NK_PRIVATE_FOLDER ".nk"

typedef struct nk_tree {
    int fd;
    char *path;
    atomic_int sync_failure; /* The errno of a folder's failed fsync, or 0. */
} nk_tree;

/* A path, and the open folder that holds its last segment. The file itself need not exist. */
typedef struct nk_entry {
    nk_tree *tree;
    const char *path, *leaf;
    int folder;
    bool reached; /* If not, `folder` is the deepest one on the way that exists. */
} nk_entry;

typedef enum nk_walk {
    NK_WALK_ONLY,
    NK_WALK_AND_MAKE,
    /* Also syncs the way, whoever made it: its maker may have been killed before it could. */
    NK_WALK_AND_PERSIST,
} nk_walk;

/* Marks a descriptor that is closed at the end of its scope. */
#define NK_SCOPED_FD __attribute__((cleanup(nk_fd_close)))
/* Declares an entry that is. */
#define NK_SCOPED_ENTRY(name)                                                                      \
    __attribute__((cleanup(nk_entry_close))) nk_entry name = {.folder = -1}

void nk_fd_close(int *fd);
void nk_entry_close(nk_entry *entry);

/* Refuses a path that could lead outside, or into a private folder. No I/O. */
nk_error *nk_check_path(const char *path);

/* Follows no symbolic link and crosses no mount. `path` has passed nk_check_path, but for a leading
 * private folder, and outlives the entry. */
nk_error *nk_entry_open(nk_entry *entry, nk_tree *tree, const char *path, nk_walk walk);

/* These two refuse all but a regular file. If there is none, `stx_mode` is 0 and `*fd` is -1. */
nk_error *nk_entry_stat(const nk_entry *entry, struct statx *status);
nk_error *nk_entry_open_file(const nk_entry *entry, int flags, int *fd);

/* Refuses an entry that this process could not create. */
nk_error *nk_entry_check_writable(const nk_entry *entry);
nk_error *nk_entry_write(const nk_entry *entry, int fd, uint64_t offset, const void *bytes,
                         size_t length);
nk_error *nk_entry_sync_folder(const nk_entry *entry);
/* Deletes a folder and the files in it, if it exists. */
nk_error *nk_entry_delete_folder(const nk_entry *entry);

/* "cannot <action> <path>: <cause>", with the reason that fits `errno_value`. */
nk_error *nk_entry_error(const nk_entry *entry, int errno_value, const char *action);
/* "<path> <complaint>", for something that should not be there. */
nk_error *nk_entry_obstacle(const nk_entry *entry, const char *complaint);
