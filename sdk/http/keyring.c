/* The first request that needs new credentials searches for them, as its own child. Others go on
 * with the old ones while those last, or wait and share the result, also if it is a failure. If the
 * request that searches is cancelled, the next in line takes its place.
 *
 * So a renewal needs no background job. It works for a cleanup while the loop drains, and stops as
 * soon as nobody needs it. */
#include "http/keyring.h"

#include "http/headers.h"
#include "http/secrets.h"
#include "runtime/root.h"

#include <stdlib.h>

enum {
    /* Stores allow 5 to 15 minutes. Less than this may be the reply's time on its way. */
    TOLERANCE_S = 60,
    MAX_MARGIN_S = 5 * 60,
    /* Keeps a source that has nothing better from being asked before every request. */
    REST_MS = 10 * 1000,
    LOCAL_STALL_LIMIT_MS = 5 * 1000,
};

time_t nk_clock_now(const nk_clock *clock, const nk_job *job)
{
    return (time_t)(nk_loop_wall_clock(nk_job_loop(job)) / 1000) + clock->offset;
}

bool nk_clock_agrees(nk_clock used, const nk_job *job, time_t date)
{
    return date >= 0 && llabs(date - nk_clock_now(&used, job)) <= TOLERANCE_S;
}

bool nk_clock_correct(nk_clock *clock, nk_clock used, const nk_job *job, const nk_exchange *reply)
{
    time_t date = nk_header_time(reply, "date");
    if (date < 0 || nk_clock_agrees(used, job, date))
        return false;
    clock->offset = used.offset + date - nk_clock_now(&used, job);
    return true;
}

void nk_credentials_clear(nk_credentials *credentials)
{
    nk_wipe_and_free(credentials->key_id);
    nk_wipe_and_free(credentials->secret);
    nk_wipe_and_free(credentials->token);
    *credentials = (nk_credentials){0};
}

nk_error *nk_fetch_read_token(nk_fetch *fetch, const char *path)
{
    nk_text *token = &fetch->token;
    nk_text_clear(token);
    nk_error *error = nk_read_secret_file(path, NK_REASON_NO_CREDENTIALS, token);
    while (!error && token->length > 0 && strchr(" \t\r\n", token->data[token->length - 1]))
        token->data[--token->length] = '\0';
    return !error && token->length == 0 ? nk_errorf(NK_REASON_NO_CREDENTIALS, "%s is empty", path)
                                        : error;
}

void nk_fetch_begin_local(nk_fetch *fetch, const char *method, const char *ca_bundle)
{
    nk_exchange_clear(&fetch->exchange);
    fetch->exchange = (nk_exchange){.method = method,
                                    .route = {.ca_bundle = ca_bundle, .proxy = ""},
                                    .stall_limit = LOCAL_STALL_LIMIT_MS};
}

nk_error *nk_fetch_add_token(nk_fetch *fetch, const char *header, const char *token)
{
    if (nk_has_control_character(token))
        return nk_errorf(NK_REASON_NO_CREDENTIALS, "its token has a control character");
    return nk_exchange_add_header(&fetch->exchange, header, token) ? NULL : nk_no_memory();
}

nk_next nk_fetch_send_unless(nk_job *job, nk_fetch *fetch, nk_error *error, nk_step *then)
{
    return error ? nk_fail(job, error) : nk_run(job, nk_exchange_job(&fetch->exchange), then);
}

nk_error *nk_fetch_failure(const nk_fetch *fetch)
{
    const nk_exchange *exchange = &fetch->exchange;
    long status = exchange->status;
    if (exchange->delivery != NK_HTTP_ANSWERED)
        return nk_errorf(nk_exchange_reason(exchange, NK_REASON_NO_CREDENTIALS), "%s",
                         exchange->failure);
    if (status == 200)
        return NULL;
    bool transient = status >= 500 || status == 408 || status == 429;
    return nk_errorf(transient ? NK_REASON_STORE_UNREACHABLE : NK_REASON_NO_CREDENTIALS,
                     "it answered HTTP %ld", status);
}

void nk_keyring_init(nk_keyring *keyring, nk_job *(*search)(nk_fetch *fetch), const void *config)
{
    keyring->search = search;
    keyring->config = config;
    nk_gate_init(&keyring->turn, 1);
}

void nk_keyring_clear(nk_keyring *keyring)
{
    nk_credentials_clear(&keyring->current);
    nk_error_free(keyring->failure);
}

bool nk_keyring_reject(nk_keyring *keyring, unsigned edition)
{
    keyring->rejected |= edition == keyring->edition;
    return keyring->search != NULL;
}

static time_t time_left(const nk_keyring *keyring, const nk_job *job)
{
    return keyring->current.expires_at - nk_clock_now(&keyring->clock, job);
}

static bool lasts(const nk_keyring *keyring, const nk_job *job, time_t seconds)
{
    return keyring->edition > 0 && !keyring->rejected &&
           (!keyring->current.expires_at || time_left(keyring, job) > seconds ||
            nk_loop_now(nk_job_loop(job)) < keyring->resting_until);
}

bool nk_keyring_is_ready(const nk_keyring *keyring, const nk_job *job)
{
    return !keyring->search || lasts(keyring, job, keyring->turn.used ? 0 : keyring->margin);
}

/* Renewing */

typedef struct renewal {
    nk_keyring *keyring;
    unsigned searches; /* That had ended when it was made. */
    nk_permit turn;
    nk_fetch fetch;
} renewal;

static nk_step await_turn, search, found, not_found, take_result;

static nk_next await_turn(nk_job *job, void *state)
{
    renewal *self = state;
    return nk_run(job, nk_gate_enter(&self->keyring->turn, 1, &self->turn), search);
}

static nk_next search(nk_job *job, void *state)
{
    renewal *self = state;
    nk_keyring *keyring = self->keyring;
    if (keyring->searches != self->searches)
        return take_result(job, self);
    self->fetch = (nk_fetch){keyring->config, &keyring->clock,
                             .renews = keyring->edition > 0 ? keyring->source : NULL};
    nk_catch(job, not_found);
    return nk_run(job, keyring->search(&self->fetch), found);
}

static nk_next found(nk_job *job, void *state)
{
    renewal *self = state;
    nk_keyring *keyring = self->keyring;
    nk_credentials_clear(&keyring->current);
    keyring->current = self->fetch.found;
    self->fetch.found = (nk_credentials){0};
    memcpy(keyring->source, self->fetch.source, sizeof keyring->source);
    keyring->searches++;
    nk_error_free(nk_error_move(&keyring->failure));
    keyring->edition++;
    keyring->rejected = false;
    /* If they seem to have expired already, the store is left to judge. */
    time_t lifetime = time_left(keyring, job);
    keyring->margin = lifetime > 0 ? NK_MIN(lifetime / 2, MAX_MARGIN_S) : MAX_MARGIN_S;
    keyring->resting_until = lifetime > 0 ? 0 : nk_loop_now(nk_job_loop(job)) + REST_MS;
    return take_result(job, self);
}

static nk_next not_found(nk_job *job, void *state)
{
    nk_keyring *keyring = ((renewal *)state)->keyring;
    if (nk_cancelled(job))
        return nk_fail(job, nk_take_error(job));
    keyring->searches++;
    nk_error_free(nk_error_move(&keyring->failure));
    if (lasts(keyring, job, 0))
        keyring->resting_until = nk_loop_now(nk_job_loop(job)) + REST_MS;
    else
        keyring->failure = nk_take_error(job);
    return take_result(job, state);
}

static nk_next take_result(nk_job *job, void *state)
{
    const nk_error *failure = ((renewal *)state)->keyring->failure;
    return failure ? nk_fail(job, nk_error_copy(failure)) : nk_done(job);
}

static void drop_renewal(void *state)
{
    renewal *self = state;
    nk_permit_return(&self->turn);
    nk_credentials_clear(&self->fetch.found);
    nk_exchange_clear(&self->fetch.exchange);
    nk_text_clear(&self->fetch.token);
}

nk_job *nk_keyring_job(nk_keyring *keyring)
{
    renewal self = {keyring, .searches = keyring->searches};
    return nk_job_copy(await_turn, &self, sizeof self, drop_renewal);
}
