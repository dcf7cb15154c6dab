target_sources(nk_internal PRIVATE open.c reply.c)
add_subdirectory(dir)
add_subdirectory(s3)
