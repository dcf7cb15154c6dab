target_sources(nk_internal PRIVATE
    checkups.c client.c handle.c jobs.c mailbox.c metrics.c news.c op.c passes.c reconcile.c
    upload.c)
