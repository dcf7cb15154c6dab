/* Each call that reaches a store, behind one signature, for what their cards share. */
#pragma once

#include "support/host.h"

#include <nk/operate.h>

typedef struct terms {
    nk_duration deadline;
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
    bool lacks_size; /* The options are not begun with their _INIT macro. */
} terms;

typedef struct call {
    const char *name;
    /* The form that returns at once or, if `op` is NULL, the one that blocks. Any thread. */
    nk_error *(*make)(nk_client *client, terms given, nk_op **op);
} call;

extern const call calls[];
/* The condition of a loop over the calls. It also names the case that is being checked. */
bool enter(const call *each);

bool is_call(const call *each, const char *name);
bool is_among(const call *each, words names);
const call *call_named(const char *name);
/* Makes the form that blocks, which has to succeed. */
void make_call(nk_client *client, const char *name);
/* What `kind` becomes in a call that has begun. A reconcile that fails knows nothing. */
nk_kind kind_in(const call *each, nk_kind kind);
/* For defer. */
void free_checks(void *checks);
/* Starts it. The handle is released when the test ends. */
nk_op *begin(const call *each, nk_client *client, terms given);
/* Waits for the result. */
nk_error *outcome_of(const call *each, nk_op *op);
