/* A multipart upload as a resource: making one, and undoing it. */
#pragma once

#include "protocol/entry.h"
#include "runtime/loop.h"

/* It owns its strings, because a late one outlives the upload that asked for it. */
typedef struct nk_staging {
    nk_backend *backend;
    char *name, *attributes, *upload_id;
    char operation_id[NK_ID_SIZE];
    nk_ask ask;

    /* Set before the claim is sent. From then on the record decides whether it may be aborted. */
    nk_entry *entry;
    const char *owner;
    bool part_in_doubt;
} nk_staging;

/* One attempt at Create, fit to be abandoned. Its value is an nk_staging. */
nk_job *nk_staging_create(nk_backend *backend, const char *name, const char *attributes,
                          unsigned attempt);
/* Gives the claim up, and then aborts. */
extern const nk_cleanup nk_staging_cleanup;

/* Whether the record, as last seen, is this staging's own claim. Suits nk_swap.applies. */
bool nk_staging_holds_claim(const nk_entry *entry, const void *staging);
