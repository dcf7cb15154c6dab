/* Small forms of text in headers, XML and settings. None follows the application's locale. */
#pragma once

#include "base/text.h"

#include <time.h>

#define NK_BYTE_ORDER_MARK "\xEF\xBB\xBF"

#define NK_DIGITS "0123456789"
#define NK_LOWERCASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz" NK_DIGITS
#define NK_LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ" NK_LOWERCASE_AND_DIGITS
#define NK_BASE64_SIZE(bytes) (((bytes) + 2) / 3 * 4 + 1)

enum {
    NK_MD5_SIZE = 16,
    NK_MD5_BASE64_SIZE = NK_BASE64_SIZE(NK_MD5_SIZE),
};

bool nk_consists_of(const char *string, const char *characters);
void nk_make_lowercase(char *string);
/* `base64` holds NK_BASE64_SIZE(length) bytes. */
void nk_base64(const void *bytes, size_t length, char *base64);
/* False if memory ran out. */
bool nk_md5_base64(const void *bytes, size_t length, char base64[NK_MD5_BASE64_SIZE]);
/* Adds "&name=value" to a form or a query, unless `value` is NULL. */
void nk_add_form_field(nk_text *form, const char *name, const char *value);
/* Reads an RFC 3339 time after 1970, to the second. */
bool nk_parse_time(const char *text, time_t *seconds);
