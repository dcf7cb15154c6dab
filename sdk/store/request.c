#include "store/request.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/root.h"

enum {
    MAX_ATTEMPTS = 8,
    /* A store that has never been reached is more often a wrong address than an outage. */
    MAX_ATTEMPTS_UNREACHED = 3,
    FIRST_DELAY_MS = 100,
    MAX_DELAY_MS = 4000,
    /* A throttled request that is worth waiting for has more attempts, and they cost nothing. Their
     * pauses are short, and grow by squares, since it is the throttle that keeps the load down. */
    MAX_THROTTLED_ATTEMPTS = 64,
    FIRST_THROTTLED_DELAY_MS = 4,
    SERVED_FOR_MS = 10 * 1000,
    MAX_RETRY_AFTER_MS = 60 * 1000,
    /* The budget: 500 retries in a row, and then one for every 5 answers. Without it, a client with
     * many operations would multiply its load on a store that is already failing. */
    RETRY_COST = 5,
    MAX_RETRY_DEBT = 500 * RETRY_COST,
};

bool nk_request_failed(const nk_store_request *request)
{
    return nk_answer_to(request) == NK_TRANSIENT || nk_answer_to(request) == NK_REFUSED;
}

bool nk_take_retry(const nk_store_request *request)
{
    nk_traffic *traffic = request->store->traffic;
    unsigned usual = request->worth_waiting ? MAX_THROTTLED_ATTEMPTS
                     : traffic->reached     ? MAX_ATTEMPTS
                                            : MAX_ATTEMPTS_UNREACHED;
    unsigned cost = request->worth_waiting ? 0 : RETRY_COST;
    if (request->attempts >= (traffic->max_attempts ? traffic->max_attempts : usual) ||
        traffic->retry_debt + cost > MAX_RETRY_DEBT || request->starved)
        return false;
    traffic->retry_debt += cost;
    traffic->monitor.retries++;
    return true;
}

nk_millis nk_request_retry_after(const nk_store_request *request)
{
    return NK_MIN(request->call.reply.retry_after, MAX_RETRY_AFTER_MS);
}

nk_next nk_back_off(nk_job *job, const nk_store_request *request, nk_step *then)
{
    nk_millis attempts = NK_MIN(request->attempts, MAX_THROTTLED_ATTEMPTS);
    nk_millis delay = request->worth_waiting
                          ? FIRST_THROTTLED_DELAY_MS * attempts * attempts
                          : (nk_millis)FIRST_DELAY_MS << NK_MIN(attempts - 1, 16);
    delay = nk_loop_jitter(nk_job_loop(job), NK_MIN(delay, MAX_DELAY_MS));
    return nk_sleep(job, delay + nk_request_retry_after(request), then);
}

nk_error *nk_request_take_error(nk_store_request *request)
{
    nk_error *error = nk_error_move(&request->call.reply.error);
    nk_error_set_phase(error, nk_verb_name(request->call.verb), request->attempts);
    return error;
}

static void count_and_log(const nk_job *job, const nk_store_request *request)
{
    static const char *const answers[] = {
        [NK_TRANSIENT] = "unanswered",
        [NK_REFUSED] = "refused",
        [NK_OK] = "ok",
        [NK_MISSING] = "missing",
        [NK_CONDITION_FAILED] = "condition_failed",
        [NK_BAD_PART] = "bad_part",
        [NK_DEAD] = "dead",
        [NK_EXPIRED] = "expired",
    };
    nk_monitor *monitor = &request->store->traffic->monitor;
    const nk_call *call = &request->call;
    const nk_reply *reply = &call->reply;
    bool is_part = call->verb == NK_SEND_PART;
    monitor->requests++;
    monitor->abort_attempts += call->verb == NK_ABORT;
    if ((is_part || call->verb == NK_PUT) && reply->answer == NK_OK)
        monitor->bytes_sent += is_part ? call->send_part.span.length : call->put.span.length;
    nk_event event = {
        NK_EVENT_REQUEST,
        .key = nk_job_topic(job),
        .step = nk_verb_name(call->verb),
        .name = call->name,
        .part = is_part ? call->send_part.number : 0,
        .attempt = request->attempts,
        .outcome = reply->error ? nk_error_reason(reply->error) : answers[reply->answer],
        .status = reply->status,
        .duration = nk_loop_now(nk_job_loop(job)) - request->sent_at,
        .request_id = reply->request_id[0] ? reply->request_id : NULL,
        .error = reply->error,
    };
    nk_monitor_log(monitor, &event);
}

/* A proxy may repeat a write, and get "not now" for the second copy because the first was stored.
 */
static bool leaves_doubt(const nk_call *call)
{
    if ((call->verb == NK_SWAP || call->verb == NK_PUT) && call->reply.answer == NK_TRANSIENT)
        return call->reply.fate != NK_NOT_SENT;
    return call->reply.fate == NK_IN_DOUBT;
}

static void note_attempt(const nk_job *job, nk_store_request *request)
{
    nk_traffic *traffic = request->store->traffic;
    nk_millis now = nk_loop_now(nk_job_loop(job));
    nk_millis *served_until = &traffic->served_until[request->call.verb];
    count_and_log(job, request);
    request->in_doubt |= leaves_doubt(&request->call);
    request->worth_waiting = request->call.reply.throttled && now < *served_until;
    traffic->reached |= request->call.reply.fate != NK_NOT_SENT;
    if (nk_answer_to(request) == NK_TRANSIENT)
        return;
    *served_until = now + SERVED_FOR_MS;
    if (traffic->retry_debt > 0)
        traffic->retry_debt--;
}

typedef struct sending {
    nk_store_request *request;
    nk_turn turn;
} sending;

static nk_step keep_pace, await_turn, attempt, attempted, interrupted;

/* Commits and cleanup go first, since they end work that has already cost the store something. */
static bool is_urgent(const nk_job *job, nk_verb verb)
{
    return verb == NK_COMPLETE || verb == NK_ABORT || nk_job_must_finish(job);
}

/* All callers of an Abort have first made sure that nobody will complete the upload, but for a
 * retire, which asks whether the store `cannot_abort`. */
static nk_next skip_needless(nk_job *job, void *state)
{
    nk_store_request *request = ((sending *)state)->request;
    if (request->call.verb != NK_ABORT || !request->store->can.cannot_abort)
        return keep_pace(job, state);
    request->call.reply = (nk_reply){NK_OK, .fate = NK_SETTLED};
    return nk_done(job);
}

/* What goes to a server is paced as it is sent, since a burst would fill the link. */
static nk_next keep_pace(nk_job *job, void *state)
{
    const nk_store_request *request = ((sending *)state)->request;
    const nk_call *call = &request->call;
    uint64_t bytes = call->verb == NK_READ_RANGE ? call->range.length : 0;
    if (call->verb == NK_SEND_PART && request->store->can.is_near)
        bytes = call->send_part.span.length;
    nk_millis now = nk_loop_now(nk_job_loop(job));
    nk_millis wait = bytes ? nk_pace_book(&request->store->traffic->pace, now, bytes) : 0;
    return wait ? nk_sleep(job, wait, await_turn) : await_turn(job, state);
}

static nk_next await_turn(nk_job *job, void *state)
{
    sending *self = state;
    const nk_store_request *request = self->request;
    nk_turn_begin(&self->turn, &request->store->traffic->throttle, job,
                  is_urgent(job, request->call.verb));
    return self->turn.state == NK_TURN_WAITING ? nk_sleep(job, NK_FOREVER, attempt)
                                               : attempt(job, self);
}

static nk_next starve(nk_job *job, nk_store_request *request)
{
    nk_error *error = nk_errorf(NK_REASON_STORE_UNREACHABLE,
                                "%s has asked for fewer requests, and now answers none at all",
                                request->store->label);
    if (nk_error_is(error, NK_REASON_OUT_OF_MEMORY))
        return nk_fail(job, error);
    request->call.reply = (nk_reply){NK_TRANSIENT, NK_NOT_SENT, .error = error};
    request->starved = true;
    return request->once ? nk_done(job) : nk_fail(job, nk_request_take_error(request));
}

static nk_next attempt(nk_job *job, void *state)
{
    sending *self = state;
    nk_store_request *request = self->request;
    nk_request_clear(request);
    request->attempts++;
    if (self->turn.state == NK_TURN_DENIED)
        return starve(job, request);
    request->sent_at = nk_loop_now(nk_job_loop(job));
    nk_catch(job, interrupted);
    return nk_run(job, request->store->kind->call(request->store, &request->call), attempted);
}

static nk_next attempted(nk_job *job, void *state)
{
    sending *self = state;
    nk_store_request *request = self->request;
    const nk_reply *reply = nk_reply_to(request);
    nk_turn_end(&self->turn, reply->answer != NK_TRANSIENT ? NK_TURN_ANSWERED
                             : reply->throttled            ? NK_TURN_THROTTLED
                                                           : NK_TURN_FAILED);
    note_attempt(job, request);
    if (request->once || !nk_request_failed(request))
        return nk_done(job);
    if (reply->answer == NK_TRANSIENT && nk_take_retry(request))
        return nk_back_off(job, request, await_turn);
    return nk_fail(job, nk_request_take_error(request));
}

static nk_next interrupted(nk_job *job, void *state)
{
    note_attempt(job, ((sending *)state)->request);
    return nk_fail(job, nk_take_error(job));
}

static void drop_sending(void *state)
{
    nk_turn_end(&((sending *)state)->turn, NK_TURN_UNUSED);
}

static nk_job *new_sending(nk_store_request *request)
{
    return nk_job_copy(skip_needless, &(sending){.request = request}, sizeof(sending),
                       drop_sending);
}

nk_next nk_send(nk_job *job, nk_store_request *request, nk_store *store, nk_call call,
                nk_step *then)
{
    nk_request_clear(request);
    *request = (nk_store_request){store, .call = call};
    return nk_run(job, new_sending(request), then);
}

nk_next nk_send_once(nk_job *job, nk_store_request *request, nk_store *store, nk_call call,
                     unsigned attempt_number, nk_step *then)
{
    nk_request_clear(request);
    *request = (nk_store_request){store, call, .once = true, .attempts = attempt_number - 1};
    return nk_run(job, new_sending(request), then);
}
