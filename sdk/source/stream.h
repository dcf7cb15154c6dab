/* A source that can be read only once, from start to end. */
#pragma once

#include <nk/nk.h>

#include <stdatomic.h>

typedef struct nk_stream_state {
    int fd; /* -1 with a reader. */
    nk_read *read;
    void *context;
    bool consumed; /* Some of it is gone. */
    bool ended;
} nk_stream_state;

/* Reads on until `*filled` is `capacity` or the stream ends. Blocks, but returns early once
 * `*stop` is set or a descriptor falls silent, so that an idle pipe keeps no worker. */
nk_error *nk_stream_fill(nk_stream_state *stream, unsigned char *buffer, size_t capacity,
                         size_t *filled, const atomic_bool *stop);
