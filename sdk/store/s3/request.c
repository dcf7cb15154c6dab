/* Writing and signing a request. http/request.c sends it, and classify.c reads the reply. */
#include "store/s3/request.h"

nk_s3_request nk_s3_new_request(nk_s3_store *store, nk_call *call, const nk_s3_action *action)
{
    nk_s3_request request = {nk_http_request_for(&store->service, call, action->doing), store,
                             .action = action};
    request.http.reads_object = action->traits & NK_S3_READS_OBJECT;
    request.http.wants_md5 = action->traits & NK_S3_WRITES_CONTENT &&
                             store->md5 != NK_MD5_NEEDLESS && nk_md5_algorithm();
    return request;
}

nk_job *nk_s3_send(nk_s3_store *store, nk_call *call, const nk_s3_action *action)
{
    nk_s3_request request = nk_s3_new_request(store, call, action);
    return nk_job_copy(nk_http_send, &request, sizeof request, nk_http_request_clear);
}

static void add_condition(nk_s3_request *request)
{
    nk_condition condition = request->condition;
    /* Every release of Ceph matches an ETag without its quotes, and only some match one with. */
    if (condition.if_match && request->store->server == NK_S3_CEPH)
        nk_head_add_header(&request->http.head, "if-match", condition.if_match);
    else
        nk_http_add_condition(&request->http, condition);
}

static void compose(nk_s3_request *request)
{
    const nk_s3_config *config = &request->store->config;
    const nk_s3_action *action = request->action;
    const nk_call *call = request->http.call;
    nk_head *head = &request->http.head;

    head->method = action->method;
    nk_text_add(&head->path, nk_text_string(&config->root));
    if (!nk_s3_has_traits(request, NK_S3_ON_BUCKET))
        NK_TEXT_ADD(&head->path, "/", nk_text_string(&config->prefix), call->name);
    if (nk_s3_has_traits(request, NK_S3_ON_UPLOAD))
        nk_head_add_query(head, "uploadId", call->upload_id);
    nk_head_add_header(head, "host", config->host);
    nk_head_add_header(head, "x-amz-expected-bucket-owner", config->owner);
    nk_head_add_header(head, "x-amz-request-payer", config->requester_pays ? "requester" : NULL);
    if (config->customer_key[0] && nk_s3_has_traits(request, NK_S3_ENCRYPTED) &&
        !request->withholds_customer_key) {
        nk_head_add_header(head, NK_S3_CUSTOMER_HEADER "algorithm", "AES256");
        nk_head_add_header(head, NK_S3_CUSTOMER_HEADER "key", config->customer_key);
        nk_head_add_header(head, NK_S3_CUSTOMER_HEADER "key-md5", config->customer_key_md5);
    }
    if (action->compose)
        action->compose(request);
    nk_s3_add_terms(request);
    if (nk_s3_has_traits(request, NK_S3_CONDITIONAL))
        add_condition(request);
    if (nk_same(action->method, "PUT") || nk_same(action->method, "POST")) {
        request->http.exchange.text =
            request->http.span.bytes ? NULL : nk_text_string(&request->http.body);
        if (!nk_head_find(head, "content-type"))
            nk_head_add_header(head, "content-type", "application/octet-stream");
    }
}

/* The signature covers a body by its SHA-256, or by the header with its CRC. */
static bool describe_body(nk_http_request *http, char hash[NK_SHA256_HEX_SIZE])
{
    if (!http->span.bytes) {
        const char *text = nk_text_string(&http->body);
        if (http->body.failed || !nk_sha256_hex(text, http->body.length, hash) ||
            (http->wants_md5 && !nk_md5_base64(text, http->body.length, http->md5)))
            return false;
    } else if (http->span.checksum == NK_CHECKSUM_CRC32C) {
        char crc[NK_CRC_BASE64_SIZE];
        nk_base64(http->digest.bytes, nk_checksum_size(NK_CHECKSUM_CRC32C), crc);
        nk_head_add_header(&http->head, "x-amz-checksum-crc32c", crc);
        snprintf(hash, NK_SHA256_HEX_SIZE, "UNSIGNED-PAYLOAD");
    } else {
        nk_hex(http->digest.bytes, NK_SHA256_SIZE, hash);
    }
    nk_head_add_header(&http->head, "x-amz-content-sha256", hash);
    nk_head_add_header(&http->head, "content-md5", http->md5[0] ? http->md5 : NULL);
    return true;
}

static void set_transport(nk_s3_request *request)
{
    const nk_s3_store *store = request->store;
    const nk_s3_config *config = &store->config;
    nk_verb verb = request->http.call->verb;
    nk_http_set_transport(
        &request->http, &store->base,
        nk_route_to(&config->endpoint, config->settings.ca_bundle, config->settings.environment));
    request->http.exchange.takes_gzip =
        store->unpacks_objects && (verb == NK_HEAD || verb == NK_READ_RANGE);
}

static nk_error *sign(nk_http_request *http, time_t now)
{
    nk_s3_request *request = NK_CONTAINER(http, nk_s3_request, http);
    nk_s3_store *store = request->store;
    const nk_s3_config *config = &store->config;
    /* Without its id, an Abort is a request to delete the object. */
    if (nk_s3_has_traits(request, NK_S3_ON_UPLOAD) && !request->http.call->upload_id[0])
        return nk_http_error(http, NK_REASON_INVALID_OPTION, "the upload id is empty");
    if (nk_s3_has_traits(request, NK_S3_WRITES_CONTENT) && store->md5 == NK_MD5_DEMANDED &&
        !nk_md5_algorithm())
        return nk_http_error(http, NK_REASON_STORE_UNSUPPORTED,
                             "SeaweedFS and Object Lock need the content's MD5, which this "
                             "system's OpenSSL lacks");
    compose(request);
    set_transport(request);

    if (store->signer_edition != http->signed_by_edition)
        nk_signer_clear(&store->signer);
    store->signer_edition = http->signed_by_edition;
    memcpy(request->signed_for_region, config->region, sizeof config->region);
    time_t date = nk_http_begin_signing(http, now);
    char hash[NK_SHA256_HEX_SIZE];
    nk_signature signature = {0};
    bool done =
        describe_body(http, hash) &&
        nk_sigv4_sign(&store->signer, &http->head, hash, date, &signature) &&
        nk_exchange_add_header(&http->exchange, "authorization", signature.authorization.data);
    nk_signature_clear(&signature);
    return done ? NULL : nk_no_memory();
}

const nk_http_dialect nk_s3_dialect = {
    sign,
    nk_s3_classify,
    nk_s3_correct,
    .request_id_header = "x-amz-request-id",
    .version_header = "x-amz-version-id",
    .operation_header = "x-amz-meta-nk-op",
    .stamp_header = "x-amz-meta-nk-put",
};
