#include "object.h"

#include "advice.h"

#include <errno.h>
#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

enum {
    BASE64_KEY_LENGTH = 44
};

/* As raw bytes, or as base64 on one line. */
static bool decode_key(char *text, size_t length, unsigned char key[NK_S3_CUSTOMER_KEY_SIZE])
{
    if (length == NK_S3_CUSTOMER_KEY_SIZE) {
        memcpy(key, text, length);
        return true;
    }
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text += strspn(text, " \t\r\n");
    size_t digits = strcspn(text, " \t\r\n");
    unsigned char decoded[NK_S3_CUSTOMER_KEY_SIZE + 1];
    bool whole = digits == BASE64_KEY_LENGTH && !text[digits + strspn(text + digits, " \t\r\n")] &&
                 strcspn(text, "=") == BASE64_KEY_LENGTH - 1 &&
                 EVP_DecodeBlock(decoded, (unsigned char *)text, BASE64_KEY_LENGTH) > 0;
    if (whole)
        memcpy(key, decoded, NK_S3_CUSTOMER_KEY_SIZE);
    explicit_bzero(decoded, sizeof decoded);
    return whole;
}

static bool read_key(const char *path, unsigned char key[NK_S3_CUSTOMER_KEY_SIZE])
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return usage_error("--sse-c-key-file: cannot read %s: %s", path, strerror(errno));
    char text[256] = {0};
    setvbuf(file, NULL, _IONBF, 0); /* So that `text` is the only copy. */
    bool decoded = decode_key(text, fread(text, 1, sizeof text - 1, file), key);
    fclose(file);
    explicit_bzero(text, sizeof text);
    return decoded || usage_error("--sse-c-key-file: %s holds neither %d bytes nor their base64",
                                  path, NK_S3_CUSTOMER_KEY_SIZE);
}

bool read_s3_settings(const arguments *given, s3_settings *settings)
{
    settings->options = (nk_s3_options){
        NK_S3_OPTIONS_INIT,
        .profile = given->profile,
        .expected_bucket_owner = given->bucket_owner,
        .customer_key = given->customer_key_file ? settings->customer_key : NULL,
    };
    return !given->customer_key_file || read_key(given->customer_key_file, settings->customer_key);
}

static bool is_word(const char *given, const char *word)
{
    return given && strcasecmp(given, word) == 0;
}

bool finish_object_options(arguments *given)
{
    nk_object_options *object = &given->object;
    object->size = sizeof *object;
    object->metadata = given->metadata.items;
    object->metadata_count = given->metadata.count;
    object->tags = given->tags.items;
    object->tag_count = given->tags.count;

    if (is_word(given->encryption, "s3") || is_word(given->encryption, "AES256"))
        object->encryption = NK_SSE_S3;
    else if (is_word(given->encryption, "kms") || is_word(given->encryption, "aws:kms"))
        object->encryption = NK_SSE_KMS;
    else if (given->encryption)
        return usage_error("--sse: \"%s\" is neither s3 nor kms", given->encryption);

    if (is_word(given->lock_mode, "governance"))
        object->lock_mode = NK_LOCK_GOVERNANCE;
    else if (is_word(given->lock_mode, "compliance"))
        object->lock_mode = NK_LOCK_COMPLIANCE;
    else if (given->lock_mode)
        return usage_error("--lock-mode: \"%s\" is neither governance nor compliance",
                           given->lock_mode);
    return true;
}
