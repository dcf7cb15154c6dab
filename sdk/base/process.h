/* Names for processes, by which one on the same host can tell that another has died. Both block. */
#pragma once

#include <stdbool.h>

enum {
    NK_PROCESS_NAME_SIZE = 80
};

/* This process's name, which is empty where /proc does not say. */
void nk_process_name(char name[NK_PROCESS_NAME_SIZE]);
/* False for a process that is alive, or elsewhere. */
bool nk_process_is_dead(const char *name, const char *own_name);
