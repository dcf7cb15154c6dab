/* A pass over the ledger: a page of names at a time, and several records at once. By itself it is a
 * list. A reap gives it a treatment. */
#pragma once

#include "protocol/entry.h"
#include "protocol/listener.h"

typedef struct nk_survey nk_survey;

/* One record's turn. */
typedef struct nk_visit {
    nk_survey *survey;
    const nk_listed *listed;
    nk_entry entry;
    nk_deed deed;
} nk_visit;

typedef struct nk_treatment {
    bool (*wants)(nk_survey *survey, const nk_listed *listed);
    /* A job for a record that has been read. Its error concerns that record alone. */
    nk_job *(*treat)(nk_visit *visit);
    void (*failed)(nk_visit *visit);
} nk_treatment;

struct nk_survey {
    nk_backend *backend;
    nk_listener *listener;
    const nk_treatment *treatment; /* May be NULL. */
    nk_state only;                 /* Zero for all. */
    nk_on_key *on_key;             /* May be NULL. */
    void *user_data;
    bool reports_errors; /* Those of single records go to the error hook. */

    nk_tally tally;
    nk_millis began; /* By the store's clock, or 0. */
    bool telling;    /* A worker is in on_key. */
    bool stopped;    /* By on_key. */
};

nk_job *nk_survey_job(nk_survey *survey);
