/* The way from a node to the store and back, and all that can go wrong on it. */
#include "simulation/node.h"

#include "base/memory.h"
#include "runtime/root.h"
#include "simulation/properties.h"

#include <nk/s3.h>
#include <stdlib.h>

enum {
    PART_LINGER_MS = 5 * 1000 /* As in the S3 store. */
};

typedef struct flight {
    node *sender;
    nk_call *call;
    nk_job *job; /* NULL once nobody waits. */
    model_request request;
    model_response response;
    network_fault fault;
    bool answered, served;
} flight;

static world *world_of(const flight *self)
{
    return self->sender->world;
}

static void trace_flight(const flight *self, const char *event)
{
    const model_request *request = &self->request;
    TRACE(world_of(self), "n%u %s %.14s %s%s%.0u: %s", self->sender->number,
          nk_verb_name(request->verb), request->name ? request->name : "",
          request->upload_id ? request->upload_id : "", request->part_number ? " #" : "",
          request->part_number, event);
}

/* The store's side */

static sim_action arrive, serve;

static nk_millis longest_wait(const flight *self, bool slowly, sim_action *action)
{
    world *home = world_of(self);
    if (!slowly)
        return home->weather.latency;
    if (!home->weather.stall || self->request.verb != NK_COMPLETE)
        return home->weather.long_delay * (1 + roll(home, 3));
    if (action == serve)
        return LONGEST_SERVICE;
    return chance(home, 50) ? SIGNATURE_LIFE : home->weather.stall;
}

static void after(flight *self, bool slowly, sim_action *action)
{
    world *home = world_of(self);
    nk_millis wait = 1 + roll(home, (uint64_t)longest_wait(self, slowly, action));
    sim_after(&home->sim, wait, action, self);
}

static void hear(void *context)
{
    flight *self = context;
    self->answered = true;
    if (!self->job)
        return;
    if (self->response.fate == NK_SETTLED && world_of(self)->store->quirks->is_known_not_to_revive)
        self->sender->store.can.may_revive = false;
    properties_note_heard(world_of(self), &self->request, &self->response);
    nk_wake(self->job);
    node_wake(self->sender);
}

static void fail_with(flight *self, nk_answer answer, nk_fate fate, nk_reason reason)
{
    self->response = (model_response){answer, fate, .reason = reason};
    after(self, false, hear);
}

static void time_out(flight *self)
{
    fail_with(self, NK_TRANSIENT, NK_IN_DOUBT, NK_REASON_STORE_UNREACHABLE);
}

static bool is_cut_short(const flight *self)
{
    const model_request *request = &self->request;
    return world_of(self)->store->quirks->hangup_loses_parts && request->verb == NK_COMPLETE &&
           request->admitted && !request->expired && !self->job && !self->served &&
           chance(world_of(self), 60);
}

static void consume(void *home)
{
    world_consume(home);
}

static model_response take_effect(flight *self)
{
    world *home = world_of(self);
    if (self->request.verb != NK_READ && chance(home, home->weather.meddling_percent))
        world_meddle(home);
    home->store->now = store_time(home);
    if (is_cut_short(self)) {
        trace_flight(self, "the client has hung up, and the parts are lost");
        model_lose_parts(model_find_upload(home->store, self->request.upload_id), chance(home, 30));
    }
    model_response response = model_serve(home->store, &self->request);
    trace_flight(self, model_answer_name(response.answer));
    properties_note_served(home, &self->request, self->fault == ECHO && self->served);
    self->served = true;
    if (self->request.verb == NK_COMPLETE && chance(home, home->weather.consuming_percent))
        sim_after(&home->sim, roll(home, 4 * (uint64_t)home->weather.latency), consume, home);
    return response;
}

static void serve(void *context)
{
    flight *self = context;
    bool first = !self->served;
    model_response response = take_effect(self);
    if (self->fault == ARRIVE_LATE || self->fault == FINISH_LATE || (self->fault == ECHO && !first))
        return;
    if (self->fault == LOSE_REPLY) {
        time_out(self);
    } else if (self->fault == REPEAT && first) {
        after(self, false, arrive);
    } else if (self->fault != WITHHOLD_REPLY) {
        self->response = response;
        after(self, self->fault == DELAY_REPLY, hear);
        /* A definite refusal promises that the request will never have an effect. */
        if (self->fault == ECHO && response.answer == NK_OK)
            after(self, true, arrive);
    }
}

static void arrive(void *context)
{
    flight *self = context;
    model *store = world_of(self)->store;
    store->now = store_time(world_of(self));
    model_admit(store, &self->request);
    after(self, self->fault == DELAY_SERVICE || self->fault == FINISH_LATE, serve);
}

static bool writes(nk_verb verb)
{
    return verb == NK_SWAP || verb == NK_CREATE || verb == NK_SEND_PART || verb == NK_COMPLETE ||
           verb == NK_SPOIL || verb == NK_ABORT || verb == NK_PUT;
}

static network_fault choose_fault(const flight *self)
{
    world *home = world_of(self);
    EXPECT(home, !self->sender->only_looks || !writes(self->request.verb),
           "n%u was only to look, and writes", self->sender->number);
    if (self->sender->read_only && writes(self->request.verb))
        return DENY;
    if (self->sender->dark_until > home->sim.now)
        return chance(home, 70) ? LOSE_REQUEST : ARRIVE_LATE;
    if (home->weather.script)
        return home->weather.script(home, &self->request);
    if (!chance(home, home->weather.fault_percent))
        return DELIVER;
    network_fault fault = (network_fault)roll(home, FAULT_COUNT);
    return home->weather.faults & 1U << fault ? fault : DELIVER;
}

/* docs/protocol.md assumes that nothing on the way repeats these. */
static bool is_ruled_out(const flight *self, network_fault fault)
{
    const quirks *store = world_of(self)->store->quirks;
    if (self->request.verb == NK_SEND_PART)
        return fault == ECHO && (store->revives_completed || store->stages_blocks);
    if (self->request.verb == NK_COMPLETE && store->stages_blocks)
        return fault == REPEAT || fault == ECHO;
    return self->request.verb == NK_COMPLETE && fault == REPEAT && store->is_unknown;
}

static void depart(flight *self)
{
    static const char *const stories[] = {
        [DELIVER] = "sent",
        [DELAY_REQUEST] = "sent, slowly",
        [DELAY_SERVICE] = "sent, to be served slowly",
        [DELAY_REPLY] = "sent, to be answered slowly",
        [REFUSE_CONNECTION] = "no connection",
        [LOSE_REQUEST] = "lost",
        [LOSE_REPLY] = "sent, and its reply will be lost",
        [ARRIVE_LATE] = "times out, and will arrive",
        [FINISH_LATE] = "times out, and is being served",
        [REPEAT] = "sent twice",
        [ECHO] = "sent, and will come again",
        [THROTTLE] = "throttled",
        [DENY] = "denied",
        [WITHHOLD_REQUEST] = "withheld",
        [WITHHOLD_REPLY] = "sent, and its reply will be withheld",
    };
    network_fault fault = choose_fault(self);
    fault = self->fault = is_ruled_out(self, fault) ? DELIVER : fault;
    self->sender->complete_denied |= fault == DENY && self->request.verb == NK_COMPLETE;
    self->sender->abort_denied |= fault == DENY && self->request.verb == NK_ABORT;
    trace_flight(self, stories[fault]);
    properties_note_sent(world_of(self), &self->request);
    if (fault == REFUSE_CONNECTION || fault == THROTTLE)
        fail_with(self, NK_TRANSIENT, fault == THROTTLE ? NK_SETTLED : NK_NOT_SENT,
                  NK_REASON_STORE_UNREACHABLE);
    else if (fault == DENY)
        fail_with(self, NK_REFUSED, NK_SETTLED, NK_REASON_ACCESS_DENIED);
    else if (fault != LOSE_REQUEST && fault != WITHHOLD_REQUEST)
        after(self, fault == DELAY_REQUEST || fault == ARRIVE_LATE, arrive);
    if (fault == LOSE_REQUEST || fault == ARRIVE_LATE || fault == FINISH_LATE)
        time_out(self);
}

/* The client's side. Its job's state points to the flight. */

static nk_millis signing_date(const nk_store *store, const nk_job *job)
{
    const node *sender = NK_CONTAINER(store, node, store);
    if (sender->world->store->quirks->directory ||
        sender->world->token_holders >> sender->number % 8 & 1)
        return 0;
    return (nk_loop_wall_clock(nk_job_loop(job)) + sender->date_offset) / 1000 * 1000;
}

/* The S3 store corrects a clock that is refused, and sends the request again. */
static void correct_clock(node *sender)
{
    nk_millis skew = store_time(sender->world) - nk_loop_wall_clock(&sender->loop);
    if (!sender->world->store->takes_any_date && llabs(skew - sender->date_offset) > SIGNATURE_LIFE)
        sender->date_offset = skew;
}

static nk_step send_request, take_reply, interrupted;

static nk_next send_request(nk_job *job, void *state)
{
    flight *self = *(flight **)state;
    if (self->sender->crashed)
        return nk_sleep(job, NK_FOREVER, NULL);
    nk_error *error = model_request_from(world_of(self)->store, self->call, &self->request);
    if (error)
        return nk_fail(job, error);
    self->call->reply.fate = NK_IN_DOUBT;
    self->request.sender = self->sender;
    correct_clock(self->sender);
    self->request.date = NK_MIN(self->request.date, signing_date(&self->sender->store, job));
    self->job = job;
    depart(self);
    nk_catch(job, interrupted);
    return nk_sleep(job, NK_FOREVER, take_reply);
}

static nk_next take_reply(nk_job *job, void *state)
{
    flight *self = *(flight **)state;
    self->job = NULL;
    nk_error *error =
        self->answered ? model_reply_to(self->call, &self->request, &self->response) : NULL;
    self->call->reply.throttled =
        self->answered && (self->fault == THROTTLE || self->response.retry_after);
    return error ? nk_fail(job, error) : nk_done(job);
}

static nk_next interrupted(nk_job *job, void *state)
{
    const flight *self = *(flight **)state;
    if (self->answered || self->request.verb != NK_SEND_PART)
        return take_reply(job, state);
    nk_shield(job);
    return nk_sleep(job, PART_LINGER_MS, take_reply);
}

static void hang_up(void *state)
{
    (*(flight **)state)->job = NULL;
}

static nk_job *call_store(nk_store *store, nk_call *call)
{
    node *sender = NK_CONTAINER(store, node, store);
    flight *self = model_allocate(sender->world->store, sizeof *self);
    *self = (flight){sender, .call = call};
    call->reply.fate = NK_NOT_SENT;
    return nk_job_copy(send_request, &self, sizeof(flight *), hang_up);
}

static nk_error *accept_name(const nk_store *store, const char *name)
{
    return NULL;
}

static nk_error *encode_attributes(const nk_store *store, const nk_object_options *options,
                                   char **attributes)
{
    *attributes = NULL;
    if (!store->can.puts)
        return nk_errorf(NK_REASON_INVALID_OPTION, "%s takes no object options", store->label);
    return nk_set_string(attributes, options->content_type) ? NULL : nk_no_memory();
}

static const char *remedy(const nk_error *error)
{
    return "wait for better weather";
}

static void close_store(nk_store *store)
{
}

nk_store network_store(const world *home)
{
    static const nk_store_kind simulated = {
        .call = call_store,
        .date = signing_date,
        .check_name = accept_name,
        .encode_attributes = encode_attributes,
        .remedy = remedy,
        .close = close_store,
        .name = "simulated",
        .probe_name = PROBE_NAME,
        .false_etag = "false",
    };
    return (nk_store){
        .kind = &simulated,
        .can = model_capabilities(home->store->quirks),
        .limits = home->limits,
        .label = "the simulated store",
        .address = "simulated",
    };
}
