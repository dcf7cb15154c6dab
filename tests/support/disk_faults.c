/* Preloaded into nk, this is to the directory store what the proxy is to S3.
 *
 *   NK_TEST_KILL_AT=N     kill -9 before the process's Nth change to the disk
 *   NK_TEST_GATE=PATH     a write to an upload's data returns only once PATH does not exist */
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static void count_change(void)
{
    static atomic_long changes;
    const char *fatal = getenv("NK_TEST_KILL_AT");
    if (fatal && ++changes == strtol(fatal, NULL, 10))
        raise(SIGKILL);
}

static bool is_upload_data(int fd)
{
    char link[sizeof "/proc/self/fd/2147483647"], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && fnmatch("*/.nk/*/data", path, 0) == 0;
}

#pragma GCC visibility push(default)

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    count_change();
    const char *gate = getenv("NK_TEST_GATE");
    bool gated = gate && is_upload_data(fd);
    ssize_t written = pwritev(fd, &(struct iovec){(void *)buf, n}, 1, offset);
    while (written > 0 && gated && access(gate, F_OK) == 0)
        usleep(1000);
    return written;
}

int fsync(int fd)
{
    count_change();
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    count_change();
    return (int)syscall(SYS_fdatasync, fildes);
}

int mkdirat(int fd, const char *path, mode_t mode)
{
    count_change();
    return (int)syscall(SYS_mkdirat, fd, path, mode);
}

int unlinkat(int fd, const char *name, int flag)
{
    count_change();
    return (int)syscall(SYS_unlinkat, fd, name, flag);
}

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
    count_change();
    return (int)syscall(SYS_renameat2, oldfd, old, newfd, new, flags);
}

int renameat(int oldfd, const char *old, int newfd, const char *new)
{
    return renameat2(oldfd, old, newfd, new, 0);
}

#pragma GCC visibility pop
