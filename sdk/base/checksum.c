#include "base/checksum.h"

#include "base/error.h"

#include <endian.h>
#include <string.h>

#ifdef NK_HAS_ISAL
#include <isa-l/crc.h>
#endif

size_t nk_checksum_size(nk_checksum kind)
{
    return kind == NK_CHECKSUM_CRC32C ? sizeof(uint32_t) : NK_SHA256_SIZE;
}

const char *nk_checksum_name(nk_checksum kind)
{
    return kind == NK_CHECKSUM_CRC32C ? "crc32c" : "sha256";
}

nk_checksum nk_checksum_named(const char *text, const char *end)
{
    for (nk_checksum kind = NK_CHECKSUM_SHA256; kind <= NK_CHECKSUM_CRC32C; kind++) {
        const char *name = nk_checksum_name(kind);
        if (nk_starts_with(text, name) && nk_starts_with(text + strlen(name), end) &&
            (*end || !text[strlen(name)]))
            return kind;
    }
    return 0;
}

nk_error *nk_check_checksum(nk_checksum kind)
{
    if (kind > NK_CHECKSUM_CRC32C)
        return nk_errorf(NK_INVALID_OPTION, "there is no checksum number %u", kind);
#ifndef NK_HAS_ISAL
    if (kind == NK_CHECKSUM_CRC32C)
        return nk_errorf(NK_INVALID_OPTION, "crc32c needs ISA-L, which this nk was built without");
#endif
    return NULL;
}

nk_error *nk_summer_start(nk_summer *summer, nk_checksum kind)
{
    *summer = (nk_summer){.crc = UINT32_MAX};
    if (kind == NK_CHECKSUM_CRC32C)
        return nk_check_checksum(kind);
    summer->sha256 = EVP_MD_CTX_new();
    bool ready = summer->sha256 && EVP_DigestInit_ex(summer->sha256, nk_sha256_algorithm(), NULL);
    return ready ? NULL : nk_no_memory();
}

bool nk_summer_add(nk_summer *summer, const void *bytes, size_t length)
{
#ifdef NK_HAS_ISAL
    if (!summer->sha256) {
        summer->crc = crc32_iscsi((unsigned char *)bytes, (int)length, summer->crc);
        return true;
    }
#endif
    return EVP_DigestUpdate(summer->sha256, bytes, length);
}

bool nk_summer_finish(nk_summer *summer, nk_sha256 *sum)
{
    if (summer->sha256)
        return EVP_DigestFinal_ex(summer->sha256, sum->bytes, NULL);
    *sum = (nk_sha256){0};
    memcpy(sum->bytes, &(uint32_t){htobe32(~summer->crc)}, sizeof summer->crc);
    return true;
}

void nk_summer_clear(nk_summer *summer)
{
    EVP_MD_CTX_free(summer->sha256);
}
