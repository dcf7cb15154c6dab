/* A queue for any thread, with a descriptor that is readable while it is not empty. */
#pragma once

#include "base/list.h"
#include <nk/nk.h>

#include <pthread.h>

typedef struct nk_mailbox {
    int fd;
    pthread_mutex_t lock;
    nk_link queue;
} nk_mailbox;

/* Call nk_mailbox_close whatever the result. */
nk_error *nk_mailbox_open(nk_mailbox *mailbox);
void nk_mailbox_close(nk_mailbox *mailbox);

/* Does nothing to a link that is queued already. */
void nk_mailbox_put(nk_mailbox *mailbox, nk_link *link);
void nk_mailbox_withdraw(nk_mailbox *mailbox, nk_link *link);
/* NULL if it is empty. */
nk_link *nk_mailbox_take(nk_mailbox *mailbox);
