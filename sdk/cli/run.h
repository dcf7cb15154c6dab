/* The life of a verb that works on a store: open, start, wait, print, drain. */
#pragma once

#include "arguments.h"

typedef struct errand {
    nk_error *(*start)(nk_client *client, const arguments *given, nk_op **op);
    /* Prints the result and sets its exit code, or returns the error. */
    nk_error *(*print)(nk_op *op, int *exit_code);
    /* For many operations, in place of both. It returns the exit code, and says if a signal came.
     */
    int (*drive)(nk_client *client, const arguments *given, int *signal);
} errand;

/* Returns the exit code. */
int run_errand(errand task, const arguments *given);
