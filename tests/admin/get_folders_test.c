/* A sweep over what nk_get asks of local folders: each call fails in turn. The store is S3, so
 * these calls are all for the target. */
#include "admin/getting.h"
#include "support/dataset.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

/* The call that brings this to 0 fails. */
static atomic_long countdown;

static bool is_due(void)
{
    if (--countdown != 0)
        return false;
    errno = EIO;
    return true;
}

#define FAILING(type, name, failure, parameters, arguments)                                        \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type failing_##name parameters __asm__("__wrap_" #name);                                       \
    type failing_##name parameters                                                                 \
    {                                                                                              \
        return is_due() ? (failure) : real_##name arguments;                                       \
    }

FAILING(int, openat64, -1, (int at, const char *name, int flags, mode_t mode),
        (at, name, flags, mode))
FAILING(int, mkdirat, -1, (int at, const char *name, mode_t mode), (at, name, mode))
FAILING(int, faccessat, -1, (int at, const char *name, int mode, int flags),
        (at, name, mode, flags))
FAILING(int, unlinkat, -1, (int at, const char *name, int flags), (at, name, flags))
FAILING(int, fchmod, -1, (int fd, mode_t mode), (fd, mode))
FAILING(DIR *, fdopendir, NULL, (int fd), (fd))

/* Returns how many members are in place. Any other is missing, or still the old file. */
static size_t count_fetched(const char *folder, dataset data)
{
    size_t count = 0;
    for (size_t i = 0; i < data.count; i++) {
        const char *path = in(folder, data.members[i].name), *content = read_file(path, NULL);
        if (!content || equal(content, "old"))
            continue;
        require(files_are_equal(path, path_of(data, i)));
        count++;
    }
    return count;
}

static void sweep(const fixture *store, bool replaces)
{
    dataset data = make_dataset(4, 1);
    nk_client *client = open_client(store, NULL);
    receipt_for(client, SET_UPLOAD(data));
    for (long call = 1;; call++) {
        describe_case(text("call %ld", call));
        const char *folder = scratch_path("copy");
        if (replaces)
            write_file(in(folder, data.members[data.count - 1].name), "old", 3);
        countdown = call;
        nk_op *op = begin_get(client, folder, GET(.overwrite = replaces, .concurrency = 1));
        await_cleanup(op);
        bool has_failed = atomic_exchange(&countdown, 0) <= 0;
        nk_error *error = nk_op_result(op, NULL);
        size_t fetched = count_fetched(folder, data);
        if (!error)
            assert_int_equal(fetched, data.count);
        else if (fetched > 0)
            assert_refused(error, "destination_unwritable", " in place");
        else
            assert_refused(error, "destination_unwritable", strerror(EIO));
        require(replaces || fetched == 0 || fetched == data.count);
        if (!has_failed) {
            require(!error && call > 10);
            return;
        }
    }
}

static void a_new_folder_appears_whole_or_not_at_all(const fixture *store)
{
    sweep(store, false);
}

static void a_get_into_a_folder_says_when_it_has_placed_some_files(const fixture *store)
{
    sweep(store, true);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(a_new_folder_appears_whole_or_not_at_all),
        ON_S3(a_get_into_a_folder_says_when_it_has_placed_some_files),
    };
    return RUN_TESTS(tests, argv);
}
