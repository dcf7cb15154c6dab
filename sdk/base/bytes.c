#include "base/bytes.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

void nk_bytes_revoke(nk_bytes *bytes)
{
    atomic_store(&bytes->revoked, true);
    pthread_rwlock_wrlock(&bytes->in_use);
    pthread_rwlock_unlock(&bytes->in_use);
}

static nk_error *stopped(void)
{
    return nk_errorf(NK_CANCELLED, "reading the source was cancelled");
}

static nk_error *read_memory(nk_bytes *bytes, uint64_t offset, void *buffer, size_t length)
{
    pthread_rwlock_rdlock(&bytes->in_use);
    bool revoked = atomic_load(&bytes->revoked);
    if (!revoked)
        memcpy(buffer, bytes->memory + offset, length);
    pthread_rwlock_unlock(&bytes->in_use);
    return revoked ? stopped() : NULL;
}

static nk_error *read_file(const nk_bytes *bytes, uint64_t offset, char *buffer, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(bytes->fd, buffer + done, length - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return nk_errorf(NK_SOURCE_CHANGED, "%s shrank while it was read", bytes->label);
        else if (errno != EINTR)
            return nk_system_error(NK_SOURCE_UNREADABLE, errno, "cannot read %s", bytes->label);
    }
    return NULL;
}

nk_error *nk_bytes_read(nk_bytes *bytes, uint64_t offset, void *buffer, size_t length)
{
    if (length == 0)
        return NULL;
    offset += (uint64_t)bytes->shift;
    return bytes->fd < 0 ? read_memory(bytes, offset, buffer, length)
                         : read_file(bytes, offset, buffer, length);
}

size_t nk_bytes_read_ready(nk_bytes *bytes, uint64_t offset, void *buffer, size_t length)
{
    if (bytes->fd < 0) {
        nk_error *error = nk_bytes_read(bytes, offset, buffer, length);
        size_t count = error ? 0 : length;
        nk_error_free(error);
        return count;
    }
    ssize_t count = preadv2(bytes->fd, &(struct iovec){buffer, length}, 1,
                            (off_t)offset + bytes->shift, RWF_NOWAIT);
    return count > 0 ? (size_t)count : 0;
}

nk_error *nk_span_hash(nk_span span, const atomic_bool *stop, nk_chunk_sink *sink, void *context,
                       nk_sha256 *digest)
{
    void *chunk = nk_resize(NULL, NK_MIN(span.length + 1, NK_CHUNK_SIZE));
    if (!chunk)
        return nk_no_memory();
    nk_summer summer;
    nk_error *error = nk_summer_start(&summer, span.checksum);

    for (uint64_t done = 0; !error && done < span.length; done += NK_CHUNK_SIZE) {
        size_t length = (size_t)NK_MIN(span.length - done, NK_CHUNK_SIZE);
        uint64_t offset = span.offset + done;
        error = atomic_load(stop) ? stopped() : nk_bytes_read(span.bytes, offset, chunk, length);
        if (!error && !nk_summer_add(&summer, chunk, length))
            error = nk_no_memory();
        if (!error && sink)
            error = sink(context, offset, chunk, length);
    }
    if (!error && !nk_summer_finish(&summer, digest))
        error = nk_no_memory();
    nk_summer_clear(&summer);
    nk_free(chunk);
    return error;
}
