/* A name is "HOST:PID:START". HOST stands for one boot and one PID namespace, and the start time
 * tells a process from a later one with its PID. */
#include "base/process.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HOST_LENGTH = 32,
    FIELDS_FROM_STATE_TO_THREADS = 17,
    FIELDS_FROM_STATE_TO_START = 19,
};

static size_t read_text(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    return strlen(text);
}

/* `field` is the space before one, or NULL. */
static const char *skip_fields(const char *field, int count)
{
    for (; field && count > 0; count--)
        field = strchr(field + 1, ' ');
    return field;
}

static bool read_status(long pid, bool *ended, unsigned long long *start)
{
    char path[64];
    char text[1024];
    snprintf(path, sizeof path, "/proc/%ld/stat", pid);
    read_text(path, text, sizeof text);
    /* The state follows the command's name, which may hold anything. */
    const char *state = skip_fields(strrchr(text, ')'), 1);
    const char *threads = skip_fields(state, FIELDS_FROM_STATE_TO_THREADS);
    const char *started = skip_fields(state, FIELDS_FROM_STATE_TO_START);
    if (!state || !threads || !started)
        return false;
    /* The state is the main thread's, which may have exited while others go on. */
    *ended = state[1] == 'Z' && strtol(threads, NULL, 10) <= 1;
    *start = strtoull(started, NULL, 10);
    return true;
}

void nk_process_name(char name[NK_PROCESS_NAME_SIZE])
{
    char place[128];
    size_t boot = read_text("/proc/sys/kernel/random/boot_id", place, sizeof place / 2);
    ssize_t space = readlink("/proc/self/ns/pid", place + boot, sizeof place / 2);
    char host[NK_SHA256_HEX_SIZE];
    bool ended;
    unsigned long long start;
    name[0] = '\0';
    if (boot > 0 && space > 0 && nk_sha256_hex(place, boot + (size_t)space, host) &&
        read_status(getpid(), &ended, &start))
        snprintf(name, NK_PROCESS_NAME_SIZE, "%.*s:%d:%llu", HOST_LENGTH, host, getpid(), start);
}

bool nk_process_is_dead(const char *name, const char *own_name)
{
    if (!own_name[0] || strncmp(name, own_name, HOST_LENGTH + 1) != 0)
        return false;
    char *rest;
    long pid = strtol(name + HOST_LENGTH + 1, &rest, 10);
    if (pid <= 0 || pid > INT_MAX || *rest != ':')
        return false;
    bool ended;
    unsigned long long start;
    if (read_status(pid, &ended, &start))
        return ended || start != strtoull(rest + 1, NULL, 10);
    /* /proc may hide other users' processes. */
    return kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}
