target_sources(nk_internal PRIVATE
    attributes.c classify.c config.c credentials.c request.c s3.c sigv4.c syntax.c verbs.c
    versions.c xml.c)
target_sources(nk_internal PRIVATE parts.c)
