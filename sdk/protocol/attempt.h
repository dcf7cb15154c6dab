/* What the jobs of one attempt share. */
#pragma once

#include "protocol/staging.h"
#include "protocol/upload.h"

typedef struct nk_attempt {
    nk_uploader *uploader;
    nk_ask ask;
    unsigned creates;
    nk_staging *staging;
    nk_parts parts;
    uint64_t sent;
    nk_job *heartbeat;
    bool ready; /* For the decide, so the heartbeat has to stop. */
    bool lost;  /* Someone else gave the upload up. */
} nk_attempt;

/* Stops the attempt's other jobs, and sends the upload back to the record. */
NK_MUST_USE nk_next nk_attempt_lose(nk_job *job, nk_attempt *attempt);
/* A job that fails if the request's condition is false now. */
nk_job *nk_attempt_check_destination(nk_attempt *attempt);

/* transfer.c: everything between the claim and the decide. It sets `ready` at its end. */
nk_job *nk_transfer_job(nk_attempt *attempt);
/* heartbeat.c: renews the lease until `ready`. */
nk_job *nk_heartbeat_job(nk_attempt *attempt);
