/* Whether the reverse iterations of a loop may run in any order: all that they carry are plain sums,
 * and each store has a slot of its own. They then run upwards, which LLVM vectorises better. */
#include "plugin/reverse/sweep.h"

#include "rules/described.h"

enum { LONGEST_COMMUTING_LOOP = 400 };

static Value sole_user_in(const Sweep *sweep, const Loop *loop, Value value) {
    Value sole = NULL;
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        if (!is_in_program(sweep->program, user) || loop_of(sweep->program, user) != loop)
            continue;
        if (sole)
            return NULL;
        sole = user;
    }
    return sole;
}

static bool adds_to(Value user, Value sum) {
    for (unsigned i = 0; i < operand_count(user); i++)
        if (operand(user, i) == sum)
            return adds_operand(user, i);
    return false;
}

/* A phi that is only added to has the same adjoint in every iteration. */
static bool is_plain_sum(const Sweep *sweep, const Loop *loop, Value phi) {
    Value sum = phi;
    for (;;) {
        Value user = sole_user_in(sweep, loop, sum);
        if (user == phi)
            return true;
        if (!user || !adds_to(user, sum))
            return false;
        sum = user;
    }
}

static bool is_seen_outside(const Access *access) {
    vec_each (cell, &access->written)
        if ((*cell)->object->worlds)
            return true;
    return false;
}

static bool is_own_slot(const Sweep *sweep, const Loop *loop, Value store) {
    const TypeFacts *types = sweep->derivation->types;
    const Access *own = access_of(types, store);
    for (unsigned step = loop->first_step; step <= loop->last_step; step++) {
        Value other = sweep->routine->instructions.at[step];
        const Access *access = access_of(types, other);
        bool is_same = is_load_or_store(other) && accessed_pointer(other) == operand(store, 1);
        /* A constant has no shadow to meet, and the caller's memory is never put back. */
        bool matters = has_reverse_work(sweep->derivation, other) || !is_seen_outside(own);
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
        if (loop_of(sweep->program, value) != loop)
            continue;
        Value user = sole_user_in(sweep, loop, value);
        if (!user || !is_active_phi(sweep->derivation, user) ||
            block_of(user) != loop->header->block)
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
            !is_plain_sum(sweep, loop, instruction))
            return false;
        if (works && (called_routine(sweep->program, instruction) ||
                      (LLVMIsACallInst(instruction) &&
                       access_of(sweep->derivation->types, instruction)->written.count)))
            return false;
    }
    return true;
}
