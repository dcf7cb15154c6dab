/* A failure is settled only if Azure itself turned the request down, with a 4xx and one of its
 * codes. A wrong clock and a token that has expired are corrected, once each. */
#include "store/azure/request.h"

static const nk_meaning foreign = {
    NK_REASON_STORE_UNSUPPORTED,
    .cause = "the reply is not Azure's, so check the endpoint and any proxy"};
static const nk_meaning incomplete = {NK_REASON_STORE_UNREACHABLE,
                                      .cause = "the reply was cut short or is not Azure's"};
static const nk_meaning unknown_caller = {
    NK_REASON_ACCESS_DENIED,
    .cause = "the credentials are wrong, have expired, or are another account's"};
static const nk_meaning no_container = {NK_REASON_NO_SUCH_BUCKET,
                                        .cause = "the container does not exist"};
static const nk_meaning no_account = {NK_REASON_NO_SUCH_BUCKET,
                                      .cause = "the account or the container does not exist"};
static const nk_meaning protected = {
    NK_REASON_ACCESS_DENIED,
    .cause = "the blob is leased, or under a policy or a hold that keeps it as it is"};
static const nk_meaning archived = {
    NK_REASON_ACCESS_DENIED,
    .cause = "the blob is in the archive tier, and has to be rehydrated first"};
static const nk_meaning other_key = {
    NK_REASON_ACCESS_DENIED,
    .cause = "the blob is encrypted with a customer's key, which nk lacks"};
static const nk_meaning obstructed = {
    NK_REASON_INVALID_NAME,
    .cause = "a page blob, an append blob or a directory is in the name's place"};
static const nk_meaning foreign_blocks = {
    NK_REASON_INVALID_NAME,
    .cause = "another tool has staged blocks under the name, with ids of another length: let it "
             "commit them, or delete the blob, or wait the week after which Azure drops them"};
static const nk_meaning too_many_blocks = {
    NK_REASON_STAGING_FULL,
    .cause =
        "the name has 100,000 staged blocks, which Azure drops after a week without a new one"};

static const struct {
    const nk_meaning *meaning;
    unsigned traits; /* The action must have one of them, if there are any. */
    const char *codes[3];
} codes[] = {
    {&nk_missing, NK_AZURE_READS_BLOB | NK_AZURE_READS_BLOCKS, {"BlobNotFound", "InvalidRange"}},
    {&nk_missing,
     NK_AZURE_READS_BLOCKS,
     {"InvalidBlobType", "BlobArchived", "BlobBeingRehydrated"}},
    /* Never NK_BAD_PART: Azure takes a block after the commit too, so a repair could publish again.
     */
    {&nk_missing, NK_AZURE_CONDITIONAL, {"InvalidBlockList"}},
    {&nk_condition_failed,
     NK_AZURE_CONDITIONAL,
     {"BlobAlreadyExists", "ConditionNotMet", "BlobNotFound"}},
    {&nk_mismatched, 0, {"Crc64Mismatch"}},
    {&nk_busy, 0, {"OperationTimedOut", "InternalError"}},
    {&nk_throttled, 0, {"ServerBusy"}},
    {&unknown_caller,
     0,
     {"AuthenticationFailed", "InvalidAuthenticationInfo", "NoAuthenticationInformation"}},
    {&no_container, 0, {"ContainerNotFound", "ContainerBeingDeleted"}},
    {&no_account, 0, {"ResourceNotFound"}},
    {&protected, 0, {"LeaseIdMissing", "BlobImmutableDueToPolicy", "BlobImmutableDueToLegalHold"}},
    {&archived, 0, {"BlobArchived", "BlobBeingRehydrated"}},
    {&other_key, 0, {"BlobUsesCustomerSpecifiedEncryption"}},
    {&obstructed, 0, {"InvalidBlobType", "PathConflict", "DirectoryIsNotEmpty"}},
    {&foreign_blocks, 0, {"InvalidBlobOrBlock"}},
    {&too_many_blocks,
     0,
     {"BlockCountExceedsLimit", "RequestEntityTooLargeBlockCountExceedsLimit"}},
    {&nk_bad_name, 0, {"InvalidUri", "InvalidResourceName", "OutOfRangeInput"}},
};

/* Of the error in the reply's body. Never NULL. */
static const char *detail(const nk_http_request *http, const char *element)
{
    const char *text =
        nk_xml_is(http->document, "Error") ? nk_xml_text(http->document, element) : NULL;
    return text ? text : "";
}

static const nk_meaning *meaning_of_code(const nk_azure_request *request)
{
    for (size_t row = 0; row < NK_COUNT(codes); row++)
        for (size_t i = 0; i < NK_COUNT(codes[row].codes); i++)
            if (nk_same(request->code, codes[row].codes[i]) &&
                (!codes[row].traits || codes[row].traits & request->action->traits))
                return codes[row].meaning;
    return NULL;
}

static const nk_meaning *meaning_of_4xx(const nk_azure_request *request)
{
    long status = request->http.exchange.status;
    const nk_meaning *by_code = meaning_of_code(request);
    if (strstr(detail(&request->http, "AuthenticationErrorDetail"), "Request date header too old"))
        return nk_http_meaning_of_time(&request->http);
    if (by_code)
        return by_code;
    if (status == 408 || status == 499) /* The second is nginx's, for a hang-up. */
        return &nk_busy;
    if (status == 429)
        return &nk_throttled;
    if (status == 401 || status == 403)
        return *request->code ? &nk_denied : &nk_blocked;
    if (!*request->code)
        return status == 413 ? &nk_too_large : &foreign;
    return request->has_attributes ? &nk_bad_attributes : &nk_rejected;
}

static const nk_meaning *meaning_of(const nk_azure_request *request)
{
    long status = request->http.exchange.status;
    switch (status / 100) {
    case 2:
        return nk_http_lacks_etag(&request->http) ? &nk_no_etag : &incomplete;
    case 3:
        return &foreign;
    case 4:
        return meaning_of_4xx(request);
    case 5:
        return status == 501 ? &nk_unsupported : status == 503 ? &nk_throttled : &nk_busy;
    default:
        return &incomplete;
    }
}

/* A server may quote the request that it turns down, encoded or not. Of a signature in base64, the
 * longest run of letters and digits is the same either way. */
static bool quotes_secret(const nk_azure_request *request, const char *message)
{
    const char *token = request->store->service.keyring.current.token;
    if (token)
        return strstr(message, token);
    const char *sas = nk_text_string(&request->store->config.sas);
    const char *signature = nk_starts_with(sas, "sig=") ? sas : strstr(sas, "&sig=");
    const char *longest = NULL;
    size_t most = 0;
    for (const char *at = signature ? strchr(signature, '=') + 1 : ""; *at && *at != '&';) {
        size_t length = strspn(at, NK_LETTERS_AND_DIGITS);
        longest = length > most ? at : longest;
        most = NK_MAX(most, length);
        at += length ? length : *at == '%' ? strnlen(at, 3) : 1;
    }
    return longest && memmem(message, strlen(message), longest, most);
}

static void explain(const nk_azure_request *request, const nk_meaning *found, nk_text *cause)
{
    nk_text_add(cause, found->cause);
    if (found == &nk_denied)
        nk_text_addf(cause, "; it needs the permission to %s%s", request->action->permission,
                     request->has_attributes ? ", and with tags to write those" : "");
    /* Its other lines have the request's id and the time. */
    const char *message = detail(&request->http, "Message");
    int length = quotes_secret(request, message) ? 0 : (int)NK_MIN(strcspn(message, "\r\n"), 400);
    nk_text_addf(cause, " (HTTP %ld%s%s%s%.*s)", request->http.exchange.status,
                 *request->code ? " " : "", request->code, length ? ": " : "", length, message);
}

static void classify_error(nk_azure_request *request)
{
    nk_http_request *http = &request->http;
    const char *code = nk_http_header(http, "x-ms-error-code");
    code = code                                                       ? code
           : nk_http_header(http, nk_azure_dialect.request_id_header) ? detail(http, "Code")
                                                                      : "";
    snprintf(request->code, sizeof request->code, "%.*s", (int)strspn(code, NK_LETTERS_AND_DIGITS),
             code);
    const nk_meaning *found = meaning_of(request);
    nk_text cause = {0};
    if (found->cause)
        explain(request, found, &cause);
    nk_http_answer(http, found, &cause, *request->code && http->exchange.status / 100 == 4);
    http->call->reply.is_locked_out = found == &other_key;
    nk_text_clear(&cause);
}

void nk_azure_classify(nk_http_request *http, nk_error *failure)
{
    nk_azure_request *request = nk_azure_request_of(http);
    nk_reply *reply = &http->call->reply;
    *request->code = '\0';
    if (!nk_http_begin_classifying(http, failure))
        return;
    bool success = !failure && http->exchange.status / 100 == 2;
    nk_answer answer = success ? request->action->accept(http) : NK_TRANSIENT;
    if (answer != NK_TRANSIENT && !http->no_memory) {
        reply->answer = answer;
        reply->fate = NK_SETTLED;
    } else if (answer == NK_TRANSIENT && !failure) {
        classify_error(request);
    }
    nk_http_end_classifying(http, *request->code,
                            nk_http_header(http, nk_azure_dialect.request_id_header));
}

/* The clock is corrected by the Date, since the reply to a HEAD does not say what is wrong. */
bool nk_azure_correct(nk_http_request *http, const nk_job *job)
{
    nk_azure_request *request = nk_azure_request_of(http);
    nk_keyring *keyring = &http->service->keyring;
    const nk_reply *reply = &http->call->reply;
    if (reply->fate != NK_SETTLED || meaning_of_code(request) != &unknown_caller)
        return false;
    if (!request->corrected_clock &&
        nk_clock_correct(&keyring->clock, http->signed_by_clock, job, &http->exchange)) {
        request->corrected_clock = true;
        return reply->answer != NK_EXPIRED && nk_http_begin_again(http);
    }
    if (request->renewed_token || !nk_keyring_reject(keyring, http->signed_by_edition))
        return false;
    request->renewed_token = true;
    return nk_http_begin_again(http);
}
