/* No source of Azure's credentials leaves them in freed memory. */
#include "cast.h"
#include "store/environment.h"
#include "store/wiping.h"

#include <stdlib.h>

static void a_key_or_a_sas_leaves_no_copy(void **state)
{
    expect_no_copy((scene){.script = {FOUND}}, 1);
    setenv("AZURE_STORAGE_CONNECTION_STRING",
           "AccountName=mine;SharedAccessSignature=sig=" LONG_SECRET, 1);
    expect_no_copy((scene){.script = {FOUND}}, 1);
}

static void a_client_secret_and_its_token_leave_no_copy(void **state)
{
    setenv("AZURE_TENANT_ID", "tenant", 1);
    setenv("AZURE_CLIENT_ID", "client", 1);
    setenv("AZURE_CLIENT_SECRET", LONG_SECRET, 1);
    expect_no_copy((scene){.also_serves = AUTHORITY, .script = {GIVES(LONG_SECRET), FOUND}}, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_key_or_a_sas_leaves_no_copy, reset_environment),
        cmocka_unit_test_setup(a_client_secret_and_its_token_leave_no_copy, without_keys),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
