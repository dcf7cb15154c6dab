target_sources(nk_internal PRIVATE
    cleanup.c drain.c gate.c group.c job.c loop.c panic.c system.c timers.c unwind.c wait.c workers.c)
