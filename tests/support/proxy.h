/* An HTTP proxy in front of a server, which logs each request and plays faults on it. It runs
 * on threads of the test's own process. Give each client a proxy of its own. */
#pragma once

#include "support/fixture.h"
#include "support/step.h"

typedef enum fault_kind {
    PASS,
    DROP_REQUEST,  /* The connection closes, and the store hears nothing. */
    DROP_REPLY,    /* The store applies it, and the connection closes. */
    REPLACE_REPLY, /* The store applies it, and the client gets the canned reply. */
    PLAY_REPLY,    /* The store hears nothing, and the client gets the canned reply. */
    APPLY_LATE,    /* The connection closes, and the store gets the request on release. */
    HOLD_REQUEST,  /* The store gets it on release, even if the client has gone by then. */
    HOLD_REPLY,    /* The store applies it, and the client gets the reply on release. */
    SWALLOW,       /* The store hears nothing, and nor does the client. */
    DAMAGE_BODY,   /* The store gets it with a bit of its body flipped. */
    STALL_BODY, /* The store starts on it, the connection closes, and the body comes on release. */
} fault_kind;

typedef struct fault {
    fault_kind kind;
    const char *reply; /* From canned_reply or canned_error. */
    /* Unless it is PASS, what happens to every later request: the store goes dark. */
    fault_kind afterwards;
} fault;

/* A whole HTTP reply. Each of the `headers` ends in CRLF. */
const char *canned_reply(int status, const char *headers, const char *body);
/* One with an error code, as S3 and as Azure give it. */
const char *canned_error(int status, const char *code);

typedef struct request {
    const char *method, *target;
    const char *head; /* All of it, with the headers. */
    const char *body; /* Its first KiB or so. */
    size_t body_size;
    int64_t arrived_ms; /* By clock_ms. */
    step step;
    size_t index;      /* In the log, from 0. */
    size_t occurrence; /* Among the requests of its step, from 1. */
} request;

/* Whether it has that header, with a value that begins so. Safe in a hook. */
bool has_header(const request *request, const char *name, const char *beginning);

typedef struct proxy proxy;

/* Runs on the connection's thread, so it may not check or allocate. It may call proxy_release. */
typedef fault proxy_hook(proxy *proxy, const request *request, void *context);

proxy *proxy_start(const fixture *store);
/* Its clients cannot tell which store they reach, and so allow for the quirks of any. */
proxy *proxy_that_hides_server(const fixture *store);
/* It replaces the first `old` in the head of each of the store's replies. */
proxy *proxy_that_edits(const fixture *store, const char *old, const char *replacement);
/* It takes that many bytes a second on each connection. */
proxy *proxy_on_slow_link(const fixture *store, size_t rate);
/* The same store, for a client that is to reach it through the proxy. */
const fixture *through(const proxy *proxy);

enum {
    EVERY = 0
};
/* Plays a fault on one occurrence of a step, or on EVERY one. The first rule that fits wins. */
void proxy_on(proxy *proxy, step step, size_t occurrence, fault fault);
/* Decides for the requests that no rule fits. */
void proxy_set_hook(proxy *proxy, proxy_hook *hook, void *context);
/* How many requests, or replies, are being kept back. */
size_t proxy_count_held(proxy *proxy);
/* Lets go of all that is kept back now, and waits until the store has answered it. */
void proxy_release(proxy *proxy);
void proxy_release_step(proxy *proxy, step step);
/* Ends the darkness, forgets the rules and the hook, and releases. */
void proxy_heal(proxy *proxy);

size_t proxy_count(proxy *proxy, step step);
/* Of those, how many the store has answered with a success. */
size_t proxy_count_stored(proxy *proxy, step step);
size_t proxy_count_all(proxy *proxy);
size_t proxy_count_faults(proxy *proxy);
const request *proxy_request(proxy *proxy, size_t index);
const request *proxy_find(proxy *proxy, step step, size_t occurrence);
/* The requests from that index on, whatever their order, such as "2 probe, create". */
const char *proxy_tally(proxy *proxy, size_t from);
/* The steps so far, such as "read record, head". */
const char *proxy_steps(proxy *proxy);
/* Each request with its fate, for the message of a failed check. */
const char *proxy_report(proxy *proxy);
