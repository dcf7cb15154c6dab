/* Reading some bytes of an object. */
#include "store/s3/range.h"

#include "store/s3/classify.h"
#include "store/s3/verbs.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    RANGE_TEXT_SIZE = sizeof "bytes=18446744073709551615-18446744073709551615/"
};

static void compose(nk_s3_request *request)
{
    nk_span span = request->call->span;
    char range[RANGE_TEXT_SIZE];
    snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, span.offset,
             span.offset + span.length - 1);
    nk_sigv4_add_header(&request->head, "range", range);
}

/* A 200 has the whole object, whatever was asked for. */
static bool begins_where_asked(const nk_s3_request *request)
{
    const char *range = nk_exchange_header(&request->exchange, "content-range");
    uint64_t offset = request->call->span.offset;
    char start[RANGE_TEXT_SIZE];
    snprintf(start, sizeof start, "bytes %" PRIu64 "-", offset);
    return request->exchange.status == 200 ? offset == 0 : range && nk_starts_with(range, start);
}

static nk_answer accept_range(nk_s3_request *request)
{
    nk_exchange *exchange = &request->exchange;
    nk_reply *reply = &request->call->reply;
    if (!nk_s3_body_is_whole(exchange) || !begins_where_asked(request) ||
        nk_s3_accept_head(request) != NK_OK)
        return NK_TRANSIENT;
    if (exchange->reply.length < request->call->span.length)
        return NK_MISSING;
    reply->body = nk_text_take(&exchange->reply);
    request->no_memory |= !reply->body;
    return NK_OK;
}

const nk_s3_action nk_s3_read_range = {.method = "GET",
                                       .traits = NK_S3_READS_OBJECT | NK_S3_ENCRYPTED,
                                       .doing = "read",
                                       .permission = "s3:GetObject",
                                       .compose = compose,
                                       .accept = accept_range};
