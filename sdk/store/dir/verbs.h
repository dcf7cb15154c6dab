/* The directory store's verbs. Each blocks, and either fills in the reply or returns an error. */
#pragma once

#include "base/memory.h"
#include "runtime/loop.h"
#include "store/dir/place.h"

/* A verb gets a call only once its name and upload id have been checked. */
typedef struct nk_dir_call {
    const nk_store *store;
    nk_tree *tree;
    nk_call *call;
    const atomic_bool *stop;
    char fresh_id[NK_ID_SIZE];
    bool in_doubt;     /* An error no longer means that nothing happened. */
    nk_duration delay; /* Before the answer is given. */
    nk_millis lock_pause, give_up_at;
    unsigned failed_loans; /* Of the reserve. */
} nk_dir_call;

typedef nk_error *nk_dir_verb(nk_dir_call *work);

/* records.c */
nk_dir_verb nk_dir_read, nk_dir_swap, nk_dir_list_records;

/* uploads.c */
nk_dir_verb nk_dir_create, nk_dir_send_part, nk_dir_list_parts, nk_dir_complete, nk_dir_spoil,
    nk_dir_abort, nk_dir_tidy, nk_dir_sweep, nk_dir_head, nk_dir_find_version, nk_dir_read_range;
bool nk_dir_is_upload_id(const char *id);

/* These three end a verb. */

nk_error *nk_dir_answer(nk_dir_call *work, nk_answer answer);
/* Answers NK_OK, with a copy of `text` in that field of the reply. */
nk_error *nk_dir_succeed(nk_dir_call *work, char **field, const char *text);
/* The rename that gives a call its effect, made durable. Answers NK_OK, or NK_CONDITION_FAILED if
 * `to` exists and may not be replaced. */
nk_error *nk_dir_install(nk_dir_call *work, const nk_place *from, const nk_place *to,
                         bool may_replace);

/* By the clock that stamps files, which is never ahead of the precise one. */
nk_millis nk_dir_now(void);

static inline nk_millis nk_in_milliseconds(int64_t seconds, int64_t nanoseconds)
{
    return seconds * 1000 + nanoseconds / 1000000;
}

/* Such a time is taken to be from a file system that drops the fraction. */
static inline bool nk_is_whole_seconds(struct timespec time)
{
    return time.tv_nsec == 0;
}
