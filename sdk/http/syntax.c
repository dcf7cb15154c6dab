#include "http/syntax.h"

#include "base/hash.h"
#include "base/memory.h"

#include <openssl/evp.h>
#include <string.h>

bool nk_consists_of(const char *string, const char *characters)
{
    return string[strspn(string, characters)] == '\0';
}

void nk_make_lowercase(char *string)
{
    for (; *string; string++)
        if (*string >= 'A' && *string <= 'Z')
            *string = (char)(*string - 'A' + 'a');
}

void nk_base64(const void *bytes, size_t length, char *base64)
{
    EVP_EncodeBlock((unsigned char *)base64, bytes, (int)length);
}

bool nk_md5_base64(const void *bytes, size_t length, char base64[NK_MD5_BASE64_SIZE])
{
    unsigned char digest[NK_MD5_SIZE];
    if (!EVP_Digest(bytes, length, digest, NULL, nk_md5_algorithm(), NULL))
        return false;
    nk_base64(digest, sizeof digest, base64);
    return true;
}

void nk_add_form_field(nk_text *form, const char *name, const char *value)
{
    if (!value)
        return;
    NK_TEXT_ADD(form, "&", name, "=");
    nk_text_add_encoded(form, value, "");
}

bool nk_parse_time(const char *text, time_t *seconds)
{
    struct tm fields = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &fields);
    rest = rest && *rest && strchr("Tt ", *rest) ? strptime(rest + 1, "%T", &fields) : NULL;
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, NK_DIGITS);
    bool is_utc = nk_same(rest, "Z") || nk_same(rest, "z") || nk_same(rest, "UTC");
    if (!rest || !(is_utc || nk_same(strptime(rest, "%z", &zone), "")))
        return false;
    /* timegm carries a day that the month lacks into the next month. */
    int day = fields.tm_mday;
    *seconds = timegm(&fields) - zone.tm_gmtoff;
    return fields.tm_mday == day && *seconds > 0;
}
