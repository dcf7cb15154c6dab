#pragma once

#include "store/s3/request.h"

/* The job for NK_PART_ETAGS. */
nk_job *nk_s3_part_etags(nk_s3_store *store, nk_call *call);
