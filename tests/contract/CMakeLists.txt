nk_test_programs(allocation cards keys reasons PROPERTIES ${may_hang})
nk_test_programs(calls ownership threads PROPERTIES LABELS threaded ${may_hang})

add_library(nk_contract_calls OBJECT calls.c)
target_link_libraries(nk_contract_calls PUBLIC nk_test_support)
foreach(subject IN ITEMS allocation calls keys ownership reasons threads)
    target_link_libraries(contract_${subject} PRIVATE nk_contract_calls)
endforeach()
target_link_options(contract_allocation PRIVATE
    LINKER:--wrap=nk_alloc,--wrap=nk_set_string,--wrap=nk_free,--wrap=getentropy,--wrap=pthread_create)

nk_test(contract_retries retries_test.c)
target_link_libraries(contract_retries PRIVATE nk_sim)

add_test(NAME contract_checker
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/checker_test.py $<TARGET_FILE:nk_command>)
set_tests_properties(contract_checker PROPERTIES LABELS repetitive)

nk_test_programs(card_memory)
target_link_libraries(contract_card_memory PRIVATE nk_heap)
