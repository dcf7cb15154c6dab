/* What the jobs of one attempt share. */
#pragma once

#include "protocol/sending.h"
#include "protocol/staging.h"

typedef struct nk_attempt {
    nk_uploader *uploader;
    nk_ask ask;
    unsigned creates;
    nk_staging *staging;
    nk_parts parts;
    nk_sending sending;
    nk_job *heartbeat;
    nk_claim_time claimed;
    bool adopting;
    bool ready; /* For the decide, so the heartbeat has to stop. */
    bool lost;  /* Someone else gave the upload up, or adopted it. */
} nk_attempt;

/* A job that fails if the request's condition is false now. */
nk_job *nk_attempt_check_destination(nk_attempt *attempt);

/* resume.c: sets `adopting`, and fills in `parts`, if the record's checkpoint is of this source. */
nk_job *nk_check_predecessor_job(nk_attempt *attempt);
/* transfer.c: everything between the claim and the decide. It sets `ready` at its end. */
nk_job *nk_transfer_job(nk_attempt *attempt);
/* heartbeat.c: renews the lease until `ready`. */
nk_job *nk_heartbeat_job(nk_attempt *attempt);
