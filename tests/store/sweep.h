/* Fails each allocation of a call in turn. The call must say so, or give its right answer. A
 * program that uses this wraps calloc, malloc and realloc. */
#pragma once

#include "scripted.h"

/* The answer has that ETag, unless it is NULL. */
void sweep(nk_verb verb, nk_answer answer, const char *etag, scene model);
#define SWEEP(verb, answer, etag, ...) sweep(verb, answer, etag, (scene){.script = {__VA_ARGS__}})
