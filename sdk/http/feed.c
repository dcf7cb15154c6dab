#include "http/feed.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

size_t nk_feed_take(nk_feed *feed, char *out, size_t capacity)
{
    nk_feed_buffer *buffer = &feed->buffers[feed->sending];
    if (!buffer->full)
        return 0;
    size_t length = NK_MIN(capacity, buffer->length - buffer->sent);
    memcpy(out, buffer->data + buffer->sent, length);
    buffer->sent += length;
    feed->sent += length;
    if (buffer->sent == buffer->length) {
        buffer->full = false;
        feed->sending ^= 1;
    }
    return length;
}

bool nk_feed_finished(const nk_feed *feed)
{
    return feed->sent == feed->span.length;
}

bool nk_feed_has_room(const nk_feed *feed)
{
    return feed->loaded < feed->span.length && !feed->buffers[feed->loading].full;
}

nk_error *nk_feed_load(nk_feed *feed)
{
    nk_feed_buffer *buffer = &feed->buffers[feed->loading];
    buffer->length = (size_t)NK_MIN(feed->span.length - feed->loaded, NK_CHUNK_SIZE);
    if (!buffer->data)
        buffer->data = nk_resize(NULL, buffer->length); /* No later chunk is longer. */
    if (!buffer->data)
        return nk_no_memory();
    return nk_bytes_read(feed->span.bytes, feed->span.offset + feed->loaded, buffer->data,
                         buffer->length);
}

void nk_feed_loaded(nk_feed *feed)
{
    nk_feed_buffer *buffer = &feed->buffers[feed->loading];
    buffer->sent = 0;
    buffer->full = true;
    feed->loaded += buffer->length;
    feed->loading ^= 1;
}

void nk_feed_clear(nk_feed *feed)
{
    nk_free(feed->buffers[0].data);
    nk_free(feed->buffers[1].data);
}
