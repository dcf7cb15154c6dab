#include "support/process.h"

#include "support/files.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

size_t count_words(words list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

words concatenate(words first, words second)
{
    size_t first_count = count_words(first), count = first_count + count_words(second);
    const char **all = allocate((count + 1) * sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = i < first_count ? first[i] : second[i - first_count];
    return all;
}

static bool sets_the_variable_of(words settings, const char *setting)
{
    for (size_t i = 0; i < count_words(settings); i++)
        if (strncmp(settings[i], setting, strcspn(setting, "=") + 1) == 0)
            return true;
    return false;
}

/* The first setting of each variable wins. */
static words environment_with(words settings)
{
    words all = concatenate(settings, (words)environ);
    const char **unique = allocate((count_words(all) + 1) * sizeof *unique);
    for (size_t count = 0; *all; all++)
        if (!sets_the_variable_of(unique, *all))
            unique[count++] = *all;
    return unique;
}

static void end_with_test(void *child)
{
    process_kill(child);
}

static void spawn(process *child, int input, words arguments, words environment)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (input < 0)
        posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&files, input, 0);
    posix_spawn_file_actions_addopen(&files, 1, child->output_path, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, 2, child->errors_path, O_WRONLY | O_CREAT, 0600);

    /* A shell starts background jobs with SIGINT ignored, and children inherit that. */
    posix_spawnattr_t attributes;
    sigset_t all_signals;
    sigfillset(&all_signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    int failure = posix_spawnp(&child->pid, arguments[0], &files, &attributes,
                               (char *const *)arguments, (char *const *)environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    check(!failure, "Cannot run %s: %s", arguments[0], strerror(failure));
}

process *process_start(words arguments, words settings)
{
    return process_start_reading(-1, arguments, settings);
}

process *process_start_reading(int input, words arguments, words settings)
{
    process *child = allocate(sizeof *child);
    child->output_path = scratch_path("output");
    child->errors_path = text("%s-errors", child->output_path);
    child->command_line = arguments[0];
    for (words word = arguments + 1; *word; word++)
        child->command_line = text("%s '%s'", child->command_line, *word);
    spawn(child, input, arguments, environment_with(settings));
    return defer(end_with_test, child);
}

bool process_has_ended(process *child)
{
    if (child->ended)
        return true;
    int status = 0;
    struct rusage usage;
    pid_t reaped = wait4(child->pid, &status, WNOHANG, &usage);
    require(reaped >= 0);
    if (reaped) {
        child->ended = true;
        child->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
        child->peak_memory = (uint64_t)usage.ru_maxrss * KIB;
    }
    return child->ended;
}

int process_wait(process *child)
{
    for (unsigned waited_ms = 0; !process_has_ended(child);)
        keep_waiting(&waited_ms, child->command_line);
    return child->exit_code;
}

void process_signal(process *child, int signal_number)
{
    if (!child->ended)
        require(kill(child->pid, signal_number) == 0);
}

void process_kill(process *child)
{
    process_signal(child, SIGKILL);
    process_wait(child);
}

const char *process_output(const process *child)
{
    return read_file(child->output_path, NULL);
}

const char *process_errors(const process *child)
{
    return read_file(child->errors_path, NULL);
}

const char *process_report(const process *child)
{
    return text("  command: %s\n  exit: %s\n  output: %s\n  errors: %s", child->command_line,
                child->ended ? text("%d", child->exit_code) : "not yet", process_output(child),
                process_errors(child));
}
