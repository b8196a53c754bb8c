#include "ir/build.h"

#include "ir/bridge.h"
#include "ir/metadata.h"

#include <llvm-c/DebugInfo.h>

void position_before(Builder builder, Value instruction) {
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

void position_after(Builder builder, Value instruction) {
    if (LLVMIsAArgument(instruction)) {
        position_at_entry(builder, function_of(instruction));
        return;
    }
    Block block = block_of(instruction);
    LLVMPositionBuilder(builder, block,
                        LLVMIsAPHINode(instruction) ? first_non_phi(block)
                                                    : LLVMGetNextInstruction(instruction));
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

void position_at_entry(Builder builder, Value function) {
    Block entry = LLVMGetEntryBasicBlock(function);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMSetCurrentDebugLocation2(builder, NULL);
}

Block open_block(Builder builder, Value function) {
    Block block = LLVMAppendBasicBlockInContext(context_of(function), function, "");
    LLVMPositionBuilderAtEnd(builder, block);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    return block;
}

Module builder_module(Builder builder) {
    return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
}

Context builder_context(Builder builder) { return LLVMGetModuleContext(builder_module(builder)); }

Value declare_function(Module module, const char *name, Type function_type) {
    Value function = LLVMGetNamedFunction(module, name);
    return function ? function : LLVMAddFunction(module, name, function_type);
}

Value build_call(Builder builder, Value function, Value *arguments, unsigned count) {
    Value call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

Value build_named_call(Builder builder, const char *name, Type result, Value *arguments,
                       unsigned count) {
    Type parameters[count + 1];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    Type type = LLVMFunctionType(result, parameters, count, false);
    Value function = declare_function(builder_module(builder), name, type);
    return build_call(builder, function, arguments, count);
}

Value build_intrinsic(Builder builder, const char *name, Type result, Value *operands,
                      unsigned count) {
    return bridge_build_intrinsic(builder, LLVMLookupIntrinsicID(name, strlen(name)), result,
                                  operands, count);
}

void declare_scope(Builder builder, LLVMMetadataRef list) {
    Context context = builder_context(builder);
    build_intrinsic(builder, "llvm.experimental.noalias.scope.decl", LLVMVoidTypeInContext(context),
                    (Value[]){LLVMMetadataAsValue(context, list)}, 1);
}

Value build_entry_alloca(Builder builder, Type type) {
    Builder at_entry = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
    position_at_entry(at_entry, LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    Value slot = LLVMBuildAlloca(at_entry, type, "");
    LLVMDisposeBuilder(at_entry);
    return slot;
}

Value in_new_slot(Builder builder, Value value) {
    Value slot = build_entry_alloca(builder, LLVMTypeOf(value));
    LLVMBuildStore(builder, value, slot);
    return slot;
}

Value load_slot(Builder builder, Value slot) {
    return LLVMBuildLoad2(builder, LLVMGetAllocatedType(slot), slot, "");
}

Value add_constant(Module module, Value value, const char *name) {
    Value global = LLVMAddGlobal(module, LLVMTypeOf(value), name);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, true);
    LLVMSetInitializer(global, value);
    return global;
}

Value add_string(Module module, const char *text) {
    Value bytes =
        LLVMConstStringInContext2(LLVMGetModuleContext(module), text, strlen(text), false);
    Value global = add_constant(module, bytes, "ad.message");
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    LLVMSetAlignment(global, 1);
    return global;
}

Value add_thread_local(Module module, Type type, const char *name) {
    Value global = LLVMAddGlobal(module, type, name);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetInitializer(global, LLVMConstNull(type));
    LLVMSetThreadLocal(global, true);
    return global;
}

Value address_of_global(Builder builder, Value global) {
    static const char name[] = "llvm.threadlocal.address";
    if (!LLVMIsThreadLocal(global))
        return global;
    return build_intrinsic(builder, name, LLVMTypeOf(global), &global, 1);
}

Value build_offset(Builder builder, Value pointer, Value bytes) {
    return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context_of(pointer)), pointer, &bytes, 1,
                         "");
}

Value build_branchless_select(Builder builder, Value condition, Value chosen, Value otherwise) {
    Value select = LLVMBuildSelect(builder, condition, chosen, otherwise, "");
    if (LLVMIsASelectInst(select))
        set_metadata(select, "unpredictable", LLVMMDNodeInContext2(context_of(select), NULL, 0));
    return select;
}

Value build_lane(Builder builder, Value vector, unsigned lane) {
    if (!is_vector(LLVMTypeOf(vector)))
        return vector;
    return LLVMBuildExtractElement(builder, vector, constant_i64(context_of(vector), lane), "");
}

Value build_with_lane(Builder builder, Value vector, unsigned lane, Value element) {
    if (!is_vector(LLVMTypeOf(vector)))
        return element;
    return LLVMBuildInsertElement(builder, vector, element, constant_i64(context_of(vector), lane),
                                  "");
}

Value build_broadcast(Builder builder, Type vector, Value scalar) {
    Type mask = LLVMVectorType(LLVMInt32TypeInContext(context_of(scalar)), member_count(vector));
    Value first = build_with_lane(builder, LLVMGetPoison(vector), 0, scalar);
    return LLVMBuildShuffleVector(builder, first, LLVMGetPoison(vector), LLVMConstNull(mask), "");
}

static Value in_any_order(Value sum) {
    if (LLVMIsAInstruction(sum))
        LLVMSetFastMathFlags(sum, LLVMFastMathAllowReassoc | LLVMFastMathNoSignedZeros |
                                      LLVMFastMathAllowContract);
    return sum;
}

Value build_free_sum(Builder builder, Value a, Value b) {
    return in_any_order(LLVMBuildFAdd(builder, a, b, ""));
}

Value build_sum_of_lanes(Builder builder, Value vector) {
    Type element = scalar_type(LLVMTypeOf(vector));
    return in_any_order(build_intrinsic(builder, "llvm.vector.reduce.fadd", element,
                                        (Value[]){LLVMConstReal(element, -0.0), vector}, 2));
}

Value build_any(Builder builder, Value truths) {
    if (!is_vector(LLVMTypeOf(truths)))
        return truths;
    Type bits = LLVMIntTypeInContext(context_of(truths), member_count(LLVMTypeOf(truths)));
    return LLVMBuildIsNotNull(builder, LLVMBuildBitCast(builder, truths, bits, ""), "");
}

Value unaligned(Value access) {
    LLVMSetAlignment(access, 1);
    return access;
}

Value copy_or_original(const Map *copy_of, Value value) {
    Value copy = map_get(copy_of, value);
    return copy ? copy : value;
}

Value build_copy(Arena *arena, Builder builder, Value instruction, Map *copy_of) {
    Value copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(copy, i, copy_or_original(copy_of, operand(instruction, i)));
    LLVMInsertIntoBuilder(builder, copy);
    map_set(arena, copy_of, instruction, copy);
    return copy;
}
