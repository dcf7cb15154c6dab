/* What --verbose and --metrics tell of a run. */
#pragma once

#include <nk/operate.h>

/* Suits on_log. */
void print_event(void *context, const nk_event *event);
/* A failure is only noted, since the exit code speaks for the work. */
void write_metrics(const nk_client *client, const char *path);
