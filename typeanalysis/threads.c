#include "typeanalysis/threads.h"

#include "rules/described.h"
#include "typeanalysis/effects.h"

static void mark_concurrent(TypeFacts *types, const Routine *routine) {
    if (!set_add(types->memory.arena, &types->concurrent, routine->function))
        return;
    vec_each (call, &routine->instructions)
        if (called_routine(types->program, *call))
            mark_concurrent(types, called_routine(types->program, *call));
}

/* A directive outside all regions binds to the team that makes the entry call. */
static Value find_orphan(const TypeFacts *types, const Routine *routine, Set *seen) {
    if (!set_add(types->memory.arena, seen, routine))
        return NULL;
    vec_each (call, &routine->instructions) {
        if (describe_callee(types->program, *call)->sync & (SYNC_BARRIER | SYNC_SHARES_WORK))
            return *call;
        const Routine *callee = is_team_call(*call) ? NULL : called_routine(types->program, *call);
        Value orphan = callee ? find_orphan(types, callee, seen) : NULL;
        if (orphan)
            return orphan;
    }
    return NULL;
}

void find_threads(TypeFacts *types) {
    const Program *program = types->program;
    if (!uses_openmp(program->unit->module))
        return;
    types->orphan = find_orphan(types, program_root(program), &(Set){0});
    if (types->orphan)
        mark_concurrent(types, program_root(program));
    Arena *arena = types->memory.arena;
    Closure shared = {0};
    vec_each (call, &program->instructions) {
        if (!is_team_call(*call))
            continue;
        /* The code that has created a task runs on beside it. */
        mark_concurrent(types, routine_of(program, is_task_call(*call) ? function_of(*call)
                                                                       : callee_of(*call)));
        for (unsigned i = 0; i < operand_count(*call); i++)
            closure_add_targets(arena, &shared, targets_of(types, operand(*call, i)));
    }
    vec_each (object, &types->memory.objects)
        if ((*object)->worlds)
            closure_add(arena, &shared, *object);
    types->shared = shared.members;
}

bool is_concurrent(const TypeFacts *types, Value instruction) {
    return set_has(&types->concurrent, function_of(instruction));
}

bool is_contended(const TypeFacts *types, Value instruction, const Cells *cells) {
    if (!is_concurrent(types, instruction))
        return false;
    vec_each (cell, cells)
        if (set_has(&types->shared, (*cell)->object))
            return true;
    return false;
}

static bool is_ordered_atomic(Value instruction) {
    if (LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetCmpXchgSuccessOrdering(instruction) > LLVMAtomicOrderingMonotonic;
    bool has_ordering = is_load_or_store(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
                        LLVMIsAFenceInst(instruction);
    return has_ordering && LLVMGetOrdering(instruction) > LLVMAtomicOrderingMonotonic;
}

/* Code in another file may hold a barrier or a lock. */
static bool may_hide_sync(const TypeFacts *types, Value call) {
    return LLVMIsACallInst(call) && call_kind(call) == CALL_PLAIN &&
           operation_of(types->program, call) == OPERATION_OPAQUE &&
           call_touches(types->program, call) > TOUCHES_DESCRIBED &&
           !has_trait(types->program, call, TRAIT_INTRINSIC | TRAIT_RUNTIME) &&
           !is_unreachable_call(types, call);
}

Sync sync_of(const TypeFacts *types, Value instruction) {
    if (!is_concurrent(types, instruction))
        return 0;
    if (is_ordered_atomic(instruction) || may_hide_sync(types, instruction))
        return SYNC_ORDERS;
    return describe_callee(types->program, instruction)->sync &
           ~(Sync)(SYNC_SHARES_WORK | SYNC_GRANTS_WORK);
}
