/* Registrations: making them, taking them back, and releasing what they cover. */
#include "runtime/job_private.h"

static void describe(nk_job *registration, nk_when when, const nk_cleanup *cleanup)
{
    registration->role = ROLE_RELEASE;
    registration->wait.then = cleanup->cleanup;
    registration->release.cleanup = cleanup;
    registration->release.when = when;
}

static void fill(nk_job *registration, nk_loop *loop, void *resource)
{
    registration->state = resource;
    registration->release.token = ++loop->last_token;
}

void nk_registration_drop(nk_job *registration)
{
    registration->drop_state = registration->release.cleanup->drop;
    nk_job_discard(registration);
}

void nk_on_value(nk_job *job, nk_when when, const nk_cleanup *cleanup)
{
    job->wait.on_value = cleanup;
    job->wait.when = when;
}

bool nk_claim_value(nk_job *job, nk_job *child)
{
    if (!child || !job->wait.on_value)
        return child != NULL;
    child->claim = nk_job_new(NULL, NULL);
    if (child->claim)
        describe(child->claim, job->wait.when, job->wait.on_value);
    return child->claim != NULL;
}

nk_job *nk_take_claim(nk_job *job)
{
    nk_job *registration = job->claim;
    if (!registration || !job->value)
        return NULL;
    job->claim = NULL;
    fill(registration, job->loop, job->value);
    return registration;
}

bool nk_reserve(nk_job *job)
{
    if (!job->spare)
        job->spare = nk_job_new(NULL, NULL);
    return job->spare != NULL;
}

nk_token nk_register(nk_job *job, nk_when when, const nk_cleanup *cleanup, void *resource)
{
    if (!nk_reserve(job))
        return 0;
    nk_job *registration = job->spare;
    job->spare = NULL;
    describe(registration, when, cleanup);
    fill(registration, job->loop, resource);
    nk_list_append(&job->stack, &registration->sibling);
    return registration->release.token;
}

/* The latest registration with this token or, if the token is zero, for this resource. */
static nk_job *find_in(const nk_link *list, nk_token token, const void *resource)
{
    for (const nk_link *link = list->previous; link != list; link = link->previous) {
        nk_job *registration = job_at(link);
        if (token ? registration->release.token == token : registration->state == resource)
            return registration;
    }
    return NULL;
}

static nk_job *find(const nk_job *job, nk_token token, const void *resource)
{
    nk_job *found = NULL;
    for (; job && !found; job = job->parent) {
        found = find_in(&job->stack, token, resource);
        if (!found)
            found = find_in(&job->passed, token, resource);
    }
    return found;
}

static bool take_back(nk_job *registration)
{
    bool found = registration != NULL;
    nk_job_discard(registration);
    return found;
}

bool nk_unregister(nk_job *job, nk_token token)
{
    return token != 0 && take_back(find(job, token, NULL));
}

bool nk_disown(nk_job *job, const void *resource)
{
    return take_back(find(job, 0, resource));
}

nk_next nk_close(nk_job *job, void *resource, nk_step *then)
{
    nk_job *registration = find(job, 0, resource);
    if (!registration)
        return nk_panic(job, "nk_close was given a resource that is not registered");
    job->wait.then = then;
    nk_wait_for_release(job, registration);
    return nk_job_end_step(job);
}

void nk_release_late_value(nk_job *stray)
{
    nk_job *registration = nk_take_claim(stray);
    if (!registration)
        return;
    nk_job *job = stray->parent;
    registration->release.when = NK_DISPOSE;
    nk_job_debug(stray, "got a late value: %s", registration->release.cleanup->name);

    if (!job) {
        registration->label = stray->label;
        stray->label = NULL;
        nk_job_adopt(stray->loop, NULL, registration, ROLE_RELEASE);
        return;
    }
    bool walked_away = job->phase == PHASE_BODY && !stray->left_by_cancellation;
    if (walked_away || job->unwinding || job->phase == PHASE_STACK)
        nk_list_append(&job->stack, &registration->sibling);
    else
        nk_job_adopt(job->loop, job, registration, ROLE_RELEASE);
}

void nk_release_ended(nk_job *release)
{
    nk_job *job = release->parent;
    nk_error *error = nk_error_move(&release->error);
    if (error)
        error = nk_error_prefix(error, "cannot clean up %s of %s", release->release.cleanup->name,
                                nk_job_label(release));
    if (!job) {
        nk_report(release->loop, error);
    } else if (job->wait.child == release) {
        job->wait.child = NULL;
        job->wait.error = nk_error_chain(job->wait.error, error);
    } else if (job->poisoned) {
        nk_error_free(error); /* It only says that the cleanup was cut short. */
    } else {
        job->trouble = nk_error_chain(job->trouble, error);
    }
    if (job && job->unwinding == release)
        job->unwinding = NULL;
    nk_registration_drop(release);
}
