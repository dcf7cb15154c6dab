#include "store/s3/config.h"

#include "base/error.h"
#include "base/memory.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#define LOWERCASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ" LOWERCASE_AND_DIGITS

enum {
    MIN_BUCKET_LENGTH = 3,
    MAX_BUCKET_LENGTH = 255,
    MAX_DNS_LABEL_LENGTH = 63,
};

const char *nk_s3_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool consists_of(const char *string, const char *characters)
{
    return string[strspn(string, characters)] == '\0';
}

/* These are the wider rules of old AWS buckets. A store that has narrower ones says so itself. */
static const char *bucket_fault(const char *bucket)
{
    size_t length = strlen(bucket);
    if (length == 0)
        return "is missing";
    if (!consists_of(bucket, LETTERS_AND_DIGITS ".-_"))
        return "may hold only letters, digits, dots, hyphens and underscores";
    if (length < MIN_BUCKET_LENGTH || length > MAX_BUCKET_LENGTH)
        return "must have 3 to 255 characters";
    if (!strchr(LETTERS_AND_DIGITS, bucket[0]) || !strchr(LETTERS_AND_DIGITS, bucket[length - 1]))
        return "must begin and end with a letter or a digit";
    return NULL;
}

static const char *prefix_fault(const char *prefix)
{
    if (!nk_is_utf8(prefix))
        return "is not UTF-8";
    if (nk_has_control_character(prefix))
        return "has a control character";
    if (strlen(prefix) >= NK_S3_MAX_KEY_LENGTH)
        return "leaves no room for a name within S3's 1,024 bytes";
    for (const char *segment = prefix; *segment; segment = strchr(segment, '/') + 1) {
        if (*segment == '/')
            return "has an empty segment";
        if (nk_starts_with(segment, "./") || nk_starts_with(segment, "../"))
            return "has a \".\" or \"..\" segment";
    }
    return NULL;
}

/* A URL with a bad bucket name is never quoted, since it may be "s3://key:secret@bucket". */
static nk_error *parse_url(nk_s3_config *config, const char *url, nk_text *bucket)
{
    static const char scheme[] = "s3://";
    if (!curl_strnequal(url, scheme, strlen(scheme)))
        return nk_errorf(NK_INVALID_OPTION, "an S3 store's URL must begin with %s", scheme);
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
        return nk_errorf(NK_INVALID_OPTION, "the bucket name in the store's URL %s", fault);
    fault = prefix_fault(nk_text_string(&config->prefix));
    return fault ? nk_errorf(NK_INVALID_OPTION, "the prefix of %s %s", url, fault) : NULL;
}

static nk_error *load_region(nk_s3_config *config)
{
    const char *variable = nk_s3_variable("AWS_REGION") ? "AWS_REGION" : "AWS_DEFAULT_REGION";
    const char *region = nk_s3_variable(variable);
    if (region && !consists_of(region, LETTERS_AND_DIGITS "-_"))
        return nk_errorf(NK_INVALID_OPTION,
                         "%s is \"%s\", but a region holds only letters, digits, hyphens and "
                         "underscores",
                         variable, region);
    nk_text_add(&config->region, region ? region : "us-east-1");
    return NULL;
}

static void use_aws_endpoint(nk_s3_config *config, const char *bucket)
{
    const char *region = nk_text_string(&config->region);
    /* AWS's wildcard certificates cover one label, so a bucket with dots goes into the path. */
    if (consists_of(bucket, LOWERCASE_AND_DIGITS "-") && strlen(bucket) <= MAX_DNS_LABEL_LENGTH)
        nk_text_addf(&config->host, "%s.", bucket);
    else
        nk_text_addf(&config->root, "/%s", bucket);
    nk_text_addf(&config->host, "s3.%s.amazonaws.com%s", region,
                 nk_starts_with(region, "cn-") ? ".cn" : "");
    nk_text_addf(&config->origin, "https://%s", nk_text_string(&config->host));
}

/* The parts of a URL. Those that it lacks are NULL. */
typedef struct endpoint {
    char *scheme, *user, *host, *zone, *port, *path, *query, *fragment;
} endpoint;

static CURLUcode split_endpoint(endpoint *parts, const char *url)
{
    const struct {
        char **value;
        CURLUPart part;
        unsigned flags;
        CURLUcode if_absent;
    } wanted[] = {
        {&parts->scheme, CURLUPART_SCHEME, 0, CURLUE_OK},
        {&parts->user, CURLUPART_USER, 0, CURLUE_NO_USER},
        {&parts->host, CURLUPART_HOST, 0, CURLUE_OK},
        {&parts->zone, CURLUPART_ZONEID, 0, CURLUE_NO_ZONEID},
        {&parts->port, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT, CURLUE_NO_PORT},
        {&parts->path, CURLUPART_PATH, CURLU_URLDECODE, CURLUE_OK},
        {&parts->query, CURLUPART_QUERY, 0, CURLUE_NO_QUERY},
        {&parts->fragment, CURLUPART_FRAGMENT, 0, CURLUE_NO_FRAGMENT},
    };
    CURLU *parsed = curl_url();
    CURLUcode code = parsed ? curl_url_set(parsed, CURLUPART_URL, url, 0) : CURLUE_OUT_OF_MEMORY;
    for (size_t i = 0; i < NK_COUNT(wanted) && code == CURLUE_OK; i++) {
        code = curl_url_get(parsed, wanted[i].part, wanted[i].value, wanted[i].flags);
        if (code == wanted[i].if_absent)
            code = CURLUE_OK;
    }
    curl_url_cleanup(parsed);
    return code;
}

static void clear_endpoint(endpoint *parts)
{
    char *all[] = {parts->scheme, parts->user, parts->host,  parts->zone,
                   parts->port,   parts->path, parts->query, parts->fragment};
    for (size_t i = 0; i < NK_COUNT(all); i++)
        curl_free(all[i]);
}

static const char *endpoint_fault(const endpoint *parts)
{
    if (!nk_same(parts->scheme, "http") && !nk_same(parts->scheme, "https"))
        return "it has another scheme";
    if (parts->user)
        return "it has a user name or a password";
    if (parts->query || parts->fragment)
        return "it has a query or a fragment";
    /* The host is signed, so it has to be in the form that the server sees. */
    if (parts->zone || !consists_of(parts->host, LETTERS_AND_DIGITS ".-_:[]"))
        return "its host is neither an ASCII name nor a plain address";
    return NULL;
}

static void use_endpoint(nk_s3_config *config, const endpoint *parts, const char *bucket)
{
    nk_text_add(&config->host, parts->host);
    if (parts->port)
        nk_text_addf(&config->host, ":%s", parts->port);
    nk_text_addf(&config->origin, "%s://%s", parts->scheme, nk_text_string(&config->host));
    size_t length = strlen(parts->path);
    while (length > 0 && parts->path[length - 1] == '/')
        length--;
    nk_text_add_bytes(&config->root, parts->path, length);
    nk_text_addf(&config->root, "/%s", bucket);
}

/* The value is never quoted, since it may hold a password. */
static nk_error *load_endpoint(nk_s3_config *config, const char *bucket)
{
    const char *variable =
        nk_s3_variable("AWS_ENDPOINT_URL_S3") ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL";
    const char *url = nk_s3_variable(variable);
    const char *ignore = nk_s3_variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
    if (!url || (ignore && curl_strequal(ignore, "true"))) {
        use_aws_endpoint(config, bucket);
        return NULL;
    }
    endpoint parts = {0};
    CURLUcode code = split_endpoint(&parts, url);
    const char *fault = code == CURLUE_OK ? endpoint_fault(&parts) : curl_url_strerror(code);
    if (code == CURLUE_OK && !fault)
        use_endpoint(config, &parts, bucket);
    clear_endpoint(&parts);
    if (code == CURLUE_OUT_OF_MEMORY)
        return nk_no_memory();
    return fault ? nk_errorf(NK_INVALID_OPTION, "%s is not like http[s]://host[:port][/path]: %s",
                             variable, fault)
                 : NULL;
}

nk_error *nk_s3_config_load(nk_s3_config *config, const char *url)
{
    nk_text bucket = {0};
    nk_error *error = parse_url(config, url, &bucket);
    if (!error)
        error = load_region(config);
    if (!error)
        error = load_endpoint(config, nk_text_string(&bucket));
    nk_text_clear(&bucket);
    bool no_memory = config->region.failed || config->origin.failed || config->host.failed ||
                     config->root.failed;
    return !error && no_memory ? nk_no_memory() : error;
}

void nk_s3_config_clear(nk_s3_config *config)
{
    nk_text *all[] = {&config->label,  &config->prefix, &config->region,
                      &config->origin, &config->host,   &config->root};
    for (size_t i = 0; i < NK_COUNT(all); i++)
        nk_text_clear(all[i]);
}
