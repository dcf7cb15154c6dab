#include "store/dir/verbs.h"

#include <errno.h>
#include <stdio.h>

nk_error *nk_attempt_answer(nk_attempt *attempt, nk_answer answer)
{
    attempt->call->reply.answer = answer;
    return NULL;
}

nk_error *nk_attempt_succeed(nk_attempt *attempt, const char *etag)
{
    if (!nk_set_string(&attempt->call->reply.etag, etag))
        return nk_no_memory();
    return nk_attempt_answer(attempt, NK_OK);
}

nk_error *nk_attempt_install(nk_attempt *attempt, const nk_entry *from, const nk_entry *to,
                             const char *etag)
{
    unsigned flags = nk_may_replace(attempt->call->condition) ? 0 : RENAME_NOREPLACE;
    if (renameat2(from->folder, from->leaf, to->folder, to->leaf, flags) != 0) {
        if (errno == EEXIST)
            return nk_attempt_answer(attempt, NK_CONDITION_FAILED);
        attempt->in_doubt = errno == EIO; /* The one failure that POSIX lets have an effect. */
        return nk_entry_error(to, errno, "rename a file to");
    }
    attempt->in_doubt = true;
    nk_error *error = nk_entry_sync_folder(to);
    return error ? error : nk_attempt_succeed(attempt, etag);
}
