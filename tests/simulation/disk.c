#include "simulation/disk.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

unsigned disk_publications;

static const disk_fault *planned;
static long calls_left;

void disk_fail(const disk_fault *fault, long nth)
{
    planned = fault;
    calls_left = nth;
}

bool disk_recover(void)
{
    bool came = planned && calls_left == 0;
    planned = NULL;
    return came;
}

typedef enum call_fate {
    WORKS,
    FAILS,
    WORKS_PARTLY,
} call_fate;

static call_fate fate_of(unsigned kinds)
{
    kinds |= ANY_CALL;
    if (!planned)
        return WORKS;
    if (calls_left == 0 ? !(planned->lasts & kinds)
                        : !(planned->strikes & kinds) || --calls_left > 0)
        return WORKS;
    errno = planned->error;
    return FAILS;
}

static call_fate partial_fate_of(unsigned kinds)
{
    bool is_first = calls_left > 0;
    call_fate fate = fate_of(kinds);
    return fate == FAILS && is_first && planned->partly ? WORKS_PARTLY : fate;
}

#define WRAPPER(type, function, parameters)                                                        \
    type real_##function parameters __asm__("__real_" #function);                                  \
    type wrap_##function parameters __asm__("__wrap_" #function);                                  \
    type wrap_##function parameters

#define MAY_FAIL(type, function, parameters, arguments, kinds, failure)                            \
    WRAPPER(type, function, parameters)                                                            \
    {                                                                                              \
        return fate_of(kinds) == FAILS ? (failure) : real_##function arguments;                    \
    }

MAY_FAIL(int, faccessat, (int at, const char *name, int mode, int flags), (at, name, mode, flags),
         0, -1)
MAY_FAIL(int, fallocate64, (int fd, int mode, off_t offset, off_t length),
         (fd, mode, offset, length), 0, -1)
MAY_FAIL(DIR *, fdopendir, (int fd), (fd), 0, NULL)
MAY_FAIL(int, flock, (int fd, int operation), (fd, operation), 0, -1)
MAY_FAIL(int, fstat64, (int fd, struct stat *status), (fd, status), 0, -1)
MAY_FAIL(int, fstatat64, (int at, const char *name, struct stat *status, int flags),
         (at, name, status, flags), 0, -1)
MAY_FAIL(int, fstatvfs64, (int fd, struct statvfs *room), (fd, room), 0, -1)
MAY_FAIL(int, mkdirat, (int at, const char *name, mode_t mode), (at, name, mode), TAKES_ROOM, -1)
MAY_FAIL(struct dirent *, readdir64, (DIR * listing), (listing), 0, NULL)
MAY_FAIL(ssize_t, readlinkat, (int at, const char *name, char *text, size_t size),
         (at, name, text, size), 0, -1)
MAY_FAIL(int, statx, (int at, const char *name, int flags, unsigned mask, struct statx *status),
         (at, name, flags, mask, status), 0, -1)
MAY_FAIL(int, symlinkat, (const char *text, int at, const char *name), (text, at, name), TAKES_ROOM,
         -1)
MAY_FAIL(int, unlinkat, (int at, const char *name, int flags), (at, name, flags), 0, -1)

/* The store writes one file at a time here, and from front to back. */
static struct {
    int fd;
    off_t start, end;
} unsynced = {.fd = -1};

WRAPPER(int, openat64, (int at, const char *name, int flags, ...))
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (fate_of(OPENS | (flags & O_CREAT ? TAKES_ROOM : 0)) == FAILS)
        return -1;
    int fd = real_openat64(at, name, flags, mode);
    if (fd == unsynced.fd)
        unsynced.fd = -1;
    return fd;
}

static size_t allowance(call_fate fate, size_t size)
{
    return fate == WORKS_PARTLY ? (size + 1) / 2 : size;
}

WRAPPER(ssize_t, pread64, (int fd, void *bytes, size_t size, off_t offset))
{
    call_fate fate = partial_fate_of(READS);
    return fate == FAILS ? -1 : real_pread64(fd, bytes, allowance(fate, size), offset);
}

WRAPPER(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off_t offset))
{
    call_fate fate = partial_fate_of(WRITES | TAKES_ROOM);
    if (fate == FAILS)
        return -1;
    ssize_t count = real_pwrite64(fd, bytes, allowance(fate, size), offset);
    if (fd != unsynced.fd)
        unsynced.start = offset;
    unsynced.fd = fd;
    unsynced.end = offset + count;
    return count;
}

/* No power is cut, so a sync that works has nothing to do. */
static int sync_file(int fd, unsigned kinds)
{
    bool fails = fate_of(kinds | SYNCS | TAKES_ROOM) == FAILS;
    if (fd == unsynced.fd) {
        for (off_t at = unsynced.start; fails && at < unsynced.end; at++)
            real_pwrite64(fd, "?", 1, at);
        unsynced.fd = -1;
    }
    return fails ? -1 : 0;
}

WRAPPER(int, fsync, (int fd))
{
    return sync_file(fd, 0);
}

WRAPPER(int, fdatasync, (int fd))
{
    return sync_file(fd, SYNCS_A_PART);
}

WRAPPER(int, renameat2, (int at, const char *from, int to_at, const char *to, unsigned flags))
{
    bool publishes = nk_same(from, "data");
    call_fate fate = partial_fate_of(RENAMES | TAKES_ROOM | (publishes ? PUBLISHES : 0));
    if (fate == FAILS || real_renameat2(at, from, to_at, to, flags) != 0)
        return -1;
    disk_publications += publishes;
    return fate == WORKS ? 0 : -1;
}

WRAPPER(int, renameat, (int at, const char *from, int to_at, const char *to))
{
    return wrap_renameat2(at, from, to_at, to, 0);
}
