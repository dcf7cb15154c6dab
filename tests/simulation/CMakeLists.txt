add_library(nk_model OBJECT model.c quirks.c translate.c)
target_link_libraries(nk_model PRIVATE nk_internal)
target_include_directories(nk_model PUBLIC ${PROJECT_SOURCE_DIR}/tests)

add_library(nk_world OBJECT caller.c ending.c network.c node.c observer.c operator.c properties.c
    sets.c story.c world.c)
target_link_libraries(nk_world PRIVATE nk_internal nk_model)
target_link_options(nk_world INTERFACE
    LINKER:--wrap=nk_system_open,--wrap=nk_system_close,--wrap=nk_store_open
    LINKER:--wrap=nk_process_name,--wrap=nk_process_is_dead)
set(simulation nk_world nk_model nk_sim nk_heap)

add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE nk_internal ${simulation})

foreach(subject IN ITEMS azure cases ends outsiders sets short sweep)
    nk_test(simulation_${subject} ${subject}_test.c scripted.c)
    target_link_libraries(simulation_${subject} PRIVATE ${simulation})
endforeach()

nk_test(simulation_throttle throttle_test.c)
target_link_libraries(simulation_throttle PRIVATE nk_sim)

nk_test(simulation_disk disk_test.c disk.c disk_call.c)
target_link_libraries(simulation_disk PRIVATE nk_sim nk_heap nk_test_support)
foreach(function nk_system_open nk_system_close faccessat fallocate64 fdatasync fdopendir flock
        fstat64 fstatat64 fstatvfs64 fsync mkdirat openat64 pread64 pwrite64 readdir64 readlinkat
        renameat renameat2 statx symlinkat unlinkat)
    target_link_options(simulation_disk PRIVATE LINKER:--wrap=${function})
endforeach()

math(EXPR seeds "10000 / ${stride}")
add_test(NAME simulation_seeds COMMAND simulate 1 ${seeds})
add_test(NAME simulation_seeds_on_azure COMMAND simulate azure 1 ${seeds})
math(EXPR seeds "3000 / ${stride}")
add_test(NAME simulation_seeds_of_sets_on_azure COMMAND simulate azure sets 1 ${seeds})
add_test(NAME simulation_seeds_of_sets COMMAND simulate sets 1 ${seeds})
set_tests_properties(simulation_sweep simulation_disk PROPERTIES ENVIRONMENT NK_SWEEP_STRIDE=${stride})

# A set takes many more steps than an object, so its sweeps are always sampled.
math(EXPR sparse "17 * ${stride}")
foreach(sweep IN ITEMS simulation_sweep simulation_disk)
    add_test(NAME ${sweep}_of_sets COMMAND ${sweep} sets)
    set_tests_properties(${sweep}_of_sets PROPERTIES ENVIRONMENT NK_SWEEP_STRIDE=${sparse})
endforeach()
