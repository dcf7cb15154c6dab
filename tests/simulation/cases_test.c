/* Runs that are scripted, so that they stay the same when the seeds change their meaning. */
#include "simulation/scripted.h"

#include "simulation/story.h"

#include <stdlib.h>
#include <string.h>

static world run;

static char *trace_of(uint64_t seed)
{
    char *trace;
    size_t size;
    FILE *stream = open_memstream(&trace, &size);
    assert_non_null(stream);
    story_play(&run, seed, seed % 2, seed % 3 == 0, stream);
    assert_true(world_end(&run));
    fclose(stream);
    return trace;
}

static void a_seed_replays_exactly(void **state)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        char *first = trace_of(seed);
        char *other = trace_of(seed + BRAND_COUNT);
        char *again = trace_of(seed);
        assert_string_equal(first, again);
        assert_string_not_equal(first, other);
        free(first);
        free(other);
        free(again);
    }
}

/* The first copy is stored, which is why the store tells the second to slow down. */
static network_fault repeat_decide(world *self, const model_request *request)
{
    if (is_swap_to(request, "\"committing\""))
        return REPEAT;
    return request->verb == NK_SEND_PART || request->verb == NK_CREATE ? DELAY_REPLY : DELIVER;
}

static void a_throttled_decide_may_have_been_stored(void **state)
{
    world_begin(&run, 1, LIKE_R2, NULL);
    assert_string_equal(play(&run, (call_plan){FENCE, .key = 1})->outcome, "closed");
    run.weather = (weather){.latency = 10, .long_delay = 100000, .script = repeat_decide};
    run.sim.now += 1000;
    call_plan plan = three_parts;
    plan.lease = LONGEST_LEASE;
    plan.from_reader = true;
    node *host =
        node_open(&run, 0, &(nk_client_options){NK_CLIENT_OPTIONS_INIT, .max_attempts = 1});
    const caller *call = caller_start(host, plan, 0);
    world_run(&run);
    assert_int_equal(run.keys[0].state, NK_COMMITTING);
    assert_false(call->promised_nothing);
    finish(&run, "the case");
}

/* The name is taken while a part is sent, and the store is lost from the give-up on. */
static network_fault refuse_then_vanish(world *self, const model_request *request)
{
    if (request->verb == NK_SEND_PART)
        model_put(self->store, request->name);
    bool claimed = self->keys[0].state == NK_INCOMPLETE;
    bool gives_up = request->verb == NK_SWAP && strstr(request->body, "\"aborted\"");
    return gives_up || (claimed && request->verb == NK_READ) ? LOSE_REQUEST : DELIVER;
}

static void a_failed_cleanup_is_told_when_the_refusal_is_not(void **state)
{
    world_begin(&run, 1, LIKE_MINIO, NULL);
    run.weather.script = refuse_then_vanish;
    const caller *call = play(&run, three_parts);
    assert_string_equal(call->outcome, "store_unreachable");
    assert_true(run.store->uploads[0].held);
    assert_true(call->node->complained);
    finish(&run, "the case");
}

static network_fault repeat_put_then_vanish(world *self, const model_request *request)
{
    if (request->verb == NK_PUT)
        return REPEAT;
    return request->verb == NK_HEAD ? REFUSE_CONNECTION : DELIVER;
}

static void a_refused_put_may_have_been_stored(void **state)
{
    world_begin(&run, 1, LIKE_MINIO, NULL);
    run.weather.script = repeat_put_then_vanish;
    const caller *call = play(&run, (call_plan){PUT, .content = "one", .part_size = 4});
    assert_non_null(model_current(run.store, object_names[0]));
    assert_false(call->promised_nothing);
    finish(&run, "the case");
}

static network_fault delay_one_put(world *self, const model_request *request)
{
    if (request->verb != NK_PUT)
        return DELIVER;
    self->weather.script = NULL;
    return DELAY_REQUEST;
}

static void a_put_of_the_same_bytes_hides_from_a_rival(void **state)
{
    world_begin(&run, 1, LIKE_MINIO, NULL);
    call_plan plan = {PUT, .key = 1, .content = "one", .part_size = 4, .condition.overwrite = true};
    play(&run, plan);
    run.weather = (weather){.latency = 2, .long_delay = 2000, .script = delay_one_put};
    plan.key = 0;
    const caller *same = caller_start(node_open(&run, 0, NULL), plan, 50);
    plan.content = "four";
    const caller *rival = play(&run, plan);
    assert_string_equal(same->outcome, "published");
    assert_string_equal(rival->outcome, "published");
    finish(&run, "the case");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_replays_exactly),
        cmocka_unit_test(a_throttled_decide_may_have_been_stored),
        cmocka_unit_test(a_failed_cleanup_is_told_when_the_refusal_is_not),
        cmocka_unit_test(a_refused_put_may_have_been_stored),
        cmocka_unit_test(a_put_of_the_same_bytes_hides_from_a_rival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
