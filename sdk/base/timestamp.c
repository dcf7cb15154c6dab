#include "base/timestamp.h"

#include <stdio.h>
#include <time.h>

void nk_format_time(int64_t milliseconds, char text[NK_TIME_SIZE])
{
    struct tm utc = {0};
    gmtime_r(&(time_t){milliseconds / 1000}, &utc);
    size_t length = strftime(text, NK_TIME_SIZE, "%FT%T", &utc);
    snprintf(text + length, NK_TIME_SIZE - length, ".%03dZ", (int)(milliseconds % 1000));
}
