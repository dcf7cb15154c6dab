#pragma once

#include <stdlib.h>

/* How far a sweep moves from one N to the next: 1, unless NK_SWEEP_STRIDE says more. */
static inline long sweep_stride(void)
{
    const char *setting = getenv("NK_SWEEP_STRIDE");
    long stride = setting ? strtol(setting, NULL, 10) : 1;
    return stride > 1 ? stride : 1;
}
