/* Ending a commit that cannot finish: withdrawing it if it is known not to have published, and
 * retiring its key if that can never be known. Either job may find the object after all, and either
 * may end with the record as it was. */
#pragma once

#include "commit/evidence.h"

/* One commit, and what its finisher knows of it. It outlives the jobs. */
typedef struct nk_decision {
    nk_key_view *view;
    char *operation_id;
    bool set_is_open; /* Until then, a set's commit is that of its gate. */
    nk_findings findings;
    const char *own_ticket;  /* One that this call has had to leave out, or NULL. */
    nk_millis patient_until; /* On the loop's clock: how long to wait for others' tickets. */

    bool tickets_expired;
    nk_millis settles_at; /* By the store's clock: when another try will do better, or 0. */
} nk_decision;

/* Whether the record still says so, and no object has been found. */
bool nk_commit_is_open(const nk_decision *commit);
/* When the tickets that are out expire, by the store's clock. 0 if they never do. */
nk_millis nk_tickets_expire_at(const nk_record *record);
/* For a key that is being retired: when no request can publish it any more, going by the findings.
 * 0 if that time never comes. */
nk_millis nk_retiring_ends_at(const nk_decision *commit);
/* Has the error say from when its key can be settled, unless that is 0. */
nk_error *nk_with_settling_time(nk_error *error, nk_millis settles_at);
/* The same with the commit's time. It also says if that would take other credentials. */
nk_error *nk_with_settling_terms(nk_error *error, const nk_decision *commit, const nk_job *job);
/* Whether no ticket is out, or all that are have been shown to have expired. */
bool nk_tickets_are_void(const nk_decision *commit);

/* The first half of a withdrawal: waits for senders that are alive, and tries whether the tickets
 * have expired. It changes nothing. */
nk_job *nk_await_tickets(nk_decision *commit);
nk_job *nk_withdraw(nk_decision *commit);
nk_job *nk_retire(nk_decision *commit);
