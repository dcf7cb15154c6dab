/* An operation joins a caller on any thread to a job on the loop.
 *
 * The caller's side (handle.c) only sets wishes and pokes the loop. The loop's side (op.c) runs two
 * jobs: the work, which may go on as parked cleanup after the result, and the keeper, which holds
 * the deadline and lasts until the handle is released or the client closes. */
#pragma once

#include "client/client.h"
#include "client/news.h"
#include "protocol/listener.h"

/* What differs between uploads, reconciles and callers' jobs. All but `name` may be NULL. */
typedef struct nk_op_type {
    const char *name;
    /* The result as of now, which may take `*cause`. Without this, the result is the outcome of
     * the work, and comes only with its end. */
    nk_error *(*verdict)(void *state, nk_error **cause, void **value);
    /* Whether the verdict has to wait, until the listener's `resume` or the end of the work. */
    bool (*busy)(const void *state);
    void (*free_value)(void *value);
    void (*commit)(void *state);
    void (*free_state)(void *state);
    const struct nk_op_type *like; /* Another type whose result it has. */
} nk_op_type;

extern const nk_op_type nk_upload_type, nk_reconcile_type;

typedef struct nk_op_callbacks {
    void *user_data;
    nk_on_progress *on_progress;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_op_callbacks;

typedef enum nk_wish {
    NK_WISH_START = 1,
    NK_WISH_COMMIT = 2,
    NK_WISH_CANCEL = 4,
    NK_WISH_RELEASE = 8,
    NK_WISH_PANIC = 16,
} nk_wish;

struct nk_op {
    const nk_op_type *type;
    pid_t process;
    nk_op_callbacks callbacks;
    nk_duration deadline;
    nk_link in_mailbox;

    /* Under the lock. Only the loop writes the last three lines, so it may read them without. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned references, wishes;
    bool poked, followed;
    nk_client *client; /* NULL once the loop takes no more pokes. */
    bool staged, concluded, cleaned_up;
    nk_error *error;
    void *value;

    /* The loop's alone. */
    nk_loop *loop;
    _Atomic uint64_t *counted_in; /* The client's operations. */
    nk_task poke;
    nk_listener listener;
    void *state;
    nk_job *work, *keeper;
    unsigned granted;
    nk_error *interruption; /* Why the work was cancelled, until there is a result. */
    nk_link followers;
    nk_news news;
};

/* A job that is woken when the operation has cleaned up. */
typedef struct nk_follower {
    nk_link link;
    nk_job *job;
} nk_follower;

typedef struct nk_op_plan {
    const nk_op_type *type;
    /* These three are taken, also on failure. A NULL work or label is a lack of memory. */
    void *state;
    nk_job *work;
    char *label;
    nk_listener **listener; /* Where the work looks for its listener, if it does. */
    const char *key;        /* If it is about one. It is the state's. */
    nk_duration deadline;
    nk_op_callbacks callbacks;
} nk_op_plan;

/* The beginning of a plan, from any options that have these four fields. */
#define NK_PLAN_FROM(options, blocking)                                                            \
    ((nk_op_plan){.deadline = (options).deadline,                                                  \
                  .callbacks = {(options).user_data, NULL,                                         \
                                (blocking) ? nk_op_ignore_ready : (options).on_ready,              \
                                (blocking) ? NULL : (options).on_free}})

nk_error *nk_op_start(nk_client *client, nk_op_plan plan, nk_op **started);
void nk_op_wish(nk_op *op, nk_wish wish);
void nk_op_let_go(nk_op *op);
nk_error *nk_op_check_not_inherited(const nk_op *op);

/* A copy of the operation's error, or else its value, which stays the operation's. Another type
 * than `type` is an error, unless that is NULL. */
nk_error *nk_op_outcome(nk_op *op, const nk_op_type *type, void **value);
/* For the blocking calls, whose operations are no news to the mailbox. */
void nk_op_ignore_ready(void *user_data, nk_op *op);
