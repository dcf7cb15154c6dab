add_library(nk_contract_support STATIC calls.c)
target_link_libraries(nk_contract_support PUBLIC nk_services_support)

foreach(subject IN ITEMS calls cards failures full_volume memory ownership threads)
    nk_test(contract_${subject} ${subject}_test.c)
    target_link_libraries(contract_${subject} PRIVATE nk_contract_support)
    set_tests_properties(contract_${subject} PROPERTIES TIMEOUT 600)
endforeach()
target_link_options(contract_memory PRIVATE
    LINKER:--wrap=nk_alloc,--wrap=nk_set_string,--wrap=nk_free,--wrap=getentropy)

add_test(NAME contract_checker
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/checker_test.py $<TARGET_FILE:nk_command>)
