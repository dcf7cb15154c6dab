# Someone else's project, which scripts/check-package builds outside the checkout.
cmake_minimum_required(VERSION 3.18)
project(consumer VERSION 7 LANGUAGES C)
enable_testing()

function(describe_settings result)
    foreach(name BUILD_TESTING BUILD_SHARED_LIBS CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_C_STANDARD
            CMAKE_C_VISIBILITY_PRESET CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_INSTALL_LIBDIR
            CMAKE_POSITION_INDEPENDENT_CODE CPACK_GENERATOR)
        string(APPEND settings "${name}=${${name}} ")
    endforeach()
    foreach(name COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
        get_directory_property(value ${name})
        string(APPEND settings "${name}=${value} ")
    endforeach()
    set(${result} "${settings}" PARENT_SCOPE)
endfunction()

describe_settings(before)
if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(nk GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
    FetchContent_MakeAvailable(nk)
    get_directory_property(folders DIRECTORY ${nk_SOURCE_DIR} SUBDIRECTORIES)
    if(NOT folders STREQUAL "${nk_SOURCE_DIR}/sdk")
        message(FATAL_ERROR "nk builds more than its library: ${folders}")
    endif()
else()
    find_package(nk 0.1 REQUIRED)
    find_package(nk 0.1 REQUIRED COMPONENTS static)
endif()
describe_settings(after)
if(NOT before STREQUAL after)
    message(FATAL_ERROR "nk changed this project's settings:\n${before}\n${after}")
endif()

add_executable(with_shared upload.c)
target_link_libraries(with_shared PRIVATE nk::nk)
add_executable(with_static upload.c)
target_link_libraries(with_static PRIVATE nk::static)

# What a library hands on to the programs that use it shows only once all is configured.
file(GENERATE OUTPUT inherited_flags CONTENT "\
$<TARGET_PROPERTY:with_shared,COMPILE_OPTIONS>$<TARGET_PROPERTY:with_shared,COMPILE_DEFINITIONS>\
$<TARGET_PROPERTY:with_static,COMPILE_OPTIONS>$<TARGET_PROPERTY:with_static,COMPILE_DEFINITIONS>")
