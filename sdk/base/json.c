/* jansson's parser goes wrong in two ways when memory runs out.
 *
 * It may blame the text, or drop a byte of it and succeed. Only errno tells, and jansson clears
 * that at each number. So it is given one byte at a time, with a look between.
 *
 * If its buffer for a token cannot grow at the token's last byte, 2.14 runs past it. So the text is
 * parsed as `[0.00…0,TEXT]`. That number makes the buffer large enough for all that follows. */
#include "base/json.h"

#include "base/text.h"
#include "base/timestamp.h"

#include <errno.h>
#include <stdio.h>

enum {
    FIRST_BUFFER_SIZE = 16 /* It doubles when a token has that many bytes. */
};

typedef struct outline {
    const char *excess;
    size_t longest_token; /* With the blanks around it, and the byte that ends it. */
    bool is_cut_short;
} outline;

/* Where the text is not JSON, the parser stops before these counts go wrong. */
static outline outline_of(const char *text, size_t length)
{
    if (length > NK_JSON_MAX_SIZE)
        return (outline){.excess = "is larger than 16 MiB"};
    outline found = {0};
    long depth = 0, values = 1;
    bool in_string = false;
    for (size_t i = 0, token = 0; i < length; i++) {
        char c = text[i];
        in_string ^= c == '"';
        i += in_string && c == '\\';
        if (i + 2 - token > found.longest_token)
            found.longest_token = i + 2 - token;
        if (in_string)
            continue;
        bool opens = c == '[' || c == '{';
        token = opens || c == ',' || c == ':' ? i + 1 : token;
        depth += opens - (c == ']' || c == '}');
        values += opens || c == ',';
        if (depth > NK_JSON_MAX_DEPTH)
            return (outline){.excess = "is nested more than 32 deep"};
        if (values > NK_JSON_MAX_VALUES)
            return (outline){.excess = "has more than 200,000 values"};
    }
    found.is_cut_short = in_string || depth > 0;
    return found;
}

const char *nk_json_excess(const char *text, size_t length)
{
    return outline_of(text, length).excess;
}

typedef struct reader {
    size_t digits, given; /* The number's length, and the bytes given so far. */
    const char *text;
    size_t length;
    bool closes;
    bool no_memory;
} reader;

static size_t give_byte(void *buffer, size_t capacity, void *context)
{
    reader *self = context;
    size_t at = self->given++, start = self->digits + 2, end = start + self->length;
    self->no_memory |= errno == ENOMEM;
    if (self->no_memory || at >= end + self->closes)
        return 0;
    if (at >= start && at < end)
        *(char *)buffer = self->text[at - start];
    else
        *(char *)buffer = (char)(at == 0           ? '['
                                 : at == 2         ? '.'
                                 : at == end       ? ']'
                                 : at + 1 == start ? ','
                                                   : '0');
    return 1;
}

static bool refuse(json_error_t *fault, const char *words)
{
    if (fault)
        snprintf(fault->text, sizeof fault->text, "it %s", words);
    return true;
}

bool nk_json_parse(json_t **json, const char *text, size_t length, size_t flags,
                   json_error_t *fault)
{
    *json = NULL;
    outline shape = outline_of(text, length);
    if (shape.excess)
        return refuse(fault, shape.excess);
    reader source = {FIRST_BUFFER_SIZE, .text = text, .length = length,
                     .closes = !shape.is_cut_short};
    while (2 * source.digits <= shape.longest_token)
        source.digits *= 2;
    errno = 0;
    json_auto_t *pair = json_load_callback(give_byte, &source, flags, fault);
    if (source.no_memory || errno == ENOMEM)
        return false;
    json_t *value = json_array_get(pair, 1);
    if (json_array_size(pair) == 2 && (json_is_object(value) || json_is_array(value)))
        *json = json_incref(value);
    else if (pair || length == 0)
        refuse(fault, "is not one object or array");
    return true;
}

static int add_to_text(const char *bytes, size_t length, void *text)
{
    nk_text_add_bytes(text, bytes, length);
    return 0;
}

char *nk_json_format(const json_t *json)
{
    nk_text text = {0};
    if (json_dump_callback(json, add_to_text, &text, JSON_COMPACT) != 0)
        text.failed = true;
    return nk_text_take(&text);
}

json_t *nk_json_time(int64_t milliseconds)
{
    char text[NK_TIME_SIZE];
    nk_format_time(milliseconds, text);
    return json_string(text);
}
