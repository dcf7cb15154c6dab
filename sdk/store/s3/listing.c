/* One page of the objects in a private folder. */
#include "store/s3/listing.h"

#include "base/memory.h"
#include "store/s3/syntax.h"

#include <string.h>

char *nk_s3_decode_key(const nk_xml *page, const char *key)
{
    bool encoded = nk_same(nk_xml_text(page, "EncodingType"), "url");
    nk_text text = {0};
    for (; *key; key++)
        nk_text_add_bytes(&text, encoded && *key == '+' ? " " : key, 1);
    if (encoded && !text.failed) {
        char *plain = curl_easy_unescape(NULL, nk_text_string(&text), 0, NULL);
        nk_text_clear(&text);
        text.failed = !plain;
        nk_text_add(&text, plain ? plain : "");
        curl_free(plain);
    }
    return nk_text_take(&text);
}

static void compose(nk_s3_request *request)
{
    nk_sigv4_request *head = &request->head;
    nk_text prefix = {0};
    nk_text_addf(&prefix, "%s%s", nk_text_string(&request->store->config.prefix),
                 request->call->name);
    nk_sigv4_add_query(head, "list-type", "2");
    nk_sigv4_add_query(head, "prefix", nk_text_string(&prefix));
    nk_sigv4_add_query(head, "encoding-type", "url");
    if (request->call->cursor)
        nk_sigv4_add_query(head, "continuation-token", request->call->cursor);
    head->failed |= prefix.failed;
    nk_text_clear(&prefix);
}

static bool add_object(nk_s3_request *request, const char *listed_key, const char *modified)
{
    size_t folder_length = request->store->config.prefix.length + strlen(request->call->name);
    time_t seconds;
    nk_millis written_at =
        modified && nk_parse_time(modified, &seconds) ? (nk_millis)seconds * 1000 : 0;
    char *key = nk_s3_decode_key(request->document, listed_key);
    bool added = key && (strlen(key) <= folder_length ||
                         nk_page_add(&request->call->reply.page, key + folder_length, written_at));
    nk_free(key);
    return added;
}

static nk_answer accept_page(nk_s3_request *request)
{
    const nk_xml *document = request->document;
    nk_page *page = &request->call->reply.page;
    bool truncated = nk_same(nk_xml_text(document, "IsTruncated"), "true");
    const char *token = truncated ? nk_xml_text(document, "NextContinuationToken") : NULL;
    if (!nk_xml_is(document, "ListBucketResult") || (truncated && (!token || !*token)))
        return NK_TRANSIENT;
    for (const nk_xml *child = document->children; child; child = child->next) {
        const char *key = nk_xml_is(child, "Contents") ? nk_xml_text(child, "Key") : NULL;
        request->no_memory |= key && !add_object(request, key, nk_xml_text(child, "LastModified"));
    }
    request->no_memory |= !nk_set_string(&page->next, token);
    time_t now = nk_header_time(&request->exchange, "date");
    page->listed_at = (nk_millis)NK_MAX(now, 0) * 1000;
    return NK_OK;
}

const nk_s3_action nk_s3_list_records = {.method = "GET",
                                         .traits = NK_S3_ON_BUCKET,
                                         .doing = "list",
                                         .permission = "s3:ListBucket",
                                         .compose = compose,
                                         .accept = accept_page};
