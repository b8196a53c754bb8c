/* Carries out the plan: each use of a forward value in the reverse sweep becomes a load from the
 * tape or a copy of its computation. What a loop does not change is recalled once, before it. */
#include "plugin/generate/reverse/sweep.h"

#include "rules/call.h"

#include <llvm-c/DebugInfo.h>

static Value recall(Sweep *sweep, Mirror *mirror, Value before, Value value);

static bool never_wraps(const Sweep *sweep, Value phi) {
    Value next = incoming_from(phi, loop_of(sweep->program, phi)->latch->block);
    return opcode_of(next) == LLVMAdd && LLVMIsAInstruction(next) && LLVMGetNSW(next) &&
           operand(next, 0) == phi;
}

/* In 64 bits and with the primal's promise not to overflow, so that LLVM still sees an induction. */
static Value recall_induction(Sweep *sweep, Mirror *mirror, Value before, Value phi) {
    Builder builder = sweep->builder;
    Value start = recall(sweep, mirror, before, induction_start(sweep, phi));
    Value step = recall(sweep, mirror, before, induction_step(sweep, phi));
    Value index =
        recall(sweep, mirror, before, counting_of(sweep, loop_of(sweep->program, phi))->index);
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

static Value compute_again(Sweep *sweep, Mirror *mirror, Value before, Value instruction) {
    Value copy = LLVMInstructionClone(instruction);
    Value moved = map_get(&sweep->address_in_snapshot, instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(copy, i,
                       recall(sweep, mirror, before, moved ? moved : operand(instruction, i)));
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

/* The entry of the outermost loop around `mirror` that does not define the value, among those that
 * have only one. */
static Mirror *hoisting_place(const Sweep *sweep, const Mirror *mirror, Value value) {
    Mirror *place = NULL;
    const Loop *own = loop_of(sweep->program, value);
    for (const Loop *loop = mirror->loop; loop && !loop_contains(loop, own); loop = loop->parent)
        if (counting_of(sweep, loop)->entries.count == 1)
            place = counting_of(sweep, loop)->entries.at[0];
    return place;
}

static Value recall_anew(Sweep *sweep, Mirror *mirror, Value before, Value value) {
    Mirror *outside = hoisting_place(sweep, mirror, value);
    if (outside)
        return recall(sweep, outside, LLVMGetBasicBlockTerminator(outside->block), value);
    const Loop *loop = loop_of(sweep->program, value);
    position_before(sweep->builder, before);
    if (is_stored(sweep, value))
        return load_stored(sweep, sweep->builder, value);
    if (is_index(sweep, value))
        return LLVMBuildLoad2(sweep->builder, LLVMTypeOf(value), counting_of(sweep, loop)->counter,
                              "");
    return (induction_step(sweep, value) ? recall_induction : compute_again)(sweep, mirror, before,
                                                                             value);
}

static Value recall(Sweep *sweep, Mirror *mirror, Value before, Value value) {
    if (!needs_recall(sweep, mirror->loop, value))
        return value;
    Value recalled = map_get(&mirror->recalled, value);
    if (!recalled) {
        recalled = recall_anew(sweep, mirror, before, value);
        map_set(sweep->arena, &mirror->recalled, value, recalled);
    }
    return recalled;
}

/* A loop's entry is older than the mirrors inside it, so it is done before they append to it. */
void recall_values(Sweep *sweep) {
    vec_each (mirror, &sweep->mirrors)
        each_instruction_in (user, (*mirror)->block)
            for (unsigned i = 0; i < operand_count(user); i++)
                if (needs_recall(sweep, (*mirror)->loop, operand(user, i)))
                    LLVMSetOperand(user, i, recall(sweep, *mirror, user, operand(user, i)));
}
