/* The verbs that read a listing: of records, of an upload's parts, and of a name's versions. */
#include "store/s3/request.h"

#include <stdlib.h>

/* The plain text of a key in a page. NULL if memory ran out. */
static char *decode_key(const nk_xml *page, const char *key)
{
    nk_text spaced = {0}, text = {0};
    if (!nk_same(nk_xml_text(page, "EncodingType"), "url"))
        return nk_format("%s", key);
    for (; *key; key++)
        nk_text_add_bytes(&spaced, *key == '+' ? " " : key, 1);
    nk_text_add_decoded(&text, nk_text_string(&spaced));
    text.failed |= spaced.failed;
    nk_text_clear(&spaced);
    return nk_text_take(&text);
}

static bool is_truncated(const nk_xml *page)
{
    return nk_same(nk_xml_text(page, "IsTruncated"), "true");
}

/* Asks for the keys that begin with the call's name. */
static void add_prefix(nk_s3_request *request)
{
    nk_text prefix = {0};
    NK_TEXT_ADD(&prefix, nk_text_string(&request->store->config.prefix), request->http.call->name);
    nk_head_add_query(&request->http.head, "prefix", nk_text_string(&prefix));
    nk_head_add_query(&request->http.head, "encoding-type", "url"); /* XML cannot hold every key. */
    request->http.head.failed |= prefix.failed;
    nk_text_clear(&prefix);
}

/* Until a listing ends, the reply is that of one request, and not the answer to the call. */
static nk_next interrupted(nk_job *job, void *state)
{
    nk_reply_clear(((nk_s3_request *)state)->http.call);
    return nk_fail(job, nk_take_error(job));
}

/* The job's state has to begin with a request. */
static nk_next send_next(nk_job *job, nk_s3_request *request, const nk_s3_action *action,
                         nk_step *then)
{
    nk_http_request_clear(request);
    *request = nk_s3_new_request(request->store, request->http.call, action);
    nk_catch(job, interrupted);
    return nk_run(job, nk_job_new(nk_http_send, request), then);
}

/* Records: one page */

static void compose_records(nk_s3_request *request)
{
    add_prefix(request);
    nk_head_add_query(&request->http.head, "list-type", "2");
    nk_head_add_query(&request->http.head, "continuation-token", request->http.call->list.cursor);
}

static bool add_object(nk_s3_request *request, const char *listed_key, const char *modified)
{
    size_t folder_length = request->store->config.prefix.length + strlen(request->http.call->name);
    time_t seconds;
    nk_millis written_at =
        modified && nk_parse_time(modified, &seconds) ? (nk_millis)seconds * 1000 : 0;
    char *key = decode_key(request->http.document, listed_key);
    bool added =
        key && (strlen(key) <= folder_length ||
                nk_page_add(&request->http.call->reply.page, key + folder_length, written_at));
    nk_free(key);
    return added;
}

static nk_answer accept_records(nk_s3_request *request)
{
    const nk_xml *document = request->http.document;
    nk_page *page = &request->http.call->reply.page;
    bool truncated = is_truncated(document);
    const char *token = truncated ? nk_xml_text(document, "NextContinuationToken") : NULL;
    if (!nk_xml_is(document, "ListBucketResult") || (truncated && (!token || !*token)))
        return NK_TRANSIENT;
    for (const nk_xml *child = document->children; child; child = child->next) {
        const char *key = nk_xml_is(child, "Contents") ? nk_xml_text(child, "Key") : NULL;
        request->http.no_memory |=
            key && !add_object(request, key, nk_xml_text(child, "LastModified"));
    }
    request->http.no_memory |= !nk_set_string(&page->next, token);
    page->listed_at = nk_header_millis(&request->http.exchange, "date");
    return NK_OK;
}

const nk_s3_action nk_s3_list_records = {.method = "GET",
                                         .traits = NK_S3_ON_BUCKET,
                                         .doing = "list",
                                         .permission = "s3:ListBucket",
                                         .compose = compose_records,
                                         .accept = accept_records};

/* Parts: page by page, until all that were asked for are passed */

typedef struct part_listing {
    nk_s3_request page;
    nk_call gathered; /* Its reply has the ETags so far. */
    unsigned long last_number;
} part_listing;

static void compose_parts(nk_s3_request *request)
{
    unsigned long last_number = NK_CONTAINER(request, part_listing, page)->last_number;
    char marker[sizeof "18446744073709551615"];
    snprintf(marker, sizeof marker, "%lu", last_number);
    nk_head_add_query(&request->http.head, "part-number-marker", last_number > 0 ? marker : NULL);
    nk_head_add_query(&request->http.head, "max-parts",
                      request->http.call->list_parts.count ? NULL : "1");
}

/* A store that can revive a finished upload lists it as one without parts. On the others such an
 * upload is open: MinIO is left with one when a client hangs up in the middle of Complete. */
static nk_answer accept_parts(nk_s3_request *request)
{
    if (!nk_xml_is(request->http.document, "ListPartsResult"))
        return NK_TRANSIENT;
    bool open = nk_xml_text(request->http.document, "Part") || !request->store->base.can.may_revive;
    return open ? NK_OK : NK_MISSING;
}

static const nk_s3_action list_parts = {.method = "GET",
                                        .traits = NK_S3_ON_UPLOAD | NK_S3_ENCRYPTED,
                                        .doing = "list the parts of",
                                        .permission = "s3:ListMultipartUploadParts",
                                        .compose = compose_parts,
                                        .accept = accept_parts};

static bool gather_part(part_listing *self, const nk_xml *part)
{
    const nk_part_etags *etags = &self->gathered.reply.part_etags;
    const char *number_text = nk_xml_text(part, "PartNumber");
    const char *etag = nk_xml_text(part, "ETag");
    unsigned long number = number_text ? strtoul(number_text, NULL, 10) : 0;
    self->last_number = NK_MAX(self->last_number, number);
    if (!etag || number == 0 || number > etags->count)
        return true;
    char **slot = &etags->items[number - 1];
    if (!nk_set_string(slot, etag + (*etag == '"')) || !*slot)
        return false;
    (*slot)[strcspn(*slot, "\"")] = '\0';
    return true;
}

static nk_next parts_listed(nk_job *job, void *state)
{
    part_listing *self = state;
    nk_call *call = self->page.http.call;
    nk_part_etags *etags = &self->gathered.reply.part_etags;
    if (call->reply.answer != NK_OK || call->list_parts.count == 0)
        return nk_done(job);
    if (!etags->items)
        etags->items = nk_alloc(call->list_parts.count * sizeof *etags->items);
    if (!etags->items)
        return nk_fail(job, nk_no_memory());
    etags->count = call->list_parts.count;
    unsigned long before = self->last_number;
    const nk_xml *page = self->page.http.document;
    for (const nk_xml *child = page->children; child; child = child->next)
        if (nk_xml_is(child, "Part") && !gather_part(self, child))
            return nk_fail(job, nk_no_memory());
    if (is_truncated(page) && self->last_number > before && self->last_number < etags->count)
        return send_next(job, &self->page, &list_parts, parts_listed);
    call->reply.part_etags = *etags;
    *etags = (nk_part_etags){0};
    return nk_done(job);
}

static nk_next list_first_parts(nk_job *job, void *state)
{
    return send_next(job, state, &list_parts, parts_listed);
}

static void drop_part_listing(void *state)
{
    part_listing *self = state;
    nk_http_request_clear(&self->page);
    nk_reply_clear(&self->gathered);
}

nk_job *nk_s3_list_parts(nk_s3_store *store, nk_call *call)
{
    part_listing self = {nk_s3_new_request(store, call, &list_parts),
                         .gathered.verb = NK_LIST_PARTS};
    return nk_job_copy(list_first_parts, &self, sizeof self, drop_part_listing);
}

/* Versions: page by page, with a look at each until one carries the operation id.
 *
 * S3 lists by prefix only. The name sorts before all else that begins with it, so a page with
 * another key is the last. */

typedef struct version_search {
    nk_s3_request page, look;
    char *key_marker, *version_marker; /* Where the page begins. NULL for the first. */
    const nk_xml *entry;               /* The next one of the page. */
    const char *version;               /* That is being looked at. */
    bool passed_name;
} version_search;

static void compose_versions(nk_s3_request *request)
{
    const version_search *self = NK_CONTAINER(request, version_search, page);
    add_prefix(request);
    nk_head_add_query(&request->http.head, "versions", "");
    nk_head_add_query(&request->http.head, "key-marker", self->key_marker);
    nk_head_add_query(&request->http.head, "version-id-marker", self->version_marker);
}

static void compose_look(nk_s3_request *request)
{
    nk_head_add_query(&request->http.head, "versionId",
                      NK_CONTAINER(request, version_search, look)->version);
}

static nk_answer accept_versions(nk_s3_request *request)
{
    const nk_xml *page = request->http.document;
    if (nk_xml_is(page, "ListBucketResult"))
        return NK_MISSING; /* The store knows no versions, and took this for a plain listing. */
    return nk_xml_is(page, "ListVersionsResult") ? NK_OK : NK_TRANSIENT;
}

static const nk_s3_action list_versions = {.method = "GET",
                                           .traits = NK_S3_ON_BUCKET,
                                           .doing = "list the versions of",
                                           .permission = "s3:ListBucketVersions",
                                           .compose = compose_versions,
                                           .accept = accept_versions};

static const nk_s3_action head_version = {.method = "HEAD",
                                          .traits = NK_S3_READS_OBJECT | NK_S3_ENCRYPTED,
                                          .doing = "look at a version of",
                                          .permission = "s3:GetObjectVersion",
                                          .compose = compose_look,
                                          .accept_as_usual = nk_http_accept_head};

/* The id of an entry that is worth a look, or NULL. */
static const char *version_of(const nk_xml *entry)
{
    const char *id = nk_xml_is(entry, "Version") ? nk_xml_text(entry, "VersionId") : NULL;
    /* This is how a bucket without versions lists the object that the name holds now. */
    bool unversioned = nk_same(id, "null") && nk_same(nk_xml_text(entry, "IsLatest"), "true");
    return id && *id && !unversioned ? id : NULL;
}

static nk_step list_page, versions_listed, next_version, looked, next_page;

static nk_next list_page(nk_job *job, void *state)
{
    return send_next(job, state, &list_versions, versions_listed);
}

static nk_next versions_listed(nk_job *job, void *state)
{
    version_search *self = state;
    nk_reply *reply = &self->page.http.call->reply;
    /* A store that will not list versions has no proof to give. */
    if (reply->answer == NK_REFUSED && reply->fate == NK_SETTLED &&
        !nk_error_is(reply->error, NK_REASON_NO_SUCH_BUCKET))
        reply->answer = NK_MISSING;
    if (reply->answer != NK_OK)
        return nk_done(job);
    self->entry = self->page.http.document->children;
    return next_version(job, state);
}

static nk_next next_version(nk_job *job, void *state)
{
    version_search *self = state;
    const nk_text *prefix = &self->page.store->config.prefix;
    nk_reply_clear(self->page.http.call);
    while (self->entry) {
        const nk_xml *entry = self->entry;
        self->entry = entry->next;
        const char *listed_key = nk_xml_text(entry, "Key");
        if (!listed_key)
            continue;
        char *key = decode_key(self->page.http.document, listed_key);
        if (!key)
            return nk_fail(job, nk_no_memory());
        bool is_name = nk_starts_with(key, nk_text_string(prefix)) &&
                       nk_same(key + prefix->length, self->page.http.call->name);
        nk_free(key);
        self->passed_name |= !is_name;
        self->version = is_name ? version_of(entry) : NULL;
        if (self->version)
            return send_next(job, &self->look, &head_version, looked);
    }
    return next_page(job, state);
}

static nk_next looked(nk_job *job, void *state)
{
    const nk_reply *reply = &((version_search *)state)->look.http.call->reply;
    bool is_other = reply->answer == NK_MISSING || (reply->answer == NK_OK && !reply->object.ours);
    return is_other ? next_version(job, state) : nk_done(job);
}

static nk_next next_page(nk_job *job, void *state)
{
    version_search *self = state;
    const nk_xml *page = self->page.http.document;
    nk_reply *reply = &self->page.http.call->reply;
    reply->fate = NK_SETTLED;
    reply->store_time = nk_header_millis(&self->page.http.exchange, "date");
    if (self->passed_name || !is_truncated(page)) {
        reply->answer = NK_MISSING;
        return nk_done(job);
    }
    const char *key = nk_xml_text(page, "NextKeyMarker");
    const char *version = nk_xml_text(page, "NextVersionIdMarker");
    if (!key || !version || nk_same(version, self->version_marker)) {
        nk_http_fail(&self->page.http, nk_http_error(&self->page.http, NK_REASON_STORE_UNSUPPORTED,
                                                     "the store gives no way to the next page"));
        return self->page.http.no_memory ? nk_fail(job, nk_no_memory()) : nk_done(job);
    }
    nk_free(self->key_marker);
    self->key_marker = decode_key(page, key);
    if (!self->key_marker || !nk_set_string(&self->version_marker, version))
        return nk_fail(job, nk_no_memory());
    return list_page(job, state);
}

static void drop_version_search(void *state)
{
    version_search *self = state;
    nk_http_request_clear(&self->page);
    nk_http_request_clear(&self->look);
    nk_free(self->key_marker);
    nk_free(self->version_marker);
}

nk_job *nk_s3_find_version(nk_s3_store *store, nk_call *call)
{
    version_search self = {.page = nk_s3_new_request(store, call, &list_versions),
                           .look = nk_s3_new_request(store, call, &head_version)};
    return nk_job_copy(list_page, &self, sizeof self, drop_version_search);
}
