#include "support/client.h"

void succeed(nk_error *error)
{
    check(!error, "%s", nk_error_message(error));
}

void fail_with(nk_error *error, const char *reason)
{
    check(error, "Expected %s, but the call succeeded", reason);
    check(equal(nk_error_reason(error), reason), "Expected %s, not %s: %s", reason,
          nk_error_reason(error), nk_error_message(error));
    nk_error_free(error);
}

static void close_client(void *client)
{
    nk_error_free(nk_client_close(client));
}

nk_client *open_client(const fixture *store, nk_client_options options)
{
    nk_client *client = NULL;
    options.size = sizeof options;
    use_endpoint(store);
    succeed(nk_client_open(&client, store->url, &options));
    return defer(close_client, client);
}
