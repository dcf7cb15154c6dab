/* A multipart upload as a resource: making one, and undoing it. */
#pragma once

#include "protocol/entry.h"

/* It owns its strings, because a late one outlives the upload that asked for it. */
typedef struct nk_staging {
    nk_backend *backend;
    char *name, *attributes, *upload_id, *operation_id;
    nk_ask ask;

    /* Set before the claim is sent. From then on the record decides whether it may be aborted. */
    nk_entry *entry;
    const char *owner;
    const bool *part_in_doubt;
    const nk_parts *kept; /* If set, the cleanup leaves these parts for a successor. */
} nk_staging;

/* One attempt at Create, fit to be abandoned. Its value is an nk_staging. */
nk_job *nk_staging_create(nk_backend *backend, nk_call call, unsigned attempt);
/* The upload that a record names. NULL if memory ran out. */
nk_staging *nk_staging_adopt(const nk_entry *entry);
/* Gives the claim up, and then aborts. */
extern const nk_cleanup nk_staging_cleanup;

/* Whether the record, as last seen, is this staging's own claim. Suits nk_swap.applies. */
bool nk_staging_holds_claim(const nk_entry *entry, const void *staging);
