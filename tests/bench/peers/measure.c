/* measure REPORT COMMAND...: runs the command, and writes what it cost to REPORT as JSON.
 *
 * The runner cannot do this itself: a child's peak memory starts at that of its parent. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: measure REPORT COMMAND...");

    double start = now();
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        err(EXIT_FAILURE, "%s", argv[2]);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        err(EXIT_FAILURE, "%s", argv[2]);
    double wall = now() - start;

    FILE *report = fopen(argv[1], "w");
    if (!report)
        err(EXIT_FAILURE, "%s", argv[1]);
    fprintf(report, "{\"cpu\": %f, \"wall\": %f, \"memory\": %ld}\n",
            seconds(usage.ru_utime) + seconds(usage.ru_stime), wall, usage.ru_maxrss * 1024);
    if (fclose(report) != 0)
        err(EXIT_FAILURE, "%s", argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
