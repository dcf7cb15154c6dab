add_library(nk_disk_faults MODULE disk_faults.c)

add_library(nk_test_support STATIC
    bucket.c client.c command.c files.c fixture.c midway.c pipes.c process.c proxy.c scope.c step.c
    wire.c)
target_include_directories(nk_test_support PUBLIC
    ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(nk_test_support PUBLIC
    PkgConfig::CMOCKA PkgConfig::NK_DEPENDENCIES Threads::Threads)
target_compile_options(nk_test_support PRIVATE -Wconversion)
target_compile_definitions(nk_test_support PRIVATE
    NK_COMMAND="$<TARGET_FILE:nk_command>" NK_DISK_FAULTS="$<TARGET_FILE:nk_disk_faults>")
add_dependencies(nk_test_support nk_command nk_disk_faults)
