/* The time by the store's clock, which judges signatures and the expiry of credentials. */
#pragma once

#include "http/exchange.h"

#include <time.h>

typedef struct nk_clock {
    time_t offset; /* From this machine's. */
} nk_clock;

time_t nk_clock_now(const nk_clock *clock, const nk_job *job);
/* Sets `clock` by a reply's Date, if that is far from `used`, by which the request was signed.
 * Says whether it did. */
bool nk_clock_correct(nk_clock *clock, nk_clock used, const nk_job *job, const nk_exchange *reply);

/* A header that holds a date, in seconds since 1970. Otherwise -1. */
time_t nk_header_time(const nk_exchange *reply, const char *name);
