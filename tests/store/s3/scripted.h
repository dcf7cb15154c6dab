/* The store "s3://bucket/prefix" on a real loop, against a loopback server that plays a script. */
#pragma once

#include "check.h"
#include "store/store.h"

#define S3_ERROR(code) "<Error><Code>" code "</Code><Message>Words.</Message></Error>"
#define WITH_ETAG "200 OK\r\nETag: \"tag\""
#define SESSION_TOKEN "temporary-token"

/* One reply. Without a body the connection closes in the midst of the headers, and without a head
 * it closes in silence. */
typedef struct line {
    const char *head; /* From the status on, without the last line break. */
    const char *body;
    bool unframed;     /* The body has no Content-Length. */
    bool cancel_first; /* The call is cancelled between the request and this reply. */
} line;

typedef enum twist {
    PLAIN,
    CANCELLED_AT_ONCE,
    NOBODY_LISTENS,
} twist;

enum {
    MAX_LINES = 8
};

typedef struct scene {
    nk_call call;
    line script[MAX_LINES];
    twist twist;

    nk_error *failure; /* Of the job. */
    char requests[MAX_LINES][4096];
    size_t request_count;
} scene;

/* For cmocka's groups. */
int start_loop(void **state);
int stop_loop(void **state);

/* A call that has all that any verb needs. Its span is "abc". */
nk_call sample_call(nk_verb verb);
/* Makes the call, and fills in the second half of the scene. */
void play(scene *self);
void clear_scene(scene *self);
