/* sha256 BYTES: hashes that many bytes and reads none, which no client can do for less. */
#include "count.h"

#include <openssl/evp.h>
#include <stdbool.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: sha256 BYTES");

    static unsigned char block[64 * 1024];
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool ok = hash && EVP_DigestInit(hash, EVP_sha256());
    for (size_t left = parse_count(argv[1]); ok && left > 0;) {
        size_t length = left < sizeof block ? left : sizeof block;
        ok = EVP_DigestUpdate(hash, block, length);
        left -= length;
    }
    if (!ok || !EVP_DigestFinal(hash, block, NULL))
        errx(EXIT_FAILURE, "OpenSSL cannot hash");
    EVP_MD_CTX_free(hash);
    return EXIT_SUCCESS;
}
