/* Running a program that prints credentials. */
#pragma once

#include "base/text.h"
#include <nk/job.h>

/* Runs it with no shell, and reads what it prints into an empty `output`. Blocks, so it is for
 * nk_work. No error quotes the arguments or the output, since either may hold a secret. */
nk_error *nk_run_program(nk_job *job, char *const *arguments, nk_text *output);
