foreach(subject IN ITEMS edited text)
    nk_test(limits_${subject} ${subject}_test.c)
    target_link_libraries(limits_${subject} PRIVATE nk_test_ledger)
endforeach()
