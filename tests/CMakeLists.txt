pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# nk_test(NAME SOURCE...) builds one cmocka program that can reach the library's internals.
function(nk_test name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE nk_internal PkgConfig::CMOCKA)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name} PRIVATE NK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    add_test(NAME ${name} COMMAND ${name})
endfunction()

add_subdirectory(support)
add_subdirectory(async)
# For CI's sanitizer runs. It is not remembered, so that a later run in the folder has every test.
if(NK_ASYNC_TESTS_ONLY)
    unset(NK_ASYNC_TESTS_ONLY CACHE)
    return()
endif()
add_subdirectory(bench)
add_subdirectory(examples)
add_subdirectory(runtime)
add_subdirectory(store/dir)
add_subdirectory(store/s3)
add_subdirectory(upload)
