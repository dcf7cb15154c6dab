/* STS: a role's credentials, in return for a web identity's token or for a signature. */
#include "store/s3/credentials/sources.h"

#include "http/xml.h"
#include "runtime/root.h"
#include "store/s3/sigv4.h"

typedef struct assumption {
    nk_fetch *fetch;
    nk_role role;
    const char *token_file; /* NULL unless it is a web identity. */
    nk_text form;
    nk_clock signed_by;
    bool corrected_clock;
} assumption;

nk_error *nk_sts_endpoint(const nk_s3_config *config, nk_endpoint *endpoint)
{
    nk_error *error = nk_endpoint_load(endpoint, &config->settings, "sts", "AWS_ENDPOINT_URL_STS");
    if (!error && endpoint->host.length == 0)
        nk_write_aws_host(&config->settings, "sts", config->home_region, &endpoint->host);
    return !error && endpoint->host.failed ? nk_no_memory() : error;
}

static void write_form(assumption *self)
{
    nk_text *form = &self->form;
    nk_text_clear(form);
    nk_text_addf(form, "Action=AssumeRole%s&Version=2011-06-15",
                 self->token_file ? "WithWebIdentity" : "");
    nk_add_form_field(form, "RoleArn", self->role.arn);
    nk_add_form_field(form, "RoleSessionName",
                      self->role.session_name ? self->role.session_name : "nk");
    nk_add_form_field(form, "DurationSeconds", self->role.duration);
    if (self->token_file)
        nk_add_form_field(form, "WebIdentityToken", self->fetch->token.data);
    else
        nk_add_form_field(form, "ExternalId", self->role.external_id);
}

static bool write_request(assumption *self, const nk_endpoint *endpoint, time_t now)
{
    nk_fetch *fetch = self->fetch;
    const nk_s3_config *config = fetch->config;
    nk_exchange *exchange = &fetch->exchange;
    write_form(self);
    nk_exchange_clear(exchange);
    exchange->text = self->form.data;
    exchange->route =
        nk_route_to(endpoint, config->settings.ca_bundle, config->settings.environment);
    nk_endpoint_write_origin(endpoint, &exchange->url);

    nk_head head = {.method = "POST"};
    nk_text_addf(&head.path, "%s/", nk_text_string(&endpoint->path));
    nk_head_add_header(&head, "host", endpoint->host.data);
    nk_head_add_header(&head, "content-type", "application/x-www-form-urlencoded");
    nk_signer signer = {
        .credentials = &fetch->found, .region = config->home_region, .service = "sts"};
    nk_signature signature = {0};
    char hash[NK_SHA256_HEX_SIZE];
    bool written = !self->form.failed && nk_sha256_hex(self->form.data, self->form.length, hash) &&
                   (self->token_file || (nk_sigv4_sign(&signer, &head, hash, now, &signature) &&
                                         nk_exchange_add_header(exchange, "authorization",
                                                                signature.authorization.data))) &&
                   nk_head_fill_exchange(&head, exchange);
    nk_signature_clear(&signature);
    nk_signer_clear(&signer);
    nk_head_clear(&head);
    return written;
}

static nk_error *read_refusal(const nk_fetch *fetch, const nk_xml *document, nk_error *failure)
{
    const nk_xml *said = nk_xml_is(document, "Error") ? document : nk_xml_child(document, "Error");
    const char *code = nk_xml_text(said, "Code"), *message = nk_xml_text(said, "Message");
    if (!code)
        return failure;
    /* A server may quote the request that it turns down. */
    const char *token = fetch->found.token ? fetch->found.token : fetch->token.data;
    if (!message || (token && strstr(message, token)))
        message = "";
    bool transient = nk_error_is(failure, NK_REASON_STORE_UNREACHABLE) ||
                     nk_same(code, "Throttling") || nk_same(code, "IDPCommunicationError");
    nk_error_free(failure);
    return nk_errorf(transient ? NK_REASON_STORE_UNREACHABLE : NK_REASON_NO_CREDENTIALS,
                     "it answered HTTP %ld %.64s%s%.400s", fetch->exchange.status, code,
                     *message ? ": " : "", message);
}

static nk_error *read_credentials(const assumption *self, const nk_xml *document)
{
    static const nk_key_names names = {"AccessKeyId", "SecretAccessKey", "SessionToken",
                                       .expiry = "Expiration"};
    const nk_xml *result = nk_xml_child(
        document, self->token_file ? "AssumeRoleWithWebIdentityResult" : "AssumeRoleResult");
    const nk_xml *credentials = nk_xml_child(result, "Credentials");
    if (!credentials)
        return nk_errorf(NK_REASON_STORE_UNREACHABLE, "the reply was cut short or is not STS's");
    json_t *fields = json_object();
    bool copied = true;
    for (const nk_xml *field = credentials->children; field; field = field->next)
        copied &= nk_json_set_secret(fields, field->name, nk_text_string(&field->text));
    nk_error *error =
        copied ? nk_credentials_read(&self->fetch->found, fields, &names) : nk_no_memory();
    nk_json_wipe_and_free(fields);
    return error;
}

static nk_step ask, answered;

static nk_next ask(nk_job *job, void *state)
{
    assumption *self = state;
    nk_fetch *fetch = self->fetch;
    self->signed_by = *fetch->clock;
    nk_endpoint endpoint = {0};
    nk_error *error = nk_sts_endpoint(fetch->config, &endpoint);
    if (!error && !write_request(self, &endpoint, nk_clock_now(fetch->clock, job)))
        error = nk_no_memory();
    nk_endpoint_clear(&endpoint);
    return error ? nk_fail(job, error) : nk_run(job, nk_exchange_job(&fetch->exchange), answered);
}

static nk_next answered(nk_job *job, void *state)
{
    assumption *self = state;
    nk_fetch *fetch = self->fetch;
    if (fetch->exchange.status / 100 == 4 && !self->token_file && !self->corrected_clock &&
        nk_clock_correct(fetch->clock, self->signed_by, job, &fetch->exchange)) {
        self->corrected_clock = true;
        return ask(job, self);
    }
    nk_xml *document;
    if (!nk_xml_parse(&fetch->exchange.reply, &document, &(const char *){0}))
        return nk_fail(job, nk_no_memory());
    nk_error *error = nk_fetch_failure(fetch);
    error = error ? read_refusal(fetch, document, error) : read_credentials(self, document);
    nk_xml_free(document);
    return error ? nk_fail(job, error) : nk_done(job);
}

static nk_error *read_token(nk_job *job, void *state)
{
    assumption *self = state;
    return nk_fetch_read_token(self->fetch, self->token_file);
}

static nk_next begin_with_token(nk_job *job, void *state)
{
    return nk_shared_work(job, read_token, ask);
}

static void drop_assumption(void *state)
{
    nk_text_clear(&((assumption *)state)->form);
}

nk_job *nk_sts_job(nk_fetch *fetch, nk_role role, const char *token_file)
{
    assumption self = {.fetch = fetch, .role = role, .token_file = token_file};
    return nk_job_copy(token_file ? begin_with_token : ask, &self, sizeof self, drop_assumption);
}
