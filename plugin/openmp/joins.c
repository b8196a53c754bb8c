/* The reverse of a task is a task, started where the reverse sweep passes its creation. What comes
 * before that place must wait for it, so the sweep *joins* its tasks before it next touches memory.
 * Tasks that were created in a row thus run side by side again.
 *
 * A function joins its tasks before it returns, in both sweeps. A task that takes turns is not
 * deferred, since a turn must not wait for a task that has no thread yet. */
#include "plugin/openmp/threads.h"

#include "plugin/budget/reruns.h"

static bool needs_own_thread(const Derivation *derivation, const Routine *routine, Set *seen) {
    if (!set_add(derivation->arena, seen, routine))
        return false;
    vec_each (instruction, &routine->instructions) {
        const Routine *callee = called_routine(derivation->program, *instruction);
        if (is_ordered(derivation, *instruction) || depends_on_thread(derivation, *instruction) ||
            (is_team_call(*instruction) && !is_task_call(*instruction)) ||
            (callee && needs_own_thread(derivation, callee, seen)))
            return true;
    }
    return false;
}

bool is_deferred(const Derivation *derivation, Value call) {
    /* The thread that would run it may keep another call's shadows for those globals. */
    return is_task_call(call) && !named_globals(derivation).count &&
           !needs_own_thread(derivation, called_routine(derivation->program, call), &(Set){0});
}

static bool waits_for_tasks(const Derivation *derivation, Value instruction) {
    if (!is_in_program(derivation->program, instruction) || is_deferred(derivation, instruction))
        return false;
    const Access *access = access_of(derivation->types, instruction);
    bool touches_memory = access->read.count || access->written.count ||
                          called_routine(derivation->program, instruction);
    return is_ordered(derivation, instruction) || called_by(instruction).sync & SYNC_JOINS ||
           (touches_memory && has_adjoint(derivation, instruction));
}

/* A loop on the way is not looked into, so that no join ends up in each of its iterations. */
static void place_joins_before(Derivation *derivation, Value start, Set *seen) {
    const BlockInfo *info = info_of(derivation->program, block_of(start));
    Value at = start;
    while (at != first_non_phi(info->block) &&
           !waits_for_tasks(derivation, LLVMGetPreviousInstruction(at)))
        at = LLVMGetPreviousInstruction(at);
    bool ends_here = at != first_non_phi(info->block) || !info->predecessors.count;
    vec_each (before, &info->predecessors)
        ends_here |= !loop_contains((*before)->loop, info->loop);
    if (ends_here) {
        join_before(derivation, at);
        return;
    }
    vec_each (before, &info->predecessors)
        if (set_add(derivation->arena, seen, *before))
            place_joins_before(derivation, LLVMGetBasicBlockTerminator((*before)->block), seen);
}

void place_joins(Derivation *derivation) {
    Set seen = {0};
    vec_each (call, &derivation->program->instructions)
        if (is_deferred(derivation, *call) && has_adjoint(derivation, *call))
            place_joins_before(derivation, *call, &seen);
}

void join_at_return(Derivation *derivation, const Routine *routine) {
    vec_each (call, &routine->instructions)
        if (is_deferred(derivation, *call)) {
            position_before(derivation->builder, LLVMGetBasicBlockTerminator(routine->exit->block));
            build_runtime_call(derivation, "__ad_task_join", NULL);
            return;
        }
}
