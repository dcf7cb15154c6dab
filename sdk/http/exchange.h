/* One HTTP request and its reply, sent at most once. A redirect is a reply like any other. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"
#include "runtime/pace.h"
#include "runtime/system.h"
#include <nk/job.h>

/* What is known of a request once the exchange has ended. */
typedef enum nk_delivery {
    NK_HTTP_NOT_SENT,
    NK_HTTP_MAYBE_SENT,
    NK_HTTP_ANSWERED,
} nk_delivery;

/* The way to a server. Both strings are borrowed, and may be NULL. */
typedef struct nk_route {
    const char *ca_bundle; /* Default: the system's. */
    const char *proxy; /* Empty for none. Default: the environment's. NO_PROXY holds for both. */
} nk_route;

/* A caller's memory for an object's content, which is the body of a 2xx that has an ETag. What does
 * not fit is left unread. */
typedef struct nk_room {
    char *bytes;
    size_t size, filled;
} nk_room;

typedef struct nk_exchange {
    const char *method;
    nk_text url;
    struct curl_slist *headers;
    /* The body is one of these two. */
    const char *text;
    nk_span span;
    /* How long a cancelled exchange still waits for the reply to a request that was sent whole. */
    nk_duration linger;
    nk_route route;
    /* How long no byte may move, either way. Default: 30 s. */
    nk_duration stall_limit;
    nk_duration connect_limit; /* Default: 10 s. */
    nk_pace *pace;             /* For the span. May be NULL. */
    bool asks_first;           /* The server may refuse the span before it is sent. */
    /* The reply's body is wanted as it is stored. Otherwise it is unpacked, if a gateway packs it.
     */
    bool as_stored;
    bool takes_gzip;
    nk_room room; /* If there is one, the content goes there and not to `reply`. */

    nk_delivery delivery;
    long status;
    nk_text reply;
    bool cut_short; /* Some of the span was never sent. */
    bool oversized; /* It began as a success, and was cut off at a limit. `failure` says which. */
    bool lacked_descriptors;
    CURLcode result;
    char failure[CURL_ERROR_SIZE];
    CURL *easy;
} nk_exchange;

bool nk_exchange_add_header(nk_exchange *exchange, const char *name, const char *value);
/* A job that fills in the second half of `exchange`. A network failure does not fail the job;
 * only a cancellation, a lack of memory or an unreadable body does. */
nk_job *nk_exchange_job(nk_exchange *exchange);
/* Why it got no reply. No retry mends a certificate that is not trusted, so that has its own. */
nk_reason nk_exchange_reason(const nk_exchange *exchange, nk_reason if_distrusted);
/* NULL if the reply has no such header. Valid until the next call. */
const char *nk_exchange_header(const nk_exchange *exchange, const char *name);
/* Wipes the headers and the reply, which may hold credentials. */
void nk_exchange_clear(nk_exchange *exchange);
