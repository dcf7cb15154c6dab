#pragma once

#include "store/store.h"

/* Whether it is spelt as a place in Azure Blob Storage, rightly or not. */
bool nk_is_on_azure(const char *location);
/* Reads the environment, but makes no request. */
nk_error *nk_azure_open(nk_store **store, const char *location, const nk_client_options *options);
