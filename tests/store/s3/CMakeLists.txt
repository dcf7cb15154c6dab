nk_test(s3_config_test config_test.c ../environment.c)
nk_test(s3_sigv4_test sigv4_test.c)
set_tests_properties(s3_sigv4_test PROPERTIES SKIP_RETURN_CODE 77)
nk_test(s3_profiles_test profiles_test.c ../environment.c)

foreach(subject attributes correction credentials dates lifecycle request reply servers versions
        memory wiping)
    nk_test(s3_${subject}_test ${subject}_test.c cast.c ../environment.c ../scripted.c)
    # The tables leave out the fields that a row has no use for.
    target_compile_options(s3_${subject}_test PRIVATE -Wno-missing-field-initializers)
endforeach()
target_sources(s3_memory_test PRIVATE ../sweep.c)
target_sources(s3_wiping_test PRIVATE ../wiping.c)
target_link_options(s3_memory_test PRIVATE LINKER:--wrap=calloc,--wrap=malloc,--wrap=realloc)
target_link_options(s3_wiping_test PRIVATE LINKER:--wrap=free,--wrap=realloc)
target_link_libraries(s3_lifecycle_test PRIVATE nk_test_support)
set_tests_properties(s3_credentials_test PROPERTIES LABELS threaded)
