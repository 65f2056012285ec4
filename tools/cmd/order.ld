/* Written by bench/startup/order. The system maps code 64 KiB at a time, at a page fault each, so what every start
   runs lies together. A name that is missing or out of date costs only that. */
SECTIONS {
  .text : {
    *crt*.o(.text .text.*) *(.text.startup .text.startup.*)
    *(
      .text.XXH3_hashLong_64b_withSeed.* .text.XXH3_len_129to240_64b.* .text.XXH3_mergeAccs .text.access_call
      .text.access_call_with_defaults .text.access_items .text.access_length .text.access_load .text.access_native
      .text.access_new .text.access_new_list .text.access_queue .text.access_some .text.access_span
      .text.access_unwrap .text.alloc_slot .text.arena_array .text.arena_copy .text.arena_free
      .text.arena_grow_vector .text.arena_new .text.arena_reset .text.arena_take_slowly .text.assets_attach
      .text.baton_pass .text.baton_take .text.bind_compare .text.bind_find_symbol .text.bind_generics
      .text.bind_has_time .text.bind_import .text.bind_is_visible .text.bind_members .text.bind_same_type
      .text.bind_take_member .text.bind_type .text.body_clean .text.body_of .text.border_check .text.border_declarer
      .text.border_modules .text.border_resolve .text.c_functions_link .text.call_begin .text.call_clear
      .text.call_finish .text.call_next .text.call_stop .text.call_stopped.* .text.calloc .text.check_are_bounds.*
      .text.check_function .text.check_import .text.check_is_printable .text.check_is_result .text.check_is_type
      .text.check_members .text.check_module .text.check_symbol .text.check_table .text.check_type .text.check_use
      .text.close_file .text.code_lines .text.code_memory_get .text.code_next_line .text.code_operands
      .text.code_read .text.code_read_fixed64 .text.code_read_i64 .text.code_read_long_u32 .text.code_read_u64
      .text.code_since .text.conform_distinct_types .text.conform_module .text.crc64_set_func .text.descriptor_close
      .text.descriptor_open .text.descriptor_read .text.descriptor_stat .text.descriptor_write
      .text.descriptor_write_on .text.emit_action .text.emit_cell .text.emit_fixup .text.emit_note
      .text.emit_return_address .text.emit_safepoint .text.environment_get .text.exit .text.facts_begin
      .text.facts_decide .text.facts_definition .text.facts_edge .text.facts_enter .text.facts_find
      .text.facts_forget .text.facts_keep.* .text.facts_key .text.facts_learn .text.facts_note .text.facts_operand
      .text.facts_resolve .text.facts_result .text.facts_unwritten .text.fiber_end .text.fiber_move .text.fiber_new
      .text.fiber_prepare .text.fiber_reserve .text.fiber_resize .text.fiber_set_overflowing .text.fiber_touch
      .text.file_has_exact_case .text.file_is_missing .text.file_kind .text.file_map .text.file_name_start
      .text.file_read_open .text.first_memory_new .text.first_memory_resize .text.first_memory_take .text.flow_branch
      .text.flow_resume .text.folder_open .text.folder_read .text.footer_write .text.free .text.function_find
      .text.function_instance .text.function_named .text.function_new .text.function_signature .text.fuse_chains
      .text.fuse_is_iter.* .text.get_meta .text.getauxval .text.getenv .text.grant_add_roots .text.grant_find
      .text.grant_jit .text.grant_link_c_functions .text.grant_name_system .text.grant_new_roots
      .text.grant_stop_workers .text.hash_bytes .text.heap_init .text.heap_new_static .text.heap_resize_nursery
      .text.host_abandon_link .text.host_add_source .text.host_add_spare_call .text.host_add_unit .text.host_arena
      .text.host_check_link .text.host_direct_begin .text.host_direct_finish .text.host_direct_prepare
      .text.host_error .text.host_exit_status .text.host_fail .text.host_find_main .text.host_find_native
      .text.host_function .text.host_function_at .text.host_grant .text.host_is_direct .text.host_link
      .text.host_link_externs .text.host_link_libraries .text.host_link_only .text.host_link_options
      .text.host_may_grant .text.host_new_entry .text.host_packages .text.host_plan .text.host_set_text
      .text.host_signature_matches .text.host_state .text.host_supply .text.host_system.* .text.host_take_released
      .text.host_vm .text.host_wrap .text.interpret .text.intrinsic_build .text.ir_add .text.ir_add_value
      .text.ir_adopt .text.ir_append .text.ir_begin .text.ir_branch .text.ir_constant .text.ir_copy .text.ir_doubt
      .text.ir_end .text.ir_find_loops .text.ir_finish .text.ir_input .text.ir_inputs .text.ir_int .text.ir_jump
      .text.ir_label .text.ir_load_body .text.ir_mark .text.ir_move .text.ir_negate .text.ir_ok .text.ir_op
      .text.ir_pass_doubt .text.ir_pointer .text.ir_release .text.ir_restart .text.ir_save .text.ir_span
      .text.ir_sweep .text.ir_tidy .text.ir_value .text.ir_zero .text.isatty .text.lang_begin .text.lang_end
      .text.lang_find .text.lang_grant .text.lang_load .text.lang_new .text.lang_next .text.lang_set_max_heap
      .text.layout_after .text.layout_empty_array .text.layout_is_reference .text.layout_join .text.layout_new
      .text.layout_of .text.lazy_find .text.lazy_first .text.lazy_row .text.libc_exit_fini .text.libc_start_init
      .text.libc_start_main_stage2 .text.link_accept .text.link_add_entry .text.link_begin_marks .text.link_bind
      .text.link_bind_imports .text.link_bind_lazily .text.link_find .text.link_finish .text.link_module
      .text.link_module_in .text.link_new .text.link_next .text.link_node .text.link_options .text.link_pending
      .text.link_read .text.link_require .text.link_require_in .text.link_supply .text.link_target .text.list_is
      .text.liveness_after .text.liveness_before .text.liveness_find .text.liveness_is_needless .text.liveness_join
      .text.lock_release .text.lock_take .text.lower_compare .text.lower_constant .text.lower_function
      .text.lower_linked .text.lower_listed .text.lower_members .text.lower_operands .text.lower_queue_list
      .text.lower_register .text.lower_static .text.lower_use .text.main .text.malloc .text.memchr .text.memcmp
      .text.memory_free .text.memory_new .text.memory_new_zeroed .text.memory_reserve .text.memory_resize .text.mmap
      .text.native_add_cpu_features .text.native_context .text.native_str .text.nontrivial_free .text.notes_next
      .text.notes_open .text.notes_read_name .text.open .text.optional_find_uses .text.options_read .text.os_argument
      .text.outlet_await .text.outlet_write .text.outlet_write_all .text.output_drain .text.output_drain_within
      .text.output_empty_into .text.output_flush .text.output_note_failure .text.output_reply
      .text.output_write_native .text.packages_add_needs .text.packages_add_root .text.packed_format
      .text.packed_number .text.permit_check .text.platform_attach .text.platform_flush .text.platform_name_program
      .text.platform_of .text.port_blocking_error .text.port_cpu_features .text.port_is_separator
      .text.port_is_terminal .text.port_last_error .text.port_open .text.port_read_terminal .text.port_stat
      .text.port_write .text.prune_body .text.prune_unreached .text.pthread_mutex_lock .text.pthread_mutex_unlock
      .text.read .text.read_array .text.read_below .text.read_bounds .text.read_count .text.read_fixed32_at.*
      .text.read_function .text.read_generics .text.read_import .text.read_is_tag .text.read_members
      .text.read_number .text.read_optional .text.read_sections .text.read_symbol .text.read_tag .text.read_text
      .text.read_type .text.read_use .text.realloc .text.recall_same_types .text.reflect_build .text.reflect_by_kind
      .text.reflect_declares .text.reflect_find .text.reflect_is_core.* .text.reflect_name .text.reflect_return
      .text.refusal_begin .text.refusal_end .text.rewrite_constant_last.* .text.rewrite_input.* .text.rewrite_pure
      .text.rewrite_test .text.root_find .text.root_find_variant .text.root_name .text.root_read_unit
      .text.root_start_of_unit .text.root_unit_path .text.roots_add_environment .text.roots_add_needs
      .text.roots_find .text.roots_hold .text.roots_open .text.roots_open_path .text.roots_other_compression
      .text.roots_reach .text.roots_search .text.roots_with_slashes .text.run_call .text.run_enter .text.run_exit
      .text.run_initialisers .text.run_link .text.run_program .text.run_refuel .text.run_resume .text.run_start
      .text.run_to_end .text.safepoint_caller .text.safepoint_probe.* .text.safepoint_register .text.sampler_charge
      .text.sccp .text.scope_lender .text.scope_need_for .text.scope_resolve .text.scope_source
      .text.scope_split_name .text.select_copy .text.select_feeds .text.select_global .text.select_in
      .text.select_info.* .text.select_instructions .text.select_is_constant.* .text.select_is_in_list
      .text.select_operands .text.select_out.* .text.select_put .text.select_with .text.signature_info
      .text.simplify_body .text.simplify_jump .text.simplify_node .text.simplify_path.* .text.simplify_tested
      .text.sites_plan .text.storage_assign .text.storage_map .text.storage_safepoint .text.str_before .text.str_copy
      .text.str_ends_with .text.str_equal .text.str_format .text.str_from .text.str_starts_with .text.strchrnul
      .text.strcmp .text.stream_flush_all .text.string_concat .text.strlen .text.strncmp .text.syscall
      .text.system_ask .text.system_env .text.system_seed .text.system_start .text.system_tag .text.table_add
      .text.table_find .text.table_get .text.table_probe .text.table_reserve .text.table_set .text.tarball_detect
      .text.term_leave .text.term_stop_asking .text.text_add .text.text_append .text.text_byte .text.text_clear
      .text.text_free .text.text_make_room .text.text_str .text.text_vformat .text.threaded_emit
      .text.threaded_handler .text.tier_finish .text.tier_first .text.tier_heat.* .text.tier_sample_call
      .text.type_begin .text.type_build .text.type_finish .text.type_make .text.type_matches .text.type_of_result
      .text.type_of_row .text.type_of_unit .text.type_substitute .text.type_write .text.type_write_all
      .text.unit_add_symbol .text.unit_check .text.unit_derive .text.unit_find .text.unit_function
      .text.unit_function_name .text.unit_has_magic .text.unit_import .text.unit_is_internal
      .text.unit_is_module_name .text.unit_is_standard .text.unit_lazy_open .text.unit_lowest_version
      .text.unit_peek_name .text.unit_read .text.unit_read_but_rows .text.unit_read_row .text.unit_type
      .text.units_find .text.variant_embedded .text.variant_rank .text.variant_tags .text.verify_constant
      .text.verify_function .text.verify_members_from .text.verify_register .text.verify_types .text.verify_value
      .text.vm_allocate .text.vm_begin .text.vm_binding .text.vm_enable_jit .text.vm_end .text.vm_function
      .text.vm_function_type .text.vm_module_state .text.vm_new .text.vm_place .text.vm_recover .text.vm_run
      .text.vm_run.* .text.vm_set_max_heap .text.vm_slots .text.vm_static_string .text.vm_type .text.write
    )
    /* Its libraries have a section for each file. */
    *libuv*.a:*fs.*o(.text*) *libuv*.a:*core.*o(.text*) *libuv*.a:*common.*o(.text*) *libuv*.a:*syscalls.*o(.text*)
    *libuv*.a:*proctitle.*o(.text*) *libuv*.a:*signal.*o(.text*) *libuv*.a:*threadpool.*o(.text*)
    /* What a packed program adds. */
    *(.text.packed_* .text.shelf_* .text.archive_* .text.tar_* .text.root_* .text.roots_* .text.manifest_*)
    *(.text.system_* .text.port_map) *libuv*.a:*exepath.*o(.text*) *libc.a:*(.text .text.*)
    /* Compiling. */
    *(
      .text.bound_check .text.bound_check.* .text.bound_check_declared .text.bound_declare .text.bound_infer
      .text.build_add_import .text.build_add_named .text.build_add_source .text.build_entry .text.build_find_unit
      .text.build_inspect .text.build_is_in_tests .text.build_module .text.build_name_start .text.build_open.*
      .text.build_open_includes .text.build_open_packages .text.build_place_named .text.build_read
      .text.build_resolve .text.build_run .text.build_scan .text.build_seek_in_folder .text.build_unit_path
      .text.build_variant .text.build_visit .text.build_warn_of_leftovers .text.catalog_descend.* .text.catalog_find
      .text.catalog_list .text.catalog_parse_name .text.check_all_given .text.check_argument .text.check_bind_result
      .text.check_call .text.check_coalesce .text.check_control .text.check_declare .text.check_expression
      .text.check_find_member .text.check_finish_call .text.check_fit .text.check_found .text.check_is_absent
      .text.check_is_private .text.check_labels .text.check_leave .text.check_member_of_value .text.check_name
      .text.check_operation .text.check_option .text.check_path .text.check_start_call .text.check_unused
      .text.check_value .text.code_write .text.code_write_fixed64 .text.code_write_i64 .text.code_write_u64
      .text.command_resize .text.compile_module .text.compile_module_name .text.compile_read_unit
      .text.compile_short_name .text.compile_stages .text.compile_write .text.declare_body .text.declare_c_fields
      .text.declare_c_number .text.declare_function .text.declare_generics .text.declare_has_slot
      .text.declare_import .text.declare_module .text.declare_reserve_slots .text.declare_slot .text.disk_is_file
      .text.disk_list .text.disk_read .text.disk_report .text.effect_free .text.emit_at .text.emit_end
      .text.emit_finish .text.emit_free .text.emit_instruction .text.emit_open .text.emit_push .text.emit_register
      .text.emit_start .text.emit_write .text.file_list .text.file_real_path .text.file_unmap .text.generate
      .text.generate_bind .text.generate_binder .text.generate_concat .text.generate_control
      .text.generate_is_explained .text.generate_load .text.generate_mark_local .text.generate_mark_statement
      .text.generate_module .text.generate_move .text.generate_read .text.generate_return .text.generate_target
      .text.generate_test .text.generate_unit .text.host_name_unit .text.launch_choose .text.launch_compile
      .text.launch_new_build .text.launch_prepare .text.launch_run_main .text.lexer_next .text.lexer_string
      .text.library_add_member .text.library_complete .text.library_find .text.library_member .text.library_name_at
      .text.library_new_entity .text.library_new_function .text.library_open .text.library_read_bounds.*
      .text.library_read_signature .text.library_read_slots .text.library_require .text.library_start
      .text.library_type .text.literal_margin .text.literal_string .text.marks_write .text.notes_write
      .text.parse_action .text.parse_advance .text.parse_advance.* .text.parse_at_label .text.parse_binary
      .text.parse_block .text.parse_close .text.parse_end_line .text.parse_enter .text.parse_expect
      .text.parse_expression .text.parse_fetch .text.parse_field .text.parse_fields .text.parse_function
      .text.parse_guess_type_arguments .text.parse_import .text.parse_literal .text.parse_module .text.parse_more
      .text.parse_more_lines .text.parse_name .text.parse_node .text.parse_open .text.parse_open_braces
      .text.parse_path .text.parse_peek .text.parse_string_node .text.parse_take .text.parse_take_word
      .text.parse_template .text.parse_text .text.parse_type .text.parse_wrap .text.parser_name .text.parser_run
      .text.plans_find .text.plans_locate .text.plans_root .text.print_end .text.print_generics .text.print_is_full
      .text.print_members .text.print_name .text.print_parameter .text.print_result .text.print_type
      .text.print_types .text.print_word .text.project_find .text.project_read .text.root_read_manifest
      .text.scope_add .text.scope_find .text.scope_find_always .text.scope_is_never .text.scope_is_ord
      .text.scope_member .text.scope_result_type .text.scope_type .text.signature_begin .text.signature_hash_unit
      .text.signature_import .text.signature_import_module .text.signature_keyword .text.signature_next_export
      .text.signature_symbol .text.source_binary_kind .text.source_is_utf16 .text.source_line .text.source_open
      .text.source_report .text.source_report_list.* .text.stamp_hash_symbol .text.stamp_note .text.stamp_start
      .text.str_compare_items .text.str_sort .text.tables_add_definitions .text.tables_find .text.tables_generics
      .text.tables_import .text.tables_members .text.tables_module .text.tables_result .text.tables_string
      .text.tables_type .text.tables_use .text.text_format .text.ty_bind .text.ty_check_bounds .text.ty_intern
      .text.ty_parameter .text.ty_pop .text.ty_push .text.ty_refine .text.ty_start .text.ty_substitute .text.ty_wrap
      .text.unit_write .text.unused_add .text.warn_module .text.warn_node .text.warn_unused .text.write_bounds.*
      .text.write_generics .text.write_members .text.write_section
    )
    /* The rest of the core, which a longer run uses, and then what few programs do. */
    *(.text.code_memory_*) *libgcc.a:*(.text .text.*) *libformat.a:*(.text .text.*) *libcore.a:*(.text .text.*)
    *(.text .text.*)
  }
} INSERT AFTER .fini;
