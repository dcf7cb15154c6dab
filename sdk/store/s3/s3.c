/* Opening a bucket as a store, and handing each call to its verb. */
#include "store/s3/s3.h"

#include "base/options.h"
#include "store/s3/credentials/sources.h"
#include "store/s3/request.h"

static nk_job *call_store(nk_store *base, nk_call *call)
{
    nk_s3_store *store = NK_CONTAINER(base, nk_s3_store, base);
    if (call->verb == NK_LIST_PARTS)
        return nk_s3_list_parts(store, call);
    if (call->verb == NK_FIND_VERSION)
        return nk_s3_find_version(store, call);
    if (call->verb == NK_EXAMINE)
        return nk_s3_examine(store, call);
    if (nk_s3_must_check_name(store, call->verb))
        return nk_s3_send_checking_name(store, call);
    const nk_s3_action *action =
        call->verb == NK_LIST_RECORDS ? &nk_s3_list_records : nk_s3_action_for(call->verb);
    return action ? nk_s3_send(store, call, action) : nk_http_refuse_verb(base, call);
}

static nk_millis signing_date(const nk_store *base, const nk_job *job)
{
    const nk_s3_store *store = NK_CONTAINER(base, nk_s3_store, base);
    return (nk_millis)nk_clock_now(&store->service.keyring.clock, job) * 1000;
}

static nk_error *check_name(const nk_store *base, const char *name)
{
    const nk_s3_store *store = NK_CONTAINER(base, nk_s3_store, base);
    size_t length = store->config.prefix.length + strlen(name);
    if (length <= NK_S3_MAX_KEY_LENGTH)
        return NULL;
    return nk_errorf(NK_REASON_INVALID_NAME,
                     "the name is too long for %s: with the prefix it has %zu bytes, and S3 "
                     "allows 1,024",
                     base->label, length);
}

static nk_error *encode_attributes(const nk_store *base, const nk_object_options *options,
                                   char **attributes)
{
    const nk_s3_store *store = NK_CONTAINER(base, nk_s3_store, base);
    return nk_s3_encode_attributes(options, store->config.customer_key[0], attributes);
}

static bool offer_attributes(nk_store *base, const char *attributes)
{
    return nk_s3_offer_terms(&NK_CONTAINER(base, nk_s3_store, base)->policy, attributes);
}

static nk_error *offer_options(nk_s3_store *store, const nk_object_options *options)
{
    char *attributes;
    nk_error *error = nk_s3_encode_attributes(options, false, &attributes);
    if (!error && !nk_s3_offer_terms(&store->policy, attributes))
        error = nk_no_memory();
    nk_free(attributes);
    return error;
}

static void close_store(nk_store *base)
{
    nk_s3_store *store = NK_CONTAINER(base, nk_s3_store, base);
    nk_signer_clear(&store->signer);
    nk_keyring_clear(&store->service.keyring);
    nk_s3_policy_clear(&store->policy);
    nk_s3_config_clear(&store->config);
    nk_free(store);
}

static const nk_store_kind s3 = {
    .call = call_store,
    .date = signing_date,
    .check_name = check_name,
    .encode_attributes = encode_attributes,
    .offer_attributes = offer_attributes,
    .remedy = nk_s3_remedy,
    .close = close_store,
    .name = "S3",
    .probe_name = ".nk/doctor",
    .false_etag = "00000000000000000000000000000000",
};

static const nk_limits limits = {
    .min_part_size = UINT64_C(5) << 20,
    .max_part_size = UINT64_C(5) << 30,
    .max_put_size = UINT64_C(5) << 30,
    .max_parts = 10000,
    .short_path_size = UINT64_C(1) << 20,
};

nk_error *nk_s3_open(nk_store **store, const char *url, const struct nk_s3_options *options)
{
    *store = NULL;
    nk_s3_store *self = nk_alloc(sizeof *self);
    if (!self)
        return nk_no_memory();
    self->service =
        (nk_http_service){&nk_s3_dialect, &self->config.label, .origin = &self->config.origin};
    nk_s3_options known;
    nk_error *error = nk_read_options(&known, sizeof known, options, "nk_s3_options");
    if (!error)
        error = nk_s3_config_load(&self->config, url, &known);
    if (!error)
        error = nk_s3_open_keyring(&self->service.keyring, &known, &self->config);
    if (!error && known.policy_options)
        error = offer_options(self, known.policy_options);
    if (error) {
        close_store(&self->base);
        return error;
    }
    self->signer = (nk_signer){.credentials = &self->service.keyring.current,
                               .region = self->config.region,
                               .service = "s3"};
    self->base = (nk_store){
        .kind = &s3,
        .can = {.resumes = true, .puts = true, .may_revive = true, .may_order_by_create = true},
        .limits = limits,
        .max_attempts = self->config.max_attempts,
        .label = self->config.label.data,
        .address = self->config.label.data};
    *store = &self->base;
    return NULL;
}
