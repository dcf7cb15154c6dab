#include "http/feed.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

static size_t next_length(const nk_feed *feed, size_t limit)
{
    return (size_t)NK_MIN(feed->span.length - feed->sent, limit);
}

size_t nk_feed_take(nk_feed *feed, char *out, size_t capacity)
{
    if (feed->starved || nk_feed_finished(feed))
        return 0;
    size_t length = NK_MIN(capacity, feed->buffered - feed->taken);
    if (length > 0) {
        memcpy(out, feed->buffer + feed->taken, length);
        feed->taken += length;
    } else {
        length = nk_bytes_read_ready(feed->span.bytes, feed->span.offset + feed->sent, out,
                                     next_length(feed, capacity));
    }
    feed->sent += length;
    feed->starved = length == 0;
    return length;
}

bool nk_feed_finished(const nk_feed *feed)
{
    return feed->sent == feed->span.length;
}

static bool has_buffer(nk_feed *feed)
{
    if (!feed->buffer) /* No later chunk is longer. */
        feed->buffer = nk_resize(NULL, next_length(feed, NK_CHUNK_SIZE));
    return feed->buffer != NULL;
}

const char *nk_feed_take_whole(nk_feed *feed)
{
    const nk_span *span = &feed->span;
    if (span->length == 0 || span->length > NK_CHUNK_SIZE || !has_buffer(feed) ||
        nk_bytes_read_ready(span->bytes, span->offset, feed->buffer, span->length) < span->length)
        return NULL;
    feed->sent = span->length;
    return feed->buffer;
}

nk_error *nk_feed_load(nk_feed *feed)
{
    size_t length = next_length(feed, NK_CHUNK_SIZE);
    if (!has_buffer(feed))
        return nk_no_memory();
    return nk_bytes_read(feed->span.bytes, feed->span.offset + feed->sent, feed->buffer, length);
}

void nk_feed_loaded(nk_feed *feed)
{
    feed->buffered = next_length(feed, NK_CHUNK_SIZE);
    feed->taken = 0;
    feed->starved = false;
}

void nk_feed_clear(nk_feed *feed)
{
    nk_free(feed->buffer);
}
