#pragma once

#include "store/store.h"

/* Opens "s3://bucket[/prefix]". `options` may be NULL. Reads the profile files, but makes no
 * request. */
nk_error *nk_s3_open(nk_store **store, const char *url, const struct nk_s3_options *options);
