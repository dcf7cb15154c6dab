add_library(nk_services_support STATIC clients.c users.c)
target_link_libraries(nk_services_support PUBLIC nk_async_support)

foreach(subject IN ITEMS
        access damage input ledger network objects provider replies retries seaweedfs sources)
    nk_test(services_${subject} ${subject}_test.c)
    target_link_libraries(services_${subject} PRIVATE nk_services_support)
    # A write to a pipe that nobody empties would otherwise hang the run.
    set_tests_properties(services_${subject} PROPERTIES TIMEOUT 600)
endforeach()
