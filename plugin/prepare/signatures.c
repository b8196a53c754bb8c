/* Structs and vectors pass between the functions of the private copy through memory, and the caller
 * makes the copy for `byval`. Parameters and results are then scalars. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"

static bool is_flat(Value function) {
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (is_compound(LLVMTypeOf(LLVMGetParam(function, i))) || by_value_type(function, i))
            return false;
    return !is_compound(result_type(function));
}

static void flatten_call(Unit *unit, Value call, Value flat) {
    Builder builder = unit->builder;
    position_before(builder, call);
    Values arguments = {0};
    for (unsigned i = 0; i < operand_count(call); i++) {
        Value argument = pass_argument(unit, call, i);
        if (is_compound(LLVMTypeOf(argument))) {
            Value slot = build_entry_alloca(builder, LLVMTypeOf(argument));
            LLVMBuildStore(builder, argument, slot);
            argument = slot;
        }
        vec_push(unit->arena, &arguments, argument);
    }
    Type type = LLVMTypeOf(call);
    Value returned = is_compound(type) ? build_entry_alloca(builder, type) : NULL;
    if (returned)
        vec_push(unit->arena, &arguments, returned);
    Value result = build_call_like(unit, call, flat, &arguments);
    replace_instruction(call, returned ? LLVMBuildLoad2(builder, type, returned, "") : result);
}

static void return_through_memory(Builder builder, Value flat) {
    each_instruction (exit, flat)
        if (LLVMIsAReturnInst(exit)) {
            position_before(builder, exit);
            LLVMBuildStore(builder, operand(exit, 0), LLVMGetLastParam(flat));
            replace_instruction(exit, LLVMBuildRetVoid(builder));
        }
}

static Value flatten(Unit *unit, Value function) {
    Types parameters = {0};
    Type result = result_type(function), pointer = pointer_type(unit->context);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        Type type = LLVMTypeOf(LLVMGetParam(function, i));
        vec_push(unit->arena, &parameters, is_compound(type) ? pointer : type);
    }
    if (is_compound(result))
        vec_push(unit->arena, &parameters, pointer);
    Value flat = function_like(
        function, is_compound(result) ? LLVMVoidTypeInContext(unit->context) : result, &parameters);
    bridge_move_body(function, flat);

    position_at_entry(unit->builder, flat);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        Value old = LLVMGetParam(function, i), passed = LLVMGetParam(flat, i);
        if (is_compound(LLVMTypeOf(old)))
            passed = LLVMBuildLoad2(unit->builder, LLVMTypeOf(old), passed, "");
        LLVMReplaceAllUsesWith(old, passed);
    }
    if (is_compound(result))
        return_through_memory(unit->builder, flat);
    while (LLVMGetFirstUse(function))
        flatten_call(unit, LLVMGetUser(LLVMGetFirstUse(function)), flat);
    return flat;
}

void flatten_signatures(Copy *copy) {
    vec_each (function, &copy->functions) {
        Value old = *function;
        if (old == copy->root || is_flat(old))
            continue;
        *function = flatten(copy->unit, old);
        forget_function(copy, old);
        LLVMDeleteFunction(old);
    }
}
