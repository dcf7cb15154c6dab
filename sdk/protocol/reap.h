/* Finishing what dead uploads have left behind. */
#pragma once

#include "protocol/survey.h"

typedef struct nk_reap_rules {
    nk_duration older_than; /* As in nk_reap_options. */
    bool dry_run, full;
} nk_reap_rules;

/* One pass. `survey` is as for a list, and outlives the job. */
nk_job *nk_reap_job(nk_survey *survey, nk_reap_rules rules);
