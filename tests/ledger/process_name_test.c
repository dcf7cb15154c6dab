/* A rival takes over at once from an owner that is dead, so a name in doubt must count as alive. */
#include "base/process.h"
#include "support/fixture.h"

#include <string.h>
#include <unistd.h>

static void only_a_well_formed_name_on_this_host_is_dead(const fixture *unused)
{
    char own[NK_PROCESS_NAME_SIZE];
    nk_process_name(own);
    const char *host = text("%.*s", (int)strcspn(own, ":"), own);
    const char *earlier = text("%s:%d:1", host, getpid());
    assert_false(nk_process_is_dead(own, own));
    assert_true(nk_process_is_dead(earlier, own));
    assert_false(nk_process_is_dead(earlier, ""));
    for (words rest = WORDS("0:1", "-1:1", "9999999999:1", text("%d", getpid())); *rest; rest++) {
        describe_case(*rest);
        assert_false(nk_process_is_dead(text("%s:%s", host, *rest), own));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_DIRECTORY(only_a_well_formed_name_on_this_host_is_dead)};
    return RUN_TESTS(tests, argv);
}
