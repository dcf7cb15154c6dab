/* Where `nk get` writes, when the place is unusual or cannot be used. */
#include "support/ledger.h"
#include "support/set_command.h"
#include "support/shell.h"

#include <unistd.h>

static process *get_in(const fixture *store, const char *folder, const char *place)
{
    return start_shell(store, "cd \"$1\" && nk get \"$2\" --store \"$3\" --key " KEY " --json",
                       WORDS(folder, place, store->url));
}

static void assert_fetched(const char *folder, dataset data)
{
    assert_string_equal(list_tree(folder), list_tree(data.folder));
    for (size_t i = 0; i < data.count; i++)
        require(files_are_equal(text("%s/%s", folder, data.members[i].name), path_of(data, i)));
}

static dataset publish_set(const fixture *store)
{
    dataset data = make_dataset(6, 1);
    assert_exit(start_set(store, data, NULL), 0);
    return data;
}

static void a_set_goes_into_the_working_folder_or_a_new_one(const fixture *store)
{
    dataset data = publish_set(store);
    const char *here = scratch_folder(), *parent = scratch_folder();
    assert_exit(get_in(store, here, "."), 0);
    assert_fetched(here, data);
    assert_exit(get_in(store, parent, "new//"), 0);
    assert_fetched(text("%s/new", parent), data);
}

static void a_place_that_cannot_be_written_is_named(const fixture *store)
{
    publish_set(store);
    const char *folder = scratch_folder();
    require(symlink("circle", text("%s/circle", folder)) == 0);
    for (words place = WORDS("circle", repeated('n', 300)); *place; place++) {
        describe_case(*place);
        assert_mentions(assert_invalid(get_in(store, folder, *place), "destination_unwritable"),
                        text("%.50s", *place));
    }
    assert_string_equal(list_tree(folder), "circle\n");
}

static void a_device_that_is_full_fails_the_get(const fixture *store)
{
    publish(store, KEY);
    process *get =
        start_shell(store, "nk get - --store \"$1\" --key " KEY " >/dev/full", WORDS(store->url));
    assert_exit(get, 64);
    assert_contains(process_errors(get), "No space left on device");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_DIRECTORY(a_set_goes_into_the_working_folder_or_a_new_one),
        ON_DIRECTORY(a_place_that_cannot_be_written_is_named),
        ON_DIRECTORY(a_device_that_is_full_fails_the_get),
    };
    return RUN_TESTS(tests, argv);
}
