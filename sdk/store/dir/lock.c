#include "store/dir/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

nk_error *nk_lock_take(nk_lock *lock, nk_dir_call *work)
{
    const char *name = work->call->name;
    char hash[NK_SHA256_HEX_SIZE];
    if (!nk_sha256_hex(name, strlen(name), hash))
        return nk_no_memory();
    snprintf(lock->path, sizeof lock->path, NK_PRIVATE_FOLDER "/locks/%.2s", hash);

    NK_SCOPED_PLACE(place);
    nk_error *error = nk_place_open(&place, work->tree, lock->path, NK_WALK_AND_MAKE);
    /* Read-only, so that one user can lock a file that another made. */
    if (!error)
        error = nk_place_open_file(&place, O_RDONLY | O_CREAT, &lock->fd);
    if (error || flock(lock->fd, LOCK_EX | LOCK_NB) == 0)
        return error;
    work->locked_out = errno == EWOULDBLOCK;
    return nk_place_error(&place, errno, work->locked_out ? "get a turn at the lock" : "lock");
}

void nk_lock_release(nk_lock *lock)
{
    /* Closing is not enough: a child that the application forked shares the descriptor. */
    if (lock->fd >= 0)
        flock(lock->fd, LOCK_UN);
    nk_fd_close(&lock->fd);
}
