/* The oldest nk/s3.h that programs were built with, less its comments. It never changes. */
#ifndef NK_S3_H
#define NK_S3_H

#include <nk/nk.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nk_s3_keys nk_s3_keys;

typedef nk_error *nk_s3_provider(void *context, nk_s3_keys *keys);

NK_API NK_MUST_USE nk_error *nk_s3_keys_set(nk_s3_keys *keys, const char *access_key_id,
                                            const char *secret_access_key,
                                            const char *session_token, int64_t expires_at);

typedef enum nk_s3_addressing {
    NK_S3_PATH_STYLE = 1,
    NK_S3_VIRTUAL_STYLE = 2,
} nk_s3_addressing;

#define NK_S3_CUSTOMER_KEY_SIZE 32

typedef struct nk_s3_options {
    size_t size;
    const char *endpoint;
    const char *region;
    const char *profile;
    const char *access_key_id;
    const char *secret_access_key;
    const char *session_token;
    nk_s3_provider *provider;
    void *provider_context;
    nk_s3_addressing addressing;
    const char *ca_bundle;
    const char *expected_bucket_owner;
    const unsigned char *customer_key;
} nk_s3_options;
#define NK_S3_OPTIONS_INIT .size = sizeof(nk_s3_options)

typedef struct nk_pair {
    const char *name;
    const char *value;
} nk_pair;

typedef enum nk_encryption {
    NK_SSE_S3 = 1,
    NK_SSE_KMS = 2,
} nk_encryption;

typedef enum nk_lock_mode {
    NK_LOCK_GOVERNANCE = 1,
    NK_LOCK_COMPLIANCE = 2,
} nk_lock_mode;

typedef struct nk_object_options {
    size_t size;
    const char *content_type;
    const char *cache_control;
    const char *content_encoding;
    const char *content_disposition;
    const nk_pair *metadata;
    size_t metadata_count;
    const nk_pair *tags;
    size_t tag_count;
    const char *storage_class;
    const char *acl;
    nk_encryption encryption;
    const char *kms_key_id;
    nk_lock_mode lock_mode;
    const char *retain_until;
    bool legal_hold;
} nk_object_options;
#define NK_OBJECT_OPTIONS_INIT .size = sizeof(nk_object_options)

#ifdef __cplusplus
}
#endif

#endif
