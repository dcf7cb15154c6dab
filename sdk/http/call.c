#include "http/call.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"
#include "store/private.h"
#include "store/request.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A server that refuses a larger body may hang up on it, and its answer is then lost. */
    MAX_UNASKED_PUT_SIZE = 256 * 1024,
    RANGE_TEXT_SIZE = sizeof "bytes=18446744073709551615-18446744073709551615/",
    /* What stores allow a signature. */
    MAX_SKEW_S = 15 * 60,
};

nk_http_request nk_http_request_for(nk_http_service *service, nk_call *call, const char *doing)
{
    nk_http_request request = {service, call, doing, .reads_record = call->verb == NK_READ};
    nk_http_begin_again(&request); /* A job that is cancelled early runs no step at all. */
    if (call->verb == NK_SEND_PART) {
        request.span = call->send_part.span;
        request.hashed = call->send_part.digest;
        if (request.hashed)
            request.digest = *call->send_part.digest;
    } else if (call->verb == NK_PUT) {
        request.span = call->put.span;
        request.digest = call->put.digest;
        request.hashed = true;
    }
    return request;
}

typedef struct refusal {
    const nk_store *store;
    nk_call *call;
} refusal;

static nk_next refuse_verb(nk_job *job, void *state)
{
    const refusal *self = state;
    nk_error *error = nk_lacks_verb(self->store, self->call->verb);
    if (nk_error_is(error, NK_REASON_OUT_OF_MEMORY))
        return nk_fail(job, error);
    self->call->reply = (nk_reply){NK_REFUSED, NK_NOT_SENT, .error = error};
    return nk_done(job);
}

nk_job *nk_http_refuse_verb(const nk_store *store, nk_call *call)
{
    return nk_job_copy(refuse_verb, &(refusal){store, call}, sizeof(refusal), NULL);
}

/* Signing */

void nk_http_add_condition(nk_http_request *request, nk_condition condition)
{
    if (condition.if_match)
        nk_head_add_headerf(&request->head, "if-match", "\"%s\"", condition.if_match);
    else if (!condition.overwrite)
        nk_head_add_header(&request->head, "if-none-match", "*");
}

void nk_http_add_range(nk_http_request *request)
{
    const nk_range_arguments *range = &request->call->range;
    nk_head_add_headerf(&request->head, "range", "bytes=%" PRIu64 "-%" PRIu64, range->offset,
                        range->offset + range->length - 1);
    request->exchange.room = (nk_room){range->into, .size = (size_t)range->length};
}

void nk_http_set_transport(nk_http_request *request, const nk_store *store, nk_route route)
{
    nk_exchange *exchange = &request->exchange;
    exchange->route = route;
    exchange->asks_first =
        request->call->verb == NK_PUT && request->span.length > MAX_UNASKED_PUT_SIZE;
    if (store->traffic) {
        exchange->stall_limit = store->traffic->request_timeout;
        exchange->pace = &store->traffic->pace;
    }
}

/* A date that lies ahead would be refused in the same words as one that has expired. */
time_t nk_http_begin_signing(nk_http_request *request, time_t now)
{
    time_t date = (time_t)(request->call->date / 1000);
    request->call->reply.fate = NK_IN_DOUBT;
    request->signed_at = date ? NK_MIN(date, now) : now;
    return request->signed_at;
}

/* Reading a success */

void nk_http_keep(nk_http_request *request, char **field, const char *value)
{
    request->no_memory |= !nk_set_string(field, value);
}

nk_answer nk_http_keep_etag(nk_http_request *request, char **field, const char *etag)
{
    if (!etag || !nk_is_id(etag))
        return NK_TRANSIENT;
    /* A gateway that may compress marks the store's ETag as weak. It still names the same bytes. */
    etag += nk_starts_with(etag, "W/\"") ? strlen("W/") : 0;
    const char *quote = *etag == '"' ? "\"" : "";
    etag += strlen(quote);
    size_t length = strcspn(etag, "\"");
    if (length == 0 || !nk_same(etag + length, quote))
        return NK_TRANSIENT;
    nk_http_keep(request, field, etag);
    if (*field)
        (*field)[length] = '\0';
    return NK_OK;
}

nk_answer nk_http_keep_object(nk_http_request *request, const char *etag)
{
    nk_object *object = &request->call->reply.object;
    nk_answer answer = nk_http_keep_etag(request, &object->etag, etag);
    const char *version = nk_http_header(request, request->service->dialect->version_header);
    if (answer == NK_OK && nk_is_id(version) && !nk_same(version, "null"))
        nk_http_keep(request, &object->version_id, version);
    return answer;
}

static nk_millis object_age(const nk_exchange *reply)
{
    time_t now = nk_header_time(reply, "date"), written = nk_header_time(reply, "last-modified");
    /* Both are cut to whole seconds, so their difference can be up to one too high. */
    return written >= 0 && now > written ? (nk_millis)(now - written - 1) * 1000 : 0;
}

nk_answer nk_http_accept_read(nk_http_request *request)
{
    nk_exchange *exchange = &request->exchange;
    nk_stored_record *record = &request->call->reply.record;
    if (exchange->status != 200 || !nk_body_is_whole(exchange) ||
        !nk_is_id(nk_http_header(request, "etag")))
        return NK_TRANSIENT;
    if (strlen(nk_text_string(&exchange->reply)) != exchange->reply.length) {
        nk_http_fail(request,
                     nk_http_error(request, NK_REASON_LEDGER_DAMAGED, "it holds a zero byte"));
        return NK_REFUSED;
    }
    if (nk_http_accept_swap(request) != NK_OK)
        return NK_TRANSIENT;
    record->age = object_age(exchange);
    record->body = nk_text_take(&exchange->reply);
    request->no_memory |= !record->body;
    return NK_OK;
}

nk_answer nk_http_accept_swap(nk_http_request *request)
{
    return nk_http_keep_etag(request, &request->call->reply.record.etag,
                             nk_http_header(request, "etag"));
}

nk_answer nk_http_accept_write(nk_http_request *request)
{
    return nk_http_keep_object(request, nk_http_header(request, "etag"));
}

static nk_answer refuse_without_size(nk_http_request *request)
{
    nk_reply_clear(request->call);
    request->lacks_size = true;
    nk_http_fail(request, nk_http_error(request, NK_REASON_STORE_UNSUPPORTED,
                                        "a gateway removes the Content-Length header"));
    return NK_REFUSED;
}

nk_answer nk_http_accept_head(nk_http_request *request)
{
    const nk_http_dialect *dialect = request->service->dialect;
    const nk_look_arguments *look = &request->call->look;
    nk_object *object = &request->call->reply.object;
    if (nk_http_accept_write(request) != NK_OK)
        return NK_TRANSIENT;
    nk_http_keep(request, &object->stamp, nk_http_header(request, dialect->stamp_header));
    const char *length = nk_http_header(request, "content-length");
    if (!length && look->only_looking)
        return refuse_without_size(request);
    object->size = length ? strtoull(length, NULL, 10) : 0;
    object->written_at = nk_header_millis(&request->exchange, "last-modified");
    object->ours = nk_same(nk_http_header(request, dialect->operation_header), look->operation_id);
    return NK_OK;
}

/* A 200 has the whole object, whatever was asked for. */
static bool begins_where_asked(const nk_http_request *request)
{
    const char *range = nk_http_header(request, "content-range");
    uint64_t offset = request->call->range.offset;
    char start[RANGE_TEXT_SIZE];
    snprintf(start, sizeof start, "bytes %" PRIu64 "-", offset);
    return request->exchange.status == 200 ? offset == 0 : range && nk_starts_with(range, start);
}

/* A store that unpacks an object ignores the range, and gives no size. */
nk_answer nk_http_accept_range(nk_http_request *request)
{
    const nk_exchange *exchange = &request->exchange;
    if (!nk_is_id(nk_http_header(request, "etag")))
        return NK_TRANSIENT;
    if (exchange->status == 200 && !nk_http_header(request, "content-length") &&
        !exchange->takes_gzip)
        return refuse_without_size(request);
    if (!begins_where_asked(request))
        return NK_TRANSIENT;
    if (exchange->room.filled < exchange->room.size)
        return nk_body_is_whole(exchange) ? NK_MISSING : NK_TRANSIENT;
    return nk_http_keep_etag(request, &request->call->reply.range.etag,
                             nk_http_header(request, "etag"));
}

/* Classifying */

const nk_meaning nk_busy = {NK_REASON_STORE_UNREACHABLE, .cause = "the store failed or is busy"};
const nk_meaning nk_throttled = {NK_REASON_STORE_UNREACHABLE,
                                 .cause = "the store is busy, and asks for fewer requests"};
const nk_meaning nk_mismatched = {NK_REASON_STORE_UNREACHABLE,
                                  .cause = "the content did not arrive intact"};
const nk_meaning nk_denied = {NK_REASON_ACCESS_DENIED, .cause = "access was denied"};
const nk_meaning nk_blocked = {NK_REASON_ACCESS_DENIED,
                               .cause =
                                   "a gateway or a proxy, and not the store, denied the request"};
const nk_meaning nk_wrong_clock = {NK_REASON_ACCESS_DENIED,
                                   .cause = "this machine's clock is too far from the store's"};
const nk_meaning nk_delayed = {NK_REASON_STORE_UNREACHABLE,
                               .cause = "the request was held up until its signature was too old"};
const nk_meaning nk_too_large = {
    NK_REASON_STORE_UNSUPPORTED,
    .cause = "a gateway limits the size of a request: raise that limit, or lower the part size"};
const nk_meaning nk_no_etag = {NK_REASON_STORE_UNSUPPORTED,
                               .cause = "a gateway removes the ETag header"};
const nk_meaning nk_bad_name = {NK_REASON_INVALID_NAME,
                                .cause = "the store does not accept the name"};
const nk_meaning nk_bad_attributes = {NK_REASON_INVALID_OPTION,
                                      .cause = "the store does not accept the object's options"};
const nk_meaning nk_unsupported = {NK_REASON_STORE_UNSUPPORTED,
                                   .cause = "the store does not implement the request"};
const nk_meaning nk_rejected = {NK_REASON_STORE_UNSUPPORTED,
                                .cause = "the store rejected the request"};
const nk_meaning nk_missing = {.answer = NK_MISSING};
const nk_meaning nk_condition_failed = {.answer = NK_CONDITION_FAILED};
const nk_meaning nk_expired = {.answer = NK_EXPIRED};

/* A store keeps no object whose body it has not had whole. A part can leave a trace all the same.
 */
static bool may_have_arrived(const nk_http_request *request)
{
    const nk_exchange *exchange = &request->exchange;
    return exchange->delivery != NK_HTTP_NOT_SENT &&
           !(exchange->cut_short && request->call->verb == NK_PUT);
}

bool nk_http_begin_classifying(nk_http_request *request, nk_error *failure)
{
    request->call->reply.fate = may_have_arrived(request) ? NK_IN_DOUBT : NK_NOT_SENT;
    if (failure)
        nk_http_fail(request, failure);
    return request->exchange.delivery == NK_HTTP_ANSWERED;
}

void nk_http_fail(nk_http_request *request, nk_error *error)
{
    nk_reply *reply = &request->call->reply;
    reply->answer = nk_error_action(error) == NK_ACTION_RETRY ? NK_TRANSIENT : NK_REFUSED;
    reply->error = error;
    request->no_memory |= nk_error_is(error, NK_REASON_OUT_OF_MEMORY);
}

void nk_http_answer(nk_http_request *request, const nk_meaning *found, const nk_text *cause,
                    bool is_turned_down)
{
    nk_reply *reply = &request->call->reply;
    request->body_mismatched = found == &nk_mismatched;
    request->no_memory |= cause->failed;
    reply->fate = is_turned_down ? NK_SETTLED : NK_IN_DOUBT;
    reply->answer = found->answer;
    reply->throttled = found == &nk_throttled;
    if (found->cause)
        nk_http_fail(request, nk_http_error(request, found->reason, nk_text_string(cause)));
    if (reply->answer == NK_TRANSIENT)
        reply->retry_after = nk_retry_after(&request->exchange);
}

void nk_http_end_classifying(nk_http_request *request, bool from_store, const char *request_id)
{
    nk_reply *reply = &request->call->reply;
    /* A gateway's page is dated by the gateway's clock. */
    if (reply->fate == NK_SETTLED || from_store)
        reply->store_time = NK_MAX((nk_millis)request->date, 0) * 1000;
    reply->status = (int)request->exchange.status;
    if (!nk_is_id(request_id))
        return;
    if (reply->error)
        nk_error_set_request_id(reply->error, request_id);
    if (strlen(request_id) < sizeof reply->request_id)
        memcpy(reply->request_id, request_id, strlen(request_id) + 1);
}

/* The time may as well have been too early. */
const nk_meaning *nk_http_meaning_of_time(const nk_http_request *request)
{
    nk_millis date = request->call->date;
    if (date && request->signed_at == date / 1000 && request->signed_at < request->date)
        return &nk_expired;
    return request->clock_is_right ? &nk_delayed : &nk_wrong_clock;
}

bool nk_http_lacks_etag(const nk_http_request *request)
{
    bool has_one = request->reads_object || nk_same(request->head.method, "HEAD") ||
                   nk_same(request->head.method, "PUT");
    return has_one && !nk_http_header(request, "etag") &&
           nk_http_header(request, request->service->dialect->request_id_header);
}

bool nk_http_begin_again(nk_http_request *request)
{
    nk_reply_clear(request->call);
    request->call->reply.fate = NK_NOT_SENT;
    return true;
}

/* For the doctor */

void nk_http_check_clock(const nk_http_request *request, const nk_job *job, nk_checks *checks)
{
    long long skew = nk_loop_wall_clock(nk_job_loop(job)) / 1000 - request->date;
    const char *side = skew < 0 ? "behind" : "ahead of";
    if (request->date < 0)
        nk_checks_add(checks, "clock", NK_UNSURE, "let the store's Date header through",
                      "the store does not say its time, so leases seem longer than they are");
    else if (llabs(skew) > MAX_SKEW_S)
        nk_checks_fail(checks, "clock", "set the wrong clock, for example by NTP",
                       "this machine is %lld s %s the store", llabs(skew), side);
    else
        nk_checks_pass(checks, "clock", "this machine is %lld s %s the store", llabs(skew), side);
}

const char *nk_http_gateway_remedy(const nk_error *error)
{
    const char *message = nk_error_message(error);
    if (!strstr(message, "a gateway") || strstr(message, "needs the permission"))
        return NULL;
    return "have the gateway pass requests and replies on as they are, or go round it";
}
