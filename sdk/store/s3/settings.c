#include "store/s3/settings.h"

#include "http/syntax.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

/* Sets `*field` to `path` with "~/" spelt out, or leaves it NULL if there is no home directory. */
static nk_error *set_path(const nk_settings *settings, char **field, const char *path)
{
    if (!path || !nk_starts_with(path, "~/"))
        return nk_set_string(field, path) ? NULL : nk_no_memory();
    /* A service manager may start a process without HOME. */
    const char *home = nk_variable(settings, "HOME");
    struct passwd entry, *found = NULL;
    char strings[4096];
    int failure = home ? 0 : getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
    if (failure == EMFILE || failure == ENFILE)
        return nk_system_error(NK_REASON_OUT_OF_DESCRIPTORS, failure,
                               "cannot find the home directory");
    if (!home && !found)
        return NULL;
    nk_text text = {0};
    NK_TEXT_ADD(&text, home ? home : found->pw_dir, path + 1);
    *field = nk_text_take(&text);
    return *field ? NULL : nk_no_memory();
}

/* $NAME and ${NAME}, where they are set. A unit file or a manifest passes them on as they are. */
static void expand_variables(const char *path, nk_text *out)
{
    while (*path) {
        bool braced = nk_starts_with(path, "${");
        const char *start = path + 1 + braced;
        size_t length = *path == '$' ? strspn(start, NK_LETTERS_AND_DIGITS "_") : 0;
        char name[128] = "";
        if (length > 0 && length < sizeof name && (!braced || start[length] == '}'))
            memcpy(name, start, length);
        const char *value = *name ? getenv(name) : NULL;
        nk_text_add_bytes(out, value ? value : path, value ? strlen(value) : 1);
        path = value ? start + length + braced : path + 1;
    }
}

static nk_error *locate_file(nk_settings *settings, nk_profile_file file, const char *variable,
                             const char *usual)
{
    const char *path = nk_variable(settings, variable);
    nk_text expanded = {0};
    expand_variables(path ? path : usual, &expanded);
    nk_error *error = expanded.failed
                          ? nk_no_memory()
                          : set_path(settings, &settings->paths[file], nk_text_string(&expanded));
    nk_text_clear(&expanded);
    return error;
}

static nk_error *choose_profile(nk_settings *settings, const nk_s3_options *options)
{
    nk_setting name = {options->profile, "the profile option"};
    name = nk_setting_or(name, nk_setting_of(settings, "AWS_PROFILE", NULL));
    name = nk_setting_or(name, nk_setting_of(settings, "AWS_DEFAULT_PROFILE", NULL));
    settings->profile_is_option = options->profile != NULL;
    if (!nk_set_string(&settings->profile_name, name.value ? name.value : "default"))
        return nk_no_memory();
    settings->profile = nk_profile(&settings->files, settings->profile_name);
    if (settings->profile || nk_same(settings->profile_name, "default"))
        return NULL;
    const char *quote = strpbrk(settings->profile_name, " '") ? "\"" : "";
    return nk_errorf(NK_REASON_INVALID_OPTION,
                     "%s names \"%s\", but there is no [profile %s%s%s] in %s and no [%s] in %s",
                     name.source, name.value, quote, name.value, quote,
                     nk_settings_path(settings, NK_CONFIG_FILE), name.value,
                     nk_settings_path(settings, NK_CREDENTIALS_FILE));
}

static nk_error *choose_ca_bundle(nk_settings *settings, const nk_s3_options *options)
{
    nk_setting bundle = nk_setting_or((nk_setting){options->ca_bundle, "the CA bundle option"},
                                      nk_setting_of(settings, "AWS_CA_BUNDLE", "ca_bundle"));
    nk_error *error = set_path(settings, &settings->ca_bundle, bundle.value);
    if (!error && bundle.value && access(settings->ca_bundle ? settings->ca_bundle : "", R_OK) != 0)
        return nk_system_error(NK_REASON_INVALID_OPTION, errno,
                               "cannot read \"%s\", which %s names", bundle.value, bundle.source);
    return error;
}

nk_error *nk_settings_load(nk_settings *settings, const nk_s3_options *options)
{
    settings->environment = nk_copy_environment((const char *const[]){"AWS_", "HOME=", NULL});
    nk_error *error = settings->environment ? NULL : nk_no_memory();
    if (!error)
        error = locate_file(settings, NK_CONFIG_FILE, "AWS_CONFIG_FILE", "~/.aws/config");
    if (!error)
        error = locate_file(settings, NK_CREDENTIALS_FILE, "AWS_SHARED_CREDENTIALS_FILE",
                            "~/.aws/credentials");
    if (!error)
        error = nk_profiles_read(&settings->files, settings->paths);
    if (!error)
        error = choose_profile(settings, options);
    return error ? error : choose_ca_bundle(settings, options);
}

void nk_settings_clear(nk_settings *settings)
{
    nk_json_wipe_and_free(settings->environment);
    nk_free(settings->paths[NK_CONFIG_FILE]);
    nk_free(settings->paths[NK_CREDENTIALS_FILE]);
    nk_free(settings->profile_name);
    nk_profiles_clear(&settings->files);
    nk_free(settings->ca_bundle);
    *settings = (nk_settings){0};
}

const char *nk_variable(const nk_settings *settings, const char *name)
{
    return nk_property(settings->environment, name);
}

nk_setting nk_setting_of(const nk_settings *settings, const char *variable, const char *property)
{
    return nk_setting_or((nk_setting){nk_variable(settings, variable), variable},
                         (nk_setting){nk_property(settings->profile, property), property});
}

bool nk_setting_is_true(const nk_settings *settings, const char *variable, const char *property)
{
    const char *value = nk_setting_of(settings, variable, property).value;
    return value && curl_strequal(value, "true");
}

nk_setting nk_setting_or(nk_setting preferred, nk_setting other)
{
    return preferred.value ? preferred : other;
}

const char *nk_settings_path(const nk_settings *settings, nk_profile_file file)
{
    return settings->paths[file] ? settings->paths[file] : "(no home directory)";
}

/* Endpoints */

static nk_error *load_from_profile(nk_endpoint *endpoint, const nk_settings *settings,
                                   const char *service)
{
    const char *name = nk_property(settings->profile, "services");
    const json_t *services = json_object_get(settings->files.services, name);
    if (name && !services)
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the profile %s needs a section [services %s] in %s",
                         settings->profile_name, name, nk_settings_path(settings, NK_CONFIG_FILE));
    /* Many stores' guides nest the address in the profile itself, for a plug-in of the AWS CLI. */
    json_t *nested = nk_nested_section(services ? services : settings->profile, service);
    if (!nested)
        return nk_no_memory();
    nk_setting url =
        nk_setting_or((nk_setting){nk_property(nested, "endpoint_url"), "endpoint_url"},
                      nk_setting_of(settings, NULL, "endpoint_url"));
    nk_error *error = url.value ? nk_endpoint_parse(endpoint, url.value, url.source) : NULL;
    nk_json_wipe_and_free(nested);
    return error;
}

nk_error *nk_endpoint_load(nk_endpoint *endpoint, const nk_settings *settings, const char *service,
                           const char *variable)
{
    endpoint->secure = true;
    if (nk_setting_is_true(settings, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                           "ignore_configured_endpoint_urls"))
        return NULL;
    nk_setting url = nk_setting_or(nk_setting_of(settings, variable, NULL),
                                   nk_setting_of(settings, "AWS_ENDPOINT_URL", NULL));
    return url.value ? nk_endpoint_parse(endpoint, url.value, url.source)
                     : load_from_profile(endpoint, settings, service);
}

void nk_write_aws_host(const nk_settings *settings, const char *service, const char *region,
                       nk_text *host)
{
    static const struct partition {
        const char *regions, *domain, *dual_stack_domain;
    } partitions[] = {
        {"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
        {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
        {"us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
        {"us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
        {"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
        {"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
        {"", "amazonaws.com", "api.aws"},
    };
    const struct partition *partition = partitions;
    while (!nk_starts_with(region, partition->regions))
        partition++;
    bool is_s3 = nk_same(service, "s3");
    bool dual =
        nk_setting_is_true(settings, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint");
    /* GovCloud's STS has no other kind of endpoint, and so no other name. */
    bool fips = nk_setting_is_true(settings, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint") &&
                (is_s3 || dual || !nk_starts_with(region, "us-gov-"));
    const char *domain = dual && !is_s3 ? partition->dual_stack_domain : partition->domain;
    nk_text_addf(host, "%s%s.%s%s.%s", service, fips ? "-fips" : "",
                 dual && is_s3 ? "dualstack." : "", region, domain);
}
