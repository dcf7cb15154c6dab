#pragma once

#include "protocol/ask.h"

/* A job that fails unless the store enforces conditional writes. Some accept and ignore them. */
nk_job *nk_prove_conditions(nk_backend *backend);
