#include "http/headers.h"

#include "http/secrets.h"
#include "http/syntax.h"

#include <stdlib.h>
#include <string.h>

/* A signature has four digits for the year. */
#define YEAR_9000 INT64_C(221845392000)

enum {
    MAX_RETRY_AFTER_S = 24 * 60 * 60,
    FIELDS_AT_A_TIME = 16,
};

/* Headers of one name keep the order of their arrival, and parameters are sorted by value too. */
static bool comes_after(const nk_field *a, const nk_field *b, bool by_value)
{
    int order = strcmp(a->name, b->name);
    return order > 0 || (order == 0 && by_value && strcmp(a->value, b->value) > 0);
}

/* Both are in the allocation of `name`, which is NULL if memory ran out. */
static nk_field copy_field(const char *name, const char *value)
{
    size_t name_size = strlen(name) + 1, value_size = strlen(value) + 1;
    char *both = nk_resize(NULL, name_size + value_size);
    if (!both)
        return (nk_field){0};
    return (nk_field){memcpy(both, name, name_size), memcpy(both + name_size, value, value_size)};
}

static void free_field(nk_field field)
{
    nk_wipe(field.value);
    nk_free(field.name);
}

/* Takes `field`. */
static bool insert_field(nk_fields *fields, nk_field field, bool by_value)
{
    nk_field *items = field.name ? fields->items : NULL;
    if (field.name && fields->count % FIELDS_AT_A_TIME == 0)
        items = nk_resize(items, (fields->count + FIELDS_AT_A_TIME) * sizeof field);
    if (!items) {
        free_field(field);
        return false;
    }
    size_t place = fields->count++;
    for (; place > 0 && comes_after(&items[place - 1], &field, by_value); place--)
        items[place] = items[place - 1];
    items[place] = field;
    fields->items = items;
    return true;
}

static void clear_fields(nk_fields *fields)
{
    for (size_t i = 0; i < fields->count; i++)
        free_field(fields->items[i]);
    nk_free(fields->items);
}

void nk_head_add_query(nk_head *head, const char *name, const char *value)
{
    if (!value)
        return;
    nk_text encoded_name = {0}, encoded_value = {0};
    nk_text_add_encoded(&encoded_name, name, "");
    nk_text_add_encoded(&encoded_value, value, "");
    nk_field field = copy_field(nk_text_string(&encoded_name), nk_text_string(&encoded_value));
    head->failed |=
        !insert_field(&head->query, field, true) || encoded_name.failed || encoded_value.failed;
    nk_text_clear(&encoded_name);
    nk_text_clear(&encoded_value);
}

void nk_head_add_header(nk_head *head, const char *name, const char *value)
{
    if (!value)
        return;
    nk_field field = copy_field(name, value);
    if (field.name)
        nk_make_lowercase(field.name);
    head->failed |= !insert_field(&head->headers, field, false);
}

void nk_head_add_headerf(nk_head *head, const char *name, const char *format, ...)
{
    nk_text value = {0};
    va_list arguments;
    va_start(arguments, format);
    nk_text_addv(&value, format, arguments);
    va_end(arguments);
    nk_head_add_header(head, name, nk_text_string(&value));
    head->failed |= value.failed;
    nk_text_clear(&value);
}

const char *nk_head_find(const nk_head *head, const char *name)
{
    for (size_t i = 0; i < head->headers.count; i++)
        if (nk_same(head->headers.items[i].name, name))
            return head->headers.items[i].value;
    return NULL;
}

void nk_head_clear(nk_head *head)
{
    nk_text_clear(&head->path);
    clear_fields(&head->query);
    clear_fields(&head->headers);
    *head = (nk_head){0};
}

void nk_head_write_path(const nk_head *head, nk_text *out)
{
    nk_text_add_encoded(out, head->path.length > 0 ? head->path.data : "/", "/");
}

void nk_head_write_query(const nk_head *head, nk_text *out)
{
    const nk_fields *query = &head->query;
    for (size_t i = 0; i < query->count; i++)
        NK_TEXT_ADD(out, i > 0 ? "&" : "", query->items[i].name, "=", query->items[i].value);
}

bool nk_head_fill_exchange(const nk_head *head, nk_exchange *exchange)
{
    const nk_fields *headers = &head->headers;
    bool done = !head->failed && !head->path.failed;
    for (size_t i = 0; done && i < headers->count; i++)
        done = nk_exchange_add_header(exchange, headers->items[i].name, headers->items[i].value);
    exchange->method = head->method;
    nk_head_write_path(head, &exchange->url);
    if (head->query.count > 0)
        nk_text_add(&exchange->url, "?");
    nk_head_write_query(head, &exchange->url);
    if (head->token)
        NK_TEXT_ADD(&exchange->url, head->query.count > 0 ? "&" : "?", head->token);
    return done;
}

time_t nk_parse_http_date(const char *date)
{
    time_t seconds = date ? curl_getdate(date, NULL) : -1;
    return seconds >= 0 && seconds <= YEAR_9000 ? seconds : -1;
}

time_t nk_header_time(const nk_exchange *reply, const char *name)
{
    return nk_parse_http_date(nk_exchange_header(reply, name));
}

nk_millis nk_header_millis(const nk_exchange *reply, const char *name)
{
    time_t seconds = nk_header_time(reply, name);
    return seconds > 0 ? (nk_millis)seconds * 1000 : 0;
}

/* Retry-After is a number of seconds, or a date by the store's clock. */
nk_millis nk_retry_after(const nk_exchange *reply)
{
    const char *value = nk_exchange_header(reply, "retry-after");
    long long seconds = 0;
    if (value && nk_consists_of(value, NK_DIGITS))
        seconds = strtoll(value, NULL, 10);
    else if (value && nk_header_time(reply, "date") >= 0)
        seconds = nk_header_time(reply, "retry-after") - nk_header_time(reply, "date");
    return seconds > 0 ? NK_MIN(seconds, MAX_RETRY_AFTER_S) * 1000 : 0;
}

bool nk_body_is_whole(const nk_exchange *reply)
{
    /* libcurl has checked that the last chunk came, or all of a body that it has unpacked. */
    if (nk_exchange_header(reply, "transfer-encoding"))
        return true;
    const char *length = nk_exchange_header(reply, "content-length");
    bool is_unpacked = !reply->as_stored && nk_exchange_header(reply, "content-encoding");
    size_t received = reply->reply.length + reply->room.filled;
    return length && (is_unpacked || strtoull(length, NULL, 10) == received);
}
