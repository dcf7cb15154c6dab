/* The services that hand a machine its own credentials: a container's endpoint, and IMDSv2. */
#include "runtime/root.h"
#include "store/s3/credentials/sources.h"

#include <arpa/inet.h>
#include <stdlib.h>

#define ECS_ADDRESS "169.254.170.2"
#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

enum {
    MAX_TIMEOUT_S = 3600
};

static nk_next take_credentials(nk_job *job, void *state)
{
    static const nk_key_names names = {"AccessKeyId", "SecretAccessKey", "Token",
                                       .expiry = "Expiration"};
    nk_fetch *fetch = state;
    json_t *answer = NULL;
    nk_error *error = nk_fetch_failure(fetch);
    if (!error)
        error = nk_credentials_parse(&fetch->found, &fetch->exchange.reply, &names, &answer);
    nk_json_wipe_and_free(answer);
    return error ? nk_fail(job, error) : nk_done(job);
}

/* Containers */

/* The agents of ECS and of EKS Pod Identity. */
static bool is_container_agent(const nk_endpoint *endpoint)
{
    static const char *const agents[] = {("::ffff:" ECS_ADDRESS), "::ffff:169.254.170.23",
                                         "fd00:ec2::23"};
    struct in6_addr address, agent;
    for (size_t i = 0; i < NK_COUNT(agents); i++)
        if (nk_endpoint_address(endpoint, &address) &&
            inet_pton(AF_INET6, agents[i], &agent) == 1 && IN6_ARE_ADDR_EQUAL(&address, &agent))
            return true;
    return false;
}

static nk_error *check_container_url(const char *url, const char *source)
{
    nk_text without_query = {0};
    nk_text_add_bytes(&without_query, url, strcspn(url, "?"));
    nk_endpoint endpoint = {0};
    nk_error *error = without_query.failed
                          ? nk_no_memory()
                          : nk_endpoint_parse(&endpoint, without_query.data, source);
    if (!error && !endpoint.secure && !nk_endpoint_is_loopback(&endpoint) &&
        !is_container_agent(&endpoint))
        error = nk_errorf(NK_REASON_NO_CREDENTIALS,
                          "%s has to be https, or else on loopback or the address of ECS or EKS",
                          source);
    nk_endpoint_clear(&endpoint);
    nk_text_clear(&without_query);
    return error;
}

nk_error *nk_container_url(const nk_settings *settings, nk_text *url)
{
    nk_setting uri = nk_setting_of(settings, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", NULL);
    if (uri.value)
        nk_text_add(url, "http://" ECS_ADDRESS);
    else
        uri = nk_setting_of(settings, "AWS_CONTAINER_CREDENTIALS_FULL_URI", NULL);
    if (!uri.value)
        return nk_errorf(NK_REASON_NO_CREDENTIALS,
                         "neither AWS_CONTAINER_CREDENTIALS_FULL_URI nor _RELATIVE_URI is set");
    nk_text_add(url, uri.value);
    return url->failed ? nk_no_memory() : check_container_url(url->data, uri.source);
}

/* The file is read each time, since its token is rotated. */
static nk_error *read_container_token(nk_job *job, void *state)
{
    nk_fetch *fetch = state;
    const char *path =
        nk_variable(nk_fetch_settings(fetch), "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    return path ? nk_fetch_read_token(fetch, path) : NULL;
}

static nk_next send_to_container(nk_job *job, void *state)
{
    nk_fetch *fetch = state;
    const nk_settings *settings = nk_fetch_settings(fetch);
    const char *token = fetch->token.data;
    if (!token)
        token = nk_variable(settings, "AWS_CONTAINER_AUTHORIZATION_TOKEN");
    nk_fetch_begin_local(fetch, "GET", nk_fetch_settings(fetch)->ca_bundle);
    nk_error *error = nk_container_url(settings, &fetch->exchange.url);
    if (!error && token)
        error = nk_fetch_add_token(fetch, "authorization", token);
    return nk_fetch_send_unless(job, fetch, error, take_credentials);
}

nk_next nk_ask_container(nk_job *job, void *state)
{
    return nk_shared_work(job, read_container_token, send_to_container);
}

/* Instances */

nk_error *nk_instance_url(const nk_settings *settings, nk_text *url)
{
    const char *mode = nk_setting_of(settings, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                     "ec2_metadata_service_endpoint_mode")
                           .value;
    bool ipv6 = mode && curl_strequal(mode, "IPv6");
    nk_setting given = nk_setting_of(settings, "AWS_EC2_METADATA_SERVICE_ENDPOINT",
                                     "ec2_metadata_service_endpoint");
    if (!given.value)
        given.value = ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
    nk_endpoint endpoint = {0};
    nk_error *error = nk_endpoint_parse(&endpoint, given.value, given.source);
    nk_endpoint_write_origin(&endpoint, url);
    nk_text_add_encoded(url, nk_text_string(&endpoint.path), "/");
    nk_endpoint_clear(&endpoint);
    return error;
}

static nk_error *address_instance(nk_fetch *fetch, const char *method, const char *path)
{
    nk_fetch_begin_local(fetch, method, nk_fetch_settings(fetch)->ca_bundle);
    nk_error *error = nk_instance_url(nk_fetch_settings(fetch), &fetch->exchange.url);
    nk_text_add_encoded(&fetch->exchange.url, path, "/+=,@");
    if (!error && fetch->token.data)
        error = nk_fetch_add_token(fetch, "x-aws-ec2-metadata-token", fetch->token.data);
    return error;
}

static nk_next took_role(nk_job *job, void *state)
{
    nk_fetch *fetch = state;
    const char *roles = nk_text_string(&fetch->exchange.reply);
    size_t length = strcspn(roles, "\r\n");
    if (fetch->exchange.status == 404 || (fetch->exchange.status == 200 && length == 0))
        return nk_fail(job, nk_errorf(NK_REASON_NO_CREDENTIALS, "the instance has no role"));
    nk_text path = {0};
    nk_text_add(&path, ROLES_PATH);
    nk_text_add_bytes(&path, roles, length);
    nk_error *error = path.failed ? nk_no_memory() : nk_fetch_failure(fetch);
    if (!error)
        error = address_instance(fetch, "GET", path.data);
    nk_text_clear(&path);
    return nk_fetch_send_unless(job, fetch, error, take_credentials);
}

static nk_next took_token(nk_job *job, void *state)
{
    nk_fetch *fetch = state;
    if (fetch->exchange.delivery != NK_HTTP_ANSWERED && !fetch->renews &&
        !fetch->exchange.lacked_descriptors)
        return nk_fail(job, nk_errorf(NK_REASON_NO_CREDENTIALS, "it did not answer: %s",
                                      fetch->exchange.failure));
    nk_text_add(&fetch->token, nk_text_string(&fetch->exchange.reply));
    nk_error *error = fetch->token.failed ? nk_no_memory() : nk_fetch_failure(fetch);
    if (!error)
        error = address_instance(fetch, "GET", ROLES_PATH);
    return nk_fetch_send_unless(job, fetch, error, took_role);
}

static nk_error *set_probe_limit(nk_fetch *fetch)
{
    nk_setting given = nk_setting_of(nk_fetch_settings(fetch), "AWS_METADATA_SERVICE_TIMEOUT",
                                     "metadata_service_timeout");
    long seconds = given.value ? strtol(given.value, NULL, 10) : 0;
    if (given.value &&
        (!nk_consists_of(given.value, NK_DIGITS) || seconds < 1 || seconds > MAX_TIMEOUT_S))
        return nk_errorf(NK_REASON_INVALID_OPTION, "%s is \"%s\": give whole seconds, from 1 to %d",
                         given.source, given.value, MAX_TIMEOUT_S);
    if (given.value || !fetch->renews)
        fetch->exchange.stall_limit = given.value ? seconds * 1000 : NK_PROBE_LIMIT_MS;
    return NULL;
}

nk_next nk_ask_instance(nk_job *job, void *state)
{
    nk_fetch *fetch = state;
    if (nk_setting_is_true(nk_fetch_settings(fetch), "AWS_EC2_METADATA_DISABLED", NULL))
        return nk_fail(
            job, nk_errorf(NK_REASON_NO_CREDENTIALS, "AWS_EC2_METADATA_DISABLED turns it off"));
    nk_error *error = address_instance(fetch, "PUT", "/latest/api/token");
    fetch->exchange.text = "";
    if (!error)
        error = set_probe_limit(fetch);
    if (!error &&
        !nk_exchange_add_header(&fetch->exchange, "x-aws-ec2-metadata-token-ttl-seconds", "300"))
        error = nk_no_memory();
    return nk_fetch_send_unless(job, fetch, error, took_token);
}
