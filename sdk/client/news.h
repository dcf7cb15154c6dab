/* What the log and the metrics hear of an operation on a key. For the loop's thread. */
#pragma once

#include "protocol/monitor.h"
#include "runtime/loop.h"

typedef struct nk_news {
    nk_monitor *monitor;
    nk_loop *loop;
    const char *key; /* Without one, these calls do nothing. It lasts until the result. */
    nk_millis began;
    nk_phase phase;
} nk_news;

void nk_news_begin(nk_news *news);
void nk_news_phase(nk_news *news, nk_phase phase);
/* Either may be NULL. Only an upload has a receipt. */
void nk_news_result(nk_news *news, const nk_error *error, const nk_receipt *receipt);
