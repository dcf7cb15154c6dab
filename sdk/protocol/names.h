/* What keys, object names and ETags may be, on any store. */
#pragma once

#include <nk/nk.h>

nk_error *nk_check_key(const char *key);
nk_error *nk_check_name(const char *name);
/* Copies an ETag as a caller gave it, with or without quotes, into the form that stores use. */
nk_error *nk_copy_etag(char **bare, const char *given);
