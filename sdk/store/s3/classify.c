/* A reply is believed only as far as it proves itself. Success needs all that the action expects.
 * A failure is settled only if S3 itself turned the request down: a gateway's page, a 5xx or an
 * error inside a 200 says nothing of what the store did, or is still doing.
 *
 * Some refusals show how the request should have been made: for another region, by another clock,
 * with an MD5 or with new credentials. Each of those is corrected once, and remembered. */
#include "store/s3/request.h"

static const nk_meaning garbled = {NK_REASON_STORE_UNREACHABLE,
                                   .cause = "the request did not arrive intact"};
static const nk_meaning contended = {NK_REASON_STORE_UNREACHABLE,
                                     .cause = "another write to the name was under way"};
static const nk_meaning incomplete = {NK_REASON_STORE_UNREACHABLE,
                                      .cause = "the reply was cut short or is not S3's"};
static const nk_meaning full = {NK_REASON_STAGING_FULL,
                                .cause = "the store is full or over its quota"};
static const nk_meaning unknown_key = {NK_REASON_ACCESS_DENIED,
                                       .cause = "the store does not know the access key"};
static const nk_meaning wrong_secret = {
    NK_REASON_ACCESS_DENIED, .cause = "the secret key is wrong, or a proxy changed the request"};
static const nk_meaning altered = {
    NK_REASON_ACCESS_DENIED,
    .cause = "the store accepts this key on other requests, so a gateway changes this one, as by "
             "turning HEAD into GET or by rewriting its path or a header"};
static const nk_meaning bad_token = {NK_REASON_ACCESS_DENIED,
                                     .cause = "the session token is wrong or has expired"};
static const nk_meaning other_key = {
    NK_REASON_ACCESS_DENIED,
    .cause = "the object may be encrypted with an SSE-C key that this client was not given"};
static const nk_meaning bad_scope = {
    NK_REASON_INVALID_OPTION,
    .cause = "the store does not accept the region or the access key's form"};
static const nk_meaning no_bucket = {NK_REASON_NO_SUCH_BUCKET,
                                     .cause = "the bucket does not exist"};
static const nk_meaning bad_bucket = {NK_REASON_INVALID_OPTION,
                                      .cause = "the store does not accept the bucket's name"};
static const nk_meaning name_obstructed = {NK_REASON_INVALID_NAME,
                                           .cause = "MinIO has other files in the name's place"};
static const nk_meaning redirected = {NK_REASON_INVALID_OPTION,
                                      .cause = "the bucket is served by another endpoint"};
static const nk_meaning foreign = {
    NK_REASON_STORE_UNSUPPORTED,
    .cause = "the reply is not S3's, so check the endpoint and any proxy"};
static const nk_meaning bad_part = {.answer = NK_BAD_PART};
static const nk_meaning dead = {.answer = NK_DEAD};

static const struct {
    const nk_meaning *meaning;
    unsigned traits; /* That the action must have. */
    const char *codes[4];
} codes[] = {
    {&nk_missing, NK_S3_READS_OBJECT, {"NoSuchKey", "NoSuchVersion", "InvalidRange"}},
    {&nk_missing, NK_S3_ON_UPLOAD, {"NoSuchUpload"}},
    {&nk_condition_failed, NK_S3_CONDITIONAL, {"PreconditionFailed"}},
    {&bad_part, NK_S3_NAMES_PARTS, {"InvalidPart"}},
    {&dead, NK_S3_NAMES_PARTS, {"ConditionalRequestConflict"}},
    {&nk_mismatched, 0, {"XAmzContentSHA256Mismatch", "XAmzContentChecksumMismatch", "BadDigest"}},
    {&garbled, 0, {"IncompleteBody", "RequestTimeout", "RequestTimeoutException"}},
    {&garbled, 0, {"ClientDisconnect", "ClientDisconnected"}},
    {&nk_busy, 0, {"InternalError", "KMS.KMSInternalException", "KMS.DependencyTimeoutException"}},
    {&nk_throttled, 0, {"SlowDown", "SlowDownRead", "SlowDownWrite", "ServiceUnavailable"}},
    {&nk_throttled,
     0,
     {"Throttling", "ThrottlingException", "ThrottledException", "RequestThrottled"}},
    {&nk_throttled,
     0,
     {"RequestThrottledException", "TooManyRequests", "TooManyRequestsException"}},
    {&nk_throttled,
     0,
     {"RequestLimitExceeded", "BandwidthLimitExceeded", "KMS.ThrottlingException"}},
    {&contended, 0, {"ConditionalRequestConflict", "OperationAborted", "PriorRequestNotComplete"}},
    {&full, 0, {"QuotaExceeded", "InsufficientCapacity"}},
    {&full, 0, {"XMinioStorageFull", "XMinioAdminBucketQuotaExceeded"}},
    {&nk_denied, 0, {"AccessDenied"}},
    {&unknown_key, 0, {"InvalidAccessKeyId"}},
    {&wrong_secret, 0, {"SignatureDoesNotMatch"}},
    {&nk_wrong_clock, 0, {"RequestTimeTooSkewed", "RequestExpired"}},
    {&bad_token, 0, {"ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired"}},
    {&bad_scope, 0, {"AuthorizationHeaderMalformed"}},
    {&no_bucket, 0, {"NoSuchBucket"}},
    {&bad_bucket, 0, {"InvalidBucketName"}},
    {&nk_bad_name, 0, {"KeyTooLong", "KeyTooLongError", "InvalidURI", "InvalidObjectName"}},
    {&nk_bad_name, 0, {"XMinioInvalidObjectName", "XMinioInvalidResourceName"}},
    {&name_obstructed, 0, {"XMinioObjectExistsAsDirectory"}},
    {&nk_unsupported, 0, {"NotImplemented"}},
};

static bool is_head(const nk_s3_request *request)
{
    return nk_same(request->action->method, "HEAD");
}

static bool is_denial(const nk_s3_request *request)
{
    return request->said.status == 400 || request->said.status == 403;
}

static const nk_xml *error_document(const nk_s3_request *request)
{
    return nk_xml_is(request->http.document, "Error") ? request->http.document : NULL;
}

/* A value from the error's body or else from `header`, if one is named. Never NULL. */
static const char *error_detail(const nk_s3_request *request, const char *element,
                                const char *header)
{
    const char *value = nk_xml_text(error_document(request), element);
    if (!value && header)
        value = nk_s3_header(request, header);
    return value ? value : "";
}

/* A store may quote the request that it turns down. */
static bool quotes_secret(const nk_s3_request *request, const char *message)
{
    const char *token = nk_head_find(&request->http.head, "x-amz-security-token");
    const char *key = request->store->config.customer_key;
    return (token && strstr(message, token)) || (*key && strstr(message, key));
}

static nk_s3_error read_error(const nk_s3_request *request)
{
    nk_s3_error said = {.status = request->http.exchange.status};
    snprintf(said.code, sizeof said.code, "%s",
             error_detail(request, "Code", is_head(request) ? "x-minio-error-code" : NULL));
    snprintf(said.region, sizeof said.region, "%s",
             error_detail(request, "Region", "x-amz-bucket-region"));
    const char *message = error_detail(request, "Message", "x-minio-error-desc");
    if (!quotes_secret(request, message))
        snprintf(said.message, sizeof said.message, "%s", message);
    /* moto labels its empty replies as HTML. */
    bool is_page = nk_http_is_web_page(&request->http) && nk_s3_server_of(request) != NK_S3_MOTO;
    said.from_s3 = said.code[0] || (is_head(request) && !is_page);
    return said;
}

static bool names_other_region(const nk_s3_request *request)
{
    const char *region = request->said.region;
    return nk_s3_is_region(region) && !nk_same(region, request->signed_for_region);
}

/* MinIO describes the object "a" in the file a/xl.meta. So only at Complete, it refuses "a" after
 * "a/xl.meta" with NoSuchKey, and "a/xl.meta" after "a" with AccessDenied. */
static bool is_minios_complete(const nk_s3_request *request)
{
    return request->http.call->verb == NK_COMPLETE && nk_s3_server_of(request) == NK_S3_MINIO;
}

static const nk_meaning *meaning_of_code(const nk_s3_request *request, const char *code)
{
    if (nk_same(code, "NoSuchKey") && nk_s3_has_traits(request, NK_S3_CONDITIONAL) &&
        request->condition.if_match)
        return &nk_condition_failed;
    if (nk_same(code, "NoSuchKey") && is_minios_complete(request))
        return &name_obstructed;
    if (nk_same(code, "NoSuchKey") && request->http.call->verb == NK_LIST_PARTS)
        return &nk_missing; /* Ceph's word for an upload that is gone. */
    for (size_t row = 0; row < NK_COUNT(codes); row++)
        for (size_t i = 0; i < NK_COUNT(codes[row].codes); i++)
            if (nk_same(code, codes[row].codes[i]) && nk_s3_has_traits(request, codes[row].traits))
                return codes[row].meaning;
    return NULL;
}

/* For a 4xx whose code is absent or unknown. */
static const nk_meaning *meaning_of_4xx(const nk_s3_request *request, const nk_s3_error *said)
{
    const nk_exchange *exchange = &request->http.exchange;
    if (said->status == 412 && nk_s3_has_traits(request, NK_S3_CONDITIONAL))
        return &nk_condition_failed;
    if (said->status == 408 || said->status == 499) /* The second is nginx's, for a hang-up. */
        return &nk_busy;
    if (said->status == 413 && !said->from_s3)
        return &nk_too_large;
    if (said->status == 429)
        return &nk_throttled;
    if (!said->from_s3 && !is_head(request) && !nk_body_is_whole(exchange) &&
        (exchange->reply.length == 0 || nk_starts_with(exchange->reply.data, "<?xml")))
        return &incomplete;
    if (said->status == 401 || said->status == 403)
        return nk_http_is_web_page(&request->http) && !said->from_s3 ? &nk_blocked : &nk_denied;
    if (!said->from_s3)
        return &foreign;
    if (said->status == 404 && !said->code[0])
        return &nk_missing;
    if (names_other_region(request))
        return &bad_scope;
    bool is_range = request->http.call->verb == NK_READ_RANGE;
    if (said->status == 400 &&
        (is_head(request) || (is_range && nk_same(said->code, "InvalidRequest"))))
        return &other_key;
    return request->has_attributes ? &nk_bad_attributes : &nk_rejected;
}

static bool has_proven_key(const nk_s3_request *request)
{
    return request->store->accepted_edition == request->http.signed_by_edition + 1;
}

static const nk_meaning *meaning_of(const nk_s3_request *request, const nk_s3_error *said)
{
    const nk_meaning *by_code = meaning_of_code(request, said->code);
    switch (said->status / 100) {
    case 2:
        if (said->code[0])
            return by_code ? by_code : &nk_busy;
        return nk_http_lacks_etag(&request->http) ? &nk_no_etag : &incomplete;
    case 3:
        return &redirected;
    case 4:
        if (by_code == &nk_wrong_clock)
            return nk_http_meaning_of_time(&request->http);
        if (by_code == &wrong_secret && has_proven_key(request))
            return &altered;
        return by_code ? by_code : meaning_of_4xx(request, said);
    case 5:
        if (said->status == 501)
            return &nk_unsupported;
        if (by_code == &full || said->status == 507)
            return &full;
        return by_code == &nk_throttled || said->status == 503 ? &nk_throttled : &nk_busy;
    default:
        return &incomplete;
    }
}

static void explain_denial(const nk_s3_request *request, const nk_s3_error *said, nk_text *cause)
{
    if (!said->code[0] && is_head(request))
        nk_text_add(cause, has_proven_key(request)
                               ? "; a gateway may have turned HEAD into GET"
                               : "; the credentials or this machine's clock may be wrong");
    nk_text_addf(cause, "; it needs the permission %s", request->action->permission);
    if (nk_s3_has_traits(request, NK_S3_READS_OBJECT))
        nk_text_add(cause, ", and s3:ListBucket to learn that an object is missing");
    nk_s3_explain_policy(request, cause);
    if (request->store->config.owner)
        nk_text_addf(cause, "; the bucket has to be %s's", request->store->config.owner);
    if (is_minios_complete(request) && strstr(request->http.call->name, "/xl.meta"))
        nk_text_add(cause, "; MinIO also says so of \"xl.meta\" under another object's name");
}

static void explain(const nk_s3_request *request, const nk_meaning *found, nk_text *cause)
{
    const nk_s3_error *said = &request->said;
    nk_text_add(cause, found->cause);
    if (found == &nk_denied)
        explain_denial(request, said, cause);
    if (found == &other_key && nk_head_find(&request->http.head, "x-amz-security-token"))
        nk_text_addf(cause, ", or %s", bad_token.cause);
    if (found == &redirected && nk_s3_is_region(said->region))
        nk_text_addf(cause, ", in the region %s", said->region);
    else if (names_other_region(request))
        nk_text_addf(cause, "; the store names the region %s", said->region);
    nk_text_addf(cause, " (HTTP %ld%s%s%s%s)", said->status, said->code[0] ? " " : "", said->code,
                 said->message[0] ? ": " : "", said->message);
}

static bool is_turned_down(const nk_s3_error *said)
{
    bool sent_elsewhere = said->status / 100 == 3 && said->region[0];
    return said->from_s3 && (said->status / 100 == 4 || said->status == 501 || sent_elsewhere);
}

static void classify_error(nk_s3_request *request)
{
    nk_s3_error *said = &request->said;
    *said = read_error(request);
    const nk_meaning *found = meaning_of(request, said);
    said->blames_credentials = found == &bad_token || found == &unknown_key;
    nk_text cause = {0};
    if (found->cause)
        explain(request, found, &cause);
    nk_http_answer(&request->http, found, &cause, is_turned_down(said));
    request->http.call->reply.is_locked_out = found == &other_key;
    nk_text_clear(&cause);
}

/* SeaweedFS checks a body against neither its signed SHA-256 nor its CRC. */
static void learn_md5_need(nk_s3_request *request)
{
    if (nk_s3_server_of(request) == NK_S3_SEAWEEDFS)
        request->store->md5 = NK_MD5_DEMANDED;
    else if (request->store->md5 == NK_MD5_UNKNOWN)
        request->store->md5 = NK_MD5_NEEDLESS;
    /* The MD5 has to come from the same reading as the digest. */
    request->store->base.can.takes_digests = request->store->md5 == NK_MD5_NEEDLESS;
}

/* R2 aborts an upload whose Complete it refuses. The servers that nk knows by name keep it, and a
 * request that is turned away for load or for its date has not reached the upload. */
static bool may_have_dropped(const nk_s3_request *request)
{
    const nk_reply *reply = &request->http.call->reply;
    return request->http.call->verb == NK_COMPLETE && reply->fate == NK_SETTLED &&
           reply->answer != NK_OK && reply->answer != NK_TRANSIENT && reply->answer != NK_EXPIRED &&
           nk_s3_server_of(request) == NK_S3_UNKNOWN_SERVER;
}

static nk_answer accept_success(nk_s3_request *request)
{
    const nk_s3_action *action = request->action;
    return action->accept ? action->accept(request) : action->accept_as_usual(&request->http);
}

void nk_s3_classify(nk_http_request *http, nk_error *failure)
{
    nk_s3_request *request = NK_CONTAINER(http, nk_s3_request, http);
    nk_reply *reply = &request->http.call->reply;
    if (!nk_http_begin_classifying(http, failure))
        return;
    nk_s3_learn_server(request);
    if (!failure) {
        bool success = http->exchange.status / 100 == 2 && !error_document(request);
        nk_answer answer = success ? accept_success(request) : NK_TRANSIENT;
        if (answer == NK_TRANSIENT) {
            classify_error(request);
        } else if (!http->no_memory) {
            reply->answer = answer;
            reply->fate = NK_SETTLED;
        }
    }
    if (reply->fate == NK_SETTLED)
        learn_md5_need(request);
    if (reply->fate == NK_SETTLED && !reply->error && !is_denial(request))
        request->store->accepted_edition = http->signed_by_edition + 1;
    nk_s3_learn_terms(request);
    reply->may_have_dropped = may_have_dropped(request);
    nk_http_end_classifying(http, request->said.from_s3,
                            error_detail(request, "RequestId", nk_s3_dialect.request_id_header));
}

/* Corrections */

/* Each says whether the next request will differ for it. */
typedef bool correction(nk_s3_request *request, const nk_job *job);

static bool correct_region(nk_s3_request *request, const nk_job *job)
{
    const nk_s3_error *said = &request->said;
    if (!names_other_region(request) || (said->status / 100 != 3 && said->status != 400))
        return false;
    request->http.no_memory |= !nk_s3_config_move(&request->store->config, said->region);
    nk_signer_clear(&request->store->signer);
    return true;
}

/* It goes by the Date, since the reply to a HEAD has no code. */
static bool correct_clock(nk_s3_request *request, const nk_job *job)
{
    return is_denial(request) &&
           nk_clock_correct(&request->store->service.keyring.clock, request->http.signed_by_clock,
                            job, &request->http.exchange);
}

/* Only this refusal tells that Object Lock, which needs an MD5, is the bucket's default. */
static bool add_md5(nk_s3_request *request, const nk_job *job)
{
    const nk_s3_error *said = &request->said;
    if (request->http.md5[0] || !nk_s3_has_traits(request, NK_S3_WRITES_CONTENT) ||
        !(nk_same(said->code, "MissingContentMD5") || strstr(said->message, "Content-MD5")))
        return false;
    request->store->md5 = NK_MD5_DEMANDED;
    request->http.wants_md5 = nk_md5_algorithm();
    return true;
}

/* An object or an upload without SSE-C answers only to a request without a key. */
static bool withhold_customer_key(nk_s3_request *request, const nk_job *job)
{
    return nk_head_find(&request->http.head, NK_S3_CUSTOMER_HEADER "key") &&
           (is_head(request) || nk_same(request->action->method, "GET")) && is_denial(request) &&
           !request->said.blames_credentials;
}

static bool renew_credentials(nk_s3_request *request, const nk_job *job)
{
    bool may_have_expired = is_denial(request) && !request->said.code[0] &&
                            nk_head_find(&request->http.head, "x-amz-security-token");
    return (request->said.blames_credentials || may_have_expired) &&
           nk_keyring_reject(&request->store->service.keyring, request->http.signed_by_edition);
}

/* R2 unpacks an object that is stored with gzip unless it is asked not to, and gives no size then.
 */
static bool take_gzip(nk_s3_request *request, const nk_job *job)
{
    request->store->unpacks_objects |= request->http.lacks_size;
    return request->http.lacks_size && !request->http.exchange.takes_gzip;
}

static bool begin_again(nk_s3_request *request)
{
    request->said = (nk_s3_error){0};
    return nk_http_begin_again(&request->http);
}

bool nk_s3_correct(nk_http_request *http, const nk_job *job)
{
    /* The surest evidence comes first. */
    static correction *const corrections[] = {correct_region,        correct_clock,     add_md5,
                                              withhold_customer_key, renew_credentials, take_gzip};
    nk_s3_request *request = NK_CONTAINER(http, nk_s3_request, http);
    nk_reply *reply = &request->http.call->reply;
    if (reply->fate != NK_SETTLED)
        return false;
    if (reply->answer == NK_EXPIRED)
        correct_clock(request, job); /* For the calls that follow. */
    for (size_t i = 0; reply->answer == NK_REFUSED && i < NK_COUNT(corrections); i++) {
        /* Withholding the key is a guess, which any other correction takes back. */
        bool is_guess = corrections[i] == withhold_customer_key;
        if (!(request->corrections & 1U << i) && corrections[i](request, job)) {
            request->corrections |= is_guess ? 0 : 1U << i;
            request->withholds_customer_key = is_guess;
            return begin_again(request);
        }
    }
    return nk_s3_try_other_terms(request) && begin_again(request);
}
