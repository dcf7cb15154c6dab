/* Writing a request's headers, and reading a reply's. */
#pragma once

#include "http/exchange.h"

#include <time.h>

typedef struct nk_field {
    char *name, *value;
} nk_field;

/* Sorted, as signatures need them. */
typedef struct nk_fields {
    nk_field *items;
    size_t count;
} nk_fields;

/* All of a request but its body. Running out of memory is remembered in `failed`. */
typedef struct nk_head {
    const char *method;
    nk_text path;      /* Not encoded. */
    nk_fields query;   /* Encoded. */
    const char *token; /* More of the query, which is encoded and borrowed. May be NULL. */
    nk_fields headers; /* With lowercase names. */
    bool failed;
} nk_head;

/* Both copy plain text, and add nothing if `value` is NULL. */
void nk_head_add_query(nk_head *head, const char *name, const char *value);
void nk_head_add_header(nk_head *head, const char *name, const char *value);
void nk_head_add_headerf(nk_head *head, const char *name, const char *format, ...) NK_PRINTF(3, 4);
/* The value of the first header of that lowercase name, or NULL. */
const char *nk_head_find(const nk_head *head, const char *name);
void nk_head_write_path(const nk_head *head, nk_text *out);
void nk_head_write_query(const nk_head *head, nk_text *out);
/* Adds the head to an exchange whose URL is only an origin. False if memory ran out. */
bool nk_head_fill_exchange(const nk_head *head, nk_exchange *exchange);
void nk_head_clear(nk_head *head);

/* In seconds since 1970, or -1 for NULL and for what is no date. */
time_t nk_parse_http_date(const char *date);
/* The same of a header. */
time_t nk_header_time(const nk_exchange *reply, const char *name);
/* The same in milliseconds, or 0. */
nk_millis nk_header_millis(const nk_exchange *reply, const char *name);
/* At most a day, and 0 if the reply names no delay. */
nk_millis nk_retry_after(const nk_exchange *reply);
/* Whether the reply gave its body's length and kept to it. If it gave none, a lost connection
 * looks like the end. */
bool nk_body_is_whole(const nk_exchange *reply);
