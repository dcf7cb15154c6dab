/* Each seed draws its own mix of faults, so that some runs are mild and reach deep, and others are
 * harsh in one way only. */
#include "simulation/story.h"

#include "base/memory.h"
#include "simulation/properties.h"

#define PICK(self, ...)                                                                            \
    ((const unsigned[]){__VA_ARGS__})[roll(self, NK_COUNT(((const unsigned[]){__VA_ARGS__})))]

enum {
    MAX_CALLERS = 5,
    STEPS_OF_AN_UPLOAD = 200,
    STEPS_OF_A_SET = 800,
};

static uint64_t steps_of_a_call(const world *self)
{
    return self->has_sets ? STEPS_OF_A_SET : STEPS_OF_AN_UPLOAD;
}

/* Neighbouring seeds would begin with similar dice. This is SplitMix64's finaliser. */
static uint64_t scramble(uint64_t seed)
{
    seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
    seed = (seed ^ seed >> 27) * 0x94d049bb133111eb;
    return seed ^ seed >> 31;
}

static store_brand brand_for(uint64_t seed, bool with_sets)
{
    store_brand brand = (store_brand)(seed % LIKE_AZURE);
    /* Little can happen on a store that is unfit. */
    if (is_fit(&quirks_of[brand]) || (brand == LIKE_CEPH && !with_sets) ||
        seed / LIKE_AZURE % 8 == 0)
        return brand;
    return brand == LIKE_OLD_MINIO ? LIKE_AWS_WITH_KMS : LIKE_SEAWEEDFS;
}

/* One draw to a statement, here and below: the order within an initialiser is the compiler's. */
static void draw_weather(world *self)
{
    weather *drawn = &self->weather;
    drawn->latency = PICK(self, 2, 20, 20, 60);
    drawn->long_delay = PICK(self, 100, 600, 2000);
    drawn->fault_percent = PICK(self, 0, 5, 15, 30, 60);
    drawn->faults = chance(self, 40) ? ~0U : roll(self, 1U << FAULT_COUNT);
    if (chance(self, 80))
        drawn->faults &= ~(1U << DENY);
    drawn->meddling_percent = PICK(self, 0, 0, 0, 3, 10, 25);
    if (!self->has_sets)
        return;
    /* A set takes several times the requests, and has to get as far. */
    drawn->fault_percent /= 2;
    drawn->meddling_percent /= 3;
    drawn->consuming_percent = PICK(self, 0, 0, 100);
}

static const char *draw_content(world *self)
{
    static const char *const contents[] = {
        "", "one", "four", "eightful", "aaaabbbbcc", "aaaabbbbcX", "aaaaXbbbcc", "Xaaabbbbcc",
    };
    return contents[roll(self, NK_COUNT(contents))];
}

/* Neighbours have the same names and size, so that one may be resumed as the other. */
static const set_content *draw_set(world *self)
{
    static const set_content sets[] = {
        {"one member", {NULL, NULL, NULL, "one"}},
        {"two members", {"eightful", "four"}},
        {"two members, one edited", {"eightful", "Xour"}},
        {"three members", {"aaaabbbbcc", "", "one"}},
        {"three members, the first edited", {"aaaaXbbbcc", "", "one"}},
        {"three members, the last edited", {"aaaabbbbcc", "", "Xne"}},
        {"four members", {"p", "q", "r", "eightful"}},
    };
    return &sets[roll(self, NK_COUNT(sets))];
}

static nk_condition draw_condition(world *self, unsigned name)
{
    const model_version *current = model_current(self->store, object_names[name]);
    if (chance(self, 35))
        return (nk_condition){.overwrite = true};
    if (chance(self, current ? 85 : 3))
        return (nk_condition){.if_match = current ? current->etag : "e0"};
    return (nk_condition){0};
}

static bool has_crc32c(void)
{
    nk_error *lack = nk_check_checksum(NK_CHECKSUM_CRC32C);
    bool has = !lack;
    nk_error_free(lack);
    return has;
}

/* Some are rivals under another key, and a few bring one object to the key of a set. */
static void turn_into_set(world *self, call_plan *plan, const call_plan *usual)
{
    if (usual && plan->key == 0 && chance(self, 5)) {
        plan->set = NULL;
        return;
    }
    plan->condition = (nk_condition){0};
    if (usual && chance(self, 10))
        plan->key = 1;
    if (!usual || chance(self, plan->key ? 60 : 20))
        plan->set = draw_set(self);
}

/* Most callers ask for the same, as retries of one request do. */
static call_plan draw_request(world *self, const call_plan *usual)
{
    call_plan plan = usual ? *usual : (call_plan){.part_size = 4};
    if (!usual || chance(self, 25))
        plan.content = draw_content(self);
    if (chance(self, 10))
        plan.key = 1;
    if (chance(self, 5))
        plan.name = 1;
    if (!usual || chance(self, 10))
        plan.condition = draw_condition(self, plan.name);
    if (chance(self, 7))
        plan.part_size = 3;
    if (chance(self, usual ? 7 : 20) && has_crc32c())
        plan.checksum = plan.checksum ? 0 : NK_CHECKSUM_CRC32C;
    if (!self->store->quirks->directory && chance(self, 7))
        plan.content_type = plan.content_type ? NULL : "text/plain";
    if (self->has_sets)
        turn_into_set(self, &plan, usual);
    return plan;
}

static call_plan draw_plan(world *self, const call_plan *usual, bool uploads)
{
    call_plan plan = draw_request(self, usual);
    if (!uploads)
        plan.kind = (call_kind)PICK(self, UPLOAD, UPLOAD, UPLOAD, UPLOAD, RECONCILE, FENCE);
    if (!uploads && chance(self, 3))
        plan.kind = MARK;
    if (!uploads && chance(self, 10))
        plan.kind = chance(self, 50) ? RETIRE : FORGET;
    if (chance(self, 15))
        plan.deadline = 1 + roll(self, (plan.set ? 90 : 30) * (uint64_t)self->weather.latency);
    plan.concurrency = 1 + roll(self, 3);
    plan.lease = self->weather.long_delay * PICK(self, 1, 2, 8) / 2 + 2 * self->weather.latency;
    plan.from_reader = !plan.set && chance(self, 15);
    plan.from_writer = chance(self, 50);
    plan.reader_fails = chance(self, 10);
    plan.keep_staging = chance(self, 35);
    if (chance(self, 15))
        plan.staged =
            (staged_wish)PICK(self, COMMIT_AT_ONCE, COMMIT_LATER, COMMIT_LATER, CANCEL_LATER);
    if (chance(self, 8))
        plan.directive_at = 1 + roll(self, 6);
    plan.directive = chance(self, 30) ? NK_PANIC : NK_CANCEL;
    return plan;
}

static node *draw_node_with(world *self, unsigned mishap_percent, nk_client_options options)
{
    options.max_attempts = PICK(self, 0, 0, 1, 2, 3);
    options.max_uploads = PICK(self, 0, 0, 0, 1);
    options.stream_memory = PICK(self, 0, 4);
    options.cleanup_deadline = PICK(self, 0, 50, 1000);
    node *drawn = node_open(self, roll(self, 2), &options);
    drawn->read_only = chance(self, 3);
    for (size_t i = 0; i < MAX_MISHAPS; i++) {
        if (!chance(self, mishap_percent))
            continue;
        drawn->mishaps[i].step = 1 + roll(self, steps_of_a_call(self));
        drawn->mishaps[i].kind = (mishap_kind)(chance(self, 40) ? PICK(self, CANCEL, CRASH, PAUSE)
                                                                : roll(self, MISHAP_KINDS));
    }
    return drawn;
}

static node *draw_node(world *self, unsigned mishap_percent)
{
    return draw_node_with(self, mishap_percent, (nk_client_options){NK_CLIENT_OPTIONS_INIT});
}

/* For calls that take fewer steps than an upload. */
static node *hasten_mishaps(node *host)
{
    for (size_t i = 0; i < MAX_MISHAPS; i++)
        host->mishaps[i].step /= 3;
    return host;
}

/* Owners that fall silent with some parts checkpointed and others on their way. Chance alone
 * seldom gets that far. */
static network_fault hinder_parts(world *self, const model_request *request)
{
    if (request->verb == NK_SEND_PART && chance(self, 60))
        return (network_fault)PICK(self, DELAY_REQUEST, DELAY_SERVICE, ARRIVE_LATE, FINISH_LATE);
    if (request->verb == NK_COMPLETE && chance(self, 50))
        return DELAY_REQUEST;
    return chance(self, self->weather.fault_percent / 2) ? (network_fault)roll(self, DENY)
                                                         : DELIVER;
}

static void cast_successors(world *self, call_plan usual)
{
    self->weather.script = hinder_parts;
    usual.content = "aaaabbbbcc";
    nk_millis start = 0;
    for (unsigned left = 2 + roll(self, MAX_CALLERS - 1); left > 0; left--) {
        node *host = draw_node(self, 10);
        host->mishaps[0].step = 60 + roll(self, steps_of_a_call(self));
        host->mishaps[0].kind = (mishap_kind)PICK(self, CANCEL, CRASH, PAUSE, OUTAGE, JUMP_CLOCKS);
        call_plan plan = draw_plan(self, &usual, chance(self, 70));
        plan.content = chance(self, 30) ? "aaaabbbbcX" : usual.content;
        plan.lease = self->weather.long_delay / 2;
        caller_start(host, plan, start);
        start += roll(self, 2 * (uint64_t)self->weather.long_delay);
    }
}

/* A lone owner that gives up while parts are on their way, which may land during its Abort. */
static network_fault straddle_abort(world *self, const model_request *request)
{
    if (request->verb == NK_SEND_PART && chance(self, 60))
        return (network_fault)PICK(self, DELAY_SERVICE, FINISH_LATE, FINISH_LATE);
    return request->verb == NK_ABORT && chance(self, 70) ? DELAY_REPLY : DELIVER;
}

static void cast_quitter(world *self, call_plan usual)
{
    self->weather.script = straddle_abort;
    node *host = draw_node(self, 0);
    host->mishaps[0] = (mishap){30 + roll(self, steps_of_a_call(self) / 2), CANCEL};
    caller_start(host, draw_plan(self, &usual, true), 0);
}

/* Parts that land after the Complete, which its sender does not hear of. */
static network_fault straddle_complete(world *self, const model_request *request)
{
    if (request->verb == NK_SEND_PART && chance(self, 45))
        return FINISH_LATE;
    if (request->verb == NK_COMPLETE && chance(self, 70))
        return (network_fault)PICK(self, LOSE_REPLY, LOSE_REPLY, DELAY_REPLY, ARRIVE_LATE);
    return request->verb == NK_LIST_PARTS && chance(self, 50) ? DELAY_REQUEST : DELIVER;
}

static void cast_revivers(world *self, call_plan usual)
{
    self->weather.script = straddle_complete;
    self->weather.long_delay = 2000;
    self->weather.meddling_percent = PICK(self, 10, 25);
    for (unsigned i = 0, count = 1 + roll(self, 3); i < count; i++) {
        node *host = draw_node(self, 25);
        call_plan plan = draw_plan(self, &usual, true);
        caller_start(host, plan, i * roll(self, 2000));
    }
}

static void crash(void *host)
{
    node_suffer(host, CRASH);
}

/* Completes that get no answer, and take effect up to hours later. Meanwhile the name is taken and
 * freed, and others come to end the commit. */
static network_fault strand_completes(world *self, const model_request *request)
{
    bool is_decided = request->verb == NK_SWAP ? is_swap_to(request, "\"committing\"")
                                               : self->keys[0].state == NK_COMMITTING;
    if (is_decided && chance(self, request->verb == NK_SWAP ? 15 : 3))
        node_suffer(request->sender, PAUSE);
    if (request->verb != NK_COMPLETE)
        return chance(self, self->weather.fault_percent / 4) ? (network_fault)roll(self, DENY)
                                                             : DELIVER;
    if (chance(self, self->store->quirks->hangup_loses_parts ? 25 : 40))
        world_change_object(self);
    if (chance(self, 15))
        sim_after(&self->sim, 0, crash, request->sender);
    if (chance(self, 20))
        return DELIVER;
    return (network_fault)PICK(self, LOSE_REQUEST, LOSE_REPLY, ARRIVE_LATE, ARRIVE_LATE,
                               FINISH_LATE, FINISH_LATE, DELAY_REQUEST, DELAY_SERVICE, REPEAT,
                               THROTTLE);
}

static void meddle(void *self)
{
    world_meddle(self);
}

static void cast_outsiders(world *self, nk_millis spread)
{
    for (unsigned left = roll(self, 5); left > 0; left--)
        sim_after(&self->sim, roll(self, (uint64_t)spread), meddle, self);
}

static void cast_stragglers(world *self, call_plan usual)
{
    self->weather.script = strand_completes;
    self->weather.stall = 2 * HOUR;
    self->weather.meddling_percent /= 4;
    self->store->takes_any_date = chance(self, 15);
    nk_millis start = 0;
    for (unsigned i = 0, count = 1 + roll(self, MAX_CALLERS); i < count; i++) {
        node *host = draw_node(self, 15);
        host->wall_skew = roll(self, 2 * SIGNATURE_LIFE) - SIGNATURE_LIFE;
        call_plan plan = draw_plan(self, &usual, i == 0);
        if (i > 0 && chance(self, 30))
            plan.kind = (call_kind)PICK(self, RETIRE, RETIRE, REAP, FORGET);
        caller_start(host, plan, start);
        start += roll(self, PICK(self, 1000, 20 * MINUTE, 80 * MINUTE, 80 * MINUTE));
    }
    cast_outsiders(self, start + 1);
}

static void cast_putters(world *self, call_plan usual)
{
    for (unsigned left = 1 + roll(self, 3); left > 0; left--) {
        node *host = hasten_mishaps(draw_node(self, 70));
        call_plan plan = draw_plan(self, &usual, true);
        plan.kind = PUT;
        plan.from_reader = false;
        caller_start(host, plan, roll(self, 10 * (uint64_t)self->weather.latency));
    }
}

static void cast_rivals(world *self, call_plan usual)
{
    unsigned mishap_percent = PICK(self, 0, 20, 40, 70);
    unsigned count = 1 + roll(self, MAX_CALLERS);
    uint64_t spread =
        (uint64_t)(chance(self, 50) ? 20 * self->weather.latency : 2 * self->weather.long_delay);
    node *host = draw_node(self, mishap_percent);
    caller_start(host, draw_plan(self, &usual, true), 0);
    for (unsigned i = 1; i < count; i++) {
        if (chance(self, 80))
            host = draw_node(self, mishap_percent);
        call_plan plan = draw_plan(self, &usual, false);
        caller_start(host, plan, roll(self, spread));
    }
}

/* Decides and give-ups that stay in doubt, and aborts that fail. */
static network_fault hinder_decides(world *self, const model_request *request)
{
    if ((is_swap_to(request, "\"committing\"") && chance(self, 60)) ||
        (is_swap_to(request, "\"aborted\"") && chance(self, 30)))
        return (network_fault)PICK(self, LOSE_REQUEST, LOSE_REPLY, ARRIVE_LATE, ARRIVE_LATE,
                                   DELAY_REQUEST, REPEAT, ECHO);
    if (request->verb == NK_ABORT && chance(self, 30))
        return (network_fault)PICK(self, LOSE_REQUEST, ARRIVE_LATE, DELAY_REQUEST, DENY);
    return chance(self, self->weather.fault_percent / 2) ? (network_fault)roll(self, DENY)
                                                         : DELIVER;
}

/* Most take the short path, and the others claim the key. */
static void cast_racers(world *self, call_plan usual)
{
    self->weather.script = hinder_decides;
    usual.content = "one";
    cast_rivals(self, usual);
}

/* Uploads of one key, whose writers idle or which wait for those, until an upload of the other key
 * on their node has its result. */
static void cast_idlers(world *self, call_plan usual)
{
    node *host = draw_node(self, 20);
    call_plan plan = draw_plan(self, &usual, true);
    plan.key = plan.name = 0;
    plan.from_reader = chance(self, 70);
    uint64_t spread = 20 * (uint64_t)self->weather.latency;
    const caller *bystander = caller_start(host, plan, roll(self, 3 * spread));
    for (unsigned left = 1 + roll(self, MAX_CALLERS - 1); left > 0; left--) {
        plan = draw_plan(self, &usual, true);
        plan.key = plan.name = 1;
        plan.from_reader = plan.from_writer = true;
        plan.idles_for = bystander;
        caller_start(host, plan, roll(self, spread));
    }
}

/* A staging that is kept, and those who come to commit it, to repeat it or to end it. */
static void cast_committers(world *self, call_plan usual)
{
    unsigned mishap_percent = PICK(self, 0, 20, 40);
    nk_millis start = 0;
    for (unsigned i = 0, count = 1 + roll(self, MAX_CALLERS); i < count; i++) {
        node *host = draw_node(self, mishap_percent);
        call_plan plan = draw_plan(self, &usual, true);
        plan.kind = i == 0 ? STAGE
                           : (call_kind)PICK(self, COMMIT, COMMIT, COMMIT, STAGE, STAGE, UPLOAD,
                                             UPLOAD, ABORT, FENCE);
        caller_start(has_source(&plan) ? host : hasten_mishaps(host), plan, start);
        start += roll(self, (i > 0 ? 8 : plan.set ? 120 : 40) * (uint64_t)self->weather.latency);
    }
}

/* Owners that stand still around a write to their journal, and go on beside their successors. */
static network_fault stall_journal(world *self, const model_request *request)
{
    if (request->verb == NK_SEND_PART && chance(self, 20))
        return (network_fault)PICK(self, DELAY_REQUEST, DELAY_SERVICE, FINISH_LATE);
    /* A heartbeat would soon tell one that has been deposed. */
    const node *sender = request->sender;
    if (!request->name || !is_chunk(request->name))
        return request->verb == NK_SWAP && sender->paused_until && chance(self, 60) ? DELAY_REQUEST
                                                                                    : DELIVER;
    if (chance(self, 12))
        node_suffer(request->sender, (mishap_kind)PICK(self, PAUSE, PAUSE, PAUSE, CRASH, CANCEL));
    if (chance(self, 75))
        return DELIVER;
    return (network_fault)PICK(self, DELAY_REQUEST, DELAY_REPLY, LOSE_REPLY, ARRIVE_LATE, ECHO);
}

static void cast_adopters(world *self, call_plan usual)
{
    self->weather.script = stall_journal;
    nk_millis start = 0;
    for (unsigned i = 0, count = 2 + roll(self, 3); i < count; i++) {
        node *host = draw_node(self, 5);
        call_plan plan = draw_plan(self, &usual, i < 2);
        plan.lease = self->weather.long_delay / 2 + 2 * self->weather.latency;
        caller_start(host, plan, start);
        start += roll(self, (uint64_t)self->weather.long_delay);
    }
}

/* The store keeps no trace of this write, but AWS then refuses the upload for good. */
static void touch_name(world *self, const char *name)
{
    if (model_current(self->store, name) || self->store->version_count > MODEL_MAX_VERSIONS / 2)
        return;
    TRACE(self, "an outsider writes and deletes %s", name);
    model_put(self->store, name);
    observe_commits(self);
    model_delete(self->store, name);
    observe_commits(self);
}

/* Sets that get past their decide, and then meet with trouble. */
static network_fault hinder_members(world *self, const model_request *request)
{
    const key_facts *key = &self->keys[0];
    if (key->state != NK_COMMITTING)
        return request->verb == NK_SEND_PART && chance(self, 10) ? FINISH_LATE : DELIVER;
    if (chance(self, 4))
        node_suffer(request->sender, (mishap_kind)PICK(self, PAUSE, PAUSE, CANCEL, CRASH));
    if (request->verb != NK_COMPLETE)
        return chance(self, self->weather.fault_percent) ? (network_fault)roll(self, DENY)
                                                         : DELIVER;
    if (key->is_open && self->store->quirks->orders_by_create && chance(self, 20))
        touch_name(self, request->name);
    if (chance(self, 6))
        world_meddle(self);
    if (chance(self, 8))
        sim_after(&self->sim, 0, crash, request->sender);
    if (chance(self, 65))
        return DELIVER;
    return (network_fault)PICK(self, LOSE_REQUEST, LOSE_REPLY, ARRIVE_LATE, FINISH_LATE,
                               FINISH_LATE, DELAY_REQUEST, DELAY_SERVICE, REPEAT);
}

static void cast_finishers(world *self, call_plan usual)
{
    self->weather.script = hinder_members;
    self->weather.stall = chance(self, 40) ? 2 * HOUR : 0;
    self->weather.meddling_percent = 0;
    uint64_t spread = (uint64_t)(self->weather.stall ? HOUR : 80 * self->weather.latency);
    nk_millis start = 0;
    for (unsigned i = 0, count = 1 + roll(self, MAX_CALLERS); i < count; i++) {
        node *host = draw_node(self, 0);
        call_plan plan = draw_plan(self, &usual, i == 0);
        if (i > 0 && chance(self, 25))
            plan.kind = (call_kind)PICK(self, RETIRE, RETIRE, REAP, COMMIT);
        caller_start(host, plan, start);
        start += roll(self, spread);
    }
}

/* Two sets that come to the same prefix at once. */
static void cast_contenders(world *self, call_plan usual)
{
    self->weather.script = chance(self, 50) ? hinder_members : NULL;
    for (unsigned i = 0, count = 2 + roll(self, 3); i < count; i++) {
        node *host = draw_node(self, 15);
        call_plan plan = draw_plan(self, &usual, i < 2);
        if (plan.set)
            plan.key = i % KEY_COUNT;
        if (i > 1 && chance(self, 25))
            plan.kind = RETIRE;
        caller_start(host, plan, roll(self, (i < 2 ? 10 : 100) * (uint64_t)self->weather.latency));
    }
}

static void close_node(void *host)
{
    node_close(host);
}

static void cast_background_reaper(world *self)
{
    nk_client_options options = {NK_CLIENT_OPTIONS_INIT, .reap_older_than = 1};
    options.reap_interval = self->weather.long_delay;
    node *host = draw_node_with(self, 20, options);
    host->patience = options.reap_older_than;
    sim_after(&self->sim, roll(self, 5 * (uint64_t)options.reap_interval), close_node, host);
}

/* One that comes late finds records that are old enough for a bookmark to vouch for. */
static void cast_operator(world *self, call_plan usual)
{
    static const nk_millis late = 10 * MINUTE;
    call_plan plan = draw_plan(self, &usual, true);
    plan.kind = (call_kind)PICK(self, REAP, REAP, REAP, REAP, REAP, LIST, VERIFY, VERIFY, DOCTOR);
    if (self->has_sets && plan.kind == VERIFY)
        plan.kind = REAP;
    plan.older_than = PICK(self, 1, 1, 1, 500, 0);
    plan.dry_run = plan.kind == REAP && chance(self, 10);
    plan.reaps_kept = chance(self, 20);
    plan.thorough = chance(self, plan.kind == REAP ? 20 : 70);
    node *host = hasten_mishaps(draw_node(self, 20));
    host->only_looks = plan.dry_run || plan.kind == LIST || plan.kind == VERIFY;
    host->patience = plan.older_than ? plan.older_than : LONGEST_LEASE;
    nk_millis start = roll(self, 40 * (uint64_t)self->weather.latency);
    start += chance(self, 25) ? late : roll(self, 3 * (uint64_t)self->weather.long_delay);
    caller_start(host, plan, start);
}

static void cast_for_objects(world *self, call_plan usual)
{
    if (self->store->quirks->revives_completed && chance(self, 35))
        cast_revivers(self, usual);
    else if (self->limits.short_path_size && chance(self, 15))
        cast_racers(self, usual);
    else if (chance(self, 20))
        cast_stragglers(self, usual);
    else if (chance(self, 25))
        cast_successors(self, usual);
    else if (!self->store->quirks->directory && chance(self, 10))
        cast_putters(self, usual);
    else if (chance(self, 8))
        cast_quitter(self, usual);
    else if (chance(self, 20))
        cast_committers(self, usual);
    else if (chance(self, 10))
        cast_idlers(self, usual);
    else
        cast_rivals(self, usual);
}

static void cast_for_sets(world *self, call_plan usual)
{
    static void (*const casts[])(world *, call_plan) = {
        cast_rivals,     cast_rivals,     cast_committers, cast_committers, cast_successors,
        cast_adopters,   cast_adopters,   cast_finishers,  cast_finishers,  cast_finishers,
        cast_contenders, cast_contenders, cast_stragglers, cast_revivers,   cast_quitter,
    };
    self->limits.batch_parts = 1 + roll(self, 4);
    self->limits.max_part_size = PICK(self, 256, 1024, 1024); /* It cuts the manifest. */
    self->store->confirms_equal_parts =
        !self->store->quirks->directory && !self->proves_guards && chance(self, 30);
    casts[roll(self, NK_COUNT(casts))](self, usual);
}

void story_play(world *self, uint64_t seed, bool with_sets, bool on_azure, FILE *trace)
{
    store_brand brand =
        on_azure ? LIKE_AZURE + seed % (BRAND_COUNT - LIKE_AZURE) : brand_for(seed, with_sets);
    world_begin(self, scramble(seed), brand, trace);
    if (on_azure)
        self->token_holders = PICK(self, 0, 0, 0xff, 0x55, 0xaa);
    self->has_sets = with_sets;
    self->proves_guards = !is_fit(self->store->quirks) || seed / LIKE_AZURE % 8 == 1;
    draw_weather(self);
    self->store->page_size = 1 + roll(self, MODEL_PAGE_SIZE);
    if (!self->store->quirks->directory)
        self->limits.short_path_size = PICK(self, 0, 4, 1024, 1024, 1024);
    if (chance(self, 25))
        model_put(self->store, with_sets ? "a/unrelated" : object_names[0]);
    call_plan usual = draw_request(self, NULL);
    if (on_azure && chance(self, 25))
        usual.content = "";
    (with_sets ? cast_for_sets : cast_for_objects)(self, usual);
    for (unsigned left = PICK(self, 0, 0, 0, 1, 1, 2); left > 0; left--)
        cast_operator(self, usual);
    if (chance(self, 15))
        cast_outsiders(self, self->weather.long_delay);
    if (chance(self, 8))
        cast_background_reaper(self);
    world_run(self);

    if (self->caller_count == 1 && self->node_count == 1 && !self->memory_ran_out)
        check_left_nothing(NK_CONTAINER(self->callers.next, caller, link));
    check_recovery(self);
}
