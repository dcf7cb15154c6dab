#include "simulation/node.h"

#include "base/memory.h"
#include "client/client.h"
#include "runtime/heap.h"
#include "simulation/caller.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Far more than any run takes that ends. */
    MAX_STEPS = 2 * 1000 * 1000,
};

static node *node_of(nk_loop *loop)
{
    return NK_CONTAINER(loop, node, loop);
}

/* The driver */

static nk_millis now(nk_loop *loop)
{
    return node_of(loop)->world->sim.now + node_of(loop)->clock_skew;
}

static nk_millis wall_clock(nk_loop *loop)
{
    return nk_loop_wall_clock(&node_of(loop)->world->sim.loop) + node_of(loop)->wall_skew;
}

static void fill_random(nk_loop *loop, void *bytes, size_t length)
{
    nk_loop *shared = &node_of(loop)->world->sim.loop;
    shared->driver->random(shared, bytes, length);
}

static void wake(nk_loop *loop)
{
    node_wake(node_of(loop));
}

typedef struct errand {
    nk_loop *loop;
    nk_work_item *chore;
} errand;

static void perform_chore(void *context)
{
    const errand *due = context;
    due->chore->perform(due->chore);
    nk_loop_post(due->loop, &due->chore->done);
}

static void dispatch(nk_loop *loop, nk_work_item *chore)
{
    world *home = node_of(loop)->world;
    errand *due = model_allocate(home->store, sizeof *due);
    *due = (errand){loop, chore};
    sim_after(&home->sim, roll(home, (uint64_t)home->weather.latency), perform_chore, due);
}

/* Running */

static void run_after(node *self, nk_millis delay)
{
    nk_millis pause = self->paused_until - self->world->sim.now;
    nk_loop_arm(&self->world->sim.loop, &self->turn, NK_MAX(delay, pause));
}

void node_wake(node *self)
{
    run_after(self, 0);
}

static nk_timer *due_timer(nk_loop *loop)
{
    nk_timer *timer = loop->timers.earliest;
    return timer && timer->due <= now(loop) ? timer : NULL;
}

static bool has_tasks(const nk_loop *loop)
{
    return !nk_list_empty(&loop->inbox) || !nk_list_empty(&loop->ready);
}

/* In the order of nk_loop_run, where a timer too can come between any two tasks. */
static void take_step(node *self)
{
    nk_loop *loop = &self->loop;
    nk_timer *timer = due_timer(loop);
    if (timer && (!has_tasks(loop) || chance(self->world, 50))) {
        nk_loop_disarm(loop, timer);
        timer->fire(timer);
        return;
    }
    nk_link *link = nk_list_pop(nk_list_empty(&loop->inbox) ? &loop->ready : &loop->inbox);
    nk_task *task = NK_CONTAINER(link, nk_task, link);
    task->run(task);
}

static void meet_fate(node *self)
{
    self->steps++;
    for (size_t i = 0; i < MAX_MISHAPS; i++)
        if (self->mishaps[i].step == self->steps)
            node_suffer(self, self->mishaps[i].kind);
    if (++self->world->steps > MAX_STEPS && !self->crashed) {
        world_violate(self->world, "hang: n%u never comes to rest", self->number);
        node_suffer(self, CRASH);
    }
}

static void take_turn(nk_timer *turn)
{
    node *self = NK_CONTAINER(turn, node, turn);
    nk_loop *loop = &self->loop;
    while (has_tasks(loop) || due_timer(loop)) {
        meet_fate(self);
        if (self->paused_until > self->world->sim.now) {
            run_after(self, 0);
            return;
        }
        take_step(self);
    }
    const nk_timer *next = loop->timers.earliest;
    run_after(self, next ? next->due - now(loop) : NK_FOREVER);
}

/* Mishaps */

static void close_within(node *self, nk_duration deadline)
{
    if (!self->client)
        return;
    atomic_store(&self->client->host.closing, true);
    nk_op_release(self->client->reaper);
    self->client->reaper = NULL;
    nk_loop_drain(&self->loop, deadline);
    node_wake(self);
}

void node_close(node *self)
{
    close_within(self, self->client ? self->client->cleanup_deadline : 0);
}

static void jump_clocks(node *self, nk_millis length)
{
    self->world->clocks_jumped = true;
    self->clock_skew += length;
    self->wall_skew += (nk_millis)roll(self->world, 2000000000) - 1000000000;
    if (chance(self->world, 30))
        self->world->store_clock_skew += length;
}

void node_pause(node *self, nk_millis length)
{
    self->paused_until = self->world->sim.now + length;
}

void node_suffer(node *self, mishap_kind kind)
{
    static const char *const stories[] = {
        [CANCEL] = "cancels",
        [CRASH] = "crashes",
        [PAUSE] = "pauses",
        [OUTAGE] = "loses its network",
        [JUMP_CLOCKS] = "sees its clocks jump",
        [RELEASE] = "releases",
        [CLOSE] = "closes",
        [RUN_OUT_OF_MEMORY] = "runs out of memory",
    };
    world *home = self->world;
    nk_millis length = 1 + roll(home, 4 * (uint64_t)home->weather.long_delay);
    TRACE(home, "n%u %s", self->number, stories[kind]);
    switch (kind) {
    case CANCEL:
    case RELEASE:
        caller_stop_one(self, kind == RELEASE);
        break;
    case CRASH:
        /* Nothing leaves it any more. It runs on only to free its memory. */
        self->crashed = true;
        close_within(self, NK_NO_TIME);
        break;
    case PAUSE:
        node_pause(self, home->weather.stall ? roll(home, (uint64_t)home->weather.stall) : length);
        break;
    case OUTAGE:
        self->dark_until = home->sim.now + 4 * length;
        break;
    case JUMP_CLOCKS:
        jump_clocks(self, length);
        break;
    case CLOSE:
        node_close(self);
        break;
    default:
        home->memory_ran_out |= heap_recover();
        heap_fail(roll(home, 20), 1 + roll(home, 2) * roll(home, 50));
    }
}

/* The linker puts these in place of what a client takes from the system. */

static node *opening;

nk_error *open_loop(nk_loop **loop, nk_hooks hooks) __asm__("__wrap_nk_system_open");
nk_error *close_loop(nk_loop *loop, nk_millis deadline) __asm__("__wrap_nk_system_close");
nk_error *open_store(nk_store **store, const char *location,
                     const nk_client_options *options) __asm__("__wrap_nk_store_open");
void name_process(char name[NK_PROCESS_NAME_SIZE]) __asm__("__wrap_nk_process_name");
bool is_dead(const char *name, const char *own_name) __asm__("__wrap_nk_process_is_dead");

nk_error *open_loop(nk_loop **loop, nk_hooks hooks)
{
    static const nk_driver driver = {now, wall_clock, fill_random, NULL, wake, dispatch};
    *loop = &opening->loop;
    nk_loop_init(*loop, &driver, hooks);
    return NULL;
}

nk_error *close_loop(nk_loop *loop, nk_millis deadline)
{
    node *self = node_of(loop);
    EXPECT(self->world, nk_list_empty(&loop->roots), "hang: a job outlives n%u", self->number);
    return nk_error_move(&loop->leftovers);
}

nk_error *open_store(nk_store **store, const char *location, const nk_client_options *options)
{
    *store = &opening->store;
    return NULL;
}

void name_process(char name[NK_PROCESS_NAME_SIZE])
{
    snprintf(name, NK_PROCESS_NAME_SIZE, "%u:%u", opening->number, opening->host);
}

const node *node_named(const world *home, const char *process)
{
    const nk_link *link = &home->nodes;
    for (unsigned long number = strtoul(process, NULL, 10); number > 0; number--)
        link = link->next;
    return NK_CONTAINER(link, node, link);
}

bool is_dead(const char *name, const char *own_name)
{
    return node_named(opening->world, name)->crashed &&
           nk_same(strchr(name, ':'), strchr(own_name, ':'));
}

static void hear_event(void *context, const nk_event *event)
{
    ((node *)context)->requests_logged += event->type == NK_EVENT_REQUEST;
}

/* A refusal that another outcome has overtaken is passed on too, but is no failure of a cleanup. */
void node_hear_complaint(node *self, const nk_error *error)
{
    for (; error; error = nk_error_secondary(error))
        self->complained |= !nk_error_is(error, NK_REASON_DESTINATION_EXISTS) &&
                            !nk_error_is(error, NK_REASON_PRECONDITION_FAILED);
}

static void hear_error(void *context, const nk_error *error)
{
    node *self = context;
    node_hear_complaint(self, error);
    if (!self->crashed)
        TRACE(self->world, "n%u reports: %s", self->number, nk_error_message(error));
}

node *node_open(world *home, unsigned host, const nk_client_options *options)
{
    node *self = model_allocate(home->store, sizeof *self);
    *self = (node){
        .world = home,
        .number = ++home->node_count,
        .store = network_store(home),
        .host = host,
        .turn.fire = take_turn,
    };
    self->store.can.guards_names |= !home->proves_guards;
    nk_list_append(&home->nodes, &self->link);
    nk_client_options hooked = options ? *options : (nk_client_options){NK_CLIENT_OPTIONS_INIT};
    hooked.on_error = hear_error;
    hooked.on_log = hear_event;
    hooked.context = self;
    opening = self;
    nk_error_free(nk_client_open(&self->client, "simulated", &hooked));
    return self;
}

static void check_metrics_at_rest(const node *self)
{
    nk_metrics metrics = {NK_METRICS_INIT};
    nk_client_metrics(self->client, &metrics);
    EXPECT(self->world,
           !metrics.incomplete_operations && !metrics.parked_cleanups && !metrics.staging_age_ms,
           "metrics: n%u is at rest, and its gauges say otherwise", self->number);
    EXPECT(self->world, metrics.requests == self->requests_logged,
           "metrics: n%u counts other requests than it logs", self->number);
}

void node_free(node *self)
{
    if (self->client)
        check_metrics_at_rest(self);
    nk_error_free(nk_client_close(self->client));
}
