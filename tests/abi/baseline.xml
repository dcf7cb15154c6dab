<abi-corpus version='2.1' soname='libnk.so.0'>
  <elf-variable-symbols>
    <elf-symbol name='constant_NK_FOREVER' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_NK_MAX_MEMBERS' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_NK_NO_TIME' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_NK_S3_CUSTOMER_KEY_SIZE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_NK_TO_END' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_abandon_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_abort_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_abort_start_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_action_name_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_branch_value_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_cancel_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_cancelled_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_card_free_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_card_json_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_catch_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_checks_at_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_checks_free_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_checks_passed_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_client_close_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_client_fd_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_client_metrics_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_client_next_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_client_open_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_client_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_close_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_commit_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_commit_start_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_contract_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_contract_operation_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_deed_name_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_descriptor_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_disown_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_doctor_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_doctor_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_done_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_action_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_attempts_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_code_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_free_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_kind_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_message_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_phase_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_reason_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_receipt_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_request_id_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_secondary_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_settles_at_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_error_source_consumed_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_fail_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_file_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_forget_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_forget_start_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_get_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_get_start_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_grade_name_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_job_copy_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_job_error_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_job_new_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_join_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_kind_name_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_list_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_list_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_mark_directory_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_mark_directory_start_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_memory_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_metrics_prometheus_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_on_value_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_cancel_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_checks_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_commit_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_finish_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_job_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_release_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_result_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_staged_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_staged_digest_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_staged_size_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_status_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_tally_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_user_data_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_value_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_wait_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_wait_cleanup_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_write_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_op_write_all_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_panic_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_put_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_put_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_reader_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_reap_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_reap_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_committed_at_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_digest_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_etag_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_free_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_key_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_members_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_name_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_part_size_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_replayed_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_size_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_receipt_version_id_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_reconcile_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_reconcile_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_register_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_reserve_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_return_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_run_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_run_all_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_s3_keys_set_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_set_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_set_panic_hook_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_shield_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_sized_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_sleep_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_spawn_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_stage_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_stage_start_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_state_name_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_digest_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_free_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_key_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_name_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_receipt_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_size_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_staged_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_state_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_status_updated_at_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_stopping_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_stream_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_take_error_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_uncancellable_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_unregister_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_unshield_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_upload_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_upload_stage_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_upload_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_value_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_verify_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_verify_start_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_version_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_wait_children_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_wake_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_within_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_work_NK_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='function_nk_writer_NK_0_2' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_action' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_check' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_checksum' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_cleanup' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_client_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_commit_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_deed' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_directive' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_doctor_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_encryption' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_event' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_event_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_get_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_grade' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_job_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_key_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_list_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_lock_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_member' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_metrics' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_next' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_object_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_pair' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_phase' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_progress' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_reap_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_reason' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_reconcile_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_request' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_s3_addressing' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_s3_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_sighting' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_source' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_tally' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_verify_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_nk_when' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='probe.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <enum-decl name='nk_action' id='3d855e06'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_ACTION_CORRECT' value='1'/>
      <enumerator name='NK_ACTION_RETRY' value='2'/>
      <enumerator name='NK_ACTION_RECONCILE' value='3'/>
      <enumerator name='NK_ACTION_ABORT' value='4'/>
      <enumerator name='NK_ACTION_ESCALATE' value='5'/>
    </enum-decl>
    <enum-decl name='nk_checksum' id='d196f8bf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_CHECKSUM_SHA256' value='1'/>
      <enumerator name='NK_CHECKSUM_CRC32C' value='2'/>
    </enum-decl>
    <enum-decl name='nk_deed' id='dfbdb3de'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_DEED_NONE' value='0'/>
      <enumerator name='NK_DEED_FINISHED' value='1'/>
      <enumerator name='NK_DEED_GAVE_UP' value='2'/>
      <enumerator name='NK_DEED_ABORTED' value='3'/>
      <enumerator name='NK_DEED_WITHDREW' value='4'/>
      <enumerator name='NK_DEED_RETIRED' value='5'/>
    </enum-decl>
    <enum-decl name='nk_directive' id='1ef90fe1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_CONTINUE' value='0'/>
      <enumerator name='NK_CANCEL' value='1'/>
      <enumerator name='NK_PANIC' value='2'/>
    </enum-decl>
    <enum-decl name='nk_encryption' id='7249d255'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_SSE_S3' value='1'/>
      <enumerator name='NK_SSE_KMS' value='2'/>
      <enumerator name='NK_SSE_KMS_DSSE' value='3'/>
    </enum-decl>
    <enum-decl name='nk_event_type' id='a42ed251'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_EVENT_PHASE' value='1'/>
      <enumerator name='NK_EVENT_REQUEST' value='2'/>
      <enumerator name='NK_EVENT_RESULT' value='3'/>
    </enum-decl>
    <enum-decl name='nk_grade' id='7864ee5b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_PASSED' value='1'/>
      <enumerator name='NK_UNSURE' value='2'/>
      <enumerator name='NK_FAILED' value='3'/>
    </enum-decl>
    <enum-decl name='nk_kind' id='e30c9976'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_INVALID_REQUEST' value='1'/>
      <enumerator name='NK_UNAVAILABLE' value='2'/>
      <enumerator name='NK_OUTCOME_UNKNOWN' value='3'/>
    </enum-decl>
    <enum-decl name='nk_lock_mode' id='2539693f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_LOCK_GOVERNANCE' value='1'/>
      <enumerator name='NK_LOCK_COMPLIANCE' value='2'/>
    </enum-decl>
    <enum-decl name='nk_phase' id='6ed93b3b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_PHASE_WAITING' value='1'/>
      <enumerator name='NK_PHASE_COMPARING' value='2'/>
      <enumerator name='NK_PHASE_STAGING' value='3'/>
      <enumerator name='NK_PHASE_STAGED' value='4'/>
      <enumerator name='NK_PHASE_COMMITTING' value='5'/>
      <enumerator name='NK_PHASE_FETCHING' value='6'/>
    </enum-decl>
    <enum-decl name='nk_reason' id='a0e98d18'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_REASON_INVALID_KEY' value='1'/>
      <enumerator name='NK_REASON_INVALID_NAME' value='2'/>
      <enumerator name='NK_REASON_INVALID_OPTION' value='3'/>
      <enumerator name='NK_REASON_SOURCE_UNREADABLE' value='4'/>
      <enumerator name='NK_REASON_SOURCE_CHANGED' value='5'/>
      <enumerator name='NK_REASON_SOURCE_FAILED' value='6'/>
      <enumerator name='NK_REASON_DESTINATION_EXISTS' value='7'/>
      <enumerator name='NK_REASON_PRECONDITION_FAILED' value='8'/>
      <enumerator name='NK_REASON_KEY_REUSED' value='9'/>
      <enumerator name='NK_REASON_KEY_CLOSED' value='10'/>
      <enumerator name='NK_REASON_WOULD_DEADLOCK' value='11'/>
      <enumerator name='NK_REASON_ACCESS_DENIED' value='12'/>
      <enumerator name='NK_REASON_NO_CREDENTIALS' value='13'/>
      <enumerator name='NK_REASON_NO_SUCH_BUCKET' value='14'/>
      <enumerator name='NK_REASON_STORE_UNSUPPORTED' value='15'/>
      <enumerator name='NK_REASON_LEDGER_DAMAGED' value='16'/>
      <enumerator name='NK_REASON_LEDGER_MISMATCH' value='17'/>
      <enumerator name='NK_REASON_NEWER_FORMAT' value='18'/>
      <enumerator name='NK_REASON_STORE_UNREACHABLE' value='19'/>
      <enumerator name='NK_REASON_STAGING_FULL' value='20'/>
      <enumerator name='NK_REASON_DEADLINE' value='21'/>
      <enumerator name='NK_REASON_OUT_OF_MEMORY' value='22'/>
      <enumerator name='NK_REASON_OUT_OF_DESCRIPTORS' value='23'/>
      <enumerator name='NK_REASON_OUT_OF_THREADS' value='24'/>
      <enumerator name='NK_REASON_TAKEN_OVER' value='25'/>
      <enumerator name='NK_REASON_UPLOAD_LOST' value='26'/>
      <enumerator name='NK_REASON_CONTENDED' value='27'/>
      <enumerator name='NK_REASON_COMMIT_REFUSED' value='28'/>
      <enumerator name='NK_REASON_CANCELLED' value='29'/>
      <enumerator name='NK_REASON_POISONED' value='30'/>
      <enumerator name='NK_REASON_NEEDS_SOURCE' value='31'/>
      <enumerator name='NK_REASON_CONFLICT' value='32'/>
      <enumerator name='NK_REASON_INDETERMINATE' value='33'/>
      <enumerator name='NK_REASON_JOB_FAILED' value='34'/>
      <enumerator name='NK_REASON_KEY_RETIRED' value='35'/>
      <enumerator name='NK_REASON_KEY_FORGOTTEN' value='36'/>
      <enumerator name='NK_REASON_KEY_OPEN' value='37'/>
      <enumerator name='NK_REASON_NOT_STAGED' value='38'/>
      <enumerator name='NK_REASON_KEY_STAGED' value='39'/>
      <enumerator name='NK_REASON_PARTIAL' value='40'/>
      <enumerator name='NK_REASON_NO_RECEIPT' value='41'/>
      <enumerator name='NK_REASON_DESTINATION_UNWRITABLE' value='42'/>
      <enumerator name='NK_REASON_CONTENT_LOST' value='43'/>
    </enum-decl>
    <enum-decl name='nk_s3_addressing' id='ec31dcfb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_S3_PATH_STYLE' value='1'/>
      <enumerator name='NK_S3_VIRTUAL_STYLE' value='2'/>
    </enum-decl>
    <enum-decl name='nk_state' id='5977b859'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_ABSENT' value='1'/>
      <enumerator name='NK_INCOMPLETE' value='2'/>
      <enumerator name='NK_ABORTED' value='3'/>
      <enumerator name='NK_COMMITTING' value='4'/>
      <enumerator name='NK_COMMITTED' value='5'/>
      <enumerator name='NK_CLOSED' value='6'/>
      <enumerator name='NK_DIRECTORY' value='7'/>
      <enumerator name='NK_RETIRED' value='8'/>
      <enumerator name='NK_FORGOTTEN' value='9'/>
    </enum-decl>
    <enum-decl name='nk_when' id='58703ae4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='NK_DISPOSE' value='1'/>
      <enumerator name='NK_DISCARD' value='2'/>
    </enum-decl>
    <enum-decl name='of_NK_FOREVER' id='e537bae5'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='value_of_NK_FOREVER' value='9223372036854775807'/>
    </enum-decl>
    <enum-decl name='of_NK_MAX_MEMBERS' id='dffd5788'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_NK_MAX_MEMBERS' value='1000000'/>
    </enum-decl>
    <enum-decl name='of_NK_NO_TIME' id='f25244cf'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='value_of_NK_NO_TIME' value='-9223372036854775808'/>
    </enum-decl>
    <enum-decl name='of_NK_S3_CUSTOMER_KEY_SIZE' id='b3d2842f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_NK_S3_CUSTOMER_KEY_SIZE' value='32'/>
    </enum-decl>
    <enum-decl name='of_NK_TO_END' id='e35ab449'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='value_of_NK_TO_END' value='-1'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='nk_check' size-in-bits='256' is-struct='yes' visibility='default' id='6a8253fd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='grade' type-id='6f92121f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='finding' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='fix' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_cleanup' size-in-bits='192' is-struct='yes' visibility='default' id='3306946d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cleanup' type-id='4b099491' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='drop' type-id='ef437110' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_client_options' size-in-bits='1088' is-struct='yes' visibility='default' id='6e588a11'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cleanup_deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='on_error' type-id='6159ca6f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_debug' type-id='8102f025' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='s3' type-id='aadff89f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='ledger' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='max_attempts' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='max_uploads' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='stream_memory' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='on_log' type-id='422f403d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='reap_interval' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='reap_older_than' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='max_operations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='spill_directory' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='request_timeout' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='rate_limit' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='azure_connection_string' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_commit_options' size-in-bits='384' is-struct='yes' visibility='default' id='a54e1b53'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='digest' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_doctor_options' size-in-bits='320' is-struct='yes' visibility='default' id='7d450b15'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_event' size-in-bits='640' is-struct='yes' visibility='default' id='07e4aa39'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='type' type-id='4ae0ca65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='step' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='part' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='attempt' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='outcome' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='status' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='duration' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='request_id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='error' type-id='afaa22cc' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_get_options' size-in-bits='512' is-struct='yes' visibility='default' id='d8182620'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='overwrite' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='concurrency' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='on_progress' type-id='2fe860d2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_job_options' size-in-bits='384' is-struct='yes' visibility='default' id='23e46473'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_key_options' size-in-bits='320' is-struct='yes' visibility='default' id='292dc143'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_list_options' size-in-bits='512' is-struct='yes' visibility='default' id='b3241a9a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='on_key' type-id='59895180' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='state' type-id='d3ff419d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='prefix' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_member' size-in-bits='640' is-struct='yes' visibility='default' id='39d6a349'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='source' type-id='feff834d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='content_type' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_metrics' size-in-bits='896' is-struct='yes' visibility='default' id='85acfcac'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='incomplete_operations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='staging_age_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='parked_cleanups' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reaper_backlog' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='commits' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='replays' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='unknown_outcomes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='requests' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='retries' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='abort_attempts' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='bytes_sent' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='background_errors' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='reaper_passes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_next' size-in-bits='32' is-struct='yes' visibility='default' id='32f43f22'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='private_' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_object_options' size-in-bits='1024' is-struct='yes' visibility='default' id='4738f91d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='content_type' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cache_control' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='content_encoding' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='content_disposition' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='metadata' type-id='84afce42' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='metadata_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='tags' type-id='84afce42' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='tag_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='storage_class' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='acl' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='encryption' type-id='de088581' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='kms_key_id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='lock_mode' type-id='aad438a3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='retain_until' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='legal_hold' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_pair' size-in-bits='128' is-struct='yes' visibility='default' id='7fa4423b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_progress' size-in-bits='192' is-struct='yes' visibility='default' id='d6e9bad4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='phase' type-id='e636ff6f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='done' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='total' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_reap_options' size-in-bits='576' is-struct='yes' visibility='default' id='30000baa'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='on_key' type-id='59895180' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='older_than' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dry_run' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='200'>
        <var-decl name='full' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='staged' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_reconcile_options' size-in-bits='448' is-struct='yes' visibility='default' id='aa809a18'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='fence' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='retire' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_request' size-in-bits='1472' is-struct='yes' visibility='default' id='6d9f23f4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='source' type-id='feff834d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='overwrite' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='if_match' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='part_size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='concurrency' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='lease' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='on_progress' type-id='2fe860d2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='object' type-id='abcf16bc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='keep_staging' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1440'>
        <var-decl name='checksum' type-id='54b2fb3b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_s3_options' size-in-bits='960' is-struct='yes' visibility='default' id='c1597bd4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='endpoint' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='region' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='profile' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='access_key_id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='secret_access_key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='session_token' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='provider' type-id='7ccde73f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='provider_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='addressing' type-id='48c3e267' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='ca_bundle' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='expected_bucket_owner' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='customer_key' type-id='354f7eb9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='policy_options' type-id='abcf16bc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='requester_pays' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_sighting' size-in-bits='256' is-struct='yes' visibility='default' id='6dd18110'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='status' type-id='a70fe5a0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='error' type-id='afaa22cc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='age' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='deed' type-id='62261502' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_source' size-in-bits='512' is-struct='yes' visibility='default' id='980ca3ae'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pointer' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='function' type-id='953b12f8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reserved' type-id='20b03b60' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_tally' size-in-bits='768' is-struct='yes' visibility='default' id='83f5a53f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='listed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='read' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='failed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='finished' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='gave_up' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='aborted' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='live' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='waiting' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='withdrew' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='retired' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='staged' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='nk_verify_options' size-in-bits='384' is-struct='yes' visibility='default' id='cf50370f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='deep' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='deadline' type-id='c09086a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_ready' type-id='93fd0350' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='on_free' type-id='7a507349' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint64_t' type-id='f0981eec' id='8910171f'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='nk_action' type-id='3d855e06' id='dc9abe42'/>
    <typedef-decl name='nk_blocking' type-id='7087f315' id='ea0489b7'/>
    <typedef-decl name='nk_card' type-id='7ca996bd' id='83292bd6'/>
    <typedef-decl name='nk_check' type-id='6a8253fd' id='ffd374a0'/>
    <typedef-decl name='nk_checks' type-id='3929888a' id='8ce0e829'/>
    <typedef-decl name='nk_checksum' type-id='d196f8bf' id='54b2fb3b'/>
    <typedef-decl name='nk_cleanup' type-id='3306946d' id='3531b824'/>
    <typedef-decl name='nk_client' type-id='7de3a7ec' id='cc266657'/>
    <typedef-decl name='nk_client_options' type-id='6e588a11' id='af9e0626'/>
    <typedef-decl name='nk_commit_options' type-id='a54e1b53' id='03a1bcd0'/>
    <typedef-decl name='nk_deed' type-id='dfbdb3de' id='62261502'/>
    <typedef-decl name='nk_directive' type-id='1ef90fe1' id='73a55ec5'/>
    <typedef-decl name='nk_doctor_options' type-id='7d450b15' id='f6f18142'/>
    <typedef-decl name='nk_drop' type-id='c5c76c9c' id='a9b21175'/>
    <typedef-decl name='nk_duration' type-id='9da381c4' id='c09086a8'/>
    <typedef-decl name='nk_encryption' type-id='7249d255' id='de088581'/>
    <typedef-decl name='nk_error' type-id='952c5b93' id='0baad55e'/>
    <typedef-decl name='nk_event_type' type-id='a42ed251' id='4ae0ca65'/>
    <typedef-decl name='nk_get_options' type-id='d8182620' id='d13a6419'/>
    <typedef-decl name='nk_grade' type-id='7864ee5b' id='6f92121f'/>
    <typedef-decl name='nk_job' type-id='8eaa4d42' id='ad2513fb'/>
    <typedef-decl name='nk_job_options' type-id='23e46473' id='38f263f2'/>
    <typedef-decl name='nk_key_options' type-id='292dc143' id='87dd16d6'/>
    <typedef-decl name='nk_kind' type-id='e30c9976' id='7259ee2a'/>
    <typedef-decl name='nk_list_options' type-id='b3241a9a' id='b25366fd'/>
    <typedef-decl name='nk_lock_mode' type-id='2539693f' id='aad438a3'/>
    <typedef-decl name='nk_member' type-id='39d6a349' id='5376cfaa'/>
    <typedef-decl name='nk_metrics' type-id='85acfcac' id='3833709d'/>
    <typedef-decl name='nk_next' type-id='32f43f22' id='0c2af9e9'/>
    <typedef-decl name='nk_on_free' type-id='c5c76c9c' id='73d6c0f0'/>
    <typedef-decl name='nk_on_key' type-id='bfdf35c8' id='b804e911'/>
    <typedef-decl name='nk_on_progress' type-id='2b585570' id='87e024c5'/>
    <typedef-decl name='nk_on_ready' type-id='520f0415' id='c2501c81'/>
    <typedef-decl name='nk_op' type-id='54e29254' id='bdc26f7f'/>
    <typedef-decl name='nk_pair' type-id='7fa4423b' id='7c2e7a0c'/>
    <typedef-decl name='nk_panic_hook' type-id='b77bdc37' id='47487e93'/>
    <typedef-decl name='nk_phase' type-id='6ed93b3b' id='e636ff6f'/>
    <typedef-decl name='nk_progress' type-id='d6e9bad4' id='a4856c8b'/>
    <typedef-decl name='nk_read' type-id='ca4f66ef' id='d4a4ceac'/>
    <typedef-decl name='nk_reap_options' type-id='30000baa' id='61905a2d'/>
    <typedef-decl name='nk_reason' type-id='a0e98d18' id='4e9c5ef4'/>
    <typedef-decl name='nk_receipt' type-id='9f7dae1d' id='aa01269c'/>
    <typedef-decl name='nk_reconcile_options' type-id='aa809a18' id='52128d81'/>
    <typedef-decl name='nk_request' type-id='6d9f23f4' id='5a9e7589'/>
    <typedef-decl name='nk_s3_addressing' type-id='ec31dcfb' id='48c3e267'/>
    <typedef-decl name='nk_s3_keys' type-id='d1424866' id='811252e3'/>
    <typedef-decl name='nk_s3_provider' type-id='fedb6adf' id='03dbd46a'/>
    <typedef-decl name='nk_sighting' type-id='6dd18110' id='4f25a3bf'/>
    <typedef-decl name='nk_source' type-id='980ca3ae' id='feff834d'/>
    <typedef-decl name='nk_state' type-id='5977b859' id='d3ff419d'/>
    <typedef-decl name='nk_status' type-id='a9e1ea3d' id='a8fbd91a'/>
    <typedef-decl name='nk_step' type-id='dcdc577e' id='a99d7a5a'/>
    <typedef-decl name='nk_tally' type-id='83f5a53f' id='06f2de92'/>
    <typedef-decl name='nk_token' type-id='9c313c2d' id='5debc5ed'/>
    <typedef-decl name='nk_verify_options' type-id='cf50370f' id='d442f6d0'/>
    <typedef-decl name='nk_when' type-id='58703ae4' id='d48ea590'/>
    <typedef-decl name='size_t' type-id='f0981eec' id='b59d7dce'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unnamed-enum-underlying-type-64' is-anonymous='yes' size-in-bits='64' alignment-in-bits='64' id='94b8df49'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eeb'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eec'/>
    <array-type-def dimensions='1' type-id='eaa32e2f' size-in-bits='192' id='20b03b60'>
      <subrange length='3' type-id='f0981eec' id='56f209d2'/>
    </array-type-def>
    <pointer-type-def type-id='11ca183c' size-in-bits='64' id='78b4c456'/>
    <pointer-type-def type-id='6633700b' size-in-bits='64' id='9e907ea7'/>
    <pointer-type-def type-id='41b8cd82' size-in-bits='64' id='0b5d8a54'/>
    <pointer-type-def type-id='f776f095' size-in-bits='64' id='8f785089'/>
    <pointer-type-def type-id='a0441c97' size-in-bits='64' id='ecebc40b'/>
    <pointer-type-def type-id='a0a20c07' size-in-bits='64' id='5c7f5bdb'/>
    <pointer-type-def type-id='e26116f5' size-in-bits='64' id='7c4f29a9'/>
    <pointer-type-def type-id='dba673d3' size-in-bits='64' id='39e2b9d7'/>
    <pointer-type-def type-id='91feb725' size-in-bits='64' id='e49fb3e9'/>
    <pointer-type-def type-id='e6484106' size-in-bits='64' id='dca0adb0'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed'/>
    <pointer-type-def type-id='b59f911e' size-in-bits='64' id='e9445f98'/>
    <pointer-type-def type-id='61f24134' size-in-bits='64' id='895eece6'/>
    <pointer-type-def type-id='db53d31a' size-in-bits='64' id='04bf09f4'/>
    <pointer-type-def type-id='109f90be' size-in-bits='64' id='cd45d748'/>
    <pointer-type-def type-id='1e577ca8' size-in-bits='64' id='3c50ccca'/>
    <pointer-type-def type-id='03282294' size-in-bits='64' id='b220728e'/>
    <pointer-type-def type-id='6a83fa4c' size-in-bits='64' id='e4c3d36e'/>
    <pointer-type-def type-id='931f5139' size-in-bits='64' id='9edf33a5'/>
    <pointer-type-def type-id='3098c404' size-in-bits='64' id='4f3a13e6'/>
    <pointer-type-def type-id='dc049f2b' size-in-bits='64' id='4ecf831f'/>
    <pointer-type-def type-id='47e1f19f' size-in-bits='64' id='8f576f9b'/>
    <qualified-type-def type-id='83292bd6' const='yes' id='035a4f06'/>
    <pointer-type-def type-id='035a4f06' size-in-bits='64' id='732aa244'/>
    <qualified-type-def type-id='ffd374a0' const='yes' id='58c64490'/>
    <pointer-type-def type-id='58c64490' size-in-bits='64' id='7a1e30ce'/>
    <pointer-type-def type-id='64355a57' size-in-bits='64' id='6f59ead3'/>
    <qualified-type-def type-id='8ce0e829' const='yes' id='a31e7159'/>
    <pointer-type-def type-id='a31e7159' size-in-bits='64' id='3bec9809'/>
    <qualified-type-def type-id='3531b824' const='yes' id='d5ac7054'/>
    <pointer-type-def type-id='d5ac7054' size-in-bits='64' id='dc75165a'/>
    <qualified-type-def type-id='cc266657' const='yes' id='bd400f07'/>
    <pointer-type-def type-id='bd400f07' size-in-bits='64' id='18d7e3d7'/>
    <qualified-type-def type-id='af9e0626' const='yes' id='76ffb7d6'/>
    <pointer-type-def type-id='76ffb7d6' size-in-bits='64' id='508ea1b4'/>
    <qualified-type-def type-id='03a1bcd0' const='yes' id='c0822a40'/>
    <pointer-type-def type-id='c0822a40' size-in-bits='64' id='76e8c4de'/>
    <qualified-type-def type-id='f6f18142' const='yes' id='4e20e9d2'/>
    <pointer-type-def type-id='4e20e9d2' size-in-bits='64' id='f5d05168'/>
    <qualified-type-def type-id='0baad55e' const='yes' id='fd9141ae'/>
    <pointer-type-def type-id='fd9141ae' size-in-bits='64' id='afaa22cc'/>
    <pointer-type-def type-id='49f546ca' size-in-bits='64' id='7dbfa09c'/>
    <qualified-type-def type-id='07e4aa39' const='yes' id='693c7f90'/>
    <pointer-type-def type-id='693c7f90' size-in-bits='64' id='643d11ce'/>
    <qualified-type-def type-id='d13a6419' const='yes' id='421f7ba9'/>
    <pointer-type-def type-id='421f7ba9' size-in-bits='64' id='9a8f6f39'/>
    <qualified-type-def type-id='ad2513fb' const='yes' id='98de8bab'/>
    <pointer-type-def type-id='98de8bab' size-in-bits='64' id='27559c13'/>
    <qualified-type-def type-id='38f263f2' const='yes' id='1b7a0362'/>
    <pointer-type-def type-id='1b7a0362' size-in-bits='64' id='89132a58'/>
    <qualified-type-def type-id='87dd16d6' const='yes' id='a47e6ba6'/>
    <pointer-type-def type-id='a47e6ba6' size-in-bits='64' id='7f034d64'/>
    <qualified-type-def type-id='b25366fd' const='yes' id='d7398acd'/>
    <pointer-type-def type-id='d7398acd' size-in-bits='64' id='b695a9a5'/>
    <qualified-type-def type-id='5376cfaa' const='yes' id='529cd45a'/>
    <pointer-type-def type-id='529cd45a' size-in-bits='64' id='7ce26c50'/>
    <qualified-type-def type-id='3833709d' const='yes' id='4619c6ed'/>
    <pointer-type-def type-id='4619c6ed' size-in-bits='64' id='2193eb45'/>
    <qualified-type-def type-id='4738f91d' const='yes' id='cefcb3fe'/>
    <pointer-type-def type-id='cefcb3fe' size-in-bits='64' id='abcf16bc'/>
    <qualified-type-def type-id='bdc26f7f' const='yes' id='3a18da2f'/>
    <pointer-type-def type-id='3a18da2f' size-in-bits='64' id='7a1f35df'/>
    <qualified-type-def type-id='7c2e7a0c' const='yes' id='637369dc'/>
    <pointer-type-def type-id='637369dc' size-in-bits='64' id='84afce42'/>
    <qualified-type-def type-id='a4856c8b' const='yes' id='e3b98fbb'/>
    <pointer-type-def type-id='e3b98fbb' size-in-bits='64' id='0e1d0143'/>
    <qualified-type-def type-id='61905a2d' const='yes' id='38b2247d'/>
    <pointer-type-def type-id='38b2247d' size-in-bits='64' id='976f34f5'/>
    <qualified-type-def type-id='aa01269c' const='yes' id='5ce92cec'/>
    <pointer-type-def type-id='5ce92cec' size-in-bits='64' id='09117bb2'/>
    <pointer-type-def type-id='582d11e0' size-in-bits='64' id='99a625f2'/>
    <pointer-type-def type-id='1e027b8a' size-in-bits='64' id='4ae6fb54'/>
    <qualified-type-def type-id='52128d81' const='yes' id='4ab24151'/>
    <pointer-type-def type-id='4ab24151' size-in-bits='64' id='119d14a1'/>
    <qualified-type-def type-id='5a9e7589' const='yes' id='1a218499'/>
    <pointer-type-def type-id='1a218499' size-in-bits='64' id='d5c3e5c9'/>
    <qualified-type-def type-id='c1597bd4' const='yes' id='5f89c46f'/>
    <pointer-type-def type-id='5f89c46f' size-in-bits='64' id='aadff89f'/>
    <qualified-type-def type-id='4f25a3bf' const='yes' id='8035a5cf'/>
    <pointer-type-def type-id='8035a5cf' size-in-bits='64' id='b974277f'/>
    <qualified-type-def type-id='a8fbd91a' const='yes' id='6d1e87ca'/>
    <pointer-type-def type-id='6d1e87ca' size-in-bits='64' id='a70fe5a0'/>
    <qualified-type-def type-id='d442f6d0' const='yes' id='193b8880'/>
    <pointer-type-def type-id='193b8880' size-in-bits='64' id='62b8239e'/>
    <qualified-type-def type-id='002ac4a6' const='yes' id='ea86de29'/>
    <pointer-type-def type-id='ea86de29' size-in-bits='64' id='354f7eb9'/>
    <pointer-type-def type-id='807612c3' size-in-bits='64' id='d42647d7'/>
    <pointer-type-def type-id='3d855e06' size-in-bits='64' id='8d6160a1'/>
    <pointer-type-def type-id='ea0489b7' size-in-bits='64' id='1aa4b142'/>
    <pointer-type-def type-id='83292bd6' size-in-bits='64' id='0c95642d'/>
    <pointer-type-def type-id='0c95642d' size-in-bits='64' id='d62c7705'/>
    <pointer-type-def type-id='6a8253fd' size-in-bits='64' id='dbf9b0dd'/>
    <pointer-type-def type-id='8ce0e829' size-in-bits='64' id='96840198'/>
    <pointer-type-def type-id='96840198' size-in-bits='64' id='a3ceab36'/>
    <pointer-type-def type-id='d196f8bf' size-in-bits='64' id='ec621c46'/>
    <pointer-type-def type-id='3306946d' size-in-bits='64' id='988bf48d'/>
    <pointer-type-def type-id='cc266657' size-in-bits='64' id='c269e3fa'/>
    <pointer-type-def type-id='c269e3fa' size-in-bits='64' id='dcb1a070'/>
    <pointer-type-def type-id='6e588a11' size-in-bits='64' id='07782e59'/>
    <pointer-type-def type-id='a54e1b53' size-in-bits='64' id='7b9db9c3'/>
    <pointer-type-def type-id='dfbdb3de' size-in-bits='64' id='5201f851'/>
    <pointer-type-def type-id='1ef90fe1' size-in-bits='64' id='2015d6ce'/>
    <pointer-type-def type-id='7d450b15' size-in-bits='64' id='de4afaf5'/>
    <pointer-type-def type-id='a9b21175' size-in-bits='64' id='ef437110'/>
    <pointer-type-def type-id='7249d255' size-in-bits='64' id='58cc3cac'/>
    <pointer-type-def type-id='0baad55e' size-in-bits='64' id='70219e73'/>
    <pointer-type-def type-id='e9141d01' size-in-bits='64' id='49e6bdcd'/>
    <pointer-type-def type-id='50a6d8ff' size-in-bits='64' id='7b3858b3'/>
    <pointer-type-def type-id='aef3c99d' size-in-bits='64' id='9dafe9b1'/>
    <pointer-type-def type-id='e60a05e2' size-in-bits='64' id='2d2f6fec'/>
    <pointer-type-def type-id='d5d48503' size-in-bits='64' id='658724b7'/>
    <pointer-type-def type-id='4832e5a8' size-in-bits='64' id='16226f42'/>
    <pointer-type-def type-id='3c1e21a1' size-in-bits='64' id='bb556685'/>
    <pointer-type-def type-id='bbac88a7' size-in-bits='64' id='2151f0fb'/>
    <pointer-type-def type-id='23a5c506' size-in-bits='64' id='d1de4160'/>
    <pointer-type-def type-id='a5a26b39' size-in-bits='64' id='0a1f6c55'/>
    <pointer-type-def type-id='e18fca23' size-in-bits='64' id='b5158417'/>
    <pointer-type-def type-id='50f88384' size-in-bits='64' id='8b2403c6'/>
    <pointer-type-def type-id='192f4d21' size-in-bits='64' id='d83aa0a5'/>
    <pointer-type-def type-id='6b0a7787' size-in-bits='64' id='b14963eb'/>
    <pointer-type-def type-id='2d88869d' size-in-bits='64' id='2dd0aa89'/>
    <pointer-type-def type-id='a37cc373' size-in-bits='64' id='238901ff'/>
    <pointer-type-def type-id='48e83a56' size-in-bits='64' id='d40535d8'/>
    <pointer-type-def type-id='3fd2b2e7' size-in-bits='64' id='26af5b3b'/>
    <pointer-type-def type-id='0f8caabe' size-in-bits='64' id='910692a8'/>
    <pointer-type-def type-id='aa9d0e5f' size-in-bits='64' id='1d9d1d6b'/>
    <pointer-type-def type-id='e7085e88' size-in-bits='64' id='c3a6b84a'/>
    <pointer-type-def type-id='bb9d6f01' size-in-bits='64' id='8589fadd'/>
    <pointer-type-def type-id='ba74e587' size-in-bits='64' id='6d3cd7eb'/>
    <pointer-type-def type-id='d5983da4' size-in-bits='64' id='99b1c916'/>
    <pointer-type-def type-id='f6850681' size-in-bits='64' id='fbe97875'/>
    <pointer-type-def type-id='795b1edb' size-in-bits='64' id='db5bb5cf'/>
    <pointer-type-def type-id='46c38050' size-in-bits='64' id='60ae0fc2'/>
    <pointer-type-def type-id='19dba373' size-in-bits='64' id='8638eae7'/>
    <pointer-type-def type-id='a9480ff5' size-in-bits='64' id='d6270651'/>
    <pointer-type-def type-id='ea35e003' size-in-bits='64' id='ea4446af'/>
    <pointer-type-def type-id='2ba585ad' size-in-bits='64' id='217f6131'/>
    <pointer-type-def type-id='445cc505' size-in-bits='64' id='99e29ef1'/>
    <pointer-type-def type-id='abb1d3c1' size-in-bits='64' id='8ea1c1a5'/>
    <pointer-type-def type-id='97df6df0' size-in-bits='64' id='c9ff7e8a'/>
    <pointer-type-def type-id='07e4aa39' size-in-bits='64' id='1f44c3a1'/>
    <pointer-type-def type-id='a42ed251' size-in-bits='64' id='1129f4c0'/>
    <pointer-type-def type-id='d8182620' size-in-bits='64' id='ac4c99b6'/>
    <pointer-type-def type-id='7864ee5b' size-in-bits='64' id='5f7b4b2c'/>
    <pointer-type-def type-id='ad2513fb' size-in-bits='64' id='34f77a00'/>
    <pointer-type-def type-id='646200ee' size-in-bits='64' id='9d2ecbd8'/>
    <pointer-type-def type-id='332c2062' size-in-bits='64' id='3d38923c'/>
    <pointer-type-def type-id='248d716f' size-in-bits='64' id='37cfbf43'/>
    <pointer-type-def type-id='80fb3d46' size-in-bits='64' id='a5794678'/>
    <pointer-type-def type-id='34f77a00' size-in-bits='64' id='8b95501e'/>
    <pointer-type-def type-id='23e46473' size-in-bits='64' id='85fe1373'/>
    <pointer-type-def type-id='292dc143' size-in-bits='64' id='f9d76bc3'/>
    <pointer-type-def type-id='e30c9976' size-in-bits='64' id='2d9cb4f9'/>
    <pointer-type-def type-id='b3241a9a' size-in-bits='64' id='e00b3898'/>
    <pointer-type-def type-id='2539693f' size-in-bits='64' id='9ed76aa4'/>
    <pointer-type-def type-id='39d6a349' size-in-bits='64' id='3fb5e091'/>
    <pointer-type-def type-id='85acfcac' size-in-bits='64' id='cf596ffa'/>
    <pointer-type-def type-id='3833709d' size-in-bits='64' id='cf596ffb'/>
    <pointer-type-def type-id='32f43f22' size-in-bits='64' id='e7b9f830'/>
    <pointer-type-def type-id='4738f91d' size-in-bits='64' id='fd4f56bd'/>
    <pointer-type-def type-id='73d6c0f0' size-in-bits='64' id='7a507349'/>
    <pointer-type-def type-id='b804e911' size-in-bits='64' id='59895180'/>
    <pointer-type-def type-id='87e024c5' size-in-bits='64' id='2fe860d2'/>
    <pointer-type-def type-id='c2501c81' size-in-bits='64' id='93fd0350'/>
    <pointer-type-def type-id='bdc26f7f' size-in-bits='64' id='c3edece2'/>
    <pointer-type-def type-id='762ff778' size-in-bits='64' id='b95cfd0a'/>
    <pointer-type-def type-id='c3edece2' size-in-bits='64' id='378bbed8'/>
    <pointer-type-def type-id='7fa4423b' size-in-bits='64' id='ee889b4b'/>
    <pointer-type-def type-id='47487e93' size-in-bits='64' id='c580e49a'/>
    <pointer-type-def type-id='6ed93b3b' size-in-bits='64' id='13d98aec'/>
    <pointer-type-def type-id='d6e9bad4' size-in-bits='64' id='5c41ee42'/>
    <pointer-type-def type-id='d4a4ceac' size-in-bits='64' id='355c9347'/>
    <pointer-type-def type-id='30000baa' size-in-bits='64' id='a89d3548'/>
    <pointer-type-def type-id='a0e98d18' size-in-bits='64' id='80540877'/>
    <pointer-type-def type-id='aa01269c' size-in-bits='64' id='effcc70d'/>
    <pointer-type-def type-id='effcc70d' size-in-bits='64' id='f1ed8265'/>
    <pointer-type-def type-id='aa809a18' size-in-bits='64' id='7fd942ee'/>
    <pointer-type-def type-id='6d9f23f4' size-in-bits='64' id='7b277c42'/>
    <pointer-type-def type-id='ec31dcfb' size-in-bits='64' id='a8b8a544'/>
    <pointer-type-def type-id='811252e3' size-in-bits='64' id='d9b0a4fc'/>
    <pointer-type-def type-id='c1597bd4' size-in-bits='64' id='2c00d682'/>
    <pointer-type-def type-id='03dbd46a' size-in-bits='64' id='7ccde73f'/>
    <pointer-type-def type-id='6dd18110' size-in-bits='64' id='cae5bd66'/>
    <pointer-type-def type-id='980ca3ae' size-in-bits='64' id='cfcc40b4'/>
    <pointer-type-def type-id='5977b859' size-in-bits='64' id='6c9ccffa'/>
    <pointer-type-def type-id='a8fbd91a' size-in-bits='64' id='8686c1ad'/>
    <pointer-type-def type-id='8686c1ad' size-in-bits='64' id='4d22a785'/>
    <pointer-type-def type-id='a99d7a5a' size-in-bits='64' id='4b099491'/>
    <pointer-type-def type-id='83f5a53f' size-in-bits='64' id='afcc7107'/>
    <pointer-type-def type-id='06f2de92' size-in-bits='64' id='afcc7108'/>
    <pointer-type-def type-id='cf50370f' size-in-bits='64' id='57261b27'/>
    <pointer-type-def type-id='58703ae4' size-in-bits='64' id='0afb0a9f'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='9b51e82e' size-in-bits='64' id='0e60ce80'/>
    <pointer-type-def type-id='03635b98' size-in-bits='64' id='d6ca3832'/>
    <pointer-type-def type-id='88434e2c' size-in-bits='64' id='4acb9df6'/>
    <pointer-type-def type-id='1a0d8e24' size-in-bits='64' id='47ad3a46'/>
    <pointer-type-def type-id='43e1572c' size-in-bits='64' id='8f3898a6'/>
    <pointer-type-def type-id='aa824af9' size-in-bits='64' id='dd0875e5'/>
    <pointer-type-def type-id='589a4501' size-in-bits='64' id='7ae9ef85'/>
    <pointer-type-def type-id='1ac3cdf2' size-in-bits='64' id='38cd202c'/>
    <pointer-type-def type-id='6f7f7a9b' size-in-bits='64' id='14171db7'/>
    <pointer-type-def type-id='c473343f' size-in-bits='64' id='8c0eee83'/>
    <pointer-type-def type-id='3d773314' size-in-bits='64' id='63df5686'/>
    <pointer-type-def type-id='bba1cfb5' size-in-bits='64' id='d46c73d9'/>
    <pointer-type-def type-id='dcdc577e' size-in-bits='64' id='8dbb7d28'/>
    <pointer-type-def type-id='fee4c24a' size-in-bits='64' id='d1f134f4'/>
    <pointer-type-def type-id='0b544ce6' size-in-bits='64' id='bf043908'/>
    <pointer-type-def type-id='b69b8ca6' size-in-bits='64' id='0e161ab8'/>
    <pointer-type-def type-id='c5d876bc' size-in-bits='64' id='21403eb6'/>
    <pointer-type-def type-id='829222b0' size-in-bits='64' id='dea45462'/>
    <pointer-type-def type-id='3ec54e6e' size-in-bits='64' id='6203ce68'/>
    <pointer-type-def type-id='c9314bb1' size-in-bits='64' id='05ca3635'/>
    <pointer-type-def type-id='8f44ee44' size-in-bits='64' id='74ace0ce'/>
    <pointer-type-def type-id='1f0a2fdf' size-in-bits='64' id='419de473'/>
    <pointer-type-def type-id='52ef9ee3' size-in-bits='64' id='56b43ce7'/>
    <pointer-type-def type-id='b2b62913' size-in-bits='64' id='de83cbc7'/>
    <pointer-type-def type-id='f468b5bb' size-in-bits='64' id='cea0a9bf'/>
    <pointer-type-def type-id='5d0be438' size-in-bits='64' id='ae032212'/>
    <pointer-type-def type-id='b9b950b3' size-in-bits='64' id='f8b94a7f'/>
    <pointer-type-def type-id='65d71341' size-in-bits='64' id='31d26c9d'/>
    <pointer-type-def type-id='ee076206' size-in-bits='64' id='953b12f8'/>
    <pointer-type-def type-id='6747c7e5' size-in-bits='64' id='d1700021'/>
    <pointer-type-def type-id='527ccd5e' size-in-bits='64' id='dcc16488'/>
    <pointer-type-def type-id='a55b591d' size-in-bits='64' id='2ceb1d41'/>
    <pointer-type-def type-id='1ede7474' size-in-bits='64' id='cf8992b6'/>
    <pointer-type-def type-id='08604ce5' size-in-bits='64' id='f8195341'/>
    <pointer-type-def type-id='2d99ef60' size-in-bits='64' id='2ce5419a'/>
    <pointer-type-def type-id='9d9ec5f9' size-in-bits='64' id='bc55b5e5'/>
    <pointer-type-def type-id='cb2998c6' size-in-bits='64' id='df582908'/>
    <pointer-type-def type-id='7ef87bbb' size-in-bits='64' id='7b5ffd4f'/>
    <pointer-type-def type-id='41686607' size-in-bits='64' id='810bcaf3'/>
    <pointer-type-def type-id='53afcefb' size-in-bits='64' id='c2b55e47'/>
    <pointer-type-def type-id='8eec0e5a' size-in-bits='64' id='c0e27704'/>
    <pointer-type-def type-id='efbd9dfe' size-in-bits='64' id='29c5d4f8'/>
    <pointer-type-def type-id='fda39aa9' size-in-bits='64' id='8102f025'/>
    <pointer-type-def type-id='b814f8db' size-in-bits='64' id='6159ca6f'/>
    <pointer-type-def type-id='d0e9dff9' size-in-bits='64' id='422f403d'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='dc6007a8' size-in-bits='64' id='117172ba'/>
    <pointer-type-def type-id='1bcf8d06' size-in-bits='64' id='2b134be0'/>
    <pointer-type-def type-id='c3eb06a0' size-in-bits='64' id='134deb8a'/>
    <pointer-type-def type-id='45c31baf' size-in-bits='64' id='bf33df83'/>
    <class-decl name='nk_card' is-struct='yes' visibility='default' is-declaration-only='yes' id='7ca996bd'/>
    <class-decl name='nk_checks' is-struct='yes' visibility='default' is-declaration-only='yes' id='3929888a'/>
    <class-decl name='nk_client' is-struct='yes' visibility='default' is-declaration-only='yes' id='7de3a7ec'/>
    <class-decl name='nk_error' is-struct='yes' visibility='default' is-declaration-only='yes' id='952c5b93'/>
    <class-decl name='nk_job' is-struct='yes' visibility='default' is-declaration-only='yes' id='8eaa4d42'/>
    <class-decl name='nk_op' is-struct='yes' visibility='default' is-declaration-only='yes' id='54e29254'/>
    <class-decl name='nk_receipt' is-struct='yes' visibility='default' is-declaration-only='yes' id='9f7dae1d'/>
    <class-decl name='nk_s3_keys' is-struct='yes' visibility='default' is-declaration-only='yes' id='d1424866'/>
    <class-decl name='nk_status' is-struct='yes' visibility='default' is-declaration-only='yes' id='a9e1ea3d'/>
    <type-decl name='variadic parameter type' id='2c1145c5'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='function_nk_abandon_NK_0_1' type-id='8c0eee83' mangled-name='function_nk_abandon_NK_0_1' visibility='default' elf-symbol-id='function_nk_abandon_NK_0_1'/>
    <var-decl name='function_nk_abort_NK_0_2' type-id='0a1f6c55' mangled-name='function_nk_abort_NK_0_2' visibility='default' elf-symbol-id='function_nk_abort_NK_0_2'/>
    <var-decl name='function_nk_abort_start_NK_0_2' type-id='d1de4160' mangled-name='function_nk_abort_start_NK_0_2' visibility='default' elf-symbol-id='function_nk_abort_start_NK_0_2'/>
    <var-decl name='function_nk_action_name_NK_0_1' type-id='b220728e' mangled-name='function_nk_action_name_NK_0_1' visibility='default' elf-symbol-id='function_nk_action_name_NK_0_1'/>
    <var-decl name='function_nk_branch_value_NK_0_1' type-id='2b134be0' mangled-name='function_nk_branch_value_NK_0_1' visibility='default' elf-symbol-id='function_nk_branch_value_NK_0_1'/>
    <var-decl name='function_nk_cancel_NK_0_1' type-id='f8195341' mangled-name='function_nk_cancel_NK_0_1' visibility='default' elf-symbol-id='function_nk_cancel_NK_0_1'/>
    <var-decl name='function_nk_cancelled_NK_0_1' type-id='0b5d8a54' mangled-name='function_nk_cancelled_NK_0_1' visibility='default' elf-symbol-id='function_nk_cancelled_NK_0_1'/>
    <var-decl name='function_nk_card_free_NK_0_1' type-id='dcc16488' mangled-name='function_nk_card_free_NK_0_1' visibility='default' elf-symbol-id='function_nk_card_free_NK_0_1'/>
    <var-decl name='function_nk_card_json_NK_0_1' type-id='e9445f98' mangled-name='function_nk_card_json_NK_0_1' visibility='default' elf-symbol-id='function_nk_card_json_NK_0_1'/>
    <var-decl name='function_nk_catch_NK_0_1' type-id='bc55b5e5' mangled-name='function_nk_catch_NK_0_1' visibility='default' elf-symbol-id='function_nk_catch_NK_0_1'/>
    <var-decl name='function_nk_checks_at_NK_0_1' type-id='6f59ead3' mangled-name='function_nk_checks_at_NK_0_1' visibility='default' elf-symbol-id='function_nk_checks_at_NK_0_1'/>
    <var-decl name='function_nk_checks_free_NK_0_1' type-id='2ceb1d41' mangled-name='function_nk_checks_free_NK_0_1' visibility='default' elf-symbol-id='function_nk_checks_free_NK_0_1'/>
    <var-decl name='function_nk_checks_passed_NK_0_1' type-id='78b4c456' mangled-name='function_nk_checks_passed_NK_0_1' visibility='default' elf-symbol-id='function_nk_checks_passed_NK_0_1'/>
    <var-decl name='function_nk_client_close_NK_0_1' type-id='7b3858b3' mangled-name='function_nk_client_close_NK_0_1' visibility='default' elf-symbol-id='function_nk_client_close_NK_0_1'/>
    <var-decl name='function_nk_client_fd_NK_0_1' type-id='d42647d7' mangled-name='function_nk_client_fd_NK_0_1' visibility='default' elf-symbol-id='function_nk_client_fd_NK_0_1'/>
    <var-decl name='function_nk_client_metrics_NK_0_1' type-id='d1700021' mangled-name='function_nk_client_metrics_NK_0_1' visibility='default' elf-symbol-id='function_nk_client_metrics_NK_0_1'/>
    <var-decl name='function_nk_client_next_NK_0_1' type-id='b95cfd0a' mangled-name='function_nk_client_next_NK_0_1' visibility='default' elf-symbol-id='function_nk_client_next_NK_0_1'/>
    <var-decl name='function_nk_client_open_NK_0_1' type-id='9dafe9b1' mangled-name='function_nk_client_open_NK_0_1' visibility='default' elf-symbol-id='function_nk_client_open_NK_0_1'/>
    <var-decl name='function_nk_client_start_NK_0_1' type-id='99b1c916' mangled-name='function_nk_client_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_client_start_NK_0_1'/>
    <var-decl name='function_nk_close_NK_0_1' type-id='d1f134f4' mangled-name='function_nk_close_NK_0_1' visibility='default' elf-symbol-id='function_nk_close_NK_0_1'/>
    <var-decl name='function_nk_commit_NK_0_2' type-id='bb556685' mangled-name='function_nk_commit_NK_0_2' visibility='default' elf-symbol-id='function_nk_commit_NK_0_2'/>
    <var-decl name='function_nk_commit_start_NK_0_2' type-id='16226f42' mangled-name='function_nk_commit_start_NK_0_2' visibility='default' elf-symbol-id='function_nk_commit_start_NK_0_2'/>
    <var-decl name='function_nk_contract_NK_0_1' type-id='49e6bdcd' mangled-name='function_nk_contract_NK_0_1' visibility='default' elf-symbol-id='function_nk_contract_NK_0_1'/>
    <var-decl name='function_nk_contract_operation_NK_0_1' type-id='8f576f9b' mangled-name='function_nk_contract_operation_NK_0_1' visibility='default' elf-symbol-id='function_nk_contract_operation_NK_0_1'/>
    <var-decl name='function_nk_deed_name_NK_0_1' type-id='e4c3d36e' mangled-name='function_nk_deed_name_NK_0_1' visibility='default' elf-symbol-id='function_nk_deed_name_NK_0_1'/>
    <var-decl name='function_nk_descriptor_NK_0_1' type-id='6203ce68' mangled-name='function_nk_descriptor_NK_0_1' visibility='default' elf-symbol-id='function_nk_descriptor_NK_0_1'/>
    <var-decl name='function_nk_disown_NK_0_1' type-id='39e2b9d7' mangled-name='function_nk_disown_NK_0_1' visibility='default' elf-symbol-id='function_nk_disown_NK_0_1'/>
    <var-decl name='function_nk_doctor_NK_0_1' type-id='2dd0aa89' mangled-name='function_nk_doctor_NK_0_1' visibility='default' elf-symbol-id='function_nk_doctor_NK_0_1'/>
    <var-decl name='function_nk_doctor_start_NK_0_1' type-id='238901ff' mangled-name='function_nk_doctor_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_doctor_start_NK_0_1'/>
    <var-decl name='function_nk_done_NK_0_1' type-id='8f3898a6' mangled-name='function_nk_done_NK_0_1' visibility='default' elf-symbol-id='function_nk_done_NK_0_1'/>
    <var-decl name='function_nk_error_action_NK_0_1' type-id='4acb9df6' mangled-name='function_nk_error_action_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_action_NK_0_1'/>
    <var-decl name='function_nk_error_attempts_NK_0_1' type-id='31d26c9d' mangled-name='function_nk_error_attempts_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_attempts_NK_0_1'/>
    <var-decl name='function_nk_error_code_NK_0_2' type-id='bf043908' mangled-name='function_nk_error_code_NK_0_2' visibility='default' elf-symbol-id='function_nk_error_code_NK_0_2'/>
    <var-decl name='function_nk_error_free_NK_0_1' type-id='cf8992b6' mangled-name='function_nk_error_free_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_free_NK_0_1'/>
    <var-decl name='function_nk_error_kind_NK_0_1' type-id='47ad3a46' mangled-name='function_nk_error_kind_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_kind_NK_0_1'/>
    <var-decl name='function_nk_error_message_NK_0_1' type-id='895eece6' mangled-name='function_nk_error_message_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_message_NK_0_1'/>
    <var-decl name='function_nk_error_phase_NK_0_1' type-id='895eece6' mangled-name='function_nk_error_phase_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_phase_NK_0_1'/>
    <var-decl name='function_nk_error_reason_NK_0_1' type-id='895eece6' mangled-name='function_nk_error_reason_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_reason_NK_0_1'/>
    <var-decl name='function_nk_error_receipt_NK_0_1' type-id='99a625f2' mangled-name='function_nk_error_receipt_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_receipt_NK_0_1'/>
    <var-decl name='function_nk_error_request_id_NK_0_1' type-id='895eece6' mangled-name='function_nk_error_request_id_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_request_id_NK_0_1'/>
    <var-decl name='function_nk_error_secondary_NK_0_1' type-id='7dbfa09c' mangled-name='function_nk_error_secondary_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_secondary_NK_0_1'/>
    <var-decl name='function_nk_error_settles_at_NK_0_2' type-id='895eece6' mangled-name='function_nk_error_settles_at_NK_0_2' visibility='default' elf-symbol-id='function_nk_error_settles_at_NK_0_2'/>
    <var-decl name='function_nk_error_source_consumed_NK_0_1' type-id='9e907ea7' mangled-name='function_nk_error_source_consumed_NK_0_1' visibility='default' elf-symbol-id='function_nk_error_source_consumed_NK_0_1'/>
    <var-decl name='function_nk_fail_NK_0_1' type-id='38cd202c' mangled-name='function_nk_fail_NK_0_1' visibility='default' elf-symbol-id='function_nk_fail_NK_0_1'/>
    <var-decl name='function_nk_file_NK_0_1' type-id='0e161ab8' mangled-name='function_nk_file_NK_0_1' visibility='default' elf-symbol-id='function_nk_file_NK_0_1'/>
    <var-decl name='function_nk_forget_NK_0_2' type-id='2151f0fb' mangled-name='function_nk_forget_NK_0_2' visibility='default' elf-symbol-id='function_nk_forget_NK_0_2'/>
    <var-decl name='function_nk_forget_start_NK_0_2' type-id='d1de4160' mangled-name='function_nk_forget_start_NK_0_2' visibility='default' elf-symbol-id='function_nk_forget_start_NK_0_2'/>
    <var-decl name='function_nk_get_NK_0_2' type-id='658724b7' mangled-name='function_nk_get_NK_0_2' visibility='default' elf-symbol-id='function_nk_get_NK_0_2'/>
    <var-decl name='function_nk_get_start_NK_0_2' type-id='2d2f6fec' mangled-name='function_nk_get_start_NK_0_2' visibility='default' elf-symbol-id='function_nk_get_start_NK_0_2'/>
    <var-decl name='function_nk_grade_name_NK_0_1' type-id='9edf33a5' mangled-name='function_nk_grade_name_NK_0_1' visibility='default' elf-symbol-id='function_nk_grade_name_NK_0_1'/>
    <var-decl name='function_nk_job_copy_NK_0_1' type-id='a5794678' mangled-name='function_nk_job_copy_NK_0_1' visibility='default' elf-symbol-id='function_nk_job_copy_NK_0_1'/>
    <var-decl name='function_nk_job_error_NK_0_1' type-id='c9ff7e8a' mangled-name='function_nk_job_error_NK_0_1' visibility='default' elf-symbol-id='function_nk_job_error_NK_0_1'/>
    <var-decl name='function_nk_job_new_NK_0_1' type-id='37cfbf43' mangled-name='function_nk_job_new_NK_0_1' visibility='default' elf-symbol-id='function_nk_job_new_NK_0_1'/>
    <var-decl name='function_nk_join_NK_0_1' type-id='8c0eee83' mangled-name='function_nk_join_NK_0_1' visibility='default' elf-symbol-id='function_nk_join_NK_0_1'/>
    <var-decl name='function_nk_kind_name_NK_0_1' type-id='4f3a13e6' mangled-name='function_nk_kind_name_NK_0_1' visibility='default' elf-symbol-id='function_nk_kind_name_NK_0_1'/>
    <var-decl name='function_nk_list_NK_0_1' type-id='26af5b3b' mangled-name='function_nk_list_NK_0_1' visibility='default' elf-symbol-id='function_nk_list_NK_0_1'/>
    <var-decl name='function_nk_list_start_NK_0_1' type-id='d40535d8' mangled-name='function_nk_list_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_list_start_NK_0_1'/>
    <var-decl name='function_nk_mark_directory_NK_0_2' type-id='2151f0fb' mangled-name='function_nk_mark_directory_NK_0_2' visibility='default' elf-symbol-id='function_nk_mark_directory_NK_0_2'/>
    <var-decl name='function_nk_mark_directory_start_NK_0_2' type-id='d1de4160' mangled-name='function_nk_mark_directory_start_NK_0_2' visibility='default' elf-symbol-id='function_nk_mark_directory_start_NK_0_2'/>
    <var-decl name='function_nk_memory_NK_0_1' type-id='56b43ce7' mangled-name='function_nk_memory_NK_0_1' visibility='default' elf-symbol-id='function_nk_memory_NK_0_1'/>
    <var-decl name='function_nk_metrics_prometheus_NK_0_1' type-id='ae032212' mangled-name='function_nk_metrics_prometheus_NK_0_1' visibility='default' elf-symbol-id='function_nk_metrics_prometheus_NK_0_1'/>
    <var-decl name='function_nk_on_value_NK_0_1' type-id='7b5ffd4f' mangled-name='function_nk_on_value_NK_0_1' visibility='default' elf-symbol-id='function_nk_on_value_NK_0_1'/>
    <var-decl name='function_nk_op_cancel_NK_0_1' type-id='810bcaf3' mangled-name='function_nk_op_cancel_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_cancel_NK_0_1'/>
    <var-decl name='function_nk_op_checks_NK_0_1' type-id='60ae0fc2' mangled-name='function_nk_op_checks_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_checks_NK_0_1'/>
    <var-decl name='function_nk_op_commit_NK_0_1' type-id='db5bb5cf' mangled-name='function_nk_op_commit_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_commit_NK_0_1'/>
    <var-decl name='function_nk_op_finish_NK_0_2' type-id='db5bb5cf' mangled-name='function_nk_op_finish_NK_0_2' visibility='default' elf-symbol-id='function_nk_op_finish_NK_0_2'/>
    <var-decl name='function_nk_op_job_NK_0_1' type-id='3d38923c' mangled-name='function_nk_op_job_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_job_NK_0_1'/>
    <var-decl name='function_nk_op_release_NK_0_1' type-id='810bcaf3' mangled-name='function_nk_op_release_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_release_NK_0_1'/>
    <var-decl name='function_nk_op_result_NK_0_1' type-id='8638eae7' mangled-name='function_nk_op_result_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_result_NK_0_1'/>
    <var-decl name='function_nk_op_staged_NK_0_1' type-id='e49fb3e9' mangled-name='function_nk_op_staged_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_staged_NK_0_1'/>
    <var-decl name='function_nk_op_staged_digest_NK_0_2' type-id='3c50ccca' mangled-name='function_nk_op_staged_digest_NK_0_2' visibility='default' elf-symbol-id='function_nk_op_staged_digest_NK_0_2'/>
    <var-decl name='function_nk_op_staged_size_NK_0_2' type-id='d6ca3832' mangled-name='function_nk_op_staged_size_NK_0_2' visibility='default' elf-symbol-id='function_nk_op_staged_size_NK_0_2'/>
    <var-decl name='function_nk_op_status_NK_0_1' type-id='d6270651' mangled-name='function_nk_op_status_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_status_NK_0_1'/>
    <var-decl name='function_nk_op_tally_NK_0_1' type-id='ea4446af' mangled-name='function_nk_op_tally_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_tally_NK_0_1'/>
    <var-decl name='function_nk_op_user_data_NK_0_1' type-id='134deb8a' mangled-name='function_nk_op_user_data_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_user_data_NK_0_1'/>
    <var-decl name='function_nk_op_value_NK_0_1' type-id='bf33df83' mangled-name='function_nk_op_value_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_value_NK_0_1'/>
    <var-decl name='function_nk_op_wait_NK_0_1' type-id='dca0adb0' mangled-name='function_nk_op_wait_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_wait_NK_0_1'/>
    <var-decl name='function_nk_op_wait_cleanup_NK_0_1' type-id='dca0adb0' mangled-name='function_nk_op_wait_cleanup_NK_0_1' visibility='default' elf-symbol-id='function_nk_op_wait_cleanup_NK_0_1'/>
    <var-decl name='function_nk_op_write_NK_0_2' type-id='99e29ef1' mangled-name='function_nk_op_write_NK_0_2' visibility='default' elf-symbol-id='function_nk_op_write_NK_0_2'/>
    <var-decl name='function_nk_op_write_all_NK_0_2' type-id='217f6131' mangled-name='function_nk_op_write_all_NK_0_2' visibility='default' elf-symbol-id='function_nk_op_write_all_NK_0_2'/>
    <var-decl name='function_nk_panic_NK_0_1' type-id='dd0875e5' mangled-name='function_nk_panic_NK_0_1' visibility='default' elf-symbol-id='function_nk_panic_NK_0_1'/>
    <var-decl name='function_nk_put_NK_0_1' type-id='8589fadd' mangled-name='function_nk_put_NK_0_1' visibility='default' elf-symbol-id='function_nk_put_NK_0_1'/>
    <var-decl name='function_nk_put_start_NK_0_1' type-id='c3a6b84a' mangled-name='function_nk_put_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_put_start_NK_0_1'/>
    <var-decl name='function_nk_reader_NK_0_1' type-id='05ca3635' mangled-name='function_nk_reader_NK_0_1' visibility='default' elf-symbol-id='function_nk_reader_NK_0_1'/>
    <var-decl name='function_nk_reap_NK_0_1' type-id='1d9d1d6b' mangled-name='function_nk_reap_NK_0_1' visibility='default' elf-symbol-id='function_nk_reap_NK_0_1'/>
    <var-decl name='function_nk_reap_start_NK_0_1' type-id='910692a8' mangled-name='function_nk_reap_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_reap_start_NK_0_1'/>
    <var-decl name='function_nk_receipt_committed_at_NK_0_1' type-id='04bf09f4' mangled-name='function_nk_receipt_committed_at_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_committed_at_NK_0_1'/>
    <var-decl name='function_nk_receipt_digest_NK_0_1' type-id='04bf09f4' mangled-name='function_nk_receipt_digest_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_digest_NK_0_1'/>
    <var-decl name='function_nk_receipt_etag_NK_0_1' type-id='04bf09f4' mangled-name='function_nk_receipt_etag_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_etag_NK_0_1'/>
    <var-decl name='function_nk_receipt_free_NK_0_1' type-id='c0e27704' mangled-name='function_nk_receipt_free_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_free_NK_0_1'/>
    <var-decl name='function_nk_receipt_key_NK_0_1' type-id='04bf09f4' mangled-name='function_nk_receipt_key_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_key_NK_0_1'/>
    <var-decl name='function_nk_receipt_members_NK_0_2' type-id='f8b94a7f' mangled-name='function_nk_receipt_members_NK_0_2' visibility='default' elf-symbol-id='function_nk_receipt_members_NK_0_2'/>
    <var-decl name='function_nk_receipt_name_NK_0_1' type-id='04bf09f4' mangled-name='function_nk_receipt_name_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_name_NK_0_1'/>
    <var-decl name='function_nk_receipt_part_size_NK_0_1' type-id='f8b94a7f' mangled-name='function_nk_receipt_part_size_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_part_size_NK_0_1'/>
    <var-decl name='function_nk_receipt_replayed_NK_0_1' type-id='8f785089' mangled-name='function_nk_receipt_replayed_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_replayed_NK_0_1'/>
    <var-decl name='function_nk_receipt_size_NK_0_1' type-id='f8b94a7f' mangled-name='function_nk_receipt_size_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_size_NK_0_1'/>
    <var-decl name='function_nk_receipt_version_id_NK_0_1' type-id='04bf09f4' mangled-name='function_nk_receipt_version_id_NK_0_1' visibility='default' elf-symbol-id='function_nk_receipt_version_id_NK_0_1'/>
    <var-decl name='function_nk_reconcile_NK_0_1' type-id='8b2403c6' mangled-name='function_nk_reconcile_NK_0_1' visibility='default' elf-symbol-id='function_nk_reconcile_NK_0_1'/>
    <var-decl name='function_nk_reconcile_start_NK_0_1' type-id='b5158417' mangled-name='function_nk_reconcile_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_reconcile_start_NK_0_1'/>
    <var-decl name='function_nk_register_NK_0_1' type-id='cea0a9bf' mangled-name='function_nk_register_NK_0_1' visibility='default' elf-symbol-id='function_nk_register_NK_0_1'/>
    <var-decl name='function_nk_reserve_NK_0_1' type-id='5c7f5bdb' mangled-name='function_nk_reserve_NK_0_1' visibility='default' elf-symbol-id='function_nk_reserve_NK_0_1'/>
    <var-decl name='function_nk_return_NK_0_1' type-id='8dbb7d28' mangled-name='function_nk_return_NK_0_1' visibility='default' elf-symbol-id='function_nk_return_NK_0_1'/>
    <var-decl name='function_nk_run_NK_0_1' type-id='8c0eee83' mangled-name='function_nk_run_NK_0_1' visibility='default' elf-symbol-id='function_nk_run_NK_0_1'/>
    <var-decl name='function_nk_run_all_NK_0_1' type-id='14171db7' mangled-name='function_nk_run_all_NK_0_1' visibility='default' elf-symbol-id='function_nk_run_all_NK_0_1'/>
    <var-decl name='function_nk_s3_keys_set_NK_0_1' type-id='8ea1c1a5' mangled-name='function_nk_s3_keys_set_NK_0_1' visibility='default' elf-symbol-id='function_nk_s3_keys_set_NK_0_1'/>
    <var-decl name='function_nk_set_NK_0_2' type-id='21403eb6' mangled-name='function_nk_set_NK_0_2' visibility='default' elf-symbol-id='function_nk_set_NK_0_2'/>
    <var-decl name='function_nk_set_panic_hook_NK_0_1' type-id='c2b55e47' mangled-name='function_nk_set_panic_hook_NK_0_1' visibility='default' elf-symbol-id='function_nk_set_panic_hook_NK_0_1'/>
    <var-decl name='function_nk_shield_NK_0_1' type-id='f8195341' mangled-name='function_nk_shield_NK_0_1' visibility='default' elf-symbol-id='function_nk_shield_NK_0_1'/>
    <var-decl name='function_nk_sized_NK_0_2' type-id='74ace0ce' mangled-name='function_nk_sized_NK_0_2' visibility='default' elf-symbol-id='function_nk_sized_NK_0_2'/>
    <var-decl name='function_nk_sleep_NK_0_1' type-id='d46c73d9' mangled-name='function_nk_sleep_NK_0_1' visibility='default' elf-symbol-id='function_nk_sleep_NK_0_1'/>
    <var-decl name='function_nk_spawn_NK_0_1' type-id='2ce5419a' mangled-name='function_nk_spawn_NK_0_1' visibility='default' elf-symbol-id='function_nk_spawn_NK_0_1'/>
    <var-decl name='function_nk_stage_NK_0_2' type-id='6d3cd7eb' mangled-name='function_nk_stage_NK_0_2' visibility='default' elf-symbol-id='function_nk_stage_NK_0_2'/>
    <var-decl name='function_nk_stage_start_NK_0_2' type-id='c3a6b84a' mangled-name='function_nk_stage_start_NK_0_2' visibility='default' elf-symbol-id='function_nk_stage_start_NK_0_2'/>
    <var-decl name='function_nk_state_name_NK_0_1' type-id='4ecf831f' mangled-name='function_nk_state_name_NK_0_1' visibility='default' elf-symbol-id='function_nk_state_name_NK_0_1'/>
    <var-decl name='function_nk_status_digest_NK_0_2' type-id='cd45d748' mangled-name='function_nk_status_digest_NK_0_2' visibility='default' elf-symbol-id='function_nk_status_digest_NK_0_2'/>
    <var-decl name='function_nk_status_free_NK_0_1' type-id='29c5d4f8' mangled-name='function_nk_status_free_NK_0_1' visibility='default' elf-symbol-id='function_nk_status_free_NK_0_1'/>
    <var-decl name='function_nk_status_key_NK_0_1' type-id='cd45d748' mangled-name='function_nk_status_key_NK_0_1' visibility='default' elf-symbol-id='function_nk_status_key_NK_0_1'/>
    <var-decl name='function_nk_status_name_NK_0_1' type-id='cd45d748' mangled-name='function_nk_status_name_NK_0_1' visibility='default' elf-symbol-id='function_nk_status_name_NK_0_1'/>
    <var-decl name='function_nk_status_receipt_NK_0_1' type-id='4ae6fb54' mangled-name='function_nk_status_receipt_NK_0_1' visibility='default' elf-symbol-id='function_nk_status_receipt_NK_0_1'/>
    <var-decl name='function_nk_status_size_NK_0_1' type-id='0e60ce80' mangled-name='function_nk_status_size_NK_0_1' visibility='default' elf-symbol-id='function_nk_status_size_NK_0_1'/>
    <var-decl name='function_nk_status_staged_NK_0_2' type-id='ecebc40b' mangled-name='function_nk_status_staged_NK_0_2' visibility='default' elf-symbol-id='function_nk_status_staged_NK_0_2'/>
    <var-decl name='function_nk_status_state_NK_0_1' type-id='de83cbc7' mangled-name='function_nk_status_state_NK_0_1' visibility='default' elf-symbol-id='function_nk_status_state_NK_0_1'/>
    <var-decl name='function_nk_status_updated_at_NK_0_1' type-id='cd45d748' mangled-name='function_nk_status_updated_at_NK_0_1' visibility='default' elf-symbol-id='function_nk_status_updated_at_NK_0_1'/>
    <var-decl name='function_nk_stopping_NK_0_1' type-id='0b5d8a54' mangled-name='function_nk_stopping_NK_0_1' visibility='default' elf-symbol-id='function_nk_stopping_NK_0_1'/>
    <var-decl name='function_nk_stream_NK_0_1' type-id='dea45462' mangled-name='function_nk_stream_NK_0_1' visibility='default' elf-symbol-id='function_nk_stream_NK_0_1'/>
    <var-decl name='function_nk_take_error_NK_0_1' type-id='fbe97875' mangled-name='function_nk_take_error_NK_0_1' visibility='default' elf-symbol-id='function_nk_take_error_NK_0_1'/>
    <var-decl name='function_nk_uncancellable_NK_0_1' type-id='9d2ecbd8' mangled-name='function_nk_uncancellable_NK_0_1' visibility='default' elf-symbol-id='function_nk_uncancellable_NK_0_1'/>
    <var-decl name='function_nk_unregister_NK_0_1' type-id='7c4f29a9' mangled-name='function_nk_unregister_NK_0_1' visibility='default' elf-symbol-id='function_nk_unregister_NK_0_1'/>
    <var-decl name='function_nk_unshield_NK_0_1' type-id='f8195341' mangled-name='function_nk_unshield_NK_0_1' visibility='default' elf-symbol-id='function_nk_unshield_NK_0_1'/>
    <var-decl name='function_nk_upload_NK_0_1' type-id='8589fadd' mangled-name='function_nk_upload_NK_0_1' visibility='default' elf-symbol-id='function_nk_upload_NK_0_1'/>
    <var-decl name='function_nk_upload_stage_NK_0_1' type-id='c3a6b84a' mangled-name='function_nk_upload_stage_NK_0_1' visibility='default' elf-symbol-id='function_nk_upload_stage_NK_0_1'/>
    <var-decl name='function_nk_upload_start_NK_0_1' type-id='c3a6b84a' mangled-name='function_nk_upload_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_upload_start_NK_0_1'/>
    <var-decl name='function_nk_value_NK_0_1' type-id='117172ba' mangled-name='function_nk_value_NK_0_1' visibility='default' elf-symbol-id='function_nk_value_NK_0_1'/>
    <var-decl name='function_nk_verify_NK_0_1' type-id='d83aa0a5' mangled-name='function_nk_verify_NK_0_1' visibility='default' elf-symbol-id='function_nk_verify_NK_0_1'/>
    <var-decl name='function_nk_verify_start_NK_0_1' type-id='b14963eb' mangled-name='function_nk_verify_start_NK_0_1' visibility='default' elf-symbol-id='function_nk_verify_start_NK_0_1'/>
    <var-decl name='function_nk_version_NK_0_1' type-id='e5f872ed' mangled-name='function_nk_version_NK_0_1' visibility='default' elf-symbol-id='function_nk_version_NK_0_1'/>
    <var-decl name='function_nk_wait_children_NK_0_1' type-id='63df5686' mangled-name='function_nk_wait_children_NK_0_1' visibility='default' elf-symbol-id='function_nk_wait_children_NK_0_1'/>
    <var-decl name='function_nk_wake_NK_0_1' type-id='f8195341' mangled-name='function_nk_wake_NK_0_1' visibility='default' elf-symbol-id='function_nk_wake_NK_0_1'/>
    <var-decl name='function_nk_within_NK_0_1' type-id='df582908' mangled-name='function_nk_within_NK_0_1' visibility='default' elf-symbol-id='function_nk_within_NK_0_1'/>
    <var-decl name='function_nk_work_NK_0_1' type-id='7ae9ef85' mangled-name='function_nk_work_NK_0_1' visibility='default' elf-symbol-id='function_nk_work_NK_0_1'/>
    <var-decl name='function_nk_writer_NK_0_2' type-id='419de473' mangled-name='function_nk_writer_NK_0_2' visibility='default' elf-symbol-id='function_nk_writer_NK_0_2'/>
    <var-decl name='type_nk_next' type-id='e7b9f830' mangled-name='type_nk_next' visibility='default' elf-symbol-id='type_nk_next'/>
    <var-decl name='type_nk_job_options' type-id='85fe1373' mangled-name='type_nk_job_options' visibility='default' elf-symbol-id='type_nk_job_options'/>
    <var-decl name='type_nk_cleanup' type-id='988bf48d' mangled-name='type_nk_cleanup' visibility='default' elf-symbol-id='type_nk_cleanup'/>
    <var-decl name='type_nk_when' type-id='0afb0a9f' mangled-name='type_nk_when' visibility='default' elf-symbol-id='type_nk_when'/>
    <var-decl name='type_nk_kind' type-id='2d9cb4f9' mangled-name='type_nk_kind' visibility='default' elf-symbol-id='type_nk_kind'/>
    <var-decl name='type_nk_action' type-id='8d6160a1' mangled-name='type_nk_action' visibility='default' elf-symbol-id='type_nk_action'/>
    <var-decl name='type_nk_reason' type-id='80540877' mangled-name='type_nk_reason' visibility='default' elf-symbol-id='type_nk_reason'/>
    <var-decl name='type_nk_client_options' type-id='07782e59' mangled-name='type_nk_client_options' visibility='default' elf-symbol-id='type_nk_client_options'/>
    <var-decl name='type_nk_phase' type-id='13d98aec' mangled-name='type_nk_phase' visibility='default' elf-symbol-id='type_nk_phase'/>
    <var-decl name='type_nk_progress' type-id='5c41ee42' mangled-name='type_nk_progress' visibility='default' elf-symbol-id='type_nk_progress'/>
    <var-decl name='type_nk_directive' type-id='2015d6ce' mangled-name='type_nk_directive' visibility='default' elf-symbol-id='type_nk_directive'/>
    <var-decl name='type_nk_source' type-id='cfcc40b4' mangled-name='type_nk_source' visibility='default' elf-symbol-id='type_nk_source'/>
    <var-decl name='type_nk_member' type-id='3fb5e091' mangled-name='type_nk_member' visibility='default' elf-symbol-id='type_nk_member'/>
    <var-decl name='type_nk_checksum' type-id='ec621c46' mangled-name='type_nk_checksum' visibility='default' elf-symbol-id='type_nk_checksum'/>
    <var-decl name='type_nk_request' type-id='7b277c42' mangled-name='type_nk_request' visibility='default' elf-symbol-id='type_nk_request'/>
    <var-decl name='type_nk_state' type-id='6c9ccffa' mangled-name='type_nk_state' visibility='default' elf-symbol-id='type_nk_state'/>
    <var-decl name='type_nk_reconcile_options' type-id='7fd942ee' mangled-name='type_nk_reconcile_options' visibility='default' elf-symbol-id='type_nk_reconcile_options'/>
    <var-decl name='type_nk_key_options' type-id='f9d76bc3' mangled-name='type_nk_key_options' visibility='default' elf-symbol-id='type_nk_key_options'/>
    <var-decl name='type_nk_commit_options' type-id='7b9db9c3' mangled-name='type_nk_commit_options' visibility='default' elf-symbol-id='type_nk_commit_options'/>
    <var-decl name='type_nk_deed' type-id='5201f851' mangled-name='type_nk_deed' visibility='default' elf-symbol-id='type_nk_deed'/>
    <var-decl name='type_nk_sighting' type-id='cae5bd66' mangled-name='type_nk_sighting' visibility='default' elf-symbol-id='type_nk_sighting'/>
    <var-decl name='type_nk_tally' type-id='afcc7107' mangled-name='type_nk_tally' visibility='default' elf-symbol-id='type_nk_tally'/>
    <var-decl name='type_nk_list_options' type-id='e00b3898' mangled-name='type_nk_list_options' visibility='default' elf-symbol-id='type_nk_list_options'/>
    <var-decl name='type_nk_reap_options' type-id='a89d3548' mangled-name='type_nk_reap_options' visibility='default' elf-symbol-id='type_nk_reap_options'/>
    <var-decl name='type_nk_get_options' type-id='ac4c99b6' mangled-name='type_nk_get_options' visibility='default' elf-symbol-id='type_nk_get_options'/>
    <var-decl name='type_nk_grade' type-id='5f7b4b2c' mangled-name='type_nk_grade' visibility='default' elf-symbol-id='type_nk_grade'/>
    <var-decl name='type_nk_check' type-id='dbf9b0dd' mangled-name='type_nk_check' visibility='default' elf-symbol-id='type_nk_check'/>
    <var-decl name='type_nk_verify_options' type-id='57261b27' mangled-name='type_nk_verify_options' visibility='default' elf-symbol-id='type_nk_verify_options'/>
    <var-decl name='type_nk_doctor_options' type-id='de4afaf5' mangled-name='type_nk_doctor_options' visibility='default' elf-symbol-id='type_nk_doctor_options'/>
    <var-decl name='type_nk_metrics' type-id='cf596ffa' mangled-name='type_nk_metrics' visibility='default' elf-symbol-id='type_nk_metrics'/>
    <var-decl name='type_nk_event_type' type-id='1129f4c0' mangled-name='type_nk_event_type' visibility='default' elf-symbol-id='type_nk_event_type'/>
    <var-decl name='type_nk_event' type-id='1f44c3a1' mangled-name='type_nk_event' visibility='default' elf-symbol-id='type_nk_event'/>
    <var-decl name='type_nk_s3_addressing' type-id='a8b8a544' mangled-name='type_nk_s3_addressing' visibility='default' elf-symbol-id='type_nk_s3_addressing'/>
    <var-decl name='type_nk_s3_options' type-id='2c00d682' mangled-name='type_nk_s3_options' visibility='default' elf-symbol-id='type_nk_s3_options'/>
    <var-decl name='type_nk_pair' type-id='ee889b4b' mangled-name='type_nk_pair' visibility='default' elf-symbol-id='type_nk_pair'/>
    <var-decl name='type_nk_encryption' type-id='58cc3cac' mangled-name='type_nk_encryption' visibility='default' elf-symbol-id='type_nk_encryption'/>
    <var-decl name='type_nk_lock_mode' type-id='9ed76aa4' mangled-name='type_nk_lock_mode' visibility='default' elf-symbol-id='type_nk_lock_mode'/>
    <var-decl name='type_nk_object_options' type-id='fd4f56bd' mangled-name='type_nk_object_options' visibility='default' elf-symbol-id='type_nk_object_options'/>
    <var-decl name='constant_NK_NO_TIME' type-id='f25244cf' mangled-name='constant_NK_NO_TIME' visibility='default' elf-symbol-id='constant_NK_NO_TIME'/>
    <var-decl name='constant_NK_FOREVER' type-id='e537bae5' mangled-name='constant_NK_FOREVER' visibility='default' elf-symbol-id='constant_NK_FOREVER'/>
    <var-decl name='constant_NK_TO_END' type-id='e35ab449' mangled-name='constant_NK_TO_END' visibility='default' elf-symbol-id='constant_NK_TO_END'/>
    <var-decl name='constant_NK_MAX_MEMBERS' type-id='dffd5788' mangled-name='constant_NK_MAX_MEMBERS' visibility='default' elf-symbol-id='constant_NK_MAX_MEMBERS'/>
    <var-decl name='constant_NK_S3_CUSTOMER_KEY_SIZE' type-id='b3d2842f' mangled-name='constant_NK_S3_CUSTOMER_KEY_SIZE' visibility='default' elf-symbol-id='constant_NK_S3_CUSTOMER_KEY_SIZE'/>
    <function-type size-in-bits='64' id='11ca183c'>
      <parameter type-id='3bec9809'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='6633700b'>
      <parameter type-id='afaa22cc'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='41b8cd82'>
      <parameter type-id='27559c13'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='f776f095'>
      <parameter type-id='09117bb2'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='a0441c97'>
      <parameter type-id='a70fe5a0'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='a0a20c07'>
      <parameter type-id='34f77a00'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='e26116f5'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='5debc5ed'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='dba673d3'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='91feb725'>
      <parameter type-id='c3edece2'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='e6484106'>
      <parameter type-id='c3edece2'/>
      <parameter type-id='9da381c4'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='bfdf35c8'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b974277f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='43e1572c'>
      <parameter type-id='34f77a00'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='aa824af9'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='80f4b756'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='bba1cfb5'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='c09086a8'/>
      <parameter type-id='4b099491'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='589a4501'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='1aa4b142'/>
      <parameter type-id='4b099491'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='1ac3cdf2'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='70219e73'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='6f7f7a9b'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='8b95501e'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='4b099491'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='c473343f'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='34f77a00'/>
      <parameter type-id='4b099491'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='3d773314'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='4b099491'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='dcdc577e'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='fee4c24a'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='4b099491'/>
      <return type-id='0c2af9e9'/>
    </function-type>
    <function-type size-in-bits='64' id='8f44ee44'>
      <parameter type-id='feff834d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='b69b8ca6'>
      <parameter type-id='80f4b756'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='c5d876bc'>
      <parameter type-id='7ce26c50'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='829222b0'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='3ec54e6e'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='c9314bb1'>
      <parameter type-id='355c9347'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='1f0a2fdf'>
      <parameter type-id='9c313c2d'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='52ef9ee3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='feff834d'/>
    </function-type>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='b59f911e'>
      <parameter type-id='732aa244'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='61f24134'>
      <parameter type-id='afaa22cc'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='db53d31a'>
      <parameter type-id='09117bb2'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='109f90be'>
      <parameter type-id='a70fe5a0'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='03282294'>
      <parameter type-id='dc9abe42'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='6a83fa4c'>
      <parameter type-id='62261502'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='931f5139'>
      <parameter type-id='6f92121f'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='3098c404'>
      <parameter type-id='7259ee2a'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='dc049f2b'>
      <parameter type-id='d3ff419d'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='1e577ca8'>
      <parameter type-id='c3edece2'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='47e1f19f'>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='64355a57'>
      <parameter type-id='3bec9809'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='7a1e30ce'/>
    </function-type>
    <function-type size-in-bits='64' id='49f546ca'>
      <parameter type-id='afaa22cc'/>
      <return type-id='afaa22cc'/>
    </function-type>
    <function-type size-in-bits='64' id='582d11e0'>
      <parameter type-id='afaa22cc'/>
      <return type-id='09117bb2'/>
    </function-type>
    <function-type size-in-bits='64' id='1e027b8a'>
      <parameter type-id='a70fe5a0'/>
      <return type-id='09117bb2'/>
    </function-type>
    <function-type size-in-bits='64' id='88434e2c'>
      <parameter type-id='afaa22cc'/>
      <return type-id='dc9abe42'/>
    </function-type>
    <function-type size-in-bits='64' id='2b585570'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='0e1d0143'/>
      <return type-id='73a55ec5'/>
    </function-type>
    <function-type size-in-bits='64' id='1a0d8e24'>
      <parameter type-id='afaa22cc'/>
      <return type-id='7259ee2a'/>
    </function-type>
    <function-type size-in-bits='64' id='0b544ce6'>
      <parameter type-id='afaa22cc'/>
      <return type-id='4e9c5ef4'/>
    </function-type>
    <function-type size-in-bits='64' id='b2b62913'>
      <parameter type-id='a70fe5a0'/>
      <return type-id='d3ff419d'/>
    </function-type>
    <function-type size-in-bits='64' id='807612c3'>
      <parameter type-id='18d7e3d7'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='9b51e82e'>
      <parameter type-id='a70fe5a0'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='03635b98'>
      <parameter type-id='c3edece2'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='ca4f66ef'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='e9141d01'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d62c7705'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='97df6df0'>
      <parameter type-id='7259ee2a'/>
      <parameter type-id='80f4b756'/>
      <parameter is-variadic='yes'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='50a6d8ff'>
      <parameter type-id='c269e3fa'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='aef3c99d'>
      <parameter type-id='dcb1a070'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='508ea1b4'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='192f4d21'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='feff834d'/>
      <parameter type-id='62b8239e'/>
      <parameter type-id='a3ceab36'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='6b0a7787'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='feff834d'/>
      <parameter type-id='62b8239e'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='e60a05e2'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9a8f6f39'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='d5d48503'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9a8f6f39'/>
      <parameter type-id='f1ed8265'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='4832e5a8'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='76e8c4de'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='3c1e21a1'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='76e8c4de'/>
      <parameter type-id='f1ed8265'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='bbac88a7'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7f034d64'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='23a5c506'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7f034d64'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='a5a26b39'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7f034d64'/>
      <parameter type-id='4d22a785'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='e18fca23'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='119d14a1'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='50f88384'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='119d14a1'/>
      <parameter type-id='4d22a785'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='2d88869d'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='f5d05168'/>
      <parameter type-id='a3ceab36'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='a37cc373'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='f5d05168'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='48e83a56'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='b695a9a5'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='3fd2b2e7'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='b695a9a5'/>
      <parameter type-id='afcc7108'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='0f8caabe'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='976f34f5'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='aa9d0e5f'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='976f34f5'/>
      <parameter type-id='afcc7108'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='e7085e88'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='d5c3e5c9'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='bb9d6f01'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='d5c3e5c9'/>
      <parameter type-id='f1ed8265'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='ba74e587'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='d5c3e5c9'/>
      <parameter type-id='4d22a785'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='d5983da4'>
      <parameter type-id='c269e3fa'/>
      <parameter type-id='34f77a00'/>
      <parameter type-id='89132a58'/>
      <parameter type-id='378bbed8'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='f6850681'>
      <parameter type-id='34f77a00'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='7087f315'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='795b1edb'>
      <parameter type-id='c3edece2'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='46c38050'>
      <parameter type-id='c3edece2'/>
      <parameter type-id='a3ceab36'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='19dba373'>
      <parameter type-id='c3edece2'/>
      <parameter type-id='f1ed8265'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='a9480ff5'>
      <parameter type-id='c3edece2'/>
      <parameter type-id='4d22a785'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='ea35e003'>
      <parameter type-id='c3edece2'/>
      <parameter type-id='afcc7108'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='2ba585ad'>
      <parameter type-id='c3edece2'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='445cc505'>
      <parameter type-id='c3edece2'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='abb1d3c1'>
      <parameter type-id='d9b0a4fc'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9da381c4'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='fedb6adf'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='d9b0a4fc'/>
      <return type-id='70219e73'/>
    </function-type>
    <function-type size-in-bits='64' id='646200ee'>
      <parameter type-id='34f77a00'/>
      <return type-id='34f77a00'/>
    </function-type>
    <function-type size-in-bits='64' id='332c2062'>
      <parameter type-id='c3edece2'/>
      <return type-id='34f77a00'/>
    </function-type>
    <function-type size-in-bits='64' id='248d716f'>
      <parameter type-id='4b099491'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='34f77a00'/>
    </function-type>
    <function-type size-in-bits='64' id='80fb3d46'>
      <parameter type-id='4b099491'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='ef437110'/>
      <return type-id='34f77a00'/>
    </function-type>
    <function-type size-in-bits='64' id='762ff778'>
      <parameter type-id='c269e3fa'/>
      <return type-id='c3edece2'/>
    </function-type>
    <function-type size-in-bits='64' id='65d71341'>
      <parameter type-id='afaa22cc'/>
      <return type-id='f0981eeb'/>
    </function-type>
    <function-type size-in-bits='64' id='5d0be438'>
      <parameter type-id='2193eb45'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='b9b950b3'>
      <parameter type-id='09117bb2'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='f468b5bb'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='d48ea590'/>
      <parameter type-id='dc75165a'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='5debc5ed'/>
    </function-type>
    <function-type size-in-bits='64' id='ee076206'>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b77bdc37'>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='6747c7e5'>
      <parameter type-id='18d7e3d7'/>
      <parameter type-id='cf596ffb'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='527ccd5e'>
      <parameter type-id='0c95642d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a55b591d'>
      <parameter type-id='96840198'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1ede7474'>
      <parameter type-id='70219e73'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='08604ce5'>
      <parameter type-id='34f77a00'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7ef87bbb'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='d48ea590'/>
      <parameter type-id='dc75165a'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='cb2998c6'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='c09086a8'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='2d99ef60'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='34f77a00'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9d9ec5f9'>
      <parameter type-id='34f77a00'/>
      <parameter type-id='4b099491'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='41686607'>
      <parameter type-id='c3edece2'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='53afcefb'>
      <parameter type-id='c580e49a'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='8eec0e5a'>
      <parameter type-id='effcc70d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='efbd9dfe'>
      <parameter type-id='8686c1ad'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fda39aa9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b814f8db'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='afaa22cc'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='d0e9dff9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='643d11ce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='520f0415'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='c3edece2'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='dc6007a8'>
      <parameter type-id='27559c13'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='1bcf8d06'>
      <parameter type-id='27559c13'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='c3eb06a0'>
      <parameter type-id='7a1f35df'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='45c31baf'>
      <parameter type-id='c3edece2'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
