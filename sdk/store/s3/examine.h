/* What doctor learns of a bucket, and advises. */
#pragma once

#include "store/s3/request.h"

nk_job *nk_s3_examine(nk_s3_store *store, nk_call *call);
const char *nk_s3_remedy(const nk_error *error);
