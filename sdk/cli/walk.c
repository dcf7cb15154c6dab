/* nftw would drop a directory that two links lead to, and fts holds all of one in memory. */
#include "walk.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

typedef struct ancestor {
    struct stat status;
    const struct ancestor *parent;
} ancestor;

typedef struct position {
    walker *visitor;
    char path[PATH_MAX + NAME_MAX + 2];
    size_t root_length;
} position;

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *relative(const position *at)
{
    const char *rest = at->path + at->root_length;
    return rest + (*rest == '/');
}

static bool fault(const position *at, int errno_value)
{
    return at->visitor->visit_fault(at->visitor, at->path, relative(at), errno_value);
}

static bool visit(position *at, const ancestor *parent);

static bool visit_entries(position *at, const ancestor *here)
{
    DIR *directory = opendir(at->path);
    if (!directory)
        return fault(at, errno);
    size_t length = strlen(at->path);
    bool going = true;
    while (going) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) {
            going = errno == 0 || fault(at, errno);
            break;
        }
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        snprintf(at->path + length, sizeof at->path - length, "%s%s",
                 at->path[length - 1] == '/' ? "" : "/", entry->d_name);
        going = visit(at, here);
        at->path[length] = '\0';
    }
    closedir(directory);
    return going;
}

/* A path that outgrows PATH_MAX fails at stat, so the buffer is never too short. */
static bool visit(position *at, const ancestor *parent)
{
    walker *visitor = at->visitor;
    ancestor here = {.parent = parent};
    if (stat(at->path, &here.status) != 0)
        return fault(at, errno);
    if (!S_ISDIR(here.status.st_mode))
        return visitor->visit_file(visitor, at->path, relative(at), here.status.st_size);
    if (is_same(&here.status, &visitor->skipped[0]) || is_same(&here.status, &visitor->skipped[1]))
        return parent || fault(at, EINVAL);
    for (; parent; parent = parent->parent)
        if (is_same(&here.status, &parent->status))
            return fault(at, ELOOP);
    return visit_entries(at, &here);
}

void walk(walker *self, const char *root)
{
    position at = {.visitor = self};
    snprintf(at.path, sizeof at.path, "%s", root);
    at.root_length = strlen(at.path);
    visit(&at, NULL);
}

typedef struct adder {
    walker base;
    uint64_t total;
} adder;

static bool add_file(walker *base, const char *path, const char *relative, off_t size)
{
    ((adder *)base)->total += (uint64_t)size;
    return true;
}

static bool ignore_fault(walker *base, const char *path, const char *relative, int errno_value)
{
    return true;
}

uint64_t walk_size(const walker *like, const char *root)
{
    adder self = {.base = {add_file, ignore_fault, {like->skipped[0], like->skipped[1]}}};
    walk(&self.base, root);
    return self.total;
}
