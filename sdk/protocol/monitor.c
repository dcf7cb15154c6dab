#include "protocol/monitor.h"

#include "base/memory.h"

#define NO_CLAIM NK_FOREVER

void nk_monitor_init(nk_monitor *monitor)
{
    nk_list_init(&monitor->claims);
    monitor->oldest_claim = NO_CLAIM;
}

void nk_monitor_snapshot(const nk_monitor *monitor, nk_millis now, nk_metrics *metrics)
{
    nk_millis staging_age = now - monitor->oldest_claim;
    *metrics = (nk_metrics){
        NK_METRICS_INIT,
        .incomplete_operations = monitor->incomplete_operations,
        .staging_age_ms = (uint64_t)NK_MAX(staging_age, 0),
        .parked_cleanups = monitor->parked_cleanups,
        .reaper_backlog = monitor->reaper_backlog,
        .commits = monitor->commits,
        .replays = monitor->replays,
        .unknown_outcomes = monitor->unknown_outcomes,
        .requests = monitor->requests,
        .retries = monitor->retries,
        .abort_attempts = monitor->abort_attempts,
        .bytes_sent = monitor->bytes_sent,
        .background_errors = monitor->background_errors,
        .reaper_passes = monitor->reaper_passes,
    };
}

void nk_monitor_log(const nk_monitor *monitor, const nk_event *event)
{
    if (monitor->on_log)
        monitor->on_log(monitor->context, event);
}

void nk_monitor_request(nk_monitor *monitor, const nk_call *call, nk_event event)
{
    static const char *const answers[] = {
        [NK_TRANSIENT] = "unanswered",
        [NK_REFUSED] = "refused",
        [NK_OK] = "ok",
        [NK_MISSING] = "missing",
        [NK_CONDITION_FAILED] = "condition_failed",
        [NK_BAD_PART] = "bad_part",
    };
    const nk_reply *reply = &call->reply;
    monitor->requests++;
    if (call->verb == NK_ABORT)
        monitor->abort_attempts++;
    if ((call->verb == NK_SEND_PART || call->verb == NK_PUT) && reply->answer == NK_OK)
        monitor->bytes_sent += call->span.length;

    event.type = NK_EVENT_REQUEST;
    event.name = call->name;
    event.part = call->part_number;
    event.error = reply->error;
    event.outcome = reply->error ? nk_error_reason(reply->error) : answers[reply->answer];
    event.status = reply->status;
    event.request_id = reply->request_id[0] ? reply->request_id : NULL;
    nk_monitor_log(monitor, &event);
}

static void find_oldest_claim(nk_monitor *monitor)
{
    const nk_link *claims = &monitor->claims;
    monitor->oldest_claim =
        nk_list_empty(claims) ? NO_CLAIM : NK_CONTAINER(claims->next, nk_claim_time, link)->at;
}

void nk_monitor_claim(nk_monitor *monitor, nk_claim_time *claim, nk_millis now)
{
    *claim = (nk_claim_time){monitor, .at = now};
    nk_list_append(&monitor->claims, &claim->link);
    find_oldest_claim(monitor);
}

void nk_monitor_unclaim(nk_claim_time *claim)
{
    if (!nk_linked(&claim->link))
        return;
    nk_unlink(&claim->link);
    find_oldest_claim(claim->monitor);
}
