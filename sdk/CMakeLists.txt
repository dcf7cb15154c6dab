# The library's objects. Tests link these, to reach what libnk hides.
add_library(nk_internal OBJECT
    base/bytes.c base/error.c base/hash.c base/memory.c base/receipt.c base/text.c
    http/exchange.c http/feed.c
    store/reply.c)
add_subdirectory(runtime)
add_subdirectory(store/dir)
add_subdirectory(store/s3)
target_include_directories(nk_internal PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(nk_internal PRIVATE ${NK_STRICT_WARNINGS})
target_link_libraries(nk_internal PUBLIC PkgConfig::NK_DEPENDENCIES Threads::Threads)
