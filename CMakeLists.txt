cmake_minimum_required(VERSION 3.18)
project(nk VERSION 0.1.0 LANGUAGES C DESCRIPTION "Uploads that happen exactly once")

include(GNUInstallDirs)
option(BUILD_TESTING "Build the tests, which need cmocka" ON)
option(NK_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Steps and callbacks share one signature, so an unused parameter is normal.
add_compile_options(-Wall -Wextra -Wno-unused-parameter $<$<BOOL:${NK_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
set(NK_STRICT_WARNINGS -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(NK_DEPENDENCIES REQUIRED IMPORTED_TARGET
    libcurl>=7.88 libcrypto>=3 jansson>=2.14 expat)
pkg_check_modules(NK_ISAL IMPORTED_TARGET libisal) # For CRC32C, which is refused without it.

add_subdirectory(sdk)
if(BUILD_TESTING)
    add_subdirectory(examples)
    enable_testing()
    add_subdirectory(tests)
endif()
