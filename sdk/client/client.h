#pragma once

#include "client/mailbox.h"
#include "protocol/ask.h"
#include "runtime/loop.h"

#include <sys/types.h>

struct nk_client {
    pid_t process;
    nk_loop *loop;
    nk_backend backend; /* Only its store is for other threads than the loop's. */
    nk_mailbox mailbox;
    nk_duration cleanup_deadline;
    atomic_bool closing;
    uint64_t max_operations;
    _Atomic uint64_t operations; /* That have no result yet. */
    nk_hooks callers_hooks;
    nk_op *reaper; /* May be NULL. */
};

/* Whether this is a child of the process that opened a client. It has none of the threads, may have
 * their locks as they were held, and shares the descriptors, so it must touch nothing. */
bool nk_is_inherited(pid_t opener);
/* The same, as an error. */
nk_error *nk_check_not_inherited(pid_t opener);

/* False on a client's own threads, where a wait could be for ever. */
bool nk_may_wait(void);
/* The same, as an error that names the call. */
nk_error *nk_check_may_wait(const char *call);
