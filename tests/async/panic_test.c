/* A progress callback that cannot go on. */
#include "async/host.h"

static witness *panicking_at(host *host, nk_phase phase)
{
    witness *witness = new_witness(host);
    witness->phase = phase;
    witness->directive = NK_PANIC;
    return witness;
}

static void it_poisons_its_own_operation_alone(const fixture *store)
{
    const journal *panics = hear_panics();
    host *host = open_host(store);
    nk_op *bystander = stage(host, OTHER_UPLOAD());
    await_staged(bystander);
    witness *witness = panicking_at(host, NK_PHASE_STAGING);
    nk_op *op = start(host, SMALL_UPLOAD(WATCHED_BY(witness)));
    assert_int_equal(nk_error_action(await_error(op, NK_UNAVAILABLE, "poisoned")), NK_ACTION_ABORT);
    assert_int_equal(journal_count(panics, "\n"), 1);
    assert_contains(journal_text(panics), "under key \"" KEY "\"");

    assert_ok(nk_op_commit(bystander));
    await_receipt(bystander);
    assert_holds(store, OTHER, file_with(CONTENT));
    assert_ok(close_host(host));
    assert_events(witness, "staging 0/7\nready\nfree\n");
}

static void it_leaves_its_key_and_parts_to_the_lease(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = panicking_at(host, NK_PHASE_STAGED);
    nk_op *op = stage(host, SMALL_UPLOAD(.lease = 200, WATCHED_BY(witness)));
    await_error(op, NK_UNAVAILABLE, "poisoned");
    await_cleanup(op);
    await_status(reconcile(host, NULL), NK_INCOMPLETE);
    assert_int_equal(store_count_parts(store, NAME), 1);

    require(!nk_receipt_replayed(await_receipt(start(host, SMALL_UPLOAD()))));
    assert_found_by_key(store);
}

static void commit_own_operation(witness *self)
{
    nk_error_free(nk_op_commit(self->op));
}

static void no_commit_gets_past_it(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = panicking_at(host, NK_PHASE_STAGED);
    witness->act = commit_own_operation;
    freeze(host);
    nk_op *op = witness->op = stage(host, SMALL_UPLOAD(WATCHED_BY(witness)));
    thaw(host);
    await_error(op, NK_UNAVAILABLE, "poisoned");
    assert_ok(nk_op_commit(op));
    assert_ok(close_host(host));
    assert_events(witness, "staging 0/7\nstaging 7/7\nstaged 7/7\nready\nfree\n");
    assert_state(store, KEY, "staging");
    assert_int_equal(store_count_versions(store, NAME), 0);
}

/* A job that commits an upload a given number of the client's turns after it has panicked. */
typedef struct latecomer {
    witness witness;
    unsigned turns;
} latecomer;

static nk_next commit_in_turn(nk_job *job, void *state)
{
    latecomer *self = state;
    if (self->turns-- == 0) {
        commit_own_operation(&self->witness);
        return nk_done(job);
    }
    nk_wake(job);
    return nk_sleep(job, NK_FOREVER, commit_in_turn);
}

static nk_next await_panic(nk_job *job, void *state)
{
    ((latecomer *)state)->witness.context = job;
    return nk_sleep(job, NK_FOREVER, commit_in_turn);
}

static void wake_latecomer(witness *self)
{
    nk_wake(self->context);
}

/* Some of these commits come when the step that held the upload is gone, and its result is not yet
 * there. AddressSanitizer sees it if they touch that step. */
static void a_commit_while_it_unwinds_does_nothing(const fixture *store)
{
    for (unsigned turns = 0; turns < 24; turns++) {
        host *host = open_host(store);
        latecomer *self = host_memory(host, sizeof *self);
        *self = (latecomer){
            {.phase = NK_PHASE_STAGED, .act = wake_latecomer, .directive = NK_PANIC}, turns};
        nk_request *request = SMALL_UPLOAD(WATCHED_BY(&self->witness));
        request->key = text("key-%u", turns);
        nk_op *committer = start_job(host, nk_job_new(await_panic, self), NULL);
        freeze(host);
        self->witness.op = stage(host, request);
        thaw(host);
        await_cleanup(committer);
        await_error(self->witness.op, NK_UNAVAILABLE, "poisoned");
        assert_ok(close_host(host));
        assert_state(store, request->key, "staging");
    }
    assert_int_equal(store_count_versions(store, NAME), 0);
}

static void after_the_boundary_it_leaves_the_commit_to_a_reconcile(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = panicking_at(host, NK_PHASE_COMMITTING);
    nk_op *op = start(host, SMALL_UPLOAD(WATCHED_BY(witness)));
    await_error(op, NK_OUTCOME_UNKNOWN, "poisoned");
    await_cleanup(op);
    assert_state(store, KEY, "committing");
    await_status(reconcile(host, NULL), NK_COMMITTED);
    assert_found_by_key(store);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(it_poisons_its_own_operation_alone),
        ON_BOTH(it_leaves_its_key_and_parts_to_the_lease),
        ON_BOTH(no_commit_gets_past_it),
        ON_DIRECTORY(a_commit_while_it_unwinds_does_nothing),
        ON_BOTH(after_the_boundary_it_leaves_the_commit_to_a_reconcile),
    };
    return RUN_TESTS(tests, argv);
}
