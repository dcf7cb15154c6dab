/* The verbs for records and objects: what each adds to its request, and takes from a 2xx. */
#include "store/azure/request.h"

#include "http/attributes.h"

static nk_error *compose_swap(nk_azure_request *request)
{
    const nk_swap_arguments *swap = &request->http.call->swap;
    request->condition.if_match = swap->if_match;
    nk_head_add_header(&request->http.head, "x-ms-blob-type", "BlockBlob");
    nk_head_add_header(&request->http.head, "x-ms-blob-content-type", "application/json");
    nk_text_add(&request->http.body, swap->body);
    return NULL;
}

static nk_error *compose_put(nk_azure_request *request)
{
    const nk_put_arguments *put = &request->http.call->put;
    request->condition.if_match = put->if_match;
    request->has_attributes = put->attributes;
    nk_head_add_header(&request->http.head, "x-ms-blob-type", "BlockBlob");
    nk_head_add_header(&request->http.head, nk_azure_dialect.stamp_header, put->stamp);
    nk_head_add_attributes(&request->http.head, put->attributes);
    return NULL;
}

static nk_error *compose_range(nk_azure_request *request)
{
    nk_http_add_range(&request->http);
    nk_head_add_query(&request->http.head, "versionid", request->http.call->range.version_id);
    return NULL;
}

/* Listings */

/* A blob has some 30 elements, and more with its metadata, and a tree of XML has a limit. */
static nk_error *compose_listing(nk_azure_request *request)
{
    nk_head *head = &request->http.head;
    const nk_call *call = request->http.call;
    bool of_versions = call->verb == NK_FIND_VERSION;
    nk_text prefix = {0};
    NK_TEXT_ADD(&prefix, nk_text_string(&request->store->config.prefix), call->name);
    nk_head_add_query(head, "restype", "container");
    nk_head_add_query(head, "comp", "list");
    nk_head_add_query(head, "prefix", nk_text_string(&prefix));
    nk_head_add_query(head, "maxresults", of_versions ? "200" : "1000");
    nk_head_add_query(head, "include", of_versions ? "metadata,versions" : NULL);
    nk_head_add_query(head, "marker", of_versions ? request->marker : call->list.cursor);
    head->failed |= prefix.failed;
    nk_text_clear(&prefix);
    return NULL;
}

static nk_answer accept_listing(nk_http_request *http)
{
    bool is_whole =
        nk_xml_is(http->document, "EnumerationResults") && nk_xml_child(http->document, "Blobs");
    return is_whole ? NK_OK : NK_TRANSIENT;
}

static const nk_xml *first_blob(const nk_http_request *http)
{
    return nk_xml_child(http->document, "Blobs")->children;
}

/* Its name within the store, or NULL. */
static const char *name_of(const nk_azure_store *store, const nk_xml *blob)
{
    const char *name = nk_xml_text(blob, "Name");
    const nk_text *prefix = &store->config.prefix;
    return name && nk_starts_with(name, nk_text_string(prefix)) ? name + prefix->length : NULL;
}

/* NULL after the last page. */
static const char *next_marker(const nk_http_request *http)
{
    const char *marker = nk_xml_text(http->document, "NextMarker");
    return marker && *marker ? marker : NULL;
}

/* A hierarchical namespace lists its directories too, which staging a block makes. */
static nk_answer accept_records(nk_http_request *http)
{
    if (accept_listing(http) != NK_OK)
        return NK_TRANSIENT;
    nk_page *page = &http->call->reply.page;
    const char *folder = http->call->name;
    for (const nk_xml *blob = first_blob(http); blob; blob = blob->next) {
        const char *name = name_of(nk_azure_request_of(http)->store, blob);
        const nk_xml *properties = nk_xml_child(blob, "Properties");
        if (!name || !nk_starts_with(name, folder) || nk_same(name, folder) ||
            nk_same(nk_xml_text(properties, "ResourceType"), "directory"))
            continue;
        time_t written = nk_parse_http_date(nk_xml_text(properties, "Last-Modified"));
        http->no_memory |=
            !nk_page_add(page, name + strlen(folder), (nk_millis)NK_MAX(written, 0) * 1000);
    }
    nk_http_keep(http, &page->next, next_marker(http));
    page->listed_at = nk_header_millis(&http->exchange, "date");
    return NK_OK;
}

const nk_azure_action *nk_azure_action_for(nk_verb verb)
{
    static const nk_azure_action actions[] = {
        [NK_READ] = {"GET", NK_AZURE_READS_BLOB, "read", "read", NULL, nk_http_accept_read},
        [NK_SWAP] = {"PUT", NK_AZURE_CONDITIONAL, "write", "write", compose_swap,
                     nk_http_accept_swap},
        [NK_LIST_RECORDS] = {"GET", NK_AZURE_ON_CONTAINER, "list", "list", compose_listing,
                             accept_records},
        [NK_HEAD] = {"HEAD", NK_AZURE_READS_BLOB, "look at", "read", NULL, nk_http_accept_head},
        [NK_PUT] = {"PUT", NK_AZURE_CONDITIONAL, "write", "write", compose_put,
                    nk_http_accept_write},
        [NK_READ_RANGE] = {"GET", NK_AZURE_READS_BLOB, "read", "read", compose_range,
                           nk_http_accept_range},
    };
    return (size_t)verb < NK_COUNT(actions) && actions[verb].method ? &actions[verb] : NULL;
}

/* Finding what an upload published, when the blob's metadata does not name it. Someone may only
 * have replaced that metadata, so the blob's blocks come first, and then the name's versions. The
 * name sorts before all else that begins with it, so a page with another name is the last. */

typedef struct version_search {
    nk_azure_request request;
    char *marker;
} version_search;

static nk_answer accept_versions(nk_http_request *http)
{
    if (accept_listing(http) != NK_OK)
        return NK_TRANSIENT;
    nk_azure_request *request = nk_azure_request_of(http);
    nk_call *call = http->call;
    const char *marker = next_marker(http);
    for (const nk_xml *blob = first_blob(http); blob; blob = blob->next) {
        const char *operation_id =
            nk_xml_text(nk_xml_child(blob, "Metadata"), NK_AZURE_OPERATION_FIELD);
        const char *version = nk_xml_text(blob, "VersionId");
        if (!nk_same(name_of(request->store, blob), call->name)) {
            marker = NULL;
        } else if (nk_same(operation_id, call->look.operation_id) && nk_is_id(version)) {
            nk_http_keep(http, &call->reply.object.version_id, version);
            return nk_http_keep_etag(http, &call->reply.object.etag,
                                     nk_xml_text(nk_xml_child(blob, "Properties"), "Etag"));
        }
    }
    if (nk_same(marker, request->marker))
        return NK_TRANSIENT;
    nk_http_keep(http, &NK_CONTAINER(request, version_search, request)->marker, marker);
    return NK_MISSING;
}

static const nk_azure_action list_versions = {"GET",  NK_AZURE_ON_CONTAINER, "list the versions of",
                                              "list", compose_listing,       accept_versions};

/* Until the search ends, the reply is that of one request, and not the answer to the call. */
static nk_next interrupted(nk_job *job, void *state)
{
    nk_reply_clear(((version_search *)state)->request.http.call);
    return nk_fail(job, nk_take_error(job));
}

static nk_step searched;

static nk_next search_on(nk_job *job, void *state)
{
    nk_catch(job, interrupted);
    return nk_run(job, nk_job_new(nk_http_send, state), searched);
}

static nk_next searched(nk_job *job, void *state)
{
    version_search *self = state;
    nk_azure_request *request = &self->request;
    nk_reply *reply = &request->http.call->reply;
    bool has_listed = request->action == &list_versions;
    reply->object.ours = reply->answer == NK_OK;
    /* A store that will not list versions has no proof to give. */
    if (has_listed && reply->answer == NK_REFUSED && reply->fate == NK_SETTLED &&
        !nk_error_is(reply->error, NK_REASON_NO_SUCH_BUCKET))
        reply->answer = NK_MISSING;
    if (reply->answer != NK_MISSING || reply->error || (has_listed && !self->marker))
        return nk_done(job);
    nk_http_request_clear(request);
    *request = nk_azure_new_request(request->store, request->http.call, &list_versions);
    request->marker = self->marker;
    return search_on(job, self);
}

static void drop_version_search(void *state)
{
    nk_http_request_clear(state);
    nk_free(((version_search *)state)->marker);
}

nk_job *nk_azure_find_version(nk_azure_store *store, nk_call *call)
{
    version_search self = {.request = nk_azure_new_request(store, call, &nk_azure_find_blocks)};
    return nk_job_copy(search_on, &self, sizeof self, drop_version_search);
}
