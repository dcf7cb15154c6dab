nk_test_programs(advice bad_input concurrency content_type directory_options escaping exec
    interruptions open_commits progress_bar set stage symbolic_links usage)
nk_test_programs(get standard_streams stream PROPERTIES ${may_hang})
nk_test_programs(directory PROPERTIES LABELS threaded)
nk_test_programs(signals PROPERTIES LABELS threaded ${may_hang})
target_compile_definitions(cli_exec PRIVATE NK_COMMAND_FOLDER="$<TARGET_FILE_DIR:nk_command>")
nk_test_programs(next_steps refusals)
