#include "conformance/own_bucket.h"

#include "client/client.h"
#include "store/s3/request.h"

#include <sys/random.h>

/* nk itself never deletes, so these requests are the suite's own. */

static const char *version_to_delete;
static nk_xml *listing;

static void compose_listing(nk_s3_request *request)
{
    nk_head_add_query(&request->http.head, "versions", "");
    nk_head_add_query(&request->http.head, "prefix", request->store->config.prefix.data);
}

static nk_answer keep_listing(nk_s3_request *request)
{
    listing = request->http.document;
    request->http.document = NULL;
    return NK_OK;
}

static void compose_deletion(nk_s3_request *request)
{
    nk_head_add_query(&request->http.head, "versionId", version_to_delete);
}

static nk_answer accept_any(nk_s3_request *request)
{
    return NK_OK;
}

static const nk_s3_action list_versions = {"GET",           NK_S3_ON_BUCKET,
                                           "list",          "s3:ListBucketVersions",
                                           compose_listing, .accept = keep_listing};
static const nk_s3_action delete_object = {
    "DELETE",         0,
    "delete",         "s3:DeleteObject and s3:DeleteObjectVersion",
    compose_deletion, .accept = accept_any};

static nk_s3_store *bucket_of(const subject *store)
{
    return NK_CONTAINER(store->client->context.ledger.store, nk_s3_store, base);
}

static void clean(const subject *store, const nk_s3_action *action, nk_call call)
{
    subject_run(store, nk_s3_send(bucket_of(store), &call, action));
    if (call.reply.error && action != &list_versions) /* A store may have no versions. */
        print_error("Left behind: %s\n", nk_error_message(call.reply.error));
    nk_reply_clear(&call);
}

void own_bucket_clean(const subject *store)
{
    for (words id = store->uploads; id && *id; id++)
        clean(store, nk_s3_action_for(NK_ABORT), (nk_call){NK_ABORT, NAME, .upload_id = *id});
    version_to_delete = NULL;
    for (words name = store->names; name && *name; name++)
        clean(store, &delete_object, (nk_call){NK_ABORT, .name = *name});

    listing = NULL;
    clean(store, &list_versions, (nk_call){NK_ABORT, .name = ""});
    const nk_text *prefix = &bucket_of(store)->config.prefix;
    for (const nk_xml *item = listing ? listing->children : NULL; item; item = item->next) {
        const char *key = nk_xml_text(item, "Key");
        version_to_delete = nk_xml_text(item, "VersionId");
        if (key && version_to_delete && nk_starts_with(key, prefix->data))
            clean(store, &delete_object, (nk_call){NK_ABORT, .name = key + prefix->length});
    }
    nk_xml_free(listing);
}

static store_brand twin_of(nk_s3_server server)
{
    static const store_brand twins[] = {
        [NK_S3_UNKNOWN_SERVER] = LIKE_R2,   [NK_S3_AMAZON] = LIKE_AWS, [NK_S3_MINIO] = LIKE_MINIO,
        [NK_S3_SEAWEEDFS] = LIKE_SEAWEEDFS, [NK_S3_CEPH] = LIKE_CEPH,  [NK_S3_MOTO] = LIKE_MOTO};
    return twins[server];
}

static subject *open_new_prefix(const char *url, const quirks *twin)
{
    unsigned long long id = 0;
    require(getrandom(&id, sizeof id, 0) == sizeof id);
    const char *slash = url[strlen(url) - 1] == '/' ? "" : "/";
    subject *store = subject_open(twin, text("%s%snk-conformance-%016llx", url, slash, id));
    store->cleans_up = true;
    return store;
}

/* Versioning and encryption are the bucket's own settings, so they are looked up. */
static quirks find_twin(const char *url)
{
    const subject *store = open_new_prefix(url, &quirks_of[LIKE_R2]);
    const char *id = expect(store, NK_OK, NK_CREATE, .name = NAME)->upload_id;
    nk_call send = {NK_SEND_PART, NAME, id, .send_part = {1, .span = sample_span(0, 10, 1)}};
    const nk_part *first = &expect_at(store, NK_OK, send, __LINE__)->part;
    const nk_part *again = &expect_at(store, NK_OK, send, __LINE__)->part;
    const nk_reply *completed = expect(store, NK_OK, NK_COMPLETE, NAME, id,
                                       .complete = {again, 1, .condition.overwrite = true});
    quirks twin = quirks_of[twin_of(bucket_of(store)->server)];
    twin.versioned = completed->object.version_id;
    twin.encrypts = !equal(first->etag, again->etag);
    print_message("The store is held to what nk expects of %s.\n", twin.name);
    return twin;
}

const subject *own_bucket_open(const char *url)
{
    static quirks twin;
    if (!twin.name)
        twin = find_twin(url);
    return open_new_prefix(url, &twin);
}
