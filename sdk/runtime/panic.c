/* The process's one panic hook. */
#include "runtime/job_private.h"

#include <stdlib.h>

static nk_panic_hook *_Atomic panic_hook;
static _Thread_local bool inside_hook;

void nk_set_panic_hook(nk_panic_hook *hook)
{
    atomic_store(&panic_hook, hook);
}

void nk_call_panic_hook(const char *message)
{
    nk_panic_hook *hook = atomic_load(&panic_hook);
    if (inside_hook)
        abort();
    if (!hook)
        return;
    inside_hook = true;
    hook(message);
    inside_hook = false;
}
