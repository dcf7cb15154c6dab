foreach(subject IN ITEMS checksum directory put)
    nk_test(economy_${subject} ${subject}_test.c)
    target_link_libraries(economy_${subject} PRIVATE nk_test_support)
endforeach()
