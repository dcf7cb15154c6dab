foreach(subject IN ITEMS
        api bad_input conflicts content faults kill large ledger replay rivals usage)
    nk_test(upload_${subject} ${subject}_test.c)
    target_link_libraries(upload_${subject} PRIVATE nk_test_support)
endforeach()
# The slowest goes first, so that the others run beside it.
set_tests_properties(upload_faults PROPERTIES COST 100)
