/* The job adds a transfer to the loop's libcurl handle, and sleeps until that finishes. It wakes
 * to see whether the transfer has stalled, to go on after a pause for the rate limit, and to have a
 * worker read a part of the body that is not in memory or in the page cache.
 *
 * What matters after a failure is whether the request may have arrived. It counts as sent from the
 * moment libcurl is ready to write it, and libcurl is never allowed to write it twice. */
#include "http/exchange.h"

#include "http/secrets.h"
#include "runtime/root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    CONNECT_TIMEOUT_MS = 10 * 1000,
    DEFAULT_STALL_LIMIT_MS = 30 * 1000,
    STALL_CHECKS_PER_LIMIT = 10,
    /* Several times the largest record, which lists 10,000 parts. */
    MAX_REPLY_SIZE = 16 * 1024 * 1024,
    MAX_HEADERS_SIZE = 64 * 1024,
    /* libcurl writes a body this small together with the headers, if it is given all at once. */
    MAX_SMALL_BODY_SIZE = 32 * 1024,
    /* Under a rate limit, transfers take turns this often, so that none looks idle to a server. */
    TURNS_PER_SECOND = 100,
};

static atomic_int highest_socket;

typedef struct transfer {
    nk_curl_handler base;
    nk_exchange *exchange;
    nk_job *job;
    CURLM *multi;   /* Set while the transfer is running. */
    uint64_t given; /* How much of the span libcurl has. */
    char *buffer;
    size_t buffered, taken;
    bool starved;           /* The buffer is a worker's. */
    size_t allowance;       /* Under a rate limit: bytes that are booked, and not yet given. */
    nk_millis paused_until; /* Until they are due. Otherwise 0. */
    int local_port, socket; /* The second is -1 until it has been looked for and found. */
    curl_off_t moved;       /* Bytes, when last looked at. */
    nk_millis moved_at;
    size_t headers_size;
    const char *excess;
    bool resent, headers_ended, fills_room, overflowed;
} transfer;

/* One allocation, where curl_slist_append would copy the line into two more. */
static bool add_line(nk_exchange *exchange, const char *name, char separator, const char *value)
{
    struct curl_slist *line = nk_resize(NULL, sizeof *line + strlen(name) + strlen(value) + 2);
    if (!line)
        return false;
    *line = (struct curl_slist){.data = (char *)(line + 1)};
    char *middle = stpcpy(line->data, name);
    *middle = separator;
    stpcpy(middle + 1, value);
    struct curl_slist **end = &exchange->headers;
    while (*end)
        end = &(*end)->next;
    *end = line;
    return true;
}

bool nk_exchange_add_header(nk_exchange *exchange, const char *name, const char *value)
{
    /* To libcurl, "name:" leaves a header out and "name;" sends it empty. */
    return add_line(exchange, name, *value ? ':' : ';', value);
}

nk_reason nk_exchange_reason(const nk_exchange *exchange, nk_reason if_distrusted)
{
    if (exchange->lacked_descriptors)
        return NK_REASON_OUT_OF_DESCRIPTORS;
    bool distrusted = exchange->result == CURLE_PEER_FAILED_VERIFICATION ||
                      exchange->result == CURLE_SSL_CACERT_BADFILE;
    return distrusted ? if_distrusted : NK_REASON_STORE_UNREACHABLE;
}

const char *nk_exchange_header(const nk_exchange *exchange, const char *name)
{
    struct curl_header *header;
    CURLHcode code = curl_easy_header(exchange->easy, name, 0, CURLH_HEADER, -1, &header);
    return code == CURLHE_OK ? header->value : NULL;
}

void nk_exchange_clear(nk_exchange *exchange)
{
    curl_easy_cleanup(exchange->easy);
    for (struct curl_slist *line = exchange->headers, *next; line; line = next) {
        next = line->next;
        nk_wipe(line->data);
        nk_free(line);
    }
    nk_text_clear(&exchange->url);
    nk_text_clear(&exchange->reply);
    *exchange = (nk_exchange){0};
}

/* libcurl's own would not say why it failed. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    int fd = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    ((nk_exchange *)context)->lacked_descriptors = fd < 0 && (errno == EMFILE || errno == ENFILE);
    for (int known = highest_socket; fd > known;)
        if (atomic_compare_exchange_weak(&highest_socket, &known, fd))
            break;
    return fd;
}

/* libcurl does not say why a lookup or the opening of a CA bundle failed, either. They need up to
 * three descriptors, so this tries for as many. */
static bool may_have_lacked_descriptors(CURLcode result)
{
    if (result != CURLE_COULDNT_RESOLVE_HOST && result != CURLE_COULDNT_RESOLVE_PROXY &&
        result != CURLE_SSL_CACERT_BADFILE)
        return false;
    int fds[3];
    size_t count = 0;
    while (count < NK_COUNT(fds) && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    bool lacks = count < NK_COUNT(fds);
    while (count > 0)
        close(fds[--count]);
    return lacks;
}

/* Runs between connecting and sending. libcurl silently repeats a request whose reused connection
 * died; the repeat's answer would hide that the first may have been applied. */
static int before_request(void *context, char *remote_ip, char *local_ip, int remote_port,
                          int local_port)
{
    transfer *self = context;
    self->local_port = local_port;
    self->resent = self->exchange->delivery != NK_HTTP_NOT_SENT;
    self->exchange->delivery = NK_HTTP_MAYBE_SENT;
    self->exchange->lacked_descriptors = false; /* Another of the host's addresses served. */
    return self->resent ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static size_t next_length(const transfer *self, size_t limit)
{
    return (size_t)NK_MIN(self->exchange->span.length - self->given, limit);
}

/* Reads what it can without waiting for a disk, which is all of a part that has just been hashed.
 */
static size_t read_ready(const transfer *self, char *out, size_t capacity)
{
    const nk_span *span = &self->exchange->span;
    return nk_bytes_read_ready(span->bytes, span->offset + self->given, out,
                               next_length(self, capacity));
}

static bool is_paced(const transfer *self)
{
    return self->exchange->pace && self->exchange->pace->rate;
}

/* How much of `wanted` may be sent now. */
static size_t allowed(transfer *self, size_t wanted)
{
    if (!is_paced(self))
        return wanted;
    nk_pace *pace = self->exchange->pace;
    if (self->allowance == 0) {
        self->allowance =
            next_length(self, (size_t)NK_MIN(wanted, pace->rate / TURNS_PER_SECOND + 1));
        nk_millis now = nk_loop_now(nk_job_loop(self->job));
        nk_millis wait = nk_pace_book(pace, now, self->allowance);
        self->paused_until = wait ? now + wait : 0;
    }
    return self->paused_until ? 0 : NK_MIN(wanted, self->allowance);
}

static size_t give_body(char *out, size_t size, size_t count, void *context)
{
    transfer *self = context;
    if (self->given == self->exchange->span.length)
        return 0;
    size_t room = allowed(self, size * count);
    size_t length = NK_MIN(room, self->buffered - self->taken);
    if (length > 0) {
        memcpy(out, self->buffer + self->taken, length);
        self->taken += length;
    } else if (room > 0 && !self->starved) {
        length = read_ready(self, out, room);
        self->starved = length == 0;
    }
    self->given += length;
    self->allowance -= NK_MIN(length, self->allowance);
    if (length > 0)
        return length;
    nk_wake(self->job);
    return CURL_READFUNC_PAUSE;
}

static bool has_buffer(transfer *self)
{
    if (!self->buffer) /* No later chunk is longer. */
        self->buffer = nk_resize(NULL, next_length(self, NK_CHUNK_SIZE));
    return self->buffer != NULL;
}

/* Returns what makes libcurl end the transfer. */
static size_t cut_off(transfer *self, const char *excess)
{
    long status = 0;
    curl_easy_getinfo(self->exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    self->exchange->oversized = status / 100 == 2;
    self->excess = excess;
    return 0;
}

/* A server that refuses a body may close the connection without saying so, as MinIO does. So may a
 * proxy of plain HTTP after any reply, as tinyproxy does. The next request would be lost on it, and
 * left in doubt. */
static bool may_close_silently(const nk_exchange *exchange, long status)
{
    if (status >= 400 && (exchange->text || exchange->span.bytes))
        return true;
    return nk_starts_with(nk_text_string(&exchange->url), "http:") &&
           nk_exchange_header(exchange, "via") && !nk_exchange_header(exchange, "connection");
}

/* libcurl calls a reply whole even if the connection ended in the middle of its headers. */
static size_t note_header(char *line, size_t size, size_t count, void *context)
{
    transfer *self = context;
    self->headers_size += size * count;
    if (self->headers_size > MAX_HEADERS_SIZE)
        return cut_off(self, "the reply's headers are larger than 64 KiB");
    long status = 0;
    curl_easy_getinfo(self->exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    self->headers_ended |= status >= 200 && (line[0] == '\r' || line[0] == '\n');
    if (self->headers_ended && may_close_silently(self->exchange, status))
        curl_easy_setopt(self->exchange->easy, CURLOPT_FORBID_REUSE, 1L);
    self->fills_room = self->headers_ended && self->exchange->room.bytes && status / 100 == 2 &&
                       nk_exchange_header(self->exchange, "etag");
    return size * count;
}

static size_t fill_room(transfer *self, const char *data, size_t length)
{
    nk_room *room = &self->exchange->room;
    size_t fitting = NK_MIN(length, room->size - room->filled);
    memcpy(room->bytes + room->filled, data, fitting);
    room->filled += fitting;
    self->overflowed = fitting < length;
    return fitting;
}

static size_t take_reply(char *data, size_t size, size_t count, void *context)
{
    transfer *self = context;
    if (self->fills_room)
        return fill_room(self, data, size * count);
    nk_text *reply = &self->exchange->reply;
    if (reply->length + size * count > MAX_REPLY_SIZE)
        return cut_off(self, "the reply is larger than 16 MiB");
    nk_text_add_bytes(reply, data, size * count);
    return reply->failed ? 0 : size * count;
}

static void stop_transfer(transfer *self)
{
    if (self->multi) {
        curl_multi_remove_handle(self->multi, self->exchange->easy);
        /* The exchange may outlive the loop. */
        curl_easy_setopt(self->exchange->easy, CURLOPT_SHARE, NULL);
    }
    self->multi = NULL;
    self->exchange->cut_short = self->given < self->exchange->span.length;
}

static void on_finished(nk_curl_handler *base, CURLcode result)
{
    transfer *self = NK_CONTAINER(base, transfer, base);
    nk_exchange *exchange = self->exchange;
    stop_transfer(self);
    result = self->overflowed ? CURLE_OK : result;
    exchange->result = result == CURLE_OK && !self->headers_ended ? CURLE_PARTIAL_FILE : result;
    exchange->lacked_descriptors |= may_have_lacked_descriptors(result);
    if (exchange->result == CURLE_OK) {
        exchange->delivery = NK_HTTP_ANSWERED;
        curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &exchange->status);
    } else if (exchange->lacked_descriptors) {
        snprintf(exchange->failure, sizeof exchange->failure, "too many files are open");
    } else if (self->excess) {
        snprintf(exchange->failure, sizeof exchange->failure, "%s", self->excess);
    } else if (self->resent || result == CURLE_SEND_FAIL_REWIND || result == CURLE_OK) {
        snprintf(exchange->failure, sizeof exchange->failure, "the connection was lost");
    } else if (nk_starts_with(exchange->failure, "Unsupported proxy")) {
        /* libcurl goes on to quote the proxy's URL, password and all. */
        snprintf(exchange->failure, sizeof exchange->failure,
                 "the proxy in the environment is not like http://[user:password@]host:port");
    } else if (!exchange->failure[0]) {
        snprintf(exchange->failure, sizeof exchange->failure, "%s", curl_easy_strerror(result));
    }
    nk_wake(self->job);
}

/* Only the options that copy a string can fail, and then only for lack of memory. */
static bool set_request(transfer *self)
{
    nk_exchange *exchange = self->exchange;
    CURL *easy = exchange->easy;
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)nk_same(exchange->method, "HEAD"));
    uint64_t length = exchange->span.length;
    if (exchange->text) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, exchange->text);
    } else if (length > 0 && length <= MAX_SMALL_BODY_SIZE && !is_paced(self) && has_buffer(self) &&
               read_ready(self, self->buffer, MAX_SMALL_BODY_SIZE) == length) {
        self->given = length;
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, self->buffer);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)length);
    } else if (exchange->span.bytes) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)length);
        curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)NK_MIN(length, NK_CHUNK_SIZE));
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
        curl_easy_setopt(easy, CURLOPT_READDATA, self);
    }
    /* The empty ones keep libcurl from adding its own. */
    bool has_headers =
        add_line(exchange, "Expect", ':', exchange->asks_first ? "100-continue" : "") &&
        add_line(exchange, "Accept", ':', "") && add_line(exchange, "Content-Type", ':', "") &&
        add_line(exchange, "User-Agent", ':', "nk/" NK_VERSION);
    /* On a write, a store would keep this header with the object. */
    if (!exchange->text && !exchange->span.bytes)
        has_headers = has_headers && add_line(exchange, "Cache-Control", ':', "no-cache");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, (long)!exchange->as_stored);
    const char *encoding = exchange->takes_gzip ? "gzip" : "identity";
    return has_headers && !exchange->url.failed &&
           curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, encoding) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_URL, exchange->url.data) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, exchange->method) == CURLE_OK;
}

static bool set_route(const nk_exchange *exchange)
{
    CURL *easy = exchange->easy;
    const nk_route *route = &exchange->route;
    char *system_bundle = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &system_bundle);
    /* A directory of authorities would widen a bundle's trust, and turns libcurl's cache off. */
    if (route->ca_bundle || system_bundle)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    if (route->ca_bundle &&
        (curl_easy_setopt(easy, CURLOPT_CAINFO, route->ca_bundle) != CURLE_OK ||
         curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, route->ca_bundle) == CURLE_OUT_OF_MEMORY))
        return false;
    return curl_easy_setopt(easy, CURLOPT_PROXY, route->proxy) != CURLE_OUT_OF_MEMORY;
}

static void set_behaviour(transfer *self)
{
    CURL *easy = self->exchange->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, &self->base);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->exchange->failure);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, self->exchange);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, self);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, note_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
    if (self->exchange->room.size >= NK_CHUNK_SIZE)
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)NK_CHUNK_SIZE);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    nk_duration limit = self->exchange->connect_limit;
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)(limit ? limit : CONNECT_TIMEOUT_MS));
    /* Without this, removing a transfer waits for its name lookup, and the loop with it. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
}

static nk_duration check_interval(const nk_exchange *exchange)
{
    return NK_MAX(exchange->stall_limit / STALL_CHECKS_PER_LIMIT, 1);
}

static bool has_local_port(int fd, int port)
{
    struct sockaddr_in6 address = {0}; /* IPv4 has its port in the same place. */
    socklen_t size = sizeof address;
    return getsockname(fd, (struct sockaddr *)&address, &size) == 0 &&
           (address.sin6_family == AF_INET || address.sin6_family == AF_INET6) &&
           ntohs(address.sin6_port) == port;
}

/* Bytes that libcurl counts as sent, and that the other end has yet to take. On a slow link they
 * can be minutes' worth. libcurl does not name the socket of a transfer that is under way. */
static int bytes_in_socket(transfer *self)
{
    for (int fd = highest_socket; self->local_port && self->socket < 0 && fd >= 0; fd--)
        if (has_local_port(fd, self->local_port))
            self->socket = fd;
    int count = 0;
    return ioctl(self->socket, SIOCOUTQ, &count) == 0 ? count : 0;
}

/* libcurl's own check is of an average speed, and would end a slow Complete, whose store sends a
 * space every few seconds to show that it is still at work. */
static void end_if_stalled(transfer *self)
{
    nk_exchange *exchange = self->exchange;
    nk_millis now = nk_loop_now(nk_job_loop(self->job));
    if (now - self->moved_at < check_interval(exchange))
        return;
    curl_off_t sent = 0;
    curl_easy_getinfo(exchange->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    int unsent = bytes_in_socket(self);
    size_t received = exchange->reply.length + exchange->room.filled;
    curl_off_t moved = sent - unsent + (curl_off_t)received + self->headers_ended;
    if (moved != self->moved) {
        self->moved = moved;
        self->moved_at = now;
    } else if (now - self->moved_at >= exchange->stall_limit) {
        bool may_be_buffered = self->given > MAX_SMALL_BODY_SIZE &&
                               self->given == exchange->span.length && unsent == 0;
        snprintf(exchange->failure, sizeof exchange->failure, "no byte moved for %lld ms%s",
                 (long long)exchange->stall_limit,
                 may_be_buffered
                     ? " after the whole body was taken; if a proxy takes it faster than it "
                       "passes it on, raise the request timeout"
                     : "");
        on_finished(&self->base, CURLE_OPERATION_TIMEDOUT);
    }
}

static nk_step start, pump, loaded, go_on, interrupted, stop;

static nk_error *load(nk_job *job, void *state)
{
    transfer *self = state;
    const nk_span *span = &self->exchange->span;
    if (!has_buffer(self))
        return nk_no_memory();
    return nk_bytes_read(span->bytes, span->offset + self->given, self->buffer,
                         next_length(self, NK_CHUNK_SIZE));
}

static nk_next start(nk_job *job, void *state)
{
    transfer *self = state;
    self->job = job;
    if (!self->exchange->stall_limit)
        self->exchange->stall_limit = DEFAULT_STALL_LIMIT_MS;
    self->moved_at = nk_loop_now(nk_job_loop(job));
    self->exchange->easy = curl_easy_init();
    if (!self->exchange->easy || !set_request(self) || !set_route(self->exchange))
        return nk_fail(job, nk_no_memory());
    set_behaviour(self);
    CURLM *multi = nk_system_multi(nk_job_loop(job));
    if (curl_multi_add_handle(multi, self->exchange->easy) != CURLM_OK)
        return nk_fail(job, nk_no_memory());
    self->multi = multi;
    curl_easy_setopt(self->exchange->easy, CURLOPT_SHARE, nk_system_tls_sessions(nk_job_loop(job)));
    return pump(job, state);
}

static nk_next pump(nk_job *job, void *state)
{
    transfer *self = state;
    if (self->multi && !self->paused_until)
        end_if_stalled(self);
    if (!self->multi) {
        bool no_memory =
            self->exchange->reply.failed || self->exchange->result == CURLE_OUT_OF_MEMORY;
        return no_memory ? nk_fail(job, nk_no_memory()) : nk_done(job);
    }
    nk_catch(job, interrupted);
    if (self->starved)
        return nk_shared_work(job, load, loaded);
    if (!self->paused_until)
        return nk_sleep(job, check_interval(self->exchange), pump);
    nk_millis wait = self->paused_until - nk_loop_now(nk_job_loop(job));
    return nk_sleep(job, NK_MAX(wait, 0), wait > 0 ? pump : go_on);
}

static nk_next loaded(nk_job *job, void *state)
{
    transfer *self = state;
    self->buffered = next_length(self, NK_CHUNK_SIZE);
    self->taken = 0;
    self->starved = false;
    return self->paused_until ? pump(job, self) : go_on(job, self);
}

/* Waiting for the source or for the rate limit is no fault of the connection. */
static nk_next go_on(nk_job *job, void *state)
{
    transfer *self = state;
    self->paused_until = 0;
    self->moved_at = nk_loop_now(nk_job_loop(job));
    if (self->multi)
        curl_easy_pause(self->exchange->easy, CURLPAUSE_CONT);
    return pump(job, state);
}

static nk_next interrupted(nk_job *job, void *state)
{
    transfer *self = state;
    const nk_exchange *exchange = self->exchange;
    bool sent_whole =
        exchange->delivery == NK_HTTP_MAYBE_SENT && self->given == exchange->span.length;
    if (nk_cancelled(job) && self->multi && sent_whole && exchange->linger > 0) {
        nk_shield(job);
        return nk_sleep(job, exchange->linger, stop);
    }
    stop_transfer(self);
    return nk_fail(job, nk_take_error(job));
}

static nk_next stop(nk_job *job, void *state)
{
    stop_transfer(state);
    return nk_done(job);
}

static void drop_transfer(void *state)
{
    transfer *self = state;
    stop_transfer(self);
    nk_free(self->buffer);
}

nk_job *nk_exchange_job(nk_exchange *exchange)
{
    transfer self = {.base.finished = on_finished, .exchange = exchange, .socket = -1};
    return nk_job_copy(start, &self, sizeof self, drop_transfer);
}
