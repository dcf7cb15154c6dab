/* Opening a container as a store, and handing each call to its verb. blocks.c says how blocks are
 * made to stand for uploads. */
#include "store/azure/azure.h"

#include "store/azure/request.h"

enum {
    MAX_NAME_LENGTH = 1024,
    MAX_SEGMENTS = 254,
};

static nk_job *call_store(nk_store *base, nk_call *call)
{
    nk_azure_store *store = NK_CONTAINER(base, nk_azure_store, base);
    const nk_azure_action *action = nk_azure_action_for(call->verb);
    switch (call->verb) {
    case NK_CREATE:
    case NK_SEND_PART:
    case NK_LIST_PARTS:
    case NK_COMPLETE:
        return nk_azure_stage(store, call);
    case NK_FIND_VERSION:
        return nk_azure_find_version(store, call);
    case NK_EXAMINE:
        return nk_azure_examine(store, call);
    default:
        return action ? nk_azure_send(store, call, action, nk_http_send)
                      : nk_http_refuse_verb(base, call);
    }
}

/* A request with a SAS or a token is good for as long as that is. */
static nk_millis signing_date(const nk_store *base, const nk_job *job)
{
    const nk_azure_store *store = NK_CONTAINER(base, nk_azure_store, base);
    return store->config.key.length > 0
               ? (nk_millis)nk_clock_now(&store->service.keyring.clock, job) * 1000
               : 0;
}

static size_t count_slashes(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '/';
    return count;
}

static nk_error *check_name(const nk_store *base, const char *name)
{
    const nk_text *prefix = &NK_CONTAINER(base, nk_azure_store, base)->config.prefix;
    const char *fault = nk_azure_name_fault(name);
    if (prefix->length + strlen(name) > MAX_NAME_LENGTH)
        fault = "has more than 1,024 bytes with the prefix";
    else if (count_slashes(nk_text_string(prefix)) + count_slashes(name) >= MAX_SEGMENTS)
        fault = "has more than 254 segments with the prefix";
    return fault ? nk_errorf(NK_REASON_INVALID_NAME, "%s cannot hold the name \"%s\": it %s",
                             base->label, name, fault)
                 : NULL;
}

static void close_store(nk_store *base)
{
    nk_azure_store *store = NK_CONTAINER(base, nk_azure_store, base);
    nk_hmac_clear(&store->hasher);
    nk_keyring_clear(&store->service.keyring);
    nk_azure_config_clear(&store->config);
    nk_free(store);
}

static const nk_store_kind azure = {
    .call = call_store,
    .date = signing_date,
    .check_name = check_name,
    .encode_attributes = nk_azure_encode_attributes,
    .remedy = nk_azure_remedy,
    .close = close_store,
    .name = "Azure",
    .probe_name = ".nk/doctor",
    .false_etag = "0x800000000000000",
};

static const nk_capabilities capabilities = {
    .resumes = true,
    .puts = true,
    .guards_names = true,
    .drops_on_write = true,
    .cannot_abort = true,
    .repeats_empty = true,
    .succeeds_once = true,
};

static const nk_limits limits = {
    .min_part_size = 1,
    .max_part_size = UINT64_C(4000) << 20,
    .max_put_size = UINT64_C(5000) << 20,
    .max_parts = 10000, /* Azure takes 50,000, but a record has to list them. */
    .short_path_size = UINT64_C(1) << 20,
    .staging_life = (nk_millis)8 * 24 * 60 * 60 * 1000, /* A week, and a day for Azure to notice. */
};

nk_error *nk_azure_open(nk_store **store, const char *location, const nk_client_options *options)
{
    nk_azure_store *self = nk_alloc(sizeof *self);
    if (!self)
        return nk_no_memory();
    nk_azure_config *config = &self->config;
    nk_error *error = nk_azure_config_load(config, location, options);
    if (error) {
        close_store(&self->base);
        return error;
    }
    self->service = (nk_http_service){&nk_azure_dialect, &config->label, .origin = &config->origin};
    nk_keyring *keyring = &self->service.keyring;
    if (config->key.length > 0 || config->sas.length > 0)
        snprintf(keyring->source, sizeof keyring->source, "%s", config->source);
    else
        nk_keyring_init(keyring, nk_azure_token_job, config);
    self->base = (nk_store){&azure, capabilities, limits, .label = config->label.data,
                            .address = config->address.data};
    *store = &self->base;
    return NULL;
}
