/* Writing a command that can be pasted into a shell. Each call writes a space first. */
#pragma once

#include <stdio.h>

void shell_add_word(FILE *command, const char *word);
/* Writes nothing if `value` is NULL. */
void shell_add_option(FILE *command, const char *option, const char *value);
