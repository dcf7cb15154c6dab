#include "fuzz.h"

#include <jansson.h>
#include <stdio.h>

/* No target makes a connection, and none may depend on this machine's settings. */
int LLVMFuzzerInitialize(const int *argc, char **const *argv)
{
    unsetenv("AWS_PROFILE");
    unsetenv("AZURE_STORAGE_CONNECTION_STRING");
    static const char *const settings[][2] = {
        {"AWS_CONFIG_FILE", "/dev/null"},
        {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"},
        {"AWS_EC2_METADATA_DISABLED", "true"},
        {"AWS_ENDPOINT_URL_S3", "http://127.0.0.1:1"},
        {"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "false"},
        {"AWS_REGION", "us-east-1"},
        {"AWS_ACCESS_KEY_ID", "id"},
        {"AWS_SECRET_ACCESS_KEY", "secret"},
        {"AWS_SESSION_TOKEN", "token"},
        {"AZURE_STORAGE_SERVICE_ENDPOINT", "http://127.0.0.1:1"},
        {"AZURE_STORAGE_ACCOUNT", "account"},
        {"AZURE_STORAGE_KEY", "c2VjcmV0"},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        demand(setenv(settings[i][0], settings[i][1], 1) == 0);
    return 0;
}

void broken(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

void free_string(char **string)
{
    free(*string);
}

char *formatted(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    demand(length >= 0);
    return string;
}

char *string_of(const uint8_t *data, size_t size)
{
    char *string = strndup((const char *)data, size);
    demand(string);
    return string;
}

bool is_printable(const char *string)
{
    for (const unsigned char *next = (const unsigned char *)string; *next; next++)
        if (*next < 0x20 || *next == 0x7f || (*next == 0xc2 && next[1] < 0xa0))
            return false;
    json_auto_t *as_utf8 = json_string(string);
    return as_utf8 != NULL;
}

bool stays_inside(const char *path)
{
    SCOPED char *framed = formatted("/%s/", path);
    return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

bool refused(nk_error *error, nk_reason reason)
{
    if (!error)
        return false;
    demand(nk_error_is(error, reason));
    demand(is_printable(nk_error_message(error)));
    nk_error_free(error);
    return true;
}
