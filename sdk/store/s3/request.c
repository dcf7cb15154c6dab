#include "store/s3/request.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"
#include "store/s3/classify.h"

enum {
    /* A part that lands after its upload's Abort stays, so its answer is worth a wait. */
    PART_LINGER_MS = 5 * 1000
};

static void add_condition(nk_sigv4_request *head, nk_condition condition)
{
    if (condition.if_match) {
        nk_text quoted = {0};
        nk_text_addf(&quoted, "\"%s\"", condition.if_match);
        nk_sigv4_add_header(head, "if-match", nk_text_string(&quoted));
        head->failed |= quoted.failed;
        nk_text_clear(&quoted);
    } else if (!condition.overwrite) {
        nk_sigv4_add_header(head, "if-none-match", "*");
    }
}

static void compose(nk_s3_request *request)
{
    const nk_s3_config *config = &request->store->config;
    const nk_s3_action *action = request->action;
    const nk_call *call = request->call;
    nk_sigv4_request *head = &request->head;

    head->method = action->method;
    nk_text_add(&head->path, nk_text_string(&config->root));
    if (!(action->traits & NK_S3_ON_BUCKET))
        nk_text_addf(&head->path, "/%s%s", nk_text_string(&config->prefix), call->name);
    if (action->traits & NK_S3_ON_UPLOAD)
        nk_sigv4_add_query(head, "uploadId", call->upload_id);
    nk_sigv4_add_header(head, "host", config->host.data);
    if (action->traits & NK_S3_CONDITIONAL)
        add_condition(head, call->condition);
    if (action->compose)
        action->compose(request);
    if (action->content_type && !nk_sigv4_header(head, "content-type"))
        nk_sigv4_add_header(head, "content-type", action->content_type);
}

static bool attach_body(nk_s3_request *request)
{
    nk_exchange *exchange = &request->exchange;
    const nk_call *call = request->call;
    char *hash = request->head.payload_hash;
    if (request->action->traits & NK_S3_SENDS_SPAN) {
        exchange->span = call->span;
        exchange->linger = PART_LINGER_MS;
        nk_hex(call->reply.digest.bytes, NK_SHA256_SIZE, hash);
    } else {
        const char *text = nk_text_string(&request->body);
        exchange->text = request->action->content_type ? text : NULL;
        if (request->body.failed || !nk_sha256_hex(text, request->body.length, hash))
            return false;
    }
    nk_sigv4_add_header(&request->head, "x-amz-content-sha256", hash);
    return true;
}

static bool sign(nk_s3_request *request, time_t now)
{
    nk_exchange *exchange = &request->exchange;
    nk_sigv4_request *head = &request->head;
    nk_signature signature = {0};
    bool done = nk_sigv4_sign(&request->store->signer, head, now, &signature) &&
                nk_exchange_add_header(exchange, "authorization", signature.authorization.data);
    nk_signature_clear(&signature);
    for (size_t i = 0; done && i < head->headers.count; i++)
        done = nk_exchange_add_header(exchange, head->headers.items[i].name,
                                      head->headers.items[i].value);
    exchange->method = head->method;
    nk_text_add(&exchange->url, request->store->config.origin.data);
    nk_sigv4_write_target(head, &exchange->url);
    return done;
}

/* A call's values may come from a record, which anyone with access to the bucket can write. */
static const char *unsendable(const nk_s3_request *request)
{
    /* Without its id, an Abort is a request to delete the object. */
    if ((request->action->traits & NK_S3_ON_UPLOAD) && !request->call->upload_id[0])
        return "the upload id is empty";
    const nk_fields *headers = &request->head.headers;
    for (size_t i = 0; i < headers->count; i++)
        if (nk_has_control_character(headers->items[i].value))
            return "the ETag or the operation id has a control character";
    return NULL;
}

static nk_step start, send_request, exchanged, interrupted;

static nk_error *hash_span(nk_job *job, void *state)
{
    nk_call *call = ((nk_s3_request *)state)->call;
    return nk_span_hash(call->span, nk_stop_flag(job), NULL, NULL, &call->reply.digest);
}

static nk_next finish(nk_job *job, const nk_s3_request *request)
{
    return request->no_memory ? nk_fail(job, nk_no_memory()) : nk_done(job);
}

static nk_next start(nk_job *job, void *state)
{
    nk_s3_request *request = state;
    compose(request);
    const char *fault = unsendable(request);
    if (fault) {
        nk_s3_refuse(request, NK_INVALID_OPTION, fault);
        return finish(job, request);
    }
    if (request->action->traits & NK_S3_SENDS_SPAN)
        return nk_work(job, hash_span, send_request);
    return send_request(job, state);
}

static nk_next send_request(nk_job *job, void *state)
{
    nk_s3_request *request = state;
    time_t now = (time_t)(nk_loop_wall_clock(nk_job_loop(job)) / 1000);
    if (!attach_body(request) || !sign(request, now))
        return nk_fail(job, nk_no_memory());
    request->call->reply.fate = NK_IN_DOUBT;
    nk_catch(job, interrupted);
    return nk_run(job, nk_exchange_job(&request->exchange), exchanged);
}

static nk_next exchanged(nk_job *job, void *state)
{
    nk_s3_classify(state);
    return finish(job, state);
}

static nk_next interrupted(nk_job *job, void *state)
{
    nk_s3_request *request = state;
    if (request->exchange.delivery == NK_HTTP_ANSWERED)
        nk_s3_classify(request);
    else if (request->exchange.delivery == NK_HTTP_NOT_SENT)
        request->call->reply.fate = NK_NOT_SENT;
    return nk_fail(job, nk_take_error(job));
}

nk_job *nk_s3_request_job(nk_s3_request *request)
{
    /* Set here, because a job that is cancelled early runs no step at all. */
    request->call->reply.fate = NK_NOT_SENT;
    return nk_job_new(start, request);
}

static void drop_request(void *request)
{
    nk_s3_request_clear(request);
}

nk_job *nk_s3_call_job(nk_s3_store *store, nk_call *call, const nk_s3_action *action)
{
    nk_s3_request request = {.store = store, .call = call, .action = action};
    call->reply.fate = NK_NOT_SENT;
    return nk_job_copy(start, &request, sizeof request, drop_request);
}

void nk_s3_request_clear(nk_s3_request *request)
{
    nk_exchange_clear(&request->exchange);
    nk_sigv4_request_clear(&request->head);
    nk_text_clear(&request->body);
    nk_xml_free(request->document);
    *request = (nk_s3_request){0};
}
