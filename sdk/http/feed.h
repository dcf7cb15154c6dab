/* Feeds a span to libcurl through two small buffers: a worker fills one while the other is sent. */
#pragma once

#include "base/bytes.h"

typedef struct nk_feed_buffer {
    char *data;
    size_t length, sent;
    bool full;
} nk_feed_buffer;

typedef struct nk_feed {
    nk_span span;
    uint64_t loaded, sent;
    nk_feed_buffer buffers[2];
    unsigned sending, loading;
} nk_feed;

/* Copies out what is ready. Zero means that the feed is starved or finished. */
size_t nk_feed_take(nk_feed *feed, char *out, size_t capacity);
bool nk_feed_finished(const nk_feed *feed);

/* If this says so, call nk_feed_load on a worker and then nk_feed_loaded on the loop. */
bool nk_feed_has_room(const nk_feed *feed);
nk_error *nk_feed_load(nk_feed *feed);
void nk_feed_loaded(nk_feed *feed);

void nk_feed_clear(nk_feed *feed);
