# The command sees only the public headers.
add_executable(nk_command
    arguments.c checkups.c directory.c log.c main.c object.c output.c passes.c quantities.c
    reconcile.c run.c signals.c source.c upload.c walk.c)
target_compile_options(nk_command PRIVATE ${NK_STRICT_WARNINGS})
target_link_libraries(nk_command PRIVATE nk PkgConfig::NK_DEPENDENCIES Threads::Threads)
file(RELATIVE_PATH NK_LIBRARY_FROM_COMMAND ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(nk_command PROPERTIES
    OUTPUT_NAME nk
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    INSTALL_RPATH "$ORIGIN/${NK_LIBRARY_FROM_COMMAND}")
install(TARGETS nk_command COMPONENT command)
