/* What a reply teaches about the store, and about how a refused request should have been made. */
#pragma once

#include "store/s3/request.h"

/* For a request that is classified. Returns whether to send it again: only after a definite
 * refusal, and a bounded number of times. */
bool nk_s3_correct(nk_s3_request *request, const nk_job *job);
