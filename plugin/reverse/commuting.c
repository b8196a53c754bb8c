/* Whether the reverse iterations of a loop may run in any order: all that they carry are plain sums,
 * which have the same adjoint in every iteration, and each store has a slot of its own. They then run
 * upwards, which LLVM vectorises better. */
#include "plugin/reverse/sweep.h"

#include "rules/described.h"

enum { LONGEST_COMMUTING_LOOP = 400 };

static bool is_own_slot(const Sweep *sweep, const Loop *loop, Value store) {
    const TypeFacts *types = sweep->derivation->types;
    const Access *own = access_of(types, store);
    bool is_callers = false;
    vec_each (cell, &own->written)
        is_callers |= (*cell)->object->worlds != 0;
    for (unsigned step = loop->first_step; step <= loop->last_step; step++) {
        Value other = sweep->routine->instructions.at[step];
        const Access *access = access_of(types, other);
        bool is_same = is_load_or_store(other) && accessed_pointer(other) == operand(store, 1);
        /* A constant has no shadow to meet, and the caller's memory is never put back. */
        bool matters = has_reverse_work(sweep->derivation, other) || !is_callers;
        if (!is_same && matters &&
            (cells_may_meet(&own->written, &access->read) ||
             cells_may_meet(&own->written, &access->written)))
            return false;
    }
    return set_has(&sweep->moving, store);
}

/* The exit's adjoints reach the iteration that runs first, so only those of sums may be there. */
static bool leaves_only_sums(const Sweep *sweep, const Loop *loop) {
    each_instruction_in (phi, loop->exits.at[0].to->block) {
        if (!is_active_phi(sweep->derivation, phi))
            continue;
        Value value = incoming_from(phi, loop->latch->block);
        bool is_harmless = loop_of(sweep->program, value) != loop;
        each_instruction_in (sum, loop->header->block)
            is_harmless |= is_active_phi(sweep->derivation, sum) &&
                           incoming_from(sum, loop->latch->block) == value &&
                           reduction_of(sweep->program, sum) >= REDUCTION_ORDERED_SUM;
        if (!is_harmless)
            return false;
    }
    return true;
}

bool iterations_commute(const Sweep *sweep, const Loop *loop) {
    if (!loop->is_innermost || !counting_of(sweep, loop)->last ||
        loop->exits.at[0].from != loop->latch ||
        loop->last_step - loop->first_step > LONGEST_COMMUTING_LOOP ||
        !leaves_only_sums(sweep, loop))
        return false;
    for (unsigned step = loop->first_step; step <= loop->last_step; step++) {
        Value instruction = sweep->routine->instructions.at[step];
        bool works = has_reverse_work(sweep->derivation, instruction);
        if (synchronises(sweep->derivation, instruction) || is_remote_call(instruction))
            return false;
        if (LLVMIsAStoreInst(instruction) && !is_own_slot(sweep, loop, instruction))
            return false;
        if (works && LLVMIsAPHINode(instruction) && block_of(instruction) == loop->header->block &&
            reduction_of(sweep->program, instruction) < REDUCTION_ORDERED_SUM)
            return false;
        if (works && (called_routine(sweep->program, instruction) ||
                      (LLVMIsACallInst(instruction) &&
                       access_of(sweep->derivation->types, instruction)->written.count)))
            return false;
    }
    return true;
}
