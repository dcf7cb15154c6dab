/* What the store shows of a decided commit. An object that the commit published goes to
 * `view->published`, and all else to the findings. */
#pragma once

#include "ledger/key.h"

/* It starts zeroed. */
typedef struct nk_findings {
    bool listed;           /* The upload is there, so it had not been published by then. */
    char *etag;            /* Of what the name holds, or NULL. */
    bool name_is_taken;    /* The commit's condition is false, or a folder is in the way. */
    bool parts_differ;     /* From those decided. Looked at only if the record notes an obstacle. */
    nk_error *no_versions; /* Why the store would not show older versions, or NULL. */
    nk_millis store_time;  /* Never too high. 0 if the store does not say. */
} nk_findings;

void nk_findings_clear(nk_findings *findings);

/* Looks only at the name. */
nk_job *nk_look_for_object(nk_key_view *view, nk_findings *findings);
/* Lists the upload, looks at the name, and if the upload is gone at the name's older versions. */
nk_job *nk_gather_evidence(nk_key_view *view, nk_findings *findings);

/* Takes the ETag and version of `object`, which the view's commit has published. */
void nk_accept_evidence(nk_key_view *view, nk_object *object);
/* Waits for a listing that has the ETags of all parts, if the store can lose or replace one. */
NK_MUST_USE nk_next nk_list_decided_parts(nk_job *job, nk_store_request *listing,
                                          const nk_key_view *view, nk_step *then);
/* Whether the reply to NK_LIST_PARTS shows the record's upload, and not one that was revived. */
bool nk_shows_upload(const nk_store_request *listing, const nk_record *record);
/* Whether any ETag that it was asked for is not the record's. */
bool nk_parts_differ(const nk_store_request *listing, const nk_record *record);
/* Whether a second Complete of the view's upload could publish again. One is then sent only under
 * the sole ticket, and only after all earlier ones were refused or have expired. */
bool nk_may_publish_twice(const nk_key_view *view);
nk_error *nk_why_not_sent_again(const char *name);
/* The error for a Complete that is given up, though no finding explains its answer. */
nk_error *nk_why_not_completed(nk_store_request *completion, const char *name);
