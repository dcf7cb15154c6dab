/* The lock on a name, among all threads and processes. The kernel frees it when its holder dies. */
#pragma once

#include "store/dir/verbs.h"

typedef struct nk_lock {
    int fd;
    char path[sizeof NK_PRIVATE_FOLDER "/locks/xx"];
} nk_lock;

/* Declares a lock that is released at the end of its scope. */
#define NK_SCOPED_LOCK(name) __attribute__((cleanup(nk_lock_release))) nk_lock name = {.fd = -1}

/* Locks the call's name. Never waits: if the lock is held, it fails and sets `locked_out`. */
nk_error *nk_lock_take(nk_lock *lock, nk_dir_call *work);
void nk_lock_release(nk_lock *lock);
