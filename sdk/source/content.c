#include "source/content.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Compiled into callers' programs by way of nk_source, so the numbers stay. */
enum {
    SOURCE_FILE = 1,
    SOURCE_MEMORY = 2,
};

nk_source nk_file(const char *path)
{
    return (nk_source){.kind = SOURCE_FILE, .pointer = path};
}

nk_source nk_memory(const void *data, size_t length)
{
    return (nk_source){.kind = SOURCE_MEMORY, .pointer = data, .length = length};
}

static nk_error *init_file(nk_content *content, const char *path)
{
    if (!path || !*path)
        return nk_errorf(NK_SOURCE_UNREADABLE, "the source's path is empty");
    if (!nk_set_string(&content->path, path))
        return nk_no_memory();
    content->bytes.label = content->path;
    return NULL;
}

static nk_error *init_memory(nk_content *content, const void *data, uint64_t length)
{
    if (!data && length > 0)
        return nk_errorf(NK_SOURCE_UNREADABLE, "the source's memory is NULL");
    content->bytes.memory = data;
    content->bytes.label = "the source's memory";
    content->size = length;
    return NULL;
}

nk_error *nk_content_init(nk_content *content, const nk_source *source)
{
    *content = (nk_content){.bytes = NK_BYTES_INIT};
    switch (source->kind) {
    case SOURCE_FILE:
        return init_file(content, source->pointer);
    case SOURCE_MEMORY:
        return init_memory(content, source->pointer, source->length);
    default:
        return nk_errorf(NK_INVALID_OPTION, "the request has no source: use nk_file or nk_memory");
    }
}

static nk_error *unreadable(const nk_content *content)
{
    bool our_fault = errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    return nk_system_error(our_fault ? NK_OUT_OF_MEMORY : NK_SOURCE_UNREADABLE, errno,
                           "cannot read %s", content->path);
}

nk_error *nk_content_open(nk_content *content)
{
    if (!content->path)
        return NULL;
    /* Without O_NONBLOCK, opening a FIFO waits for a writer. */
    content->bytes.fd = open(content->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (content->bytes.fd < 0 || fstat(content->bytes.fd, &status) != 0)
        return unreadable(content);
    if (!S_ISREG(status.st_mode))
        return nk_errorf(NK_SOURCE_UNREADABLE, "cannot read %s: it is %s", content->path,
                         S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    content->size = (uint64_t)status.st_size;
    content->modified = status.st_mtim;
    return NULL;
}

nk_error *nk_content_check_unchanged(const nk_content *content)
{
    if (!content->path)
        return NULL;
    /* Files such as those in /proc hold more than their size says, so look past the end too. */
    char beyond;
    ssize_t extra = pread(content->bytes.fd, &beyond, 1, (off_t)content->size);
    struct stat status;
    if (extra < 0 || fstat(content->bytes.fd, &status) != 0)
        return unreadable(content);
    if (extra > 0 || (uint64_t)status.st_size != content->size ||
        status.st_mtim.tv_sec != content->modified.tv_sec ||
        status.st_mtim.tv_nsec != content->modified.tv_nsec)
        return nk_errorf(NK_SOURCE_CHANGED, "%s changed while it was read", content->path);
    return NULL;
}

void nk_content_close(nk_content *content)
{
    if (content->bytes.fd >= 0)
        close(content->bytes.fd);
    nk_free(content->path);
}
