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
    *reply = (nk_reply){0};
}
