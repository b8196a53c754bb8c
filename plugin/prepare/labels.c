/* A computed goto becomes a switch, and the address of each label a small number. Tables of labels
 * are shared by a function and its clones, so this is done to the function itself. */
#include "plugin/prepare/copy.h"

#include "plugin/prepare/link_time.h"

#include <llvm-c/Comdat.h>

/* From 1, since no label is null. Blocks that are added at the end leave the numbers as they are. */
static uint64_t number_of(Block label) {
    uint64_t number = 0;
    for (; label; label = LLVMGetPreviousBasicBlock(label))
        number++;
    return number;
}

/* Another file's copy of an inline function, and of its tables, has real addresses. */
static void keep_in_this_file(Value global) {
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetComdat(global, NULL);
}

static void keep_tables_of(Value constant) {
    each_use (use, constant) {
        Value user = LLVMGetUser(use);
        if (LLVMIsAGlobalVariable(user))
            keep_in_this_file(user);
        else if (LLVMIsAConstant(user))
            keep_tables_of(user);
    }
}

static Value number_label(Unit *unit, Block label) {
    Value number = constant_i64(unit->context, (int64_t)number_of(label));
    Value address = LLVMBlockAddress(LLVMGetBasicBlockParent(label), label);
    keep_tables_of(address);
    LLVMReplaceAllUsesWith(address, LLVMConstIntToPtr(number, LLVMTypeOf(address)));
    return number;
}

static void replace_with_switch(Unit *unit, Value jump) {
    Builder builder = unit->builder;
    if (LLVMGetLinkage(function_of(jump)) == LLVMLinkOnceODRLinkage)
        keep_in_this_file(function_of(jump));
    Block nowhere = LLVMAppendBasicBlockInContext(unit->context, function_of(jump), "");
    position_before(builder, jump);
    Value number =
        LLVMBuildPtrToInt(builder, operand(jump, 0), LLVMInt64TypeInContext(unit->context), "");
    Value choice = LLVMBuildSwitch(builder, number, nowhere, LLVMGetNumSuccessors(jump));
    Set seen = {0};
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
        /* Phis count the edges, so a label that is listed again gets a case that is never taken. */
        Block label = LLVMGetSuccessor(jump, i);
        LLVMAddCase(choice,
                    set_add(unit->arena, &seen, label) ? number_label(unit, label)
                                                       : constant_i64(unit->context, -(int64_t)i),
                    label);
    }
    LLVMPositionBuilderAtEnd(builder, nowhere);
    LLVMBuildUnreachable(builder);
    LLVMInstructionEraseFromParent(jump);
}

void expand_computed_gotos(Unit *unit, Value function) {
    /* The tables name the labels of its optimised twin, which no longer match its own. */
    if (is_pristine(function))
        return;
    each_instruction (jump, function)
        if (LLVMIsAIndirectBrInst(jump))
            replace_with_switch(unit, jump);
}
