/* The vectors of an inner derivative's directions stay whole in the copy of an outer one, whose code then
 * has vectors in the same places. The program's own vectors are split, since its idioms are known only in
 * scalars. So the search spreads from what only a derivative has, through operands and users. */
#include "plugin/prepare/copy.h"

#include "ir/metadata.h"
#include "rules/operators.h"

static const char keeping_mark[] = "ad-keeps-directions";

/* A wide derivative of a vector would be a matrix, and a budget's frames are aligned for scalars. */
void choose_directions(const Copy *copy, Value function) {
    if (copy->request->width == 1 && !copy->request->budget && !copy->request->traces &&
        !copy->unit->target->is_gpu)
        add_mark(function, keeping_mark, "");
    else
        remove_mark(function, keeping_mark);
}

bool may_stay_vector(Value value) {
    Type type = LLVMTypeOf(moved_value(value));
    if (!LLVMIsAInstruction(value) || !is_vector(type) ||
        !(kind_of_type(type) & (KIND_FLOAT | KIND_DOUBLE)))
        return false;
    switch (opcode_of(value)) {
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFNeg:
    case LLVMFPExt:
    case LLVMFPTrunc:
    case LLVMPHI:
        return true;
    case LLVMSelect:
        return !is_vector(LLVMTypeOf(operand(value, 0)));
    default:
        return is_load_or_store(value) ? is_plain_access(value) : is_product(value);
    }
}

Set find_directions(Arena *arena, Value function) {
    Set found = {0};
    Values pending = {0};
    if (!has_mark(function, keeping_mark))
        return found;
    each_instruction (instruction, function)
        if (is_product(instruction) || metadata_of(instruction, HOLDS_DIRECTIONS))
            vec_push(arena, &pending, instruction);
    while (pending.count) {
        Value value = vec_pop(&pending);
        if (!may_stay_vector(value) || !set_add(arena, &found, value))
            continue;
        for (unsigned i = 0; i < operand_count(value); i++)
            vec_push(arena, &pending, operand(value, i));
        each_use (use, value)
            vec_push(arena, &pending, LLVMGetUser(use));
    }
    return found;
}
