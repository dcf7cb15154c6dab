foreach(example IN ITEMS
        epoll_service own_resource reconcile_after_restart spool_shipper stage_then_commit upload)
    add_executable(example_${example} ${example}.c)
    target_link_libraries(example_${example} PRIVATE nk)
    target_compile_options(example_${example} PRIVATE ${NK_STRICT_WARNINGS})
    set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example})
endforeach()
