target_sources(nk_internal PRIVATE
    dir.c examine.c listing.c lock.c object.c place.c record.c upload.c verbs.c)
