add_library(nk_sim OBJECT sim.c)
target_link_libraries(nk_sim PRIVATE nk_internal)
target_include_directories(nk_sim PUBLIC ${PROJECT_SOURCE_DIR}/tests)

add_library(nk_heap OBJECT heap.c)
target_link_libraries(nk_heap PRIVATE nk_internal)
target_include_directories(nk_heap PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_options(nk_heap INTERFACE
    LINKER:--wrap=nk_alloc,--wrap=nk_resize,--wrap=nk_free,--wrap=nk_set_string)

add_library(nk_scene OBJECT scene.c script.c)
target_link_libraries(nk_scene PRIVATE nk_internal nk_sim PkgConfig::CMOCKA)

foreach(subject json loop random system)
    nk_test(runtime_${subject} ${subject}_test.c)
    target_link_libraries(runtime_${subject} PRIVATE nk_sim nk_heap)
endforeach()
foreach(subject overlap rules scenarios waits)
    nk_test(runtime_${subject} ${subject}_test.c)
    target_link_libraries(runtime_${subject} PRIVATE nk_sim nk_heap nk_scene)
endforeach()

math(EXPR seeds "5000 / ${stride}")
set_tests_properties(runtime_random PROPERTIES ENVIRONMENT NK_SEEDS=${seeds})
set_tests_properties(runtime_system PROPERTIES LABELS threaded)
