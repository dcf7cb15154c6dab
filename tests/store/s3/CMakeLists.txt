nk_test(s3_config_test config_test.c environment.c)
nk_test(s3_sigv4_test sigv4_test.c)
set_tests_properties(s3_sigv4_test PROPERTIES SKIP_RETURN_CODE 77)
nk_test(s3_profiles_test profiles_test.c environment.c)
nk_test(s3_exchange_test exchange_test.c environment.c)
nk_test(s3_xml_test xml_test.c)

foreach(subject attributes correction credentials request reply versions memory)
    nk_test(s3_${subject}_test ${subject}_test.c environment.c scripted.c)
    # The tables leave out the fields that a row has no use for.
    target_compile_options(s3_${subject}_test PRIVATE -Wno-missing-field-initializers)
endforeach()
target_link_options(s3_memory_test PRIVATE LINKER:--wrap=calloc,--wrap=realloc)
