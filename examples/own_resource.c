/* A job with a resource of its own: a lock file that it holds while its child uploads. The lock is
 * given back after the upload's own cleanup, even if the job is cancelled by its deadline.
 * Usage: own_resource STORE KEY FILE NAME LOCK */
#include <nk/job.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct lock {
    const char *path;
    int fd;
} lock;

static nk_error *create_lock_file(nk_job *job, void *resource)
{
    lock *self = resource;
    self->fd = open(self->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (self->fd < 0)
        return nk_job_error(NK_UNAVAILABLE, "cannot lock %s: %s", self->path, strerror(errno));
    return NULL;
}

static nk_error *remove_lock_file(nk_job *job, void *resource)
{
    const lock *self = resource;
    if (self->fd >= 0 && unlink(self->path) != 0)
        return nk_job_error(NK_UNAVAILABLE, "cannot remove %s: %s", self->path, strerror(errno));
    return NULL;
}

static nk_next take_lock(nk_job *job, void *resource)
{
    return nk_work(job, create_lock_file, NULL);
}

/* The half of the cleanup that may pause and fail. */
static nk_next give_lock_back(nk_job *job, void *resource)
{
    return nk_work(job, remove_lock_file, NULL);
}

/* The half that does neither, and always runs. */
static void close_lock(void *resource)
{
    const lock *self = resource;
    if (self->fd >= 0)
        close(self->fd);
}

static const nk_cleanup lock_cleanup = {"the lock", give_lock_back, close_lock};

typedef struct report {
    nk_client *client;
    nk_request request;
    lock guard;
    nk_op *upload;
} report;

static nk_step begin, locked;

/* The lock is registered while it is still empty, so no cancellation can find it unregistered. */
static nk_next begin(nk_job *job, void *state)
{
    report *self = state;
    if (!nk_register(job, NK_DISPOSE, &lock_cleanup, &self->guard))
        return nk_fail(job, nk_job_error(NK_UNAVAILABLE, "out of memory"));
    return nk_run(job, nk_job_new(take_lock, &self->guard), locked);
}

static nk_next locked(nk_job *job, void *state)
{
    report *self = state;
    nk_error *error = nk_upload_start(self->client, &self->request, &self->upload);
    return error ? nk_fail(job, error) : nk_run(job, nk_op_job(self->upload), NULL);
}

static nk_error *run(report *self)
{
    nk_job_options options = {NK_JOB_OPTIONS_INIT, .name = "the report", .deadline = 60000};
    NK_AUTO nk_op *op = NULL;
    nk_error *error = nk_client_start(self->client, nk_job_new(begin, self), &options, &op);
    if (error)
        return error;
    nk_op_wait(op, -1);
    return nk_op_result(op, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    report self = {
        .request = {NK_REQUEST_INIT, .key = argv[2], .source = nk_file(argv[3]), .name = argv[4]},
        .guard = {argv[5], -1},
    };
    nk_error *error = nk_client_open(&self.client, argv[1], NULL);
    if (!error)
        error = run(&self);
    printf("job: %s\n", error ? nk_error_message(error) : "done");

    /* The job's outcome does not speak for the object. The upload's does. */
    if (self.upload) {
        nk_error *verdict = nk_op_result(self.upload, NULL);
        printf("upload: %s\n", verdict ? nk_error_message(verdict) : "published");
        nk_error_free(verdict);
    }
    int status = error != NULL;
    nk_error_free(error);
    nk_op_release(self.upload);
    nk_error_free(nk_client_close(self.client));
    return status;
}
