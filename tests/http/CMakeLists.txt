nk_test(http_descriptors_test descriptors_test.c ../store/environment.c)
nk_test(http_exchange_test exchange_test.c)
nk_test(http_resumption_test resumption_test.c)
target_link_libraries(http_resumption_test PRIVATE ssl)
nk_test(http_xml_test xml_test.c)

# These need a dialect, and take S3's.
foreach(subject keyring request)
    nk_test(http_${subject}_test ${subject}_test.c ../store/s3/cast.c ../store/environment.c
        ../store/scripted.c)
    target_compile_options(http_${subject}_test PRIVATE -Wno-missing-field-initializers)
endforeach()
set_tests_properties(http_exchange_test http_keyring_test PROPERTIES LABELS threaded)

nk_test_programs(forms)
nk_test(http_framing framing_test.c ../store/s3/cast.c ../store/environment.c ../store/scripted.c)
target_compile_options(http_framing PRIVATE -Wno-missing-field-initializers)
