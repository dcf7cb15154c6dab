/* The oldest nk/job.h that programs were built with, less its comments. It never changes. */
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

NK_API nk_job *nk_job_new(nk_step *first, void *state);
NK_API nk_job *nk_job_copy(nk_step *first, void *state, size_t size, nk_drop *drop);
NK_API nk_job *nk_uncancellable(nk_job *job);

typedef struct nk_job_options {
    size_t size;
    const char *name;
    nk_duration deadline;
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_job_options;
#define NK_JOB_OPTIONS_INIT .size = sizeof(nk_job_options)

NK_API NK_MUST_USE nk_error *nk_client_start(nk_client *client, nk_job *job,
                                             const nk_job_options *options, nk_op **op);
NK_API void *nk_op_value(nk_op *op);

NK_API nk_job *nk_op_job(nk_op *op);

NK_API nk_error *nk_job_error(nk_kind kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

NK_API NK_MUST_USE nk_next nk_done(nk_job *job);
NK_API NK_MUST_USE nk_next nk_return(nk_job *job, void *value);
NK_API NK_MUST_USE nk_next nk_fail(nk_job *job, nk_error *error);
NK_API NK_MUST_USE nk_next nk_panic(nk_job *job, const char *message);

NK_API NK_MUST_USE nk_next nk_run(nk_job *job, nk_job *child, nk_step *then);
NK_API NK_MUST_USE nk_next nk_join(nk_job *job, nk_job *child, nk_step *then);
NK_API NK_MUST_USE nk_next nk_abandon(nk_job *job, nk_job *child, nk_step *then);
NK_API NK_MUST_USE nk_next nk_run_all(nk_job *job, nk_job **branches, size_t count, nk_step *then);
NK_API NK_MUST_USE nk_next nk_wait_children(nk_job *job, nk_step *then);
NK_API NK_MUST_USE nk_next nk_sleep(nk_job *job, nk_duration duration, nk_step *then);

typedef nk_error *nk_blocking(nk_job *job, void *state);
NK_API NK_MUST_USE nk_next nk_work(nk_job *job, nk_blocking *work, nk_step *then);
NK_API bool nk_stopping(const nk_job *job);

NK_API void nk_wake(nk_job *job);

NK_API void nk_catch(nk_job *job, nk_step *rescue);
NK_API void nk_within(nk_job *job, nk_duration limit);

NK_API void *nk_value(const nk_job *job);
NK_API void *nk_branch_value(const nk_job *job, size_t index);
NK_API nk_error *nk_take_error(nk_job *job);

NK_API void nk_spawn(nk_job *job, nk_job *child);
NK_API void nk_cancel(nk_job *job);
NK_API bool nk_cancelled(const nk_job *job);
NK_API void nk_shield(nk_job *job);
NK_API void nk_unshield(nk_job *job);

typedef struct nk_cleanup {
    const char *name;
    nk_step *cleanup;
    nk_drop *drop;
} nk_cleanup;

typedef enum nk_when {
    NK_DISPOSE = 1,
    NK_DISCARD = 2,
} nk_when;

typedef uint64_t nk_token;

NK_API void nk_on_value(nk_job *job, nk_when when, const nk_cleanup *cleanup);
NK_API NK_MUST_USE bool nk_reserve(nk_job *job);
NK_API nk_token nk_register(nk_job *job, nk_when when, const nk_cleanup *cleanup, void *resource);
NK_API bool nk_unregister(nk_job *job, nk_token token);
NK_API bool nk_disown(nk_job *job, const void *resource);
NK_API NK_MUST_USE nk_next nk_close(nk_job *job, void *resource, nk_step *then);

typedef void nk_panic_hook(const char *message);
NK_API void nk_set_panic_hook(nk_panic_hook *hook);

#ifdef __cplusplus
}
#endif

#endif
