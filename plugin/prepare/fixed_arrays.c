/* An array whose length is a `const int` has a variable length in C, and so is allocated each time that its
 * block is entered. Once the length is known to be constant, it is an ordinary local, which can go into registers.
 * One place serves all entries of the block, since the stack is restored between them. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "rules/symbol.h"

enum { LARGEST_ARRAY = 4096 };

static bool is_small_and_fixed(Value alloca, int64_t *length) {
    int64_t bytes = allocated_bytes(module_of(alloca), LLVMGetAllocatedType(alloca));
    return constant_integer(operand(alloca, 0), length) && *length > 0 && bytes &&
           *length <= LARGEST_ARRAY / bytes;
}

bool fix_arrays(Unit *unit, Value function) {
    Values saves = {0};
    Block scope = NULL; /* where the stack has been saved, and not yet restored */
    bool has_changed = false, has_variable = false;
    each_instruction (instruction, function) {
        if (calls_function(instruction, "llvm.stacksave")) {
            vec_push(unit->arena, &saves, instruction);
            scope = block_of(instruction);
        } else if (calls_function(instruction, "llvm.stackrestore")) {
            scope = NULL;
        }
        if (!LLVMIsAAllocaInst(instruction) || is_static_alloca(instruction))
            continue;
        int64_t length = 0;
        if (scope != block_of(instruction) || !is_small_and_fixed(instruction, &length)) {
            has_variable = true;
            continue;
        }
        position_before(unit->builder, instruction);
        Value array = build_entry_alloca(
            unit->builder, LLVMArrayType2(LLVMGetAllocatedType(instruction), (uint64_t)length));
        LLVMSetAlignment(array, LLVMGetAlignment(instruction));
        replace_instruction(instruction, array);
        has_changed = true;
    }
    if (has_variable || !saves.count)
        return has_changed;
    each_instruction (instruction, function)
        if (calls_function(instruction, "llvm.stackrestore"))
            LLVMInstructionEraseFromParent(instruction);
    vec_each (save, &saves)
        replace_instruction(*save, LLVMGetPoison(LLVMTypeOf(*save)));
    return true;
}
