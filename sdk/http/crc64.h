/* CRC-64/NVME, with which a store can check a body at a fraction of the cost of an MD5. */
#pragma once

#include "http/syntax.h"

#include <stdint.h>

enum {
    NK_CRC64_BASE64_SIZE = NK_BASE64_SIZE(sizeof(uint64_t))
};

/* `crc` is that of the bytes before these, or 0. */
uint64_t nk_crc64(uint64_t crc, const void *bytes, size_t length);
/* As a header has it: least significant byte first. */
void nk_crc64_base64(uint64_t crc, char base64[NK_CRC64_BASE64_SIZE]);
