/* Calling the library in the test's own process. */
#pragma once

#include "support/fixture.h"

#include <nk/nk.h>

/* Both take the error. */
void succeed(nk_error *error);
void fail_with(nk_error *error, const char *reason);

/* It is closed when the test ends. `options` need no size. */
nk_client *open_client(const fixture *store, nk_client_options options);
