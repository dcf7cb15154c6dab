add_library(nk_async_support STATIC answers.c host.c journal.c witness.c)
target_include_directories(nk_async_support PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(nk_async_support PUBLIC nk_test_support)

add_library(nk_test_resolver OBJECT resolver.c)
target_include_directories(nk_test_resolver PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(nk_test_resolver PUBLIC PkgConfig::NK_DEPENDENCIES ${CMAKE_DL_LIBS})

foreach(subject IN ITEMS allocator callbacks cancel completion deadlines hangs jobs large meddling
        panic random signals staged)
    nk_test(async_${subject} ${subject}_test.c)
    target_link_libraries(async_${subject} PRIVATE nk_async_support)
    # A call that waits when it must not would otherwise hang the run.
    set_tests_properties(async_${subject} PROPERTIES TIMEOUT 600)
endforeach()
target_link_libraries(async_hangs PRIVATE nk_test_resolver)
set_tests_properties(async_random PROPERTIES COST 50)
set_tests_properties(async_large PROPERTIES LABELS large)
