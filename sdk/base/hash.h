#pragma once

#include <openssl/types.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    NK_SHA256_SIZE = 32,
    NK_SHA256_HEX_SIZE = 2 * NK_SHA256_SIZE + 1,
};

typedef struct nk_sha256 {
    unsigned char bytes[NK_SHA256_SIZE];
} nk_sha256;

/* Writes 2 * length lowercase digits and a terminator. */
void nk_hex(const void *bytes, size_t length, char *hex);

/* OpenSSL allocates, so hashing fails when memory runs out. */
const EVP_MD *nk_sha256_algorithm(void);
bool nk_sha256_hex(const void *bytes, size_t length, char hex[NK_SHA256_HEX_SIZE]);

/* What one HMAC leaves for the next, since setting up costs more than hashing. Begin with zeros. */
typedef struct nk_hasher {
    EVP_MAC_CTX *context;
} nk_hasher;

bool nk_hmac(nk_hasher *hasher, const void *key, size_t key_length, const char *message,
             nk_sha256 *mac);
/* Wipes the last key. */
void nk_hasher_clear(nk_hasher *hasher);
