/* Taking a decided commit to its end. It needs the record and nothing else. */
#pragma once

#include "commit/compare.h"
#include "commit/evidence.h"

typedef struct nk_finisher {
    const nk_listener *listener; /* May be NULL. */
    nk_comparison *source;       /* For a repair. May be NULL. */
    bool is_owner;               /* Its decide has just been stored. */
    bool has_just_staged;        /* And its parts are its own. */
    bool needs_an_end; /* An upload or a fence, which a commit that is refused would block. */
    bool retires;
    bool never_waits; /* For other senders. */
} nk_finisher;

/* For a key that is committing. The job ends done once that commit is no longer in the record. An
 * owner's fails instead if it has withdrawn the commit, with the cause, and with needs_source if a
 * repair may help. */
nk_job *nk_finish(nk_key_view *view, nk_finisher finisher);

/* Whether a finisher that has no source would stop at these findings, and send no Complete. */
bool nk_shows_obstacle(const nk_record *record, const nk_findings *findings);
