#include "client/client.h"

#include "admin/reap.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "runtime/system.h"

#include <unistd.h>

enum {
    DEFAULT_CLEANUP_DEADLINE_MS = 30 * 1000,
    DEFAULT_MAX_UPLOADS = 64,
    DEFAULT_MAX_OPERATIONS = 1000 * 1000,
    DEFAULT_STREAM_MEMORY = 64 * 1024 * 1024,
};

const char *nk_version(void)
{
    return NK_VERSION;
}

static void free_client(nk_client *client)
{
    nk_ledger_close(&client->context.ledger);
    nk_budget_close(&client->context.stream_memory);
    nk_mailbox_close(&client->host.mailbox);
    nk_free(client);
}

static void on_error(void *context, const nk_error *error)
{
    nk_client *client = context;
    client->context.traffic.monitor.background_errors++;
    if (client->callers_hooks.on_error)
        client->callers_hooks.on_error(client->callers_hooks.context, error);
}

static void on_debug(void *context, const char *message)
{
    const nk_hooks *hooks = &((const nk_client *)context)->callers_hooks;
    hooks->on_debug(hooks->context, message);
}

static void apply_options(nk_client *client, const nk_client_options *options)
{
    nk_context *context = &client->context;
    context->traffic = (nk_traffic){{options->on_log, .context = options->context},
                                    .max_attempts = options->max_attempts,
                                    .request_timeout = options->request_timeout,
                                    .pace.rate = options->rate_limit};
    nk_monitor_init(&context->traffic.monitor);
    nk_gate_init(&context->uploads,
                 options->max_uploads ? options->max_uploads : DEFAULT_MAX_UPLOADS);
    nk_list_init(&context->waiting_for_rivals);
    client->host.process = getpid();
    client->host.monitor = &context->traffic.monitor;
    client->host.max_operations =
        options->max_operations ? options->max_operations : DEFAULT_MAX_OPERATIONS;
    client->cleanup_deadline =
        options->cleanup_deadline ? options->cleanup_deadline : DEFAULT_CLEANUP_DEADLINE_MS;
    client->callers_hooks = (nk_hooks){options->on_error, options->on_debug, options->context};
}

static nk_error *set_up(nk_client *client, const char *store, const nk_client_options *options)
{
    nk_op_host *host = &client->host;
    nk_ledger *ledger = &client->context.ledger;
    apply_options(client, options);
    nk_error *error = nk_mailbox_open(&host->mailbox);
    if (!error)
        error =
            nk_budget_open(&client->context.stream_memory,
                           options->stream_memory ? options->stream_memory : DEFAULT_STREAM_MEMORY,
                           options->spill_directory);
    if (!error)
        error = nk_ledger_open(ledger, store, options, &client->context.traffic);
    if (!error)
        error = nk_system_open(&host->loop,
                               (nk_hooks){on_error, options->on_debug ? on_debug : NULL, client});
    if (error || options->reap_interval <= 0)
        return error;
    nk_job *reaper =
        nk_background_reap_job(ledger, options->reap_interval, options->reap_older_than);
    error = nk_op_start(host, NULL, reaper, nk_format("the background reap"),
                        (nk_op_settings){.unannounced = true}, &client->reaper);
    host->operations = 0; /* The reaper is not one of the caller's. */
    return error ? nk_error_chain(error, nk_system_close(host->loop, NK_NO_TIME)) : NULL;
}

nk_error *nk_client_open(nk_client **client, const char *store, const nk_client_options *options)
{
    *client = NULL;
    nk_client_options known;
    nk_error *error = nk_read_options(&known, sizeof known, options, "nk_client_options");
    if (error)
        return error;
    if (known.request_timeout < 0)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the request timeout has to be more than 0");
    nk_client *self = nk_alloc(sizeof *self);
    if (!self)
        return nk_no_memory();
    error = set_up(self, store, &known);
    if (error)
        free_client(self);
    else
        *client = self;
    return error;
}

nk_error *nk_client_close(nk_client *client)
{
    if (!client)
        return NULL;
    nk_error *error = nk_check_not_inherited(client->host.process);
    if (!error)
        error = nk_check_may_wait("nk_client_close");
    if (error)
        return error;
    atomic_store(&client->host.closing, true);
    nk_op_release(client->reaper);
    error = nk_system_close(client->host.loop, client->cleanup_deadline);
    free_client(client);
    return error;
}

int nk_client_fd(const nk_client *client)
{
    return client->host.process == getpid() ? client->host.mailbox.fd : -1;
}

nk_op *nk_client_next(nk_client *client)
{
    return nk_op_next(&client->host);
}
