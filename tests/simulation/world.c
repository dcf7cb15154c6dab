#include "simulation/world.h"

#include "base/memory.h"
#include "runtime/heap.h"
#include "simulation/properties.h"

#include <inttypes.h>

const char *const key_names[KEY_COUNT] = {"k0", "k1"};
const char *const object_names[NAME_COUNT] = {"a", "b"};
const char *const member_names[MEMBER_COUNT] = {"d/p", "q", "r", "s"};
const char *const set_paths[NAME_COUNT][PATH_COUNT] = {
    {"a/d/p", "a/q", "a/r", "a/s", "a/_STARTED", "a/_SUCCESS"},
    {"b/d/p", "b/q", "b/r", "b/s", "b/_STARTED", "b/_SUCCESS"},
};

void world_begin(world *self, uint64_t seed, store_brand brand, FILE *trace)
{
    heap_watch_json();
    *self = (world){
        .store = model_new(brand),
        .limits = {.min_part_size = 1,
                   .max_part_size = 1024,
                   .max_put_size = 1024,
                   .max_parts = 10000,
                   .batch_parts = 3,
                   .staging_life = BLOCK_LIFE + 24 * HOUR},
        .weather = {.latency = 10, .long_delay = 1000},
        .trace = trace,
        .heap_before = heap_in_use(),
    };
    sim_init(&self->sim, seed, (nk_hooks){0});
    self->store_clock_skew = self->sim.wall_start;
    nk_list_init(&self->nodes);
    nk_list_init(&self->callers);
    for (size_t i = 0; i < KEY_COUNT; i++)
        self->keys[i].state = NK_ABSENT;
    TRACE(self, "the store is like %s", self->store->quirks->name);
}

/* A simulated loop runs once, so the next takes its time and its dice over. */
void world_run(world *self)
{
    nk_error_free(sim_run(&self->sim));
    nk_millis now = self->sim.now;
    sim_init(&self->sim, self->sim.random_state, (nk_hooks){0});
    self->sim.now = now;
    self->memory_ran_out |= heap_recover();
    NK_EACH (link, &self->callers)
        caller_expect_ended(NK_CONTAINER(link, caller, link));
    check_unclaimed_parts(self);
}

bool world_end(world *self)
{
    NK_EACH (link, &self->nodes)
        node_close(NK_CONTAINER(link, node, link));
    world_run(self);
    NK_EACH (link, &self->callers)
        caller_free(NK_CONTAINER(link, caller, link));
    NK_EACH (link, &self->nodes)
        node_free(NK_CONTAINER(link, node, link));
    long leaked = heap_in_use() - self->heap_before;
    EXPECT(self, leaked == 0, "leak: %ld blocks of memory", leaked);
    model_free(self->store);
    return !self->violation[0];
}

void world_trace(world *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(self->trace, "%7" PRId64 "  ", self->sim.now);
    vfprintf(self->trace, format, arguments);
    fputc('\n', self->trace);
    va_end(arguments);
}

void world_violate(world *self, const char *format, ...)
{
    if (self->violation[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->violation, sizeof self->violation, format, arguments);
    va_end(arguments);
    TRACE(self, "VIOLATION %s", self->violation);
}

void world_change_object(world *self)
{
    model *store = self->store;
    unsigned which = chance(self, 20);
    const char *name =
        self->has_sets ? set_paths[which][roll(self, PATH_COUNT)] : object_names[which];
    if (store->version_count > MODEL_MAX_VERSIONS / 2)
        return;
    store->now = store_time(self);
    if (model_current(store, name) && chance(self, 70)) {
        TRACE(self, "an outsider deletes %s", name);
        model_delete(store, name);
    } else {
        TRACE(self, "an outsider writes %s", name);
        model_put(store, name);
    }
    observe_commits(self);
}

void world_meddle(world *self)
{
    if (self->store->upload_count == 0 || cannot_abort(self) || chance(self, 85)) {
        world_change_object(self);
        return;
    }
    model_upload *upload = &self->store->uploads[roll(self, self->store->upload_count)];
    TRACE(self, "an outsider aborts %s", upload->id);
    model_destroy(upload);
    observe_commits(self);
}

void world_consume(world *self)
{
    model *store = self->store;
    store->now = store_time(self);
    for (size_t prefix = 0; prefix < NAME_COUNT; prefix++) {
        const char *const *paths = set_paths[prefix];
        if (!model_current(store, paths[MANIFEST]) || store->version_count > MODEL_MAX_VERSIONS / 2)
            continue;
        size_t count = chance(self, 70) ? MEMBER_COUNT : PATH_COUNT;
        TRACE(self, "a consumer deletes %s %s", count == PATH_COUNT ? "all of" : "the members of",
              object_names[prefix]);
        for (size_t i = 0; i < count; i++)
            if (model_current(store, paths[i]))
                model_delete(store, paths[i]);
    }
    observe_commits(self);
}
