/* A store's URL names the container, and may name the account. The rest comes from the first of
 * these that is there: the client's connection string, the environment's, or its other variables.
 *
 * No error quotes a URL or a setting, since either may hold a key or a SAS. */
#include "store/azure/config.h"

#include "base/options.h"
#include "http/syntax.h"
#include "store/azure/azure.h"
#include "store/azure/request.h"
#include "store/private.h"
#include <nk/s3.h>

#include <errno.h>
#include <openssl/evp.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

/* What UseDevelopmentStorage stands for. The key is public, and the same in every emulator. */
#define EMULATOR_ACCOUNT "devstoreaccount1"
#define EMULATOR_ENDPOINT "http://127.0.0.1:10000/" EMULATOR_ACCOUNT
#define EMULATOR_KEY                                                                               \
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="

static const char *const clouds[] = {"core.windows.net", "core.chinacloudapi.cn",
                                     "core.usgovcloudapi.net"};

/* Each may be NULL. */
typedef struct account_settings {
    const char *name, *key, *sas, *endpoint, *protocol, *cloud;
    const char *source; /* For messages. */
} account_settings;

/* The URL */

static bool has_scheme(const char *location, const char *scheme)
{
    return curl_strnequal(location, scheme, strlen(scheme));
}

/* For a host like "account.blob.core.windows.net", what follows the service. Otherwise NULL. */
static const char *cloud_of(const char *host, size_t length)
{
    size_t account = strcspn(host, "./");
    size_t service = has_scheme(host + account, ".blob.")  ? strlen(".blob.")
                     : has_scheme(host + account, ".dfs.") ? strlen(".dfs.")
                                                           : 0;
    for (size_t i = 0; service && account + service < length && i < NK_COUNT(clouds); i++)
        if (nk_segment_spells(host + account + service, length - account - service, clouds[i]))
            return clouds[i];
    return NULL;
}

bool nk_is_on_azure(const char *location)
{
    if (!has_scheme(location, "https://"))
        return has_scheme(location, "az://") || has_scheme(location, "abfss://") ||
               has_scheme(location, "abfs://");
    const char *host = location + strlen("https://");
    return cloud_of(host, strcspn(host, "/?"));
}

static const char *container_fault(const char *container)
{
    size_t length = strlen(container);
    if (length == 0)
        return "is missing";
    if (nk_same(container, "$web"))
        return NULL;
    if (!nk_consists_of(container, NK_LOWERCASE_AND_DIGITS "-"))
        return "may hold only lowercase letters, digits and hyphens";
    if (length < 3 || length > 63)
        return "must have 3 to 63 characters";
    if (*container == '-' || container[length - 1] == '-' || strstr(container, "--"))
        return "must have a letter or a digit on each side of a hyphen";
    return NULL;
}

const char *nk_azure_name_fault(const char *name)
{
    if (strchr(name, '\\'))
        return "has a backslash, which Azure would turn into a slash";
    if (strstr(name, "./") || (*name && name[strlen(name) - 1] == '.'))
        return "has a segment that ends in a dot, which Azure may drop";
    return NULL;
}

/* Only an https URL is percent-encoded. */
static nk_error *take_prefix(nk_azure_config *config, const char *path, bool is_encoded)
{
    nk_text *text = &config->prefix;
    (is_encoded ? nk_text_add_decoded : nk_text_add)(text, path);
    while (text->length > 0 && text->data[text->length - 1] == '/')
        text->data[--text->length] = '\0';
    nk_text_add(text, text->length > 0 ? "/" : "");
    if (text->failed)
        return nk_no_memory();
    const char *prefix = nk_text_string(text), *fault = nk_prefix_fault(prefix);
    fault = fault ? fault : nk_azure_name_fault(prefix);
    return fault ? nk_errorf(NK_REASON_INVALID_OPTION, "the prefix in the store's URL %s", fault)
                 : NULL;
}

/* `*cloud` stays NULL unless the URL has a host. */
static nk_error *parse_url(nk_azure_config *config, const char *url, const char **cloud)
{
    if (strchr(url, '?'))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the store's URL has a query: put a SAS in AZURE_STORAGE_SAS_TOKEN, where "
                         "no log or list of processes shows it");
    const char *rest = strstr(url, "://") + strlen("://");
    bool is_https = has_scheme(url, "https:");
    const char *host = is_https ? rest : memchr(rest, '@', strcspn(rest, "/"));
    const char *container = is_https ? rest + strcspn(rest, "/") : rest;
    container += is_https && *container;
    nk_text_add_bytes(&config->container, container, strcspn(container, is_https ? "/" : "/@"));
    if (host) {
        host += !is_https;
        size_t length = strcspn(host, "/"), account_length = strcspn(host, "./");
        *cloud = cloud_of(host, length);
        if (!*cloud && account_length < length)
            return nk_errorf(
                NK_REASON_INVALID_OPTION,
                "the host in the store's URL is not like ACCOUNT.dfs.core.windows.net");
        nk_text_add_bytes(&config->account, host, account_length);
    }
    if (config->container.failed || config->account.failed)
        return nk_no_memory();
    const char *fault = container_fault(nk_text_string(&config->container));
    if (fault)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the container name in the store's URL %s",
                         fault);
    const char *path = container + strcspn(container, "/");
    return take_prefix(config, path + (*path == '/'), is_https);
}

/* Settings */

/* Removes what a file of secrets or a copy from a terminal leaves around a value. */
static char *trim(char *value)
{
    value += nk_starts_with(value, NK_BYTE_ORDER_MARK) ? strlen(NK_BYTE_ORDER_MARK) : 0;
    value += strspn(value, BLANKS "\"'");
    size_t length = strlen(value);
    while (length > 0 && strchr(BLANKS "\"'", value[length - 1]))
        value[--length] = '\0';
    return value;
}

static nk_error *load_environment(nk_azure_config *config)
{
    static const char *const prefixes[] = {"AZURE_", "IDENTITY_", "REQUESTS_CA_BUNDLE=", NULL};
    json_t *given = nk_copy_environment(prefixes), *value;
    config->environment = json_object();
    bool copied = given && config->environment;
    const char *name;
    json_object_foreach (given, name, value)
        copied &=
            nk_json_set_secret(config->environment, name, trim((char *)json_string_value(value)));
    nk_json_wipe_and_free(given);
    return copied ? NULL : nk_no_memory();
}

/* The settings point into `text`, which this cuts up. */
static nk_error *parse_connection_string(char *text, account_settings *settings)
{
    const char *emulates = NULL;
    const struct {
        const char *name, **value;
    } fields[] = {
        {"AccountName", &settings->name},
        {"AccountKey", &settings->key},
        {"SharedAccessSignature", &settings->sas},
        {"BlobEndpoint", &settings->endpoint},
        {"DefaultEndpointsProtocol", &settings->protocol},
        {"EndpointSuffix", &settings->cloud},
        {"UseDevelopmentStorage", &emulates},
    };
    for (char *rest = text; rest;) {
        char *value = trim(strsep(&rest, ";\n"));
        const char *name = trim(strsep(&value, "="));
        if (*name && !value)
            return nk_errorf(NK_REASON_INVALID_OPTION, "%s has a part that is not like Name=value",
                             settings->source);
        value = value ? trim(value) : NULL;
        for (size_t i = 0; value && *value && i < NK_COUNT(fields); i++) {
            if (!curl_strequal(name, fields[i].name))
                continue;
            if (*fields[i].value && !nk_same(*fields[i].value, value))
                return nk_errorf(NK_REASON_INVALID_OPTION, "%s has two values for %s",
                                 settings->source, fields[i].name);
            *fields[i].value = value;
        }
    }
    if (emulates && curl_strequal(emulates, "true"))
        *settings = (account_settings){EMULATOR_ACCOUNT, EMULATOR_KEY,
                                       .endpoint = EMULATOR_ENDPOINT, .source = settings->source};
    return NULL;
}

/* With only an endpoint, the account leads its path, as in an emulator's, or else its host. */
static nk_error *take_account(nk_azure_config *config, const account_settings *settings)
{
    nk_text *account = &config->account;
    const nk_endpoint *endpoint = &config->endpoint;
    const char *host = nk_text_string(&endpoint->host);
    nk_text configured = {0};
    if (settings->name)
        nk_text_add(&configured, settings->name);
    else if (endpoint->path.length > 0)
        nk_text_add_bytes(&configured, endpoint->path.data + 1,
                          strcspn(endpoint->path.data + 1, "/"));
    else if (account->length == 0 || cloud_of(host, endpoint->host.length))
        nk_text_add_bytes(&configured, host, strcspn(host, ".:"));
    bool differs = account->length > 0 && configured.length > 0 &&
                   !curl_strequal(account->data, configured.data);
    if (account->length == 0)
        nk_text_add(account, nk_text_string(&configured));
    bool failed = configured.failed || account->failed;
    nk_text_clear(&configured);
    if (failed)
        return nk_no_memory();
    if (account->length == 0)
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "nothing names the storage account: set AZURE_STORAGE_ACCOUNT or "
                         "AZURE_STORAGE_CONNECTION_STRING, or give the store as "
                         "https://ACCOUNT.blob.core.windows.net/CONTAINER");
    nk_make_lowercase(account->data);
    if (account->length > 63 || !nk_consists_of(account->data, NK_LOWERCASE_AND_DIGITS "-"))
        return nk_errorf(
            NK_REASON_INVALID_OPTION,
            "the name of the storage account is not one short word of letters and digits");
    if (differs)
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the store's URL names the account %s, and %s another", account->data,
                         settings->source);
    return NULL;
}

static nk_error *use_clouds_endpoint(nk_azure_config *config, const account_settings *settings,
                                     const char *cloud)
{
    cloud = cloud ? cloud : settings->cloud ? settings->cloud : clouds[0];
    char *url = nk_format("%s://%s.blob.%s", settings->protocol ? settings->protocol : "https",
                          config->account.data, cloud);
    nk_error *error =
        url ? nk_endpoint_parse(&config->endpoint, url, "the account's endpoint") : nk_no_memory();
    nk_free(url);
    return error;
}

static nk_error *take_key(nk_azure_config *config, const char *base64)
{
    size_t digits = strspn(base64, NK_LETTERS_AND_DIGITS "+/"), length = strlen(base64);
    size_t padding = length - digits;
    if (length % 4 != 0 || length > NK_MAX_ID_LENGTH || padding > 2 ||
        !nk_consists_of(base64 + digits, "="))
        return nk_errorf(NK_REASON_NO_CREDENTIALS,
                         "the account key in %s is not base64, or is cut short", config->source);
    if (!nk_text_reserve(&config->key, length))
        return nk_no_memory();
    int size = EVP_DecodeBlock((unsigned char *)config->key.data, (const unsigned char *)base64,
                               (int)length);
    config->key.length = (size_t)size - padding;
    return NULL;
}

/* A SAS is mostly given encoded, and sometimes not. A plus in it is never a space. */
static nk_error *take_sas(nk_azure_config *config, const char *sas)
{
    const char *query = strchr(sas, '?');
    nk_text_add_encoded(&config->sas, query ? query + 1 : sas, "=&%");
    if (config->sas.failed)
        return nk_no_memory();
    const char *text = nk_text_string(&config->sas);
    if (!nk_starts_with(text, "sig=") && !strstr(text, "&sig="))
        return nk_errorf(NK_REASON_NO_CREDENTIALS,
                         "the SAS in %s has no sig=: a shell needs it in quotes, for its &",
                         config->source);
    return NULL;
}

static nk_error *take_settings(nk_azure_config *config, const account_settings *settings,
                               const char *cloud)
{
    nk_error *error = NULL;
    if (settings->endpoint)
        error = nk_endpoint_parse(&config->endpoint, settings->endpoint, "the blob endpoint");
    if (!error)
        error = take_account(config, settings);
    if (!error && !settings->endpoint)
        error = use_clouds_endpoint(config, settings, cloud);
    if (error || settings->key || settings->sas)
        return error           ? error
               : settings->key ? take_key(config, settings->key)
                               : take_sas(config, settings->sas);
    if (!config->endpoint.secure && !nk_endpoint_is_loopback(&config->endpoint))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "without a key or a SAS, each request carries a token, so it needs an "
                         "endpoint that begins with https://");
    return NULL;
}

static nk_error *load_settings(nk_azure_config *config, const nk_client_options *options,
                               const char *endpoint, const char *cloud)
{
    const char *given = options->azure_connection_string;
    account_settings settings = {.source = given ? "the client's connection string"
                                                 : "AZURE_STORAGE_CONNECTION_STRING"};
    if (!given)
        given = nk_azure_variable(config, settings.source);
    char *text = NULL;
    nk_error *error = nk_set_string(&text, given) ? NULL : nk_no_memory();
    if (text) {
        error = parse_connection_string(text, &settings);
        config->source = settings.source;
    } else {
        settings = (account_settings){nk_azure_variable(config, "AZURE_STORAGE_ACCOUNT"),
                                      nk_azure_variable(config, "AZURE_STORAGE_KEY"),
                                      nk_azure_variable(config, "AZURE_STORAGE_SAS_TOKEN"),
                                      .source = "the environment"};
        config->source = settings.key ? "AZURE_STORAGE_KEY" : "AZURE_STORAGE_SAS_TOKEN";
    }
    if (!endpoint && !settings.endpoint && !options->azure_connection_string)
        endpoint = nk_azure_variable(config, "AZURE_STORAGE_SERVICE_ENDPOINT");
    settings.endpoint = endpoint ? endpoint : settings.endpoint;
    if (!error)
        error = take_settings(config, &settings, cloud);
    if (text)
        explicit_bzero(text, strlen(given));
    nk_free(text);
    return error;
}

/* To ignore one of these could store an object without the protection that was asked for. */
static nk_error *refuse_s3_options(const nk_s3_options *s3)
{
    const char *given = s3->customer_key                             ? "an SSE-C key"
                        : s3->expected_bucket_owner                  ? "an expected bucket owner"
                        : s3->requester_pays                         ? "Requester Pays"
                        : s3->profile                                ? "a profile"
                        : s3->region                                 ? "a region"
                        : s3->addressing                             ? "an addressing style"
                        : s3->access_key_id || s3->secret_access_key ? "an access key"
                        : s3->provider                               ? "a provider of keys"
                                                                     : NULL;
    if (given)
        return nk_azure_refuse_option(given);
    char *demanded = NULL;
    nk_error *error = nk_azure_encode_attributes(NULL, s3->policy_options, &demanded);
    nk_free(demanded);
    return error;
}

static nk_error *load_ca_bundle(nk_azure_config *config, const char *path)
{
    if (!path)
        path = nk_azure_variable(config, "REQUESTS_CA_BUNDLE");
    if (path && access(path, R_OK) != 0)
        return nk_system_error(NK_REASON_INVALID_OPTION, errno, "cannot read the CA bundle \"%s\"",
                               path);
    return nk_set_string(&config->ca_bundle, path) ? NULL : nk_no_memory();
}

static nk_error *write_names(nk_azure_config *config)
{
    NK_TEXT_ADD(&config->label, "az://", config->container.data);
    NK_TEXT_ADD(&config->address, "az://", config->container.data, "@", config->account.data);
    if (config->prefix.length > 0) {
        int length = (int)config->prefix.length - 1;
        nk_text_addf(&config->label, "/%.*s", length, config->prefix.data);
        nk_text_addf(&config->address, "/%.*s", length, config->prefix.data);
    }
    nk_endpoint_write_origin(&config->endpoint, &config->origin);
    bool failed = config->label.failed || config->address.failed || config->origin.failed;
    return failed ? nk_no_memory() : NULL;
}

nk_error *nk_azure_config_load(nk_azure_config *config, const char *location,
                               const nk_client_options *options)
{
    nk_s3_options s3;
    const char *cloud = NULL;
    nk_error *error = nk_read_options(&s3, sizeof s3, options->s3, "nk_s3_options");
    if (!error)
        error = refuse_s3_options(&s3);
    if (!error)
        error = parse_url(config, location, &cloud);
    if (!error)
        error = load_environment(config);
    if (!error)
        error = load_settings(config, options, s3.endpoint, cloud);
    if (!error)
        error = load_ca_bundle(config, s3.ca_bundle);
    return error ? error : write_names(config);
}

void nk_azure_config_clear(nk_azure_config *config)
{
    nk_text *all[] = {&config->label,  &config->address, &config->account, &config->container,
                      &config->prefix, &config->origin,  &config->key,     &config->sas};
    for (size_t i = 0; i < NK_COUNT(all); i++)
        nk_text_clear(all[i]);
    nk_endpoint_clear(&config->endpoint);
    nk_json_wipe_and_free(config->environment);
    nk_free(config->ca_bundle);
}
