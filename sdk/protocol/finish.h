/* Rolling a decided commit forward. It needs the record and nothing else. */
#pragma once

#include "protocol/entry.h"
#include "protocol/listener.h"

/* For an entry that is committing. The job ends done once the record says committed or closed.
 * Only the call whose decide was stored may pass `as_owner`, and only once. `listener` may be NULL.
 */
nk_job *nk_finish(nk_entry *entry, bool as_owner, nk_listener *listener);

/* Whether an object may be published over what HEAD found. */
bool nk_condition_holds(nk_condition condition, const nk_reply *head);
