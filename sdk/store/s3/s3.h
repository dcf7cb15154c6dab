#pragma once

#include "store/store.h"

/* Opens "s3://bucket[/prefix]" with the endpoint, region and credentials that the AWS_ variables
 * give. Makes no request. */
nk_error *nk_s3_open(nk_store **store, const char *url, const struct nk_s3_options *options);
