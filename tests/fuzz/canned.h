/* Runs a call of a store with no network: replies come from a script, in place of libcurl's.
 *
 * A form feed begins each reply. It is a status, a line for each header, an empty line and the
 * body. After the last one, connections are lost. */
#pragma once

#include "http/exchange.h"
#include "store/store.h"

/* Sees each request, and the status that it is about to get, or 0. */
typedef void request_watcher(const nk_exchange *request, long status);

/* It cuts `script` up. */
void call_with_replies(nk_store *store, nk_call *call, char *script, request_watcher *watch);
