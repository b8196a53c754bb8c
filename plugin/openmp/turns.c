/* The reverse of a barrier is a barrier. Where a thread has acquired something or is about to release
 * it, it takes a *turn*: a number from its team's clock. The reverse sweep passes all turns in the
 * opposite order, and so needs no lock of the program's.
 *
 * An active atomic operation is put under a lock with its derivative, and takes turns likewise. Mere
 * additions commute, and need neither. */
#include "plugin/budget/reruns.h"
#include "plugin/openmp/threads.h"

typedef struct {
    Sync sync;
    bool locks, unlocks, joins;
    Value before, after; /* its numbers */
} Turn;

static Turn *turn_of(const Derivation *derivation, Value instruction) {
    return map_get(&threads_of(derivation)->turn_of, instruction);
}

static Turn *add_turn(Derivation *derivation, Value instruction) {
    if (!turn_of(derivation, instruction))
        map_set(derivation->arena, &threads_of(derivation)->turn_of, instruction,
                arena_new(derivation->arena, Turn));
    add_ordered(derivation, instruction);
    return turn_of(derivation, instruction);
}

bool is_ordered(const Derivation *derivation, Value instruction) {
    const Turn *turn = turn_of(derivation, instruction);
    return turn && (turn->sync & ~(Sync)SYNC_JOINS || turn->locks || turn->unlocks);
}

void join_before(Derivation *derivation, Value instruction) {
    add_turn(derivation, instruction)->joins = true;
}

static const Cells *touched_by(const Derivation *derivation, Value instruction) {
    const Access *access = access_of(derivation->types, instruction);
    return LLVMIsALoadInst(instruction) ? &access->read : &access->written;
}

static bool is_active_atomic(const Derivation *derivation, Value instruction) {
    const Activity *activity = derivation->activity;
    bool is_load = LLVMIsALoadInst(instruction) != NULL;
    if (!(is_load || LLVMIsAStoreInst(instruction)) ||
        LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic ||
        !is_contended(derivation->types, instruction, touched_by(derivation, instruction)))
        return false;
    return is_load ? is_active(activity, instruction) || needs_shadow(activity, instruction)
                   : writes_derivatives(activity, instruction) ||
                         writes_shadow_pointers(activity, instruction);
}

static bool meets_any(const Derivation *derivation, Value access, const Values *others) {
    vec_each (other, others)
        if (cells_may_meet(touched_by(derivation, access), touched_by(derivation, *other)))
            return true;
    return false;
}

static void lock_around(Derivation *derivation, Value access, Set *enclosed) {
    if (set_has(enclosed, access))
        return;
    Value first = NULL, last = NULL;
    find_atomic_step(access, &first, &last);
    add_turn(derivation, first)->locks = true;
    add_turn(derivation, last)->unlocks = true;
    for (Value at = first; at != last; at = LLVMGetNextInstruction(at))
        set_add(derivation->arena, enclosed, at);
}

static void lock_atomics(Derivation *derivation) {
    Values additions = {0}, others = {0};
    vec_each (access, &derivation->program->instructions) {
        Values *list = is_ghost_addition(*access) ? &additions : &others;
        if (is_active_atomic(derivation, *access))
            vec_push(derivation->arena, list, *access);
    }
    Set enclosed = {0};
    /* The ghost of an update comes last, and its step includes the loads before it. */
    vec_each_reversed (access, &others)
        lock_around(derivation, *access, &enclosed);
    vec_each (access, &additions)
        if (meets_any(derivation, *access, &others))
            lock_around(derivation, *access, &enclosed);
}

void find_turns(Derivation *derivation) {
    if (!derivation->types->concurrent.count)
        return;
    vec_each (instruction, &derivation->program->instructions) {
        Sync sync = sync_of(derivation->types, *instruction);
        if (sync)
            add_turn(derivation, *instruction)->sync = sync;
        if (is_team_call(*instruction))
            add_synchronising(derivation, function_of(*instruction));
    }
    lock_atomics(derivation);
}

/* Threads that make an entry call together have no clock, and no shadow in common but the caller's. */
static bool needs_own_team(const Derivation *derivation) {
    vec_each (instruction, &derivation->program->instructions)
        if (is_reverse(derivation) && is_ordered(derivation, *instruction) &&
            turn_of(derivation, *instruction)->sync != SYNC_BARRIER)
            return true;
    vec_each (object, &derivation->types->memory.objects)
        if ((*object)->worlds && (*object)->home != WORLD_SHADOWED &&
            object_is_active(derivation->activity, *object))
            return true;
    return false;
}

static void check_calling_team(Derivation *derivation, Value orphan) {
    Problem problem = {orphan,
                       "this directive binds to the team that makes the entry call, whose threads "
                       "share a reduction, a lock, or memory without a shadow of the caller's",
                       "start the parallel region inside the differentiated function"};
    position_before(derivation->builder, orphan);
    Value message = build_problem_text(derivation, problem);
    build_runtime_call(derivation, "__ad_team_require_one", &message);
}

static void record_turn(Derivation *derivation, Body *body, Value instruction, Turn *turn) {
    position_before(derivation->builder, instruction);
    if (turn->locks)
        replay_lock(derivation, body, build_runtime_call(derivation, "__ad_team_lock", NULL));
    if (is_reverse(derivation) && (turn->locks || turn->sync & SYNC_RELEASES))
        turn->before = build_runtime_call(derivation, "__ad_team_turn", &body->tape);
    position_after(derivation->builder, instruction);
    if (is_reverse(derivation) && (turn->unlocks || turn->sync & SYNC_ACQUIRES))
        turn->after = build_runtime_call(derivation, "__ad_team_turn", &body->tape);
    if (turn->unlocks)
        replay_lock(derivation, body, build_runtime_call(derivation, "__ad_team_unlock", NULL));
}

void record_turns(Derivation *derivation) {
    vec_each (body, &derivation->bodies)
        join_at_return(derivation, (*body)->routine);
    if (derivation->types->orphan && needs_own_team(derivation))
        check_calling_team(derivation, derivation->types->orphan);
    vec_each (instruction, &derivation->program->instructions)
        if (turn_of(derivation, *instruction))
            record_turn(derivation, body_of(derivation, function_of(*instruction)), *instruction,
                        turn_of(derivation, *instruction));
}

static void await(Sweep *sweep, Value number) {
    if (number)
        call_runtime(sweep->derivation, sweep->builder, "__ad_team_await", &number);
}

/* The reverse sweep reaches the point after an instruction, and then the point before it. */
bool transpose_in_turn(Sweep *sweep, Value instruction) {
    Derivation *derivation = sweep->derivation;
    const Turn *turn = turn_of(derivation, instruction);
    bool is_team = runs_elsewhere(derivation, instruction) && has_adjoint(derivation, instruction);
    if (!turn && !is_team)
        return false;
    if (turn && turn->sync & SYNC_BARRIER)
        call_runtime(derivation, sweep->builder, "__ad_team_barrier", NULL);
    await(sweep, turn ? turn->after : NULL);
    (is_team ? reverse_team_call : transpose_instruction)(sweep, instruction);
    await(sweep, turn ? turn->before : NULL);
    if (turn && turn->joins)
        call_runtime(derivation, sweep->builder, "__ad_task_join", NULL);
    return true;
}
