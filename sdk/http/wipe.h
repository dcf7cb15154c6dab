/* Freeing a string that may hold a secret. */
#pragma once

#include "base/memory.h"

#include <openssl/crypto.h>
#include <string.h>

static inline void nk_wipe(char *string)
{
    if (string)
        OPENSSL_cleanse(string, strlen(string));
}

static inline void nk_wipe_and_free(char *string)
{
    nk_wipe(string);
    nk_free(string);
}
