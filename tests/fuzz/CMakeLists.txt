# With NK_FUZZ, as scripts/fuzz sets it, libFuzzer drives each target. Otherwise the target is a test
# that replays its inputs.
foreach(target IN ITEMS profile record reply setting)
    add_executable(fuzz_${target} ${target}.c fuzz.c)
    target_link_libraries(fuzz_${target} PRIVATE nk_internal)
    if(NK_FUZZ)
        target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz_${target} PRIVATE replay.c)
        file(GLOB inputs CONFIGURE_DEPENDS inputs/${target}/*)
        add_test(NAME fuzz_${target} COMMAND fuzz_${target} ${inputs})
    endif()
endforeach()
target_sources(fuzz_reply PRIVATE canned.c)
target_link_options(fuzz_reply PRIVATE LINKER:--wrap=nk_exchange_job,--wrap=nk_exchange_header)
target_sources(fuzz_setting PRIVATE ${PROJECT_SOURCE_DIR}/sdk/cli/quantities.c)

nk_test(fuzz_properties properties_test.c)
target_link_libraries(fuzz_properties PRIVATE nk_test_support)
