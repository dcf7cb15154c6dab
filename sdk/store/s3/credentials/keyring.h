/* A store's current credentials, which all its calls share. For the loop's thread, once open. */
#pragma once

#include "base/list.h"
#include "store/s3/credentials/fetch.h"

typedef struct nk_keyring {
    nk_fetch search; /* How each one begins. */
    bool fixed;      /* Given as options or in the environment, so never renewed. */

    nk_credentials current;
    unsigned edition; /* Changes with them. */
    bool rejected;
    time_t margin; /* How long before their expiry they are renewed. */
    nk_millis resting_until;

    bool renewing;
    nk_link waiters;
} nk_keyring;

/* Fills in a zeroed `keyring`, which has to be cleared after a failure too. No I/O. */
nk_error *nk_keyring_open(nk_keyring *keyring, const nk_s3_options *options,
                          const nk_s3_config *config, nk_clock *clock);
void nk_keyring_clear(nk_keyring *keyring);

/* Whether to sign with `current` now. If not, run nk_keyring_job first. */
bool nk_keyring_is_ready(const nk_keyring *keyring, const nk_job *job);
/* It fails with store_unreachable if a later try may do better. */
nk_job *nk_keyring_job(nk_keyring *keyring);
/* The store has turned that edition down. Returns whether another can be had. */
bool nk_keyring_reject(nk_keyring *keyring, unsigned edition);
