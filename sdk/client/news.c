#include "client/news.h"

static void tell(const nk_news *news, nk_event event)
{
    event.key = news->key;
    event.duration = nk_loop_now(news->loop) - news->began;
    nk_monitor_log(news->monitor, &event);
}

void nk_news_begin(nk_news *news)
{
    news->began = nk_loop_now(news->loop);
    if (news->key)
        news->monitor->incomplete_operations++;
}

void nk_news_phase(nk_news *news, nk_phase phase)
{
    static const char *const names[] = {
        [NK_PHASE_WAITING] = "waiting",       [NK_PHASE_COMPARING] = "comparing",
        [NK_PHASE_STAGING] = "staging",       [NK_PHASE_STAGED] = "staged",
        [NK_PHASE_COMMITTING] = "committing",
    };
    if (news->key && phase != news->phase)
        tell(news, (nk_event){NK_EVENT_PHASE, .step = names[phase]});
    news->phase = phase;
}

void nk_news_result(nk_news *news, const nk_error *error, const nk_receipt *receipt)
{
    if (!news->key)
        return;
    nk_monitor *monitor = news->monitor;
    monitor->incomplete_operations--;
    if (error && nk_error_kind(error) == NK_OUTCOME_UNKNOWN)
        monitor->unknown_outcomes++;
    else if (receipt && nk_receipt_replayed(receipt))
        monitor->replays++;
    else if (receipt)
        monitor->commits++;
    tell(news, (nk_event){NK_EVENT_RESULT, .outcome = error ? nk_error_reason(error) : "ok",
                          .error = error});
}
