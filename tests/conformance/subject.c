#include "conformance/subject.h"

#include "client/client.h"
#include "conformance/own_bucket.h"

static void require_no(nk_error *error)
{
    const char *message = error ? text("%s", nk_error_message(error)) : NULL;
    nk_error_free(error);
    check(!message, "%s", message);
}

static void free_model(void *simulated)
{
    model_free(simulated);
}

const subject *subject_simulate(store_brand brand)
{
    subject *self = allocate(sizeof *self);
    *self = (subject){&quirks_of[brand], defer(free_model, model_new(brand)), .min_part_size = 4};
    self->simulated->now = 24 * HOUR;
    return self;
}

static void close_subject(void *context)
{
    subject *self = context;
    if (self->cleans_up)
        own_bucket_clean(self);
    nk_error_free(nk_client_close(self->client));
}

subject *subject_open(const quirks *twin, const char *url)
{
    subject *self = allocate(sizeof *self);
    self->quirks = twin;
    require_no(nk_client_open(&self->client, url, NULL));
    defer(close_subject, self);
    const nk_store *real = self->client->context.ledger.store;
    self->min_part_size = real->limits.min_part_size;
    nk_capabilities can = model_capabilities(self->quirks);
    require(real->can.resumes == can.resumes && real->can.puts == can.puts);
    require(real->can.tidies == can.tidies && real->can.checks_names == can.checks_names);
    require(real->can.is_near == can.is_near && real->can.spoils == can.spoils);
    require(real->can.may_revive == can.may_revive);
    require(real->can.may_order_by_create == can.may_order_by_create);
    require(real->can.drops_on_write == can.drops_on_write &&
            real->can.cannot_abort == can.cannot_abort);
    require(real->can.repeats_empty == can.repeats_empty &&
            real->can.succeeds_once == can.succeeds_once);
    require(!real->kind->date == self->quirks->directory);
    return self;
}

/* The calls are far enough apart for a store that limits their rate. */
static void call_simulated(model *store, nk_call *call)
{
    model_request request;
    store->now += 1000;
    require_no(model_request_from(store, call, &request));
    model_admit(store, &request);
    model_response response = model_serve(store, &request);
    require_no(model_reply_to(call, &request, &response));
}

void subject_run(const subject *store, nk_job *job)
{
    nk_op *op;
    require_no(nk_client_start(store->client, job, NULL, &op));
    nk_op_wait(op, -1);
    nk_error *error = nk_op_result(op, NULL);
    nk_op_release(op);
    require_no(error);
}

static void call_real(subject *self, nk_call *call)
{
    nk_store *store = self->client->context.ledger.store;
    subject_run(self, store->kind->call(store, call));
    if (call->verb == NK_SWAP || call->verb == NK_PUT || call->verb == NK_COMPLETE)
        self->names = concatenate(self->names, WORDS(call->name));
    if (call->verb == NK_CREATE && call->reply.upload_id)
        self->uploads = concatenate(self->uploads, WORDS(text("%s", call->reply.upload_id)));
}

static void clear_reply(void *call)
{
    nk_reply_clear(call);
}

const nk_reply *ask_for(const subject *store, nk_call call)
{
    nk_call *kept = allocate(sizeof *kept);
    *kept = call;
    defer(clear_reply, kept);
    if (store->simulated)
        call_simulated(store->simulated, kept);
    else
        call_real((subject *)store, kept);
    return &kept->reply;
}

bool may_revive(const subject *store)
{
    if (store->client)
        return store->client->context.ledger.store->can.may_revive;
    return model_capabilities(store->quirks).may_revive && !store->quirks->is_known_not_to_revive;
}

const nk_reply *expect_at(const subject *store, nk_answer expected, nk_call call, int line)
{
    const nk_reply *reply = ask_for(store, call);
    check(reply->answer == expected, "the call at line %d is answered \"%s\", not \"%s\". %s", line,
          model_answer_name(reply->answer), model_answer_name(expected),
          reply->error ? nk_error_message(reply->error) : "");
    check(reply->fate == NK_SETTLED, "the answer at line %d is not definite", line);
    return reply;
}

nk_span sample_span(uint64_t offset, uint64_t length, unsigned seed)
{
    nk_bytes *bytes = allocate(sizeof *bytes);
    *bytes = NK_BYTES_INIT;
    bytes->memory = (const unsigned char *)sample_bytes(length, seed);
    bytes->shift = -(int64_t)offset;
    return (nk_span){bytes, offset, .length = length};
}
