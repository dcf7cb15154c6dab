/* What a client counts and logs. The loop writes, and any thread may take a snapshot. */
#pragma once

#include "base/list.h"
#include "store/store.h"
#include <nk/operate.h>

typedef struct nk_monitor {
    void (*on_log)(void *context, const nk_event *event);
    void *context;

    /* As in nk_metrics. */
    _Atomic uint64_t incomplete_operations, parked_cleanups, reaper_backlog;
    _Atomic uint64_t commits, replays, unknown_outcomes;
    _Atomic uint64_t requests, retries, abort_attempts, bytes_sent;
    _Atomic uint64_t background_errors, reaper_passes;

    nk_link claims; /* The oldest is first. */
    _Atomic nk_millis oldest_claim;
} nk_monitor;

/* A zeroed one is not counted. */
typedef struct nk_claim_time {
    nk_monitor *monitor;
    nk_link link;
    nk_millis at;
} nk_claim_time;

void nk_monitor_init(nk_monitor *monitor);
void nk_monitor_snapshot(const nk_monitor *monitor, nk_millis now, nk_metrics *metrics);
void nk_monitor_log(const nk_monitor *monitor, const nk_event *event);

/* For an attempt at `call` that has ended. `event` says what the call itself cannot. */
void nk_monitor_request(nk_monitor *monitor, const nk_call *call, nk_event event);

void nk_monitor_claim(nk_monitor *monitor, nk_claim_time *claim, nk_millis now);
void nk_monitor_unclaim(nk_claim_time *claim);
