/* A fresh store for each test, and a view of it that uses none of nk's code.
 *
 * scripts/test starts the servers on loopback, and names their ports in NK_TEST_ variables. A test
 * skips without its server. The environment is set so that neither the test nor its children can
 * reach any other endpoint. */
#pragma once

#include "support/bucket.h"
#include "support/files.h"
#include "support/process.h"

#include <jansson.h>

typedef enum store_kind {
    DIRECTORY,
    /* MinIO, with versioning, so that a second publication cannot hide the first. With
     * NK_TEST_ON_SEAWEEDFS or NK_TEST_ON_AZURITE, a test runs on that server instead. */
    S3,
    S3_UNVERSIONED,
    S3_IGNORING_CONDITIONS, /* An old MinIO. */
    S3_OVER_TLS,            /* See trust. */
    S3_LOCKED,              /* See bucket_create_locked. */
    SEAWEEDFS,              /* With versioning. */
    MOTO,                   /* With versioning. */
    CEPH,
    AZURE,
    AZURE_OVER_TLS, /* It takes tokens too. See trust. */
} store_kind;

typedef struct fixture {
    const char *url;      /* What nk calls the store. */
    const bucket *bucket; /* NULL for a directory. */
    int port;             /* Where clients find S3: not the bucket's own port behind a proxy. */
} fixture;

const fixture *fixture_create(store_kind kind);
/* A variable that scripts/test sets. Without it the test skips. */
const char *setting_or_skip(const char *variable);
/* A loopback port that refuses connections for as long as the test runs. */
int closed_port(void);
bool is_on_azure(const fixture *store);
const char *endpoint_url(const fixture *store);
/* AWS_ENDPOINT_URL=..., or the same of Azure, for a child. */
const char *endpoint_setting(const fixture *store);
/* Points clients that this process opens from now on at the store's endpoint. */
void use_endpoint(const fixture *store);

/* Trusts the authority of a store with TLS, for the rest of the test. */
void trust(const fixture *store);

/* Entries for a cmocka table, made from a `void test(const fixture *store)`. */
#define ON_DIRECTORY(test) FIXTURE_TEST(test, DIRECTORY, " (directory)")
#define ON_S3(test) FIXTURE_TEST(test, S3, " (S3)")
#define ON_TLS(test) FIXTURE_TEST(test, S3_OVER_TLS, " (TLS)")
#define ON_SEAWEEDFS(test) FIXTURE_TEST(test, SEAWEEDFS, " (SeaweedFS)")
#define ON_CEPH(test) FIXTURE_TEST(test, CEPH, " (Ceph)")
#define ON_MOTO(test) FIXTURE_TEST(test, MOTO, " (moto)")
#define ON_AZURE(test) FIXTURE_TEST(test, AZURE, " (Azure)")
#define ON_BOTH(test) ON_DIRECTORY(test), ON_S3(test)
#define FIXTURE_TEST(test, kind, suffix)                                                           \
    {                                                                                              \
#test suffix, fixture_run, NULL, scope_end, &(fixture_test)                                \
        {                                                                                          \
            test, kind                                                                             \
        }                                                                                          \
    }

typedef struct fixture_test {
    void (*run)(const fixture *store);
    store_kind kind;
} fixture_test;
void fixture_run(void **state);

/* The body of main. An argument selects tests by name, with * and ? as wildcards. */
#define RUN_TESTS(tests, argv)                                                                     \
    (cmocka_set_test_filter((argv)[1]), cmocka_run_group_tests(tests, NULL, NULL) != 0)

/* As read_file. */
char *store_get(const fixture *store, const char *name, size_t *size);
void store_put(const fixture *store, const char *name, const char *content);
void store_delete(const fixture *store, const char *name);
/* Everything in the store, a name to a line. */
const char *store_list(const fixture *store);
/* A directory keeps one version at most. */
size_t store_count_versions(const fixture *store, const char *name);
/* Parts staged for the name. A directory counts each upload that has data, whatever its name. */
size_t store_count_parts(const fixture *store, const char *name);
/* Fetches an object with rclone, and returns the path of the copy. */
const char *store_download(const fixture *store, const char *name);
/* The same, for a test that gives rclone settings or expects it to fail. */
process *start_download(const fixture *store, const char *name, const char *copy, words settings);

const char *record_name(const char *key);
/* NULL if the key has no record. */
json_t *record_read(const fixture *store, const char *key);
void record_write(const fixture *store, const char *key, const json_t *record);
/* The record's "state", or "none". */
const char *record_state(const fixture *store, const char *key);
/* That of a new key whose small upload has stopped before its decide. On S3 it made no claim. */
const char *state_after_small_failure(const fixture *store);
/* For a small upload to S3 that died before its decide, with the key as it was. It may have left
 * one part, and no more. This removes it, as the lifecycle rule would. */
void expire_unclaimed_part(const fixture *store, const char *name);

/* NULL unless it is JSON. */
json_t *parse_json(const char *string);
/* NULL unless there is such a string. */
const char *string_field(const json_t *object, const char *field);

void assert_state(const fixture *store, const char *key, const char *state);
void assert_holds(const fixture *store, const char *name, const char *path);
/* One version, with the content of the file at `path`, and no parts left where an abort can remove
 * them. */
void assert_published_once(const fixture *store, const char *name, const char *path);
/* The same with no version. */
void assert_unpublished(const fixture *store, const char *name);
