/* A limit on how much of something jobs hold at once. They are served in the order they came. */
#pragma once

#include "base/list.h"
#include <nk/job.h>

typedef struct nk_gate {
    uint64_t capacity, used;
    nk_link waiting;
} nk_gate;

/* A zeroed ticket holds nothing. */
typedef struct nk_ticket {
    nk_gate *gate;
    uint64_t amount;
} nk_ticket;

void nk_gate_init(nk_gate *gate, uint64_t capacity);
/* A job that ends once `ticket` holds `amount`. More than the capacity is given when nothing else
 * is held. The ticket may be filled even if the job is cancelled, so always give it back. */
nk_job *nk_gate_enter(nk_gate *gate, uint64_t amount, nk_ticket *ticket);
void nk_ticket_return(nk_ticket *ticket);
