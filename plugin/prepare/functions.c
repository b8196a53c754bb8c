/* Builds the functions and calls that take the place of the program's own. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"

#include <llvm-c/DebugInfo.h>

static void copy_function_attributes(Value from, Value to) {
    bool is_call = LLVMIsACallInst(from);
    unsigned count = (is_call ? LLVMGetCallSiteAttributeCount
                              : LLVMGetAttributeCountAtIndex)(from, LLVMAttributeFunctionIndex);
    LLVMAttributeRef attributes[count + 1];
    (is_call ? LLVMGetCallSiteAttributes
             : LLVMGetAttributesAtIndex)(from, LLVMAttributeFunctionIndex, attributes);
    for (unsigned i = 0; i < count; i++)
        (is_call ? LLVMAddCallSiteAttribute
                 : LLVMAddAttributeAtIndex)(to, LLVMAttributeFunctionIndex, attributes[i]);
    /* These speak of the old parameters and effects. */
    remove_attribute(to, LLVMAttributeFunctionIndex, "allocsize");
    remove_attribute(to, LLVMAttributeFunctionIndex, "allockind");
    remove_attribute(to, LLVMAttributeFunctionIndex, "memory");
}

Value function_like(Value function, Type result, const Types *parameters) {
    Type type = LLVMFunctionType(result, parameters->at, parameters->count, false);
    Value like = LLVMAddFunction(module_of(function), name_of(function), type);
    LLVMSetLinkage(like, LLVMInternalLinkage);
    copy_function_attributes(function, like);
    return like;
}

void move_function(Value from, Value to) {
    bridge_move_body(from, to);
    for (unsigned i = 0; i < LLVMCountParams(from); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(from, i), LLVMGetParam(to, i));
}

Value build_call_like(Unit *unit, Value call, Value callee, const Values *arguments) {
    Value like = build_call(unit->builder, callee, arguments->at, arguments->count);
    copy_function_attributes(call, like);
    return like;
}

Type by_value_type(Value function_or_call, unsigned index) {
    LLVMAttributeRef attribute = find_attribute(function_or_call, index + 1, "byval");
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

Value pass_argument(Unit *unit, Value call, unsigned index) {
    Type type = by_value_type(call, index);
    if (!type)
        return operand(call, index);
    Value copy = build_entry_alloca(unit->builder, type);
    LLVMSetAlignment(copy, 64);
    LLVMBuildMemCpy(unit->builder, copy, 1, operand(call, index), 1,
                    constant_i64(unit->context, allocated_bytes(unit->module, type)));
    return copy;
}

/* A clone's debug information is its own, and lies where the original's does. */
Value function_at(Value like, Type result, const Types *parameters) {
    Value function = function_like(like, result, parameters);
    remove_mark(function, PRISTINE_MARK);
    Value clone = bridge_clone_function(like);
    LLVMMetadataRef subprogram = LLVMGetSubprogram(clone);
    LLVMDeleteFunction(clone);
    if (subprogram)
        LLVMSetSubprogram(function, subprogram);
    return function;
}

void open_at(Builder builder, Value function, Value call) {
    open_block(builder, function);
    LLVMMetadataRef scope = LLVMGetSubprogram(function);
    if (scope)
        LLVMSetCurrentDebugLocation2(
            builder, LLVMDIBuilderCreateDebugLocation(context_of(call), LLVMGetDebugLocLine(call),
                                                      LLVMGetDebugLocColumn(call), scope, NULL));
}
