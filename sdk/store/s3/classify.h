/* What the end of an exchange means for a call: its answer, its fate and its error. */
#pragma once

#include "base/error.h"
#include "store/s3/request.h"

/* Both fill in the call's reply, and set `request->no_memory` if they cannot. */

void nk_s3_classify(nk_s3_request *request);
/* Leaves the fate as it is. */
void nk_s3_refuse(nk_s3_request *request, nk_reason reason, const char *cause);

/* Whether the store's complaint names a region that the request was not signed for. */
bool nk_s3_names_other_region(const nk_s3_request *request);
/* Whether the reply gave its body's length and kept to it. If it gave none, a lost connection
 * looks like the end. */
bool nk_s3_body_is_whole(const nk_exchange *exchange);
