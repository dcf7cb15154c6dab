/* A token for Microsoft Entra ID, from where Azure's SDKs get one:
 *
 *   a client secret -> a workload identity -> a managed identity -> the az command
 *
 * The first source that is configured is the only one that is asked: falling through to the next
 * would upload as someone else. Only asking shows whether the machine has a managed identity, so
 * that alone falls through, and only until it has given a token. */
#include "base/json.h"
#include "http/program.h"
#include "http/syntax.h"
#include "runtime/root.h"
#include "store/azure/config.h"

#include <stdlib.h>

#define AUDIENCE "https://storage.azure.com"
#define FROM_INSTANCE "the instance metadata service"
#define FROM_COMMAND "the az command"

enum {
    /* An old az gives only a local time, and hands a token out until 5 minutes before that. */
    ASSUMED_LIFE_S = 5 * 60
};

typedef struct search {
    nk_fetch *fetch;
    const nk_azure_config *config;
    nk_text form, output;
    nk_error *no_identity; /* Why the machine has none, while the az command is asked. */
} search;

static const char *variable(const search *self, const char *name)
{
    return nk_azure_variable(self->config, name);
}

static void name_source(search *self, const char *source)
{
    snprintf(self->fetch->source, sizeof self->fetch->source, "%s", source);
}

/* Reading an answer */

/* Some sources write their numbers as strings. */
static time_t seconds_in(const json_t *answer, const char *field)
{
    const char *text = nk_property(answer, field);
    long long seconds = text && nk_consists_of(text, NK_DIGITS)
                            ? strtoll(text, NULL, 10)
                            : json_integer_value(json_object_get(answer, field));
    return seconds > 0 && seconds < UINT32_MAX ? (time_t)seconds : 0;
}

static nk_error *take_token(search *self, const nk_job *job, const json_t *answer,
                            const char *field)
{
    nk_credentials *found = &self->fetch->found;
    const char *token = nk_property(answer, field);
    if (!token || nk_has_control_character(token))
        return nk_errorf(NK_REASON_NO_CREDENTIALS, "its answer is not JSON with an %s", field);
    time_t life = seconds_in(answer, "expires_in");
    found->expires_at = seconds_in(answer, "expires_on");
    if (!found->expires_at)
        found->expires_at = nk_clock_now(self->fetch->clock, job) + (life ? life : ASSUMED_LIFE_S);
    return nk_set_string(&found->token, token) ? NULL : nk_no_memory();
}

/* Takes `failure`. A server may quote the request that it turns down. */
static nk_error *explain_refusal(const search *self, const json_t *answer, nk_error *failure)
{
    const char *words = nk_property(answer, "error_description");
    words = words ? words : nk_property(answer, "message");
    const char *secrets[] = {variable(self, "AZURE_CLIENT_SECRET"),
                             variable(self, "IDENTITY_HEADER"), self->fetch->token.data};
    for (size_t i = 0; words && i < NK_COUNT(secrets); i++)
        words = secrets[i] && strstr(words, secrets[i]) ? NULL : words;
    if (!words)
        return failure;
    nk_error *error = nk_errorf(nk_error_code(failure), "%s: %.*s", nk_error_message(failure),
                                (int)NK_MIN(strcspn(words, "\r\n"), 400), words);
    nk_error_free(failure);
    return error;
}

static nk_error *read_answer(search *self, const nk_job *job, const nk_text *text,
                             const char *field, nk_error *failure)
{
    json_t *answer;
    /* jansson's account of a fault would quote the text. */
    if (!nk_json_parse(&answer, nk_text_string(text), text->length, 0, NULL))
        return nk_error_chain(nk_no_memory(), failure);
    nk_error *error =
        failure ? explain_refusal(self, answer, failure) : take_token(self, job, answer, field);
    nk_json_wipe_and_free(answer);
    return error;
}

static nk_error *read_reply(search *self, const nk_job *job)
{
    return read_answer(self, job, &self->fetch->exchange.reply, "access_token",
                       nk_fetch_failure(self->fetch));
}

static nk_next answered(nk_job *job, void *state)
{
    nk_error *error = read_reply(state, job);
    return error ? nk_fail(job, error) : nk_done(job);
}

/* Begins an exchange with the server that a variable names, or else with the `usual` one. What it
 * is sent or answers is a secret, so only this machine's own services may do without TLS. */
static nk_error *address(search *self, const char *method, const char *name, const char *usual,
                         bool is_local)
{
    const char *given = variable(self, name);
    bool is_bare = given && !strstr(given, "://");
    char *url = nk_format("%s%s", is_bare ? "https://" : "", given ? given : usual);
    nk_exchange *exchange = &self->fetch->exchange;
    nk_endpoint server = {0};
    nk_error *error = url ? nk_endpoint_parse(&server, url, name) : nk_no_memory();
    if (!error && !is_local && !server.secure && !nk_endpoint_is_loopback(&server))
        error =
            nk_errorf(NK_REASON_NO_CREDENTIALS, "%s has to be https, or else on loopback", name);
    if (is_local)
        nk_fetch_begin_local(self->fetch, method, self->config->ca_bundle);
    else
        *exchange = (nk_exchange){.method = method, .route.ca_bundle = self->config->ca_bundle};
    nk_endpoint_write_origin(&server, &exchange->url);
    nk_text_add_encoded(&exchange->url, nk_text_string(&server.path), "/");
    nk_endpoint_clear(&server);
    nk_free(url);
    return error;
}

/* An application, with its secret or with a workload's token */

static nk_next ask_authority(nk_job *job, void *state)
{
    search *self = state;
    nk_exchange *exchange = &self->fetch->exchange;
    const char *tenant = variable(self, "AZURE_TENANT_ID"),
               *client = variable(self, "AZURE_CLIENT_ID");
    if (!tenant || !client)
        return nk_fail(job, nk_errorf(NK_REASON_NO_CREDENTIALS, "%s is not set",
                                      tenant ? "AZURE_CLIENT_ID" : "AZURE_TENANT_ID"));
    nk_text_add(&self->form, "grant_type=client_credentials");
    nk_add_form_field(&self->form, "client_id", client);
    nk_add_form_field(&self->form, "scope", AUDIENCE "/.default");
    if (self->fetch->token.data) {
        nk_add_form_field(&self->form, "client_assertion_type",
                          "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
        nk_add_form_field(&self->form, "client_assertion", self->fetch->token.data);
    } else {
        nk_add_form_field(&self->form, "client_secret", variable(self, "AZURE_CLIENT_SECRET"));
    }
    nk_error *error =
        address(self, "POST", "AZURE_AUTHORITY_HOST", "https://login.microsoftonline.com", false);
    nk_text_add(&exchange->url, "/");
    nk_text_add_encoded(&exchange->url, tenant, "");
    nk_text_add(&exchange->url, "/oauth2/v2.0/token");
    exchange->text = self->form.data;
    if (!error &&
        (self->form.failed ||
         !nk_exchange_add_header(exchange, "content-type", "application/x-www-form-urlencoded")))
        error = nk_no_memory();
    return nk_fetch_send_unless(job, self->fetch, error, answered);
}

/* The file is read each time, since its token is rotated. */
static nk_error *read_workload_token(nk_job *job, void *state)
{
    search *self = state;
    return nk_fetch_read_token(self->fetch, variable(self, "AZURE_FEDERATED_TOKEN_FILE"));
}

/* The az command */

static nk_error *run_command(nk_job *job, void *state)
{
    search *self = state;
    const char *arguments[] = {"az",   "account",    "get-access-token", "--output",
                               "json", "--resource", AUDIENCE,           NULL};
    return nk_run_program(job, (char *const *)arguments, &self->output);
}

static nk_next command_ended(nk_job *job, void *state)
{
    search *self = state;
    nk_error *error = read_answer(self, job, &self->output, "accessToken", NULL);
    return error ? nk_fail(job, error) : nk_done(job);
}

static nk_next ask_command(nk_job *job, search *self)
{
    name_source(self, FROM_COMMAND);
    return nk_work(job, run_command, command_ended);
}

/* A managed identity */

static void add_identity_query(search *self, const char *version)
{
    nk_text *url = &self->fetch->exchange.url;
    NK_TEXT_ADD(url, "?api-version=", version);
    nk_add_form_field(url, "resource", AUDIENCE);
    nk_add_form_field(url, "client_id", variable(self, "AZURE_CLIENT_ID"));
}

static nk_next ask_host(nk_job *job, search *self)
{
    const char *secret = variable(self, "IDENTITY_HEADER");
    if (!secret)
        return nk_fail(job,
                       nk_errorf(NK_REASON_NO_CREDENTIALS,
                                 "IDENTITY_HEADER is not set, as on Azure Arc, which nk lacks"));
    nk_error *error = address(self, "GET", "IDENTITY_ENDPOINT", NULL, true);
    add_identity_query(self, "2019-08-01");
    if (!error)
        error = nk_fetch_add_token(self->fetch, "x-identity-header", secret);
    return nk_fetch_send_unless(job, self->fetch, error, answered);
}

static bool selects(const search *self, const char *sources)
{
    const char *given = variable(self, "AZURE_TOKEN_CREDENTIALS");
    return given && curl_strequal(given, sources);
}

static bool may_fall_through(const search *self)
{
    return !self->fetch->renews && !selects(self, "prod") &&
           !selects(self, "ManagedIdentityCredential");
}

/* A service that is there may be slow to make its first token, so only silence before it has taken
 * the request says that there is none. */
static nk_next instance_answered(nk_job *job, void *state)
{
    search *self = state;
    const nk_exchange *exchange = &self->fetch->exchange;
    nk_error *error = read_reply(self, job);
    if (!error)
        return nk_done(job);
    bool has_none = exchange->delivery == NK_HTTP_NOT_SENT
                        ? !exchange->lacked_descriptors
                        : nk_error_is(error, NK_REASON_NO_CREDENTIALS);
    if (!has_none || !may_fall_through(self) || nk_error_is(error, NK_REASON_OUT_OF_MEMORY))
        return nk_fail(job, error);
    self->no_identity = error;
    return ask_command(job, self);
}

static nk_next ask_instance(nk_job *job, search *self)
{
    name_source(self, FROM_INSTANCE);
    nk_exchange *exchange = &self->fetch->exchange;
    nk_error *error =
        address(self, "GET", "AZURE_POD_IDENTITY_AUTHORITY_HOST", "http://169.254.169.254", true);
    nk_text_add(&exchange->url, "/metadata/identity/oauth2/token");
    add_identity_query(self, "2018-02-01");
    exchange->connect_limit = may_fall_through(self) ? NK_PROBE_LIMIT_MS : 0;
    if (!error)
        error = nk_fetch_add_token(self->fetch, "metadata", "true");
    return nk_fetch_send_unless(job, self->fetch, error, instance_answered);
}

/* Choosing */

static bool is_named_by(search *self, const char *name)
{
    name_source(self, name);
    return variable(self, name);
}

static nk_next choose(nk_job *job, void *state)
{
    search *self = state;
    if (selects(self, "dev") || selects(self, "AzureCliCredential") ||
        nk_same(self->fetch->renews, FROM_COMMAND))
        return ask_command(job, self);
    if (!selects(self, "ManagedIdentityCredential")) {
        if (!selects(self, "WorkloadIdentityCredential") &&
            is_named_by(self, "AZURE_CLIENT_SECRET"))
            return ask_authority(job, self);
        if (is_named_by(self, "AZURE_FEDERATED_TOKEN_FILE"))
            return nk_shared_work(job, read_workload_token, ask_authority);
        if (is_named_by(self, "AZURE_CLIENT_CERTIFICATE_PATH"))
            return nk_fail(job, nk_errorf(NK_REASON_NO_CREDENTIALS,
                                          "nk takes no certificate: log in with it by the az "
                                          "command, and set AZURE_TOKEN_CREDENTIALS=dev"));
    }
    if (selects(self, "EnvironmentCredential") || selects(self, "WorkloadIdentityCredential")) {
        name_source(self, "AZURE_TOKEN_CREDENTIALS");
        return nk_fail(
            job, nk_errorf(NK_REASON_NO_CREDENTIALS, "the source that it selects is not set up"));
    }
    return is_named_by(self, "IDENTITY_ENDPOINT") ? ask_host(job, self) : ask_instance(job, self);
}

static nk_next failed(nk_job *job, void *state)
{
    search *self = state;
    nk_error *error = nk_take_error(job);
    if (nk_cancelled(job))
        return nk_fail(job, error);
    if (!self->no_identity)
        return nk_fail(job, nk_error_prefix(error, "no credentials from %s", self->fetch->source));
    return nk_fail(job,
                   nk_error_prefix(
                       error,
                       "no credentials from AZURE_STORAGE_CONNECTION_STRING, _KEY or "
                       "_SAS_TOKEN, AZURE_CLIENT_SECRET, AZURE_FEDERATED_TOKEN_FILE, " FROM_INSTANCE
                       " (%s), or " FROM_COMMAND,
                       nk_error_message(self->no_identity)));
}

static nk_next begin_search(nk_job *job, void *state)
{
    nk_catch(job, failed);
    return nk_run(job, nk_job_new(choose, state), NULL);
}

static void drop_search(void *state)
{
    search *self = state;
    nk_text_clear(&self->form);
    nk_text_clear(&self->output);
    nk_error_free(self->no_identity);
}

nk_job *nk_azure_token_job(nk_fetch *fetch)
{
    search self = {fetch, .config = fetch->config};
    return nk_job_copy(begin_search, &self, sizeof self, drop_search);
}
