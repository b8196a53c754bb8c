#include "rules/threads.h"

#include "rules/symbol.h"

typedef struct {
    LibraryRule rule;
    Sync sync;
} ThreadRule;

/* Sorted by name. Regions, reductions and tasks are absent: the private copy has none of their calls. */
static const ThreadRule rules[] = {
    {{"__ad_task_begin", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_task_complete", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_task_join", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_JOINS},
    {{"__ad_task_prepare", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_task_tape", ROLE_INERT, "-", RESULT_INSIDE}, 0},
    {{"__ad_team_add_bfloat", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_add_double", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_add_float", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_add_half", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_await", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ORDERS},
    {{"__ad_team_barrier", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_BARRIER},
    {{"__ad_team_hold", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"__ad_team_index", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_lock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"__ad_team_prepare", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_record", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_release", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_RELEASES},
    {{"__ad_team_require_one", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_rewind", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_tape", ROLE_INERT, "-", RESULT_INSIDE}, 0},
    {{"__ad_team_turn", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__ad_team_unlock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_RELEASES},
    {{"__kmpc_barrier", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_BARRIER},
    {{"__kmpc_critical", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"__kmpc_critical_with_hint", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"__kmpc_dispatch_deinit", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_GRANTS_WORK},
    {{"__kmpc_dispatch_fini", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_GRANTS_WORK},
    {{"__kmpc_dispatch_init", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_SHARES_WORK | SYNC_GRANTS_WORK},
    {{"__kmpc_dispatch_next", ROLE_INERT, "--w", RESULT_PLAIN}, SYNC_GRANTS_WORK},
    {{"__kmpc_end_critical", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_RELEASES},
    {{"__kmpc_end_masked", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_end_master", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_end_ordered", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_RELEASES},
    {{"__kmpc_end_single", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_GRANTS_WORK},
    {{"__kmpc_end_taskgroup", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_JOINS},
    {{"__kmpc_error", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_flush", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ORDERS},
    {{"__kmpc_for_static_fini", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_for_static_init", ROLE_INERT, "---wwww-", RESULT_PLAIN}, SYNC_SHARES_WORK},
    {{"__kmpc_global_thread_num", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_masked", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_master", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_omp_taskwait", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_JOINS},
    {{"__kmpc_omp_taskyield", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_ordered", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"__kmpc_push_num_threads", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_push_proc_bind", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"__kmpc_single", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_SHARES_WORK | SYNC_GRANTS_WORK},
    {{"__kmpc_taskgroup", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"mtx_lock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"mtx_timedlock", ROLE_INERT, "w-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"mtx_trylock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"mtx_unlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_RELEASES},
    {{"omp_destroy_lock", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_destroy_nest_lock", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_active_level", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_ancestor_thread_num", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_dynamic", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_level", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_max_active_levels", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_max_threads", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_nested", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_num_procs", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_num_threads", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_team_size", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_thread_limit", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_thread_num", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_wtick", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_get_wtime", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_in_explicit_task", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_in_final", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_in_parallel", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_init_lock", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_init_lock_with_hint", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_init_nest_lock", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_init_nest_lock_with_hint", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_set_dynamic", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_set_lock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"omp_set_max_active_levels", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_set_nest_lock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"omp_set_nested", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_set_num_threads", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_set_schedule", ROLE_INERT, "-", RESULT_PLAIN}, 0},
    {{"omp_test_lock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"omp_test_nest_lock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"omp_unset_lock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_RELEASES},
    {{"omp_unset_nest_lock", ROLE_INERT, "-", RESULT_PLAIN}, SYNC_RELEASES},
    {{"pthread_mutex_lock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_mutex_timedlock", ROLE_INERT, "w-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_mutex_trylock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_mutex_unlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_RELEASES},
    {{"pthread_rwlock_rdlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_rwlock_timedrdlock", ROLE_INERT, "w-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_rwlock_timedwrlock", ROLE_INERT, "w-", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_rwlock_tryrdlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_rwlock_trywrlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_rwlock_unlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_RELEASES},
    {{"pthread_rwlock_wrlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_spin_lock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_spin_trylock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_ACQUIRES},
    {{"pthread_spin_unlock", ROLE_INERT, "w", RESULT_PLAIN}, SYNC_RELEASES},
};

static const ThreadRule *find_rule(Value function) {
    if (!function || !lacks_own_body(function))
        return NULL;
    Name name = name_from(name_of(function));
    /* libomp has a variant for each type of loop counter. */
    static const char *const counters[] = {"_4", "_4u", "_8", "_8u"};
    for (unsigned i = 0; i < COUNT_OF(counters) && has_prefix(name.text, "__kmpc_"); i++)
        drop_suffix(&name, counters[i]);
    return find_named(name, rules, COUNT_OF(rules), sizeof *rules);
}

const LibraryRule *thread_rule_for(Value function) {
    const ThreadRule *found = find_rule(function);
    return found ? &found->rule : NULL;
}

Sync sync_of_call(Value instruction) {
    const ThreadRule *found = find_rule(callee_of(instruction));
    return found ? found->sync : 0;
}

bool is_directive_call(Value instruction) {
    return calls_named(instruction, "__kmpc_") || calls_named(instruction, "__tgt_");
}

bool uses_openmp(Module module) {
    return LLVMGetNamedFunction(module, "__kmpc_fork_call") ||
           LLVMGetNamedFunction(module, "__kmpc_global_thread_num");
}
