/* One job on a simulated loop, and a trace of all that happens around it.
 *
 * The trace is a list of events, each preceded by the time if that has moved:
 * "a opened; [10] cancel; a closed; ended: cancelled". */
#pragma once

#include "base/error.h"
#include "runtime/check.h"
#include "runtime/root.h"
#include "runtime/sim.h"

/* A resource. Its drop shows in the trace only if its cleanup did not finish. */
typedef struct thing {
    const char *name;
    const struct act *closing; /* What its cleanup does first, or NULL. */
    nk_token token;
    unsigned cleanups, drops;
    bool closed;
} thing;

typedef struct scene_state {
    sim sim;
    nk_job *root; /* NULL once it has ended. */
    bool shows_debug;
} scene_state;

extern scene_state scene;
/* For any thing. It goes by the name "thing". */
extern const nk_cleanup thing_cleanup;

int scene_begin(void **unused);
#define SCENE_TEST(test) cmocka_unit_test_setup(test, scene_begin)

void say(const char *format, ...) NK_PRINTF(1, 2);
/* The message, and those of the secondary errors after " + ". Frees the error. */
void say_error(const char *prefix, nk_error *error);
/* Makes it at the first mention. */
thing *the(const char *name);
/* The same cleanup as thing_cleanup, under the thing's own name. */
const nk_cleanup *cleanup_of(const thing *resource);

void cancel_at(nk_millis time);
/* Cancels the root as soon as the job that is running has had its turn. */
void cancel_next(void);
void wake_at(nk_millis time);
void drain_at(nk_millis time, nk_millis deadline);

/* Runs `root`, as "the job", until all is quiet. Checks the trace, that every cleanup was followed
 * by one drop, and that no memory is left. */
#define expect_run(root, trace) assert_string_equal(scene_run(root), trace)
const char *scene_run(nk_job *root);
