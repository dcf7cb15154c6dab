/* Visiting everything under a directory, in constant memory. Symbolic links are followed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct walker walker;

struct walker {
    /* `relative` is the end of `path`. Both return whether to go on. */
    bool (*visit_file)(walker *self, const char *path, const char *relative, off_t size);
    bool (*visit_fault)(walker *self, const char *path, const char *relative, int errno_value);
    /* Directories to leave out, by device and inode. */
    struct stat skipped[2];
};

void walk(walker *self, const char *root);
/* The bytes in the files that a walk would visit. */
uint64_t walk_size(const walker *like, const char *root);
