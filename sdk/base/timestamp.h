#pragma once

#include <stdint.h>

enum {
    NK_TIME_SIZE = 40
};

/* Milliseconds since 1970, in RFC 3339 form. */
void nk_format_time(int64_t milliseconds, char text[NK_TIME_SIZE]);
