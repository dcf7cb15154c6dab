/* How a running upload or reconcile speaks to whoever waits for it. */
#pragma once

#include <nk/nk.h>

typedef struct nk_listener nk_listener;

struct nk_listener {
    void (*progress)(nk_listener *listener, nk_phase phase, uint64_t done, uint64_t total);
    /* The caller need not wait for what remains. This cancels the job, and takes `cause`, which is
     * NULL if the evidence speaks for itself. */
    void (*conclude)(nk_listener *listener, nk_error *cause);
    /* The work has left the caller's code, so a conclusion that waited for that can come now. */
    void (*resume)(nk_listener *listener);
};
