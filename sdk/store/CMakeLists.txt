target_sources(nk_internal PRIVATE request.c store.c throttle.c)
add_subdirectory(azure)
add_subdirectory(dir)
add_subdirectory(s3)
