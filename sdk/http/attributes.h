/* An object's options as headers: one "name:value\n" for each, in order. Records keep the digest of
 * this text, so its form must never change. Each store has its own names for the headers. */
#pragma once

#include "http/headers.h"
#include <nk/s3.h>

/* An option that is the value of one header, unless it is NULL. */
typedef struct nk_plain_option {
    const char *what, *header, *value;
    bool is_ascii; /* It has to be. */
} nk_plain_option;

nk_error *nk_add_plain_options(nk_head *head, const nk_plain_option *options, size_t count);
/* Refuses pairs that no store takes. `what` is such as "tag". */
nk_error *nk_check_pairs(const char *what, const nk_pair *pairs, size_t count, bool ignores_case);
/* HTTP carries only ASCII faithfully, and drops the spaces around it. */
bool nk_survives_as_header(const char *value);
/* Adds them as one header, in the form of a query. */
nk_error *nk_add_tags(nk_head *head, const char *header, const nk_object_options *options);

/* Checks some of the options, and adds their headers. */
typedef nk_error *nk_attribute_adder(nk_head *head, const nk_object_options *options);
/* `options` are as a caller gave them. `*attributes` is NULL if none is set. */
nk_error *nk_encode_attributes(const nk_object_options *options, nk_attribute_adder *const *adders,
                               size_t count, char **attributes);
/* The other way. `attributes` may be NULL. */
void nk_head_add_attributes(nk_head *head, const char *attributes);
