#include "store/s3/config.h"

#include "store/private.h"

#include <limits.h>
#include <stdlib.h>

enum {
    MIN_BUCKET_LENGTH = 3,
    MAX_BUCKET_LENGTH = 255,
    MAX_DNS_LABEL_LENGTH = 63,
};

/* These are the wider rules of old AWS buckets. A store that has narrower ones says so itself. */
static const char *bucket_fault(const char *bucket)
{
    size_t length = strlen(bucket);
    if (length == 0)
        return "is missing";
    if (!nk_consists_of(bucket, NK_LETTERS_AND_DIGITS ".-_"))
        return "may hold only letters, digits, dots, hyphens and underscores";
    if (length < MIN_BUCKET_LENGTH || length > MAX_BUCKET_LENGTH)
        return "must have 3 to 255 characters";
    if (!strchr(NK_LETTERS_AND_DIGITS, bucket[0]) ||
        !strchr(NK_LETTERS_AND_DIGITS, bucket[length - 1]))
        return "must begin and end with a letter or a digit";
    return NULL;
}

/* A URL with a bad bucket name is never quoted, since it may be "s3://key:secret@bucket". */
static nk_error *parse_url(nk_s3_config *config, const char *url)
{
    nk_text *bucket = &config->bucket;
    static const char scheme[] = "s3://";
    if (!curl_strnequal(url, scheme, strlen(scheme)))
        return nk_errorf(NK_REASON_INVALID_OPTION, "an S3 store's URL must begin with %s", scheme);
    const char *location = url + strlen(scheme);
    size_t length = strlen(location), bucket_length = strcspn(location, "/");
    while (length > bucket_length && location[length - 1] == '/')
        length--;

    nk_text_add(&config->label, scheme);
    nk_text_add_bytes(&config->label, location, length);
    nk_text_add_bytes(bucket, location, bucket_length);
    if (length > bucket_length) {
        nk_text_add_bytes(&config->prefix, location + bucket_length + 1,
                          length - bucket_length - 1);
        nk_text_add(&config->prefix, "/");
    }
    if (config->label.failed || bucket->failed || config->prefix.failed)
        return nk_no_memory();

    const char *fault = bucket_fault(bucket->data);
    if (fault)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the bucket name in the store's URL %s", fault);
    fault = config->prefix.length >= NK_S3_MAX_KEY_LENGTH
                ? "leaves no room for a name within S3's 1,024 bytes"
                : nk_prefix_fault(nk_text_string(&config->prefix));
    return fault ? nk_errorf(NK_REASON_INVALID_OPTION, "the prefix of %s %s", url, fault) : NULL;
}

bool nk_s3_is_region(const char *region)
{
    return *region && strlen(region) < NK_S3_REGION_SIZE &&
           nk_consists_of(region, NK_LETTERS_AND_DIGITS "-_");
}

static nk_error *load_region(nk_s3_config *config, const nk_s3_options *options)
{
    const nk_settings *settings = &config->settings;
    nk_setting region = {options->region, "the region option"};
    region = nk_setting_or(region, nk_setting_of(settings, "AWS_REGION", NULL));
    region = nk_setting_or(region, nk_setting_of(settings, "AWS_DEFAULT_REGION", "region"));
    if (region.value && !nk_s3_is_region(region.value))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "%s is \"%s\", but a region is one short word of letters, digits, hyphens "
                         "and underscores",
                         region.source, region.value);
    if (nk_same(region.value, "aws-global"))
        region.value = NULL;
    snprintf(config->home_region, sizeof config->home_region, "%s",
             region.value ? region.value : "us-east-1");
    return NULL;
}

static nk_error *load_endpoint(nk_s3_config *config, const nk_s3_options *options)
{
    if (options->endpoint)
        return nk_endpoint_parse(&config->endpoint, options->endpoint, "the endpoint option");
    return nk_endpoint_load(&config->endpoint, &config->settings, "s3", "AWS_ENDPOINT_URL_S3");
}

static nk_error *read_addressing_style(const nk_settings *settings, nk_s3_addressing *addressing)
{
    json_t *s3 = nk_nested_section(settings->profile, "s3");
    const char *style = nk_property(s3, "addressing_style");
    nk_error *error = s3 ? NULL : nk_no_memory();
    if (style && curl_strequal(style, "path"))
        *addressing = NK_S3_PATH_STYLE;
    else if (style && curl_strequal(style, "virtual"))
        *addressing = NK_S3_VIRTUAL_STYLE;
    else if (style && !curl_strequal(style, "auto"))
        error =
            nk_errorf(NK_REASON_INVALID_OPTION,
                      "addressing_style is \"%s\" in the profile %s: give auto, path or virtual",
                      style, settings->profile_name);
    nk_json_wipe_and_free(s3);
    return error;
}

static bool bucket_fits_host(const nk_s3_config *config)
{
    const char *bucket = config->bucket.data;
    struct in6_addr address;
    /* A wildcard certificate covers one label, so over TLS the bucket cannot have dots. */
    bool is_name = config->endpoint.secure ? nk_consists_of(bucket, NK_LOWERCASE_AND_DIGITS "-")
                                           : nk_consists_of(bucket, NK_LOWERCASE_AND_DIGITS "-.");
    return is_name && strlen(bucket) <= MAX_DNS_LABEL_LENGTH &&
           !nk_endpoint_address(&config->endpoint, &address);
}

static nk_error *load_addressing(nk_s3_config *config, const nk_s3_options *options)
{
    nk_s3_addressing style = options->addressing;
    if ((unsigned)style > NK_S3_VIRTUAL_STYLE)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the addressing is not one of nk_s3_addressing");
    nk_error *error = style ? NULL : read_addressing_style(&config->settings, &style);
    bool wanted = style ? style == NK_S3_VIRTUAL_STYLE : config->endpoint.host.length == 0;
    config->bucket_in_host = wanted && bucket_fits_host(config);
    nk_text_add(&config->root, nk_text_string(&config->endpoint.path));
    if (!config->bucket_in_host)
        nk_text_addf(&config->root, "/%s", config->bucket.data);
    return !error && config->root.failed ? nk_no_memory() : error;
}

static nk_error *load_owner(nk_s3_config *config, const nk_s3_options *options)
{
    const char *owner = options->expected_bucket_owner;
    if (owner && (!*owner || !nk_consists_of(owner, NK_LETTERS_AND_DIGITS "-_")))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the expected bucket owner \"%s\" is not an account id", owner);
    return nk_set_string(&config->owner, owner) ? NULL : nk_no_memory();
}

static nk_error *load_max_attempts(nk_s3_config *config, const nk_s3_options *options)
{
    nk_setting given = nk_setting_of(&config->settings, "AWS_MAX_ATTEMPTS", "max_attempts");
    if (!given.value)
        return NULL;
    unsigned long count = strtoul(given.value, NULL, 10);
    if (!nk_consists_of(given.value, NK_DIGITS) || count == 0)
        return nk_errorf(NK_REASON_INVALID_OPTION, "%s is \"%s\": give a whole number from 1 on",
                         given.source, given.value);
    config->max_attempts = (unsigned)NK_MIN(count, UINT_MAX);
    return NULL;
}

static nk_error *load_customer_key(nk_s3_config *config, const nk_s3_options *options)
{
    if (!options->customer_key)
        return NULL;
    if (!config->endpoint.secure && !nk_endpoint_is_loopback(&config->endpoint))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "an SSE-C key is sent with each request, so it needs "
                         "an endpoint that begins with https://");
    if (!nk_md5_algorithm())
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "an SSE-C key is sent with its MD5, which this system's OpenSSL lacks");
    nk_base64(options->customer_key, NK_S3_CUSTOMER_KEY_SIZE, config->customer_key);
    return nk_md5_base64(options->customer_key, NK_S3_CUSTOMER_KEY_SIZE, config->customer_key_md5)
               ? NULL
               : nk_no_memory();
}

bool nk_s3_config_move(nk_s3_config *config, const char *region)
{
    nk_text origin = {0};
    nk_text_add(&origin, config->endpoint.secure ? "https://" : "http://");
    size_t scheme_length = origin.length;
    if (config->bucket_in_host)
        NK_TEXT_ADD(&origin, config->bucket.data, ".");
    if (config->endpoint.host.length > 0)
        nk_text_add(&origin, config->endpoint.host.data);
    else
        nk_write_aws_host(&config->settings, "s3", region, &origin);
    bool moved = !origin.failed;
    nk_text_clear(moved ? &config->origin : &origin);
    if (moved) {
        config->origin = origin;
        config->host = origin.data + scheme_length;
        snprintf(config->region, sizeof config->region, "%s", region);
    }
    return moved;
}

nk_error *nk_s3_config_load(nk_s3_config *config, const char *url, const nk_s3_options *options)
{
    static nk_error *(*const loaders[])(nk_s3_config *, const nk_s3_options *) = {
        load_region, load_endpoint,     load_addressing,
        load_owner,  load_max_attempts, load_customer_key};
    config->requester_pays = options->requester_pays;
    config->provider = options->provider;
    config->provider_context = options->provider_context;
    nk_error *error = parse_url(config, url);
    if (!error)
        error = nk_settings_load(&config->settings, options);
    for (size_t i = 0; !error && i < NK_COUNT(loaders); i++)
        error = loaders[i](config, options);
    return error || nk_s3_config_move(config, config->home_region) ? error : nk_no_memory();
}

void nk_s3_config_clear(nk_s3_config *config)
{
    nk_text *all[] = {&config->label, &config->bucket, &config->prefix, &config->origin,
                      &config->root};
    for (size_t i = 0; i < NK_COUNT(all); i++)
        nk_text_clear(all[i]);
    nk_settings_clear(&config->settings);
    nk_endpoint_clear(&config->endpoint);
    nk_free(config->owner);
    nk_wipe(config->customer_key);
}
