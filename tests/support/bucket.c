/* libcurl 7.88 signs a query as it is written, so each one here is in canonical form: sorted,
 * encoded, and with "=" after every name. */
#include "support/bucket.h"

#include "support/step.h"

#include <curl/curl.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

typedef struct exchange {
    const char *method, *name, *query, *content, *header;
    bool may_be_missing;
    long status;
    char *reply; /* The body, or for HEAD the headers. */
    size_t size;
} exchange;

static const char *encoded(const char *string)
{
    return defer(curl_free, curl_easy_escape(NULL, string, 0));
}

static const char *encoded_path(const char *name)
{
    const char *slash = strchr(name, '/');
    if (!slash)
        return encoded(name);
    return text("%s/%s", encoded(text("%.*s", (int)(slash - name), name)), encoded_path(slash + 1));
}

static CURLcode transfer(const bucket *bucket, const char *url, exchange *call)
{
    CURL *curl = curl_easy_init();
    FILE *reply = open_memstream(&call->reply, &call->size);
    struct curl_slist *headers = curl_slist_append(NULL, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    require(curl && reply && headers);
    if (call->header)
        require(curl_slist_append(headers, call->header));
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    if (bucket->is_container) {
        require(!call->name || call->query ||
                curl_slist_append(headers, "x-ms-blob-type: BlockBlob"));
    } else {
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, "aws:amz:" TEST_REGION ":s3");
        curl_easy_setopt(curl, CURLOPT_USERPWD, TEST_ACCESS_KEY ":" TEST_SECRET_KEY);
    }
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)PATIENCE_MS);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (bucket->authority)
        curl_easy_setopt(curl, CURLOPT_CAINFO, bucket->authority);
    if (call->content)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->content);
    if (equal(call->method, "HEAD")) {
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
        curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply);
    }
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &call->status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    fclose(reply);
    defer(free, call->reply);
    return result;
}

const char *bucket_endpoint(const bucket *bucket, int port)
{
    return text("%s://127.0.0.1:%d%s", bucket && bucket->authority ? "https" : "http", port,
                bucket && bucket->is_container ? "/" TEST_ACCOUNT : "");
}

const char *account_sas(const char *permissions)
{
    static const char version[] = "2020-10-02", expiry[] = "2100-01-01T00:00:00Z";
    const char *terms =
        text(TEST_ACCOUNT "\n%s\nb\nsco\n\n%s\n\n\n%s\n", permissions, expiry, version);
    unsigned char mac[SHA256_DIGEST_LENGTH], signature[2 * sizeof mac];
    require(HMAC(EVP_sha256(), TEST_SECRET_KEY, sizeof TEST_SECRET_KEY - 1,
                 (const unsigned char *)terms, strlen(terms), mac, NULL));
    EVP_EncodeBlock(signature, mac, sizeof mac);
    return text("sv=%s&ss=b&srt=sco&sp=%s&se=%s&sig=%s", version, permissions, encoded(expiry),
                encoded((char *)signature));
}

/* The reply, or NULL for a 404 that the call allows. */
static char *perform(const bucket *bucket, exchange *call)
{
    const char *url = text("%s/%s%s%s", bucket_endpoint(bucket, bucket->port), bucket->name,
                           call->name ? text("/%s", encoded_path(call->name)) : "",
                           call->query ? text("?%s", call->query) : "");
    if (bucket->is_container)
        url = text("%s%s%s", url, call->query ? "&" : "?", account_sas("rwdlact"));
    CURLcode result = transfer(bucket, url, call);
    check(result == CURLE_OK, "%s %s: %s", call->method, url, curl_easy_strerror(result));
    if (call->status == 404 && call->may_be_missing)
        return NULL;
    check(call->status / 100 == 2, "%s %s: %ld %s", call->method, url, call->status, call->reply);
    return call->reply;
}

words xml_elements(const char *xml, const char *tag)
{
    const char *open = text("<%s>", tag), *close = text("</%s>", tag);
    words found = concatenate(NULL, NULL);
    while ((xml = strstr(xml, open))) {
        xml += strlen(open);
        const char *end = strstr(xml, close);
        require(end);
        found = concatenate(found, WORDS(text("%.*s", (int)(end - xml), xml)));
    }
    return found;
}

/* What a request for the bucket itself needs. */
static const char *own_query(const bucket *bucket)
{
    return bucket->is_container ? "restype=container" : NULL;
}

static void delete_bucket(void *bucket)
{
    perform(bucket, &(exchange){"DELETE", .query = own_query(bucket),
                                .header = "x-minio-force-delete: true"});
}

static bucket *create(bucket place, const char *header)
{
    unsigned long long id = 0;
    require(getrandom(&id, sizeof id, 0) == sizeof id);
    bucket *created = allocate(sizeof *created);
    *created = place;
    created->name = text("nk-test-%016llx", id);
    perform(created,
            &(exchange){"PUT", .query = own_query(created), .content = "", .header = header});
    return created;
}

const bucket *bucket_create(int port, const char *authority)
{
    return defer(delete_bucket, create((bucket){port, .authority = authority}, NULL));
}

const bucket *bucket_create_container(int port, const char *authority)
{
    return defer(delete_bucket, create((bucket){port, authority, .is_container = true}, NULL));
}

const bucket *bucket_create_for_good(int port)
{
    return create((bucket){.port = port}, NULL);
}

const bucket *bucket_create_locked(int port)
{
    const bucket *created =
        create((bucket){.port = port}, "x-amz-bucket-object-lock-enabled: true");
    const char *xml = "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled>"
                      "<Rule><DefaultRetention><Mode>GOVERNANCE</Mode><Days>1</Days>"
                      "</DefaultRetention></Rule></ObjectLockConfiguration>";
    perform(created, &(exchange){"PUT", .query = "object-lock=", .content = xml});
    return created;
}

void bucket_enable_versioning(const bucket *bucket)
{
    const char *xml = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    perform(bucket, &(exchange){"PUT", .query = "versioning=", .content = xml,
                                .header = "Content-Type: application/xml"});
}

char *bucket_get(const bucket *bucket, const char *name, size_t *size)
{
    exchange call = {"GET", name, .may_be_missing = true};
    char *content = perform(bucket, &call);
    if (size)
        *size = call.size;
    return content;
}

void bucket_put(const bucket *bucket, const char *name, const char *content)
{
    perform(bucket, &(exchange){"PUT", name, .content = content,
                                .header = "Content-Type: application/octet-stream"});
}

void bucket_delete(const bucket *bucket, const char *name)
{
    perform(bucket, &(exchange){"DELETE", .name = name});
}

const char *bucket_header(const bucket *bucket, const char *name, const char *header)
{
    const char *headers = perform(bucket, &(exchange){"HEAD", .name = name});
    const char *label = text("\n%s: ", header);
    const char *value = strcasestr(headers, label);
    if (!value)
        return NULL;
    value += strlen(label);
    value += *value == '"';
    return text("%.*s", (int)strcspn(value, "\"\r"), value);
}

const char *bucket_tag(const bucket *bucket, const char *name, const char *tag)
{
    const char *xml = perform(
        bucket, &(exchange){"GET", name, .query = bucket->is_container ? "comp=tags" : "tagging="});
    for (words pair = xml_elements(xml, "Tag"); *pair; pair++)
        if (equal(*xml_elements(*pair, "Key"), tag))
            return *xml_elements(*pair, "Value");
    return NULL;
}

const char *bucket_list(const bucket *bucket)
{
    const char *query =
        bucket->is_container ? "comp=list&restype=container" : "encoding-type=url&list-type=2";
    const char *xml = perform(bucket, &(exchange){"GET", .query = query});
    const char *listing = "";
    for (words name = xml_elements(xml, bucket->is_container ? "Name" : "Key"); *name; name++)
        listing = text("%s%s\n", listing, *name);
    return listing;
}

/* Every name that begins with `name` counts, which can only make a check stricter. */
size_t bucket_count_versions(const bucket *bucket, const char *name)
{
    if (bucket->is_container)
        return bucket_get(bucket, name, NULL) != NULL;
    const char *query = text("prefix=%s&versions=", encoded(name));
    return count_words(
        xml_elements(perform(bucket, &(exchange){"GET", .query = query}), "Version"));
}

static words upload_queries(const bucket *bucket, const char *name)
{
    const char *query = text("prefix=%s&uploads=", encoded(name));
    words queries = concatenate(NULL, NULL);
    for (words id = xml_elements(perform(bucket, &(exchange){"GET", .query = query}), "UploadId");
         *id; id++)
        queries = concatenate(queries, WORDS(text("uploadId=%s", encoded(*id))));
    return queries;
}

size_t bucket_count_uploads(const bucket *bucket, const char *name)
{
    return count_words(upload_queries(bucket, name));
}

words bucket_staged_blocks(const bucket *bucket, const char *name)
{
    const char *xml =
        bucket_request(bucket, "GET", name, "comp=blocklist&blocklisttype=uncommitted", NULL, NULL);
    return xml_elements(xml ? xml : "", "Name");
}

static size_t count_blocks(const bucket *bucket, const char *name)
{
    size_t count = 0;
    for (words id = bucket_staged_blocks(bucket, name); *id; id++)
        count += !strstr(*id, WITNESS_SUFFIX);
    return count;
}

size_t bucket_count_parts(const bucket *bucket, const char *name)
{
    if (bucket->is_container)
        return count_blocks(bucket, name);
    size_t count = 0;
    for (words query = upload_queries(bucket, name); *query; query++) {
        /* MinIO goes on listing an upload whose Abort raced with a part, though it is gone. */
        exchange call = {"GET", name, .query = *query, .may_be_missing = true};
        const char *xml = perform(bucket, &call);
        count += xml ? count_words(xml_elements(xml, "Part")) : 0;
    }
    return count;
}

void bucket_overwrite_first_parts(const bucket *bucket, const char *name)
{
    for (words query = upload_queries(bucket, name); *query; query++)
        bucket_request(bucket, "PUT", name, text("partNumber=1&%s", *query), "other", NULL);
}

void bucket_abort_uploads(const bucket *bucket, const char *name)
{
    for (words query = upload_queries(bucket, name); *query; query++)
        perform(bucket, &(exchange){"DELETE", name, .query = *query});
}

const char *bucket_request(const bucket *bucket, const char *method, const char *name,
                           const char *query, const char *content, const char *header)
{
    return perform(bucket,
                   &(exchange){method, name, query, content, header, .may_be_missing = true});
}
