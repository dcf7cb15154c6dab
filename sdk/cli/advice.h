/* What follows an error on standard error: what is stored, and the command to run next. */
#pragma once

#include "arguments.h"

/* `words` are those after the verb. Call it before they are parsed, which cuts some of them. */
void advice_begin(const verb *action, char *const *words);
/* Prints an InvalidRequest with its advice, and returns false. */
bool usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void advise_on_error(const nk_error *error, const arguments *given);
/* After a directory's upload, in which `failed` of `files` got an error. */
void advise_on_batch(size_t failed, size_t files, int exit_code);
void advise_on_leftovers(const arguments *given);
