/* ISA-L has this CRC only from 2.31 on, which Debian 12 lacks. So it is computed by tables, a block
 * at a time: tables[n][b] is the CRC of the byte b followed by n zeros. */
#include "http/crc64.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

#define REFLECTED_POLYNOMIAL UINT64_C(0x9a6c9329ac4bc9b5)

enum {
    BLOCK_SIZE = 2 * sizeof(uint64_t)
};

static uint64_t tables[BLOCK_SIZE][256];

static uint64_t add_byte(uint64_t crc, unsigned char byte)
{
    return tables[0][(crc ^ byte) & 0xff] ^ crc >> 8;
}

static void fill_tables(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? REFLECTED_POLYNOMIAL : 0);
        tables[0][byte] = crc;
    }
    for (size_t zeros = 1; zeros < BLOCK_SIZE; zeros++)
        for (unsigned byte = 0; byte < 256; byte++)
            tables[zeros][byte] = add_byte(tables[zeros - 1][byte], 0);
}

/* What eight bytes add to the CRC of a block in which so many follow them. */
static uint64_t share_of(uint64_t word, size_t following)
{
    uint64_t share = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        share ^= tables[following + 7 - i][word >> 8 * i & 0xff];
    return share;
}

uint64_t nk_crc64(uint64_t crc, const void *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    const unsigned char *next = bytes;
    crc = ~crc;
    for (; length >= BLOCK_SIZE; next += BLOCK_SIZE, length -= BLOCK_SIZE) {
        uint64_t words[2];
        memcpy(words, next, sizeof words);
        crc = share_of(le64toh(words[1]), 0) ^ share_of(le64toh(words[0]) ^ crc, 8);
    }
    for (; length > 0; length--)
        crc = add_byte(crc, *next++);
    return ~crc;
}

void nk_crc64_base64(uint64_t crc, char base64[NK_CRC64_BASE64_SIZE])
{
    nk_base64(&(uint64_t){htole64(crc)}, sizeof crc, base64);
}
