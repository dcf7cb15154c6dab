/* Jobs written as a list of acts, so that a test reads from top to bottom. Each act is the call in
 * job.h of the same name. Things go by their names. */
#pragma once

#include "runtime/scene.h"

typedef struct act {
    /* Returns whether it ended the step. NULL ends the script, with nk_done. */
    bool (*perform)(nk_job *job, const struct act *self);
    const char *text;
    nk_millis time;
    nk_when when;
    bool uncancellable;
    const struct act *scripts[4];
    nk_next (*wait)(nk_job *job, nk_job *child, nk_step *then);
    void (*call)(nk_job *job);
} act;

typedef bool act_verb(nk_job *job, const act *self);
act_verb act_say, act_say_values, act_call, act_register, act_unregister, act_disown, act_close,
    act_on_value, act_within, act_catch, act_sleep, act_work, act_await, act_run_all, act_spawn,
    act_wait_children, act_return, act_fail, act_panic;

nk_job *script_job(const act *script);

// clang-format off
#define SCRIPT(...) (const act[]){__VA_ARGS__, {0}}
#define JOB(...) script_job(SCRIPT(__VA_ARGS__))

#define SAY(words) {act_say, .text = (words)}
/* Says "got NAME" for each value of the last wait. */
#define SAY_VALUES {act_say_values, .text = NULL}
#define CALL(function) {act_call, .call = (function)}
#define SHIELD CALL(nk_shield)
#define UNSHIELD CALL(nk_unshield)

#define DISPOSE(name) {act_register, .text = (name), .when = NK_DISPOSE}
#define DISCARD(name) {act_register, .text = (name), .when = NK_DISCARD}
/* These two say what they found. */
#define UNREGISTER(name) {act_unregister, .text = (name)}
#define DISOWN(name) {act_disown, .text = (name)}
#define CLOSE(name) {act_close, .text = (name)}

#define ON_VALUE(condition) {act_on_value, .when = (condition)}
#define WITHIN(limit) {act_within, .time = (limit)}
/* Says what it caught, and goes on with the act after the wait. */
#define CATCH {act_catch, .text = NULL}

#define SLEEP(duration) {act_sleep, .time = (duration)}
/* Takes 10 ms, says whether it was asked to stop, and fails with `failure` unless that is NULL. */
#define WORK(failure) {act_work, .text = (failure)}
#define RUN(...) {act_await, .wait = nk_run, .scripts = {SCRIPT(__VA_ARGS__)}}
#define JOIN(...) {act_await, .wait = nk_join, .scripts = {SCRIPT(__VA_ARGS__)}}
#define ABANDON(...) {act_await, .wait = nk_abandon, .scripts = {SCRIPT(__VA_ARGS__)}}
#define RUN_ALL(...) {act_run_all, .scripts = {__VA_ARGS__}}
#define SPAWN(...) {act_spawn, .scripts = {SCRIPT(__VA_ARGS__)}}
#define WAIT_CHILDREN {act_wait_children, .text = NULL}
/* As a script's first act, passes its job through nk_uncancellable. */
#define UNCANCELLABLE {act_call, .uncancellable = true}

#define RETURN(name) {act_return, .text = (name)}
#define FAIL(message) {act_fail, .text = (message)}
#define PANIC(message) {act_panic, .text = (message)}
// clang-format on
