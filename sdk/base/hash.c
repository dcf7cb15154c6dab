#include "base/hash.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdatomic.h>
#include <string.h>

void nk_hex(const void *bytes, size_t length, char *hex)
{
    static const char digits[] = "0123456789abcdef";
    for (const unsigned char *byte = bytes; length > 0; length--, byte++) {
        *hex++ = digits[*byte >> 4];
        *hex++ = digits[*byte & 0xF];
    }
    *hex = '\0';
}

/* EVP_sha256() would have OpenSSL look the algorithm up by name at every use. */
const EVP_MD *nk_sha256_algorithm(void)
{
    static EVP_MD *_Atomic fetched;
    EVP_MD *known = atomic_load(&fetched);
    if (known)
        return known;
    EVP_MD *fresh = EVP_MD_fetch(NULL, "SHA256", NULL);
    if (atomic_compare_exchange_strong(&fetched, &known, fresh))
        return fresh;
    EVP_MD_free(fresh);
    return known;
}

bool nk_sha256_hex(const void *bytes, size_t length, char hex[NK_SHA256_HEX_SIZE])
{
    nk_sha256 digest;
    if (!EVP_Digest(bytes, length, digest.bytes, NULL, nk_sha256_algorithm(), NULL))
        return false;
    nk_hex(digest.bytes, sizeof digest.bytes, hex);
    return true;
}

bool nk_hmac(const void *key, size_t key_length, const char *message, nk_sha256 *mac)
{
    return HMAC(EVP_sha256(), key, (int)key_length, (const unsigned char *)message, strlen(message),
                mac->bytes, NULL) != NULL;
}
