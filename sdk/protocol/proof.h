#pragma once

#include "protocol/ask.h"

/* A job that fails unless the store enforces conditional writes. Some accept and ignore them. */
nk_job *nk_prove_conditions(nk_backend *backend);
/* The same, whatever was proven before, and also that a write whose condition holds is stored. */
nk_job *nk_prove_conditions_both_ways(nk_backend *backend);
