target_sources(nk_internal PRIVATE dir.c entry.c lock.c object.c record.c upload.c verbs.c)
