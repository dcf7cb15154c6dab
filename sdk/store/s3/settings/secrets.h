/* Reading and freeing what may hold a secret, without leaving copies of it in freed memory. */
#pragma once

#include "base/error.h"
#include "http/wipe.h"

#include <jansson.h>

/* Reads a whole file into an empty `text`, which the caller wipes. Blocks. */
nk_error *nk_read_secret_file(const char *path, nk_reason reason, nk_text *text);
/* Sets a member to a string that need not be UTF-8, and wipes what it replaces. */
bool nk_json_set_secret(json_t *object, const char *name, const char *value);
/* Wipes the strings of an object and of the objects in it, and frees it. */
void nk_json_wipe_and_free(json_t *object);
