#include "http/program.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_OUTPUT = 64 * 1024,
    POLL_MS = 20,
    /* Enough for a person to answer a prompt. */
    TIME_LIMIT_S = 2 * 60,
};

typedef struct program {
    char *const *arguments;
    nk_text *output;
    pid_t pid; /* 0 unless it still has to be reaped. */
    int status;
    int pipe; /* -1 once it has ended. */
} program;

/* The program must not read what may be an upload's source, nor inherit a worker's signal mask.
 * It keeps standard error and the terminal, to prompt and to explain itself. */
static int spawn(program *self, int output)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawnp(&self->pid, self->arguments[0], &files, &attributes, self->arguments,
                               environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static nk_error *start(program *self)
{
    *self->output = (nk_text){.data = nk_alloc(MAX_OUTPUT + 1), .capacity = MAX_OUTPUT + 1};
    if (!self->output->data)
        return nk_no_memory();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return nk_system_error(NK_REASON_NO_CREDENTIALS, errno, "cannot make a pipe");
    self->pipe = ends[0];
    int failure = spawn(self, ends[1]);
    close(ends[1]);
    if (!failure)
        return NULL;
    self->pid = 0;
    return nk_system_error(NK_REASON_NO_CREDENTIALS, failure, "cannot start its program");
}

static void close_pipe(program *self)
{
    if (self->pipe >= 0)
        close(self->pipe);
    self->pipe = -1;
}

/* Returns whether there was something to read within `patience`. */
static bool read_output(program *self, int patience)
{
    nk_text *output = self->output;
    if (poll(&(struct pollfd){.fd = self->pipe, .events = POLLIN}, 1, patience) <= 0)
        return false;
    ssize_t count = read(self->pipe, output->data + output->length, MAX_OUTPUT - output->length);
    if (count > 0)
        output->length += (size_t)count;
    else
        close_pipe(self);
    return true;
}

/* If the application reaps children itself, the status is lost and the output has to tell. */
static void reap(program *self, int flags)
{
    if (waitpid(self->pid, &self->status, flags) != 0)
        self->pid = 0;
}

/* Waits for the program and not for the pipe, which a daemon that it starts may keep open. */
static nk_error *wait_for_exit(nk_job *job, program *self)
{
    struct timespec began, now;
    clock_gettime(CLOCK_MONOTONIC, &began);
    while (self->pid) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (now.tv_sec - began.tv_sec > TIME_LIMIT_S)
            return nk_errorf(NK_REASON_NO_CREDENTIALS, "it did not end within %d s", TIME_LIMIT_S);
        if (nk_stopping(job))
            return nk_errorf(NK_REASON_CANCELLED, "cancelled");
        if (self->output->length == MAX_OUTPUT)
            return nk_errorf(NK_REASON_NO_CREDENTIALS, "it printed %d bytes or more", MAX_OUTPUT);
        read_output(self, POLL_MS);
        reap(self, WNOHANG);
    }
    while (read_output(self, 0))
        continue;
    if (WIFSIGNALED(self->status))
        return nk_errorf(NK_REASON_NO_CREDENTIALS, "it was ended by signal %d",
                         WTERMSIG(self->status));
    if (WEXITSTATUS(self->status) != 0)
        return nk_errorf(NK_REASON_NO_CREDENTIALS, "it exited with status %d",
                         WEXITSTATUS(self->status));
    return NULL;
}

nk_error *nk_run_program(nk_job *job, char *const *arguments, nk_text *output)
{
    program self = {arguments, output, .pipe = -1};
    nk_error *error = start(&self);
    if (!error)
        error = wait_for_exit(job, &self);
    if (self.pid) {
        kill(self.pid, SIGKILL);
        reap(&self, 0);
    }
    close_pipe(&self);
    return error;
}
