/* SROA cuts a local struct where a copy of unknown length begins, and leaves the rest as plain bytes.
 * The type analysis then cannot tell that the copy stays in its member. SROA leaves alone what a
 * library function is given, so such copies call the library until LLVM turns them back. */
#include "plugin/prepare/copy.h"

static bool is_in_local_struct(Value pointer) {
    Value local = LLVMIsAAllocaInst(base_of(pointer));
    Type type = local ? LLVMGetAllocatedType(local) : NULL;
    while (type && LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = member_type(type, 0);
    return type && is_struct(type);
}

void keep_structs_whole(Unit *unit, Value function) {
    each_instruction (copy, function) {
        if (!(LLVMIsAMemCpyInst(copy) || LLVMIsAMemMoveInst(copy)) ||
            LLVMIsAConstant(operand(copy, 2)) ||
            !(is_in_local_struct(operand(copy, 0)) || is_in_local_struct(operand(copy, 1))))
            continue;
        Value arguments[] = {operand(copy, 0), operand(copy, 1), operand(copy, 2)};
        position_before(unit->builder, copy);
        build_named_call(unit->builder, LLVMIsAMemCpyInst(copy) ? "memcpy" : "memmove",
                         pointer_type(unit->context), arguments, COUNT_OF(arguments));
        LLVMInstructionEraseFromParent(copy);
    }
}
