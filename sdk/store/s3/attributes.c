/* An object's options as the headers of the request that begins its upload. */
#include "store/s3/request.h"

#include "http/attributes.h"

enum {
    /* The most that fits one of RFC 2047's words, in whole groups of base64. */
    WORD_BYTES = 45
};

static nk_error *add_plain_options(nk_head *head, const nk_object_options *options)
{
    const nk_plain_option plain[] = {
        {"the content type", "content-type", options->content_type, false},
        {"the cache control", "cache-control", options->cache_control, false},
        {"the content encoding", "content-encoding", options->content_encoding, false},
        {"the content disposition", "content-disposition", options->content_disposition, false},
        {"the storage class", "x-amz-storage-class", options->storage_class, true},
        {"the ACL", "x-amz-acl", options->acl, true},
        {"the KMS key id", "x-amz-server-side-encryption-aws-kms-key-id", options->kms_key_id,
         true},
    };
    return nk_add_plain_options(head, plain, NK_COUNT(plain));
}

/* RFC 2047, which S3 decodes. A word holds whole characters. */
static void write_encoded_words(const char *value, nk_text *out)
{
    while (*value) {
        size_t length = strnlen(value, WORD_BYTES);
        while (((unsigned char)value[length] & 0xC0) == 0x80)
            length--;
        char base64[NK_BASE64_SIZE(WORD_BYTES)];
        nk_base64(value, length, base64);
        value += length;
        nk_text_addf(out, "=?UTF-8?B?%s?=%s", base64, *value ? " " : "");
    }
}

static nk_error *add_metadatum(nk_head *head, nk_pair pair)
{
    if (!nk_consists_of(pair.name, NK_LETTERS_AND_DIGITS "!#$%&'*+-.^_`|~"))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the metadata name \"%s\" cannot be a header's: use ASCII letters, digits "
                         "and hyphens",
                         pair.name);
    if (curl_strnequal(pair.name, "nk-", strlen("nk-")))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the metadata name \"%s\" is reserved, as all are that begin with nk-",
                         pair.name);
    nk_text name = {0}, value = {0};
    nk_text_addf(&name, "x-amz-meta-%s", pair.name);
    if (nk_survives_as_header(pair.value))
        nk_text_add(&value, pair.value);
    else
        write_encoded_words(pair.value, &value);
    nk_head_add_header(head, nk_text_string(&name), nk_text_string(&value));
    head->failed |= name.failed || value.failed;
    nk_text_clear(&name);
    nk_text_clear(&value);
    return NULL;
}

static nk_error *add_metadata(nk_head *head, const nk_object_options *options)
{
    nk_error *error = nk_check_pairs("metadata", options->metadata, options->metadata_count, true);
    for (size_t i = 0; !error && i < options->metadata_count; i++)
        error = add_metadatum(head, options->metadata[i]);
    return error;
}

static nk_error *add_tags(nk_head *head, const nk_object_options *options)
{
    return nk_add_tags(head, "x-amz-tagging", options);
}

static nk_error *add_encryption(nk_head *head, const nk_object_options *options)
{
    static const char *const words[] = {
        [NK_SSE_S3] = "AES256", [NK_SSE_KMS] = "aws:kms", [NK_SSE_KMS_DSSE] = "aws:kms:dsse"};
    if ((unsigned)options->encryption >= NK_COUNT(words))
        return nk_errorf(NK_REASON_INVALID_OPTION, "the encryption is not one of nk_encryption");
    if (options->kms_key_id && options->encryption < NK_SSE_KMS)
        return nk_errorf(NK_REASON_INVALID_OPTION, "a KMS key id needs the encryption SSE-KMS");
    nk_head_add_header(head, "x-amz-server-side-encryption", words[options->encryption]);
    return NULL;
}

static nk_error *add_lock(nk_head *head, const nk_object_options *options)
{
    if (options->legal_hold)
        nk_head_add_header(head, "x-amz-object-lock-legal-hold", "ON");
    if ((unsigned)options->lock_mode > NK_LOCK_COMPLIANCE)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the lock mode is not one of nk_lock_mode");
    if (!options->lock_mode != !options->retain_until)
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "Object Lock needs both a mode and a retain-until time");
    if (!options->retain_until)
        return NULL;
    time_t until;
    struct tm utc;
    char stamp[sizeof "YYYY-MM-DDTHH:MM:SSZ"];
    if (nk_has_control_character(options->retain_until) ||
        !nk_parse_time(options->retain_until, &until) ||
        !strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&until, &utc)))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the retain-until time \"%s\" is not like 2040-01-31T00:00:00Z",
                         options->retain_until);
    nk_head_add_header(head, "x-amz-object-lock-retain-until-date", stamp);
    nk_head_add_header(head, "x-amz-object-lock-mode",
                       options->lock_mode == NK_LOCK_COMPLIANCE ? "COMPLIANCE" : "GOVERNANCE");
    return NULL;
}

static nk_error *refuse_encryption(nk_head *head, const nk_object_options *options)
{
    if (!options->encryption)
        return NULL;
    return nk_errorf(NK_REASON_INVALID_OPTION,
                     "the client has an SSE-C key, so an object cannot have SSE-S3 or SSE-KMS");
}

nk_error *nk_s3_encode_attributes(const nk_object_options *options, bool has_customer_key,
                                  char **attributes)
{
    static nk_attribute_adder *const adders[] = {
        add_plain_options, add_metadata, add_tags, add_encryption, add_lock, refuse_encryption};
    return nk_encode_attributes(options, adders, NK_COUNT(adders) - !has_customer_key, attributes);
}
