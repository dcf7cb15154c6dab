/* The normal path: hash the body, wait for credentials, sign, exchange, classify.
 *
 * The store's dialect classifies every reply that can be read. The rest is the same for any store:
 * - No credentials, or a value that cannot be a header: nothing is sent.
 * - Silence: transient, unless the certificate is not trusted.
 * - A success past a limit, or a reply from a cache: refused, since it would be the same again.
 * - A cancellation: the job fails, but the call still learns whether the request was sent. */
#include "http/request.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"
#include "store/store.h"

#include <openssl/evp.h>
#include <string.h>

enum {
    /* A part that lands after its upload's Abort stays, so its answer is worth a wait. */
    PART_LINGER_MS = 5 * 1000
};

nk_error *nk_http_error(const nk_http_request *request, nk_reason reason, const char *cause)
{
    const nk_http_service *service = request->service;
    return nk_errorf(reason, "cannot %s %s/%s at %s: %s", request->doing, service->label->data,
                     request->call->name, service->origin->data, cause);
}

bool nk_http_is_web_page(const nk_http_request *request)
{
    if (nk_exchange_header(&request->exchange, request->service->dialect->request_id_header))
        return false;
    const char *type = nk_exchange_header(&request->exchange, "content-type");
    return type && nk_starts_with(type, "text/html");
}

/* The sums that a store can check, beside nk's own digest. */
typedef struct sums {
    EVP_MD_CTX *md5; /* May be NULL. */
    bool wants_crc64;
    uint64_t crc64;
} sums;

static nk_error *add_to_sums(void *context, uint64_t offset, const void *chunk, size_t length)
{
    sums *self = context;
    if (self->wants_crc64)
        self->crc64 = nk_crc64(self->crc64, chunk, length);
    return !self->md5 || EVP_DigestUpdate(self->md5, chunk, length) ? NULL : nk_no_memory();
}

/* All digests come from one reading, so that a store which checks any vouches for all. If the span
 * has been hashed before, it has to be the same. */
static nk_error *hash_span(nk_job *job, void *state)
{
    nk_http_request *request = state;
    nk_digest before = request->digest;
    EVP_MD_CTX *md5 = request->wants_md5 ? EVP_MD_CTX_new() : NULL;
    bool ready = md5 ? EVP_DigestInit_ex(md5, nk_md5_algorithm(), NULL) : !request->wants_md5;
    nk_error *error = ready ? NULL : nk_no_memory();
    sums found = {md5, .wants_crc64 = request->wants_crc64};
    if (!error)
        error =
            nk_span_hash(request->span, nk_stop_flag(job),
                         md5 || found.wants_crc64 ? add_to_sums : NULL, &found, &request->digest);
    if (!error && found.wants_crc64)
        nk_crc64_base64(found.crc64, request->crc64);
    unsigned char digest[NK_MD5_SIZE];
    if (!error && md5 && !EVP_DigestFinal_ex(md5, digest, NULL))
        error = nk_no_memory();
    if (!error && md5)
        nk_base64(digest, sizeof digest, request->md5);
    EVP_MD_CTX_free(md5);
    if (!error && request->hashed && memcmp(&before, &request->digest, sizeof before) != 0)
        return nk_bytes_changed(request->span.bytes);
    request->hashed = true;
    return error;
}

static nk_error *prepare_exchange(nk_http_request *request, const nk_job *job)
{
    const nk_http_service *service = request->service;
    request->signed_by_clock = service->keyring.clock;
    request->signed_by_edition = service->keyring.edition;
    nk_error *error = service->dialect->sign(request, nk_clock_now(&request->signed_by_clock, job));
    if (error)
        return error;
    /* A call's values may come from a record, which anyone with access to the store can write. */
    for (size_t i = 0; i < request->head.headers.count; i++)
        if (nk_has_control_character(request->head.headers.items[i].value))
            return nk_http_error(request, NK_REASON_INVALID_OPTION,
                                 "the ETag or the operation id has a control character");
    request->exchange.span = request->span;
    request->exchange.as_stored = request->reads_object && !request->reads_record;
    request->exchange.linger = request->span.bytes ? PART_LINGER_MS : 0;
    nk_text_add(&request->exchange.url, service->origin->data);
    return nk_head_fill_exchange(&request->head, &request->exchange) ? NULL : nk_no_memory();
}

static time_t read_date(nk_http_service *service, const nk_exchange *reply)
{
    const char *text = nk_exchange_header(reply, "date");
    if (!text || strlen(text) != sizeof service->date_text - 1)
        return nk_header_time(reply, "date");
    if (!nk_same(text, service->date_text)) {
        memcpy(service->date_text, text, sizeof service->date_text);
        service->date = nk_header_time(reply, "date");
    }
    return service->date;
}

/* Parses the reply's date and XML. Returns why there is no reply for the dialect to read, or NULL.
 */
static nk_error *read_reply(nk_http_request *request)
{
    const nk_exchange *exchange = &request->exchange;
    request->date = read_date(request->service, exchange);
    if (exchange->oversized) {
        bool is_record = request->reads_record && exchange->reply.length > 0;
        return nk_http_error(request,
                             is_record ? NK_REASON_LEDGER_DAMAGED : NK_REASON_STORE_UNSUPPORTED,
                             exchange->failure);
    }
    if (exchange->delivery != NK_HTTP_ANSWERED)
        return nk_http_error(request, nk_exchange_reason(exchange, NK_REASON_ACCESS_DENIED),
                             exchange->failure);
    const char *age = nk_exchange_header(exchange, "age");
    bool is_answer = exchange->status >= 200 && exchange->status < 500;
    if (is_answer && age && !nk_same(age, "0"))
        return nk_http_error(request, NK_REASON_STORE_UNSUPPORTED,
                             "a gateway answers from its cache, which may be out of date");
    bool success = exchange->status / 100 == 2;
    /* An object's content is not the store's word, whatever it looks like. */
    if (success && request->reads_object && nk_exchange_header(exchange, "etag"))
        return NULL;
    if (success && request->reads_text)
        return NULL;
    const char *excess;
    if (!nk_xml_parse(&exchange->reply, &request->document, &excess))
        return nk_no_memory();
    if (success && excess && !nk_http_is_web_page(request))
        return nk_http_error(request, NK_REASON_STORE_UNSUPPORTED, excess);
    return NULL;
}

static void classify(nk_http_request *request, nk_error *failure)
{
    request->no_memory |= nk_error_is(failure, NK_REASON_OUT_OF_MEMORY);
    request->service->dialect->classify(request, failure);
}

static nk_next finish(nk_job *job, const nk_http_request *request)
{
    return request->no_memory ? nk_fail(job, nk_no_memory()) : nk_done(job);
}

static nk_step await_credentials, lacks_credentials, sign_and_send, exchanged, interrupted;

nk_next nk_http_send(nk_job *job, void *state)
{
    const nk_http_request *request = state;
    bool has_digests = request->hashed && (request->md5[0] || !request->wants_md5) &&
                       (request->crc64[0] || !request->wants_crc64);
    if (request->span.bytes && !has_digests)
        return nk_shared_work(job, hash_span, await_credentials);
    return await_credentials(job, state);
}

static nk_next await_credentials(nk_job *job, void *state)
{
    nk_keyring *keyring = &((nk_http_request *)state)->service->keyring;
    if (nk_keyring_is_ready(keyring, job))
        return sign_and_send(job, state);
    nk_catch(job, lacks_credentials);
    return nk_run(job, nk_keyring_job(keyring), sign_and_send);
}

static nk_next lacks_credentials(nk_job *job, void *state)
{
    if (nk_cancelled(job))
        return nk_fail(job, nk_take_error(job));
    classify(state, nk_take_error(job));
    return finish(job, state);
}

static nk_next sign_and_send(nk_job *job, void *state)
{
    nk_http_request *request = state;
    nk_error *error = prepare_exchange(request, job);
    if (error) {
        classify(request, error);
        return finish(job, request);
    }
    nk_catch(job, interrupted);
    return nk_run(job, nk_exchange_job(&request->exchange), exchanged);
}

static nk_next exchanged(nk_job *job, void *state)
{
    nk_http_request *request = state;
    nk_error *failure = read_reply(request);
    request->clock_is_right = nk_clock_agrees(request->signed_by_clock, job, request->date);
    classify(request, failure);
    /* Only another reading tells a source that changed from bytes that were damaged on the way. */
    if (request->body_mismatched && request->span.bytes && !request->no_memory)
        return nk_shared_work(job, hash_span, NULL);
    if (!request->service->dialect->correct(request, job) || request->no_memory)
        return finish(job, request);
    nk_http_request_clear(request);
    return nk_http_send(job, request);
}

static nk_next interrupted(nk_job *job, void *state)
{
    nk_http_request *request = state;
    classify(request, request->exchange.delivery == NK_HTTP_ANSWERED ? read_reply(request) : NULL);
    return nk_fail(job, nk_take_error(job));
}

void nk_http_request_clear(void *request)
{
    nk_http_request *self = request;
    nk_exchange_clear(&self->exchange);
    nk_head_clear(&self->head);
    nk_text_clear(&self->body);
    nk_xml_free(self->document);
    self->document = NULL;
}
