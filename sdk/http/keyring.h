/* A store's credentials, which all its requests share, and the store's clock, by which they expire
 * and sign. For the loop's thread. */
#pragma once

#include "http/exchange.h"
#include "runtime/gate.h"

#include <time.h>

typedef struct nk_clock {
    time_t offset; /* From this machine's. */
} nk_clock;

time_t nk_clock_now(const nk_clock *clock, const nk_job *job);
/* With a reply's Date. False if that is -1. */
bool nk_clock_agrees(nk_clock used, const nk_job *job, time_t date);
/* Sets `clock` by a reply's Date, if that is far from `used`, by which the request was signed.
 * Says whether it did. */
bool nk_clock_correct(nk_clock *clock, nk_clock used, const nk_job *job, const nk_exchange *reply);

/* Each may be NULL, and none has a control character. */
typedef struct nk_credentials {
    char *key_id, *secret, *token;
    time_t expires_at; /* 0 for never. */
} nk_credentials;

/* Wipes them. */
void nk_credentials_clear(nk_credentials *credentials);

enum {
    NK_SOURCE_NAME_SIZE = 256,
    /* Away from its cloud, a metadata service does not answer. The error should not be long in
     * coming. */
    NK_PROBE_LIMIT_MS = 1000,
};

/* One search for credentials, which may ask several sources in turn. */
typedef struct nk_fetch {
    const void *config; /* The keyring's. */
    nk_clock *clock;
    const char *renews; /* The source in which an earlier search has found credentials, or NULL. */

    nk_credentials found;
    char source[NK_SOURCE_NAME_SIZE]; /* Where they come from, for people. */
    nk_exchange exchange;
    nk_text token; /* What the current source shows its server. */
} nk_fetch;

/* Reads `token` from a file, without its last line break. Blocks. */
nk_error *nk_fetch_read_token(nk_fetch *fetch, const char *path);
/* Begins an exchange with a service of this machine or its host, for which no proxy is asked. */
void nk_fetch_begin_local(nk_fetch *fetch, const char *method, const char *ca_bundle);
nk_error *nk_fetch_add_token(nk_fetch *fetch, const char *header, const char *token);
/* Waits for the exchange, or fails with `error` if there is one. */
NK_MUST_USE nk_next nk_fetch_send_unless(nk_job *job, nk_fetch *fetch, nk_error *error,
                                         nk_step *then);
/* NULL if the exchange ended in a 200. */
nk_error *nk_fetch_failure(const nk_fetch *fetch);

typedef struct nk_keyring {
    /* A job that fills in `found`, or fails: with NK_ACTION_RETRY if a later try may do
     * better. NULL if `current` is fixed. */
    nk_job *(*search)(nk_fetch *fetch);
    const void *config;
    nk_clock clock;

    nk_credentials current;
    char source[NK_SOURCE_NAME_SIZE];
    unsigned edition; /* How often they have been renewed. */
    bool rejected;
    time_t margin;           /* How long before their expiry they are renewed. */
    nk_millis resting_until; /* Before which their expiry starts no search. */

    nk_gate turn; /* To search. */
    unsigned searches;
    nk_error *failure; /* Of the last one. */
} nk_keyring;

/* A zeroed keyring holds fixed credentials. This makes it one that searches for them. */
void nk_keyring_init(nk_keyring *keyring, nk_job *(*search)(nk_fetch *fetch), const void *config);
void nk_keyring_clear(nk_keyring *keyring);

/* Whether to sign with `current` now. If not, run nk_keyring_job first. */
bool nk_keyring_is_ready(const nk_keyring *keyring, const nk_job *job);
nk_job *nk_keyring_job(nk_keyring *keyring);
/* The store has turned that edition down. Returns whether another can be had. */
bool nk_keyring_reject(nk_keyring *keyring, unsigned edition);
