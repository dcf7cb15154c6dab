/* A source, once the library has taken it over. */
#pragma once

#include "base/bytes.h"

#include <time.h>

typedef struct nk_content {
    nk_bytes bytes;
    char *path;
    uint64_t size; /* Of a file, known once it is open. */
    struct timespec modified;
} nk_content;

/* No I/O. Call nk_content_close whatever the result. */
nk_error *nk_content_init(nk_content *content, const nk_source *source);
/* These two block. */
nk_error *nk_content_open(nk_content *content);
nk_error *nk_content_check_unchanged(const nk_content *content);
void nk_content_close(nk_content *content);
