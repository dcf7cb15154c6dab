/* Jobs: stackless tasks whose cleanup may pause.
 *
 * A job is a chain of steps. Each step ends by returning what one of the NK_MUST_USE functions
 * here returns: it waits and names the next step, or it ends the body. An error or a cancellation
 * at a wait ends the body too, unless the step called nk_catch. After the body the job waits for
 * its children, and then runs its cleanups from last to first. A next step of NULL means nk_done.
 *
 * These rules hold for every call here unless its comment says otherwise:
 * - It is for the client's thread, where steps run.
 * - It does not block. A wait only sets up what happens after the step has returned.
 * - A new job belongs to the call that starts it or waits for it, and is freed once it has ended.
 * - A state is borrowed. A resource that is registered belongs to its cleanup.
 */
#ifndef NK_JOB_H
#define NK_JOB_H

#include <nk/nk.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nk_job nk_job;

typedef struct nk_next {
    int private_;
} nk_next;

typedef nk_next nk_step(nk_job *job, void *state);
typedef void nk_drop(void *resource);

/* Making jobs. Any thread. They return NULL without memory, and whatever takes a job accepts NULL
 * and reports out_of_memory, so the result needs no check. */

/* The steps share `state`, which has to outlive the job. */
NK_API nk_job *nk_job_new(nk_step *first, void *state);
/* The job owns a copy of `state`. `drop` may be NULL; it runs on the copy when the job is freed,
 * or on the original if there is no memory for a job. */
NK_API nk_job *nk_job_copy(nk_step *first, void *state, size_t size, nk_drop *drop);
/* Returns `job`, which is now not cancelled along with its parent. */
NK_API nk_job *nk_uncancellable(nk_job *job);

/* Running a job on a client. Any thread. */

typedef struct nk_job_options {
    size_t size;
    /* Names the job in errors. */
    const char *name;
    /* After this long the job is cancelled, and fails with "deadline". Default: no limit. */
    nk_duration deadline;
    void *user_data;
    nk_on_ready *on_ready;
    /* It comes after the job's end, so it is the place to free a borrowed state. */
    nk_on_free *on_free;
} nk_job_options;
#define NK_JOB_OPTIONS_INIT .size = sizeof(nk_job_options)

/* Takes `job`, also on failure, and returns at once. `options` may be NULL. The caller releases
 * `*op`. Its result is the job's outcome, from nk_op_result(op, NULL), and comes after the job's
 * cleanup. Releasing it early cancels the job, and parks that cleanup. */
NK_API NK_MUST_USE nk_error *nk_client_start(nk_client *client, nk_job *job,
                                             const nk_job_options *options, nk_op **op);
/* What the job gave to nk_return, for the caller to free. NULL unless the job has succeeded. */
NK_API void *nk_op_value(nk_op *op);

/* A job that stands for an operation of the same client, such as an upload, so that it can be a
 * child. Cancelling the job cancels the operation. The job ends after the operation's cleanup, and
 * fails with its error. A cancelled parent does not mean that nothing was published: ask
 * nk_op_result. The caller still releases `op`, but nk_client_next no longer gives it.
 * Any thread. */
NK_API nk_job *nk_op_job(nk_op *op);

/* Ending the body */

/* Makes an error with the reason "job_failed", which the caller owns. Any thread. Never NULL. */
NK_API nk_error *nk_job_error(nk_kind kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

NK_API NK_MUST_USE nk_next nk_done(nk_job *job);
NK_API NK_MUST_USE nk_next nk_return(nk_job *job, void *value);
/* Takes `error`. */
NK_API NK_MUST_USE nk_next nk_fail(nk_job *job, nk_error *error);
/* For a broken invariant: no more of this job's steps or cleanups run, only their drops. */
NK_API NK_MUST_USE nk_next nk_panic(nk_job *job, const char *message);

/* Waiting. Each takes over its child. Each is a checkpoint: a cancelled job ends its body there. */

/* A cancellation reaches the child too, and the job waits for it to end. */
NK_API NK_MUST_USE nk_next nk_run(nk_job *job, nk_job *child, nk_step *then);
/* The child runs to its end, and only then does a cancellation end the wait. */
NK_API NK_MUST_USE nk_next nk_join(nk_job *job, nk_job *child, nk_step *then);
/* A cancellation ends the wait at once, and the child runs on alone, so it must own its state.
 * A value that it returns then is released by the cleanup given to nk_on_value. */
NK_API NK_MUST_USE nk_next nk_abandon(nk_job *job, nk_job *child, nk_step *then);
/* Runs branches side by side. Either all hand their values over, or all discard them. */
NK_API NK_MUST_USE nk_next nk_run_all(nk_job *job, nk_job **branches, size_t count, nk_step *then);
/* Waits for the children that nk_spawn started. It fails if any of them has. */
NK_API NK_MUST_USE nk_next nk_wait_children(nk_job *job, nk_step *then);
/* Waits for `duration`, which may be NK_FOREVER, or until nk_wake. */
NK_API NK_MUST_USE nk_next nk_sleep(nk_job *job, nk_duration duration, nk_step *then);

/* Code that may block. It runs on a worker thread that nothing else waits for, and may pass `job`
 * only to nk_stopping. */
typedef nk_error *nk_blocking(nk_job *job, void *state);
/* Waits as nk_join does. */
NK_API NK_MUST_USE nk_next nk_work(nk_job *job, nk_blocking *work, nk_step *then);
/* Whether blocking code should give up early. For the worker thread. */
NK_API bool nk_stopping(const nk_job *job);

/* Ends the job's nk_sleep, or its next one if it is not asleep. */
NK_API void nk_wake(nk_job *job);

/* Call these before a wait, in the same step. They apply to that wait only. */

/* Goes to `rescue` if the wait ends in an error or a cancellation. The job stays cancelled. */
NK_API void nk_catch(nk_job *job, nk_step *rescue);
/* After `limit`, nk_run cancels its child and nk_abandon leaves it. The wait fails with "deadline".
 * Other waits ignore the limit. */
NK_API void nk_within(nk_job *job, nk_duration limit);

/* These give the result of the wait that led to this step. */

NK_API void *nk_value(const nk_job *job);
NK_API void *nk_branch_value(const nk_job *job, size_t index);
/* In a rescue step, gives the caller the error. An error that is not taken is freed. */
NK_API nk_error *nk_take_error(nk_job *job);

/* Children and cancellation */

/* Starts a child alongside the body. If the child fails, the job does when it ends. */
NK_API void nk_spawn(nk_job *job, nk_job *child);
NK_API void nk_cancel(nk_job *job);
NK_API bool nk_cancelled(const nk_job *job);
/* Between these two, or until the body ends, a cancellation is held back. They nest. */
NK_API void nk_shield(nk_job *job);
NK_API void nk_unshield(nk_job *job);

/* Cleanup */

typedef struct nk_cleanup {
    /* Names the resource in errors. */
    const char *name;
    /* The first step of a job whose state is the resource. It may wait and fail, and is never
     * cancelled. May be NULL. */
    nk_step *cleanup;
    /* Runs exactly once: after `cleanup`, or alone if that cannot run. May be NULL. */
    nk_drop *drop;
} nk_cleanup;

typedef enum nk_when {
    NK_DISPOSE = 1, /* On every outcome. */
    NK_DISCARD = 2, /* Only if the job fails, is cancelled, or its value has no receiver. */
} nk_when;

/* Names one registration. Zero names none. */
typedef uint64_t nk_token;

/* Registers `cleanup` for the value of the coming wait as it arrives, so no cancellation can come
 * between them. With nk_run_all it covers each branch's value. A NULL value needs no cleanup.
 * `cleanup` has to outlive the job and any child that it abandons. */
NK_API void nk_on_value(nk_job *job, nk_when when, const nk_cleanup *cleanup);
/* Sets memory aside for one nk_register. Call it before the resource exists. */
NK_API NK_MUST_USE bool nk_reserve(nk_job *job);
/* Cannot fail after nk_reserve. Otherwise it may give zero: the resource is then still yours. */
NK_API nk_token nk_register(nk_job *job, nk_when when, const nk_cleanup *cleanup, void *resource);
/* Both remove a registration without running its cleanup or drop, and say whether there was one.
 * They look in `job` and then in its ancestors. */
NK_API bool nk_unregister(nk_job *job, nk_token token);
NK_API bool nk_disown(nk_job *job, const void *resource);
/* Runs a registered resource's cleanup and drop now, and waits as nk_join does. The resource is
 * gone even if that fails. */
NK_API NK_MUST_USE nk_next nk_close(nk_job *job, void *resource, nk_step *then);

/* Diagnosis */

typedef void nk_panic_hook(const char *message);
/* Sets the process's one hook, or removes it with NULL. Any thread. It is called, and waited for,
 * when a job is poisoned or a drain expires. A panic inside it aborts the process. */
NK_API void nk_set_panic_hook(nk_panic_hook *hook);

#ifdef __cplusplus
}
#endif

#endif
