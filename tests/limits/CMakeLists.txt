foreach(subject IN ITEMS edited fork queue size text)
    nk_test(limits_${subject} ${subject}_test.c)
    target_link_libraries(limits_${subject} PRIVATE nk_test_ledger)
endforeach()
# A sanitizer's own memory does not fit under their caps.
set_tests_properties(limits_queue limits_size PROPERTIES LABELS large)
target_compile_definitions(limits_size PRIVATE NK_COMMAND="$<TARGET_FILE:nk_command>")
