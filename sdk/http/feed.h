/* Feeds a span to libcurl. What is in memory or in the page cache, as a part that has just been
 * hashed is, goes straight into libcurl's buffer. A worker reads the rest. */
#pragma once

#include "base/bytes.h"

typedef struct nk_feed {
    nk_span span;
    uint64_t sent;
    char *buffer;
    size_t buffered, taken;
    bool starved; /* The buffer is the worker's until nk_feed_loaded. */
} nk_feed;

/* Copies out what is ready, and never blocks. Zero means that the feed is starved or finished. */
size_t nk_feed_take(nk_feed *feed, char *out, size_t capacity);
bool nk_feed_finished(const nk_feed *feed);
/* For a new feed: all of it, valid until it is cleared. If it is not ready, NULL and no change. */
const char *nk_feed_take_whole(nk_feed *feed);

/* For a starved feed: the first on a worker, and then the second on the loop. */
nk_error *nk_feed_load(nk_feed *feed);
void nk_feed_loaded(nk_feed *feed);

void nk_feed_clear(nk_feed *feed);
