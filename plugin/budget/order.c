/* Makes the threads of a rerun meet in the order of the first run. A program without data races then
 * computes the same, whatever its locks, atomic counters and dynamic schedules.
 *
 * A thread takes a *turn* at the log before it releases, after it acquires, and to log a value. The
 * first run notes who took each turn. A rerun waits for its turns and skips the locks themselves.
 * An atomic operation is repeated, inside a turn, unless its order cannot show.
 *
 * Where there are turns, a thread also takes one before each barrier and at the end of its region. So
 * one that has strayed comes to a turn that is not the logged one, and nobody waits for ever.
 * runtime/budget/turns.c is the other side. */
#include "plugin/budget/reruns.h"

#include "typeanalysis/threads.h"

static bool is_atomic_access(Value instruction) {
    if (is_load_or_store(instruction))
        return LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic &&
               !is_ghost_store(instruction) &&
               (LLVMIsAStoreInst(instruction) || is_observed(instruction));
    return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

static bool may_meet(const TypeFacts *types, Value first, Value second) {
    vec_each (target, targets_of(types, accessed_pointer(first)))
        vec_each (other, targets_of(types, accessed_pointer(second)))
            if (target->object == other->object || objects_may_alias(target->object, other->object))
                return true;
    return false;
}

static LLVMAtomicRMWBinOp kind_of(Value update) {
    LLVMAtomicRMWBinOp kind = LLVMGetAtomicRMWBinOp(update);
    return kind == LLVMAtomicRMWBinOpSub    ? LLVMAtomicRMWBinOpAdd
           : kind == LLVMAtomicRMWBinOpFSub ? LLVMAtomicRMWBinOpFAdd
                                            : kind;
}

/* Sums of floats count, though they round otherwise: to order them would put a scatter in sequence. */
static bool commute(Value first, Value second) {
    if (!LLVMIsAAtomicRMWInst(first) || !LLVMIsAAtomicRMWInst(second))
        return LLVMIsALoadInst(first) && LLVMIsALoadInst(second);
    LLVMAtomicRMWBinOp kind = kind_of(first);
    return kind == kind_of(second) && kind != LLVMAtomicRMWBinOpXchg &&
           kind != LLVMAtomicRMWBinOpNand && !is_observed(first) && !is_observed(second);
}

void find_races(Reruns *reruns) {
    const TypeFacts *types = reruns->derivation->types;
    Arena *arena = reruns->derivation->arena;
    VEC(Contact) atomics = {0};
    vec_each (body, &reruns->bodies)
        vec_each (entry, &(*body)->routine->instructions) {
            Contact contact = {.instruction = *entry, .body = *body};
            if (is_team_call(*entry) && !is_task_call(*entry))
                vec_push(arena, &reruns->regions, body_of(reruns->derivation, callee_of(*entry)));
            if (!is_concurrent(types, *entry) || set_has(&reruns->skipped, *entry))
                continue;
            if (sync_of(types, *entry) & SYNC_BARRIER)
                vec_push(arena, &reruns->barriers, contact);
            else if (is_atomic_access(*entry))
                vec_push(arena, &atomics, contact);
        }
    vec_each (atomic, &atomics)
        vec_each (other, &atomics)
            if (!commute(atomic->instruction, other->instruction) &&
                may_meet(types, atomic->instruction, other->instruction) &&
                set_add(arena, &reruns->in_turn, atomic->instruction))
                vec_push(arena, &reruns->atomics, *atomic);
    vec_each (contact, &reruns->contacts)
        if (contact->is_concurrent && (contact->sync || is_logged(contact)))
            set_add(arena, &reruns->in_turn, contact->instruction);
}

bool depends_on_thread(const Derivation *derivation, Value instruction) {
    const Reruns *reruns = reruns_of(derivation);
    return set_has(&reruns->functions, function_of(instruction)) &&
           (set_has(&reruns->in_turn, instruction) ||
            has_trait(derivation->program, instruction, TRAIT_THREAD_INDEX | TRAIT_THREAD_LOCAL));
}

void replay_lock(Derivation *derivation, Body *body, Value call) {
    Sync sync = calls_function(call, "__ad_team_lock") ? SYNC_ACQUIRES : SYNC_RELEASES;
    if (body->runs_again)
        vec_push(derivation->arena, &reruns_of(derivation)->contacts,
                 (Contact){call, body, .is_skipped = true, .is_concurrent = true, .sync = sync});
}

void build_turn(Reruns *reruns, const Body *body, Value first, Value end) {
    Derivation *derivation = reruns->derivation;
    Value site = build_i64(derivation, reruns->turn_count++);
    position_before(derivation->builder, first);
    build_runtime_call(derivation, "__ad_replay_begin_turn", (Value[]){body->tape, site});
    position_before(derivation->builder, end);
    build_runtime_call(derivation, "__ad_replay_end_turn", (Value[]){body->tape});
}

void build_remaining_turns(Reruns *reruns) {
    vec_each (atomic, &reruns->atomics)
        build_turn(reruns, atomic->body, atomic->instruction,
                   LLVMGetNextInstruction(atomic->instruction));
    if (!reruns->turn_count)
        return;
    vec_each (barrier, &reruns->barriers)
        build_turn(reruns, barrier->body, barrier->instruction, barrier->instruction);
    vec_each (region, &reruns->regions)
        each_instruction (end, (*region)->function)
            if (LLVMIsAReturnInst(end))
                build_turn(reruns, *region, end, end);
}
