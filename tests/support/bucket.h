/* A bucket on a loopback server, seen through libcurl's own signing and none of nk's code. */
#pragma once

#include "support/process.h"

/* scripts/servers.sh has the same credentials. */
#define TEST_ACCESS_KEY "nk-test"
#define TEST_SECRET_KEY "nk-test-secret"
#define TEST_REGION "us-east-1"
/* And scripts/azurite.sh these. The key is the secret key in base64. */
#define TEST_ACCOUNT "nktest"
#define TEST_ACCOUNT_KEY "bmstdGVzdC1zZWNyZXQ="

typedef struct bucket {
    int port;
    const char *authority; /* The PEM file to trust, or NULL for plain HTTP. */
    const char *name;
    bool is_container; /* On Azurite, which has no versions and no uploads. */
} bucket;

/* It is deleted when the test ends. */
const bucket *bucket_create(int port, const char *authority);
/* On a server that deletes only empty buckets. It lasts as long as the server. */
const bucket *bucket_create_for_good(int port);
const bucket *bucket_create_container(int port, const char *authority);
/* For the test's account, with these permissions, such as "rl". */
const char *account_sas(const char *permissions);
/* The server's URL, as seen at this port. Without a bucket it is plain HTTP. */
const char *bucket_endpoint(const bucket *bucket, int port);
void bucket_enable_versioning(const bucket *bucket);
/* With Object Lock, and a default retention. It cannot be deleted, so it stays. */
const bucket *bucket_create_locked(int port);

/* The text of each element with this tag. */
words xml_elements(const char *xml, const char *tag);

/* As read_file. */
char *bucket_get(const bucket *bucket, const char *name, size_t *size);
void bucket_put(const bucket *bucket, const char *name, const char *content);
void bucket_delete(const bucket *bucket, const char *name);
/* A header of the answer to HEAD, without quotes around it, or NULL. */
const char *bucket_header(const bucket *bucket, const char *name, const char *header);
/* Its value as the XML spells it, or NULL. */
const char *bucket_tag(const bucket *bucket, const char *name, const char *tag);
/* The names of all objects, percent-encoded, each followed by a newline. */
const char *bucket_list(const bucket *bucket);

/* Delete markers do not count. */
size_t bucket_count_versions(const bucket *bucket, const char *name);
size_t bucket_count_uploads(const bucket *bucket, const char *name);
/* The parts of all open uploads to the name. In a container, its staged blocks but for witnesses.
 */
size_t bucket_count_parts(const bucket *bucket, const char *name);
words bucket_staged_blocks(const bucket *bucket, const char *name);
/* Gives part 1 of each open upload to the name other content. */
void bucket_overwrite_first_parts(const bucket *bucket, const char *name);
void bucket_abort_uploads(const bucket *bucket, const char *name);

/* Any other request. The last three may be NULL. Returns the reply's body, or NULL for a 404. */
const char *bucket_request(const bucket *bucket, const char *method, const char *name,
                           const char *query, const char *content, const char *header);
