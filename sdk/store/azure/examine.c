/* What the doctor learns of an account. It takes one request, for the account's properties: even a
 * refusal of that tells of the endpoint, the credentials and the clock. */
#include "store/azure/request.h"

static const char give_credentials[] =
    "set AZURE_STORAGE_CONNECTION_STRING, or AZURE_STORAGE_ACCOUNT with a key or a SAS of that "
    "account, or run az login";
static const char check_address[] =
    "check the account's name, any endpoint, REQUESTS_CA_BUNDLE, the proxy settings, and that the "
    "account's firewall lets this machine in";

const char *nk_azure_remedy(const nk_error *error)
{
    if (nk_http_gateway_remedy(error))
        return nk_http_gateway_remedy(error);
    switch (nk_error_code(error)) {
    case NK_REASON_ACCESS_DENIED:
        return "give the caller the role Storage Blob Data Contributor, or a SAS that may read, "
               "write "
               "and list";
    case NK_REASON_NO_CREDENTIALS:
        return give_credentials;
    case NK_REASON_NO_SUCH_BUCKET:
        return "create the container, or correct its name";
    case NK_REASON_STORE_UNSUPPORTED:
        return "check that the endpoint is that of an account's Blob service";
    default:
        return check_address;
    }
}

static nk_error *compose_question(nk_azure_request *request)
{
    nk_head_add_query(&request->http.head, "restype", "account");
    nk_head_add_query(&request->http.head, "comp", "properties");
    return NULL;
}

static nk_answer accept_properties(nk_http_request *http)
{
    return nk_http_header(http, nk_azure_dialect.request_id_header) ? NK_OK : NK_TRANSIENT;
}

static const nk_azure_action read_account = {
    "GET",  NK_AZURE_ON_CONTAINER, "ask about the account of",
    "read", compose_question,      accept_properties};

static void check_account(const nk_http_request *http, nk_checks *checks)
{
    if (nk_same(nk_http_header(http, "x-ms-is-hns-enabled"), "true"))
        nk_checks_add(checks, "namespace", NK_UNSURE,
                      "write nk's names only through the Blob service",
                      "the namespace is hierarchical: it has no versions, and staging makes a "
                      "name's directories before its commit");
    if (http->call->examine.holds_records)
        nk_checks_add(checks, "lifecycle", NK_UNSURE,
                      "make sure that no rule of the account's lifecycle management deletes or "
                      "archives the records under .nk/",
                      "the Blob service does not show the account's rules");
}

/* A denial of this one request still shows that the store knows the caller. */
static nk_next answered(nk_job *job, void *state)
{
    const nk_azure_request *request = state;
    const nk_azure_store *store = request->store;
    nk_reply *reply = &request->http.call->reply;
    nk_checks *checks = request->http.call->examine.checks;
    if (reply->answer == NK_TRANSIENT)
        return nk_done(job);
    bool is_accepted = reply->answer == NK_OK || (nk_starts_with(request->code, "Authorization") &&
                                                  strstr(request->code, "Mismatch"));
    bool is_denied = *request->code && nk_error_is(reply->error, NK_REASON_ACCESS_DENIED);
    if (is_accepted || is_denied)
        nk_checks_pass(checks, "endpoint", "%s answers for %s, in the account %s",
                       store->config.origin.data, store->base.label, store->config.account.data);
    if (is_accepted) {
        nk_checks_pass(checks, "credentials", "from %s", store->service.keyring.source);
        nk_http_check_clock(&request->http, job, checks);
        check_account(&request->http, checks);
    } else if (is_denied) {
        nk_checks_fail(checks, "credentials", give_credentials, "from %s: %s",
                       store->service.keyring.source, nk_error_message(reply->error));
    } else {
        bool lacks_credentials = nk_error_is(reply->error, NK_REASON_NO_CREDENTIALS);
        const char *fix = nk_error_is(reply->error, NK_REASON_ACCESS_DENIED)
                              ? check_address
                              : nk_azure_remedy(reply->error);
        nk_checks_fail(checks, lacks_credentials ? "credentials" : "endpoint", fix, "%s",
                       nk_error_message(reply->error));
    }
    nk_error_free(nk_error_move(&reply->error));
    reply->answer = is_accepted ? NK_OK : NK_MISSING;
    return nk_done(job);
}

static nk_next ask(nk_job *job, void *request)
{
    return nk_run(job, nk_job_new(nk_http_send, request), answered);
}

nk_job *nk_azure_examine(nk_azure_store *store, nk_call *call)
{
    return nk_azure_send(store, call, &read_account, ask);
}
