/* Writing and signing a request. http/request.c sends it, and classify.c reads the reply. */
#include "store/azure/request.h"

#include <inttypes.h>
#include <stdlib.h>

/* The first with the cold tier is 2021-12-02. */
#define API_VERSION "2023-11-03"

nk_azure_request nk_azure_new_request(nk_azure_store *store, nk_call *call,
                                      const nk_azure_action *action)
{
    nk_azure_request request = {nk_http_request_for(&store->service, call, action->doing), store,
                                .action = action};
    request.http.reads_object = action->traits & NK_AZURE_READS_BLOB;
    request.http.reads_text = action->traits & NK_AZURE_READS_BLOCKS;
    request.http.wants_crc64 = true;
    return request;
}

nk_job *nk_azure_send(nk_azure_store *store, nk_call *call, const nk_azure_action *action,
                      nk_step *first)
{
    nk_azure_request request = nk_azure_new_request(store, call, action);
    return nk_job_copy(first, &request, sizeof request, nk_http_request_clear);
}

/* Azure refuses a body that does not have its CRC. */
static void describe_body(nk_http_request *http)
{
    if (!http->span.bytes) {
        http->exchange.text = nk_text_string(&http->body);
        nk_crc64_base64(nk_crc64(0, http->exchange.text, http->body.length), http->crc64);
    }
    nk_head_add_header(&http->head, "x-ms-content-crc64", http->crc64);
    nk_head_add_header(&http->head, "content-type", "application/octet-stream");
}

/* strftime would name the day and the month in the application's language. */
static void add_date(nk_head *head, time_t date)
{
    static const char days[] = "SunMonTueWedThuFriSat",
                      months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    struct tm utc = {0};
    gmtime_r(&date, &utc);
    nk_head_add_headerf(head, "x-ms-date", "%.3s, %02d %.3s %d %02d:%02d:%02d GMT",
                        days + 3 * (size_t)utc.tm_wday, utc.tm_mday,
                        months + 3 * (size_t)utc.tm_mon, utc.tm_year + 1900, utc.tm_hour,
                        utc.tm_min, utc.tm_sec);
}

/* Shared Key */

/* Azure sorts headers as words, which for those that nk sends differs from their bytes only in that
 * an underscore comes before a digit. */
static int as_azure_sorts(const void *a, const void *b)
{
    const char *left = ((const nk_field *)a)->name, *right = ((const nk_field *)b)->name;
    while (*left && *left == *right)
        left++, right++;
    return (*left == '_' ? 1 : *left) - (*right == '_' ? 1 : *right);
}

static void write_plain_header(nk_text *text, const nk_head *head, const char *name)
{
    const char *value = nk_head_find(head, name);
    NK_TEXT_ADD(text, value ? value : "", "\n");
}

static void write_string_to_sign(nk_azure_request *request, nk_text *text)
{
    const nk_http_request *http = &request->http;
    nk_head *head = &request->http.head;
    uint64_t length = http->span.bytes ? http->span.length : http->body.length;
    /* The empty lines stand for headers that nk never sends. */
    nk_text_addf(text, "%s\n\n\n%.0" PRIu64 "\n\n", head->method, length);
    write_plain_header(text, head, "content-type");
    nk_text_add(text, "\n\n");
    write_plain_header(text, head, "if-match");
    write_plain_header(text, head, "if-none-match");
    nk_text_add(text, "\n");
    write_plain_header(text, head, "range");

    const nk_fields *headers = &head->headers;
    qsort(headers->items, headers->count, sizeof *headers->items, as_azure_sorts);
    for (const nk_field *header = headers->items; header < headers->items + headers->count;
         header++)
        if (nk_starts_with(header->name, "x-ms-"))
            NK_TEXT_ADD(text, header->name, ":", header->value, "\n");

    NK_TEXT_ADD(text, "/", request->store->config.account.data);
    nk_head_write_path(head, text);
    for (size_t i = 0; i < head->query.count; i++) {
        NK_TEXT_ADD(text, "\n", head->query.items[i].name, ":");
        nk_text_add_decoded(text, head->query.items[i].value);
    }
}

static bool sign_with_key(nk_azure_request *request)
{
    const nk_azure_config *config = &request->store->config;
    nk_text text = {0};
    write_string_to_sign(request, &text);
    nk_digest mac;
    bool done = !text.failed && nk_hmac(&request->store->hasher, config->key.data,
                                        config->key.length, text.data, &mac);
    nk_text_clear(&text);
    if (!done)
        return false;
    char signature[NK_BASE64_SIZE(NK_SHA256_SIZE)];
    nk_base64(mac.bytes, sizeof mac.bytes, signature);
    nk_head_add_headerf(&request->http.head, "authorization", "SharedKey %s:%s",
                        config->account.data, signature);
    return true;
}

static nk_error *sign(nk_http_request *http, time_t now)
{
    nk_azure_request *request = nk_azure_request_of(http);
    const nk_azure_action *action = request->action;
    const nk_azure_config *config = &request->store->config;
    nk_head *head = &http->head;

    head->method = action->method;
    NK_TEXT_ADD(&head->path, nk_text_string(&config->endpoint.path), "/", config->container.data);
    if (!(action->traits & NK_AZURE_ON_CONTAINER))
        NK_TEXT_ADD(&head->path, "/", nk_text_string(&config->prefix), http->call->name);
    nk_error *error = action->compose ? action->compose(request) : NULL;
    if (error)
        return error;
    if (action->traits & NK_AZURE_CONDITIONAL)
        nk_http_add_condition(http, request->condition);
    if (nk_same(action->method, "PUT"))
        describe_body(http);
    nk_head_add_header(head, "x-ms-version", API_VERSION);
    /* Without this, a request may run at the version that its SAS was made for. */
    if (config->sas.length > 0 && !strstr(config->sas.data, "api-version="))
        nk_head_add_query(head, "api-version", API_VERSION);
    nk_http_set_transport(http, &request->store->base,
                          nk_route_to(&config->endpoint, config->ca_bundle, config->environment));

    /* Only a key's signature expires, so only that has any use for the call's date. */
    time_t date = nk_http_begin_signing(http, now);
    add_date(head, config->key.length > 0 ? date : now);
    if (head->failed || http->body.failed)
        return nk_no_memory();
    if (config->key.length > 0)
        return sign_with_key(request) ? NULL : nk_no_memory();
    if (config->sas.length > 0)
        head->token = config->sas.data;
    else
        nk_head_add_headerf(head, "authorization", "Bearer %s",
                            http->service->keyring.current.token);
    return NULL;
}

const nk_http_dialect nk_azure_dialect = {
    sign,
    nk_azure_classify,
    nk_azure_correct,
    .request_id_header = "x-ms-request-id",
    .version_header = "x-ms-version-id",
    .operation_header = NK_AZURE_METADATA NK_AZURE_OPERATION_FIELD,
    .stamp_header = NK_AZURE_METADATA NK_AZURE_STAMP_FIELD,
};
