/* Freeing text that may hold a secret. */
#pragma once

#include "base/memory.h"
#include "base/text.h"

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

static inline void nk_text_wipe(nk_text *text)
{
    if (text->data)
        OPENSSL_cleanse(text->data, text->length);
    nk_text_clear(text);
}
