/* Clients with options of the test's choosing, and their operations. They end with the test. */
#pragma once

#include "async/answers.h"
#include "support/midway.h"

#define CLIENT(...) (&(nk_client_options){NK_CLIENT_OPTIONS_INIT, __VA_ARGS__})
#define REQUEST(...) (&(nk_request){NK_REQUEST_INIT, .key = KEY, .name = NAME, __VA_ARGS__})

nk_client *open_client(const fixture *store, const nk_client_options *options);
nk_op *begin_upload(nk_client *client, const nk_request *request);
/* Returns once the upload is staged. */
nk_op *begin_staged(nk_client *client, const nk_request *request);
nk_op *begin_reconcile(nk_client *client);
