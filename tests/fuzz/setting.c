/* One value as a user types it. It is read as a store's URL, a connection string, an endpoint, a
 * size, a count, a duration and a time. What is accepted is written out again, and has to mean the
 * same. */
#include "fuzz.h"

#include "cli/quantities.h"
#include "store/azure/azure.h"
#include "store/azure/config.h"
#include "store/s3/config.h"

#include <inttypes.h>

static bool same_text(const nk_text *left, const nk_text *right)
{
    return nk_same(nk_text_string(left), nk_text_string(right));
}

static void check_store_url(const char *url)
{
    static const nk_s3_options defaults;
    nk_s3_config config = {0}, again = {0};
    if (!refused(nk_s3_config_load(&config, url, &defaults), NK_REASON_INVALID_OPTION)) {
        SCOPED char *path =
            formatted("%s/%sname", config.bucket.data, nk_text_string(&config.prefix));
        demand(stays_inside(path) && !strpbrk(config.bucket.data, "/:@?#%"));
        demand(!nk_s3_config_load(&again, config.label.data, &defaults));
        demand(same_text(&config.bucket, &again.bucket) &&
               same_text(&config.prefix, &again.prefix));
        demand(same_text(&config.label, &again.label));
    }
    nk_s3_config_clear(&config);
    nk_s3_config_clear(&again);
}

static void check_azure_url(const char *url)
{
    static const nk_client_options defaults;
    nk_azure_config config = {0}, again = {0};
    if (nk_is_on_azure(url) &&
        !refused(nk_azure_config_load(&config, url, &defaults), NK_REASON_INVALID_OPTION)) {
        SCOPED char *path =
            formatted("%s/%sname", config.container.data, nk_text_string(&config.prefix));
        demand(stays_inside(path) && !strpbrk(config.container.data, "/:@?#%"));
        /* A prefix with a question mark can be given only encoded. */
        demand(strchr(path, '?') || (!nk_azure_config_load(&again, config.label.data, &defaults) &&
                                     same_text(&config.address, &again.address)));
    }
    nk_azure_config_clear(&config);
    nk_azure_config_clear(&again);
}

static void check_connection_string(const char *text)
{
    SCOPED char *saved = formatted("\xEF\xBB\xBF;%s\r\n", text);
    nk_azure_config configs[2] = {0};
    nk_error *errors[2];
    for (size_t i = 0; i < 2; i++) {
        nk_client_options options = {.azure_connection_string = i ? saved : text};
        errors[i] = nk_azure_config_load(&configs[i], "az://box", &options);
        demand(!errors[i] || is_printable(nk_error_message(errors[i])));
    }
    demand(!errors[0] == !errors[1]);
    const char *sas = nk_text_string(&configs[0].sas);
    demand(errors[0] || (is_printable(configs[0].origin.data) && is_printable(sas) &&
                         !strpbrk(sas, " #") && same_text(&configs[0].sas, &configs[1].sas) &&
                         same_text(&configs[0].origin, &configs[1].origin)));
    for (size_t i = 0; i < 2; i++) {
        nk_error_free(errors[i]);
        nk_azure_config_clear(&configs[i]);
    }
}

static void check_endpoint(const char *url)
{
    nk_endpoint endpoint = {0}, again = {0};
    if (!refused(nk_endpoint_parse(&endpoint, url, "it"), NK_REASON_INVALID_OPTION)) {
        demand(is_printable(endpoint.host.data) && !strpbrk(endpoint.host.data, " /@?#"));
        nk_text written = {0};
        nk_endpoint_write_origin(&endpoint, &written);
        nk_text_add_encoded(&written, nk_text_string(&endpoint.path), "/");
        demand(!nk_endpoint_parse(&again, written.data, "it"));
        demand(endpoint.secure == again.secure && same_text(&endpoint.host, &again.host));
        demand(nk_endpoint_is_loopback(&endpoint) == nk_endpoint_is_loopback(&again));
        demand(same_text(&endpoint.path, &again.path));
        nk_text_clear(&written);
    }
    nk_endpoint_clear(&endpoint);
    nk_endpoint_clear(&again);
}

/* Case and the blanks around a value mean nothing. */
static char *typed_otherwise(const char *text)
{
    char *other = formatted(" %s\r\n", text);
    nk_make_lowercase(other);
    return other;
}

static void check_size(const char *text, const char *other)
{
    uint64_t size = 0, again = 0;
    bool accepted = !parse_size(text, &size);
    demand(accepted == !parse_size(other, &again) && size == again);
    SCOPED char *written = formatted("%" PRIu64, size);
    demand(!accepted || (size > 0 && !parse_size(written, &again) && size == again));
}

static void check_count(const char *text, const char *other)
{
    unsigned count = 0, again = 0;
    bool accepted = !parse_count(text, &count);
    demand(accepted == !parse_count(other, &again) && count == again);
    demand(!accepted || (count > 0 && count == strtoul(text, NULL, 10)));
}

static void check_duration(const char *text, const char *other)
{
    nk_duration duration = 0, again = 0;
    bool accepted = !parse_duration(text, &duration);
    demand(accepted == !parse_duration(other, &again) && duration == again);
    SCOPED char *written = formatted("%" PRId64 "ms", duration == NK_NO_TIME ? 0 : duration);
    /* Zero would select a default. */
    demand(!accepted || (duration != 0 && !parse_duration(written, &again) && duration == again));
}

static void check_time(const char *text)
{
    time_t seconds, again;
    struct tm utc;
    char written[sizeof "YYYY-MM-DDTHH:MM:SSZ"];
    if (nk_parse_time(text, &seconds) &&
        strftime(written, sizeof written, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &utc)))
        demand(nk_parse_time(written, &again) && seconds == again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED char *text = string_of(data, size);
    SCOPED char *other = typed_otherwise(text);
    check_store_url(text);
    check_azure_url(text);
    check_connection_string(text);
    check_endpoint(text);
    check_size(text, other);
    check_count(text, other);
    check_duration(text, other);
    check_time(text);
    return 0;
}
