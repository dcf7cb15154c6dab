# The components "library" and "development". sdk/cli installs the third, "command".
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS nk EXPORT nk-shared
    LIBRARY COMPONENT library NAMELINK_COMPONENT development
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS nk_static EXPORT nk-static
    ARCHIVE COMPONENT development
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/nk TYPE INCLUDE COMPONENT development)

# Both descriptions find the rest from where they lie, so an installation can be moved.

set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH NK_HEADERS_FROM_PC ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN NK_MODULES ", " NK_PC_MODULES)
string(REPLACE ">=" " >= " NK_PC_MODULES "${NK_PC_MODULES}")
configure_file(${CMAKE_CURRENT_LIST_DIR}/nk.pc.in package/nk.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/nk.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nk)
configure_file(${CMAKE_CURRENT_LIST_DIR}/nk-config.cmake.in package/nk-config.cmake @ONLY)
write_basic_package_version_file(package/nk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
    ${PROJECT_BINARY_DIR}/package/nk-config.cmake
    ${PROJECT_BINARY_DIR}/package/nk-config-version.cmake
    DESTINATION ${cmake_folder} COMPONENT development)
foreach(export nk-shared nk-static)
    install(EXPORT ${export} NAMESPACE nk:: DESTINATION ${cmake_folder} COMPONENT development)
endforeach()
