/* What every call that reaches a store promises. */
#include "contract/calls.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void each_blocking_call_ignores_on_ready_and_on_free(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = new_witness(host);
    for (const call *each = calls; enter(each); each++)
        assert_ok(each->make(host->client, (terms){HEARD_BY(witness)}, NULL));
    assert_null(nk_client_next(host->client));
    assert_ok(close_host(host));
    assert_events(witness, "");
}

static void each_start_tells_on_ready_and_after_release_on_free(const fixture *store)
{
    host *host = open_host(store);
    for (const call *each = calls; enter(each); each++) {
        witness *witness = new_witness(host);
        nk_op *op = NULL;
        assert_ok(each->make(host->client, (terms){HEARD_BY(witness)}, &op));
        await_event(witness, "ready");
        catch_up(host);
        assert_events(witness, "ready\n");
        nk_op_release(op);
        await_event(witness, "free");
        assert_events(witness, "ready\nfree\n");
    }
}

static void each_start_without_on_ready_is_given_by_next(const fixture *store)
{
    nk_client *client = open_client(store, NULL);
    for (const call *each = calls; enter(each); each++) {
        nk_op *op = begin(each, client, (terms){0}), *given = NULL;
        assert_ok(outcome_of(each, op));
        wait_until((given = nk_client_next(client)));
        assert_ptr_equal(given, op);
    }
}

/* A call that waited for the client's thread would never return. */
static void each_operation_can_be_released_before_it_ever_ran(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    host *host = open_host(through(proxy));
    witness *witness = new_witness(host);
    const char *expected = "";
    freeze(host);
    for (const call *each = calls; enter(each); each++) {
        nk_op *op = NULL;
        assert_ok(each->make(host->client, (terms){HEARD_BY(witness)}, &op));
        nk_op_cancel(op);
        nk_op_release(op);
        expected = text("%sfree\n", expected);
    }
    assert_events(witness, "");
    thaw(host);
    assert_ok(close_host(host));
    assert_events(witness, expected);
    assert_int_equal(proxy_count_all(proxy), 0);
}

static void each_call_refuses_bad_options_and_calls_nothing(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = new_witness(host);
    terms given = {HEARD_BY(witness), .lacks_size = true};
    for (const call *each = calls; enter(each); each++) {
        nk_op *op = allocate(1);
        assert_fails(each->make(host->client, given, NULL), NK_INVALID_REQUEST, "invalid_option");
        assert_fails(each->make(host->client, given, &op), NK_INVALID_REQUEST, "invalid_option");
        assert_null(op);
    }
    assert_ok(close_host(host));
    assert_events(witness, "");
    assert_string_equal(store_list(store), "");
}

static fault swallow(proxy *proxy, const request *request, void *context)
{
    return (fault){.kind = SWALLOW};
}

static void each_call_stops_when_told_to_though_the_store_hangs(const fixture *store)
{
    for (const call *each = calls; enter(each); each++) {
        proxy *proxy = proxy_start(store);
        proxy_set_hook(proxy, swallow, NULL);
        nk_client *client = open_client(through(proxy), NULL);
        nk_kind kind = kind_in(each, NK_UNAVAILABLE);
        nk_op *op = begin(each, client, (terms){0});
        wait_until(proxy_count_all(proxy) > 0);
        require(!nk_op_wait(op, 1));
        nk_op_cancel(op);
        assert_fails(outcome_of(each, op), kind, "cancelled");
        terms hasty = {.deadline = 10};
        assert_fails(outcome_of(each, begin(each, client, hasty)), kind, "deadline");
        assert_fails(each->make(client, hasty, NULL), kind, "deadline");
    }
}

/* For a doctor each of these is a finding. */
static void assert_each_fails(nk_client *client, nk_kind kind, const char *reason, nk_action action,
                              unsigned attempts)
{
    nk_op *ops[16] = {0};
    for (const call *each = calls; enter(each); each++)
        ops[each - calls] = begin(each, client, (terms){0});
    for (const call *each = calls; enter(each); each++) {
        nk_error *error = outcome_of(each, ops[each - calls]);
        if (is_call(each, "doctor")) {
            assert_ok(error);
            continue;
        }
        assert_fails(error, kind_in(each, kind), reason);
        bool doubts = is_call(each, "reconcile") && action == NK_ACTION_RETRY;
        assert_int_equal(nk_error_action(error), doubts ? NK_ACTION_RECONCILE : action);
        assert_int_equal(nk_error_attempts(error), attempts);
    }
}

static void each_call_escalates_a_refusal_without_a_retry(const fixture *store)
{
    fixture missing = *store;
    missing.url = "s3://no-such-bucket";
    assert_each_fails(open_client(&missing, NULL), NK_INVALID_REQUEST, "no_such_bucket",
                      NK_ACTION_ESCALATE, 1);
    require(setenv("AWS_SECRET_ACCESS_KEY", "wrong", 1) == 0);
    assert_each_fails(open_client(store, NULL), NK_INVALID_REQUEST, "access_denied",
                      NK_ACTION_ESCALATE, 1);
    require(unsetenv("AWS_ACCESS_KEY_ID") == 0 && unsetenv("AWS_SECRET_ACCESS_KEY") == 0);
    assert_each_fails(open_client(store, NULL), NK_INVALID_REQUEST, "no_credentials",
                      NK_ACTION_ESCALATE, 1);
    assert_string_equal(store_list(store), "");
}

static void each_call_tries_a_store_that_was_never_reached_three_times(const fixture *store)
{
    fixture absent = {.url = "s3://bucket", .port = closed_port()};
    assert_each_fails(open_client(&absent, NULL), NK_UNAVAILABLE, "store_unreachable",
                      NK_ACTION_RETRY, 3);
}

/* Load can only make a pause longer. A millisecond can be lost to rounding on each side. */
static void the_pauses_between_attempts_double(const fixture *store)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_READ_RECORD, EVERY, (fault){.kind = DROP_REQUEST});
    nk_client *client = open_client(through(proxy), CLIENT(.max_attempts = 5));
    await_status_error(begin_reconcile(client), "store_unreachable");
    assert_int_equal(proxy_count(proxy, STEP_READ_RECORD), 5);
    for (size_t i = 0; i < 4; i++)
        require(proxy_find(proxy, STEP_READ_RECORD, i + 2)->arrived_ms -
                    proxy_find(proxy, STEP_READ_RECORD, i + 1)->arrived_ms >=
                (50 << i) - 2);
}

/* From callbacks and workers */

static void note_refusals(witness *self, bool blocking)
{
    for (const call *each = calls; each->name; each++) {
        nk_op *op = NULL;
        nk_error *error = each->make(self->context, (terms){0}, blocking ? NULL : &op);
        journal_add(&self->events, "%s %s", error ? nk_kind_name(nk_error_kind(error)) : "no",
                    error ? nk_error_reason(error) : "error");
        nk_error_free(error);
        nk_op_release(op);
    }
}

static nk_error *block_on_a_worker(nk_job *job, void *state)
{
    note_refusals(state, true);
    return NULL;
}

static nk_next block_in_a_step(nk_job *job, void *state)
{
    note_refusals(state, true);
    return nk_work(job, block_on_a_worker, NULL);
}

static void each_blocking_call_refuses_on_the_clients_own_threads(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = new_witness(host);
    witness->context = host->client;
    await_cleanup(start_job(host, nk_job_new(block_in_a_step, witness), NULL));
    const char *expected = "";
    for (const call *each = calls; enter(each); each++)
        expected = text("%sInvalidRequest would_deadlock\n", expected);
    assert_events(witness, text("%s%s", expected, expected));
    assert_string_equal(store_list(store), "");
}

static void start_each(void *user_data)
{
    note_refusals(user_data, false);
}

static void each_start_is_refused_while_the_client_closes(const fixture *store)
{
    host *host = open_host(store);
    witness *witness = new_witness(host);
    witness->context = host->client;
    await_cleanup(reconcile(host, RECONCILE(.user_data = witness, .on_free = start_each)));
    assert_ok(close_host(host));
    const char *expected = "";
    for (const call *each = calls; enter(each); each++)
        expected = text("%s%s cancelled\n", expected, nk_kind_name(kind_in(each, NK_UNAVAILABLE)));
    assert_events(witness, expected);
    assert_string_equal(store_list(store), "");
}

static bool refuses_in_child(const call *each, nk_client *client, nk_op **op)
{
    const nk_error *error = each->make(client, (terms){0}, op);
    return error && nk_error_kind(error) == NK_INVALID_REQUEST &&
           nk_error_code(error) == NK_REASON_WOULD_DEADLOCK;
}

static void each_call_refuses_in_a_child_of_fork(const fixture *store)
{
    host *host = open_host(store);
    catch_up(host);
    for (const call *each = calls; enter(each); each++) {
        pid_t child = fork();
        if (child == 0)
            _exit(!refuses_in_child(each, host->client, NULL) ||
                  !refuses_in_child(each, host->client, &(nk_op *){NULL}));
        int status = -1;
        require(child > 0 && waitpid(child, &status, 0) == child);
        check(status == 0, "The child was not refused");
    }
    assert_string_equal(store_list(store), "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(each_blocking_call_ignores_on_ready_and_on_free),
        ON_S3(each_start_tells_on_ready_and_after_release_on_free),
        ON_S3(each_start_without_on_ready_is_given_by_next),
        ON_S3(each_operation_can_be_released_before_it_ever_ran),
        ON_S3(each_call_refuses_bad_options_and_calls_nothing),
        ON_S3(each_call_stops_when_told_to_though_the_store_hangs),
        ON_S3(each_call_escalates_a_refusal_without_a_retry),
        ON_DIRECTORY(each_call_tries_a_store_that_was_never_reached_three_times),
        ON_S3(the_pauses_between_attempts_double),
        ON_S3(each_blocking_call_refuses_on_the_clients_own_threads),
        ON_S3(each_start_is_refused_while_the_client_closes),
        ON_S3(each_call_refuses_in_a_child_of_fork),
    };
    return RUN_TESTS(tests, argv);
}
