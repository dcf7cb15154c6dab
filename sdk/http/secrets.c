#include "http/secrets.h"

#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Room for 20,000 profiles. */
    MAX_FILE_SIZE = 4 * 1024 * 1024
};

void nk_wipe(char *string)
{
    if (string)
        explicit_bzero(string, strlen(string));
}

void nk_wipe_and_free(char *string)
{
    nk_wipe(string);
    nk_free(string);
}

/* One allocation, because growing would leave the old bytes behind. */
static nk_error *read_whole(int fd, const char *path, nk_reason reason, nk_text *text)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return nk_errorf(reason, "%s is not a regular file", path);
    if (status.st_size > MAX_FILE_SIZE)
        return nk_errorf(reason, "%s is larger than 4 MiB", path);
    size_t size = (size_t)status.st_size;
    *text = (nk_text){.data = nk_alloc(size + 1), .capacity = size + 1};
    if (!text->data)
        return nk_no_memory();
    while (text->length < size) {
        ssize_t count = read(fd, text->data + text->length, size - text->length);
        if (count == 0)
            break;
        if (count > 0)
            text->length += (size_t)count;
        else if (errno != EINTR)
            return nk_system_error(reason, errno, "cannot read %s", path);
    }
    if (strlen(text->data) != text->length)
        return nk_errorf(reason, "%s has a zero byte, as UTF-16 does: save it as UTF-8", path);
    return NULL;
}

nk_error *nk_read_secret_file(const char *path, nk_reason reason, nk_text *text)
{
    /* Opening a pipe would wait for its writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return nk_system_error(reason, errno, "cannot open %s", path);
    nk_error *error = read_whole(fd, path, reason, text);
    close(fd);
    return error;
}

static bool begins_with_any(const char *entry, const char *const *prefixes)
{
    while (*prefixes && !nk_starts_with(entry, *prefixes))
        prefixes++;
    return *prefixes;
}

/* A copy, because getenv on the client's threads would race with the application's setenv. */
json_t *nk_copy_environment(const char *const *prefixes)
{
    static const char *const for_routes[] = {"HTTP_PROXY=", "http_proxy=", "REQUEST_METHOD=", NULL};
    json_t *copy = json_object();
    for (char **entry = environ; copy && entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals && (begins_with_any(*entry, prefixes) || begins_with_any(*entry, for_routes)) &&
            json_object_setn_new_nocheck(copy, *entry, (size_t)(equals - *entry),
                                         json_string_nocheck(equals + 1)) != 0) {
            nk_json_wipe_and_free(copy);
            return NULL;
        }
    }
    return copy;
}

const char *nk_property(const json_t *object, const char *name)
{
    const char *value = nk_json_string(object, name);
    return value && *value ? value : NULL;
}

static void wipe(json_t *value)
{
    const char *name;
    json_t *member;
    nk_wipe((char *)json_string_value(value));
    json_object_foreach (value, name, member)
        wipe(member);
}

bool nk_json_set_secret(json_t *object, const char *name, const char *value)
{
    json_t *string = json_string_nocheck(value);
    wipe(json_object_get(object, name));
    return json_object_set_new_nocheck(object, name, string) == 0;
}

void nk_json_wipe_and_free(json_t *object)
{
    wipe(object);
    json_decref(object);
}
