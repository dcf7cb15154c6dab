# These use libnk.so as another program would. scripts/check-abi runs the rest of this folder.
foreach(subject IN ITEMS oldest sizes)
    add_executable(abi_${subject} ${subject}_test.c edge.c)
    target_link_libraries(abi_${subject} PRIVATE nk nk_test_support)
    add_test(NAME abi_${subject} COMMAND abi_${subject})
endforeach()
target_include_directories(abi_oldest BEFORE PRIVATE oldest)
