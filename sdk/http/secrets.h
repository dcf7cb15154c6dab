/* Files, variables and JSON that may hold a secret. None leaves a copy of it in freed memory. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <jansson.h>
#include <string.h>

/* Both take NULL too. */
void nk_wipe(char *string);
void nk_wipe_and_free(char *string);

/* Reads a whole file into an empty `text`. Blocks. */
nk_error *nk_read_secret_file(const char *path, nk_reason reason, nk_text *text);
/* The variables that begin with one of the `prefixes`, and those for nk_route_to, as a JSON object.
 * The list ends with NULL. NULL if memory ran out. */
json_t *nk_copy_environment(const char *const *prefixes);

/* A member's string. NULL if it is missing or empty, or `object` is NULL. */
const char *nk_property(const json_t *object, const char *name);
/* Sets a member to a string that need not be UTF-8, and wipes what it replaces. */
bool nk_json_set_secret(json_t *object, const char *name, const char *value);
/* Wipes the strings of an object and of the objects in it, and frees it. */
void nk_json_wipe_and_free(json_t *object);
