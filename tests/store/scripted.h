/* A store on a real loop, against a loopback server that plays a script. */
#pragma once

#include "http/check.h"
#include "store/store.h"
#include <nk/s3.h>

#define WITH_ETAG "200 OK\r\nETag: \"tag\""
#define IN_THE_YEAR(year) "\r\nDate: Sat, 01 Jan " year " 12:00:00 GMT"
#define SESSION_TOKEN "temporary-token"

/* The cast.c of each kind of store defines it. */
extern const struct cast {
    const char *location;
    const char *endpoint_variable;
    const char *upload_id;
    nk_part parts[2];
} cast;

/* One reply. Without a body the connection closes in the midst of the headers, and without a head
 * it closes in silence. */
typedef struct line {
    const char *head; /* From the status on, without the last line break. */
    const char *body;
    bool unframed;     /* The body has no Content-Length. */
    bool cancel_first; /* The call is cancelled between the request and this reply. */
} line;

#define READ(...) ((scene){.call = sample_call(NK_READ), __VA_ARGS__})
#define FOUND ((line){WITH_ETAG, "{}"})

typedef enum twist {
    PLAIN,
    CANCELLED_AT_ONCE,
    NOBODY_LISTENS,
    WHILE_DRAINING, /* The call is made by the cleanup of a job that the loop's end cancels. */
    THEN_ANOTHER,   /* These two make a second call, for the same verb, on the same store. */
    WITH_ANOTHER,
} twist;

enum {
    MAX_LINES = 8
};

typedef struct scene {
    nk_call call;
    line script[MAX_LINES];
    twist twist;
    const nk_s3_options *options;
    const char *also_serves; /* A variable to set to the server's URL. */

    nk_error *failure; /* Of the job. */
    nk_call second;
    nk_capabilities can; /* The store's, at the end. */
    char requests[MAX_LINES][4096];
    size_t request_count;
} scene;

/* For cmocka's groups. */
int start_loop(void **state);
int stop_loop(void **state);
/* For one test: the environment has no credentials. */
int without_keys(void **state);

/* A call that has all that its verb needs. Its span is "abc". */
nk_call sample_call(nk_verb verb);
/* The same, with that condition if the verb takes one. */
nk_call sample_call_if_match(nk_verb verb, const char *etag);
/* Makes the call, and fills in the second half of the scene. */
void play(scene *self);
/* Plays it, and checks the answer and the number of requests. */
void play_expecting(scene *self, nk_answer answer, size_t request_count);
/* Plays it, and checks that it succeeds with that text in its last request. */
void expect_last_signed_by(scene test, size_t request_count, const char *credential);
void clear_scene(scene *self);
