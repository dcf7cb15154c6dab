/* A store with the place that keeps its records, and what a client checks of the two once: that
 * they belong together, and that conditions are enforced. */
#pragma once

#include "base/process.h"
#include "ledger/marker.h"
#include "runtime/gate.h"

typedef struct nk_ledger {
    nk_store *store;                    /* Holds the objects. */
    nk_store *records;                  /* It may be the same. */
    char process[NK_PROCESS_NAME_SIZE]; /* This process, as records name it. */

    /* What the checks have found. */
    nk_gate turn;
    bool proven;          /* Conditions are enforced. */
    bool proven_for_puts; /* Or If-Match is denied. */
    bool paired;          /* The ledger's marker names this store. */
    char *whole_marker;   /* The ledger's text, once no marker is left to write. */
    nk_millis checked_at; /* When the markers last allowed this store, paired or not. */
    bool was_read_early;  /* A call has begun nk_read_markers. */
    nk_finding findings[NK_GUARD_COUNT];
    nk_gate probing; /* For commit/guard.c, which finds those on Complete. */
} nk_ledger;

/* Makes no request. `records` may be NULL. Call nk_ledger_close whatever the result. */
nk_error *nk_ledger_open(nk_ledger *ledger, const char *store, const nk_client_options *options,
                         nk_traffic *traffic);
void nk_ledger_close(nk_ledger *ledger);

/* Before an upload's first write. See nk_store_kind.offer_attributes. */
bool nk_offer_attributes(nk_ledger *ledger, const char *attributes);

/* A client's first check of the markers, which may overlap the read of its first record. */
bool nk_has_read_markers(const nk_ledger *ledger);
nk_job *nk_read_markers(nk_ledger *ledger);

/* Each of these waits for checks, and goes straight on if the client has made them before. */

/* Before a record is believed that was written by then, on the loop's clock. It writes nothing. */
NK_MUST_USE nk_next nk_check_pairing(nk_job *job, void *state, nk_ledger *ledger,
                                     nk_millis written_by, nk_step *then);
/* Before a record is written. It also proves the conditions, and pairs places that are not yet. */
NK_MUST_USE nk_next nk_prepare_ledger(nk_job *job, void *state, nk_ledger *ledger, nk_step *then);
/* Before a put, which uses no record and so needs only the proof. */
NK_MUST_USE nk_next nk_prepare_put(nk_job *job, void *state, nk_ledger *ledger, nk_step *then);

/* For the doctor, whatever the client has found before. */
nk_job *nk_prove_again(nk_ledger *ledger);
nk_job *nk_pair_again(nk_ledger *ledger);
