#include "abi/edge.h"

#include "support/scope.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap(void *pages)
{
    munmap(pages, 2 * page_size());
}

void *at_edge(const void *bytes, size_t size)
{
    char *pages = mmap(NULL, 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED);
    defer(unmap, pages);
    require(size <= page_size() && mprotect(pages, page_size(), PROT_READ | PROT_WRITE) == 0);
    return memcpy(pages + page_size() - size, bytes, size);
}
