#pragma once

#include "client/mailbox.h"
#include "protocol/ask.h"
#include "runtime/loop.h"

struct nk_client {
    nk_loop *loop;
    nk_backend backend; /* Only its store is for other threads than the loop's. */
    nk_mailbox mailbox;
    nk_duration cleanup_deadline;
    atomic_bool closing;
};

/* An error if this thread is a client's own, where `call` would wait for ever. */
nk_error *nk_check_may_wait(const char *call);
