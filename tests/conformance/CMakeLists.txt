nk_test(conformance store_test.c subject.c)
target_link_libraries(conformance PRIVATE nk_model nk_test_support)
