#pragma once

#include "base/checks.h"
#include "protocol/ask.h"

/* A job that tries out each thing that nk needs of a store. `checks` outlives it. */
nk_job *nk_doctor_job(nk_backend *backend, nk_checks *checks);
