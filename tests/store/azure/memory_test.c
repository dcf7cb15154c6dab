/* Calls to Azure that run out of memory. */
#include "cast.h"
#include "store/environment.h"
#include "store/sweep.h"

#include <stdlib.h>

static void single_requests_survive(void **state)
{
    setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=mine;AccountKey=aHVudGVyMg==", 1);
    SWEEP(NK_READ, NK_OK, "tag", FOUND);
    SWEEP(NK_CREATE, NK_OK, NULL, {STAGED, ""});
    SWEEP(NK_SEND_PART, NK_OK, NULL, {STAGED, ""});
    SWEEP(NK_LIST_PARTS, NK_OK, NULL, {"200 OK", BLOCKS(Uncommitted, BLOCK(WITNESS))});
    SWEEP(NK_COMPLETE, NK_OK, "tag", {WRITTEN "\r\nx-ms-version-id: v", ""});
    setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=mine;SharedAccessSignature=sig=a", 1);
    SWEEP(NK_SWAP, NK_REFUSED, NULL, {AZURE_ERROR(403, "AuthorizationFailure")});
}

static void the_search_for_a_version_survives(void **state)
{
    SWEEP(NK_FIND_VERSION, NK_OK, "0x2", {AZURE_ERROR(404, "BlobNotFound")},
          {"200 OK", BLOBS(VERSION(SAMPLE_BLOB, "1", "other"), "on")},
          {"200 OK", BLOBS(VERSION(SAMPLE_BLOB, "2", "op"), "")});
}

static void the_search_for_a_token_survives(void **state)
{
    setenv("PATH", "/dev/null", 1);
    sweep(NK_READ, NK_OK, "tag", (scene){.also_serves = INSTANCE, .script = {GIVES("a"), FOUND}});
    setenv("AZURE_TENANT_ID", "tenant", 1);
    setenv("AZURE_CLIENT_ID", "client", 1);
    set_file("AZURE_FEDERATED_TOKEN_FILE", "a.b.c");
    sweep(NK_READ, NK_OK, "tag", (scene){.also_serves = AUTHORITY, .script = {GIVES("a"), FOUND}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(single_requests_survive, reset_environment),
        cmocka_unit_test_setup(the_search_for_a_version_survives, reset_environment),
        cmocka_unit_test_setup(the_search_for_a_token_survives, without_keys),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
