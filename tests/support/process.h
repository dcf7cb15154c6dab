/* Child processes, started without a shell. One that outlives its test is killed. */
#pragma once

#include "support/scope.h"

#include <sys/types.h>

/* A list of strings that ends in NULL. */
typedef const char *const *words;
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* NULL counts as an empty list. */
size_t count_words(words list);
words concatenate(words first, words second);

typedef struct process {
    pid_t pid;
    const char *command_line;
    const char *output_path, *errors_path;
    bool ended;
    /* Once it has ended: */
    int exit_code; /* Minus the signal, if one killed it. */
    uint64_t peak_memory;
} process;

/* `settings` are NAME=VALUE, and go before the test's own environment. They may be NULL. */
process *process_start(words arguments, words settings);
/* The same, with this descriptor as its standard input. */
process *process_start_reading(int input, words arguments, words settings);
bool process_has_ended(process *child);
/* Returns the exit code. */
int process_wait(process *child);
void process_signal(process *child, int signal_number);
/* kill -9, and wait. */
void process_kill(process *child);

const char *process_output(const process *child);
const char *process_errors(const process *child);
/* The command and all that came of it, for the message of a failed check. */
const char *process_report(const process *child);
