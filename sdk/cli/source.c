#include "source.h"

#include "advice.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool reads_standard_input(const arguments *given)
{
    return strcmp(given->operand, "-") == 0;
}

/* A file on standard input can be read again, so it can resume and needs no memory for parts. */
nk_source source_of(const arguments *given)
{
    if (!reads_standard_input(given))
        return nk_file(given->operand);
    struct stat status;
    off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (position >= 0 && fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size > position)
        return nk_descriptor(STDIN_FILENO, (uint64_t)position, NK_TO_END);
    return nk_stream(STDIN_FILENO, given->size_hint);
}

bool check_source(const arguments *given)
{
    return !reads_standard_input(given) || fcntl(STDIN_FILENO, F_GETFD) >= 0 ||
           usage_error("standard input is closed");
}
