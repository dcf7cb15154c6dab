nk_test(azure_config config_test.c ../environment.c)

foreach(subject credentials memory reply request wiping)
    nk_test(azure_${subject} ${subject}_test.c cast.c ../environment.c ../scripted.c)
    # The tables leave out the fields that a row has no use for.
    target_compile_options(azure_${subject} PRIVATE -Wno-missing-field-initializers)
endforeach()
target_sources(azure_memory PRIVATE ../sweep.c)
target_sources(azure_wiping PRIVATE ../wiping.c)
target_link_options(azure_memory PRIVATE LINKER:--wrap=calloc,--wrap=malloc,--wrap=realloc)
target_link_options(azure_wiping PRIVATE LINKER:--wrap=free,--wrap=realloc)

nk_test_programs(access objects rivals PROPERTIES ${may_hang})
