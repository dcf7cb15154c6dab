/* The S3 operations behind the store's verbs. */
#pragma once

#include "store/s3/request.h"

/* For each verb that is one request. */
const nk_s3_action *nk_s3_action_for(nk_verb verb);

/* Reads the reply to a HEAD, of an object or of one version. */
nk_answer nk_s3_accept_head(nk_s3_request *request);
nk_answer nk_s3_accept_parts(nk_s3_request *request);
/* Going by the reply. */
bool nk_s3_is_minio(const nk_s3_request *request);
