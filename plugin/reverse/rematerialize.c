/* Carries out the plan: each use of a forward value in the reverse sweep becomes a load from the
 * tape or a copy of its computation. What a loop does not change is available once, before it. */
#include "plugin/reverse/sweep.h"

#include "rules/call.h"

#include <llvm-c/DebugInfo.h>

static Value rematerialize(Sweep *sweep, ReverseBlock *reverse, Value before, Value value);

static bool never_wraps(const Sweep *sweep, Value phi) {
    Value next = incoming_from(phi, loop_of(sweep->program, phi)->latch->block);
    return opcode_of(next) == LLVMAdd && LLVMIsAInstruction(next) && LLVMGetNSW(next) &&
           operand(next, 0) == phi;
}

/* In 64 bits and with the primal's promise not to overflow, so that LLVM still sees an induction. */
static Value rematerialize_induction(Sweep *sweep, ReverseBlock *reverse, Value before, Value phi) {
    Builder builder = sweep->builder;
    Value start = rematerialize(sweep, reverse, before, induction_start(sweep, phi));
    Value step = rematerialize(sweep, reverse, before, induction_step(sweep, phi));
    Value index = rematerialize(sweep, reverse, before,
                                counting_of(sweep, loop_of(sweep->program, phi))->index);
    position_before(sweep->builder, before);
    Type type = LLVMTypeOf(phi), wide = LLVMTypeOf(index);
    if (is_integer(type) && LLVMGetIntTypeWidth(type) > LLVMGetIntTypeWidth(wide))
        wide = type;
    Value gain = LLVMBuildMul(builder, LLVMBuildIntCast2(builder, index, wide, false, ""),
                              LLVMBuildIntCast2(builder, step, wide, true, ""), "");
    Value primal = map_get(&sweep->derivation->primal_phi_of, phi);
    if (primal && is_interleaved(sweep->derivation, primal))
        gain = LLVMBuildMul(builder, gain, LLVMConstInt(wide, sweep->derivation->width, false), "");
    if (is_pointer(type))
        return build_offset(builder, start, gain);
    Value sum = LLVMBuildAdd(builder, LLVMBuildIntCast2(builder, start, wide, true, ""), gain, "");
    Value result = LLVMBuildIntCast2(builder, sum, type, true, "");
    if (never_wraps(sweep, phi) && LLVMIsAInstruction(sum)) {
        LLVMSetNSW(sum, true);
        LLVMSetNSW(result, true);
    }
    return result;
}

static Value compute_again(Sweep *sweep, ReverseBlock *reverse, Value before, Value instruction) {
    Value copy = LLVMInstructionClone(instruction);
    Value moved = map_get(&sweep->address_in_snapshot, instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(
            copy, i,
            rematerialize(sweep, reverse, before, moved ? moved : operand(instruction, i)));
    bridge_drop_metadata(copy);
    position_before(sweep->builder, before);
    LLVMInsertIntoBuilder(sweep->builder, copy);
    LLVMInstructionSetDebugLoc(copy, LLVMInstructionGetDebugLoc(before));
    mark_extra_call(copy);
    if (moved)
        read_from_tape(sweep, copy);
    else if (LLVMIsALoadInst(instruction) && is_in_program(sweep->program, instruction))
        classify_access(sweep->derivation, copy, SIDE_PRIMAL, instruction);
    else if (LLVMIsALoadInst(instruction))
        classify_like(sweep->derivation, copy, instruction);
    return copy;
}

/* The entry of the outermost loop around `reverse` that does not define the value, among those that
 * have only one. */
static ReverseBlock *hoisting_place(const Sweep *sweep, const ReverseBlock *reverse, Value value) {
    ReverseBlock *place = NULL;
    const Loop *own = loop_of(sweep->program, value);
    for (const Loop *loop = reverse->loop; loop && !loop_contains(loop, own); loop = loop->parent)
        if (counting_of(sweep, loop)->entries.count == 1)
            place = counting_of(sweep, loop)->entries.at[0];
    return place;
}

static Value rematerialize_anew(Sweep *sweep, ReverseBlock *reverse, Value before, Value value) {
    ReverseBlock *outside = hoisting_place(sweep, reverse, value);
    if (outside)
        return rematerialize(sweep, outside, LLVMGetBasicBlockTerminator(outside->block), value);
    const Loop *loop = loop_of(sweep->program, value);
    position_before(sweep->builder, before);
    if (is_stored(sweep, value))
        return load_stored(sweep, sweep->builder, value);
    if (is_index(sweep, value))
        return load_slot(sweep->builder, counting_of(sweep, loop)->counter);
    return (induction_step(sweep, value) ? rematerialize_induction : compute_again)(sweep, reverse,
                                                                                    before, value);
}

static Value rematerialize(Sweep *sweep, ReverseBlock *reverse, Value before, Value value) {
    if (!is_unavailable(sweep, reverse->loop, value))
        return value;
    Value available = map_get(&reverse->available, value);
    if (!available) {
        available = rematerialize_anew(sweep, reverse, before, value);
        map_set(sweep->arena, &reverse->available, value, available);
    }
    return available;
}

/* A loop's entry is older than the reverse blocks inside it, so it is done before they append to it. */
void rematerialize_values(Sweep *sweep) {
    vec_each (reverse, &sweep->blocks)
        each_instruction_in (user, (*reverse)->block)
            for (unsigned i = 0; i < operand_count(user); i++)
                if (is_unavailable(sweep, (*reverse)->loop, operand(user, i)))
                    LLVMSetOperand(user, i, rematerialize(sweep, *reverse, user, operand(user, i)));
}
