/* What the doctor learns of a bucket. It takes one request, for the lifecycle rules: even a refusal
 * of that tells of the endpoint, the credentials and the clock. */
#include "store/s3/request.h"

#include "base/json.h"

#include <stdlib.h>

#define KEYS_FOLDER ".nk/keys/"

static const char give_credentials[] = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                                       "AWS_PROFILE, to credentials that this store knows";
static const char check_address[] = "check AWS_ENDPOINT_URL, AWS_REGION, AWS_CA_BUNDLE, the proxy "
                                    "settings, and that the store is up";

const char *nk_s3_remedy(const nk_error *error)
{
    if (nk_http_gateway_remedy(error))
        return nk_http_gateway_remedy(error);
    if (nk_error_is(error, NK_REASON_ACCESS_DENIED))
        return "allow that permission in the policy of the user, the role or the bucket";
    if (nk_error_is(error, NK_REASON_NO_CREDENTIALS))
        return give_credentials;
    if (nk_error_is(error, NK_REASON_NO_SUCH_BUCKET))
        return "create the bucket, or correct its name";
    if (nk_error_is(error, NK_REASON_STAGING_FULL))
        return "free some space, or raise the quota";
    if (nk_error_is(error, NK_REASON_STORE_UNSUPPORTED))
        return "check that the endpoint is S3's, and use a store, or a release of it, that "
               "enforces conditional writes";
    return check_address;
}

static bool said(const nk_s3_request *request, const char *code)
{
    return nk_same(request->said.code, code);
}

/* A denial of this one permission still shows that the store knows the caller. */
static bool is_accepted(const nk_s3_request *request)
{
    return request->http.call->reply.answer == NK_OK ||
           said(request, "NoSuchLifecycleConfiguration") || said(request, "AccessDenied") ||
           said(request, "NotImplemented") || said(request, "MethodNotAllowed");
}

static void check_endpoint(const nk_s3_request *request, nk_checks *checks)
{
    const nk_s3_config *config = &request->store->config;
    nk_checks_pass(checks, "endpoint", "%s answers for %s, in the region %s", config->origin.data,
                   config->label.data, config->region);
}

static void explain_refusal(const nk_s3_request *request, nk_checks *checks)
{
    const nk_error *error = request->http.call->reply.error;
    const char *message = nk_error_message(error);
    bool denied = nk_error_is(error, NK_REASON_ACCESS_DENIED);
    if (nk_error_is(error, NK_REASON_NO_CREDENTIALS)) {
        nk_checks_fail(checks, "credentials", give_credentials, "%s", message);
    } else if (denied && request->said.from_s3) {
        check_endpoint(request, checks);
        nk_checks_fail(checks, "credentials", give_credentials, "from %s: %s",
                       request->store->service.keyring.source, message);
    } else {
        nk_checks_fail(checks, "endpoint", denied ? check_address : nk_s3_remedy(error), "%s",
                       message);
    }
}

/* Lifecycle rules */

/* The element that holds a rule's conditions. An old rule has only a prefix, and holds that itself.
 */
static const nk_xml *filter_of(const nk_xml *rule)
{
    const nk_xml *filter = nk_xml_child(rule, "Filter"), *terms = nk_xml_child(filter, "And");
    return terms ? terms : filter && filter->children ? filter : rule;
}

static const char *prefix_of(const nk_xml *rule)
{
    const char *prefix = nk_xml_text(filter_of(rule), "Prefix");
    return prefix ? prefix : "";
}

/* Records have no tags, and any size up to their limit. */
static bool covers_records(const nk_xml *rule, const char *folder)
{
    const char *above = nk_xml_text(filter_of(rule), "ObjectSizeGreaterThan");
    return (nk_starts_with(folder, prefix_of(rule)) || nk_starts_with(prefix_of(rule), folder)) &&
           !nk_xml_text(nk_xml_child(filter_of(rule), "Tag"), "Key") &&
           !(above && strtoull(above, NULL, 10) >= NK_JSON_MAX_SIZE);
}

/* What the rule does that keeps a current object from being read, or NULL. */
static const char *harm_of(const nk_xml *rule)
{
    for (const nk_xml *action = rule->children; action; action = action->next) {
        const char *class = nk_xml_text(action, "StorageClass");
        if (nk_xml_is(action, "Expiration") &&
            (nk_xml_text(action, "Days") || nk_xml_text(action, "Date")))
            return "expires";
        if (nk_xml_is(action, "Transition") &&
            (nk_same(class, "GLACIER") || nk_same(class, "DEEP_ARCHIVE")))
            return "archives";
    }
    return NULL;
}

static void check_lifecycle(const nk_s3_request *request, nk_checks *checks)
{
    const nk_call *call = request->http.call;
    const nk_s3_config *config = &request->store->config;
    char folder[NK_S3_MAX_KEY_LENGTH + sizeof KEYS_FOLDER];
    snprintf(folder, sizeof folder, "%s" KEYS_FOLDER, nk_text_string(&config->prefix));
    const nk_xml *rule = call->reply.answer == NK_OK ? request->http.document->children : NULL;
    const char *days = NULL;
    for (; rule; rule = rule->next) {
        if (!nk_same(nk_xml_text(rule, "Status"), "Enabled"))
            continue;
        if (call->examine.holds_records && harm_of(rule) && covers_records(rule, folder))
            break;
        /* A rule that aborts uploads cannot filter by anything but a prefix. */
        if (!days && nk_starts_with(nk_text_string(&config->prefix), prefix_of(rule)))
            days = nk_xml_text(nk_xml_child(rule, "AbortIncompleteMultipartUpload"),
                               "DaysAfterInitiation");
    }
    const char *id = nk_xml_text(rule, "ID");
    bool were_read = call->reply.answer == NK_OK || said(request, "NoSuchLifecycleConfiguration");
    if (rule)
        nk_checks_fail(checks, "lifecycle",
                       "narrow that rule's filter, or keep the records in a separate ledger",
                       "the rule \"%s\" %s the records in %s, and a key needs its record so as not "
                       "to publish again",
                       id ? id : "", harm_of(rule), folder);
    else if (days)
        nk_checks_pass(checks, "lifecycle", "a rule aborts uploads after %s days", days);
    else if (nk_s3_server_of(request) == NK_S3_MINIO && (were_read || !call->examine.holds_records))
        nk_checks_pass(checks, "lifecycle", "MinIO needs no rule: see its stale_uploads_expiry");
    else if (were_read)
        nk_checks_fail(checks, "lifecycle",
                       "add a lifecycle rule with AbortIncompleteMultipartUpload, for more days "
                       "than any upload takes",
                       "no rule aborts old uploads in all of %s", config->label.data);
    else
        nk_checks_add(checks, "lifecycle", NK_UNSURE,
                      "make sure that a lifecycle rule has AbortIncompleteMultipartUpload, and "
                      "that none expires or archives the records under " KEYS_FOLDER,
                      "%s", nk_error_message(call->reply.error));
}

static void compose_rules(nk_s3_request *request)
{
    nk_head_add_query(&request->http.head, "lifecycle", "");
}

static nk_answer accept_rules(nk_s3_request *request)
{
    return nk_xml_is(request->http.document, "LifecycleConfiguration") ? NK_OK : NK_TRANSIENT;
}

static const nk_s3_action read_rules = {.method = "GET",
                                        .traits = NK_S3_ON_BUCKET,
                                        .doing = "read the lifecycle rules of",
                                        .permission = "s3:GetLifecycleConfiguration",
                                        .compose = compose_rules,
                                        .accept = accept_rules};

static nk_next answered(nk_job *job, void *state)
{
    const nk_s3_request *request = state;
    nk_reply *reply = &request->http.call->reply;
    nk_checks *checks = request->http.call->examine.checks;
    if (reply->answer == NK_TRANSIENT)
        return nk_done(job);
    bool accepted = is_accepted(request);
    if (accepted) {
        check_endpoint(request, checks);
        nk_checks_pass(checks, "credentials", "from %s", request->store->service.keyring.source);
        nk_http_check_clock(&request->http, job, checks);
        check_lifecycle(request, checks);
    } else {
        explain_refusal(request, checks);
    }
    nk_error_free(nk_error_move(&reply->error));
    reply->answer = accepted ? NK_OK : NK_MISSING;
    return nk_done(job);
}

static nk_next ask(nk_job *job, void *request)
{
    return nk_run(job, nk_job_new(nk_http_send, request), answered);
}

nk_job *nk_s3_examine(nk_s3_store *store, nk_call *call)
{
    nk_s3_request request = nk_s3_new_request(store, call, &read_rules);
    return nk_job_copy(ask, &request, sizeof request, nk_http_request_clear);
}
