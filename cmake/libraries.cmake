# The shared and the static library, both from the objects of nk_internal.

add_library(nk SHARED)
add_library(nk::nk ALIAS nk)
target_link_libraries(nk PRIVATE nk_internal)
set(version_script ${CMAKE_CURRENT_LIST_DIR}/nk.map)
target_link_options(nk PRIVATE LINKER:--version-script=${version_script})
set_target_properties(nk PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${version_script})

# An archive of the objects would show a program every name that they share, and one such as
# nk_free could clash with its own. So they become one object, in which those names are local.
# That takes machine code, which link-time optimisation would put off.
target_compile_options(nk_internal PRIVATE -fno-lto)
set(merged ${PROJECT_BINARY_DIR}/nk.o)
add_custom_command(OUTPUT ${merged}
    COMMAND ${CMAKE_LINKER} -r -o ${merged} $<TARGET_OBJECTS:nk_internal>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden --remove-section=.group ${merged}
    DEPENDS nk_internal $<TARGET_OBJECTS:nk_internal>
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(nk_static STATIC ${merged})
add_library(nk::static ALIAS nk_static)
target_link_libraries(nk_static PRIVATE PkgConfig::NK_DEPENDENCIES Threads::Threads)
set_target_properties(nk_static PROPERTIES OUTPUT_NAME nk EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library nk nk_static)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()
