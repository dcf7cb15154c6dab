#include "store/s3/credentials.h"

#include "base/error.h"
#include "base/memory.h"
#include "store/s3/config.h"

#include <openssl/crypto.h>
#include <string.h>

static nk_error *load(char **field, const char *variable, bool required)
{
    const char *value = nk_s3_variable(variable);
    if (!value && required)
        return nk_errorf(NK_NO_CREDENTIALS, "no credentials for S3: %s is not set", variable);
    if (value && nk_has_control_character(value))
        return nk_errorf(NK_NO_CREDENTIALS, "%s has a line break or another control character",
                         variable);
    return nk_set_string(field, value) ? NULL : nk_no_memory();
}

nk_error *nk_credentials_from_environment(nk_credentials *credentials)
{
    nk_error *error = load(&credentials->key_id, "AWS_ACCESS_KEY_ID", true);
    if (!error)
        error = load(&credentials->secret, "AWS_SECRET_ACCESS_KEY", true);
    if (!error)
        error = load(&credentials->token, "AWS_SESSION_TOKEN", false);
    return error;
}

static void wipe(char *string)
{
    if (string)
        OPENSSL_cleanse(string, strlen(string));
    nk_free(string);
}

void nk_credentials_clear(nk_credentials *credentials)
{
    wipe(credentials->key_id);
    wipe(credentials->secret);
    wipe(credentials->token);
    *credentials = (nk_credentials){0};
}
