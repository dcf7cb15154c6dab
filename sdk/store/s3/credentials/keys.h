/* One set of credentials, and the forms that they come in. */
#pragma once

#include "store/s3/settings/settings.h"

#include <time.h>

/* None of them has a control character, so they are fit for a header. */
typedef struct nk_s3_keys {
    char *key_id, *secret;
    char *token;       /* NULL unless they are temporary. */
    time_t expires_at; /* 0 for never. */
} nk_credentials;

/* What a source calls each field. It may lack the last. */
typedef struct nk_key_names {
    const char *key_id, *secret, *token, *expiry;
} nk_key_names;

extern const nk_key_names nk_environment_keys;

/* These replace what `credentials` held, and leave them empty after a failure. An error names the
 * field, and never quotes it. */

nk_error *nk_credentials_read(nk_credentials *credentials, const json_t *object,
                              const nk_key_names *names);
/* `*document` is for the caller to wipe and free, also after a failure. */
nk_error *nk_credentials_parse(nk_credentials *credentials, const nk_text *json,
                               const nk_key_names *names, json_t **document);

/* Wipes them. */
void nk_credentials_clear(nk_credentials *credentials);
