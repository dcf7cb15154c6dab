#pragma once

#include "store/store.h"

/* Opens an existing directory as a store. Writes nothing. */
nk_error *nk_dir_open(nk_store **store, const char *path);
