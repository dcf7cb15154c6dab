#include "support/fixture.h"

#include "support/wire.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int closed_port(void)
{
    int port = 0;
    require(close_later(wire_bind(&port)) >= 0);
    return port;
}

const char *endpoint_url(const fixture *store)
{
    return bucket_endpoint(store->bucket, store->port);
}

bool is_on_azure(const fixture *store)
{
    return store->bucket && store->bucket->is_container;
}

const char *endpoint_setting(const fixture *store)
{
    return text("%s=%s", is_on_azure(store) ? "AZURE_STORAGE_SERVICE_ENDPOINT" : "AWS_ENDPOINT_URL",
                endpoint_url(store));
}

void use_endpoint(const fixture *store)
{
    require(setenv("AWS_ENDPOINT_URL", endpoint_url(store), 1) == 0);
    require(setenv("AZURE_STORAGE_SERVICE_ENDPOINT", endpoint_url(store), 1) == 0);
}

void trust(const fixture *store)
{
    require(setenv(is_on_azure(store) ? "REQUESTS_CA_BUNDLE" : "AWS_CA_BUNDLE",
                   store->bucket->authority, 1) == 0);
}

static void isolate_environment(void)
{
    for (words setting = concatenate((words)environ, NULL); *setting; setting++) {
        const char *name = text("%.*s", (int)strcspn(*setting, "="), *setting);
        if (strstr(name, "AWS_") == name || strstr(name, "AZURE_") == name ||
            strstr(name, "IDENTITY_") == name || strstr(name, "RCLONE_") == name ||
            equal(name, "REQUESTS_CA_BUNDLE") || strcasestr(name, "_proxy") ||
            equal(name, "NK_STORE") || equal(name, "NK_LEDGER"))
            unsetenv(name);
    }
    const char *nowhere = bucket_endpoint(NULL, closed_port());
    const char *const settings[][2] = {
        {"AWS_ACCESS_KEY_ID", TEST_ACCESS_KEY},
        {"AWS_SECRET_ACCESS_KEY", TEST_SECRET_KEY},
        {"AWS_REGION", TEST_REGION},
        {"AWS_CONFIG_FILE", "/dev/null"},
        {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"},
        {"AWS_EC2_METADATA_DISABLED", "true"},
        {"AZURE_STORAGE_ACCOUNT", TEST_ACCOUNT},
        {"AZURE_STORAGE_KEY", TEST_ACCOUNT_KEY},
        {"AZURE_AUTHORITY_HOST", nowhere},
        {"AZURE_POD_IDENTITY_AUTHORITY_HOST", nowhere},
    };
    for (size_t i = 0; i < COUNT(settings); i++)
        require(setenv(settings[i][0], settings[i][1], 1) == 0);
}

const char *setting_or_skip(const char *variable)
{
    const char *value = getenv(variable);
    if (value)
        return value;
    print_message("%s is not set: scripts/test sets it.\n", variable);
    skip();
    abort();
}

static int port_in(const char *variable)
{
    return (int)strtol(setting_or_skip(variable), NULL, 10);
}

static const bucket *create_bucket(store_kind kind)
{
    switch (kind) {
    case S3_IGNORING_CONDITIONS:
        return bucket_create(port_in("NK_TEST_OLD_MINIO_PORT"), NULL);
    case S3_OVER_TLS:
        return bucket_create(port_in("NK_TEST_TLS_MINIO_PORT"), getenv("NK_TEST_AUTHORITY"));
    case S3_LOCKED:
        return bucket_create_locked(port_in("NK_TEST_MINIO_PORT"));
    case SEAWEEDFS:
        return bucket_create(port_in("NK_TEST_SEAWEEDFS_PORT"), NULL);
    case CEPH:
        return bucket_create_for_good(port_in("NK_TEST_CEPH_PORT"));
    case MOTO:
        return bucket_create_for_good(port_in("NK_TEST_MOTO_PORT"));
    case AZURE:
        return bucket_create_container(port_in("NK_TEST_AZURITE_PORT"), NULL);
    case AZURE_OVER_TLS:
        return bucket_create_container(port_in("NK_TEST_TLS_AZURITE_PORT"),
                                       getenv("NK_TEST_AZURITE_AUTHORITY"));
    default:
        return bucket_create(port_in("NK_TEST_MINIO_PORT"), NULL);
    }
}

const fixture *fixture_create(store_kind kind)
{
    fixture *store = allocate(sizeof *store);
    if (kind == DIRECTORY) {
        *store = (fixture){.url = scratch_folder(), .port = closed_port()};
        return store;
    }
    if (kind == S3)
        kind = getenv("NK_TEST_ON_SEAWEEDFS") ? SEAWEEDFS
               : getenv("NK_TEST_ON_AZURITE") ? AZURE
                                              : S3;
    store->bucket = create_bucket(kind);
    store->port = store->bucket->port;
    store->url = text("%s://%s", is_on_azure(store) ? "az" : "s3", store->bucket->name);
    if (kind == S3 || kind == S3_OVER_TLS || kind == SEAWEEDFS || kind == MOTO)
        bucket_enable_versioning(store->bucket);
    return store;
}

void fixture_run(void **state)
{
    const fixture_test *test = *state;
    isolate_environment();
    const fixture *store = fixture_create(test->kind);
    use_endpoint(store);
    test->run(store);
}

/* Objects */

static const char *path_in(const fixture *store, const char *name)
{
    return text("%s/%s", store->url, name);
}

char *store_get(const fixture *store, const char *name, size_t *size)
{
    return store->bucket ? bucket_get(store->bucket, name, size)
                         : read_file(path_in(store, name), size);
}

void store_put(const fixture *store, const char *name, const char *content)
{
    if (store->bucket)
        bucket_put(store->bucket, name, content);
    else
        write_file(path_in(store, name), content, strlen(content));
}

void store_delete(const fixture *store, const char *name)
{
    if (store->bucket)
        bucket_delete(store->bucket, name);
    else
        require(unlink(path_in(store, name)) == 0);
}

const char *store_list(const fixture *store)
{
    return store->bucket ? bucket_list(store->bucket) : list_tree(store->url);
}

size_t store_count_versions(const fixture *store, const char *name)
{
    return store->bucket ? bucket_count_versions(store->bucket, name)
                         : access(path_in(store, name), F_OK) == 0;
}

size_t store_count_parts(const fixture *store, const char *name)
{
    if (store->bucket)
        return bucket_count_parts(store->bucket, name);
    glob_t found = {0};
    glob(path_in(store, ".nk/*/*/{data,spoiled}"), GLOB_BRACE, NULL, &found);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += file_size(found.gl_pathv[i]) > 0;
    globfree(&found);
    return count;
}

process *start_download(const fixture *store, const char *name, const char *copy, words settings)
{
    const char *source = store->bucket ? text(":%s:%s/%s", is_on_azure(store) ? "azureblob" : "s3",
                                              store->bucket->name, name)
                                       : path_in(store, name);
    words arguments =
        WORDS("rclone", "copyto", source, copy, "--config=/dev/null", "--ignore-checksum",
              "--retries=1", "--s3-provider=Minio", "--s3-endpoint", endpoint_url(store),
              "--s3-access-key-id", TEST_ACCESS_KEY, "--s3-secret-access-key", TEST_SECRET_KEY);
    if (is_on_azure(store))
        arguments = concatenate(
            arguments, WORDS("--azureblob-sas-url", text("%s/%s?%s", endpoint_url(store),
                                                         store->bucket->name, account_sas("rl"))));
    if (store->bucket && store->bucket->authority)
        arguments = concatenate(arguments, WORDS("--ca-cert", store->bucket->authority));
    /* rclone fails if the bundle is set. */
    return process_start(arguments, concatenate(settings, WORDS("AWS_CA_BUNDLE=")));
}

const char *store_download(const fixture *store, const char *name)
{
    const char *copy = scratch_path("copy");
    process *rclone = start_download(store, name, copy, NULL);
    check(process_wait(rclone) == 0, "rclone failed\n%s", process_report(rclone));
    return copy;
}

/* Records */

static void release_json(void *json)
{
    json_decref(json);
}

json_t *parse_json(const char *string)
{
    return defer(release_json, json_loads(string, JSON_REJECT_DUPLICATES, NULL));
}

const char *string_field(const json_t *object, const char *field)
{
    return json_string_value(json_object_get(object, field));
}

const char *record_name(const char *key)
{
    return text(".nk/keys/%s", sha256_hex(key));
}

json_t *record_read(const fixture *store, const char *key)
{
    const char *content = store_get(store, record_name(key), NULL);
    if (!content)
        return NULL;
    json_t *record = parse_json(content);
    check(string_field(record, "state"), "The record of %s is damaged: %s", key, content);
    return record;
}

void record_write(const fixture *store, const char *key, const json_t *record)
{
    store_put(store, record_name(key), defer(free, json_dumps(record, 0)));
}

const char *record_state(const fixture *store, const char *key)
{
    const json_t *record = record_read(store, key);
    return record ? string_field(record, "state") : "none";
}

const char *state_after_small_failure(const fixture *store)
{
    return store->bucket ? "none" : "aborted";
}

void expire_unclaimed_part(const fixture *store, const char *name)
{
    if (is_on_azure(store))
        return;
    size_t parts = store_count_parts(store, name);
    check(parts <= 1, "%zu parts of %s are left", parts, name);
    if (parts)
        bucket_abort_uploads(store->bucket, name);
}

/* Assertions */

void assert_state(const fixture *store, const char *key, const char *state)
{
    const char *found = record_state(store, key);
    check(equal(found, state), "The record of %s is %s, not %s", key, found, state);
}

void assert_holds(const fixture *store, const char *name, const char *path)
{
    size_t size = 0, expected_size = 0;
    const char *content = store_get(store, name, &size);
    const char *expected = read_file(path, &expected_size);
    check(content, "%s is not in the store", name);
    check(size == expected_size && memcmp(content, expected, size) == 0,
          "%s has the wrong content: %zu bytes, where %zu were sent", name, size, expected_size);
}

static void assert_counts(const fixture *store, const char *name, size_t expected_versions)
{
    size_t versions = store_count_versions(store, name), parts = store_count_parts(store, name);
    check(versions == expected_versions, "%s has %zu versions, not %zu", name, versions,
          expected_versions);
    check(parts == 0 || is_on_azure(store), "%zu parts of %s are left", parts, name);
}

void assert_published_once(const fixture *store, const char *name, const char *path)
{
    assert_counts(store, name, 1);
    assert_holds(store, name, path);
}

void assert_unpublished(const fixture *store, const char *name)
{
    assert_counts(store, name, 0);
}
