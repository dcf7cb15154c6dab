#include "store/dir/verbs.h"

#include <errno.h>
#include <stdio.h>

nk_error *nk_dir_answer(nk_dir_call *work, nk_answer answer)
{
    work->call->reply.answer = answer;
    return NULL;
}

nk_error *nk_dir_succeed(nk_dir_call *work, const char *etag)
{
    if (!nk_set_string(&work->call->reply.etag, etag))
        return nk_no_memory();
    return nk_dir_answer(work, NK_OK);
}

nk_error *nk_dir_install(nk_dir_call *work, const nk_place *from, const nk_place *to,
                         const char *etag)
{
    unsigned flags = nk_may_replace(work->call->condition) ? 0 : RENAME_NOREPLACE;
    if (renameat2(from->folder, from->leaf, to->folder, to->leaf, flags) != 0) {
        if (errno == EEXIST)
            return nk_dir_answer(work, NK_CONDITION_FAILED);
        work->in_doubt = errno == EIO; /* The one failure that POSIX lets have an effect. */
        return nk_place_error(to, errno, "rename a file to");
    }
    work->in_doubt = true;
    nk_error *error = nk_place_sync_folder(to);
    return error ? error : nk_dir_succeed(work, etag);
}
