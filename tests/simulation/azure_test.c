/* What differs on Azure, in orders of events that seeds seldom reach. scripts/mutate names some of
 * these cases. */
#include "simulation/scripted.h"

static world run;

#define NAME (object_names[0])

static const call_plan empty = {UPLOAD, .content = "", .part_size = 4};
static const call_plan retiring = {.kind = RETIRE};

static void let_pass(nk_millis time)
{
    run.sim.now += time;
    run.store->now = store_time(&run);
    model_collect_blocks(run.store);
    observe_commits(&run);
}

static const caller *play_when_told(const caller *told, call_plan plan)
{
    assert_true(told->settles_at > store_time(&run));
    let_pass(told->settles_at - store_time(&run));
    return play(&run, plan);
}

static network_fault write_before_the_second_part(world *self, const model_request *request)
{
    if (request->part_number == 2 && self->store->version_count == 0)
        model_put(self->store, NAME);
    return DELIVER;
}

static void a_dropped_upload_is_not_decided(void **state)
{
    world_begin(&run, 1, LIKE_AZURE, NULL);
    run.weather.script = write_before_the_second_part;
    call_plan plan = three_parts;
    plan.condition.overwrite = true;
    assert_string_equal(play(&run, plan)->outcome, "published");
    assert_true(run.store->uploads[0].destroyed);
    assert_null(model_version_of(run.store, &run.store->uploads[0]));
    assert_false(facts_of(&run, &run.store->uploads[0])->withdrawn);
    finish(&run, "a write between two parts");
}

static network_fault write_before_the_complete(world *self, const model_request *request)
{
    if (request->verb == NK_COMPLETE && self->store->version_count == 0) {
        model_put(self->store, NAME);
        observe_commits(self);
    }
    return DELIVER;
}

static void an_overwrite_that_loses_its_blocks_at_the_commit_begins_again(void **state)
{
    world_begin(&run, 1, LIKE_AZURE_UNVERSIONED, NULL);
    run.weather.script = write_before_the_complete;
    call_plan plan = three_parts;
    plan.condition.overwrite = true;
    assert_string_equal(play(&run, plan)->outcome, "published");
    assert_true(facts_of(&run, &run.store->uploads[0])->withdrawn);
    finish(&run, "a write before the Complete");
}

static void empty_content_is_finished_once_its_ticket_has_expired(void **state)
{
    world_begin(&run, 1, LIKE_AZURE_UNVERSIONED, NULL);
    play_until_crash(&run, empty, NK_COMPLETE, 1, false);
    const caller *told = play(&run, reconciling);
    assert_string_equal(told->outcome, "indeterminate");
    assert_null(model_current(run.store, NAME));
    assert_string_equal(play_when_told(told, reconciling)->outcome, "committed");
    finish(&run, "an empty Complete that never came");
}

static void so_is_an_empty_member(void **state)
{
    static const set_content with_empty = {"an empty member", {"one", ""}};
    world_begin(&run, 1, LIKE_AZURE_UNVERSIONED, NULL);
    run.has_sets = true;
    play_until_crash(&run, (call_plan){UPLOAD, .set = &with_empty, .part_size = 4}, NK_COMPLETE, 3,
                     false);
    assert_non_null(model_current(run.store, set_paths[0][0]));
    const caller *told = play(&run, reconciling);
    assert_string_equal(told->outcome, "indeterminate");
    assert_null(model_current(run.store, set_paths[0][1]));
    assert_string_equal(play_when_told(told, reconciling)->outcome, "committed");
    finish(&run, "an empty member's Complete that never came");
}

static void empty_content_under_a_token_is_never_retired(void **state)
{
    world_begin(&run, 1, LIKE_AZURE_UNVERSIONED, NULL);
    run.token_holders = 0xff;
    play_until_crash(&run, empty, NK_COMPLETE, 1, false);
    run.sim.now += 10 * BLOCK_LIFE;
    const caller *told = play(&run, retiring);
    assert_string_equal(told->outcome, "indeterminate");
    assert_int_equal(told->settles_at, 0);

    model_request late = run.keys[0].complete;
    late.upload_id = run.keys[0].upload->id;
    assert_int_equal(model_serve(run.store, &late).answer, NK_OK);
    assert_string_equal(play(&run, reconciling)->outcome, "committed");
    finish(&run, "an empty Complete that came ten weeks late");
}

static void a_listed_upload_is_retired_only_once_its_blocks_are_dropped(void **state)
{
    world_begin(&run, 1, LIKE_AZURITE, NULL);
    run.token_holders = 0xff;
    play_until_crash(&run, three_parts, NK_COMPLETE, 1, false);
    model_put(run.store, NAME);
    observe_commits(&run);
    const caller *told = play(&run, retiring);
    assert_string_equal(told->outcome, "indeterminate");
    assert_true(told->settles_at > store_time(&run) + BLOCK_LIFE);
    assert_string_equal(play_when_told(told, reconciling)->outcome, "retired");
    finish(&run, "a taken name, and a ticket that never expires");
}

static void a_kept_staging_is_gone_after_a_week(void **state)
{
    world_begin(&run, 1, LIKE_AZURE, NULL);
    call_plan staging = three_parts;
    staging.kind = STAGE;
    play(&run, staging);
    let_pass(BLOCK_LIFE + 1000);
    assert_string_equal(play(&run, (call_plan){.kind = COMMIT})->outcome, "not_staged");
    assert_string_equal(play(&run, three_parts)->outcome, "published");
    finish(&run, "a commit after a week");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_upload_is_not_decided),
        cmocka_unit_test(an_overwrite_that_loses_its_blocks_at_the_commit_begins_again),
        cmocka_unit_test(empty_content_is_finished_once_its_ticket_has_expired),
        cmocka_unit_test(so_is_an_empty_member),
        cmocka_unit_test(empty_content_under_a_token_is_never_retired),
        cmocka_unit_test(a_listed_upload_is_retired_only_once_its_blocks_are_dropped),
        cmocka_unit_test(a_kept_staging_is_gone_after_a_week),
    };
    cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
