#include "page.h"

#include <string.h>
#include <sys/stat.h>

static const char *on_store(const fixture *store, const char *block)
{
    const char *url = strstr(block, "s3://");
    if (!url)
        return block;
    const char *rest = url + strlen("s3://");
    rest += strcspn(rest, "/ \n");
    return text("%.*s%s%s", (int)(url - block), block, store->url, on_store(store, rest));
}

const char *page_block(const fixture *store, const char *page, const char *heading, size_t index)
{
    const char *all = read_file(text("%s/docs/%s", NK_SOURCE_DIR, page), NULL);
    const char *end = all ? strstr(all, text("# %s\n", heading)) : NULL, *begin = NULL;
    check(end, "%s has no heading \"%s\"", page, heading);
    const char *next_heading = strstr(end, "\n##");
    for (size_t i = 0; i <= index; i++) {
        begin = strstr(end + 1, "\n```");
        check(begin && (!next_heading || begin < next_heading), "\"%s\" has no block %zu", heading,
              index);
        begin += 1 + strcspn(begin + 1, "\n") + 1;
        end = strstr(begin, "\n```");
        require(end);
    }
    return on_store(store, text("%.*s\n", (int)(end - begin), begin));
}

const char *recipe(const fixture *store, const char *heading, size_t index)
{
    return page_block(store, "recipes.md", heading, index);
}

void write_script(const char *folder, const char *name, const char *script)
{
    const char *path = text("%s/%s", folder, name);
    write_file(path, script, strlen(script));
    require(chmod(path, 0755) == 0);
}
