/* An object's options as the headers of the request that publishes it. Azure would refuse a bad one
 * only then, past the commit boundary, so its rules are checked here. */
#include "store/azure/request.h"

#include "http/attributes.h"

#define TAGS_HEADER "x-ms-tags"
#define TIER_HEADER "x-ms-access-tier"
#define PROPERTY "x-ms-blob-"

enum {
    MAX_TAGS = 10,
    MAX_TAG_NAME_LENGTH = 128,
    MAX_TAG_VALUE_LENGTH = 256,
};

nk_error *nk_azure_refuse_option(const char *what)
{
    return nk_errorf(NK_REASON_INVALID_OPTION, "%s is for S3, and not for Azure", what);
}

static nk_error *refuse_others(nk_head *head, const nk_object_options *options)
{
    const char *given = options->acl ? "an ACL"
                        : options->encryption || options->kms_key_id
                            ? "a choice of encryption (SSE)"
                        : options->lock_mode || options->retain_until ? "Object Lock"
                        : options->legal_hold                         ? "a legal hold"
                                                                      : NULL;
    return given ? nk_azure_refuse_option(given) : NULL;
}

static nk_error *add_properties(nk_head *head, const nk_object_options *options)
{
    const nk_plain_option plain[] = {
        {"the content type", PROPERTY "content-type", options->content_type, true},
        {"the cache control", PROPERTY "cache-control", options->cache_control, true},
        {"the content encoding", PROPERTY "content-encoding", options->content_encoding, true},
        {"the content disposition", PROPERTY "content-disposition", options->content_disposition,
         true},
    };
    nk_error *error = nk_add_plain_options(head, plain, NK_COUNT(plain));
    for (size_t i = 0; !error && i < NK_COUNT(plain); i++)
        if (plain[i].value && !nk_survives_as_header(plain[i].value))
            error = nk_errorf(NK_REASON_INVALID_OPTION, "%s begins or ends with a space",
                              plain[i].what);
    return error;
}

static nk_error *add_tier(nk_head *head, const nk_object_options *options)
{
    static const char *const tiers[] = {"Hot", "Cool", "Cold", "Archive"};
    if (!options->storage_class)
        return NULL;
    for (size_t i = 0; i < NK_COUNT(tiers); i++) {
        if (curl_strequal(options->storage_class, tiers[i])) {
            nk_head_add_header(head, TIER_HEADER, tiers[i]);
            return NULL;
        }
    }
    return nk_errorf(
        NK_REASON_INVALID_OPTION,
        "the storage class \"%s\" is none of Azure's tiers: Hot, Cool, Cold and Archive",
        options->storage_class);
}

static const char *metadatum_fault(nk_pair pair)
{
    if (!nk_consists_of(pair.name, NK_LETTERS_AND_DIGITS "_") || strchr(NK_DIGITS, *pair.name))
        return "has a name that Azure does not take: use ASCII letters, digits and underscores, "
               "and begin with no digit";
    if (curl_strequal(pair.name, NK_AZURE_OPERATION_FIELD) ||
        curl_strequal(pair.name, NK_AZURE_STAMP_FIELD))
        return "has a name that is reserved";
    if (!nk_survives_as_header(pair.value))
        return "has a value that Azure does not take: use ASCII, with no space at either end";
    return NULL;
}

static nk_error *add_metadata(nk_head *head, const nk_object_options *options)
{
    nk_error *error = nk_check_pairs("metadata", options->metadata, options->metadata_count, true);
    for (size_t i = 0; !error && i < options->metadata_count; i++) {
        nk_pair pair = options->metadata[i];
        const char *fault = metadatum_fault(pair);
        if (fault)
            return nk_errorf(NK_REASON_INVALID_OPTION, "the metadata \"%s\" %s", pair.name, fault);
        char *header = nk_format(NK_AZURE_METADATA "%s", pair.name);
        if (!header)
            return nk_no_memory();
        nk_head_add_header(head, header, pair.value);
        nk_free(header);
    }
    return error;
}

static bool suits_tag(const char *text, size_t max_length)
{
    return strlen(text) <= max_length && nk_consists_of(text, NK_LETTERS_AND_DIGITS " +-./:=_");
}

static nk_error *add_tags(nk_head *head, const nk_object_options *options)
{
    if (options->tag_count > MAX_TAGS)
        return nk_errorf(NK_REASON_INVALID_OPTION, "there are %zu tags, and Azure allows %d",
                         options->tag_count, MAX_TAGS);
    nk_error *error = nk_add_tags(head, TAGS_HEADER, options);
    for (size_t i = 0; !error && i < options->tag_count; i++)
        if (!suits_tag(options->tags[i].name, MAX_TAG_NAME_LENGTH) ||
            !suits_tag(options->tags[i].value, MAX_TAG_VALUE_LENGTH))
            error =
                nk_errorf(NK_REASON_INVALID_OPTION,
                          "Azure does not take the tag \"%s\": a name has up to %d and a value up "
                          "to %d ASCII letters, digits, spaces and + - . / : = _",
                          options->tags[i].name, MAX_TAG_NAME_LENGTH, MAX_TAG_VALUE_LENGTH);
    return error;
}

/* Only the line breaks have to go, and so the sign that stands for them. */
void nk_azure_pack_attributes(const char *attributes, nk_text *packed)
{
    nk_text_add_encoded(packed, attributes ? attributes : "", " !\"#$&'()*+,/:;<=>?@[\\]^`{|}");
}

static nk_error *check_size(const char *attributes)
{
    nk_text packed = {0};
    nk_azure_pack_attributes(attributes, &packed);
    nk_error *error = packed.failed ? nk_no_memory() : NULL;
    if (packed.length > NK_AZURE_MAX_ATTRIBUTES_SIZE)
        error = nk_errorf(
            NK_REASON_INVALID_OPTION,
            "the object's options take %zu bytes as headers, and on Azure the limit is %d",
            packed.length, NK_AZURE_MAX_ATTRIBUTES_SIZE);
    nk_text_clear(&packed);
    return error;
}

nk_error *nk_azure_encode_attributes(const nk_store *store, const nk_object_options *options,
                                     char **attributes)
{
    static nk_attribute_adder *const adders[] = {refuse_others, add_properties, add_tier,
                                                 add_metadata, add_tags};
    nk_error *error = nk_encode_attributes(options, adders, NK_COUNT(adders), attributes);
    if (!error)
        error = check_size(*attributes);
    if (error)
        nk_set_string(attributes, NULL);
    return error;
}

static bool is_option(nk_field field)
{
    const char *header = field.name;
    if (nk_has_control_character(field.value) || !nk_is_ascii(field.value) ||
        nk_same(header, nk_azure_dialect.operation_header))
        return false;
    bool is_metadata =
        nk_starts_with(header, NK_AZURE_METADATA) &&
        nk_consists_of(header + strlen(NK_AZURE_METADATA), NK_LOWERCASE_AND_DIGITS "_");
    return is_metadata || nk_same(header, TAGS_HEADER) || nk_same(header, TIER_HEADER) ||
           nk_same(header, PROPERTY "content-type") || nk_same(header, PROPERTY "cache-control") ||
           nk_same(header, PROPERTY "content-encoding") ||
           nk_same(header, PROPERTY "content-disposition");
}

bool nk_azure_unpack_attributes(nk_azure_request *request, const char *packed)
{
    nk_head *head = &request->http.head;
    nk_text attributes = {0};
    nk_text_add_decoded(&attributes, packed);
    nk_head_add_attributes(head, nk_text_string(&attributes));
    head->failed |= attributes.failed;
    nk_text_clear(&attributes);
    request->has_attributes = *packed;
    for (size_t i = 0; i < head->headers.count; i++)
        if (!is_option(head->headers.items[i]))
            return false;
    return true;
}
