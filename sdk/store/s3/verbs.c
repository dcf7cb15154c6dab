/* The verbs that are one request each: what each adds to it, and what it takes from a 2xx. */
#include "store/s3/request.h"

#include "http/attributes.h"

#include <openssl/evp.h>

/* A child of the reply's document, if that is the one expected. */
static const char *result(const nk_s3_request *request, const char *root, const char *child)
{
    return nk_xml_is(request->http.document, root) ? nk_xml_text(request->http.document, child)
                                                   : NULL;
}

/* Records */

static void compose_swap(nk_s3_request *request)
{
    request->condition.if_match = request->http.call->swap.if_match;
    nk_head_add_header(&request->http.head, "content-type", "application/json");
    nk_text_add(&request->http.body, request->http.call->swap.body);
}

/* Staging */

static void add_attributes(nk_s3_request *request, const char *attributes)
{
    nk_head_add_attributes(&request->http.head, attributes);
    request->has_attributes = attributes != NULL;
    /* Object Lock needs an MD5, and knowing that now spares the first parts a refusal. */
    if (nk_head_find(&request->http.head, "x-amz-object-lock-mode") ||
        nk_head_find(&request->http.head, "x-amz-object-lock-legal-hold"))
        request->store->md5 = NK_MD5_DEMANDED;
}

static void compose_create(nk_s3_request *request)
{
    nk_head_add_query(&request->http.head, "uploads", "");
    nk_head_add_header(&request->http.head, nk_s3_dialect.operation_header,
                       request->http.call->create.operation_id);
    if (request->http.call->create.checksum == NK_CHECKSUM_CRC32C)
        nk_head_add_header(&request->http.head, "x-amz-checksum-algorithm", "CRC32C");
    add_attributes(request, request->http.call->create.attributes);
}

static nk_answer accept_create(nk_s3_request *request)
{
    const char *id = result(request, "InitiateMultipartUploadResult", "UploadId");
    if (!nk_is_id(id))
        return NK_TRANSIENT;
    nk_http_keep(&request->http, &request->http.call->reply.upload_id, id);
    return NK_OK;
}

static void compose_part(nk_s3_request *request)
{
    char number[sizeof "4294967295"];
    snprintf(number, sizeof number, "%u", request->http.call->send_part.number);
    nk_head_add_query(&request->http.head, "partNumber", number);
}

static nk_answer accept_part(nk_s3_request *request)
{
    nk_part *part = &request->http.call->reply.part;
    nk_answer answer =
        nk_http_keep_etag(&request->http, &part->etag, nk_s3_header(request, "etag"));
    if (answer == NK_OK)
        part->digest = request->http.digest;
    return answer;
}

static void compose_complete(nk_s3_request *request)
{
    const nk_complete_arguments *complete = &request->http.call->complete;
    request->condition = complete->condition;
    nk_head_add_header(&request->http.head, "content-type", "application/xml");
    nk_text *body = &request->http.body;
    nk_text_add(body,
                "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    for (size_t i = 0; i < complete->part_count; i++) {
        nk_text_addf(body, "<Part><PartNumber>%zu</PartNumber><ETag>\"", i + 1);
        nk_text_add_xml(body, complete->parts[i].etag);
        nk_text_add(body, "\"</ETag>");
        if (complete->checksum == NK_CHECKSUM_CRC32C) {
            char crc[NK_CRC_BASE64_SIZE];
            nk_base64(complete->parts[i].digest.bytes, nk_checksum_size(complete->checksum), crc);
            nk_text_addf(body, "<ChecksumCRC32C>%s</ChecksumCRC32C>", crc);
        }
        nk_text_add(body, "</Part>");
    }
    nk_text_add(body, "</CompleteMultipartUpload>");
}

/* Older Ceph leaves the ETag out of its result. It is the MD5 of the parts' ETags, as bytes, with
 * their number. */
static nk_answer keep_cephs_object(nk_s3_request *request)
{
    const nk_complete_arguments *complete = &request->http.call->complete;
    nk_text digests = {0};
    unsigned char digest[NK_MD5_SIZE];
    bool known = nk_md5_algorithm();
    for (size_t i = 0; known && i < complete->part_count; i++) {
        const char *etag = complete->parts[i].etag;
        known = strlen(etag) == 2 * sizeof digest && nk_consists_of(etag, NK_DIGITS "abcdef") &&
                OPENSSL_hexstr2buf_ex(digest, sizeof digest, NULL, etag, '\0');
        nk_text_add_bytes(&digests, digest, known ? sizeof digest : 0);
    }
    known = known && !digests.failed &&
            EVP_Digest(digests.data, digests.length, digest, NULL, nk_md5_algorithm(), NULL);
    nk_text_clear(&digests);
    if (!known)
        return NK_TRANSIENT;
    char etag[2 * sizeof digest + sizeof "-18446744073709551615"];
    nk_hex(digest, sizeof digest, etag);
    snprintf(etag + 2 * sizeof digest, sizeof etag - 2 * sizeof digest, "-%zu",
             complete->part_count);
    return nk_http_keep_object(&request->http, etag);
}

static nk_answer accept_complete(nk_s3_request *request)
{
    const char *etag = result(request, "CompleteMultipartUploadResult", "ETag");
    if (nk_same(etag, "") && nk_s3_server_of(request) == NK_S3_CEPH)
        return keep_cephs_object(request);
    return nk_http_keep_object(&request->http, etag);
}

static nk_answer accept_abort(nk_s3_request *request)
{
    const nk_exchange *exchange = &request->http.exchange;
    bool empty = exchange->reply.length == 0 && nk_body_is_whole(exchange);
    return exchange->status == 204 || (exchange->status == 200 && empty) ? NK_OK : NK_TRANSIENT;
}

/* Objects */

static void compose_put(nk_s3_request *request)
{
    request->condition.if_match = request->http.call->put.if_match;
    nk_head_add_header(&request->http.head, nk_s3_dialect.stamp_header,
                       request->http.call->put.stamp);
    add_attributes(request, request->http.call->put.attributes);
}

static void compose_range(nk_s3_request *request)
{
    nk_http_add_range(&request->http);
    nk_head_add_query(&request->http.head, "versionId", request->http.call->range.version_id);
}

static const nk_s3_action actions[] = {
    [NK_READ] = {.method = "GET",
                 .traits = NK_S3_READS_OBJECT,
                 .doing = "read",
                 .permission = "s3:GetObject",
                 .accept_as_usual = nk_http_accept_read},
    [NK_SWAP] = {.method = "PUT",
                 .traits = NK_S3_CONDITIONAL | NK_S3_WRITES_CONTENT,
                 .doing = "write",
                 .permission = "s3:PutObject, with s3:GetObject for If-Match",
                 .compose = compose_swap,
                 .accept_as_usual = nk_http_accept_swap},
    [NK_CREATE] = {.method = "POST",
                   .traits = NK_S3_ENCRYPTED,
                   .doing = "begin the upload of",
                   .permission = "s3:PutObject",
                   .compose = compose_create,
                   .accept = accept_create},
    [NK_SEND_PART] = {.method = "PUT",
                      .traits = NK_S3_ON_UPLOAD | NK_S3_WRITES_CONTENT | NK_S3_ENCRYPTED,
                      .doing = "send a part of",
                      .permission = "s3:PutObject",
                      .compose = compose_part,
                      .accept = accept_part},
    [NK_COMPLETE] = {.method = "POST",
                     .traits =
                         NK_S3_ON_UPLOAD | NK_S3_CONDITIONAL | NK_S3_NAMES_PARTS | NK_S3_ENCRYPTED,
                     .doing = "complete the upload of",
                     .permission = "s3:PutObject, with s3:GetObject for If-Match",
                     .compose = compose_complete,
                     .accept = accept_complete},
    [NK_ABORT] = {.method = "DELETE",
                  .traits = NK_S3_ON_UPLOAD,
                  .doing = "abort the upload of",
                  .permission = "s3:AbortMultipartUpload",
                  .accept = accept_abort},
    [NK_PUT] = {.method = "PUT",
                .traits = NK_S3_CONDITIONAL | NK_S3_WRITES_CONTENT | NK_S3_ENCRYPTED,
                .doing = "write",
                .permission = "s3:PutObject, with s3:GetObject for If-Match",
                .compose = compose_put,
                .accept_as_usual = nk_http_accept_write},
    [NK_HEAD] = {.method = "HEAD",
                 .traits = NK_S3_READS_OBJECT | NK_S3_ENCRYPTED,
                 .doing = "look at",
                 .permission = "s3:GetObject",
                 .accept_as_usual = nk_http_accept_head},
    [NK_READ_RANGE] = {.method = "GET",
                       .traits = NK_S3_READS_OBJECT | NK_S3_ENCRYPTED,
                       .doing = "read",
                       .permission = "s3:GetObject",
                       .compose = compose_range,
                       .accept_as_usual = nk_http_accept_range},
};

const nk_s3_action *nk_s3_action_for(nk_verb verb)
{
    return (size_t)verb < NK_COUNT(actions) && actions[verb].method ? &actions[verb] : NULL;
}
