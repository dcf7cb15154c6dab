/* What a heartbeat says of the parts that are acknowledged so far.
 *
 * It names the parts, and holds one hash over their digests and ETags, so it stays small however
 * many there are. A successor takes the digests from its own source and the ETags from the store.
 * If they give the same hash, they are the very ones that the owner had. */
#pragma once

#include "protocol/parts.h"

#include <jansson.h>

/* NULL if memory ran out. */
json_t *nk_checkpoint_of(const nk_parts *parts);
/* Whether the checkpoint counts the part as acknowledged. */
bool nk_checkpoint_has(const json_t *checkpoint, size_t index);
