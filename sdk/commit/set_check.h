/* What is checked of a set before its decide. Past that, a failure would leave it partial. */
#pragma once

#include "commit/set.h"
#include "ledger/key.h"

/* Fails with destination_exists unless all names of the set are free. */
nk_job *nk_check_names_free(nk_members *set, nk_store *store);

/* Fails with upload_lost unless the store has each of these staged uploads, with its parts. */
nk_job *nk_check_uploads(const nk_journal *journal, json_t *uploads);
/* The same for a whole set: its manifest, and the chunks from `left` back. It can also check that
 * their names are free. The arguments outlive the job. */
nk_job *nk_check_staged_set(nk_journal journal, json_t *left, json_t *manifest,
                            bool looks_at_names);
/* Sets `*found` if a member of the linked chunk can be completed by a call that holds no ticket. */
nk_job *nk_find_open_upload(nk_journal journal, json_t *link, bool *found);
