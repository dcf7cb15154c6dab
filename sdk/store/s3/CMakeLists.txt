target_sources(nk_internal PRIVATE
    classify.c config.c credentials.c request.c s3.c sigv4.c verbs.c versions.c xml.c)
