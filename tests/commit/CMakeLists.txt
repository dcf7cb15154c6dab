nk_test_programs(conflicts directory_key ending kept put replay set set_faults short_path withdrawal)
nk_test_programs(meddling put_failures reconcile staged PROPERTIES LABELS threaded ${may_hang})
nk_test_programs(kill killed_service receipt request_faults set_kill PROPERTIES LABELS repetitive)
nk_test_programs(resume PROPERTIES LABELS large)

foreach(program IN ITEMS commit_conflicts commit_request_faults)
    add_test(NAME ${program}_on_seaweedfs COMMAND ${program})
    set_tests_properties(${program}_on_seaweedfs PROPERTIES ENVIRONMENT NK_TEST_ON_SEAWEEDFS=1)
endforeach()
add_test(NAME commit_request_faults_on_azurite COMMAND commit_request_faults)
set_tests_properties(commit_request_faults_on_azurite PROPERTIES ENVIRONMENT NK_TEST_ON_AZURITE=1)
# The slowest go first, so that the others run beside them.
set_tests_properties(
    commit_request_faults commit_request_faults_on_seaweedfs commit_request_faults_on_azurite
    PROPERTIES LABELS repetitive COST 100)
