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

typedef struct late_commit {
    nk_op *op;
    nk_error *error;
} late_commit;

static late_commit *during_panic;

static void commit_in_the_hook(const char *message)
{
    during_panic->error = nk_op_commit(during_panic->op);
}

/* The hook runs after the panic is heard of, and before the operation has its result. */
static void a_commit_just_after_it_does_nothing(const fixture *store)
{
    hear_panics();
    nk_set_panic_hook(commit_in_the_hook);
    host *host = open_host(store);
    during_panic = host_memory(host, sizeof *during_panic);
    witness *witness = panicking_at(host, NK_PHASE_STAGED);
    freeze(host);
    during_panic->op = stage(host, SMALL_UPLOAD(WATCHED_BY(witness)));
    thaw(host);
    await_error(during_panic->op, NK_UNAVAILABLE, "poisoned");
    assert_ok(close_host(host));
    assert_ok(during_panic->error);
    assert_state(store, KEY, "staging");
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
        ON_BOTH(a_commit_just_after_it_does_nothing),
        ON_BOTH(after_the_boundary_it_leaves_the_commit_to_a_reconcile),
    };
    return RUN_TESTS(tests, argv);
}
