#include "support/proxy.h"

#include "support/wire.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_RULES = 8,
    MAX_REQUESTS = 32 * 1024,
};

typedef struct rule {
    step step;
    size_t occurrence;
    fault fault;
} rule;

typedef struct entry {
    request request;
    char *line; /* Holds the method and the target. */
    char *head;
    bool faulted, held, released;
    char body[1024];
    atomic_int status; /* The store's, or 0. */
} entry;

typedef struct connection {
    proxy *proxy;
    int socket;
    pthread_t thread;
    struct connection *next;
} connection;

struct proxy {
    fixture front;
    int store_port, listener;
    pthread_t acceptor;
    connection *connections; /* The acceptor's, until it has ended. */

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    rule rules[MAX_RULES];
    size_t rule_count;
    proxy_hook *hook;
    void *hook_context;
    fault_kind darkness;
    bool staging; /* A part has been sent since the last Create. */
    bool stopping;
    const char *_Atomic replaced, *_Atomic replacement; /* In the head of each reply. */
    atomic_size_t rate;
    entry log[MAX_REQUESTS];
    size_t count;
};

const char *canned_reply(int status, const char *headers, const char *body)
{
    /* The connection closes, since a reply to HEAD must not leave a body on it. */
    return text("HTTP/1.1 %d Canned\r\nConnection: close\r\n%sContent-Length: %zu\r\n\r\n%s",
                status, headers, strlen(body), body);
}

const char *canned_error(int status, const char *code)
{
    return canned_reply(
        status,
        text("x-amz-request-id: canned-id\r\nx-ms-request-id: canned-id\r\nx-ms-error-code: "
             "%s\r\nContent-Type: application/xml\r\n",
             code),
        text("<Error><Code>%s</Code><Message>Canned</Message></Error>", code));
}

bool has_header(const request *request, const char *name, const char *beginning)
{
    size_t length = strlen(name);
    for (const char *line = request->head; (line = strchr(line, '\n'));)
        if (strncasecmp(++line, name, length) == 0 && line[length] == ':') {
            const char *value = line + length + 1;
            return strncmp(value + strspn(value, " "), beginning, strlen(beginning)) == 0;
        }
    return false;
}

/* Serving */

static size_t count_step(const proxy *proxy, step step)
{
    for (size_t i = proxy->count; i-- > 0;)
        if (proxy->log[i].request.step == step)
            return proxy->log[i].request.occurrence;
    return 0;
}

/* NULL if the log is full. */
static entry *log_request(proxy *proxy, const message *message)
{
    char *line = strndup(message->head, strcspn(message->head, "\r")), *rest = line;
    const char *method = strsep(&rest, " "), *target = strsep(&rest, " ");
    if (!target || proxy->count == MAX_REQUESTS) {
        free(line);
        return NULL;
    }
    step step = step_of(method, target, message->body);
    if (step == STEP_CREATE || step == STEP_PART)
        proxy->staging = step == STEP_PART;
    if (step == STEP_CLAIM && proxy->staging)
        step = STEP_HEARTBEAT;
    entry *logged = &proxy->log[proxy->count];
    logged->line = line;
    logged->head = strdup(message->head);
    snprintf(logged->body, sizeof logged->body, "%.*s", (int)sizeof logged->body - 1,
             message->body ? message->body : "");
    logged->request = (request){.method = method,
                                .target = target,
                                .head = logged->head,
                                .body = logged->body,
                                .body_size = message->body_size,
                                .arrived_ms = clock_ms(),
                                .step = step,
                                .index = proxy->count,
                                .occurrence = count_step(proxy, step) + 1};
    proxy->count++;
    return logged;
}

/* Called with the lock, which it gives up around the hook. */
static fault choose_fault(proxy *proxy, const request *request)
{
    if (proxy->darkness != PASS)
        return (fault){.kind = proxy->darkness};
    for (const rule *rule = proxy->rules; rule < proxy->rules + proxy->rule_count; rule++)
        if (rule->step == request->step &&
            (rule->occurrence == EVERY || rule->occurrence == request->occurrence))
            return rule->fault;
    proxy_hook *hook = proxy->hook;
    void *context = proxy->hook_context;
    pthread_mutex_unlock(&proxy->lock);
    fault chosen = hook ? hook(proxy, request, context) : (fault){.kind = PASS};
    pthread_mutex_lock(&proxy->lock);
    return chosen;
}

static entry *admit(proxy *proxy, const message *message, fault *fault)
{
    pthread_mutex_lock(&proxy->lock);
    entry *logged = log_request(proxy, message);
    if (logged) {
        *fault = choose_fault(proxy, &logged->request);
        logged->faulted = fault->kind != PASS;
        logged->held = fault->kind == APPLY_LATE || fault->kind == HOLD_REQUEST;
        if (fault->afterwards != PASS)
            proxy->darkness = fault->afterwards;
    }
    pthread_mutex_unlock(&proxy->lock);
    return logged;
}

static void set_held(proxy *proxy, entry *logged, bool held)
{
    pthread_mutex_lock(&proxy->lock);
    logged->held = held;
    pthread_cond_broadcast(&proxy->changed);
    pthread_mutex_unlock(&proxy->lock);
}

/* False if the test ended first. */
static bool await_release(proxy *proxy, const entry *logged)
{
    pthread_mutex_lock(&proxy->lock);
    while (!logged->released && !proxy->stopping)
        pthread_cond_wait(&proxy->changed, &proxy->lock);
    bool released = logged->released;
    pthread_mutex_unlock(&proxy->lock);
    return released;
}

static bool apply(proxy *proxy, entry *logged, const message *request, message *reply)
{
    if (!wire_forward(proxy->store_port, request, reply))
        return false;
    logged->status = (int)strtol(reply->head + strcspn(reply->head, " "), NULL, 10);
    if (proxy->replaced)
        message_edit(reply, proxy->replaced, proxy->replacement);
    return true;
}

/* True if the client is to get the store's reply. Otherwise its connection is to close. */
static bool play(const connection *client, entry *logged, fault fault, const message *request,
                 message *reply)
{
    proxy *proxy = client->proxy;
    switch (fault.kind) {
    case PASS:
        return apply(proxy, logged, request, reply);
    case DROP_REQUEST:
        break;
    case DROP_REPLY:
        apply(proxy, logged, request, reply);
        break;
    case REPLACE_REPLY:
        apply(proxy, logged, request, reply);
        wire_send(client->socket, fault.reply);
        break;
    case PLAY_REPLY:
        wire_send(client->socket, fault.reply);
        break;
    case APPLY_LATE:
        shutdown(client->socket, SHUT_RDWR);
        if (await_release(proxy, logged))
            apply(proxy, logged, request, reply);
        break;
    case HOLD_REQUEST:
        return await_release(proxy, logged) && apply(proxy, logged, request, reply);
    case HOLD_REPLY:
        if (!apply(proxy, logged, request, reply))
            break;
        set_held(proxy, logged, true);
        return await_release(proxy, logged);
    case DAMAGE_BODY:
        request->body[request->body_size / 2] ^= 1;
        return apply(proxy, logged, request, reply);
    case STALL_BODY: {
        int server = wire_offer(proxy->store_port, request);
        set_held(proxy, logged, true);
        shutdown(client->socket, SHUT_RDWR);
        await_release(proxy, logged);
        wire_deliver(server, request, reply);
        break;
    }
    case SWALLOW:
        recv(client->socket, &(char){0}, 1, 0);
        break;
    }
    return false;
}

static bool serve_request(const connection *client)
{
    message request = {0}, reply = {0};
    fault fault = {.kind = PASS};
    entry *logged = wire_read_request(client->socket, &request, client->proxy->rate)
                        ? admit(client->proxy, &request, &fault)
                        : NULL;
    bool served = logged && play(client, logged, fault, &request, &reply) &&
                  wire_send_message(client->socket, &reply);
    if (logged)
        set_held(client->proxy, logged, false);
    message_clear(&request);
    message_clear(&reply);
    return served;
}

static void *serve_connection(void *argument)
{
    const connection *client = argument;
    while (serve_request(client))
        continue;
    shutdown(client->socket, SHUT_RDWR);
    return NULL;
}

static void *accept_connections(void *argument)
{
    proxy *proxy = argument;
    for (int socket; (socket = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        connection *client = malloc(sizeof *client);
        if (!client)
            abort();
        *client = (connection){.proxy = proxy, .socket = socket, .next = proxy->connections};
        proxy->connections = client;
        if (pthread_create(&client->thread, NULL, serve_connection, client) != 0)
            abort();
    }
    return NULL;
}

/* Starting and stopping */

static void stop(void *argument)
{
    proxy *proxy = argument;
    shutdown(proxy->listener, SHUT_RDWR);
    pthread_join(proxy->acceptor, NULL);
    close(proxy->listener);

    pthread_mutex_lock(&proxy->lock);
    proxy->stopping = true;
    pthread_cond_broadcast(&proxy->changed);
    pthread_mutex_unlock(&proxy->lock);
    while (proxy->connections) {
        connection *client = proxy->connections;
        proxy->connections = client->next;
        shutdown(client->socket, SHUT_RDWR);
        pthread_join(client->thread, NULL);
        close(client->socket);
        free(client);
    }
    for (size_t i = 0; i < proxy->count; i++) {
        free(proxy->log[i].line);
        free(proxy->log[i].head);
    }
}

proxy *proxy_start(const fixture *store)
{
    require(store->bucket);
    proxy *started = allocate(sizeof *started);
    started->front = *store;
    started->store_port = store->bucket->port;
    started->listener = wire_bind(&started->front.port);
    require(listen(started->listener, SOMAXCONN) == 0);
    pthread_mutex_init(&started->lock, NULL);
    pthread_cond_init(&started->changed, NULL);
    require(pthread_create(&started->acceptor, NULL, accept_connections, started) == 0);
    return defer(stop, started);
}

const fixture *through(const proxy *proxy)
{
    return &proxy->front;
}

/* Steering */

void proxy_on(proxy *proxy, step step, size_t occurrence, fault fault)
{
    require(proxy->rule_count < MAX_RULES);
    pthread_mutex_lock(&proxy->lock);
    proxy->rules[proxy->rule_count++] = (rule){step, occurrence, fault};
    pthread_mutex_unlock(&proxy->lock);
}

proxy *proxy_that_edits(const fixture *store, const char *old, const char *replacement)
{
    proxy *proxy = proxy_start(store);
    proxy->replacement = replacement;
    proxy->replaced = old;
    return proxy;
}

proxy *proxy_that_hides_server(const fixture *store)
{
    return proxy_that_edits(store, "\r\nServer:", "\r\nX-Server:");
}

proxy *proxy_on_slow_link(const fixture *store, size_t rate)
{
    proxy *proxy = proxy_start(store);
    proxy->rate = rate;
    int size = 32 * 1024; /* Or the kernel would take a whole body at once. */
    require(setsockopt(proxy->listener, SOL_SOCKET, SO_RCVBUF, &size, sizeof size) == 0);
    return proxy;
}

void proxy_set_hook(proxy *proxy, proxy_hook *hook, void *context)
{
    pthread_mutex_lock(&proxy->lock);
    proxy->hook = hook;
    proxy->hook_context = context;
    pthread_mutex_unlock(&proxy->lock);
}

size_t proxy_count_held(proxy *proxy)
{
    size_t count = 0;
    pthread_mutex_lock(&proxy->lock);
    for (size_t i = 0; i < proxy->count; i++)
        count += proxy->log[i].held;
    pthread_mutex_unlock(&proxy->lock);
    return count;
}

/* NULL is every step. */
static void release(proxy *proxy, const step *only)
{
    pthread_mutex_lock(&proxy->lock);
    for (size_t i = 0; i < proxy->count; i++)
        if (!only || proxy->log[i].request.step == *only)
            proxy->log[i].released |= proxy->log[i].held;
    pthread_cond_broadcast(&proxy->changed);
    for (size_t i = 0; i < proxy->count; i++)
        while (proxy->log[i].released && proxy->log[i].held)
            pthread_cond_wait(&proxy->changed, &proxy->lock);
    pthread_mutex_unlock(&proxy->lock);
}

void proxy_release(proxy *proxy)
{
    release(proxy, NULL);
}

void proxy_release_step(proxy *proxy, step step)
{
    release(proxy, &step);
}

void proxy_heal(proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
    proxy->darkness = PASS;
    proxy->rule_count = 0;
    proxy->hook = NULL;
    pthread_mutex_unlock(&proxy->lock);
    proxy_release(proxy);
}

/* The log */

size_t proxy_count(proxy *proxy, step step)
{
    pthread_mutex_lock(&proxy->lock);
    size_t count = count_step(proxy, step);
    pthread_mutex_unlock(&proxy->lock);
    return count;
}

size_t proxy_count_all(proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
    size_t count = proxy->count;
    pthread_mutex_unlock(&proxy->lock);
    return count;
}

size_t proxy_count_stored(proxy *proxy, step step)
{
    size_t count = 0;
    pthread_mutex_lock(&proxy->lock);
    for (size_t i = 0; i < proxy->count; i++)
        count += proxy->log[i].request.step == step && proxy->log[i].status / 100 == 2;
    pthread_mutex_unlock(&proxy->lock);
    return count;
}

size_t proxy_count_faults(proxy *proxy)
{
    size_t count = 0;
    pthread_mutex_lock(&proxy->lock);
    for (size_t i = 0; i < proxy->count; i++)
        count += proxy->log[i].faulted;
    pthread_mutex_unlock(&proxy->lock);
    return count;
}

const request *proxy_request(proxy *proxy, size_t index)
{
    require(index < proxy_count_all(proxy));
    return &proxy->log[index].request;
}

const request *proxy_find(proxy *proxy, step step, size_t occurrence)
{
    for (size_t i = 0;; i++) {
        const request *seen = proxy_request(proxy, i);
        if (seen->step == step && seen->occurrence == occurrence)
            return seen;
    }
}

const char *proxy_tally(proxy *proxy, size_t from)
{
    size_t counts[STEP_COUNT] = {0};
    for (size_t i = from; i < proxy_count_all(proxy); i++)
        counts[proxy->log[i].request.step]++;
    const char *tally = "";
    for (step step = 0; step < STEP_COUNT; step++)
        if (counts[step])
            tally = text("%s%s%s%s", tally, *tally ? ", " : "",
                         counts[step] > 1 ? text("%zu ", counts[step]) : "", step_name(step));
    return tally;
}

const char *proxy_steps(proxy *proxy)
{
    const char *steps = "";
    for (size_t i = 0; i < proxy_count_all(proxy); i++)
        steps = text("%s%s%s", steps, i ? ", " : "", step_name(proxy->log[i].request.step));
    return steps;
}

const char *proxy_report(proxy *proxy)
{
    const char *report = "";
    for (size_t i = 0; i < proxy_count_all(proxy); i++) {
        const entry *logged = &proxy->log[i];
        report = text("%s  %-13s %3d %s %.100s\n", report, step_name(logged->request.step),
                      logged->status, logged->request.method, logged->request.target);
    }
    return report;
}
