#pragma once

#include "store/s3/request.h"

/* The job of NK_FIND_VERSION. */
nk_job *nk_s3_find_version(nk_s3_store *store, nk_call *call);
