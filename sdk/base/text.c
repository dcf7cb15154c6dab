#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void free_data(nk_text *text)
{
    if (text->data)
        explicit_bzero(text->data, text->capacity);
    nk_free(text->data);
}

/* It moves the bytes itself, since realloc would leave a copy behind. */
static bool grow(nk_text *text, size_t needed)
{
    size_t capacity = NK_MAX(needed + 128, text->capacity * 2);
    char *data = nk_resize(NULL, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    memcpy(data, nk_text_string(text), text->length);
    data[text->length] = '\0';
    free_data(text);
    text->data = data;
    text->capacity = capacity;
    return true;
}

bool nk_text_reserve(nk_text *text, size_t extra)
{
    size_t needed = text->length + extra + 1;
    return !text->failed && ((text->data && needed <= text->capacity) || grow(text, needed));
}

void nk_text_add_bytes(nk_text *text, const void *bytes, size_t length)
{
    if (!nk_text_reserve(text, length))
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void nk_text_add(nk_text *text, const char *string)
{
    nk_text_add_bytes(text, string, strlen(string));
}

void nk_text_addv(nk_text *text, const char *format, va_list arguments)
{
    if (!nk_text_reserve(text, strlen(format)))
        return;
    va_list again;
    va_copy(again, arguments);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(text->data + text->length, room, format, arguments);
    text->failed |= length < 0;
    if ((size_t)length >= room && nk_text_reserve(text, (size_t)length))
        vsnprintf(text->data + text->length, (size_t)length + 1, format, again);
    va_end(again);
    text->length += text->failed ? 0 : (size_t)length;
    text->data[text->length] = '\0';
}

void nk_text_add_all(nk_text *text, const char *const *strings)
{
    for (; *strings; strings++)
        nk_text_add(text, *strings);
}

void nk_text_addf(nk_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    nk_text_addv(text, format, arguments);
    va_end(arguments);
}

/* isalnum() would follow the application's locale. */
static bool is_unreserved(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           strchr("-._~", c);
}

void nk_text_add_encoded(nk_text *text, const char *string, const char *keep)
{
    while (*string) {
        size_t plain = 0;
        while (string[plain] && (is_unreserved(string[plain]) || strchr(keep, string[plain])))
            plain++;
        nk_text_add_bytes(text, string, plain);
        string += plain;
        if (*string)
            nk_text_addf(text, "%%%02X", (unsigned char)*string++);
    }
}

void nk_text_add_decoded(nk_text *text, const char *string)
{
    for (; *string; string++) {
        char code[3] = "";
        if (*string == '%' && isxdigit((unsigned char)string[1]) &&
            isxdigit((unsigned char)string[2]))
            memcpy(code, string + 1, 2);
        char byte = (char)strtoul(code, NULL, 16);
        nk_text_add_bytes(text, byte ? &byte : string, 1);
        string += byte ? 2 : 0;
    }
}

void nk_text_add_xml(nk_text *text, const char *string)
{
    for (; *string; string++) {
        if (strchr("<>&\"'", *string))
            nk_text_addf(text, "&#%d;", *string);
        else
            nk_text_add_bytes(text, string, 1);
    }
}

/* The length of the UTF-8 sequence at `string`, or 0 if there is no valid one. */
static size_t sequence_length(const char *string)
{
    static const uint32_t shortest_form[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < shortest_form[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

static bool is_control(char c)
{
    return (unsigned char)c < 0x20 || c == 0x7F;
}

/* A terminal obeys U+0080 to U+009F as it does the controls of ASCII. */
static bool is_c1_control(const char *sequence)
{
    return (unsigned char)sequence[0] == 0xC2 && (unsigned char)sequence[1] < 0xA0;
}

/* The same for a character that is safe to print. */
static size_t printable_length(const char *string)
{
    size_t length = sequence_length(string);
    return length == 0 || is_control(*string) || is_c1_control(string) ? 0 : length;
}

static void add_printable(nk_text *text, const char *string)
{
    while (*string) {
        size_t plain = 0;
        for (size_t length; (length = printable_length(string + plain)) > 0;)
            plain += length;
        nk_text_add_bytes(text, string, plain);
        string += plain;
        if (*string)
            nk_text_addf(text, "\\x%02x", (unsigned char)*string++);
    }
}

const char *nk_text_string(const nk_text *text)
{
    return text->data ? text->data : "";
}

char *nk_text_take(nk_text *text)
{
    nk_text_add(text, "");
    char *string = NULL;
    if (!text->failed) {
        string = text->data;
        text->data = NULL;
    }
    nk_text_clear(text);
    return string;
}

char *nk_text_take_printable(nk_text *text)
{
    nk_text printable = {.failed = text->failed};
    add_printable(&printable, nk_text_string(text));
    nk_text_clear(text);
    return nk_text_take(&printable);
}

void nk_text_clear(nk_text *text)
{
    free_data(text);
    *text = (nk_text){0};
}

bool nk_is_ascii(const char *string)
{
    for (; *string; string++)
        if ((unsigned char)*string >= 0x80)
            return false;
    return true;
}

bool nk_is_utf8(const char *string)
{
    for (size_t length; *string; string += length) {
        length = sequence_length(string);
        if (length == 0)
            return false;
    }
    return true;
}

bool nk_has_control_character(const char *string)
{
    for (; *string; string++)
        if (is_control(*string))
            return true;
    return false;
}

bool nk_is_id(const char *string)
{
    return string && *string && strlen(string) <= NK_MAX_ID_LENGTH && nk_is_utf8(string) &&
           !nk_has_control_character(string);
}

bool nk_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

char *nk_format(const char *format, ...)
{
    nk_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    nk_text_addv(&text, format, arguments);
    va_end(arguments);
    return nk_text_take(&text);
}
