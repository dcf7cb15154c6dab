/* A store's call as an HTTP request: what all stores word alike, and read alike from a reply. */
#pragma once

#include "http/request.h"
#include "store/store.h"

/* Clears the call's reply, for nk_http_send to fill in as far as it is known, even if it fails. */
nk_http_request nk_http_request_for(nk_http_service *service, nk_call *call, const char *doing);
/* A job that refuses the call, for a store that lacks its verb. */
nk_job *nk_http_refuse_verb(const nk_store *store, nk_call *call);

/* Signing */

/* With neither field set, the name must be free. */
void nk_http_add_condition(nk_http_request *request, nk_condition condition);
/* Asks for the call's range, and gives the content a place to go. */
void nk_http_add_range(nk_http_request *request);
void nk_http_set_transport(nk_http_request *request, const nk_store *store, nk_route route);
/* Notes the time to sign with, which is the call's date if it has one, and puts the call in doubt.
 */
time_t nk_http_begin_signing(nk_http_request *request, time_t now);

/* Reading a success. Each answers NK_TRANSIENT if the reply lacks anything. */

/* Of the reply. */
static inline const char *nk_http_header(const nk_http_request *request, const char *name)
{
    return nk_exchange_header(&request->exchange, name);
}

/* Copies `value`, which may be NULL. */
void nk_http_keep(nk_http_request *request, char **field, const char *value);
/* Copies `etag` without its quotes. */
nk_answer nk_http_keep_etag(nk_http_request *request, char **field, const char *etag);
/* The object that a write has published: that ETag, and the reply's version. */
nk_answer nk_http_keep_object(nk_http_request *request, const char *etag);

nk_answer nk_http_accept_read(nk_http_request *request);
nk_answer nk_http_accept_swap(nk_http_request *request);
nk_answer nk_http_accept_write(nk_http_request *request);
/* These two refuse a reply that lacks a size which they need, and set `lacks_size`. */
nk_answer nk_http_accept_head(nk_http_request *request);
nk_answer nk_http_accept_range(nk_http_request *request);

/* Classifying */

/* What a reply that is no success means: an error, which is NK_TRANSIENT or NK_REFUSED by its
 * reason, or else one of a verb's answers. */
typedef struct nk_meaning {
    nk_reason reason;
    const char *cause;
    nk_answer answer;
} nk_meaning;

extern const nk_meaning nk_busy, nk_throttled, nk_mismatched, nk_denied, nk_blocked, nk_wrong_clock,
    nk_delayed, nk_too_large, nk_no_etag, nk_bad_name, nk_bad_attributes, nk_unsupported,
    nk_rejected, nk_missing, nk_condition_failed, nk_expired;

/* Gives the call the fate of its exchange, and takes `failure` as a dialect's `classify` does.
 * Returns whether there is a reply. */
bool nk_http_begin_classifying(nk_http_request *request, nk_error *failure);
/* Answers with `error`, which it takes, and leaves the fate as it is. */
void nk_http_fail(nk_http_request *request, nk_error *error);
/* Answers with what was `found`. `cause` is its own cause, with any details. `is_turned_down` says
 * that the store itself has refused the request. */
void nk_http_answer(nk_http_request *request, const nk_meaning *found, const nk_text *cause,
                    bool is_turned_down);
/* Adds the reply's status, the id that it gives the request, and its time if it is `from_store`. */
void nk_http_end_classifying(nk_http_request *request, bool from_store, const char *request_id);

/* What it means that the store has refused the request's time. */
const nk_meaning *nk_http_meaning_of_time(const nk_http_request *request);
/* Whether a success that should have an ETag has come without. */
bool nk_http_lacks_etag(const nk_http_request *request);
/* Forgets the reply, for a correction. Returns true. */
bool nk_http_begin_again(nk_http_request *request);

/* For the doctor: compares this machine's clock with the reply's. */
void nk_http_check_clock(const nk_http_request *request, const nk_job *job, nk_checks *checks);
/* What to do about an error that blames a gateway, or NULL for any other. */
const char *nk_http_gateway_remedy(const nk_error *error);
