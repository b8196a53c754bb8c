#include "rules/known.h"

/* Regions, reductions and tasks have no effects here: the private copy has none of their calls. The
 * families of libomp have a member for each type of loop counter. */
const KnownFunctions known_threads[] = {
    {"__kmpc_* __tgt_*", .traits = TRAIT_DIRECTIVE},
    {"__ad_task_begin __ad_task_complete __ad_task_prepare __ad_team_index __ad_team_prepare "
     "__ad_team_record __ad_team_require_one __ad_team_rewind __ad_team_turn __kmpc_end_masked "
     "__kmpc_end_master __kmpc_error __kmpc_for_static_fini __kmpc_global_thread_num "
     "__kmpc_masked __kmpc_master __kmpc_omp_taskyield __kmpc_push_num_threads "
     "__kmpc_push_proc_bind __kmpc_taskgroup omp_get_active_level omp_get_ancestor_thread_num "
     "omp_get_dynamic omp_get_level omp_get_max_active_levels omp_get_max_threads omp_get_nested "
     "omp_get_num_procs omp_get_num_threads omp_get_team_size omp_get_thread_limit "
     "omp_get_wtick omp_in_explicit_task omp_in_final omp_in_parallel "
     "omp_set_dynamic omp_set_max_active_levels omp_set_nested omp_set_num_threads "
     "omp_set_schedule",
     "-"},
    {"__ad_task_tape __ad_team_tape", "-", RESULT_INSIDE},
    {"__ad_team_add_bfloat __ad_team_add_double __ad_team_add_float __ad_team_add_half", "-",
     .traits = TRAIT_ADDS},
    {"omp_get_thread_num", "-", .traits = TRAIT_THREAD_INDEX},
    {"omp_get_wtime", "-", .traits = TRAIT_CLOCK},
    {"omp_destroy_lock omp_destroy_nest_lock omp_init_lock omp_init_lock_with_hint "
     "omp_init_nest_lock omp_init_nest_lock_with_hint",
     "-", .traits = TRAIT_MAKES_LOCK},
    {"__ad_team_hold __ad_team_lock __kmpc_critical __kmpc_critical_with_hint __kmpc_ordered "
     "omp_set_lock omp_set_nest_lock omp_test_lock omp_test_nest_lock",
     "-", .sync = SYNC_ACQUIRES},
    {"mtx_lock mtx_trylock pthread_mutex_lock pthread_mutex_trylock pthread_rwlock_rdlock "
     "pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_wrlock pthread_spin_lock "
     "pthread_spin_trylock",
     "w", .traits = TRAIT_WRITES_TEXT, .sync = SYNC_ACQUIRES},
    {"mtx_timedlock pthread_mutex_timedlock pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock",
     "w-", .traits = TRAIT_WRITES_TEXT, .sync = SYNC_ACQUIRES},
    {"__ad_team_barrier __kmpc_barrier", "-", .sync = SYNC_BARRIER},
    {"__kmpc_dispatch_deinit __kmpc_dispatch_fini* __kmpc_end_single", "-",
     .sync = SYNC_GRANTS_WORK},
    {"__kmpc_dispatch_next*", "--w", .sync = SYNC_GRANTS_WORK},
    {"__ad_task_join __kmpc_end_taskgroup __kmpc_omp_taskwait", "-", .sync = SYNC_JOINS},
    {"__ad_team_await __kmpc_flush", "-", .sync = SYNC_ORDERS},
    {"__ad_team_release __ad_team_unlock __kmpc_end_critical __kmpc_end_ordered omp_unset_lock "
     "omp_unset_nest_lock",
     "-", .sync = SYNC_RELEASES},
    {"mtx_unlock pthread_mutex_unlock pthread_rwlock_unlock pthread_spin_unlock", "w",
     .traits = TRAIT_WRITES_TEXT, .sync = SYNC_RELEASES},
    {"__kmpc_for_static_init*", "---wwww-", .sync = SYNC_SHARES_WORK},
    {"__kmpc_dispatch_init* __kmpc_single", "-", .sync = SYNC_SHARES_WORK | SYNC_GRANTS_WORK},
    {0},
};

bool uses_openmp(Module module) {
    return LLVMGetNamedFunction(module, "__kmpc_fork_call") ||
           LLVMGetNamedFunction(module, "__kmpc_global_thread_num");
}
