#include "contract/calls.h"

#include <fcntl.h>

#define OPTIONS(type, given, ...)                                                                  \
    (&(type){.size = (given).lacks_size ? 0 : sizeof(type),                                        \
             .deadline = (given).deadline,                                                         \
             .user_data = (given).user_data,                                                       \
             .on_ready = (given).on_ready,                                                         \
             .on_free = (given).on_free,                                                           \
             __VA_ARGS__})
#define REQUEST_FOR(word, given)                                                                   \
    OPTIONS(nk_request, given, .key = (word), .name = (word), SMALL_SOURCE)

static nk_error *call_upload(nk_client *client, terms given, nk_op **op)
{
    const nk_request *request = REQUEST_FOR("upload", given);
    return op ? nk_upload_start(client, request, op) : nk_upload(client, request, NULL);
}

/* It has no form that blocks. */
static nk_error *call_stage(nk_client *client, terms given, nk_op **op)
{
    if (!op)
        return call_upload(client, given, NULL);
    return nk_upload_stage(client, REQUEST_FOR("stage", given), op);
}

static nk_error *call_keep(nk_client *client, terms given, nk_op **op)
{
    const nk_request *request = REQUEST_FOR("keep", given);
    return op ? nk_stage_start(client, request, op) : nk_stage(client, request, NULL);
}

/* It comes after the upload, whose receipt it replays. */
static nk_error *call_commit(nk_client *client, terms given, nk_op **op)
{
    const nk_commit_options *options = OPTIONS(nk_commit_options, given, );
    return op ? nk_commit_start(client, "upload", options, op)
              : nk_commit(client, "upload", options, NULL);
}

static nk_error *call_abort(nk_client *client, terms given, nk_op **op)
{
    const nk_key_options *options = OPTIONS(nk_key_options, given, );
    return op ? nk_abort_start(client, "keep", options, op)
              : nk_abort(client, "keep", options, NULL);
}

static nk_error *call_put(nk_client *client, terms given, nk_op **op)
{
    const nk_request *request = REQUEST_FOR("put", given);
    return op ? nk_put_start(client, request, op) : nk_put(client, request, NULL);
}

static nk_error *call_reconcile(nk_client *client, terms given, nk_op **op)
{
    const nk_reconcile_options *options = OPTIONS(nk_reconcile_options, given, );
    return op ? nk_reconcile_start(client, KEY, options, op)
              : nk_reconcile(client, KEY, options, NULL);
}

static nk_error *call_mark(nk_client *client, terms given, nk_op **op)
{
    const nk_key_options *options = OPTIONS(nk_key_options, given, );
    return op ? nk_mark_directory_start(client, "mark", options, op)
              : nk_mark_directory(client, "mark", options);
}

/* It needs a key that is final, so it comes after the mark. */
static nk_error *call_forget(nk_client *client, terms given, nk_op **op)
{
    const nk_key_options *options = OPTIONS(nk_key_options, given, );
    return op ? nk_forget_start(client, "mark", options, op) : nk_forget(client, "mark", options);
}

static nk_error *call_list(nk_client *client, terms given, nk_op **op)
{
    const nk_list_options *options = OPTIONS(nk_list_options, given, );
    return op ? nk_list_start(client, options, op) : nk_list(client, options, NULL);
}

static nk_error *call_reap(nk_client *client, terms given, nk_op **op)
{
    const nk_reap_options *options = OPTIONS(nk_reap_options, given, );
    return op ? nk_reap_start(client, options, op) : nk_reap(client, options, NULL);
}

static nk_error *call_verify(nk_client *client, terms given, nk_op **op)
{
    const nk_verify_options *options = OPTIONS(nk_verify_options, given, );
    nk_checks *checks = NULL;
    nk_error *error = op ? nk_verify_start(client, KEY, nk_memory("", 0), options, op)
                         : nk_verify(client, KEY, nk_memory("", 0), options, &checks);
    nk_checks_free(checks);
    return error;
}

/* It is opened ahead, since a call may be made where no descriptor is left. */
static int nowhere;

__attribute__((constructor)) static void open_nowhere(void)
{
    nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
}

/* It comes after the upload, whose object it reads. */
static nk_error *call_get(nk_client *client, terms given, nk_op **op)
{
    const nk_get_options *options = OPTIONS(nk_get_options, given, .fd = nowhere);
    return op ? nk_get_start(client, "upload", NULL, options, op)
              : nk_get(client, "upload", NULL, options, NULL);
}

static nk_error *call_doctor(nk_client *client, terms given, nk_op **op)
{
    const nk_doctor_options *options = OPTIONS(nk_doctor_options, given, );
    nk_checks *checks = NULL;
    nk_error *error =
        op ? nk_doctor_start(client, options, op) : nk_doctor(client, options, &checks);
    nk_checks_free(checks);
    return error;
}

const call calls[] = {
    {"upload", call_upload},       {"stage", call_stage},   {"put", call_put},
    {"reconcile", call_reconcile}, {"list", call_list},     {"reap", call_reap},
    {"verify", call_verify},       {"doctor", call_doctor}, {"mark", call_mark},
    {"forget", call_forget},       {"keep", call_keep},     {"commit", call_commit},
    {"abort", call_abort},         {"get", call_get},       {NULL, NULL},
};

bool enter(const call *each)
{
    describe_case(each->name);
    return each->name != NULL;
}

bool is_call(const call *each, const char *name)
{
    return equal(each->name, name);
}

bool is_among(const call *each, words names)
{
    while (*names && !is_call(each, *names))
        names++;
    return *names != NULL;
}

const call *call_named(const char *name)
{
    const call *each = calls;
    while (each->name && !is_call(each, name))
        each++;
    require(each->name);
    return each;
}

void make_call(nk_client *client, const char *name)
{
    assert_ok(call_named(name)->make(client, (terms){0}, NULL));
}

nk_kind kind_in(const call *each, nk_kind kind)
{
    return is_call(each, "reconcile") ? NK_OUTCOME_UNKNOWN : kind;
}

void free_checks(void *checks)
{
    nk_checks_free(checks);
}

static void release_handle(void *op)
{
    nk_op_release(op);
}

nk_op *begin(const call *each, nk_client *client, terms given)
{
    nk_op *op = NULL;
    assert_ok(each->make(client, given, &op));
    if (is_call(each, "stage"))
        assert_ok(nk_op_commit(op));
    return defer(release_handle, op);
}

nk_error *outcome_of(const call *each, nk_op *op)
{
    require(nk_op_wait(op, PATIENCE_MS));
    bool has_status = is_call(each, "reconcile") || is_call(each, "keep") || is_call(each, "abort");
    return has_status ? nk_op_status(op, NULL) : nk_op_result(op, NULL);
}
