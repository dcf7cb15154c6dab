target_sources(nk_internal PRIVATE dir.c place.c lock.c object.c record.c upload.c verbs.c)
