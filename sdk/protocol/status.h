#pragma once

#include "protocol/entry.h"

/* What the entry says of its key. NULL if memory ran out. */
nk_status *nk_status_of(const nk_entry *entry);
nk_status *nk_status_copy(const nk_status *status);
