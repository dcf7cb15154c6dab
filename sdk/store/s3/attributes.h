/* An object's options as the headers of the request that begins its upload: one "name:value\n" for
 * each, in order. Records keep the digest of this text, so its form must never change. */
#pragma once

#include "store/s3/sigv4.h"
#include <nk/s3.h>

/* `*attributes` is NULL if no option is set. */
nk_error *nk_s3_describe(const nk_object_options *options, bool has_customer_key,
                         char **attributes);
/* `attributes` may be NULL. */
void nk_s3_add_attributes(nk_sigv4_request *head, const char *attributes);
