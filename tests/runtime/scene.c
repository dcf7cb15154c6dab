#include "runtime/scene.h"

#include "base/memory.h"
#include "runtime/heap.h"
#include "runtime/script.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_THINGS = 8,
    CHORE_TIME = 10,
};

scene_state scene;

static struct backstage {
    char trace[2048];
    nk_millis time_shown;
    thing things[MAX_THINGS];
    nk_cleanup cleanups[MAX_THINGS];
    size_t thing_count;
    nk_millis deadlines[2];
    size_t drain_count;
    nk_task cancellation;
    long heap_before;
} backstage;

static void write_list(const char *format, va_list arguments)
{
    size_t length = strlen(backstage.trace);
    vsnprintf(backstage.trace + length, sizeof backstage.trace - length, format, arguments);
}

NK_PRINTF(1, 2) static void write_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_list(format, arguments);
    va_end(arguments);
}

void say(const char *format, ...)
{
    if (backstage.trace[0])
        write_text("; ");
    if (scene.sim.now != backstage.time_shown)
        write_text("[%lld] ", (long long)scene.sim.now);
    backstage.time_shown = scene.sim.now;
    va_list arguments;
    va_start(arguments, format);
    write_list(format, arguments);
    va_end(arguments);
}

static void show_error(const char *prefix, const nk_error *error)
{
    say("%s: %s", prefix, nk_error_message(error));
    while ((error = nk_error_secondary(error)))
        write_text(" + %s", nk_error_message(error));
}

void say_error(const char *prefix, nk_error *error)
{
    show_error(prefix, error);
    nk_error_free(error);
}

static nk_next finish_closing(nk_job *job, void *state)
{
    thing *self = state;
    self->closed = true;
    say("%s closed", self->name);
    return nk_done(job);
}

static nk_next close_thing(nk_job *job, void *state)
{
    thing *self = state;
    self->cleanups++;
    if (!self->closing)
        return finish_closing(job, state);
    say("%s closing", self->name);
    return nk_run(job, script_job(self->closing), finish_closing);
}

static void drop_thing(void *state)
{
    thing *self = state;
    self->drops++;
    if (!self->closed)
        say("%s dropped", self->name);
}

const nk_cleanup thing_cleanup = {"thing", close_thing, drop_thing};

thing *the(const char *name)
{
    size_t i = 0;
    while (i < backstage.thing_count && !nk_same(backstage.things[i].name, name))
        i++;
    if (i == backstage.thing_count) {
        assert_true(backstage.thing_count++ < MAX_THINGS);
        backstage.things[i].name = name;
        backstage.cleanups[i] = (nk_cleanup){name, close_thing, drop_thing};
    }
    return &backstage.things[i];
}

const nk_cleanup *cleanup_of(const thing *resource)
{
    return &backstage.cleanups[resource - backstage.things];
}

static void cancel(void *unused)
{
    say("cancel");
    assert_non_null(scene.root);
    nk_cancel(scene.root);
}

void cancel_at(nk_millis time)
{
    sim_after(&scene.sim, time, cancel, NULL);
}

static void cancel_from_inbox(nk_task *task)
{
    cancel(NULL);
}

void cancel_next(void)
{
    backstage.cancellation.run = cancel_from_inbox;
    nk_loop_post(&scene.sim.loop, &backstage.cancellation);
}

static void wake(void *unused)
{
    nk_wake(scene.root);
}

void wake_at(nk_millis time)
{
    sim_after(&scene.sim, time, wake, NULL);
}

static void drain(void *deadline)
{
    say("drain");
    nk_loop_drain(&scene.sim.loop, *(nk_millis *)deadline);
}

void drain_at(nk_millis time, nk_millis deadline)
{
    assert_true(backstage.drain_count < NK_COUNT(backstage.deadlines));
    nk_millis *kept = &backstage.deadlines[backstage.drain_count++];
    *kept = deadline;
    sim_after(&scene.sim, time, drain, kept);
}

static void on_error(void *unused, const nk_error *error)
{
    show_error("hook", error);
}

static void on_debug(void *unused, const char *message)
{
    if (scene.shows_debug)
        say("debug: %s", message);
}

static void on_end(void *unused, void *value, nk_error *error)
{
    scene.root = NULL;
    if (value)
        say("returned %s", ((thing *)value)->name);
    if (error)
        say_error("ended", error);
    if (!value && !error)
        say("done");
}

int scene_begin(void **unused)
{
    heap_recover();
    nk_set_panic_hook(NULL);
    backstage = (struct backstage){.heap_before = heap_in_use()};
    scene = (scene_state){0};
    sim_init(&scene.sim, 1, (nk_hooks){.on_error = on_error, .on_debug = on_debug});
    scene.sim.shortest_chore = scene.sim.longest_chore = CHORE_TIME;
    return 0;
}

const char *scene_run(nk_job *root)
{
    char *label = NULL;
    assert_true(nk_set_string(&label, "the job"));
    nk_job_set_label(root, label);
    scene.root = root;
    nk_job_start(&scene.sim.loop, root, on_end, NULL);
    nk_error *leftovers = sim_run(&scene.sim);
    if (leftovers)
        say_error("left", leftovers);
    if (scene.sim.stalled)
        say("stalled");
    for (size_t i = 0; i < backstage.thing_count; i++)
        assert_in_range(backstage.things[i].drops, backstage.things[i].cleanups, 1);
    assert_int_equal(heap_in_use(), backstage.heap_before);
    return backstage.trace;
}
