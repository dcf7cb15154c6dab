#pragma once

#include "protocol/upload.h"

typedef struct nk_sending {
    nk_uploader *uploader;
    nk_parts *parts;
    const char *upload_id;
    bool silent; /* It reports no progress. */

    uint64_t done; /* Bytes that are acknowledged, also by an earlier owner. */
    bool in_doubt; /* Some part may still land. */
    bool gone;     /* The job failed because the upload is no more. */
} nk_sending;

/* A job that sends the parts that have no ETag, side by side, and fills them in. */
nk_job *nk_send_parts(nk_sending *sending);
