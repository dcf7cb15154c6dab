/* The directory store's verbs. Each blocks, and either fills in the reply or returns an error. */
#pragma once

#include "base/memory.h"
#include "runtime/loop.h"
#include "store/dir/entry.h"
#include "store/store.h"

/* One try at a call, whose name and upload id have been checked. */
typedef struct nk_attempt {
    nk_tree *tree;
    nk_call *call;
    const atomic_bool *stop;
    char fresh_id[NK_ID_SIZE];
    bool in_doubt;   /* An error no longer means that nothing happened. */
    bool locked_out; /* The error is only that another holds the lock. */
} nk_attempt;

nk_error *nk_dir_read(nk_attempt *attempt);
nk_error *nk_dir_swap(nk_attempt *attempt);

nk_error *nk_dir_create(nk_attempt *attempt);
nk_error *nk_dir_send_part(nk_attempt *attempt);
nk_error *nk_dir_list_parts(nk_attempt *attempt);
nk_error *nk_dir_abort(nk_attempt *attempt);
nk_error *nk_dir_tidy(nk_attempt *attempt);

nk_error *nk_dir_complete(nk_attempt *attempt);
nk_error *nk_dir_head(nk_attempt *attempt);
nk_error *nk_dir_find_version(nk_attempt *attempt);

/* These end a verb. */
nk_error *nk_attempt_answer(nk_attempt *attempt, nk_answer answer);
nk_error *nk_attempt_succeed(nk_attempt *attempt, const char *etag);

/* The rename that gives a call its effect, made durable. Answers NK_OK with `etag`, or
 * NK_CONDITION_FAILED if `to` exists and the call's condition is that it must not. */
nk_error *nk_attempt_install(nk_attempt *attempt, const nk_entry *from, const nk_entry *to,
                             const char *etag);

static inline bool nk_may_replace(nk_condition condition)
{
    return condition.overwrite || condition.if_match;
}

/* `etag` is NULL if the name is free. */
static inline bool nk_condition_holds(nk_condition condition, const char *etag)
{
    return condition.if_match ? nk_same(condition.if_match, etag) : condition.overwrite || !etag;
}
