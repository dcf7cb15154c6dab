nk_test_programs(doctor forget get_disk get_set list reap verify verify_set)
nk_test_programs(calls get PROPERTIES LABELS threaded ${may_hang})
target_link_options(admin_get_disk PRIVATE
    LINKER:--wrap=pwrite64,--wrap=fsync,--wrap=renameat,--wrap=renameat2)
nk_test_programs(reap_after_kills PROPERTIES LABELS large)
nk_test_programs(get_folders get_places rare_states)
target_link_options(admin_get_folders PRIVATE
    LINKER:--wrap=openat64,--wrap=mkdirat,--wrap=faccessat,--wrap=unlinkat,--wrap=fchmod,--wrap=fdopendir)
