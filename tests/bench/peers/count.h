#pragma once

#include <err.h>
#include <errno.h>
#include <stdlib.h>

/* The value of a command's argument. Exits if it is no count. */
static inline size_t parse_count(const char *argument)
{
    char *end;
    errno = 0;
    size_t count = strtoul(argument, &end, 10);
    if (*argument < '0' || *argument > '9' || *end || errno)
        errx(EXIT_FAILURE, "\"%s\" is not a count", argument);
    return count;
}
