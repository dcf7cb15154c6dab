#pragma once

#include <jansson.h>
#include <stdbool.h>

/* As json_loadb, but returns false if memory ran out. `fault` may be NULL. */
bool nk_json_parse(json_t **json, const char *text, size_t length, size_t flags,
                   json_error_t *fault);
