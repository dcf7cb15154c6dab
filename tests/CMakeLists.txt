pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Halves each link, by not reading all the libraries that libcurl needs.
add_link_options(LINKER:--allow-shlib-undefined)

# nk_test(NAME SOURCE...) builds one cmocka program that can reach the library's internals.
function(nk_test name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE nk_internal PkgConfig::CMOCKA)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name} PRIVATE NK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    add_test(NAME ${name} COMMAND ${name})
endfunction()

# nk_test_programs(SUBJECT... [PROPERTIES NAME VALUE...]) builds each SUBJECT_test.c of this folder
# as the program FOLDER_SUBJECT, with the support library. The labels choose what CI runs again:
#   large        moves gigabytes, or runs under caps that a sanitizer's own memory does not fit
#   repetitive   repeats one upload many times, so scripts/coverage leaves it out
#   threaded     shares a client or a store between threads, so CI runs it under TSan
function(nk_test_programs)
    cmake_parse_arguments(PARSE_ARGV 0 given "" "" PROPERTIES)
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    foreach(subject IN LISTS given_UNPARSED_ARGUMENTS)
        nk_test(${folder}_${subject} ${subject}_test.c)
        target_link_libraries(${folder}_${subject} PRIVATE nk_test_support)
        if(given_PROPERTIES)
            set_tests_properties(${folder}_${subject} PROPERTIES ${given_PROPERTIES})
        endif()
    endforeach()
endfunction()

# A call that waits when it must not, or a write to a pipe that nobody empties, would hang the run.
set(may_hang TIMEOUT 600)

# A sanitizer slows the simulations down severalfold, so it gets a sample of their seeds and runs.
set(stride 1)
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
    set(stride 19)
elseif(CMAKE_C_FLAGS MATCHES "-fsanitize=")
    set(stride 5)
endif()

if(CMAKE_C_FLAGS MATCHES "--coverage")
    target_sources(nk_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/support/count_at_exit.c)
    set_property(TARGET nk_command APPEND PROPERTY LINK_OPTIONS LINKER:--wrap=_exit)
endif()

add_subdirectory(support)
add_subdirectory(abi)
add_subdirectory(admin)
add_subdirectory(bench)
add_subdirectory(cli)
add_subdirectory(client)
add_subdirectory(commit)
add_subdirectory(contract)
add_subdirectory(examples)
add_subdirectory(formats)
add_subdirectory(fuzz)
add_subdirectory(http)
add_subdirectory(ledger)
add_subdirectory(runtime)
add_subdirectory(simulation)
add_subdirectory(soak)
add_subdirectory(source)
add_subdirectory(conformance)
add_subdirectory(store/azure)
add_subdirectory(store/dir)
add_subdirectory(store/s3)
add_subdirectory(store/service)
add_subdirectory(transfer)
