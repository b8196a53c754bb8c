/* After `realloc`, programs move a pointer by `old + (new - base)`. Its shadow would stay beside the
 * old block's, so the sum becomes `new + (old - base)`. The everyday `b + (p - a)` has the same form,
 * and is told apart by `new` being an allocation that `base` cannot point into. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "rules/library.h"

static bool is_new_block(Value value) {
    const LibraryRule *rule = called_by(value).library;
    return (rule && rule->role == ROLE_ALLOCATE) ||
           (called_by(value).traits & TRAIT_REALLOCATES && LLVMIsDeclaration(callee_of(value)));
}

static bool precedes(FunctionAnalyses *flow, Value first, Value second) {
    return block_of(first) == block_of(second)
               ? bridge_comes_before(first, second)
               : bridge_dominates(flow, block_of(first), block_of(second));
}

/* It was there before the block, or is read before the block's address is stored. */
static bool lies_elsewhere(FunctionAnalyses *flow, Value pointer, Value block) {
    if (!LLVMIsAInstruction(pointer) || precedes(flow, pointer, block))
        return true;
    if (!LLVMIsALoadInst(pointer))
        return false;
    each_use (use, block) {
        Value user = LLVMGetUser(use);
        bool may_store = LLVMIsAStoreInst(user) || LLVMIsAGetElementPtrInst(user) ||
                         LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
                         (LLVMIsACallInst(user) && !LLVMIsAMemIntrinsic(user));
        if (may_store && !precedes(flow, pointer, user))
            return false;
    }
    return true;
}

/* The `new - base` in bytes by which an address moves, or null. */
static Value distance_to_new_block(Value address) {
    if (!LLVMIsAGetElementPtrInst(address) || operand_count(address) != 2)
        return NULL;
    Value distance = operand(address, 1);
    int64_t element_bytes = 1;
    if (opcode_of(distance) == LLVMSDiv && constant_integer(operand(distance, 1), &element_bytes))
        distance = operand(distance, 0);
    bool fits = element_bytes == address_step(address, 1).bytes && opcode_of(distance) == LLVMSub &&
                LLVMIsAPtrToIntInst(operand(distance, 0)) &&
                LLVMIsAPtrToIntInst(operand(distance, 1));
    return fits && is_new_block(operand(operand(distance, 0), 0)) ? distance : NULL;
}

void rebase_pointers(Builder builder, Value function) {
    each_instruction (address, function) {
        Value distance = distance_to_new_block(address);
        if (!distance)
            continue;
        Value block = operand(operand(distance, 0), 0), base = operand(distance, 1);
        FunctionAnalyses *flow = analyses_create(function);
        bool is_rebased = lies_elsewhere(flow, operand(base, 0), block);
        analyses_dispose(flow);
        if (!is_rebased)
            continue;
        position_before(builder, address);
        Value old = LLVMBuildPtrToInt(builder, operand(address, 0), LLVMTypeOf(base), "");
        Value offset = LLVMBuildSub(builder, old, base, "");
        if (operand(address, 1) != distance)
            offset = LLVMBuildExactSDiv(builder, offset, operand(operand(address, 1), 1), "");
        LLVMSetOperand(address, 0, block);
        LLVMSetOperand(address, 1, offset);
    }
}
