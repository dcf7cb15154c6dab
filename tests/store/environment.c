#include "environment.h"

#include "http/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char folder[] = P_tmpdir "/nk-store-XXXXXX";

int reset_environment(void **state)
{
    static const char nowhere[] = "http://127.0.0.1:1";
    return clearenv() || setenv("HOME", "/dev/null", 1) ||
           setenv("AZURE_AUTHORITY_HOST", nowhere, 1) ||
           setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", nowhere, 1) ||
           setenv("AZURE_STORAGE_ACCOUNT", "account", 1) ||
           setenv("AZURE_STORAGE_KEY", "aHVudGVyMg==", 1) ||
           setenv("AWS_EC2_METADATA_DISABLED", "true", 1) ||
           setenv("AWS_ACCESS_KEY_ID", "KEYID", 1) || setenv("AWS_SECRET_ACCESS_KEY", "hunter2", 1);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_file(const char *name, const char *content)
{
    static char path[256];
    if (!path[0]) {
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

void set_file(const char *variable, const char *content)
{
    assert_int_equal(setenv(variable, scratch_file(variable, content), 1), 0);
}
