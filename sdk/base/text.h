/* A growing string. Running out of memory is remembered, so one check at the end is enough.
 * It may hold a secret: it wipes whatever memory it gives up. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define NK_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

enum {
    NK_MAX_ID_LENGTH = 4096
};

typedef struct nk_text {
    char *data;
    size_t length, capacity;
    bool failed;
} nk_text;

/* Makes room for so many more bytes. False if memory has run out. */
bool nk_text_reserve(nk_text *text, size_t extra);
void nk_text_add_bytes(nk_text *text, const void *bytes, size_t length);
void nk_text_add(nk_text *text, const char *string);
/* As nk_text_addf with nothing but %s, and several times faster. None of them may be NULL. */
#define NK_TEXT_ADD(text, ...) nk_text_add_all(text, (const char *const[]){__VA_ARGS__, NULL})
void nk_text_add_all(nk_text *text, const char *const *strings);
void nk_text_addf(nk_text *text, const char *format, ...) NK_PRINTF(2, 3);
void nk_text_addv(nk_text *text, const char *format, va_list arguments) NK_PRINTF(2, 0);
/* Percent-encodes all but RFC 3986's unreserved characters and those in `keep`. */
void nk_text_add_encoded(nk_text *text, const char *string, const char *keep);
/* The other way. A percent sign that begins no code, or that of a zero byte, stays as it is. */
void nk_text_add_decoded(nk_text *text, const char *string);
void nk_text_add_xml(nk_text *text, const char *string);

/* A new string, for nk_free. NULL if memory ran out. */
char *nk_format(const char *format, ...) NK_PRINTF(1, 2);

/* Never NULL. */
const char *nk_text_string(const nk_text *text);
/* Hands the string over and empties `text`. NULL if memory ran out at any point. */
char *nk_text_take(nk_text *text);
/* The same, with control characters and bytes that are not UTF-8 written as \xNN. Messages quote
 * users' and servers' text, and go to terminals and into JSON. */
char *nk_text_take_printable(nk_text *text);
void nk_text_clear(nk_text *text);

bool nk_is_ascii(const char *string);
bool nk_is_utf8(const char *string);
bool nk_has_control_character(const char *string);
/* Whether an id or an ETag can go into a record, and back into a request. It may be NULL. */
bool nk_is_id(const char *string);
bool nk_starts_with(const char *string, const char *prefix);
