#pragma once

#include "base/checks.h"
#include "protocol/upload.h"

/* A job that holds the source and the stored object against the key's receipt. `comparer` is from
 * nk_comparer_new. Both it and `checks` outlive the job. */
nk_job *nk_verify_job(nk_uploader *comparer, bool deep, nk_checks *checks);
