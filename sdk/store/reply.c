#include "store/store.h"

#include "base/memory.h"

void nk_reply_clear(nk_reply *reply)
{
    nk_error_free(reply->error);
    nk_free(reply->etag);
    nk_free(reply->version_id);
    nk_free(reply->upload_id);
    nk_free(reply->body);
    nk_free(reply->stamp);
    for (size_t i = 0; i < reply->part_count; i++)
        nk_free(reply->part_etags[i]);
    nk_free(reply->part_etags);
    for (size_t i = 0; i < reply->page.count; i++)
        nk_free(reply->page.items[i].name);
    nk_free(reply->page.items);
    nk_free(reply->page.next);
    *reply = (nk_reply){0};
}

bool nk_page_add(nk_page *page, const char *name, nk_millis written_at)
{
    if (page->count % NK_PAGE_SIZE == 0) {
        nk_listed *items = nk_resize(page->items, (page->count + NK_PAGE_SIZE) * sizeof *items);
        if (!items)
            return false;
        page->items = items;
    }
    nk_listed *item = &page->items[page->count++];
    *item = (nk_listed){.written_at = written_at};
    return nk_set_string(&item->name, name);
}
