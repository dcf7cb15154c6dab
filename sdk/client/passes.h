#pragma once

#include "client/client.h"

/* Starts the operation that reaps at the options' interval until the client closes. */
nk_error *nk_reap_in_background(nk_client *client, const nk_client_options *options, nk_op **op);
