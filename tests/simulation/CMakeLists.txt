add_library(nk_model OBJECT model.c quirks.c translate.c)
target_link_libraries(nk_model PRIVATE nk_internal)
target_include_directories(nk_model PUBLIC ${PROJECT_SOURCE_DIR}/tests)

add_library(nk_world OBJECT caller.c ending.c network.c node.c properties.c story.c world.c)
target_link_libraries(nk_world PRIVATE nk_internal nk_model)
target_link_options(nk_world INTERFACE
    LINKER:--wrap=nk_system_open,--wrap=nk_system_close,--wrap=nk_store_open
    LINKER:--wrap=nk_process_name,--wrap=nk_process_is_dead)
set(simulation nk_world nk_model nk_sim nk_heap)

add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE nk_internal ${simulation})
add_test(NAME simulation_seeds COMMAND simulate 1 10000)

foreach(subject IN ITEMS cases sweep)
    nk_test(simulation_${subject} ${subject}_test.c scripted.c)
    target_link_libraries(simulation_${subject} PRIVATE ${simulation})
endforeach()
